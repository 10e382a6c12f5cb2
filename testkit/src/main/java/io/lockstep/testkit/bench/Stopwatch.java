package io.lockstep.testkit.bench;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.Unchecked;
import io.lockstep.testkit.scenario.ProcessProduct;
import io.lockstep.testkit.scenario.Rig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;

/** Times the daemon and the source from outside. */
record Stopwatch(Rig rig, ProcessProduct product) {
    static final Duration PATIENCE = Duration.ofHours(1);

    /**
     * How to tell that the replica has caught up.
     *
     * @param worthAsking a cheap ClickHouse query that gives 1, so that the digest does not compete with the work
     * @param digest a ClickHouse query that gives {@code wanted}
     */
    record Goal(String worthAsking, String digest, String wanted) {}

    static ObjectNode figures() {
        return JsonNodeFactory.instance.objectNode();
    }

    static double seconds(Runnable action) {
        long began = System.nanoTime();
        action.run();
        return rounded((System.nanoTime() - began) / 1e9);
    }

    static double rounded(double figure) {
        return Math.round(figure * 100) / 100.0;
    }

    /** Adds a yardstick to a timing, with the ratio between the two. */
    static ObjectNode beside(ObjectNode timing, String yardstick, double seconds) {
        return timing.put(yardstick, seconds)
                .put("ratio", rounded(timing.path("seconds").asDouble() / seconds));
    }

    /** Has the source run the script while the daemon is stopped, and gives the seconds that it took. */
    double write(String script) {
        return seconds(() -> rig.source().sql(script));
    }

    /** From the start of the process until the replica is equal. Then the daemon is stopped. */
    ObjectNode catchUp(long changes, Goal goal) {
        rig.writeMark();
        long began = System.nanoTime();
        rig.launch();
        double seconds = (reach(goal) - began) / 1e9;
        ObjectNode timing =
                usage(figures().put("seconds", rounded(seconds)).put("per_second", Math.round(changes / seconds)));
        rig.await(PATIENCE, rig::checkSettled);
        product.stop();
        return timing;
    }

    /** Waits for the last mark and the goal. Gives the {@link System#nanoTime} at which the last digest was asked for. */
    long reach(Goal goal) {
        AtomicLong asked = new AtomicLong();
        rig.await(PATIENCE, () -> {
            rig.checkMark();
            if (!rig.replica().sql(goal.worthAsking()).equals("1")) {
                throw new AssertionError("rows are missing");
            }
            asked.set(System.nanoTime());
            String found = rig.replica().sql(goal.digest());
            if (!found.equals(goal.wanted())) {
                throw new AssertionError("the source's digest is " + goal.wanted() + ", and the replica's " + found);
            }
        });
        return asked.get();
    }

    /** Adds what the running daemon has used so far. */
    ObjectNode usage(ObjectNode figures) {
        long pid = product.daemon().pid();
        String status = Unchecked.get(() -> Files.readString(Path.of("/proc", Long.toString(pid), "status")));
        long peakKib = Long.parseLong(status.replaceFirst("(?s).*VmHWM:\\s+(\\d+).*", "$1"));
        Duration cpu = ProcessHandle.of(pid)
                .flatMap(process -> process.info().totalCpuDuration())
                .orElseThrow();
        return figures.put("peak_rss_mib", peakKib / 1024).put("cpu_seconds", cpu.toMillis() / 1000.0);
    }

    ObjectNode commitToVisible() {
        long[] millis = new long[30];
        rig.launch();
        rig.writeMark();
        rig.await(PATIENCE, rig::checkMark);
        for (int i = 0; i < millis.length; i++) {
            // An odd pause, so that the writes do not fall in step with any timer.
            Await.pause(Duration.ofMillis(637));
            rig.writeMark();
            long committed = System.nanoTime();
            while (!rig.markHasArrived()) {
                if (System.nanoTime() - committed > Await.PATIENCE.toNanos()) {
                    throw new AssertionError("a write never arrived");
                }
                Await.pause(Duration.ofMillis(5));
            }
            millis[i] = (System.nanoTime() - committed) / 1_000_000;
        }
        product.stop();
        Arrays.sort(millis);
        return figures().put("median_ms", millis[millis.length / 2]).put("max_ms", millis[millis.length - 1]);
    }
}
