package io.lockstep.writer.client;

import static io.lockstep.writer.sql.Sql.literal;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.DataStreamWriter;
import com.clickhouse.client.api.ServerException;
import com.clickhouse.client.api.insert.InsertSettings;
import com.clickhouse.client.api.query.QueryResponse;
import com.clickhouse.client.api.query.QuerySettings;
import com.clickhouse.data.ClickHouseFormat;
import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.Layout;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Backoff;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.concurrent.Watchdog;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.StatementHead;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ReplicaColumn;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ClickHouse client. A call succeeds or throws an outage, a refusal or a rejection; the caller retries. */
public final class ClickHouse implements AutoCloseable {
    /** No socket timeout: the watchdog ends a wait. */
    private static final int LONGEST_WAIT_MILLIS = Integer.MAX_VALUE;

    private static final int MAX_QUORUM_WAITS = 6;
    private static final ClickHouseFormat TYPED_ROWS = ClickHouseFormat.RowBinaryWithNamesAndTypes;

    private final ClickHouseSettings settings;
    private final String queryIdPrefix;
    private final Runnable fence;
    private final HttpPool pool;
    private final PinnedSettings pinned;
    private final LateInserts late;
    private final Map<TableId, CompletableFuture<?>> quorumInserts = new ConcurrentHashMap<>();
    private final String session;
    private final @Nullable Shards shards;
    private final AtomicLong requests = new AtomicLong();
    private volatile ReplicaSet replicas = new ReplicaSet(null, false);

    /** For a process that leads no pipeline. */
    public ClickHouse(ClickHouseSettings settings) {
        this(settings, "lockstep-reader", () -> {});
    }

    /**
     * @param queryIdPrefix starts every query id, so that the next leader can kill this process's queries
     * @param fence runs before every request, and throws unless this process may still write
     */
    public ClickHouse(ClickHouseSettings settings, String queryIdPrefix, Runnable fence) {
        this(settings, queryIdPrefix + ":", fence, UUID.randomUUID().toString());
    }

    private ClickHouse(ClickHouseSettings settings, String queryIdPrefix, Runnable fence, String session) {
        this.settings = settings;
        this.queryIdPrefix = queryIdPrefix;
        this.session = session;
        this.shards = settings.shards() == null ? null : new Shards(this, settings, settings.shards());
        this.fence = fence;
        this.pinned = new PinnedSettings(settings);
        try {
            this.pool = new HttpPool(settings);
        } catch (RuntimeException failure) {
            throw ClickHouseErrors.explain(settings, "the connection", failure);
        }
        try {
            List<String> facts = new ArrayList<>();
            String sql = "SELECT toUnixTimestamp64Micro(now64(6)), countIf(name = 'cloud_mode' AND value = '1')";
            send(textQuery(sql + " FROM system.settings", row -> facts.addAll(texts(row))), () -> {});
            this.late = new LateInserts(Long.parseLong(facts.get(0)));
            this.replicas = new ReplicaSet(settings.cluster(), facts.get(1).equals("1"));
        } catch (RuntimeException failure) {
            pool.close();
            throw failure;
        }
    }

    /** Runs a statement that changes something. */
    public void execute(String sql) {
        execute(sql, Duration.ZERO);
    }

    /** ClickHouse ends DDL that takes longer than {@code limit}, unless that is zero. */
    void execute(String sql, Duration limit) {
        StatementHead head = StatementHead.of(sql).orElse(null);
        if (head == null) {
            send(statement(sql), fence);
        } else if (head.verb().equals("INSERT")) {
            write(head.tables().get(0), statement(sql));
        } else if (shards != null) {
            new ShardedTables(shards).execute(late.guard(head, this), limit);
        } else {
            String database = head.tables().get(0).namespace();
            boolean distributesItself = !head.onCluster().isEmpty()
                    && databases("'Replicated', 'Shared'").contains(database);
            run(late.guard(head, this).sql(distributesItself), limit);
        }
    }

    /** Sends DDL to this server as it is. */
    void run(String sql, Duration limit) {
        Request request = statement(sql);
        request.settings().put("max_execution_time", Long.toString(limit.toSeconds()));
        send(request, fence);
    }

    /** Empty unless replica tables are sharded. */
    public Optional<Shards> shards() {
        return Optional.ofNullable(shards);
    }

    /** This one, and then each shard that is another. */
    public List<ClickHouse> servers() {
        Stream<Shards.Shard> others = shards().stream().flatMap(cluster -> cluster.all().stream());
        return Stream.concat(Stream.of(this), others.map(Shards.Shard::server))
                .distinct()
                .toList();
    }

    /** To a shard, behind the same fence. */
    ClickHouse connect(ClickHouseSettings shard) {
        return new ClickHouse(shard, queryIdPrefix, fence, session + "@" + shard);
    }

