package io.lockstep.source.mysql.read;

import static java.util.stream.Collectors.joining;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.model.Column;
import io.lockstep.model.Row;
import io.lockstep.model.ValueText;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.mysql.connection.MySqlQuote;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A table's key in index order: the bounds that cut it into ranges, and the conditions that select a range. */
record KeyOrder(List<MySqlColumn> key) {
    /** ENUM and SET sort by their numbers, so a bound holds those, as it does for BIT. */
    List<MySqlColumn> boundColumns() {
        return key.stream()
                .map(column -> column.labels().isEmpty()
                        ? column
                        : new MySqlColumn(
                                column.name(), "bit", false, 64, 0, null, List.of(), false, false, false, false))
                .toList();
    }

    /** A null in a key is a zero date. */
    List<String> bound(Row row) {
        return ValueText.save(types(), row).stream()
                .map(text -> text == null ? "0000-00-00" : text)
                .toList();
    }

    String orderBy() {
        return key.stream().map(column -> MySqlQuote.name(column.name())).collect(joining(", ", "ORDER BY ", ""));
    }

    String condition(TableReader.KeyRange range) {
        return beyond(range.after(), ">", ">") + " AND " + beyond(range.upTo(), "<", "<=");
    }

    /** Expanded into ORs, since MySQL scans the whole index for a comparison of row constructors. */
    private String beyond(@Nullable List<String> bound, String leading, String last) {
        if (bound == null) {
            return "TRUE";
        }
        List<Column> types = types();
        Row values = ValueText.load(types, new ArrayList<>(bound));
        StringJoiner alternatives = new StringJoiner(" OR ", "(", ")");
        StringBuilder equal = new StringBuilder();
        for (int i = 0; i < key.size(); i++) {
            String value = MySqlQuote.literal(types.get(i).type(), values.get(i));
            alternatives.add(equal + compare(key.get(i), i == key.size() - 1 ? last : leading, value));
            equal.append(compare(key.get(i), "=", value)).append(" AND ");
        }
        return alternatives.toString();
    }

    /** An index on an ENUM serves equality alone. A SET's number is signed unless it is cast. */
    private static String compare(MySqlColumn column, String operator, String value) {
        String name = MySqlQuote.name(column.name());
        if (column.dataType().equals("enum") && !operator.equals("=")) {
            int number = Integer.parseInt(value);
            IntStream numbers = operator.equals(">")
                    ? IntStream.rangeClosed(number + 1, column.labels().size())
                    : IntStream.range(0, operator.equals("<") ? number : number + 1);
            String list = numbers.mapToObj(Integer::toString).collect(joining(", "));
            return list.isEmpty() ? "FALSE" : name + " IN (" + list + ")";
        }
        return (column.dataType().equals("set") ? "CAST(" + name + " AS UNSIGNED)" : name) + " " + operator + " "
                + value;
    }

    private List<Column> types() {
        return boundColumns().stream()
                .map(column -> new Column(column.name(), column.type(), false))
                .toList();
    }
}
