package io.kerf.engine.plan.lock;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.transaction.Transaction;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * How the candidates of a locking query are read. On MySQL such a query sees the latest rows, and neither uses nor begins
 * its transaction's snapshot. A plain query does both.
 */
enum Sight {
    /** By a plain query. */
    PLAIN,
    /** The same, under a savepoint from before InnoDB's first use. Going back to that ends the snapshot, and all locks. */
    REWOUND,
    /**
     * On other connections, with what is not committed. That shows the transaction's own writes; the rows that others have
     * written are locked, and so will be skipped.
     */
    APART;

    /** @param goesOn whether the transaction outlasts the statement */
    static Sight of(Dialect dialect, boolean goesOn, Executor executor) throws SQLException {
        // Nobody else writes to locked tables, and another connection could not read them.
        if (dialect != Dialect.MYSQL
                || executor.isolation() < Connection.TRANSACTION_REPEATABLE_READ
                || executor.holdsTableLocks()) {
            return PLAIN;
        }
        Transaction transaction = executor.transaction();
        // Under SERIALIZABLE a plain query would wait for the rows that are to be skipped.
        if (executor.isolation() == Connection.TRANSACTION_SERIALIZABLE
                || (transaction != null && !transaction.isUntouched())) {
            return APART;
        }
        return goesOn ? REWOUND : PLAIN;
    }
}
