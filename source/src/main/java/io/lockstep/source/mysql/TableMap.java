package io.lockstep.source.mysql;

import io.lockstep.ddl.MySqlColumn;
import io.lockstep.ddl.MySqlTable;
import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** What the log says of a table before its rows: too little to decode them, but enough to doubt a wrong definition. */
final class TableMap {
    private static final int SIGNEDNESS = 1;
    private static final int DEFAULT_CHARSET = 2;
    private static final int COLUMN_CHARSET = 3;
    private static final int MAX_COLUMNS = 4096;

    private final TableId table;
    private final List<Field> fields = new ArrayList<>();
    private final BitSet nullable;
    private final Bytes optional;

    /** From a table map event, past its table number and flags. */
    TableMap(Bytes body, BiFunction<String, String, TableId> names) {
        table = names.apply(name(body), name(body));
        long count = body.packed();
        Bytes.require(count > 0 && count <= MAX_COLUMNS, "a table of impossible width");
        Bytes types = body.slice(count);
        Bytes metadata = body.slice(body.packed());
        while (types.remaining() > 0) {
            fields.add(Field.read(types.u8(), metadata));
        }
        nullable = BitSet.valueOf(body.take((count + 7) / 8));
        optional = body;
    }

    /** Reads the table's name alone, since the columns of one that is not replicated are of no concern. */
    static TableId table(Bytes body, BiFunction<String, String, TableId> names) {
        return names.apply(name(body), name(body));
    }

    private static String name(Bytes body) {
        String name = body.text(body.packed());
        body.skip(1);
        return name;
    }

    List<Field> fields() {
        return fields;
    }

    /** How a definition contradicts the log, if it does. */
    Optional<String> contradiction(MySqlTable definition, IntFunction<String> charsetOfCollation) {
        List<MySqlColumn> columns = definition.columns();
        if (columns.size() != fields.size()) {
            return Optional.of(table + " has " + fields.size() + " columns in the log, not " + columns.size());
        }
        BitSet wrong = new BitSet();
        for (int i = 0; i < columns.size(); i++) {
            wrong.set(
                    i,
                    !fields.get(i).suits(columns.get(i))
                            || nullable.get(i) != columns.get(i).nullable());
        }
        for (Bytes rest = optional.from(0); rest.remaining() > 0; ) {
            int type = rest.u8();
            Bytes value = rest.slice(rest.packed());
            // Versions differ on whether YEAR counts as a number, and VECTOR as a string.
            if (type == SIGNEDNESS && lacks(Field.Kind.YEAR)) {
                checkSigns(value, columns, wrong);
            } else if ((type == DEFAULT_CHARSET || type == COLUMN_CHARSET) && lacks(Field.Kind.VECTOR)) {
                int[] strings = indexes(Field::hasCharset);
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

    private void checkSigns(Bytes bits, List<MySqlColumn> columns, BitSet wrong) {
        int[] numbers = indexes(Field::hasSign);
        int bitmap = bits.bitmap(numbers.length);
        for (int i = 0; i < numbers.length; i++) {
            // This bitmap alone begins each byte with its highest bit.
            if (bits.bit(bitmap, i ^ 7) != columns.get(numbers[i]).unsigned()) {
                wrong.set(numbers[i]);
            }
        }
    }

    private static int[] collations(int type, Bytes value, int count) {
        int[] collations = new int[count];
        if (type == COLUMN_CHARSET) {
            Arrays.setAll(collations, i -> (int) value.packed());
            return collations;
        }
        Arrays.fill(collations, (int) value.packed());
        while (value.remaining() > 0) {
            long index = value.packed();
            Bytes.require(index >= 0 && index < count, "a collation of no column");
            collations[(int) index] = (int) value.packed();
        }
        return collations;
    }

    private int[] indexes(Predicate<Field> wanted) {
        return IntStream.range(0, fields.size())
                .filter(i -> wanted.test(fields.get(i)))
                .toArray();
    }

    private boolean lacks(Field.Kind kind) {
        return fields.stream().noneMatch(field -> field.kind() == kind);
    }
}
