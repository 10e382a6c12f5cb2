package io.lockstep.ddl.parse;

import io.lockstep.ddl.lex.Lexeme;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.schema.MySqlPartitioning;
import io.lockstep.ddl.schema.MySqlPartitioning.Partition;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** Reads the clauses about partitions, as far as they say which rows are where. */
final class PartitionParser {
    private static final Set<String> VERBS =
            Set.of("ADD DROP TRUNCATE DISCARD IMPORT REORGANIZE EXCHANGE COALESCE ANALYZE CHECK OPTIMIZE REBUILD REPAIR"
                    .split(" "));
    private static final Set<String> UNLOGGED = Set.of("NO_WRITE_TO_BINLOG", "LOCAL");

    private PartitionParser() {}

    /** Adds what the clause at the cursor does, if it is about partitions. */
    static boolean read(TokenCursor cursor, DdlSession session, List<Clause> clauses) {
        if (cursor.take("PARTITION", "BY")) {
            return clauses.add(new Clause.Repartition(partitioning(cursor)));
        }
        if (cursor.take("REMOVE", "PARTITIONING")) {
            return clauses.add(new Clause.Repartition(null));
        }
        String verb = cursor.peek().keyword();
        if (!VERBS.contains(verb) || !cursor.take(verb, "PARTITION")) {
            return false;
        }
        // Such a command is the last clause of its statement.
        command(verb, new TokenCursor(cursor.rest()), session).ifPresent(clauses::add);
        return true;
    }

    private static Optional<Clause> command(String verb, TokenCursor cursor, DdlSession session) {
        return switch (verb) {
            case "DROP", "TRUNCATE", "DISCARD" ->
                Optional.of(
                        cursor.at("ALL")
                                ? new Clause.RemoveRows()
                                : new Clause.EmptyPartitions(cursor.names(), verb.equals("DROP")));
            case "IMPORT", "REPAIR" -> Optional.of(new Clause.ReplaceRows(verb + " PARTITION"));
            case "EXCHANGE" -> Optional.of(exchange(cursor, session));
            case "ADD", "REORGANIZE" -> {
                cursor.takeAny(UNLOGGED);
                List<String> names = verb.equals("ADD") || cursor.done() ? List.of() : cursor.names();
                cursor.take("INTO");
                yield Optional.of(new Clause.Reorganize(names, partitions(cursor)));
            }
            default -> Optional.empty();
        };
    }

    private static Clause exchange(TokenCursor cursor, DdlSession session) {
        cursor.name();
        cursor.require(cursor.take("WITH", "TABLE"));
        return new Clause.Exchange(cursor.table(session), !cursor.at("WITHOUT"));
    }

    private static MySqlPartitioning partitioning(TokenCursor cursor) {
        String method = Lexeme.sql(cursor.until(() -> cursor.peek().isGroup() || cursor.at("ALGORITHM")));
        String expression = function(cursor);
        if (cursor.take("PARTITIONS")) {
            cursor.next();
        }
        if (cursor.take("SUBPARTITION", "BY")) {
            function(cursor);
            if (cursor.take("SUBPARTITIONS")) {
                cursor.next();
            }
        }
        return new MySqlPartitioning(method.toUpperCase(Locale.ROOT), expression, partitions(cursor));
    }

    private static String function(TokenCursor cursor) {
        cursor.until(() -> cursor.peek().isGroup());
        return Lexeme.sql(cursor.group());
    }

    private static List<Partition> partitions(TokenCursor cursor) {
        if (!new TokenCursor(cursor.peek().inner()).at("PARTITION")) {
            return List.of();
        }
        return TokenCursor.split(cursor.group()).stream()
                .map(TokenCursor::new)
                .map(PartitionParser::partition)
                .toList();
    }

    private static Partition partition(TokenCursor cursor) {
        cursor.require(cursor.take("PARTITION"));
        String name = cursor.name();
        if (!cursor.take("VALUES", "LESS", "THAN") && !cursor.take("VALUES", "IN")) {
            return new Partition(name, "");
        }
        return new Partition(name, cursor.take("MAXVALUE") ? "MAXVALUE" : Lexeme.sql(cursor.group()));
    }
}
