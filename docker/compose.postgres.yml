# LOCKSTEP_CLI_TOKEN=secret docker compose -f docker/compose.postgres.yml up
name: lockstep-postgres
services:
  source:
    image: postgres:17
    command: [postgres, -c, wal_level=logical]
    environment:
      POSTGRES_USER: lockstep
      POSTGRES_PASSWORD: lockstep
      POSTGRES_DB: shop
    ports: ["127.0.0.1:5432:5432"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 2s
      retries: 60

  clickhouse:
    extends: {file: compose.base.yml, service: clickhouse}

  lockstep:
    extends: {file: compose.base.yml, service: lockstep}
    environment:
      LOCKSTEP_CONNECTOR_CLASS: io.debezium.connector.postgresql.PostgresConnector
      LOCKSTEP_DATABASE_DBNAME: shop
    depends_on:
      source: {condition: service_healthy}
      clickhouse: {condition: service_healthy}
