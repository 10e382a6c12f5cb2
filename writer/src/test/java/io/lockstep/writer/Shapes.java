package io.lockstep.writer;

import io.lockstep.config.Layout;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;

/** Short ways to spell source tables and layouts. */
final class Shapes {
    static final TableId SOURCE = new TableId("app", "t");
    static final ColumnType INT = new ColumnType.Int(32, true);
    static final ColumnType LONG = new ColumnType.Int(64, true);
    static final ColumnType TEXT = new ColumnType.Text();
    static final Column ID = required("id", INT);
    static final Layout LAYOUT = layout(Layout.BinaryForm.RAW, Layout.Overrides.NONE);

    private Shapes() {}

    static Column required(String name, ColumnType type) {
        return new Column(name, type, false);
    }

    static Column optional(String name, ColumnType type) {
        return new Column(name, type, true);
    }

    /** These columns after the key {@link #ID}. */
    static TableShape keyed(Column... columns) {
        return new TableShape(
                SOURCE, Stream.concat(Stream.of(ID), Stream.of(columns)).toList(), List.of("id"), List.of());
    }

    static TableShape keyless(Column... columns) {
        return new TableShape(SOURCE, List.of(columns), List.of(), List.of());
    }

    static Layout layout(Layout.BinaryForm binary, Layout.Overrides overrides) {
        return new Layout(ZoneOffset.UTC, binary, "is_deleted", false, null, table -> overrides);
    }
}
