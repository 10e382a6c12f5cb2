package io.lockstep.source.mysql.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.lockstep.ddl.parse.ShownForeignKeys;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.connection.MySqlQuote;
import io.lockstep.source.mysql.server.BinlogPosition.BinlogFile;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * MariaDB. Each of its GTID domains is one sequence of transactions, whichever servers wrote them, so a server that has
 * one of them has all earlier ones of that domain. Nothing here needs a grant beyond those for reading the binlog.
 */
record MariaDbDialect(MySqlConnections server, ServerVariables variables) implements ServerDialect {
    private static final String CREATED = "created";
    private static final String APPLIED = "gtid_slave_pos";
    private static final int GTID_LIST_EVENTS = 3;

    /**
     * MariaDB has no UUID, and most servers have the id 1. So one is made from the id and the time at which the data
     * directory was made. Of the system tables, this one keeps its time through upgrades and physical backups.
     */
    static Map<String, String> identify(MySqlConnections server, String serverId) {
        String created = server.value(
                "SELECT MAX(CREATE_TIME) FROM information_schema.TABLES WHERE TABLE_SCHEMA = 'mysql' AND TABLE_NAME = 'global_priv'");
        return Map.of(
                CREATED,
                created,
                APPLIED,
                server.value("SELECT @@global." + APPLIED),
                "server_uuid",
                UUID.nameUUIDFromBytes((serverId + " " + created).getBytes(UTF_8))
                        .toString());
    }

    @Override
    public BinlogPosition end() {
        Gtids earlier = logged();
        return status().with(earlier);
    }

    private BinlogPosition status() {
        List<String> status = server.rows(variables.logStatusQuery()).get(0);
        return new BinlogPosition(
                BinlogFile.of(variables.uuid(), status.get(0)), Long.parseLong(status.get(1)), null, "");
    }

    private Gtids logged() {
        return Gtids.parse(server.value("SELECT @@global.gtid_binlog_state"));
    }

    /** What it has as a replica, logged or not. */
    private Gtids applied() {
        return Gtids.parse(server.value("SELECT @@global." + APPLIED));
    }

    private Gtids executed() {
        return applied().with(logged());
    }

    @Override
    public boolean awaitExecuted(Gtids gtids) {
        if (gtids.hasDomains() && !channels().isEmpty() && !executedOf(gtids).contains(gtids)) {
            server.value(
                    "SELECT MASTER_GTID_WAIT(?, " + CATCH_UP_SECONDS + ")",
                    gtids.lastOfEachDomain().toString());
        }
        return executedOf(gtids).contains(gtids);
    }

    /** A server that was made from a backup does not know who wrote a domain's earlier transactions. */
    @Override
    public Gtids executedOf(Gtids gtids) {
        Gtids common = gtids.common(executed());
        return common.with(gtids.before(common));
    }

    /**
     * The start of the last file that has only these transactions before it. The stream passes over those that it has
     * seen, since the server, asked for a GTID that it lacks, would go on from a later one in silence.
     */
    @Override
    public Optional<BinlogPosition> after(Gtids gtids) {
        Gtids applied = applied();
        if (!gtids.reaches(applied.without(logged()))) {
            return Optional.empty();
        }
        List<List<String>> files = new ArrayList<>(server.rows("SHOW BINARY LOGS"));
        Collections.reverse(files);
        return files.stream()
                .map(file -> file.get(0))
                .filter(name -> gtids.reaches(loggedBefore(name)))
                .findFirst()
                .map(name -> new BinlogPosition(BinlogFile.of("", name), BinlogPosition.FIRST_OFFSET, gtids, ""));
    }

    private Gtids loggedBefore(String file) {
        return server.rows("SHOW BINLOG EVENTS IN ? LIMIT " + GTID_LIST_EVENTS, file).stream()
                .filter(event -> event.get(2).equals("Gtid_list"))
                .map(event -> Gtids.parse(event.get(5)))
                .findFirst()
                .orElseGet(this::logged);
    }

