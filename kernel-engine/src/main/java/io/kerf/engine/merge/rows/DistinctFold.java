package io.kerf.engine.merge.rows;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** An aggregate with DISTINCT. The shards give a row for each value in each group, and it folds each value once. */
public final class DistinctFold extends Fold.Composite<Cell> {
    private final Fold<Cell> aggregate;
    private final Ordering values;
    private final boolean sorted;
    private final MemoryBudget budget;
    private final Set<KeyValue[]> seen;
    private KeyValue[] value;
    private KeyValue[] previous;
    private boolean first;
    private long held;

    /** If the values come {@code sorted} within a group, only the last is kept. */
    public DistinctFold(Fold<Cell> aggregate, Ordering values, boolean sorted, MemoryBudget budget) {
        super(List.of(aggregate));
        this.aggregate = aggregate;
        this.values = values;
        this.sorted = sorted;
        this.budget = budget;
        seen = new TreeSet<>(values);
        value = values.newKey();
        previous = values.newKey();
    }

    @Override
    public void reset() {
        super.reset();
        first = true;
        seen.clear();
        budget.giveBack(held);
        held = 0;
    }

    @Override
    public void add(ResultSet row) throws SQLException {
        values.read(row, value);
        if (sorted ? differsFromPrevious() : remember()) {
            super.add(row);
        }
    }

    private boolean differsFromPrevious() {
        boolean differs = first || values.compare(previous, value) != 0;
        KeyValue[] spare = previous;
        previous = value;
        value = spare;
        first = false;
        return differs;
    }

    private boolean remember() throws KerfException {
        if (!seen.add(value)) {
            return false;
        }
        long size = MemoryBudget.size(value);
        held += size;
        budget.take(size, "a second aggregate with DISTINCT across shards");
        value = values.newKey();
        return true;
    }

    @Override
    public Cell result() throws SQLException {
        return aggregate.result();
    }
}
