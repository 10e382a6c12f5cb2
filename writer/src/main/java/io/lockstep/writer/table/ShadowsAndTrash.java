package io.lockstep.writer.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.config.Settings;
import io.lockstep.config.text.NameLimit;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.Step;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Names, moves and purges the tables that readers should not see: shadow tables and the trash. They live outside the
 * replica's databases. A database of the Replicated engine lets no table leave or enter, so there they get a prefix.
 */
public final class ShadowsAndTrash {
    private static final Pattern EXPIRY = Pattern.compile(".*_until_(\\d{1,18})_[0-9a-f]{8}");
    private static final Pattern KEPT = Pattern.compile(".*_kept_[0-9a-f]{8}");
    private static final String PREFIX = "_lockstep_";

    private final ReplicaCatalog catalog;
    private final Supplier<Set<String>> replicatedDatabases;
    private final ClickHouseDdl ddl;
    private final String stateDatabase;
    private final String trashDatabase;
    private final String shadowPrefix;
    private final Duration retention;

    public ShadowsAndTrash(ReplicaCatalog catalog, Settings settings) {
        this(catalog, settings, () -> catalog.clickHouse().databases("'Replicated'"));
    }

    ShadowsAndTrash(ReplicaCatalog catalog, Settings settings, Supplier<Set<String>> replicatedDatabases) {
        this.catalog = catalog;
        this.replicatedDatabases = replicatedDatabases;
        this.ddl = new ClickHouseDdl(settings.layout().cluster());
        this.stateDatabase = settings.clickHouse().stateDatabase();
        this.trashDatabase = stateDatabase + "_trash";
        UUID pipeline = UUID.nameUUIDFromBytes(settings.name().getBytes(UTF_8));
        this.shadowPrefix = "shadow_" + suffix(pipeline) + "_";
        // A history table holds versions that the source no longer has.
        Duration history = Duration.ofDays(settings.layout().historyDays());
        this.retention = Collections.max(List.of(settings.policies().trashRetention(), history));
    }

    public TableId newShadow(TableId of) {
        return newName(of, stateDatabase, shadowPrefix, of, "");
    }

    /** Moves a table to the trash if it exists. Its name there tells what it was and when it goes. */
    public List<Step> trash(TableId table, TableId original) {
        return moveToTrash(table, trashName(table, original));
    }

    TableId trashName(TableId table, TableId original) {
        long until = Instant.now().plus(retention).getEpochSecond();
        return newName(table, trashDatabase, "", original, "_until_" + until);
    }

    /** A name in the trash that never expires, for a table with rows that exist nowhere else. */
    public TableId permanentTrashName(TableId original) {
        return newName(original, trashDatabase, "", original, "_kept");
    }

    /** Moves a table to the trash for good. */
    public List<Step> trashPermanently(TableId table) {
        return moveToTrash(table, permanentTrashName(table));
    }

    /** The tables of the trash that will expire. */
    public List<TableId> trashed() {
        return tables(trashDatabase, "")
                .filter(table -> EXPIRY.matcher(table.name()).matches())
                .toList();
    }

    /** The tables of the trash that had this name and will expire. */
    public List<TableId> trashedAs(TableId original) {
        return trashed().stream()
                .filter(table -> was(table, original, "_until_"))
                .toList();
    }

    /** The tables of the trash that had this name and never expire. */
    public List<TableId> keptAs(TableId original) {
        return kept().stream().filter(table -> was(table, original, "_kept_")).toList();
    }

    /** The tables of the trash that never expire. */
    public List<TableId> kept() {
        return tables(trashDatabase, "")
                .filter(table -> KEPT.matcher(table.name()).matches())
                .toList();
    }

    /** This pipeline's shadow tables. */
    public Stream<TableId> shadows() {
        return tables(stateDatabase, shadowPrefix);
    }

    /** Names that differ only in punctuation count as one. */
    private boolean was(TableId table, TableId original, String marker) {
        String start = table.name()
                .substring(
                        table.namespace().equals(trashDatabase) ? 0 : PREFIX.length(),
                        table.name().lastIndexOf(marker));
        return start.equals(NameLimit.start(
                original.toString().replaceAll("(?U)\\W", "_"),
                room(table.namespace(), table.name().length() - start.length())));
    }

    public boolean canMove(TableId from, TableId to) {
        return from.namespace().equals(to.namespace())
                || Collections.disjoint(replicatedDatabases.get(), List.of(from.namespace(), to.namespace()));
    }

    /** Gives a table a name that is free. The user's materialized views go on reading the old name. */
    public List<Step> move(TableId from, TableId to) {
        return catalog.feedsViews(from) ? ddl.renameUnderViews(from, to) : List.of(ddl.rename(from, to));
    }

    /** Drops the trash whose time is up, and this pipeline's shadows that are not in use. */
    public List<Step> purge(Set<TableId> shadowsInUse) {
        long now = Instant.now().getEpochSecond();
        Stream<TableId> expired = trashed().stream()
                .filter(table -> Long.parseLong(EXPIRY.matcher(table.name()).replaceFirst("$1")) <= now);
        Stream<TableId> orphans = shadows().filter(table -> !shadowsInUse.contains(table));
        return Stream.concat(expired, orphans).map(ddl::drop).toList();
    }

    private List<Step> moveToTrash(TableId table, TableId name) {
        return Stream.concat(Stream.of(ddl.createDatabase(name.namespace())), move(table, name).stream())
                .toList();
    }

    private TableId newName(TableId table, String defaultDatabase, String before, TableId original, String after) {
        boolean stays = replicatedDatabases.get().contains(table.namespace());
        String database = stays ? table.namespace() : defaultDatabase;
        String start = (stays ? PREFIX : "") + before;
        String end = after + "_" + suffix(UUID.randomUUID());
        int room = room(database, start.length() + end.length());
        return new TableId(
                database, start + NameLimit.start(original.toString().replaceAll("(?U)\\W", "_"), room) + end);
    }

    private static int room(String database, int taken) {
        return Math.min(100, NameLimit.room(database) - taken);
    }

    private Stream<TableId> tables(String defaultDatabase, String start) {
        Set<TableId> tables = new LinkedHashSet<>(catalog.tablesOf(defaultDatabase, start));
        replicatedDatabases.get().forEach(database -> tables.addAll(catalog.tablesOf(database, PREFIX + start)));
        return tables.stream();
    }

    private static String suffix(UUID uuid) {
        return uuid.toString().substring(0, 8);
    }
}
