rules:
- !SHARDING
  autoTables:
    item: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: mod}}}
    note: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: mod}}}
    sample: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: mod}}}
    ticket: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: mod}}}
    keyed: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: k, shardingAlgorithmName: hash}}}
    diary: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: day, shardingAlgorithmName: hash}}}
    visit: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: mod}}}
    pgbench_accounts: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: aid, shardingAlgorithmName: mod}}}
    pgbench_tellers: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: tid, shardingAlgorithmName: mod}}}
    pgbench_branches: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: bid, shardingAlgorithmName: mod}}}
    pgbench_history: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: aid, shardingAlgorithmName: mod}}}
  shardingAlgorithms:
    mod: {type: MOD, props: {sharding-count: 4}}
    hash: {type: HASH_MOD, props: {sharding-count: 4}}
- !BROADCAST
  tables: [colour]
- !SINGLE
  tables: [ds_0.public.near, ds_1.public.far]
  defaultDataSource: ds_0
