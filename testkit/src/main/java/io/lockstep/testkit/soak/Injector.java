package io.lockstep.testkit.soak;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.TcpProxy;
import io.lockstep.testkit.TestServer;
import io.lockstep.testkit.scenario.ProcessProduct;
import io.lockstep.testkit.scenario.Rig;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/** Stands between the daemon and both servers, and makes each fault happen. */
final class Injector implements AutoCloseable {
    /** Longer than the daemon trusts its lock on the source without confirming it. */
    private static final int LONGEST_FAULT_MILLIS = 1500;

    private static final String BACKUP = "soak";

    private final Rig rig;
    private final ProcessProduct product;
    private final FakeClock clock;
    private final TcpProxy sourceWire;
    private final ClickHouseProxy requests;
    private final TcpProxy replicaWire;
    private final Cluster cluster;

    /** Returns whether the request suffered the fault. */
    @FunctionalInterface
    private interface Harm {
        boolean strike(ClickHouseProxy.Call call) throws IOException, InterruptedException;
    }

    Injector(Rig rig, ProcessProduct product, FakeClock clock) {
        this.rig = rig;
        this.product = product;
        this.clock = clock;
        sourceWire = new TcpProxy(rig.source());
        requests = new ClickHouseProxy(rig.replica());
        replicaWire = new TcpProxy(requests);
        cluster = new Cluster(rig, sourceWire);
        rig.routeSourceThrough(sourceWire.port());
        rig.routeReplicaThrough(replicaWire.port());
    }

    /** Makes the standby or the backup that a fault needs, before the work that it strikes. */
    void prepare(Fault fault) {
        switch (fault) {
            case PROMOTE, PROMOTE_WITH_LOSS -> cluster.standBy(fault == Fault.PROMOTE_WITH_LOSS);
            case RESTORE_SOURCE -> backUp(rig.source());
            case RESTORE_CLICKHOUSE -> backUp(rig.replica());
            default -> {}
        }
    }

    /** The daemon is to be running again by the time of the work, so that it delivers what the backup lacks. */
    private void backUp(TestServer server) {
        server.backUp(BACKUP);
        rig.writeMark();
        rig.await(rig::checkMark);
    }

    /** Returns when the fault is over. {@code check} runs at its worst moment in which both servers answer. */
    void inject(Fault fault, Random random, Runnable check) {
        Duration length = Duration.ofMillis(random.nextInt(LONGEST_FAULT_MILLIS));
        Runnable endure = () -> {
            Await.pause(length);
            check.run();
        };
        // Sparing the state gives the position its chance to run ahead of the rows.
        Predicate<ClickHouseProxy.Call> inserts =
                random.nextBoolean() ? ClickHouseProxy.Call::insertsRows : ClickHouseProxy.Call::inserts;
        switch (fault) {
            case KILL_DAEMON -> crashDaemon(check);
            case FREEZE_DAEMON ->
                between(() -> product.daemon().signal("STOP"), endure, () -> product.daemon()
                        .signal("CONT"));
            case CLOCK_STEPS_BACK -> {
                clock.stepBack(Duration.ofSeconds(random.nextInt(60, 7200)));
                if (random.nextBoolean()) {
                    crashDaemon(check);
                }
            }
            case KILL_SOURCE -> rig.source().restart();
            case KILL_CLICKHOUSE -> rig.replica().restart();
            case CUT_SOURCE -> sourceWire.cut();
            case CUT_CLICKHOUSE ->
                between(replicaWire::stall, endure, () -> {
                    replicaWire.cut();
                    replicaWire.resume();
                });
            case STALL_SOURCE -> between(sourceWire::stall, endure, sourceWire::resume);
            case STALL_INSERTS -> stall(inserts, endure);
            case SWALLOW_REPLY -> harm(inserts, ClickHouseProxy.Call::applySilently, check);
            case TOO_MANY_PARTS ->
                harm(inserts, call -> !call.forward("&parts_to_delay_insert=1&parts_to_throw_insert=1"), endure);
            case MEMORY_LIMIT ->
                harm(call -> true, call -> !call.forward("&max_memory_usage=1&max_untracked_memory=0"), endure);
            case READ_ONLY -> harm(call -> true, call -> !call.forward("&readonly=2"), endure);
            case SILENCE -> (random.nextBoolean() ? sourceWire : replicaWire).silence();
            case PROMOTE -> cluster.promote(true);
            case PROMOTE_WITH_LOSS -> {
                Await.pause(length);
                cluster.promote(false);
            }
            case RESTORE_SOURCE -> {
                Await.pause(length);
                rig.source().restore(BACKUP);
            }
            case RESTORE_CLICKHOUSE -> {
                Await.pause(length);
                rig.replica().restore(BACKUP);
            }
        }
        check.run();
    }

    private void crashDaemon(Runnable check) {
        between(this::killDaemon, check, rig::launch);
    }

    private void killDaemon() {
        long pid = product.daemon().pid();
        product.kill();
        FakeClock.tidyAfter(pid);
    }

    private void stall(Predicate<ClickHouseProxy.Call> chosen, Runnable meanwhile) {
        CountDownLatch over = new CountDownLatch(1);
        AtomicBoolean struck = new AtomicBoolean();
        during(struck, meanwhile, call -> {
            if (chosen.test(call)) {
                struck.set(true);
                over.await();
            }
            call.forward("");
        });
        over.countDown();
    }

    private void harm(Predicate<ClickHouseProxy.Call> chosen, Harm harm, Runnable meanwhile) {
        AtomicBoolean struck = new AtomicBoolean();
        during(struck, meanwhile, call -> {
            if (!chosen.test(call)) {
                call.forward("");
            } else if (harm.strike(call)) {
                struck.set(true);
            }
        });
    }

    /** A fault counts only once a request has met it, so this keeps writing until one has. */
    private void during(AtomicBoolean struck, Runnable meanwhile, ClickHouseProxy.Handler handler) {
        requests.handleWith(handler);
        rig.await(() -> {
            if (!struck.get()) {
                rig.writeMark();
                throw new AssertionError("no request has met the fault");
            }
        });
        meanwhile.run();
        requests.handleWith(ClickHouseProxy.Handler.PASS);
    }

    private static void between(Runnable begin, Runnable meanwhile, Runnable end) {
        begin.run();
        try {
            meanwhile.run();
        } finally {
            end.run();
        }
    }

    @Override
    public void close() {
        try (sourceWire;
                requests;
                replicaWire;
                cluster) {
            killDaemon();
        }
    }
}
