package io.lockstep.source.common;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.Threads;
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
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/** Finds the one of several hosts that takes writes. */
public final class Primary {
    /** Once one has answered, a host that is down is not waited out. */
    private static final Duration STRAGGLERS = Duration.ofSeconds(1);

    private static final long RECHECK_SECONDS = 5;

    private Primary() {}

    /** Tells when the primary is another than the one in use, which may well stay up. The caller shuts the result down. */
    public static ExecutorService watch(
            SourceSettings hosts,
            SourceSettings inUse,
            Function<SourceSettings, OptionalLong> rank,
            Consumer<Problem> moved) {
        ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor(Threads.named("primary"));
        if (hosts.addresses().size() > 1) {
            Future<?> unused = clock.scheduleWithFixedDelay(
                    () -> {
                        try {
                            SourceSettings primary = among(hosts, rank);
                            // The one in use may only have been slow to answer.
                            if (!primary.equals(inUse)
                                    && rank.apply(inUse).orElse(Long.MIN_VALUE)
                                            < rank.apply(primary).orElse(Long.MIN_VALUE)) {
                                moved.accept(new Problem.Outage(
                                        primary + " is the primary now, in place of " + inUse + ".", null));
                            }
                        } catch (Problem noPrimaryYet) {
                            // What is wrong with the one in use shows on its own connections.
                        }
                    },
                    RECHECK_SECONDS,
                    RECHECK_SECONDS,
                    TimeUnit.SECONDS);
        }
        return clock;
    }

    /**
     * The settings for one host. A lone host is taken as it is, primary or not.
     *
     * @param rank is empty for a host that is no primary. Of several primaries, the one that was promoted last must rank highest.
     */
    public static SourceSettings among(SourceSettings hosts, Function<SourceSettings, OptionalLong> rank) {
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
            return best(hosts, answers);
        } finally {
            probes.shutdownNow();
        }
    }

    private static SourceSettings best(
            SourceSettings hosts, Map<SourceSettings, CompletableFuture<OptionalLong>> answers) {
        NavigableMap<Long, SourceSettings> primaries = new TreeMap<>();
        List<String> excuses = new ArrayList<>();
        List<Problem> refusals = new ArrayList<>();
        answers.forEach((host, answer) -> {
            try {
                (answer.isDone() ? Threads.await(answer) : OptionalLong.empty())
                        .ifPresentOrElse(
                                rank -> primaries.putIfAbsent(rank, host),
                                () -> excuses.add(host + " takes no writes."));
            } catch (Problem.Outage down) {
                excuses.add(String.valueOf(down.getMessage()));
            } catch (Problem refused) {
                refusals.add(refused);
            }
        });
        if (!primaries.isEmpty()) {
            return primaries.lastEntry().getValue();
        }
        throw refusals.isEmpty()
                ? new Problem.Outage("None of " + hosts + " is the primary now. " + String.join(" ", excuses), null)
                : refusals.get(0);
    }
}
