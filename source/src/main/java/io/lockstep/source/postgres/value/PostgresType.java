package io.lockstep.source.postgres.value;

import io.lockstep.model.ColumnType;
import java.util.Arrays;
import java.util.Map;
import java.util.UUID;

/**
 * A column's PostgreSQL type, with domains resolved. To support another type, add a {@link TypeKind}: the compiler then
 * points to the switches here and in {@link PostgresTextValues}.
 *
 * @param base the OID of the type, or of an array's element type
 * @param precision the digits of a decimal, or of a timestamp's fraction
 * @param dimensions as declared; zero unless it is an array
 * @param members what the text of a stored value depends on, by OID: enum labels, and the fields of composite types
 */
public record PostgresType(
        TypeKind kind, long base, int precision, int scale, int dimensions, char delimiter, Map<Long, String> members) {
    /** Each with the OIDs of its built-in types. The names are saved in the source state. */
    public enum TypeKind {
        SMALLINT(21),
        INTEGER(23),
        BIGINT(20),
        OID(26),
        BOOLEAN(16),
        REAL(700),
        DOUBLE(701),
        DECIMAL,
        MONEY(790),
        /** text and varchar, which turn into each other with no change to a value. */
        STRING(25, 1043),
        ENUM,
        BYTEA(17),
        DATE(1082),
        TIMESTAMP(1114),
        TIMESTAMPTZ(1184),
        UUID(2950),
        /** Any type that is kept as the text that PostgreSQL prints. */
        OTHER;

        private final long[] oids;

        TypeKind(long... oids) {
            this.oids = oids;
        }

        public static TypeKind of(long oid) {
            return Arrays.stream(values())
                    .filter(kind -> Arrays.stream(kind.oids).anyMatch(each -> each == oid))
                    .findFirst()
                    .orElse(OTHER);
        }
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
            case TIMESTAMP, TIMESTAMPTZ -> new ColumnType.Timestamp(precision, kind == TypeKind.TIMESTAMPTZ);
            case UUID -> new ColumnType.Uuid();
        };
    }

    /** Whether values that were stored as {@code old}, and have not been rewritten, still read the same. */
    public boolean readsLike(PostgresType old) {
        return kind == old.kind
                && (base == old.base || kind == TypeKind.STRING)
                && scale == old.scale
                && dimensions == old.dimensions
                && members.entrySet().containsAll(old.members.entrySet());
    }
}
