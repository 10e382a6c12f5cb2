package io.lockstep.source.mysql.server;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Column;
import io.lockstep.model.Declaration;
import io.lockstep.model.TableSchema;
import java.util.List;
import java.util.regex.Pattern;

/** What shaping must know of MySQL's columns. */
final class MySqlDeclarations {
    /** Those in which each printable ASCII character has a weight of its own. Other languages join or skip some. */
    private static final Pattern IGNORING_CASE = Pattern.compile(
            "utf8mb4_0900_a[is]_ci|utf8(mb[34])?_(general|unicode|unicode_520|uca1400_a[is])_ci|(latin1_swedish|ascii_general)_ci");

    private static final Pattern MINDING_CASE = Pattern.compile("utf8mb4_0900_as_cs|(utf8(mb[34])?|latin1|ascii)_bin");

    private MySqlDeclarations() {}

    static TableSchema added(TableSchema schema, MySqlTable table) {
        List<Column> columns = schema.columns().stream()
                .map(column -> column.with(of(table.column(column.name()).orElseThrow())))
                .toList();
        return new TableSchema(schema.id(), columns, schema.key(), schema.foreignKeys());
    }

    private static Declaration of(MySqlColumn column) {
        return new Declaration(
                column.dataType().endsWith("char") ? column.length() : 0,
                equality(column),
                column.dataType() + " " + column.collation() + " " + column.labels());
    }

    private static Declaration.Equality equality(MySqlColumn column) {
        if (column.dataType().matches("(tiny|small|medium|big)?int|decimal|date|datetime|timestamp")) {
            return Declaration.Equality.EXACT;
        }
        String collation = column.dataType().matches(".*char|.*text|enum") ? String.valueOf(column.collation()) : "";
        if (MINDING_CASE.matcher(collation).matches() || collation.equals("utf8mb4_0900_bin")) {
            return Declaration.Equality.ASCII;
        }
        return IGNORING_CASE.matcher(collation).matches()
                ? Declaration.Equality.ASCII_IGNORING_CASE
                : Declaration.Equality.UNKNOWN;
    }
}
