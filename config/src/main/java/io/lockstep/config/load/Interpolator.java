package io.lockstep.config.load;

import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Fills in {@code ${NAME}} and {@code ${file:path}}. What it fills in is not looked at again.
 *
 * @param folder null in a Connect worker, whose own config providers decide which files a connector may read
 */
record Interpolator(
        Map<String, String> environment, @Nullable Path folder, ConfigProblems problems) {
    private static final Pattern REFERENCE = Pattern.compile("\\$\\$\\{|\\$\\{([^{}]*)}");
    private static final String FILE = "file:";

    String expand(ConfigEntry entry) {
        return REFERENCE
                .matcher(entry.value())
                .replaceAll(match -> Matcher.quoteReplacement(
                        match.group(1) == null
                                ? "${"
                                : resolve(entry, match.group(1), match.group().equals(entry.value()))));
    }

    /** A reference inside a longer value may be a piece of a password, so only a whole one is named. */
    private String resolve(ConfigEntry entry, String name, boolean whole) {
        String subject = entry.label() + " refers to " + (whole ? "${" + name + "}" : "something in ${...}");
        if (folder == null && !environment.containsKey(name)) {
            problems.error(subject + ", which is neither filled in by one of the worker's config.providers nor set as"
                    + " variables.NAME. Set either up, or write $${ for a literal ${.");
            return "?";
        }
        if (folder != null && name.startsWith(FILE)) {
            try {
                return YamlFile.decode(folder.resolve(name.substring(FILE.length())))
                        .replaceFirst("\\r?\\n\\z", "");
            } catch (IOException e) {
                problems.error(subject + ", but " + YamlFile.whyUnreadable(e));
            } catch (InvalidPathException e) {
                problems.error(subject + ", which is not a valid path.");
            }
            return "?";
        }
        String value = environment.get(name);
        if (value == null) {
            problems.error(
                    subject + ", but no such environment variable is set. Set it, or write $${ for a literal ${.");
            return "?";
        }
        return value;
    }
}
