package io.lockstep.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.SchemaChange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which changes are cheap. That the cheap ones are also right is the concern of {@link AgainstMySqlTest}. */
class OldRowsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '§', textBlock = """
            TEXT                                         | c:null
            INT NOT NULL                                 | c:0
            INT DEFAULT '-12'                            | c:-12
            BIGINT UNSIGNED DEFAULT 18446744073709551615 | c:-1
            BOOL DEFAULT TRUE                            | c:1
            BIT(4) DEFAULT b'101'                        | c:5
            DECIMAL(6, 2) DEFAULT 1.5                    | c:1.50
            FLOAT DEFAULT 0.1                            | c:0.1
            CHAR(5) DEFAULT 'a''b '                      | c:<a'b>
            VARCHAR(5) DEFAULT 'é\\\\'                   | c:<é\\>
            TEXT NOT NULL                                | c:<>
            VARBINARY(3) DEFAULT 0x4142                  | c:<AB>
            ENUM('x', 'y') NOT NULL                      | c:<x>
            SET('x', 'y') DEFAULT 'y,x'                  | c:<x,y>
            DATE DEFAULT '1970-01-03'                    | c:2
            DATETIME(1) DEFAULT '1970-01-01 00:00:01.5'  | c:1500000
            TIMESTAMP DEFAULT '1970-01-01 09:00:01'      | c:1000000
            TIME(2) DEFAULT '-30:00:00'                  | c:<-30:00:00.00>
            YEAR NOT NULL                                | c:0
            TEXT DEFAULT ''                              | c?
            BLOB DEFAULT X''                             | c?
            INT DEFAULT 1.5                              | c?
            INT DEFAULT (id + 1)                         | c?
            INT AS (id + 1)                              | c?
            INT AUTO_INCREMENT UNIQUE                    | c?
            DATETIME DEFAULT NOW()                       | c?
            DATE NOT NULL                                | c?
            JSON NOT NULL                                | c?
            YEAR DEFAULT 99                              | c?
            ENUM('x') DEFAULT 'X'                        | c?
            """)
    void fillsAnAddedColumnOnlyWithAPlainConstant(String definition, String origin) {
        Replay replay = new Replay("CREATE TABLE t (id INT PRIMARY KEY)");

        assertThat(replay.changes("ALTER TABLE t ADD c " + definition)).isEqualTo("id " + origin + " key [id]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '§', textBlock = """
            INT NOT NULL              | BIGINT                     | true
            INT UNSIGNED              | BIGINT                     | true
            DECIMAL(5, 2)             | DECIMAL(7, 3)              | true
            DATETIME                  | DATETIME(6)                | true
            VARCHAR(9)                | TEXT                       | true
            CHAR(9) CHARSET latin1    | VARCHAR(9)                 | true
            ENUM('a', 'b')            | ENUM('c', 'b', 'a')        | true
            SET('a', 'b')             | SET('a', 'b', 'c')         | true
            INT                       | INT NOT NULL               | false
            INT                       | BIGINT UNSIGNED            | false
            INT NOT NULL              | INT AUTO_INCREMENT UNIQUE  | false
            DECIMAL(5, 2)             | DECIMAL(5, 3)              | false
            FLOAT                     | DOUBLE                     | false
            TIME                      | TIME(3)                    | false
            VARCHAR(9)                | CHAR(9)                    | false
            TEXT CHARSET latin1       | TEXT                       | false
            BINARY(2)                 | BINARY(3)                  | false
            SET('a', 'b')             | SET('b', 'a')              | false
            INT AS (id) STORED        | INT AS (id + 1) STORED     | false
            """)
    void keepsValuesOnlyThroughALosslessChange(String from, String to, boolean kept) {
        Replay replay = new Replay("CREATE TABLE t (id INT PRIMARY KEY, c " + from + ")");

        SchemaChange change =
                replay.apply("ALTER TABLE t CHANGE c d " + to).changes().get(0);

        assertThat(((SchemaChange.Alter) change).origins())
                .endsWith(kept ? new ColumnOrigin.Kept("c") : new ColumnOrigin.Converted("c"));
    }

    @Test
    void recomputesAGeneratedColumnWhoseInputMayHaveChanged() {
        Replay replay = new Replay("CREATE TABLE t (id INT PRIMARY KEY, n DECIMAL(4, 1), g TEXT AS (n))");

        assertThat(replay.changes("ALTER TABLE t ADD m INT")).isEqualTo("id n g m:null key [id]");
        assertThat(replay.changes("ALTER TABLE t MODIFY n DECIMAL(5, 2)")).isEqualTo("id n g~g m key [id]");
    }
}
