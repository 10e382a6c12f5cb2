package io.lockstep.ddl.apply;

import io.lockstep.ddl.lex.Token;
import io.lockstep.ddl.parse.Clause;
import io.lockstep.ddl.schema.MySqlPartitioning;
import io.lockstep.ddl.schema.MySqlPartitioning.Partition;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Change;
import io.lockstep.model.SchemaChange;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Works out the partitions after a statement, and which rows it removed with them. */
final class PartitionEdit {
    private PartitionEdit() {}

    /** Null also where the partitions no longer tell which rows they hold. */
    static @Nullable MySqlPartitioning apply(@Nullable MySqlPartitioning before, List<Clause> clauses) {
        MySqlPartitioning after = before;
        for (Clause clause : clauses) {
            if (clause instanceof Clause.Repartition repartition) {
                after = repartition.partitioning();
            } else if (clause instanceof Clause.Exchange exchange && !exchange.validated()) {
                after = null;
            } else if (after != null && clause instanceof Clause.Reorganize reorganize) {
                after = replace(after, reorganize.names(), reorganize.into());
            } else if (after != null && clause instanceof Clause.EmptyPartitions empty && empty.drop()) {
                after = replace(after, empty.names(), List.of());
            }
        }
        return after;
    }

    private static @Nullable MySqlPartitioning replace(
            MySqlPartitioning before, List<String> names, List<Partition> with) {
        if (before.method().equals(MySqlPartitioning.SYSTEM_TIME)) {
            return before;
        }
        List<Partition> partitions = new ArrayList<>(before.partitions());
        int at = partitions.size();
        for (String name : names) {
            at = Math.min(at, before.indexOf(name));
            partitions.removeIf(partition -> partition.name().equalsIgnoreCase(name));
        }
        if (at < 0) {
            return null;
        }
        partitions.addAll(at, with);
        return new MySqlPartitioning(before.method(), before.expression(), partitions);
    }

    static List<SchemaChange> lostRows(MySqlTable before, List<Clause> clauses, Predicate<String> replicated) {
        List<SchemaChange> changes = new ArrayList<>();
        MySqlPartitioning partitioning = before.partitioning();
        boolean ofHistory = partitioning != null && partitioning.method().equals(MySqlPartitioning.SYSTEM_TIME);
        for (Clause clause : clauses) {
            if (clause instanceof Clause.EmptyPartitions empty && !(ofHistory && empty.drop())) {
                changes.addAll(PartitionRanges.of(before, replicated)
                        .flatMap(ranges -> ranges.deletions(empty.names()))
                        .orElse(List.of(new Change.RequestBackfill(before.id(), "a partition lost its rows"))));
            } else if (clause instanceof Clause.Reorganize reorganize
                    && !keepsRows(before.partitioning(), reorganize)) {
                changes.add(new Change.RequestBackfill(
                        before.id(), "REORGANIZE PARTITION may have left out listed values"));
            }
        }
        return changes;
    }

    /** MySQL deletes the rows whose value no new partition lists. It refuses to narrow a range. */
    private static boolean keepsRows(@Nullable MySqlPartitioning before, Clause.Reorganize reorganize) {
        if (reorganize.names().isEmpty() || (before != null && !before.method().startsWith("LIST"))) {
            return true;
        }
        if (before == null || reorganize.names().stream().anyMatch(name -> before.indexOf(name) < 0)) {
            return false;
        }
        Set<List<Token>> listed = new HashSet<>();
        reorganize.into().forEach(partition -> listed.addAll(partition.values()));
        return reorganize.names().stream()
                .allMatch(name -> listed.containsAll(
                        before.partitions().get(before.indexOf(name)).values()));
    }
}
