package io.lockstep.telemetry.sample;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A total that a source keeps for each statement, with its SQL there. Saved snapshots have this order: add at the end. */
enum StatementCounter {
    CALLS("calls", "COUNT_STAR"),
    DURATION_US("total_exec_time * 1000", "SUM_TIMER_WAIT DIV 1000000"),
    ROWS("rows", "SUM_ROWS_SENT + SUM_ROWS_AFFECTED"),
    ERRORS("0", "SUM_ERRORS"),
    WARNINGS("0", "SUM_WARNINGS"),
    ROWS_EXAMINED("0", "SUM_ROWS_EXAMINED"),
    LOCK_TIME_US("0", "SUM_LOCK_TIME DIV 1000000"),
    TMP_DISK_TABLES("0", "SUM_CREATED_TMP_DISK_TABLES"),
    NO_INDEX_USED("0", "SUM_NO_INDEX_USED"),
    PLAN_TIME_US("total_plan_time * 1000", "0"),
    SHARED_BLKS_HIT("shared_blks_hit", "0"),
    SHARED_BLKS_READ("shared_blks_read", "0"),
    SHARED_BLKS_DIRTIED("shared_blks_dirtied", "0"),
    SHARED_BLKS_WRITTEN("shared_blks_written", "0"),
    TEMP_BLKS_READ("temp_blks_read", "0"),
    TEMP_BLKS_WRITTEN("temp_blks_written", "0"),
    WAL_BYTES("wal_bytes", "0");

    static final List<StatementCounter> ALL = List.of(values());

    final String postgres;
    final String mySql;

    StatementCounter(String postgres, String mySql) {
        this.postgres = postgres;
        this.mySql = mySql;
    }

    static String select(Function<StatementCounter, String> expression) {
        return ALL.stream().map(expression).collect(Collectors.joining(", "));
    }

    String column() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Zero if the totals were saved before this one was added. */
    long in(long[] totals) {
        int index = ALL.indexOf(this);
        return index < totals.length ? totals[index] : 0;
    }
}
