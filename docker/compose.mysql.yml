# LOCKSTEP_CLI_TOKEN=secret docker compose -f docker/compose.mysql.yml up
name: lockstep-mysql
services:
  source:
    image: mysql:8.4
    command: [--gtid-mode=ON, --enforce-gtid-consistency=ON]
    environment:
      MYSQL_ROOT_PASSWORD: lockstep
      MYSQL_DATABASE: shop
    volumes: ["./mysql.sql:/docker-entrypoint-initdb.d/lockstep.sql:ro"]
    ports: ["127.0.0.1:3306:3306"]
    healthcheck:
      test: [CMD, mysqladmin, ping, --host=127.0.0.1]
      interval: 2s
      retries: 60

  clickhouse:
    extends: {file: compose.base.yml, service: clickhouse}

  lockstep:
    extends: {file: compose.base.yml, service: lockstep}
    environment:
      LOCKSTEP_DATABASE_INCLUDE_LIST: shop
    depends_on:
      source: {condition: service_healthy}
      clickhouse: {condition: service_healthy}
