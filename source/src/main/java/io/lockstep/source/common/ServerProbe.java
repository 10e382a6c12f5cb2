package io.lockstep.source.common;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lockstep.config.SourceSettings;
import io.lockstep.config.SourceSettings.Kind;
import io.lockstep.model.Problem;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Arrays;
import java.util.Optional;

/**
 * Tells whether another kind of server is at a source's address. No driver can: MySQL's waits for a greeting, and
 * PostgreSQL waits for its client's.
 */
final class ServerProbe {
    /** PostgreSQL answers this with one letter, before any login. */
    private static final byte[] SSL_REQUEST = {0, 0, 0, 8, 4, (byte) 0xd2, 0x16, 0x2f};

    private static final byte[] HTTP = "HTTP/".getBytes(US_ASCII);
    private static final int MYSQL_PROTOCOL = 10;
    private static final int WAIT_MILLIS = 1_000;

    private ServerProbe() {}

    /** Empty if the server is of the configured kind, or does not say. */
    static Optional<Problem> otherKind(SourceSettings source) {
        byte[] answer;
        try {
            answer = ask(source);
        } catch (IOException reportedByTheDriver) {
            return Optional.empty();
        }
        boolean postgres = answer.length == 1 && (answer[0] == 'S' || answer[0] == 'N');
        // A short packet with the number 0, which is a greeting or an error.
        boolean mysql = answer.length == HTTP.length
                && answer[2] == 0
                && answer[3] == 0
                && (answer[4] == MYSQL_PROTOCOL || answer[4] == -1);
        if (postgres && source.kind() == Kind.MYSQL) {
            return Optional.of(new Problem.Refusal(source + " is PostgreSQL, but is configured as MySQL. Set"
                    + " database.dbname to the database to replicate, and remove any connector.class."));
        } else if (mysql && source.kind() == Kind.POSTGRES) {
            return Optional.of(new Problem.Refusal(source + " is MySQL or MariaDB, but is configured as PostgreSQL. Set"
                    + " connector.class to mysql, and choose databases with database.include.list."));
        } else if (Arrays.equals(answer, HTTP)) {
            // A proxy may answer so while its server is away.
            return Optional.of(new Problem.Outage(
                    source + " speaks HTTP, and is not MySQL, MariaDB or PostgreSQL. Check database.hostname and"
                            + " database.port.",
                    null));
        }
        return Optional.empty();
    }

    private static byte[] ask(SourceSettings source) throws IOException {
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(source.host(), source.port()), WAIT_MILLIS);
            socket.setSoTimeout(WAIT_MILLIS);
            byte[] answer = exchange(socket, SSL_REQUEST);
            // A web server waits for the end of a request.
            return answer.length > 0 ? answer : exchange(socket, " / HTTP/1.0\r\n\r\n".getBytes(US_ASCII));
        }
    }

    /** The first few bytes of the answer, or those before a silence. */
    private static byte[] exchange(Socket socket, byte[] request) throws IOException {
        socket.getOutputStream().write(request);
        ByteArrayOutputStream answer = new ByteArrayOutputStream();
        try {
            while (answer.size() < HTTP.length) {
                int next = socket.getInputStream().read();
                if (next < 0) {
                    break;
                }
                answer.write(next);
            }
            return answer.toByteArray();
        } catch (SocketTimeoutException silence) {
            return answer.toByteArray();
        }
    }
}
