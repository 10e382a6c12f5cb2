package io.lockstep.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * ClickHouse's own engine and HTTP handler, with a query_log. It has no Keeper, so it cannot run replicated
 * tables or ON CLUSTER. Besides {@link #user} there are {@code default}, with no password, and {@link #READER}.
 */
public final class ClickHouseServer extends TestServer {
    /** A user with {@link #password} who may not write. */
    public static final String READER = "reader";

    /** One with only the documented grants, whose profile cuts every result short without an error. */
    public static final String LIMITED = "limited";

    /** One who exists once {@link #grant} has been called. */
    public static final String GRANTED = "lockstep";

    /** One who may do anything but write to {@code app.unwritable} and drop {@code app.unswappable}. */
    public static final String PARTLY_REVOKED = "partly_revoked";

    private static final String GRANTS =
            """
    <grants>
    <query>GRANT %1$s ON app.*</query><query>GRANT %1$s ON lockstep.*</query><query>GRANT %1$s ON lockstep_trash.*</query>
    <query>GRANT %1$s, CREATE VIEW, DROP VIEW ON app_consistent.*</query>
    <query>GRANT %1$s, CREATE VIEW, DROP VIEW ON lockstep_consistent.*</query>
    <query>GRANT SELECT ON system.processes</query><query>GRANT SELECT ON system.parts</query>
    <query>GRANT SELECT ON system.mutations</query>
            <query>GRANT TABLE ENGINE ON ReplacingMergeTree</query><query>GRANT TABLE ENGINE ON `Null`</query>
    </grants>""".formatted("SELECT, INSERT, ALTER TABLE, CREATE DATABASE, CREATE TABLE, DROP TABLE, TRUNCATE, OPTIMIZE");
    private static final String ACCESS = "<networks><ip>::/0</ip></networks><quota>default</quota>";
    private static final String USERS = """
            <clickhouse>
              <profiles><default>LEAN</default><reading><readonly>2</readonly></reading>
                <cutting><limit>2</limit><max_rows_to_read>2</max_rows_to_read><read_overflow_mode>break</read_overflow_mode>
                <use_query_cache>1</use_query_cache></cutting></profiles>
              <quotas><default/></quotas>
              <users>
                <default><password/><profile>default</profile>%1$s</default>
                <%2$s><password>%4$s</password><profile>default</profile>%1$s</%2$s>
                <%3$s><password>%4$s</password><profile>reading</profile>%1$s</%3$s>
                <%5$s><password>%4$s</password><profile>cutting</profile>%1$s%6$s</%5$s>
                <%7$s><password>%4$s</password><profile>default</profile>%1$s
                <grants><query>GRANT ALL ON *.*</query><query>REVOKE INSERT ON app.unwritable</query>
                <query>REVOKE DROP TABLE ON app.unswappable</query></grants></%7$s>
              </users>
            </clickhouse>""".formatted(ACCESS, USER, READER, PASSWORD, LIMITED, GRANTS, PARTLY_REVOKED);
    private static final String CONFIG = """
            <clickhouse>
              <users_config>%s/users.xml</users_config>
                <access_control_improvements>
                  <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
                </access_control_improvements>
              <query_log><database>system</database><table>query_log</table></query_log>
              %s
            </clickhouse>""";
    private static final String STAY_UP =
            "SELECT sum(sleepEachRow(1)) FROM system.numbers SETTINGS max_block_size = 1, log_queries = 0,"
                    + " interactive_delay = 60000000 FORMAT Null";

    private final @Nullable TcpProxy tlsFront;
    private volatile boolean shard;

    private ClickHouseServer(ServerOptions options) {
        super(Software.clickHouse(options.versionOr("lockstep.clickhouse", "26.7.3-stable.1")), options);
        tlsFront = options.tls()
                ? new TcpProxy(certificate().serverContext().getServerSocketFactory(), host(), port())
                : null;
    }

    public static ClickHouseServer start(String... arguments) {
        return start(ServerOptions.DEFAULT.with(arguments));
    }

    public static ClickHouseServer start(ServerOptions options) {
        ClickHouseServer server = new ClickHouseServer(options);
        server.serverHost.write("users.xml", USERS.replace("LEAN", LeanServers.clickHouseProfile()));
        server.serverHost.write(
                "config.xml", CONFIG.formatted(server.serverHost.folder(), LeanServers.clickHouseConfig()));
        server.restart();
        return server;
    }

    /** The HTTPS port. TLS ends in a proxy in front of {@link #port}. */
    public int tlsPort() {
        return requireNonNull(tlsFront, "the server was started without TLS").port();
    }

    /** From its next start it listens for other shards, and has this further configuration and these further users. */
    void join(String config, String users) {
        serverHost.script("mkdir -p config.d users.d");
        serverHost.write("config.d/shard.xml", config);
        serverHost.write("users.d/shard.xml", users.formatted(PASSWORD, ACCESS, GRANTS.replace("</grants>", "")));
        shard = true;
    }

    /**
     * Restarts with {@link #GRANTED} holding just what these statements give it. The server stores no users of SQL's
     * making, so each is parsed as it is, and then goes into a file of users without its {@code TO}.
     */
    public void grant(List<String> statements) {
        statements.forEach(statement -> sql("EXPLAIN AST " + statement));
        String grants = statements.stream()
                .map(statement -> statement.replaceFirst("\\sTO `?" + GRANTED + "`?$", ""))
                .collect(joining("</query><query>", "<grants><query>", "</query></grants>"));
        serverHost.script("mkdir -p users.d");
        serverHost.write(
                "users.d/granted.xml",
                "<clickhouse><users><%1$s><password>%2$s</password><profile>cutting</profile>%3$s%4$s</%1$s></users></clickhouse>"
                        .formatted(GRANTED, PASSWORD, ACCESS, grants));
        restart();
    }

    /** Runs one statement. */
    @Override
    public String sql(String text) {
        try {
            URI address = URI.create("http://" + host() + ":" + port() + "/?async_insert=0&wait_end_of_query=1"
                    + LeanServers.clickHouseParameters()
                    + (shard ? TwoShards.SETTINGS : ""));
            HttpURLConnection http = (HttpURLConnection) address.toURL().openConnection(Proxy.NO_PROXY);
            http.setReadTimeout((int) Duration.ofMinutes(30).toMillis());
            http.setDoOutput(true);
            try (OutputStream body = http.getOutputStream()) {
                body.write(text.getBytes(UTF_8));
            }
            boolean accepted = http.getResponseCode() == HttpURLConnection.HTTP_OK;
            try (InputStream reply = accepted ? http.getInputStream() : http.getErrorStream()) {
                String answer = reply == null ? "" : new String(reply.readAllBytes(), UTF_8);
                if (!accepted) {
                    throw new SqlFailure(answer.strip());
                }
                // A server that dies between the status line and the headers seems to have sent an empty result.
                if (http.getHeaderField("Transfer-Encoding") == null && http.getContentLengthLong() < 0) {
                    throw new SqlFailure("ClickHouse's reply ends inside its headers");
                }
                return answer.endsWith("\n") ? answer.substring(0, answer.length() - 1) : answer;
            }
        } catch (IOException e) {
            throw new SqlFailure("ClickHouse: " + e);
        }
    }

    @Override
    public void reset() {
        if (!serverHost.isRunning()) {
            // A test in which it ends has failed by itself. The later ones that share it need not.
            System.err.println("ClickHouse had ended, and is started again. Its log:\n" + log());
            restart();
        }
        sql("SELECT name FROM system.databases WHERE lower(name) NOT IN ('default', 'system', 'information_schema')")
                .lines()
                .forEach(name -> sql(
                        "DROP DATABASE `" + name.replace("`", "\\`") + "` SYNC SETTINGS max_table_size_to_drop = 0"));
    }

    @Override
    public void close() {
        if (tlsFront != null) {
            tlsFront.close();
        }
        super.close();
    }

    @Override
    List<String> command() {
        return List.of(
                "clickhouse",
                "local",
                "--config-file=" + serverHost.folder() + "/config.xml",
                "--path=" + serverHost.folder() + "/data",
                "--listen_host=" + serverHost.listenAddress(),
                "--http_port=" + serverHost.listenPort(),
                "--query=" + (shard ? "SYSTEM START LISTEN TCP; " : "") + "SYSTEM START LISTEN HTTP; " + STAY_UP);
    }

    @Override
    void ping() {
        sql("SELECT 1");
    }
}
