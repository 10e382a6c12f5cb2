package io.lockstep.writer.type;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.ColumnType;
import io.lockstep.model.Infinity;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.ValueText;
import java.util.Optional;
import java.util.function.Function;

/**
 * A date or timestamp of the source's key, in a replica column of such a type. It must come out of the column as the
 * key that went in: where the source has infinities, the ends of the range stand for those and nothing else.
 */
public record TemporalKey(ColumnType source, ReplicaColumn column, ClickHouseDialect dialect) {
    /** Empty if the source's column {@code name}, which {@code column} holds, is none. */
    public static Optional<TemporalKey> of(
            TableSchema schema, String name, ReplicaColumn column, ClickHouseDialect dialect) {
        ReplicaType held = column.parsed().bare();
        return schema.column(name)
                .filter(source -> schema.key().contains(name))
                .filter(source ->
                        source.type() instanceof ColumnType.Date || source.type() instanceof ColumnType.Timestamp)
                .filter(source -> held instanceof ReplicaType.DateType || held instanceof ReplicaType.DateTimeType)
                .map(source -> new TemporalKey(source.type(), column, dialect));
    }

    /** Turns a value that was read back into the source's. */
    public ExpectedValue meaning() {
        if (!dialect.endless(source)) {
            return value -> value;
        }
        ExpectedValue stored = ExpectedValue.create(source, column.parsed(), dialect, false);
        Object first = stored.of(Infinity.NEGATIVE);
        Object last = stored.of(Infinity.POSITIVE);
        return value -> Row.same(value, last) ? Infinity.POSITIVE : Row.same(value, first) ? Infinity.NEGATIVE : value;
    }

    /** The SQL for the key's text, given that of the stored value. */
    public String text(String stored) {
        return orInfinity(stored, end -> Optional.of(literal(new String(ValueText.format(source, end), UTF_8))));
    }

    /** The SQL for the same key in a column of another type, as Lockstep would write it there. */
    public String convertedFor(ReplicaColumn successor) {
        String value = quote(column.name());
        if (!(successor.parsed().bare() instanceof ReplicaType.StringType)) {
            return orInfinity(cast(value, successor), end -> constant(successor, end));
        }
        boolean instant = source instanceof ColumnType.Timestamp moment && moment.instant();
        int length = ValueText.format(source, 0L).length;
        return text(
                instant
                        ? "concat(left(toString(toDateTime64(" + value + ", 6, 'UTC')), " + (length - 3) + "), '+00')"
                        : "left(toString(" + value + "), " + length + ")");
    }

    private String orInfinity(String ordinary, Function<Infinity, Optional<String>> instead) {
        String sql = ordinary;
        for (Infinity end : dialect.endless(source) ? Infinity.values() : new Infinity[0]) {
            Optional<String> stored = constant(column, end);
            Optional<String> meant = instead.apply(end);
            if (stored.isPresent() && meant.isPresent()) {
                sql = "if(" + quote(column.name()) + " = " + stored.get() + ", " + meant.get() + ", " + sql + ")";
            }
        }
        return sql;
    }

    private Optional<String> constant(ReplicaColumn of, Infinity end) {
        return DefaultValues.inQuery(of, source, end, dialect).map(value -> cast(value, of));
    }

    private static String cast(String value, ReplicaColumn to) {
        return "CAST(" + value + ", " + literal(to.type()) + ")";
    }
}
