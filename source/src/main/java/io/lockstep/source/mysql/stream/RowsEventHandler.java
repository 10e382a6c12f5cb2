package io.lockstep.source.mysql.stream;

import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.source.common.ParallelDecoder;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.mysql.binlog.BinlogEvent;
import io.lockstep.source.mysql.binlog.BinlogRowDecoder;
import io.lockstep.source.mysql.binlog.TableMapEvent;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.schema.MergeTables;
import io.lockstep.source.mysql.schema.MySqlDdlHandler;
import io.lockstep.source.mysql.schema.SchemaHistory;
import io.lockstep.source.mysql.schema.ZonedColumns;
import io.lockstep.source.mysql.server.MySqlInstance;
import io.lockstep.source.mysql.value.BinlogField;
import io.lockstep.source.mysql.value.IrreversibleKey;
import io.lockstep.source.mysql.value.ServerCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Handles table map and rows events. Complete rows are delivered; for others, a refetch or a backfill is requested. */
final class RowsEventHandler {
    private static final Logger LOG = LoggerFactory.getLogger(RowsEventHandler.class);
    private static final int MAX_TABLE_MAPS = 20_000;
    private static final int HEAP_PER_ROW = 64;
    private static final int HEAP_PER_VALUE = 32;
    private static final int ENDS_STATEMENT = 0x01;
    private static final int NO_FOREIGN_KEY_CHECKS = 0x02;
    /** {@code USE_SQL_FOREIGN_KEY_F}: set from 9.6 on, unless {@code innodb_native_foreign_keys} is. */
    private static final int CASCADES_ARE_LOGGED = 0x10;

    private static final String CASCADE = "a foreign key changed it from rows that the stream could not deliver";

    private final MySqlInstance mysql;
    private final SchemaHistory history;
    private final MySqlDdlHandler ddl;
    private final ServerCharsets charsets;
    private final ParallelDecoder decoding;
    private final ChangeQueue queue;
    private final Map<Long, MappedTable> maps = new HashMap<>();
    private final Set<TableId> warned = new HashSet<>();
    /** For a table with no definition, the binlog's end when the catalog was asked. Earlier rows need not ask again. */
    private final Map<TableId, Long> absent = new HashMap<>();

    /**
     * A table map, and what becomes of the rows that follow it.
     *
     * @param members the tables that those rows may have gone to instead
     * @param versioned whether an update may delete a row
     */
    private record MappedTable(
            byte[] event, TableId table, RowsAction action, List<TableId> members, boolean versioned) {}

    private sealed interface RowsAction {}

    /**
     * @param zoned the columns whose logged values are of no use: see {@link ZonedColumns}
     * @param parallel whether several of its events may be decoded at once
     */
    private record DecodeRows(TableSchema schema, int[] key, int[] zoned, BinlogRowDecoder decoder, boolean parallel)
            implements RowsAction {}

    private record SkipRows() implements RowsAction {}

    private record Mismatch(String why) implements RowsAction {}

    RowsEventHandler(
            MySqlInstance mysql,
            SchemaHistory history,
            MySqlDdlHandler ddl,
            ServerCharsets charsets,
            ParallelDecoder decoding,
            ChangeQueue queue) {
        this.mysql = mysql;
        this.history = history;
        this.ddl = ddl;
        this.charsets = charsets;
        this.decoding = decoding;
        this.queue = queue;
    }

    /** Called when definitions have changed or been confirmed. */
    void forgetTableMaps() {
        maps.clear();
    }

    /** Called between transactions: the server numbers a table anew whenever it reopens it. */
    void trimTableMaps() {
        if (maps.size() > MAX_TABLE_MAPS) {
            maps.clear();
            absent.clear();
        }
    }

    void tableMap(ByteCursor body) {
        long number = body.little(6);
        body.skip(2);
        MappedTable known = maps.get(number);
        if (known == null || !body.restEquals(known.event)) {
            byte[] event = body.take(body.remaining());
            TableId table = TableMapEvent.table(new ByteCursor(event), mysql.variables()::table);
            List<TableId> members = new MergeTables(mysql, history).members(table, () -> alike(event));
            boolean versioned = mysql.variables().isMariaDb()
                    && parse(event).map(TableMapEvent::mayBeVersioned).orElse(true);
            maps.put(number, new MappedTable(event, table, action(table, event), members, versioned));
        }
    }

