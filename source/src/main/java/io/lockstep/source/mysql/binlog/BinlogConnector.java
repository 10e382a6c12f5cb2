package io.lockstep.source.mysql.binlog;

import io.debezium.connector.binlog.jdbc.BinlogConnectorConnection;
import io.debezium.connector.mysql.MySqlConnector;
import io.debezium.connector.mysql.MySqlConnectorTask;
import io.debezium.spi.snapshot.Snapshotter;
import org.apache.kafka.connect.connector.Task;

/** Debezium's MySQL connector, without its demands on rows that it never sees. */
public final class BinlogConnector extends MySqlConnector {
    @Override
    public Class<? extends Task> taskClass() {
        return BareTask.class;
    }

    /** Would refuse a server with minimal row images. {@code MySqlPreflight} has judged the settings already. */
    public static final class BareTask extends MySqlConnectorTask {
        @Override
        protected void validateBinlogConfiguration(Snapshotter snapshotter, BinlogConnectorConnection connection) {}
    }
}
