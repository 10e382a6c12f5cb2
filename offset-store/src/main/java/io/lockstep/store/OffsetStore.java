package io.lockstep.store;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.Block;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lockstep's state in ClickHouse: checkpoint, version ceiling, tables and their backfills, journal, source state. */
public final class OffsetStore {
    private static final int FORMAT = 2;
    private static final String TABLE = "table/";
    private static final String DROPPED = "dropped/";
    private static final String LEFTOVER = "leftover/";
    private static final String SOURCE_STATE = "note/";
    private static final String PAST_CHECKPOINT = "watermark/";
    private static final String BLOCK = "block/";

    private final StateTable table;
    private final StateJson json = new StateJson();
    private final NavigableMap<String, String> entries;
    private boolean failed;

    /** Reads the state, and writes nothing. */
    public OffsetStore(ClickHouse clickHouse, Settings settings) {
        this.table = new StateTable(clickHouse, settings);
        this.entries = new TreeMap<>(table.read());
        int format = get(StateTable.FORMAT_KEY, Integer.class).orElse(FORMAT);
        // Format 2 only adds to format 1, and what is absent has a default.
        if (format < 1 || format > FORMAT) {
            throw new Problem.Refusal("The saved state has format " + format + ", and this Lockstep reads up to format "
                    + FORMAT + ". Run the release that wrote it, or a later one.");
        }
    }

    /** Makes this process the only one whose writes count. */
    public synchronized void claim() {
        entries.put(StateTable.FORMAT_KEY, json.write(FORMAT));
        entries.put("running", json.write(true));
        table.claim(entries);
    }

    /** The names of all pipelines that have state in the same table. */
    public List<String> pipelines() {
        return table.pipelines();
    }

    /** Deletes the pipeline's state for good. Nothing can be saved afterwards. */
    public synchronized void remove() {
        table.remove();
    }

    /** Rises with every claim. */
    public synchronized long epoch() {
        return table.epoch();
    }

    /** Whether the last leader never said that it had stopped. */
    public boolean running() {
        return get("running", Boolean.class).orElse(false);
    }

    public boolean paused() {
        return get("paused", Boolean.class).orElse(false);
    }

    public Optional<Checkpoint> checkpoint() {
        return get("checkpoint", Checkpoint.class);
    }

    public long ceiling() {
        return get("ceiling", Long.class).orElse(0L);
    }

    /** Of the checkpoint; empty in format 1. */
    public Optional<ReplayStart> replayStart() {
        return get("replay", ReplayStart.class);
    }

    /** No run has written the rows of more changes than this. */
    public long changeCeiling() {
        return get("replay.ceiling", Long.class).orElse(0L);
    }

    /** The steps of a plan that have not been seen to finish. */
    public List<Step> journal() {
        List<Step> steps = get("journal", Step[].class).map(List::of).orElse(List.of());
        return steps.subList(get("journal.done", Integer.class).orElse(0), steps.size());
    }

    public List<TableState> tables() {
        return List.copyOf(withPrefix(TABLE, TableState.class).values());
    }

    public List<DroppedTable> dropped() {
        return List.copyOf(withPrefix(DROPPED, DroppedTable.class).values());
    }

    public List<Leftover> leftovers() {
        return List.copyOf(withPrefix(LEFTOVER, Leftover.class).values());
    }

    public List<UnerasedTable> unerased() {
        return get("unerased", UnerasedTable[].class).map(List::of).orElse(List.of());
    }

    /** When deleted rows were last erased from every table, in epoch milliseconds. */
    public Optional<Long> erasedAt() {
        return get("erased", Long.class);
    }

    public Map<String, String> sourceState() {
        return withPrefix(SOURCE_STATE);
    }

    /** The source that the state belongs to; empty before the first checkpoint, and in format 1. */
    public Optional<SourceIdentity> source() {
        return get("source", SourceIdentity.class);
    }

    /** Whether an operator has ever put another source in the place of the first. */
    public boolean sourceReplaced() {
        return get("source.replaced", Boolean.class).orElse(false);
    }

    /** By slot. Slots are used again, since an erased key would stay in the table. */
    public Map<String, PastCheckpoint> pastCheckpoints() {
        return withPrefix(PAST_CHECKPOINT, PastCheckpoint.class);
    }

    public Optional<SuspectVersions> suspectVersions() {
        return get("suspect", SuspectVersions.class);
    }

    /** By the UUID of the table that held it. */
    public Map<String, Block> newestBlocks() {
        return withPrefix(BLOCK, Block.class);
    }

