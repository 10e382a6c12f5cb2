package io.lockstep.source.mysql.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.lockstep.ddl.schema.Charsets;
import io.lockstep.model.Row;
import io.lockstep.model.source.Collations;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.connection.MySqlQuote;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Has MySQL compare and weigh texts that are sent to it. It reads no table. Safe from any thread. */
final class MySqlCollations implements Collations {
    /** Keeps a query well below any usual {@code max_allowed_packet}. */
    private static final int BYTES_PER_LIST = 512 << 10;

    private static final List<String> PRINTABLE =
            IntStream.rangeClosed(' ', '~').mapToObj(Character::toString).toList();

    private final MySqlConnections server;
    private final Map<String, Alphabet> alphabets = new ConcurrentHashMap<>();

    /** Reads a collation's weights, each {@code width} hexadecimal digits, as one character that has that weight. */
    private record Speller(int width, Map<String, String> byWeight) {
        /** Up to the first weight that it does not know, such as the one that ends a collation's first level. */
        String spell(String weights) {
            StringBuilder text = new StringBuilder();
            for (int at = 0; at + width <= weights.length(); at += width) {
                String character = byWeight.get(weights.substring(at, at + width));
                if (character == null) {
                    break;
                }
                text.append(character);
            }
            return text.toString();
        }
    }

    /** The characters that have one weight each, whatever stands beside them, and how each of them is spelled. */
    private record Alphabet(String from, String to, Speller speller) {}

    MySqlCollations(MySqlConnections server) {
        this.server = server;
    }

    @Override
    public void match(
            List<String> collations,
            boolean loosely,
            List<Row> values,
            List<Row> candidates,
            BiConsumer<Row, Row> equal) {
        int[] collated = IntStream.range(0, collations.size())
                .filter(i -> !collations.get(i).isEmpty())
                .toArray();
        int[] others = IntStream.range(0, collations.size())
                .filter(i -> collations.get(i).isEmpty())
                .toArray();
        List<String> texts = IntStream.range(0, collated.length)
                .mapToObj(i -> text("c" + i, collations.get(collated[i]), loosely))
                .toList();
        // Rows that share their texts, as under one tenant's name, are sent once.
        Map<Row, Map<Row, List<Row>>> left = byTexts(values, collated, others);
        Map<Row, Map<Row, List<Row>>> right = byTexts(candidates, collated, others);
        for (List<Row> some : lists(left.keySet())) {
            for (List<Row> more : lists(right.keySet())) {
                List<Row> all = Stream.concat(some.stream(), more.stream()).toList();
                List<List<Integer>> groups = new ArrayList<>(equalGroups(all, some.size(), texts.stream()));
                if (loosely) {
                    // Under big5_chinese_ci unequal texts sort alike, so equal ones may not come together.
                    groups.addAll(equalGroups(all, some.size(), texts.stream().map("WEIGHT_STRING(%s)"::formatted)));
                }
                for (List<Integer> group : groups) {
                    group.stream().filter(i -> i < some.size()).forEach(value -> group.stream()
                            .filter(i -> i >= some.size())
                            .forEach(candidate -> pairUp(
                                    requireNonNull(left.get(all.get(value))),
                                    requireNonNull(right.get(all.get(candidate))),
                                    equal)));
                }
            }
        }
    }

    /**
     * The indexes of equal rows, in the groups that have one of the first {@code wanted}. It sorts, since a join's hash
     * tells apart some texts that an index does not, such as those that end in a no-break space.
     */
    private Collection<List<Integer>> equalGroups(List<Row> rows, int wanted, Stream<String> texts) {
        String query = "SELECT /*+ SET_VAR(max_sort_length = 65536) SET_VAR(sort_buffer_size = 16M) */ * FROM (SELECT"
                + " n, MIN(n) OVER (PARTITION BY " + texts.collect(joining(", ")) + ") lowest FROM " + table(rows)
                + ") g WHERE lowest <= "
                + wanted;
        return server.rows(query).stream()
                .collect(groupingBy(
                        row -> row.get(1),
                        Collectors.mapping(row -> Integer.parseInt(row.get(0)) - 1, Collectors.toList())))
                .values();
    }

    private static Map<Row, Map<Row, List<Row>>> byTexts(List<Row> rows, int[] collated, int[] others) {
        return rows.stream().collect(groupingBy(row -> row.project(collated), groupingBy(row -> row.project(others))));
    }

    private static void pairUp(Map<Row, List<Row>> values, Map<Row, List<Row>> candidates, BiConsumer<Row, Row> equal) {
        values.forEach((others, alike) -> candidates
                .getOrDefault(others, List.of())
                .forEach(candidate -> alike.forEach(value -> equal.accept(value, candidate))));
    }

    @Override
    public Folding fold(String collation, List<byte[]> texts) {
        Alphabet alphabet = alphabets.computeIfAbsent(collation, this::probe);
        Set<String> folded = weigh(collation, texts).stream()
                .map(weights -> alphabet.speller().spell(weights).stripTrailing())
                .collect(toSet());
        return new Folding(alphabet.from(), alphabet.to(), folded);
    }

