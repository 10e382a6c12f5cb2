package io.lockstep.model;

import org.jspecify.annotations.Nullable;

/** A failure whose message names the object, the cause and the fix. Its class says what happens next. */
public abstract sealed class Problem extends RuntimeException {
    private Problem(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** A server cannot be reached or is overloaded. It is retried forever. */
    public static final class Outage extends Problem {
        public Outage(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    /** Going on would be wrong. The pipeline stays up, says why, and waits for an operator. */
    public static final class Halt extends Problem {
        private final boolean skippable;

        public Halt(String message) {
            this(message, null);
        }

        public Halt(String message, @Nullable Throwable cause) {
            this(message, cause, cause instanceof Halt halt && halt.skippable);
        }

        private Halt(String message, @Nullable Throwable cause, boolean skippable) {
            super(message, cause);
            this.skippable = skippable;
        }

        /** For a statement of the source that an operator may have skipped. */
        public static Halt onStatement(String message, Throwable cause) {
            return new Halt(message, cause, true);
        }

        public boolean skippable() {
            return skippable;
        }
    }

    /** A request, setting, password or grant is unusable. At start-up the process exits with status 2. */
    public static final class Refusal extends Problem {
        public Refusal(String message) {
            super(message, null);
        }

        public Refusal(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    /** A read found another schema than was last delivered. The stream brings the DDL before its next watermark. */
    public static final class SchemaChanged extends Problem {
        public SchemaChanged(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }
}
