package io.lockstep.config.load;

import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.ConsistentSettings;
import io.lockstep.config.HistorySettings;
import io.lockstep.config.Layout;
import io.lockstep.config.Layout.BinaryForm;
import io.lockstep.config.Naming;
import io.lockstep.config.Policies;
import io.lockstep.config.Policies.OnLogGap;
import io.lockstep.config.Policies.OnUnfitValue;
import io.lockstep.config.Settings;
import io.lockstep.config.SourceSettings;
import io.lockstep.config.Tuning;
import io.lockstep.config.VerifySettings;
import io.lockstep.config.filter.Selector;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a pipeline's settings. {@code altinity} chooses the defaults that keep that connector's tables as they are. */
record PipelineKeys(ConfigKeys keys, boolean altinity) {
    private static final int MAX_THREADS = 256;

    /** Current versions end in 2100, and a TTL beyond DateTime's last year, 2106, would wrap around and expire them. */
    private static final int MAX_HISTORY_DAYS = 2200;

    private static final String ZONE_KEY = "clickhouse.datetime.timezone";
    private static final String SOURCE_ZONE_KEY = "database.connectionTimeZone";
    private static final Format<Boolean> FIRST_COPY = Format.oneOf(Map.of(
            "initial", true,
            "when_needed", true,
            "no_data", false,
            "schema_only", false,
            "never", false,
            "recovery", false,
            "schema_only_recovery", false));

    /** @param selectors is given each key that picks tables or columns */
    Settings read(Consumer<Selector> selectors) {
        SourceSettings source = SourceKeys.connection(keys, altinity);
        HistorySettings history = history();
        Naming naming = new NamingKeys(keys, source, altinity).naming(history);
        ClickHouseSettings clickHouse = ClickHouseKeys.connection(keys, altinity);
        String name = keys.text("name").orElse("lockstep");
        OverrideKeys overrides = new OverrideKeys(keys, source, naming, name, clickHouse.stateDatabase());
        MaskKeys masks = new MaskKeys(keys, source, overrides::givenName);
        Stream.concat(overrides.selectors().stream(), masks.selectors().stream())
                .forEach(selectors);
        return new Settings(
                name,
                source,
                clickHouse,
                SourceKeys.filter(keys, source),
                overrides::replicaOf,
                layout(source, overrides, clickHouse.cluster(), history),
                policies(),
                tuning(),
                verification(),
                consistent(clickHouse, history),
                history,
                overrides.shaping(masks.masks()));
    }

    private Layout layout(
            SourceSettings source,
            OverrideKeys overrides,
            @Nullable String cluster,
            @Nullable HistorySettings history) {
        boolean postgres = source.kind() == SourceSettings.Kind.POSTGRES;

        return new Layout(
                timeZone(postgres),
                binaryForm(),
                // Altinity makes MySQL's tables from DDL, with is_deleted, and PostgreSQL's from records, with _sign.
                keys.text("replacingmergetree.delete.column")
                        .orElse(altinity && postgres && history == null ? "_sign" : "is_deleted"),
                keys.flag("clickhouse.fsync", true),
                cluster,
                overrides::of,
                history == null ? 0 : history.ttlDays(),
                postgres,
                commitTimeColumn());
    }

    private @Nullable String commitTimeColumn() {
        String key = "commit.time.column";
        Optional<String> name = keys.text(key);
        String deleteColumn = keys.text("replacingmergetree.delete.column").orElse("is_deleted");
        if (name.filter(
                        own -> own.equals(deleteColumn)
                                || own.matches(
                                        "_+(version|sign|row_id|retired_by|valid_from|valid_to|operation|source|part|partition_id)"))
                .isPresent()) {
            keys.refuse(key, "names a column that Lockstep or ClickHouse uses. Choose another, such as _committed_at.");
        }
        return name.orElse(null);
    }

    private ZoneId timeZone(boolean postgres) {
        ZoneId utc = ZoneId.of("UTC");
        Optional<ZoneId> zone = keys.parsed(ZONE_KEY, Format.ZONE);
        Optional<ZoneId> sourceZone = keys.text(SOURCE_ZONE_KEY).flatMap(Format.ZONE.parser());
        if (postgres || zone.isEmpty()) {
            return zone.orElse(utc);
        }
        if (sourceZone.isPresent()
                && !sourceZone.get().getRules().equals(zone.get().getRules())) {
            keys.refuse(
                    SOURCE_ZONE_KEY,
                    "differs from " + ZONE_KEY + ", which asks for DATETIME digits to be shifted."
                            + " Lockstep keeps them. Remove this key, and resync the tables that hold shifted values.");
        } else if (altinity && !zone.get().getRules().equals(utc.getRules())) {
            keys.warn(
                    ZONE_KEY,
                    "is not UTC, so older versions of Altinity's connector shifted DATETIME digits."
                            + " Lockstep keeps them: run verify to find shifted rows.");
        }
        return zone.get();
    }

