package io.lockstep.source.mysql.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.ddl.schema.Charsets;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.server.ServerVariables;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Looks up a server's collations by number, and converts its character sets to UTF-8. Not thread-safe. */
public final class ServerCharsets {

    private final MySqlConnections server;
    private final String query;
    private final Map<Integer, String> collations = new HashMap<>();
    private final Map<String, CodePage> codePages = new HashMap<>();

    public ServerCharsets(MySqlConnections server, ServerVariables variables) {
        // From this version on, MariaDB lists one collation for several character sets, with no number.
        this.query = variables.isMariaDb() && variables.version() >= 101000
                ? "SELECT FULL_COLLATION_NAME FROM information_schema.COLLATION_CHARACTER_SET_APPLICABILITY WHERE ID = "
                : "SELECT COLLATION_NAME FROM information_schema.COLLATIONS WHERE ID = ";
        this.server = server;
    }

    public String collation(int id) {
        return collations.computeIfAbsent(id, this::readCollation);
    }

    private String readCollation(int id) {
        var found = server.rows(query + id);
        ByteCursor.require(!found.isEmpty(), "the unknown collation " + id);
        return Charsets.canonical(found.get(0).get(0));
    }

    public String charset(int collationId) {
        return Charsets.of(collation(collationId));
    }

    public UnaryOperator<byte[]> toUtf8(String charset) {
        return toUtf8(charset, false);
    }

    /** The conversion of a {@code key} may throw {@link IrreversibleKey}. */
    public UnaryOperator<byte[]> toUtf8(String charset, boolean key) {
        return switch (charset) {
            case "utf8mb4", "utf8mb3", "binary" -> text -> text;
            case "utf16" -> text -> new String(text, StandardCharsets.UTF_16BE).getBytes(UTF_8);
            case "utf16le" -> text -> new String(text, StandardCharsets.UTF_16LE).getBytes(UTF_8);
            case "ucs2" -> text -> fromCodePoints(new ByteCursor(text), 2);
            case "utf32" -> text -> fromCodePoints(new ByteCursor(text), 4);
            default -> {
                CodePage page = codePages.computeIfAbsent(charset, absent -> new CodePage(charset, server));
                yield text -> page.toUtf8(text, key);
            }
        };
    }

    /** Whether a conversion that has been given out may query the server. Any other conversion is safe on any thread. */
    public boolean asksServer(String charset) {
        CodePage page = codePages.get(charset);
        return page != null && page.isMultiByte();
    }

    /** MySQL lets a lone surrogate through as three bytes, where Java would put a question mark. */
    private static byte[] fromCodePoints(ByteCursor text, int width) {
        ByteArrayOutputStream utf8 = new ByteArrayOutputStream(text.remaining());
        while (text.remaining() > 0) {
            int point = (int) text.big(width);
            int following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x1_0000 ? 2 : 3;
            utf8.write((following == 0 ? 0 : 0xFF80 >> following) | point >> (6 * following));
            for (int left = following - 1; left >= 0; left--) {
                utf8.write(0x80 | (point >> (6 * left) & 0x3F));
            }
        }
        return utf8.toByteArray();
    }
}
