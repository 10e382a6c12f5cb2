package io.lockstep.source.postgres.setup;

import io.lockstep.model.Problem;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a table out of the pipeline's publication when it loses its replica identity, since PostgreSQL then fails its
 * updates and deletes. An event trigger does so in the DDL's own transaction. Only a superuser may create one, so
 * {@link #unpublishKeyless} does it too.
 */
public record ReplicaIdentityGuard(PostgresConnections server, ObjectNames names) {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaIdentityGuard.class);

    /** Returns the statements to run. It takes no lock on a table. */
    private static final String KEYLESS = """
        WITH RECURSIVE tree (publication, root, oid) AS (
            SELECT p.pubname, r.prrelid, r.prrelid FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
            WHERE p.pubname = %s AND obj_description(p.oid, 'pg_publication') = %s
          UNION ALL
            SELECT t.publication, t.root, c.oid FROM tree t JOIN pg_inherits i ON i.inhparent = t.oid
            JOIN pg_class c ON c.oid = i.inhrelid AND c.relispartition)
        SELECT DISTINCT format('ALTER PUBLICATION %%I DROP TABLE ONLY %%s', t.publication, t.root::regclass)
        FROM tree t JOIN pg_class c ON c.oid = t.oid
        WHERE c.relkind = 'r' AND c.relpersistence = 'p' AND c.relreplident <> 'f' AND NOT EXISTS (
            SELECT FROM pg_index k WHERE k.indrelid = c.oid AND k.indimmediate AND k.indisvalid
            AND CASE c.relreplident WHEN 'd' THEN k.indisprimary WHEN 'i' THEN k.indisreplident END)""";

    /** Whatever goes wrong in it, the application's DDL succeeds. */
    private static final String BODY = """
        DECLARE statement text;
        BEGIN
          FOR statement IN %s LOOP EXECUTE statement; END LOOP;
        EXCEPTION WHEN OTHERS THEN NULL;
        END""";

    /** The schema must be new, so that nobody else can own code that runs with a superuser's rights. */
    private static final String INSTALL = """
        BEGIN; CREATE SCHEMA %1$s; COMMENT ON SCHEMA %1$s IS %2$s;
        CREATE FUNCTION %1$s.unpublish_keyless() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
            SET search_path = pg_catalog, pg_temp SET lock_timeout = '1s' SET jit = off AS %3$s;
        CREATE EVENT TRIGGER %1$s ON ddl_command_end WHEN TAG IN ('ALTER TABLE', 'DROP INDEX', 'DROP TYPE', 'DROP DOMAIN')
            EXECUTE FUNCTION %1$s.unpublish_keyless();
        COMMIT""";

    static boolean mayInstall(PostgresConnections server) {
        return server.row("""
            SELECT bool_or(rolsuper AND rolname = current_user OR rolname = 'rds_superuser' AND pg_has_role(oid, 'USAGE'))
            FROM pg_roles""").flag(0);
    }

    void install() {
        if (mayInstall(server) && server.rows(findSchema()).isEmpty()) {
            server.rows(INSTALL.formatted(
                    PgSql.name(names.guard()), PgSql.text(names.signature()), PgSql.text(BODY.formatted(keyless()))));
        }
    }

    /** Returns whether it was installed. */
    public boolean remove() {
        String signed = " AND obj_description(oid, 'pg_namespace') = " + PgSql.text(names.signature());
        boolean installed = !server.rows(findSchema() + signed).isEmpty();
        if (installed) {
            server.rows("DROP FUNCTION IF EXISTS %1$s.unpublish_keyless() CASCADE; DROP SCHEMA %1$s"
                    .formatted(PgSql.name(names.guard())));
        }
        return installed;
    }

    public void unpublishKeyless() {
        for (TextRow statement : server.probe(keyless())) {
            try {
                server.probe("BEGIN; SET LOCAL lock_timeout = '200ms'; " + statement.text(0) + "; COMMIT");
            } catch (Problem concurrentDdl) {
                LOG.debug("A keyless table stays published for now", concurrentDdl);
            }
        }
    }

    private String findSchema() {
        return "SELECT FROM pg_namespace WHERE nspname = " + PgSql.text(names.guard());
    }

    private String keyless() {
        return KEYLESS.formatted(PgSql.text(names.publication()), PgSql.text(names.signature()));
    }
}
