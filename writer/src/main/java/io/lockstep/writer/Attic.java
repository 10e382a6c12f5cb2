package io.lockstep.writer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.config.Settings;
import io.lockstep.model.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Where tables wait outside the replica's databases: shadows being filled, and the trash. */
public final class Attic {
    private static final Pattern EXPIRY = Pattern.compile(".*_until_(\\d{1,18})_[0-9a-f]{8}");

    private final Catalog catalog;
    private final Ddl ddl;
    private final String stateDatabase;
    private final String trashDatabase;
    private final String shadowPrefix;
    private final Duration retention;

    public Attic(Catalog catalog, Settings settings) {
        this.catalog = catalog;
        this.ddl = new Ddl(settings.layout().cluster());
        this.stateDatabase = settings.clickHouse().stateDatabase();
        this.trashDatabase = stateDatabase + "_trash";
        this.shadowPrefix =
                "shadow_" + suffix(UUID.nameUUIDFromBytes(settings.name().getBytes(UTF_8))) + "_";
        // A history table holds versions that the source no longer has.
        this.retention = Collections.max(List.of(
                settings.policies().trashRetention(),
                Duration.ofDays(settings.layout().historyDays())));
    }

    public TableId newShadow(TableId of) {
        return new TableId(stateDatabase, shadowPrefix + plain(of) + "_" + suffix(UUID.randomUUID()));
    }

    /** Moves a table to the trash if it exists. Its name there tells what it was and when it goes. */
    public List<Step> trash(TableId table, TableId was) {
        long until = Instant.now().plus(retention).getEpochSecond();
        TableId name = new TableId(trashDatabase, plain(was) + "_until_" + until + "_" + suffix(UUID.randomUUID()));
        return moveToTrash(table, name);
    }

    private List<Step> moveToTrash(TableId table, TableId name) {
        return Stream.concat(Stream.of(ddl.createDatabase(trashDatabase)), move(table, name).stream())
                .toList();
    }

    /** A name in the trash that never expires, for a table with rows that exist nowhere else. */
    public TableId forKeeps(TableId was) {
        return new TableId(trashDatabase, plain(was) + "_kept_" + suffix(UUID.randomUUID()));
    }

    /** Moves a table to such a name. */
    public List<Step> keep(TableId table) {
        return moveToTrash(table, forKeeps(table));
    }

    public List<TableId> trashed() {
        return catalog.tablesOf(trashDatabase).stream()
                .filter(table -> EXPIRY.matcher(table.name()).matches())
                .toList();
    }

    /** Gives a table a name that is free. The user's materialized views go on reading the old name. */
    public List<Step> move(TableId from, TableId to) {
        return catalog.feedsViews(from) ? ddl.renameUnderViews(from, to) : List.of(ddl.rename(from, to));
    }

    /** Drops the trash whose time is up, and this pipeline's shadows that are not in use. */
    public List<Step> purge(Set<TableId> shadowsInUse) {
        long now = Instant.now().getEpochSecond();
        Stream<TableId> expired = catalog.tablesOf(trashDatabase).stream().filter(table -> {
            Matcher expiry = EXPIRY.matcher(table.name());
            return expiry.matches() && Long.parseLong(expiry.group(1)) <= now;
        });
        Stream<TableId> orphans = catalog.tablesOf(stateDatabase).stream()
                .filter(table -> table.name().startsWith(shadowPrefix) && !shadowsInUse.contains(table));
        return Stream.concat(expired, orphans).map(ddl::drop).toList();
    }

    /** ClickHouse makes a file name of a table's, with three bytes for each odd one. */
    private static String plain(TableId table) {
        String name = table.toString().replaceAll("\\W", "_");
        return name.substring(0, Math.min(name.length(), 100));
    }

    private static String suffix(UUID uuid) {
        return uuid.toString().substring(0, 8);
    }
}
