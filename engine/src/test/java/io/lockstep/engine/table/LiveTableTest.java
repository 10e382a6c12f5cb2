package io.lockstep.engine.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.engine.schema.SchemaDiff;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LiveTableTest {
    /** Readers would otherwise see a changed row twice: under its clear key, and under its hash. */
    @Test
    void aKeyWithANewMaskNoLongerFindsItsRows() {
        TableId id = new TableId("app", "logins");
        List<Column> columns = List.of(
                new Column("email", new ColumnType.Text(), false), new Column("note", new ColumnType.Text(), false));
        TableSchema clear = new TableSchema(id, columns, List.of("email"), List.of());
        Shaping hash = new Shaping("", Map.of("email", "HASH 64"), false);
        LiveTable live = new LiveTable(clear, null, false);

        live.follow(SchemaDiff.byName(clear, new TableSchema(id, columns, clear.key(), List.of(), hash)));

        assertThat(live.state().converted()).containsExactly("email");
    }
}
