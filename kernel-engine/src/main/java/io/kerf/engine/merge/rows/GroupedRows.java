package io.kerf.engine.merge.rows;

import io.kerf.api.merge.Cell;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Groups in the order of their keys, as they come. */
public final class GroupedRows extends MergedRows {
    private final Groups groups;
    private final int askedParts;
    private Cell[] cells = {};

    public GroupedRows(ShardResults results, Page page, Groups groups, int askedParts) throws SQLException {
        super(results, page);
        this.groups = groups;
        this.askedParts = askedParts;
    }

    @Override
    boolean advance() throws SQLException {
        if (!groups.next()) {
            return false;
        }
        cells = groups.cells();
        return true;
    }

    @Override
    boolean tied() {
        return groups.agreement() >= askedParts;
    }

    @Override
    public @Nullable ResultSet current() {
        return null;
    }

    @Override
    public Cell cell(int column) {
        return cells[column - 1];
    }
}
