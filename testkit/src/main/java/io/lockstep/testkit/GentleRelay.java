package io.lockstep.testkit;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/**
 * A loopback port in front of a shard's own protocol, which never resets a connection to the shard. An initiator does so
 * when a query needs no more rows. A real server logs that, but the embedded one aborts.
 */
final class GentleRelay implements AutoCloseable {
    private final ServerSocket listener =
            Unchecked.get(() -> new ServerSocket(0, 128, InetAddress.getByName(Ports.LOOPBACK)));
    private final int target;

    GentleRelay(int target) {
        this.target = target;
        spawn(this::accept);
    }

    int port() {
        return listener.getLocalPort();
    }

    @Override
    public void close() {
        Unchecked.run(listener::close);
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                spawn(() -> serve(client));
            }
        } catch (IOException closed) {
            // The open connections end with their servers.
        }
    }

    private void serve(Socket client) {
        try (client;
                Socket server = new Socket(Ports.LOOPBACK, target)) {
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            InputStream replies = server.getInputStream();
            spawn(() -> {
                copy(client, server);
                end(server);
            });
            copy(server, client);
            // A socket that is closed with unread bytes sends a reset.
            replies.transferTo(OutputStream.nullOutputStream());
        } catch (IOException shardIsDown) {
            // The initiator sees its connection close.
        }
    }

    private static void copy(Socket from, Socket to) {
        try {
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException broken) {
            // The same as the end of the stream.
        }
    }

    private static void end(Socket server) {
        try {
            server.shutdownOutput();
        } catch (IOException closed) {
            // The shard has ended the connection first.
        }
    }

    private static void spawn(Runnable task) {
        Thread thread = new Thread(task, "shard-relay");
        thread.setDaemon(true);
        thread.start();
    }
}
