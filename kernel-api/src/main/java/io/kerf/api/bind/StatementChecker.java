package io.kerf.api.bind;

import java.sql.SQLException;

/** Vetoes statements, once for each plan, before they are routed. */
@FunctionalInterface
public interface StatementChecker {
    /** Throws to refuse the statement. It runs on the thread that plans it, and so on several at once. */
    void check(BoundStatement statement) throws SQLException;
}
