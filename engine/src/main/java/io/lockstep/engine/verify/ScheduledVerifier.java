package io.lockstep.engine.verify;

import io.lockstep.config.VerifySettings;
import io.lockstep.engine.Replicator;
import io.lockstep.engine.status.Status;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Verifies in the background each table whose last saved result is older than the interval, also across restarts. */
public final class ScheduledVerifier implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ScheduledVerifier.class);
    private static final Duration MAX_CHECK_INTERVAL = Duration.ofSeconds(10);

    private final Replicator replicator;
    private final PipelineVerifier verifier;
    private final boolean repairs;
    private final Map<TableId, Instant> tried = new HashMap<>();
    private final ScheduledExecutorService clock =
            Executors.newSingleThreadScheduledExecutor(Threads.named("scheduled-verify"));

    /** Does nothing unless the settings have an interval. */
    @SuppressWarnings("FutureReturnValueIgnored") // A round throws nothing.
    public ScheduledVerifier(Replicator replicator, VerifySettings settings) {
        this.replicator = replicator;
        this.verifier = new PipelineVerifier(replicator, true);
        this.repairs = settings.repair();
        Duration interval = settings.interval();
        if (interval != null) {
            long millis = Math.max(
                    1, Collections.min(List.of(interval, MAX_CHECK_INTERVAL)).toMillis());
            clock.scheduleWithFixedDelay(() -> round(interval), millis, millis, TimeUnit.MILLISECONDS);
        }
    }

    @Override
    public void close() {
        clock.shutdownNow();
    }

    private void round(Duration interval) {
        Status status = replicator.status();
        Instant now = Instant.now();
        List<TableId> due = status.tables().stream()
                .filter(table -> table.backfills().isEmpty() && last(table).isBefore(now.minus(interval)))
                .map(Status.TableStatus::source)
                .toList();
        if (due.isEmpty() || (status.state() != Status.State.STREAMING && status.state() != Status.State.COPYING)) {
            return;
        }
        due.forEach(table -> tried.put(table, now));
        try {
            boolean all = due.size() == status.tables().size();
            verify(all ? List.of() : due.stream().map(TableId::toString).toList());
        } catch (Problem failure) {
            replicator.warn("Could not verify. " + failure.getMessage());
        } catch (CancellationException stopping) {
            LOG.debug("A round of verification was cut short", stopping);
        } catch (RuntimeException failure) {
            LOG.error("A round of verification failed; replication goes on", failure);
        }
    }

    private Instant last(Status.TableStatus table) {
        Status.Verified verified = table.verified();
        return Collections.max(List.of(
                tried.getOrDefault(table.source(), Instant.MIN), verified == null ? Instant.MIN : verified.at()));
    }

    /** Without {@code verify.repair}, a dry run says what differs. */
    private void verify(List<String> tables) {
        Verifier.RepairResult result = verifier.repair(new Verifier.RepairRequest(tables, null, null, !repairs));
        for (Verifier.RepairResult.TableRepair table : result.tables()) {
            if (table.mended() > 0) {
                replicator.warn("Verification found " + table.mended() + " differing rows in " + table.name()
                        + (repairs ? ", and repaired them." : ". 'lockstep repair' repairs them."));
            }
            table.unmendable().forEach(reason -> replicator.warn(table.name() + " differs: " + reason + "."));
            if (table.trouble() != null) {
                replicator.warn("Could not verify " + table.name() + ". " + table.trouble());
            }
        }
    }
}
