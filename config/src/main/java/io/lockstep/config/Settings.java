package io.lockstep.config;

/** All that a pipeline is told, validated. */
public record Settings(
        String name,
        SourceSettings source,
        ClickHouseSettings clickHouse,
        TableFilter filter,
        Naming naming,
        Layout layout,
        Policies policies,
        Tuning tuning) {}
