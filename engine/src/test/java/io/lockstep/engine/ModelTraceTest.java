package io.lockstep.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.model.Row;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.RowMetadata;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Replays runs of the Lean model: the real sequencer, sweep and FINAL must do what the proofs take them to do. */
class ModelTraceTest {
    @AutoClose
    private final ReplicaFixture fixture = new ReplicaFixture();

    private final ReplicaRows rows = fixture.replica.rows();
    private VersionSequencer versions;
    private OffsetStore store;
    private long clock;

    static Stream<Named<List<String>>> traces() throws IOException {
        return Stream.of(Files.readString(Path.of("../formal_specs/traces.txt")).split("(?=trace )"))
                .map(trace -> trace.lines().toList())
                .map(lines -> Named.of(lines.get(0), lines.subList(1, lines.size())));
    }

    @ParameterizedTest
    @MethodSource("traces")
    void theRealPartsDoWhatTheModelDoes(List<String> events) {
        restart();
        for (String event : events) {
            List<String> words = List.of(event.split(" "));
            List<String> given = words.subList(1, words.size());
            switch (words.get(0)) {
                case "restart" -> restart();
                case "adopt" ->
                    versions.raiseAbove(fixture.replica.catalog().highestVersion(fixture.target.table(), -1L));
                case "next" -> {
                    clock = Long.parseLong(given.get(0));
                    assertThat("next " + clock + " " + versions.next() + " " + store.ceiling())
                            .isEqualTo(event);
                }
                case "insert" -> insert(Long.parseLong(given.get(0)), given.get(1), Long.parseLong(given.get(2)));
                case "sweep" -> rows.sweep(fixture.target, ReplicaRows.Filter.ALL, Long.parseLong(given.get(0)));
                case "final" -> assertThat(shown(given.size())).isEqualTo(given);
                default -> throw new AssertionError("The model has a new kind of event: " + event);
            }
        }
        assertThat(events.get(events.size() - 1)).startsWith("final");
    }

    /** The model has no merges, because they change nothing; here there is one at every restart. */
    private void restart() {
        fixture.clickHouse.execute("OPTIMIZE TABLE app.t FINAL");
        store = fixture.claim();
        versions = new VersionSequencer(store.ceiling(), () -> clock, ceiling -> store.batch()
                .ceiling(ceiling)
                .save());
    }

    private void insert(long key, String value, long version) {
        boolean deleted = value.equals("-");
        Row row = new Row(key, deleted ? null : Long.valueOf(value));
        rows.load(
                fixture.target,
                sink -> sink.accept(row, deleted ? RowMetadata.tombstone(version) : RowMetadata.live(version)));
    }

    private List<String> shown(int keys) {
        List<String> values = new ArrayList<>(Collections.nCopies(keys, "-"));
        fixture.clickHouse
                .rows("SELECT id, v FROM app.t FINAL")
                .forEach(row -> values.set(Integer.parseInt(row.get(0)), row.get(1)));
        return values;
    }
}
