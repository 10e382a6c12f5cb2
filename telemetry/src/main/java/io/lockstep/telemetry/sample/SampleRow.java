package io.lockstep.telemetry.sample;

import io.lockstep.telemetry.block.BlockWriter;
import io.lockstep.telemetry.sample.StatementSource.StatementId;

/**
 * What one statement did in one interval.
 *
 * @param at the interval's end, in microseconds
 * @param instance the server's configured host and port
 */
record SampleRow(long at, long intervalMicros, String instance, StatementId statement, String text, long[] counters) {
    static BlockWriter<SampleRow> writer() {
        BlockWriter<SampleRow> writer = new BlockWriter<SampleRow>()
                .time("ts", SampleRow::at)
                .number("interval_us", SampleRow::intervalMicros)
                .text("instance", SampleRow::instance)
                .text("db_system", row -> row.statement.system())
                .text("db_name", row -> row.statement.database())
                .text("db_user", row -> row.statement.user())
                .number("query_id", row -> row.statement.queryId())
                .number("nested", row -> row.statement.nested() ? 1 : 0)
                .text("digest", row -> row.statement.digest())
                .text("query_text", SampleRow::text);
        StatementCounter.ALL.forEach(counter -> writer.number(counter.column(), row -> counter.in(row.counters)));
        return writer;
    }
}
