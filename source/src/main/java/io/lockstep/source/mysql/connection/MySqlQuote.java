package io.lockstep.source.mysql.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.ColumnType;
import io.lockstep.model.TableId;
import io.lockstep.model.ValueText;
import io.lockstep.model.Verbatim;
import java.util.HexFormat;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Names and values as MySQL reads them. A string is written in hexadecimal, so that no part of it can become SQL. */
public final class MySqlQuote {
    private MySqlQuote() {}

    public static String name(String name) {
        return "`" + name.replace("`", "``") + "`";
    }

    public static String table(TableId table) {
        return name(table.namespace()) + "." + name(table.name());
    }

    /** A literal that equals the stored value exactly. In a key, a null date is the zero date. */
    public static String literal(ColumnType type, @Nullable Object value) {
        if (type instanceof ColumnType.Date || type instanceof ColumnType.Timestamp) {
            String text = value == null ? "0000-00-00" : new String(ValueText.format(type, value), UTF_8);
            return string(text.replace("+00", "").getBytes(UTF_8));
        }
        if (value == null) {
            return "NULL";
        }
        if (value instanceof byte[] bytes) {
            return type instanceof ColumnType.Bytes ? "_binary " + hex(bytes) : string(bytes);
        }
        if (value instanceof Float || value instanceof Double) {
            String number = Double.toString(((Number) value).doubleValue());
            return number.contains("E") ? number : number + "E0";
        }
        byte[] text = ValueText.format(type, value);
        return value instanceof Verbatim || value instanceof UUID ? string(text) : new String(text, UTF_8);
    }

    private static String string(byte[] utf8) {
        return "_utf8mb4 " + hex(utf8);
    }

    private static String hex(byte[] bytes) {
        return "x'" + HexFormat.of().formatHex(bytes) + "'";
    }
}
