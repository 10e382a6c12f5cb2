package io.lockstep.connect.pipeline;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * Gives the daemon the very libraries that it was tested with. A plug-in's own loader would put the worker's Kafka under
 * our pinned Debezium, and would let the libraries write rows to the worker's log.
 */
final class DaemonClassLoader extends URLClassLoader {
    private static final ClassLoader PLUGIN = DaemonClassLoader.class.getClassLoader();
    private static final String SHARED_PACKAGE = DaemonClassLoader.class.getPackageName();
    private static final String LOG_PROVIDERS = "META-INF/services/org.slf4j.spi.SLF4JServiceProvider";

    static {
        registerAsParallelCapable();
    }

    /** One for all tasks of a worker, which thus share the compiled code. */
    private static final DaemonClassLoader INSTANCE = new DaemonClassLoader();

    private DaemonClassLoader() {
        super("lockstep-daemon", new URL[0], getPlatformClassLoader());
    }

    /** From here on, this thread and those that it makes find their classes in this loader. */
    static RunningPipeline start(HostedPipeline pipeline) {
        try {
            INSTANCE.addJars();
            Thread.currentThread().setContextClassLoader(INSTANCE);
            return Class.forName(SHARED_PACKAGE + ".isolated.HostedDaemon", true, INSTANCE)
                    .asSubclass(RunningPipeline.class)
                    .getConstructor(HostedPipeline.class)
                    .newInstance(pipeline);
        } catch (InvocationTargetException e) {
            throw e.getCause() instanceof RuntimeException refusal ? refusal : new ConnectException(e.getCause());
        } catch (ReflectiveOperationException | IOException | URISyntaxException | ClassCastException e) {
            throw new ConnectException(
                    "Lockstep's plug-in is not whole (" + e + "). Unpack its archive, with the folders lib and"
                            + " pipeline, into a folder of plugin.path.",
                    e);
        }
    }

    /** Not done in the constructor, whose failure would be reported only once. A jar is never added twice. */
    private synchronized void addJars() throws IOException, URISyntaxException {
        URL[] visible = ((URLClassLoader) PLUGIN).getURLs();
        try (DirectoryStream<Path> hidden =
                Files.newDirectoryStream(Path.of(visible[0].toURI().resolve("../pipeline")), "*.lib")) {
            for (Path jar : hidden) {
                addURL(jar.toUri().toURL());
            }
        }
        List.of(visible).forEach(this::addURL);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        boolean shared = name.startsWith(SHARED_PACKAGE) && name.lastIndexOf('.') == SHARED_PACKAGE.length();
        return shared ? PLUGIN.loadClass(name) : super.loadClass(name, resolve);
    }

    /** Not a service file of the usual kind, which the worker's SLF4J might find too. */
    @Override
    public Enumeration<URL> findResources(String name) throws IOException {
        return name.equals(LOG_PROVIDERS)
                ? Collections.enumeration(List.of(requireNonNull(DaemonClassLoader.class.getResource("log-provider"))))
                : super.findResources(name);
    }
}