    private Predicate<MySqlTable> alike(byte[] event) {
        return parse(event).<Predicate<MySqlTable>>map(map -> map::hasTypesOf).orElse(other -> false);
    }

    private Optional<TableMapEvent> parse(byte[] event) {
        try {
            return Optional.of(new TableMapEvent(new ByteCursor(event), mysql.variables()::table));
        } catch (ByteCursor.Malformed unknownType) {
            return Optional.empty();
        }
    }

    private RowsAction action(TableId table, byte[] event) {
        if (!mysql.scope().includes(table) || history.skipsRowsOf(table)) {
            return new SkipRows();
        }
        MySqlTable definition = history.tables().get(table);
        if (definition == null) {
            return mysql.catalog().isNoTable(table)
                    ? new SkipRows()
                    : new Mismatch("no definition of " + table + " is known");
        }
        if (MySqlTable.isBlackhole(definition.engine())) {
            return new SkipRows();
        }
        try {
            TableMapEvent map = new TableMapEvent(new ByteCursor(event), mysql.variables()::table);
            Optional<String> contradiction = map.contradiction(
                    definition, charsets::charset, mysql.variables().isMariaDb());
            if (contradiction.isPresent()) {
                return new Mismatch(contradiction.get());
            }
            if (map.hashes(definition) > 0
                    && map.hashes(definition) != mysql.catalog().hashedKeys(table)) {
                // Either later DDL has changed its keys, or a BIGINT was added with no statement in the log.
                history.suspect(table);
            }
            TableSchema schema = mysql.scope().schema(definition);
            BinlogRowDecoder decoder = new BinlogRowDecoder(
                    map.fields(),
                    definition.columns(),
                    TableMapEvent.rowEnd(definition),
                    name -> mysql.scope().includes(table, name),
                    column -> charsets.toUtf8(column.charset(), schema.key().contains(column.name())));
            List<String> zoned = ZonedColumns.of(mysql, definition);
            if (!zoned.isEmpty() && warned.add(table)) {
                LOG.warn(
                        "The generated columns {} of {} may depend on the writer's time zone, so changed rows are read"
                                + " again. To avoid that, make them STORED or exclude them.",
                        zoned,
                        table);
            }
            // Each event's compressed values may take half of the row limit.
            boolean parallel = map.fields().stream().noneMatch(BinlogField::compressed)
                    && definition.columns().stream().noneMatch(column -> charsets.asksServer(column.charset()));
            return new DecodeRows(schema, schema.indexes(schema.key()), schema.indexes(zoned), decoder, parallel);
        } catch (ByteCursor.Malformed e) {
            return new Mismatch("the map of " + table + " holds " + e.getMessage());
        }
    }

    void rows(BinlogEvent event, OpenTransaction open) {
        ByteCursor body = event.body();
        MappedTable mapped = maps.get(body.little(6));
        if (mapped == null) {
            throw new ByteCursor.Malformed("rows with no table map");
        }
        long flags = body.little(2);
        boolean cascades = (flags & (NO_FOREIGN_KEY_CHECKS | CASCADES_ARE_LOGGED)) == 0;
        long ordinal = open.nextOrdinal();
        if (!(mapped.action instanceof DecodeRows action)) {
            decoding.flush();
            if (mapped.action instanceof Mismatch mismatch) {
                mismatch(mapped.table, mismatch.why, open);
            }
            undelivered(mapped, event.type(), cascades, open);
            return;
        }
        boolean alone = !action.parallel
                || !decoding.gathers(event.size())
                || event.rest() != null
                || !action.decoder.logsEveryColumn(event.type(), body);
        boolean waits = !alone && (flags & ENDS_STATEMENT) == 0;
        if (alone) {
            decoding.flush();
        }
        BinlogEvent kept = waits ? event.copy() : event;
        decoding.add(event.size(), () -> action.decoder.decode(kept, mysql.rowLimit()), outcome -> {
            Optional<BinlogRowDecoder.DecodedRows> decoded = orRequestBackfill(outcome, mapped.table, action, open);
            decoded.ifPresentOrElse(
                    rows -> deliver(action, rows.without(action.zoned), ordinal, kept, cascades, open),
                    () -> undelivered(mapped, kept.type(), cascades, open));
        });
        if (!waits) {
            decoding.flush();
        }
    }

