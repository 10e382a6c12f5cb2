package io.lockstep.store;

import static io.lockstep.store.SampleState.JUMP;
import static io.lockstep.store.SampleState.ORDERS;
import static io.lockstep.store.SampleState.PLAN;
import static io.lockstep.store.SampleState.STATE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.config.Settings;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableFault;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.plan.UnseenRows;
import io.lockstep.writer.table.Block;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ReplicaColumn;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class OffsetStoreTest {
    private static final ClickHouseServer SERVER = ClickHouseServer.start();
    private static final ClickHouseProxy PROXY = new ClickHouseProxy(SERVER);
    private static final ClickHouse CLIENT = new ClickHouse(settings("p").clickHouse());

    @BeforeEach
    void reset() {
        PROXY.handleWith(ClickHouseProxy.Handler.PASS);
        SERVER.reset();
    }

    @AfterAll
    static void stop() {
        CLIENT.close();
        PROXY.close();
        SERVER.close();
    }

    @Test
    void aPipelineThatNeverRanHasNoStateAndReadingCreatesNone() {
        OffsetStore store = open();

        assertThat(store.checkpoint()).isEmpty();
        assertThat(store.ceiling()).isZero();
        assertThat(store.journal()).isEmpty();
        assertThat(store.running()).isFalse();
        assertThat(store.paused()).isFalse();
        assertThat(SERVER.sql("EXISTS DATABASE lockstep")).isEqualTo("0");
    }

    @Test
    void everythingSurvivesACrashOfClickHouseAndAChangeOfLeader() {
        saveEverything(claim());
        SERVER.restart();
        claim();

        assertHoldsEverything(open());
    }

    /**
     * The fixture is a state in the first release's format. It never changes: a new format gets a fixture of its own.
     */
    @Test
    void formatOneAlwaysOpens() throws IOException {
        load("/format-1.sql");

        assertHoldsEverything(open());
        claim();
        assertHoldsEverything(open());
    }

    @Test
    void formatTwoAlwaysOpens() throws IOException {
        load("/format-1.sql");
        load("/format-2.sql");
        claim();

        OffsetStore store = open();
        TableSchema schema =
                new TableSchema(ORDERS, List.of(new Column("n", new ColumnType.Bool(), true)), List.of(), List.of());
        ReplicaTable.Engine engine =
                new ReplicaTable.Engine("_version", "is_deleted", List.of("n"), "", "", List.of("a = 1"));
        ReplicaTable definition = new ReplicaTable(
                ORDERS,
                "uuid-1",
                List.of(new ReplicaColumn("m", "UInt8", "ALIAS", "n", "")),
                List.of("INDEX i n TYPE minmax"),
                engine,
                "mine");
        assertThat(store.source()).contains(new SourceIdentity("MySQL at db:3306", Set.of("a", "b"), "a since 5"));
        assertThat(store.sourceReplaced()).isTrue();
        assertThat(store.pastCheckpoints()).isEqualTo(Map.of("0", new PastCheckpoint(JUMP.position(), 9, 8)));
        assertThat(store.suspectVersions()).contains(new SuspectVersions(9, 8, 20));
        assertThat(store.newestBlocks()).isEqualTo(Map.of("uuid-1", new Block(7, 0)));
        assertThat(store.erasedAt()).contains(1_800_000_000_000L);
        assertThat(store.dropped()).containsExactly(new DroppedTable(schema, definition));
        assertThat(store.tables())
                .containsExactly(new TableState(
                        schema,
                        ORDERS,
                        null,
                        null,
                        false,
                        List.of(),
                        null,
                        12,
                        new TableState.Overlap(11, List.of("n")),
                        new TableState.Rebuild(schema, Map.of("n", "m"), List.of("n"), true, List.of(9L), false),
                        new TableState.Health(
                                new TableFault(TableFault.Kind.REJECTED, "no"),
                                true,
                                5L,
                                null,
                                new UnseenRows(3, 4),
                                false),
                        List.of()));
    }

    private void load(String name) throws IOException {
        try (InputStream fixture = getClass().getResourceAsStream(name)) {
            for (String statement : new String(fixture.readAllBytes(), UTF_8).split(";\n\n")) {
                SERVER.sql(statement);
            }
        }
    }

    @Test
    void aNewerFormatIsRefused() {
        claim();
        overwrite("format", "3");

        assertThatThrownBy(OffsetStoreTest::open)
                .isInstanceOf(Problem.Refusal.class)
                .hasMessageContaining("format 3");
    }

    @Test
    void aDamagedEntryHaltsAndIsNamed() {
        claim().batch().checkpoint(at(1)).save();
        for (String damage : List.of("{", "null", "[]")) {
            overwrite("checkpoint", damage);

            assertThatThrownBy(open()::checkpoint, damage)
                    .isInstanceOf(Problem.Halt.class)
                    .hasMessageContaining("'checkpoint'");
        }
    }

    @Test
    void whatADeposedLeaderStillWritesCountsForNothing() {
        OffsetStore deposed = claim();
        deposed.batch().checkpoint(at(1)).sourceState(entry("kept", "1")).save();
        OffsetStore leader = claim();

        deposed.batch()
                .checkpoint(at(9))
                .table(STATE)
                .sourceState(new SourceState(Map.of(), Set.of("kept")))
                .stopped()
                .save();

        assertThat(open().checkpoint()).contains(at(1));
        assertThat(open().tables()).isEmpty();
        assertThat(open().sourceState()).containsOnlyKeys("kept");
        assertThat(open().running()).isTrue();
        leader.batch().checkpoint(at(2)).stopped().save();
        assertThat(open().checkpoint()).contains(at(2));
        assertThat(open().running()).isFalse();
    }

    @Test
    void pipelinesShareTheTableButNotTheirState() {
        claim().batch().checkpoint(at(1)).save();
        OffsetStore other = new OffsetStore(CLIENT, settings("q"));
        other.claim();
        other.claim();

        assertThat(other.checkpoint()).isEmpty();
        assertThat(open().checkpoint()).contains(at(1));
    }

    @Test
    void aLaterEditWinsAndAnErasedEntryStaysErased() {
        OffsetStore store = claim();
        store.batch()
                .forget(ORDERS)
                .table(STATE)
                .sourceState(entry("a", "1"))
                .sourceState(entry("a", "2"))
                .save();
        assertThat(open().tables()).containsExactly(STATE);

        store.batch().table(STATE).forget(ORDERS).save();

        assertThat(store.tables()).isEmpty();
        assertThat(claim().tables()).isEmpty();
        assertThat(open().sourceState()).isEqualTo(Map.of("a", "2"));
    }

    @Test
    void aNewJournalBeginsAtItsFirstStep() {
        OffsetStore store = claim();
        store.batch().journal(PLAN).journalDone(3).save();
        assertThat(open().journal()).isEmpty();

        store.batch().journal(PLAN).save();

        assertThat(open().journal()).isEqualTo(PLAN);
    }

    @Test
    void aLargeBatchIsOnePartAndAnUnchangedOneIsNone() {
        OffsetStore store = claim();
        SERVER.sql("SYSTEM STOP MERGES lockstep.state");
        SourceState state = new SourceState(
                IntStream.range(0, 3000).boxed().collect(Collectors.toMap(Object::toString, i -> "x".repeat(10_000))),
                Set.of());

        store.batch().checkpoint(at(1)).sourceState(state).save();
        store.batch().checkpoint(at(1)).forget(ORDERS).save();

        assertThat(SERVER.sql("SELECT count() FROM lockstep.state GROUP BY _part ORDER BY 1"))
                .isEqualTo("2\n3001");
    }

    @Test
    void aBatchThatNeverArrivedChangesNothingAndCanBeSavedAgain() {
        OffsetStore store = claim();
        PROXY.handleWith(call -> {});
        assertThatThrownBy(store.batch().checkpoint(at(1)).table(STATE)::save).isInstanceOf(Problem.Outage.class);
        PROXY.handleWith(ClickHouseProxy.Handler.PASS);
        assertThat(store.checkpoint()).isEmpty();
        assertThat(open().tables()).isEmpty();

        store.batch().checkpoint(at(1)).table(STATE).save();

        assertThat(open().checkpoint()).contains(at(1));
    }

    @Test
    void aBatchWhoseReplyWasLostIsWholeForTheNextLeader() {
        OffsetStore store = claim();
        store.batch().paused(false).save();
        PROXY.handleWith(call -> {
            if (call.inserts()) {
                call.applySilently();
            } else {
                call.forward("");
            }
        });
        assertThatThrownBy(store.batch().paused(true).table(STATE)::save).isInstanceOf(Problem.Outage.class);
        PROXY.handleWith(ClickHouseProxy.Handler.PASS);

        OffsetStore next = claim();

        assertThat(next.epoch()).isEqualTo(store.epoch() + 1);
        assertThat(next.paused()).isTrue();
        assertThat(next.tables()).containsExactly(STATE);
    }

    /** ClickHouse inserts the rows of a body that ends early, unless it can tell that the request was cut. */
    @Test
    @Timeout(90)
    void aBatchThatIsCutOnItsWayLeavesNoPartOfItself() throws IOException, InterruptedException {
        claim();
        SourceState state = new SourceState(
                IntStream.range(0, 1000).boxed().collect(Collectors.toMap(Object::toString, i -> "x".repeat(5000))),
                Set.of());
        for (int bytes = 20_000; bytes < 5_000_000; bytes *= 3) {
            try (Cutter cutter = new Cutter(SERVER, bytes);
                    ClickHouse client =
                            new ClickHouse(settings("p", cutter.port()).clickHouse())) {
                OffsetStore store = new OffsetStore(client, settings("p"));

                assertThatThrownBy(store.batch().sourceState(state)::save).isInstanceOf(Problem.Outage.class);
                cutter.awaitCut();
            }
            assertThat(open().sourceState()).as("cut after %d bytes", bytes).isEmpty();
        }
    }

    private static void saveEverything(OffsetStore store) {
        store.batch()
                .checkpoint(JUMP)
                .ceiling(Long.MAX_VALUE - 1)
                .paused(true)
                .journal(PLAN)
                .table(STATE)
                .sourceState(entry("it's\ta/key", "é\n\\N"))
                .save();
        store.batch().journalDone(1).save();
    }

    private static void assertHoldsEverything(OffsetStore store) {
        assertThat(store.checkpoint()).contains(JUMP);
        assertThat(store.ceiling()).isEqualTo(Long.MAX_VALUE - 1);
        assertThat(store.paused()).isTrue();
        assertThat(store.running()).isTrue();
        assertThat(store.journal()).isEqualTo(PLAN.subList(1, 3));
        assertThat(store.tables()).containsExactly(STATE);
        assertThat(store.sourceState()).isEqualTo(Map.of("it's\ta/key", "é\n\\N"));
    }

    private static void overwrite(String key, String value) {
        SERVER.sql("INSERT INTO lockstep.state SELECT 'p', '%s', '%s', now(), max(version) + 1, 0 FROM lockstep.state"
                .formatted(key, value));
    }

    private static SourceState entry(String key, String value) {
        return new SourceState(Map.of(key, value), Set.of());
    }

    private static Checkpoint at(int lsn) {
        return new Checkpoint(new Position(Map.of("lsn", Integer.toString(lsn))), null);
    }

    private static OffsetStore open() {
        return new OffsetStore(CLIENT, settings("p"));
    }

    private static OffsetStore claim() {
        OffsetStore store = open();
        store.claim();
        return store;
    }

    private static Settings settings(String name) {
        return settings(name, PROXY.port());
    }

    private static Settings settings(String name, int port) {
        return ConfigLoader.fromMap(Map.of(
                        "name",
                        name,
                        "database.hostname",
                        SERVER.host(),
                        "database.user",
                        "unused",
                        "clickhouse.server.url",
                        "http://" + SERVER.host() + ":" + port))
                .settings();
    }
}
