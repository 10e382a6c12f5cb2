package io.lockstep.writer.client;

import com.clickhouse.client.api.ServerException;
import io.lockstep.config.ClickHouseSettings;
import io.lockstep.model.Problem;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The ClickHouse settings that go with every request. The user's profile could otherwise cut a result short, make it
 * stale or lose a write, all without an error.
 */
final class PinnedSettings {
    private static final Map<String, String> REQUIRED = pairs(
            // Results that are cut short or filtered.
            """
            limit=0 offset=0 additional_table_filters={} additional_result_filter= partial_result_on_first_cancel=0
            read_overflow_mode=throw read_overflow_mode_leaf=throw result_overflow_mode=throw sort_overflow_mode=throw
            group_by_overflow_mode=throw distinct_overflow_mode=throw set_overflow_mode=throw join_overflow_mode=throw
            timeout_overflow_mode=throw timeout_overflow_mode_leaf=throw transfer_overflow_mode=throw
            parallel_replicas_count=0 skip_unavailable_shards=0\
            """,
            // Results that are stale, or hold other rows.
            """
            use_query_cache=0 final=0 apply_deleted_mask=1 use_skip_indexes_if_final=0 ignore_cold_parts_seconds=0
            allow_experimental_parallel_reading_from_replicas=0 optimize_using_constraints=0\
            """,
            // What a statement means.
            """
            dialect=clickhouse transform_null_in=1 join_use_nulls=0 cast_keep_nullable=0 data_type_default_nullable=0
            aggregate_functions_null_for_empty=0 empty_result_for_aggregation_by_empty_set=0
            prefer_column_name_to_alias=0 session_timezone= ignore_drop_queries_probability=0\
            """,
            // How a result is written.
            """
            extremes=0 output_format_tsv_crlf_end_of_line=0 format_tsv_null_representation=\\N
            bool_true_representation=true bool_false_representation=false date_time_output_format=simple
            output_format_decimal_trailing_zeros=0 output_format_binary_encode_types_in_binary_format=0
            http_write_exception_in_output_format=0 show_table_uuid_in_table_create_query_if_not_nil=0
            show_create_query_identifier_quoting_rule=when_necessary
            show_create_query_identifier_quoting_style=Backticks\
            """,
            // Writes that are acknowledged early, or lose rows or values.
            """
            async_insert=0 implicit_transaction=0 alter_sync=2 mutations_sync=2 insert_null_as_default=0
            input_format_allow_errors_num=0 input_format_allow_errors_ratio=0 input_format_null_as_default=0
            input_format_skip_unknown_fields=0 input_format_with_names_use_header=1
            input_format_with_types_use_header=1 input_format_binary_decode_types_in_binary_format=0
            send_progress_in_http_headers=0\
            """);

    /**
     * Limits that end in an error, and compilation, which each new constant in a recurring query would set off again. One
     * that the profile does not let Lockstep lift stays in force.
     */
    private static final Map<String, String> LIFTED = pairs("""
        max_rows_to_read=0 max_bytes_to_read=0 max_rows_to_read_leaf=0 max_bytes_to_read_leaf=0 max_result_rows=0
        max_result_bytes=0 max_rows_to_sort=0 max_bytes_to_sort=0 max_rows_to_group_by=0 max_rows_in_distinct=0
        max_bytes_in_distinct=0 max_rows_in_set=0 max_bytes_in_set=0 max_execution_time=0 max_execution_time_leaf=0
        force_primary_key=0 force_index_by_date=0 max_partitions_per_insert_block=0 max_table_size_to_drop=0
        max_query_size=268435456 allow_suspicious_low_cardinality_types=1 compile_expressions=0\
        """);

    /** Whichever replica answers has all that was acknowledged, and a schema change waits for every replica. */
    private static final Map<String, String> REPLICATED = pairs("""
        select_sequential_consistency=1 distributed_ddl_output_mode=throw distributed_ddl_task_timeout=180
        database_replicated_enforce_synchronous_settings=1\
        """);

    /** A majority has an insert before it is acknowledged. Sequential consistency needs them one after the other. */
    private static final Map<String, String> QUORUM = pairs("insert_quorum=auto insert_quorum_parallel=0");

