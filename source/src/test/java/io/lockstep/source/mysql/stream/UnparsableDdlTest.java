package io.lockstep.source.mysql.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.mysql.InMemoryReplica;
import io.lockstep.source.mysql.OnSharedMySql;
import io.lockstep.source.mysql.binlog.BinlogEvent;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** No statement is known that MySQL accepts and the translator does not, so these tests hand the event handler one. */
class UnparsableDdlTest extends OnSharedMySql {
    private static final String STATEMENT = "DROP TABLE t FROBNICATE";

    private static List<Change> handle(boolean skipDdl, int times) {
        return handle(InMemoryReplica.settings(SERVER), STATEMENT, skipDdl, times);
    }

    private static List<Change> handle(Settings settings, String statement, boolean skipDdl, int times) {
        sql("CREATE TABLE IF NOT EXISTS t (v INT); CREATE TABLE IF NOT EXISTS other (v INT)");
        ChangeQueue queue = new ChangeQueue();
        try (MySqlInstance mysql = MySqlInstance.connect(settings, settings.source())) {
            BinlogStart start = BinlogStart.atEnd(mysql, Map.of(), null);
            BinlogEventHandler handler = new BinlogEventHandler(mysql, start, settings, skipDdl, queue);
            assertThat(queue.poll(Duration.ZERO)).singleElement().isInstanceOf(Change.TableList.class);
            byte[] body = ("\0".repeat(8) + "\3\0\0\0\0app\0" + statement).getBytes(UTF_8);
            for (int i = 1; i <= times; i++) {
                long end = start.position().offset() + 100L * i;
                handler.accept(new BinlogEvent(BinlogEvent.QUERY, 0, 1, 1, 100, end, new ByteCursor(body), null));
            }
        }
        return queue.poll(Duration.ZERO);
    }

    @Test
    void haltsWithTheStatementItsPositionAndTheWayOut() {
        assertThatThrownBy(() -> handle(false, 1))
                .isInstanceOf(Problem.Halt.class)
                .hasMessageContainingAll(STATEMENT, "At binlog.0", "ignore.ddl.regex");
    }

    @Test
    void backfillsTheTableOfASkippedStatement() {
        Change.Barrier barrier = (Change.Barrier) handle(true, 1).get(0);
        assertThat(barrier.changes()).singleElement().extracting("table").isEqualTo(InMemoryReplica.table("t"));
    }

    @Test
    void skipsOnlyOnce() {
        assertThatThrownBy(() -> handle(true, 2)).isInstanceOf(Problem.Halt.class);
    }

    @Test
    void backfillsTheOneTableThatAStatementNamesUnlessItMayRenameWhatIsExcluded() {
        Settings plain = InMemoryReplica.settings(SERVER);
        String statement = "ALTER TABLE t FROBNICATE, RENAME COLUMN secret TO v";
        Change.Barrier barrier =
                (Change.Barrier) handle(plain, statement, false, 2).get(0);
        assertThat(barrier.changes()).singleElement().extracting("table").isEqualTo(InMemoryReplica.table("t"));

        Settings excluding = plain.withFilter(plain.filter().excluding(List.of(), List.of("app.t.secret")));
        assertThatThrownBy(() -> handle(excluding, statement, false, 1)).isInstanceOf(Problem.Halt.class);
    }
}