    /** Asks the server for its time zone, its range of years and its version. */
    public ClickHouseDialect dialect(Layout layout) {
        return ClickHouseDialect.of(rows(ClickHouseDialect.QUERY).get(0), shards != null, layout);
    }

    /** A small result as text. NULL is the empty string. */
    public List<List<String>> rows(String sql) {
        List<List<String>> rows = new ArrayList<>();
        scan(sql, row -> rows.add(texts(row)));
        return rows;
    }

    public String value(String sql) {
        return rows(sql).get(0).get(0);
    }

    /** The first column of a small result. */
    public List<String> column(String sql) {
        return rows(sql).stream().map(row -> row.get(0)).toList();
    }

    public boolean hasRows(String sql) {
        return !rows(sql).isEmpty();
    }

    /** Streams a result of any size, each value as the bytes of ClickHouse's text for it. */
    public void scan(String sql, Consumer<List<byte @Nullable []>> rows) {
        send(textQuery(sql, rows), fence);
    }

    /** Streams RowBinary with its header. ClickHouse sends it as it goes, and does not first store a whole table. */
    public <T> void stream(String sql, Consumer<T> rows, ResultParser<T> parser) {
        Request request = query(sql, TYPED_ROWS, rows, parser);
        request.settings().put("wait_end_of_query", "0");
        send(request, fence);
    }

    /**
     * Inserts RowBinary rows. The columns' types go along, so that a table that was altered meanwhile refuses the bytes
     * instead of misreading them. A repeated {@code token} inserts nothing.
     */
    public void insert(TableId table, List<ReplicaColumn> columns, String token, Body body) {
        insert(table, columns, null, token, body);
    }

    /** The same, but only of the rows that meet a SQL condition, if there is one. */
    public void insert(
            TableId table, List<ReplicaColumn> columns, @Nullable String condition, String token, Body body) {
        TypedRows rows = new TypedRows(columns);
        insertAs(TYPED_ROWS.name(), table, rows.into(table, condition), token, out -> {
            rows.header().writeTo(out);
            body.writeTo(out);
        });
    }

    /** Inserts data in one of ClickHouse's formats. {@code into} is the SQL between INSERT INTO and FORMAT. */
    public void insertAs(String format, TableId table, String into, String token, Body body) {
        Sender sender = (client, attempt, wait) -> {
            InsertSettings insert = new InsertSettings().setQueryId(attempt.id).setDeduplicationToken(token);
            insert.compressClientRequest(settings.compress()).setOption("socket_timeout", LONGEST_WAIT_MILLIS);
            attempt.settings.forEach(insert::serverSetting);
            DataStreamWriter data = out -> {
                body.writeTo(HttpPool.watched(out, wait));
                wait.resume();
                out.close();
            };
            client.insert(into, List.of(), data, ClickHouseFormat.valueOf(format), insert)
                    .get()
                    .close();
        };
        write(table, new Request(ClickHouseErrors.INSERT + table, PinnedSettings.ofInsert(format), sender));
    }

    /** Says that this pipeline has run before, so that an earlier connection's inserts may still be on their way. */
    public void expectLateInserts() {
        late.expect();
    }

    /** Kills the queries that an earlier leader, or an earlier connection of this one, left running. */
    public void endEarlierQueries() {
        String earlier = "NOT startsWith(initial_query_id, " + literal(queryIdPrefix + session) + ")";
        servers().forEach(server -> server.kill(earlier));
    }

    /** No insert that was sent before this call lands in the table after it. */
    public void refuseLateInserts(TableId table) {
        if (late.expected()) {
            String cluster = settings.cluster();
            late.refuseEarlierInserts(table, cluster == null ? "" : " ON CLUSTER " + Sql.identifier(cluster), this);
        }
    }

    /** Whether ClickHouse itself said that the request failed. If not, it may have succeeded. */
    public static boolean answered(Problem.Outage outage) {
        ServerException reply = ClickHouseErrors.reply(outage);
        return reply != null && reply.getCode() != 0;
    }

    /** Kills those of this pipeline's queries on this server that meet a condition on {@code system.processes}. */
    void kill(String condition) {
        replicas.end("startsWith(initial_query_id, " + literal(queryIdPrefix) + ") AND " + condition, this);
    }

    /** The databases that have one of these engines. */
    public Set<String> databases(String engines) {
        return Set.copyOf(column("SELECT name FROM system.databases WHERE engine IN (" + engines + ")"));
    }

    @Override
    public void close() {
        pool.close();
        shards().ifPresent(Shards::close);
    }

    private Request textQuery(String sql, Consumer<List<byte @Nullable []>> rows) {
        return query(sql, ClickHouseFormat.TabSeparatedWithNames, rows, TabSeparated::read);
    }

