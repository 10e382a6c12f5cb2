package io.lockstep.ddl.lex;

import io.lockstep.ddl.lex.Token.TokenType;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** The values of literals, where they are written so plainly that MySQL can read them only one way. */
public final class DdlLiterals {
    private static final Pattern INTEGER = Pattern.compile("[-+]?\\d{1,20}");
    private static final Pattern DATE_TIME =
            Pattern.compile("[1-9]\\d{3}-\\d\\d-\\d\\d( \\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?)?");

    private DdlLiterals() {}

    /** The text of a string, of a signed number, or of TRUE or FALSE. */
    public static Optional<String> text(List<Token> value) {
        TokenCursor cursor = new TokenCursor(value);
        String sign = cursor.take("-") ? "-" : "";
        List<Token> rest = cursor.rest();
        if (rest.size() != 1) {
            return Optional.empty();
        }
        Token only = rest.get(0);
        if (only.type() == TokenType.NUMBER || (only.type() == TokenType.STRING && sign.isEmpty())) {
            return Optional.of(sign + only.text());
        }
        return Optional.ofNullable(Map.of("TRUE", "1", "FALSE", "0").get(sign + only.keyword()));
    }

    /** The one token of a value, if it has one of these types. */
    public static Optional<Token> only(List<Token> value, TokenType... types) {
        return value.size() == 1 && List.of(types).contains(value.get(0).type())
                ? Optional.of(value.get(0))
                : Optional.empty();
    }

    public static Optional<BigInteger> integer(List<Token> value) {
        return text(value).filter(INTEGER.asMatchPredicate()).map(BigInteger::new);
    }

    public static Optional<LocalDateTime> dateTime(List<Token> value) {
        try {
            return text(value)
                    .filter(DATE_TIME.asMatchPredicate())
                    .map(text -> LocalDateTime.parse(text.contains(" ") ? text.replace(' ', 'T') : text + "T00:00"));
        } catch (DateTimeException noSuchDay) {
            return Optional.empty();
        }
    }

    public static long micros(LocalDateTime dateTime, ZoneOffset offset) {
        return TimeUnit.SECONDS.toMicros(dateTime.toEpochSecond(offset))
                + dateTime.get(ChronoField.NANO_OF_SECOND) / 1000;
    }

    /** Of HEX or BITS. */
    public static byte[] bytes(Token digits) {
        int radix = digits.type() == TokenType.HEX ? 16 : 2;
        int perByte = digits.type() == TokenType.HEX ? 2 : 8;
        String padded = "0".repeat(Math.floorMod(-digits.text().length(), perByte)) + digits.text();
        byte[] bytes = new byte[padded.length() / perByte];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) Integer.parseInt(padded, i * perByte, (i + 1) * perByte, radix);
        }
        return bytes;
    }

    /** A replacement character stands for bytes of the statement that could not be decoded. */
    public static boolean isIntact(String text) {
        return text.indexOf(0xFFFD) < 0;
    }

    public static boolean isAscii(String text) {
        return text.chars().allMatch(character -> character < 0x80);
    }

    public static String withoutPadding(String text) {
        int end = text.length();
        while (end > 0 && text.charAt(end - 1) == ' ') {
            end--;
        }
        return text.substring(0, end);
    }
}
