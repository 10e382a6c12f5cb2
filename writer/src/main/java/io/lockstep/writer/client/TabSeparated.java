package io.lockstep.writer.client;

import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.type.RowBuffer;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads ClickHouse's TabSeparatedWithNames format, which carries any bytes. The line of names tells an empty result from
 * a reply that ended inside its HTTP headers, which the client takes for a success.
 */
final class TabSeparated {
    private TabSeparated() {}

    static void read(InputStream in, Consumer<List<byte @Nullable []>> rows) throws IOException {
        List<byte @Nullable []> row = new ArrayList<>();
        RowBuffer cell = new RowBuffer();
        boolean named = false;
        boolean escaped = false;
        boolean isNull = false;
        byte[] block = new byte[16 << 10];
        for (int count = in.read(block); count >= 0; count = in.read(block)) {
            for (int i = 0; i < count; i++) {
                byte b = block[i];
                if (escaped) {
                    isNull = b == 'N';
                    cell.number(Sql.unescape((char) b), 1);
                } else if (b == '\t' || b == '\n') {
                    row.add(isNull ? null : cell.toArray());
                    cell.truncate(0);
                    isNull = false;
                    if (b == '\n') {
                        if (named) {
                            rows.accept(row);
                        }
                        named = true;
                        row = new ArrayList<>(row.size());
                    }
                } else if (b != '\\') {
                    cell.number(b, 1);
                }
                escaped = !escaped && b == '\\';
            }
        }
        if (!named || cell.size() > 0 || !row.isEmpty()) {
            throw new EOFException("the result is cut short");
        }
    }
}
