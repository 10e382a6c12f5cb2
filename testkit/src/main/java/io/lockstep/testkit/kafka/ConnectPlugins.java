package io.lockstep.testkit.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Scratch;
import io.lockstep.testkit.Unchecked;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A folder for a worker's {@code plugin.path}, with Lockstep's plug-in and some of other makers. */
final class ConnectPlugins implements AutoCloseable {
    /** What {@code connect/src/assembly/plugin.xml} keeps from the worker. */
    private static final Predicate<String> FOR_PIPELINES_ONLY = Pattern.compile(
                    "/io/debezium/(?!debezium-ddl-parser)|/org/(apache/(kafka|logging)|slf4j|eclipse/jetty|postgresql)/"
                            + "|/(jakarta|com/mysql|io/javalin)/|/daemon/(src|target)/")
            .asPredicate();

    private final Scratch folder = new Scratch();

    ConnectPlugins(List<StockPlugin> others) {
        others.forEach(other -> Unchecked.run(() -> add(other)));
        String packaged = System.getProperty("lockstep.plugin");
        if (packaged != null) {
            String jar = Path.of(System.getProperty("java.home"), "bin", "jar").toString();
            CommandResult.of(
                            List.of(
                                    jar,
                                    "xf",
                                    Path.of(packaged).toAbsolutePath().toString()),
                            path(),
                            "")
                    .orThrow();
        } else {
            List<String> classPath =
                    List.of(System.getProperty("java.class.path").split(File.pathSeparator));
            refer("lockstep/lib/classes.jar", classPath.stream().filter(FOR_PIPELINES_ONLY.negate()));
            refer("lockstep/pipeline/classes.lib", classPath.stream().filter(FOR_PIPELINES_ONLY));
        }
    }

    Path path() {
        return folder.path();
    }

    private void add(StockPlugin other) throws IOException {
        Path home = Files.createDirectory(folder.resolve(other.name()));
        Files.createSymbolicLink(home.resolve("lib"), other.install());
        if (other == StockPlugin.APICURIO_AVRO) {
            // It lacks the manifest by which a worker finds a converter without scanning every class.
            try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(home.resolve("services.jar")))) {
                jar.putNextEntry(new JarEntry("META-INF/services/org.apache.kafka.connect.storage.Converter"));
                jar.write(SchemaRegistry.CONVERTER.getBytes(UTF_8));
            }
        }
    }

    /** Writes a jar that holds nothing, and names these jars and class folders in its manifest. */
    private void refer(String name, Stream<String> entries) {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes()
                .put(
                        Attributes.Name.CLASS_PATH,
                        entries.map(entry -> Path.of(entry).toUri().toString()).collect(joining(" ")));
        Path jar = folder.resolve(name);
        Unchecked.run(() -> {
            Files.createDirectories(jar.getParent());
            new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        });
    }

    @Override
    public void close() {
        folder.close();
    }
}
