package io.lockstep.writer.type;

import static io.lockstep.writer.sql.Sql.literal;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.writer.sql.SqlTokens;
import java.time.ZoneId;
import java.time.ZoneOffset;

/** Maps source types to ClickHouse types: the default for each, and which other types hold its values. */
public final class TypeMapping {
    /** For dates outside the range of {@code Date32}. */
    public static final String WIDE_DATE = "DateTime64(0, 'UTC')";

    private TypeMapping() {}

    public static String defaultType(Column column, ZoneId zone) {
        String type = defaultType(column.type(), zone);
        return column.nullable() ? orNull(type) : type;
    }

    public static String defaultType(ColumnType type, ZoneId zone) {
        if (type instanceof ColumnType.Int integer) {
            return (integer.signed() ? "Int" : "UInt") + integer.bits();
        } else if (type instanceof ColumnType.Bool) {
            return "Bool";
        } else if (type instanceof ColumnType.Real real) {
            return "Float" + real.bits();
        } else if (type instanceof ColumnType.Decimal decimal) {
            return "Decimal(" + decimal.precision() + ", " + decimal.scale() + ")";
        } else if (type instanceof ColumnType.Label) {
            return "LowCardinality(String)";
        } else if (type instanceof ColumnType.Date) {
            return "Date32";
        } else if (type instanceof ColumnType.Timestamp moment) {
            boolean utc = !moment.instant() || zone.normalized().equals(ZoneOffset.UTC);
            return "DateTime64(" + moment.precision() + ", " + literal(utc ? "UTC" : zone.getId()) + ")";
        } else if (type instanceof ColumnType.Uuid) {
            return "UUID";
        } else if (type instanceof ColumnType.Array array) {
            return "Array(" + orNull(defaultType(array.element(), zone)) + ")";
        }
        return "String";
    }

    /** ClickHouse has no nullable array, and wants LowCardinality outermost. */
    public static String orNull(String sql) {
        ReplicaType type = ReplicaType.parse(sql);
        if (type.nullable() || type instanceof ReplicaType.ArrayType) {
            return sql;
        }
        return sql.startsWith("LowCardinality(")
                ? "LowCardinality(Nullable(" + SqlTokens.of(sql).arguments().get(0) + "))"
                : "Nullable(" + sql + ")";
    }

    /** Whether the replica's type holds every ordinary value of the column. */
    public static boolean holds(ReplicaType replica, Column column) {
        ReplicaType natural = ReplicaType.parse(defaultType(column, ZoneOffset.UTC));
        if (natural.nullable() && !replica.nullable()) {
            return false;
        }
        // Other replicators give MySQL's TINYINT(1) a Bool; a value beyond 1 widens it.
        boolean flag = replica.bare() instanceof ReplicaType.BoolType
                && natural.bare() instanceof ReplicaType.IntType integer
                && integer.bits() == 8;
        return flag || replica.bare() instanceof ReplicaType.StringType || contains(replica.bare(), natural.bare());
    }

    /** Whether ClickHouse's own conversion gives old rows the very bytes that Lockstep would write. */
    public static boolean convertsExactly(ReplicaType from, ReplicaType to, ColumnType source) {
        if (from.nullable() && !to.nullable()) {
            return false;
        }
        if (from.bare().equals(to.bare())) {
            return true;
        }
        // An infinity sits at the end of its type's range, and must move with it.
        if (from.bare() instanceof ReplicaType.DateType) {
            return source.equals(new ColumnType.Date(false)) && to.bare().equals(ReplicaType.parse(WIDE_DATE));
        }
        if (from.bare() instanceof ReplicaType.DateTimeType old
                && to.bare() instanceof ReplicaType.DateTimeType wider) {
            return old.zone().equals(wider.zone()) && contains(wider, old);
        }
        return !(from instanceof ReplicaType.ArrayType) && contains(to.bare(), from.bare());
    }

    private static boolean contains(ReplicaType wide, ReplicaType narrow) {
        if (wide instanceof ReplicaType.NullableType orNull) {
            return contains(orNull.inner(), narrow.bare());
        } else if (wide instanceof ReplicaType.IntType integer) {
            return narrow instanceof ReplicaType.BoolType
                    || (narrow instanceof ReplicaType.IntType other && integer.contains(other));
        } else if (wide instanceof ReplicaType.FloatType real) {
            return narrow instanceof ReplicaType.FloatType other && real.bits() >= other.bits();
        } else if (wide instanceof ReplicaType.DecimalType decimal) {
            return narrow instanceof ReplicaType.DecimalType other && decimal.contains(other);
        } else if (wide instanceof ReplicaType.DateTimeType moment) {
            // Beyond microseconds the ticks overflow in the year 2262.
            return moment.wide()
                    && moment.precision() <= 6
                    && (narrow instanceof ReplicaType.DateType
                            || (narrow instanceof ReplicaType.DateTimeType other
                                    && moment.precision() >= other.precision()));
        } else if (wide instanceof ReplicaType.ArrayType array) {
            return narrow instanceof ReplicaType.ArrayType other && contains(array.element(), other.element());
        }
        return wide.equals(narrow);
    }
}
