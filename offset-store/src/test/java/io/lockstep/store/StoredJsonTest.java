package io.lockstep.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.Block;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Records are written with the names that the fixtures have, whatever they are called in Java. */
class StoredJsonTest {
    private final StateJson json = new StateJson();
    private final ObjectMapper trees = new ObjectMapper();

    @Test
    void whatFormatOneHasIsWrittenTheSame() throws IOException {
        assertWrittenAs(entry(1, "checkpoint"), Checkpoint.class);
        JsonNode journal = entry(1, "journal");
        journal.forEach(step -> ((ObjectNode) step).putNull("table"));
        assertWrittenAs(journal, Step[].class);
        ObjectNode table = (ObjectNode) entry(1, "table/");
        String written = json.write(json.read("table", table.toString(), TableState.class));
        table.put("rewrittenAt", 0).putNull("overlap").putNull("rebuild").putNull("health");
        // Format 1 says only whether a foreign key changes its children.
        ((ObjectNode) table.at("/shape/foreignKeys/0"))
                .put("onDelete", "UNKNOWN")
                .put("onUpdate", "NONE")
                .putArray("collations");
        assertThat(trees.readTree(written)).isEqualTo(table);
    }

    @Test
    void whatFormatTwoAddsIsWrittenTheSame() throws IOException {
        assertWrittenAs(entry(2, "source"), SourceIdentity.class);
        assertWrittenAs(entry(2, "watermark/"), PastCheckpoint.class);
        assertWrittenAs(entry(2, "suspect"), SuspectVersions.class);
        assertWrittenAs(entry(2, "replay"), ReplayStart.class);
        assertWrittenAs(entry(2, "block/"), Block.class);
        assertWrittenAs(entry(2, "dropped/"), DroppedTable.class);
        assertWrittenAs(entry(2, "table/"), TableState.class);
    }

    @Test
    void aShardedTableHasABlockForEachShard() throws IOException {
        assertWrittenAs(
                trees.readTree("{\"number\":0,\"expires\":0,\"others\":[{\"number\":7,\"expires\":9}]}"), Block.class);
    }

    private void assertWrittenAs(JsonNode stored, Class<?> type) throws IOException {
        String written = json.write(json.read(type.getSimpleName(), stored.toString(), type));

        assertThat(trees.readTree(written)).isEqualTo(stored);
    }

    /** The value of the fixture's first key that has this prefix. */
    private JsonNode entry(int format, String prefix) throws IOException {
        try (InputStream fixture = getClass().getResourceAsStream("/format-" + format + ".sql")) {
            Matcher row = Pattern.compile("'p', '" + prefix + "[^']*', '([^']*)'")
                    .matcher(new String(fixture.readAllBytes(), UTF_8));
            assertThat(row.find()).as(prefix).isTrue();
            return trees.readTree(row.group(1).replace("\\\\", "\\"));
        }
    }
}
