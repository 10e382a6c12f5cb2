package io.lockstep.daemon.http;

import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.RequestTimeoutResponse;
import io.javalin.http.ServiceUnavailableResponse;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.io.Connection;

/**
 * Keeps slow clients from starving a port. A new connection is never refused: it takes the place of the one that has
 * waited longest for its client, be that for a request, for its body, or for the reply to be read.
 */
final class ConnectionLimits implements Connection.Listener {
    static final int MAX_CONNECTIONS = 128;
    /** Fewer, so that there is always a connection that can give way. */
    private static final int MAX_WORKING = 64;
    /** These wait for nothing, and must answer however many other requests do. */
    private static final Set<String> INSTANT = Set.of("/healthz", "/readyz", "/metrics", "/api/status");

    /** Oldest first. */
    private final Set<Connection> waiting = new LinkedHashSet<>();

    private final Set<Connection> working = new HashSet<>();

    /** This runs after the access check, so a stranger's body is never read. */
    void addTo(RoutesConfig routes) {
        routes.beforeMatched(request -> {
            if (!INSTANT.contains(request.path())) {
                receiveBody(request);
                beginWork(connection(request));
            }
        });
        routes.after(request -> endWork(connection(request)));
    }

    @Override
    public void onOpened(Connection connection) {
        Connection oldest;
        synchronized (this) {
            waiting.add(connection);
            if (waiting.size() + working.size() <= MAX_CONNECTIONS) {
                return;
            }
            oldest = waiting.iterator().next();
            waiting.remove(oldest);
        }
        oldest.getEndPoint().close();
    }

    @Override
    public synchronized void onClosed(Connection connection) {
        waiting.remove(connection);
    }

    private synchronized void beginWork(Connection connection) {
        if (working.size() >= MAX_WORKING) {
            throw new ServiceUnavailableResponse(
                    "Lockstep is working on " + MAX_WORKING + " requests already. Try again when one has ended.");
        }
        waiting.remove(connection);
        working.add(connection);
    }

    private synchronized void endWork(Connection connection) {
        working.remove(connection);
        waiting.remove(connection);
        if (connection.getEndPoint().isOpen()) {
            waiting.add(connection);
        }
    }

    /** Javalin keeps the bytes for the route. */
    private static void receiveBody(Context request) {
        try {
            if (request.req().getMethod().equals("POST")) {
                request.bodyAsBytes();
            }
        } catch (HttpResponseException tooLarge) {
            throw tooLarge;
        } catch (Exception silentOrClosed) {
            throw new RequestTimeoutResponse("The request's body did not arrive whole. Send it again.");
        }
    }

    private static Connection connection(Context request) {
        return ServletContextRequest.getServletContextRequest(request.req())
                .getConnectionMetaData()
                .getConnection();
    }
}
