package io.lockstep.source.mysql.binlog;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.TableId;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.value.BinlogField;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A table map event. Its column types are too little to decode rows by, but enough to detect a wrong definition. */
public final class TableMapEvent {
    private static final int SIGNEDNESS = 1;
    private static final int DEFAULT_CHARSET = 2;
    private static final int COLUMN_CHARSET = 3;
    private static final int MAX_COLUMNS = 4096;
    private static final int PERIOD_SCALE = 6;

    private final TableId table;
    private final List<BinlogField> fields = new ArrayList<>();
    private final BitSet nullable;
    private final ByteCursor optional;

    /** From a table map event, past its table number and flags. */
    public TableMapEvent(ByteCursor body, BiFunction<String, String, TableId> names) {
        table = table(body, names);
        long count = body.packed();
        ByteCursor.require(count > 0 && count <= MAX_COLUMNS, "a table of impossible width");
        ByteCursor types = body.slice(count);
        ByteCursor metadata = body.slice(body.packed());
        while (types.remaining() > 0) {
            fields.add(BinlogField.read(types.u8(), metadata));
        }
        nullable = BitSet.valueOf(body.take((count + 7) / 8));
        optional = body;
    }

    /** Reads the table's name alone, since the columns of one that is not replicated are of no concern. */
    public static TableId table(ByteCursor body, BiFunction<String, String, TableId> names) {
        return names.apply(name(body), name(body));
    }

    private static String name(ByteCursor body) {
        String name = body.text(body.packed());
        body.skip(1);
        return name;
    }

    public List<BinlogField> fields() {
        return fields;
    }

    /** Whether a table has columns of these types, whatever their names and attributes. */
    public boolean hasTypesOf(MySqlTable other) {
        return other.columns().size() == fields.size()
                && IntStream.range(0, fields.size())
                        .allMatch(i -> fields.get(i).matches(other.columns().get(i)));
    }

    /** Whether the table may be system-versioned, so that an update may stand for a delete. */
    public boolean mayBeVersioned() {
        return indexes(field -> field.kind() == BinlogField.FieldKind.TIMESTAMP && field.scale() == PERIOD_SCALE).length
                >= 2;
    }

    /** The place of the column that tells current rows from history; negative if there is none. */
    public static int rowEnd(MySqlTable definition) {
        String name = definition.rowEnd();
        if (name == null) {
            return -1;
        }
        return definition
                .column(name)
                .map(definition.columns()::indexOf)
                .orElse(definition.columns().size() + 1);
    }

    /** The columns at the end of MariaDB's rows that are left over. Each should be the hash of a long unique key. */
    public int hashes(MySqlTable definition) {
        return fields.size() - withPeriod(definition).size();
    }

    private static List<MySqlColumn> withPeriod(MySqlTable definition) {
        List<MySqlColumn> columns = new ArrayList<>(definition.columns());
        if ("".equals(definition.rowEnd())) {
            Stream.of("row_start", "row_end")
                    .forEach(name -> columns.add(MySqlColumn.fromCatalog(name, "timestamp(6)", null, false, "")));
        }
        return columns;
    }

    /** How a definition contradicts the log, if it does. */
    public Optional<String> contradiction(
            MySqlTable definition, IntFunction<String> charsetOfCollation, boolean mariaDb) {
        List<MySqlColumn> columns = withPeriod(definition);
        // A key that Lockstep has given up is no longer listed as unique, and keeps its hash.
        int hashable = mariaDb ? definition.indexes().size() : 0;
        for (; hashable > 0 && columns.size() < fields.size(); hashable--) {
            columns.add(MySqlColumn.fromCatalog("hash", "bigint unsigned", null, nullable.get(columns.size()), ""));
        }
        if (columns.size() != fields.size()) {
            return Optional.of(table + " has " + fields.size() + " columns in the log, not " + columns.size());
        }
        BitSet wrong = new BitSet();
        for (int i = 0; i < columns.size(); i++) {
            wrong.set(
                    i,
                    !fields.get(i).matches(columns.get(i))
                            // By default, MariaDB logs no other sign of a character set.
                            || (mariaDb && !fields.get(i).hasLengthOf(columns.get(i)))
                            || nullable.get(i) != columns.get(i).nullable());
        }
        for (ByteCursor rest = optional.from(0); rest.remaining() > 0; ) {
            int type = rest.u8();
            ByteCursor value = rest.slice(rest.packed());
            // Versions differ on whether YEAR counts as a number, and VECTOR as a string.
            if (type == SIGNEDNESS && lacks(BinlogField.FieldKind.YEAR)) {
                checkSigns(value, columns, wrong);
            } else if ((type == DEFAULT_CHARSET || type == COLUMN_CHARSET) && lacks(BinlogField.FieldKind.VECTOR)) {
                int[] strings = indexes(
                        field -> field.hasCharset() || (mariaDb && field.kind() == BinlogField.FieldKind.GEOMETRY));
                int[] collations = collations(type, value, strings.length);
                IntStream.range(0, strings.length)
                        .filter(i -> !columns.get(strings[i]).charset().equals(charsetOfCollation.apply(collations[i])))
                        .forEach(i -> wrong.set(strings[i]));
            }
        }
        return wrong.stream()
                .mapToObj(i -> table + "." + columns.get(i).name() + " has another type in the log")
                .findFirst();
    }

    private void checkSigns(ByteCursor bits, List<MySqlColumn> columns, BitSet wrong) {
        int[] numbers = indexes(BinlogField::hasSign);
        int bitmap = bits.bitmap(numbers.length);
        for (int i = 0; i < numbers.length; i++) {
            // This bitmap alone begins each byte with its highest bit.
            if (bits.bit(bitmap, i ^ 7) != columns.get(numbers[i]).unsigned()) {
                wrong.set(numbers[i]);
            }
        }
    }

    private static int[] collations(int type, ByteCursor value, int count) {
        int[] collations = new int[count];
        if (type == COLUMN_CHARSET) {
            Arrays.setAll(collations, i -> (int) value.packed());
            return collations;
        }
        Arrays.fill(collations, (int) value.packed());
        while (value.remaining() > 0) {
            long index = value.packed();
            ByteCursor.require(index >= 0 && index < count, "a collation of no column");
            collations[(int) index] = (int) value.packed();
        }
        return collations;
    }

    private int[] indexes(Predicate<BinlogField> wanted) {
        return IntStream.range(0, fields.size())
                .filter(i -> wanted.test(fields.get(i)))
                .toArray();
    }

    private boolean lacks(BinlogField.FieldKind kind) {
        return fields.stream().noneMatch(field -> field.kind() == kind);
    }
}
