package io.lockstep.source.postgres.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.model.Change;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.postgres.OnSharedPostgres;
import io.lockstep.source.postgres.StreamFollower;
import io.lockstep.source.postgres.connection.PostgresConnections;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Maintenance copies nothing, and hides no rewrite that changes values. */
class MaintenanceTest extends OnSharedPostgres {
    private static final String RETYPE = "ALTER TABLE %s ALTER n TYPE int USING n + 1";

    private static void create(String... tables) {
        for (String table : tables) {
            sql("CREATE TABLE %1$s (id int PRIMARY KEY); INSERT INTO %1$s VALUES (1), (2)".formatted(table));
            sql("ALTER TABLE %1$s ADD n int DEFAULT 5; ALTER TABLE %1$s ALTER n DROP DEFAULT".formatted(table));
        }
    }

    private static void each(String... statements) {
        Stream.of(statements).forEach(OnSharedPostgres::sql);
    }

    private static List<String> copied(StreamFollower follower) {
        return follower.catchUp().stream()
                .flatMap(change -> change instanceof Change.Barrier barrier
                        ? barrier.changes().stream()
                        : change instanceof Change.RequestBackfill request ? Stream.of(request) : Stream.empty())
                .flatMap(MaintenanceTest::copied)
                .toList();
    }

    private static Stream<String> copied(SchemaChange change) {
        if (change instanceof SchemaChange.Alter alter) {
            boolean copied = alter.origins().stream()
                    .anyMatch(each -> each instanceof ColumnOrigin.Converted || each instanceof ColumnOrigin.Computed);
            return copied ? Stream.of(alter.schema().id().name()) : Stream.empty();
        }
        return Stream.of(((Change.RequestBackfill) change).table().name());
    }

    @Test
    void whileRunning() {
        create("vacuumed", "clustered", "reindexed", "retyped");
        sql("ALTER TABLE reindexed REPLICA IDENTITY FULL");
        StreamFollower follower = follow();
        follower.catchUp();
        each("VACUUM FULL vacuumed", "CLUSTER clustered USING clustered_pkey", "REINDEX TABLE CONCURRENTLY reindexed");
        assertThat(copied(follower)).isEmpty();

        sql(RETYPE.formatted("retyped") + "; CLUSTER retyped USING retyped_pkey");
        assertThat(copied(follower)).containsExactly("retyped");
        sql(RETYPE.formatted("retyped"));
        assertThat(copied(follower)).containsExactly("retyped");
    }

    @Test
    void whileStopped() throws SQLException {
        create("vacuumed", "altered", "extended", "reindexed", "rekeyed", "early", "late", "filled", "slow", "locked");
        sql("""
                ALTER TABLE reindexed REPLICA IDENTITY FULL; ALTER TABLE rekeyed REPLICA IDENTITY FULL;
                CREATE TABLE parted (id int PRIMARY KEY, n int) PARTITION BY HASH (id);
                CREATE TABLE part PARTITION OF parted FOR VALUES WITH (MODULUS 1, REMAINDER 0);
                INSERT INTO parted VALUES (1, 1)""");
        StreamFollower follower = follow();
        Connection older = session("BEGIN; SELECT pg_current_xact_id()");
        follower.catchUp();
        follower.close();
        PostgresConnections.rows(older, RETYPE.formatted("slow") + "; COMMIT");
        each(
                "ALTER TABLE altered ALTER n SET NOT NULL; ALTER TABLE altered RENAME n TO m",
                "ALTER TABLE parted ALTER n SET NOT NULL",
                "ALTER TABLE rekeyed DROP CONSTRAINT rekeyed_pkey; ALTER TABLE rekeyed ADD PRIMARY KEY (id)",
                "ALTER TABLE filled ADD m int DEFAULT 1; ALTER TABLE filled ALTER m DROP DEFAULT",
                RETYPE.formatted("early"),
                "VACUUM (FULL, FREEZE) vacuumed, altered, extended, parted, early, late, filled, slow, locked",
                RETYPE.formatted("late"),
                "ALTER TABLE extended ADD m int DEFAULT 1",
                "REINDEX TABLE CONCURRENTLY reindexed",
                "REINDEX TABLE CONCURRENTLY rekeyed");
        session("BEGIN; LOCK locked");

        assertThat(copied(follow(source(), follower.latest)))
                .containsExactlyInAnyOrder("rekeyed", "early", "late", "filled", "slow", "locked");
    }

    @Test
    void underAPublicationThatHidesTruncates() {
        create("vacuumed", "truncated");
        sql("CREATE PUBLICATION theirs FOR ALL TABLES WITH (publish = 'insert, update, delete')");
        StreamFollower follower = follow(source("publication.name", "theirs"), new StreamStart.Fresh());
        follower.catchUp();
        each("VACUUM FULL vacuumed", "TRUNCATE truncated; INSERT INTO truncated VALUES (1, 1)");

        assertThat(copied(follower)).containsExactly("truncated");
    }
}