    private BinaryForm binaryForm() {
        BinaryForm ofBytes = keys.flag("persist.raw.bytes", !altinity) ? BinaryForm.RAW : BinaryForm.HEX;
        return keys.parsed(
                        "binary.handling.mode",
                        Format.oneOf(Map.of("bytes", ofBytes, "hex", BinaryForm.HEX, "base64", BinaryForm.BASE64)))
                .orElse(ofBytes);
    }

    private Policies policies() {
        Policies defaults = Policies.DEFAULT;
        OnUnfitValue onUnfit = keys.parsed("clamp.out.of.range", Format.FLAG)
                .map(clamp -> clamp ? OnUnfitValue.NEAREST : OnUnfitValue.HALT)
                .orElse(defaults.onUnfitValue());
        List<Pattern> ignoredDdl =
                keys.parsed("ignore.ddl.regex", Format.STATEMENT_PATTERNS).orElse(List.of());
        boolean noDdl = keys.flag("disable.ddl", false);
        if (noDdl) {
            keys.warn(
                    "disable.ddl",
                    "keeps dropped and truncated tables, but columns still follow the source, or rows would lose"
                            + " values. Put the unwanted ones in column.exclude.list.");
        }
        return new Policies(
                keys.parsed("on.unfit.value", Format.choice(OnUnfitValue.class)).orElse(onUnfit),
                keys.parsed("on.log.gap", Format.choice(OnLogGap.class)).orElse(defaults.onLogGap()),
                keys.parsed("snapshot.mode", FIRST_COPY).orElse(defaults.firstCopy()),
                ignoredDdl,
                keys.parsed("trash.retention", Format.DURATION).orElse(defaults.trashRetention()),
                keys.flag("skip_replica_start", defaults.startPaused()),
                keys.flag("ignore_delete", defaults.ignoreDeletes()),
                keys.flag("disable.drop.truncate", defaults.ignoreDropAndTruncate()) || noDdl);
    }

    private Tuning tuning() {
        Tuning defaults = Tuning.forCores(Runtime.getRuntime().availableProcessors());
        long buffer = keys.parsed("buffer.max.bytes", Format.bytes(64)).orElse(defaults.bufferBytes());
        long chunk = keys.parsed("insert.max.bytes", Format.bytes(1)).orElse((long) defaults.chunkBytes());
        return new Tuning(
                keys.number("insert.max.rows", 1, Integer.MAX_VALUE, defaults.chunkRows()),
                (int) Math.min(chunk, buffer),
                buffer,
                keys.parsed("row.max.bytes", Format.bytes(1))
                        .map(Long::intValue)
                        .orElse(defaults.rowBytes()),
                keys.number("insert.threads", 1, MAX_THREADS, defaults.insertThreads()),
                keys.number("copy.threads", 1, MAX_THREADS, defaults.copyThreads()),
                keys.flag("stream.parallel", defaults.parallelStream()),
                keys.number("copy.rows.per.second", 0, Integer.MAX_VALUE, 0));
    }

    private VerifySettings verification() {
        Optional<Duration> interval = keys.parsed("verify.interval", Format.DURATION);
        boolean repair = keys.flag("verify.repair", false);
        if (repair && interval.isEmpty()) {
            keys.warn("verify.repair", "has no effect without verify.interval.");
        }
        return new VerifySettings(interval.orElse(null), repair);
    }

    private ConsistentSettings consistent(ClickHouseSettings clickHouse, @Nullable HistorySettings history) {
        String key = "consistent.tables";
        List<Pattern> tables = keys.parsed(key, Format.NAME_PATTERNS).orElse(List.of());
        Optional<Duration> interval = keys.parsed("consistent.interval", Format.SHORT_DURATION);
        if (tables.isEmpty()) {
            interval.ifPresent(unused -> keys.warn("consistent.interval", "has no effect without " + key + "."));
        } else if (history != null) {
            keys.refuse(
                    key,
                    "does not work in history mode, whose tables hold every version of a row. Remove it, or run a second pipeline without history for the views.");
        } else if (clickHouse.cluster() != null || clickHouse.shards() != null) {
            keys.refuse(
                    key,
                    "needs a single ClickHouse server, since a cut is made of one server's files. Remove it, or replicate without "
                            + (clickHouse.shards() == null ? "clickhouse.cluster" : ClickHouseKeys.SHARDS_KEY) + ".");
        }
        return new ConsistentSettings(tables, interval.orElse(Duration.ofSeconds(1)));
    }

    private @Nullable HistorySettings history() {
        HistorySettings history = new HistorySettings(
                keys.text("replication.history.database.name").orElse("binlog_history"),
                keys.text("replication.history.table.name").orElse("history"),
                keys.number("replication.history.ttl", 1, MAX_HISTORY_DAYS, 30),
                keys.flag("replication.history.replication_log_only", false));
        return keys.flag("replication.history.enable", false) ? history : null;
    }
}
