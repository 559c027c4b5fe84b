package io.kerf.engine.execute;

import io.kerf.api.error.KerfException;
import io.kerf.engine.transaction.Transaction;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * MySQL's LOCK TABLES ... WRITE on tables of several sources, held as the locks of one transaction. Others read the
 * tables as they were before it. A dump auto-commits, so its statements join that transaction until the unlocking.
 */
final class RowLocks {
    private static final Logger LOG = LoggerFactory.getLogger(RowLocks.class);

    private final Executor owner;
    private final TableLocks.Taker taker;
    private @Nullable Transaction holder;
    private boolean used;

    RowLocks(Executor owner, TableLocks.Taker taker) {
        this.owner = owner;
        this.taker = taker;
    }

    void take(Call call) throws SQLException {
        owner.together(call, () -> {
            Transaction begun = owner.client.transaction();
            // Below this level no gap is locked.
            int isolation = Math.max(owner.isolation(), Connection.TRANSACTION_REPEATABLE_READ);
            begun.isolation(isolation);
            try {
                taker.take(call);
            } catch (SQLException | RuntimeException e) {
                owner.client.rollback();
                throw e;
            }
            holder = begun;
            return true;
        });
    }

    private boolean areHeld() {
        return holder != null && holder.equals(owner.client.begun());
    }

    /** Takes the statement's first word, and then those that tell. */
    void admit(List<String> words, Call call) throws SQLException {
        String verb = words.isEmpty() ? "SHOW" : words.get(0);
        if (verb.equals("ROLLBACK") && owner.client.owesCommit) {
            throw refused(verb, "it would undo statements that were sent under auto-commit");
        }
        if (verb.matches("LOCK|UNLOCK|COMMIT|ROLLBACK|SHOW|DESC(RIBE)?|USE|PREVIEW")
                || (verb.equals("ALTER") && words.contains("KEYS"))
                || (verb.matches("SET|SELECT|DO") && !words.contains("FROM"))) {
            return;
        }
        if (!verb.matches("INSERT|REPLACE|UPDATE|DELETE|SELECT|WITH|SET|DO|EXPLAIN|SAVEPOINT|RELEASE|")) {
            throw refused(verb, "it may commit, which would end the lock on a sharded or broadcast table");
        }
        if (!areHeld() && used) {
            throw refused(
                    verb, "the lock on a sharded or broadcast table has ended with its transaction. Lock it again");
        }
        if (!areHeld()) {
            // As after a dump's DISABLE KEYS. Nothing has relied on the first lock.
            take(call);
        }
        used = true;
        owner.client.owesCommit |= owner.autoCommit();
    }

    private static KerfException refused(String verb, String reason) {
        return KerfException.refused("this " + verb + " under LOCK TABLES", reason);
    }

    /** A client that leaves keeps what it has sent under auto-commit. */
    void close() {
        try {
            if (owner.client.owesCommit) {
                owner.client.commit();
            }
        } catch (SQLException e) {
            LOG.warn("A client has left under LOCK TABLES, and the rows that it wrote there could not be committed", e);
        }
    }
}