    /**
     * An insert is acknowledged once each shard has its rows, which go by their own sharding key even where they come
     * from another sharded table. A query and its subqueries each see every shard.
     */
    private static final Map<String, String> SHARDED = pairs("""
            distributed_foreground_insert=1 distributed_background_insert_timeout=0 insert_shard_id=0
            parallel_distributed_insert_select=0 distributed_product_mode=global prefer_global_in_and_join=0
            allow_push_predicate_ast_for_distributed_subqueries=0
            distributed_group_by_no_merge=0 optimize_skip_unused_shards=0 force_optimize_skip_unused_shards=0\
            """);

    /** An INSERT SELECT may be meant to write the same rows again. */
    static final Map<String, String> STATEMENT = pairs("""
        insert_deduplicate=0 deduplicate_insert=disable deduplicate_insert_select=disable
        insert_deduplication_token=\
        """);

    /**
     * The token also counts in the tables that materialized views fill. Merging a block with itself costs a fifth of its
     * insert, and later merges and FINAL do it anyway.
     */
    private static final Map<String, String> INSERT = pairs("""
        insert_deduplicate=1 deduplicate_insert=enable deduplicate_blocks_in_dependent_materialized_views=1
        optimize_on_insert=0\
        """);

    /**
     * A stream is written once all of it has been read, so a broken one leaves nothing. Arrow's columns are all
     * nullable. Times that are spread over many partitions would fill the table with parts.
     */
    private static final Map<String, String> ARROW = pairs("""
        min_insert_block_size_rows=1000000000 min_insert_block_size_bytes=17179869184 max_insert_threads=1
        input_format_null_as_default=1 insert_null_as_default=1 input_format_defaults_for_omitted_fields=1
        input_format_arrow_case_insensitive_column_matching=0 date_time_overflow_behavior=throw
        max_partitions_per_insert_block=100 throw_on_max_partitions_per_insert_block=1\
        """);

    private static final Pattern NAMED = Pattern.compile("[Ss]etting '?(\\w+)");
    private static final int UNKNOWN_SETTING = 115;
    private static final int SETTING_CONSTRAINT_VIOLATION = 452;

    private final ClickHouseSettings server;
    private final Set<String> leftOut = ConcurrentHashMap.newKeySet();

    PinnedSettings(ClickHouseSettings server) {
        this.server = server;
    }

    static Map<String, String> ofInsert(String format) {
        Map<String, String> all = new HashMap<>(INSERT);
        all.putAll(format.equals("ArrowStream") ? ARROW : Map.of());
        return all;
    }

    /** The names of those without which a result or a write could be wrong. */
    static Set<String> required() {
        return REQUIRED.keySet();
    }

    Map<String, String> of(ReplicaSet replicas, Map<String, String> further) {
        Map<String, String> all = new HashMap<>(REQUIRED);
        all.putAll(LIFTED);
        all.putAll(replicas.cluster() == null ? Map.of() : REPLICATED);
        all.putAll(replicas.needsQuorum() ? QUORUM : Map.of());
        all.putAll(server.shards() == null ? Map.of() : SHARDED);
        all.putAll(further);
        all.keySet().removeAll(leftOut);
        return all;
    }

    /**
     * Whether the server rejected an optional setting, which later requests then leave out. One that the server does
     * not know is optional, since no profile can set it. Throws a refusal if it rejected a required one.
     */
    boolean leaveOut(ServerException reply, Set<String> sent) {
        boolean unknown = reply.getCode() == UNKNOWN_SETTING;
        Matcher named = NAMED.matcher(String.valueOf(reply.getMessage()));
        boolean constrained = reply.getCode() == SETTING_CONSTRAINT_VIOLATION;
        if (!(unknown || constrained) || !named.find() || !sent.contains(named.group(1))) {
            return false;
        }
        String name = named.group(1);
        if (constrained && !LIFTED.containsKey(name)) {
            throw new Problem.Refusal(
                    "The profile of ClickHouse's user '" + server.user() + "' does not let Lockstep set " + name
                            + ", which could make its reads or writes wrong. Remove that constraint from the profile,"
                            + " or give Lockstep a user of its own.",
                    reply);
        }
        leftOut.add(name);
        return true;
    }

    private static Map<String, String> pairs(String... groups) {
        return Pattern.compile("\\s+")
                .splitAsStream(String.join(" ", groups))
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toUnmodifiableMap(pair -> pair[0], pair -> pair[1]));
    }
}
