package io.lockstep.source.mysql.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.source.mysql.connection.MySqlConnections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a server's binary log holds, as SQL shows it. */
public final class BinlogFiles {
    /** A replica that has just taken over may still be applying what the old source sent it. */
    private static final String CATCH_UP_SECONDS = "5";

    private final MySqlConnections server;
    private final ServerVariables facts;

    BinlogFiles(MySqlConnections server, ServerVariables facts) {
        this.server = server;
        this.facts = facts;
    }

    /** The end of the log. Its GTIDs are the committed ones, which may leave out the very last transactions. */
    public BinlogPosition end() {
        List<String> status = server.rows(facts.logStatusQuery()).get(0);
        return new BinlogPosition(
                BinlogPosition.File.of(facts.uuid(), status.get(0)),
                Long.parseLong(status.get(1)),
                facts.hasGtids() ? Gtids.parse(status.get(4)) : null,
                "");
    }

    /** Where reading goes on from a position, or why it cannot. */
    public sealed interface Resumption {
        /** With no file in the position, reading goes by its GTIDs. */
        record Found(BinlogPosition position) implements Resumption {}

        record Lost(String reason) implements Resumption {}

        /** The server lacks the end of what lies before the wanted position, and has all that lies before this one. */
        record Forked(BinlogPosition position, Change.Fork fork) implements Resumption {}
    }

    public Resumption resumeFrom(BinlogPosition wanted) {
        BinlogPosition position = facts.hasGtids() ? wanted : wanted.with(null);
        Optional<String> unwritten = unwritten(position);
        if (unwritten.isPresent()) {
            return fork(position, unwritten.get()).orElse(new Resumption.Lost(unwritten.get()));
        }
        BinlogPosition.File file = localFile(position);
        if (file != null && sizes().containsKey(file.name())) {
            return new Resumption.Found(position.at(file, position.offset()));
        }
        Gtids gtids = position.gtids();
        if (gtids == null) {
            return new Resumption.Lost(
                    file == null
                            ? wanted + " belongs to another server, and without GTIDs it has no counterpart on this one"
                            : "binary log " + file.name() + " has been purged");
        }
        return gtids.contains(purged())
                ? new Resumption.Found(position.at(null, 0))
                : new Resumption.Lost("binary logs after " + position + " have been purged");
    }

    /** Where the server's history parts from the position's, if that can be told. */
    private Optional<Resumption> fork(BinlogPosition position, String reason) {
        String lost = "On " + server + ", " + reason + ".";
        BinlogPosition.File file = localFile(position);
        if (file != null) {
            // A server that has lost its log's end begins a new file, in which it uses the lost GTIDs again.
            return Optional.ofNullable(sizes().get(file.name()))
                    .filter(size -> size < position.offset()
                            && file.born() != 0
                            && file.place(position.offset()) < end().place())
                    .map(size -> new BinlogPosition(file, size, null, ""))
                    .map(end -> new Resumption.Forked(
                            end, new Change.Fork(lost, earlier -> end.covers(BinlogPosition.load(earlier.fields())))));
        }
        if (ReplicationRole.read(server, facts).mayCatchUp()) {
            throw new Problem.Outage(
                    server + " is read-only, and has yet to apply all of " + position.gtids() + ".", null);
        }
        Gtids shared =
                requireNonNull(position.gtids()).common(Gtids.parse(server.value("SELECT @@global.gtid_executed")));
        BinlogPosition parting = new BinlogPosition(null, 0, shared, "");
        return shared.size() > 0 && shared.contains(purged())
                ? Optional.of(new Resumption.Forked(
                        parting,
                        new Change.Fork(lost, earlier -> parting.covers(BinlogPosition.load(earlier.fields())))))
                : Optional.empty();
    }

    private Gtids purged() {
        return Gtids.parse(server.value("SELECT @@global.gtid_purged"));
    }

    /** Completes a position that an operator asks for, or throws a refusal. */
    public BinlogPosition locate(BinlogPosition wanted) {
        if (wanted.file() == null && !facts.hasGtids()) {
            throw new Problem.Refusal(server + " has no GTIDs (gtid_mode is not ON). Give file and pos.");
        }
        Resumption reach = resumeFrom(wanted);
        if (reach instanceof Resumption.Lost lost) {
            throw new Problem.Refusal("Cannot go on from " + wanted + ": " + lost.reason() + ".");
        }
        if (reach instanceof Resumption.Forked forked) {
            throw new Problem.Refusal(
                    "Cannot go on from " + wanted + ". " + forked.fork().reason());
        }
        BinlogPosition position = ((Resumption.Found) reach).position();
        if (position.file() == null) {
            return position;
        }
        FileScan scan = scan(position);
        if (!scan.boundary) {
            throw new Problem.Refusal(position + " lies inside a transaction. Give the pos at which one begins.");
        }
        return position.with(facts.hasGtids() ? scan.before : null);
    }

    /** Why the server lacks something that lies before a position, if it does. */
    private Optional<String> unwritten(BinlogPosition position) {
        String why = ": the position is in the future, or the log was reset or has lost its end";
        BinlogPosition.File file = localFile(position);
        if (file != null
                && (position.place() > end().place()
                        || position.offset() > sizes().getOrDefault(file.name(), Long.MAX_VALUE))) {
            return Optional.of("the binary log does not extend to " + position + why);
        }
        Gtids gtids = position.gtids();
        if (gtids != null && facts.hasGtids()) {
            String wait = "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, " + CATCH_UP_SECONDS + ")";
            if (!server.value(wait, gtids.toString()).equals("0")) {
                return Optional.of("the server has not executed all of " + gtids + why);
            }
        }
        return Optional.empty();
    }

    /** The position's file if it is this server's. One of unknown origin is taken to be, where there are no GTIDs. */
    private BinlogPosition.@Nullable File localFile(BinlogPosition position) {
        BinlogPosition.File file = position.file();
        if (file != null && file.server().isEmpty() && position.gtids() == null) {
            return BinlogPosition.File.of(facts.uuid(), file.name());
        }
        return file != null && file.server().equals(facts.uuid()) ? file : null;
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
            if (type.equals("previous_gtids")) {
                before = Gtids.parse(text(event[5]));
            } else if (!pending.isEmpty()) {
                before = before.with(Gtids.parse(pending));
                pending = "";
            }

            if (type.startsWith("gtid") && end < offset) {
                pending = text(event[5]).split("'", -1)[1];
            }
            if (start == offset) {
                boundary = type.contains("gtid") || type.equals("rotate") || type.equals("stop") || start == 4;
            } else if (end == offset) {
                boundary = true;
            }
        }

        private static String text(byte @Nullable [] value) {
            return value == null ? "" : new String(value, UTF_8);
        }
    }
}
