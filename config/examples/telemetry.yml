# For 'lockstep telemetry'. Test it with 'lockstep check --config FILE'. The manual's telemetry.md has every key.
clickhouse.server.url: localhost
clickhouse.server.user: lockstep
clickhouse.server.password: change-me
telemetry.retention: 30d

# pg_stat_ch sends to these ports, on loopback.
telemetry.otlp.grpc.port: 4317
telemetry.otlp.http.port: 4318

# For a source without pg_stat_ch, name it here to have it sampled. Leave database.dbname out for MySQL or MariaDB.
#database.hostname: db.example.com
#database.user: lockstep
#database.password: change-me
#database.dbname: postgres
#telemetry.sample.interval: 1m
