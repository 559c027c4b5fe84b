package io.kerf.engine.execute;

import io.kerf.engine.source.Lease;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Finds out what MariaDB's stored code knows of its statements, and a client that sends them is not told. */
public final class ProcedureWork {
    /** A running sum of the rows that the code has affected. */
    public final AtomicLong affected = new AtomicLong();

    private volatile boolean following;

    ProcedureWork() {}

    /** Runs code, whose failed statements then have their earlier warnings as a suppressed exception. */
    public <T> T follow(Step<T> code) throws SQLException {
        boolean outer = following;
        following = true;
        try {
            return code.run();
        } finally {
            following = outer;
        }
    }

    /** Only a compound statement counts the rows that functions write. The outcome is that of the bare statement. */
    Outcome send(Client client, Lease lease, StatementCache.Entry entry, Unit unit) throws SQLException {
        Statement statement = entry.statement();
        statement.execute("BEGIN NOT ATOMIC " + unit.sql() + "\n; SELECT ROW_COUNT(); END");
        ResultSet first = statement.getResultSet();
        boolean hasRows = statement.getMoreResults(Statement.KEEP_CURRENT_RESULT);
        long own;
        try (ResultSet counted = hasRows ? statement.getResultSet() : first) {
            counted.next();
            own = Math.max(counted.getLong(1), 0);
        }
        if (hasRows) {
            statement.getMoreResults(Statement.KEEP_CURRENT_RESULT);
        }
        affected.addAndGet(statement.getLargeUpdateCount() - own);
        if (hasRows) {
            Results rows = new Results(client, lease, entry);
            rows.add(first);
            rows.noteWarnings(unit);
            return rows;
        }
        Outcome done = Done.of(own, null, unit.retell(statement.getWarnings(), statement));
        entry.giveBack();
        return done;
    }

    /** Those that the connection's latest statement gave before it failed. */
    @Nullable
    SQLWarning warningsBeforeError(Lease lease) {
        if (!following || lease.isBroken()) {
            return null;
        }
        SQLWarning first = null;
        try {
            for (List<String> row : Sql.rows(lease.connection(), "SHOW WARNINGS")) {
                if (row.get(0).equals("Error")) {
                    return first;
                }
                SQLWarning warning = new SQLWarning(row.get(2), null, Integer.parseInt(row.get(1)));
                if (first == null) {
                    first = warning;
                } else {
                    first.setNextWarning(warning);
                }
            }
        } catch (SQLException e) {
            lease.failed(e);
        }
        return null;
    }
}
