package io.lockstep.writer.insert;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.table.ValidityColumns;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ColumnEncoder;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.RowBuffer;
import io.lockstep.writer.type.UnfitValue;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A source table's schema bound to the ClickHouse table that its rows go to. Encodes them, from any thread. */
public final class TargetTable {
    private final TableSchema schema;
    private final ReplicaTable table;
    private final Bookkeeping bookkeeping;
    private final List<ReplicaColumn> columns = new ArrayList<>();
    private final ColumnEncoder[] encoders;
    private final int[] identity;
    private final int[] keyIndexes;
    private final @Nullable ColumnEncoder commitTime;
    private final boolean[] inKey;
    private final boolean[] neededInTombstone;
    private final boolean tombstoneNeedsOnlyKey;
    private final @Nullable Consumer<UnfitValue> clamped;
    private final WriteStrategy strategy;

    /**
     * @param clamped told of each value that is replaced by the nearest that fits. If null, such a value throws. One of
     *     the key always does, since the nearest may be another row's.
     */
    public TargetTable(
            TableSchema schema, ReplicaTable table, ClickHouseDialect dialect, @Nullable Consumer<UnfitValue> clamped) {
        this.schema = schema;
        this.table = table;
        this.clamped = clamped;
        this.bookkeeping = Bookkeeping.of(table, schema, dialect.layout()).orElseThrow();
        this.encoders = new ColumnEncoder[schema.columns().size()];
        this.inKey = new boolean[encoders.length];
        this.neededInTombstone = new boolean[encoders.length];
        Set<String> keyInputs = inputs(table.keyColumns());
        // A tombstone that a TTL expires early would bring its row back.
        Set<String> needed = inputs(SqlTokens.names(table.engine().ttl()));
        needed.addAll(keyInputs);
        for (int i = 0; i < encoders.length; i++) {
            Column column = schema.columns().get(i);
            columns.add(table.column(column.name()).orElseThrow());
            inKey[i] = schema.key().contains(column.name());
            encoders[i] = ColumnEncoder.of(column.type(), columns.get(i).parsed(), dialect, inKey[i]);
            neededInTombstone[i] = needed.contains(column.name());
        }
        Optional<ReplicaColumn> committed = Bookkeeping.commitTime(schema, dialect.layout())
                .flatMap(wanted -> table.column(wanted.name()))
                .filter(ReplicaColumn::stored);
        committed.ifPresent(columns::add);
        this.commitTime = committed
                .map(column -> ColumnEncoder.of(Bookkeeping.COMMIT_TIME, column.parsed(), dialect, false))
                .orElse(null);
        columns.addAll(bookkeeping.columns());
        this.identity = schema.indexes(List.copyOf(keyInputs));
        this.keyIndexes = schema.indexes(schema.key());
        this.tombstoneNeedsOnlyKey = schema.key().containsAll(needed);
        ValidityColumns validity = bookkeeping.validity();
        this.strategy =
                validity == null ? new ReplacingWriter(this) : new HistoryWriter(this, identity, validity, dialect);
    }

    /** Whether the table has every column that a row of this schema is written to, and on every shard. */
    public static boolean hasColumns(TableSchema schema, ReplicaTable table, ClickHouseDialect dialect) {
        return table.flaw().isEmpty()
                && schema.names().stream().allMatch(name -> table.column(name).isPresent())
                && Bookkeeping.of(table, schema, dialect.layout()).isPresent();
    }

