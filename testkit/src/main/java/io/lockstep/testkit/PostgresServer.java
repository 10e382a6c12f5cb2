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

    private volatile String upstream = "";

    private PostgresServer(ServerOptions options) {
        super(Software.postgres(options.versionOr("lockstep.postgres", "17")), options);
        serverHost.write("hba.conf", "host all all all scram-sha-256\nhost replication all all scram-sha-256\n");
    }

    public static PostgresServer start(String... arguments) {
        return start(ServerOptions.DEFAULT.with(arguments));
    }

    public static PostgresServer start(ServerOptions options) {
        PostgresServer server = new PostgresServer(options);
        server.serverHost.write("password", PASSWORD);
        // Not from the cache: each cluster must draw a system identifier of its own.
        server.serverHost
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
        server.sql(SYSTEM, LeanServers.postgresSetUp() + "CREATE DATABASE app");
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
    public PostgresServer startStandby() {
        PostgresServer standby = new PostgresServer(options);
        standby.follow(this);
        return standby;
    }

    /** Through a physical slot. From version 17, it also synchronises the primary's failover slots. */
    @Override
    public void follow(SourceServer primary) {
        kill();
        upstream = "host=%s port=%d user=%s password=%s dbname=%s"
                .formatted(primary.host(), primary.port(), USER, PASSWORD, SYSTEM);
        String slot = "standby_" + port();
        Await.untilAsserted(() -> primary.sql(SYSTEM, """
        SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = '%1$s';
        SELECT pg_create_physical_replication_slot('%1$s', true)""".formatted(slot)));
        serverHost.script("rm -rf data");
        serverHost
                .run(
                        List.of(
                                "pg_basebackup",
                                "-Ddata",
                                "-d" + upstream,
                                "-S" + slot,
                                "--checkpoint=fast",
                                "--no-sync",
                                "--no-manifest"),
                        "")
                .orThrow();
        boolean syncsSlots = Integer.parseInt(primary.sql(SYSTEM, "SHOW server_version_num")) >= 170_000;
        serverHost.write("data/postgresql.auto.conf", """
        primary_conninfo = '%s'
        primary_slot_name = '%s'
        hot_standby_feedback = on
        wal_receiver_status_interval = 1
        wal_retrieve_retry_interval = 200
        %s
        """.formatted(
                        upstream, slot, syncsSlots ? "sync_replication_slots = on" : ""));
        serverHost.write("data/standby.signal", "");
        restart();
    }

    @Override
    public void holdReplication() {
        receiveFrom("");
        Await.until("the standby has hung up", () -> sql(SYSTEM, "SELECT pid FROM pg_stat_wal_receiver")
                .isEmpty());
    }

    @Override
    public void resumeReplication() {
        receiveFrom(upstream);
    }

    private void receiveFrom(String target) {
        sql(SYSTEM, "ALTER SYSTEM SET primary_conninfo = '" + target + "'; SELECT pg_reload_conf()");
    }

    @Override
    public void catchUpWith(SourceServer primary) {
        String target = primary.sql(SYSTEM, "SELECT pg_current_wal_flush_lsn()");
        Await.until("the standby has reached " + target, () -> sql(
                        SYSTEM, "SELECT pg_last_wal_replay_lsn() >= '" + target + "'")
                .equals("t"));
    }

    /** Waits until each of the primary's failover slots would survive this standby's promotion. Needs version 17. */
    public void awaitSlotsOf(SourceServer primary) {
        String slots = "SELECT slot_name FROM pg_replication_slots WHERE failover AND NOT temporary AND"
                + " invalidation_reason IS NULL ORDER BY 1";
        Await.until("the standby has the failover slots", () -> {
            // A slot moves on only at a snapshot, and the worker that copies it naps for up to 30 s unless it is woken.
            primary.sql(SYSTEM, "SELECT pg_log_standby_snapshot()");
            sql(SYSTEM, "SELECT pg_reload_conf()");
            return sql(SYSTEM, slots).equals(primary.sql(SYSTEM, slots));
        });
    }

    @Override
    public void promote() {
        sql(SYSTEM, "SELECT pg_promote(true, 180)");
    }

    @Override
    public void handOverTo(SourceServer standby) {
        standby.catchUpWith(this);
        // A clean shutdown ends only when the standby has all of the log.
        serverHost
                .run(List.of("pg_ctl", "stop", "-Ddata", "-mfast", "-t180"), "")
                .orThrow();
        standby.promote();
    }

    /** As {@link #restore}, but as a point-in-time recovery ends: on a new timeline. */
    public void restoreOnNewTimeline(String name) {
        putBack(name);
        serverHost.write("data/standby.signal", "");
        restart();
        promote();
    }

    @Override
    List<String> command() {
        List<String> command = new ArrayList<>(
                List.of("postgres", "-Ddata", "-p" + serverHost.listenPort(), "-h" + serverHost.listenAddress()));
        command.addAll(List.of(SETTINGS.split("\\s+")));
        if (options.tls()) {
            command.addAll(List.of("-cssl=on", "-cssl_cert_file=../certificate.pem", "-cssl_key_file=../key.pem"));
        }
        return command;
    }

    @Override
    List<String> client(String database) {
        String target = "host=%s port=%d user=%s password=%s dbname='%s' client_encoding=UTF8 gssencmode=disable"
                .formatted(Ports.LOOPBACK, serverHost.listenPort(), USER, PASSWORD, database);
        return List.of("psql", "-XqAt", "-F\t", "-vON_ERROR_STOP=1", target);
    }

    @Override
    void ping() {
        sql(SYSTEM, "SELECT 1");
    }
}
