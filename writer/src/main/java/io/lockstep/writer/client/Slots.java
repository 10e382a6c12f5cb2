package io.lockstep.writer.client;

import io.lockstep.writer.sql.SqlTokens;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The remainders of the sharding key that go to one shard: as many as its weight. A local table has them in a
 * constraint, so that no change to the cluster can put a row on a second shard, and so that such a change shows.
 *
 * @param until the first that goes to the next shard
 * @param total the sum of all weights
 */
public record Slots(long from, long until, long total) {
    private static final String NAME = "lockstep_shard";
    private static final Pattern CONSTRAINT = Pattern.compile("CONSTRAINT " + NAME + "_(\\d+)_(\\d+)_of_(\\d+) ");

    /** The element of a CREATE TABLE that has it made on every shard, with this sharding key. It must come first. */
    public static String placeholder(String key) {
        return "CONSTRAINT " + NAME + " CHECK (" + key + ") >= 0";
    }

    /** The sharding key, if the element is a {@link #placeholder}. */
    static Optional<String> keyOf(String element) {
        SqlTokens tokens = SqlTokens.of(element);
        return tokens.has(0, "CONSTRAINT", NAME) ? tokens.arguments().stream().findFirst() : Optional.empty();
    }

    /** Empty for any other element of a table. */
    public static Optional<Slots> of(String element) {
        Matcher name = CONSTRAINT.matcher(element);
        return name.lookingAt()
                ? Optional.of(new Slots(
                        Long.parseLong(name.group(1)), Long.parseLong(name.group(2)), Long.parseLong(name.group(3))))
                : Optional.empty();
    }

    /** A local table's definition, for a shard that holds none of its rows. */
    static String withNone(String create) {
        return CONSTRAINT.matcher(create).replaceAll("CONSTRAINT " + NAME + "_0_0_of_$3 ");
    }

    String constraint(String key) {
        return "CONSTRAINT " + NAME + "_" + from + "_" + until + "_of_" + total + " CHECK " + key + " % " + total
                + " BETWEEN " + from + " AND " + (until - 1);
    }
}
