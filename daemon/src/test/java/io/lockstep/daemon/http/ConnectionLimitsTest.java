package io.lockstep.daemon.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Http;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.Ports;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConnectionLimitsTest {
    @Test
    void beyondSixtyFourRequestsAtWorkOnlyTheProbesAreAnswered() {
        AtomicInteger working = new AtomicInteger();
        CompletableFuture<Void> released = new CompletableFuture<>();
        try (HttpPort port = HttpPort.reserve("Test", Ports.LOOPBACK, 0)) {
            port.serve(routes -> {
                routes.get("/healthz", request -> request.result("ok"));
                routes.get("/work", request -> {
                    working.incrementAndGet();
                    released.join();
                });
            });
            Http http = new Http(port.number(), Map.of());
            List<CompletableFuture<Integer>> slow = Stream.generate(() -> CompletableFuture.supplyAsync(
                            () -> http.get("/work").status(), call -> new Thread(call).start()))
                    .limit(64)
                    .toList();
            try {
                Await.untilAsserted(() -> assertThat(working).hasValue(64));
                assertThat(http.get("/work").problem(503)).contains("64 requests");
                assertThat(http.get("/healthz").status()).isEqualTo(200);
            } finally {
                released.complete(null);
            }

            assertThat(slow).extracting(CompletableFuture::join).containsOnly(200);
            Await.untilAsserted(() -> assertThat(http.get("/work").status()).isEqualTo(200));
        }
    }
}
