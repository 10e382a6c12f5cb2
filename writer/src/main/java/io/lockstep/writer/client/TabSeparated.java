package io.lockstep.writer.client;

import io.lockstep.writer.sql.Sql;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads ClickHouse's TabSeparated format, which carries any bytes. */
final class TabSeparated {
    private final Consumer<List<byte @Nullable []>> rows;
    private List<byte @Nullable []> row = new ArrayList<>();
    private byte[] cell = new byte[256];
    private int length;
    private boolean escaped;
    private boolean isNull;

    private TabSeparated(Consumer<List<byte @Nullable []>> rows) {
        this.rows = rows;
    }

    static void read(InputStream in, Consumer<List<byte @Nullable []>> rows) throws IOException {
        TabSeparated reader = new TabSeparated(rows);
        byte[] block = new byte[16 << 10];
        for (int count = in.read(block); count >= 0; count = in.read(block)) {
            for (int i = 0; i < count; i++) {
                reader.accept(block[i]);
            }
        }
        if (reader.length > 0 || !reader.row.isEmpty()) {
            throw new EOFException("the result ends inside a row");
        }
    }

    private void accept(byte b) {
        if (escaped) {
            escaped = false;
            isNull = b == 'N';
            append((byte) Sql.unescape((char) b));
        } else if (b == '\\') {
            escaped = true;
        } else if (b == '\t' || b == '\n') {
            row.add(isNull ? null : Arrays.copyOf(cell, length));
            length = 0;
            isNull = false;
            if (b == '\n') {
                rows.accept(row);
                row = new ArrayList<>(row.size());
            }
        } else {
            append(b);
        }
    }

    private void append(byte b) {
        if (length == cell.length) {
            cell = Arrays.copyOf(cell, 2 * length);
        }
        cell[length++] = b;
    }
}
