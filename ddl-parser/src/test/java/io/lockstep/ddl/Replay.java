package io.lockstep.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lockstep.ddl.apply.DdlOutcome;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Change;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Follows statements with no server. Database {@code excluded} and columns called {@code secret} are not replicated. */
final class Replay {
    private final DdlTranslator translator = new DdlTranslator(
            table -> !table.namespace().equals("excluded"), (table, column) -> !column.equals("secret"));
    private MySqlSchema schema =
            new MySqlSchema(Map.of(), Map.of("app", "utf8mb4_0900_ai_ci", "other", "latin1_swedish_ci"));
    private DdlSession session = session("STRICT_TRANS_TABLES", false);

    Replay(String... statements) {
        Stream.of(statements).forEach(this::apply);
    }

    static DdlSession session(String sqlMode, boolean lowerCaseNames) {
        return new DdlSession(
                "app",
                SqlModeBits.mask(sqlMode),
                80405,
                "+09:00",
                "utf8mb4_0900_ai_ci",
                "utf8mb4_0900_ai_ci",
                true,
                lowerCaseNames);
    }

    Replay under(DdlSession other) {
        session = other;
        return this;
    }

    MySqlSchema schema() {
        return schema;
    }

    DdlOutcome apply(String sql) {
        DdlOutcome outcome = translator.apply(schema, sql, session);
        schema = outcome.schema();
        return outcome;
    }

    MySqlTable table(String name) {
        return schema.tables().get(new TableId("app", name));
    }

    /** The statement's changes in short. In an ALTER, a=b is kept, a~b converted, a:1 filled and a? computed. */
    String changes(String sql) {
        DdlOutcome outcome = apply(sql);
        return Stream.concat(
                        outcome.changes().stream().map(Replay::brief),
                        outcome.unknown().stream().map(id -> "unknown " + id))
                .collect(joining("; "))
                .replace("app.", "");
    }

    private static String brief(SchemaChange change) {
        if (change instanceof SchemaChange.Create create) {
            return (create.empty() ? "create " : "copy ") + create.schema().id() + " "
                    + create.schema().names() + " key " + create.schema().key();
        } else if (change instanceof SchemaChange.Alter alter) {
            return IntStream.range(0, alter.origins().size())
                    .mapToObj(i ->
                            brief(alter.schema().names().get(i), alter.origins().get(i)))
                    .collect(joining(" ", "", " key " + alter.schema().key()));
        } else if (change instanceof SchemaChange.Rename rename) {
            return "rename " + rename.from() + " " + rename.to();
        } else if (change instanceof SchemaChange.DeleteRange range) {
            return "delete " + range.from() + " <= " + range.column() + " < " + range.until();
        } else if (change instanceof SchemaChange.Truncate truncate) {
            return "truncate " + truncate.table();
        }
        return change instanceof SchemaChange.Drop drop
                ? "drop " + drop.table()
                : "backfill " + ((Change.RequestBackfill) change).table();
    }

    private static String brief(String name, ColumnOrigin origin) {
        if (origin instanceof ColumnOrigin.Kept kept) {
            return kept.name().equals(name) ? name : name + "=" + kept.name();
        } else if (origin instanceof ColumnOrigin.Filled filled) {
            return name + ":"
                    + (filled.value() instanceof byte[] bytes ? "<" + new String(bytes, UTF_8) + ">" : filled.value());
        }
        return origin instanceof ColumnOrigin.Converted converted ? name + "~" + converted.name() : name + "?";
    }
}
