package io.lockstep.config.shaping;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A row filter in the source's SQL, as tokens. It is one expression, and calls only functions whose result depends on
 * their arguments alone, since the log shows nothing when a row comes to pass for another reason.
 */
public record Condition(List<Term> terms, boolean postgres) {
    /** A backslash before a quote ends a string in one dialect and not in the other. */
    private static final Pattern TERM = Pattern.compile("""
            (?<blank>\\s*+)(?:(?<text>'(?:[^'\\x00]++|(?<!\\\\)'')*+(?<!\\\\)')
            |(?<name>"(?:[^"\\x00]++|(?<!\\\\)"")*+(?<!\\\\)"|`(?:[^`\\x00]++|``)++`)
            |(?<number>(?>0x\\p{XDigit}++|(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eE][+-]?+\\d++)?+)(?![\\p{L}\\p{N}_.$]))
            |(?<word>[\\p{L}_][\\p{L}\\p{N}_$]*+)
            |(?<sign><=>|<=|>=|<>|!=|::|(?!--|/\\*)[-+*/%<>=!~&|^,()\\[\\]@#?]))\
            """.replace("\n", ""));

    private static final Set<String> OPERATORS = words("""
            and or not xor in between like ilike regexp rlike is null true false unknown distinct from case when then
            else end any all some div mod array row as collate escape similar to symmetric binary member of using""");

    /** Each may be a column's name too. */
    private static final Set<String> KEYWORDS = words("""
            at time zone with without interval for both leading trailing signed unsigned char character varying varchar
            text citext int integer smallint bigint int2 int4 int8 decimal numeric real float double precision boolean
            bool date datetime timestamp timestamptz uuid json jsonb bytea inet cidr year quarter month week day hour
            minute second microsecond epoch dow isodow doy utf8mb4 _utf8mb4 _binary x b""");

    private static final Set<String> FUNCTIONS = words("""
            cast convert extract position substring substr substring_index split_part trim btrim ltrim rtrim coalesce
            nullif ifnull isnull if greatest least abs sign round floor ceil ceiling trunc truncate pow power sqrt exp ln
            log crc32 md5 sha1 sha2 hashtext hex unhex conv length char_length character_length octet_length lower upper
            lcase ucase left right lpad rpad concat concat_ws replace reverse ascii locate instr strpos strcmp starts_with
            find_in_set regexp_like cardinality array_length date_trunc date_part date_add date_sub datediff dayofmonth
            dayofweek dayofyear weekday from_unixtime to_timestamp unix_timestamp last_day make_date uuid_to_bin
            bin_to_uuid json_extract json_unquote json_contains json_length json_valid json_typeof jsonb_typeof
            json_extract_path_text jsonb_extract_path_text jsonb_array_length json_value json_type json_contains_path
            json_overlaps jsonb_exists array_position string_to_array regexp_replace regexp_substr translate initcap
            encode decode sha256 inet_aton inet6_aton host bit_count field elt mid chr log2 log10 num_nulls num_nonnulls
            isfinite date_format str_to_date to_char to_date to_days yearweek timestampdiff timestampadd""");

    /** Each reads the clock, the session or another table, with no bracket after it. */
    private static final Pattern OUTSIDE_THE_ROW = Pattern.compile(
            "select|table|values|exists|union|into|current_(date|time|timestamp|user|role|schema|catalog)"
                    + "|localtime(stamp)?|utc_(date|time|timestamp)");

    /** PostgreSQL reads these as the session's user, even where a column has the name. */
    private static final Set<String> POSTGRES_USERS = words("user session_user system_user");

    public enum Kind {
        TEXT,
        NAME,
        NUMBER,
        WORD,
        SIGN
    }

    /**
     * One token.
     *
     * @param spaced whether white space comes before it
     */
    public record Term(Kind kind, String text, boolean spaced) {
        public String lower() {
            return text.toLowerCase(Locale.ROOT);
        }

        /** Of a string or a quoted name. */
        public String content() {
            String quote = text.substring(0, 1);
            return text.substring(1, text.length() - 1).replace(quote + quote, quote);
        }
    }

