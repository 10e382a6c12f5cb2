package io.lockstep.engine.stream;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CascadeEdge;
import io.lockstep.engine.task.Batches;
import io.lockstep.model.ForeignKey;
import io.lockstep.model.Row;
import io.lockstep.model.source.Collations;
import io.lockstep.model.source.TableReader;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaRows;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds how children spell their parent's values under a collation. ClickHouse rules out the texts that surely differ,
 * and the source judges the rest.
 */
public record Spellings(TableReader source, ReplicaRows replica) {
    /** Each of the values, with all that equal it among the rows that ClickHouse has acknowledged. */
    Map<Row, Set<Row>> inReplica(CascadeEdge edge, Collection<Row> values) {
        return in(edge.child().target(), edge.key().columns(), edge, values);
    }

    /** The same in any table that has the child's values in these columns. */
    Map<Row, Set<Row>> in(TargetTable target, List<String> columns, CascadeEdge edge, Collection<Row> values) {
        Map<Row, Set<Row>> found = new HashMap<>();
        values.forEach(value -> found.put(value, new HashSet<>(Set.of(value))));
        if (!edge.key().collations().isEmpty()) {
            Batches.of(found.keySet(), batch -> {
                Map<Row, Set<Row>> some = new HashMap<>(found);
                some.keySet().retainAll(Set.copyOf(batch));
                Batches<Row> candidates = new Batches<>(each -> judge(edge, some, each));
                replica.distinct(target, columns, mayEqual(target, columns, edge, batch), candidates);
                candidates.flush();
            });
        }
        return found;
    }

    /** Adds each candidate to the spellings of the values that it equals. Returns whether any was new there. */
    boolean judge(CascadeEdge edge, Map<Row, Set<Row>> spellings, Collection<Row> candidates) {
        if (spellings.isEmpty() || candidates.isEmpty()) {
            return false;
        }
        ForeignKey key = edge.key();
        boolean loosely = Stream.of(key.onDelete(), key.onUpdate())
                .allMatch(action -> action == ForeignKey.Action.NONE || action == ForeignKey.Action.UNKNOWN);
        boolean[] added = {false};
        collations()
                .match(
                        key.collations(),
                        loosely,
                        List.copyOf(spellings.keySet()),
                        List.copyOf(candidates),
                        (value, equal) ->
                                added[0] |= requireNonNull(spellings.get(value)).add(equal));
        return added[0];
    }

    /** The same scope with every spelling of its values, since the replica's rows are matched by their bytes. */
    BackfillRequest.Scope widen(CapturedTable table, BackfillRequest.Matching scope) {
        for (ForeignKey key : table.schema().foreignKeys()) {
            if (key.columns().equals(scope.columns()) && !key.collations().isEmpty()) {
                Map<Row, Set<Row>> found = inReplica(new CascadeEdge(table, key), scope.rows(table.schema()));
                return BackfillRequest.Matching.of(
                        table.schema(),
                        scope.columns(),
                        found.values().stream().flatMap(Set::stream).collect(toSet()));
            }
        }
        return scope;
    }

    private Collations collations() {
        return source.collations().orElseThrow();
    }

    private ReplicaRows.Filter mayEqual(TargetTable target, List<String> columns, CascadeEdge edge, List<Row> values) {
        ReplicaRows.Filter filter = ReplicaRows.Filter.ALL;
        for (int i = 0; i < columns.size(); i++) {
            int[] index = {i};
            String column = columns.get(i);
            String collation = edge.key().collations().get(i);
            List<Row> parts = values.stream()
                    .map(value -> value.project(index))
                    .distinct()
                    .toList();
            if (collation.isEmpty()) {
                filter = filter.and(replica.matching(target, List.of(column), parts));
            } else {
                List<byte[]> texts = parts.stream()
                        .map(part -> (byte[]) requireNonNull(part.get(0)))
                        .toList();
                filter = filter.and(replica.passing(column, collations().fold(collation, texts)));
            }
        }
        return filter;
    }
}
