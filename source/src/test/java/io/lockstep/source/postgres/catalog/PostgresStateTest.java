package io.lockstep.source.postgres.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Position;
import io.lockstep.model.TableId;
import io.lockstep.source.postgres.catalog.PostgresTable.Attribute;
import io.lockstep.source.postgres.catalog.PostgresTable.Coverage;
import io.lockstep.source.postgres.catalog.PostgresTable.Identity;
import io.lockstep.source.postgres.catalog.PostgresTable.Part;
import io.lockstep.source.postgres.catalog.PostgresTable.PartitionBounds;
import io.lockstep.source.postgres.catalog.PostgresTable.Published;
import io.lockstep.source.postgres.value.PostgresType;
import io.lockstep.source.postgres.value.PostgresType.TypeKind;
import io.lockstep.source.postgres.wal.Lsn;
import io.lockstep.source.postgres.wal.ReplicationSlot.SavedSlot;
import io.lockstep.source.postgres.wal.WalPosition;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What the PostgreSQL source saves, byte for byte. Every later release must read it. */
class PostgresStateTest {
    private static final TableId T = new TableId("public", "t");

    @Test
    void aTrackedTable() {
        PostgresType integer = new PostgresType(TypeKind.INTEGER, 23, 0, 0, 0, ',', Map.of());
        PostgresType moods = new PostgresType(TypeKind.ENUM, 16391, 6, 2, 1, ';', Map.of(16392L, "ok"));
        PostgresTable table = new PostgresTable(
                16400,
                T,
                List.of(
                        new Attribute(1, "id", 23, -1, 0, integer, true, false, 740, 0, null, true, true),
                        new Attribute(3, "mood", 16390, 4, 100, moods, false, true, 741, 16410, "{ok}", false, true)),
                3,
                List.of(1),
                16405,
                List.of(
                        new Part(16400, T, 0, Identity.PRIMARY_KEY, 0, false, null),
                        new Part(
                                16420,
                                new TableId("public", "t1"),
                                16421,
                                Identity.FULL,
                                742,
                                true,
                                new PartitionBounds(1, null, "10"))),
                new Published(Coverage.EVERYTHING, "[16430]", true, false));
        TrackedTable.Cut cut = new TrackedTable.Cut(new XidSnapshot(750, Set.of(748L)), true);
        List<TrackedTable> tracked = List.of(new TrackedTable(table, cut, "5 since ", false));
        Map<String, String> saved = Map.of("table/16400", """
                {"table":{"oid":16400,"id":{"namespace":"public","name":"t"},"attributes":[\
                [1,"id",23,-1,0,["INTEGER",23,0,0,0,",",{}],true,false,740,0,null,true,true],\
                [3,"mood",16390,4,100,["ENUM",16391,6,2,1,";",{"16392":"ok"}],false,true,741,16410,"{ok}",false,true]],\
                "lastNumber":3,"key":[1],"keyIndex":16405,"parts":[\
                [16400,{"namespace":"public","name":"t"},0,"PRIMARY_KEY",0,false,null],\
                [16420,{"namespace":"public","name":"t1"},16421,"FULL",742,true,{"column":1,"from":null,"until":"10"}]],\
                "published":{"coverage":"EVERYTHING","entries":"[16430]","truncates":true,"membersOnly":false}},\
                "cut":{"before":{"next":750,"running":[748]},"copied":true},"counter":"5 since ","stale":false}""");

        assertThat(PostgresState.of(tracked, List.of(), TableFilter.ALL).written())
                .isEqualTo(saved);
        assertThat(PostgresState.read(saved)).isEqualTo(tracked);
    }

    @Test
    void theNamesOfEnumConstants() {
        assertThat(TypeKind.values())
                .extracting(Enum::name)
                .contains(
                        "SMALLINT INTEGER BIGINT OID BOOLEAN REAL DOUBLE DECIMAL MONEY STRING ENUM BYTEA DATE TIMESTAMP TIMESTAMPTZ UUID OTHER"
                                .split(" "));
        assertThat(Identity.values())
                .extracting(Enum::name)
                .contains("PRIMARY_KEY", "INDEX", "FULL", "NONE", "UNLOGGED");
        assertThat(Coverage.values()).extracting(Enum::name).contains("EVERYTHING", "INSERTS", "SOME", "NOTHING");
    }

    @Test
    void anExclusion() {
        PostgresExclusions.ExcludedRelation entry = new PostgresExclusions.ExcludedRelation(
                T,
                new TableId("public", "secret"),
                List.of(new PostgresExclusions.ExcludedColumn(2, "b", T, "a")),
                false);
        String json = """
                {"id":{"namespace":"public","name":"t"},"table":{"namespace":"public","name":"secret"},"columns":[\
                {"number":2,"name":"b","asTable":{"namespace":"public","name":"t"},"asColumn":"a"}],"dropped":false}""";

        assertThat(PostgresState.print(entry)).isEqualTo(json);
        assertThat(PostgresState.parse("excluded/1", json, PostgresExclusions.ExcludedRelation.class))
                .isEqualTo(entry);
    }

    @Test
    void theSlot() {
        SavedSlot slot = new SavedSlot("s", "17", true, 9);
        String json = "{\"slot\":\"s\",\"started\":\"17\",\"standby\":true,\"heldUntil\":9}";

        assertThat(PostgresState.print(slot)).isEqualTo(json);
        assertThat(SavedSlot.read(Map.of("slot", json))).contains(slot);
    }

    @Test
    void positions() {
        WalPosition boundary = new WalPosition("7-1-2", new Lsn(0x1_0000_00ABL));
        WalPosition inside =
                new WalPosition("7-1-2", new Lsn(0xAB), Instant.ofEpochSecond(5, 6_000), new Lsn(0xCD), null, 3);

        Map.of(
                        boundary, Map.of("origin", "7-1-2", "lsn", "1/AB"),
                        inside,
                                Map.of(
                                        "origin", "7-1-2", "lsn", "0/AB", "at", "5000006", "within", "0/CD", "done",
                                        "3"))
                .forEach((position, fields) -> {
                    assertThat(position.position().fields()).isEqualTo(fields);
                    assertThat(WalPosition.of(new Position(fields))).isEqualTo(position);
                });
    }
}
