package io.lockstep.writer.sql;

import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The start of a statement that Lockstep generated. The journal saves only a statement's text, and how it must be sent
 * depends on the server at the time when it runs.
 *
 * @param verb its first word
 * @param tables those that it names first, in order
 * @param start the text before its ON CLUSTER clause
 * @param onCluster that clause, or the empty string
 * @param rest the text after it
 */
public record StatementHead(String verb, List<TableId> tables, String start, String onCluster, String rest) {
    /** By the table's UUID, since a server's default path may go by its name, which a shadow and the trash swap. */
    public static final String KEEPER_PATH = "'/clickhouse/tables/{uuid}/{shard}', '{replica}'";
    /** What opens the list of columns in a generated CREATE TABLE. */
    public static final String COLUMN_LIST = " (\n  ";

    /** Empty unless the statement starts with keywords and a quoted table name. */
    public static Optional<StatementHead> of(String sql) {
        SqlTokens tokens = SqlTokens.of(sql);
        int end = 0;
        while (tokens.get(end).matches("[A-Z]+")) {
            end++;
        }
        List<TableId> tables = new ArrayList<>();
        for (int at = end; isTable(tokens, at) && (at == end || tokens.get(end).matches("TO|AND")); at = end + 1) {
            tables.add(new TableId(Sql.content(tokens.get(at)), Sql.content(tokens.get(at + 2))));
            end = at + 3;
        }
        int restStart = tokens.has(end, "ON", "CLUSTER") ? Math.min(end + 3, tokens.size()) : end;
        StatementHead head = new StatementHead(
                tokens.get(0),
                tables,
                tokens.raw(0, end),
                tokens.raw(end, restStart),
                tokens.raw(restStart, tokens.size()));
        return tables.isEmpty() ? Optional.empty() : Optional.of(head);
    }

    private static boolean isTable(SqlTokens tokens, int at) {
        return tokens.has(at + 1, ".") && Stream.of(at, at + 2).map(tokens::get).allMatch(name -> name.startsWith("`"));
    }

    /** Whether it removes data, or gives a table's or column's name another meaning. */
    public boolean removesOrRenames() {
        SqlTokens action = SqlTokens.of(rest);
        boolean column = action.has(0, "RENAME", "COLUMN") || action.has(0, "DROP", "COLUMN");
        return column || action.has(0, "DELETE") || verb.matches("TRUNCATE|RENAME|EXCHANGE");
    }

    /** A Replicated database distributes the statement and chooses the path itself, and refuses to be told either. */
    public String sql(boolean inReplicatedDatabase) {
        String withoutPath = rest.replace(KEEPER_PATH + ", ", "").replace(KEEPER_PATH, "");
        return inReplicatedDatabase ? start + withoutPath : start + onCluster + rest;
    }

    /** A generated CREATE TABLE with one more element before its columns. Any other statement stays as it is. */
    public StatementHead withElement(String element) {
        boolean creates = verb.equals("CREATE") && rest.startsWith(COLUMN_LIST);
        String changed = creates ? COLUMN_LIST + element + ", " + rest.substring(COLUMN_LIST.length()) : rest;
        return new StatementHead(verb, tables, start, onCluster, changed);
    }
}
