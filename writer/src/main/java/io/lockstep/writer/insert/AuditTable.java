package io.lockstep.writer.insert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.lockstep.config.HistorySettings;
import io.lockstep.config.Layout;
import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.Transaction;
import io.lockstep.model.ValueText;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.plan.TableDesigner;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ReplicaColumn;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** History mode's audit table of all changes. A change has the same key on every replay, so FINAL shows it once. */
public final class AuditTable {
    private static final List<String> KEY = List.of("server_id", "logfile", "position", "sequence", "_time");
    private static final ColumnType TEXT = new ColumnType.Text();
    private static final ColumnType LABEL = new ColumnType.Label();
    private static final List<Column> COLUMNS = List.of(
            column("gtid", TEXT),
            column("database", LABEL),
            column("table", LABEL),
            column("ddl", TEXT),
            column("before", TEXT),
            column("after", TEXT),
            column("_raw", TEXT),
            column("_time", new ColumnType.Timestamp(9, true)),
            column("_operation", LABEL),
            column("host", LABEL),
            column("logfile", LABEL),
            column("position", new ColumnType.Int(64, false)),
            column("primary_host", LABEL),
            column("server_id", new ColumnType.Int(32, false)),
            column("row", new ColumnType.Int(32, false)),
            column("sequence", new ColumnType.Int(64, false)));
    private static final byte[] NOTHING = {};

    private final JsonFactory json = new JsonFactory();
    private final byte[] host;
    private final boolean base64;
    private final TargetTable target;

    /** Creates the table unless it exists. */
    public AuditTable(ClickHouse clickHouse, ClickHouseDialect dialect, Settings settings) {
        HistorySettings history = requireNonNull(settings.history());
        Layout layout = settings.layout();
        Function<TableId, Layout.Overrides> none = id -> Layout.Overrides.NONE;
        Layout plain = new Layout(
                layout.timeZone(),
                layout.binary(),
                "is_deleted",
                layout.fsync(),
                layout.cluster(),
                none,
                0,
                false,
                null);
        TableSchema schema = new TableSchema(new TableId(history.database(), history.table()), COLUMNS, KEY, List.of());
        ClickHouseDdl ddl = new ClickHouseDdl(layout.cluster());
        ddl.createDatabase(history.database()).run(clickHouse);
        ddl.create(design(schema, dialect.with(plain), history.ttlDays())).run(clickHouse);
        ReplicaTable table = requireNonNull(
                new ReplicaCatalog(clickHouse).describe(List.of(schema.id())).get(schema.id()));
        boolean usable = Bookkeeping.of(table, schema, plain).isPresent()
                && table.keyColumns().containsAll(KEY)
                && schema.names().stream().allMatch(name -> table.column(name).isPresent());
        if (!usable) {
            throw new Problem.Halt("ClickHouse's " + schema.id() + " is not laid out as an audit table. Rename it,"
                    + " or set replication.history.table.name to another name.");
        }
        this.host = text(settings.source().host());
        this.base64 = layout.binary() == Layout.BinaryForm.BASE64;
        // An older audit table keeps whole seconds only, and a column of the key is never rounded.
        List<String> exact = KEY.stream().filter(name -> !name.equals("_time")).toList();
        this.target = new TargetTable(
                new TableSchema(schema.id(), COLUMNS, exact, List.of()), table, dialect.with(plain), rounded -> {});
    }

    /** The step that begins to remove the rows' values from a table's entries up to a version. */
    public static Step withoutImages(HistorySettings history, ClickHouseDdl ddl, TableId table, long until) {
        return ddl.alter(
                new TableId(history.database(), history.table()),
                "UPDATE `before` = '', `after` = '' WHERE `database` = " + Sql.literal(table.namespace())
                        + " AND `table` = " + Sql.literal(table.name()) + " AND _version <= " + until
                        + " SETTINGS mutations_sync = 0");
    }

    public TargetTable target() {
        return target;
    }

    /** The entry for one of these changes. Of an old row that is only a key, it has that only if {@code showsKey}. */
    public Row entry(TableSchema schema, Change.Rows rows, int index, boolean showsKey) {
        RowChange change = rows.changes().get(index);
        List<String> known = rows.fullBefore() ? schema.names() : showsKey ? schema.key() : List.of();
        byte[] before = NOTHING;
        byte[] after = NOTHING;
        String operation;
        if (change instanceof RowChange.Insert insert) {
            operation = "CREATE";
            after = image(schema, schema.names(), insert.after());
        } else if (change instanceof RowChange.Update update) {
            operation = "UPDATE";
            before = image(schema, known, update.before());
            after = image(schema, schema.names(), update.after());
        } else {
            operation = "DELETE";
            before = image(schema, known, ((RowChange.Delete) change).before());
        }
        return entry(schema.id(), "", before, after, operation, rows.transaction(), rows.ordinal() + index);
    }

