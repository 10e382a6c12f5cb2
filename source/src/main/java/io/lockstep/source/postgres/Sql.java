package io.lockstep.source.postgres;

import static java.util.stream.Collectors.joining;

import io.lockstep.model.TableId;
import java.util.Collection;

/** Names and values as SQL text. Every session has {@code standard_conforming_strings} on. */
final class Sql {
    private Sql() {}

    static String name(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    static String name(TableId table) {
        return name(table.namespace()) + "." + name(table.name());
    }

    static String text(String value) {
        return "'" + value.replace("'", "''") + "'";
    }

    static String oids(Collection<Long> oids) {
        return oids.stream().map(String::valueOf).collect(joining(",", "'{", "}'::oid[]"));
    }
}
