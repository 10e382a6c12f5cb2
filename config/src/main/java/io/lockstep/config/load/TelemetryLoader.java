package io.lockstep.config.load;

import io.lockstep.config.TelemetryConfig;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the configuration of the {@code telemetry} command. A file may also hold a pipeline's, which is passed over. */
public final class TelemetryLoader {
    private final ConfigProblems problems = new ConfigProblems();
    private final Map<String, String> environment;
    private final String subject;
    private final Path folder;
    private final List<ConfigEntry> entries;

    /** @param file null if the environment holds all of it */
    public TelemetryLoader(@Nullable Path file, Map<String, String> environment) {
        this.environment = environment;
        this.subject = "The configuration in " + (file == null ? "the environment" : file);
        this.folder = file == null ? Path.of("") : file.resolveSibling("");
        this.entries = file == null ? ConfigLoader.keysAmong(environment) : YamlFile.read(file, problems);
        if (entries.isEmpty()) {
            problems.refuseIfUnusable(subject);
        }
    }

    public TelemetryConfig load() {
        ConfigKeys keys = keys(problems);
        TelemetryConfig read = new TelemetryKeys(keys).read();
        keys.passOver(pipelineKeys());
        new UnknownKeys(keys, problems).report(environment);
        problems.refuseIfUnusable(subject);
        return new TelemetryConfig(
                read.listening(),
                read.routing(),
                read.clickHouse(),
                read.source(),
                read.sampleInterval(),
                read.export(),
                read.service(),
                problems.warnings());
    }

    /** Whether any key is telemetry's alone. */
    public boolean mentionsTelemetry() {
        return entries.stream().map(ConfigEntry::key).anyMatch(TelemetryKeys.OWN.asMatchPredicate())
                || environment.keySet().stream().anyMatch(name -> name.startsWith(ConfigKeys.variableOf("telemetry.")));
    }

    /** Whether any key is a pipeline's alone. */
    public boolean mentionsPipeline() {
        ConfigKeys shared = keys(new ConfigProblems());
        new TelemetryKeys(shared).read();
        return pipelineKeys().stream()
                .filter(key -> !shared.asked().contains(key))
                .anyMatch(key -> shared.verbatim(key).isPresent());
    }

    private Set<String> pipelineKeys() {
        ConfigKeys keys = keys(new ConfigProblems());
        new TakeoverKeys(keys)
                .read(new PipelineKeys(keys, false).read(selector -> {}).clickHouse());
        Stream<String> inherited = entries.stream().map(ConfigEntry::key).filter(key -> InheritedKey.of(key)
                .isPresent());
        return Stream.concat(keys.asked().stream(), inherited).collect(Collectors.toSet());
    }

    private ConfigKeys keys(ConfigProblems reported) {
        return new ConfigKeys(entries, new Interpolator(environment, folder, reported));
    }
}
