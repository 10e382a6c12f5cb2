package io.lockstep.store;

import io.lockstep.testkit.TestServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** A port in front of a test server on which each client dies after sending so many bytes. */
final class Cutter implements AutoCloseable {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final CountDownLatch cut = new CountDownLatch(1);
    private final ServerSocket listener;

    Cutter(TestServer server, int bytes) throws IOException {
        listener = new ServerSocket(0, 8, InetAddress.getByName(server.host()));
        threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                threads.submit(() -> relay(client, new Socket(server.host(), server.port()), bytes));
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    /** Returns once the server has dealt with a request that was cut. */
    void awaitCut() throws InterruptedException {
        cut.await();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
    }

    private long relay(Socket client, Socket server, int bytes) throws Exception {
        int left = bytes;
        try (client;
                server) {
            Future<Long> replies = threads.submit(() -> server.getInputStream().transferTo(client.getOutputStream()));
            InputStream in = client.getInputStream();
            byte[] buffer = new byte[bytes];
            for (int length = in.read(buffer); length > 0; length = in.read(buffer, 0, left)) {
                server.getOutputStream().write(buffer, 0, length);
                left -= length;
            }
            server.shutdownOutput();
            return replies.get();
        } finally {
            if (left == 0) {
                cut.countDown();
            }
        }
    }
}
