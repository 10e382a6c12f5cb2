package io.lockstep.engine.table;

import static io.lockstep.engine.ReplicaFixture.SERVER;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.Tuning;
import io.lockstep.engine.ReplicaFixture;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.table.TableUsage;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class UsageLookUpTest {
    private static final TableUsage UNUSED = new TableUsage(true, false);

    @AutoClose
    private final ReplicaFixture fixture = new ReplicaFixture();

    @AutoClose
    private final ChunkWriter writer = new ChunkWriter(fixture.clickHouse, Tuning.forCores(1), outage -> {});

    private final ReplicaCatalog catalog = new ReplicaCatalog(fixture.clickHouse);
    private final CapturedTables tables = new CapturedTables(fixture.settings, List.of(), List.of());
    private final StatusTracker status = new StatusTracker();
    private final AtomicLong nanos = new AtomicLong();
    private final UsageLookUp lookUp = new UsageLookUp(catalog, status::rowsWritten, nanos::get);
    private final CapturedTable first = create("a");
    private final CapturedTable second = create("b");

    @Test
    void oneQueryAnswersForAllTablesHoweverSlowItIs() {
        CapturedTable filled = create("c");
        SERVER.sql("INSERT INTO app.c (id) VALUES (1)");
        createViewOfSecond();
        AtomicInteger queries = new AtomicInteger();
        fixture.proxy.handleWith(call -> {
            queries.addAndGet(call.statement().contains("system.tables") ? 1 : 0);
            nanos.addAndGet(Duration.ofSeconds(2).toNanos());
            call.forward("");
        });

        assertThat(Stream.of(first, second, filled).map(this::usage))
                .containsExactly(UNUSED, new TableUsage(true, true), new TableUsage(false, false));
        assertThat(queries).hasValue(1);
    }

    @Test
    void aTableThatTheStreamHasWrittenToSinceIsNotTakenForEmpty() {
        assertThat(usage(first)).isEqualTo(UNUSED);
        second.write(new Row(1L, 1L), RowMetadata.live(1));
        writer.drain();

        assertThat(usage(second).surelyEmpty()).isFalse();
    }

    @Test
    void aTableThatHasChangedSinceIsAskedAboutAgain() {
        assertThat(usage(first)).isEqualTo(UNUSED);
        SERVER.sql("INSERT INTO app.b (id) VALUES (1)");
        second.stopBackfill();

        assertThat(usage(second).surelyEmpty()).isFalse();
    }

    @Test
    void anOldAnswerIsNotUsed() {
        assertThat(usage(first)).isEqualTo(UNUSED);
        createViewOfSecond();
        nanos.addAndGet(Duration.ofSeconds(2).toNanos());

        assertThat(usage(second).feedsViews()).isTrue();
    }

    @Test
    void anAnswerServesOneBackfill() {
        assertThat(usage(first)).isEqualTo(UNUSED);
        SERVER.sql("INSERT INTO app.a (id) VALUES (1)");

        assertThat(usage(first).surelyEmpty()).isFalse();
    }

    private TableUsage usage(CapturedTable table) {
        return lookUp.of(table, tables.all().stream());
    }

    private static void createViewOfSecond() {
        SERVER.sql("CREATE MATERIALIZED VIEW app.ids ENGINE = Null AS SELECT id FROM app.b");
    }

    private CapturedTable create(String name) {
        TableId id = new TableId("app", name);
        TargetTable target = fixture.create(id);
        CapturedTable table = tables.create(target.schema(), id);
        table.bind(target, writer.buffer(target, status.streamCounter(id)));
        return table;
    }
}
