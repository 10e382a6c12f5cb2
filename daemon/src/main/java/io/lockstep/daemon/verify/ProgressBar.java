package io.lockstep.daemon.verify;

import io.lockstep.daemon.cli.TextTable;
import io.lockstep.engine.verify.Verifier;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;

/** Shows a verification's progress on one terminal line, which is erased at the end. */
record ProgressBar(Verifier verifier, PrintWriter terminal) {
    private static final int WIDTH = 30;
    private static final Duration INTERVAL = Duration.ofMillis(250);
    private static final String ERASE_LINE = "\r\033[K";

    <T> T during(Supplier<T> work) {
        FutureTask<T> task = new FutureTask<>(work::get);
        Threads.named("command").newThread(task).start();
        while (!Threads.finishes(task, INTERVAL)) {
            draw(line());
        }
        draw("");
        return Threads.await(task);
    }

    private String line() {
        try {
            return line(verifier.progress());
        } catch (Problem unanswered) {
            // The command's own call reports the failure.
            return "";
        }
    }

    static String line(Verifier.Progress progress) {
        if (progress.tables() == 0) {
            return "Working…";
        }
        // The source's statistics are rough, so only the last table's end fills the bar.
        long percent = progress.tablesDone() == progress.tables()
                ? 100
                : Math.min(99, 100 * progress.rowsRead() / Math.max(1, progress.rowsEstimated()));
        int filled = (int) (percent * WIDTH / 100);
        return "[" + "#".repeat(filled) + "-".repeat(WIDTH - filled) + "] " + percent + "%  "
                + TextTable.count(progress.tablesDone()) + " of " + TextTable.count(progress.tables(), "table");
    }

    private void draw(String line) {
        terminal.print(ERASE_LINE + line);
        terminal.flush();
    }
}
