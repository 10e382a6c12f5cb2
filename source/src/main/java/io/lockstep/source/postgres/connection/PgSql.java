package io.lockstep.source.postgres.connection;

import static java.util.stream.Collectors.joining;

import io.lockstep.model.TableId;
import java.util.Collection;

/** Quotes names and values for SQL text. Every session has {@code standard_conforming_strings} on. */
public final class PgSql {
    private PgSql() {}

    public static String name(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    public static String name(TableId table) {
        return name(table.namespace()) + "." + name(table.name());
    }

    public static String text(String value) {
        return "'" + value.replace("'", "''") + "'";
    }

    public static String oids(Collection<Long> oids) {
        return oids.stream().map(String::valueOf).collect(joining(",", "'{", "}'::oid[]"));
    }
}
