package io.lockstep.source.postgres.setup;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.lockstep.model.Finding;
import io.lockstep.source.postgres.connection.PgSql;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Something that a role may not do.
 *
 * @param subject what that concerns, for the message
 * @param object what the statement names, as SQL
 * @param heldBy a role, as SQL, whose members may do it anyway; empty if none is known
 */
record MissingGrant(String role, Right right, String subject, String object, String heldBy) {
    private static final int MAX_NAMED = 3;

    /** Each has the words for its lack, given the subjects, and its statement, given the objects and the role. */
    enum Right {
        REPLICATE("may not replicate", "ALTER ROLE %2$s REPLICATION;"),
        CREATE("may not create publications", "GRANT CREATE ON DATABASE %s TO %s;"),
        EMIT("may not write watermarks into the log", "GRANT EXECUTE ON FUNCTION %s TO %s;"),
        OWN("does not own %s, which it must to publish a table", "GRANT %s TO %s;"),
        USE("may not use the schema %s", "GRANT USAGE ON SCHEMA %s TO %s;"),
        READ("may not read %s", "GRANT SELECT ON %s TO %s;"),
        BYPASS("is subject to row security, which would hide rows of %s from a copy", "ALTER ROLE %2$s BYPASSRLS;");

        private final String lack;
        private final String statement;

        Right(String lack, String statement) {
            this.lack = lack;
            this.statement = statement;
        }
    }

    /** One error for them all, whose fix is the fewest statements, on one line. */
    static Optional<Finding> asOne(Collection<MissingGrant> grants) {
        List<String> owners = grants.stream()
                .filter(grant -> grant.right == Right.OWN)
                .map(MissingGrant::object)
                .toList();
        Map<Right, List<MissingGrant>> byRight = grants.stream()
                .filter(grant -> !owners.contains(grant.heldBy))
                .collect(groupingBy(MissingGrant::right, () -> new EnumMap<>(Right.class), toList()));
        return grants.stream().findFirst().map(any -> {
            String role = PgSql.name(any.role);
            List<String> lacks = new ArrayList<>();
            List<String> statements = new ArrayList<>();
            byRight.forEach((right, some) -> {
                lacks.add(right.lack.formatted(few(distinct(some, MissingGrant::subject))));
                statements.add(
                        right.statement.formatted(String.join(", ", distinct(some, MissingGrant::object)), role));
            });
            String otherwise = owners.isEmpty()
                    ? ""
                    : " A member of the owner has all the owner's rights, also a superuser's. To avoid that, use ALTER TABLE"
                            + " ... OWNER TO " + role + ", or name a publication of your own in publication.name.";
            return Finding.error(
                    "Role " + role + " " + String.join("; ", lacks) + "." + otherwise, String.join(" ", statements));
        });
    }

    private static List<String> distinct(List<MissingGrant> grants, Function<MissingGrant, String> part) {
        return grants.stream().map(part).distinct().sorted().toList();
    }

    private static String few(List<String> names) {
        return names.stream().limit(MAX_NAMED).collect(joining(", "))
                + (names.size() > MAX_NAMED ? " and " + (names.size() - MAX_NAMED) + " more" : "");
    }
}
