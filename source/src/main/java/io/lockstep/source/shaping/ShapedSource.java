package io.lockstep.source.shaping;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.Settings;
import io.lockstep.config.filter.TableFilter;
import io.lockstep.config.shaping.ShapingRules;
import io.lockstep.model.Finding;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.SourceMonitor;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.common.ErrorPolicy;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A source with its tables shaped. The engine sees no clear value, and no row that fails its table's filter. */
public final class ShapedSource implements Source {
    private final Settings settings;
    private final ShapeableSource source;
    private final Map<String, String> savedState;
    private volatile boolean opened;

    private ShapedSource(Settings settings, ShapeableSource source, Map<String, String> savedState) {
        this.savedState = savedState;
        this.settings = settings;
        this.source = source;
    }

    /** The source that {@code factory} makes, which is shaped only if the settings ask for that.
     *
     * @param savedState the source state, if it is at hand, by which a check or a survey follows earlier renames
     */
    public static Source of(
            Settings settings, Map<String, String> savedState, Function<Settings, ShapeableSource> factory) {
        ShapingRules rules = settings.shaping();
        if (!rules.configured() && settings.filter().columns().include().isEmpty()) {
            return factory.apply(settings);
        }
        TableFilter filter = settings.filter().forShaping((table, column) -> rules.condition(table)
                .filter(condition -> condition.mentions(column))
                .isPresent());
        return new ShapedSource(settings, factory.apply(settings.withFilter(filter)), savedState);
    }

    @Override
    public List<Finding> check() {
        List<Finding> findings = new ArrayList<>(source.check());
        for (TableShape shape : shapes(source.survey(), savedState).all()) {
            problem(shape).ifPresent(problem -> findings.add(Finding.error(problem, "Do that before the start.")));
        }
        return findings;
    }

    @Override
    public List<TableSurvey> survey() {
        List<TableSurvey> surveys = source.survey();
        ShapedTables tables = shapes(surveys, savedState);
        List<TableSurvey> shaped = new ArrayList<>();
        for (TableSurvey survey : surveys) {
            TableShape shape = tables.get(survey.schema().id());
            tables.delivered(survey.schema().id())
                    .ifPresent(schema -> shaped.add(new TableSurvey(
                            schema,
                            survey.rows(),
                            survey.bytes(),
                            Stream.concat(survey.remarks().stream(), remarks(shape, schema))
                                    .distinct()
                                    .toList())));
        }
        return shaped;
    }

    /** Only names may be shaped, since no stream keeps track of the rest. */
    @Override
    public Reading read() {
        Reading reading = source.read();
        ShapedTables tables = new ShapedTables(settings, new Lineages(savedState));
        tables.begin(reading.tables());
        for (TableSchema table : reading.tables()) {
            if (tables.delivered(table.id())
                    .filter(shaped ->
                            !shaped.shaping().hidesAny() && shaped.names().equals(table.names()))
                    .isEmpty()) {
                reading.end().run();
                throw new Problem.Refusal(
                        "Only a running pipeline can read " + table.id() + " with a mask, a where key or"
                                + " column.include.list. Use column.exclude.list and --where instead.");
            }
        }
        return reading;
    }

    private static Stream<String> remarks(TableShape shape, TableSchema schema) {
        Stream<String> filter = shape.filter().filter(RowFilter::partial).stream()
                .map(partial -> "only the source can evaluate its filter, so "
                        + (schema.keyless() ? "a change copies all of it again" : "changed rows are read again"));
        return Stream.concat(
                filter,
                schema.foreignKeys().stream()
                        .filter(key -> !key.exact())
                        .map(key -> "a cascade from " + key.parent() + " copies all of it again"));
    }

    /** A start refuses new shaping that cannot be held to. Where the source has broken it since, only that table stops. */
    @Override
    public ChangeStream open(StreamStart start) {
        Lineages lineages = new Lineages(start.sourceState());
        if (!opened) {
            String problems = shapes(source.survey(), start.sourceState()).all().stream()
                    .filter(shape -> !shape.lineage()
                            .applied()
                            .equals(lineages.of(shape.source().id()).applied()))
                    .flatMap(shape -> problem(shape).stream())
                    .collect(joining("\n"));
            if (!problems.isEmpty()) {
                throw new Problem.Refusal(problems);
            }
            opened = true;
        }
        return new ShapedStream(source, source.open(unshaped(start)), settings, lineages);
    }

    private static StreamStart unshaped(StreamStart start) {
        Map<String, String> state = Lineages.others(start.sourceState());
        if (start instanceof StreamStart.Resume resume) {
            return new StreamStart.Resume(resume.position(), state, resume.skipDdl());
        }
        return start instanceof StreamStart.Elsewhere elsewhere
                ? new StreamStart.Elsewhere(elsewhere.position(), state, elsewhere.history())
                : start;
    }

    private ShapedTables shapes(List<TableSurvey> surveys, Map<String, String> sourceState) {
        ShapedTables tables = new ShapedTables(settings, new Lineages(sourceState));
        tables.begin(surveys.stream().map(TableSurvey::schema).toList());
        return tables;
    }

    private Optional<String> problem(TableShape shape) {
        if (!shape.visible() || shape.problem().isPresent()) {
            return shape.problem().filter(any -> shape.visible());
        }
        try {
            shape.filter()
                    .ifPresent(filter -> source.tryCondition(shape.source().id(), filter.sql()));
            return Optional.empty();
        } catch (Problem failure) {
            if (failure.getCause() instanceof SQLException error && !ErrorPolicy.isConnectionError(error)) {
                return Optional.of(shape.unusableCondition("is not accepted by the source: "
                        + String.valueOf(error.getMessage()).lines().findFirst().orElse("") + "."));
            }
            throw failure;
        }
    }

    @Override
    public SourceIdentity identify() {
        return source.identify();
    }

    @Override
    public Set<String> idsIn(Position position) {
        return source.idsIn(position);
    }

    @Override
    public SourceMonitor monitor() {
        return source.monitor();
    }

    @Override
    public Optional<Lease> tryLock() {
        return source.tryLock();
    }

    @Override
    public Jump locate(Map<String, String> request, @Nullable Position current) {
        return source.locate(request, current);
    }

    @Override
    public List<String> teardown(Map<String, String> sourceState) {
        return source.teardown(Lineages.others(sourceState));
    }
}
