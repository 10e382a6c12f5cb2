package io.lockstep.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlForeignKey;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Forms that {@link AgainstMariaDbTest} does not make up. */
class MariaDbDdlTest {
    private static final long ORACLE = 1 << 9;
    private static final long MSSQL = 1 << 10;

    private final Replay replay = new Replay(
                    "CREATE TABLE t (id INT PRIMARY KEY, n INT UNIQUE)", "CREATE TABLE other.`a ]b` (id INT)")
            .under(session(0));

    private static DdlSession session(long sqlMode) {
        String collation = "utf8mb4_general_ci";
        return new DdlSession("app", sqlMode, 101100, null, collation, collation, true, false, true, Map.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '§', textBlock = """
            SET STATEMENT a = 1 FOR SET STATEMENT b = 2 FOR TRUNCATE t   | truncate t
            ALTER TABLE t ADD b INT DEFAULT n FIRST                      | b? id n key [id]
            ALTER TABLE t ADD b INT NOT NULL ENABLE                      | id n b:0 key [id]
            ALTER TABLE t ADD y YEAR(2) DEFAULT 2005                     | id n y:5 key [id]
            RENAME TABLE IF EXISTS gone TO t                             | §§
            RENAME TABLE IF EXISTS gone TO t, t TO u                     | rename t u
            """)
    void translates(String sql, String changes) {
        assertThat(replay.changes(sql)).isEqualTo(changes);
    }

    @Test
    void readsTheDialectsOfOtherDatabases() {
        assertThat(replay.under(session(MSSQL)).changes("TRUNCATE [other].[a ]]b]"))
                .isEqualTo("truncate other.a ]b");
        assertThat(replay.under(session(ORACLE)).changes("TRUNCATE TABLE t REUSE STORAGE"))
                .isEqualTo("truncate t");
    }

    @Test
    void doubtsAStatementThatSetsItsModeAtAnyDepth() {
        assertThat(session(0).mayMisread("SET STATEMENT a = 1 FOR SET STATEMENT sql_mode = '' FOR TRUNCATE \"t\""))
                .isTrue();
    }

    @Test
    void aReferenceWithNoColumnsNamesThoseOfTheChild() {
        replay.apply("CREATE TABLE child (n INT CONSTRAINT named REFERENCES t ON DELETE CASCADE)");
        assertThat(replay.table("child").foreignKeys())
                .singleElement()
                .returns("named", MySqlForeignKey::name)
                .returns(List.of("n"), MySqlForeignKey::parentColumns);
    }

    @Test
    void aDefaultPartitionMayHoldTheValuesOfOneThatWasAddedLater() {
        replay.apply("CREATE TABLE p (id INT) PARTITION BY LIST (id) (PARTITION a VALUES IN (1), PARTITION d DEFAULT)");
        replay.apply("ALTER TABLE p ADD PARTITION (PARTITION b VALUES IN (2))");
        assertThat(replay.changes("ALTER TABLE p DROP PARTITION b")).isEqualTo("backfill p");
    }
}
