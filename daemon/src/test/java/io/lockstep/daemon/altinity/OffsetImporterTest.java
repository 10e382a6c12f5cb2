package io.lockstep.daemon.altinity;

import static io.lockstep.daemon.altinity.AltinityState.with;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.config.SourceSettings;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.daemon.http.Json;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.engine.lifecycle.Predecessor.Handover;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.source.StreamStart;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(Rigs.Shared.class)
class OffsetImporterTest {
    private static final String SERVER = "8d8b97b0-004e-11f2-a251-02fc00000001";

    private final Rig rig;
    private final AltinityState left;

    OffsetImporterTest(Rigs rigs) {
        rig = rigs.fresh(Flavor.MYSQL);
        left = new AltinityState(rig);
    }

    private static Map<String, Object> at(int pos, int transactions) {
        return Map.of("file", "binlog.000009", "pos", pos, "gtids", SERVER + ":1-" + transactions);
    }

    private OffsetImporter.ImportPreview preview(SourceSettings.Kind source) {
        return new OffsetImporter(ConfigLoader.fromMap(rig.settings()).takeover(), source).preview();
    }

    private OffsetImporter.ImportPreview preview() {
        return preview(SourceSettings.Kind.MYSQL);
    }

    private Handover handover() {
        return preview().handover().orElseThrow();
    }

    private List<String> history() {
        return handover().history().stream().map(StreamStart.LoggedDdl::ddl).toList();
    }

    @Test
    void theLastOffsetOfThisConnectorAndTheStatementsBeforeIt() {
        left.statement(with(at(100, 8), "snapshot", true), "CREATE TABLE a (id int)");
        left.statement(at(200, 8), "ALTER TABLE a ADD b int");
        left.statement(at(950, 13), "ALTER TABLE a ADD c int");
        left.offset(at(300, 9));
        left.offset(with(with(at(900, 13), "row", 1), "event", 2));
        left.offset("[\"other\",{\"server\":\"sink-1\"}]", Json.write(at(999, 99)));

        assertThat(handover().position().fields())
                .isEqualTo(Map.of("file", "binlog.000009", "pos", "900", "gtids", SERVER + ":1-13"));
        assertThat(handover().copied()).isTrue();
        assertThat(history()).containsExactly("CREATE TABLE a (id int)", "ALTER TABLE a ADD b int");
        assertThat(preview().findings()).isEmpty();
    }

    @Test
    void withoutGtidsFilesAreOrderedByNumber() {
        left.statement(Map.of("file", "b.999999", "pos", 900), "first");
        left.statement(Map.of("file", "b.1000000", "pos", 200), "second");
        left.statement(Map.of("file", "b.1000000", "pos", 1000), "third");
        left.offset(Map.of("file", "b.1000000", "pos", "300"));
        assertThat(history()).containsExactly("first", "second");
    }

    @Test
    void aStatementThatTheOffsetStandsAtIsNotReplayed() {
        left.statement(at(500, 9), "RENAME TABLE a TO t, b TO a, t TO b");
        left.offset(at(500, 9));
        assertThat(handover().position().fields()).containsOnlyKeys("file", "pos");
        assertThat(handover().copied()).isTrue();
        assertThat(history()).hasSize(1);
    }

