package io.lockstep.telemetry.block;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.DictionaryBatch;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.flatbuf.Schema;

/**
 * One Arrow IPC stream, and what its headers say. Its values are neither decompressed nor read.
 *
 * @param columns each one's own type, as ClickHouse would name it, in order
 * @param ended whether it has the end marker, which is optional: without it, a stream that was cut may look whole
 */
public record ArrowBlock(ByteString bytes, Map<String, String> columns, long rows, boolean ended) {
    /** ClickHouse fills in the columns that a block lacks, so rows cost it memory however small they come. */
    private static final int MAX_ROWS = 1_000_000;

    private static final int CONTINUATION = -1;

    /** Refuses a block whose buffers hold more than {@code maxBytes} once they are decompressed. */
    public static ArrowBlock of(ByteString bytes, long maxBytes) {
        try {
            return read(bytes, maxBytes);
        } catch (BadBlock explained) {
            throw explained;
        } catch (RuntimeException offsetOutOfBounds) {
            throw malformed();
        }
    }

    private static ArrowBlock read(ByteString bytes, long maxBytes) {
        ByteBuffer in = bytes.asReadOnlyByteBuffer().slice().order(ByteOrder.LITTLE_ENDIAN);
        Map<String, String> columns = Map.of();
        long rows = 0;
        long decompressed = 0;
        boolean ended = false;
        while (in.hasRemaining() && !ended) {
            int first = in.getInt();
            int length = first == CONTINUATION ? in.getInt() : first;
            ended = length == 0;
            if (ended) {
                continue;
            }
            Message message = Message.getRootAsMessage(take(in, length));
            ByteBuffer body = take(in, Math.toIntExact(message.bodyLength()));
            if (columns.isEmpty() != (message.headerType() == MessageHeader.Schema)) {
                throw malformed();
            } else if (columns.isEmpty()) {
                columns = ArrowTypes.columns((Schema) message.header(new Schema()));
                continue;
            }
            RecordBatch batch = batch(message);
            rows = Math.addExact(rows, message.headerType() == MessageHeader.RecordBatch ? batch.length() : 0);
            decompressed = Math.addExact(decompressed, decompressedBytes(batch, body));
            if (decompressed > maxBytes || rows > MAX_ROWS) {
                throw new BadBlock(
                        "The block has more than " + MAX_ROWS + " rows, or more than " + maxBytes + " bytes once it is"
                                + " decompressed. Send smaller blocks, or raise telemetry.otlp.max.block.bytes.",
                        true);
            }
        }
        if (columns.isEmpty() || in.hasRemaining()) {
            throw malformed();
        }
        return new ArrowBlock(bytes, columns, rows, ended);
    }

    private static RecordBatch batch(Message message) {
        RecordBatch batch =
                switch (message.headerType()) {
                    case MessageHeader.RecordBatch -> (RecordBatch) message.header(new RecordBatch());
                    case MessageHeader.DictionaryBatch ->
                        ((DictionaryBatch) message.header(new DictionaryBatch())).data();
                    default -> throw malformed();
                };
        if (batch.length() < 0) {
            throw malformed();
        }
        return batch;
    }

    /** A compressed buffer begins with its full length, or with -1 if it was left as it is. */
    private static long decompressedBytes(RecordBatch batch, ByteBuffer body) {
        boolean compressed = batch.compression() != null;
        long sum = 0;
        for (int i = 0; i < batch.buffersLength(); i++) {
            Buffer place = batch.buffers(i);
            ByteBuffer buffer = body.slice(Math.toIntExact(place.offset()), Math.toIntExact(place.length()))
                    .order(ByteOrder.LITTLE_ENDIAN);
            long stated = compressed && buffer.hasRemaining() ? buffer.getLong(0) : 0;
            sum = Math.addExact(sum, Math.max(stated, place.length()));
        }
        return sum;
    }

    private static ByteBuffer take(ByteBuffer in, int length) {
        ByteBuffer taken = in.slice(in.position(), length);
        in.position(in.position() + length);
        return taken;
    }

    private static BadBlock malformed() {
        return new BadBlock("The body is not one whole Arrow IPC stream. Send one stream in each record's body.");
    }
}
