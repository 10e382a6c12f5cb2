package io.lockstep.source.common;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/** Finds the one of several hosts that takes writes. Safe from any thread. */
public final class PrimaryFinder {
    /** Once one has answered, a host that is down is not waited out. */
    private static final Duration STRAGGLERS = Duration.ofSeconds(1);

    /** A former primary may be up and take writes. Its successor gets this long to come back from a restart. */
    private static final long GRACE_NANOS = Duration.ofMinutes(1).toNanos();

    private static final long RECHECK_SECONDS = 5;
    private static final int GENERATION_SHIFT = 48;

    private final SourceSettings hosts;
    private final Function<SourceSettings, OptionalLong> rank;
    private long generation;
    private long seenAt;

    /** @param rank is empty for a host that is no primary; see {@link #rank(long, long)} */
    public PrimaryFinder(SourceSettings hosts, Function<SourceSettings, OptionalLong> rank) {
        this.hosts = hosts;
        this.rank = rank;
    }

    /** Of several primaries, the one of the highest generation was promoted last. */
    public static long rank(long generation, long progress) {
        return (generation << GENERATION_SHIFT) + progress;
    }

    /** The settings for one host. A lone host is taken as it is, primary or not. */
    public SourceSettings find() {
        if (hosts.addresses().size() == 1) {
            return hosts;
        }
        ExecutorService probes = Executors.newCachedThreadPool(Threads.named("probe"));
        try {
            CompletableFuture<Void> found = new CompletableFuture<>();
            Map<SourceSettings, CompletableFuture<OptionalLong>> answers = new LinkedHashMap<>();
            hosts.addresses().stream()
                    .map(hosts::at)
                    .forEach(host -> answers.put(
                            host,
                            CompletableFuture.supplyAsync(() -> rank.apply(host), probes)
                                    .thenApply(answer -> {
                                        answer.ifPresent(any -> found.complete(null));
                                        return answer;
                                    })));
            CompletableFuture<?> all = CompletableFuture.allOf(answers.values().toArray(CompletableFuture<?>[]::new))
                    .handle((done, failure) -> true);
            Threads.await(CompletableFuture.anyOf(found, all));
            Threads.finishes(all, STRAGGLERS);
            return best(answers);
        } finally {
            probes.shutdownNow();
        }
    }

    /** Tells when the primary is another than the one in use, which may well stay up. The caller shuts the result down. */
    @SuppressWarnings("FutureReturnValueIgnored") // It ends with its executor.
    public ExecutorService watch(SourceSettings inUse, Consumer<Problem> moved) {
        ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor(Threads.named("primary"));
        if (hosts.addresses().size() > 1) {
            clock.scheduleWithFixedDelay(
                    () -> recheck(inUse, moved), RECHECK_SECONDS, RECHECK_SECONDS, TimeUnit.SECONDS);
        }
        return clock;
    }

    private void recheck(SourceSettings inUse, Consumer<Problem> moved) {
        try {
            SourceSettings primary = find();
            // The one in use may only have been slow to answer.
            if (!primary.equals(inUse)
                    && rank.apply(inUse).orElse(-1) < rank.apply(primary).orElse(-1)) {
                moved.accept(new Problem.Outage(primary + " is the primary now, in place of " + inUse + ".", null));
            }
        } catch (Problem noPrimaryYet) {
            // What is wrong with the one in use shows on its own connections.
        }
    }

    private SourceSettings best(Map<SourceSettings, CompletableFuture<OptionalLong>> answers) {
        NavigableMap<Long, SourceSettings> primaries = new TreeMap<>();
        List<String> excuses = new ArrayList<>();
        List<Problem> failures = new ArrayList<>();
        answers.forEach((host, answer) -> {
            try {
                if (!answer.isDone()) {
                    throw new Problem.Outage(host + " does not answer.", null);
                }
                Threads.await(answer)
                        .ifPresentOrElse(
                                found -> primaries.putIfAbsent(found, host),
                                () -> excuses.add(host + " takes no writes."));
            } catch (Problem failure) {
                excuses.add(String.valueOf(failure.getMessage()));
                failures.add(failure);
            }
        });
        if (!primaries.isEmpty() && accepts(primaries.lastKey() >> GENERATION_SHIFT, failures.isEmpty())) {
            return primaries.lastEntry().getValue();
        }
        boolean allRefuse =
                failures.size() == answers.size() && failures.stream().noneMatch(Problem.Outage.class::isInstance);
        throw allRefuse
                ? failures.get(0)
                : new Problem.Outage("None of " + hosts + " is the primary now. " + String.join(" ", excuses), null);
    }

    private synchronized boolean accepts(long found, boolean allAnswered) {
        if (found < generation && !allAnswered && System.nanoTime() - seenAt < GRACE_NANOS) {
            return false;
        }
        generation = found;
        seenAt = System.nanoTime();
        return true;
    }
}
