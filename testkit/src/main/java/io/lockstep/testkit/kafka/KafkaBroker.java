package io.lockstep.testkit.kafka;

import static java.util.Map.entry;

import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.Scratch;
import java.net.Socket;
import java.util.Map;

/** A throwaway Kafka of one node, on loopback. It creates topics on first use, with one partition. */
public final class KafkaBroker implements AutoCloseable {
    private static final String CLUSTER_ID = "bG9ja3N0ZXAtdGVzdGtpdA";

    private final int port = Ports.free();
    private final Scratch folder = new Scratch();
    private final KafkaProgram program;

    /** Returns once it listens. */
    public KafkaBroker() {
        String controller = Ports.LOOPBACK + ":" + Ports.free();
        KafkaProgram.configure(
                folder,
                Map.ofEntries(
                        entry("process.roles", "broker,controller"),
                        entry("node.id", "1"),
                        entry("controller.quorum.voters", "1@" + controller),
                        entry("controller.listener.names", "CONTROLLER"),
                        entry("listeners", "PLAINTEXT://" + address() + ",CONTROLLER://" + controller),
                        entry("log.dirs", folder.resolve("data").toString()),
                        entry("offsets.topic.num.partitions", "1"),
                        entry("offsets.topic.replication.factor", "1"),
                        entry("transaction.state.log.num.partitions", "1"),
                        entry("transaction.state.log.replication.factor", "1"),
                        entry("transaction.state.log.min.isr", "1"),
                        entry("group.initial.rebalance.delay.ms", "0"),
                        entry("group.min.session.timeout.ms", "1000"),
                        entry("log.cleaner.dedupe.buffer.size", "2097152"),
                        entry("num.network.threads", "1"),
                        entry("num.io.threads", "2")));
        CommandResult.of(
                        KafkaProgram.command(
                                KafkaProgram.FRUGAL,
                                "kafka.tools.StorageTool",
                                "format",
                                "--cluster-id=" + CLUSTER_ID,
                                "--config=" + KafkaProgram.SETTINGS),
                        folder.path(),
                        "")
                .orThrow();
        program = new KafkaProgram(folder, KafkaProgram.FRUGAL, "kafka.Kafka");
        program.awaitStart(() -> new Socket(Ports.LOOPBACK, port).close());
    }

    /** For {@code bootstrap.servers}. */
    public String address() {
        return Ports.LOOPBACK + ":" + port;
    }

    public String log() {
        return program.log();
    }

    @Override
    public void close() {
        program.close();
        folder.close();
    }
}
