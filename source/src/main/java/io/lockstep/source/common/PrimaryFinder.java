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

/** Finds the primary among the configured hosts. Safe from any thread. */
public final class PrimaryFinder {
    /** How long the other hosts get to answer once a primary has: one that is down would take its whole timeout. */
    private static final Duration WAIT_FOR_OTHERS = Duration.ofSeconds(1);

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

    /** Orders hosts that all take writes: by generation, which each promotion raises, and then by progress in the log. */
    public static long rank(long generation, long progress) {
        return (generation << GENERATION_SHIFT) + progress;
    }

    /** The settings for the primary alone. A lone host is taken as it is, primary or not. */
    public SourceSettings find() {
        if (hosts.addresses().size() == 1) {
            return hosts;
        }
        ExecutorService probes = Executors.newCachedThreadPool(Threads.named("probe"));
        try {
            CompletableFuture<Boolean> anyPrimary = new CompletableFuture<>();
            Map<SourceSettings, CompletableFuture<OptionalLong>> answers = new LinkedHashMap<>();
            for (SourceSettings.Address address : hosts.addresses()) {
                SourceSettings host = hosts.at(address);
                answers.put(host, CompletableFuture.supplyAsync(() -> probe(host, anyPrimary), probes));
            }
            CompletableFuture<?> all = CompletableFuture.allOf(answers.values().toArray(CompletableFuture<?>[]::new))
                    .handle((done, failure) -> true);
            Threads.await(CompletableFuture.anyOf(anyPrimary, all));
            Threads.finishes(all, WAIT_FOR_OTHERS);
            return best(answers);
        } finally {
            probes.shutdownNow();
        }
    }

    private OptionalLong probe(SourceSettings host, CompletableFuture<Boolean> anyPrimary) {
        OptionalLong answer = rank.apply(host);
        answer.ifPresent(any -> anyPrimary.complete(true));
        return answer;
    }

    /** Reports a failover, after which the host in use may well stay up. The caller shuts the result down. */
    @SuppressWarnings("FutureReturnValueIgnored") // It ends with its executor.
    public ExecutorService watch(SourceSettings inUse, Consumer<Problem> moved) {
        ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor(Threads.named("primary"));
        if (hosts.addresses().size() > 1) {
            scheduler.scheduleWithFixedDelay(
                    () -> recheck(inUse, moved), RECHECK_SECONDS, RECHECK_SECONDS, TimeUnit.SECONDS);
        }
        return scheduler;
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
        List<String> reasons = new ArrayList<>();
        List<Problem> failures = new ArrayList<>();
        answers.forEach((host, answer) -> {
            try {
                if (!answer.isDone()) {
                    throw new Problem.Outage(host + " does not answer.", null);
                }
                Threads.await(answer)
                        .ifPresentOrElse(
                                found -> primaries.putIfAbsent(found, host),
                                () -> reasons.add(host + " takes no writes."));
            } catch (Problem failure) {
                reasons.add(String.valueOf(failure.getMessage()));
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
                : new Problem.Outage("None of " + hosts + " is the primary now. " + String.join(" ", reasons), null);
    }

    /** Refuses an older generation than the last one seen, while a host is silent and the grace period lasts. */
    private synchronized boolean accepts(long found, boolean allAnswered) {
        if (found < generation && !allAnswered && System.nanoTime() - seenAt < GRACE_NANOS) {
            return false;
        }
        generation = found;
        seenAt = System.nanoTime();
        return true;
    }
}
