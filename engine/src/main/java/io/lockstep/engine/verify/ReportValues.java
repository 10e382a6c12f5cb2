package io.lockstep.engine.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.ValueText;
import io.lockstep.model.Verbatim;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How values are written in a report and in a plan. */
public final class ReportValues {
    private static final int SHOWN_CHARACTERS = 120;
    private static final String HEX = "0x";

    private ReportValues() {}

    /** Long values are cut down to the place where they first differ. */
    public static Report.Cell cell(String name, @Nullable String source, @Nullable String target) {
        int differsAt =
                source == null || target == null ? 0 : Arrays.mismatch(source.toCharArray(), target.toCharArray());
        int from = Math.max(0, differsAt - SHOWN_CHARACTERS / 2);
        return new Report.Cell(
                name, source == null ? null : abridged(source, from), target == null ? null : abridged(target, from));
    }

    static String literal(ColumnType type, @Nullable Object value) {
        if (value == null) {
            return "NULL";
        }
        // A replica's column may hold finer digits than the source's shows.
        boolean finer = type instanceof ColumnType.Timestamp
                && !Row.same(value, ValueText.parse(type, ValueText.format(type, value)));
        String text = text(finer ? new ColumnType.Timestamp(6, ((ColumnType.Timestamp) type).instant()) : type, value);
        if (value instanceof byte[] bytes && !(type instanceof ColumnType.Bytes)) {
            return Arrays.equals(bytes, text.getBytes(UTF_8))
                    ? "'" + text.replace("'", "''") + "'"
                    : text(new ColumnType.Bytes(), bytes);
        }
        return text;
    }

    /** Null if the text would not give this key back. */
    static @Nullable List<String> planKey(List<Column> columns, Row key) {
        List<String> texts = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            Object value = key.get(i);
            ColumnType type = columns.get(i).type();
            if (value == null || value instanceof Verbatim || !Row.same(value, parse(type, text(type, value)))) {
                return null;
            }
            texts.add(text(type, value));
        }
        return texts;
    }

    /** Undoes {@link #planKey}. */
    static Row key(List<Column> columns, List<String> texts) {
        Object[] values = new Object[columns.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = parse(columns.get(i).type(), texts.get(i));
            if (values[i] instanceof Verbatim) {
                throw new Problem.Refusal("The plan has the key " + texts + ", but column "
                        + columns.get(i).name() + " cannot hold that. Verify again for a new plan.");
            }
        }
        return new Row(values);
    }

    private static Object parse(ColumnType type, String text) {
        if (!(type instanceof ColumnType.Bytes)) {
            return ValueText.parse(type, text.getBytes(UTF_8));
        }
        return text.matches(HEX + "(\\p{XDigit}{2})*+")
                ? HexFormat.of().parseHex(text.substring(HEX.length()))
                : new Verbatim(text, null);
    }

    private static String text(ColumnType type, Object value) {
        return type instanceof ColumnType.Bytes && value instanceof byte[] bytes
                ? HEX + HexFormat.of().formatHex(bytes)
                : new String(ValueText.format(type, value), UTF_8);
    }

    private static String abridged(String text, int from) {
        if (text.length() <= SHOWN_CHARACTERS) {
            return text;
        }
        int start = whole(text, from);
        int end = whole(text, Math.min(text.length(), from + SHOWN_CHARACTERS));
        return (start > 0 ? "…" : "") + text.substring(start, end) + (end < text.length() ? "…" : "");
    }

    /** Moves a cut out of the middle of a surrogate pair. */
    private static int whole(String text, int cut) {
        return cut > 0 && cut < text.length() && Character.isLowSurrogate(text.charAt(cut)) ? cut - 1 : cut;
    }
}
