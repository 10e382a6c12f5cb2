package io.lockstep.daemon.rig;

import static java.util.Objects.requireNonNull;

import io.lockstep.daemon.Daemon;
import io.lockstep.daemon.Main;
import io.lockstep.testkit.Outcome;
import io.lockstep.testkit.scenario.Product;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.layout.PatternLayout;
import org.jspecify.annotations.Nullable;

/** Lockstep inside the test's JVM, which saves its start-up time. The log is the JVM's, so run one at a time. */
final class InProcessProduct implements Product {
    private final StringWriter log = new StringWriter();
    private final Appender capture = WriterAppender.newBuilder()
            .setName("capture")
            .setTarget(log)
            .setLayout(PatternLayout.newBuilder()
                    .withPattern("%d{HH:mm:ss.SSS} %-5level %message%n")
                    .build())
            .build();
    private @Nullable Daemon daemon;

    Daemon daemon() {
        return requireNonNull(daemon, "no daemon is running");
    }

    @Override
    public void launch(Path config) {
        // Each time, since a test that changes the log's format drops all appenders.
        capture.start();
        ((Logger) LogManager.getRootLogger()).addAppender(capture);
        daemon = Daemon.start(config);
        daemon.ended().whenComplete((stopped, failure) -> {
            if (failure != null) {
                failure.printStackTrace(new PrintWriter(log));
            }
        });
    }

    @Override
    public void stop() {
        daemon().close();
        daemon = null;
    }

    @Override
    public void kill() {
        if (daemon != null) {
            daemon.abort();
            daemon = null;
        }
    }

    @Override
    public boolean hasDied() {
        return daemon != null && daemon.ended().isDone();
    }

    @Override
    public Outcome run(List<String> arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.execute(arguments.toArray(String[]::new), new PrintWriter(out), new PrintWriter(err));
        return new Outcome(status, out.toString(), err.toString());
    }

    @Override
    public String log() {
        return log.toString();
    }

    @Override
    public void clearLog() {
        log.getBuffer().setLength(0);
    }
}
