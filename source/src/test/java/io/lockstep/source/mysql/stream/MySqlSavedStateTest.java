package io.lockstep.source.mysql.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.mysql.OnSharedMySql;
import io.lockstep.source.mysql.server.BinlogPosition;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The position's fields and the source state, byte for byte: what one release saved, every later one must read. */
class MySqlSavedStateTest extends OnSharedMySql {
    private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

    @Test
    void positions() {
        Map<String, String> full = Map.of(
                "server",
                UUID,
                "file",
                "binlog.000042",
                "pos",
                "157",
                "born",
                "1700000000",
                "gtids",
                UUID + ":1-5:7," + UUID + ":tag:1",
                "applied",
                UUID + ":8");
        Map<String, String> bare = Map.of("server", "", "file", "binlog.000042", "pos", "4");
        for (Map<String, String> fields : List.of(full, bare, Map.of("gtids", UUID + ":1-5"))) {
            assertThat(BinlogPosition.load(fields).save()).isEqualTo(new Position(fields));
        }
    }

    @Test
    void definitions() {
        sql("""
                CREATE TABLE p (id INT UNSIGNED PRIMARY KEY) CHARSET latin1
                    PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (10));
                CREATE TABLE t (id INT PRIMARY KEY, e ENUM('a'), up INT,
                    CONSTRAINT k FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE) CHARSET latin1""");
        mirror.start(source());
        assertThat(mirror.state).containsOnlyKeys("rules", "databases", "table `app`.`p`", "table `app`.`t`");
        assertThat(mirror.state.get("databases")).startsWith("{\"collations\":{\"app\":\"");
        assertThat(mirror.state.get("table `app`.`t`")).isEqualTo("""
                {"id":{"namespace":"app","name":"t"},"columns":[\
                {"name":"id","dataType":"int","unsigned":false,"length":0,"scale":0,"collation":null,\
                "labels":[],"nullable":false,"generated":false,"autoIncrement":false,"invisible":false},\
                {"name":"e","dataType":"enum","unsigned":false,"length":0,"scale":0,"collation":"latin1_swedish_ci",\
                "labels":["a"],"nullable":true,"generated":false,"autoIncrement":false,"invisible":false},\
                {"name":"up","dataType":"int","unsigned":false,"length":0,"scale":0,"collation":null,\
                "labels":[],"nullable":true,"generated":false,"autoIncrement":false,"invisible":false}],\
                "collation":"latin1_swedish_ci","engine":"InnoDB",\
                "indexes":[{"name":"PRIMARY","unique":true,"columns":["id"],"origin":"UNKNOWN"},\
                {"name":"k","unique":false,"columns":["up"],"origin":"UNKNOWN"}],\
                "foreignKeys":[{"name":"k","columns":["up"],"parent":{"namespace":"app","name":"t"},\
                "parentColumns":["id"],"onDelete":"CASCADE","onUpdate":"NO_ACTION"}],"partitioning":null}""");
        assertThat(mirror.state.get("table `app`.`p`")).isEqualTo("""
                {"id":{"namespace":"app","name":"p"},"columns":[\
                {"name":"id","dataType":"int","unsigned":true,"length":0,"scale":0,"collation":null,\
                "labels":[],"nullable":false,"generated":false,"autoIncrement":false,"invisible":false}],\
                "collation":"latin1_swedish_ci","engine":"InnoDB",\
                "indexes":[{"name":"PRIMARY","unique":true,"columns":["id"],"origin":"UNKNOWN"}],"foreignKeys":[],\
                "partitioning":{"method":"RANGE","expression":"`id`","partitions":[{"name":"low","description":"10"}]}}""");
    }

    @Test
    void rulesAndRenamedExclusions() {
        sql("CREATE TABLE t (id INT PRIMARY KEY, secret INT); CREATE TABLE hidden (v INT)");
        mirror.start(source("table.exclude.list", "app.hidden", "column.exclude.list", "app.t.secret"));
        sql("ALTER TABLE t RENAME COLUMN secret TO s; RENAME TABLE hidden TO h");
        mirror.sync();
        assertThat(mirror.state.get("rules")).isEqualTo("\"[] except []; [] except [app.hidden]\"");
        assertThat(mirror.state.get("excluded")).isEqualTo("""
                [{"now":{"table":{"namespace":"app","name":"t"},"column":"s"},\
                "first":{"table":{"namespace":"app","name":"t"},"column":"secret"}},\
                {"now":{"table":{"namespace":"app","name":"h"},"column":""},\
                "first":{"table":{"namespace":"app","name":"hidden"},"column":""}}]""");
    }

    @Test
    void preparedTransactions() {
        sql("CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE keyless (v INT)");
        mirror.start(source());
        sql("XA START 'x'; INSERT INTO t VALUES (1); INSERT INTO keyless VALUES (1); XA END 'x'; XA PREPARE 'x'");
        try {
            mirror.sync();
            assertThat(mirror.state.get("xa X'78',X'',1")).isEqualTo("""
                [{"table":{"namespace":"app","name":"keyless"},"key":"","rows":[]},\
                {"table":{"namespace":"app","name":"t"},\
                "key":"[Column[name=id, type=Int[bits=32, signed=true], nullable=false]]","rows":[["1"]]}]""");
        } finally {
            sql("XA ROLLBACK 'x'");
        }
    }

    @Test
    void provisionalDefinitions() {
        mirror.start(source()).close();
        sql("CREATE TABLE t (v INT)");
        mirror.open(source(), new StreamStart.Elsewhere(mirror.position, mirror.state, List.of()))
                .sync();
        assertThat(mirror.delivered(Change.TableList.class).get(0).sourceState().written())
                .containsEntry("unsettled", "[{\"namespace\":\"app\",\"name\":\"t\"}]");
    }
}
