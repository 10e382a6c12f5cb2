package io.lockstep.config.shaping;

import io.lockstep.config.text.Secret;
import io.lockstep.model.TableId;
import java.util.function.BiPredicate;

/**
 * One of Debezium's ways to hide a column's values.
 *
 * @param characters how many stars, or how many characters are left
 * @param algorithm of a hash; else empty, like the salt
 * @param columns whether it is for a table's column
 */
public record Mask(Kind kind, int characters, String algorithm, Secret salt, BiPredicate<TableId, String> columns) {
    /** Of two masks for one column the earlier kind wins, since it shows less. */
    public enum Kind {
        STARS,
        HASH,
        TRUNCATE
    }

    public boolean covers(TableId table, String column) {
        return columns.test(table, column);
    }
}
