package io.kerf.api.rewrite;

import io.kerf.api.bind.BoundStatement;
import java.sql.SQLException;

/**
 * Edits a statement's text. What no one edits reaches the database as typed. Routing and merging go by the statement as it
 * was typed, so an edit may narrow its conditions or change its values, but not its sharding keys, columns, order or limit.
 */
public interface SQLRewriter {
    /** Lower comes first, and no two may be equal. */
    int order();

    /** Called once for each plan, on the thread of the statement that needs it, and so on several at once. */
    void rewrite(BoundStatement statement, Edits edits) throws SQLException;
}
