package io.lockstep.source.mysql.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.Charsets;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.server.ServerVariables;
import io.lockstep.source.mysql.value.ServerCharsets;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A QUERY event of the binary log: a statement, with the session variables that its meaning depends on. */
public final class QueryEvent {
    private static final int THREAD_AND_DURATION_BYTES = 8;
    private static final int LOAD_HEADER_BYTES = 13;
    private static final int TOO_MANY_DATABASES = 254;
    private static final int UTF8MB4_GENERAL_CI = 45;
    private static final int EXPLICIT_DEFAULTS_OPTION = 1 << 24;
    private static final int ALTER_STARTED_OR_ROLLED_BACK = 0x0A;
    private static final int THREAD_SPECIFIC_FLAG = 0x04;
    private static final byte[] BEGIN = "BEGIN".getBytes(UTF_8);

    private final ByteCursor variables;
    private final ByteCursor database;
    private final ByteCursor text;
    private final boolean incomplete;
    private final boolean threadSpecific;
    private final long second;
    private final List<String> databases = new ArrayList<>();

    private long sqlMode;
    private final List<Integer> defaultCollations = new ArrayList<>();
    private long options;
    private int alterPhase;
    private int clientCollation = UTF8MB4_GENERAL_CI;
    private int connectionCollation = UTF8MB4_GENERAL_CI;
    private int serverCollation = UTF8MB4_GENERAL_CI;
    private int utf8mb4Collation;
    private @Nullable String timeZone;
    private boolean explicitDefaults = true;

    /**
     * A statement as text.
     *
     * @param reliable false if it failed half-way, is too long to hold whole, holds bytes that are not text, or has literals that MySQL may have
     *     converted
     * @param threadSpecific whether it may have opened a temporary table. DROP TABLE has this mark in any case.
     * @param second when it began, since the epoch
     * @param databases those of all tables that DML opened, also through views, triggers and functions. Empty if they
     *     are more than 16, or if a foreign key refers to one of the tables.
     */
    public record LoggedStatement(
            String sql,
            DdlSession session,
            boolean reliable,
            boolean threadSpecific,
            long second,
            Set<String> databases) {}

    public QueryEvent(BinlogEvent event) {
        second = event.second();
        threadSpecific = (event.flags() & THREAD_SPECIFIC_FLAG) != 0;
        text = event.body();
        text.skip(THREAD_AND_DURATION_BYTES);
        int databaseLength = text.u8();
        incomplete = text.little(2) != 0 || event.rest() != null;
        long variablesLength = text.little(2);
        text.skip(event.type() == BinlogEvent.EXECUTE_LOAD_QUERY ? LOAD_HEADER_BYTES : 0);
        variables = text.slice(variablesLength);
        database = text.slice(databaseLength);
        text.skip(1);
    }

    public boolean isBegin() {
        return text.restEquals(BEGIN);
    }

    /** Known after {@link #decode}. MariaDB may log an ALTER at its start, and again at its commit or rollback. */
    public boolean takesEffect() {
        return (alterPhase & ALTER_STARTED_OR_ROLLED_BACK) == 0;
    }

    public LoggedStatement decode(ServerVariables server, ServerCharsets encodings) {
        while (variables.remaining() > 0) {
            readVariable(variables.u8());
        }
        String client = encodings.charset(clientCollation);
        String connection = encodings.charset(connectionCollation);
        byte[] utf8 = encodings.toUtf8(client).apply(text.take(text.remaining()));
        String sql = new String(utf8, UTF_8);
        DdlSession session = new DdlSession(
                server.fold(database.text(database.remaining())),
                sqlMode,
                server.version(),
                timeZone,
                encodings.collation(serverCollation),
                utf8mb4Collation == 0 ? server.utf8mb4Collation() : encodings.collation(utf8mb4Collation),
                server.isMariaDb() ? (options & EXPLICIT_DEFAULTS_OPTION) != 0 : explicitDefaults,
                server.lowerCaseNames(),
                server.isMariaDb(),
                defaultCollations.stream()
                        .map(encodings::collation)
                        .collect(toMap(Charsets::of, name -> name, (first, second) -> first)));
        // MySQL converts literals to the connection's character set, which may not hold them.
        boolean asWritten = utf8.length == sql.length() || connection.equals(client) || connection.equals("utf8mb4");
        boolean reliable =
                !incomplete && asWritten && !session.mayMisread(sql) && Arrays.equals(sql.getBytes(UTF_8), utf8);
        return new LoggedStatement(
                sql,
                session,
                reliable,
                threadSpecific,
                second,
                databases.stream().map(server::fold).collect(toSet()));
    }

    /** Variables carry no length, so an unknown one ends the list. Those from 128 on are MariaDB's. */
    private void readVariable(int code) {
        switch (code) {
            case 0 -> options = variables.little(4);
            case 3, 10 -> variables.skip(4);
            case 1 -> sqlMode = variables.little(8);
            case 4 -> {
                clientCollation = (int) variables.little(2);
                connectionCollation = (int) variables.little(2);
                serverCollation = (int) variables.little(2);
            }
            case 5 -> timeZone = variables.text(variables.u8());
            case 6 -> variables.skip(variables.u8());
            case 7, 8 -> variables.skip(2);
            case 9, 17, 129 -> variables.skip(8);
            case 11 -> {
                variables.skip(variables.u8());
                variables.skip(variables.u8());
            }
            case 12 -> readDatabaseNames();
            case 13, 128 -> variables.skip(3);
            case 16 -> explicitDefaults = variables.u8() != 0;
            case 18 -> utf8mb4Collation = (int) variables.little(2);
            case 130 -> {
                alterPhase = variables.u8();
                variables.skip(variables.remaining());
            }
            case 131 -> {
                for (int left = variables.u8(); left > 0; left--) {
                    defaultCollations.add((int) variables.slice(4).from(2).little(2));
                }
            }
            default -> variables.skip(variables.remaining());
        }
    }

    private void readDatabaseNames() {
        int count = variables.u8();
        for (int left = count == TOO_MANY_DATABASES ? 0 : count; left > 0; left--) {
            ByteArrayOutputStream name = new ByteArrayOutputStream();
            for (int next = variables.u8(); next != 0; next = variables.u8()) {
                name.write(next);
            }
            databases.add(name.toString(UTF_8));
        }
    }
}
