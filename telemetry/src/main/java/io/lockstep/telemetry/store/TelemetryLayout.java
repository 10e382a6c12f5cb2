package io.lockstep.telemetry.store;

import io.lockstep.config.TelemetryConfig;
import io.lockstep.config.TelemetryConfig.Routing;
import io.lockstep.model.TableId;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The columns that each kind of table starts with. Each line has a type, and then the columns of that type. */
public enum TelemetryLayout {
    /** One row for each execution, as pg_stat_ch sends it. */
    EVENTS("ts", """
            DateTime64(6, 'UTC'): ts
            LowCardinality(String): db_name db_user db_operation app
            Int64: query_id parent_query_id
            String: query_text client_addr
            Int32: pid
            UInt64: duration_us rows
            LowCardinality(String): err_sqlstate
            UInt8: err_elevel
            String: err_message
            Int64: shared_blks_hit shared_blks_read shared_blks_dirtied shared_blks_written
            Int64: local_blks_hit local_blks_read local_blks_dirtied local_blks_written temp_blks_read temp_blks_written
            Int64: shared_blk_read_time_us shared_blk_write_time_us local_blk_read_time_us local_blk_write_time_us
            Int64: temp_blk_read_time_us temp_blk_write_time_us cpu_user_time_us cpu_sys_time_us wal_records wal_fpi
            UInt64: wal_bytes
            Int32: jit_functions jit_generation_time_us jit_deform_time_us jit_inlining_time_us
            Int32: jit_optimization_time_us jit_emission_time_us
            Int16: parallel_workers_planned parallel_workers_launched
            String: instance_ubid server_ubid host_id pod_name
            LowCardinality(String): server_role read_replica_type region cell service_version"""),
    /** Its older layout, in which the ids are text. */
    QUERY_LOGS("ts", """
            DateTime64(9, 'UTC'): ts
            LowCardinality(String): db_name db_user db_operation app client_addr severity
            String: query_id query_text pid body trace_id span_id
            UInt64: duration_us rows
            LowCardinality(String): err_sqlstate
            Int32: err_elevel
            String: err_message
            UInt64: shared_blks_hit shared_blks_read shared_blks_dirtied shared_blks_written
            UInt64: local_blks_hit local_blks_read local_blks_dirtied local_blks_written temp_blks_read temp_blks_written
            UInt64: shared_blk_read_time_us shared_blk_write_time_us local_blk_read_time_us local_blk_write_time_us
            UInt64: temp_blk_read_time_us temp_blk_write_time_us cpu_user_time_us cpu_sys_time_us wal_records wal_fpi
            UInt64: wal_bytes jit_functions jit_generation_time_us jit_deform_time_us jit_inlining_time_us
            UInt64: jit_optimization_time_us jit_emission_time_us
            UInt32: parallel_workers_planned parallel_workers_launched
            String: instance_ubid server_ubid host_id pod_name
            LowCardinality(String): server_role read_replica region cell service_version"""),
    /** One row for each statement that ran in an interval. */
    SAMPLES("instance, ts", """
            DateTime64(6, 'UTC'): ts
            Int64: interval_us
            LowCardinality(String): instance db_system db_name db_user
            Int64: query_id nested
            String: digest query_text
            Int64: calls duration_us rows errors warnings rows_examined lock_time_us tmp_disk_tables no_index_used
            Int64: plan_time_us shared_blks_hit shared_blks_read shared_blks_dirtied shared_blks_written
            Int64: temp_blks_read temp_blks_written wal_bytes"""),
    /** The last two snapshots of each sampled server. They never expire. */
    SNAPSHOTS("instance, slot", """
            DateTime64(6, 'UTC'): ts
            String: instance
            Int64: slot sequence samples
            String: snapshot"""),
    /** One row for each log record that has no route. */
    LOGS("ts", """
            DateTime64(9, 'UTC'): ts observed_ts
            LowCardinality(String): block_format severity_text
            Int32: severity_number
            UInt32: flags
            String: event_name body trace_id span_id scope_name scope_version
            Map(String, String): attributes scope_attributes resource_attributes"""),
    /** For a configured format, whose blocks bring the columns. */
    CUSTOM("ts", "DateTime64(9, 'UTC'): ts");

    public static final String TIME = "ts";

    final String orderBy;
    private final String columns;

    TelemetryLayout(String orderBy, String columns) {
        this.orderBy = orderBy;
        this.columns = columns;
    }

    public List<ReplicaColumn> columns() {
        return columns.lines()
                .map(line -> line.split(": "))
                .flatMap(line -> Stream.of(line[1].split(" ")).map(name -> new ReplicaColumn(name, line[0])))
                .toList();
    }

    static Map<TableId, TelemetryLayout> byTable(Routing routing) {
        Map<String, TelemetryLayout> known = Map.of(
                TelemetryConfig.EVENTS_FORMAT, EVENTS,
                TelemetryConfig.QUERY_LOGS_FORMAT, QUERY_LOGS,
                TelemetryConfig.SAMPLES_FORMAT, SAMPLES);
        Map<TableId, TelemetryLayout> layouts = new LinkedHashMap<>();
        routing.routes()
                .forEach((format, table) -> layouts.merge(
                        table, known.getOrDefault(format, CUSTOM), (one, other) -> one == CUSTOM ? other : one));
        layouts.put(routing.defaultTable(), LOGS);
        layouts.put(routing.snapshots(), SNAPSHOTS);
        return layouts;
    }
}
