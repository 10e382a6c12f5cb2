package io.lockstep.ddl.parse;

import io.lockstep.ddl.lex.Lexer;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.model.TableId;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a statement's meaning depends on besides its text: the variables of its binlog event, and the server's.
 *
 * @param database the current one; empty if there is none
 * @param sqlMode the event's bit mask
 * @param serverVersion 80405 for 8.4.5
 * @param timeZone as the event names it; null if it names none
 * @param serverCollation {@code collation_server}, by name
 * @param utf8mb4Collation {@code default_collation_for_utf8mb4}, by name
 * @param lowerCaseNames whether {@code lower_case_table_names} is other than 0
 */
public record DdlSession(
        String database,
        long sqlMode,
        int serverVersion,
        @Nullable String timeZone,
        String serverCollation,
        String utf8mb4Collation,
        boolean explicitDefaultsForTimestamp,
        boolean lowerCaseNames) {
    public Lexer lexer(String sql) {
        return new Lexer(sql, sqlMode, serverVersion);
    }

    /** The name of a database or a table as the server stores it. */
    String fold(String name) {
        return lowerCaseNames ? name.toLowerCase(Locale.ROOT) : name;
    }

    public TableId table(String namespace, String name) {
        return new TableId(fold(namespace), fold(name));
    }

    /** Parses {@code [database.]table}. */
    public TableId table(TokenCursor cursor) {
        cursor.take(".");
        String first = cursor.name();
        return cursor.take(".") ? table(first, cursor.name()) : table(database, first);
    }
}
