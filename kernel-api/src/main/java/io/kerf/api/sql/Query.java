package io.kerf.api.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query with the clauses that apply to all of its rows. In parentheses it can be the body of another.
 *
 * @param examined MariaDB's ROWS EXAMINED, with the word LIMIT if it has that to itself
 */
public record Query(
        Span span,
        @Nullable With with,
        QueryBody body,
        List<SortKey> orderBy,
        @Nullable Limit limit,
        List<Lock> locks,
        @Nullable Span examined)
        implements Statement, QueryBody {

    /** FOR UPDATE, FOR SHARE and their kin, with NOWAIT or SKIP LOCKED. */
    public record Lock(Span span, List<Name> tables, boolean skipLocked) {}

    @Override
    public List<Node> children() {
        return Children.of(with, body, orderBy, limit);
    }
}
