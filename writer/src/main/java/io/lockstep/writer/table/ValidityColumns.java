package io.lockstep.writer.table;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * The columns of a history table that say when a version of a row held. Versions follow each other without overlap,
 * and the current one lasts until the year 2100.
 *
 * @param type of {@code from} and {@code to}
 */
public record ValidityColumns(String from, String to, String operation, String type) {
    private static final String END = "2100-01-01 00:00:00";

    /** {@code free} gives a name that no source column has. */
    static ValidityColumns of(UnaryOperator<String> free, ZoneId zone) {
        String type = "DateTime(" + literal(zone.normalized().equals(ZoneOffset.UTC) ? "UTC" : zone.getId()) + ")";
        return new ValidityColumns(free.apply("_valid_from"), free.apply("_valid_to"), free.apply("_operation"), type);
    }

    /** In the time zone that an existing table has for them. */
    ValidityColumns as(ReplicaTable table) {
        return table.column(to)
                .filter(column -> column.type().matches("DateTime(\\('.*'\\))?"))
                .map(column -> new ValidityColumns(from, to, operation, column.type()))
                .orElse(this);
    }

    List<ReplicaColumn> columns() {
        return List.of(
                new ReplicaColumn(from, type).defaulting(literal(END)),
                new ReplicaColumn(to, type).defaulting(literal(END)),
                new ReplicaColumn(operation, "LowCardinality(String)"));
    }

    /** The second at which current versions end. */
    public long end(ClickHouseDialect dialect) {
        ZoneId zone = dialect.zoneOf((ReplicaType.DateTimeType) ReplicaType.parse(type));
        return LocalDateTime.parse(END.replace(' ', 'T')).atZone(zone).toEpochSecond();
    }

    public String partitionBy() {
        return "toDate(" + quote(to) + ")";
    }

    public String ttl(int days) {
        return quote(to) + " + toIntervalDay(" + days + ")";
    }
}
