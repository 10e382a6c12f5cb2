package io.lockstep.daemon.rig;

import static java.util.Objects.requireNonNull;

import io.lockstep.daemon.Daemon;
import io.lockstep.daemon.Main;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.scenario.Product;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.Property;
import org.apache.logging.log4j.core.layout.PatternLayout;
import org.jspecify.annotations.Nullable;

/** Lockstep inside the test's JVM, which saves its start-up time. */
final class InProcessProduct implements Product {
    /** A daemon's threads descend from the one that launched it, which tells its log from another's. */
    private static final ThreadLocal<StringWriter> LOG_OF_THREAD = new InheritableThreadLocal<>();

    private static final Appender CAPTURE = new AbstractAppender("capture", null, null, true, Property.EMPTY_ARRAY) {
        private final PatternLayout layout = PatternLayout.newBuilder()
                .withPattern("%d{HH:mm:ss.SSS} %-5level %message%n")
                .build();

        @Override
        public void append(LogEvent event) {
            StringWriter own = LOG_OF_THREAD.get();
            if (own != null) {
                own.write(layout.toSerializable(event));
            }
        }
    };

    private final StringWriter log = new StringWriter();
    private @Nullable Daemon daemon;

    Daemon daemon() {
        return requireNonNull(daemon, "no daemon is running");
    }

    @Override
    public void launch(Path config) {
        capture();
        LOG_OF_THREAD.set(log);
        daemon = Daemon.start(config);
        daemon.ended().whenComplete((stopped, failure) -> {
            if (failure != null) {
                failure.printStackTrace(new PrintWriter(log));
            }
        });
    }

    /** An appender that is started again drops what other daemons log meanwhile. */
    private static synchronized void capture() {
        if (!CAPTURE.isStarted()) {
            CAPTURE.start();
            ((Logger) LogManager.getRootLogger()).addAppender(CAPTURE);
        }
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
    public CommandResult run(List<String> arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.execute(arguments.toArray(String[]::new), new PrintWriter(out), new PrintWriter(err));
        return new CommandResult(status, out.toString(), err.toString());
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
