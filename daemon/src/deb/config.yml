# Fill in both connections, then run: sudo lockstep check --config /etc/lockstep/config.yml
# /usr/share/doc/lockstep has every key in configuration.md, and further examples.
database.hostname: localhost
database.port: 3306
database.user: lockstep
database.password: change-me

clickhouse.server.url: localhost
clickhouse.server.port: 8123
clickhouse.server.user: lockstep
clickhouse.server.password: change-me
