package io.lockstep.model.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WatchdogTest {
    @AutoClose
    private final Watchdog watchdog = new Watchdog(Duration.ofMillis(5));

    @Test
    void aWaitEndsOnlyOnceTheServerNoLongerWorksOnIt() throws InterruptedException {
        AtomicInteger asked = new AtomicInteger();
        CountDownLatch aborted = new CountDownLatch(1);
        watchdog.watch(() -> asked.incrementAndGet() <= 10, aborted::countDown);
        aborted.await();
        assertThat(asked.get()).isGreaterThanOrEqualTo(12);
    }

    @Test
    void timeSpentElsewhereDoesNotCount() throws InterruptedException {
        AtomicBoolean working = new AtomicBoolean(true);
        CountDownLatch aborted = new CountDownLatch(1);
        Watchdog.Wait wait = watchdog.watch(working::get, aborted::countDown);
        wait.suspend();
        working.set(false);
        assertThat(aborted.await(100, TimeUnit.MILLISECONDS)).isFalse();
        wait.resume();
        aborted.await();
    }
}
