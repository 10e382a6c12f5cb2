package io.lockstep.connect.sink.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** The columns that the records of one pair of key and value schemas have, and the way to their values. */
public final class RowShape {
    private static final String NEW_KEY_HEADER = "__debezium.newkey";
    private static final String OLD_KEY_HEADER = "__debezium.oldkey";

    private final List<Slot> slots;
    private final List<String> key;
    private final Map<Long, RowShape> successors = new HashMap<>();

    /**
     * @param keyField null outside the key
     * @param omissible whether a placeholder can stand for its value
     */
    private record Slot(
            Column column, Field field, @Nullable Field keyField, FieldType type, boolean omissible) {}

    private RowShape(List<Slot> slots, List<String> key) {
        this.slots = slots;
        this.key = key;
    }

    static RowShape of(DebeziumConnector connector, @Nullable Schema keySchema, Schema envelope) {
        if (keySchema == null || keySchema.type() != Schema.Type.STRUCT) {
            throw noKey();
        }
        if (connector == DebeziumConnector.MONGODB) {
            return ofDocuments(keySchema, envelope.field("after"));
        }
        Field after = envelope.equals(keySchema) ? null : envelope.field("after");
        Schema row = after == null ? envelope : after.schema();
        List<Slot> slots = new ArrayList<>();
        Map<String, String> names = new HashMap<>();
        for (Field field : row.fields()) {
            FieldType type = FieldTypes.of(connector, field.schema());
            names.put(field.name(), DeclaredType.columnName(field));
            Column column = new Column(
                    DeclaredType.columnName(field), type.type(), field.schema().isOptional());
            Field keyField = keySchema.field(field.name());
            DeclaredType declared = DeclaredType.of(connector, field.schema());
            boolean omissible =
                    !declared.mysql() || (keyField == null && !declared.name().matches("(VAR)?(CHAR|BINARY).*"));
            slots.add(new Slot(column, field, keyField, type, omissible));
        }
        List<String> key = new ArrayList<>();
        for (Field field : keySchema.fields()) {
            if (!names.containsKey(field.name())) {
                throw new BadRecord(
                        "Its key has " + field.name() + ", which its row lacks. Do not exclude a key's column,"
                                + " and set key.enforce.uniqueness=false where topics are routed.");
            }
            key.add(names.get(field.name()));
        }
        return new RowShape(slots, key);
    }

    /** Both are extended JSON, so the number 1 and the string "1" stay different ids. */
    private static RowShape ofDocuments(Schema keySchema, @Nullable Field document) {
        FieldType text = FieldType.text(String.class::cast);
        Field id = keySchema.fields().get(0);
        List<Slot> slots =
                new ArrayList<>(List.of(new Slot(new Column("_id", text.type(), false), id, id, text, false)));
        if (document != null) {
            slots.add(new Slot(new Column("document", text.type(), false), document, null, text, false));
        }
        return new RowShape(slots, List.of("_id"));
    }

    private static BadRecord noKey() {
        return new BadRecord("It has no key with a schema, and without one a row cannot be told from its repeat. Give"
                + " the table a primary key, or name unique columns in Debezium's message.key.columns. The key converter"
                + " must keep schemas.");
    }

    public TableSchema schema(TableId id) {
        return new TableSchema(id, slots.stream().map(Slot::column).toList(), key, List.of());
    }

    /** The columns' names in the records, which no later DDL changes. */
    public List<String> fieldNames() {
        return slots.stream().map(slot -> slot.field.name()).toList();
    }

    /** The source's defaults, by column. Debezium gives 1970 for one that is computed, such as the present time. */
    public Map<String, Object> defaults() {
        Map<String, Object> defaults = new HashMap<>();
        for (Slot slot : slots) {
            Object given = slot.field.schema().defaultValue();
            Object value = given == null || slot.keyField != null ? null : slot.type.read(given);
            boolean temporal =
                    slot.column.type() instanceof ColumnType.Timestamp || slot.column.type() instanceof ColumnType.Date;
            if (value != null && !(temporal && value.equals(0L))) {
                defaults.put(slot.column.name(), value);
            }
        }
        return defaults;
    }

    /** The same records, as rows of the table after the change of its columns that has this number. */
    public RowShape after(long number, TableAction change) {
        return successors.computeIfAbsent(
                number,
                any -> new RowShape(
                        slots.stream()
                                .filter(slot -> slot.keyField != null || !change.drops(slot.column.name()))
                                .map(slot -> new Slot(
                                        new Column(
                                                change.newName(slot.column.name()),
                                                slot.column.type(),
                                                slot.column.nullable()),
                                        slot.field,
                                        slot.keyField,
                                        slot.type,
                                        slot.omissible))
                                .toList(),
                        key.stream().map(change::newName).toList()));
    }

    /** The delete of a key, of whose row nothing else is known. */
    public RowEvent deletion(SinkRecord record) {
        return new RowEvent(new Row(keyed(record, new Object[slots.size()])), true, null, true, null, null);
    }

