package io.lockstep.testkit;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ServerSocketFactory;

/** A loopback port in front of a test server, through which the network can be made to fail. */
public final class TcpProxy implements AutoCloseable {
    private final ServerSocket listener;
    private final String targetHost;
    private final int targetPort;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "tcp-proxy");
        thread.setDaemon(true);
        return thread;
    });
    private volatile CountDownLatch flowing = new CountDownLatch(0);

    public TcpProxy(Server target) {
        this(ServerSocketFactory.getDefault(), target.host(), target.port());
    }

    TcpProxy(ServerSocketFactory factory, String targetHost, int targetPort) {
        this.targetHost = targetHost;
        this.targetPort = targetPort;
        listener = Unchecked.get(() -> factory.createServerSocket(0, 128, InetAddress.getByName(Ports.LOOPBACK)));
        threads.execute(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Breaks every open connection. New ones are still accepted. */
    public void cut() {
        sockets.forEach(this::drop);
    }

    /** Holds back all bytes, in both directions, until {@link #resume}. */
    public void stall() {
        resume();
        flowing = new CountDownLatch(1);
    }

    public void resume() {
        flowing.countDown();
    }

    @Override
    public void close() {
        Unchecked.run(listener::close);
        cut();
        threads.shutdownNow();
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                sockets.add(client);
                threads.execute(() -> serve(client));
            }
        } catch (IOException closed) {
            cut();
        }
    }

    private void serve(Socket client) {
        try {
            Socket server = new Socket(targetHost, targetPort);
            sockets.add(server);
            threads.execute(() -> pump(server, client));
            pump(client, server);
        } catch (IOException targetIsDown) {
            drop(client);
        }
    }

    private void pump(Socket from, Socket to) {
        byte[] buffer = new byte[65_536];
        try {
            to.setTcpNoDelay(true);
            InputStream in = from.getInputStream();
            for (int length = in.read(buffer); length >= 0; length = in.read(buffer)) {
                flowing.await();
                to.getOutputStream().write(buffer, 0, length);
            }
        } catch (IOException | InterruptedException ended) {
            // Either way the connection is over, and both peers see it close.
        } finally {
            drop(from);
            drop(to);
        }
    }

    private void drop(Socket socket) {
        sockets.remove(socket);
        Unchecked.run(socket::close);
    }
}
