package io.lockstep.writer.client;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.ServerException;
import com.clickhouse.client.api.insert.InsertSettings;
import com.clickhouse.client.api.query.QueryResponse;
import com.clickhouse.client.api.query.QuerySettings;
import com.clickhouse.data.ClickHouseFormat;
import io.lockstep.config.ClickHouseSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Backoff;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.concurrent.Watchdog;
import io.lockstep.writer.sql.StatementHead;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.RowBuffer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Lockstep's client of ClickHouse. An outage is not retried here: a call succeeds, or throws an outage, a refusal or
 * {@link StatementRejected}.
 */
public final class ClickHouse implements AutoCloseable {
    /** It is the watchdog that ends a wait. */
    private static final int LONGEST_WAIT_MILLIS = Integer.MAX_VALUE;

    private static final int MOST_QUORUM_WAITS = 6;

    private final ClickHouseSettings settings;
    private final String owner;
    private final Runnable fence;
    private final HttpPool pool;
    private final PinnedSettings pinned;
    private final LateInserts late;
    private final InsertLocks turns = new InsertLocks();
    private final String session = UUID.randomUUID().toString();
    private final AtomicLong requests = new AtomicLong();
    private volatile ReplicaSet replicas = ReplicaSet.SINGLE;

    /** For a process that owns no pipeline. */
    public ClickHouse(ClickHouseSettings settings) {
        this(settings, "lockstep-reader", () -> {});
    }

    /**
     * @param owner begins every query id, so that a successor can end this process's queries
     * @param fence runs before every request, and throws unless this process may still write
     */
    public ClickHouse(ClickHouseSettings settings, String owner, Runnable fence) {
        this(settings, owner, fence, Watchdog.INTERVAL);
    }

    ClickHouse(ClickHouseSettings settings, String owner, Runnable fence, Duration watchInterval) {
        this.settings = settings;
        this.owner = owner + ":";
        this.fence = fence;
        this.pinned = new PinnedSettings(settings);
        try {
            this.pool = new HttpPool(settings, watchInterval);
        } catch (RuntimeException failure) {
            throw ClickHouseErrors.explain(settings, "the connection", failure);
        }
        try {
            List<String> facts = new ArrayList<>();
            String sql = "SELECT toUnixTimestamp64Micro(now64(6)), countIf(name = 'cloud_mode' AND value = '1') FROM"
                    + " system.settings";
            request(
                    query(
                            sql,
                            Map.of(),
                            ClickHouseFormat.TabSeparated,
                            row -> facts.addAll(texts(row)),
                            TabSeparated::read),
                    () -> {});
            this.late = new LateInserts(Long.parseLong(facts.get(0)));
            this.replicas = ReplicaSet.of(settings.cluster(), facts.get(1).equals("1"));
        } catch (RuntimeException failure) {
            pool.close();
            throw failure;
        }
    }

