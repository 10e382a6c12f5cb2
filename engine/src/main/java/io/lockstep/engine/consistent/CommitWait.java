package io.lockstep.engine.consistent;

import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** One caller's wait, within one run, until readers see all that the source had committed when it began. */
public final class CommitWait {
    private final CapturedTables tables;
    private final Watermarks watermarks;
    private final Obstacles obstacles;
    private final ConsistentViews views;
    private final long token;
    /** A backfill that one of these needs later is for a later change. */
    private final Set<CapturedTable> complete = new HashSet<>();

    CommitWait(CapturedTables tables, Watermarks watermarks, Obstacles obstacles, ConsistentViews views) {
        this.tables = tables;
        this.watermarks = watermarks;
        this.obstacles = obstacles;
        this.views = views;
        this.token = watermarks.nextUrgent();
        views.hurry();
    }

    /** What it still waits for, if anything. For the pipeline's thread. */
    public Optional<String> check() {
        if (watermarks.saved() < token) {
            return Optional.of("the stream to reach the moment of the call");
        }
        return obstacles.ofAll().or(this::checkTables).or(() -> views.awaited(token));
    }

    private Optional<String> checkTables() {
        tables.all().stream().filter(table -> obstacles.of(table).isEmpty()).forEach(complete::add);
        return tables.all().stream()
                .filter(table -> !complete.contains(table))
                .flatMap(table -> obstacles.of(table).stream())
                .findFirst()
                .or(() -> obstacles.incomplete().stream()
                        .filter(id -> tables.find(id).isEmpty())
                        .map(Obstacles::unlogged)
                        .findFirst())
                .or(() -> tables.hidden().stream()
                        .map(one -> Obstacles.setAside(one.table(), one.cause()))
                        .findFirst());
    }
}
