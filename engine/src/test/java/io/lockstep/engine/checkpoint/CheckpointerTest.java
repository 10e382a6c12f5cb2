package io.lockstep.engine.checkpoint;

import static io.lockstep.engine.ReplicaFixture.SERVER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.config.Tuning;
import io.lockstep.engine.ReplicaFixture;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.SourceState;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.Checkpoint;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.TableState;
import io.lockstep.testkit.Await;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.table.InsertBlocks;
import io.lockstep.writer.table.RowMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A row stays unacknowledged here until a test has the writer send it. */
class CheckpointerTest {
    @AutoClose
    private final ReplicaFixture warehouse = new ReplicaFixture();

    @AutoClose
    private final ChunkWriter writer = new ChunkWriter(warehouse.clickHouse, Tuning.forCores(1), outage -> {});

    private final OffsetStore store = warehouse.claim();
    private final ChunkWriter.TableBuffer lane = writer.buffer(warehouse.target, rows -> {});
    private final CapturedTable table = new CapturedTable(ReplicaFixture.SHAPE, ReplicaFixture.TABLE);
    private final CapturedTables tables = new CapturedTables(List.of(), List.of());
    private final Watermarks marks = new Watermarks(token -> {});
    private final StatusTracker board = new StatusTracker();
    private final List<Position> released = new ArrayList<>();
    private final VersionSequencer versions = new VersionSequencer(0, () -> 0, ceiling -> {});
    private final RestoreCheck restores =
            new RestoreCheck(store, new InsertBlocks(warehouse.clickHouse), tables, versions, board);
    private final Checkpointer checkpointer =
            new Checkpointer(store, writer, tables, marks, versions, restores, board, released::add);
    private final Journal journal = new Journal(store, checkpointer, warehouse.clickHouse);

    @BeforeEach
    void addTable() {
        tables.add(table);
    }

    @Test
    void aBoundaryIsSavedWithItsNotesOnlyOnceItsRowsAreAcknowledged() {
        commit(1);
        writer.drain();
        commit(2);

        checkpointer.save();
        assertThat(position()).contains(at(1));
        assertThat(warehouse.saved().sourceState()).containsOnlyKeys("1");

        writer.drain();
        checkpointer.save();
        checkpointer.save();
        assertThat(position()).contains(at(2));
        assertThat(warehouse.saved().sourceState()).containsOnlyKeys("1", "2");
        assertThat(released).containsExactly(at(1), at(2));
        assertThat(board.status().position()).isEqualTo(at(2));
    }

    @Test
    void aBoundaryThatWasNotProposedIsNotSaved() {
        checkpointer.propose();
        checkpointer.boundary(at(1), SourceState.NONE);
        checkpointer.save();
        assertThat(position()).isEmpty();

        lane.write(new Row(1L, 1L), RowMetadata.live(1));
        checkpointer.catchUp();
        checkpointer.save();

        assertThat(position()).contains(at(1));
        assertThat(SERVER.sql("SELECT count() FROM app.t")).isEqualTo("1");
    }

    @Test
    void nothingIsSavedPastARefusedRow() {
        SERVER.sql("ALTER TABLE app.t ADD CONSTRAINT never CHECK id != 1");
        commit(1);
        assertThatThrownBy(checkpointer::catchUp).isInstanceOf(StatementRejected.class);
        commit(2);

        assertThatThrownBy(checkpointer::save).isInstanceOf(StatementRejected.class);

        assertThat(position()).isEmpty();
        assertThat(released).isEmpty();
    }

    @Test
    void theSourceMayFreeItsLogOnlyOnceThePositionIsSaved() {
        marks.deliver(1);
        commit(1);
        writer.drain();
        warehouse.proxy.handleWith(call -> {});

        assertThatThrownBy(checkpointer::save).isInstanceOf(Problem.Outage.class);

        assertThat(released).isEmpty();
        assertThat(marks.saved()).isZero();
    }