    /** Whether a save has failed, after which the caller's picture of the state is ahead of the saved one. */
    public synchronized boolean failed() {
        return failed;
    }

    public Batch batch() {
        return new Batch();
    }

    private <T> Map<String, T> withPrefix(String prefix, Class<T> type) {
        return withPrefix(prefix).entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, entry -> json.read(prefix + entry.getKey(), entry.getValue(), type)));
    }

    private synchronized Map<String, String> withPrefix(String prefix) {
        int last = prefix.length() - 1;
        String end = prefix.substring(0, last) + (char) (prefix.charAt(last) + 1);
        return entries.subMap(prefix, end).entrySet().stream()
                .collect(Collectors.toMap(entry -> entry.getKey().substring(prefix.length()), Map.Entry::getValue));
    }

    private synchronized <T> Optional<T> get(String key, Class<T> type) {
        return Optional.ofNullable(entries.get(key)).map(value -> json.read(key, value, type));
    }

    private synchronized void save(Map<String, String> written, Set<String> erased) {
        written.entrySet().removeIf(entry -> entry.getValue().equals(entries.get(entry.getKey())));
        erased.retainAll(entries.keySet());
        if (!written.isEmpty() || !erased.isEmpty()) {
            boolean failedBefore = failed;
            failed = true;
            table.write(written, erased);
            failed = failedBefore;
            entries.keySet().removeAll(erased);
            entries.putAll(written);
        }
    }

    /** Edits that are saved together or not at all. A later edit of an entry replaces an earlier one. */
    public final class Batch {
        private final Map<String, String> written = new HashMap<>();
        private final Set<String> erased = new HashSet<>();

        private Batch() {}

        public Batch checkpoint(Checkpoint checkpoint) {
            return put("checkpoint", json.write(checkpoint));
        }

        public Batch ceiling(long ceiling) {
            return put("ceiling", json.write(ceiling));
        }

        public Batch replayStart(ReplayStart start) {
            return put("replay", json.write(start));
        }

        public Batch changeCeiling(long changes) {
            return put("replay.ceiling", json.write(changes));
        }

        public Batch paused(boolean paused) {
            return put("paused", json.write(paused));
        }

        public Batch stopped() {
            return put("running", json.write(false));
        }

        public Batch journal(List<Step> steps) {
            return put("journal", json.write(steps)).journalDone(0);
        }

        public Batch journalDone(int steps) {
            return put("journal.done", json.write(steps));
        }

        public Batch table(TableState state) {
            return put(TABLE + quote(state.schema().id()), json.write(state));
        }

        public Batch forget(TableId table) {
            return erase(TABLE + quote(table));
        }

        public Batch dropped(TableId replica, @Nullable DroppedTable table) {
            return set(DROPPED + quote(replica), table);
        }

        public Batch leftover(TableId name, @Nullable Leftover table) {
            return set(LEFTOVER + quote(name), table);
        }

        public Batch unerased(Collection<UnerasedTable> tables) {
            return set("unerased", tables.isEmpty() ? null : tables);
        }

        public Batch erasedAt(long epochMillis) {
            return put("erased", json.write(epochMillis));
        }

        public Batch sourceState(SourceState edits) {
            edits.erased().forEach(key -> erase(SOURCE_STATE + key));
            edits.written().forEach((key, value) -> put(SOURCE_STATE + key, value));
            return this;
        }

        public Batch source(SourceIdentity source) {
            return put("source", json.write(source));
        }

        /** Forgets all that held for the old source alone. */
        public Batch replaceSource(SourceIdentity source) {
            Stream.of(SOURCE_STATE, PAST_CHECKPOINT)
                    .forEach(prefix -> withPrefix(prefix).keySet().forEach(key -> erase(prefix + key)));
            return erase("checkpoint").suspect(null).source(source).put("source.replaced", json.write(true));
        }

        public Batch pastCheckpoint(String slot, @Nullable PastCheckpoint checkpoint) {
            return set(PAST_CHECKPOINT + slot, checkpoint);
        }

        public Batch suspect(@Nullable SuspectVersions versions) {
            return set("suspect", versions);
        }

        public Batch newestBlock(String tableUuid, @Nullable Block block) {
            return set(BLOCK + tableUuid, block);
        }

        public void save() {
            OffsetStore.this.save(written, erased);
        }

        private Batch set(String key, @Nullable Object value) {
            return value == null ? erase(key) : put(key, json.write(value));
        }

        private Batch put(String key, String value) {
            erased.remove(key);
            written.put(key, value);
            return this;
        }

        private Batch erase(String key) {
            written.remove(key);
            erased.add(key);
            return this;
        }
    }
}
