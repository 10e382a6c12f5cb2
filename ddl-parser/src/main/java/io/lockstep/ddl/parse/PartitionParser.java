package io.lockstep.ddl.parse;

import io.lockstep.ddl.lex.Token;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.schema.MySqlPartitioning;
import io.lockstep.ddl.schema.MySqlPartitioning.Partition;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** Parses the clauses about partitions, as far as they say which rows are where. */
final class PartitionParser {
    private static final Set<String> VERBS =
            Set.of("ADD DROP TRUNCATE DISCARD IMPORT REORGANIZE EXCHANGE COALESCE ANALYZE CHECK OPTIMIZE REBUILD REPAIR"
                    .split(" "));
    private static final Set<String> UNLOGGED = Set.of("NO_WRITE_TO_BINLOG", "LOCAL");

    private PartitionParser() {}

    /** Whether the clause at the cursor is about partitions. If so, its effect is added to {@code clauses}. */
    static boolean parse(TokenCursor cursor, DdlSession session, List<Clause> clauses) {
        String verb = cursor.peek().keyword();
        if (cursor.take("PARTITION", "BY")) {
            clauses.add(new Clause.Repartition(
                    cursor.at(MySqlPartitioning.SYSTEM_TIME) ? byTime(cursor) : partitioning(cursor, session)));
        } else if (cursor.take("REMOVE", "PARTITIONING")) {
            clauses.add(new Clause.Repartition(null));
        } else if (VERBS.contains(verb) && cursor.take(verb, "PARTITION")) {
            // Such a command is the last clause of its statement.
            boolean conditional =
                    session.takeOwn(cursor, "IF", "EXISTS") || session.takeOwn(cursor, "IF", "NOT", "EXISTS");
            command(verb, new TokenCursor(cursor.rest()), session)
                    .ifPresent(clause -> clauses.addAll(Clause.conditional(conditional, List.of(clause))));
        } else {
            return false;
        }
        return true;
    }

    private static Optional<Clause> command(String verb, TokenCursor cursor, DdlSession session) {
        return switch (verb) {
            case "DROP", "TRUNCATE", "DISCARD" ->
                Optional.of(
                        cursor.at("ALL")
                                ? new Clause.RemoveRows()
                                : new Clause.EmptyPartitions(cursor.list(TokenCursor::name), verb.equals("DROP")));
            case "IMPORT", "REPAIR" -> Optional.of(new Clause.ReplaceRows(verb + " PARTITION"));
            case "EXCHANGE" -> {
                cursor.name();
                cursor.expect("WITH", "TABLE");
                yield Optional.of(new Clause.Exchange(session.table(cursor), !cursor.at("WITHOUT")));
            }
            case "ADD", "REORGANIZE" -> {
                cursor.takeAny(UNLOGGED);
                List<String> names = verb.equals("ADD") || cursor.done() ? List.of() : cursor.list(TokenCursor::name);
                cursor.take("INTO");
                yield Optional.of(new Clause.Reorganize(names, partitions(cursor, session)));
            }
            default -> Optional.empty();
        };
    }

    /** Only one of these partitions has current rows, and it cannot be dropped. So they need no list. */
    private static MySqlPartitioning byTime(TokenCursor cursor) {
        cursor.until(() -> cursor.at("SELECT") || cursor.at("AS"));
        return new MySqlPartitioning(MySqlPartitioning.SYSTEM_TIME, "", List.of());
    }

    private static MySqlPartitioning partitioning(TokenCursor cursor, DdlSession session) {
        String method = Token.sql(cursor.until(() -> cursor.peek().isGroup() || cursor.at("ALGORITHM")));
        String expression = function(cursor, "PARTITIONS");
        if (cursor.take("SUBPARTITION", "BY")) {
            function(cursor, "SUBPARTITIONS");
        }
        return new MySqlPartitioning(method.toUpperCase(Locale.ROOT), expression, partitions(cursor, session));
    }

    /** {@code ... (expression) [countKeyword n]} */
    private static String function(TokenCursor cursor, String countKeyword) {
        cursor.until(() -> cursor.peek().isGroup());
        String expression = Token.sql(cursor.group());
        if (cursor.take(countKeyword)) {
            cursor.next();
        }
        return expression;
    }

    /** MariaDB does without the word PARTITION. */
    private static List<Partition> partitions(TokenCursor cursor, DdlSession session) {
        TokenCursor first = new TokenCursor(cursor.peek().inner());
        return first.at("PARTITION")
                        || (session.mariaDb() && first.peek().isName() && !first.at("SELECT") && !first.at("WITH"))
                ? cursor.bracketedList(list -> partition(new TokenCursor(list.untilComma())))
                : List.of();
    }

    private static Partition partition(TokenCursor cursor) {
        cursor.take("PARTITION");
        String name = cursor.name();
        if ((!cursor.take("VALUES", "LESS", "THAN") && !cursor.take("VALUES", "IN")) || cursor.at("DEFAULT")) {
            return new Partition(name, "");
        }
        return new Partition(name, cursor.take("MAXVALUE") ? "MAXVALUE" : Token.sql(cursor.group()));
    }
}