    /** One that may have no result. Its status is sent once it has ended. */
    private Request statement(String sql) {
        return query(sql, ClickHouseFormat.TabSeparated, row -> {}, (in, rows) -> in.readAllBytes());
    }

    private <T> Request query(String sql, ClickHouseFormat format, Consumer<T> rows, ResultParser<T> parser) {
        String abridged = sql.length() <= 300 ? sql : sql.substring(0, 300) + "...";
        Sender sender = (client, attempt, wait) -> {
            QuerySettings query = new QuerySettings().setQueryId(attempt.id).setFormat(format);
            attempt.settings.forEach(query::serverSetting);
            query.setOption("socket_timeout", LONGEST_WAIT_MILLIS);
            QueryResponse response = client.query(sql, query).get();
            try {
                parser.read(HttpPool.watched(response.getInputStream(), wait), row -> attempt.deliver(row, rows));
            } finally {
                wait.resume();
                response.close();
            }
        };
        return new Request("the statement " + abridged, new HashMap<>(PinnedSettings.STATEMENT), sender);
    }

    /** A quorum with sequential consistency demands that one insert into a table runs at a time. */
    private void write(TableId table, Request insert) {
        CompletableFuture<?> own = new CompletableFuture<>();
        Future<?> other;
        while (replicas.needsQuorum() && (other = quorumInserts.putIfAbsent(table, own)) != null) {
            Threads.await(other);
        }
        try {
            insert.settings().put(LateInserts.SETTING, late.sentAt());
            send(insert, fence);
        } catch (Problem.Outage | CancellationException unanswered) {
            late.expect();
            throw unanswered;
        } finally {
            quorumInserts.remove(table, own);
            own.complete(null);
        }
    }

    /** Retries only where the server rejected an optional setting, or is still waiting for a quorum. */
    private void send(Request request, Runnable fenceCheck) {
        Backoff backoff = new Backoff();
        for (int waits = 0; ; ) {
            fenceCheck.run();
            Attempt attempt = new Attempt(request);
            try {
                pool.use(attempt::isRunning, (client, wait) -> request.sender.send(client, attempt, wait));
                return;
            } catch (InterruptedException interrupted) {
                throw Threads.cancelled();
            } catch (Exception failure) {
                if (attempt.callerFailure != null) {
                    throw attempt.callerFailure;
                }
                ServerException reply = attempt.delivered ? null : ClickHouseErrors.reply(failure);
                if (reply != null && ClickHouseErrors.awaitsQuorum(reply) && waits++ < MAX_QUORUM_WAITS) {
                    Threads.sleep(backoff.next());
                } else if (reply == null || !pinned.leaveOut(reply, attempt.settings.keySet())) {
                    throw ClickHouseErrors.explain(settings, request.what(), failure);
                }
            }
        }
    }

    private static List<String> texts(List<byte @Nullable []> row) {
        return row.stream()
                .map(cell -> cell == null ? "" : new String(cell, UTF_8))
                .toList();
    }

    /** Writes whole rows: ClickHouse keeps what it has received, even if the rest never comes. */
    public interface Body {
        void writeTo(OutputStream out) throws IOException;
    }

    public interface ResultParser<T> {
        void read(InputStream in, Consumer<T> rows) throws IOException;
    }

    private interface Sender {
        void send(Client client, Attempt attempt, Watchdog.Wait wait) throws Exception;
    }

    private record Request(String what, Map<String, String> settings, Sender sender) {}

    /** One try of a request. It tells the exceptions of the caller's consumer from the driver's. */
    private final class Attempt {
        private final String id = queryIdPrefix + session + ":" + requests.incrementAndGet();
        private final Map<String, String> settings;
        private boolean delivered;
        private @Nullable RuntimeException callerFailure;

        Attempt(Request request) {
            settings = pinned.of(replicas, request.settings());
            settings.putIfAbsent("wait_end_of_query", "1");
        }

        /** A server that is too busy to answer counts as still running the query. */
        @SuppressWarnings("try") // Closing a response declares every exception.
        boolean isRunning(Client probe) {
            QuerySettings query = new QuerySettings().setFormat(ClickHouseFormat.TabSeparated);
            pinned.of(replicas, Map.of()).forEach(query::serverSetting);
            try (QueryResponse response = probe.query(replicas.countQueries("query_id = " + literal(id)), query)
                    .get()) {
                return response.getInputStream().read() > '0';
            } catch (Exception failure) {
                return ClickHouseErrors.isBusy(failure);
            }
        }

        <T> void deliver(T row, Consumer<T> consumer) {
            delivered = true;
            try {
                consumer.accept(row);
            } catch (RuntimeException failure) {
                callerFailure = failure;
                throw failure;
            }
        }
    }
}
