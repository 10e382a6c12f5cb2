package io.lockstep.telemetry.sample;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.TelemetryConfig;
import io.lockstep.telemetry.TelemetryFixture;
import io.lockstep.telemetry.store.TelemetryStore;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.MariaDbServer;
import io.lockstep.testkit.SourceServer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;

/** A sampler that a test drives by hand, and one statement whose calls it counts. */
final class SamplerRig implements AutoCloseable {
    private final TelemetryFixture rig;
    private final SourceServer source;
    private final TelemetryConfig config;
    private final TelemetryStore store;
    private StatementSampler sampler;
    private int expected;

    /** What ran before the first sample is not counted. */
    SamplerRig(TelemetryFixture rig, SourceServer source) {
        this.rig = rig;
        this.source = source;
        config = rig.config();
        store = new TelemetryStore(config.clickHouse(), config.routing(), new SimpleMeterRegistry());
        sampler = newSampler();
        source.sql("CREATE TABLE IF NOT EXISTS counted (id int, note text)");
        run(3);
        expected = 0;
        sampleAndCheck();
    }

    void run(int times) {
        source.sql("INSERT INTO counted VALUES (424242, 'hush-hush');".repeat(times));
        expected += times;
    }

    void sampleAndCheck() {
        assertThat(sample()).isTrue();
        assertThat(rig.sql("SELECT sum(calls), sum(rows) FROM $.statement_samples"
                        + " WHERE query_text LIKE 'INSERT INTO %counted%' AND db_name = 'app'"))
                .isEqualTo(expected + " " + expected);
    }

    /** The same for every source, given its SQL for a reset. */
    void countsEachCallOnce(String reset) {
        run(4);
        sampleAndCheck();
        sampleAndCheck();

        // Fewer calls than before the reset, and then more.
        for (int calls : new int[] {2, 9}) {
            source.sql(reset);
            run(calls);
            sampleAndCheck();
        }

        run(1);
        restartSampler();
        run(2);
        sampleAndCheck();

        // The process dies between an interval's snapshot and its samples, and then with its samples unacknowledged.
        for (boolean stored : new boolean[] {false, true}) {
            run(3);
            failSamples(stored);
            restartSampler();
            sampleAndCheck();
        }

        // An interval waits out the outage, in which the source forgets it.
        run(5);
        failSamples(true);
        source.sql(reset);
        run(1);
        sampleAndCheck();

        source.restart();
        run(30);
        sampleAndCheck();
        assertThat(rig.sql("SELECT count() FROM $.statement_samples WHERE match(query_text, 'hush|424242')"
                        + " OR interval_us <= 0 OR duration_us < 0"))
                .isEqualTo("0");
    }

    private void failSamples(boolean stored) {
        rig.proxy.handleWith(call -> {
            if (!call.inserts() || !call.statement().contains("statement_samples")) {
                call.forward("");
            } else if (stored) {
                call.applySilently();
            }
        });
        assertThat(sample()).isFalse();
        rig.proxy.handleWith(ClickHouseProxy.Handler.PASS);
    }

    /** MariaDB's totals count from the second after they began. */
    private boolean sample() {
        if (source instanceof MariaDbServer) {
            Await.pause(Duration.ofMillis(1005 - System.currentTimeMillis() % 1000));
        }
        return sampler.sample();
    }

    private void restartSampler() {
        sampler.close();
        sampler = newSampler();
    }

    private StatementSampler newSampler() {
        return StatementSampler.storing(config.source(), store, config.routing(), new SimpleMeterRegistry());
    }

    @Override
    public void close() {
        sampler.close();
        store.close();
    }
}
