package io.lockstep.source.postgres.wal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.PostgresTable.Attribute;
import io.lockstep.source.postgres.value.PostgresTextValues;
import io.lockstep.source.postgres.value.PostgresType;
import io.lockstep.source.postgres.wal.WalMessage.RelationField;
import io.lockstep.source.postgres.wal.WalMessage.Tuple;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns one relation's tuples into rows of its table as that was last delivered, as far as the two agree. */
public final class WalRowDecoder {
    private static final int ABSENT = -1;

    /** What one message comes to. */
    public sealed interface DecodedRow {
        /** Whether a value contradicts the table's definition. */
        default boolean surprising() {
            return false;
        }
    }

    public record FullRow(RowChange change) implements DecodedRow {}

    /** Only the keys are certain. */
    public record KeysOnly(List<Row> keys, boolean surprising) implements DecodedRow {}

    /** Not even that. */
    record UnknownRow(boolean surprising) implements DecodedRow {}

    private final PostgresTable table;
    private final WalMessage.RelationMessage relation;
    private final Attribute[] columns;
    private final int[] key;
    /** For each column, its field in a tuple. */
    private final int[] fields;

    private final List<Set<ByteBuffer>> labels;
    private final boolean matches;
    private final boolean complete;
    private final boolean keyPresent;
    private final boolean identifies;
    private boolean surprised;

    public WalRowDecoder(PostgresTable table, WalMessage.RelationMessage relation, TableFilter filter) {
        this.table = table;
        this.relation = relation;
        TableSchema shape = table.schema(filter);
        columns = table.replicated(filter).toArray(Attribute[]::new);
        key = shape.indexes(shape.key());
        fields = Stream.of(columns).mapToInt(this::field).toArray();
        labels = Stream.of(columns).map(WalRowDecoder::labels).toList();
        matches = hasSameColumns();
        complete = matches && IntStream.of(fields).noneMatch(field -> field == ABSENT);
        keyPresent = key.length > 0
                && IntStream.of(key).allMatch(column -> matches ? fields[column] != ABSENT : isSurelyKey(column));
        identifies = relation.fullIdentity()
                || (keyPresent
                        && IntStream.of(key)
                                .allMatch(column ->
                                        relation.fields().get(fields[column]).identifying()));
    }

    private int field(Attribute column) {
        for (int i = 0; i < relation.fields().size(); i++) {
            RelationField field = relation.fields().get(i);
            if (field.name().equals(column.name())
                    && field.typeOid() == column.typeOid()
                    && field.modifier() == column.modifier()) {
                return i;
            }
        }
        return ABSENT;
    }

    private static Set<ByteBuffer> labels(Attribute column) {
        return column.type().kind() != PostgresType.Kind.ENUM
                ? Set.of()
                : column.type().spelling().values().stream()
                        .map(label -> ByteBuffer.wrap(label.getBytes(UTF_8)))
                        .collect(toSet());
    }

    /** Generated columns are published from PostgreSQL 18 at best. A partition has an order of its own. */
    private boolean hasSameColumns() {
        int found = 0;
        for (Attribute column : table.attributes()) {
            int field = field(column);
            if (field == ABSENT ? column.listed() && !column.generated() : field != found++ && !table.partitioned()) {
                return false;
            }
        }
        return found == relation.fields().size();
    }

    /** In a relation of another shape a name proves little, since columns can swap theirs. */
    private boolean isSurelyKey(int column) {
        int field = fields[column];
        boolean flagTellsLittle = relation.fullIdentity() || key.length > 1;
        return field != ABSENT
                && (flagTellsLittle
                        ? field == table.attributes().indexOf(columns[column])
                        : relation.fields().get(field).identifying());
    }

    /** Whether the relation's columns and identity are what the table's definition leads one to expect. */
    public boolean expected() {
        return matches
                && identifies
                && (key.length == 0
                        || relation.fullIdentity()
                        || relation.fields().stream()
                                        .filter(RelationField::identifying)
                                        .count()
                                == key.length);
    }

