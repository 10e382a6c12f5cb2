package io.lockstep.testkit;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** MySQL with its binary log on. {@link #user} has only the grants that Lockstep needs; root has no password. */
public sealed class MySqlServer extends SourceServer permits MariaDbServer {
    static final String SYSTEM = "mysql";
    private static final Set<String> BUILT_IN = Set.of(SYSTEM, "sys", "information_schema", "performance_schema");
    private static final String SETTINGS = """
            --mysqlx=OFF --server-id=1 --enforce-gtid-consistency=ON --skip-name-resolve --max-allowed-packet=256M
            --sync-binlog=0 --innodb-flush-log-at-trx-commit=2 --innodb-flush-method=nosync --innodb-doublewrite=OFF
            --innodb-use-native-aio=OFF --secure-file-priv=NULL --default-time-zone=+00:00
            --character-set-server=utf8mb4 --collation-server=utf8mb4_0900_ai_ci""";

    volatile boolean readOnly;

    private MySqlServer(ServerOptions options) {
        super(Software.mysql(options.versionOr("lockstep.mysql", "8.4")), options);
    }

    MySqlServer(Software software, ServerOptions options) {
        super(software, options);
    }

    /** Whether the system property lockstep.mysql puts MariaDB in MySQL's place. */
    public static boolean isMariaDbAsked() {
        return "mariadb".equals(System.getProperty("lockstep.mysql"));
    }

    public static MySqlServer start(String... arguments) {
        return start(ServerOptions.DEFAULT.with(arguments));
    }

    public static MySqlServer start(ServerOptions options) {
        if (isMariaDbAsked() && options.version() == null) {
            return MariaDbServer.start(options);
        }
        MySqlServer server = new MySqlServer(options);
        List<String> initialise = server.mysqld();
        initialise.addAll(List.of("--initialize-insecure", "--innodb-redo-log-capacity=8M"));
        // This one setting is fixed when the data directory is made.
        options.arguments().stream()
                .filter(argument -> argument.matches("--lower.case.table.names.*"))
                .forEach(initialise::add);
        server.serverHost.initialise(initialise);
        server.restart();
        server.sql(SYSTEM, """
                CREATE USER root@'%%'; GRANT ALL ON *.* TO root@'%%' WITH GRANT OPTION;
                CREATE USER %1$s@'%%' IDENTIFIED BY '%2$s';
                GRANT SELECT, RELOAD, SHOW DATABASES, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %1$s@'%%';
                CREATE DATABASE app""".formatted(USER, PASSWORD));
        return server;
    }

    @Override
    public String jdbcUrl() {
        return "jdbc:mysql://" + host() + ":" + port()
                + "/app?allowMultiQueries=true&allowPublicKeyRetrieval=true&sslMode="
                + (options.tls() ? "REQUIRED" : "DISABLED");
    }

    @Override
    public Connection connect() throws SQLException {
        return DriverManager.getConnection(jdbcUrl(), "root", "");
    }

    @Override
    public void reset() {
        StringBuilder script = new StringBuilder("""
                SET GLOBAL time_zone = '+00:00', binlog_format = ROW, binlog_row_image = FULL, binlog_row_metadata = DEFAULT,
                    sql_mode = DEFAULT /*!80000 , binlog_row_value_options = '', binlog_transaction_compression = OFF */
                    /*M! , log_bin_compress = OFF */;
                SET foreign_key_checks = 0;
                """);
        sql(SYSTEM, "XA RECOVER").lines().map(line -> line.split("\t", 4)).forEach(prepared -> {
            int split = Integer.parseInt(prepared[1]);
            script.append("XA ROLLBACK '%s', '%s', %s;"
                    .formatted(prepared[3].substring(0, split), prepared[3].substring(split), prepared[0]));
        });
        sql(SYSTEM, script + dropDatabases() + "CREATE DATABASE app");
    }

    @Override
    public MySqlServer startStandby() {
        MySqlServer standby = start(options.with("--server-id=" + Ports.free()));
        standby.follow(this);
        return standby;
    }

    /** As from a dump: the binary log begins here. */
    @Override
    public void follow(SourceServer primary) {
        readOnly = true;
        if (!serverHost.isRunning()) {
            restart();
        }
        boolean gtids = primary.sql(SYSTEM, "SELECT @@gtid_mode").equals("ON");
        List<String> command = new ArrayList<>(List.of(
                "mysqldump",
                "--no-defaults",
                "-uroot",
                ((MySqlServer) primary).socket(),
                "--ssl-mode=DISABLED",
                "--single-transaction",
                "--source-data",
                "--hex-blob",
                "--databases"));
        command.addAll(((MySqlServer) primary).databases());
        String dump = primary.serverHost.run(command, "").orThrow();
        String resetLog =
                sql(SYSTEM, "SELECT VERSION()").startsWith("8.0") ? "RESET MASTER;" : "RESET BINARY LOGS AND GTIDS;";
        sql(SYSTEM, """
        STOP REPLICA; RESET REPLICA ALL; SET GLOBAL read_only = OFF; SET sql_log_bin = 0, foreign_key_checks = 0;
        %s %s
        CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %d, SOURCE_USER = '%s', SOURCE_PASSWORD = '%s',
          GET_SOURCE_PUBLIC_KEY = 1, SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 86400;
        %s
        CHANGE REPLICATION SOURCE TO SOURCE_AUTO_POSITION = %d;
        SET GLOBAL super_read_only = ON; START REPLICA""".formatted(
                dropDatabases(), resetLog, primary.host(), primary.port(), USER, PASSWORD, dump, gtids ? 1 : 0));
    }

    @Override
    public void holdReplication() {
        sql(SYSTEM, "STOP REPLICA IO_THREAD");
    }

    @Override
    public void resumeReplication() {
        sql(SYSTEM, "START REPLICA");
    }

    @Override
    public void catchUpWith(SourceServer primary) {
        String target = primary.sql(SYSTEM, """
        SELECT CONCAT(local->'$.binary_log_file', ',', local->'$.binary_log_position') FROM performance_schema.log_status""");
        Await.until(
                "the replica has reached " + target, () -> sql(SYSTEM, "SELECT SOURCE_POS_WAIT(" + target + ", 1) >= 0")
                        .equals("1"));
    }

    @Override
    public void promote() {
        holdReplication();
        Await.until("the relay log is applied", () -> sql(SYSTEM, """
        SELECT count(*) FROM performance_schema.processlist
        WHERE state LIKE 'Replica has read all relay log%'""").equals("1"));
        sql(SYSTEM, "STOP REPLICA; RESET REPLICA ALL; SET GLOBAL read_only = OFF");
        readOnly = false;
    }

    @Override
    public void handOverTo(SourceServer standby) {
        readOnly = true;
        sql(SYSTEM, "SET GLOBAL super_read_only = ON");
        standby.catchUpWith(this);
        standby.promote();
        kill();
    }

    List<String> databases() {
        return sql(SYSTEM, "SHOW DATABASES")
                .lines()
                .filter(name -> !BUILT_IN.contains(name))
                .toList();
    }

    String dropDatabases() {
        return databases().stream()
                .map(name -> "DROP DATABASE `" + name.replace("`", "``") + "`;")
                .collect(Collectors.joining());
    }

    @Override
    List<String> command() {
        List<String> command = mysqld();
        command.addAll(List.of(SETTINGS.split("\\s+")));
        command.addAll(LeanServers.mySqlArguments());
        command.addAll(
                List.of("--bind-address=" + serverHost.listenAddress(), "--port=" + serverHost.listenPort(), socket()));
        command.add("--gtid-mode=" + System.getProperty("lockstep.gtid", "ON"));
        if (readOnly) {
            command.add("--super-read-only");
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
        return List.of(
                "mysql",
                "--no-defaults",
                "-uroot",
                socket(),
                "-NB",
                "--comments",
                "--ssl-mode=DISABLED",
                "--default-character-set=utf8mb4",
                "--max-allowed-packet=256M",
                database);
    }

    @Override
    void ping() {
        sql(SYSTEM, "SELECT 1");
    }

    private List<String> mysqld() {
        String user = "--user=" + System.getProperty("user.name");
        return new ArrayList<>(List.of("mysqld", "--no-defaults", user, "--datadir=" + serverHost.folder() + "/data"));
    }

    String socket() {
        return "--socket=" + serverHost.folder() + "/socket";
    }
}
