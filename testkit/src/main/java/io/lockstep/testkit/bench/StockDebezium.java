package io.lockstep.testkit.bench;

import static java.util.stream.Collectors.joining;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.Child;
import io.lockstep.testkit.Scratch;
import io.lockstep.testkit.Unchecked;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A yardstick: {@link IdleConsumer} in a JVM of its own, on the jars that Lockstep ships but none of Lockstep's. */
final class StockDebezium implements AutoCloseable {
    private static final Path JARS = Path.of("target/launcher/program/lib");
    private static final String LOG = "debezium.log";

    private final Rig rig;
    private final Scratch folder = new Scratch();

    /** Takes a position at the present end of the log. */
    StockDebezium(Rig rig) {
        this.rig = rig;
        Child first = launch("parity_mark", 1, "no_data");
        Await.until("Debezium has streamed a row", () -> rig.writeMark() > 0 && !first.isAlive());
        finish(first);
    }

    /** From the start of its process until it has delivered so many changes to the table. */
    double secondsToRead(int changes) {
        // MySQL's schema history is kept in memory, and so is read from the server again.
        return Stopwatch.seconds(() -> finish(launch("t", changes, rig.flavor().pick("recovery", "no_data"))));
    }

    private Child launch(String table, int changes, String snapshotMode) {
        List<String> command = new ArrayList<>(List.of(
                "java",
                "-XX:+UseParallelGC",
                "-cp",
                classPath(),
                getClass().getPackageName() + ".IdleConsumer",
                table,
                Integer.toString(changes)));
        rig.settings().forEach((key, value) -> {
            if (key.startsWith("database.") || key.startsWith("connector.")) {
                command.add(key + "=" + value);
            }
        });
        command.addAll(List.of(
                "name=stock",
                "topic.prefix=stock",
                "snapshot.mode=" + snapshotMode,
                "tombstones.on.delete=false",
                "offset.storage.file.filename=" + folder.resolve("offsets"),
                "offset.flush.interval.ms=0"));
        command.addAll(
                rig.flavor() == Flavor.MYSQL
                        ? List.of(
                                "database.server.id=77",
                                "schema.history.internal=io.debezium.relational.history.MemorySchemaHistory")
                        : List.of("plugin.name=pgoutput"));
        return new Child(command, "KILL", Path.of("."), folder.resolve(LOG));
    }

    private void finish(Child run) {
        if (run.awaitExit(Stopwatch.PATIENCE).orElse(1) != 0) {
            run.kill();
            throw new AssertionError("stock Debezium failed:\n" + folder.read(LOG));
        }
    }

    private static String classPath() {
        return Unchecked.get(() -> {
            try (Stream<Path> jars = Files.list(JARS)) {
                return jars.filter(jar -> jar.getFileName().toString().matches("(?!lockstep).*\\.jar"))
                        .map(Path::toString)
                        .collect(joining(File.pathSeparator, "testkit/target/classes" + File.pathSeparator, ""));
            }
        });
    }

    @Override
    public void close() {
        folder.close();
    }
}
