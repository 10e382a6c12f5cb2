package io.lockstep.connect.sink;

import static io.lockstep.connect.sink.DrivenTask.rows;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.testkit.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random changes, read by tasks that lag, lose their partitions and wake up again, end as the source does. */
class SinkInterleavingTest {
    private static final int PARTITIONS = 3;
    private static final int KEYS = 12;

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void theReplicaEndsEqual(long seed) {
        Random random = new Random(Long.getLong("lockstep.seed", 0) + seed);
        RecordLog log = new RecordLog("postgresql");
        RecordLog.Table t = log.plain("t");
        String wanted = change(t, random);
        List<DrivenTask> owners = new ArrayList<>(
                Stream.generate(() -> new DrivenTask(log)).limit(PARTITIONS).toList());
        List<DrivenTask> stalled = new ArrayList<>();
        for (int step = 0; step < 50; step++) {
            int partition = random.nextInt(PARTITIONS);
            DrivenTask owner = owners.get(partition);
            owner.poll(random.nextInt(1, 15), List.of(t.partition(partition)));
            int fate = random.nextInt(10);
            if (fate < 3) {
                owner.commit();
            } else if (fate == 3) {
                stalled.add(owners.set(partition, new DrivenTask(log).after(owner)));
            }
        }
        long deadline = System.nanoTime() + Await.PATIENCE.toNanos();
        while (IntStream.range(0, PARTITIONS)
                .anyMatch(partition -> !owners.get(partition).hasCommitted(t.partition(partition)))) {
            for (int partition = 0; partition < PARTITIONS; partition++) {
                owners.get(partition).poll(t.partition(partition));
                owners.get(partition).commit();
            }
            assertThat(System.nanoTime() - deadline)
                    .as("the tasks wait for each other")
                    .isNegative();
            Await.pause(Duration.ofMillis(50));
        }
        stalled.forEach(DrivenTask::commit);
        Stream.concat(owners.stream(), stalled.stream()).forEach(DrivenTask::close);
        assertThat(rows(log, "t", "id, v")).isEqualTo(wanted);
    }

    /** Gives the rows that the source ends with. */
    private static String change(RecordLog.Table t, Random random) {
        Map<Integer, String> source = new TreeMap<>();
        for (int i = 0; i < 150; i++) {
            int id = random.nextInt(KEYS);
            int other = random.nextInt(KEYS);
            int kind = random.nextInt(5);
            if (i == 40 || i == 100) {
                t.truncate();
                source.clear();
            } else if (!source.containsKey(id)) {
                t.insert(id % PARTITIONS, id, "v" + i);
                source.put(id, "v" + i);
            } else if (kind == 0) {
                t.delete(id % PARTITIONS, id);
                source.remove(id);
            } else if (kind == 1) {
                t.update(id % PARTITIONS, id, "v" + i);
                source.put(id, "v" + i);
            } else if (kind == 2 || source.containsKey(other)) {
                t.update(id % PARTITIONS, id, RecordLog.PLACEHOLDER);
            } else {
                t.changeKey(id % PARTITIONS, id, other % PARTITIONS, other, RecordLog.PLACEHOLDER);
                source.put(other, source.remove(id));
            }
        }
        return source.entrySet().stream()
                .map(row -> row.getKey() + ":" + row.getValue())
                .collect(joining(" "));
    }
}
