package io.lockstep.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Snapshot;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.StreamStart;
import io.lockstep.model.source.TableReader;
import io.lockstep.model.source.TableReader.KeyRange;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.TcpProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the engine relies on in every {@link Source}. Each source's tests extend this class, with a real server. */
public abstract class SourceContractTest {
    protected abstract SourceServer server();

    /** A source on {@link #server}, with further settings as keys and values in turn. */
    protected abstract Source source(String... settings);

    /** Counts the sessions that sources have open on the server. */
    protected abstract String sessionCountQuery();

    /** A part of the server's own message for a wrong password. */
    protected abstract String wrongPasswordMessage();

    @BeforeEach
    void createTable() {
        server().reset();
        server().sql("CREATE TABLE t (id int PRIMARY KEY, n int)");
    }

    @Test
    void grantsThePipelinesLockToOneAtATime() {
        try (Lease first = source().tryLock().orElseThrow()) {
            first.confirm();
            assertThat(source().tryLock()).isEmpty();
            try (Lease other = source("name", "second").tryLock().orElseThrow()) {
                assertThat(other.server()).isNotEmpty().isEqualTo(first.server());
            }
        }
        source().tryLock().orElseThrow().close();
    }

    @Test
    void aLockThatIsNotConfirmedPassesToAnotherProcess() {
        try (Lease silent = source().tryLock().orElseThrow()) {
            Await.untilAsserted(() -> source().tryLock().orElseThrow().close());
            assertThatThrownBy(silent::confirm).isInstanceOf(Problem.Outage.class);
        }
    }

    @Test
    void refusesAWrongPasswordWithoutShowingIt() {
        Source source = source("database.password", "hunter2");
        for (ThrowingCallable call : List.<ThrowingCallable>of(
                source::check, source::identify, source::tryLock, () -> source.open(new StreamStart.Fresh()))) {
            assertThatThrownBy(call)
                    .isInstanceOf(Problem.Refusal.class)
                    .hasMessageContainingAll(wrongPasswordMessage(), "database.password")
                    .hasMessageNotContaining("hunter2");
        }
    }

    @Test
    void hasOneIdentityAtAnyAddressAndInItsStream() {
        SourceIdentity direct = source().identify();
        try (TcpProxy proxy = new TcpProxy(server());
                Subscriber subscriber = new Subscriber(through(proxy), new StreamStart.Fresh())) {
            assertThat(subscriber.stream.identity().isRelatedTo(direct)).isTrue();
            assertThat(subscriber.stream.identity().incarnation()).isEqualTo(direct.incarnation());
            assertThat(source().idsIn(subscriber.position)).isNotEmpty().isSubsetOf(direct.ids());
        }
    }

    @Test
    void aWatermarkFollowsAllEarlierCommitsAndAResumeDeliversExactlyTheRest() {
        server().sql("INSERT INTO t VALUES (0, 0)");
        List<StreamStart> checkpoints = new ArrayList<>();
        try (Subscriber first = new Subscriber(source(), new StreamStart.Fresh())) {
            assertThat(first.table.id().name()).isEqualTo("t");
            for (int id = 1; id <= 2; id++) {
                server().sql("INSERT INTO t VALUES (" + id + ", 0)");
                assertThat(ids(first.catchUp())).containsExactly(id);
                checkpoints.add(first.checkpoint());
            }
            assertThat(first.catchUp()).isEmpty();
        }
        server().sql("INSERT INTO t VALUES (3, 0)");

        assertThat(ids(resume(checkpoints.get(0)))).containsExactly(2, 3);
        assertThat(ids(resume(checkpoints.get(1)))).containsExactly(3);
    }

    @Test
    void readsGiveTheValuesThatTheStreamGave() {
        try (Subscriber subscriber = new Subscriber(source(), new StreamStart.Fresh())) {
            server().sql("INSERT INTO t VALUES (1, -1), (2, NULL), (3, 3)");
            List<Row> streamed = subscriber.catchUp();
            assertThat(streamed).hasSize(3);
            TableReader reader = subscriber.stream.reader();
            TableSchema table = subscriber.table;

            List<String> bound = reader.split(table, null, 2);
            assertThat(bound).containsExactly("2");
            List<Row> byRange = new ArrayList<>();
            reader.read(table, new KeyRange(null, bound), null, byRange::add);
            reader.read(table, new KeyRange(bound, null), null, byRange::add);
            assertThat(byRange).containsExactlyInAnyOrderElementsOf(streamed);

            List<Row> byKey = new ArrayList<>();
            reader.read(table, table.key(), List.of(streamed.get(1).project(new int[] {0})), byKey::add);
            assertThat(byKey).containsExactly(streamed.get(1));

            List<Row> bySnapshot = new ArrayList<>();
            try (Snapshot snapshot = reader.snapshot(table)) {
                server().sql("INSERT INTO t VALUES (4, 4)");
                snapshot.read(bySnapshot::add);
            }
            assertThat(bySnapshot).containsExactlyInAnyOrderElementsOf(streamed);
        }
    }

