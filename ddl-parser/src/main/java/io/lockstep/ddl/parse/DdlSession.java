package io.lockstep.ddl.parse;

import io.lockstep.ddl.lex.Lexer;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.schema.Charsets;
import io.lockstep.model.TableId;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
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
 * @param defaultCollations MariaDB's {@code character_set_collations}, by character set
 */
public record DdlSession(
        String database,
        long sqlMode,
        int serverVersion,
        @Nullable String timeZone,
        String serverCollation,
        String utf8mb4Collation,
        boolean explicitDefaultsForTimestamp,
        boolean lowerCaseNames,
        boolean mariaDb,
        Map<String, String> defaultCollations) {
    private static final Pattern READ_BY_MODE = Pattern.compile("[\"\\\\]|\\breal\\b", Pattern.CASE_INSENSITIVE);

    /** On MySQL. */
    public DdlSession(
            String database,
            long sqlMode,
            int serverVersion,
            @Nullable String timeZone,
            String serverCollation,
            String utf8mb4Collation,
            boolean explicitDefaultsForTimestamp,
            boolean lowerCaseNames) {
        this(
                database,
                sqlMode,
                serverVersion,
                timeZone,
                serverCollation,
                utf8mb4Collation,
                explicitDefaultsForTimestamp,
                lowerCaseNames,
                false,
                Map.of());
    }

    /** It stands at the statement's verb. */
    public Lexer lexer(String sql) {
        Lexer lexer = new Lexer(sql, sqlMode, serverVersion, mariaDb);
        if (mariaDb) {
            lexer.skipStatementVariables();
        }
        return lexer;
    }

    /** A statement that sets {@code sql_mode} for itself is logged with that mode, but was parsed in its session's. */
    public boolean mayMisread(String sql) {
        return mariaDb
                && new Lexer(sql, sqlMode, serverVersion, true)
                        .skipStatementVariables()
                        .contains("sql_mode")
                && READ_BY_MODE.matcher(sql).find();
    }

    /** The collation of a character set that is named without one. */
    String defaultCollation(String charset) {
        return defaultCollations.getOrDefault(
                charset, charset.equals("utf8mb4") ? utf8mb4Collation : Charsets.defaultCollation(charset));
    }

    /** Takes words that only MariaDB has in this place. */
    boolean takeOwn(TokenCursor cursor, String... keywords) {
        return mariaDb && cursor.take(keywords);
    }

    /** A table that is to be locked, with MariaDB's {@code [WAIT n | NOWAIT]}. */
    TableId lockedTable(TokenCursor cursor) {
        TableId table = table(cursor);
        if (takeOwn(cursor, "WAIT")) {
            cursor.next();
        }
        takeOwn(cursor, "NOWAIT");
        return table;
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
