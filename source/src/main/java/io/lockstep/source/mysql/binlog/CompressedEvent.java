package io.lockstep.source.mysql.binlog;

import io.lockstep.source.mysql.connection.ByteCursor;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;

/** One of MariaDB's compressed events, read as the plain event that it stands for. Only its statement or rows are packed. */
final class CompressedEvent implements AutoCloseable {
    private static final int QUERY_HEAD_BYTES = 13;
    private static final int DATABASE_LENGTH_AT = 8;
    private static final int VARIABLES_LENGTH_AT = 11;
    private static final int ROWS_HEAD_BYTES = 8;
    private static final int ZLIB = 0x80;
    private static final int LENGTH_BYTES = 0x07;

    private final InputStream packed;
    private final ByteArrayOutputStream head = new ByteArrayOutputStream();
    private final BinlogEvent plain;
    private final Inflater inflater;

    CompressedEvent(BinlogEvent event, InputStream packed) throws IOException {
        this.packed = packed;
        int type = BinlogEvent.QUERY;
        if (event.type() == BinlogEvent.COMPRESSED_QUERY) {
            ByteCursor fixed = copy(QUERY_HEAD_BYTES);
            copy(fixed.from(VARIABLES_LENGTH_AT).little(2)
                    + fixed.from(DATABASE_LENGTH_AT).u8()
                    + 1);
        } else {
            type = event.type() - BinlogEvent.COMPRESSED_WRITE_ROWS + BinlogEvent.WRITE_ROWS_V1;
            int lead = copy(ROWS_HEAD_BYTES + 1).from(ROWS_HEAD_BYTES).u8();
            ByteCursor.require(ByteCursor.packedTail(lead) <= 2, "rows of impossible width");
            long width = ByteCursor.packedTail(lead) == 0 ? lead : copy(2).little(2);
            copy((width + 7) / 8 * (type == BinlogEvent.UPDATE_ROWS_V1 ? 2 : 1));
        }
        int method = ByteCursor.read(packed, 1).u8();
        ByteCursor.require((method & ~LENGTH_BYTES) == ZLIB, "an event that is compressed in an unknown way");
        long size = BinlogEvent.HEADER_BYTES
                + head.size()
                + ByteCursor.read(packed, method & LENGTH_BYTES).big(method & LENGTH_BYTES);
        ByteCursor.require(size < Integer.MAX_VALUE, "an event of impossible size");
        this.plain = new BinlogEvent(
                type, event.flags(), event.second(), event.serverId(), size, event.end(), event.body(), null);
        this.inflater = new Inflater();
    }

    static boolean is(BinlogEvent event) {
        return event.type() >= BinlogEvent.COMPRESSED_QUERY && event.type() <= BinlogEvent.COMPRESSED_DELETE_ROWS;
    }

    /** The plain event's header. */
    BinlogEvent header() {
        return plain;
    }

    /** The plain event's body, which has no checksum. */
    InputStream body() {
        return new SequenceInputStream(
                new ByteArrayInputStream(head.toByteArray()), new InflaterInputStream(packed, inflater));
    }

    private ByteCursor copy(long count) throws IOException {
        ByteCursor bytes = ByteCursor.read(packed, (int) count);
        head.writeBytes(bytes.from(0).take(count));
        return bytes;
    }

    @Override
    public void close() {
        inflater.end();
    }
}
