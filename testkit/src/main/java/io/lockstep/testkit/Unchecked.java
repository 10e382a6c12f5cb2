package io.lockstep.testkit;

import java.util.concurrent.Callable;

/** Test rigging cannot recover from a failure of its own, so it declares none. */
public final class Unchecked {
    private Unchecked() {}

    public static <T> T get(Callable<T> action) {
        try {
            return action.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Await.Hopeless("interrupted");
        } catch (Exception e) {
            throw new IllegalStateException(e.toString(), e);
        }
    }

    public static void run(Await.Check action) {
        get(() -> {
            action.run();
            return true;
        });
    }
}
