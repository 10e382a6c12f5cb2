package io.lockstep.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.testkit.MySqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The followed definitions equal the catalog, and what is predicted of old rows is true of them. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AgainstMySqlTest {

    private static final Pattern DDL =
            Pattern.compile("(?i)\\s*(/\\*|(CREATE|ALTER|DROP|RENAME|TRUNCATE|OPTIMIZE|ANALYZE|PREPARE|EXECUTE)\\b)");

    private static final String RARE_SYNTAX = """
            CREATE TABLE p (id INT KEY, type INT NOT NULL, CONSTRAINT type UNIQUE (type), KEY (id) USING HASH)
            CREATE TABLE t (a INT, b INT, KEY USING BTREE (a), CONSTRAINT type CHECK (a > 0) ENFORCED)
            ALTER TABLE t ADD KEY type TYPE BTREE (b ASC), ALTER CHECK type NOT ENFORCED
            ALTER TABLE t ALTER CONSTRAINT type ENFORCED, RENAME KEY type TO after
            ALTER TABLE t DROP CHECK type, ADD COLUMN (c INT, UNIQUE (c), d TEXT)
            ALTER TABLE t ADD FULLTEXT (d) WITH PARSER ngram, ADD e POINT NOT NULL SRID 0
            ALTER TABLE t ADD SPATIAL KEY (e), ADD f YEAR(4) UNSIGNED, ADD g FLOAT8 PRECISION, ADD h FLOAT4(25)
            ALTER TABLE t ADD i LONG CHARACTER VARYING BINARY, ADD j LONG CHAR SET latin1, ADD k NCHAR BINARY
            ALTER TABLE t ADD l CHAR CHAR SET ascii BINARY, ADD m VARCHAR(3.7) UNICODE BINARY, ADD n SET(b'1100001') ASCII
            ALTER TABLE t ADD o CHAR(2) DEFAULT _latin1 0x41 COLLATE utf8mb4_bin COLUMN_FORMAT DEFAULT STORAGE DEFAULT
            ALTER TABLE t ADD q DATETIME ON UPDATE LOCALTIMESTAMP() DEFAULT LOCALTIME CONSTRAINT k CHECK (TRUE) NOT NULL
            ALTER TABLE t ADD r CHAR DEFAULT n'x', ADD s POLYGON, ADD u MULTIPOINT, ADD v MULTILINESTRING
            ALTER TABLE t ADD w ENUM('%', '\\%', '\\\\_', 'a\\nb', 'a\\rb', '\\0', '\\t', '"', ');', '/*', '#')
            ALTER TABLE t ALTER a SET DEFAULT -1, ALTER b SET DEFAULT (1 + 1), DROP COLUMN c CASCADE
            ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES app . p (type) MATCH FULL ON UPDATE RESTRICT
            """;

    private final MySqlServer server = MySqlServer.start();

    @AfterAll
    void stop() {
        server.close();
    }

    /** More with -Dlockstep.seeds=N, others with -Dlockstep.seed=FIRST. */
    LongStream seeds() {
        long first = Long.getLong("lockstep.seed", 1);
        return LongStream.range(first, first + Long.getLong("lockstep.seeds", 3));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void followsRandomDdl(long seed) throws SQLException {
        RandomDdlRun.compare(server, seed, sql -> sql);
    }

    /** Forms that the random statements lack. MySQL must accept each, and the parser must need no catalog. */
    @Test
    void followsRareSyntax() throws SQLException {
        try (MySqlComparison comparison = new MySqlComparison(server)) {
            for (String sql : RARE_SYNTAX.split("\n")) {
                comparison.follow(sql);
            }
            assertThat(comparison.disagreements()).isEmpty();
            assertThat(comparison.undecided()).isEmpty();
        }
    }

    static Stream<Path> scenarios() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("../daemon/src/test/scenarios/mysql"))) {
            return files.filter(file -> file.toString().endsWith(".sql")).sorted().toList().stream();
        }
    }

    /** Only where definitions and keys are the subject do the rows come too: the others have many. */
    @ParameterizedTest
    @MethodSource("scenarios")
    void followsTheDdlOf(Path scenario) throws IOException, SQLException {
        boolean withRows =
                scenario.getParent().endsWith("ddl") || scenario.getParent().endsWith("keys");
        try (MySqlComparison comparison = new MySqlComparison(server)) {
            for (String sql : Files.readString(scenario)
                    .replaceAll("(?m)^-- .*|(?<=;) -- .*", "")
                    .split(";\\n")) {
                if (DDL.matcher(sql).lookingAt()) {
                    comparison.follow(sql);
                } else if (sql.strip()
                        .matches(withRows ? "(?s)(SET SESSION|USE|INSERT|UPDATE|DELETE) .*" : "(SET SESSION|USE) .*")) {
                    comparison.attempt(sql);
                }
            }
            assertThat(comparison.disagreements()).isEmpty();
        }
    }
}
