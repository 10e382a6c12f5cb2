package io.lockstep.config;

import io.lockstep.config.filter.Selector;
import io.lockstep.config.filter.TableFilter;
import io.lockstep.config.text.Secret;
import io.lockstep.model.TableId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A whole configuration, validated.
 *
 * @param takeover null unless the configuration was written for Altinity's connector
 * @param warnings what may be a mistake, such as an unknown key
 * @param notes why keys that were given are not needed
 * @param values the values in effect, by key; any of them may hold a secret
 * @param overrides the per-table and per-column keys
 */
public record Config(
        Settings settings,
        ServiceSettings service,
        @Nullable Takeover takeover,
        List<String> warnings,
        List<String> notes,
        Map<String, Secret> values,
        List<Selector> overrides) {
    private static final Pattern RELOADABLE =
            Pattern.compile("(database|schema|table)\\.(include|exclude)\\.list|copy\\.rows\\.per\\.second");

    private static final Pattern SALT = Pattern.compile("(?s)(\\.with\\.salt\\.).+");

    /** Keys that differ, sorted: those that a running pipeline can apply, and the others. */
    public record ChangedKeys(List<String> reloadable, List<String> needRestart) {}

    /** A warning for each include pattern and override that matches none of the replicated tables and their columns. */
    public List<String> unmatched(Map<TableId, List<String>> tables) {
        Stream<Selector> consistent = settings.consistent().tables().stream()
                .map(pattern -> Selector.ofTables(
                        pattern + " in consistent.tables", table -> ConsistentSettings.matches(pattern, table)));
        return Selector.unmatched(
                Stream.of(Selector.includes(settings.filter()), overrides.stream(), consistent)
                        .flatMap(some -> some),
                tables);
    }

    public ChangedKeys changesFrom(Config earlier) {
        List<String> changed = Stream.concat(values.keySet().stream(), earlier.values.keySet().stream())
                .distinct()
                .filter(key -> !Objects.equals(values.get(key), earlier.values.get(key)))
                .map(key -> SALT.matcher(key).replaceFirst("$1***"))
                .sorted()
                .toList();
        Predicate<String> reloadable = RELOADABLE.asMatchPredicate();
        return new ChangedKeys(
                changed.stream().filter(reloadable).toList(),
                changed.stream().filter(reloadable.negate()).toList());
    }

    /** These settings with only the reloadable part of {@code later}. */
    public Config reloadedFrom(Config later) {
        TableFilter lists = later.settings.filter();
        TableFilter current = settings.filter();
        Tuning old = settings.tuning();
        Settings merged = new Settings(
                settings.name(),
                settings.source(),
                settings.clickHouse(),
                new TableFilter(lists.namespaces(), lists.tables(), current.columns(), current.database()),
                settings.naming(),
                settings.layout(),
                settings.policies(),
                new Tuning(
                        old.chunkRows(),
                        old.chunkBytes(),
                        old.bufferBytes(),
                        old.rowBytes(),
                        old.insertThreads(),
                        old.copyThreads(),
                        old.parallelStream(),
                        later.settings.tuning().copyRowsPerSecond()),
                settings.verification(),
                settings.consistent(),
                settings.history(),
                settings.shaping());
        Map<String, Secret> inEffect = new HashMap<>(values);
        later.changesFrom(this).reloadable().forEach(key -> inEffect.compute(key, (k, was) -> later.values.get(k)));
        return new Config(merged, service, takeover, later.warnings, later.notes, Map.copyOf(inEffect), overrides);
    }
}
