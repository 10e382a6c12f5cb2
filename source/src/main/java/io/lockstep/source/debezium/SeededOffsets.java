package io.lockstep.source.debezium;

import io.debezium.config.Configuration;
import io.debezium.spi.storage.OffsetStorageReader;
import io.debezium.spi.storage.OffsetStorageWriter;
import io.debezium.spi.storage.OffsetStore;
import io.debezium.spi.storage.OffsetStoreProvider;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Gives Debezium the offset that its run was started with, and keeps none: positions are saved in ClickHouse. */
public final class SeededOffsets implements OffsetStoreProvider {
    static final String NAME = "lockstep";

    @Override
    public String getName() {
        return NAME;
    }

    @Override
    public OffsetStore create(Configuration config) {
        return new Store(RunClassLoader.current().orElseThrow().offset);
    }

    private record Store(Map<String, Object> seed) implements OffsetStore, OffsetStorageReader, OffsetStorageWriter {
        @Override
        public <T> @Nullable Map<String, Object> offset(Map<String, T> partition) {
            return seed.isEmpty() ? null : seed;
        }

        @Override
        public <T> Map<Map<String, T>, Map<String, Object>> offsets(Collection<Map<String, T>> partitions) {
            Map<Map<String, T>, Map<String, Object>> offsets = new HashMap<>();
            if (!seed.isEmpty()) {
                partitions.forEach(partition -> offsets.put(partition, seed));
            }
            return offsets;
        }

        @Override
        public OffsetStorageReader createReader(String namespace) {
            return this;
        }

        @Override
        public OffsetStorageWriter createWriter(String namespace) {
            return this;
        }

        @Override
        public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
            return CompletableFuture.completedFuture(Map.of());
        }

        @Override
        public Future<Void> set(Map<ByteBuffer, ByteBuffer> values, OffsetStore.Callback<Void> callback) {
            return CompletableFuture.allOf();
        }

        @Override
        public boolean beginFlush(long timeout, TimeUnit unit) {
            return false;
        }

        @Override
        public Future<Void> doFlush(OffsetStore.Callback<Void> callback) {
            return CompletableFuture.allOf();
        }

        @Override
        public void offset(Map<String, ?> partition, Map<String, ?> offset) {}

        @Override
        public void cancelFlush() {}

        @Override
        public void configure(Configuration config) {}

        @Override
        public void start() {}

        @Override
        public void stop() {}
    }
}
