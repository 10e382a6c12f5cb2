package io.lockstep.daemon.altinity;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Position;
import java.util.Comparator;
import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A Debezium offset: the connector's own, or that of a schema history record. */
record DebeziumOffset(JsonNode fields) {
    private static final Pattern INTERVAL = Pattern.compile(":(\\d{1,18})(?:-(\\d{1,18}))?(?=[:,\\s]|$)");
    /** MariaDB's notation, whose last number counts a domain's transactions. */
    private static final Pattern OF_DOMAIN = Pattern.compile("(?<![^,\\s])\\d+-\\d+-(\\d{1,18})(?![^,\\s])");

    private static final Pattern FILE_NUMBER = Pattern.compile(".+\\.(\\d{1,10})");

    /** Debezium 2 writes true, and Debezium 3 the snapshot's kind. */
    boolean inSnapshot() {
        return !fields.path("snapshot").asText("false").equalsIgnoreCase("false")
                && !text("snapshot").isEmpty();
    }

    /** Whether no snapshot, first or incremental, was under way. */
    boolean copied() {
        boolean ended = fields.path("snapshot_completed").asBoolean()
                || fields.path("last_snapshot_record").asBoolean();
        return (!inSnapshot() || ended)
                && text("incremental_snapshot_collections").matches("(\\[])?");
    }

    /**
     * The start of the transaction that was being read. Its rows that were written already are written again, so
     * {@code row} and {@code event} do not matter; nor does a row's {@code lsn}, which may lie before the last commit.
     */
    Position position(SourceSettings.Kind source) {
        if (source == SourceSettings.Kind.MYSQL) {
            return only("file", "pos", "gtids");
        }
        String lsn = text("lsn_commit").isEmpty() ? text("lsn") : text("lsn_commit");
        return new Position(lsn.isEmpty() ? Map.of() : Map.of("lsn", lsn));
    }

    Position only(String... names) {
        return new Position(
                Stream.of(names).filter(name -> !text(name).isEmpty()).collect(toMap(name -> name, this::text)));
    }

    /** After DDL, the file and offset are past the statement while the GTIDs are still those before it. */
    boolean isJustAfter(DebeziumOffset statement) {
        return !statement.inSnapshot()
                && !fields.has("row")
                && !text("file").isEmpty()
                && only("file", "pos", "gtids").equals(statement.only("file", "pos", "gtids"));
    }

    /** Whether reading on from here delivers that statement again. GTIDs keep their order across a failover. */
    boolean replays(DebeziumOffset statement) {
        if (!text("gtids").isEmpty() && !statement.text("gtids").isEmpty()) {
            long ahead = statement.transactions() - transactions();
            return ahead > 0 || (ahead == 0 && !statement.inSnapshot());
        }
        return Comparator.comparingLong(DebeziumOffset::fileNumber)
                        .thenComparingLong(offset -> offset.fields.path("pos").asLong())
                        .compare(statement, this)
                > 0;
    }

    /** The highest transaction number in a GTID set. */
    static OptionalLong lastTransaction(String gtids) {
        return intervals(gtids).results().mapToLong(DebeziumOffset::end).max();
    }

    private long transactions() {
        return intervals(text("gtids"))
                .results()
                .mapToLong(interval -> end(interval) - Long.parseLong(interval.group(1)) + 1)
                .sum();
    }

    private static Matcher intervals(String gtids) {
        return INTERVAL.matcher(OF_DOMAIN.matcher(gtids).replaceAll(":1-$1"));
    }

    private static long end(MatchResult interval) {
        return Long.parseLong(interval.group(interval.group(2) == null ? 1 : 2));
    }

    private long fileNumber() {
        Matcher name = FILE_NUMBER.matcher(text("file"));
        return name.matches() ? Long.parseLong(name.group(1)) : 0;
    }

    private String text(String name) {
        return fields.path(name).asText("").strip();
    }
}
