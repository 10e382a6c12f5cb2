package io.lockstep.testkit.scenario;

import io.lockstep.testkit.CommandResult;
import java.nio.file.Path;
import java.util.List;

/** Lockstep as a user handles it: one daemon at a time, and its other commands. */
public interface Product {
    /** Starts the daemon without waiting for it. */
    void launch(Path config);

    /** As SIGTERM: returns once the daemon has ended. */
    void stop();

    /** As SIGKILL. Does nothing if no daemon is running. */
    void kill();

    /** Whether a daemon that was launched has ended by itself. */
    boolean hasDied();

    CommandResult run(List<String> arguments);

    /** All that the daemons have logged since {@link #clearLog}. */
    String log();

    void clearLog();
}
