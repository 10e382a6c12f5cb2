package io.lockstep.writer.insert;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ColumnEncoder;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.RowBuffer;
import io.lockstep.writer.type.UnfitValue;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A source shape bound to the ClickHouse table that its rows go to. It encodes them, from any thread. */
public final class TargetTable {
    private final TableSchema schema;
    private final ReplicaTable table;
    private final Bookkeeping books;
    private final List<ReplicaColumn> columns = new ArrayList<>();
    private final ColumnEncoder[] encoders;
    private final int[] identity;
    private final boolean[] neededInTombstone;
    private final boolean tombstoneNeedsOnlyKey;
    private final @Nullable Consumer<UnfitValue> clamped;
    private final @Nullable HistoryWriter history;

    /** @param clamped told of each value that is replaced by the nearest that fits; if null, such a value throws */
    public TargetTable(
            TableSchema shape, ReplicaTable table, ClickHouseDialect dialect, @Nullable Consumer<UnfitValue> clamped) {
        this.schema = shape;
        this.table = table;
        this.clamped = clamped;
        this.books = Bookkeeping.of(table, shape, dialect.layout()).orElseThrow();
        this.encoders = new ColumnEncoder[shape.columns().size()];
        this.neededInTombstone = new boolean[encoders.length];
        Set<String> placing = inputs(table.identity());
        // A tombstone that a TTL expires early would bring its row back.
        Set<String> needed = inputs(Sql.names(table.engine().ttl()));
        needed.addAll(placing);
        for (int i = 0; i < encoders.length; i++) {
            Column column = shape.columns().get(i);
            columns.add(table.column(column.name()).orElseThrow());
            encoders[i] = ColumnEncoder.of(column.type(), columns.get(i).parsed(), dialect);
            neededInTombstone[i] = needed.contains(column.name());
        }
        columns.addAll(books.columns(shape));
        this.identity = shape.indexes(List.copyOf(placing));
        this.tombstoneNeedsOnlyKey = shape.key().containsAll(needed);
        this.history = books.validity() == null ? null : new HistoryWriter(this, identity, dialect.server());
    }

    /** The source columns behind these names, through the user's computed columns. */
    private Set<String> inputs(Set<String> names) {
        Set<String> inputs = new HashSet<>();
        for (String name : names) {
            if (schema.column(name).isPresent()) {
                inputs.add(name);
            } else {
                table.column(name).ifPresent(own -> inputs.addAll(inputs(Sql.names(own.expression()))));
            }
        }
        return inputs;
    }

    public TableSchema schema() {
        return schema;
    }

    public ReplicaTable table() {
        return table;
    }

    /** Whether a row's key is all that its tombstone needs. */
    public boolean tombstoneNeedsOnlyKey() {
        return tombstoneNeedsOnlyKey;
    }

    /** False for dates that are held as text: no range tells where the source puts one that no calendar has. */
    public boolean supportsRanges(String column) {
        int index = schema.names().indexOf(column);
        return schema.columns().get(index).type() instanceof ColumnType.Int || !encoders[index].text();
    }

    public boolean keepsHistory() {
        return history != null;
    }

    /** Whether {@code after} replaces {@code before} in ClickHouse. */
    public boolean replaces(Row before, Row after) {
        return before.agrees(after, identity);
    }

    public Bookkeeping books() {
        return books;
    }

    /** Null unless the table keeps its rows' history; then all rows are written through this. */
    public @Nullable HistoryWriter history() {
        return history;
    }

    public List<ReplicaColumn> columns() {
        return columns;
    }

    /** Writes a whole row or, on {@link UnfitValue}, nothing. */
    public void encode(Row row, RowMetadata stamp, RowBuffer out) {
        encodeValues(row, stamp, out);
        out.number(stamp.version(), 8);
        out.number(books.flag(stamp.deleted()), 1);
    }

    /** The same, up to and including a keyless row's ids. */
    void encodeValues(Row row, RowMetadata stamp, RowBuffer out) {
        int start = out.size();
        for (int i = 0; i < encoders.length; i++) {
            int at = out.size();
            if (!encoders[i].write(row.get(i), out)) {
                if (!stamp.deleted() || neededInTombstone[i]) {
                    UnfitValue unfit = new UnfitValue(
                            schema.id(), schema.columns().get(i), columns.get(i).type(), row.get(i));
                    if (clamped == null) {
                        out.truncate(start);
                        throw unfit;
                    }
                    clamped.accept(unfit);
                }
                out.truncate(at);
                encoders[i].writeNearest(row.get(i), out);
            }
        }
        if (schema.keyless()) {
            stamp.row().writeTo(out);
            stamp.retiredBy().writeTo(out);
        }
    }

    /** Writes these columns' values as the table holds them. False, with nothing written, if it cannot hold them. */
    public boolean encode(int[] indexes, Row values, RowBuffer out) {
        int start = out.size();
        for (int i = 0; i < indexes.length; i++) {
            if (clamped != null) {
                encoders[indexes[i]].writeNearest(values.get(i), out);
            } else if (!encoders[indexes[i]].write(values.get(i), out)) {
                out.truncate(start);
                return false;
            }
        }
        return true;
    }
}
