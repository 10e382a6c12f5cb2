package io.lockstep.writer.consistent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lockstep.config.ConsistentSettings;
import io.lockstep.config.text.NameLimit;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A table with the structure of a replica table, which holds hard links to that table's parts and never merges them.
 * Its comments say all that is needed to make its view. A name is never used twice, so no cut can mean another table.
 *
 * @param design a digest of its definition
 * @param columns the source's columns, which its view shows
 * @param sign the sign column of a table whose engine does not hide tombstones
 */
record Clone(TableId name, TableId view, String design, List<ReplicaColumn> columns, Optional<String> sign) {
    /** The virtual column that gives the number of a row's part. Each part that is attached gets a new one. */
    static final String PART_NUMBER = "_part_data_version";

    private static final String SHOWN = "source";
    private static final String SIGN = "sign";
    private static final List<String> SETTINGS = List.of(
            "max_bytes_to_merge_at_max_space_in_pool = 0",
            "max_bytes_to_merge_at_min_space_in_pool = 1",
            "non_replicated_deduplication_window = 0",
            "fsync_after_insert = 0",
            "old_parts_lifetime = 0");

    /** {@code owner} begins the comment of each clone of one pipeline. */
    static Clone of(ReplicaTable table, String owner) {
        SqlTokens comment = SqlTokens.of(table.comment().substring(owner.length()));
        return new Clone(
                table.name(),
                new TableId(Sql.unquote(comment.get(0)), Sql.unquote(comment.get(1))),
                Sql.unquote(comment.get(2)),
                commented(table, SHOWN).toList(),
                commented(table, SIGN).map(ReplicaColumn::name).findFirst());
    }

    /**
     * The definition of a clone of this table. It has no TTL, and not the comment that marks a replica table.
     *
     * @param engine the table's engine as ClickHouse prints it. Parts attach only where the keys' text is the same.
     */
    static String definition(TargetTable target, String engine) {
        ReplicaTable table = target.table();
        SqlTokens tokens = SqlTokens.of(engine);
        if (!tokens.get(0).equals("ReplacingMergeTree")) {
            throw new Problem.Refusal(table.name() + " is a " + tokens.get(0) + " table, and consistent views need a"
                    + " single server. Take it out of consistent.tables.");
        }
        if (table.column(PART_NUMBER).isPresent()) {
            throw new Problem.Refusal(table.name() + " has a column named " + PART_NUMBER + ", which hides the one"
                    + " that its view needs. Exclude the column, or take the table out of consistent.tables.");
        }
        Stream<String> columns = table.columns().stream()
                .map(column -> new ReplicaColumn(column.name(), column.type(), column.kind(), column.expression(), "")
                        .commented(role(column, target))
                        .sql());
        Stream<String> indexes = table.extras().stream().filter(extra -> !extra.startsWith("CONSTRAINT"));
        Stream<String> inherited = table.engine().settings().stream().filter(setting -> SETTINGS.stream()
                .noneMatch(own -> SqlTokens.of(own).has(0, SqlTokens.of(setting).get(0))));
        return Stream.concat(columns, indexes).collect(joining(", ", "(", ")"))
                + " ENGINE = " + tokens.text(0, tokens.findKeyword(0, Set.of("TTL", "SETTINGS")))
                + " SETTINGS " + Stream.concat(inherited, SETTINGS.stream()).collect(joining(", "));
    }

    /** It begins with the replica table's name, so that a wildcard can grant it, and needs no quoting in JSON. */
    static TableId newName(String database, TableId replica) {
        String end = "_" + UUID.randomUUID().toString().substring(0, 13).replace("-", "");
        int room = Math.min(100, NameLimit.room(database) - end.length());
        return new TableId(database, NameLimit.start(replica.toString().replaceAll("\\W", "_"), room) + end);
    }

    static String create(TableId name, TableId replica, String definition, String owner) {
        TableId view = ConsistentSettings.viewOf(replica);
        String facts = Stream.of(view.namespace(), view.name(), digest(definition))
                .map(Sql::literal)
                .collect(joining(" "));
        return "CREATE TABLE " + Sql.quote(name) + " " + definition + " COMMENT " + Sql.literal(owner + facts);
    }

    static String digest(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
    }

    Optional<ReplicaColumn> column(String wanted) {
        return columns.stream().filter(column -> column.name().equals(wanted)).findFirst();
    }

    private static String role(ReplicaColumn column, TargetTable target) {
        if (target.schema().column(column.name()).isPresent()) {
            return SHOWN;
        }
        boolean sign =
                target.bookkeeping().signed() && target.bookkeeping().deleted().equals(column.name());
        return sign ? SIGN : "";
    }

    private static Stream<ReplicaColumn> commented(ReplicaTable table, String comment) {
        return table.columns().stream().filter(column -> column.comment().equals(comment));
    }
}
