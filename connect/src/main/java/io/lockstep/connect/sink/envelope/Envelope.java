package io.lockstep.connect.sink.envelope;

import java.util.Optional;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * What every record of Debezium says, whichever table it is about.
 *
 * @param handledNanos when Debezium read the change, by its own clock. One thread reads the log, so this rises in commit
 *     order through every failover and snapshot, and across topics.
 * @param committedMicros when the source committed it
 */
public record Envelope(
        DebeziumConnector connector,
        Operation operation,
        CapturedName table,
        LogPlace place,
        long handledNanos,
        long committedMicros,
        Struct value) {

    public enum Operation {
        CREATE,
        UPDATE,
        DELETE,
        READ,
        TRUNCATE,
        /** A record of the schema-change topic. */
        DDL
    }

    /** Empty for what changes no table: heartbeats, transaction boundaries, messages, and the DDL of a snapshot. */
    public static Optional<Envelope> of(Object record) {
        if (!(record instanceof Struct value)) {
            throw new BadRecord("Its value has no schema, so the types of its columns are not known. Use Avro, or"
                    + " JsonConverter with schemas.enable=true, in Debezium and in the sink.");
        }
        if (!(Structs.get(value, "source") instanceof Struct source)) {
            if (String.valueOf(value.schema().name()).matches(".*\\.(Heartbeat|TransactionMetadataValue)")) {
                return Optional.empty();
            }
            throw notAnEnvelope();
        }
        DebeziumConnector connector = DebeziumConnector.of(Structs.text(source, "connector"));
        Operation operation = operation(value, source);
        if (operation == null) {
            return Optional.empty();
        }
        CapturedName table = new CapturedName(
                Structs.text(source, "name"),
                Structs.text(source, "db"),
                Structs.text(source, "schema"),
                Structs.text(source, connector == DebeziumConnector.MONGODB ? "collection" : "table"));
        // DDL is stamped only to the millisecond, and the rows before it may be of the same one.
        long handled = nanos(value, operation == Operation.DDL ? 999_998 : 0);
        if (handled <= 0
                || (operation != Operation.DDL
                        && (table.table().isEmpty() || table.database().isEmpty()))) {
            throw new BadRecord("It lacks ts_ms, or the name of its database or table. Remove the transformation that"
                    + " takes those out.");
        }
        long committed = nanos(source, 0) / 1000;
        LogPlace place = operation == Operation.READ ? LogPlace.NONE : LogPlace.of(connector, source, committed);
        return Optional.of(new Envelope(connector, operation, table, place, handled, committed, value));
    }

    /** The same whenever Debezium sends this change, also from another server. Rows of one statement may share it. */
    public String changeId() {
        String gtid = Structs.text(value.getStruct("source"), "gtid");
        return table.server() + "/" + (gtid.isEmpty() ? Long.toString(place.offset()) : gtid) + "/" + committedMicros;
    }

    /** The same for both halves of an update that changed the key. MySQL's rows share a GTID and a position. */
    String keyChangeId() {
        Struct source = value.getStruct("source");
        return connector == DebeziumConnector.MYSQL
                ? changeId() + "/" + table.table() + "/" + Structs.text(source, "pos") + "/"
                        + Structs.text(source, "row")
                : changeId();
    }

    /** Whether this is a row of a snapshot that runs beside the stream. */
    public boolean incremental() {
        return operation == Operation.READ
                && Structs.text(value.getStruct("source"), "snapshot").equalsIgnoreCase("incremental");
    }

    public Envelope at(LogPlace other) {
        return other.equals(place)
                ? this
                : new Envelope(connector, operation, table, other, handledNanos, committedMicros, value);
    }

    private static @Nullable Operation operation(Struct value, Struct source) {
        return switch (Structs.text(value, "op")) {
            case "c" -> Operation.CREATE;
            case "u" -> Operation.UPDATE;
            case "d" -> Operation.DELETE;
            case "r" -> Operation.READ;
            case "t" -> Operation.TRUNCATE;
            case "m" -> null;
            default -> {
                if (value.schema().field("ddl") == null) {
                    throw notAnEnvelope();
                }
                // A snapshot begins by dropping every table.
                yield Structs.text(source, "snapshot").matches("|false") ? Operation.DDL : null;
            }
        };
    }

    private static long nanos(Struct struct, long withinMillisecond) {
        long nanos = Structs.number(struct, "ts_ns");
        long millis = nanos == 0 ? Structs.number(struct, "ts_ms") : 0;
        return millis == 0 ? nanos : millis * 1_000_000 + withinMillisecond;
    }

    private static BadRecord notAnEnvelope() {
        return new BadRecord("It is not Debezium's envelope, with a source and an op. Remove any transformation that"
                + " unwraps it, such as ExtractNewRecordState, or take its topic off the list.");
    }
}