    @Test
    void aRenameBeyondTheOffsetLeavesTheTablesInDoubt() {
        left.statement(at(500, 9), "RENAME TABLE a TO t, b TO a, t TO b");
        left.offset(at(400, 9));
        assertThat(handover().copied()).isFalse();
        assertThat(history()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void longRecordsArePutTogether(boolean sharedId) {
        rig.replica()
                .sql("ALTER TABLE " + AltinityState.HISTORY
                        + " MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 0");
        for (int number = 0; number < 2; number++) {
            String record = AltinityState.record(at(100, 2), "statement " + number);
            for (int part = 0; part < 3; part++) {
                left.part(
                        sharedId ? "id" + (9 - number) : UUID.randomUUID().toString(),
                        record.substring(part * record.length() / 3, (part + 1) * record.length() / 3),
                        part,
                        sharedId ? number : 3 * number + part);
            }
        }
        left.offset(at(900, 13));
        assertThat(history()).containsExactly("statement 0", "statement 1");
    }

    @Test
    void aHistoryWithAHoleIsNotUsed() {
        left.statement(at(100, 2), "whole");
        left.part("id", AltinityState.record(at(200, 3), "cut").substring(0, 40), 0, 50);
        left.offset(at(900, 13));
        assertThat(history()).isEmpty();
        assertThat(preview().findings()).singleElement().asString().contains("damaged", AltinityState.HISTORY);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"lsn":7,"lsn_proc":7,"lsn_commit":9,"txId":751}             | 9 | true
            {"lsn":7,"snapshot":true,"last_snapshot_record":false}       | 7 | false
            {"lsn":7,"snapshot":true,"last_snapshot_record":true}        | 7 | true
            {"lsn":7,"snapshot":"INITIAL","snapshot_completed":false}    | 7 | false
            {"lsn":7,"snapshot":"INITIAL","snapshot_completed":true}     | 7 | true
            {"lsn":7,"incremental_snapshot_collections":"[{\\"id\\":1}]"} | 7 | false
            """)
    void postgresOffsets(String offset, String lsn, boolean copied) {
        left.offset(AltinityState.KEY, offset);
        assertThat(preview(SourceSettings.Kind.POSTGRES).handover())
                .contains(new Handover(new Position(Map.of("lsn", lsn)), List.of(), copied));
    }

    @Test
    void anotherConnectorsOffsetIsNamedAndNotTaken() {
        left.offset("[\"other\",{\"server\":\"sink-1\"}]", Json.write(at(999, 99)));
        assertThat(preview().handover()).isEmpty();
        assertThat(preview().findings()).singleElement().asString().contains("other", "topic.prefix");
    }

    @Test
    void noStoreIsAFirstStart() {
        rig.replica().sql("DROP DATABASE altinity_sink_connector");
        assertThat(preview().handover()).isEmpty();
        assertThat(preview().findings()).isEmpty();
    }

    @Test
    void whatCannotBeReadIsRefused() {
        left.offset(AltinityState.KEY, "{\"lsn\":7}");
        assertThatThrownBy(this::preview).isInstanceOf(Problem.Refusal.class).hasMessageContaining("connector.class");
        rig.configure("offset.storage.jdbc.password", "mistaken");
        assertThatThrownBy(this::preview)
                .isInstanceOf(Problem.Refusal.class)
                .hasMessageContaining("offset.storage")
                .hasMessageNotContaining("mistaken");
    }

    @Test
    void theNewerSpelling() {
        left.offset(at(4, 2));
        rig.replica().sql("RENAME TABLE " + AltinityState.OFFSETS + " TO altinity_sink_connector.offsets");
        for (String key : List.of("url", "user", "password")) {
            rig.configure(
                    "offset.storage.jdbc.connection." + key, rig.settings().get("offset.storage.jdbc." + key));
            rig.configure("offset.storage.jdbc." + key, "");
        }
        rig.configure("offset.storage.jdbc.offset.table.name", "");
        rig.configure("offset.storage.jdbc.table.name", "offsets");
        assertThat(handover().position().fields()).containsEntry("pos", "4");
    }

    @Test
    void fileStores(@TempDir Path folder) throws IOException {
        Path offsets = folder.resolve("offsets.dat");
        try (ObjectOutputStream out = new ObjectOutputStream(Files.newOutputStream(offsets))) {
            out.writeObject(new HashMap<>(Map.of(
                    ("{\"schema\":null,\"payload\":" + AltinityState.KEY + "}").getBytes(UTF_8),
                    Json.write(at(900, 13)).getBytes(UTF_8))));
        }
        rig.configure("offset.storage", "org.apache.kafka.connect.storage.FileOffsetBackingStore");
        rig.configure("offset.storage.file.filename", offsets);
        rig.configure(
                "schema.history.internal.file.filename",
                Files.writeString(folder.resolve("history"), AltinityState.record(at(100, 2), "one") + "\n"));
        assertThat(history()).containsExactly("one");

        Files.writeString(offsets, "something else");
        assertThatThrownBy(this::preview).isInstanceOf(Problem.Refusal.class).hasMessageContaining("offsets.dat");
    }
}