    /** The source columns behind these names, through the user's computed columns. */
    private Set<String> inputs(Set<String> names) {
        Set<String> inputs = new HashSet<>();
        for (String name : names) {
            if (schema.column(name).isPresent()) {
                inputs.add(name);
            } else {
                table.column(name).ifPresent(own -> inputs.addAll(inputs(SqlTokens.names(own.expression()))));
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

    /** The values of a row's key. */
    public Row keyOf(Row row) {
        return row.project(keyIndexes);
    }

    /** The row that has these values in its key, and no others. */
    public Row withKey(Row key) {
        return key.widen(keyIndexes, encoders.length);
    }

    /** Whether a row's key is all that its tombstone needs. */
    public boolean tombstoneNeedsOnlyKey() {
        return tombstoneNeedsOnlyKey;
    }

    /** False for dates stored as text: no range says where the source sorts an invalid one. */
    public boolean supportsRanges(String column) {
        int index = schema.names().indexOf(column);
        return schema.columns().get(index).type() instanceof ColumnType.Int || !encoders[index].text();
    }

    public boolean keepsHistory() {
        return strategy instanceof HistoryWriter;
    }

    /** Whether {@code after} replaces {@code before} in ClickHouse. */
    public boolean replaces(Row before, Row after) {
        return before.agrees(after, identity);
    }

    /** The columns outside the source's key in which a row must agree with the one that it replaces, by name. */
    public List<String> place() {
        return IntStream.of(identity)
                .filter(index -> !inKey[index])
                .mapToObj(schema.names()::get)
                .sorted()
                .toList();
    }

    public Bookkeeping bookkeeping() {
        return bookkeeping;
    }

    public WriteStrategy strategy() {
        return strategy;
    }

    List<ReplicaColumn> columns() {
        return columns;
    }

    /** The source's columns, and the commit time if the table has that. */
    public List<String> valueColumns() {
        return columnNames().subList(0, columns.size() - bookkeeping.columns().size());
    }

    List<String> columnNames() {
        return columns.stream().map(ReplicaColumn::name).toList();
    }

    public String quotedName() {
        return Sql.quote(table.name());
    }

    /** The SQL condition for the tombstones, or else for the other rows. */
    public String isDeleted(boolean deleted) {
        return Sql.quote(bookkeeping.deleted()) + " = " + bookkeeping.flag(deleted);
    }

    public String quotedVersion() {
        return Sql.quote(bookkeeping.version());
    }

    void insert(ClickHouse clickHouse, ClickHouse.Body rows) {
        clickHouse.insert(table.name(), columns, UUID.randomUUID().toString(), rows);
    }

    public Step insertSelect(String select) {
        return Step.insertSelect(table.name(), columnNames(), select);
    }

    /** The SQL condition that these columns hold one of the encoded rows, byte for byte. */
    public String isOneOf(List<String> names, RowBuffer rows) {
        List<String> types = names.stream()
                .map(name -> table.column(name).orElseThrow().type())
                .toList();
        return rows.sqlContains("(" + Sql.quote(names) + ")", types);
    }

    /** Writes a whole row or, on {@link UnfitValue}, nothing. */
    public void encode(Row row, RowMetadata metadata, RowBuffer out) {
        encode(row, metadata, EncodedValues.NONE, out);
    }

    void encode(Row row, RowMetadata metadata, EncodedValues ahead, RowBuffer out) {
        encodeValues(row, metadata, ahead, out);
        out.number(metadata.version(), 8);
        out.number(bookkeeping.flag(metadata.deleted()), 1);
    }

    /** The same, up to and including a keyless row's ids. */
    void encodeValues(Row row, RowMetadata metadata, EncodedValues ahead, RowBuffer out) {
        if (!ahead.copy(this, row, out)) {
            encodeColumns(row, metadata.deleted(), out);
        }
        if (commitTime != null) {
            commitTime.writeNearest(metadata.committed(), out);
        }
        bookkeeping.identity().write(metadata, false, out);
    }

    /** The source's columns. False, perhaps with some bytes written, if a value needs more than encoding. */
    boolean encodeIfFits(Row row, RowBuffer out) {
        for (int i = 0; i < encoders.length; i++) {
            if (!encoders[i].write(row.get(i), out)) {
                return false;
            }
        }
        return true;
    }

    private void encodeColumns(Row row, boolean deleted, RowBuffer out) {
        int start = out.size();
        for (int i = 0; i < encoders.length; i++) {
            int at = out.size();
            if (!encoders[i].write(row.get(i), out)) {
                if (!deleted || neededInTombstone[i]) {
                    UnfitValue unfit =
                            new UnfitValue(schema, row, i, columns.get(i).type());
                    if (clamped == null || inKey[i]) {
                        out.truncate(start);
                        throw unfit;
                    }
                    clamped.accept(unfit);
                }
                out.truncate(at);
                encoders[i].writeNearest(row.get(i), out);
            }
        }
    }

    /** Writes these columns' values as the table holds them. False, with nothing written, if it cannot hold them. */
    public boolean encode(int[] indexes, Row values, RowBuffer out) {
        int start = out.size();
        for (int i = 0; i < indexes.length; i++) {
            if (clamped != null && !inKey[indexes[i]]) {
                encoders[indexes[i]].writeNearest(values.get(i), out);
            } else if (!encoders[indexes[i]].write(values.get(i), out)) {
                out.truncate(start);
                return false;
            }
        }
        return true;
    }
}
