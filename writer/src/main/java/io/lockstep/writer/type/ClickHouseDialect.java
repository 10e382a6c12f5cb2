package io.lockstep.writer.type;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lockstep.config.Layout;
import io.lockstep.model.ColumnType;
import io.lockstep.model.ValueText;
import io.lockstep.model.Verbatim;
import java.time.ZoneId;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;

/**
 * All that decides how values are stored, apart from their types: the server's abilities and the user's settings.
 *
 * @param wideYears whether {@code DateTime64} holds years 0 to 9999; older servers stop at 1900 and 2299
 * @param separateArrays whether a table can have the setting {@code share_nested_offsets}
 * @param sharded whether replica tables are spread over shards
 */
public record ClickHouseDialect(
        ZoneId serverZone, boolean wideYears, boolean separateArrays, boolean sharded, Layout layout) {
    /** Gives one row of facts for {@link #of}. */
    public static final String QUERY =
            "SELECT timezone(), toString(fromUnixTimestamp64Milli(toInt64(-62135596800000), 'UTC')),"
                    + " arrayMap(part -> toUInt32OrZero(part), splitByChar('.', version())) >= [26, 7]";

    public static ClickHouseDialect of(List<String> facts, boolean sharded, Layout layout) {
        return new ClickHouseDialect(
                ZoneId.of(facts.get(0)),
                facts.get(1).startsWith("0001-01-01"),
                facts.get(2).equals("1"),
                sharded,
                layout);
    }

    public ClickHouseDialect with(Layout other) {
        return new ClickHouseDialect(serverZone, wideYears, separateArrays, sharded, other);
    }

    public ZoneId zoneOf(ReplicaType.DateTimeType type) {
        return type.zone().isEmpty() ? serverZone : ZoneId.of(type.zone());
    }

    /** Whether a value of this type can be an infinity. */
    boolean endless(ColumnType source) {
        return source instanceof ColumnType.Date date
                ? date.endless()
                : source instanceof ColumnType.Timestamp && layout.infinities();
    }

    /** Parses a value that was read back as text. Bytes may be stored as hex or base64. */
    public Object decode(ColumnType source, byte[] text) {
        if (!(source instanceof ColumnType.Bytes)) {
            return ValueText.parse(source, text);
        }
        try {
            return switch (layout.binary()) {
                case RAW -> text;
                case HEX -> HexFormat.of().parseHex(new String(text, ISO_8859_1));
                case BASE64 -> Base64.getDecoder().decode(text);
            };
        } catch (IllegalArgumentException notInThatForm) {
            return new Verbatim(new String(text, ISO_8859_1), null);
        }
    }
}
