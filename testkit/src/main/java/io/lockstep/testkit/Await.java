package io.lockstep.testkit;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** Waits on a condition. Patience is generous, since it is only ever used up by a test that fails. */
public final class Await {
    public static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("lockstep.patience", 60));
    private static final long LONGEST_PAUSE_MILLIS = 200;
    private static final int REST_FACTOR = 5;

    /** Says what is still amiss by throwing. */
    @FunctionalInterface
    public interface Check {
        void run() throws Exception;
    }

    /** Thrown by a check that knows that further waiting is useless. */
    public static final class Hopeless extends AssertionError {
        public Hopeless(String message) {
            super(message, null);
        }
    }

    private Await() {}

    public static void until(String what, Callable<Boolean> condition) {
        untilAsserted(() -> {
            if (!condition.call()) {
                throw new AssertionError("still waiting until " + what);
            }
        });
    }

    public static void untilAsserted(Check check) {
        untilAsserted(PATIENCE, check);
    }

    /** Repeats the check until it throws nothing; when patience ends, fails with its last complaint. */
    public static void untilAsserted(Duration patience, Check check) {
        long began = System.nanoTime();
        while (true) {
            long asked = System.nanoTime();
            try {
                check.run();
                return;
            } catch (Hopeless e) {
                throw e;
            } catch (Exception | AssertionError e) {
                Duration waited = Duration.ofNanos(System.nanoTime() - began);
                if (waited.compareTo(patience) > 0) {
                    throw new AssertionError("after " + patience.toSeconds() + " s: " + e.getMessage(), e);
                }
                // A costly check would otherwise take the CPU from the work that it waits for.
                long took = Duration.ofNanos(System.nanoTime() - asked).toMillis();
                long rest = Math.max(10 + waited.toMillis() / 10, REST_FACTOR * took);
                pause(Duration.ofMillis(Math.min(LONGEST_PAUSE_MILLIS, rest)));
            }
        }
    }

    /** For where the passing of time is itself the point, such as the length of an outage. */
    public static void pause(Duration length) {
        Unchecked.run(() -> TimeUnit.NANOSECONDS.sleep(length.toNanos()));
    }
}
