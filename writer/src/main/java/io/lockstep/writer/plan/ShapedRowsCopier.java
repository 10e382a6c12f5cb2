package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.source.RowShaper;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ColumnEncoder;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.RowBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Copies kept rows through a new filter and new masks. The rows pass through Lockstep, since ClickHouse must not see the
 * salt, and would give the condition another meaning.
 */
record ShapedRowsCopier(RetainedRowsCopier rows, RowShaper shaper, ReplicaTable successor) {
    private static final int INSERT_BYTES = 16 << 20;

    /** An old column, whose values are read as those of a column of the source. */
    private record Read(ReplicaColumn old, Column column) {
        String text() {
            boolean zoned = column.type() instanceof ColumnType.Timestamp timestamp
                    && timestamp.instant()
                    && old.parsed().bare() instanceof ReplicaType.DateTimeType;
            return "toString(" + quote(old.name()) + (zoned ? ", 'UTC')" : ")");
        }
    }

    /**
     * @param values the expression for each column of the successor that gets one
     * @param from the rest of the query
     */
    void copy(Map<String, String> values, String from) {
        boolean filters = rows.schema().shaping().narrows(rows.earlier());
        List<Read> judged =
                filters ? shaper.filterColumns().stream().map(this::read).toList() : List.of();
        List<String> maskedNames = rows.hidden().stream()
                .map(rows.plan().renames()::get)
                .filter(values::containsKey)
                .toList();
        List<Read> masked =
                rows.schema().columns(maskedNames).stream().map(this::read).toList();
        List<ColumnEncoder> encoders = masked.stream()
                .map(read -> ColumnEncoder.of(
                        read.column().type(), stored(read.column().name()).parsed(), rows.dialect()))
                .toList();
        List<String> plain = values.keySet().stream()
                .filter(name -> !maskedNames.contains(name))
                .toList();
        List<ReplicaColumn> columns = Stream.concat(plain.stream(), maskedNames.stream())
                .map(this::stored)
                .toList();
        String select = plain.stream()
                        .map(name -> "CAST(" + values.get(name) + ", "
                                + literal(stored(name).type()) + ")")
                        .collect(joining(", ", "SELECT formatRow('RowBinary', ", ")"))
                + Stream.concat(masked.stream(), judged.stream())
                        .map(read -> ", " + read.text())
                        .collect(joining());
        RowBuffer out = new RowBuffer();
        rows.clickHouse().scan(select + from, cells -> {
            if (filters && !passes(decode(judged, cells, 1 + masked.size()))) {
                return;
            }
            out.raw(requireNonNull(cells.get(0)));
            Row clear = decode(masked, cells, 1);
            for (int i = 0; i < clear.size(); i++) {
                encoders.get(i).writeNearest(shaper.mask(maskedNames.get(i), clear.get(i)), out);
            }
            if (out.size() >= INSERT_BYTES) {
                insert(columns, out);
            }
        });
        insert(columns, out);
    }

    private boolean passes(Row values) {
        return shaper.passes(values)
                .orElseThrow(
                        () -> Unshapeable.refusal(rows.old().name(), "only the source can evaluate the condition"));
    }

    private Read read(Column column) {
        Map<String, String> renames = rows.plan().renames();
        return rows.old().columns().stream()
                .filter(old -> renames.getOrDefault(old.name(), old.name()).equals(column.name()))
                .filter(old -> rows.earlier().mask(old.name()).isEmpty())
                .findFirst()
                .map(old -> new Read(old, column))
                .orElseThrow(() -> Unshapeable.refusal(rows.old().name(), "they lack the values of " + column.name()));
    }

    private Row decode(List<Read> reads, List<byte @Nullable []> cells, int first) {
        @Nullable Object[] values = new Object[reads.size()];
        Arrays.setAll(values, i -> {
            byte[] cell = cells.get(first + i);
            return cell == null
                    ? null
                    : rows.dialect().decode(reads.get(i).column().type(), cell);
        });
        return new Row(values);
    }

    private ReplicaColumn stored(String name) {
        return successor.column(name).orElseThrow();
    }

    private void insert(List<ReplicaColumn> columns, RowBuffer out) {
        if (out.size() > 0) {
            rows.clickHouse()
                    .insert(successor.name(), columns, UUID.randomUUID().toString(), out::writeTo);
            out.truncate(0);
        }
    }
}
