topic.prefix: "sink-connector-1"
database.server.id: "12345"
database.server.name: "ER54"
database.allowPublicKeyRetrieval: "true"
snapshot.mode: "initial"
offset.flush.interval.ms: 5000
offset.storage: "io.debezium.storage.jdbc.offset.JdbcOffsetBackingStore"
offset.storage.jdbc.offset.table.name: "altinity_sink_connector.replica_source_info"
offset.storage.jdbc.url: "jdbc:clickhouse://127.0.0.1:8123/altinity_sink_connector"
offset.storage.jdbc.user: "repl"
offset.storage.jdbc.password: "repl-secret"
offset.storage.jdbc.offset.table.ddl: "CREATE TABLE if not exists %s
(
    `id` String,
    `offset_key` String,
    `offset_val` String,
    `record_insert_ts` DateTime,
    `record_insert_seq` UInt64,
    `_version` UInt64 MATERIALIZED toUnixTimestamp64Nano(now64(9))
)
ENGINE = ReplacingMergeTree(_version) ORDER BY offset_key SETTINGS index_granularity = 8192"
offset.storage.jdbc.offset.table.delete: "select * from %s"
offset.storage.jdbc.offset.table.select: "SELECT id, offset_key, offset_val FROM %s FINAL ORDER BY record_insert_ts, record_insert_seq"
schema.history.internal: "io.debezium.storage.jdbc.history.JdbcSchemaHistory"
schema.history.internal.jdbc.url: "jdbc:clickhouse://127.0.0.1:8123/altinity_sink_connector"
schema.history.internal.jdbc.user: "repl"
schema.history.internal.jdbc.password: "repl-secret"
schema.history.internal.jdbc.schema.history.table.ddl: "CREATE TABLE if not exists %s
(`id` VARCHAR(36) NOT NULL, `history_data` VARCHAR(65000), `history_data_seq` INTEGER, `record_insert_ts` TIMESTAMP NOT NULL, `record_insert_seq` INTEGER NOT NULL) ENGINE=ReplacingMergeTree(record_insert_seq) order by id"
schema.history.internal.jdbc.schema.history.table.name: "altinity_sink_connector.replicate_schema_history"
enable.snapshot.ddl: "true"
persist.raw.bytes: "true"
auto.create.tables: "true"
database.connectionTimeZone: "UTC"
metrics.enable: "false"
plugin.name: "pgoutput"
name: "company-1"
database.hostname: "mysql"
database.port: 3306
database.user: "root"
database.password: ""
table.include.list: ""
clickhouse.server.url: "127.0.0.1"
clickhouse.server.port: "8123"
