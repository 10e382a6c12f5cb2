package io.lockstep.ddl.apply;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lockstep.ddl.lex.DdlLiterals;
import io.lockstep.ddl.lex.Token;
import io.lockstep.ddl.lex.Token.TokenType;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.StringTypes;
import io.lockstep.model.ColumnOrigin;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Tells what old rows hold in an added column. Whatever MySQL would round, convert or evaluate is backfilled. */
record AddedColumnValues(MySqlColumn column, List<Token> value, DdlSession session) {
    private static final Pattern DECIMAL = Pattern.compile("[-+]?\\d{0,65}\\.?\\d{1,30}");
    private static final Pattern TIME = Pattern.compile("(?!-00:00:00)-?([1-7]?\\d\\d):[0-5]\\d:[0-5]\\d");
    private static final Pattern OFFSET = Pattern.compile("[-+](0\\d|1[0-4]):[0-5]\\d");

    /** @param declared what follows DEFAULT; empty if there is none */
    static ColumnOrigin origin(MySqlColumn column, List<Token> declared, DdlSession session) {
        if (column.generated() || column.autoIncrement()) {
            return new ColumnOrigin.Computed();
        }
        if (column.nullable() && (declared.isEmpty() || declared.get(0).is("NULL"))) {
            return new ColumnOrigin.Filled(null);
        }
        // Outside strict mode, MySQL may take a TEXT's or BLOB's empty default and ignore it.
        if (column.nullable() && StringTypes.isLarge(column)) {
            return new ColumnOrigin.Computed();
        }
        return new AddedColumnValues(column, declared.isEmpty() ? List.of(implicit(column)) : declared, session)
                .stored()
                .<ColumnOrigin>map(ColumnOrigin.Filled::new)
                .orElseGet(ColumnOrigin.Computed::new);
    }

    /** What MySQL gives a NOT NULL column that has no default. */
    private static Token implicit(MySqlColumn column) {
        boolean string = StringTypes.isText(column) || StringTypes.isBytes(column);
        return switch (column.dataType()) {
            case "enum" -> Token.of(TokenType.STRING, column.labels().get(0));
            case "set" -> Token.of(TokenType.STRING, "");
            case "time" -> Token.of(TokenType.STRING, "00:00:00");
            default -> string ? Token.of(TokenType.STRING, "") : Token.of(TokenType.NUMBER, "0");
        };
    }

    /** The value as a row holds it; empty unless that is certain. */
    private Optional<?> stored() {
        return switch (column.dataType()) {
            case "tinyint", "smallint", "mediumint", "int", "bigint" -> inRange(DdlLiterals.integer(value));
            case "bit" -> inRange(bits());
            case "year" -> year();
            case "decimal" -> decimal();
            case "float" -> real().map(Double::floatValue).filter(Float::isFinite);
            case "double" -> real();
            case "date" -> dateTime().map(dateTime -> dateTime.toLocalDate().toEpochDay());
            case "datetime" -> dateTime().map(dateTime -> DdlLiterals.micros(dateTime, ZoneOffset.UTC));
            case "timestamp" ->
                offset().flatMap(offset -> dateTime().map(dateTime -> DdlLiterals.micros(dateTime, offset)));
            case "time" -> utf8(time());
            case "enum", "set" ->
                utf8(string().filter(text -> Widening.hasDistinctLabels(column, session))
                        .flatMap(this::labels));
            default ->
                StringTypes.isText(column) ? utf8(text()) : StringTypes.isBytes(column) ? bytes() : Optional.empty();
        };
    }

    private Optional<Long> inRange(Optional<BigInteger> number) {
        return number.filter(IntegerRange.of(column)::holds).map(BigInteger::longValue);
    }

    /** A string would stand for its bytes. */
    private Optional<BigInteger> bits() {
        return string().isPresent()
                ? Optional.empty()
                : digits().map(bytes -> new BigInteger(1, bytes)).or(() -> DdlLiterals.integer(value));
    }

