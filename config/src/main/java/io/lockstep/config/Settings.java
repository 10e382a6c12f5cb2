package io.lockstep.config;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.config.shaping.ShapingRules;
import org.jspecify.annotations.Nullable;

/**
 * The settings of one pipeline, validated.
 *
 * @param history null unless history mode is on
 */
public record Settings(
        String name,
        SourceSettings source,
        ClickHouseSettings clickHouse,
        TableFilter filter,
        Naming naming,
        Layout layout,
        Policies policies,
        Tuning tuning,
        VerifySettings verification,
        ConsistentSettings consistent,
        @Nullable HistorySettings history,
        ShapingRules shaping) {
    /** Whether the replica keeps rows or versions that the source no longer has, which no backfill could bring back. */
    public boolean keepsPastRows() {
        return history != null || policies.keepsRows();
    }

    public Settings withFilter(TableFilter other) {
        return new Settings(
                name,
                source,
                clickHouse,
                other,
                naming,
                layout,
                policies,
                tuning,
                verification,
                consistent,
                history,
                shaping);
    }
}
