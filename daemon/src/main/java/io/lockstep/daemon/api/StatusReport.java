package io.lockstep.daemon.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.lockstep.config.Config;
import io.lockstep.daemon.http.Json;
import io.lockstep.daemon.service.PipelineService;
import io.lockstep.engine.status.Status;
import io.lockstep.model.Position;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A {@link Status} as the API gives it. These names are public: the page, the commands and users' scripts read them. */
public record StatusReport(
        String name,
        String state,
        String at,
        @Nullable Double lagSeconds,
        @Nullable Map<String, String> position,
        @Nullable String positionText,
        @Nullable Long retainedLogBytes,
        @Nullable String lastError,
        @Nullable String lastErrorAt,
        boolean canSkipDdl,
        List<String> warnings,
        Status.Counts counts,
        List<TableEntry> tables,
        List<EventEntry> events,
        @Nullable ViewsEntry consistentViews) {
    public record TableEntry(
            String name,
            String replica,
            String state,
            @Nullable Double lagSeconds,
            @Nullable String error,
            long rows,
            @Nullable Long storedRows,
            @Nullable String lastChangeAt,
            long errors,
            @JsonProperty("debts") List<BackfillEntry> backfills,
            @Nullable VerificationEntry lastVerification) {}

    public record BackfillEntry(
            String reason, @JsonProperty("paying") boolean running, long rowsDone, long rowsEstimated) {}

    public record VerificationEntry(String at, long rows, long differences, long undecided) {}

    public record ViewsEntry(
            @Nullable Double lagSeconds, @Nullable String waitingFor) {}

    public record EventEntry(String at, String kind, String text) {}

    static StatusReport of(PipelineService pipeline) {
        Status status = pipeline.replicator().status();
        Config config = pipeline.config();
        boolean tablesKnown = !status.tables().isEmpty() || status.state() == Status.State.STREAMING;
        return of(
                config.settings().name(),
                status,
                tablesKnown
                        ? config.unmatched(status.tables().stream()
                                .collect(Collectors.toMap(Status.TableStatus::source, Status.TableStatus::columns)))
                        : List.of());
    }

    static StatusReport of(String name, Status status, List<String> warnings) {
        Position position = status.position();
        return new StatusReport(
                name,
                Json.word(status.state()),
                Instant.now().toString(),
                lagSeconds(status),
                position == null ? null : new TreeMap<>(position.fields()),
                position == null ? null : positionText(position.fields()),
                status.retainedLogBytes(),
                status.error(),
                Objects.toString(status.errorSince(), null),
                status.haltedOnDdl(),
                Stream.concat(warnings.stream(), status.warnings().stream()).toList(),
                status.counts(),
                status.tables().stream()
                        .map(table -> table(table, status))
                        .sorted(Comparator.comparing(TableEntry::name))
                        .toList(),
                status.events().stream()
                        .map(event -> new EventEntry(event.at().toString(), Json.word(event.kind()), event.text()))
                        .toList(),
                views(status));
    }

    static @Nullable ViewsEntry views(Status status) {
        Status.Views views = status.views();
        if (views == null) {
            return null;
        }
        String stopped = "the pipeline, which is " + Json.word(status.state());
        return new ViewsEntry(seconds(views.lag()), isRunning(status.state()) ? views.waitingFor() : stopped);
    }

    static boolean isRunning(Status.State state) {
        return state == Status.State.STREAMING || state == Status.State.COPYING;
    }

    static @Nullable Double lagSeconds(Status status) {
        return seconds(status.lag());
    }

    static @Nullable Double lagSeconds(Status status, Status.TableStatus table) {
        return seconds(status.lagOf(table, Instant.now()));
    }

    /** As the source's own tools write it. The other fields serve only to recognise a failover or a restore. */
    private static String positionText(Map<String, String> fields) {
        List<String> parts = new ArrayList<>();
        if (fields.containsKey("lsn")) {
            parts.add("LSN " + fields.get("lsn"));
        }
        if (fields.containsKey("file")) {
            parts.add(fields.get("file") + ":" + fields.get("pos"));
        }
        if (!fields.getOrDefault("gtids", "").isEmpty()) {
            parts.add("GTID " + fields.get("gtids"));
        }
        return parts.isEmpty() ? "the start of the log" : String.join(", ", parts);
    }

    private static @Nullable Double seconds(@Nullable Duration lag) {
        return lag == null ? null : lag.toMillis() / 1000.0;
    }

    private static TableEntry table(Status.TableStatus table, Status pipeline) {
        Status.Activity activity = table.activity();
        Status.Verified last = table.verified();
        List<BackfillEntry> backfills = table.backfills().stream()
                .map(each -> new BackfillEntry(each.reason(), each.running(), each.rowsDone(), each.rowsEstimated()))
                .toList();
        return new TableEntry(
                table.source().toString(),
                table.replica().toString(),
                isRunning(pipeline.state()) ? state(table, backfills) : Json.word(pipeline.state()),
                lagSeconds(pipeline, table),
                table.setAside() == null ? null : table.setAside().message(),
                activity.writtenRows(),
                activity.storedRows(),
                Objects.toString(activity.changedAt(), null),
                activity.errors(),
                backfills,
                last == null
                        ? null
                        : new VerificationEntry(
                                last.at().toString(), last.rows(), last.differences(), last.undecided()));
    }

    private static String state(Status.TableStatus table, List<BackfillEntry> backfills) {
        if (table.setAside() != null) {
            return "set_aside";
        } else if (backfills.isEmpty()) {
            return "streaming";
        }
        return backfills.stream().anyMatch(BackfillEntry::running) ? "copying" : "waiting";
    }
}
