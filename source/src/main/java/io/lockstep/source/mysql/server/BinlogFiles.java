package io.lockstep.source.mysql.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.server.BinlogPosition.BinlogFile;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Asks a server by SQL where its binlog ends, and whether it can be read from a given position. */
public final class BinlogFiles {

    private final MySqlConnections server;
    private final ServerVariables variables;
    private final ServerDialect dialect;

    BinlogFiles(MySqlConnections server, ServerVariables variables, ServerDialect dialect) {
        this.dialect = dialect;
        this.server = server;
        this.variables = variables;
    }

    /** See {@link ServerDialect#end}. */
    public BinlogPosition end() {
        return dialect.end();
    }

    /** Where reading resumes for a saved position, or why it cannot. */
    public sealed interface Resumption {
        /**
         * Where reading goes on.
         *
         * @param position has no file, or one of no known server, if reading goes by its GTIDs
         * @param fork set if the server has lost transactions before the wanted position, so that this one is earlier
         */
        record Found(BinlogPosition position, Change.@Nullable Fork fork) implements Resumption {}

        record Lost(String reason) implements Resumption {}
    }

    public Resumption resumeFrom(BinlogPosition wanted) {
        boolean byGtids = variables.hasGtids() && (wanted.goesByGtids() || !variables.hasLocalGtids());
        BinlogPosition position = byGtids ? wanted : wanted.with(null);
        String missing = missingHistory(position);
        if (missing != null) {
            BinlogPosition forkPoint = forkPoint(position);
            if (forkPoint == null) {
                return new Resumption.Lost(missing);
            }
            Predicate<Position> kept = earlier -> forkPoint.covers(BinlogPosition.load(earlier.fields()));
            return new Resumption.Found(forkPoint, new Change.Fork("On " + server + ", " + missing + ".", kept));
        }
        BinlogFile file = localFile(position);
        if (file != null && sizes().containsKey(file.name())) {
            return new Resumption.Found(position.at(file, position.offset()), null);
        }
        Gtids gtids = position.gtids();
        if (gtids == null) {
            return new Resumption.Lost(
                    file == null
                            ? wanted
                                    + " belongs to another server, and without shared GTIDs it has no counterpart on this one"
                            : "binary log " + file.name() + " has been purged");
        }
        return dialect.after(gtids)
                .<Resumption>map(found -> new Resumption.Found(found.applying(position.applied()), null))
                .orElseGet(() -> new Resumption.Lost("binary logs after " + position + " have been purged"));
    }

    /** Where the server's history diverges from the position's, if that can be told. */
    private @Nullable BinlogPosition forkPoint(BinlogPosition position) {
        BinlogFile file = localFile(position);
        if (file != null) {
            // A server that has lost its log's end begins a new file, in which it uses the lost GTIDs again.
            long size = sizes().getOrDefault(file.name(), Long.MAX_VALUE);
            boolean truncated =
                    size < position.offset() && file.created() != 0 && file.place(position.offset()) < end().place();
            return truncated ? new BinlogPosition(file, size, null, "") : null;
        }
        if (ReplicationRole.read(server, dialect).mayCatchUp()) {
            throw new Problem.Outage(
                    server + " is read-only, and has yet to apply all of " + position.gtids() + ".", null);
        }
        Gtids shared = dialect.executedOf(requireNonNull(position.gtids()));
        return shared.size() > 0 ? dialect.after(shared).orElse(null) : null;
    }

    /** Completes a position that an operator asks for, or throws a refusal. */
    public BinlogPosition locate(BinlogPosition wanted) {
        if (wanted.file() == null && !variables.hasGtids()) {
            throw new Problem.Refusal(server + " has no GTIDs (gtid_mode is not ON). Give file and pos.");
        }
        Resumption resumption = resumeFrom(wanted);
        if (resumption instanceof Resumption.Lost lost) {
            throw new Problem.Refusal("Cannot go on from " + wanted + ": " + lost.reason() + ".");
        }
        Resumption.Found found = (Resumption.Found) resumption;
        Change.Fork fork = found.fork();
        if (fork != null) {
            throw new Problem.Refusal("Cannot go on from " + wanted + ". " + fork.reason());
        }
        BinlogPosition position = found.position();
        if (position.file() == null || position.goesByGtids()) {
            return position;
        }
        FileScan scan = scan(position);
        if (!scan.boundary) {
            throw new Problem.Refusal(position + " lies inside a transaction. Give the pos at which one begins.");
        }
        return position.with(variables.hasGtids() ? scan.before : null);
    }

