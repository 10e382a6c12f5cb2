package io.lockstep.config.load;

import io.lockstep.model.Problem;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** All that there is to say about a configuration, gathered so that it is said at once. */
final class ConfigProblems {
    private final Set<String> problems = new LinkedHashSet<>();
    private final Set<String> warnings = new LinkedHashSet<>();
    private final List<String> notes = new ArrayList<>();

    void problem(String text) {
        problems.add(text);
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
        if (problems.isEmpty()) {
            return;
        }
        StringBuilder message = new StringBuilder(subject).append(" cannot be used:");
        problems.forEach(problem -> message.append("\n  ").append(problem));
        warnings.forEach(warning -> message.append("\n  (warning) ").append(warning));
        throw new Problem.Refusal(message.toString());
    }
}
