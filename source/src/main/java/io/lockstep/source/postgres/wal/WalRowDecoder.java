package io.lockstep.source.postgres.wal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.source.common.RowLimit;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.PostgresTable.Attribute;
import io.lockstep.source.postgres.value.PostgresTextValues;
import io.lockstep.source.postgres.value.PostgresType.TypeKind;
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

/**
 * Decodes one relation's pgoutput tuples into rows of the table's tracked definition, as far as the two agree. Any thread
 * may call it.
 */
public final class WalRowDecoder {
    private static final int ABSENT = -1;

    /** The result of decoding one message. */
    public sealed interface DecodedRow {
        /** Whether a value contradicts the table's definition. */
        default boolean contradictory() {
            return false;
        }
    }

    public record FullRow(RowChange change) implements DecodedRow {}

    /**
     * The log lacks values of the rows with these keys.
     *
     * @param update set if it lacks only those that an update left as they were
     * @param outdated whether they were written under an earlier definition of the table
     */
    public record KeysOnly(List<Row> keys, RowChange.@Nullable Update update, boolean contradictory, boolean outdated)
            implements DecodedRow {}

    /** Not even the keys are certain, so the table needs a backfill. */
    record UnknownRow(boolean contradictory) implements DecodedRow {}

    /** What has been met in one message. */
    private static final class Findings {
        private boolean contradicted;
        private boolean omitted;
    }

    private final PostgresTable table;
    private final WalMessage.RelationMessage relation;
    private final RowLimit limit;
    private final Attribute[] columns;
    private final int[] key;
    private final boolean[] inKey;
    /** For each column, its field in a tuple. */
    private final int[] fields;

    private final List<Set<ByteBuffer>> labels;
    private final boolean sameColumns;
    private final boolean allPresent;
    private final boolean keyPresent;
    private final boolean identifies;

