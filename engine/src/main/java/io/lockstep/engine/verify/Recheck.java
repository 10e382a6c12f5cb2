package io.lockstep.engine.verify;

import io.lockstep.engine.VerifySession;
import io.lockstep.engine.compare.RowHasher;
import io.lockstep.model.Column;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.TableReader;
import io.lockstep.writer.rows.ReplicaRows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells true differences from rows that were merely changing. A round reads the suspects from the source, lets the
 * stream pass that moment, and reads them from the replica. Rows that still disagree differ only if the replica stored
 * nothing for them from before the round until after it, so a value that changes and changes back is never reported.
 */
final class Recheck implements Consumer<HashBuckets.Suspect> {
    private static final int MAX_ROUNDS = 30;
    private static final int MAX_FRUITLESS_ROUNDS = 6;
    private static final int BATCH_KEYS = 10_000;
    private static final int BATCH_VALUES = 300_000;
    /** Without a key each round reads the whole table, and each suspect takes little memory. */
    private static final int BATCH_KEYLESS = 30_000;

    private static final long BATCH_KEY_BYTES = 4 << 20;
    private static final long SHOWN_BYTES = 4 << 20;

    private final TableComparison comparison;
    private final TableComparison.Context context;
    private final VerifySession.OpenTable table;
    private final TableSchema schema;
    private final TableReportBuilder findings;
    private final RowHasher hashes;
    private final int[] key;
    private final Map<Long, Row> suspects = new LinkedHashMap<>();
    private long keyBytes;

    /** One side's rows for a suspect. {@code row} is kept only while there is room. */
    private record Seen(long rows, long[] columns, @Nullable Row row) {
        static final Seen NONE = new Seen(0, new long[0], null);
    }

    Recheck(
            TableComparison comparison,
            TableComparison.Context context,
            RowHasher hashes,
            TableReportBuilder findings) {
        this.context = context;
        this.comparison = comparison;
        this.table = comparison.table();
        this.schema = table.schema();
        this.findings = findings;
        this.hashes = hashes;
        this.key = schema.indexes(schema.key());
    }

    @Override
    public synchronized void accept(HashBuckets.Suspect suspect) {
        suspects.put(suspect.id(), suspect.key());
        keyBytes += suspect.key().weight();
        int most = schema.keyless()
                ? BATCH_KEYLESS
                : Math.min(BATCH_KEYS, BATCH_VALUES / schema.columns().size());
        if (suspects.size() >= most || keyBytes > BATCH_KEY_BYTES) {
            flush();
        }
    }

    /** Decides the suspects so far. */
    synchronized void flush() {
        Map<Long, Long> before = suspects.isEmpty() ? Map.of() : versionHashes();
        int fruitless = 0;
        for (int round = 0; !suspects.isEmpty() && round < MAX_ROUNDS && fruitless < MAX_FRUITLESS_ROUNDS; round++) {
            int open = suspects.size();
            before = round(before);
            fruitless = suspects.size() < open ? 0 : fruitless + 1;
        }
        findings.undecided(suspects.size());
        suspects.clear();
        keyBytes = 0;
    }

    /** Gives the version hashes that the next round begins with. */
    private Map<Long, Long> round(Map<Long, Long> before) {
        Map<Long, Seen> source = gather(this::readSource);
        context.session().catchUp(table);
        Map<Long, Seen> replica = gather(rows -> table.replica().live(filter(), rows));
        // A row that came and went has left a tombstone. With none, its key is one that the look-ups cannot find.
        suspects.keySet()
                .removeIf(id -> (source.containsKey(id) || replica.containsKey(id) || before.containsKey(id))
                        && agree(source.getOrDefault(id, Seen.NONE), replica.getOrDefault(id, Seen.NONE)));
        if (suspects.isEmpty()) {
            return before;
        }
        Map<Long, Long> after = versionHashes();
        context.session().requireUnchanged(table);
        for (long id : List.copyOf(suspects.keySet())) {
            Seen ours = source.getOrDefault(id, Seen.NONE);
            Seen theirs = replica.getOrDefault(id, Seen.NONE);
            if (Objects.equals(before.get(id), after.get(id)) && !agree(ours, theirs)) {
                report(Objects.requireNonNull(suspects.remove(id)), ours, theirs, after.containsKey(id));
            }
        }
        return after;
    }

