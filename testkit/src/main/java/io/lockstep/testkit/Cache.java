package io.lockstep.testkit;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Installed servers and initialised data directories, shared by every test run on this machine. */
final class Cache {
    // Not under the home folder: PostgreSQL runs as another user when the tests run as root.
    private static final Path HOME = Path.of(
                    System.getenv().getOrDefault("LOCKSTEP_SERVERS", "/var/tmp/lockstep-servers"))
            .toAbsolutePath();

    /** A file lock keeps out other processes, but fails on a second thread of this one. */
    private static final Object TURNS = new Object();

    private Cache() {}

    static Path install(Software software) {
        return entry(software.name(), folder -> {
            List<String> missing =
                    software.tools().stream().filter(tool -> !isOnPath(tool)).toList();
            if (!missing.isEmpty()) {
                throw new IllegalStateException("Cannot install " + software.name() + ": install "
                        + String.join(" and ", missing) + ", or start a Docker engine.");
            }
            CommandResult.of(List.of("sh", "-ec", software.installer(), folder.toString()), HOME, "")
                    .orThrow();
        });
    }

    /** The named folder, made now unless an earlier attempt, by any process, went through to its end. */
    static Path entry(String name, Consumer<Path> maker) {
        Path folder = HOME.resolve(name);
        Path complete = HOME.resolve(name + ".complete");
        if (!Files.exists(complete)) {
            Unchecked.run(() -> make(folder, complete, maker));
        }
        return folder;
    }

    /** The next of {@code count} numbers, which all processes on this machine take in turn. */
    static int turn(String name, int count) throws IOException {
        synchronized (TURNS) {
            try (RandomAccessFile file = new RandomAccessFile(
                    Files.createDirectories(HOME).resolve(name + ".turn").toFile(), "rw")) {
                file.getChannel().lock();
                int turn = file.length() < Integer.BYTES ? 0 : file.readInt();
                file.seek(0);
                file.writeInt((turn + 1) % count);
                return turn;
            }
        }
    }

    private static synchronized void make(Path folder, Path complete, Consumer<Path> maker) throws IOException {
        Files.createDirectories(HOME);
        try (FileChannel lock =
                FileChannel.open(Path.of(folder + ".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            lock.lock();
            if (!Files.exists(complete)) {
                CommandResult.of(List.of("rm", "-rf", folder.toString()), HOME, "")
                        .orThrow();
                maker.accept(folder);
                Files.createFile(complete);
            }
        }
    }

    private static boolean isOnPath(String tool) {
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, tool)));
    }
}
