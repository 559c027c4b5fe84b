package io.kerf.engine.plan;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.source.Source;
import io.kerf.engine.transaction.Transaction;
import java.sql.SQLException;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a statement does with its source's own part of a PostgreSQL transaction.
 *
 * @param asksWritten whether it asks for the id only if the transaction has written
 */
record BranchUse(boolean notifies, boolean asksId, boolean asksWritten) {
    private static final Pattern NOTIFY = Pattern.compile("(?i)NOTIFY\\b");

    /** Null for most statements. One that names its source in a hint means that source's own. */
    static @Nullable BranchUse of(Bound bound) throws KerfException {
        if (bound.dialect() != Dialect.POSTGRESQL) {
            return null;
        }
        Set<String> called =
                bound.all(Expr.Call.class).stream().map(Expr.Call::function).collect(Collectors.toSet());
        boolean notifies = called.contains("PG_NOTIFY")
                || (bound.syntax() instanceof Statement.Unparsed unparsed
                        && NOTIFY.matcher(unparsed.span().textIn(bound.lexed().sql()))
                                .lookingAt());
        if (bound.hints().dataSource() != null) {
            called = Set.of();
        }
        if (called.contains("SETSEED")) {
            throw KerfException.refused("setseed()", "only one connection to one source would follow the seed");
        }
        boolean asksWritten =
                called.contains("TXID_CURRENT_IF_ASSIGNED") || called.contains("PG_CURRENT_XACT_ID_IF_ASSIGNED");
        boolean asksId = asksWritten || called.contains("TXID_CURRENT") || called.contains("PG_CURRENT_XACT_ID");
        return notifies || asksId ? new BranchUse(notifies, asksId, asksWritten) : null;
    }

    /** Call this before the statement is sent there. */
    void announce(Run run, Source database) throws SQLException {
        Transaction transaction = run.executor().transaction();
        if (transaction != null && asksId) {
            transaction.appearance().showsId(database, asksWritten);
        }
        if (transaction != null && notifies) {
            transaction.writers().cannotPrepare(database);
        }
    }
}