    private Optional<BinlogRowDecoder.DecodedRows> orRequestBackfill(
            Supplier<Optional<BinlogRowDecoder.DecodedRows>> outcome,
            TableId table,
            DecodeRows action,
            OpenTransaction open) {
        try {
            Optional<BinlogRowDecoder.DecodedRows> decoded = outcome.get();
            if (decoded.isPresent()) {
                return decoded;
            }
            open.backfill(List.of(table), "one event of the log has more of its rows than row.max.bytes");
        } catch (ByteCursor.Malformed e) {
            mismatch(table, "a row of " + table + " holds " + e.getMessage(), open);
        } catch (IrreversibleKey e) {
            history.distrustKey(action.schema);
            open.backfill(List.of(table), "two of its keys may be alike in UTF-8");
        }
        return Optional.empty();
    }

    private void undelivered(MappedTable mapped, int type, boolean cascades, OpenTransaction open) {
        open.backfill(mapped.members, MergeTables.WRITTEN_THROUGH);
        skip(mapped.table, type, cascades, open);
        if (mapped.versioned && type == BinlogEvent.UPDATE_ROWS_V1) {
            skip(mapped.table, BinlogEvent.DELETE_ROWS_V1, cascades, open);
        }
    }

    private void mismatch(TableId table, String why, OpenTransaction open) {
        if (open.transaction.place() < absent.getOrDefault(table, 0L) || open.mismatched.contains(table)) {
            return;
        }
        if (history.tables().containsKey(table)) {
            LOG.warn("The binary log does not fit what is known: {}. The table will be copied again.", why);
        } else {
            absent.put(table, mysql.binlogs().end().place());
        }
        open.mismatched.add(table);
    }

    private void skip(TableId table, int type, boolean cascades, OpenTransaction open) {
        if (open.xa != null && mysql.scope().includes(table)) {
            open.backfill(List.of(table), XaRows.CHANGED_BY_XA);
        }
        if (cascades && type != BinlogEvent.WRITE_ROWS && type != BinlogEvent.WRITE_ROWS_V1) {
            boolean delete = type == BinlogEvent.DELETE_ROWS || type == BinlogEvent.DELETE_ROWS_V1;
            open.backfill(ddl.cascades().affected(table, delete), CASCADE);
        }
    }

    private void deliver(
            DecodeRows action,
            BinlogRowDecoder.DecodedRows decoded,
            long ordinal,
            BinlogEvent event,
            boolean cascades,
            OpenTransaction open) {
        if (decoded.changes().isEmpty()) {
            return;
        }
        TableId table = action.schema.id();
        long images = (decoded.changes().get(0) instanceof RowChange.Update ? 2L : 1L)
                * decoded.changes().size();
        long weight = event.size()
                + decoded.inflated()
                + images * (HEAP_PER_ROW + (long) HEAP_PER_VALUE * action.decoder.width());
        open.written.add(table);
        if (open.xa != null) {
            open.xa.rows().add(action.schema, ordinal, decoded, cascades, weight);
            return;
        }
        if (decoded.complete()) {
            queue.put(new Change.Rows(table, open.transaction, ordinal, decoded.changes(), true, cascades), weight);
            return;
        }
        PartialRows partial = new PartialRows(action.key, decoded.changes(), true);
        if (!partial.deliverable().isEmpty()) {
            queue.put(
                    new Change.Rows(table, open.transaction, ordinal, partial.deliverable(), false, cascades), weight);
        }

        Optional<List<Row>> keys = partial.keysToRefetch();
        if (keys.isEmpty()) {
            open.backfill(List.of(table), "the log does not tell which of its rows changed");
        } else if (!keys.get().isEmpty()) {
            queue.put(new Change.RequestRefetch(table, keys.get(), open.transaction, List.of(), false), weight);
            if (cascades
                    && partial.mayChange(action.schema.indexes(ddl.cascades().referenced(table)))) {
                if (partial.deliverable().isEmpty()) {
                    queue.put(new Change.KeyUpdates(table, partial.keyUpdates()), weight);
                } else {
                    // The event's rows are out of their order, on which the cascades depend.
                    open.backfill(ddl.cascades().affected(table, false), CASCADE);
                }
            }
        }
        if (event.rest() == null && warned.add(table)) {
            LOG.warn(
                    "The binary log lacks values of some rows of {}, so they are read again. Check that no session"
                            + " sets binlog_row_image to other than FULL, or binlog_row_value_options.",
                    table);
        }
    }
}
