package io.lockstep.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** Loopback ports for servers that a test starts. */
public final class Ports {
    public static final String LOOPBACK = "127.0.0.1";

    private static final int FIRST = 10_000;
    private static final int COUNT = 22_000;

    private Ports() {}

    /**
     * An unused port. Ports are given out in turn and lie below the ephemeral range, so that neither another test nor an
     * outgoing connection takes one while its server is down.
     */
    public static int free() {
        IOException refusal = new IOException("no free port");
        for (int attempt = 0; attempt < 100; attempt++) {
            try (ServerSocket probe =
                    new ServerSocket(FIRST + Cache.turn("ports", COUNT), 1, InetAddress.getByName(LOOPBACK))) {
                return probe.getLocalPort();
            } catch (IOException e) {
                refusal = e;
            }
        }
        throw new UncheckedIOException(refusal);
    }
}
