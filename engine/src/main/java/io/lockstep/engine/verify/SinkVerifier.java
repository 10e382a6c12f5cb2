package io.lockstep.engine.verify;

import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import io.lockstep.model.source.Source;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.table.TableOwnership;
import org.jspecify.annotations.Nullable;

/** Compares the tables that the Kafka Connect sink writes with their source. It changes neither. */
public final class SinkVerifier implements Verifier {
    private final Settings settings;
    private final Source source;
    private volatile @Nullable VerifyRun current;

    public SinkVerifier(Settings settings, Source source) {
        this.settings = settings;
        this.source = source;
    }

    /** Whether a sink with this state database has written any table. */
    public static boolean hasTables(Settings settings) {
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse())) {
            return !TableOwnership.ofSink(settings).tables(clickHouse).isEmpty();
        }
    }

    /** Why nothing but a comparison can be done here. */
    public static Problem.Refusal cannotWrite() {
        return new Problem.Refusal("Only the sink writes these tables. Have Debezium take an incremental snapshot of"
                + " the rows that are missing or differ, and delete extra rows in ClickHouse.");
    }

    @Override
    public Report verify(VerifyRequest request) {
        Source.Reading reading = source.read();
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse());
                VerifyRun verification =
                        new VerifyRun(new SinkTables(settings, reading, clickHouse), request.checked(), false)) {
            current = verification;
            return verification.run();
        } finally {
            current = null;
            reading.end().run();
        }
    }

    @Override
    public RepairResult repair(RepairRequest request) {
        throw cannotWrite();
    }

    @Override
    public Progress progress() {
        VerifyRun verification = current;
        return verification == null ? new Progress(0, 0, 0, 0) : verification.progress();
    }
}
