package io.lockstep.source.mysql.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.model.TableId;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.server.Gtids;
import io.lockstep.source.mysql.value.BinaryJson;
import io.lockstep.source.mysql.value.BinlogField;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** Whatever the bytes, a decoder gives a value or says that they are malformed, and allocates in proportion to them. */
class BinlogDecodingPropertiesTest {
    /** <code>{"a": [1, "two", 2.5, null], "b": {"c": 1.50}}</code>, as MySQL stores it. */
    private static final byte[] DOCUMENT = HexFormat.of()
            .parseHex("000200420012000100130001000214000030006162"
                    + "04001c000501000c10000b14000400000374776f0000000000000440"
                    + "010012000b0001000f0c0063f60403028132");

    /** Each type's code, its metadata, and a definition that suits it. */
    private static final List<String> COLUMNS = List.of(
            "1::tinyint",
            "9::mediumint unsigned",
            "8::bigint",
            "13::year",
            "4:04:float",
            "5:08:double",
            "246:411e:decimal(65,30)",
            "246:0c02:decimal(12,2)",
            "16:0101:bit(9)",
            "10::date",
            "17:03:timestamp(3)",
            "18:06:datetime(6)",
            "18:00:datetime",
            "19:01:time(1)",
            "19:06:time(6)",
            "254:f701:enum('a','b')",
            "254:f801:set('a','b')",
            "254:fe04:binary(4)",
            "15:2c01:varbinary(300)",
            "252:04:longblob",
            "245:01:json",
            "255:04:geometry");

    private static void survives(Runnable decoding) {
        try {
            decoding.run();
        } catch (ByteCursor.Malformed refused) {
            assertThat(refused.getMessage()).isNotBlank();
        }
    }

    private static String json(byte[] document) {
        return new String(BinaryJson.text(new ByteCursor(document)), UTF_8);
    }

    /** Mostly small, so that they pass for lengths and offsets. */
    @Provide
    Arbitrary<byte[]> bytes() {
        return Arbitraries.oneOf(Arbitraries.bytes(), Arbitraries.bytes().between((byte) 0, (byte) 16))
                .array(byte[].class)
                .ofMaxSize(120);
    }

    @Example
    void printsADocument() {
        assertThat(json(DOCUMENT)).isEqualTo("{\"a\": [1, \"two\", 2.5, null], \"b\": {\"c\": 1.50}}");
    }

    @Property(seed = "1", tries = 5_000)
    void anyBytesAsJson(@ForAll("bytes") byte[] bytes) {
        survives(() -> assertThat(json(bytes)).isNotEmpty().hasSizeLessThan(12 * bytes.length + 65));
    }

    @Property(seed = "2", tries = 5_000)
    void aDamagedDocument(@ForAll @Size(min = 1, max = 4) Map<@IntRange(max = 66) Integer, Byte> damage) {
        byte[] damaged = DOCUMENT.clone();
        damage.forEach((at, value) -> damaged[at] = value);
        survives(() -> assertThat(json(damaged)).isNotEmpty());
    }

    @Example
    void arraysThatShareTheirElementsDoNotExplode() {
        int levels = 90;
        ByteBuffer nested = ByteBuffer.allocate(1 + 10 * levels + 4)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put((byte) 2);
        for (int level = 0; level < levels; level++) {
            nested.putShort((short) 2).putShort((short) (nested.remaining() + 2));
            nested.put((byte) 2).putShort((short) 10).put((byte) 2).putShort((short) 10);
        }
        nested.putShort((short) 0).putShort((short) 4);
        assertThatThrownBy(() -> json(nested.array())).hasMessageContaining("overlap");
    }

    @Property(seed = "3")
    void aJsonNumberReadsBackTheSame(@ForAll long bits) {
        double number = Double.longBitsToDouble(Double.isFinite(Double.longBitsToDouble(bits)) ? bits : bits >>> 2);
        byte[] document = ByteBuffer.allocate(9)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put((byte) 11)
                .putDouble(number)
                .array();
        assertThat(Double.parseDouble(json(document))).isEqualTo(number);
    }

    @Property(seed = "4", tries = 5_000)
    void anyBytesAsRows(
            @ForAll @Size(min = 1, max = 3) List<@IntRange(max = 21) Integer> picks,
            @ForAll @IntRange(max = 3) int kind,
            @ForAll byte logged,
            @ForAll("bytes") byte[] rows) {
        List<String[]> columns =
                picks.stream().map(pick -> COLUMNS.get(pick).split(":")).toList();
        BinlogRowDecoder decoder = new BinlogRowDecoder(
                columns.stream()
                        .map(parts -> BinlogField.read(
                                Integer.parseInt(parts[0]),
                                new ByteCursor(HexFormat.of().parseHex(parts[1]))))
                        .toList(),
                columns.stream()
                        .map(parts -> MySqlColumn.fromCatalog("c", parts[2], null, true, ""))
                        .toList(),
                -1,
                name -> true,
                charset -> text -> text);
        int type = List.of(
                        BinlogEvent.WRITE_ROWS,
                        BinlogEvent.UPDATE_ROWS,
                        BinlogEvent.DELETE_ROWS,
                        BinlogEvent.PARTIAL_UPDATE_ROWS)
                .get(kind);
        byte[] body = ByteBuffer.allocate(4 + rows.length)
                .put(new byte[] {2, 0, (byte) picks.size(), logged})
                .put(rows)
                .array();
        int every = (1 << picks.size()) - 1;
        assertThat(decoder.logsEveryColumn(type, new ByteCursor(body))).isEqualTo((logged & every) == every);
        survives(() -> assertThat(decoder.decode(type, new ByteCursor(body), Integer.MAX_VALUE)
                        .changes())
                .isNotEmpty()
                .hasSizeLessThan(body.length));
    }

    @Property(seed = "5", tries = 5_000)
    void anyBytesAsATableMap(@ForAll("bytes") byte[] bytes) {
        byte[] named = ByteBuffer.allocate(6 + bytes.length)
                .put(new byte[] {1, 'a', 0, 1, 't', 0})
                .put(bytes)
                .array();
        survives(() -> assertThat(new TableMapEvent(new ByteCursor(named), TableId::new).fields())
                .isNotEmpty());
    }

    @Property(seed = "6")
    void aGtidSetHoldsWhatWasAddedInAnyOrder(
            @ForAll @Size(max = 30) List<@IntRange(min = 1, max = 40) Integer> numbers) {
        String origin = "3e11fa47-71ca-11e1-9e33-c80aa9429562:tag";
        Gtids set = Gtids.NONE;
        for (int number : numbers) {
            set = set.with(origin, number, number);
        }
        assertThat(Gtids.parse(set.toString()).members())
                .isEqualTo(numbers.stream().map(number -> origin + ":" + number).collect(toSet()));
    }
}
