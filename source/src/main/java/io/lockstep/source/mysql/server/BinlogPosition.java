package io.lockstep.source.mysql.server;

import static java.util.stream.Collectors.toSet;

import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A boundary between transactions. The file and offset hold on one server only; the GTIDs outlive a failover.
 *
 * @param file null where only the GTIDs are known
 * @param gtids the transactions before this position; null if MySQL's {@code gtid_mode} is not ON
 * @param applied the transaction that starts here if its DDL has been delivered, as for CREATE ... SELECT; else empty
 */
public record BinlogPosition(
        @Nullable BinlogFile file, long offset, @Nullable Gtids gtids, String applied) {
    static final long FIRST_OFFSET = 4;

    private static final int OFFSET_BITS = 36;

    /**
     * A binlog file.
     *
     * @param server its server's UUID; empty if that is not known
     * @param created in epoch seconds, which tells it from a file of the same name after a reset; 0 if not known
     */
    public record BinlogFile(String server, String name, long number, long created) {
        private static final Pattern NAME = Pattern.compile(".+\\.(\\d{1,10})");

        public static BinlogFile of(String server, String name) {
            Matcher parts = NAME.matcher(name);
            if (!parts.matches()) {
                throw new Problem.Refusal("'" + name + "' is not a binlog file. Write it like binlog.000042.");
            }
            return new BinlogFile(server, name, Long.parseLong(parts.group(1)), 0);
        }

        public BinlogFile ofNoServer() {
            return new BinlogFile("", name, number, created);
        }

        public BinlogFile createdAt(long second) {
            return new BinlogFile(server, name, number, second);
        }

        /** A <em>place</em> is a file's number and an offset in one long, which rises along one server's binlog. */
        public long place(long offset) {
            return (number << OFFSET_BITS) + offset;
        }
    }

    /** Reads {@link #save}'s fields, Debezium's or an operator's, or throws a refusal. */
    public static BinlogPosition load(Map<String, String> fields) {
        String name = fields.getOrDefault("file", "");
        String text = fields.get("gtids");
        Gtids gtids = text == null ? null : Gtids.parse(text);
        String applied = fields.getOrDefault("applied", "");
        if (name.isEmpty() && gtids != null && !fields.containsKey("pos")) {
            return new BinlogPosition(null, 0, gtids, applied);
        }
        String offset = fields.getOrDefault("pos", "");
        String created = fields.getOrDefault("born", "0");
        if (name.isEmpty() || !offset.matches("\\d{1,11}") || !created.matches("\\d{1,11}")) {
            throw new Problem.Refusal(
                    new TreeMap<>(fields) + " is not a MySQL position. Give gtids, or file and a numeric pos.");
        }
        BinlogFile file = BinlogFile.of(fields.getOrDefault("server", ""), name).createdAt(Long.parseLong(created));
        return new BinlogPosition(file, Long.parseLong(offset), gtids, applied);
    }

    public Position save() {
        Map<String, String> fields = new HashMap<>();
        if (file != null) {
            fields.putAll(Map.of("server", file.server, "file", file.name, "pos", Long.toString(offset)));
            if (file.created != 0) {
                fields.put("born", Long.toString(file.created));
            }
        }
        if (gtids != null) {
            fields.put("gtids", gtids.toString());
        }
        if (!applied.isEmpty()) {
            fields.put("applied", applied);
        }
        return new Position(fields);
    }

    /** The UUIDs of the servers that this position names. */
    public Set<String> serverUuids() {
        return Gtids.SERVER_UUID
                .matcher(save().toString())
                .results()
                .map(MatchResult::group)
                .collect(toSet());
    }

    /** Whether its GTIDs count, and not its file, which may hold some of them after the offset. */
    public boolean goesByGtids() {
        return gtids != null && (file == null || file.server.isEmpty());
    }

    /** See {@link BinlogFile#place}. Below every other if the file is not known. */
    public long place() {
        return file == null ? -1 : file.place(offset);
    }

    public BinlogPosition at(@Nullable BinlogFile other, long otherOffset) {
        return new BinlogPosition(other, otherOffset, gtids, applied);
    }

    /** A replication request has 32 bits for the offset. Beyond them, the file is read from its start. */
    public long requestableOffset() {
        return file == null || offset >= 1L << Integer.SIZE ? FIRST_OFFSET : offset;
    }

    /** Whether all that lies before the other position is known to lie before this one. */
    public boolean covers(BinlogPosition other) {
        if (gtids != null && other.gtids != null) {
            return gtids.contains(other.gtids);
        }
        return file != null && other.file != null && file.server.equals(other.file.server) && place() >= other.place();
    }

    public BinlogPosition applying(String transaction) {
        return new BinlogPosition(file, offset, gtids, transaction);
    }

    public BinlogPosition with(@Nullable Gtids other) {
        return new BinlogPosition(file, offset, other, applied);
    }

    @Override
    public String toString() {
        return file == null ? "GTIDs " + gtids : file.name + ":" + offset;
    }
}
