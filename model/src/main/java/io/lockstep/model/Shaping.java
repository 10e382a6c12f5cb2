package io.lockstep.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * How a table's rows are shaped on their way to the replica. It is saved with the table, so that a change of the
 * configuration shows. It holds digests, and neither a salt nor a condition's values.
 *
 * @param filter empty if every row is replicated
 * @param masks by column name
 * @param named whether a key of its own gives the replica its name, which then moves when that changes
 */
public record Shaping(String filter, Map<String, String> masks, boolean named) {
    public static final Shaping NONE = new Shaping("", Map.of(), false);

    public Shaping {
        masks = Map.copyOf(masks);
    }

    public boolean filtered() {
        return !filter.isEmpty();
    }

    public boolean hidesAny() {
        return filtered() || !masks.isEmpty();
    }

    /** Empty if the column is not masked. */
    public String mask(String column) {
        return masks.getOrDefault(column, "");
    }

    /** Whether a column's mask hides what its earlier one showed. A hash that is cut to another length does not. */
    public boolean hidesMore(String column, String earlierMask) {
        String length = "^HASH \\d+";
        return masks.containsKey(column)
                && !mask(column).replaceFirst(length, "").equals(earlierMask.replaceFirst(length, ""));
    }

    public boolean masksAny(List<String> columns) {
        return columns.stream().anyMatch(masks::containsKey);
    }

    /** Whether rows that passed the earlier filter may fail this one. */
    public boolean narrows(Shaping earlier) {
        return filtered() && !filter.equals(earlier.filter);
    }

    /** How it differs from an earlier one, in these columns. */
    public Optional<String> changeFrom(Shaping earlier, List<String> columns) {
        return filter.equals(earlier.filter)
                ? columns.stream()
                        .filter(column -> !mask(column).equals(earlier.mask(column)))
                        .map(column -> "the mask on column " + column + " changed")
                        .findFirst()
                : Optional.of("its filter changed");
    }

    /** Tells texts apart, and is too short to give one away. */
    public static String digest(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString().substring(0, 8);
    }
}
