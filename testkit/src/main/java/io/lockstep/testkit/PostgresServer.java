package io.lockstep.testkit;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** PostgreSQL with logical decoding on. {@link #user} is the superuser; arguments look like {@code -cname=value}. */
public final class PostgresServer extends SourceServer {
    private static final String SYSTEM = "postgres";
    private static final String SETTINGS = """
            -cwal_level=logical -cunix_socket_directories= -cfsync=off -cmax_prepared_transactions=4 -ctimezone=UTC
            -chba_file=hba.conf""";

    private PostgresServer(ServerOptions options) {
        super(Software.postgres(options.versionOr("lockstep.postgres", "17")), options);
    }

    public static PostgresServer start(String... arguments) {
        return start(ServerOptions.DEFAULT.with(arguments));
    }

    public static PostgresServer start(ServerOptions options) {
        PostgresServer server = new PostgresServer(options);
        server.site.write("password", PASSWORD);
        server.site.write("hba.conf", "host all all all scram-sha-256\nhost replication all all scram-sha-256\n");
        // Not from the cache: each cluster must draw a system identifier of its own.
        server.site
                .run(
                        List.of(
                                "initdb",
                                "-Ddata",
                                "-U" + USER,
                                "--pwfile=password",
                                "-EUTF8",
                                "--no-sync",
                                "--locale=C"),
                        "")
                .orThrow();
        server.restart();
        server.sql(SYSTEM, "CREATE DATABASE app");
        return server;
    }

    @Override
    public String jdbcUrl() {
        return "jdbc:postgresql://" + host() + ":" + port() + "/app";
    }

    @Override
    public Connection connect() throws SQLException {
        return DriverManager.getConnection(jdbcUrl(), USER, PASSWORD);
    }

    @Override
    public void reset() {
        sql(SYSTEM, "SELECT database, quote_literal(gid) FROM pg_prepared_xacts")
                .lines()
                .map(line -> line.split("\t", 2))
                .forEach(prepared -> sql(prepared[0], "ROLLBACK PREPARED " + prepared[1]));
        // A slot stays active for a moment after its reader has gone.
        Await.untilAsserted(() -> sql(SYSTEM, """
                SELECT pg_terminate_backend(active_pid, 5000) FROM pg_replication_slots WHERE active;
                SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots;
                DROP DATABASE IF EXISTS app WITH (FORCE);
                CREATE DATABASE app"""));
    }

    @Override
    List<String> command() {
        List<String> command =
                new ArrayList<>(List.of("postgres", "-Ddata", "-p" + site.listenPort(), "-h" + site.listenAddress()));
        command.addAll(List.of(SETTINGS.split("\\s+")));
        if (options.tls()) {
            command.addAll(List.of("-cssl=on", "-cssl_cert_file=../certificate.pem", "-cssl_key_file=../key.pem"));
        }
        return command;
    }

    @Override
    List<String> client(String database) {
        String target = "host=%s port=%d user=%s password=%s dbname='%s' client_encoding=UTF8 gssencmode=disable"
                .formatted(Ports.LOOPBACK, site.listenPort(), USER, PASSWORD, database);
        return List.of("psql", "-XqAt", "-F\t", "-vON_ERROR_STOP=1", target);
    }

    @Override
    void ping() {
        sql(SYSTEM, "SELECT 1");
    }
}
