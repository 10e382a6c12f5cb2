-- Queries on the tables that `lockstep telemetry` fills. Each covers the last hour.

-- From samples: the statements that took the most time in all.
SELECT instance, db_name, sum(calls) AS runs, round(sum(duration_us) / 1e3) AS total_ms,
       round(total_ms / runs, 3) AS mean_ms, max(query_text) AS statement
FROM pg_stat_ch.statement_samples
WHERE ts > now() - INTERVAL 1 HOUR AND NOT nested
GROUP BY instance, db_name, query_id HAVING runs > 0 ORDER BY total_ms DESC LIMIT 20;

-- From samples: the most frequent.
SELECT instance, db_name, sum(calls) AS runs, sum(rows) AS total_rows, max(query_text) AS statement
FROM pg_stat_ch.statement_samples
WHERE ts > now() - INTERVAL 1 HOUR
GROUP BY instance, db_name, query_id ORDER BY runs DESC LIMIT 20;

-- From samples: the slowest. The percentiles are of each interval's mean, and so hide single slow runs.
SELECT instance, db_name, sum(calls) AS runs, round(sum(duration_us) / runs / 1e3, 3) AS mean_ms,
       quantilesExactWeighted(0.5, 0.95, 0.99)(round(duration_us / calls / 1e3, 3), toUInt64(calls)) AS p50_p95_p99_ms,
       max(query_text) AS statement
FROM pg_stat_ch.statement_samples
WHERE ts > now() - INTERVAL 1 HOUR AND calls > 0
GROUP BY instance, db_name, query_id ORDER BY mean_ms DESC LIMIT 20;

-- From samples of MySQL and MariaDB: the statements that fail.
SELECT instance, db_name, sum(errors) AS failures, sum(calls) AS runs, max(query_text) AS statement
FROM pg_stat_ch.statement_samples
WHERE ts > now() - INTERVAL 1 HOUR
GROUP BY instance, db_name, query_id HAVING failures > 0 ORDER BY failures DESC LIMIT 20;

-- From pg_stat_ch: the slowest statements, by their 99th percentile.
SELECT db_name, count() AS runs, quantiles(0.5, 0.95, 0.99)(duration_us / 1e3) AS p50_p95_p99_ms,
       max(duration_us) / 1e3 AS max_ms, any(query_text) AS statement
FROM pg_stat_ch.events_raw
WHERE ts > now() - INTERVAL 1 HOUR
GROUP BY db_name, query_id ORDER BY p50_p95_p99_ms[3] DESC LIMIT 20;

-- From pg_stat_ch: the most frequent.
SELECT db_name, count() AS runs, round(sum(duration_us) / 1e3) AS total_ms, any(query_text) AS statement
FROM pg_stat_ch.events_raw
WHERE ts > now() - INTERVAL 1 HOUR
GROUP BY db_name, query_id ORDER BY runs DESC LIMIT 20;

-- From pg_stat_ch: percentiles by minute, for a graph.
SELECT toStartOfMinute(ts) AS minute, count() AS runs, quantile(0.5)(duration_us) / 1e3 AS p50_ms,
       quantile(0.95)(duration_us) / 1e3 AS p95_ms, quantile(0.99)(duration_us) / 1e3 AS p99_ms
FROM pg_stat_ch.events_raw
WHERE ts > now() - INTERVAL 1 HOUR
GROUP BY minute ORDER BY minute;

-- From pg_stat_ch: errors. PostgreSQL's level 21 is ERROR.
SELECT db_name, err_sqlstate, count() AS failures, max(ts) AS latest, argMax(err_message, ts) AS message,
       argMax(query_text, ts) AS statement
FROM pg_stat_ch.events_raw
WHERE ts > now() - INTERVAL 1 HOUR AND err_elevel >= 21
GROUP BY db_name, err_sqlstate, query_id ORDER BY failures DESC LIMIT 20;
