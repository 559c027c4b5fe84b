package io.kerf.engine.merge.rows;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Iterator;

/** The rows of one shard after those of another. */
public final class ConcatenatedRows extends MergedRows {
    private final Iterator<ResultSet> rest;
    private ResultSet current;

    public ConcatenatedRows(ShardResults results, Page page) throws SQLException {
        super(results, page);
        rest = results.results().iterator();
        current = rest.next();
    }

    @Override
    boolean advance() throws SQLException {
        while (!current.next()) {
            if (!rest.hasNext()) {
                return false;
            }
            current = rest.next();
        }
        return true;
    }

    /** Rows are concatenated under an ORDER BY only if its keys are constant. */
    @Override
    boolean tied() {
        return true;
    }

    @Override
    public ResultSet current() {
        return current;
    }
}
