package io.lockstep.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.model.Change;
import io.lockstep.model.Notes;
import io.lockstep.model.Position;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableShape;
import io.lockstep.model.source.Feed;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.Start;
import io.lockstep.testkit.Await;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads a feed as the engine does, and remembers where it could resume. */
final class Follower implements AutoCloseable {
    final Feed feed;
    final Change.Inventory inventory;
    final Map<String, String> notes = new HashMap<>();
    final Map<Change, Start.Resume> resumes = new IdentityHashMap<>();
    Start.Resume latest;

    private final Deque<Change> polled = new ArrayDeque<>();
    private long token;

    Follower(Source source, Start start) {
        if (start instanceof Start.Resume resume) {
            notes.putAll(resume.notes());
        }
        feed = source.open(start);
        inventory = (Change.Inventory) next();
        latest = save(inventory, inventory.position(), inventory.notes());
    }

    TableShape shape(String name) {
        return inventory.tables().stream()
                .filter(shape -> shape.id().name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** All up to now, commits aside. */
    List<Change> catchUp() {
        feed.mark(++token);
        List<Change> changes = new ArrayList<>();
        for (Change change = next(); !change.equals(new Change.Mark(token)); change = next()) {
            if (change instanceof Change.Commit commit) {
                latest = save(commit, commit.position(), commit.notes());
            } else if (change instanceof Change.Barrier barrier) {
                latest = save(barrier, barrier.position(), barrier.notes());
                changes.add(change);
            } else if (!(change instanceof Change.Mark)) {
                changes.add(change);
            }
        }
        return changes;
    }

    /** One line for each row, key and schema change up to now. */
    List<String> story() {
        return story(catchUp());
    }

    static List<String> story(List<Change> changes) {
        return changes.stream().flatMap(Follower::lines).toList();
    }

    private static Stream<String> lines(Change change) {
        if (change instanceof Change.Rows rows) {
            return rows.changes().stream().map(row -> rows.table().name() + " " + row);
        }
        if (change instanceof Change.OweKeys owed) {
            return owed.keys().stream().map(key -> owed.table().name() + " owes " + key);
        }
        if (change instanceof Change.Barrier barrier) {
            return barrier.changes().stream()
                    .map(each -> each instanceof SchemaChange.Alter alter
                            ? "alter " + alter.origins()
                            : Descriptions.of(List.of(each)));
        }
        return Stream.of(((Change.Owe) change).table().name() + " owes all");
    }

    private Change next() {
        long deadline = System.nanoTime() + Await.PATIENCE.toNanos();
        while (polled.isEmpty()) {
            assertThat(deadline - System.nanoTime())
                    .as("time left for the feed")
                    .isPositive();
            polled.addAll(feed.poll(Duration.ofMillis(100)));
        }
        return polled.removeFirst();
    }

    private Start.Resume save(Change change, Position position, Notes edits) {
        notes.keySet().removeAll(edits.erased());
        notes.putAll(edits.written());
        Start.Resume resume = new Start.Resume(position, Map.copyOf(notes), false);
        resumes.put(change, resume);
        return resume;
    }

    @Override
    public void close() {
        feed.close();
    }
}
