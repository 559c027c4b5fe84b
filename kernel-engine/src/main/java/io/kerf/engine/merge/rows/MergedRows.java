package io.kerf.engine.merge.rows;

import io.kerf.api.merge.Rows;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;

/** Cuts a page out of merged rows. */
public abstract class MergedRows implements Rows {
    private final ResultSetMetaData metaData;
    private final int width;
    private long toSkip;
    private long toServe;
    private boolean withTies;
    private boolean ahead;
    private boolean hasFirst;

    MergedRows(ShardResults results, Page page) throws SQLException {
        metaData = results.metaData();
        width = results.width();
        toSkip = page.offset();
        toServe = page.count();
        withTies = page.withTies() && page.count() > 0;
    }

    /** Moves to the next row, whatever the page. Not called again once it has said false. */
    abstract boolean advance() throws SQLException;

    /** Whether ORDER BY ranks the current row with the one before it. */
    abstract boolean tied();

    /** Finds the first row now, while another merger can still take over. */
    public final MergedRows started() throws SQLException {
        hasFirst = next();
        ahead = true;
        return this;
    }

    @Override
    public final boolean next() throws SQLException {
        if (ahead) {
            ahead = false;
            return hasFirst;
        }
        if (toServe == 0) {
            withTies = withTies && advance() && tied();
            return withTies;
        }
        while (advance()) {
            if (toSkip == 0) {
                toServe--;
                return true;
            }
            toSkip--;
        }
        toServe = 0;
        withTies = false;
        return false;
    }

    @Override
    public final ResultSetMetaData metaData() {
        return metaData;
    }

    @Override
    public final int width() {
        return width;
    }
}
