package io.lockstep.config;

import io.lockstep.model.TableId;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How replica tables are laid out.
 *
 * @param timeZone of the {@code DateTime64} columns that hold instants
 * @param deleteColumn the name for a new table's delete flag, and the sign of a table whose engine names none
 * @param cluster where tables are replicated, the cluster to create them on
 * @param historyDays in history mode, how long a table keeps a version after its end; else 0
 * @param infinities whether the source's timestamps can be infinite
 * @param commitTimeColumn the name of the column that says when the source committed a row; null for none
 */
public record Layout(
        ZoneId timeZone,
        BinaryForm binary,
        String deleteColumn,
        boolean fsync,
        @Nullable String cluster,
        Function<TableId, Overrides> overrides,
        int historyDays,
        boolean infinities,
        @Nullable String commitTimeColumn) {

    public enum BinaryForm {
        RAW,
        HEX,
        BASE64
    }

    /**
     * The user's overrides for one source table, in ClickHouse's SQL.
     *
     * @param types by column name
     */
    public record Overrides(
            Function<String, Optional<String>> types,
            List<Alias> aliases,
            @Nullable String orderBy,
            @Nullable String partitionBy,
            @Nullable String settings) {
        public static final Overrides NONE = new Overrides(column -> Optional.empty(), List.of(), null, null, null);
    }

    /** An ALIAS column, for a table that has the source column {@code of}, or for any if that is empty. */
    public record Alias(String of, String name, String type, String expression) {}
}
