package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.quote;
import static java.util.Objects.requireNonNullElse;

import io.lockstep.config.Layout;
import io.lockstep.model.Column;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.ShapingComment;
import io.lockstep.writer.table.Sharding;
import io.lockstep.writer.table.ValidityColumns;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.TypeMapping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides what a new replica table looks like, and what a rebuilt one inherits. Pure. */
public final class TableDesigner {
    /** A wide part has several files for each column. From here on, they cost an insert more than its bytes do. */
    private static final int MANY_COLUMNS = 100;

    /** More than any chunk or range of a copy takes. */
    private static final long COMPACT_PART_BYTES = 256 << 20;

    private final Layout layout;
    private final boolean separateArrays;
    private final boolean sharded;

    public TableDesigner(ClickHouseDialect dialect) {
        this.layout = dialect.layout();
        this.separateArrays = dialect.separateArrays();
        this.sharded = dialect.sharded();
    }

    /**
     * What a rebuild starts from.
     *
     * @param renames from the old name of each source column that stays, to its new one
     * @param types the replica types that stay or are forced, by new name
     */
    record OldTable(ReplicaTable table, TableSchema schema, Map<String, String> renames, Map<String, String> types) {}

    public ReplicaTable design(TableId name, TableSchema schema) {
        ReplicaTable.Engine none = new ReplicaTable.Engine("", "", List.of(), "", "", List.of());
        ReplicaTable blank = new ReplicaTable(name, "", List.of(), List.of(), none, "");
        return redesign(schema, new OldTable(blank, schema, Map.of(), Map.of()));
    }

    ReplicaTable redesign(TableSchema schema, OldTable old) {
        ReplicaTable table = old.table();
        Optional<Bookkeeping> oldBookkeeping = Bookkeeping.of(table, old.schema(), layout);
        Bookkeeping bookkeeping = Bookkeeping.of(table, schema, layout).orElse(Bookkeeping.fresh(schema, layout));
        Map<String, String> renames = new HashMap<>(old.renames());
        oldBookkeeping.ifPresent(before -> renames.putAll(
                Map.of(before.version(), bookkeeping.version(), before.deleted(), bookkeeping.deleted())));
        renames.entrySet().removeIf(rename -> rename.getKey().equals(rename.getValue()));

        Map<String, ReplicaColumn> columns = new LinkedHashMap<>();
        schema.columns().forEach(column -> columns.put(column.name(), inherit(schema, column, old)));
        bookkeeping.columns().forEach(column -> columns.put(column.name(), column));
        columns.computeIfPresent(
                bookkeeping.deleted(), (name, flag) -> flag.commented(ShapingComment.of(schema.shaping())));
        Set<String> managed = new HashSet<>(old.schema().names());
        oldBookkeeping.ifPresent(before -> before.columns().forEach(column -> managed.add(column.name())));
        for (ReplicaColumn custom : table.columns()) {
            if (!managed.contains(custom.name())) {
                String expression = SqlTokens.rename(custom.expression(), renames);
                columns.putIfAbsent(
                        custom.name(),
                        new ReplicaColumn(custom.name(), custom.type(), custom.kind(), expression, custom.options()));
            }
        }
        aliases(schema).forEach(alias -> columns.putIfAbsent(alias.name(), alias));
        List<String> extras = new ArrayList<>(table.extras());
        extras.replaceAll(extra -> renameInBody(extra, renames));
        ReplicaTable.Engine engine = engine(schema, bookkeeping, old, renames, columns);
        return spread(
                bookkeeping,
                new ReplicaTable(table.name(), "", List.copyOf(columns.values()), extras, engine, table.comment()));
    }

    /** The same table, over the shards if there are any. */
    ReplicaTable spread(TableSchema schema, ReplicaTable table) {
        return Bookkeeping.of(table, schema, layout)
                .map(found -> spread(found, table))
                .orElse(table);
    }

    private ReplicaTable spread(Bookkeeping bookkeeping, ReplicaTable table) {
        Stream<ReplicaColumn> key = bookkeeping.identity().key().stream().flatMap(name -> table.column(name).stream());
        return table.spread(sharded ? Sharding.by(key.toList()) : null);
    }

    /** The type of a column that nothing has been decided for yet. */
    String type(TableSchema schema, Column column) {
        return override(schema, column)
                .map(type -> column.nullable() ? TypeMapping.orNull(type) : type)
                .orElse(TypeMapping.defaultType(column, layout.timeZone()));
    }

    Optional<String> override(TableSchema schema, Column column) {
        return layout.overrides().apply(schema.id()).types().apply(column.name());
    }

    /** The columns that the configuration adds: aliases, and the commit time. */
    List<ReplicaColumn> aliases(TableSchema schema) {
        Stream<ReplicaColumn> aliases = layout.overrides().apply(schema.id()).aliases().stream()
                .filter(alias -> alias.of().isEmpty() || schema.names().stream().anyMatch(alias.of()::equalsIgnoreCase))
                .filter(alias -> schema.column(alias.name()).isEmpty())
                .map(alias -> new ReplicaColumn(alias.name(), alias.type(), "ALIAS", alias.expression(), ""));
        return Stream.concat(aliases, Bookkeeping.commitTime(schema, layout).stream())
                .toList();
    }