    /** The entry for a row of which the log tells only the key. A digest stands in for its number. */
    public Row entry(TableSchema schema, Row key, Transaction cause, boolean showsKey) {
        Row wide = key.widen(schema.indexes(schema.key()), schema.columns().size());
        byte[] image = image(schema, showsKey ? schema.key() : List.of(), wide);
        return entry(schema.id(), "", image, NOTHING, "REREAD", cause, digest(schema.id() + new String(image, UTF_8)));
    }

    /** The entry for a statement that changed this table. A digest stands in for its place in the log. */
    public Row entry(TableId table, Change.Barrier barrier) {
        String operation = barrier.changes().contains(new SchemaChange.Truncate(table)) ? "TRUNCATE" : "DDL";
        Transaction none = new Transaction("", 0, barrier.committed(), 0, "", 0);
        long ordinal = digest(barrier.position() + " " + table + " " + barrier.statement());
        return entry(table, barrier.statement(), NOTHING, NOTHING, operation, none, ordinal);
    }

    private Row entry(
            TableId table,
            String ddl,
            byte[] before,
            byte[] after,
            String operation,
            Transaction transaction,
            long ordinal) {
        return new Row(
                text(transaction.id()),
                text(table.namespace()),
                text(table.name()),
                text(ddl),
                before,
                after,
                NOTHING,
                ChronoUnit.MICROS.between(Instant.EPOCH, transaction.committed()),
                text(operation),
                host,
                text(transaction.file()),
                transaction.offset(),
                host,
                transaction.serverId(),
                Math.max(0, ordinal),
                ordinal);
    }

    /** {@code [{"name":"id","index":0,"value":1}, ...]} */
    private byte[] image(TableSchema schema, List<String> names, Row row) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator out = json.createGenerator(bytes)) {
            out.writeStartArray();
            for (int index = 0; index < row.size(); index++) {
                Column column = schema.columns().get(index);
                if (names.contains(column.name())) {
                    out.writeStartObject();
                    out.writeStringField("name", column.name());
                    out.writeNumberField("index", index);
                    out.writeFieldName("value");
                    write(column.type(), row.get(index), out);
                    out.writeEndObject();
                }
            }
            out.writeEndArray();
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }

    private void write(ColumnType type, @Nullable Object value, JsonGenerator out) throws IOException {
        if (value == null) {
            out.writeNull();
            return;
        }
        byte[] text = ValueText.format(type, value);
        if (type instanceof ColumnType.Bytes) {
            out.writeString(
                    base64
                            ? Base64.getEncoder().encodeToString(text)
                            : HexFormat.of().formatHex(text));
        } else if (value instanceof Boolean || (value instanceof Long && type instanceof ColumnType.Int)) {
            out.writeRawValue(new String(text, UTF_8));
        } else {
            out.writeString(new String(text, UTF_8));
        }
    }

    private static ReplicaTable design(TableSchema schema, ClickHouseDialect dialect, int days) {
        ReplicaTable plain = new TableDesigner(dialect).design(schema.id(), schema);
        List<ReplicaColumn> columns = new ArrayList<>(plain.columns());
        columns.add(new ReplicaColumn("db_time", "DateTime", "MATERIALIZED", "now()", ""));
        ReplicaTable.Engine base = plain.engine();
        String ttl = "toDate(_time) + toIntervalDay(" + days + ")";
        ReplicaTable.Engine engine = new ReplicaTable.Engine(
                base.version(), base.deleted(), base.orderBy(), "toDate(_time)", ttl, base.settings());
        return new ReplicaTable(schema.id(), "", columns, List.of(), engine, "");
    }

    /** Its top bit is set, so it is no row's number. */
    private static long digest(String text) {
        return UUID.nameUUIDFromBytes(text(text)).getMostSignificantBits() | Long.MIN_VALUE;
    }

    private static Column column(String name, ColumnType type) {
        return new Column(name, type, false);
    }

    private static byte[] text(String text) {
        return text.getBytes(UTF_8);
    }
}
