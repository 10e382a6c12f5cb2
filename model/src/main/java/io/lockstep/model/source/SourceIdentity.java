package io.lockstep.model.source;

import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;

/**
 * Tells one source from another, whatever its host name.
 *
 * @param description names the server in a message
 * @param ids of which two servers of one cluster share at least one, and unrelated servers or databases none
 * @param incarnation changes whenever the server may have lost commits: at a restart, a restore or a promotion
 */
public record SourceIdentity(String description, Set<String> ids, String incarnation) {
    private static final String OWN = "own ";

    public SourceIdentity {
        ids = Collections.unmodifiableSet(new TreeSet<>(ids));
    }

    /** An id that unrelated servers may have too. It matches only a server that has the plain id, as that of a relative. */
    public static String knownToOthersAs(String id) {
        return OWN + id;
    }

    public boolean isRelatedTo(SourceIdentity other) {
        return ids.stream()
                .anyMatch(id -> id.startsWith(OWN)
                        ? other.ids.contains(id.substring(OWN.length()))
                        : other.ids.contains(id) || other.ids.contains(OWN + id));
    }
}