    public TableId table() {
        return table.id();
    }

    public boolean fullBefore() {
        return key.length == 0 || (complete && relation.fullIdentity());
    }

    /** With {@code doubtful}, no more than the keys is taken from the message. */
    public DecodedRow decode(WalMessage.RowMessage message, boolean doubtful) {
        Tuple before = checked(message.before());
        Tuple after = checked(message.after());
        if (message.operation() != 'I' && !identifies) {
            return new UnknownRow(false);
        }
        surprised = false;
        RowChange change = doubtful ? null : change(message.operation(), before, after);
        if (change != null) {
            return new FullRow(change);
        }
        boolean surprising = surprised;
        List<Row> keys = new ArrayList<>();
        for (Tuple tuple : Stream.of(before, after).filter(Objects::nonNull).toList()) {
            Row row = keyPresent ? keyOnly(tuple, before) : null;
            if (row == null) {
                return new UnknownRow(surprising);
            }
            keys.add(row.project(key));
        }
        return new KeysOnly(keys.stream().distinct().toList(), surprising);
    }

    private @Nullable Tuple checked(@Nullable Tuple tuple) {
        if (tuple != null && tuple.width() != relation.fields().size()) {
            throw new IllegalArgumentException("a row of " + table.id() + " has " + tuple.width() + " values, not "
                    + relation.fields().size());
        }
        return tuple;
    }

    private @Nullable RowChange change(char operation, @Nullable Tuple before, @Nullable Tuple after) {
        Row old =
                before == null ? null : fullBefore() ? whole(before, null) : keyPresent ? keyOnly(before, null) : null;
        if (before != null && old == null) {
            return null;
        }
        if (after == null) {
            return new RowChange.Delete(requireNonNull(old));
        }
        Row row = whole(after, before);
        if (row == null) {
            return null;
        }
        if (operation == 'I') {
            return new RowChange.Insert(row);
        }
        return old != null ? new RowChange.Update(old, row) : fullBefore() ? null : new RowChange.Update(row, row);
    }

    private @Nullable Row whole(Tuple tuple, @Nullable Tuple before) {
        if (!complete) {
            return null;
        }
        @Nullable Object[] values = new Object[columns.length];
        for (int i = 0; i < values.length; i++) {
            if (!read(i, tuple, before, values)) {
                return null;
            }
        }
        return new Row(values);
    }

    private @Nullable Row keyOnly(Tuple tuple, @Nullable Tuple before) {
        @Nullable Object[] values = new Object[columns.length];
        for (int column : key) {
            if (!read(column, tuple, before, values)) {
                return null;
            }
        }
        return new Row(values);
    }

    /** False if the log does not have the value, or has one that the column cannot hold as it is known. */
    private boolean read(int index, Tuple tuple, @Nullable Tuple before, @Nullable Object[] values) {
        Attribute column = columns[index];
        int field = fields[index];
        int start = tuple.start(field);
        if (start == Tuple.UNCHANGED) {
            return before != null && before.start(field) >= 0 && read(index, before, null, values);
        }
        Object value;
        try {
            value = start == Tuple.NULL
                    ? PostgresTextValues.ofNull(column.type())
                    : PostgresTextValues.decode(column.type(), tuple.bytes(), start, tuple.end(field));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("a value of " + table.id() + "." + column.name() + " is malformed", e);
        }
        values[index] = value;
        if (value == null
                ? column.notNull()
                : column.type().kind() == PostgresType.Kind.ENUM && !isLabel(index, value)) {
            surprised = true;
            return false;
        }
        return true;
    }

    /** A label that is added, used and renamed between two looks at the catalog shows nowhere else. */
    private boolean isLabel(int index, @Nullable Object value) {
        if (value instanceof List<?> elements) {
            return elements.stream().allMatch(element -> isLabel(index, element));
        }
        return !(value instanceof byte[] label) || labels.get(index).contains(ByteBuffer.wrap(label));
    }
}
