package io.lockstep.connect.sink;

import static io.lockstep.writer.sql.Sql.literal;

import io.lockstep.connect.sink.state.PartitionState;
import io.lockstep.connect.sink.state.SinkState;
import io.lockstep.connect.sink.table.SinkSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/** How far a task has got in each of its partitions: what it has read, and what ClickHouse has acknowledged. */
final class Partitions {
    private static final Duration PAUSE = Duration.ofMillis(250);

    private final SinkTaskContext context;
    private final SinkSettings settings;
    private final Map<TopicPartition, Progress> owned = new HashMap<>();

    /** Connect keeps a partition paused through a rebalance. */
    private final Set<TopicPartition> paused = new HashSet<>();

    private long pausedAt;

    static final class Progress {
        private final long first;
        private @Nullable PartitionState read;
        private @Nullable PartitionState acknowledged;
        private @Nullable PartitionState saved;

        /** Records from this offset on are passed over, until the consumer has been sent back. */
        private long ignoredFrom = Long.MAX_VALUE;

        /** Since when it has waited, by {@code nanoTime}, and at which record it last did. */
        private long waitingSince;

        private long waitingAt = -1;
        private boolean waitedInVain;

        private Progress(long first) {
            this.first = first;
        }

        boolean ignores(SinkRecord record) {
            return record.originalKafkaOffset() >= ignoredFrom;
        }

        void advance(PartitionState state) {
            read = state;
        }
    }

    Partitions(SinkTaskContext context, SinkSettings settings) {
        this.context = context;
        this.settings = settings;
    }

    /** A transformation may have renamed the topic, but offsets count in the original. */
    static TopicPartition of(SinkRecord record) {
        return new TopicPartition(record.originalTopic(), record.originalKafkaPartition());
    }

    Progress progress(SinkRecord record) {
        return owned.computeIfAbsent(of(record), any -> new Progress(record.originalKafkaOffset()));
    }

    /** The state before this record. For a partition's first, it is the one that was saved with the committed offset. */
    PartitionState before(SinkRecord record, Progress progress, SinkState state) {
        if (progress.read == null) {
            String where = "key = " + literal(key(of(record))) + " AND number <= " + progress.first
                    + " ORDER BY revision DESC, number DESC LIMIT 1";
            PartitionState found = state.load(SinkState.Kind.PARTITION, where, PartitionState.class).stream()
                    .findFirst()
                    .orElse(PartitionState.START);
            progress.read =
                    found.after(progress.first - 1, found.version(), found.deleted() && found.next() == progress.first);
            progress.acknowledged = progress.read;
            progress.saved = progress.read;
        }
        return progress.read;
    }

    /** Running the result counts all that has been read by now as acknowledged. */
    Runnable mark() {
        Map<Progress, PartitionState> states = new HashMap<>();
        owned.values().stream()
                .filter(progress -> progress.read != null)
                .forEach(progress -> states.put(progress, progress.read));
        return () -> states.forEach((progress, state) -> progress.acknowledged = state);
    }

    /** Saves the acknowledged states, so that the next task gives the records after them the same versions. */
    void save(SinkState state) {
        List<SinkState.Item> items = new ArrayList<>();
        owned.forEach((partition, progress) -> {
            PartitionState at = progress.acknowledged;
            if (at != null && !at.equals(progress.saved)) {
                items.add(new SinkState.Item(key(partition), at.next(), at.version(), at));
            }
        });
        state.save(SinkState.Kind.PARTITION, items);
        owned.values().forEach(progress -> progress.saved = progress.acknowledged);
    }

    /** The offsets of the saved states. */
    Map<TopicPartition, OffsetAndMetadata> committable(Set<TopicPartition> asked) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        owned.forEach((partition, progress) -> {
            if (progress.saved != null && asked.contains(partition)) {
                offsets.put(partition, new OffsetAndMetadata(progress.saved.next()));
            }
        });
        return offsets;
    }

    /** Forgets all that is not acknowledged. */
    void rewind() {
        owned.values().forEach(progress -> {
            progress.read = progress.acknowledged;
            progress.ignoredFrom = 0;
        });
    }

    /**
     * Has a record read again after a pause, while the other partitions go on. False if it has waited long enough, or if
     * it closely follows one that has.
     */
    boolean await(SinkRecord record, PartitionState before) {
        Progress progress = progress(record);
        long now = System.nanoTime();
        boolean recent = progress.waitedInVain
                && now - progress.waitingSince < 2 * settings.patience().toNanos();
        if (progress.waitingAt != record.originalKafkaOffset() && !recent) {
            progress.waitingSince = now;
        }
        progress.waitingAt = record.originalKafkaOffset();
        progress.waitedInVain =
                now - progress.waitingSince >= settings.patience().toNanos();
        if (!progress.waitedInVain) {
            progress.read = before;
            progress.ignoredFrom = record.originalKafkaOffset();
            pausedAt = paused.isEmpty() ? now : pausedAt;
            paused.add(of(record));
            context.pause(of(record));
        }
        return !progress.waitedInVain;
    }

    /**
     * Tells the consumer where to go on. This must be the end of a {@code put}: at other times a rebalance may come before
     * Connect seeks, and a partition that is gone by then fails the task.
     */
    void seek() {
        owned.forEach((partition, progress) -> {
            if (progress.ignoredFrom != Long.MAX_VALUE) {
                context.offset(partition, progress.read == null ? progress.first : progress.read.next());
                progress.ignoredFrom = Long.MAX_VALUE;
            }
        });
        if (!paused.isEmpty() && System.nanoTime() - pausedAt > PAUSE.toNanos()) {
            context.resume(
                    paused.stream().filter(context.assignment()::contains).toArray(TopicPartition[]::new));
            paused.clear();
        }
    }

    void revoke(Collection<TopicPartition> partitions) {
        partitions.forEach(owned::remove);
    }

    private String key(TopicPartition partition) {
        return settings.connectorName() + "/" + partition;
    }
}
