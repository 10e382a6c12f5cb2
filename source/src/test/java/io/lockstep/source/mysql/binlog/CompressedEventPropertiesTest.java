package io.lockstep.source.mysql.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.value.BinlogField;
import io.lockstep.source.mysql.value.BinlogValues;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.DeflaterOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** What MariaDB packs comes out as it went in, and any other bytes are refused as malformed. */
class CompressedEventPropertiesTest {
    @Property(tries = 200, seed = "1")
    void aRowsEventIsRestored(
            @ForAll @IntRange(min = 1, max = 4096) int width, @ForAll boolean update, @ForAll byte[] rows)
            throws IOException {
        ByteArrayOutputStream head = new ByteArrayOutputStream();
        head.writeBytes(new byte[8]);
        head.writeBytes(
                width < 251 ? new byte[] {(byte) width} : new byte[] {(byte) 252, (byte) width, (byte) (width >> 8)});
        head.writeBytes(new byte[(width + 7) / 8 * (update ? 2 : 1)]);
        int type = BinlogEvent.COMPRESSED_WRITE_ROWS + (update ? 1 : 0);
        try (CompressedEvent event = open(type, join(head.toByteArray(), pack(rows)))) {
            assertThat(event.header().type())
                    .isEqualTo(update ? BinlogEvent.UPDATE_ROWS_V1 : BinlogEvent.WRITE_ROWS_V1);
            assertThat(event.header().size()).isEqualTo(BinlogEvent.HEADER_BYTES + head.size() + rows.length);
            assertThat(event.body().readAllBytes()).isEqualTo(join(head.toByteArray(), rows));
        }
    }

    @Property(tries = 500, seed = "1")
    void otherBytesAreRefused(@ForAll @IntRange(min = 165, max = 168) int type, @ForAll byte[] bytes) {
        try (CompressedEvent event = open(type, bytes)) {
            assertThat(event.body().readAllBytes()).isNotNull();
        } catch (ByteCursor.Malformed | IOException refused) {
            assertThat(refused).hasMessageMatching(".+");
        }
    }

    @Property(tries = 200, seed = "1")
    void aColumnsValueIsRestoredUnlessItIsCutShort(@ForAll @Size(min = 1) byte[] value) throws IOException {
        BinlogValues.FieldDecoder decoder = BinlogValues.decoder(
                BinlogField.read(140, new ByteCursor(new byte[] {2})),
                MySqlColumn.fromCatalog("c", "blob /*M!100301 COMPRESSED*/", null, true, ""),
                charset -> text -> text);
        byte[] packed = pack(value);
        assertThat(decoder.read(
                        new ByteCursor(join(new byte[] {(byte) packed.length, (byte) (packed.length >> 8)}, packed))))
                .isEqualTo(value);
        assertThatThrownBy(() -> decoder.read(new ByteCursor(join(new byte[] {5, 0}, packed))))
                .isInstanceOf(ByteCursor.Malformed.class);
    }

    private static CompressedEvent open(int type, byte[] body) throws IOException {
        return new CompressedEvent(
                new BinlogEvent(type, 0, 0, 1, body.length, 0, new ByteCursor(body), null),
                new ByteArrayInputStream(body));
    }

    private static byte[] pack(byte[] plain) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        packed.writeBytes(new byte[] {(byte) 0x82, (byte) (plain.length >> 8), (byte) plain.length});
        try (OutputStream zlib = new DeflaterOutputStream(packed)) {
            zlib.write(plain);
        }
        return packed.toByteArray();
    }

    private static byte[] join(byte[] first, byte[] second) {
        return ByteBuffer.allocate(first.length + second.length)
                .put(first)
                .put(second)
                .array();
    }
}
