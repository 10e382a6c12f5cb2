package io.lockstep.source.mysql.binlog;

import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import java.util.function.Consumer;

/** Debezium's connector will not stream without a schema history. It sees no events, so an empty one will do. */
public final class NoSchemaHistory extends AbstractSchemaHistory {
    @Override
    protected void storeRecord(HistoryRecord record) {}

    @Override
    protected void recoverRecords(Consumer<HistoryRecord> records) {}

    @Override
    public boolean exists() {
        return true;
    }

    @Override
    public boolean storageExists() {
        return true;
    }
}