    @Test
    void aDebtIsSavedInTheSameWriteAsThePositionPastItsCause() {
        table.owe("a cascade", new BackfillRequest.Whole());
        commit(1);
        writer.drain();

        checkpointer.save();

        assertThat(warehouse.saved().tables())
                .flatMap(TableState::backfills)
                .containsExactly(new BackfillRequest("a cascade", new BackfillRequest.Whole(), null));
        assertThat(
                        SERVER.sql(
                                "SELECT count(), uniqExact(version) FROM lockstep.state FINAL WHERE key = 'checkpoint' OR key LIKE 'table/%'"))
                .isEqualTo("2\t1");
    }

    @Test
    void aDebtIsPayableOnlyOnceTheSavedPositionHasPassedItsCause() {
        table.owe("a cascade", new BackfillRequest.Whole());
        assertThat(table.payable(marks)).isFalse();
        marks.deliver(marks.next());
        commit(1);
        checkpointer.save();
        assertThat(table.payable(marks)).isFalse();

        writer.drain();
        checkpointer.saveIfDue();

        assertThat(table.payable(marks)).isTrue();
    }

    @Test
    void aTableCountsAsReadAheadUntilTheSavedPositionHasPassedTheRead() {
        table.readUntil(1);
        marks.deliver(1);
        commit(1);
        checkpointer.save();
        assertThat(warehouse.saved().tables().get(0).readAhead()).isTrue();

        writer.drain();
        checkpointer.save();

        assertThat(warehouse.saved().tables().get(0).readAhead()).isFalse();
    }

    @Test
    void aStreamThatNobodyWaitsForIsSavedEverySecondAndAnIdleOneEveryFive() {
        long began = System.nanoTime();
        checkpointer.save();
        commit(1);
        writer.drain();
        awaitReleased(1);
        assertThat(Duration.ofNanos(System.nanoTime() - began)).isGreaterThanOrEqualTo(Duration.ofSeconds(1));

        checkpointer.boundary(at(2), SourceState.NONE);
        checkpointer.propose();
        awaitReleased(2);

        assertThat(Duration.ofNanos(System.nanoTime() - began)).isGreaterThanOrEqualTo(Duration.ofSeconds(6));
    }

    @Test
    void lagCountsOnlyWhatIsAcknowledged() {
        commit(1);
        writer.drain();
        checkpointer.reached(Instant.now().minus(Duration.ofHours(1)));
        commit(2);
        checkpointer.save();
        assertThat(board.status().lag()).isNull();

        writer.drain();
        checkpointer.save();

        assertThat(board.status().lag()).isBetween(Duration.ofHours(1), Duration.ofHours(2));
    }

    @Test
    void aPlanIsSavedBeforeItRunsAndResumesAtTheStepThatFailed() {
        List<Step> steps = List.of(
                new Step("CREATE DATABASE one", ""),
                new Step("CREATE TABLE two.t AS app.t", ""),
                new Step("CREATE DATABASE three", ""));
        commit(1);
        writer.drain();

        assertThatThrownBy(() -> journal.run(steps)).isInstanceOf(StatementRejected.class);
        assertThat(position()).contains(at(1));
        assertThat(warehouse.saved().journal()).isEqualTo(steps.subList(1, 3));

        SERVER.sql("CREATE DATABASE two");
        journal.run(journal.unfinished());

        assertThat(warehouse.saved().journal()).isEmpty();
        assertThat(SERVER.sql("EXISTS DATABASE three")).isEqualTo("1");
    }

    private void commit(long id) {
        lane.write(new Row(id, id), RowMetadata.live(id));
        checkpointer.boundary(at(id), new SourceState(Map.of(Long.toString(id), ""), Set.of()));
        checkpointer.propose();
    }

    private void awaitReleased(int count) {
        Await.until("the position is saved", () -> {
            checkpointer.saveIfDue();
            return released.size() == count;
        });
    }

    private Optional<Position> position() {
        return warehouse.saved().checkpoint().map(Checkpoint::position);
    }

    private static Position at(long lsn) {
        return new Position(Map.of("lsn", Long.toString(lsn)));
    }
}
