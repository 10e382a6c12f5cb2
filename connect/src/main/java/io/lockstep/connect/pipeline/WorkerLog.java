package io.lockstep.connect.pipeline;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One of the worker's loggers, for hosted pipelines. A level goes by its name, since each side has its own SLF4J. */
public final class WorkerLog {
    private final Logger logger;

    public WorkerLog(String name) {
        logger = LoggerFactory.getLogger(name);
    }

    public boolean debugs() {
        return logger.isDebugEnabled();
    }

    /** Begins the line with the name of this thread's pipeline. */
    public void write(String level, String message, @Nullable Throwable cause) {
        String line = Thread.currentThread().getThreadGroup() instanceof PipelineThreads pipeline
                ? "[" + pipeline.getName() + "] " + message
                : message;
        // A user's name or statement must not be able to pose as a log line.
        line = line.replace("\r", "\\r").replace("\n", "\\n");
        switch (level) {
            case "ERROR" -> logger.error(line, cause);
            case "WARN" -> logger.warn(line, cause);
            case "INFO" -> logger.info(line, cause);
            default -> logger.debug(line, cause);
        }
    }
}
