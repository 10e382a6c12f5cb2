package io.lockstep.writer;

import io.lockstep.config.Layout;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;

/** Short ways to write source tables and layouts. */
public final class SampleSchemas {
    public static final TableId SOURCE = new TableId("app", "t");
    public static final ColumnType INT = new ColumnType.Int(32, true);
    public static final ColumnType LONG = new ColumnType.Int(64, true);
    public static final ColumnType TEXT = new ColumnType.Text();
    public static final Column ID = required("id", INT);
    public static final Layout LAYOUT = layout(Layout.BinaryForm.RAW, Layout.Overrides.NONE);

    private SampleSchemas() {}

    public static Column required(String name, ColumnType type) {
        return new Column(name, type, false);
    }

    public static Column optional(String name, ColumnType type) {
        return new Column(name, type, true);
    }

    /** These columns after the key {@link #ID}. */
    public static TableSchema keyed(Column... columns) {
        return new TableSchema(
                SOURCE, Stream.concat(Stream.of(ID), Stream.of(columns)).toList(), List.of("id"), List.of());
    }

    public static TableSchema keyless(Column... columns) {
        return new TableSchema(SOURCE, List.of(columns), List.of(), List.of());
    }

    public static Layout layout(Layout.BinaryForm binary, Layout.Overrides overrides) {
        return new Layout(ZoneOffset.UTC, binary, "is_deleted", false, null, table -> overrides, 0, false, null);
    }
}
