package io.lockstep.connect;

import io.lockstep.testkit.kafka.ConnectCluster;
import io.lockstep.testkit.kafka.ConnectWorker;
import io.lockstep.testkit.kafka.KafkaBroker;
import io.lockstep.testkit.kafka.SchemaRegistry;
import io.lockstep.testkit.kafka.StockPlugin;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * One broker and one Connect cluster for all tests, which take it as a parameter under {@code @ExtendWith(Shared.class)}.
 * A test asks for the workers that it needs, and may kill them. Its connectors are deleted after it; its topics stay.
 */
public final class SharedKafka implements AutoCloseable {
    private final KafkaBroker broker = new KafkaBroker();
    private final SchemaRegistry registry = new SchemaRegistry();
    private final ConnectCluster connect = new ConnectCluster(broker, List.of(StockPlugin.values()));

    private SharedKafka() {}

    public KafkaBroker broker() {
        return broker;
    }

    public SchemaRegistry registry() {
        return registry;
    }

    public ConnectCluster connect() {
        return connect;
    }

    @Override
    public void close() {
        connect.close();
        registry.close();
        broker.close();
    }

    /** Starts it for the first test that asks, and prints the workers' logs after a failure. */
    public static final class Shared implements ParameterResolver, AfterEachCallback {
        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType() == SharedKafka.class;
        }

        @Override
        public SharedKafka resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return store(context).getOrComputeIfAbsent(SharedKafka.class, key -> new SharedKafka(), SharedKafka.class);
        }

        @Override
        public void afterEach(ExtensionContext context) {
            SharedKafka kafka = store(context).get(SharedKafka.class, SharedKafka.class);
            if (kafka != null) {
                context.getExecutionException().ifPresent(failure -> System.err.println(kafka.connect.log()));
                kafka.connect.workers(0).stream()
                        .findFirst()
                        .map(ConnectWorker::client)
                        .ifPresent(client -> client.connectors().forEach(client::delete));
            }
        }

        private static ExtensionContext.Store store(ExtensionContext context) {
            return context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL);
        }
    }
}