    @Test
    void aBrokenConnectionIsAnOutageAndLosesNothing() {
        StreamStart checkpoint;
        try (TcpProxy proxy = new TcpProxy(server());
                Subscriber subscriber = new Subscriber(through(proxy), new StreamStart.Fresh())) {
            server().sql("INSERT INTO t VALUES (1, 0)");
            assertThat(ids(subscriber.catchUp())).containsExactly(1);
            proxy.cut();
            server().sql("INSERT INTO t VALUES (2, 0)");
            assertThatThrownBy(subscriber::catchUp).isInstanceOf(Problem.Outage.class);
            checkpoint = subscriber.checkpoint();
        }
        assertThat(ids(resume(checkpoint))).containsExactly(2);
    }

    @Test
    void aClosedStreamLeavesNoConnectionBehindEvenWhileItStarts() {
        StreamStart checkpoint;
        try (Subscriber subscriber = new Subscriber(source(), new StreamStart.Fresh())) {
            server().sql("INSERT INTO t VALUES (1, 0)");
            assertThat(subscriber.catchUp()).hasSize(1);
            checkpoint = subscriber.checkpoint();
        }
        source().open(checkpoint).close();
        Await.until(
                "no connection is left", () -> server().sql(sessionCountQuery()).equals("0"));
    }

    private Source through(TcpProxy proxy) {
        return source("database.port", Integer.toString(proxy.port()));
    }

    private List<Row> resume(StreamStart checkpoint) {
        try (Subscriber subscriber = new Subscriber(source(), checkpoint)) {
            return subscriber.catchUp();
        }
    }

    private static List<Integer> ids(List<Row> rows) {
        return rows.stream().map(row -> ((Number) row.get(0)).intValue()).toList();
    }

    /** Consumes a stream of inserts into one table, and keeps the checkpoint as the engine would. */
    private static final class Subscriber implements AutoCloseable {
        final ChangeStream stream;
        TableSchema table;
        Position position;

        private final Map<String, String> state;
        private final List<Row> inserted = new ArrayList<>();
        private long requested;
        private long reached;

        Subscriber(Source source, StreamStart start) {
            state = new HashMap<>(start.sourceState());
            stream = source.open(start);
            stream.poll(Await.PATIENCE).forEach(this::apply);
            assertThat(table).as("the table list, which comes first").isNotNull();
        }

        /** The rows that come before a new watermark. */
        List<Row> catchUp() {
            stream.requestWatermark(++requested);
            long deadline = System.nanoTime() + Await.PATIENCE.toNanos();
            while (reached < requested) {
                assertThat(deadline - System.nanoTime())
                        .as("time left for the watermark")
                        .isPositive();
                stream.poll(Duration.ofMillis(100)).forEach(this::apply);
            }
            List<Row> rows = List.copyOf(inserted);
            inserted.clear();
            return rows;
        }

        StreamStart checkpoint() {
            return new StreamStart.Resume(position, Map.copyOf(state), false);
        }

        private void apply(Change change) {
            if (table == null) {
                Change.TableList first = (Change.TableList) change;
                assertThat(first.gap()).isNull();
                assertThat(first.tables()).hasSize(1);
                table = first.tables().get(0);
                save(first.position(), first.sourceState());
            } else if (change instanceof Change.Rows rows) {
                rows.changes().forEach(row -> inserted.add(((RowChange.Insert) row).after()));
            } else if (change instanceof Change.Commit commit) {
                save(commit.position(), commit.sourceState());
            } else {
                reached = ((Change.Watermark) change).token();
            }
        }

        private void save(Position saved, SourceState edits) {
            position = saved;
            state.keySet().removeAll(edits.erased());
            state.putAll(edits.written());
        }

        @Override
        public void close() {
            stream.close();
        }
    }
}
