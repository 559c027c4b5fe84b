package io.kerf.api.merge;

import io.kerf.api.bind.BoundQuery;
import java.sql.SQLException;
import java.util.Optional;

/**
 * Plans how a query is answered when it needs several shards. A run that needs only one sends the query there whole, and
 * no merger takes part. What no merger accepts is refused.
 */
public interface ResultMerger {
    /** Lower comes first, and no two may be equal. The kernel's streaming merge has 100. */
    int order();

    /** A plan that surely gives one database's answer, or else {@link Route#decline}. The first plan wins. It runs on the thread that plans the query, and so on several at once. */
    Optional<MergePlan> plan(BoundQuery query, Route route) throws SQLException;

    /** What copies tables for stored code, if this merger can. Without one, a call that needs such copies is refused. */
    default Optional<TableCopier> copier() {
        return Optional.empty();
    }
}
