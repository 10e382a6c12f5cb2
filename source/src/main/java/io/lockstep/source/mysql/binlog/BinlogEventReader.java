package io.lockstep.source.mysql.binlog;

import com.github.luben.zstd.ZstdIOException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.lockstep.source.common.RowLimit;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.connection.PacketStream;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import java.util.zip.ZipException;

/** Reads a replication connection's events. It holds one at a time, also those of a compressed transaction, and only the start of one above the row limit. */
final class BinlogEventReader {
    private static final int CHECKSUM_BYTES = 4;
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int LONGEST_DDL = 2 << 20;
    private static final int PAYLOAD_COMPRESSION = 2;
    private static final int PAYLOAD_PLAIN_SIZE = 3;
    private static final int ZSTD = 0;

    private final RowLimit limit;
    private final Consumer<BinlogEvent> sink;
    private final byte[] header = new byte[BinlogEvent.HEADER_BYTES];
    private final byte[] buffer = new byte[BUFFER_BYTES];
    private final CRC32 crc = new CRC32();
    private boolean checksums;

    /** @param checksums whether the events before the first format description have any */
    BinlogEventReader(boolean checksums, RowLimit limit, Consumer<BinlogEvent> sink) {
        this.limit = limit;
        this.checksums = checksums;
        this.sink = sink;
    }

    /** Reads until something is thrown. The connection stands at the header of its first event, which is small. */
    void run(InputStream connection) throws IOException {
        BinlogEvent first = header(connection);
        PacketStream packets = new PacketStream(connection, (int) first.size() - BinlogEvent.HEADER_BYTES);
        for (BinlogEvent event = first; ; event = header(packets)) {
            if (event.type() == BinlogEvent.TRANSACTION_PAYLOAD) {
                unpack(event, packets);
            } else if (CompressedEvent.is(event)) {
                inflate(event, packets);
            } else {
                deliver(event, packets, checksums, event.end());
            }
            packets.next();
        }
    }

    private BinlogEvent header(InputStream in) throws IOException {
        fill(in, header, header.length);
        return BinlogEvent.header(new ByteCursor(header));
    }

    private void deliver(BinlogEvent event, InputStream in, boolean checked, long end) throws IOException {
        int length = (int) event.size() - BinlogEvent.HEADER_BYTES - (checked ? CHECKSUM_BYTES : 0);
        // A statement's text takes several times its size to decode.
        int most = event.type() == BinlogEvent.QUERY ? Math.max(limit.large(), LONGEST_DDL) : limit.bytes();
        if (length <= Math.max(most, buffer.length)) {
            sink.accept(event.with(body(event, in, checked), null, end));
            return;
        }
        InputStream rest = new OversizedBody(in, header, length, checked);
        fill(rest, buffer, buffer.length);
        try {
            sink.accept(event.with(new ByteCursor(buffer), rest, end));
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        rest.transferTo(OutputStream.nullOutputStream());
    }

    private ByteCursor body(BinlogEvent event, InputStream in, boolean checked) throws IOException {
        int length = (int) event.size() - BinlogEvent.HEADER_BYTES;
        byte[] bytes = length <= buffer.length ? buffer : new byte[length];
        fill(in, bytes, length);
        ByteCursor body = new ByteCursor(bytes, 0, length);
        if (event.type() == BinlogEvent.FORMAT_DESCRIPTION) {
            checksums = body.from(length - CHECKSUM_BYTES - 1).u8() == 1;
        } else if (checked) {
            ByteCursor content = body.slice(length - CHECKSUM_BYTES);
            crc.reset();
            crc.update(header);
            crc.update(bytes, 0, content.remaining());
            ByteCursor.require(crc.getValue() == body.little(CHECKSUM_BYTES), "an event with a wrong checksum");
            return content;
        }
        return body;
    }

    /** The events inside have no offsets: they all end where the payload does. */
    private void unpack(BinlogEvent payload, InputStream in) throws IOException {
        long compression = ZSTD;
        long left = 0;
        for (int field = in.read(); field > 0; field = in.read()) {
            long value = new ByteCursor(in.readNBytes(Math.max(0, in.read()))).packed();
            compression = field == PAYLOAD_COMPRESSION ? value : compression;
            left = field == PAYLOAD_PLAIN_SIZE ? value : left;
        }
        ByteCursor.require(compression == ZSTD && left > 0, "a transaction that is compressed in an unknown way");
        try (InputStream plain = new BufferedInputStream(new ZstdInputStreamNoFinalizer(in))) {
            while (left > 0) {
                BinlogEvent event = header(plain);
                left -= event.size();
                deliver(event, plain, false, payload.end());
            }
        } catch (ZstdIOException e) {
            throw new ByteCursor.Malformed("a damaged compressed transaction (" + e.getMessage() + ")");
        }
    }

    private void inflate(BinlogEvent event, InputStream in) throws IOException {
        int length = (int) event.size() - BinlogEvent.HEADER_BYTES - (checksums ? CHECKSUM_BYTES : 0);
        ByteCursor.require(length > 0, "an event that is cut short");
        InputStream packed = new OversizedBody(in, header, length, checksums);
        if (length <= limit.large()) {
            // This checks the sum before any of it is delivered.
            packed = new ByteArrayInputStream(packed.readNBytes(length));
        }
        try (CompressedEvent compressed = new CompressedEvent(event, packed)) {
            deliver(compressed.header(), compressed.body(), false, event.end());
            packed.transferTo(OutputStream.nullOutputStream());
        } catch (ZipException e) {
            throw new ByteCursor.Malformed("a damaged compressed event (" + e.getMessage() + ")");
        }
    }

    private static void fill(InputStream in, byte[] into, int length) throws IOException {
        ByteCursor.require(in.readNBytes(into, 0, length) == length, "an event that is cut short");
    }
}