    /**
     * Leaves out what is ignored, expands, or contracts with a neighbour, as "ch" does in Czech. In the collations that
     * MySQL comes with, each longer contraction of ASCII holds one of two characters. Nothing is assumed of others.
     */
    private Alphabet probe(String collation) {
        String builtIn = "SELECT COUNT(*) FROM information_schema.COLLATIONS WHERE IS_COMPILED = 'Yes' AND"
                + " REPLACE(COLLATION_NAME, 'utf8_', 'utf8mb3_') = ?";
        // MariaDB lists these once for all character sets.
        String listed = collation.replaceFirst("^[^_]+_(?=uca1400_)", "");
        Map<String, String> weights = weighPairs(collation);
        Function<String, String> weight = text -> requireNonNull(weights.get(text));
        int width = Arrays.mismatch(
                        weight.apply("0").toCharArray(), weight.apply("00").toCharArray())
                & -2;
        if (width <= 0 || server.value(builtIn, listed).equals("0")) {
            return new Alphabet("", "", new Speller(1, Map.of()));
        }
        Speller speller = new Speller(width, new HashMap<>());
        PRINTABLE.stream()
                .filter(one -> weight.apply(one).length() >= width)
                .filter(one -> weight.apply(one + one)
                        .startsWith(weight.apply(one).substring(0, width).repeat(2)))
                .forEach(one -> speller.byWeight().putIfAbsent(weight.apply(one).substring(0, width), one));
        Function<String, String> spelled = weight.andThen(speller::spell);
        Predicate<String> apart =
                two -> spelled.apply(two).equals(spelled.apply(two.substring(0, 1)) + spelled.apply(two.substring(1)));
        List<String> single = PRINTABLE.stream()
                .filter(one -> spelled.apply(one).length() == 1)
                .toList();
        List<String> plain = single.stream()
                .filter(one -> single.stream().allMatch(other -> apart.test(one + other) && apart.test(other + one)))
                .toList();
        return new Alphabet(String.join("", plain), plain.stream().map(spelled).collect(joining()), speller);
    }

    /** The weights of each printable ASCII character, and of each two. */
    private Map<String, String> weighPairs(String collation) {
        List<String> texts = PRINTABLE.stream()
                .flatMap(first ->
                        Stream.concat(Stream.of(first), PRINTABLE.stream().map(first::concat)))
                .toList();
        List<String> weights = weigh(
                collation, texts.stream().map(text -> text.getBytes(UTF_8)).toList());
        return IntStream.range(0, texts.size()).boxed().collect(Collectors.toMap(texts::get, weights::get));
    }

    /** In hexadecimal, and in the texts' order. */
    private List<String> weigh(String collation, List<byte[]> texts) {
        String weight = "IFNULL(HEX(WEIGHT_STRING(" + text("c0", collation, false) + ")), '')";
        return lists(texts.stream().map(text -> new Row((Object) text)).toList()).stream()
                .flatMap(list -> server.rows("SELECT n, " + weight + " FROM " + table(list)).stream()
                        .sorted(Comparator.comparingInt(row -> Integer.parseInt(row.get(0)))))
                .map(row -> row.get(1))
                .toList();
    }

    private static String text(String column, String collation, boolean trimmed) {
        String utf8 = "CONVERT(UNHEX(" + column + ") USING utf8mb4)";
        return "CONVERT(" + (trimmed ? "RTRIM(" + utf8 + ")" : utf8) + " USING "
                + MySqlQuote.name(Charsets.of(collation)) + ") COLLATE " + MySqlQuote.name(collation);
    }

    private static List<List<Row>> lists(Collection<Row> rows) {
        List<List<Row>> lists = new ArrayList<>();
        long bytes = BYTES_PER_LIST;
        for (Row row : rows) {
            if (bytes >= BYTES_PER_LIST) {
                lists.add(new ArrayList<>());
                bytes = 0;
            }
            lists.get(lists.size() - 1).add(row);
            bytes += row.weight();
        }
        return lists;
    }

    /** Its column {@code n} counts from 1. The texts go in hexadecimal, so that none can become SQL or JSON. */
    private static String table(List<Row> rows) {
        List<List<String>> cells = rows.stream()
                .map(row -> IntStream.range(0, row.size())
                        .mapToObj(i -> HexFormat.of().formatHex((byte[]) requireNonNull(row.get(i))))
                        .toList())
                .toList();
        int longest = cells.stream()
                .flatMap(List::stream)
                .mapToInt(String::length)
                .max()
                .orElse(0);
        String columns = IntStream.range(0, rows.get(0).size())
                .mapToObj(i -> ", c" + i + " VARCHAR(" + (longest + 2) + ") CHARACTER SET ascii PATH '$[" + i + "]'")
                .collect(joining());
        String json = cells.stream()
                .map(row -> "[\"" + String.join("\",\"", row) + "\"]")
                .collect(joining(","));
        return "JSON_TABLE('[" + json + "]', '$[*]' COLUMNS (n FOR ORDINALITY" + columns + ")) t";
    }
}
