package io.lockstep.source.mysql;

import io.lockstep.ddl.MySqlTable;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import io.lockstep.source.debezium.ChangeQueue;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Delivers rows events: as rows where they say all, as owed keys or tables where they do not. */
final class RowsFollower {
    private static final Logger LOG = LoggerFactory.getLogger(RowsFollower.class);
    private static final int REMEMBERED_MAPS = 20_000;
    private static final int HEAP_PER_ROW = 64;
    private static final int HEAP_PER_VALUE = 32;
    private static final String CASCADE = "a foreign key changed it from rows that the feed could not deliver";

    private final Upstream upstream;
    private final Definitions definitions;
    private final SchemaFollower schema;
    private final Encodings encodings;
    private final ChangeQueue queue;
    private final Map<Long, Mapped> maps = new HashMap<>();
    private final Set<TableId> warned = new HashSet<>();
    /** For a table that the catalog no longer has, the place before which there is no use in asking again. */
    private final Map<TableId, Long> absent = new HashMap<>();

    /** A table map, and what becomes of the rows that follow it. */
    private record Mapped(byte[] event, TableId table, Plan plan) {}

    private sealed interface Plan {}

    private record Decode(TableShape shape, int[] key, RowDecoder decoder) implements Plan {}

    private record PassOver() implements Plan {}

    private record Misfit(String why) implements Plan {}

    RowsFollower(
            Upstream upstream, Definitions definitions, SchemaFollower schema, Encodings encodings, ChangeQueue queue) {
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

    void map(Bytes body) {
        long number = body.little(6);
        body.skip(2);
        Mapped known = maps.get(number);
        if (known == null || !body.restEquals(known.event)) {
            byte[] event = body.take(body.remaining());
            TableId table = TableMap.table(new Bytes(event), upstream.facts()::table);
            maps.put(number, new Mapped(event, table, plan(table, event)));
        }
    }

    private Plan plan(TableId table, byte[] event) {
        if (!upstream.scope().includes(table) || definitions.passesOver(table)) {
            return new PassOver();
        }
        MySqlTable definition = definitions.table(table).orElse(null);
        if (definition == null) {
            return new Misfit("no definition of " + table + " is known");
        }
        try {
            TableMap map = new TableMap(new Bytes(event), upstream.facts()::table);
            Optional<String> contradiction = map.contradiction(definition, encodings::charset);
            return contradiction.isPresent() ? new Misfit(contradiction.get()) : decode(map, definition);
        } catch (Bytes.Malformed e) {
            return new Misfit("the map of " + table + " holds " + e.getMessage());
        }
    }

    private Plan decode(TableMap map, MySqlTable definition) {
        Scope scope = upstream.scope();
        TableId table = definition.id();
        TableShape shape = scope.shape(definition);
        RowDecoder decoder = new RowDecoder(
                map.fields(), definition.columns(), name -> scope.includes(table, name), encodings::toUtf8);
        return new Decode(shape, shape.indexes(shape.key()), decoder);
    }

    void rows(Event event, OpenTransaction open) {
        Bytes body = event.body();
        Mapped mapped = maps.get(body.little(6));
        if (mapped == null) {
            throw new Bytes.Malformed("rows with no table map");
        }
        body.skip(2);
        long ordinal = open.nextOrdinal();
        if (mapped.plan instanceof Decode plan) {
            try {
                deliver(plan, plan.decoder.decode(event.type(), body), ordinal, event.size(), open);
                return;
            } catch (Bytes.Malformed e) {
                misfit(mapped.table, "a row of " + mapped.table + " holds " + e.getMessage(), open);
            }
        } else if (mapped.plan instanceof Misfit misfit) {
            misfit(mapped.table, misfit.why, open);
        }
        passOver(mapped.table, event.type(), open);
    }

    private void misfit(TableId table, String why, OpenTransaction open) {
        if (open.transaction().place() < absent.getOrDefault(table, 0L)
                || open.misfits().contains(table)) {
            return;
        }
        if (definitions.table(table).isPresent()) {
            LOG.warn("The binary log does not fit what is known: {}. The table will be copied again.", why);
        } else {
            absent.put(table, upstream.binlogs().end().place());
        }
        open.misfits().add(table);
    }

    private void passOver(TableId table, int type, OpenTransaction open) {
        if (open.xid() != null && upstream.scope().includes(table)) {
            open.owed().table(table, "an XA transaction changed it");
        }
        if (type != Event.WRITE_ROWS && type != Event.WRITE_ROWS_V1) {
            boolean delete = type == Event.DELETE_ROWS || type == Event.DELETE_ROWS_V1;
            open.owed().tables(schema.cascades().affected(table, delete), CASCADE);
        }
    }

    private void deliver(Decode plan, RowDecoder.Decoded decoded, long ordinal, long size, OpenTransaction open) {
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

        Optional<List<Row>> keys = partial.owedKeys();
        if (keys.isEmpty()) {
            open.owed().table(table, "the log does not tell which of its rows changed");
        } else if (open.xid() != null) {
            open.owed().keys(plan.shape, keys.get());
        } else if (!keys.get().isEmpty()) {
            queue.put(new Change.OweKeys(table, keys.get(), open.transaction()), weight);
        }
        if (open.xid() == null && warned.add(table)) {
            LOG.warn(
                    "The binary log does not spell out some rows of {}, so they are read again. Check that no session"
                            + " sets binlog_row_image to other than FULL, or binlog_row_value_options.",
                    table);
        }
    }
}
