package io.lockstep.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Random;

/** Loopback ports for servers that a test starts. */
public final class Ports {
    public static final String LOOPBACK = "127.0.0.1";

    private Ports() {}

    /** An unused port below the ephemeral range, so that no outgoing connection takes it while its server is down. */
    public static int free() {
        Random random = new Random();
        IOException refusal = new IOException("no free port");
        for (int attempt = 0; attempt < 100; attempt++) {
            try (ServerSocket probe =
                    new ServerSocket(random.nextInt(10_000, 32_000), 1, InetAddress.getByName(LOOPBACK))) {
                return probe.getLocalPort();
            } catch (IOException e) {
                refusal = e;
            }
        }
        throw new UncheckedIOException(refusal);
    }
}
