package io.lockstep.source.shaping;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.debezium.relational.mapping.ColumnMapper;
import io.debezium.relational.mapping.MaskStrings;
import io.debezium.relational.mapping.TruncateColumn;
import io.lockstep.config.shaping.Mask;
import io.lockstep.config.text.Secret;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Declaration;
import java.nio.charset.Charset;
import java.sql.Types;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each mask gives what Debezium's own class gives. */
class ColumnMaskTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 11, 64, 255})
    void masksGiveDebeziumsResults(int length) {
        for (String value : Arrays.asList(null, "", "ab", "abcdef", "Åre og Øl", "ab😀", "😀😀😀")) {
            compare(mask(Mask.Kind.STARS, 4, ""), new MaskStrings("****"), length, value);
            compare(mask(Mask.Kind.STARS, 0, ""), new MaskStrings(""), length, value);
            compare(mask(Mask.Kind.TRUNCATE, 3, ""), new TruncateColumn(3), length, value);
            for (String algorithm : List.of("SHA-256", "MD5", "SHA-512")) {
                // Debezium hashes in the JVM's default character set, which Lockstep takes to be UTF-8.
                String hashed = value == null ? null : new String(value.getBytes(Charset.defaultCharset()), UTF_8);
                MaskStrings hash =
                        new MaskStrings("pepper".getBytes(UTF_8), algorithm, MaskStrings.HashingByteArrayStrategy.V2);
                assertThat(ours(mask(Mask.Kind.HASH, 0, algorithm), length, hashed))
                        .isEqualTo(theirs(hash, length, value));
            }
        }
    }

    private static void compare(Mask mask, ColumnMapper mapper, int length, @Nullable String value) {
        assertThat(ours(mask, length, value)).isEqualTo(theirs(mapper, length, value));
    }

    private static @Nullable Object ours(Mask mask, int length, @Nullable String value) {
        Column column =
                new Column("c", new ColumnType.Text(), true, new Declaration(length, Declaration.Equality.EXACT, ""));
        return new ColumnMask(mask, column).apply(value == null ? null : value.getBytes(UTF_8));
    }

    private static @Nullable Object theirs(ColumnMapper mapper, int length, @Nullable String value) {
        Object masked = mapper.create(io.debezium.relational.Column.editor()
                        .name("c")
                        .jdbcType(Types.VARCHAR)
                        .length(length == 0 ? -1 : length)
                        .create())
                .convert(value);
        return masked == null ? null : masked.toString().getBytes(UTF_8);
    }

    private static Mask mask(Mask.Kind kind, int characters, String algorithm) {
        return new Mask(kind, characters, algorithm, new Secret("pepper"), (table, name) -> true);
    }
}
