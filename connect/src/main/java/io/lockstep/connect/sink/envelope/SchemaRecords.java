package io.lockstep.connect.sink.envelope;

import io.lockstep.ddl.lex.Unparsable;
import io.lockstep.ddl.parse.Clause;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.parse.DdlStatement;
import io.lockstep.ddl.parse.StatementParser;
import io.lockstep.ddl.schema.Undecidable;
import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads renames and drops out of the schema-change topic. All else follows from the rows. SQL Server's topic tells only
 * of capture instances, which come and go while their table stays.
 */
public final class SchemaRecords {
    private static final Pattern MAY_MATTER =
            Pattern.compile("(?i)\\b(RENAME|DROP|CHANGE|TRUNCATE|EXCHANGE|REPLACE|IMPORT|DISCARD|CONVERT|IGNORE)\\b");
    private static final Pattern REPLACES = Pattern.compile("(?i)^[^(']*\\bCREATE\\s+OR\\s+REPLACE\\s+TABLE\\b");
    private static final long ANSI_QUOTES = 1L << 2;
    private static final int NEWEST_SERVER = 999_999;

    /** What gh-ost and pt-online-schema-change call their copy of a table, and the original after the cut-over. */
    private static final String COPY = "_+%s_(gho|new)";

    private static final String RETIRED = "_+%s_(\\d{14}_del|del|old)";

    private SchemaRecords() {}

    public static List<TableAction> actions(Envelope envelope, List<Pattern> ignored) {
        String sql = Structs.text(envelope.value(), "ddl");
        if (envelope.connector() != DebeziumConnector.MYSQL
                || !MAY_MATTER.matcher(sql).find()
                || ignored.stream().anyMatch(pattern -> pattern.matcher(sql).find())) {
            return List.of();
        }
        List<TableAction> actions = parse(envelope, sql, false);
        // The record does not say whether the server folds names, but has them as the server stores them.
        List<String> stored = List.of(envelope.table().table().split(",", -1));
        boolean folds = actions.stream()
                .flatMap(action -> Stream.of(action.table().table(), action.to().table()))
                .anyMatch(name -> !stored.contains(name) && stored.contains(name.toLowerCase(Locale.ROOT)));
        return folds ? parse(envelope, sql, true) : actions;
    }

    private static List<TableAction> parse(Envelope envelope, String sql, boolean lowerCase) {
        String database = Structs.text(envelope.value(), "databaseName");
        boolean mariaDb =
                Structs.text(envelope.value().getStruct("source"), "connector").equals("mariadb");
        for (long sqlMode : List.of(0L, ANSI_QUOTES)) {
            DdlSession session = new DdlSession(
                    database,
                    sqlMode,
                    NEWEST_SERVER,
                    null,
                    "utf8mb4_bin",
                    "utf8mb4_bin",
                    true,
                    lowerCase,
                    mariaDb,
                    Map.of());
            try {
                return StatementParser.parse(sql, session, table -> true)
                        .map(statement -> asDrop(statement, sql))
                        .map(statement -> of(
                                statement,
                                id -> new CapturedName(envelope.table().server(), id.namespace(), "", id.name())))
                        .orElse(List.of());
            } catch (Unparsable | Undecidable inThisMode) {
                // The record does not say what sql_mode was.
            }
        }
        throw new BadRecord("Its DDL cannot be parsed, and may rename or drop something. Make that change in ClickHouse"
                + " yourself, and add a pattern that matches the statement to ignore.ddl.regex.");
    }

    /** MariaDB's CREATE OR REPLACE drops what had the name. */
    private static DdlStatement asDrop(DdlStatement statement, String sql) {
        if (statement instanceof DdlStatement.ReplaceDatabase replace) {
            return new DdlStatement.DropDatabase(replace.name());
        } else if (!REPLACES.matcher(sql).find()) {
            return statement;
        } else if (statement instanceof DdlStatement.CreateTable create) {
            return new DdlStatement.DropTables(List.of(create.table()));
        }
        return statement instanceof DdlStatement.CreateLike like
                ? new DdlStatement.DropTables(List.of(like.table()))
                : statement;
    }

