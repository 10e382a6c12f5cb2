package io.lockstep.engine.checkpoint;

import static java.util.stream.Collectors.toSet;

import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.ReplayStart;
import io.lockstep.writer.table.Block;
import io.lockstep.writer.table.InsertBlocks;
import io.lockstep.writer.table.ReplicaTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Notices replica tables that are older or newer than the state, as after a restore or a TRUNCATE in ClickHouse, and has
 * them copied again. Each table's newest block is saved with the position, and must be there from then on.
 */
public final class RestoreCheck {
    private static final String NO_UUID = new UUID(0, 0).toString();

    private final InsertBlocks blocks;
    private final CapturedTables tables;
    private final VersionSequencer versions;
    private final StatusTracker status;
    private final long savedCeiling;
    private final long checkpointVersion;
    /** By the table's UUID, which follows it through a rename. */
    private final Map<String, Block> newest;

    private final Map<String, Long> rowsWhenSeen = new HashMap<>();
    private boolean begun;
    private boolean allDue;
    private boolean denied;

    public RestoreCheck(
            OffsetStore store,
            InsertBlocks blocks,
            CapturedTables tables,
            VersionSequencer versions,
            StatusTracker status) {
        this.blocks = blocks;
        this.tables = tables;
        this.versions = versions;
        this.status = status;
        this.savedCeiling = store.ceiling();
        this.checkpointVersion = store.replayStart().map(ReplayStart::version).orElse(0L);
        this.newest = new HashMap<>(store.newestBlocks());
    }

    /** Looks for rows that are newer than the saved state, and begins to watch the bound tables. */
    public void begin() {
        inspect(tables.all().stream().filter(RestoreCheck::watched).toList(), (table, span) -> {
            Block known = newest.getOrDefault(uuid(table), Block.NONE);
            if (span.filter(now -> now.last().follows(known)).isEmpty()) {
                return;
            }
            long highest = blocks.highestVersionAfter(table.target().table(), known);
            versions.raiseAbove(highest);
            if (highest > savedCeiling && !table.rewrittenAfter(savedCeiling)) {
                recopy(table, "it has rows that are newer than the saved state");
            } else if (hasRestoredShard(table, known)) {
                recopy(table, "a shard has rows again that had been removed");
            }
        });
        begun = true;
        allDue = true;
    }

    /** The next save looks at every table, and not only at those that were written to. */
    public void includeAll() {
        allDue = true;
    }

    void writeTo(OffsetStore.Batch batch) {
        List<CapturedTable> due = new ArrayList<>();
        Set<String> inUse = new HashSet<>();
        for (CapturedTable table : tables.all()) {
            if (table.takeEmptied()) {
                continue;
            }
            inUse.add(uuid(table));
            if (begun && watched(table)) {
                Long rows = status.rowsWritten(table.id());
                if (!rows.equals(rowsWhenSeen.put(uuid(table), rows))
                        || allDue
                        || table.rewrittenAfter(Long.MAX_VALUE)) {
                    due.add(table);
                }
            }
        }
        allDue = false;
        rowsWhenSeen.keySet().retainAll(inUse);
        List.copyOf(newest.keySet()).stream()
                .filter(Predicate.not(inUse::contains))
                .forEach(uuid -> remember(uuid, null, batch));
        inspect(due, (table, span) -> {
            Block known = newest.get(uuid(table));
            if (known != null
                    && span.filter(now -> now.holds(known)).isEmpty()
                    && blocks.lost(table.target().table(), known)) {
                recopy(table, "ClickHouse has lost rows that it had acknowledged");
            }
            remember(uuid(table), span.map(InsertBlocks.BlockRange::last).orElse(null), batch);
            if (table.shadow() == null) {
                status.rowsStored(
                        table.id(), span.map(InsertBlocks.BlockRange::rows).orElse(0L));
            }
        });
    }

    /** A shard is restored without the state. Only backfills and barriers write old versions after a checkpoint. */
    private boolean hasRestoredShard(CapturedTable table, Block known) {
        return !known.others().isEmpty()
                && !table.needsBackfill()
                && !table.rewrittenAfter(checkpointVersion)
                && blocks.resurrected(table.target().table(), known, checkpointVersion);
    }

    private void inspect(List<CapturedTable> due, BiConsumer<CapturedTable, Optional<InsertBlocks.BlockRange>> each) {
        if (due.isEmpty() || denied) {
            return;
        }
        try {
            Map<TableId, InsertBlocks.BlockRange> spans =
                    blocks.of(due.stream().map(CapturedTable::destination).collect(toSet()));
            due.forEach(table -> each.accept(table, Optional.ofNullable(spans.get(table.destination()))));
        } catch (Problem.Refusal lacking) {
            denied = true;
            status.warn("A restore of a replica table will go unnoticed. " + lacking.getMessage());
        }
    }

    private void remember(String uuid, @Nullable Block block, OffsetStore.Batch batch) {
        newest.compute(uuid, (same, old) -> block);
        batch.newestBlock(uuid, block);
    }

    private void recopy(CapturedTable table, String reason) {
        status.warn("Copying " + table.replica() + " again: " + reason + ".");
        table.recopy(reason);
        if (!table.schema().foreignKeys().isEmpty()) {
            // A cascade finds this table's children through its rows.
            tables.backfillDescendants(table, reason);
        }
    }

    private static boolean watched(CapturedTable table) {
        return table.bound() && !uuid(table).equals(NO_UUID);
    }

    private static String uuid(CapturedTable table) {
        ReplicaTable.Fingerprint fingerprint = table.fingerprint();
        return fingerprint == null ? NO_UUID : fingerprint.uuid();
    }
}
