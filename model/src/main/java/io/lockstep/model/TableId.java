package io.lockstep.model;

/** A table's exact name. The namespace is a database, or a schema on PostgreSQL. */
public record TableId(String namespace, String name) {
    @Override
    public String toString() {
        return namespace + "." + name;
    }
}