    public WalRowDecoder(PostgresTable table, WalMessage.RelationMessage relation, TableFilter filter, RowLimit limit) {
        this.limit = limit;
        this.table = table;
        this.relation = relation;
        TableSchema schema = table.schema(filter);
        columns = table.replicated(filter).toArray(Attribute[]::new);
        key = schema.indexes(schema.key());
        inKey = new boolean[columns.length];
        IntStream.of(key).forEach(column -> inKey[column] = true);
        fields = Stream.of(columns).mapToInt(this::field).toArray();
        labels = Stream.of(columns).map(WalRowDecoder::labels).toList();
        sameColumns = hasSameColumns();
        allPresent = sameColumns && IntStream.of(fields).noneMatch(field -> field == ABSENT);
        keyPresent = key.length > 0
                && IntStream.of(key).allMatch(column -> sameColumns ? fields[column] != ABSENT : isSurelyKey(column));
        identifies = relation.fullIdentity() || (keyPresent && IntStream.of(key).allMatch(this::isIdentifying));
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
        return column.type().kind() != TypeKind.ENUM
                ? Set.of()
                : column.type().members().values().stream()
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

    /** In a relation with other columns a name proves little, since columns can swap theirs. */
    private boolean isSurelyKey(int column) {
        int field = fields[column];
        boolean flagIsAmbiguous = relation.fullIdentity() || key.length > 1;
        return field != ABSENT
                && (flagIsAmbiguous ? field == table.attributes().indexOf(columns[column]) : isIdentifying(column));
    }

    private boolean isIdentifying(int column) {
        return relation.fields().get(fields[column]).identifying();
    }

    /** Whether the relation's columns and identity are what the table's definition leads one to expect. */
    public boolean expected() {
        long identifying =
                relation.fields().stream().filter(RelationField::identifying).count();
        return sameColumns && identifies && (key.length == 0 || relation.fullIdentity() || identifying == key.length);
    }

    public TableId table() {
        return table.id();
    }

    public boolean fullBefore() {
        return key.length == 0 || (allPresent && relation.fullIdentity());
    }

    /** With {@code keysOnly}, nothing but the keys is taken from the message. */
    public DecodedRow decode(WalMessage.RowMessage message, boolean keysOnly) {
        Tuple before = checked(message.before());
        Tuple after = checked(message.after());
        if (message.operation() != 'I' && !identifies) {
            return new UnknownRow(false);
        }
        Findings found = new Findings();
        RowChange change = keysOnly || outgrowsLimit(requireNonNull(after == null ? before : after))
                ? null
                : change(message.operation(), before, after, found);
        if (change != null && !found.omitted) {
            return new FullRow(change);
        }
        boolean contradictory = found.contradicted;
        List<Row> keys = new ArrayList<>();
        for (Tuple tuple : Stream.of(before, after).filter(Objects::nonNull).toList()) {
            Row row = keyPresent ? keyOnly(tuple, before, found) : null;
            if (row == null) {
                return new UnknownRow(contradictory);
            }
            keys.add(row.project(key));
        }
        RowChange.Update update = change instanceof RowChange.Update partial && !fullBefore() ? partial : null;
        return new KeysOnly(keys.stream().distinct().toList(), update, contradictory, keysOnly || !sameColumns);
    }

    /** Arrays take more room than their text. Any tuple has the bytes of its whole message. */
    private boolean outgrowsLimit(Tuple tuple) {
        byte[] message = tuple.bytes();
        return message.length > limit.large()
                && Stream.of(columns).anyMatch(column -> column.type().dimensions() > 0)
                && IntStream.range(0, message.length)
                                .mapToLong(i -> PostgresTextValues.roomInArray(message[i]))
                                .sum()
                        > limit.bytes();
    }

    private @Nullable Tuple checked(@Nullable Tuple tuple) {
        if (tuple != null && tuple.width() != relation.fields().size()) {
            throw new IllegalArgumentException("a row of " + table.id() + " has " + tuple.width() + " values, not "
                    + relation.fields().size());
        }
        return tuple;
    }

    private @Nullable RowChange change(char operation, @Nullable Tuple before, @Nullable Tuple after, Findings found) {
        Row old = before == null
                ? null
                : fullBefore() ? fullRow(before, null, found) : keyPresent ? keyOnly(before, null, found) : null;
        if (before != null && old == null) {
            return null;
        }
        if (after == null) {
            return new RowChange.Delete(requireNonNull(old));
        }
        Row row = fullRow(after, before, found);
        if (row == null) {
            return null;
        }
        if (operation == 'I') {
            return new RowChange.Insert(row);
        }
        return old != null ? new RowChange.Update(old, row) : fullBefore() ? null : new RowChange.Update(row, row);
    }

    private @Nullable Row fullRow(Tuple tuple, @Nullable Tuple before, Findings found) {
        if (!allPresent) {
            return null;
        }
        @Nullable Object[] values = new Object[columns.length];
        for (int i = 0; i < values.length; i++) {
            if (!read(i, tuple, before, values, found)) {
                if (tuple.start(fields[i]) != Tuple.UNCHANGED) {
                    return null;
                }
                values[i] = Row.UNCHANGED;
                found.omitted = true;
            }
        }
        return new Row(values);
    }

    private @Nullable Row keyOnly(Tuple tuple, @Nullable Tuple before, Findings found) {
        @Nullable Object[] values = new Object[columns.length];
        for (int column : key) {
            if (!read(column, tuple, before, values, found)) {
                return null;
            }
        }
        return new Row(values);
    }

    /** False if the log does not have the value, or has one that the column cannot hold as it is known. */
    private boolean read(int index, Tuple tuple, @Nullable Tuple before, @Nullable Object[] values, Findings found) {
        Attribute column = columns[index];
        int field = fields[index];
        int start = tuple.start(field);
        if (start == Tuple.OMITTED) {
            return false;
        }
        if (start == Tuple.UNCHANGED) {
            return before != null && before.start(field) >= 0 && read(index, before, null, values, found);
        }
        Object value;
        try {
            value = start == Tuple.NULL
                    ? PostgresTextValues.ofNull(column.type())
                    : PostgresTextValues.decode(column.type(), tuple.bytes(), start, tuple.end(field), inKey[index]);
        } catch (IllegalArgumentException malformed) {
            // The refetch names the column, unless the value has been corrected since.
            return false;
        }
        values[index] = value;
        if (value == null ? column.notNull() : column.type().kind() == TypeKind.ENUM && !isLabel(index, value)) {
            found.contradicted = true;
            return false;
        }
        return true;
    }

    /** A label that is added, used and renamed between two polls of the catalog shows nowhere else. */
    private boolean isLabel(int index, @Nullable Object value) {
        if (value instanceof List<?> elements) {
            return elements.stream().allMatch(element -> isLabel(index, element));
        }
        return !(value instanceof byte[] label) || labels.get(index).contains(ByteBuffer.wrap(label));
    }
}
