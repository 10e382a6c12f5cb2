package io.lockstep.daemon.altinity;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.lockstep.config.SourceSettings;
import io.lockstep.config.Takeover;
import io.lockstep.daemon.http.Json;
import io.lockstep.engine.lifecycle.Predecessor;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.model.source.StreamStart;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds where Altinity's connector stopped, from its offset and schema history stores. It never writes to them. */
public record OffsetImporter(Takeover takeover, SourceSettings.Kind source) implements Predecessor {
    private static final Logger LOG = LoggerFactory.getLogger(OffsetImporter.class);

    /** A table looks the same before and after two names are swapped. */
    private static final Pattern RENAMING =
            Pattern.compile("\\bRENAME\\b|\\bALTER\\b.*\\bCHANGE\\b", Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    /** What a first start would do, with a sentence that says so. */
    public record ImportPreview(Optional<Handover> handover, String summary, List<Finding> findings) {}

    private record HistoryRecord(DebeziumOffset offset, StreamStart.LoggedDdl statement) {}

    @Override
    public Optional<Handover> handover() {
        ImportPreview preview = preview();
        preview.findings().forEach(finding -> LOG.warn("{}", finding));
        LOG.info("{}", preview.summary());
        return preview.handover();
    }

    public ImportPreview preview() {
        List<Finding> findings = new ArrayList<>();
        Optional<Handover> handover = offset(findings).map(offset -> handover(offset, findings));
        String summary = handover.map(found -> "Taking over from Altinity's connector at " + found.position()
                        + (found.copied() ? "; the tables that it filled are kept." : "; every table is copied again."))
                .orElse("Altinity's connector left no position in " + DebeziumStores.describe(takeover.offsets())
                        + ", so this is a first start.");
        return new ImportPreview(handover, summary, List.copyOf(findings));
    }

    private Optional<DebeziumOffset> offset(List<Finding> findings) {
        String store = DebeziumStores.describe(takeover.offsets());
        Map<String, String> offsets = new TreeMap<>(DebeziumStores.offsets(takeover.offsets()));
        offsets.values().removeIf(value -> value.isEmpty() || value.equals("null"));
        List<String> keys = offsets.keySet().stream().filter(this::isOurs).toList();
        if (keys.size() > 1) {
            throw new Problem.Refusal(store + " holds the offsets of several connectors: " + keys
                    + ". Set name to the one to take over.");
        }
        if (keys.isEmpty() && !offsets.isEmpty()) {
            findings.add(Finding.warning(
                    store + " holds no offset for this name and topic.prefix, only for " + offsets.keySet() + ".",
                    "To take over one of those, give its name and topic.prefix before the first start."));
        }
        return keys.stream().findFirst().map(key -> {
            DebeziumOffset offset = new DebeziumOffset(parse(requireNonNull(offsets.get(key))));
            if (offset.position(source).fields().isEmpty()) {
                throw new Problem.Refusal("The offset under " + key + " in " + store
                        + " is no position of this source: " + offsets.get(key)
                        + ". Check connector.class, or choose another name to copy every table again.");
            }
            return offset;
        });
    }

    private boolean isOurs(String text) {
        JsonNode key = parse(text);
        return (takeover.name() == null || key.path(0).asText().equals(takeover.name()))
                && key.path(1).path("server").asText().equals(takeover.topicPrefix());
    }

    private Handover handover(DebeziumOffset offset, List<Finding> findings) {
        if (!offset.copied()) {
            findings.add(Finding.warning(
                    "Altinity's connector had not finished its snapshot, so every table is copied again.",
                    "None is needed. To spare the copy, let it finish and write one change first."));
        }
        if (source != SourceSettings.Kind.MYSQL || !offset.copied()) {
            return new Handover(offset.position(source), List.of(), offset.copied());
        }
        List<HistoryRecord> history = history(findings);
        List<StreamStart.LoggedDdl> applied = new ArrayList<>();
        List<StreamStart.LoggedDdl> replayed = new ArrayList<>();
        for (HistoryRecord record : history) {
            boolean replays = !offset.isJustAfter(record.offset()) && offset.replays(record.offset());
            (replays ? replayed : applied).add(record.statement());
        }
        Optional<String> inDoubt = replayed.stream()
                .map(StreamStart.LoggedDdl::ddl)
                .filter(RENAMING.asPredicate())
                .findFirst();
        inDoubt.ifPresent(ddl -> findings.add(Finding.warning(
                "Altinity's connector may or may not have applied '" + ddl + "', so every table is copied again.",
                "None is needed. To spare the copy, run it until its offset has passed that statement.")));
        boolean afterDdl = history.stream().map(HistoryRecord::offset).anyMatch(offset::isJustAfter);
        return new Handover(
                afterDdl ? offset.only("file", "pos") : offset.position(source), applied, inDoubt.isEmpty());
    }

    /** All of it or nothing: a history with a gap would give wrong table schemas. */
    private List<HistoryRecord> history(List<Finding> findings) {
        List<HistoryRecord> history = new ArrayList<>();
        AtomicBoolean damaged = new AtomicBoolean();
        DebeziumStores.history(takeover.history(), text -> {
            JsonNode record = parse(text);
            if (!record.has("position")) {
                damaged.set(true);
            } else if (record.path("source").path("server").asText().equals(takeover.topicPrefix())) {
                history.add(new HistoryRecord(
                        new DebeziumOffset(record.path("position")),
                        new StreamStart.LoggedDdl(
                                record.path("databaseName").asText(""),
                                record.path("ddl").asText(""))));
            }
        });
        if (damaged.get() || history.isEmpty()) {
            findings.add(Finding.warning(
                    "The schema history in " + DebeziumStores.describe(takeover.history()) + " is "
                            + (damaged.get() ? "damaged" : "empty")
                            + ", so a table that has had DDL since the offset is copied again.",
                    "None is needed."));
            return List.of();
        }
        return history;
    }

    /** Kafka's JSON converter may have wrapped the value. What is not JSON is missing. */
    private static JsonNode parse(String text) {
        try {
            JsonNode value = Json.MAPPER.readTree(text);
            return value.has("payload") ? value.path("payload") : value;
        } catch (JsonProcessingException malformed) {
            return MissingNode.getInstance();
        }
    }
}