    /** Why the server lacks something that lies before a position, if it does. */
    private @Nullable String missingHistory(BinlogPosition position) {
        String why = ": the position is in the future, or the log was reset or has lost its end";
        BinlogFile file = localFile(position);
        if (file != null
                && (position.place() > end().place()
                        || position.offset() > sizes().getOrDefault(file.name(), Long.MAX_VALUE))) {
            return "the binary log does not extend to " + position + why;
        }
        Gtids gtids = position.gtids();
        // MariaDB may forget a domain, so where it has the file, that decides.
        boolean known = variables.isMariaDb() && file != null && sizes().containsKey(file.name());
        if (gtids != null && variables.hasGtids() && !known && !dialect.awaitExecuted(gtids)) {
            return "the server has not executed all of " + gtids + why;
        }
        return null;
    }

    /** The position's file if it is this server's. One of unknown origin is taken to be, where there are no GTIDs. */
    private @Nullable BinlogFile localFile(BinlogPosition position) {
        BinlogFile file = position.file();
        if (file != null && file.server().isEmpty() && position.gtids() == null) {
            return BinlogFile.of(variables.uuid(), file.name());
        }
        return file != null && file.server().equals(variables.uuid()) ? file : null;
    }

    private Map<String, Long> sizes() {
        Map<String, Long> sizes = new HashMap<>();
        server.rows("SHOW BINARY LOGS").forEach(row -> sizes.put(row.get(0), Long.valueOf(row.get(1))));
        return sizes;
    }

    /** Reads the position's file through, to see what precedes it. */
    private FileScan scan(BinlogPosition position) {
        FileScan scan = new FileScan(position.offset());
        String sql = "SHOW BINLOG EVENTS IN '"
                + requireNonNull(position.file()).name().replace("\\", "\\\\").replace("'", "''") + "'";
        return server.use(connection -> {
            server.stream(connection, sql, scan::add);
            return scan;
        });
    }

    /** What a file's events say about one offset in it. */
    private static final class FileScan {
        private final long offset;
        private Gtids before = Gtids.NONE;
        private boolean boundary;
        private String pending = "";

        private FileScan(long offset) {
            this.offset = offset;
            this.boundary = offset == BinlogPosition.FIRST_OFFSET;
        }

        /** Its values are Log_name, Pos, Event_type, Server_id, End_log_pos and Info. */
        private void add(byte[] @Nullable [] event) {
            long start = Long.parseLong(text(event[1]));
            long end = Long.parseLong(text(event[4]));
            String type = text(event[2]).toLowerCase(Locale.ROOT);
            boolean list = type.equals("previous_gtids") || type.equals("gtid_list");
            if (list) {
                before = Gtids.parse(text(event[5]));
            } else if (!pending.isEmpty()) {
                before = before.with(Gtids.parse(pending));
                pending = "";
            }

            if (type.startsWith("gtid") && !list && end < offset) {
                pending = text(event[5]).replaceFirst(".*GTID(?:_NEXT= '| )([^' ]+).*", "$1");
            }
            if (start == offset) {
                boundary = type.contains("gtid")
                        || type.equals("rotate")
                        || type.equals("stop")
                        || type.equals("binlog_checkpoint")
                        || start == BinlogPosition.FIRST_OFFSET;
            } else if (end == offset) {
                boundary = true;
            }
        }

        private static String text(byte @Nullable [] value) {
            return value == null ? "" : new String(value, UTF_8);
        }
    }
}
