package io.lockstep.testkit.soak;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.Unchecked;
import io.lockstep.testkit.scenario.ProcessProduct;
import io.lockstep.testkit.scenario.Rig;
import io.lockstep.testkit.scenario.SourceKind;
import io.lockstep.testkit.scenario.Tool;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A seed fixes the statements, the faults and their lengths. How they fall among the daemon's threads is chance. */
@Command(
        name = "scripts/soak",
        showDefaultValues = true,
        description = "Replicates random work through random faults, and checks that both sides end equal.")
public final class Soak implements Runnable {
    private static final Path EVIDENCE = Path.of("target", "soak");
    private static final int FAULTS_PER_COMPARISON = 7;
    private static final int LATEST_ONSET_MILLIS = 300;

    @Parameters(arity = "0..3", paramLabel = "SOURCE", description = "Any of mysql, mariadb and postgres.")
    private List<SourceKind> sources = List.of(SourceKind.MYSQL, SourceKind.POSTGRES);

    @Option(names = "--seed", description = "The first run's seed; the next runs count on from it.")
    private long firstSeed = new Random().nextInt(1_000_000);

    @Option(names = "--runs", description = "Runs for each source.")
    private int runs = 1;

    @Option(names = "--faults", description = "Faults in each run. Every kind comes once before any comes again.")
    private int faults = 2 * Fault.values().length;

    @Option(names = "--only", split = ",", paramLabel = "KIND", description = "Kinds of fault.")
    private List<Fault> kinds = List.of(Fault.values());

    @Mixin
    private final Tool tool = new Tool();

    private final List<String> failed = new ArrayList<>();

    public static void main(String[] args) {
        Tool.launch(new Soak(), args);
    }

    @Override
    public void run() {
        try (FakeClock clock = new FakeClock()) {
            for (SourceKind source : sources) {
                tool.withRig(source, List.of(), clock.environment(), (rig, product) -> soak(rig, product, clock));
            }
        }
        if (!failed.isEmpty()) {
            throw new AssertionError(
                    String.join(", ", failed) + ". The statements, faults and logs are in " + EVIDENCE);
        }
    }

    private void soak(Rig rig, ProcessProduct product, FakeClock clock) {
        Map<Fault, Integer> survived = new EnumMap<>(Fault.class);
        for (long seed = firstSeed; seed < firstSeed + runs; seed++) {
            String name = rig.kind() + " --seed " + seed;
            List<String> trace = Collections.synchronizedList(new ArrayList<>());
            Random random = new Random(seed);
            List<Fault> deck = deal(random);
            long began = System.nanoTime();
            rig.reset();
            rig.configure("stream.parallel", seed % 2 == 1);
            clock.reset();
            try (Injector injector = new Injector(rig, product, clock);
                    Transfers transfers = new Transfers(rig, Duration.ofMillis(300));
                    Readers readers = new Readers(rig)) {
                int audits = play(rig, injector, transfers, readers, deck, random, trace);
                deck.forEach(fault -> survived.merge(fault, 1, Integer::sum));
                System.out.printf(
                        "%s: equal after %d faults, %d audits of the position, %d reads of the tables and %d of the views, in %d s%n",
                        name,
                        deck.size(),
                        audits,
                        readers.reads(),
                        transfers.reads(),
                        Duration.ofNanos(System.nanoTime() - began).toSeconds());
            } catch (AssertionError | RuntimeException e) {
                failed.add(name);
                System.out.println(name + ": FAILED: " + e.getMessage());
                keep(rig.kind() + "-" + seed + ".trace", String.join("", trace) + e + "\n");
                keep(rig.kind() + "-" + seed + ".log", product.log());
            }
        }
        System.out.println(rig.kind() + ": "
                + survived.values().stream().mapToInt(count -> count).sum() + " faults in runs that ended equal: "
                + survived);
    }

    private List<Fault> deal(Random random) {
        List<Fault> deck = new ArrayList<>();
        while (deck.size() < faults) {
            List<Fault> pack = new ArrayList<>(kinds);
            Collections.shuffle(pack, random);
            deck.addAll(pack);
        }
        return deck.subList(0, faults);
    }

    /** Returns the number of audits. */
    private static int play(
            Rig rig,
            Injector injector,
            Transfers transfers,
            Readers readers,
            List<Fault> deck,
            Random random,
            List<String> trace) {
        Ledger ledger = new Ledger(rig);
        Workload workload = new Workload(rig, ledger, readers, sql -> note(trace, sql));
        workload.round(new Random(random.nextLong()));
        rig.launch();
        transfers.awaitProgress();
        for (int i = 0; i < deck.size(); i++) {
            Fault fault = deck.get(i);
            injector.prepare(fault);
            readers.expect(fault);
            if (fault.changesHistory()) {
                ledger.suspend();
                transfers.suspend();
            }
            Random forWork = new Random(random.nextLong());
            CompletableFuture<Void> work = CompletableFuture.runAsync(() -> workload.round(forWork));
            try {
                Await.pause(Duration.ofMillis(random.nextInt(LATEST_ONSET_MILLIS)));
                note(trace, "-- " + fault);
                injector.inject(fault, random, ledger::check);
            } finally {
                work.join();
            }
            // Later work would hide a wrong row, so compare on the way too. Some faults strike during a recovery.
            if ((i + 1) % FAULTS_PER_COMPARISON == 0
                    || i == deck.size() - 1
                    || (fault.changesHistory() && random.nextBoolean())) {
                note(trace, "-- compare");
                rig.sync();
                ledger.resume();
                transfers.resume();
                transfers.awaitProgress();
                readers.compare();
            } else if (random.nextBoolean()) {
                rig.writeMark();
                rig.await(rig::checkMark);
            }
        }
        rig.await(readers::checkReading);
        workload.round(random);
        rig.sync();
        readers.compare();
        rig.await(() -> {
            ledger.check();
            if (ledger.audits() == 0) {
                throw new AssertionError("the saved position has passed none of the work");
            }
        });
        transfers.awaitProgress();
        return ledger.audits();
    }

    private static void note(List<String> trace, String line) {
        trace.add(LocalTime.now(ZoneId.systemDefault()) + " " + line + "\n");
    }

    private static void keep(String name, String text) {
        Unchecked.run(() -> Files.writeString(Files.createDirectories(EVIDENCE).resolve(name), text));
    }
}
