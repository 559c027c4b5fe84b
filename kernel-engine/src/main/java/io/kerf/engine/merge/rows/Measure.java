package io.kerf.engine.merge.rows;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** How a value of a group comes from the shards' rows for that group. */
@FunctionalInterface
public interface Measure<T> {
    /** Checks the real types of its columns, and gives a fold for one run. */
    Fold<T> open(ShardResults results) throws SQLException;

    static <T> List<Fold<T>> openAll(List<Measure<T>> measures, ShardResults results) throws SQLException {
        List<Fold<T>> folds = new ArrayList<>(measures.size());
        for (Measure<T> measure : measures) {
            folds.add(measure.open(results));
        }
        return folds;
    }
}
