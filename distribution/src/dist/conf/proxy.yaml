# A starting point for the proxy, which speaks the protocol of its sources: here PostgreSQL's.
# Create the two databases, set KERF_APP_PASSWORD and KERF_ROOT_PASSWORD, then run: kerf proxy --config conf/proxy.yaml
databaseName: shop

dataSources:
  ds_0: &source
    url: jdbc:postgresql://localhost:5432/shop_0
    username: $${SHOP_USER::shop}
    password: $${SHOP_PASSWORD::}
  ds_1:
    <<: *source
    url: jdbc:postgresql://localhost:5432/shop_1

rules:
- !SHARDING
  autoTables:
    orders:
      shardingStrategy:
        standard: {shardingColumn: user_id, shardingAlgorithmName: four_ways}
  shardingAlgorithms:
    four_ways: {type: MOD, props: {sharding-count: 4}}
- !BROADCAST
  tables: [products]

authority:
  users:
  - {user: app@%, password: "$${KERF_APP_PASSWORD}"}
  - {user: root@localhost, password: "$${KERF_ROOT_PASSWORD}", admin: true}

props:
  proxy-default-port: 3307

# /metrics for Prometheus, and /health. They ask for no password.
#metrics:
#  host: 127.0.0.1
#  port: 9464
