package io.lockstep.daemon.rig;

import io.lockstep.daemon.Daemon;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * One rig for each kind of source, started on first use and shared by all the tests in this JVM.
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
 *         assertThat(rigs.daemon().control().status().state()).isEqualTo(PAUSED);
 *     }
 * }
 * }</pre>
 */
public final class Rigs implements AutoCloseable {
    private final InProcessProduct product = new InProcessProduct();
    private final Map<Flavor, Rig> started = new EnumMap<>(Flavor.class);

    private Rigs() {}

    /** No daemon, empty servers, and the least configuration. */
    public Rig fresh(Flavor flavor) {
        Rig rig = started.computeIfAbsent(flavor, missing -> new Rig(missing, product));
        rig.reset();
        return rig;
    }

    /** The one that a rig launched last. */
    public Daemon daemon() {
        return product.daemon();
    }

    @Override
    public void close() {
        started.values().forEach(Rig::close);
    }

    /** Supplies a parameter of type {@link Rigs}, and kills the daemon that a test leaves running. */
    public static final class Shared implements ParameterResolver, AfterEachCallback {
        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType() == Rigs.class;
        }

        @Override
        public Rigs resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return rigs(context);
        }

        @Override
        public void afterEach(ExtensionContext context) {
            rigs(context).product.kill();
        }

        private static Rigs rigs(ExtensionContext context) {
            return context.getRoot()
                    .getStore(ExtensionContext.Namespace.GLOBAL)
                    .getOrComputeIfAbsent(Rigs.class, key -> new Rigs(), Rigs.class);
        }
    }
}
