package io.lockstep.store;

import static io.lockstep.writer.Sql.quote;

import io.lockstep.config.Settings;
import io.lockstep.model.Notes;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.ClickHouse;
import io.lockstep.writer.Step;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Lockstep's state in ClickHouse: position, version ceiling, tables with their debts, journal, the source's notes. */
public final class OffsetStore {
    private static final int FORMAT = 1;
    private static final String TABLE = "table/";
    private static final String NOTE = "note/";

    private final StateTable table;
    private final StateJson json = new StateJson();
    private final Map<String, String> entries;

    /** Reads the state, and writes nothing. */
    public OffsetStore(ClickHouse clickHouse, Settings settings) {
        this.table = new StateTable(clickHouse, settings);
        this.entries = table.read();
        int format = get("format", Integer.class).orElse(FORMAT);
        if (format != FORMAT) {
            throw new Problem.Refusal("The saved state has format " + format + ", and this Lockstep reads format "
                    + FORMAT + ". Run the release that wrote it, or a later one.");
        }
    }

    /** Makes this process the only one whose writes count. */
    public synchronized void claim() {
        entries.put("format", json.write(FORMAT));
        entries.put("running", json.write(true));
        table.claim(entries);
    }

    /** Rises with every claim. */
    public synchronized long epoch() {
        return table.epoch();
    }

    /** Whether the last owner never said that it had stopped. */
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

    /** The steps of a plan that have not been seen to finish. */
    public List<Step> journal() {
        List<Step> steps = get("journal", Step[].class).map(List::of).orElse(List.of());
        return steps.subList(get("journal.done", Integer.class).orElse(0), steps.size());
    }

    public List<TableState> tables() {
        return withPrefix(TABLE).entrySet().stream()
                .map(entry -> json.read(TABLE + entry.getKey(), entry.getValue(), TableState.class))
                .toList();
    }

    public Map<String, String> notes() {
        return withPrefix(NOTE);
    }

    public Batch batch() {
        return new Batch();
    }

    private synchronized Map<String, String> withPrefix(String prefix) {
        return entries.entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(prefix))
                .collect(Collectors.toMap(entry -> entry.getKey().substring(prefix.length()), Map.Entry::getValue));
    }

    private synchronized <T> Optional<T> get(String key, Class<T> type) {
        return Optional.ofNullable(entries.get(key)).map(value -> json.read(key, value, type));
    }

    private synchronized void save(Map<String, String> written, Set<String> erased) {
        written.entrySet().removeIf(entry -> entry.getValue().equals(entries.get(entry.getKey())));
        erased.retainAll(entries.keySet());
        if (!written.isEmpty() || !erased.isEmpty()) {
            table.write(written, erased);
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
            return put(TABLE + quote(state.shape().id()), json.write(state));
        }

        public Batch forget(TableId table) {
            return erase(TABLE + quote(table));
        }

        public Batch notes(Notes notes) {
            notes.erased().forEach(key -> erase(NOTE + key));
            notes.written().forEach((key, value) -> put(NOTE + key, value));
            return this;
        }

        public void save() {
            OffsetStore.this.save(written, erased);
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
