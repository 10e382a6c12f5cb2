package io.lockstep.testkit.kafka;

import io.lockstep.testkit.Child;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.Scratch;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One worker of a {@link ConnectCluster}. */
public final class ConnectWorker {
    private final String id = Ports.LOOPBACK + ":" + Ports.free();
    private final Scratch folder = new Scratch();
    private final KafkaProgram program;

    ConnectWorker(Map<String, String> clusterSettings, List<String> javaOptions) {
        Map<String, String> settings = new HashMap<>(clusterSettings);
        settings.put("listeners", "http://" + id);
        KafkaProgram.configure(folder, settings);
        program = new KafkaProgram(folder, javaOptions, "org.apache.kafka.connect.cli.ConnectDistributed");
    }

    /** As the status of a task names it. */
    public String id() {
        return id;
    }

    public ConnectClient client() {
        return new ConnectClient(URI.create("http://" + id));
    }

    /** To kill it, or to freeze it with a signal. */
    public Child process() {
        return program.process();
    }

    public String log() {
        return program.log();
    }

    void awaitStart() {
        program.awaitStart(() -> client().call("GET", "/health", null));
    }

    void close() {
        program.close();
        folder.close();
    }
}
