package io.lockstep.engine;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keeps specs/ tied to the tests, scenarios and theorems that it cites. */
class SpecsTest {
    private static final Path ROOT = Path.of("..");
    private static final Path SCENARIOS = ROOT.resolve("daemon/src/test/scenarios");
    private static final Pattern RULE = Pattern.compile("(?m)^(- .*\\n(?:(?:  .*)?\\n)*)");
    private static final Pattern NUMBER = Pattern.compile("^- \\*\\*([A-Z]\\d+)\\.");
    private static final Pattern CITATION = Pattern.compile("`([^`]+)`");
    private static final Pattern TEST =
            Pattern.compile("(?s)@(?:Test|ParameterizedTest|Property|Example)\\b.*?void (\\w+)\\(");
    private static final Pattern THEOREM = Pattern.compile("(?m)^theorem (\\w+)");

    @Test
    void everyRuleHasItsOwnNumberAndCitesEvidenceThatExists() {
        List<String> rules = files(ROOT.resolve("specs"), ".md")
                .flatMap(spec -> found(RULE, read(spec)))
                .toList();
        Set<String> evidence = evidence();

        assertThat(rules.stream().flatMap(rule -> found(NUMBER, rule)))
                .isNotEmpty()
                .hasSameSizeAs(rules)
                .doesNotHaveDuplicates();
        assertThat(rules.stream().flatMap(rule -> faults(rule, evidence))).isEmpty();
    }

    @Test
    void aRuleWithNoEvidenceOrWithAnUnknownOneIsAFault() {
        assertThat(faults("- **X1.** `known` holds.", Set.of("known"))).containsExactly("X1 cites no evidence");
        assertThat(faults("- **X1.** It holds. Evidence: `known`, `gone`", Set.of("known")))
                .containsExactly("X1 cites gone, which does not exist");
    }

    private static Stream<String> faults(String rule, Set<String> evidence) {
        String number = found(NUMBER, rule).findFirst().orElseThrow();
        int start = rule.indexOf("Evidence:");
        List<String> cited =
                start < 0 ? List.of() : found(CITATION, rule.substring(start)).toList();
        return cited.isEmpty()
                ? Stream.of(number + " cites no evidence")
                : cited.stream()
                        .filter(name -> !evidence.contains(name))
                        .map(name -> number + " cites " + name + ", which does not exist");
    }

    private static Set<String> evidence() {
        Stream<String> tests = found(Pattern.compile("<module>(.*)</module>"), read(ROOT.resolve("pom.xml")))
                .map(module -> ROOT.resolve(module + "/src/test"))
                .filter(Files::isDirectory)
                .flatMap(folder -> files(folder, "Test.java"))
                .flatMap(file -> found(TEST, read(file))
                        .map(method -> file.getFileName().toString().replace("java", method)));
        Stream<String> scenarios =
                files(SCENARIOS, ".sql").map(file -> SCENARIOS.relativize(file).toString());
        Stream<String> theorems =
                files(ROOT.resolve("formal_specs/Lockstep"), ".lean").flatMap(file -> found(THEOREM, read(file)));
        return Stream.of(tests, scenarios, theorems).flatMap(names -> names).collect(toSet());
    }

    private static Stream<String> found(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1));
    }

    private static Stream<Path> files(Path folder, String ending) {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(file -> file.toString().endsWith(ending)).toList().stream();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
