package io.kerf.engine.merge;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.Rows;
import io.kerf.api.merge.ShardQuery;
import io.kerf.api.run.Execution;
import io.kerf.engine.merge.rows.MemoryBudget;
import io.kerf.engine.merge.rows.MergedRows;
import io.kerf.engine.merge.rows.Page;
import io.kerf.engine.merge.rows.ShardResults;
import java.sql.SQLException;
import java.util.List;

/**
 * Runs one query on the shards and merges its results.
 *
 * @param assumedWidth how many columns the stars were taken to give in all; 0 if the plan does not depend on that
 * @param limited whether the shards apply the page's limit
 * @param locksPage whether it is a locking read of a page, which must lock no other rows
 */
record StreamingPlan(
        ShardQuery shards,
        int hiddenColumns,
        int assumedWidth,
        Paging paging,
        boolean limited,
        boolean locksPage,
        Merge merge,
        String describe)
        implements MergePlan {

    /** Sets up the merging for one run. */
    @FunctionalInterface
    interface Merge {
        MergedRows open(ShardResults results, Page page) throws SQLException;
    }

    @Override
    public Rows run(Execution execution) throws SQLException {
        // Outside a transaction the locks end with the statement, so nobody can tell that there were too many.
        if (locksPage && execution.inTransaction()) {
            throw KerfException.refused(
                    "a locking read with a limit across shards in a transaction",
                    "each shard would keep rows locked that are not returned; "
                            + "name the sharding key, or select the keys first and lock those rows");
        }
        ShardResults results = new ShardResults(
                paging.dialect(),
                shards.run(execution, limited ? paging.mostRows(execution) : ShardQuery.OPEN),
                hiddenColumns,
                execution,
                new MemoryBudget());
        if (assumedWidth != 0 && assumedWidth != results.width()) {
            throw KerfException.refused("merging a star", "its table has changed since Kerf read the metadata");
        }
        return merge.open(results, paging.page(execution)).started();
    }

    @Override
    public List<ShardQuery> queries() {
        return List.of(shards);
    }
}
