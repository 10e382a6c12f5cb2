package io.lockstep.daemon.verify;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.Main;
import io.lockstep.testkit.CommandResult;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileComparisonTest {
    @TempDir
    private Path folder;

    @Test
    void spellingAndOrderAreNoDifference() throws IOException {
        write("a.json", "\uFEFF[{'id': 1, 'v': {'x': 1.50, 'y': [null, NaN]}},\r\n {'id': 2.0, 'v': 1e2}]");
        Files.writeString(
                folder.resolve("b.json"),
                "{\"v\": 100, \"id\": 2}\n\n{\"id\":1,\"v\":{\"y\":[null,NaN],\"x\":1.5}}",
                UTF_16);

        assertThat(verify("id"))
                .satisfies(outcome -> assertThat(outcome.orThrow()).contains("Equal: 2 rows"));
    }

    @Test
    void namesEachKindAndTakesTheHighestVersion() throws IOException {
        write("a.json", """
                {'id': 1, 'v': 0.10000000000000000001}
                {'id': 2, 'v': 'missing'}
                {'id': 3, 'v': 'hidden'}
                {'id': 4, 'v': 'new'}
                {'id': 7, 'v': null}
                """);
        write("b.json", """
                {'id': 1, 'v': 0.1, '_version': 1, 'is_deleted': 0}
                {'id': 3, 'v': 'hidden', '_version': '10', 'is_deleted': 1}
                {'id': 3, 'v': 'hidden', '_version': '9', 'is_deleted': 0}
                {'id': 4, 'v': 'new', '_version': 2, 'is_deleted': 0}
                {'id': 4, 'v': 'old', '_version': 1, 'is_deleted': 0}
                {'id': 5, 'v': 'extra', '_version': 1, 'is_deleted': 0}
                {'id': 6, 'v': 'gone', '_version': 1, 'is_deleted': 1}
                {'id': 7, 'v': '', '_version': 1, 'is_deleted': 0}
                """);

        CommandResult outcome = verify("id");
        assertThat(outcome.status()).isEqualTo(1);
        assertThat(outcome.out())
                .contains(
                        "value_mismatch (id = 1): v is 0.10000000000000000001 in the source and 0.1 in the target",
                        "missing_in_target (id = 2)",
                        "delete_mismatch (id = 3)",
                        "extra_in_target (id = 5)",
                        "value_mismatch (id = 7)",
                        "in 5 rows");
        assertThat(ReportFolder.readPlan(folder.resolve("out/plan.json"))
                        .tables()
                        .get(0)
                        .actions())
                .hasSize(5);
    }

    @Test
    void seesDuplicatesAndSchemaDifferences() throws IOException {
        write("a.json", "{'a': 1, 'b': 'x', 'lost': 0}");
        write("b.json", "{'a': 1, 'b': 'x'} {'a': 1, 'b': 'x'}");

        assertThat(verify("a,b").out()).contains("extra_in_target (a = 1, b = \"x\")", "column lost is missing");
    }

    @Test
    void showsWhereLongValuesDiffer() throws IOException {
        write("a.json", "{'id': 1, 'v': '%sA%<s'}".formatted("-".repeat(5_000)));
        write("b.json", "{'id': 1, 'v': '%sB%<s'}".formatted("-".repeat(5_000)));

        assertThat(verify("id").out()).contains("-A-", "-B-").hasSizeLessThan(1_000);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {'id': 1}~{'id': 1.0}         | same id as that on line 1
            {'id': 1}~{'ID': 2}           | has no 'id'
            {'id': 1}~{'id': null}        | must be a text
            {'id': 1}~{'id': 2, 'id': 3}  | Duplicate field
            [{'id': 1},~7]                | one array of objects
            [{'id': 1}]~[{'id': 2}]       | one array of objects
            [{'id': 1},~{'id': 2}         | not JSON
            {'id': 1}~id,v                | not JSON
            """)
    void badInputNamesTheFileAndLine(String text, String cause) throws IOException {
        write("a.json", text.replace('~', '\n'));
        write("b.json", "[]");

        CommandResult outcome = verify("id");
        assertThat(outcome.status()).isEqualTo(2);
        assertThat(outcome.err()).contains("a.json, line 2: ", cause).hasLineCount(1);
    }

    private void write(String name, String json) throws IOException {
        Files.writeString(folder.resolve(name), json.replace('\'', '"'));
    }

    private CommandResult verify(String key) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        String[] words = {
            "verify",
            "--source-rows=" + folder.resolve("a.json"),
            "--target-rows=" + folder.resolve("b.json"),
            "--report=" + folder.resolve("out"),
            "--key=" + key
        };
        return new CommandResult(
                Main.execute(words, new PrintWriter(out), new PrintWriter(err)), out.toString(), err.toString());
    }
}
