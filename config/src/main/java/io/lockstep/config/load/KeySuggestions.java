package io.lockstep.config.load;

import static java.util.Map.entry;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Finds what an unknown key was meant to be. Words count before letters: host is two letters from port. */
record KeySuggestions(List<String> valid) {
    private static final int TYPO_DISTANCE = 2;
    private static final int SHORTEST_PREFIX = 3;
    private static final int LONGEST_SHORT_WORD = 4;
    private static final int LONGEST_KEY = 200;

    private static final String SOURCE = "(database|db|source|mysql|mariadb|postgres|postgresql|pg)\\.(server\\.)?";
    private static final String CLICKHOUSE = "(clickhouse|click\\.house|ch|target|sink|destination)\\.(server\\.)?";
    private static final String CONTROL = "(cli|api|http|rest|web|metrics)\\.";
    private static final String HOST = "(hosts?|host\\.?names?|address|addr|server|url|uri|endpoint)";
    private static final String USER = "(user|user\\.?name|login|role)";
    private static final String PASSWORD = "(password|passwd|pass|pwd|secret)";
    private static final String DATABASE = "(name|db|database|db\\.?name)";

    /** What other tools call the keys that every configuration has, as a pattern over a key's words. */
    private static final List<Map.Entry<String, List<String>>> SYNONYMS = List.of(
            entry(SOURCE + HOST, List.of("database.hostname")),
            entry(SOURCE + "port", List.of("database.port")),
            entry(SOURCE + USER, List.of("database.user")),
            entry(SOURCE + PASSWORD, List.of("database.password")),
            entry(SOURCE + DATABASE, List.of("database.dbname", "database.include.list")),
            entry(SOURCE + "(type|kind|driver|engine)", List.of("connector.class")),
            entry(SOURCE + "(ssl|tls|tls\\.?mode)", List.of("database.ssl.mode", "database.sslmode")),
            entry(SOURCE + "schemas?", List.of("schema.include.list")),
            entry("(" + SOURCE + ")?tables?", List.of("table.include.list")),
            entry(CLICKHOUSE + HOST, List.of("clickhouse.server.url")),
            entry(CLICKHOUSE + "(http\\.)?port", List.of("clickhouse.server.port")),
            entry(CLICKHOUSE + USER, List.of("clickhouse.server.user")),
            entry(CLICKHOUSE + PASSWORD, List.of("clickhouse.server.password")),
            entry(CLICKHOUSE + "(ssl|tls|secure|https)", List.of("clickhouse.server.tls")),
            entry(CLICKHOUSE + DATABASE, List.of("clickhouse.database.override.map")),
            entry(CONTROL + "(" + HOST + "|bind|listen)", List.of("cli.address")));

    /** The likeliest keys, or none: a wrong suggestion does more harm than no suggestion. */
    List<String> of(String key) {
        if (key.length() > LONGEST_KEY) {
            return List.of();
        }
        List<String> words = words(key);
        return SYNONYMS.stream()
                .filter(synonym -> String.join(".", words).matches(synonym.getKey()))
                .map(Map.Entry::getValue)
                .findFirst()
                .or(() -> nearest(key, valid)
                        .filter(near -> !changesAShortWord(words, words(near)))
                        .map(List::of))
                .orElseGet(() -> withWords(words));
    }

    /** The candidate that is at most a typo away. */
    static Optional<String> nearest(String name, List<String> candidates) {
        return candidates.stream()
                .filter(candidate -> distance(name, candidate) >= 0)
                .min(Comparator.comparing(candidate -> distance(name, candidate)));
    }

    /** The shortest keys that have all these words, and at most as many others. */
    private List<String> withWords(List<String> words) {
        List<String> matches = valid.stream()
                .filter(key -> words(key).size() <= 2 * words.size())
                .filter(key ->
                        words.stream().allMatch(word -> words(key).stream().anyMatch(own -> alike(word, own))))
                .toList();
        int fewest = matches.stream().mapToInt(key -> words(key).size()).min().orElse(0);
        return matches.stream().filter(key -> words(key).size() == fewest).toList();
    }

    /** The same word, cut short, inflected or mistyped. */
    private static boolean alike(String given, String own) {
        return (given.length() >= SHORTEST_PREFIX && own.startsWith(given))
                || given.matches(Pattern.quote(own) + "(s|g?ing)?")
                || (own.length() > LONGEST_SHORT_WORD && distance(given, own) == 1);
    }

    /** Two other letters make another word of a short one, unless they only changed places. */
    private static boolean changesAShortWord(List<String> given, List<String> near) {
        List<String> wrong = given.stream().filter(word -> !near.contains(word)).toList();
        List<String> right = near.stream().filter(word -> !given.contains(word)).toList();
        return wrong.size() == 1
                && right.size() == 1
                && right.get(0).length() <= LONGEST_SHORT_WORD
                && distance(wrong.get(0), right.get(0)) != 1
                && !Arrays.equals(letters(wrong.get(0)), letters(right.get(0)));
    }

    private static int[] letters(String word) {
        return word.chars().sorted().toArray();
    }

    /** Negative beyond a typo. */
    private static int distance(String one, String other) {
        return new LevenshteinDistance(TYPO_DISTANCE)
                .apply(one.toLowerCase(Locale.ROOT), other.toLowerCase(Locale.ROOT));
    }

    private static List<String> words(String key) {
        return Stream.of(key.split("[._ -]+|(?<=[a-z])(?=[A-Z])"))
                .map(word -> word.toLowerCase(Locale.ROOT))
                .toList();
    }
}
