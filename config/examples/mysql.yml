# MySQL into ClickHouse. Only the two connections are required; docs/configuration.md has every key.

# The pipeline's name. Its saved state is stored under this name, so do not change it later.
name: shop

database.hostname: localhost
database.port: 3306
database.user: lockstep
database.password: ${MYSQL_PASSWORD} # or ${file:/etc/lockstep/mysql-password}
# database.ssl.mode: verify_identity

clickhouse.server.url: localhost # or https://clickhouse.example.com:8443
clickhouse.server.user: lockstep
clickhouse.server.password: ${CLICKHOUSE_PASSWORD}

# Regular expressions, separated by commas. Without them, everything is replicated.
database.include.list: shop
# table.exclude.list: shop\.sessions,shop\.tmp_.*
# column.exclude.list: shop\.customers\.password_hash

# Compare both sides in the background, and repair what differs.
# verify.interval: 6h
# verify.repair: true

# The status page, the API and the metrics. A non-loopback address needs a token.
# cli.port: 7000
# cli.address: 0.0.0.0
# cli.token: ${file:/etc/lockstep/token}
