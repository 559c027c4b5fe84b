package io.kerf.engine.merge.rows;

import io.kerf.api.merge.Cell;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Steps through the groups of shards that are sorted by their group keys, holding one group at a time. */
public final class Groups {
    private final Tournament rows;
    private final int groupParts;
    private final List<Fold<Cell>> columns;
    private final Fold<?>[] folds;
    private final @Nullable Fold<Truth> having;
    private boolean more;
    private boolean emptyGroupDue;
    private int agreement = -1;
    private int nextAgreement = -1;

    /**
     * @param groupParts how many parts of the shards' key, from the first, tell the groups apart
     * @param oneGroup whether there is no GROUP BY, so that no rows make a group too
     * @param others more folds that are to see each group's rows
     */
    public Groups(
            Tournament rows,
            int groupParts,
            boolean oneGroup,
            List<Fold<Cell>> columns,
            @Nullable Fold<Truth> having,
            List<? extends Fold<?>> others)
            throws SQLException {
        this.rows = rows;
        this.groupParts = groupParts;
        this.columns = columns;
        this.having = having;
        List<Fold<?>> all = new ArrayList<>(columns);
        all.addAll(others);
        if (having != null) {
            all.add(having);
        }
        folds = all.toArray(new Fold<?>[0]);
        more = rows.next();
        emptyGroupDue = oneGroup && !more;
    }

    /** Moves to the next group that HAVING keeps. */
    boolean next() throws SQLException {
        agreement = Integer.MAX_VALUE;
        while (more || emptyGroupDue) {
            emptyGroupDue = false;
            agreement = Math.min(agreement, nextAgreement);
            foldGroup();
            if (having == null || having.result() == Truth.TRUE) {
                return true;
            }
        }
        return false;
    }

    private void foldGroup() throws SQLException {
        for (Fold<?> fold : folds) {
            fold.reset();
        }
        while (more) {
            ResultSet row = rows.current();
            for (Fold<?> fold : folds) {
                fold.add(row);
            }
            more = rows.next();
            nextAgreement = more ? rows.agreement() : -1;
            if (nextAgreement < groupParts) {
                return;
            }
        }
    }

    /** On how many parts of the key this group agrees with the one that was kept before it. */
    int agreement() {
        return agreement;
    }

    Cell[] cells() throws SQLException {
        Cell[] cells = new Cell[columns.size()];
        for (int i = 0; i < cells.length; i++) {
            cells[i] = columns.get(i).result();
        }
        return cells;
    }
}
