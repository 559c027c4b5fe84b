rules:
- !SHARDING
  autoTables:
    customers: {shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}}
    orders: {shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}}
    items: {shardingStrategy: {standard: {shardingColumn: order_id, shardingAlgorithmName: four}}}
  bindingTables: ['orders,items']
  shardingAlgorithms:
    four: {type: MOD, props: {sharding-count: 4}}
- !BROADCAST
  tables: [products, brands]
- !SINGLE
  tables: [ds_0.near, ds_1.far, ds_1.audit]
