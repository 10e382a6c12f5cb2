package io.lockstep.writer.sql;

import io.lockstep.model.TableId;
import io.lockstep.writer.table.ClickHouseDdl;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * How a statement that Lockstep spelled begins. A saved step is only text, and what it needs of the server is known
 * only when it runs.
 *
 * @param verb its first word
 * @param tables those that it names first, in order
 * @param onCluster its ON CLUSTER clause, or the empty string
 * @param start the text before that clause
 * @param rest the text after it
 */
public record StatementHead(String verb, List<TableId> tables, String start, String onCluster, String rest) {
    private static final String NAME = "`(?:[^`\\\\]++|\\\\.)*+`";
    private static final Pattern HEAD = Pattern.compile(
            "(([A-Z]+) [A-Z ]*+(%1$s)\\.(%1$s)(?: (?:TO|AND) (%1$s)\\.(%1$s))?)((?: ON CLUSTER %1$s)?)".formatted(NAME),
            Pattern.DOTALL);

    public static Optional<StatementHead> of(String sql) {
        Matcher head = HEAD.matcher(sql);
        if (!head.lookingAt()) {
            return Optional.empty();
        }
        List<TableId> tables = Stream.of(3, 5)
                .filter(group -> head.group(group) != null)
                .map(group -> new TableId(Sql.unquote(head.group(group)), Sql.unquote(head.group(group + 1))))
                .toList();
        return Optional.of(
                new StatementHead(head.group(2), tables, head.group(1), head.group(7), sql.substring(head.end())));
    }

    public String sql() {
        return start + onCluster + rest;
    }

    public StatementHead withRest(String other) {
        return new StatementHead(verb, tables, start, onCluster, other);
    }

    /** Such a database passes the statement on by itself, and chooses the path. It refuses to be told either. */
    public StatementHead inReplicatedDatabase() {
        return new StatementHead(
                verb,
                tables,
                start,
                "",
                rest.replace(ClickHouseDdl.KEEPER_PATH + ", ", "").replace(ClickHouseDdl.KEEPER_PATH, ""));
    }
}
