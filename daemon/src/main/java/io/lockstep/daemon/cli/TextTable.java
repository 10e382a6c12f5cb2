package io.lockstep.daemon.cli;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Text in aligned columns. Control characters become spaces, so that no name can send an escape sequence. */
public final class TextTable {
    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");
    private static final List<String> UNITS = List.of("KiB", "MiB", "GiB", "TiB", "PiB");

    private final List<List<String>> rows = new ArrayList<>();

    public static String count(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    public static String count(long number, String noun) {
        return count(number) + " " + noun + (number == 1 ? "" : "s");
    }

    public static String plain(String text) {
        return CONTROL.matcher(text).replaceAll(" ");
    }

    public static String bytes(long bytes) {
        int power = Math.min(UNITS.size(), (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10);
        return power <= 0
                ? bytes + " B"
                : String.format(Locale.ROOT, "%.1f %s", bytes / Math.pow(1024, power), UNITS.get(power - 1));
    }

    /** Every row has as many cells as the first. */
    public TextTable row(String... cells) {
        rows.add(Stream.of(cells).map(TextTable::plain).toList());
        return this;
    }

    @Override
    public String toString() {
        String format = IntStream.range(0, rows.get(0).size())
                .mapToObj(column -> "%-" + width(column) + "s")
                .collect(joining("  "));
        return rows.stream()
                .map(row -> String.format(Locale.ROOT, format, row.toArray()).stripTrailing())
                .collect(joining("\n"));
    }

    private int width(int column) {
        return rows.stream().mapToInt(row -> row.get(column).length()).reduce(1, Math::max);
    }
}
