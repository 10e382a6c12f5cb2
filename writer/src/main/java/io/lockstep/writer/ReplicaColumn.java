package io.lockstep.writer;

import static io.lockstep.writer.Sql.quote;
import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;

/**
 * A column of a ClickHouse table.
 *
 * @param kind DEFAULT, MATERIALIZED, ALIAS or EPHEMERAL, before {@code expression}; empty if it has none
 * @param options its comment, codec, statistics and TTL
 */
public record ReplicaColumn(String name, String type, String kind, String expression, String options) {
    public ReplicaColumn(String name, String type) {
        this(name, type, "", "", "");
    }

    /** Whether it keeps what is inserted. */
    boolean stored() {
        return kind.isEmpty() || kind.equals("DEFAULT");
    }

    ReplicaType parsed() {
        return ReplicaType.parse(type);
    }

    ReplicaColumn named(String newName) {
        return new ReplicaColumn(newName, type, kind, expression, options);
    }

    ReplicaColumn typed(String newType) {
        return new ReplicaColumn(name, newType, kind, expression, options);
    }

    ReplicaColumn defaulting(String newExpression) {
        return new ReplicaColumn(name, type, "DEFAULT", newExpression, options);
    }

    String sql() {
        return Stream.of(quote(name), type, kind, expression, options)
                .filter(part -> !part.isEmpty())
                .collect(joining(" "));
    }
}
