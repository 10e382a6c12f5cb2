package io.lockstep.engine.lifecycle;

import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.store.Checkpoint;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Checks that a pipeline's saved state came from the source that it is about to read. */
public final class SourceCheck {
    private SourceCheck() {}

    /**
     * Gives a stopped pipeline to the source that the settings name, and returns whether that is another one. The next
     * run copies every table from it.
     */
    public static boolean accept(Settings settings, Source source) {
        SourceIdentity now = source.identify();
        return LeaderElection.whileStopped(settings, source, leader -> {
            boolean replaced = unrelated(leader.store(), source, now).isPresent();
            if (replaced) {
                leader.store().batch().replaceSource(now).journal(List.of()).save();
            }
            return replaced;
        });
    }

    /** The saved source state; nothing where ClickHouse is gone, or its state is of another source. */
    public static Map<String, String> savedState(Settings settings, Source source) {
        SourceIdentity now = source.identify();
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse())) {
            OffsetStore store = new OffsetStore(clickHouse, settings);
            return unrelated(store, source, now).isEmpty() ? store.sourceState() : Map.of();
        } catch (Problem | StatementRejected unavailable) {
            return Map.of();
        }
    }

    /** Throws a refusal if the state belongs to an unrelated source. */
    public static void require(OffsetStore store, Settings settings, Source source, SourceIdentity now) {
        unrelated(store, source, now).ifPresent(saved -> {
            throw new Problem.Refusal("The pipeline '" + settings.name() + "' in ClickHouse at " + settings.clickHouse()
                    + " replicates " + saved.description() + ", and " + now.description()
                    + " is unrelated to that. Nothing was written. Correct the source's address, or give this"
                    + " pipeline another name and other ClickHouse databases."
                    + " If it really takes the old source's place, run 'lockstep accept-source'.");
        });
    }

    private static Optional<SourceIdentity> unrelated(OffsetStore store, Source source, SourceIdentity now) {
        return store.source()
                .or(() -> store.checkpoint()
                        .map(Checkpoint::position)
                        .map(position ->
                                new SourceIdentity("the source of position " + position, source.idsIn(position), "")))
                .filter(saved -> !saved.ids().isEmpty() && !saved.isRelatedTo(now));
    }
}
