package io.kerf.engine.config;

/**
 * The settings that the kernel itself obeys.
 *
 * @param executorSize the most threads that run units in parallel; 0 sets no bound
 * @param localTransactions whether {@code transaction.defaultType: LOCAL} was given, which asks for best-effort commits
 * @param shardRelevance whether a full-text search of one shard may rank by that shard's rows alone
 * @param shardLocks whether a view or trigger may take a brief advisory lock on the source where it runs
 */
public record KernelOptions(
        boolean sqlShow,
        boolean sqlSimple,
        boolean checkTableMetadata,
        int executorSize,
        int maxConnectionsPerQuery,
        boolean localTransactions,
        int planCacheSize,
        boolean shardRelevance,
        boolean shardLocks) {
    static final KernelOptions DEFAULTS = new KernelOptions(false, false, false, 0, 1, false, 65535, false, false);
}