    private void readSource(Consumer<Row> rows) {
        Consumer<Row> expected = row -> rows.accept(table.replica().expected(row));
        if (schema.keyless()) {
            comparison.throttled(
                    (counted, each) -> table.source().read(schema, TableReader.KeyRange.ALL, null, each), expected);
        } else {
            List<Row> keys =
                    suspects.values().stream().filter(one -> !one.hasNull()).toList();
            comparison.throttled(
                    (counted, each) -> table.source().read(schema, schema.key(), keys, counted, each), expected);
        }
    }

    private Map<Long, Seen> gather(Consumer<Consumer<Row>> read) {
        Map<Long, Seen> seen = new HashMap<>();
        long[] kept = {0};
        read.accept(row -> {
            long id = hashes.of(schema.keyless() ? row : row.project(key));
            if (suspects.containsKey(id)) {
                kept[0] += row.weight();
                Seen one = new Seen(
                        1,
                        schema.keyless() ? Seen.NONE.columns() : hashes.ofEach(row),
                        kept[0] <= SHOWN_BYTES || seen.isEmpty() ? row : null);
                seen.merge(id, one, (first, next) -> new Seen(first.rows() + 1, first.columns(), first.row()));
            }
        });
        return seen;
    }

    /** For each suspect, a hash of its stored versions. Every write changes it; so may a merge, at one more round. */
    private Map<Long, Long> versionHashes() {
        Map<Long, Long> versionHashes = new HashMap<>();
        table.replica().stored(schema.keyless() ? schema.names() : schema.key(), filter(), (row, version) -> {
            long id = hashes.of(row);
            if (suspects.containsKey(id)) {
                versionHashes.merge(id, hashes.of(new Row(version)), Long::sum);
            }
        });
        return versionHashes;
    }

    private ReplicaRows.Filter filter() {
        return schema.keyless() ? ReplicaRows.Filter.ALL : table.replica().withKeys(suspects.values());
    }

    private boolean agree(Seen source, Seen replica) {
        if (comparison.keepsExtras() && replica.rows() > source.rows() && (schema.keyless() || source.rows() == 0)) {
            return true;
        }
        return source.rows() == replica.rows() && Arrays.equals(source.columns(), replica.columns());
    }

    private void report(Row keyValues, Seen source, Seen replica, boolean stored) {
        Report.Kind kind = Report.Kind.VALUE_MISMATCH;
        if (replica.rows() > source.rows()) {
            kind = Report.Kind.EXTRA_IN_TARGET;
        } else if (replica.rows() < source.rows()) {
            kind = stored && !schema.keyless() ? Report.Kind.DELETE_MISMATCH : Report.Kind.MISSING_IN_TARGET;
        }
        List<Report.Cell> cells = new ArrayList<>();
        for (int i = 0; i < schema.columns().size(); i++) {
            if (schema.keyless()
                    || (kind == Report.Kind.VALUE_MISMATCH && source.columns()[i] != replica.columns()[i])) {
                cells.add(ReportValues.cell(schema.columns().get(i).name(), shown(source, i), shown(replica, i)));
            }
        }
        List<Column> keyColumns = schema.columns(schema.key());
        Map<String, String> named = new LinkedHashMap<>();
        for (int i = 0; i < key.length; i++) {
            named.put(
                    schema.key().get(i), ReportValues.literal(keyColumns.get(i).type(), keyValues.get(i)));
        }
        findings.differs(
                new Report.Sample(kind, named, schema.keyless() ? Math.abs(source.rows() - replica.rows()) : 1, cells),
                schema.keyless() ? null : ReportValues.planKey(keyColumns, keyValues));
    }

    private @Nullable String shown(Seen side, int column) {
        Row row = side.row();
        return row == null || !context.request().showsValues()
                ? null
                : ReportValues.literal(schema.columns().get(column).type(), row.get(column));
    }
}