    /** Runs a statement that changes something. */
    public void execute(String sql) {
        StatementHead head = StatementHead.of(sql).orElse(null);
        if (head == null) {
            scan(sql, row -> {});
        } else if (head.verb().equals("INSERT")) {
            write(
                    head.tables().get(0),
                    stamp -> query(sql, stamp, ClickHouseFormat.TabSeparated, row -> {}, TabSeparated::read));
        } else {
            StatementHead guarded = late.guard(head, this);
            boolean passesItOn = !head.onCluster().isEmpty()
                    && databases("'Replicated', 'Shared'")
                            .contains(head.tables().get(0).namespace());
            scan((passesItOn ? guarded.inReplicatedDatabase() : guarded).sql(), row -> {});
        }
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

    /** Streams a result of any size, each value as the bytes of ClickHouse's text for it. */
    public void scan(String sql, Consumer<List<byte @Nullable []>> rows) {
        request(query(sql, Map.of(), ClickHouseFormat.TabSeparated, rows, TabSeparated::read), fence);
    }

    /** Streams RowBinary with its header. ClickHouse sends it as it goes, and does not first store a whole table. */
    public <T> void stream(String sql, Consumer<T> rows, Parser<T> parser) {
        request(
                query(sql, Map.of("wait_end_of_query", "0"), ClickHouseFormat.RowBinaryWithNamesAndTypes, rows, parser),
                fence);
    }

    /**
     * Inserts RowBinary rows. The columns' types go along, so that a table that was altered meanwhile refuses the bytes
     * instead of misreading them. A repeated {@code token} inserts nothing.
     */
    public void insert(TableId table, List<ReplicaColumn> columns, String token, Body body) {
        write(table, stamp -> insertion(table, columns, token, body, stamp));
    }

    /** The same for a body that can be written only once. */
    void load(TableId table, List<ReplicaColumn> columns, Body body) {
        AtomicBoolean begun = new AtomicBoolean();
        insert(table, columns, UUID.randomUUID().toString(), out -> {
            if (begun.getAndSet(true)) {
                throw new IOException("it was not ready for an insert into " + table);
            }
            body.writeTo(out);
        });
    }

    /** Says that this pipeline has run before, so that an earlier connection's inserts may still be on their way. */
    public void expectLateInserts() {
        late.expect();
    }

    /** Ends what an earlier owner, or an earlier connection of this one, left running. */
    public void endEarlierQueries() {
        kill("NOT startsWith(query_id, " + literal(owner + session) + ")");
    }

    /** Ends those of this pipeline's queries that meet a condition on {@code system.processes}. */
    void kill(String condition) {
        execute(replicas.kill("startsWith(query_id, " + literal(owner) + ") AND " + condition));
    }

    ReplicaSet replicas() {
        return replicas;
    }

    /** The databases that have one of these engines. */
    public Set<String> databases(String engines) {
        return rows("SELECT name FROM system.databases WHERE engine IN (" + engines + ")").stream()
                .map(row -> row.get(0))
                .collect(Collectors.toSet());
    }

    @Override
    public void close() {
        pool.close();
    }

    private <T> Request query(
            String sql, Map<String, String> further, ClickHouseFormat format, Consumer<T> rows, Parser<T> parser) {
        Map<String, String> own = new HashMap<>(PinnedSettings.STATEMENT);
        own.putAll(further);
        return new Request("the statement " + abridged(sql), own, (client, attempt) -> {
            QueryResponse response = client.query(
                            sql, attempt.query(format).setOption("socket_timeout", LONGEST_WAIT_MILLIS))
                    .get();
            try {
                parser.read(HttpPool.watched(response.getInputStream(), attempt.waiting()), row -> attempt.shield()
                        .guard(() -> rows.accept(row)));
            } finally {
                attempt.waiting().resume();
                response.close();
            }
        });
    }

    private Request insertion(
            TableId table, List<ReplicaColumn> columns, String token, Body body, Map<String, String> stamp) {
        Map<String, String> own = new HashMap<>(PinnedSettings.INSERT);
        own.putAll(stamp);
        RowBuffer header = new RowBuffer();
        header.varint(columns.size());
        columns.forEach(column -> header.string(column.name()));
        columns.forEach(column -> header.string(column.type()));
        List<String> names =
                columns.stream().map(column -> quote(column.name())).toList();
        return new Request(ClickHouseErrors.INSERT + table, own, (client, attempt) -> {
            InsertSettings insert =
                    new InsertSettings().setQueryId(attempt.id()).setDeduplicationToken(token);
            insert.compressClientRequest(settings.compress()).setOption("socket_timeout", LONGEST_WAIT_MILLIS);
            attempt.settings().forEach(insert::serverSetting);
            client.insert(
                            quote(table),
                            names,
                            out -> {
                                OutputStream watched = HttpPool.watched(out, attempt.waiting());
                                header.writeTo(watched);
                                body.writeTo(watched);
                                attempt.waiting().resume();
                                out.close();
                            },
                            ClickHouseFormat.RowBinaryWithNamesAndTypes,
                            insert)
                    .get()
                    .close();
        });
    }

    private void write(TableId table, Function<Map<String, String>, Request> stamped) {
        Runnable insert = () -> {
            try {
                request(stamped.apply(Map.of(LateInserts.SETTING, late.stamp())), fence);
            } catch (Problem.Outage | CancellationException unanswered) {
                late.expect();
                throw unanswered;
            }
        };
        if (replicas.needsQuorum()) {
            turns.take(table, insert);
        } else {
            insert.run();
        }
    }

    /** Sends it again where the server turned it down only for a setting that can be left out, or for a moment. */
    private void request(Request request, Runnable gate) {
        Backoff backoff = new Backoff();
        for (int waits = 0; ; ) {
            gate.run();
            String id = nextId();
            Map<String, String> sent = pinned.of(replicas, request.settings());
            sent.putIfAbsent("wait_end_of_query", "1");
            Shield shield = new Shield();
            try {
                pool.use(probe -> isRunning(id, probe), (client, wait) -> request.sender()
                        .send(client, new Attempt(id, sent, wait, shield)));
                return;
            } catch (InterruptedException interrupted) {
                throw Threads.cancelled();
            } catch (Exception failure) {
                if (shield.thrown != null) {
                    throw shield.thrown;
                }
                ServerException reply = shield.entered ? null : ClickHouseErrors.reply(failure);
                if (reply != null && ClickHouseErrors.awaitsQuorum(reply) && waits++ < MOST_QUORUM_WAITS) {
                    Threads.sleep(backoff.next());
                } else if (reply == null || !pinned.leaveOut(reply, sent.keySet())) {
                    throw ClickHouseErrors.explain(settings, request.what(), failure);
                }
            }
        }
    }

    /** A server that is too busy to say is given the benefit of the doubt. */
    @SuppressWarnings("try") // Closing a response declares every exception.
    private boolean isRunning(String id, Client probe) {
        QuerySettings query = new QuerySettings().setFormat(ClickHouseFormat.TabSeparated);
        pinned.of(replicas, Map.of()).forEach(query::serverSetting);
        try (QueryResponse response =
                probe.query(replicas.countQuery(id), query).get()) {
            return response.getInputStream().read() > '0';
        } catch (Exception failure) {
            return ClickHouseErrors.isBusy(failure);
        }
    }

    private String nextId() {
        return owner + session + ":" + requests.incrementAndGet();
    }

    private static List<String> texts(List<byte @Nullable []> row) {
        return row.stream()
                .map(cell -> cell == null ? "" : new String(cell, UTF_8))
                .toList();
    }

    private static String abridged(String sql) {
        return sql.length() <= 300 ? sql : sql.substring(0, 300) + "...";
    }

    /** Writes whole rows: ClickHouse keeps what it has received, even if the rest never comes. */
    @FunctionalInterface
    public interface Body {
        void writeTo(OutputStream out) throws IOException;
    }

    @FunctionalInterface
    public interface Parser<T> {
        void read(InputStream in, Consumer<T> rows) throws IOException;
    }

    @FunctionalInterface
    private interface Sender {
        void send(Client client, Attempt attempt) throws Exception;
    }

    private record Request(String what, Map<String, String> settings, Sender sender) {}

    private record Attempt(String id, Map<String, String> settings, Watchdog.Wait waiting, Shield shield) {
        QuerySettings query(ClickHouseFormat format) {
            QuerySettings query = new QuerySettings().setQueryId(id).setFormat(format);
            settings.forEach(query::serverSetting);
            return query;
        }
    }

    /** Tells the caller's own exceptions from the driver's. */
    private static final class Shield {
        private boolean entered;
        private @Nullable RuntimeException thrown;

        void guard(Runnable callback) {
            entered = true;
            try {
                callback.run();
            } catch (RuntimeException own) {
                thrown = own;
                throw own;
            }
        }
    }
}
