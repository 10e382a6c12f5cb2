package io.lockstep.engine.verify;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Policies;
import io.lockstep.config.Settings;
import io.lockstep.engine.ComparedTables;
import io.lockstep.engine.VerifySession;
import io.lockstep.engine.backfill.ReadConcurrency;
import io.lockstep.engine.backfill.Throttle;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.TableReader;
import io.lockstep.store.TableState;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaReader;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.table.TableOwnership;
import io.lockstep.writer.type.ClickHouseDialect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * The tables that the Kafka Connect sink writes, and their source. No watermark travels through Kafka, so the sink counts
 * as caught up once a table has a newer version than the moment in question, or has got none for some seconds.
 */
final class SinkTables implements ComparedTables {
    private static final Duration QUIET = Duration.ofSeconds(5);
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(2);

    private final Settings settings;
    private final Source.Reading source;
    private final ClickHouse clickHouse;
    private final ClickHouseDialect dialect;
    private final ReplicaCatalog catalog;
    private final TableOwnership ownership;
    private final Throttle throttle;
    private final ReadConcurrency concurrency = new ReadConcurrency();
    private final Map<TableId, TableSchema> written = new LinkedHashMap<>();
    private final List<Source.TableSurvey> survey = new ArrayList<>();

    SinkTables(Settings settings, Source.Reading source, ClickHouse clickHouse) {
        this.settings = settings;
        this.source = source;
        this.clickHouse = clickHouse;
        this.dialect = clickHouse.dialect(settings.layout());
        this.catalog = new ReplicaCatalog(clickHouse);
        this.ownership = TableOwnership.ofSink(settings);
        this.throttle = new Throttle(settings.tuning().copyRowsPerSecond());
        Set<TableId> replicas = Set.copyOf(ownership.tables(clickHouse));
        for (TableSchema table : source.tables()) {
            if (replicas.contains(replicaOf(table.id()))) {
                written.put(table.id(), table);
            }
            // The sink makes a table at its first row.
            if (written.containsKey(table.id()) || hasRows(table)) {
                TableReader.Size size = source.reader().estimate(table);
                survey.add(new Source.TableSurvey(table, size.rows(), size.bytes(), List.of()));
            }
        }
    }

    @Override
    public Settings settings() {
        return settings;
    }

    @Override
    public List<Source.TableSurvey> survey() {
        return survey;
    }

    @Override
    public List<TableId> tables(List<String> names) {
        return names.isEmpty()
                ? List.copyOf(written.keySet())
                : names.stream().map(this::named).distinct().toList();
    }

    @Override
    public String whyNotReplicated() {
        return "the sink has written no such table; if Debezium is not meant to capture it, put it in table.exclude.list";
    }

    @Override
    public Optional<String> reconcile(TableId id) {
        return Optional.empty();
    }

    @Override
    public VerifySession.OpenTable open(TableId id) {
        TableSchema schema = requireNonNull(written.get(id));
        ReplicaTable table = catalog.describeOwn(replicaOf(id), ownership)
                .orElseThrow(() -> new Problem.Refusal(id + " was dropped or renamed meanwhile."));
        if (schema.keyless()) {
            throw new Problem.Refusal(id + " has no key by which to compare the sink's rows. Give it a primary key.");
        }
        if (!TargetTable.hasColumns(schema, table, dialect)) {
            List<String> missing = schema.names().stream()
                    .filter(name -> table.column(name).isEmpty())
                    .toList();
            throw new Problem.Refusal(
                    "ClickHouse's " + table.name() + " lacks the columns " + missing + ". The sink adds one"
                            + " with the table's next change. Put those that Debezium leaves out in column.exclude.list.");
        }
        TargetTable target = new TargetTable(schema, table, dialect, null);
        boolean clamps = settings.policies().onUnfitValue() == Policies.OnUnfitValue.NEAREST;
        // Debezium drops those zeros.
        ReplicaReader replica = new ReplicaReader(
                clickHouse, dialect, target, clamps, name -> source.fractional().test(id, name));
        return new VerifySession.OpenTable(target, source.reader(), replica, throttle, concurrency, 0);
    }

    @Override
    public void catchUp(VerifySession.OpenTable table) {
        long now = RowMetadata.FIRST_OF_SINK + TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis());
        long deadline = System.nanoTime() + LONGEST_WAIT.toNanos();
        long highest = catalog.highestVersion(table.target().table(), -1L);
        // Even a newer version is followed by one more wait, for the other partitions.
        for (long before = -1; highest != before && before < now; ) {
            if (System.nanoTime() - deadline > 0) {
                throw new Problem.Refusal(
                        "The sink is behind on " + table.schema().id() + ". Verify when it has caught up.");
            }
            Threads.sleep(QUIET);
            before = highest;
            highest = catalog.highestVersion(table.target().table(), -1L);
        }
        requireUnchanged(table);
    }

    @Override
    public void catchUpAfterScan(VerifySession.OpenTable table) {
        requireUnchanged(table);
    }

    @Override
    public void requireUnchanged(VerifySession.OpenTable table) {
        TableId id = table.schema().id();
        if (!open(id).target().table().equals(table.target().table())) {
            throw new Problem.SchemaChanged(id + " was altered while it was compared.", null);
        }
    }

    /** The sink has no status. */
    @Override
    public void recordResult(TableId id, TableState.LastVerification result) {}

    @Override
    public void save() {}

    private TableId replicaOf(TableId id) {
        return settings.naming().replicaOf(id);
    }

    private boolean hasRows(TableSchema table) {
        boolean[] found = {table.keyless() || source.reader().split(table, null, 1) != null};
        if (!found[0]) {
            source.reader().read(table, TableReader.KeyRange.ALL, null, row -> found[0] = true);
        }
        return found[0];
    }

    private TableId named(String name) {
        List<TableId> found = written.keySet().stream()
                .filter(id -> List.of(id.toString(), id.name(), replicaOf(id).toString())
                        .contains(name))
                .toList();
        if (found.size() != 1) {
            throw new Problem.Refusal((found.isEmpty() ? "No" : "More than one") + " table of the sink is named " + name
                    + ". Name it with its database or schema.");
        }
        return found.get(0);
    }
}
