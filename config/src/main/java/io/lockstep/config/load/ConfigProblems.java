package io.lockstep.config.load;

import io.lockstep.model.Problem;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects the errors, warnings and notes about a configuration, so that the user sees them all at once. */
final class ConfigProblems {
    private final Set<String> errors = new LinkedHashSet<>();
    private final Set<String> warnings = new LinkedHashSet<>();
    private final List<String> notes = new ArrayList<>();

    void error(String text) {
        errors.add(text);
    }

    void warning(String text) {
        warnings.add(text);
    }

    void note(String text) {
        notes.add(text);
    }

    List<String> warnings() {
        return List.copyOf(warnings);
    }

    List<String> notes() {
        return List.copyOf(notes);
    }

    /** The warnings go along, since a misspelt key is the usual cause of a missing one. */
    void refuseIfUnusable(String subject) {
        if (errors.isEmpty()) {
            return;
        }
        StringBuilder message = new StringBuilder(subject).append(" cannot be used:");
        errors.forEach(error -> message.append("\n  ").append(error));
        warnings.forEach(warning -> message.append("\n  (warning) ").append(warning));
        throw new Problem.Refusal(message.toString());
    }
}
