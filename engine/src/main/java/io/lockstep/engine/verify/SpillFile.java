package io.lockstep.engine.verify;

import static java.util.Objects.requireNonNull;

import io.lockstep.model.Problem;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** Blocks of bytes in a temporary file. It is made on first use, and has no name, so no crash leaves it behind. */
final class SpillFile implements AutoCloseable {
    private @Nullable FileChannel file;
    private long size;

    record Segment(long position, int length) {}

    synchronized Segment write(ByteBuffer bytes) {
        Segment block = new Segment(size, bytes.remaining());
        try {
            if (file == null) {
                file = FileChannel.open(
                        Files.createTempFile("lockstep-verify-", null),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
            }
            while (bytes.hasRemaining()) {
                size += file.write(bytes, size);
            }
        } catch (IOException failure) {
            throw unusable(failure);
        }
        return block;
    }

    synchronized ByteBuffer read(Segment block) {
        ByteBuffer bytes = ByteBuffer.allocate(block.length());
        try {
            while (bytes.hasRemaining()) {
                if (requireNonNull(file).read(bytes, block.position() + bytes.position()) < 0) {
                    throw new EOFException();
                }
            }
        } catch (IOException failure) {
            throw unusable(failure);
        }
        return bytes.flip();
    }

    @Override
    public synchronized void close() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException failure) {
            throw unusable(failure);
        }
    }

    private static Problem unusable(IOException failure) {
        return new Problem.Refusal(
                "Cannot keep a temporary file in " + System.getProperty("java.io.tmpdir") + ": " + failure
                        + ". Make room there, or set JAVA_OPTS=-Djava.io.tmpdir=FOLDER.",
                failure);
    }
}
