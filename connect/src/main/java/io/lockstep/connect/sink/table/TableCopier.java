package io.lockstep.connect.sink.table;

import static io.lockstep.writer.sql.Sql.quote;
import static java.util.Objects.requireNonNull;

import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.ShadowsAndTrash;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Plans the copy of rows into a table of another design, on the connection of the task that holds the lock.
 *
 * @param endless the columns of dates that can be infinite
 */
record TableCopier(ClickHouse clickHouse, ClickHouseDdl ddl, ShadowsAndTrash trash, Set<String> endless) {
    /** Creates a shadow table. The steps fill it with the live table's rows and {@code more}, and swap the two. */
    List<Step> rebuild(
            ReplicaTable live,
            ReplicaTable design,
            Map<String, String> renames,
            Function<ReplicaTable, List<Step>> more) {
        TableId name = trash.newShadow(live.name());
        ddl.create(design.named(name)).run(clickHouse);
        ReplicaTable shadow = requireNonNull(
                new ReplicaCatalog(clickHouse).describe(List.of(name)).get(name));
        List<Step> steps = new ArrayList<>(List.of(copy(live, shadow, renames, "1")));
        steps.addAll(more.apply(shadow));
        steps.add(ddl.exchange(live.name(), shadow));
        steps.addAll(trash.trash(name, live.name()));
        return steps;
    }

    /** Rows keep their versions, so the step can be repeated. */
    Step copy(ReplicaTable from, ReplicaTable to, Map<String, String> renames, String condition) {
        Map<String, String> values = new LinkedHashMap<>();
        for (ReplicaColumn column : from.columns()) {
            to.column(renames.getOrDefault(column.name(), column.name()))
                    .filter(target -> target.stored()
                            && !(renames.containsValue(target.name()) && !renames.containsKey(column.name())))
                    .ifPresent(target -> values.put(
                            target.name(),
                            endless.contains(column.name())
                                    ? WiderTypes.withInfinity(column, target.type())
                                    : WiderTypes.converted(column, target.type())));
        }
        // Under a longer key, a row's old versions would no longer be replaced.
        boolean longer = to.engine().orderBy().size() > from.engine().orderBy().size();
        return Step.insertSelect(
                to.name(),
                values.keySet(),
                String.join(", ", values.values()) + " FROM " + quote(from.name()) + (longer ? " FINAL" : "")
                        + " WHERE " + condition);
    }
}
