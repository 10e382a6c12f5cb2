package io.lockstep.writer.client;

import static io.lockstep.writer.WriterFixture.SERVER;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.model.Problem;
import io.lockstep.testkit.TcpProxy;
import io.lockstep.writer.WriterFixture;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** ClickHouse sends its status line, its headers and its rows one after the other, and can die at any point. */
@Timeout(120)
class CutReplyTest {
    private static final int STEP_BYTES = 7;

    @Test
    void aReplyThatEndsEarlyIsAnOutageAndNeverAShorterResult() {
        try (TcpProxy proxy = new TcpProxy(SERVER);
                ClickHouse client = new ClickHouse(WriterFixture.settings(proxy.port(), SERVER.password()))) {
            int outages = 0;
            for (int bytes = "HTTP/1.1 200 OK\r\n".length(); ; bytes += STEP_BYTES) {
                proxy.endRepliesAfter(bytes);
                proxy.cut();
                try {
                    assertThat(client.column("SELECT number FROM numbers(3)"))
                            .as("after %d bytes", bytes)
                            .isEqualTo(List.of("0", "1", "2"));
                    break;
                } catch (Problem.Outage cutShort) {
                    outages++;
                }
            }
            assertThat(outages).isGreaterThan(20);
        }
    }
}
