package io.lockstep.engine.verify;

import io.lockstep.engine.VerifySession;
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
 * nothing for them from before the round until after it: a value that changes and changes back deceives no round.
 */
final class Recheck implements Consumer<HashBuckets.Suspect> {
    private static final int MOST_ROUNDS = 30;
    private static final int MOST_FRUITLESS_ROUNDS = 6;
    private static final int BATCH_KEYS = 10_000;
    private static final int BATCH_VALUES = 300_000;
    /** Without a key each round reads the whole table, and each suspect takes little memory. */
    private static final int BATCH_KEYLESS = 30_000;

    private static final long BATCH_KEY_BYTES = 4 << 20;
    private static final long SHOWN_BYTES = 4 << 20;

    private final TableComparison comparison;
    private final VerifySession.OpenTable subject;
    private final TableSchema shape;
    private final TableReportBuilder findings;
    private final RowHasher prints;
    private final int[] key;
    private final Map<Long, Row> suspects = new LinkedHashMap<>();
    private long keyBytes;

    /** One side's rows for a suspect. {@code row} is kept only while there is room. */
    private record Seen(long rows, long[] columns, @Nullable Row row) {
        static final Seen NONE = new Seen(0, new long[0], null);
    }

    Recheck(TableComparison comparison, TableReportBuilder findings) {
        this.comparison = comparison;
        this.subject = comparison.subject();
        this.shape = subject.schema();
        this.findings = findings;
        this.prints = comparison.fingerprints();
        this.key = shape.indexes(shape.key());
    }

    @Override
    public synchronized void accept(HashBuckets.Suspect suspect) {
        suspects.put(suspect.id(), suspect.key());
        keyBytes += suspect.key().weight();
        int most = shape.keyless()
                ? BATCH_KEYLESS
                : Math.min(BATCH_KEYS, BATCH_VALUES / shape.columns().size());
        if (suspects.size() >= most || keyBytes > BATCH_KEY_BYTES) {
            flush();
        }
    }

    /** Decides the suspects so far. */
    synchronized void flush() {
        Map<Long, Long> before = suspects.isEmpty() ? Map.of() : traces();
        int fruitless = 0;
        for (int round = 0; !suspects.isEmpty() && round < MOST_ROUNDS && fruitless < MOST_FRUITLESS_ROUNDS; round++) {
            int open = suspects.size();
            before = round(before);
            fruitless = suspects.size() < open ? 0 : fruitless + 1;
        }
        findings.undecided(suspects.size());
        suspects.clear();
        keyBytes = 0;
    }

    /** Gives the traces that the next round begins with. */
    private Map<Long, Long> round(Map<Long, Long> before) {
        Map<Long, Seen> source = gather(this::readSource);
        comparison.inspection().catchUp(subject);
        Map<Long, Seen> replica = gather(rows -> subject.replica().live(filter(), rows));
        // A row that came and went has left a tombstone. With none, its key is one that the look-ups cannot find.
        suspects.keySet()
                .removeIf(id -> (source.containsKey(id) || replica.containsKey(id) || before.containsKey(id))
                        && agree(source.getOrDefault(id, Seen.NONE), replica.getOrDefault(id, Seen.NONE)));
        if (suspects.isEmpty()) {
            return before;
        }
        Map<Long, Long> after = traces();
        comparison.inspection().requireUnchanged(subject);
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
        Consumer<Row> expected = row -> rows.accept(subject.replica().expected(row));
        if (shape.keyless()) {
            comparison.throttled(each -> subject.source().read(shape, TableReader.KeyRange.ALL, null, each), expected);
        } else {
            List<Row> keys =
                    suspects.values().stream().filter(one -> !one.hasNull()).toList();
            comparison.throttled(each -> subject.source().read(shape, shape.key(), keys, each), expected);
        }
    }

    private Map<Long, Seen> gather(Consumer<Consumer<Row>> read) {
        Map<Long, Seen> seen = new HashMap<>();
        long[] kept = {0};
        read.accept(row -> {
            long id = prints.of(shape.keyless() ? row : row.project(key));
            if (suspects.containsKey(id)) {
                kept[0] += row.weight();
                Seen one = new Seen(
                        1,
                        shape.keyless() ? Seen.NONE.columns() : prints.ofEach(row),
                        kept[0] <= SHOWN_BYTES || seen.isEmpty() ? row : null);
                seen.merge(id, one, (first, next) -> new Seen(first.rows() + 1, first.columns(), first.row()));
            }
        });
        return seen;
    }

    /** For each suspect, a number that every write to the replica changes. So may a merge, which costs a round. */
    private Map<Long, Long> traces() {
        Map<Long, Long> traces = new HashMap<>();
        subject.replica().stored(shape.keyless() ? shape.names() : shape.key(), filter(), (row, version) -> {
            long id = prints.of(row);
            if (suspects.containsKey(id)) {
                traces.merge(id, prints.of(new Row(version)), Long::sum);
            }
        });
        return traces;
    }

    private ReplicaRows.Filter filter() {
        return shape.keyless() ? ReplicaRows.Filter.ALL : subject.replica().withKeys(suspects.values());
    }

    private boolean agree(Seen source, Seen replica) {
        if (comparison.keepsExtras() && replica.rows() > source.rows() && (shape.keyless() || source.rows() == 0)) {
            return true;
        }
        return source.rows() == replica.rows() && Arrays.equals(source.columns(), replica.columns());
    }

    private void report(Row keyValues, Seen source, Seen replica, boolean stored) {
        Report.Kind kind = Report.Kind.VALUE_MISMATCH;
        if (replica.rows() > source.rows()) {
            kind = Report.Kind.EXTRA_IN_TARGET;
        } else if (replica.rows() < source.rows()) {
            kind = stored && !shape.keyless() ? Report.Kind.DELETE_MISMATCH : Report.Kind.MISSING_IN_TARGET;
        }
        List<Report.Cell> cells = new ArrayList<>();
        for (int i = 0; i < shape.columns().size(); i++) {
            if (shape.keyless()
                    || (kind == Report.Kind.VALUE_MISMATCH && source.columns()[i] != replica.columns()[i])) {
                cells.add(ReportValues.cell(shape.columns().get(i).name(), shown(source, i), shown(replica, i)));
            }
        }
        List<Column> keyColumns = shape.columns(shape.key());
        Map<String, String> named = new LinkedHashMap<>();
        for (int i = 0; i < key.length; i++) {
            named.put(shape.key().get(i), ReportValues.literal(keyColumns.get(i).type(), keyValues.get(i)));
        }
        findings.differs(
                new Report.Sample(kind, named, shape.keyless() ? Math.abs(source.rows() - replica.rows()) : 1, cells),
                shape.keyless() ? null : ReportValues.planKey(keyColumns, keyValues));
    }

    private @Nullable String shown(Seen side, int column) {
        Row row = side.row();
        return row == null || !comparison.request().showsValues()
                ? null
                : ReportValues.literal(shape.columns().get(column).type(), row.get(column));
    }
}
