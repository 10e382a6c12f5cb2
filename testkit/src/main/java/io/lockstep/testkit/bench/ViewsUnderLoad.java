package io.lockstep.testkit.bench;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.Unchecked;
import io.lockstep.testkit.scenario.Rig;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The lag, query time and disk of ten consistent views, while sysbench writes as fast as the source lets it. */
record ViewsUnderLoad(Stopwatch watch) {
    private static final int TABLES = 10;
    private static final int DISK_SAMPLES = 12;
    private static final Duration TICK = Duration.ofMillis(370);
    private static final String QUERY = "SELECT count(*), sum(k), sum(ascii(c)) FROM ";
    private static final String REPORT =
            "SELECT left(c, 2) AS g, uniqExact(c), uniqExact(pad), median(k) FROM %s GROUP BY g";

    private static final String LAG =
            "SELECT dateDiff('ms', committed_at, now64(3)) FROM lockstep_consistent.parity_position";

    ObjectNode sustain(int seconds) {
        Rig rig = watch.rig();
        Sysbench sysbench = new Sysbench(watch, TABLES);
        rig.reset();
        sysbench.sysbench("prepare");
        rig.configure("consistent.tables", "sbtest.*");
        rig.launch();
        rig.await(Stopwatch.PATIENCE, () -> rig.replica().sql(LAG));
        rig.run("wait", "--timeout", "1h").orThrow();

        CompletableFuture<String> load =
                CompletableFuture.supplyAsync(() -> sysbench.sysbench("--time=" + seconds, "run"));
        List<Double> lags = new ArrayList<>();
        Timings sums = new Timings(QUERY + "%s");
        Timings reports = new Timings(REPORT);
        ObjectNode figures = Stopwatch.figures();
        ArrayNode disk = figures.putArray("disk_mib");
        long began = System.nanoTime();
        for (int tick = 0; !load.isDone(); tick++) {
            lags.add(Double.valueOf(rig.replica().sql(LAG)));
            (tick % 2 == 0 ? sums : reports).add(watch.rig(), tick / 2);
            if (System.nanoTime() - began > disk.size() * 1e9 * seconds / DISK_SAMPLES) {
                disk.add(diskBytes() >> 20);
            }
            Await.pause(TICK);
        }
        rig.run("wait", "--timeout", "1h").orThrow();
        for (int table = 1; table <= TABLES; table++) {
            if (!rig.replica()
                    .sql(QUERY + "app_consistent.sbtest" + table)
                    .equals(rig.source().sql(QUERY + "sbtest" + table))) {
                throw new AssertionError("the view of sbtest" + table + " differs from the source");
            }
        }
        figures.put("transactions_per_second", Sysbench.transactionsPerSecond(load.join()))
                .put("median_lag_ms", percentile(lags, 50))
                .put("p99_lag_ms", percentile(lags, 99))
                .put("max_lag_ms", percentile(lags, 100));
        figures.set("sum", sums.figures());
        figures.set("report", reports.figures());
        return watch.usage(figures);
    }

    /** One query's times, on a view and on its table with FINAL. */
    private record Timings(String query, List<Double> onView, List<Double> withFinal) {
        Timings(String query) {
            this(query, new ArrayList<>(), new ArrayList<>());
        }

        /** Each comes first as often as the other, since the first may warm the caches. */
        void add(Rig rig, int round) {
            String table = ".sbtest" + (round / 2 % TABLES + 1);
            for (boolean view : List.of(round % 2 == 0, round % 2 != 0)) {
                long began = System.nanoTime();
                rig.replica().sql(query.formatted(view ? "app_consistent" + table : "app" + table + " FINAL"));
                (view ? onView : withFinal).add((System.nanoTime() - began) / 1e6);
            }
        }

        ObjectNode figures() {
            return Stopwatch.figures()
                    .put("view_ms", percentile(onView, 50))
                    .put("final_ms", percentile(withFinal, 50))
                    .put("ratio", Stopwatch.rounded(percentile(onView, 50) / percentile(withFinal, 50)));
        }
    }

    /**
     * Of the tables' active parts, and all that their clones hold. A file with several links counts once. Parts that
     * merges have replaced are left out of the tables, since ClickHouse keeps those for minutes with views or without.
     */
    private long diskBytes() {
        String folders = "SELECT path FROM system.parts WHERE database = 'app' AND active UNION ALL"
                + " SELECT arrayJoin(data_paths) FROM system.tables WHERE database = 'lockstep_consistent'";
        Map<Object, Long> sizes = new HashMap<>();
        SimpleFileVisitor<Path> counter = new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                sizes.put(attributes.fileKey(), attributes.size());
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException removedMeanwhile) {
                return FileVisitResult.CONTINUE;
            }
        };
        watch.rig()
                .replica()
                .sql(folders)
                .lines()
                .forEach(folder -> Unchecked.run(() -> Files.walkFileTree(Path.of(folder), counter)));
        return sizes.values().stream().mapToLong(Long::longValue).sum();
    }

    private static double percentile(List<Double> samples, int percent) {
        return Stopwatch.rounded(samples.stream().sorted().toList().get((samples.size() - 1) * percent / 100));
    }
}
