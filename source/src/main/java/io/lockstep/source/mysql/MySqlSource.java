package io.lockstep.source.mysql;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.Settings;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.model.Finding;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.SourceMonitor;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.common.SessionLock;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.connection.MySqlQuote;
import io.lockstep.source.mysql.read.MySqlReader;
import io.lockstep.source.mysql.schema.MySqlState;
import io.lockstep.source.mysql.schema.SchemaHistory;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.MySqlInstance;
import io.lockstep.source.mysql.server.ReplicationRole;
import io.lockstep.source.mysql.stream.BinlogStart;
import io.lockstep.source.mysql.stream.MySqlChangeStream;
import io.lockstep.source.mysql.stream.SavedXaKeys;
import io.lockstep.source.shaping.ShapeableSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link Source} for MySQL, which follows the binary log. */
public final class MySqlSource implements ShapeableSource {
    private static final Logger LOG = LoggerFactory.getLogger(MySqlSource.class);

    private final Settings settings;
    private final PrimaryFinder primary;
    private final Set<Finding> logged = ConcurrentHashMap.newKeySet();
    /** Some gaps show only when the log is read, so the next stream is told of them. */
    private final AtomicReference<@Nullable String> knownGap = new AtomicReference<>();

    public MySqlSource(Settings settings) {
        this.settings = settings;
        this.primary = new PrimaryFinder(settings.source(), ReplicationRole::rank);
    }

    @Override
    public List<Finding> check() {
        try (MySqlInstance mysql = connect()) {
            List<Finding> ofTables = new ArrayList<>();
            List<Finding> ofServer = MySqlPreflight.run(mysql, ofTables::add);
            return Stream.concat(ofServer.stream(), ofTables.stream()).toList();
        }
    }

    @Override
    public List<TableSurvey> survey() {
        try (MySqlInstance mysql = connect()) {
            return MySqlSurvey.run(mysql);
        }
    }

    @Override
    public Reading read() {
        MySqlInstance mysql = connect();
        return mysql.server().handOver(() -> {
            SchemaHistory history = new SchemaHistory(new MySqlState(Map.of()), mysql.binlogs());
            List<TableSchema> tables =
                    MySqlSurvey.run(mysql).stream().map(TableSurvey::schema).toList();
            history.adopt(new MySqlSchema(mysql.catalog().tables(), Map.of()));
            BiPredicate<TableId, String> times =
                    (table, name) -> Optional.ofNullable(history.tables().get(table))
                            .flatMap(definition -> definition.column(name))
                            .filter(column -> column.dataType().equals("time"))
                            .isPresent();
            return new Reading(tables, times, new MySqlReader(mysql, history), mysql::close);
        });
    }

    @Override
    public void tryCondition(TableId table, String condition) {
        try (MySqlConnections server = new MySqlConnections(primary.find())) {
            server.rows("SELECT 1 FROM " + MySqlQuote.table(table) + " WHERE (" + condition + ") LIMIT 0");
        }
    }

    @Override
    public SourceState withoutKeys(SourceState edits, Predicate<TableId> tables) {
        return SavedXaKeys.without(edits, tables);
    }

    @Override
    public Optional<Lease> tryLock() {
        return SessionLock.tryLock(new MySqlConnections(primary.find()), settings.name());
    }

    @Override
    public ChangeStream open(StreamStart start) {
        MySqlInstance mysql = connect();
        boolean skipDdl = start instanceof StreamStart.Resume resume && resume.skipDdl();
        return mysql.server().handOver(() -> {
            requireSuitable(mysql);
            BinlogStart found = BinlogStart.find(mysql, start, knownGap.getAndSet(null), settings.policies());
            return new MySqlChangeStream(settings, primary, mysql, found, skipDdl, knownGap::set);
        });
    }

    private MySqlInstance connect() {
        return MySqlInstance.connect(settings, primary.find());
    }

    private void requireSuitable(MySqlInstance mysql) {
        List<Finding> findings = MySqlPreflight.run(mysql, this::warnOnce);
        String errors = findings.stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .map(Finding::toString)
                .collect(joining("\n"));
        if (!errors.isEmpty()) {
            throw new Problem.Refusal(errors);
        }
        findings.forEach(this::warnOnce);
    }

    private void warnOnce(Finding finding) {
        if (logged.add(finding)) {
            LOG.warn("{}", finding);
        }
    }

    @Override
    public Jump locate(Map<String, String> request, @Nullable Position current) {
        BinlogPosition wanted = BinlogPosition.load(request);
        try (MySqlInstance mysql = connect()) {
            BinlogPosition found = mysql.binlogs().locate(wanted);
            boolean skips =
                    current != null && !BinlogPosition.load(current.fields()).covers(found);
            return new Jump(found.save(), skips);
        }
    }

    /** Lockstep creates nothing on MySQL. */
    @Override
    public List<String> teardown(Map<String, String> sourceState) {
        return List.of();
    }

    @Override
    public SourceIdentity identify() {
        try (MySqlInstance mysql = connect()) {
            try {
                return mysql.identity();
            } catch (Problem.Refusal lacking) {
                // The preflight check names every missing grant, with its fix.
                requireSuitable(mysql);
                throw lacking;
            }
        }
    }

    @Override
    public Set<String> idsIn(Position position) {
        return BinlogPosition.load(position.fields()).serverUuids();
    }

    /** MySQL frees its log by age, whoever reads it. */
    @Override
    public SourceMonitor monitor() {
        return OptionalLong::empty;
    }
}
