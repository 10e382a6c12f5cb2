package io.lockstep.testkit.kafka;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.Child;
import io.lockstep.testkit.MavenJars;
import io.lockstep.testkit.Scratch;
import io.lockstep.testkit.Unchecked;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** One of Kafka's main classes in a JVM of its own, with a folder for its settings, its data and its log. */
final class KafkaProgram implements AutoCloseable {
    static final String SETTINGS = "settings.properties";

    /** For a JVM that lives a minute or two on a small machine. */
    static final List<String> FRUGAL = List.of("-Xms256m", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

    private static final String VERSION = System.getProperty("lockstep.kafka", "4.3.1");
    private static final String LOG = "kafka.log";

    private final Scratch folder;
    private final Child process;

    /** Returns at once. The folder has the file {@link #SETTINGS}, and stays the caller's. */
    KafkaProgram(Scratch folder, List<String> javaOptions, String mainClass) {
        this.folder = folder;
        process = new Child(command(javaOptions, mainClass, SETTINGS), "KILL", folder.path(), folder.resolve(LOG));
    }

    static void configure(Scratch folder, Map<String, String> settings) {
        Properties properties = new Properties();
        properties.putAll(settings);
        Unchecked.run(() -> {
            try (Writer out = Files.newBufferedWriter(folder.resolve(SETTINGS))) {
                properties.store(out, null);
            }
        });
    }

    static List<String> command(List<String> javaOptions, String mainClass, String... arguments) {
        Path jars = MavenJars.install(
                "kafka",
                "",
                "org.slf4j:slf4j-simple:1.7.36",
                "org.apache.kafka:connect-file:" + VERSION,
                "org.apache.kafka:connect-runtime:" + VERSION,
                "org.apache.kafka:kafka_2.13:" + VERSION);
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(javaOptions);
        // Native libraries are unpacked there, and a killed JVM leaves them behind.
        command.add("-Djava.io.tmpdir=.");
        Map.of(
                        "defaultLogLevel", "warn",
                        "log.io.lockstep", "info",
                        "showDateTime", "true",
                        "dateTimeFormat", "HH:mm:ss.SSS")
                .forEach((key, value) -> command.add("-Dorg.slf4j.simpleLogger." + key + "=" + value));
        command.addAll(List.of("-cp", jars + "/*", mainClass));
        command.addAll(List.of(arguments));
        return command;
    }

    Child process() {
        return process;
    }

    String log() {
        return folder.read(LOG);
    }

    void awaitStart(Await.Check answers) {
        Await.untilAsserted(Duration.ofMinutes(3), () -> {
            if (!process.isAlive()) {
                throw new Await.Hopeless("Kafka did not start:\n" + log());
            }
            answers.run();
        });
    }

    @Override
    public void close() {
        process.kill();
    }
}
