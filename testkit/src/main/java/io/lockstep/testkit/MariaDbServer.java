package io.lockstep.testkit;

import java.util.ArrayList;
import java.util.List;

/** MariaDB with its binary log on, and otherwise with its own defaults for what it logs. */
public final class MariaDbServer extends MySqlServer {
    private static final String SETTINGS = """
            --server-id=1 --log-bin=binlog --binlog-format=ROW --log-slave-updates --skip-name-resolve --max-allowed-packet=256M
            --innodb-flush-log-at-trx-commit=2 --innodb-doublewrite=OFF --innodb-use-native-aio=OFF --default-time-zone=+00:00
            --character-set-server=utf8mb4 --plugin-load-add=ha_blackhole --plugin-load-add=ha_archive""";

    private MariaDbServer(ServerOptions options) {
        super(Software.mariaDb(options.versionOr("lockstep.mariadb", "lts")), options);
    }

    public static MariaDbServer start(String... arguments) {
        return start(ServerOptions.DEFAULT.with(arguments));
    }

    public static MariaDbServer start(ServerOptions options) {
        MariaDbServer server = new MariaDbServer(options);
        List<String> initialise = server.program("mariadb-install-db");
        initialise.add("--auth-root-authentication-method=normal");
        server.serverHost.initialise(initialise);
        server.restart();
        // The ALTER gives the copied data directory a time of its own. Over TCP, root cannot write to a replica.
        server.sql(SYSTEM, """
                SET sql_log_bin = 0; ALTER TABLE global_priv FORCE;
                DELETE FROM global_priv WHERE Host <> 'localhost' OR User = ''; FLUSH PRIVILEGES;
                CREATE USER root@'%%'; GRANT ALL ON *.* TO root@'%%' WITH GRANT OPTION; REVOKE READ_ONLY ADMIN ON *.* FROM root@'%%';
                CREATE USER %1$s@'%%' IDENTIFIED BY '%2$s'; GRANT SELECT, REPLICATION SLAVE, BINLOG MONITOR ON *.* TO %1$s@'%%';
                SET sql_log_bin = 1; CREATE DATABASE app""".formatted(USER, PASSWORD));
        return server;
    }

    @Override
    public MariaDbServer startStandby() {
        MariaDbServer standby = start(options.with("--server-id=" + Ports.free()));
        standby.follow(this);
        return standby;
    }

    /** As from a dump: the binary log begins here, and names no earlier GTID. */
    @Override
    public void follow(SourceServer primary) {
        readOnly = true;
        if (!serverHost.isRunning()) {
            restart();
        }
        List<String> command = new ArrayList<>(List.of(
                "mariadb-dump",
                "--no-defaults",
                "-uroot",
                ((MySqlServer) primary).socket(),
                "--skip-ssl",
                "--single-transaction",
                "--master-data",
                "--gtid",
                "--hex-blob",
                "--databases"));
        command.addAll(((MySqlServer) primary).databases());
        String dump = primary.serverHost.run(command, "").orThrow();
        sql(SYSTEM, """
                SET GLOBAL read_only = ON; STOP SLAVE; RESET SLAVE ALL; SET sql_log_bin = 0, foreign_key_checks = 0;
                %s RESET MASTER;
                CHANGE MASTER TO MASTER_HOST = '%s', MASTER_PORT = %d, MASTER_USER = '%s', MASTER_PASSWORD = '%s',
                  MASTER_CONNECT_RETRY = 1, MASTER_SSL = 0;
                %s
                CHANGE MASTER TO MASTER_USE_GTID = slave_pos; START SLAVE""".formatted(dropDatabases(), primary.host(), primary.port(), USER, PASSWORD, dump));
    }

    @Override
    public void catchUpWith(SourceServer primary) {
        String target = primary.sql(SYSTEM, "SELECT @@gtid_binlog_pos");
        Await.until(
                "the replica has reached " + target, () -> sql(SYSTEM, "SELECT MASTER_GTID_WAIT('" + target + "', 1)")
                        .equals("0"));
    }

    @Override
    public void promote() {
        holdReplication();
        Await.until("the relay log is applied", () -> sql(SYSTEM, """
                SELECT count(*) FROM information_schema.processlist
                WHERE command = 'Slave_SQL' AND NOT state <=> 'Slave has read all relay log; waiting for more updates'""").equals("0"));
        sql(SYSTEM, "STOP SLAVE; RESET SLAVE ALL; SET GLOBAL read_only = OFF");
        readOnly = false;
    }

    @Override
    public void handOverTo(SourceServer standby) {
        readOnly = true;
        sql(SYSTEM, "SET GLOBAL read_only = ON");
        standby.catchUpWith(this);
        standby.promote();
        kill();
    }

    @Override
    List<String> command() {
        List<String> command = program("mariadbd");
        command.addAll(List.of(SETTINGS.split("\\s+")));
        command.addAll(
                List.of("--bind-address=" + serverHost.listenAddress(), "--port=" + serverHost.listenPort(), socket()));
        if (readOnly) {
            command.add("--read-only");
        }
        if (options.tls()) {
            command.addAll(List.of(
                    "--ssl-cert=" + serverHost.folder() + "/certificate.pem",
                    "--ssl-key=" + serverHost.folder() + "/key.pem"));
        }
        return command;
    }

    @Override
    List<String> client(String database) {
        List<String> command = new ArrayList<>(super.client(database));
        command.set(0, "mariadb");
        command.set(command.indexOf("--ssl-mode=DISABLED"), "--skip-ssl");
        return command;
    }

    private List<String> program(String name) {
        String user = "--user=" + System.getProperty("user.name");
        return new ArrayList<>(List.of(
                name,
                "--no-defaults",
                user,
                "--datadir=" + serverHost.folder() + "/data",
                "--innodb-log-file-size=32M"));
    }
}
