package io.lockstep.writer.client;

import static io.lockstep.writer.WriterFixture.CLIENT;
import static io.lockstep.writer.WriterFixture.SERVER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.WriterFixture;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.ClickHouseDdl;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class TimedAlterTest {
    private final TimedAlter alter = new TimedAlter(CLIENT, Duration.ofSeconds(2));
    private final ClickHouseDdl ddl = new ClickHouseDdl(null);

    @Test
    void aMutationGoesOnInTheBackgroundAndTheNextAlterIsRefused() {
        TableId table = WriterFixture.create("(id Int32, a Int32, b Int32) ENGINE = ReplacingMergeTree ORDER BY id")
                .name();
        SERVER.sql("INSERT INTO " + Sql.quote(table) + " VALUES (1, 2, 3)");
        SERVER.sql("SYSTEM STOP MERGES " + Sql.quote(table));

        alter.run(ddl.alter(table, "DROP COLUMN IF EXISTS a"));

        assertThat(SERVER.sql("SELECT * FROM " + Sql.quote(table))).isEqualTo("1\t3");
        assertThatThrownBy(() -> alter.run(ddl.alter(table, "RENAME COLUMN IF EXISTS b TO c")))
                .isInstanceOf(Problem.Halt.class)
                .hasMessageContaining("must wait for the mutation");

        alter.run(ddl.alter(table, "COMMENT COLUMN b 'one, two'"));
        assertThat(SERVER.sql("SHOW CREATE TABLE " + Sql.quote(table))).contains("one, two");
    }
}
