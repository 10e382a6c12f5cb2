package io.lockstep.config.load;

import io.lockstep.config.SourceSettings;
import io.lockstep.config.filter.Exclusion;
import io.lockstep.config.filter.Selector;
import io.lockstep.config.filter.TableFilter;
import io.lockstep.config.shaping.Mask;
import io.lockstep.config.text.Secret;
import io.lockstep.model.TableId;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads Debezium's keys that mask columns. Their names carry the mask, and their values list the columns. */
final class MaskKeys {
    private static final Pattern CHARACTERS =
            Pattern.compile("column\\.(mask\\.with|truncate\\.to)\\.(\\d{1,9})\\.chars");
    private static final Pattern HASH = Pattern.compile("column\\.mask\\.hash\\.v2\\.([^.]+)\\.with\\.salt\\.(.+)");
    private static final int MOST_STARS = 65_535;

    private final List<Mask> masks = new ArrayList<>();
    private final List<Selector> selectors = new ArrayList<>();
    private final ConfigKeys keys;
    private final String database;
    private final Function<TableId, Optional<TableId>> givenName;
    private final Map<TableId, List<TableId>> names = new ConcurrentHashMap<>();

    /** @param givenName the name in ClickHouse that a key gives a table, by which a mask may list it too */
    MaskKeys(ConfigKeys keys, SourceSettings source, Function<TableId, Optional<TableId>> givenName) {
        this.givenName = givenName;
        this.keys = keys;
        this.database = source.database();
        Stream.of(CHARACTERS, HASH)
                .forEach(pattern -> keys.matching(pattern).stream().sorted().forEach(key -> pattern.matcher(key)
                        .results()
                        .forEach(pattern.equals(HASH) ? this::hash : this::characters)));
        masks.sort(Comparator.comparing(Mask::kind).thenComparing(Mask::characters));
    }

    List<Mask> masks() {
        return List.copyOf(masks);
    }

    List<Selector> selectors() {
        return List.copyOf(selectors);
    }

    private void characters(MatchResult key) {
        int count = Integer.parseInt(key.group(2));
        boolean stars = key.group(1).startsWith("mask");
        if (stars && count > MOST_STARS) {
            keys.refuse(key.group(), "may ask for up to " + MOST_STARS + " characters.");
        }
        add(key.group(), stars ? Mask.Kind.STARS : Mask.Kind.TRUNCATE, count, "", "");
    }

    private void hash(MatchResult key) {
        try {
            String algorithm = MessageDigest.getInstance(key.group(1)).getAlgorithm();
            String salt = keys.expand(key.group(), key.group(2));
            if (salt.isEmpty()) {
                keys.refuse(key.group(), "has an empty salt.");
            }
            add(key.group(), Mask.Kind.HASH, 0, algorithm.toUpperCase(Locale.ROOT), salt);
        } catch (NoSuchAlgorithmException unknown) {
            keys.text(key.group());
            keys.refuse(key.group(), "must name a hash algorithm that Java has, such as SHA-256.");
        }
    }

    private List<TableId> namesOf(TableId table) {
        return names.computeIfAbsent(table, id -> Stream.concat(
                        Stream.of(id), TableFilter.withOriginals(id).flatMap(one -> givenName.apply(one).stream()))
                .toList());
    }

    private void add(String key, Mask.Kind kind, int characters, String algorithm, String salt) {
        for (Exclusion entry : keys.parsed(key, Format.EXCLUSIONS).orElse(List.of())) {
            TableFilter.NameRule all = TableFilter.NameRule.ALL;
            TableFilter columns =
                    new TableFilter(all, all, new TableFilter.NameRule(List.of(), List.of(entry)), database);
            // As broad as an exclude list, since an entry that fails to match leaks data here too.
            Mask mask =
                    new Mask(kind, characters, algorithm, new Secret(salt), (table, column) -> namesOf(table).stream()
                            .anyMatch(name -> columns.excludes(name, column)));
            masks.add(mask);
            selectors.add(Selector.ofColumns(entry.text() + " in " + ConfigEntry.withoutSalt(key), mask::covers));
        }
    }
}
