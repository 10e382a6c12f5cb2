package io.lockstep.source.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a server's binary log holds, as SQL shows it. */
final class Binlogs {
    /** A replica that has just taken over may still be applying what the old source sent it. */
    private static final String CATCH_UP_SECONDS = "5";

    private final Server server;
    private final ServerFacts facts;

    Binlogs(Server server, ServerFacts facts) {
        this.server = server;
        this.facts = facts;
    }

    /** The end of the log. Its GTIDs are the committed ones, which may leave out the very last transactions. */
    LogPosition end() {
        List<String> status = server.rows(facts.logStatusQuery()).get(0);
        return new LogPosition(
                LogPosition.File.of(facts.uuid(), status.get(0)),
                Long.parseLong(status.get(1)),
                facts.hasGtids() ? Gtids.parse(status.get(4)) : null,
                "");
    }

    /** Where reading goes on from a position, or why it cannot. */
    sealed interface Reach {
        /** With no file in the position, reading goes by its GTIDs. */
        record Found(LogPosition position) implements Reach {}

        record Lost(String reason) implements Reach {}

        /** The server lacks the end of what lies before the wanted position, and has all that lies before this one. */
        record Forked(LogPosition position, Change.Fork fork) implements Reach {}
    }

    Reach reach(LogPosition wanted) {
        LogPosition position = facts.hasGtids() ? wanted : wanted.with(null);
        Optional<String> unwritten = unwritten(position);
        if (unwritten.isPresent()) {
            return fork(position, unwritten.get()).orElse(new Reach.Lost(unwritten.get()));
        }
        LogPosition.File file = localFile(position);
        if (file != null && sizes().containsKey(file.name())) {
            return new Reach.Found(position.at(file, position.offset()));
        }
        Gtids gtids = position.gtids();
        if (gtids == null) {
            return new Reach.Lost(
                    file == null
                            ? wanted + " belongs to another server, and without GTIDs it has no counterpart on this one"
                            : "binary log " + file.name() + " has been purged");
        }
        return gtids.contains(purged())
                ? new Reach.Found(position.at(null, 0))
                : new Reach.Lost("binary logs after " + position + " have been purged");
    }

    /** Where the server's history parts from the position's, if that can be told. */
    private Optional<Reach> fork(LogPosition position, String reason) {
        String lost = "On " + server + ", " + reason + ".";
        LogPosition.File file = localFile(position);
        if (file != null) {
            // A server that has lost its log's end begins a new file, in which it uses the lost GTIDs again.
            return Optional.ofNullable(sizes().get(file.name()))
                    .filter(size -> size < position.offset()
                            && file.born() != 0
                            && file.place(position.offset()) < end().place())
                    .map(size -> new LogPosition(file, size, null, ""))
                    .map(end -> new Reach.Forked(
                            end, new Change.Fork(lost, earlier -> end.covers(LogPosition.load(earlier.fields())))));
        }
        if (Role.read(server, facts).mayCatchUp()) {
            throw new Problem.Outage(
                    server + " is read-only, and has yet to apply all of " + position.gtids() + ".", null);
        }
        Gtids shared =
                requireNonNull(position.gtids()).common(Gtids.parse(server.value("SELECT @@global.gtid_executed")));
        LogPosition parting = new LogPosition(null, 0, shared, "");
        return shared.size() > 0 && shared.contains(purged())
                ? Optional.of(new Reach.Forked(
                        parting, new Change.Fork(lost, earlier -> parting.covers(LogPosition.load(earlier.fields())))))
                : Optional.empty();
    }

    private Gtids purged() {
        return Gtids.parse(server.value("SELECT @@global.gtid_purged"));
    }

    /** Completes a position that an operator asks for, or throws a refusal. */
    LogPosition locate(LogPosition wanted) {
        if (wanted.file() == null && !facts.hasGtids()) {
            throw new Problem.Refusal(server + " has no GTIDs (gtid_mode is not ON). Give file and pos.");
        }
        Reach reach = reach(wanted);
        if (reach instanceof Reach.Lost lost) {
            throw new Problem.Refusal("Cannot go on from " + wanted + ": " + lost.reason() + ".");
        }
        if (reach instanceof Reach.Forked forked) {
            throw new Problem.Refusal(
                    "Cannot go on from " + wanted + ". " + forked.fork().reason());
        }
        LogPosition position = ((Reach.Found) reach).position();
        if (position.file() == null) {
            return position;
        }
        Scan scan = scan(position);
        if (!scan.boundary) {
            throw new Problem.Refusal(position + " lies inside a transaction. Give the pos at which one begins.");
        }
        return position.with(facts.hasGtids() ? scan.before : null);
    }

    /** Why the server lacks something that lies before a position, if it does. */
    private Optional<String> unwritten(LogPosition position) {
        String why = ": the position is in the future, or the log was reset or has lost its end";
        LogPosition.File file = localFile(position);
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
    private LogPosition.@Nullable File localFile(LogPosition position) {
        LogPosition.File file = position.file();
        if (file != null && file.server().isEmpty() && position.gtids() == null) {
            return LogPosition.File.of(facts.uuid(), file.name());
        }
        return file != null && file.server().equals(facts.uuid()) ? file : null;
    }

    private Map<String, Long> sizes() {
        Map<String, Long> sizes = new HashMap<>();
        server.rows("SHOW BINARY LOGS").forEach(row -> sizes.put(row.get(0), Long.valueOf(row.get(1))));
        return sizes;
    }

    /** Reads the position's file through, to see what precedes it. */
    private Scan scan(LogPosition position) {
        Scan scan = new Scan(position.offset());
        String sql = "SHOW BINLOG EVENTS IN '"
                + requireNonNull(position.file()).name().replace("\\", "\\\\").replace("'", "''") + "'";
        return server.use(connection -> {
            server.stream(connection, sql, scan::add);
            return scan;
        });
    }

    /** What a file's events say about one offset in it. */
    private static final class Scan {
        private final long offset;
        private Gtids before = Gtids.NONE;
        private boolean boundary;
        private String pending = "";

        private Scan(long offset) {
            this.offset = offset;
            this.boundary = offset == LogPosition.FIRST_OFFSET;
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
