package io.lockstep.writer.type;

import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.joining;

import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A column of a ClickHouse table.
 *
 * @param kind DEFAULT, MATERIALIZED, ALIAS or EPHEMERAL, before {@code expression}; empty if it has none
 * @param options its comment, codec, statistics and TTL
 */
public record ReplicaColumn(String name, String type, String kind, String expression, String options) {
    private static final Set<String> KINDS = Set.of("DEFAULT", "MATERIALIZED", "ALIAS", "EPHEMERAL");
    private static final Set<String> OPTIONS = Set.of("COMMENT", "CODEC", "STATISTICS", "TTL", "SETTINGS");

    public ReplicaColumn(String name, String type) {
        this(name, type, "", "", "");
    }

    /** As ClickHouse prints it: {@code name type [kind expression] [options]}, where EPHEMERAL needs no expression. */
    public static ReplicaColumn parse(SqlTokens tokens) {
        int typeEnd = tokens.get(2).startsWith("(") ? 3 : 2;
        String kind = KINDS.contains(tokens.get(typeEnd)) ? tokens.get(typeEnd) : "";
        int start = kind.isEmpty() ? typeEnd : typeEnd + 1;
        int end = tokens.findKeyword(kind.isEmpty() || kind.equals("EPHEMERAL") ? start - 1 : start, OPTIONS);
        String name = Sql.unquote(tokens.get(0));
        return new ReplicaColumn(name, tokens.text(1, typeEnd), kind, tokens.text(start, end), tokens.textFrom(end));
    }

    /** Whether it keeps what is inserted. */
    public boolean stored() {
        return kind.isEmpty() || kind.equals("DEFAULT");
    }

    public ReplicaType parsed() {
        return ReplicaType.parse(type);
    }

    public ReplicaColumn named(String newName) {
        return new ReplicaColumn(newName, type, kind, expression, options);
    }

    public ReplicaColumn typed(String newType) {
        return new ReplicaColumn(name, newType, kind, expression, options);
    }

    /**
     * For a column that is added to existing rows. A backfill leaves out those whose value is the type's zero, and
     * without a default they would read as NULL once the column became nullable.
     */
    public ReplicaColumn defaultingToZero() {
        return parsed().nullable() ? this : defaulting("defaultValueOfTypeName(" + Sql.literal(type) + ")");
    }

    public ReplicaColumn defaulting(String newExpression) {
        return new ReplicaColumn(name, type, "DEFAULT", newExpression, options);
    }

    /** The empty string if it has none. */
    public String comment() {
        SqlTokens tokens = SqlTokens.of(options);
        return tokens.has(0, "COMMENT") ? Sql.unquote(tokens.get(1)) : "";
    }

    /** ClickHouse prints a comment before the other options. The empty string removes it. */
    public ReplicaColumn commented(String text) {
        SqlTokens tokens = SqlTokens.of(options);
        String others = tokens.textFrom(tokens.has(0, "COMMENT") ? 2 : 0);
        String all = text.isEmpty() ? others : "COMMENT " + Sql.literal(text) + " " + others;
        return new ReplicaColumn(name, type, kind, expression, all.strip());
    }

    public String sql() {
        return Stream.of(quote(name), type, kind, expression, options)
                .filter(part -> !part.isEmpty())
                .collect(joining(" "));
    }
}