    private static List<TableAction> of(DdlStatement statement, Function<TableId, CapturedName> names) {
        if (statement instanceof DdlStatement.DropTables drop) {
            return drop.tables().stream()
                    .map(table -> new TableAction(TableAction.Kind.DROP, names.apply(table)))
                    .toList();
        } else if (statement instanceof DdlStatement.DropDatabase drop) {
            return List.of(new TableAction(TableAction.Kind.DROP, names.apply(new TableId(drop.name(), ""))));
        } else if (statement instanceof DdlStatement.TruncateTable truncate) {
            return List.of(new TableAction(TableAction.Kind.TRUNCATE, names.apply(truncate.table())));
        } else if (statement instanceof DdlStatement.RenameTables rename) {
            return rename.steps().stream()
                    .flatMap(step -> renamed(names.apply(step.from()), names.apply(step.to())))
                    .toList();
        }
        return statement instanceof DdlStatement.AlterTable alter
                ? altered(names.apply(alter.table()), alter.clauses(), names)
                : List.of();
    }

    /** An online schema change swaps a table for a copy of itself, whose rows Debezium may not capture. So it stays. */
    private static Stream<TableAction> renamed(CapturedName from, CapturedName to) {
        if (from.equals(to) || to.table().matches(RETIRED.replace("%s", Pattern.quote(from.table())))) {
            return Stream.empty();
        }
        return Stream.of(
                from.table().matches(COPY.replace("%s", Pattern.quote(to.table())))
                        ? new TableAction(TableAction.Kind.DROP, from)
                        : new TableAction(TableAction.Kind.RENAME, from, to, Map.of(), List.of()));
    }

    private static List<TableAction> altered(
            CapturedName table, List<Clause> clauses, Function<TableId, CapturedName> names) {
        List<TableAction> actions = new ArrayList<>();
        Map<String, String> renames = new LinkedHashMap<>();
        List<String> dropped = new ArrayList<>();
        for (Clause written : clauses) {
            Clause clause = written instanceof Clause.Conditional conditional ? conditional.clause() : written;
            if (clause instanceof Clause.RenameColumn rename) {
                renames.put(rename.from(), rename.to());
            } else if (clause instanceof Clause.DefineColumn define && define.replaces() != null) {
                renames.put(define.replaces(), define.definition().column().name());
            } else if (clause instanceof Clause.DropColumn drop) {
                dropped.add(drop.name());
            } else if (clause instanceof Clause.RemoveRows) {
                actions.add(new TableAction(TableAction.Kind.TRUNCATE, table));
            } else if (clause instanceof Clause.EmptyPartitions || clause instanceof Clause.ReplaceRows) {
                actions.add(new TableAction(TableAction.Kind.UNLOGGED, table));
            } else if (clause instanceof Clause.Exchange exchange) {
                actions.addAll(unlogged(table, names.apply(exchange.other())));
            } else if (clause instanceof Clause.ConvertTable convert) {
                actions.addAll(unlogged(table, names.apply(convert.other())));
            }
        }
        renames.entrySet().removeIf(rename -> rename.getKey().equals(rename.getValue()));
        if (!renames.isEmpty() || !dropped.isEmpty()) {
            actions.add(new TableAction(TableAction.Kind.COLUMNS, table, table, renames, dropped));
        }
        Clause.last(clauses, Clause.RenameTable.class)
                .ifPresent(rename -> renamed(table, names.apply(rename.to())).forEach(actions::add));
        return actions;
    }

    private static List<TableAction> unlogged(CapturedName one, CapturedName other) {
        return List.of(
                new TableAction(TableAction.Kind.UNLOGGED, one), new TableAction(TableAction.Kind.UNLOGGED, other));
    }
}
