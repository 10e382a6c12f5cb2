package io.lockstep.source.mysql;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.Policies;
import io.lockstep.config.Settings;
import io.lockstep.model.Finding;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.source.Feed;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Monitor;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.Start;
import io.lockstep.source.common.Primary;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A MySQL server, followed through its binary log. */
public final class MySqlSource implements Source {
    private static final Logger LOG = LoggerFactory.getLogger(MySqlSource.class);

    private final Settings settings;
    private final Primary primary;
    private final Set<Finding> logged = ConcurrentHashMap.newKeySet();
    /** Some gaps show only when the log is read, so the next feed is told. */
    private final AtomicReference<@Nullable String> gapAhead = new AtomicReference<>();

    public MySqlSource(Settings settings) {
        this.settings = settings;
        this.primary = new Primary(settings.source(), Role::rank);
    }

    @Override
    public List<Finding> check() {
        try (Upstream upstream = Upstream.connect(settings, primary.find())) {
            return Preflight.run(upstream);
        }
    }

    @Override
    public List<TableSurvey> survey() {
        try (Upstream upstream = Upstream.connect(settings, primary.find())) {
            return Survey.run(upstream);
        }
    }

    @Override
    public Optional<Lease> tryLock() {
        return NamedLock.tryLock(primary.find(), settings.name());
    }

    @Override
    public Feed open(Start start) {
        Upstream upstream = Upstream.connect(settings, primary.find());
        try {
            requireSuitable(upstream);
            Opening opening = opening(upstream, start);
            boolean skipDdl = start instanceof Start.Resume resume && resume.skipDdl();
            return new MySqlFeed(settings, primary, upstream, opening, skipDdl, gapAhead::set);
        } catch (RuntimeException e) {
            upstream.close();
            throw e;
        }
    }

    private void requireSuitable(Upstream upstream) {
        List<Finding> findings = Preflight.run(upstream);
        String errors = findings.stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .map(Finding::toString)
                .collect(joining("\n"));
        if (!errors.isEmpty()) {
            throw new Problem.Refusal(errors);
        }
        findings.stream().filter(logged::add).forEach(finding -> LOG.warn("{}", finding));
    }

    private Opening opening(Upstream upstream, Start start) {
        if (start instanceof Start.Resume resume) {
            return reach(
                    upstream, resume.position(), resume.notes(), at -> Opening.resumed(upstream, at, resume.notes()));
        }
        if (start instanceof Start.Elsewhere other) {
            return reach(upstream, other.position(), other.notes(), at -> Opening.elsewhere(upstream, at, other));
        }
        return Opening.atEnd(upstream, Map.of(), null);
    }

    private Opening reach(
            Upstream upstream, Position saved, Map<String, String> notes, Function<LogPosition, Opening> there) {
        LogPosition wanted = LogPosition.load(saved.fields());
        String found = gapAhead.getAndSet(null);
        Binlogs.Reach reach = found != null
                ? new Binlogs.Reach.Lost(found + " since " + wanted)
                : upstream.binlogs().reach(wanted);
        if (reach instanceof Binlogs.Reach.Forked forked) {
            return Opening.forked(upstream, forked.position(), notes, forked.fork());
        }
        if (reach instanceof Binlogs.Reach.Found reached) {
            return there.apply(reached.position());
        }
        String reason = ((Binlogs.Reach.Lost) reach).reason();
        String gap = "Changes on " + upstream.server() + " can no longer be read: " + reason + ".";
        if (settings.policies().onLogGap() == Policies.OnLogGap.HALT) {
            throw new Problem.Halt(gap + " Set on.log.gap to copy, which copies every table again.");
        }
        return Opening.atEnd(upstream, notes, gap);
    }

    @Override
    public Jump locate(Map<String, String> request, @Nullable Position current) {
        LogPosition wanted = LogPosition.load(request);
        try (Upstream upstream = Upstream.connect(settings, primary.find())) {
            LogPosition found = upstream.binlogs().locate(wanted);
            return new Jump(
                    found.save(),
                    current != null && !LogPosition.load(current.fields()).covers(found));
        }
    }

    /** Lockstep creates nothing on MySQL. */
    @Override
    public List<String> teardown(Map<String, String> notes) {
        return List.of();
    }

    @Override
    public SourceIdentity identify() {
        try (Upstream upstream = Upstream.connect(settings, primary.find())) {
            try {
                return upstream.identity();
            } catch (Problem.Refusal lacking) {
                // The preflight says all that is amiss, with the fixes.
                requireSuitable(upstream);
                throw lacking;
            }
        }
    }

    @Override
    public Set<String> idsIn(Position position) {
        return Upstream.ids(LogPosition.load(position.fields()));
    }

    /** MySQL frees its log by age, whoever reads it. */
    @Override
    public Monitor monitor() {
        return OptionalLong::empty;
    }
}
