package io.lockstep.daemon.altinity;

import static io.lockstep.writer.sql.Sql.quote;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.lockstep.config.Takeover;
import io.lockstep.model.Problem;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the tables or files in which Debezium kept the connector's state. A store that is not there is empty. */
final class DebeziumStores {
    private static final String FILE_CLASSES = "maxdepth=4;java.util.HashMap;java.util.Map$Entry;!*";

    private DebeziumStores() {}

    /** The last offset that was written under each key. */
    static Map<String, String> offsets(Takeover.Store store) {
        if (store instanceof Takeover.InFile file) {
            return Files.exists(file.path()) ? offsets(file.path()) : Map.of();
        }
        Map<String, String> offsets = new LinkedHashMap<>();
        // Without FINAL, which KeeperMap rejects.
        scan(
                (Takeover.InTable) store,
                "SELECT offset_key, offset_val FROM %s ORDER BY record_insert_ts DESC, record_insert_seq DESC"
                        + " LIMIT 1 BY offset_key",
                row -> offsets.put(row.get(0), row.get(1)));
        return offsets;
    }

    /** Streams the schema history's records, oldest first. */
    static void history(Takeover.Store store, Consumer<String> records) {
        if (store instanceof Takeover.InFile file) {
            if (Files.exists(file.path())) {
                try (Stream<String> lines = Files.lines(file.path())) {
                    lines.filter(line -> !line.isBlank()).forEach(records);
                } catch (IOException | UncheckedIOException failure) {
                    throw unreadable(file.path().toString(), failure);
                }
            }
            return;
        }
        // The parts of a long record share an id and a number, or each has its own. Either way, part 0 begins a record.
        StringBuilder record = new StringBuilder();
        scan(
                (Takeover.InTable) store,
                "SELECT history_data_seq, history_data FROM %s"
                        + " ORDER BY record_insert_ts, record_insert_seq, id, history_data_seq"
                        + " LIMIT 1 BY id, history_data_seq",
                part -> {
                    if (part.get(0).equals("0") && !record.isEmpty()) {
                        records.accept(record.toString());
                        record.setLength(0);
                    }
                    record.append(part.get(1));
                });
        if (!record.isEmpty()) {
            records.accept(record.toString());
        }
    }

    static String describe(Takeover.Store store) {
        return store instanceof Takeover.InTable table
                ? table.table().toString()
                : ((Takeover.InFile) store).path().toString();
    }

    private static void scan(Takeover.InTable store, String query, Consumer<List<String>> rows) {
        try (ClickHouse clickHouse = new ClickHouse(store.server())) {
            if (clickHouse.value("EXISTS TABLE " + quote(store.table())).equals("1")) {
                clickHouse.scan(
                        query.formatted(quote(store.table())),
                        cells -> rows.accept(
                                cells.stream().map(DebeziumStores::text).toList()));
            }
        } catch (StatementRejected | Problem.Refusal failure) {
            throw unreadable(describe(store), failure);
        }
    }

    private static Map<String, String> offsets(Path file) {
        try (InputStream bytes = Files.newInputStream(file);
                ObjectInputStream objects = new ObjectInputStream(bytes)) {
            objects.setObjectInputFilter(ObjectInputFilter.Config.createFilter(FILE_CLASSES));
            Map<String, String> offsets = new LinkedHashMap<>();
            ((Map<?, ?>) objects.readObject())
                    .forEach((key, value) -> offsets.put(text((byte[]) key), text((byte[]) value)));
            return offsets;
        } catch (IOException | ClassNotFoundException | ClassCastException failure) {
            throw unreadable(file.toString(), failure);
        }
    }

    private static String text(byte @Nullable [] bytes) {
        return new String(requireNonNullElse(bytes, new byte[0]), UTF_8);
    }

    private static Problem unreadable(String store, Exception failure) {
        return new Problem.Refusal(
                "Cannot read the state of Altinity's connector in " + store + ": " + failure.getMessage()
                        + " Check the offset.storage.* and schema.history.internal.* keys, or point them at a store that"
                        + " does not exist to copy every table again.",
                failure);
    }
}
