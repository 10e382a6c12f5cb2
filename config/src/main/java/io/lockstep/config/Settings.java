package io.lockstep.config;

import org.jspecify.annotations.Nullable;

/**
 * All that a pipeline is told, validated.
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
        Verification verification,
        @Nullable History history) {
    public Settings withFilter(TableFilter other) {
        return new Settings(name, source, clickHouse, other, naming, layout, policies, tuning, verification, history);
    }
}
