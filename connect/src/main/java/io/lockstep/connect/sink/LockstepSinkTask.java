package io.lockstep.connect.sink;

import io.lockstep.connect.PluginVersion;
import io.lockstep.connect.sink.state.SinkState;
import io.lockstep.connect.sink.state.StaleRun;
import io.lockstep.connect.sink.table.SinkSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Backoff;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.writer.client.StatementRejected;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes the records of some partitions. It commits an offset only once ClickHouse has all rows before it. */
public final class LockstepSinkTask extends SinkTask {
    private static final Logger LOG = LoggerFactory.getLogger(LockstepSinkTask.class);

    /** Connect calls {@code put} at least this often, so that a chunk goes out also when no record follows. */
    private static final long POLL_MILLIS = 100;

    private final Backoff backoff = new Backoff();
    private final RejectionSearch search = new RejectionSearch();

    @SuppressWarnings("NullAway.Init") // Connect calls start first.
    private SinkSettings settings;

    @SuppressWarnings("NullAway.Init")
    private Partitions partitions;

    private @Nullable SinkState state;
    private @Nullable SinkRun run;
    private @Nullable RuntimeException fatal;
    private Duration rest = Duration.ZERO;

    @Override
    public String version() {
        return PluginVersion.get();
    }

    @Override
    public void start(Map<String, String> config) {
        settings = LockstepSinkConnector.read(config);
        partitions = new Partitions(context, settings);
    }

    @Override
    public void put(Collection<SinkRecord> records) {
        if (fatal == null) {
            Threads.sleep(rest);
            rest = Duration.ZERO;
            records.forEach(partitions::progress);
            recovering(() -> {
                if (run != null || !records.isEmpty()) {
                    run().put(records);
                }
            });
        }
        if (fatal != null) {
            throw fatal;
        }
        partitions.seek();
        context.timeout(POLL_MILLIS);
    }

    /** Connect would only log what this throws, so the next {@code put} throws it. */
    @Override
    public Map<TopicPartition, OffsetAndMetadata> preCommit(Map<TopicPartition, OffsetAndMetadata> consumed) {
        recovering(() -> {
            if (run != null) {
                run.settle();
                backoff.reset();
            }
        });
        recovering(() -> {
            if (state != null) {
                partitions.save(state);
            }
        });
        return partitions.committable(consumed.keySet());
    }

    @Override
    public void close(Collection<TopicPartition> revoked) {
        if (run != null && !run.isSettled()) {
            abandon();
        }
        partitions.revoke(revoked);
    }

    @Override
    public void stop() {
        if (run != null) {
            run.close();
        }
        if (state != null) {
            state.close();
        }
    }

    private SinkRun run() {
        if (state == null) {
            state = new SinkState(settings.common());
        }
        if (run == null) {
            run = new SinkRun(settings, state, partitions, search, context.errantRecordReporter());
        }
        return run;
    }

    private void recovering(Runnable work) {
        try {
            work.run();
            return;
        } catch (StaleRun stale) {
            LOG.debug("{}", stale.getMessage());
        } catch (Problem.Outage outage) {
            rest = backoff.next();
            LOG.warn("{} Trying again from the acknowledged offsets.", outage.getMessage());
        } catch (StatementRejected rejected) {
            LOG.warn("{} Trying again with fewer records.", rejected.getMessage());
            if (run == null || !search.rejected(rejected)) {
                fatal = new ConnectException(rejected.getMessage(), rejected);
            }
        } catch (RuntimeException failure) {
            fatal = fatal == null ? failure : fatal;
        }
        abandon();
    }

    private void abandon() {
        if (run != null) {
            run.close();
            run = null;
        }
        search.restart();
        partitions.rewind();
    }
}