    private ReplicaColumn inherit(TableSchema schema, Column column, OldTable old) {
        String type = old.types().getOrDefault(column.name(), type(schema, column));
        // A codec suits one type only.
        String options = old.table().columns().stream()
                .filter(before -> column.name().equals(old.renames().get(before.name())))
                .filter(before -> before.type().equals(type))
                .map(ReplicaColumn::options)
                .findFirst()
                .orElse("");
        return new ReplicaColumn(column.name(), type, "", "", options);
    }

    /** An index's or constraint's own name may be a column's too. */
    private static String renameInBody(String extra, Map<String, String> renames) {
        SqlTokens tokens = SqlTokens.of(extra);
        return tokens.text(0, 2) + " " + SqlTokens.rename(tokens.textFrom(2), renames);
    }

    private ReplicaTable.Engine engine(
            TableSchema schema,
            Bookkeeping bookkeeping,
            OldTable old,
            Map<String, String> renames,
            Map<String, ReplicaColumn> columns) {
        Layout.Overrides overrides = layout.overrides().apply(schema.id());
        ReplicaTable.Engine before = old.table().engine();
        List<String> oldKey =
                old.schema().key().stream().map(old.renames()::get).toList();
        String oldOrder = String.join(", ", before.orderBy());
        Set<String> unstable = old.table().unstableKeyColumns(old.schema(), bookkeeping);
        boolean sameOrder = !schema.keyless() && oldKey.equals(schema.key()) && survives(oldOrder, old, unstable);
        List<String> orderBy = new ArrayList<>(SqlTokens.keyParts(
                requireNonNullElse(overrides.orderBy(), sameOrder ? SqlTokens.rename(oldOrder, renames) : "")));
        Set<String> sorted = orderBy.stream().map(Sql::unquote).collect(Collectors.toSet());
        bookkeeping.key().stream().filter(name -> !sorted.contains(name)).forEach(name -> orderBy.add(quote(name)));
        String partitionBy = requireNonNullElse(
                overrides.partitionBy(),
                survives(before.partitionBy(), old, unstable) ? SqlTokens.rename(before.partitionBy(), renames) : "");

        Set<String> keyColumns = SqlTokens.names(String.join(", ", orderBy) + ", " + partitionBy);
        if (Bookkeeping.commitTime(schema, layout)
                .filter(column -> keyColumns.contains(column.name()))
                .isPresent()) {
            throw new Problem.Halt(
                    "No table for " + schema.id() + " can be made as the overrides ask: it would be sorted or"
                            + " partitioned by the commit time, so no row would replace another. Change the overrides.");
        }
        String ttl = SqlTokens.rename(before.ttl(), renames);
        ValidityColumns validity = bookkeeping.validity();
        if (validity != null) {
            partitionBy = partitionBy.isEmpty() ? validity.partitionBy() : partitionBy;
            ttl = ttl.isEmpty() ? validity.ttl(layout.historyDays()) : ttl;
        }

        List<String> settings = new ArrayList<>();
        settings.add((layout.cluster() == null ? "non_" : "") + "replicated_deduplication_window = 1000");
        if (layout.fsync()) {
            settings.add("fsync_after_insert = 1");
        }
        if (keyColumns.stream()
                .map(columns::get)
                .anyMatch(column -> column != null && column.type().contains("Nullable("))) {
            settings.add("allow_nullable_key = 1");
        }
        if (columns.size() >= MANY_COLUMNS) {
            settings.add("min_bytes_for_wide_part = " + COMPACT_PART_BYTES);
        }
        settings.addAll(before.settings());
        String configured = requireNonNullElse(overrides.settings(), "");
        settings.addAll(SqlTokens.of(configured).split(","));
        if (separateArrays && DottedArrays.clash(schema, columns.values())) {
            settings.add(DottedArrays.APART);
        }
        Map<String, String> lastOfEach = new LinkedHashMap<>();
        settings.forEach(setting -> lastOfEach.put(SqlTokens.of(setting).get(0), setting));
        String deleted = bookkeeping.signed() ? "" : bookkeeping.deleted();
        return new ReplicaTable.Engine(
                bookkeeping.version(), deleted, orderBy, partitionBy, ttl, List.copyOf(lastOfEach.values()));
    }

    /** Whether a key expression still means the same: a function of a column may not take its new type. */
    private static boolean survives(String expression, OldTable old, Set<String> unstable) {
        for (String part : SqlTokens.keyParts(expression)) {
            for (String name : SqlTokens.names(part)) {
                if (unstable.contains(name)) {
                    return false;
                }
                Optional<ReplicaColumn> before = old.table().column(name);
                if (before.isEmpty() || old.schema().column(name).isEmpty()) {
                    continue;
                }
                String now = old.renames().get(name);
                String type = now == null ? null : old.types().get(now);
                boolean suits = (type != null && !(ReplicaType.parse(type).bare() instanceof ReplicaType.StringType))
                        || before.get().type().equals(type);
                if (now == null || !(suits || Sql.unquote(part).equals(name))) {
                    return false;
                }
            }
        }
        return true;
    }
}
