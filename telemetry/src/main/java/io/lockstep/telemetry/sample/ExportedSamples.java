package io.lockstep.telemetry.sample;

import io.lockstep.config.TelemetryConfig;
import io.lockstep.telemetry.block.ArrowBlock;
import io.lockstep.telemetry.block.BadBlock;
import io.lockstep.telemetry.otlp.BlockExporter;
import io.micrometer.core.instrument.Counter;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends samples to a collector. It cannot be asked what it has, so each process starts from a new snapshot.
 *
 * @param dropped counts the rows that the collector refused for good
 */
record ExportedSamples(BlockExporter exporter, int blockBytes, String instance, Counter dropped) implements SampleSink {
    private static final Logger LOG = LoggerFactory.getLogger(ExportedSamples.class);

    @Override
    public Optional<StatementSnapshot> restore() {
        return Optional.empty();
    }

    @Override
    public List<Pending> prepare(StatementSnapshot snapshot, List<SampleRow> rows) {
        long at = snapshot.at();
        return SampleRow.writer().cut(rows, blockBytes).stream()
                .map(block -> new Pending(block.bytes().size(), () -> send(at, block)))
                .toList();
    }

    private void send(long at, ArrowBlock block) {
        try {
            exporter.send(TelemetryConfig.SAMPLES_FORMAT, instance, at, block);
        } catch (BadBlock refused) {
            dropped.increment((double) block.rows());
            LOG.error("Dropped {} samples of {}. {}", block.rows(), instance, refused.getMessage());
        }
    }
}
