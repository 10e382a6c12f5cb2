package io.lockstep.engine.table;

import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableSchema;
import io.lockstep.store.TableState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How the table that readers see differs from the source's, while a shadow table is filled to replace it. */
public final class LiveTable {
    private TableState.Rebuild state;

    /** @param shadowed whether a shadow table exists already. With nothing {@code saved}, that has had all changes alone. */
    LiveTable(TableSchema schema, TableState.@Nullable Rebuild saved, boolean shadowed) {
        Map<String, String> names = new HashMap<>();
        schema.names().forEach(name -> names.put(name, name));
        this.state = saved != null
                ? saved
                : new TableState.Rebuild(schema, shadowed ? Map.of() : names, List.of(), shadowed, List.of(), false);
    }

    public TableState.Rebuild state() {
        return state;
    }

    /** A change has not reached it. */
    public void missed() {
        if (!state.missed()) {
            state = new TableState.Rebuild(
                    state.schema(), state.names(), state.converted(), true, state.copies(), state.incomplete());
        }
    }

    /** No further change may reach it. */
    public void stop() {
        state = new TableState.Rebuild(state.schema(), Map.of(), List.of(), true, state.copies(), state.incomplete());
    }

    public boolean stopped() {
        return state.names().isEmpty();
    }

    /** It may lack rows that no change will bring. */
    void markIncomplete() {
        state = new TableState.Rebuild(
                state.schema(), state.names(), state.converted(), state.missed(), state.copies(), true);
    }

    void copiedAt(long version) {
        List<Long> copies = Stream.concat(state.copies().stream(), Stream.of(version))
                .distinct()
                .toList();
        state = new TableState.Rebuild(
                state.schema(), state.names(), state.converted(), state.missed(), copies, state.incomplete());
    }

    void follow(SchemaChange.Alter change) {
        Map<String, String> names = new HashMap<>();
        List<String> converted = new ArrayList<>(state.converted());
        state.names().forEach((own, before) -> {
            int kept = change.origins().indexOf(new ColumnOrigin.Kept(before));
            int index = kept >= 0 ? kept : change.origins().indexOf(new ColumnOrigin.Converted(before));
            if (index >= 0) {
                names.put(own, change.schema().names().get(index));
            }
            boolean same = kept >= 0
                    && state.schema()
                            .shaping()
                            .mask(own)
                            .equals(change.schema()
                                    .shaping()
                                    .mask(change.schema().names().get(kept)));
            if (!same && !converted.contains(own)) {
                converted.add(own);
            }
        });
        state = new TableState.Rebuild(
                state.schema(), names, converted, state.missed(), state.copies(), state.incomplete());
    }
}