    @Override
    public void awaitCommitted(long place, @Nullable Gtids gtids) {
        CommitPoll.until(
                server,
                () -> new HashSet<>(committedPlace() > place ? Set.of() : Set.of("its last logged transaction")),
                any -> true);
        // XA COMMIT reaches the engine only after that position has moved, and its transaction is listed until then.
        long deadline = System.nanoTime() + CommitPoll.FALLBACK_WAIT.toNanos();
        CommitPoll.until(server, () -> System.nanoTime() - deadline < 0 ? prepared() : new HashSet<>(), any -> true);
    }

    @Override
    public void awaitLogged() {
        awaitCommitted(status().place() - 1, null);
    }

    /** The place up to which a snapshot that began now would hold the log's transactions. */
    private long committedPlace() {
        Map<String, String> status = server.rows("SHOW STATUS LIKE 'Binlog_snapshot%'").stream()
                .collect(toMap(row -> row.get(0), row -> row.get(1)));
        return BinlogFile.of("", requireNonNull(status.get("Binlog_snapshot_file")))
                .place(Long.parseLong(requireNonNull(status.get("Binlog_snapshot_position"))));
    }

    private Set<String> prepared() {
        return server.rows("XA RECOVER FORMAT = 'SQL'").stream()
                .map(row -> row.get(3))
                .collect(Collectors.toCollection(HashSet::new));
    }

    /** Their details need a further grant. */
    @Override
    public List<ReplicationRole.Channel> channels() {
        boolean running = !server.rows("SHOW GLOBAL STATUS LIKE 'Slaves_running'")
                .get(0)
                .get(1)
                .equals("0");
        return running ? List.of(new ReplicationRole.Channel("", true, false)) : List.of();
    }

    /** Of two servers that both take writes, the one that took over last has more of what others wrote. */
    @Override
    public long rank() {
        Gtids inherited = fromOthers(executed());
        return PrimaryFinder.rank(
                inherited.size() > 0 ? 2 : 1, inherited.lastOfEachDomain().size());
    }

    /** The servers of a cluster have different ids, so another one with this server's own id is no relative. */
    @Override
    public Set<String> clusterIds() {
        String own = "server_id " + variables.get("server_id");
        Set<String> ids = new HashSet<>();
        fromOthers(executed()).writers().forEach(id -> ids.add("server_id " + id));
        ids.add(variables.get(CREATED).isEmpty() ? own : SourceIdentity.knownToOthersAs(own));
        return ids;
    }

    @Override
    public Gtids appliedFromOthers() {
        return fromOthers(Gtids.parse(variables.get(APPLIED)));
    }

    private Gtids fromOthers(Gtids gtids) {
        return gtids.writtenByOthers(variables.get("server_id"));
    }

    /** A replica logs nothing of what it applies unless it is told to. The next run refuses that, or finds the gap. */
    @Override
    public void requireUnchanged() {
        if (!variables.logsApplied()
                && !(channels().isEmpty() && appliedFromOthers().contains(fromOthers(applied())))) {
            throw new Problem.Outage(server + " has become a replica.", null);
        }
    }

    /** The catalog shows rules only to a user who may change the table. SET DEFAULT stands for one that is not known. */
    @Override
    public List<List<String>> hiddenRules(TableId table, Set<String> names) {
        try {
            String shown = server.rows("SHOW CREATE TABLE " + MySqlQuote.table(table))
                    .get(0)
                    .get(1);
            return ShownForeignKeys.in(shown, variables.defaultSession(table.namespace())).stream()
                    .map(key -> List.of(
                            key.name(), key.onDelete().name(), key.onUpdate().name()))
                    .toList();
        } catch (Problem.SchemaChanged | Problem.Refusal goneOrDenied) {
            return names.stream()
                    .map(name -> List.of(name, "SET DEFAULT", "SET DEFAULT"))
                    .toList();
        }
    }
}
