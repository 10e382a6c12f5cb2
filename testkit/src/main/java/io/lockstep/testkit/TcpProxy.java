package io.lockstep.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import javax.net.ServerSocketFactory;

/** A loopback port in front of a test server, through which the network can be made to fail. */
public final class TcpProxy implements AutoCloseable {
    private static final int PACKETS_IN_FLIGHT = 256;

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
    private volatile Duration delay = Duration.ZERO;

    /** Bytes on their way; none at all for the end of the stream. */
    private record Packet(byte[] bytes, long dueNanos) {}

    public TcpProxy(Server target) {
        this(ServerSocketFactory.getDefault(), target.host(), target.port());
    }

    public TcpProxy(ClickHouseProxy target) {
        this(ServerSocketFactory.getDefault(), Ports.LOOPBACK, target.port());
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

    /** From now on, bytes take this long in each direction. */
    public void delay(Duration oneWay) {
        delay = oneWay;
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
        BlockingQueue<Packet> wire = new ArrayBlockingQueue<>(PACKETS_IN_FLIGHT);
        threads.execute(() -> deliver(wire, from, to));
        byte[] buffer = new byte[65_536];
        try {
            int length;
            do {
                length = read(from, buffer);
                wire.put(new Packet(Arrays.copyOf(buffer, length), System.nanoTime() + delay.toNanos()));
            } while (length > 0);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private void deliver(BlockingQueue<Packet> wire, Socket from, Socket to) {
        try {
            to.setTcpNoDelay(true);
            for (Packet packet = wire.take(); packet.bytes().length > 0; packet = wire.take()) {
                TimeUnit.NANOSECONDS.sleep(packet.dueNanos() - System.nanoTime());
                flowing.await();
                to.getOutputStream().write(packet.bytes());
            }
        } catch (IOException | InterruptedException ended) {
            // Either way the connection is over, and both peers see it close.
        } finally {
            drop(from);
            drop(to);
            wire.clear();
        }
    }

    private static int read(Socket from, byte[] buffer) {
        try {
            return Math.max(0, from.getInputStream().read(buffer));
        } catch (IOException broken) {
            return 0;
        }
    }

    private void drop(Socket socket) {
        sockets.remove(socket);
        Unchecked.run(socket::close);
    }
}
