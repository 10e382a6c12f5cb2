package io.lockstep.daemon.cli;

import static java.util.stream.Collectors.toMap;

import io.lockstep.config.Settings;
import io.lockstep.engine.lifecycle.MovePlan;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.TableState;
import io.lockstep.writer.ClickHousePreflight;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a pipeline has saved, by which {@code check} tells what a changed configuration will do. */
record SavedPipeline(Settings settings, Map<TableId, TableState> tables, Map<String, String> sourceState) {
    /** Empty where ClickHouse cannot be read, which another part of the check reports. */
    static SavedPipeline read(Settings settings) {
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse())) {
            OffsetStore store = new OffsetStore(clickHouse, settings);
            return new SavedPipeline(
                    settings,
                    store.tables().stream()
                            .collect(toMap(table -> table.schema().id(), table -> table)),
                    store.sourceState());
        } catch (Problem | StatementRejected unavailable) {
            return new SavedPipeline(settings, Map.of(), Map.of());
        }
    }

    /** By source table, the present name of each replica that a start would move. It is told why a start would refuse. */
    Map<TableId, TableId> moves(List<TableSchema> schemas, Consumer<Finding> findings) {
        if (tables.values().stream().noneMatch(table -> table.schema().shaping().named())
                && !settings.shaping().configured()) {
            return Map.of();
        }
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse())) {
            MovePlan plan = new MovePlan(
                    settings,
                    Replica.of(clickHouse, settings),
                    tables.values().stream()
                            .map(table -> new MovePlan.SavedTable(table.schema(), table.replica()))
                            .toList(),
                    schemas.stream().collect(toMap(TableSchema::id, schema -> schema)));
            try {
                plan.require();
            } catch (Problem.Refusal refusal) {
                findings.accept(Finding.error(String.valueOf(refusal.getMessage()), "Do that before the start."));
            }
            return plan.moving().stream().collect(toMap(table -> table.schema().id(), MovePlan.SavedTable::replica));
        } catch (Problem | StatementRejected unavailable) {
            return Map.of();
        }
    }

    /** What a start would do to the table, where {@code preview} goes by ClickHouse's table alone. */
    String action(TableSchema schema, ClickHousePreflight.TablePreview preview, @Nullable TableId movedFrom) {
        List<String> actions = new ArrayList<>();
        if (movedFrom != null) {
            actions.add("moved from " + movedFrom);
        }
        TableState saved = tables.get(schema.id());
        for (String column : saved == null ? List.<String>of() : saved.schema().names()) {
            if (!settings.filter().includes(schema.id(), column)) {
                actions.add("column " + column + " is dropped");
            }
        }
        if (actions.isEmpty() || !preview.action().equals("adopted")) {
            actions.add(0, preview.action());
        }
        return String.join("; ", actions);
    }
}
