package io.lockstep.engine.verify;

import java.util.List;
import java.util.Objects;

/** The rows to read from the source again. It holds keys and never values, so an old plan cannot write a stale row. */
public record RepairPlan(List<TablePlan> tables) {
    public RepairPlan {
        require(tables != null && tables.stream().allMatch(Objects::nonNull), "A plan needs its list of tables.");
    }

    /** The {@code unlisted} differences have no action, for want of a key or of room, and need a whole copy. */
    public record TablePlan(String name, List<String> key, List<Action> actions, long unlisted) {
        public TablePlan {
            require(name != null && key != null && actions != null, "A table needs its name, key and actions.");
            require(unlisted >= 0, "The unlisted differences of " + name + " cannot be fewer than none.");
            require(
                    actions.stream()
                            .allMatch(action -> action != null && action.key().size() == key.size()),
                    "Each action of " + name + " needs one value for each of " + key + ".");
        }

        public long differences() {
            return actions.size() + unlisted;
        }
    }

    /** Its {@code key} has each value as text, and a binary one in hexadecimal. */
    public record Action(Report.Kind kind, List<String> key) {
        public Action {
            require(key != null && key.stream().allMatch(Objects::nonNull), "An action needs its key's values.");
        }
    }

    /** A plan may come from a file that someone has edited. */
    private static void require(boolean holds, String problem) {
        if (!holds) {
            throw new IllegalArgumentException(problem);
        }
    }
}
