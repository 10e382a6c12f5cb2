package io.lockstep.daemon.init;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.Config;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.config.text.Secret;
import io.lockstep.model.Problem;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** A configuration that has yet to be written. It holds references to passwords, and never one itself. */
final class ConfigDraft {
    private static final String HEADING = "# Lockstep's configuration. The manual's configuration.md has every key.\n";
    private static final Pattern PLAIN = Pattern.compile("(?!(?i:null)$)[\\w$]([\\w$.,:/{}-]*[\\w}])?");
    private static final Pattern SECRET = Pattern.compile(
            "(?is)[^=]*(password|pass|passwd|pwd|token|secret)=.*|[^=]*salt\\W.*|[^=]*(params|url)=.*(password|http_header).*");

    private final Map<String, String> keys = new LinkedHashMap<>();
    private final Map<String, String> variables;

    /** Leaves out the variables that would win over the file, so that what is checked is what is written. */
    ConfigDraft(Map<String, String> environment) {
        variables = new HashMap<>(environment);
        variables.keySet().removeIf(name -> name.startsWith("LOCKSTEP_"));
    }

    /** A value that means itself. */
    void put(String key, String value) {
        keys.put(key, value.replace("${", "$${"));
    }

    /** {@code KEY=VALUE}, whose value may have references. */
    void set(String assignment) {
        String[] parts = assignment.split("=", 2);
        if (parts.length < 2 || parts[0].isBlank()) {
            throw new Problem.Refusal("--set takes KEY=VALUE, as in --set database.sslmode=verify-full.");
        }
        if (SECRET.matcher(assignment).matches() && !assignment.matches("(?s).*(?<!\\$)\\$\\{[^{}]+}.*")) {
            throw new Problem.Refusal("--set would write a secret into the file. In its place, give '${VARIABLE}' or"
                    + " '${file:PATH}', in single quotes.");
        }
        keys.put(parts[0].strip(), parts[1]);
    }

    void referToVariable(String key, String variable, Secret password) {
        keys.put(key, "${" + variable + "}");
        variables.put(variable, password.reveal());
    }

    void referToFile(String key, Path file) {
        String path = file.toAbsolutePath().toString();
        if (path.contains("{") || path.contains("}")) {
            throw new Problem.Refusal("A configuration cannot refer to " + path + ". Give it a path without braces.");
        }
        keys.put(key, "${file:" + path + "}");
    }

    Config load(Path file) {
        return ConfigLoader.fromDraft(keys, file, variables);
    }

    String yaml() {
        return keys.entrySet().stream()
                .map(key -> scalar(key.getKey()) + ": " + scalar(key.getValue()) + "\n")
                .collect(joining("", HEADING, ""));
    }

    private static String scalar(String text) {
        if (text.matches("(?s).*[\\p{Cc}\\p{Zl}\\p{Zp}].*")) {
            throw new Problem.Refusal("A name or value has a line break or another control character. Remove it.");
        }
        return PLAIN.matcher(text).matches() ? text : "'" + text.replace("'", "''") + "'";
    }
}
