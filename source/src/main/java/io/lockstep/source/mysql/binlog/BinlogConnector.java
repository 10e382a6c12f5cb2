package io.lockstep.source.mysql.binlog;

import io.debezium.connector.binlog.jdbc.BinlogConnectorConnection;
import io.debezium.connector.mysql.MySqlConnector;
import io.debezium.connector.mysql.MySqlConnectorTask;
import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import io.debezium.spi.snapshot.Snapshotter;
import java.util.function.Consumer;
import org.apache.kafka.connect.connector.Task;

/** Debezium's MySQL connector, cut down to opening the connection: {@link BinlogTap} reads the events. */
public final class BinlogConnector extends MySqlConnector {
    @Override
    public Class<? extends Task> taskClass() {
        return UncheckedTask.class;
    }

    /** Skips Debezium's check, which refuses minimal row images. The preflight has checked the settings already. */
    public static final class UncheckedTask extends MySqlConnectorTask {
        @Override
        protected void validateBinlogConfiguration(Snapshotter snapshotter, BinlogConnectorConnection connection) {}
    }

    /** The connector will not stream without a schema history. It sees no events, so an empty one will do. */
    public static final class NoSchemaHistory extends AbstractSchemaHistory {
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
}
