package io.lockstep.source.mysql.server;

import static java.util.stream.Collectors.joining;

import io.lockstep.model.Problem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * An immutable set of GTIDs. Adding one is cheap, so every transaction can have the set that it ends with.
 * MariaDB's {@code domain-server-number} stands for all that this server wrote in this domain up to that number.
 */
public final class Gtids {
    public static final Gtids NONE = new Gtids(Map.of());

    static final Pattern SERVER_UUID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final Pattern TAG = Pattern.compile("[a-z_][a-z0-9_]{0,31}");
    private static final Pattern RANGE = Pattern.compile("([1-9]\\d{0,18})(?:-([1-9]\\d{0,18}))?");

    private static final Pattern OF_DOMAIN = Pattern.compile("(\\d{1,10}-\\d{1,10})-(0|[1-9]\\d{0,18})");

    /** By origin: a server's UUID and optional tag, or a domain and a server's id. Rising, and never adjacent. */
    private final Map<String, List<Interval>> ranges;

    private record Interval(long first, long last) {}

    private Gtids(Map<String, List<Interval>> ranges) {
        this.ranges = ranges;
    }

    /** Reads either server's notation, or throws a refusal. */
    public static Gtids parse(String text) {
        Gtids set = NONE;
        for (String entry :
                text.toLowerCase(Locale.ROOT).replaceAll("^\\[|]$", "").split(",", -1)) {
            if (!entry.isBlank()) {
                try {
                    set = set.withEntry(entry.strip().split(":", -1));
                } catch (IllegalArgumentException malformed) {
                    throw new Problem.Refusal(
                            "'" + text
                                    + "' is not a GTID set. Write it like 3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5, or for MariaDB like 0-1-5.",
                            malformed);
                }
            }
        }
        return set;
    }

    private Gtids withEntry(String[] parts) {
        Matcher last = OF_DOMAIN.matcher(parts[0]);
        if (parts.length == 1 && last.matches()) {
            long number = Long.parseLong(last.group(2));
            return number == 0 ? this : with(last.group(1), 1, number);
        }
        if (parts.length < 2 || !SERVER_UUID.matcher(parts[0]).matches()) {
            throw new IllegalArgumentException(parts[0]);
        }
        Gtids set = this;
        String origin = parts[0];
        for (int i = 1; i < parts.length; i++) {
            Matcher range = RANGE.matcher(parts[i]);
            if (range.matches()) {
                long first = Long.parseLong(range.group(1));
                set = set.with(origin, first, range.group(2) == null ? first : Long.parseLong(range.group(2)));
            } else if (i < parts.length - 1 && TAG.matcher(parts[i]).matches()) {
                origin = parts[0] + ":" + parts[i];
            } else {
                throw new IllegalArgumentException(parts[i]);
            }
        }
        return set;
    }

    public Gtids with(String origin, long first, long last) {
        if (last < first) {
            throw new IllegalArgumentException(first + "-" + last);
        }
        List<Interval> merged = new ArrayList<>(2);
        long from = first;
        long to = last;
        int at = 0;
        for (Interval range : ranges.getOrDefault(origin, List.of())) {
            if (range.last < first - 1) {
                merged.add(range);
                at++;
            } else if (range.first - 1 > last) {
                merged.add(range);
            } else {
                from = Math.min(from, range.first);
                to = Math.max(to, range.last);
            }
        }
        merged.add(at, new Interval(from, to));
        if (ranges.size() == 1 && ranges.containsKey(origin)) {
            return new Gtids(Map.of(origin, merged));
        }
        Map<String, List<Interval>> all = new HashMap<>(ranges);
        all.put(origin, merged);
        return new Gtids(all);
    }

    public Gtids with(Gtids other) {
        Gtids set = this;
        for (Map.Entry<String, List<Interval>> entry : other.ranges.entrySet()) {
            for (Interval range : entry.getValue()) {
                set = set.with(entry.getKey(), range.first, range.last);
            }
        }
        return set;
    }

