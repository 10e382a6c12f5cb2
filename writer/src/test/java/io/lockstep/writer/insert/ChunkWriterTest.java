package io.lockstep.writer.insert;

import static io.lockstep.writer.SampleSchemas.TEXT;
import static io.lockstep.writer.SampleSchemas.keyed;
import static io.lockstep.writer.SampleSchemas.required;
import static io.lockstep.writer.WriterFixture.CLIENT;
import static io.lockstep.writer.WriterFixture.SERVER;
import static io.lockstep.writer.sql.Sql.quote;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.config.Tuning;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.writer.WriterFixture;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.UnfitValue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class ChunkWriterTest {
    private static final TableSchema SCHEMA = keyed(required("v", TEXT));
    /** Of each row: the key, the text's length and bytes, the version and the flag. */
    private static final int ROW_BYTES = 4 + 1 + 86 + 8 + 1;

    private static final int PLENTY = 1 << 24;

    private final ClickHouseProxy proxy = new ClickHouseProxy(SERVER);
    private final AtomicBoolean deposed = new AtomicBoolean();
    private final ClickHouse clickHouse =
            new ClickHouse(WriterFixture.settings(proxy.port(), SERVER.password()), "test", () -> {
                if (deposed.get()) {
                    throw new Problem.Halt("deposed");
                }
            });
    private final ReplicaTable table = WriterFixture.create(SCHEMA);
    private final List<Problem.Outage> outages = new CopyOnWriteArrayList<>();
    private final List<Long> chunks = new CopyOnWriteArrayList<>();
    private ChunkWriter writer;

    @AfterEach
    void close() {
        writer.close();
        clickHouse.close();
        proxy.close();
    }

    @Test
    void aChunkEndsAtItsRowLimit() {
        write(open(3, PLENTY, PLENTY), 0, 7);
        writer.drain();

        assertThat(chunks).containsExactlyInAnyOrder(3L, 3L, 1L);
        assertThat(writer.idle()).isTrue();
    }

    @Test
    void aChunkEndsAtItsByteLimitAndArrivesWhole() {
        write(open(PLENTY, 3000 * ROW_BYTES, PLENTY), 0, 3001);
        writer.drain();

        assertThat(chunks).containsExactlyInAnyOrder(3000L, 1L);
        assertThat(stored("uniqExact(id)")).isEqualTo(3001);
    }

    @Test
    void rowsOfAnySizeArriveWholeInReusedPagesAndThroughRetries() {
        AtomicInteger inserts = new AtomicInteger();
        proxy.handleWith(
                call -> call.forward(isInsert(call) && inserts.incrementAndGet() % 5 == 0 ? "&readonly=2" : ""));
        ChunkWriter.TableBuffer buffer = open(PLENTY, 600_000, 2_000_000);
        Random random = new Random(1);
        List<String> expected = new ArrayList<>();
        for (long id = 0; id < 300; id++) {
            byte[] value = new byte[random.nextInt(1 << random.nextInt(20))];
            random.nextBytes(value);
            CRC32 sum = new CRC32();
            sum.update(value);
            expected.add(id + "|" + sum.getValue());
            buffer.write(new Row(id, value), RowMetadata.live(1));
        }
        writer.drain();

        assertThat(outages).isNotEmpty();
        assertThat(WriterFixture.select("id, CRC32(v)", table)).isEqualTo(expected);
    }

    @Test
    void aQuietTablesRowGoesOutAtOnceAndTheNextOnceItIsDue() {
        ChunkWriter.TableBuffer buffer = open(PLENTY, PLENTY, PLENTY);
        write(buffer, 0, 1);
        assertThat(writer.idle()).isFalse();
        assertThat(writer.acknowledged(writer.written())).isFalse();
        writer.sendDue(Duration.ofHours(1));
        Await.until("the first row is in", () -> writer.acknowledged(writer.written()));

        write(buffer, 1, 3);
        Await.until("the others are in", () -> {
            writer.sendDue(Duration.ofMillis(150));
            return writer.idle();
        });

        assertThat(chunks).containsExactly(1L, 2L);
    }

    @Test
    void aSmallChunkDoesNotOvertakeALargeOne() {
        write(open(PLENTY, PLENTY, PLENTY), 0, 50_000);
        write(writer.buffer(WriterFixture.target(SCHEMA, WriterFixture.create(SCHEMA)), chunks::add), 0, 1);
        Await.until("both are in", () -> {
            writer.sendDue(Duration.ZERO);
            return writer.idle();
        });

        assertThat(chunks).containsExactly(50_000L, 1L);
    }

    @Test
    void anInsertWhoseReplyIsLostIsSentAgainAndAddsNothing() {
        AtomicInteger inserts = new AtomicInteger();
        CLIENT.execute("SYSTEM STOP MERGES " + quote(table.name()));
        proxy.handleWith(call -> {
            if (isInsert(call) && inserts.incrementAndGet() <= 2) {
                call.applySilently();
            } else {
                call.forward("");
            }
        });

        write(open(PLENTY, PLENTY, PLENTY), 0, 5);
        writer.drain();

        assertThat(inserts).hasValue(3);
        assertThat(outages).hasSize(2);
        assertThat(chunks).containsExactly(5L);
        assertThat(stored("count()")).isEqualTo(5);
        assertThat(writer.retrying()).isFalse();
    }

    @Test
    void twoChunksWithTheSameBytesAreBothInserted() {
        CLIENT.execute("SYSTEM STOP MERGES " + quote(table.name()));
        ChunkWriter.TableBuffer buffer = open(1, PLENTY, PLENTY);

        write(buffer, 0, 1);
        write(buffer, 0, 1);
        writer.drain();

        assertThat(stored("count()")).isEqualTo(2);
    }

    @Test
    void aServerThatIsReadOnlyForAWhileIsWaitedOut() {
        proxy.handleWith(call -> call.forward(isInsert(call) ? "&readonly=2" : ""));
        write(open(1, PLENTY, PLENTY), 0, 1);
        Await.until("it retries", writer::retrying);
        assertThat(writer.acknowledged(writer.written())).isFalse();

        proxy.handleWith(ClickHouseProxy.Handler.PASS);
        writer.drain();

        assertThat(stored("count()")).isEqualTo(1);
        assertThat(outages.get(0)).hasMessageContaining("READONLY");
    }

    @Test
    void anOutageLastsThroughTheNextAttempt() {
        ChunkWriter.TableBuffer buffer = open(1, PLENTY, PLENTY);
        AtomicInteger inserts = new AtomicInteger();
        CountDownLatch release = new CountDownLatch(1);
        proxy.handleWith(call -> {
            if (!isInsert(call)) {
                call.forward("");
            } else if (inserts.incrementAndGet() > 1) {
                release.await();
                call.forward("");
            }
        });

        write(buffer, 0, 1);
        Await.until("it tries again", () -> inserts.get() > 1);
        boolean retrying = writer.retrying();
        release.countDown();
        writer.drain();

        assertThat(retrying).isTrue();
    }

    @Test
    void aLaterChunkDoesNotAcknowledgeAnEarlierOne() {
        ChunkWriter.TableBuffer buffer = open(1, PLENTY, PLENTY);
        write(buffer, 0, 1);
        writer.drain();
        long first = writer.written();
        CountDownLatch release = new CountDownLatch(1);
        AtomicInteger inserts = new AtomicInteger();
        proxy.handleWith(call -> {
            if (isInsert(call) && inserts.incrementAndGet() == 1) {
                release.await();
            }
            call.forward("");
        });

        write(buffer, 1, 2);
        long second = writer.written();
        Await.until("the second is held", () -> inserts.get() == 1);
        write(buffer, 2, 3);
        Await.until("the third is in", () -> chunks.size() == 2);

        assertThat(List.of(first, second, writer.written()))
                .map(writer::acknowledged)
                .containsExactly(true, false, false);
        release.countDown();
        Await.until("all are in", () -> writer.acknowledged(writer.written()));
    }

    @Test
    void theChunksOfATableThatFeedsAViewLandInOrder() {
        String view = quote(new TableId(table.name().namespace(), table.name().name() + "_view"));
        CLIENT.execute("CREATE MATERIALIZED VIEW " + view + " ENGINE = Log AS SELECT id FROM " + quote(table.name()));
        AtomicInteger inserts = new AtomicInteger();
        proxy.handleWith(call -> call.forward(isInsert(call) && inserts.incrementAndGet() == 1 ? "&readonly=2" : ""));

        write(open(1, PLENTY, PLENTY), 0, 4);
        writer.drain();

        // Several threads would read the log's blocks in any order.
        assertThat(CLIENT.column("SELECT id FROM " + view + " SETTINGS max_threads = 1"))
                .containsExactly("0", "1", "2", "3");
    }

    @Test
    void aRefusalIsStickyAndNothingAfterItIsAcknowledged() {
        CLIENT.execute("ALTER TABLE " + quote(table.name()) + " ADD CONSTRAINT never CHECK id != 0");
        ChunkWriter.TableBuffer buffer = open(1, PLENTY, PLENTY);
        write(buffer, 0, 2);
        Await.until("the second is in", () -> chunks.size() == 1);

        assertThatThrownBy(writer::drain).isInstanceOf(StatementRejected.class).hasMessageContaining("never");
        CLIENT.execute("ALTER TABLE " + quote(table.name()) + " DROP CONSTRAINT never");

        assertThatThrownBy(() -> writer.acknowledged(writer.written())).isInstanceOf(StatementRejected.class);
        assertThatThrownBy(() -> writer.sendDue(Duration.ofMillis(150))).isInstanceOf(StatementRejected.class);
        assertThatThrownBy(writer::drain).isInstanceOf(StatementRejected.class);
        assertThat(outages).isEmpty();
    }

    @Test
    void aTableThatWasRetypedRefusesTheBytesInsteadOfMisreadingThem() {
        write(open(PLENTY, PLENTY, PLENTY), 0, 1);
        CLIENT.execute("ALTER TABLE " + quote(table.name()) + " MODIFY COLUMN v FixedString(87)");

        assertThatThrownBy(writer::drain).isInstanceOf(StatementRejected.class);
        assertThat(stored("count()")).isZero();
    }

    @Test
    void aDeposedLeaderSendsNothing() {
        write(open(PLENTY, PLENTY, PLENTY), 0, 1);
        deposed.set(true);

        assertThatThrownBy(writer::drain).hasMessage("deposed");
        assertThat(stored("count()")).isZero();
    }

    @Test
    void writingWaitsWhileTooManyBytesAreUnacknowledged() throws InterruptedException {
        CountDownLatch release = new CountDownLatch(1);
        CountDownLatch held = new CountDownLatch(1);
        proxy.handleWith(call -> {
            if (isInsert(call)) {
                held.countDown();
                release.await();
            }
            call.forward("");
        });
        ChunkWriter.TableBuffer buffer = open(PLENTY, PLENTY, 10 * ROW_BYTES);
        AtomicInteger taken = new AtomicInteger();
        Thread stream = new Thread(() -> {
            for (; taken.get() < 30; taken.incrementAndGet()) {
                write(buffer, taken.get(), taken.get() + 1);
            }
            writer.drain();
        });

        stream.start();
        held.await();
        Await.until("the stream waits", () -> stream.getState() == Thread.State.WAITING);
        assertThat(taken).hasValue(10);
        release.countDown();
        stream.join();

        assertThat(chunks).containsExactly(11L, 11L, 8L);
    }

    @Test
    void anUnfitRowLeavesNoBytesInItsChunk() {
        ChunkWriter.TableBuffer buffer = open(PLENTY, PLENTY, PLENTY);
        write(buffer, 0, 1);
        assertThatThrownBy(() -> buffer.write(new Row(7L, null), RowMetadata.live(1)))
                .isInstanceOf(UnfitValue.class);
        write(buffer, 1, 2);
        writer.drain();

        assertThat(WriterFixture.select("id", table)).containsExactly("0", "1");
    }

    @Test
    void valuesThatWereEncodedAheadServeOnlyTheirOwnRowsAndTable() {
        ChunkWriter.TableBuffer other = open(PLENTY, PLENTY, PLENTY);
        TargetTable target = WriterFixture.target(SCHEMA, table);
        ChunkWriter.TableBuffer own = writer.buffer(target, chunks::add);
        byte[] text = {'a'};
        List<Row> rows = List.of(new Row(1L, text), new Row(2L, text), new Row(3L, null), new Row(4L, text));
        writer.useEncoded(EncodedValues.of(target, rows));
        // Shows which rows are encoded again.
        text[0] = 'b';

        own.write(new Row(0L, text), RowMetadata.live(1));
        other.write(rows.get(0), RowMetadata.live(2));
        own.write(rows.get(0), RowMetadata.live(1));
        own.write(rows.get(1), RowMetadata.live(1));
        assertThatThrownBy(() -> own.write(rows.get(2), RowMetadata.live(1))).isInstanceOf(UnfitValue.class);
        own.write(rows.get(3), RowMetadata.live(1));
        writer.drain();

        assertThat(WriterFixture.select("concat(id, v)", table)).containsExactly("0b", "1b", "2a", "4b");
    }

    private ChunkWriter.TableBuffer open(int chunkRows, int chunkBytes, long bufferBytes) {
        writer = new ChunkWriter(
                clickHouse, new Tuning(chunkRows, chunkBytes, bufferBytes, 1 << 20, 2, 1, false, 0), outages::add);
        return writer.buffer(WriterFixture.target(SCHEMA, table), chunks::add);
    }

    private static void write(ChunkWriter.TableBuffer buffer, long from, long until) {
        for (long id = from; id < until; id++) {
            buffer.write(new Row(id, new byte[86]), RowMetadata.live(1));
        }
    }

    private long stored(String aggregate) {
        return Long.parseLong(CLIENT.value("SELECT " + aggregate + " FROM " + quote(table.name())));
    }

    private static boolean isInsert(ClickHouseProxy.Call call) {
        return call.statement().startsWith("INSERT");
    }
}
