package io.lockstep.engine.stream;

import static java.util.stream.Collectors.toSet;

import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CascadeEdge;
import io.lockstep.engine.table.Isolation;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Shows cascades to the readers of a table that is being rebuilt. Its shadow table cannot tell the children, so they are
 * found in the live table, and refetched into both. The backfill that each such cascade requests makes up for any that
 * this misses.
 */
final class LiveCascades {
    private final DualWriter dual;
    private final Spellings spellings;
    private final RowRefetcher refetcher;
    private final RefetchQueue refetches;
    private final Isolation isolation;
    private final Map<CascadeEdge, List<Cascade>> pending = new LinkedHashMap<>();

    /** @param now the parent's new values; null if it was deleted */
    record Cascade(CascadeEdge edge, Row old, @Nullable Row now) {}

    LiveCascades(
            DualWriter dual, Spellings spellings, RowRefetcher refetcher, RefetchQueue refetches, Isolation isolation) {
        this.dual = dual;
        this.spellings = spellings;
        this.refetcher = refetcher;
        this.refetches = refetches;
        this.isolation = isolation;
    }

    void add(Cascade cascade) {
        pending.computeIfAbsent(cascade.edge(), none -> new ArrayList<>()).add(cascade);
    }

    /** No earlier change may still be held. */
    void flush() {
        pending.forEach((edge, cascades) -> {
            if (edge.child().shadow() != null && edge.child().health().fault() == null) {
                isolation.attempt(edge.child(), () -> refetch(edge, cascades));
            }
        });
        pending.clear();
    }

    private void refetch(CascadeEdge edge, List<Cascade> cascades) {
        CapturedTable table = edge.child();
        TableSchema schema = table.schema();
        try {
            Set<Row> old = cascades.stream().map(Cascade::old).collect(toSet());
            Set<Row> keys = new HashSet<>(dual.keysReferringTo(edge, old, spellings));
            if (keys.isEmpty()) {
                return;
            }
            if (!Collections.disjoint(schema.key(), edge.key().columns())) {
                // The children have new keys.
                List<Row> now = cascades.stream()
                        .flatMap(one -> Stream.ofNullable(one.now()))
                        .toList();
                refetcher
                        .source()
                        .read(
                                schema,
                                edge.key().columns(),
                                now,
                                row -> keys.add(table.target().keyOf(row)));
            }
            refetches.readingAhead(table);
            refetcher.byKey(table, List.copyOf(keys));
        } catch (Problem.SchemaChanged | Problem.Refusal unreadable) {
            // The backfill meets that too, and waits.
            table.live().missed();
        }
    }
}
