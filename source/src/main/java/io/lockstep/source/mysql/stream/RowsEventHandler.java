package io.lockstep.source.mysql.stream;

import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.mysql.binlog.BinlogEvent;
import io.lockstep.source.mysql.binlog.BinlogRowDecoder;
import io.lockstep.source.mysql.binlog.TableMapEvent;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.schema.MySqlDdlHandler;
import io.lockstep.source.mysql.schema.SchemaHistory;
import io.lockstep.source.mysql.server.CaptureScope;
import io.lockstep.source.mysql.server.MySqlInstance;
import io.lockstep.source.mysql.value.ServerCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Delivers rows events: as rows where they say all, as owed keys or tables where they do not. */
final class RowsEventHandler {
    private static final Logger LOG = LoggerFactory.getLogger(RowsEventHandler.class);
    private static final int REMEMBERED_MAPS = 20_000;
    private static final int HEAP_PER_ROW = 64;
    private static final int HEAP_PER_VALUE = 32;
    private static final String CASCADE = "a foreign key changed it from rows that the feed could not deliver";

    private final MySqlInstance upstream;
    private final SchemaHistory definitions;
    private final MySqlDdlHandler schema;
    private final ServerCharsets encodings;
    private final ChangeQueue queue;
    private final Map<Long, MappedTable> maps = new HashMap<>();
    private final Set<TableId> warned = new HashSet<>();
    /** For a table that the catalog no longer has, the place before which there is no use in asking again. */
    private final Map<TableId, Long> absent = new HashMap<>();

    /** A table map, and what becomes of the rows that follow it. */
    private record MappedTable(byte[] event, TableId table, RowsAction plan) {}

    private sealed interface RowsAction {}

    private record DecodeRows(TableSchema shape, int[] key, BinlogRowDecoder decoder) implements RowsAction {}

    private record SkipRows() implements RowsAction {}

    private record Mismatch(String why) implements RowsAction {}

    RowsEventHandler(
            MySqlInstance upstream,
            SchemaHistory definitions,
            MySqlDdlHandler schema,
            ServerCharsets encodings,
            ChangeQueue queue) {
        this.upstream = upstream;
        this.definitions = definitions;
        this.schema = schema;
        this.encodings = encodings;
        this.queue = queue;
    }

    /** Called when definitions have changed or settled. */
    void forgetMaps() {
        maps.clear();
    }

    /** Called between transactions: the server numbers a table anew whenever it reopens it. */
    void trim() {
        if (maps.size() > REMEMBERED_MAPS) {
            maps.clear();
            absent.clear();
        }
    }

    void map(ByteCursor body) {
        long number = body.little(6);
        body.skip(2);
        MappedTable known = maps.get(number);
        if (known == null || !body.restEquals(known.event)) {
            byte[] event = body.take(body.remaining());
            TableId table = TableMapEvent.table(new ByteCursor(event), upstream.variables()::table);
            maps.put(number, new MappedTable(event, table, plan(table, event)));
        }
    }

    private RowsAction plan(TableId table, byte[] event) {
        if (!upstream.scope().includes(table) || definitions.skipsRowsOf(table)) {
            return new SkipRows();
        }
        MySqlTable definition = definitions.table(table).orElse(null);
        if (definition == null) {
            return new Mismatch("no definition of " + table + " is known");
        }
        try {
            TableMapEvent map = new TableMapEvent(new ByteCursor(event), upstream.variables()::table);
            Optional<String> contradiction = map.contradiction(definition, encodings::charset);
            return contradiction.isPresent() ? new Mismatch(contradiction.get()) : decode(map, definition);
        } catch (ByteCursor.Malformed e) {
            return new Mismatch("the map of " + table + " holds " + e.getMessage());
        }
    }

    private RowsAction decode(TableMapEvent map, MySqlTable definition) {
        CaptureScope scope = upstream.scope();
        TableId table = definition.id();
        TableSchema shape = scope.schema(definition);
        BinlogRowDecoder decoder = new BinlogRowDecoder(
                map.fields(), definition.columns(), name -> scope.includes(table, name), encodings::toUtf8);
        return new DecodeRows(shape, shape.indexes(shape.key()), decoder);
    }

    void rows(BinlogEvent event, OpenTransaction open) {
        ByteCursor body = event.body();
        MappedTable mapped = maps.get(body.little(6));
        if (mapped == null) {
            throw new ByteCursor.Malformed("rows with no table map");
        }
        body.skip(2);
        long ordinal = open.nextOrdinal();
        if (mapped.plan instanceof DecodeRows plan) {
            try {
                deliver(plan, plan.decoder.decode(event.type(), body), ordinal, event.size(), open);
                return;
            } catch (ByteCursor.Malformed e) {
                misfit(mapped.table, "a row of " + mapped.table + " holds " + e.getMessage(), open);
            }
        } else if (mapped.plan instanceof Mismatch misfit) {
            misfit(mapped.table, misfit.why, open);
        }
        passOver(mapped.table, event.type(), open);
    }

    private void misfit(TableId table, String why, OpenTransaction open) {
        if (open.transaction().place() < absent.getOrDefault(table, 0L)
                || open.mismatched().contains(table)) {
            return;
        }
        if (definitions.table(table).isPresent()) {
            LOG.warn("The binary log does not fit what is known: {}. The table will be copied again.", why);
        } else {
            absent.put(table, upstream.binlogs().end().place());
        }
        open.mismatched().add(table);
    }

    private void passOver(TableId table, int type, OpenTransaction open) {
        if (open.xid() != null && upstream.scope().includes(table)) {
            open.unlogged().table(table, "an XA transaction changed it");
        }
        if (type != BinlogEvent.WRITE_ROWS && type != BinlogEvent.WRITE_ROWS_V1) {
            boolean delete = type == BinlogEvent.DELETE_ROWS || type == BinlogEvent.DELETE_ROWS_V1;
            open.unlogged().tables(schema.cascades().affected(table, delete), CASCADE);
        }
    }

    private void deliver(
            DecodeRows plan, BinlogRowDecoder.DecodedRows decoded, long ordinal, long size, OpenTransaction open) {
        TableId table = plan.shape.id();
        long images = (decoded.changes().get(0) instanceof RowChange.Update ? 2L : 1L)
                * decoded.changes().size();
        long weight = size + images * (HEAP_PER_ROW + (long) HEAP_PER_VALUE * plan.decoder.width());
        open.written().add(table);
        if (decoded.complete() && open.xid() == null) {
            queue.put(new Change.Rows(table, open.transaction(), ordinal, decoded.changes(), true), weight);
            return;
        }
        PartialRows partial = new PartialRows(plan.key, decoded.changes(), open.xid() == null);
        if (!partial.deliverable().isEmpty()) {
            queue.put(new Change.Rows(table, open.transaction(), ordinal, partial.deliverable(), false), weight);
        }

        Optional<List<Row>> keys = partial.keysToRefetch();
        if (keys.isEmpty()) {
            open.unlogged().table(table, "the log does not tell which of its rows changed");
        } else if (open.xid() != null) {
            open.unlogged().keys(plan.shape, keys.get());
        } else if (!keys.get().isEmpty()) {
            queue.put(new Change.RequestRefetch(table, keys.get(), open.transaction()), weight);
        }
        if (open.xid() == null && warned.add(table)) {
            LOG.warn(
                    "The binary log does not spell out some rows of {}, so they are read again. Check that no session"
                            + " sets binlog_row_image to other than FULL, or binlog_row_value_options.",
                    table);
        }
    }
}
