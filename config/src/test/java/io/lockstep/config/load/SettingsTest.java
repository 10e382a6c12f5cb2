package io.lockstep.config.load;

import static io.lockstep.config.load.SampleConfigs.mysql;
import static io.lockstep.config.load.SampleConfigs.postgres;
import static io.lockstep.config.load.SampleConfigs.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.Config;
import io.lockstep.config.ConsistentSettings;
import io.lockstep.config.HistorySettings;
import io.lockstep.config.Layout;
import io.lockstep.config.Policies;
import io.lockstep.config.ServiceSettings;
import io.lockstep.config.Settings;
import io.lockstep.config.ShardSettings;
import io.lockstep.config.SourceSettings;
import io.lockstep.config.Tuning;
import io.lockstep.config.VerifySettings;
import io.lockstep.config.filter.TableFilter;
import io.lockstep.config.text.Secret;
import io.lockstep.model.TableId;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    private static final Secret EMPTY = new Secret("");

    @Test
    void consistentViewsNeedASingleServerAndCurrentRows() {
        ConsistentSettings views = mysql("consistent.tables=shop[.]orders,item_.*", "consistent.interval=500ms")
                .settings()
                .consistent();
        assertThat(views.interval()).hasMillis(500);
        assertThat(List.of(new TableId("shop", "orders"), new TableId("any", "item_1")))
                .allMatch(views::includes);
        assertThat(views.includes(new TableId("shop", "orders_old"))).isFalse();
        assertThat(mysql().settings().consistent().enabled()).isFalse();
        assertThat(mysql("consistent.tables=x").unmatched(Map.of()))
                .containsExactly("x in consistent.tables matches nothing.");
        assertThat(refusal(() -> mysql("consistent.tables=.*", "clickhouse.cluster=c")))
                .contains("a single ClickHouse server");
        assertThat(refusal(() -> mysql("consistent.tables=.*", "clickhouse.sharded.cluster=c")))
                .contains("a single ClickHouse server", "without clickhouse.sharded.cluster");
        assertThat(refusal(() -> mysql("consistent.tables=.*", "replication.history.enable=true")))
                .contains("history mode");
        assertThat(refusal(() -> mysql("consistent.tables=(", "consistent.interval=1")))
                .contains("regular expressions", "with a unit");
    }

    @Test
    void readsShards() {
        String cluster = "clickhouse.sharded.cluster=c";
        assertThat(mysql(cluster, "clickhouse.sharded.addresses=a=x, b:9001=[::1]:81")
                        .settings()
                        .clickHouse()
                        .shards())
                .isEqualTo(new ShardSettings(
                        "c",
                        Map.of(
                                "a",
                                new SourceSettings.Address("x", 8123),
                                "b:9001",
                                new SourceSettings.Address("::1", 81))));
        assertThat(refusal(() -> mysql(cluster, "clickhouse.sharded.addresses=a=http://x")))
                .contains("ch2=10.0.0.2:8123");
        assertThat(refusal(() -> mysql(cluster, "auto.create.tables.replicated=true")))
                .contains("does not work with replicated tables");
    }

    @Test
    void defaults() {
        Config config = mysql();
        Settings settings = config.settings();
        assertThat(settings.name()).isEqualTo("lockstep");
        assertThat(settings.source())
                .isEqualTo(new SourceSettings(
                        SourceSettings.Kind.MYSQL,
                        List.of(new SourceSettings.Address("db", 3306)),
                        "u",
                        EMPTY,
                        "",
                        Map.of()));
        assertThat(settings.clickHouse())
                .isEqualTo(
                        new ClickHouseSettings("ch", 8123, false, "default", EMPTY, Map.of(), "lockstep", true, null));
        assertThat(settings.filter()).isEqualTo(TableFilter.ALL);
        assertThat(settings.layout())
                .isEqualTo(new Layout(
                        ZoneId.of("UTC"),
                        Layout.BinaryForm.RAW,
                        "is_deleted",
                        true,
                        null,
                        settings.layout().overrides(),
                        0,
                        false,
                        null));
        assertThat(settings.policies()).isEqualTo(Policies.DEFAULT);
        assertThat(settings.tuning())
                .isEqualTo(Tuning.forCores(Runtime.getRuntime().availableProcessors()));
        assertThat(settings.verification()).isEqualTo(new VerifySettings(null, false));
        assertThat(settings.history()).isNull();
        assertThat(config.service())
                .isEqualTo(new ServiceSettings("127.0.0.1", 7000, null, null, ServiceSettings.LogLevel.INFO, false));
        assertThat(config.takeover()).isNull();
        assertThat(config.warnings()).isEmpty();
        assertThat(config.notes()).isEmpty();
    }

    @Test
    void policiesAndTuning() {
        Settings settings = mysql(
                        "on.unfit.value=Halt",
                        "on.log.gap=halt",
                        "snapshot.mode=no_data",
                        "trash.retention=36h",
                        "skip_replica_start=true",
                        "ignore_delete=yes",
                        "disable.drop.truncate=TRUE",
                        "insert.max.rows=1_000",
                        "insert.max.bytes=2MiB",
                        "buffer.max.bytes=3GiB",
                        "row.max.bytes=4MiB",
                        "insert.threads=5",
                        "copy.threads=6",
                        "stream.parallel=true",
                        "copy.rows.per.second=7",
                        "verify.interval=15m",
                        "verify.repair=true")
                .settings();
        assertThat(settings.policies())
                .isEqualTo(new Policies(
                        Policies.OnUnfitValue.HALT,
                        Policies.OnLogGap.HALT,
                        false,
                        List.of(),
                        Duration.ofHours(36),
                        true,
                        true,
                        true));
        assertThat(settings.tuning()).isEqualTo(new Tuning(1000, 2 << 20, 3L << 30, 4 << 20, 5, 6, true, 7));
        assertThat(settings.verification()).isEqualTo(new VerifySettings(Duration.ofMinutes(15), true));
        assertThat(mysql("ignore.ddl.regex=a|b||(?i)c").settings().policies().ignoredDdl())
                .map(Pattern::pattern)
                .containsExactly("a|b", "(?i)c");
    }

    @Test
    void aHistoryThatWouldOutlastDateTimeIsRefused() {
        assertThat(refusal(() -> mysql("replication.history.ttl=3650"))).contains("replication.history.ttl", "2200");
    }

    @Test
    void layoutAndHistory() {
        Settings settings = mysql(
                        "clickhouse.datetime.timezone=asia/tokyo",
                        "binary.handling.mode=hex",
                        "replacingmergetree.delete.column=gone",
                        "clickhouse.fsync=false",
                        "auto.create.tables.replicated=true",
                        "replication.history.enable=true")
                .settings();
        assertThat(settings.layout())
                .isEqualTo(new Layout(
                        ZoneId.of("Asia/Tokyo"),
                        Layout.BinaryForm.HEX,
                        "gone",
                        false,
                        "{cluster}",
                        settings.layout().overrides(),
                        30,
                        false,
                        null));
        assertThat(settings.history()).isEqualTo(new HistorySettings("binlog_history", "history", 30, false));
        assertThat(mysql(
                                "replication.history.enable=true",
                                "replication.history.database.name=d",
                                "replication.history.table.name=t",
                                "replication.history.ttl=2",
                                "replication.history.replication_log_only=true")
                        .settings()
                        .history())
                .isEqualTo(new HistorySettings("d", "t", 2, true));
    }

    @Test
    void theSourceKindComesFromTheClassThenTheDatabaseThenThePort() {
        assertThat(postgres().settings().source())
                .isEqualTo(new SourceSettings(
                        SourceSettings.Kind.POSTGRES,
                        List.of(new SourceSettings.Address("db", 5432)),
                        "u",
                        EMPTY,
                        "app",
                        Map.of()));
        assertThat(postgres("connector.class=io.debezium.connector.mysql.MySqlConnector")
                        .settings()
                        .source()
                        .kind())
                .isEqualTo(SourceSettings.Kind.MYSQL);
        assertThat(refusal(() -> mysql("database.port=5432"))).contains("database.dbname is missing");
    }

    @Test
    void takesTheClassAndTheTlsModesOfDebeziumsMariaDbConnector() {
        Map.of("disable", "disabled", "trust", "required", "verify-ca", "verify_ca", "verify-full", "verify_identity")
                .forEach((theirs, ours) -> assertThat(mysql(
                                        "connector.class=io.debezium.connector.mariadb.MariaDbConnector",
                                        "database.ssl.mode=" + theirs)
                                .settings()
                                .source()
                                .options())
                        .containsEntry("database.ssl.mode", ours));
        assertThat(refusal(() -> postgres("database.ssl.mode=trust"))).contains("would not demand TLS");
    }

    @Test
    void eachSourceGetsOnlyItsOwnOptions() {
        String[] keys = {"database.server.id=7", "database.ssl.mode=DISABLED", "slot.name=s", "database.sslrootcert=/ca"
        };
        assertThat(mysql(keys).settings().source().options())
                .isEqualTo(Map.of("database.server.id", "7", "database.ssl.mode", "disabled"));
        assertThat(postgres(keys).settings().source().options())
                .isEqualTo(Map.of("slot.name", "s", "database.sslrootcert", "/ca"));
        assertThat(mysql("clickhouse.jdbc.params=retry=3, sslrootcert=/ca")
                        .settings()
                        .clickHouse()
                        .options())
                .isEqualTo(Map.of("sslrootcert", "/ca"));
    }

    @ParameterizedTest
    @CsvSource({
        "clickhouse.server.url=https://h, h, 8443, true",
        "clickhouse.server.url=http://h:8443/, h, 8443, false",
        "clickhouse.server.url=[::1]:9, [::1], 9, false",
        "clickhouse.server.port=8443, ch, 8443, true",
        "clickhouse.server.tls=true, ch, 8443, true",
        "clickhouse.jdbc.params=ssl=true, ch, 8443, true"
    })
    void clickHouseAddress(String key, String host, int port, boolean tls) {
        assertThat(mysql(key).settings().clickHouse())
                .extracting(ClickHouseSettings::host, ClickHouseSettings::port, ClickHouseSettings::tls)
                .containsExactly(host, port, tls);
    }

    @Test
    void service() {
        assertThat(mysql(
                                "cli.address=0.0.0.0",
                                "cli.token=t",
                                "cli.port=1",
                                "metrics.port=2",
                                "log.level=debug",
                                "log.format=json")
                        .service())
                .isEqualTo(new ServiceSettings("0.0.0.0", 1, new Secret("t"), 2, ServiceSettings.LogLevel.DEBUG, true));
        assertThat(mysql("metrics.enable=true").service().metricsPort()).isEqualTo(8083);
        assertThat(mysql("metrics.enable=false", "metrics.port=2").service().metricsPort())
                .isNull();
        assertThat(mysql("rest.api.auth.enabled=true", "rest.api.auth.password=p")
                        .service()
                        .token())
                .isEqualTo(new Secret("p"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cli.address=0.0.0.0",
                "cli.address=127.0.0.1.example.com",
                "cli.port=70000",
                "database.port=0",
                "database.hostname=mysql://db:3306",
                "database.sslmode=require",
                "clickhouse.server.url=https://u:p@h",
                "connector.class=io.debezium.connector.oracle.OracleConnector",
                "snapshot.mode=initial_only",
                "verify.interval=10",
                "table.include.list=*",
                "clickhouse.database.override.map=a:b,a:c",
                "skipped.operations=d",
                "transforms=unwrap",
                "column.mask.with.3.letters=a.b.c",
                "plugin.name=decoderbufs",
                "store.raw.data=true",
                "rest.api.auth.enabled=true",
                "column_type_override.direct.t.c=String",
                "column_type_override.alias.d.t.c=String",
                "ignore_delete=maybe"
            })
    void refusedByName(String pair) {
        assertThat(refusal(() -> mysql(pair))).contains("\n  " + pair.substring(0, pair.indexOf('=')) + " ");
    }

    @Test
    void aSettingThatWouldBreakAPromiseIsOverriddenByName() {
        assertThat(mysql("decimal.handling.mode=double", "slot.drop.on.stop=false")
                        .warnings())
                .containsExactly("decimal.handling.mode is not followed: numbers arrive exact.");
    }

    @Test
    void aSlipIsNotTakenForAnUnneededKey() {
        assertThat(refusal(() -> mysql("snapshot.mod=no_data")))
                .contains("snapshot.mod is not a known key. Did you mean snapshot.mode?");
        assertThat(refusal(() -> mysql("colour=red", "config.keys.strict=true")))
                .contains("colour is not a known key");
    }

    @Test
    void listsMatchWholeNamesInAnyCase() {
        TableFilter filter = mysql(
                        "database.include.list=APP, b{1,2}",
                        "table.exclude.list=app\\.tmp_.*",
                        "column.exclude.list=app.t.a\\,b")
                .settings()
                .filter();
        assertThat(Stream.of("app", "bb", "app2", "bbb").filter(filter::includesNamespace))
                .containsExactly("app", "bb");
        assertThat(filter.includes(new TableId("app", "TMP_1"))).isFalse();
        assertThat(Stream.of("a,b", "a").filter(column -> filter.includes(new TableId("app", "t"), column)))
                .containsExactly("a");
        assertThat(postgres("database.include.list=app").settings().filter().includesNamespace("public"))
                .isTrue();
    }

    @Test
    void aReloadTakesListsAndThrottlesAndNamesTheRest() {
        Config running = mysql("table.exclude.list=a.b", "cli.port=1");
        Config edited = mysql("copy.rows.per.second=5", "cli.port=2", "database.password=new", "copy.threads=99");
        List<String> needRestart = List.of("cli.port", "copy.threads", "database.password");
        assertThat(edited.changesFrom(running))
                .isEqualTo(new Config.ChangedKeys(List.of("copy.rows.per.second", "table.exclude.list"), needRestart));

        Config reloaded = running.reloadedFrom(edited);
        assertThat(reloaded.settings().filter().includes(new TableId("a", "b"))).isTrue();
        assertThat(reloaded.settings().tuning().copyRowsPerSecond()).isEqualTo(5);
        assertThat(reloaded.settings().source()).isEqualTo(running.settings().source());
        assertThat(edited.changesFrom(reloaded)).isEqualTo(new Config.ChangedKeys(List.of(), needRestart));
    }
}
