package io.lockstep.connect.pipeline.isolated;

import io.lockstep.connect.pipeline.WorkerLog;
import org.jspecify.annotations.Nullable;
import org.slf4j.ILoggerFactory;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.NOPLogger;
import org.slf4j.helpers.NOP_FallbackServiceProvider;

/** Sends Lockstep's own log lines to the worker's log. The libraries are silent, as in the daemon: they print rows. */
public final class WorkerLogProvider extends NOP_FallbackServiceProvider {
    @Override
    public ILoggerFactory getLoggerFactory() {
        return name -> name.startsWith("io.lockstep.") ? new Forwarder(name) : NOPLogger.NOP_LOGGER;
    }

    private static final class Forwarder extends LegacyAbstractLogger {
        private final WorkerLog log;

        Forwarder(String name) {
            this.name = name;
            log = new WorkerLog(name);
        }

        @Override
        protected void handleNormalizedLoggingCall(
                Level level,
                @Nullable Marker marker,
                String pattern,
                Object @Nullable [] arguments,
                @Nullable Throwable cause) {
            log.write(level.name(), MessageFormatter.basicArrayFormat(pattern, arguments), cause);
        }

        @Override
        protected String getFullyQualifiedCallerName() {
            return Forwarder.class.getName();
        }

        @Override
        public boolean isTraceEnabled() {
            return false;
        }

        @Override
        public boolean isDebugEnabled() {
            return log.debugs();
        }

        @Override
        public boolean isInfoEnabled() {
            return true;
        }

        @Override
        public boolean isWarnEnabled() {
            return true;
        }

        @Override
        public boolean isErrorEnabled() {
            return true;
        }
    }
}