    public RowEvent event(SinkRecord record, Envelope envelope, Placeholder placeholder) {
        if (envelope.connector() == DebeziumConnector.MONGODB) {
            return ofDocument(record, envelope);
        }
        boolean mysql = envelope.connector() == DebeziumConnector.MYSQL;
        // A snapshot has every value.
        Placeholder lacking = envelope.operation() == Envelope.Operation.READ ? null : placeholder;
        // PostgreSQL's old row may have only the key, with NULLs and zeros that cannot be told from values.
        @Nullable
        Object[] logged = envelope.connector() != DebeziumConnector.POSTGRES
                        && Structs.get(envelope.value(), "before") instanceof Struct old
                ? values(old, lacking)
                : null;
        Row before = logged == null || lacksAny(logged) ? null : new Row(logged);
        if (envelope.operation() == Envelope.Operation.DELETE) {
            boolean moves = before == null
                    && envelope.connector() != DebeziumConnector.SQL_SERVER
                    && changesKey(record)
                    && slots.stream().anyMatch(slot -> slot.keyField == null && mayBeLeftOut(slot.column));
            return new RowEvent(
                    before == null ? deletion(record).row() : before,
                    true,
                    before,
                    true,
                    null,
                    moves ? envelope.keyChangeId() : null);
        }
        if (!(Structs.get(envelope.value(), "after") instanceof Struct after)) {
            throw new BadRecord("It has no new row. Remove the transformation that takes it out.");
        }
        if (!(record.key() instanceof Struct)) {
            throw noKey();
        }
        // MySQL leaves values out only under binlog_row_image=NOBLOB, and then of the old row too.
        @Nullable Object[] values = values(after, mysql && before != null ? null : lacking);
        boolean update = envelope.operation() == Envelope.Operation.UPDATE;
        if (lacking == null || !lacksAny(values)) {
            return new RowEvent(new Row(values), false, before, update || envelope.incremental(), null, null);
        }
        Row partial = new Row(keyed(record, values));
        if (mysql && !update && record.headers().lastWithName(OLD_KEY_HEADER) == null) {
            return new RowEvent(completed(partial, unset()), false, null, false, null, null);
        }
        return new RowEvent(
                partial, false, before, update, old -> completed(partial, old), update ? null : envelope.keyChangeId());
    }

    /** What MySQL gives the BLOB and TEXT columns that an insert does not name. */
    private Row unset() {
        Map<String, Object> defaults = defaults();
        return new Row(slots.stream()
                .map(slot -> defaults.getOrDefault(slot.column.name(), slot.column.nullable() ? null : new byte[0]))
                .toArray());
    }

    /** Whether this delete is the first half of an update that changed the key. */
    public static boolean changesKey(SinkRecord record) {
        return record.headers().lastWithName(NEW_KEY_HEADER) != null;
    }

    /** Whether a value of the column can be large enough for the log to leave it out. */
    public static boolean mayBeLeftOut(Column column) {
        ColumnType type = column.type();
        return type instanceof ColumnType.Text || type instanceof ColumnType.Bytes || type instanceof ColumnType.Array;
    }

    private RowEvent ofDocument(SinkRecord record, Envelope envelope) {
        if (envelope.operation() == Envelope.Operation.DELETE) {
            return deletion(record);
        }
        Object id = deletion(record).row().get(0);
        boolean update = envelope.operation() == Envelope.Operation.UPDATE;
        if (Structs.get(envelope.value(), "after") instanceof String document) {
            Row row = new Row(id, document.getBytes(UTF_8));
            return new RowEvent(row, false, null, update || envelope.incremental(), null, null);
        }
        if (!(Structs.get(envelope.value(), "updateDescription") instanceof Struct description)) {
            throw new BadRecord(
                    "It has neither a document nor an update. Remove the transformation that takes them out.");
        }
        UnaryOperator<Row> updated =
                old -> new Row(id, DocumentUpdate.apply((byte[]) requireNonNull(old.get(1)), description));
        return new RowEvent(new Row(id, Row.UNCHANGED), false, null, true, updated, null);
    }

    private @Nullable Object[] values(Struct row, @Nullable Placeholder lacking) {
        @Nullable Object[] values = new Object[slots.size()];
        for (int i = 0; i < values.length; i++) {
            Slot slot = slots.get(i);
            Object value = Structs.get(row, slot.field);
            values[i] = lacking != null && slot.omissible && lacking.is(value) ? Row.UNCHANGED : slot.type.read(value);
        }
        return values;
    }

    private @Nullable Object[] keyed(SinkRecord record, @Nullable Object[] values) {
        if (!(record.key() instanceof Struct keyValues)) {
            throw noKey();
        }
        for (int i = 0; i < values.length; i++) {
            Field keyField = slots.get(i).keyField;
            if (keyField != null) {
                values[i] = slots.get(i).type.read(Structs.get(keyValues, keyField));
            }
        }
        return values;
    }

    private static boolean lacksAny(@Nullable Object[] values) {
        return Arrays.asList(values).contains(Row.UNCHANGED);
    }

    private static Row completed(Row partial, Row old) {
        @Nullable Object[] values = new Object[partial.size()];
        Arrays.setAll(values, i -> Row.UNCHANGED.equals(partial.get(i)) ? old.get(i) : partial.get(i));
        return new Row(values);
    }
}
