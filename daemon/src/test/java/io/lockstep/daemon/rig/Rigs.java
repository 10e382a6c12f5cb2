package io.lockstep.daemon.rig;

import static org.junit.jupiter.api.extension.ExtensionContext.Namespace.GLOBAL;

import io.lockstep.daemon.Daemon;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import io.lockstep.testkit.scenario.SourceKind;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * One rig for each kind of source, started on first use and handed from test to test. Tests that run at the same time
 * get rigs of their own.
 *
 * <pre>{@code
 * @ExtendWith(Rigs.Shared.class)
 * class PauseTest {
 *     @Test
 *     void pauses(Rigs rigs) {
 *         Rig rig = rigs.fresh(Flavor.MYSQL);
 *         rig.source().sql("CREATE TABLE t (id int PRIMARY KEY)");
 *         rig.start();
 *         rig.run("pause").orThrow();
 *         assertThat(rigs.daemon().replicator().status().state()).isEqualTo(PAUSED);
 *     }
 * }
 * }</pre>
 */
public final class Rigs {
    /** The default with four cores or more, whatever this machine has. */
    private static final Map<String, String> PARALLEL = Map.of("stream.parallel", "true");

    private final InProcessProduct product = new InProcessProduct();
    private final Map<SourceKind, Rig> started = new EnumMap<>(SourceKind.class);

    private Rigs() {}

    /** No daemon, empty servers, and the least configuration. */
    public Rig fresh(Flavor flavor) {
        return fresh(SourceKind.of(flavor));
    }

    public Rig fresh(SourceKind kind) {
        Rig rig = started.computeIfAbsent(kind, missing -> new Rig(missing, product, PARALLEL, List.of()));
        rig.reset();
        return rig;
    }

    /** With servers of its own, for a test that ends or replaces one. The caller closes it. */
    public static Rig separate(Flavor flavor, String... sourceArguments) {
        return separate(SourceKind.of(flavor), sourceArguments);
    }

    public static Rig separate(SourceKind kind, String... sourceArguments) {
        Rig rig = new Rig(kind, new InProcessProduct(), Map.of(), List.of(sourceArguments));
        rig.reset();
        return rig;
    }

    /** The one that a rig launched last. */
    public Daemon daemon() {
        return product.daemon();
    }

    /** Supplies a parameter of type {@link Rigs}, and kills the daemon that a test leaves running. */
    public static final class Shared implements ParameterResolver {
        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType() == Rigs.class;
        }

        @Override
        public Rigs resolveParameter(ParameterContext parameter, ExtensionContext context) {
            Pool pool =
                    context.getRoot().getStore(GLOBAL).getOrComputeIfAbsent(Pool.class, key -> new Pool(), Pool.class);
            // A store closes its values when its test ends.
            return context.getStore(GLOBAL)
                    .getOrComputeIfAbsent(Loan.class, key -> pool.lend(), Loan.class)
                    .rigs();
        }
    }

    private static final class Pool implements AutoCloseable {
        private final Deque<Rigs> idle = new ConcurrentLinkedDeque<>();

        Loan lend() {
            return new Loan(Objects.requireNonNullElseGet(idle.poll(), Rigs::new), this);
        }

        @Override
        public void close() {
            idle.forEach(rigs -> rigs.started.values().forEach(Rig::close));
        }
    }

    private record Loan(Rigs rigs, Pool pool) implements AutoCloseable {
        @Override
        public void close() {
            rigs.product.kill();
            pool.idle.push(rigs);
        }
    }
}