    /**
     * Reads a condition.
     *
     * @throws IllegalArgumentException with what is wrong, and none of the condition's values
     */
    public static Condition parse(String sql, boolean postgres) {
        String text = sql.strip();
        List<Term> terms = new ArrayList<>();
        Matcher match = TERM.matcher(text).useTransparentBounds(true);
        for (int at = 0; at < text.length(); at = match.end()) {
            if (!match.region(at, text.length()).lookingAt()) {
                throw new IllegalArgumentException(
                        "cannot be read after character " + at + ". Close each quote, and leave"
                                + " out comments, semicolons, a table's name before a column's, and a backslash before a quote");
            }
            Kind kind = Stream.of(Kind.values())
                    .filter(one -> match.group(one.name().toLowerCase(Locale.ROOT)) != null)
                    .findFirst()
                    .orElseThrow();
            String token = match.group().stripLeading();
            boolean string = !postgres && token.startsWith("\"");
            terms.add(new Term(
                    string ? Kind.TEXT : kind, token, !match.group("blank").isEmpty()));
        }
        Condition condition = new Condition(List.copyOf(terms), postgres);
        condition.requireOneExpression();
        IntStream.range(0, terms.size()).forEach(condition::requireWithinTheRow);
        return condition;
    }

    private void requireOneExpression() {
        int depth = 0;
        for (Term term : terms) {
            depth += term.text.matches("[(\\[]") ? 1 : term.text.matches("[)\\]]") ? -1 : 0;
            if (depth < 0 || (depth == 0 && term.text.equals(","))) {
                throw new IllegalArgumentException("is not one expression");
            }
            if (postgres ? term.text.startsWith("`") : term.text.matches("[@#?]")) {
                throw new IllegalArgumentException("has " + term.text.charAt(0) + " outside a string");
            }
        }
        if (depth > 0) {
            throw new IllegalArgumentException("leaves a bracket open");
        }
    }

    private void requireWithinTheRow(int at) {
        Term term = terms.get(at);
        String word = term.lower();
        boolean called = (term.kind == Kind.WORD || term.kind == Kind.NAME) && is(at + 1, "(");
        boolean known = OPERATORS.contains(word) || KEYWORDS.contains(word) || FUNCTIONS.contains(word);
        if (called ? !known || is(at + 2, ")") : OUTSIDE_THE_ROW.matcher(word).matches()) {
            throw new IllegalArgumentException("uses " + term.text + ", which is not known to depend on the row alone."
                    + " Filter on the table's own columns and on constants");
        }
        if (postgres && POSTGRES_USERS.contains(word)) {
            throw new IllegalArgumentException(
                    "uses " + term.text + ", which is the session's user. Put a column of that name in double quotes");
        }
    }

    /** The column that the term at this index names if the table has it, in lower case unless case counts. */
    public Optional<String> nameAt(int at) {
        Term term = terms.get(at);
        boolean beforeText = at + 1 < terms.size() && terms.get(at + 1).kind == Kind.TEXT;
        if (is(at + 1, "(") || beforeText || is(at - 1, "collate") || is(at - 1, "::")) {
            return Optional.empty();
        } else if (term.kind == Kind.NAME) {
            return Optional.of(postgres ? term.content() : term.content().toLowerCase(Locale.ROOT));
        }
        return Optional.of(term.lower()).filter(word -> term.kind == Kind.WORD && !OPERATORS.contains(word));
    }

    public List<String> names() {
        return IntStream.range(0, terms.size())
                .mapToObj(this::nameAt)
                .flatMap(Optional::stream)
                .distinct()
                .toList();
    }

    /** Whether one of {@link #names} stands for this column. */
    public boolean means(String name, String column) {
        return postgres ? name.equals(column) : name.equalsIgnoreCase(column);
    }

    public boolean mentions(String column) {
        return names().stream().anyMatch(name -> means(name, column));
    }

    /** Whether one of {@link #names} has a meaning where no column has it. */
    public static boolean isKeyword(String name) {
        return KEYWORDS.contains(name);
    }

    /** Whether the term at this index, if there is one, is this keyword or sign. */
    public boolean is(int at, String text) {
        return at >= 0 && at < terms.size() && terms.get(at).lower().equals(text);
    }

    /** The condition's text, in which some of its {@link #names} stand for other columns. */
    public String sql(Map<String, String> renamed) {
        String quote = postgres ? "\"" : "`";
        StringBuilder sql = new StringBuilder();
        for (int at = 0; at < terms.size(); at++) {
            sql.append(terms.get(at).spaced ? " " : "")
                    .append(nameAt(at)
                            .map(renamed::get)
                            .map(name -> quote + name.replace(quote, quote + quote) + quote)
                            .orElse(terms.get(at).text));
        }
        return sql.toString();
    }

    private static Set<String> words(String text) {
        return Set.of(text.split("\\s+"));
    }
}
