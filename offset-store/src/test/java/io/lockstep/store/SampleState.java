package io.lockstep.store;

import io.lockstep.config.Layout;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.ForeignKey;
import io.lockstep.model.Position;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.ReplicaTable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** One of each record of the state, as the fixture of format 1 has them. */
final class SampleState {
    static final TableId ORDERS = new TableId("app", "or`ders");
    static final List<Step> PLAN =
            List.of(new Step("ALTER 1", ""), new Step("EXCHANGE 2", "SELECT 1"), new Step("DROP 3", ""));
    static final Checkpoint JUMP = new Checkpoint(new Position(Map.of("gtids", "a:1-5")), new Checkpoint.Jump(true));
    static final TableState STATE = new TableState(
            new TableSchema(
                    ORDERS,
                    List.of(
                            new Column("id", new ColumnType.Int(64, false), false),
                            new Column("paid", new ColumnType.Bool(), true),
                            new Column("weight", new ColumnType.Real(32), true),
                            new Column("total", new ColumnType.Decimal(12, 2), false),
                            new Column("note", new ColumnType.Text(), true),
                            new Column("state", new ColumnType.Label(), false),
                            new Column("scan", new ColumnType.Bytes(), true),
                            new Column("due", new ColumnType.Date(true), true),
                            new Column("at", new ColumnType.Timestamp(3, true), false),
                            new Column("tags", new ColumnType.Array(new ColumnType.Uuid()), false)),
                    List.of("id"),
                    List.of(new ForeignKey(
                            List.of("note"),
                            new TableId("app", "notes"),
                            List.of("text"),
                            ForeignKey.Action.UNKNOWN,
                            ForeignKey.Action.NONE,
                            true,
                            List.of()))),
            new TableId("replica", "orders"),
            new TableId("lockstep", "shadow_1"),
            new ReplicaTable.Fingerprint("uuid-1", Map.of("id", "UInt64"), Layout.BinaryForm.HEX),
            true,
            List.of(
                    new BackfillRequest(
                            "first copy",
                            new BackfillRequest.Whole(),
                            new BackfillRequest.Progress(10, 11, List.of("42"), 42)),
                    new BackfillRequest("resync", new BackfillRequest.Where("id > 5"), null),
                    new BackfillRequest(
                            "cascade",
                            new BackfillRequest.Matching(
                                    List.of("note"), List.of(Arrays.asList((String) null), List.of("ÿ\0"))),
                            null)),
            new TableState.LastVerification(1_800_000_000_000L, 100, 2, 1),
            0,
            null,
            null,
            null,
            List.of());

    private SampleState() {}
}
