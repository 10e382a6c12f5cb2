package io.lockstep.ddl.schema;

import io.lockstep.ddl.lex.Token;
import io.lockstep.ddl.lex.TokenCursor;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How a table is partitioned, in the terms of {@code information_schema.PARTITIONS}.
 *
 * @param method PARTITION_METHOD, such as {@code RANGE COLUMNS}
 * @param expression PARTITION_EXPRESSION
 * @param partitions in PARTITION_ORDINAL_POSITION order, once each however many subpartitions they have
 */
public record MySqlPartitioning(String method, String expression, List<Partition> partitions) {
    /** MariaDB's method that keeps history apart from current rows. */
    public static final String SYSTEM_TIME = "SYSTEM_TIME";

    public MySqlPartitioning {
        partitions = List.copyOf(partitions);
    }

    /** Its {@code description} is the catalog's: the bound or the listed values, and empty for HASH and KEY. */
    public record Partition(String name, String description) {
        public List<List<Token>> values() {
            return TokenCursor.over(description).list(TokenCursor::untilComma);
        }
    }

    /** Negative if there is no such partition. */
    public int indexOf(String name) {
        return IntStream.range(0, partitions.size())
                .filter(index -> partitions.get(index).name().equalsIgnoreCase(name))
                .findFirst()
                .orElse(-1);
    }
}
