package io.lockstep.source.mysql;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.Policies;
import io.lockstep.config.Settings;
import io.lockstep.model.Finding;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.SourceMonitor;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.common.SessionLock;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.server.BinlogFiles;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.MySqlInstance;
import io.lockstep.source.mysql.server.ReplicationRole;
import io.lockstep.source.mysql.stream.BinlogStart;
import io.lockstep.source.mysql.stream.MySqlChangeStream;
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
    private final PrimaryFinder primary;
    private final Set<Finding> logged = ConcurrentHashMap.newKeySet();
    /** Some gaps show only when the log is read, so the next feed is told. */
    private final AtomicReference<@Nullable String> gapAhead = new AtomicReference<>();

    public MySqlSource(Settings settings) {
        this.settings = settings;
        this.primary = new PrimaryFinder(settings.source(), ReplicationRole::rank);
    }

    @Override
    public List<Finding> check() {
        try (MySqlInstance upstream = MySqlInstance.connect(settings, primary.find())) {
            return MySqlPreflight.run(upstream);
        }
    }

    @Override
    public List<TableSurvey> survey() {
        try (MySqlInstance upstream = MySqlInstance.connect(settings, primary.find())) {
            return MySqlSurvey.run(upstream);
        }
    }

    @Override
    public Optional<Lease> tryLock() {
        return SessionLock.tryLock(new MySqlConnections(primary.find()), settings.name());
    }

    @Override
    public ChangeStream open(StreamStart start) {
        MySqlInstance upstream = MySqlInstance.connect(settings, primary.find());
        try {
            requireSuitable(upstream);
            BinlogStart opening = opening(upstream, start);
            boolean skipDdl = start instanceof StreamStart.Resume resume && resume.skipDdl();
            return new MySqlChangeStream(settings, primary, upstream, opening, skipDdl, gapAhead::set);
        } catch (RuntimeException e) {
            upstream.close();
            throw e;
        }
    }

    private void requireSuitable(MySqlInstance upstream) {
        List<Finding> findings = MySqlPreflight.run(upstream);
        String errors = findings.stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .map(Finding::toString)
                .collect(joining("\n"));
        if (!errors.isEmpty()) {
            throw new Problem.Refusal(errors);
        }
        findings.stream().filter(logged::add).forEach(finding -> LOG.warn("{}", finding));
    }

    private BinlogStart opening(MySqlInstance upstream, StreamStart start) {
        if (start instanceof StreamStart.Resume resume) {
            return reach(
                    upstream,
                    resume.position(),
                    resume.sourceState(),
                    at -> BinlogStart.resumed(upstream, at, resume.sourceState()));
        }
        if (start instanceof StreamStart.Elsewhere other) {
            return reach(
                    upstream, other.position(), other.sourceState(), at -> BinlogStart.elsewhere(upstream, at, other));
        }
        return BinlogStart.atEnd(upstream, Map.of(), null);
    }

    private BinlogStart reach(
            MySqlInstance upstream,
            Position saved,
            Map<String, String> notes,
            Function<BinlogPosition, BinlogStart> there) {
        BinlogPosition wanted = BinlogPosition.load(saved.fields());
        String found = gapAhead.getAndSet(null);
        BinlogFiles.Resumption reach = found != null
                ? new BinlogFiles.Resumption.Lost(found + " since " + wanted)
                : upstream.binlogs().resumeFrom(wanted);
        if (reach instanceof BinlogFiles.Resumption.Forked forked) {
            return BinlogStart.forked(upstream, forked.position(), notes, forked.fork());
        }
        if (reach instanceof BinlogFiles.Resumption.Found reached) {
            return there.apply(reached.position());
        }
        String reason = ((BinlogFiles.Resumption.Lost) reach).reason();
        String gap = "Changes on " + upstream.server() + " can no longer be read: " + reason + ".";
        if (settings.policies().onLogGap() == Policies.OnLogGap.HALT) {
            throw new Problem.Halt(gap + " Set on.log.gap to copy, which copies every table again.");
        }
        return BinlogStart.atEnd(upstream, notes, gap);
    }

    @Override
    public Jump locate(Map<String, String> request, @Nullable Position current) {
        BinlogPosition wanted = BinlogPosition.load(request);
        try (MySqlInstance upstream = MySqlInstance.connect(settings, primary.find())) {
            BinlogPosition found = upstream.binlogs().locate(wanted);
            return new Jump(
                    found.save(),
                    current != null && !BinlogPosition.load(current.fields()).covers(found));
        }
    }

    /** Lockstep creates nothing on MySQL. */
    @Override
    public List<String> teardown(Map<String, String> notes) {
        return List.of();
    }

    @Override
    public SourceIdentity identify() {
        try (MySqlInstance upstream = MySqlInstance.connect(settings, primary.find())) {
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
        return BinlogPosition.load(position.fields()).serverUuids();
    }

    /** MySQL frees its log by age, whoever reads it. */
    @Override
    public SourceMonitor monitor() {
        return OptionalLong::empty;
    }
}
