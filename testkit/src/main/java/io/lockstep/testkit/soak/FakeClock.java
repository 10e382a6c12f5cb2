package io.lockstep.testkit.soak;

import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Scratch;
import io.lockstep.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;

/** The wall clock of processes that are started with {@link #environment}, by libfaketime. */
final class FakeClock implements AutoCloseable {
    private final Scratch folder = new Scratch();
    private Duration behind = Duration.ZERO;

    FakeClock() {
        reset();
    }

    void reset() {
        behind = Duration.ZERO;
        stepBack(Duration.ZERO);
    }

    List<String> environment() {
        String library = CommandResult.of(
                        List.of("faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD"), folder.path(), "")
                .orThrow();
        return List.of(
                "LD_PRELOAD=" + library.strip(),
                "FAKETIME_TIMESTAMP_FILE=" + folder.resolve("offset"),
                "FAKETIME_CACHE_DURATION=1",
                "FAKETIME_DONT_FAKE_MONOTONIC=1",
                // With its fix, a JVM's timed waits return at once.
                "FAKETIME_FORCE_MONOTONIC_FIX=0",
                "NO_FAKE_STAT=1");
    }

    /** A running process sees it within two seconds. */
    void stepBack(Duration step) {
        behind = behind.plus(step);
        Path written = folder.write("next", "-" + behind.toSeconds() + "\n");
        Unchecked.run(() -> Files.move(written, folder.resolve("offset"), StandardCopyOption.ATOMIC_MOVE));
    }

    /** A process that was killed leaves the library's shared memory behind. */
    static void tidyAfter(long pid) {
        for (String name : List.of("faketime_shm_", "sem.faketime_sem_")) {
            Unchecked.run(() -> Files.deleteIfExists(Path.of("/dev/shm", name + pid)));
        }
    }

    @Override
    public void close() {
        folder.close();
    }
}