    public boolean contains(String origin, long first, long last) {
        for (Interval range : ranges.getOrDefault(origin, List.of())) {
            if (range.first <= first && last <= range.last) {
                return true;
            }
        }
        return false;
    }

    public boolean contains(Gtids other) {
        return other.ranges.entrySet().stream().allMatch(entry -> entry.getValue().stream()
                .allMatch(range -> contains(entry.getKey(), range.first, range.last)));
    }

    /** The intersection. */
    Gtids common(Gtids other) {
        Gtids set = NONE;
        for (Map.Entry<String, List<Interval>> entry : ranges.entrySet()) {
            for (Interval own : entry.getValue()) {
                for (Interval theirs : other.ranges.getOrDefault(entry.getKey(), List.of())) {
                    long first = Math.max(own.first, theirs.first);
                    long last = Math.min(own.last, theirs.last);
                    set = first <= last ? set.with(entry.getKey(), first, last) : set;
                }
            }
        }
        return set;
    }

    /** Whether an origin is MariaDB's. */
    public static boolean hasDomain(String origin) {
        return origin.indexOf('-') == origin.lastIndexOf('-');
    }

    boolean hasDomains() {
        return ranges.keySet().stream().anyMatch(Gtids::hasDomain);
    }

    /** The highest number in this origin's domain, whoever wrote it; 0 if there is none. */
    public long lastInDomain(String origin) {
        String domain = origin.substring(0, origin.indexOf('-') + 1);
        return ranges.keySet().stream()
                .filter(other -> other.startsWith(domain))
                .mapToLong(this::last)
                .max()
                .orElse(0);
    }

    /** Whether this set has that transaction of MariaDB's. Where it does not know the writer, the domain decides. */
    public boolean reaches(String origin, long number) {
        return number <= (ranges.containsKey(origin) ? last(origin) : lastInDomain(origin));
    }

    boolean reaches(Gtids other) {
        return other.ranges.keySet().stream().allMatch(origin -> reaches(origin, other.last(origin)));
    }

    /** The origins that end before the other set does in their domain. */
    Gtids before(Gtids other) {
        return filter(origin -> last(origin) < other.lastInDomain(origin));
    }

    /** The origins that go beyond the other set's. */
    Gtids without(Gtids other) {
        return filter(origin -> !other.contains(origin, 1, last(origin)));
    }

    Gtids lastOfEachDomain() {
        return filter(origin -> last(origin) == lastInDomain(origin));
    }

    Gtids writtenByOthers(String serverId) {
        return filter(origin -> !origin.endsWith("-" + serverId));
    }

    /** MariaDB's server ids. */
    List<String> writers() {
        return ranges.keySet().stream()
                .map(origin -> origin.substring(origin.indexOf('-') + 1))
                .toList();
    }

    private long last(String origin) {
        return ranges.getOrDefault(origin, List.of()).stream()
                .mapToLong(Interval::last)
                .max()
                .orElse(0);
    }

    private Gtids filter(Predicate<String> origins) {
        Map<String, List<Interval>> kept = new HashMap<>(ranges);
        kept.keySet().removeIf(origins.negate());
        return new Gtids(kept);
    }

    int origins() {
        return ranges.size();
    }

    long size() {
        return ranges.values().stream()
                .flatMap(List::stream)
                .mapToLong(range -> range.last - range.first + 1)
                .sum();
    }

    /** Each GTID by itself: for small sets. */
    public Set<String> members() {
        Set<String> members = new HashSet<>();
        ranges.forEach((origin, own) -> own.forEach(
                range -> LongStream.rangeClosed(range.first, range.last).forEach(n -> members.add(origin + ":" + n))));
        return members;
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(",");
        new TreeMap<>(ranges)
                .forEach((origin, own) -> text.add(
                        hasDomain(origin)
                                ? origin + "-" + last(origin)
                                : own.stream()
                                        .map(range -> range.first == range.last
                                                ? ":" + range.first
                                                : ":" + range.first + "-" + range.last)
                                        .collect(joining("", origin, ""))));
        return text.toString();
    }
}
