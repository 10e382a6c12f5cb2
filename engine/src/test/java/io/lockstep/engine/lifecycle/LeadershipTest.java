package io.lockstep.engine.lifecycle;

import static io.lockstep.engine.ReplicaFixture.SERVER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.engine.ReplicaFixture;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Source;
import io.lockstep.testkit.Await;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** ClickHouse's side of a change of leader. The lock itself is tested with each source. */
class LeadershipTest {
    private static final String SLOW = "SELECT sum(sleepEachRow(0.05)) FROM numbers(2000) SETTINGS max_block_size = 1";
    private static final Lease HELD = new Held("source");

    private record Held(String server) implements Lease {
        @Override
        public void confirm() {}

        @Override
        public void close() {}
    }

    @AutoClose
    private final ReplicaFixture fixture = new ReplicaFixture();

    @Test
    void aStandbyWritesNothing() {
        assertThat(take(Optional.empty())).isEmpty();
        assertThat(SERVER.sql("EXISTS DATABASE lockstep")).isEqualTo("0");
    }

    @Test
    void theSuccessorOfACrashedLeaderWaitsAndThenEndsItsQueries() {
        try (Leadership crashed = take(Optional.of(HELD)).orElseThrow()) {
            CompletableFuture.runAsync(() -> crashed.clickHouse().execute(SLOW));
            Await.until("the query runs", () -> slowQueries() == 1);
            crashed.fence().shut();
            long began = System.nanoTime();

            try (Leadership successor = take(Optional.of(HELD)).orElseThrow()) {
                assertThat(Duration.ofNanos(System.nanoTime() - began)).isGreaterThanOrEqualTo(Duration.ofSeconds(2));
                assertThat(slowQueries()).isZero();
                assertThat(successor.store().epoch()).isEqualTo(crashed.store().epoch() + 1);
                assertThatThrownBy(crashed::resign).isInstanceOf(CancellationException.class);
                assertThat(fixture.saved().running()).isTrue();
            }
        }
    }

    @Test
    void behindAPoolerTheLeaseAloneDecides() {
        Optional<Lease> unsure = Optional.of(new Held(""));
        try (Leadership leader = take(unsure).orElseThrow()) {
            assertThat(take(unsure)).isEmpty();
            assertThat(take(Optional.of(HELD))).isEmpty();
            leader.resign();
        }
        take(unsure).orElseThrow().close();
    }

    private Optional<Leadership> take(Optional<Lease> lock) {
        Source source = (Source) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Source.class}, (self, tryLock, none) -> lock);
        return new LeaderElection().tryLead(fixture.settings, source, (clickHouse, store) -> {});
    }

    private static int slowQueries() {
        return Integer.parseInt(
                SERVER.sql("SELECT count() FROM system.processes WHERE startsWith(query, '" + SLOW + "')"));
    }
}