    /** The number 0 is the year 0, but the string '0' is 2000. */
    private Optional<Long> year() {
        return DdlLiterals.integer(value)
                .filter(year -> year.bitLength() < Short.SIZE)
                .map(BigInteger::longValue)
                .filter(year -> (year >= 1901 && year <= 2155) || (year == 0 && string().isEmpty()))
                .map(year -> column.length() == 2 ? year % 100 : year);
    }

    private Optional<BigDecimal> number() {
        return DdlLiterals.text(value).filter(DECIMAL.asMatchPredicate()).map(BigDecimal::new);
    }

    private Optional<BigDecimal> decimal() {
        return number().filter(number -> number.stripTrailingZeros().scale() <= column.scale())
                .map(number -> number.setScale(column.scale(), RoundingMode.UNNECESSARY));
    }

    /** FLOAT(M,D) rounds, and a negative zero depends on how it is written. */
    private Optional<Double> real() {
        boolean negative = DdlLiterals.text(value).orElse("").startsWith("-");
        return number().filter(number -> number.signum() == 0 ? !negative : column.length() == 0)
                .map(number -> Double.valueOf(number.toString()));
    }

    private Optional<LocalDateTime> dateTime() {
        long step = BigInteger.TEN.pow(9 - Math.min(column.scale(), 9)).longValue();
        return DdlLiterals.dateTime(value).filter(dateTime -> dateTime.get(ChronoField.NANO_OF_SECOND) % step == 0);
    }

    /** A named zone follows the server's tables, which need not be Java's. */
    private Optional<ZoneOffset> offset() {
        return Optional.ofNullable(session.timeZone())
                .map(zone -> zone.equalsIgnoreCase("UTC") ? "+00:00" : zone)
                .filter(OFFSET.asMatchPredicate())
                .map(ZoneOffset::of);
    }

    private Optional<String> time() {
        return string().filter(TIME.asMatchPredicate())
                .map(time -> column.scale() == 0 ? time : time + "." + "0".repeat(Math.min(column.scale(), 6)));
    }

    private Optional<String> labels(String text) {
        if (column.dataType().equals("enum")) {
            return Optional.of(text).filter(column.labels()::contains);
        }
        List<String> members = text.isEmpty() ? List.of() : List.of(text.split(",", -1));
        return column.labels().containsAll(members) && !members.contains("")
                ? Optional.of(column.labels().stream().filter(members::contains).collect(joining(",")))
                : Optional.empty();
    }

    private Optional<String> text() {
        return string().or(() ->
                        DdlLiterals.integer(value).map(BigInteger::toString).filter(this::isWrittenAs))
                .filter(text -> DdlLiterals.isAscii(text) ? !column.charset().equals("swe7") : isUnicode(text))
                .map(text -> column.dataType().equals("char") ? DdlLiterals.withoutPadding(text) : text)
                .filter(text -> text.codePointCount(0, text.length()) <= column.length());
    }

    private boolean isWrittenAs(String number) {
        return DdlLiterals.text(value).orElse("").equals(number);
    }

    private boolean isUnicode(String text) {
        return column.charset().equals("utf8mb4") && DdlLiterals.isIntact(text);
    }

    private Optional<byte[]> bytes() {
        return digits().or(() -> utf8(string().filter(DdlLiterals::isAscii)))
                .filter(bytes -> bytes.length <= column.length())
                .map(bytes -> column.dataType().equals("binary") ? Arrays.copyOf(bytes, column.length()) : bytes);
    }

    private Optional<byte[]> digits() {
        return DdlLiterals.only(value, TokenType.HEX, TokenType.BITS).map(DdlLiterals::bytes);
    }

    private Optional<String> string() {
        return DdlLiterals.only(value, TokenType.STRING).map(Token::text);
    }

    private static Optional<byte[]> utf8(Optional<String> text) {
        return text.map(value -> value.getBytes(UTF_8));
    }
}
