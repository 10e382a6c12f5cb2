package io.lockstep.source.postgres.value;

import io.lockstep.model.ColumnType;
import java.util.Map;
import java.util.UUID;

/**
 * How a column's text becomes a value, with domains resolved.
 *
 * @param base the OID of the type, or of an array's element type
 * @param precision the digits of a decimal, or of a timestamp's fraction
 * @param dimensions as declared; zero unless it is an array
 * @param spelling what the text of a stored value depends on, by OID: enum labels, and the fields of composite types
 */
public record PostgresType(
        Kind kind, long base, int precision, int scale, int dimensions, char delimiter, Map<Long, String> spelling) {
    public enum Kind {
        SMALLINT,
        INTEGER,
        BIGINT,
        OID,
        BOOLEAN,
        REAL,
        DOUBLE,
        DECIMAL,
        MONEY,
        /** text and varchar, which turn into each other with no change to a value. */
        STRING,
        ENUM,
        BYTEA,
        DATE,
        TIMESTAMP,
        TIMESTAMPTZ,
        UUID,
        /** Any type that is kept as the text that PostgreSQL prints. */
        OTHER
    }

    public ColumnType columnType() {
        return columnType(dimensions);
    }

    ColumnType columnType(int depth) {
        if (depth > 0) {
            return new ColumnType.Array(columnType(depth - 1));
        }
        return switch (kind) {
            case SMALLINT -> new ColumnType.Int(16, true);
            case INTEGER -> new ColumnType.Int(32, true);
            case BIGINT -> new ColumnType.Int(64, true);
            case OID -> new ColumnType.Int(32, false);
            case BOOLEAN -> new ColumnType.Bool();
            case REAL -> new ColumnType.Real(32);
            case DOUBLE -> new ColumnType.Real(64);
            case DECIMAL, MONEY -> new ColumnType.Decimal(precision, scale);
            case STRING, OTHER -> new ColumnType.Text();
            case ENUM -> new ColumnType.Label();
            case BYTEA -> new ColumnType.Bytes();
            case DATE -> new ColumnType.Date(true);
            case TIMESTAMP, TIMESTAMPTZ -> new ColumnType.Timestamp(precision, kind == Kind.TIMESTAMPTZ);
            case UUID -> new ColumnType.Uuid();
        };
    }

    /** Whether values that were stored as {@code old}, and have not been rewritten, still read the same. */
    public boolean readsLike(PostgresType old) {
        return kind == old.kind
                && (base == old.base || kind == Kind.STRING)
                && scale == old.scale
                && dimensions == old.dimensions
                && spelling.entrySet().containsAll(old.spelling.entrySet());
    }
}
