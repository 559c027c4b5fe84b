package io.kerf.engine.merge.rows;

import java.sql.ResultSet;
import java.sql.SQLException;

/** The rows of sorted shards in their common order, served by the shards' own results. */
public final class SortedRows extends MergedRows {
    /** For {@code distinctParts}, to keep every row. */
    public static final int KEEP_ALL = Integer.MAX_VALUE;

    private final Tournament rows;
    private final int askedParts;
    private final int distinctParts;

    /**
     * @param askedParts how many parts of the key, from the first, are those of ORDER BY
     * @param distinctParts a row that agrees on this many with the one before it is left out
     */
    public SortedRows(ShardResults results, Page page, Tournament rows, int askedParts, int distinctParts)
            throws SQLException {
        super(results, page);
        this.rows = rows;
        this.askedParts = askedParts;
        this.distinctParts = distinctParts;
    }

    @Override
    boolean advance() throws SQLException {
        while (rows.next()) {
            if (distinctParts == KEEP_ALL || rows.agreement() < distinctParts) {
                return true;
            }
        }
        return false;
    }

    @Override
    boolean tied() {
        return rows.agreement() >= askedParts;
    }

    @Override
    public ResultSet current() {
        return rows.current();
    }
}
