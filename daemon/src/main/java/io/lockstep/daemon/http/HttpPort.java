package io.lockstep.daemon.http;

import io.javalin.config.RoutesConfig;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A listening socket. The HTTP server behind it starts with the first connection, so that it costs a pipeline's start
 * nothing. A port that is taken is waited for: a standby with the same configuration gets it when the leader ends.
 */
public final class HttpPort implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HttpPort.class);
    private static final long RETRY_MILLIS = 250;
    /** Beyond it the kernel drops connections, whose clients try again only after a second. */
    private static final int BACKLOG = 1024;

    private final String purpose;
    private final InetSocketAddress address;
    private final ServerSocketChannel channel;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Selector firstConnection;
    private @Nullable WebServer server;

    private HttpPort(String purpose, InetSocketAddress address) throws IOException {
        this.purpose = purpose;
        this.address = address;
        this.channel = ServerSocketChannel.open();
        this.firstConnection = Selector.open();
    }

    /** Refuses an address that is not this machine's. */
    public static HttpPort reserve(String purpose, String host, int number) {
        try (Socket probe = new Socket()) {
            InetAddress address = InetAddress.getByName(host);
            // Any free port will do here: what fails is then the address, which waiting cannot cure.
            probe.bind(new InetSocketAddress(address, 0));
            HttpPort port = new HttpPort(purpose, new InetSocketAddress(address, number));
            port.bindOrWarn();
            return port;
        } catch (IOException e) {
            throw new Problem.Refusal(
                    "Cannot listen on " + host + ": " + e.getMessage()
                            + ". Set cli.address to an address of this machine.",
                    e);
        }
    }

    public static URI url(String host, int number) {
        boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
        return URI.create("http://" + (bareIpv6 ? "[" + host + "]" : host) + ":" + number);
    }

    /** Returns at once. */
    public void serve(Consumer<RoutesConfig> routes) {
        Threads.named("lockstep-port-" + number())
                .newThread(() -> startOnDemand(routes))
                .start();
    }

    public int number() {
        return isBound() ? channel.socket().getLocalPort() : address.getPort();
    }

    @Override
    public synchronized void close() {
        closed.countDown();
        try (channel;
                firstConnection) {
            if (server != null) {
                server.close();
                server = null;
            }
        } catch (IOException e) {
            LOG.warn("Cannot close {}: {}", url(), e.getMessage());
        }
    }

    private void startOnDemand(Consumer<RoutesConfig> routes) {
        try {
            while (!isBound()) {
                if (closed.await(RETRY_MILLIS, TimeUnit.MILLISECONDS)) {
                    return;
                }
                bind();
            }
            LOG.info("{}: {}", purpose, url());
            channel.configureBlocking(false).register(firstConnection, SelectionKey.OP_ACCEPT);
            firstConnection.select();
            start(routes);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (IOException | RuntimeException e) {
            if (closed.getCount() > 0) {
                LOG.error("Cannot serve {}; replication goes on", url(), e);
                close();
            }
        }
    }

    private synchronized void start(Consumer<RoutesConfig> routes) throws IOException {
        firstConnection.close();
        if (closed.getCount() > 0) {
            server = new WebServer(channel, routes);
        }
    }

    private void bindOrWarn() throws IOException {
        bind().ifPresent(reason -> LOG.warn(
                "{}: cannot listen on {} yet ({}). Lockstep goes on, and takes the port once it is free."
                        + " A second pipeline on one machine needs its own cli.port and metrics.port.",
                purpose,
                url(),
                reason));
    }

    /** Gives the reason if the port is in use. */
    private Optional<String> bind() throws IOException {
        try {
            channel.bind(address, BACKLOG);
            return Optional.empty();
        } catch (BindException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private boolean isBound() {
        return channel.socket().isBound();
    }

    private URI url() {
        return url(address.getHostString(), number());
    }
}
