# PostgreSQL into ClickHouse. Only the two connections are required; docs/configuration.md has every key.
# Keys can be nested, as here, or dotted (database.hostname).

# The pipeline's name. Its saved state is stored under this name, so do not change it later.
name: shop

database:
  hostname: localhost
  port: 5432
  dbname: shop
  user: lockstep
  password: ${POSTGRES_PASSWORD} # or ${file:/etc/lockstep/postgres-password}
  # sslmode: verify-full

clickhouse:
  server:
    url: localhost # or https://clickhouse.example.com:8443
    user: lockstep
    password: ${CLICKHOUSE_PASSWORD}

# public.orders becomes shop.orders, and billing.invoices becomes shop.billing_invoices.
schema.include.list: [public, billing]
# table.exclude.list: public\.sessions

verify:
  # interval: 6h
  # repair: true
