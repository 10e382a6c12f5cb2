package io.lockstep.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ServerSocketFactory;
import org.jspecify.annotations.Nullable;

/** A loopback port in front of a test server, through which the network can be made to fail. */
public final class TcpProxy implements AutoCloseable {
    private static final int PACKETS_IN_FLIGHT = 256;

    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private final AtomicReference<@Nullable String> fatalRequest = new AtomicReference<>();
    private final AtomicInteger silenced = new AtomicInteger();
    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "tcp-proxy");
        thread.setDaemon(true);
        return thread;
    });
    private volatile CountDownLatch flowing = new CountDownLatch(0);
    private volatile Duration delay = Duration.ZERO;
    private volatile InetSocketAddress target;
    private volatile boolean silencesNew;
    private volatile long replyLimit = Long.MAX_VALUE;

    private record Link(Socket client, Socket server, AtomicBoolean silent) {}

    /** Bytes on their way; none at all for the end of the stream. */
    private record Packet(byte[] bytes, long dueNanos) {}

    public TcpProxy(TestServer target) {
        this(ServerSocketFactory.getDefault(), target.host(), target.port());
    }

    public TcpProxy(ClickHouseProxy target) {
        this(ServerSocketFactory.getDefault(), Ports.LOOPBACK, target.port());
    }

    TcpProxy(ServerSocketFactory factory, String targetHost, int targetPort) {
        target = new InetSocketAddress(targetHost, targetPort);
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

    /** A connection that opens from now on ends after so many bytes from the server, as if that had died. */
    public void endRepliesAfter(int bytes) {
        replyLimit = bytes;
    }

    /** New connections go to this server, as when a name or a load balancer is moved. */
    public void pointAt(TestServer server) {
        target = new InetSocketAddress(server.host(), server.port());
    }

    /** The open connections carry nothing more, and stay open for the client. The server sees them close. New ones work. */
    public void silence() {
        links.forEach(this::silence);
    }

    /** As {@link #silence}, but the server is not told either, so its sessions keep their locks and slots. */
    public void silenceBothEnds() {
        links.forEach(this::mute);
    }

    /** Whether new connections are accepted and then never answered. Those stay silent for good. */
    public void silenceNew(boolean silent) {
        silencesNew = silent;
    }

    /** The next connection on which the client sends this text goes silent, before the server sees it. */
    public void silenceOn(String request) {
        fatalRequest.set(request);
    }

    /** How many connections have gone silent. */
    public int silenced() {
        return silenced.get();
    }

    private void silence(Link link) {
        mute(link);
        drop(link.server());
    }

    private void mute(Link link) {
        if (!link.silent().getAndSet(true)) {
            silenced.incrementAndGet();
        }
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
            Socket server = new Socket(target.getAddress(), target.getPort());
            sockets.add(server);
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            Link link = new Link(client, server, new AtomicBoolean());
            links.add(link);
            if (silencesNew) {
                silence(link);
            }
            threads.execute(() -> pump(link, server, client));
            pump(link, client, server);
        } catch (IOException targetIsDown) {
            drop(client);
        }
    }

    private void pump(Link link, Socket from, Socket to) {
        BlockingQueue<Packet> wire = new ArrayBlockingQueue<>(PACKETS_IN_FLIGHT);
        threads.execute(() -> deliver(link, wire, from, to));
        byte[] buffer = new byte[65_536];
        long room = from == link.server() ? replyLimit : Long.MAX_VALUE;
        try {
            int length;
            do {
                length = room == 0 ? 0 : (int) Math.min(room, read(from, buffer));
                room -= length;
                String fatal = fatalRequest.get();
                if (fatal != null
                        && from == link.client()
                        && new String(buffer, 0, length, StandardCharsets.ISO_8859_1).contains(fatal)
                        && fatalRequest.compareAndSet(fatal, null)) {
                    silence(link);
                }
                wire.put(new Packet(Arrays.copyOf(buffer, length), System.nanoTime() + delay.toNanos()));
            } while (length > 0);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private void deliver(Link link, BlockingQueue<Packet> wire, Socket from, Socket to) {
        try {
            for (Packet packet = wire.take(); packet.bytes().length > 0; packet = wire.take()) {
                TimeUnit.NANOSECONDS.sleep(packet.dueNanos() - System.nanoTime());
                flowing.await();
                if (!link.silent().get()) {
                    to.getOutputStream().write(packet.bytes());
                }
            }
        } catch (IOException | InterruptedException ended) {
            // Either way the connection is over, and unless it is silent both peers see it close.
        } finally {
            links.remove(link);
            drop(from);
            if (!link.silent().get()) {
                drop(to);
            }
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
