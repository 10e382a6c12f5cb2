package io.lockstep.source.shaping;

import io.lockstep.config.Settings;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.Transaction;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.TableReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A source's change stream, shaped. The changes of a table with no shaping pass as they are. */
final class ShapedStream implements ChangeStream {
    private static final Pattern STRING =
            Pattern.compile("'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"", Pattern.DOTALL);

    private final ShapeableSource source;
    private final ChangeStream stream;
    private final Lineages lineages;
    private final ShapedTables tables;
    private final ShapedReader reader;
    private final boolean loggedStatements;
    private final boolean wholeSuffices;
    private final Map<TableId, String> failing = new HashMap<>();

    ShapedStream(ShapeableSource source, ChangeStream stream, Settings settings, Lineages lineages) {
        this.source = source;
        this.wholeSuffices = settings.policies().wholeBackfillSuffices();
        this.stream = stream;
        this.lineages = lineages;
        this.tables = new ShapedTables(settings, lineages);
        this.reader = new ShapedReader(stream.reader(), tables::behind);
        this.loggedStatements = settings.source().kind() == SourceSettings.Kind.MYSQL;
    }

    @Override
    public List<Change> poll(Duration wait) {
        tables.forgetReplaced();
        List<Change> shaped = new ArrayList<>();
        stream.poll(wait).forEach(change -> shape(change, shaped));
        return shaped;
    }

    private void shape(Change change, List<Change> shaped) {
        if (change instanceof Change.Rows rows) {
            TableShape shape = tables.get(rows.table());
            if (shape.plain()) {
                shaped.add(rows);
            } else {
                shaped.addAll(new ShapedRows(shape, rows, tables.referencesTo(rows.table()))
                        .changes(keys -> refetch(shape, keys, rows.transaction(), List.of(), false)));
            }
        } else if (change instanceof Change.RequestRefetch request) {
            TableShape shape = tables.get(request.table());
            unseen(
                    shape,
                    shape.plain()
                            ? request
                            : refetch(
                                    shape,
                                    request.keys(),
                                    request.cause(),
                                    request.updates(),
                                    request.followedInFull()),
                    shaped);
        } else if (change instanceof Change.KeyUpdates keys
                && !tables.get(keys.table()).plain()) {
            tables.referencesTo(keys.table()).forEach(reference -> shaped.add(ShapedRows.cascadeTo(reference.child())));
        } else if (change instanceof Change.RequestBackfill request) {
            unseen(tables.get(request.table()), request, shaped);
        } else if (change instanceof Change.TableFailure failure) {
            unseen(tables.get(failure.table()), failure, shaped);
        } else if (change instanceof Change.TableList list) {
            List<TableSchema> schemas = tables.begin(list.tables());
            shaped.add(new Change.TableList(
                    schemas, list.position(), list.sourceState().and(lineages.takeEdits()), list.gap(), list.fork()));
            reportFailures(shaped);
        } else if (change instanceof Change.Barrier barrier
                && !barrier.changes().isEmpty()) {
            List<SchemaChange> changes = tables.follow(barrier.changes());
            changes.stream()
                    .filter(SchemaChange.Create.class::isInstance)
                    .forEach(create -> failing.remove(
                            ((SchemaChange.Create) create).schema().id()));
            SourceState edits =
                    source.withoutKeys(barrier.sourceState(), this::hidesKeys).and(lineages.takeEdits());
            shaped.add(new Change.Barrier(
                    changes, statement(barrier), barrier.committed(), barrier.position(), edits, barrier.logged()));
            reportFailures(shaped);
        } else if (change instanceof Change.Commit commit
                && !commit.sourceState().isEmpty()) {
            shaped.add(new Change.Commit(commit.position(), source.withoutKeys(commit.sourceState(), this::hidesKeys)));
        } else {
            shaped.add(change);
        }
    }

    /** A backfill of the whole table then stands in for them. Where that deletes no row, a filter's keys are needed. */
    private boolean hidesKeys(TableId table) {
        return tables.find(table)
                .filter(shape -> shape.schema().keyless()
                        || shape.masksAny(shape.schema().key())
                        || (shape.filter().isPresent() && wholeSuffices))
                .isPresent();
    }

    /** For a change whose rows the log lacks. They may be rows that the replica lacks too, and have children. */
    private void unseen(TableShape shape, Change change, List<Change> shaped) {
        if (shape.visible()) {
            shaped.add(change);
        }
        if (!shape.visible() || shape.filter().isPresent()) {
            tables.referencesTo(shape.source().id())
                    .forEach(reference -> shaped.add(ShapedRows.cascadeTo(reference.child())));
        }
    }

    private Change refetch(
            TableShape shape,
            List<Row> keys,
            @Nullable Transaction cause,
            List<RowChange.Update> updates,
            boolean followedInFull) {
        TableId table = shape.source().id();
        // The replica has an unchanged value with its mask, but not the row that comes to pass a filter.
        List<RowChange.Update> completable =
                shape.filter().isPresent() || shape.problem().isPresent() ? List.of() : updates;
        List<RowChange.Update> masked = completable.stream()
                .map(update -> new RowChange.Update(shape.apply(update.before()), shape.apply(update.after())))
                .toList();
        return shape.schema().keyless()
                ? new Change.RequestBackfill(table, "the log lacks values of its rows")
                : new Change.RequestRefetch(table, reader.mask(shape, keys), cause, masked, followedInFull);
    }

    /** A masked column's default is one of its clear values, and a statement goes to the log and the audit table. */
    private String statement(Change.Barrier barrier) {
        boolean masked = loggedStatements
                && barrier.changes().stream()
                        .anyMatch(change -> (change instanceof SchemaChange.Alter alter
                                        && isMasked(alter.schema().id()))
                                || (change instanceof SchemaChange.Create create
                                        && isMasked(create.schema().id())));
        return masked ? STRING.matcher(barrier.statement()).replaceAll("'?'") : barrier.statement();
    }

    private boolean isMasked(TableId table) {
        return !lineages.of(table).maskedAs().isEmpty();
    }

    private void reportFailures(List<Change> shaped) {
        Map<TableId, String> before = Map.copyOf(failing);
        failing.clear();
        for (TableShape shape : tables.all()) {
            shape.problem().filter(any -> shape.visible()).ifPresent(problem -> {
                TableId table = shape.source().id();
                failing.put(table, problem);
                if (!problem.equals(before.get(table))) {
                    shaped.add(new Change.TableFailure(table, problem, true));
                }
            });
        }
    }

    @Override
    public void wake() {
        stream.wake();
    }

    @Override
    public void requestWatermark(long token) {
        stream.requestWatermark(token);
    }

    @Override
    public void acknowledge(Position saved) {
        stream.acknowledge(saved);
    }

    @Override
    public SourceIdentity identity() {
        return stream.identity();
    }

    @Override
    public TableReader reader() {
        return reader;
    }

    @Override
    public void close() {
        stream.close();
    }
}
