package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.config.Layout;
import io.lockstep.model.Column;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.ValidityColumns;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.TypeMapping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Decides what a new replica table looks like, and what a rebuilt one inherits. Pure. */
public final class TableDesigner {
    private final Layout layout;

    public TableDesigner(Layout layout) {
        this.layout = layout;
    }

    /**
     * What a rebuild starts from.
     *
     * @param renames from the old name of each source column that stays, to its new one
     * @param types the replica types that stay or are forced, by new name
     */
    record Heritage(ReplicaTable table, TableSchema shape, Map<String, String> renames, Map<String, String> types) {}

    public ReplicaTable design(TableId name, TableSchema shape) {
        ReplicaTable.Engine none = new ReplicaTable.Engine("", "", List.of(), "", "", List.of());
        ReplicaTable blank = new ReplicaTable(name, "", List.of(), List.of(), none, "");
        return redesign(shape, new Heritage(blank, shape, Map.of(), Map.of()));
    }

    ReplicaTable redesign(TableSchema shape, Heritage old) {
        Optional<Bookkeeping> oldBooks = Bookkeeping.of(old.table(), old.shape(), layout);
        Bookkeeping books = Bookkeeping.of(old.table(), shape, layout).orElse(Bookkeeping.fresh(shape, layout));
        Map<String, String> renames = new HashMap<>(old.renames());
        oldBooks.ifPresent(
                was -> renames.putAll(Map.of(was.version(), books.version(), was.deleted(), books.deleted())));
        renames.entrySet().removeIf(rename -> rename.getKey().equals(rename.getValue()));

        Map<String, ReplicaColumn> columns = new LinkedHashMap<>();
        shape.columns().forEach(column -> columns.put(column.name(), inherit(shape, column, old)));
        books.columns(shape).forEach(column -> columns.put(column.name(), column));
        Set<String> notOwn = new HashSet<>(old.shape().names());
        oldBooks.ifPresent(was -> notOwn.addAll(was.names(old.shape())));
        for (ReplicaColumn own : old.table().columns()) {
            if (!notOwn.contains(own.name())) {
                String expression = Sql.rename(own.expression(), renames);
                columns.putIfAbsent(
                        own.name(), new ReplicaColumn(own.name(), own.type(), own.kind(), expression, own.options()));
            }
        }
        aliases(shape).forEach(alias -> columns.putIfAbsent(alias.name(), alias));
        return new ReplicaTable(
                old.table().name(),
                "",
                List.copyOf(columns.values()),
                old.table().extras().stream()
                        .map(extra -> renameInBody(extra, renames))
                        .toList(),
                engine(shape, books, old, renames, columns),
                old.table().comment());
    }

    /** The type of a column that nothing has been decided for yet. */
    String type(TableSchema shape, Column column) {
        return override(shape, column)
                .map(type -> column.nullable() ? TypeMapping.orNull(type) : type)
                .orElse(TypeMapping.natural(column, layout.timeZone()));
    }

    Optional<String> override(TableSchema shape, Column column) {
        return layout.overrides().apply(shape.id()).types().apply(column.name());
    }

    List<ReplicaColumn> aliases(TableSchema shape) {
        return layout.overrides().apply(shape.id()).aliases().stream()
                .filter(alias -> shape.names().stream().anyMatch(alias.of()::equalsIgnoreCase))
                .filter(alias -> shape.column(alias.name()).isEmpty())
                .map(alias -> new ReplicaColumn(alias.name(), alias.type(), "ALIAS", alias.expression(), ""))
                .toList();
    }

    private ReplicaColumn inherit(TableSchema shape, Column column, Heritage old) {
        String type = old.types().getOrDefault(column.name(), type(shape, column));
        // A codec suits one type only.
        String options = old.table().columns().stream()
                .filter(was -> column.name().equals(old.renames().get(was.name())))
                .filter(was -> was.type().equals(type))
                .map(ReplicaColumn::options)
                .findFirst()
                .orElse("");
        return new ReplicaColumn(column.name(), type, "", "", options);
    }

    /** An index's or constraint's own name may be a column's too. */
    private static String renameInBody(String extra, Map<String, String> renames) {
        List<String> words = Sql.split(extra, ' ');
        return words.get(0) + " " + words.get(1) + " "
                + Sql.rename(String.join(" ", words.subList(2, words.size())), renames);
    }

    private ReplicaTable.Engine engine(
            TableSchema shape,
            Bookkeeping books,
            Heritage old,
            Map<String, String> renames,
            Map<String, ReplicaColumn> columns) {
        Layout.Overrides wishes = layout.overrides().apply(shape.id());
        ReplicaTable.Engine was = old.table().engine();
        List<String> oldKey = old.shape().key().stream().map(old.renames()::get).toList();
        String oldOrder = String.join(", ", was.orderBy());
        Set<String> restless = old.table().restless(old.shape(), books);
        boolean sameOrder = !shape.keyless() && oldKey.equals(shape.key()) && survives(oldOrder, old, restless);
        List<String> orderBy = new ArrayList<>(Sql.keyParts(
                Objects.requireNonNullElse(wishes.orderBy(), sameOrder ? Sql.rename(oldOrder, renames) : "")));
        Set<String> sorted = orderBy.stream().map(Sql::unquote).collect(Collectors.toSet());
        books.key(shape).stream().filter(name -> !sorted.contains(name)).forEach(name -> orderBy.add(quote(name)));
        String partitionBy = Objects.requireNonNullElse(
                wishes.partitionBy(),
                survives(was.partitionBy(), old, restless) ? Sql.rename(was.partitionBy(), renames) : "");

        String ttl = Sql.rename(was.ttl(), renames);
        ValidityColumns validity = books.validity();
        if (validity != null) {
            partitionBy = partitionBy.isEmpty() ? validity.partitionBy() : partitionBy;
            ttl = ttl.isEmpty() ? validity.ttl(layout.historyDays()) : ttl;
        }

        List<String> settings = new ArrayList<>();
        settings.add((layout.cluster() == null ? "non_" : "") + "replicated_deduplication_window = 1000");
        if (layout.fsync()) {
            settings.add("fsync_after_insert = 1");
        }
        if (Sql.names(String.join(", ", orderBy) + ", " + partitionBy).stream()
                .map(columns::get)
                .anyMatch(column -> column != null && column.type().contains("Nullable("))) {
            settings.add("allow_nullable_key = 1");
        }
        settings.addAll(was.settings());
        settings.addAll(Sql.split(Objects.requireNonNullElse(wishes.settings(), ""), ','));
        Map<String, String> lastOfEach = new LinkedHashMap<>();
        settings.forEach(setting -> lastOfEach.put(Sql.split(setting, '=').get(0), setting));
        return new ReplicaTable.Engine(
                books.version(),
                books.signed() ? "" : books.deleted(),
                orderBy,
                partitionBy,
                ttl,
                List.copyOf(lastOfEach.values()));
    }

    /** Whether a key expression still means the same: a function of a column may not take its new type. */
    private static boolean survives(String expression, Heritage old, Set<String> restless) {
        for (String part : Sql.keyParts(expression)) {
            for (String name : Sql.names(part)) {
                if (restless.contains(name)) {
                    return false;
                }
                Optional<ReplicaColumn> was = old.table().column(name);
                if (was.isEmpty() || old.shape().column(name).isEmpty()) {
                    continue;
                }
                String now = old.renames().get(name);
                String type = now == null ? null : old.types().get(now);
                boolean suits = (type != null && !(ReplicaType.parse(type).bare() instanceof ReplicaType.Text))
                        || was.get().type().equals(type);
                if (now == null || !(suits || Sql.unquote(part).equals(name))) {
                    return false;
                }
            }
        }
        return true;
    }
}
