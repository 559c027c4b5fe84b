package io.kerf.engine.merge.rows;

import io.kerf.api.merge.Cell;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Groups in an order that depends on their aggregates. It holds those up to the end of the page. */
public final class RankedGroups extends MergedRows {
    private static final class Group {
        final KeyValue[] key;
        final Cell[] cells;
        final long arrival;
        final long size;

        Group(KeyValue[] key, Cell[] cells, long arrival) {
            this.key = key;
            this.cells = cells;
            this.arrival = arrival;
            size = MemoryBudget.size(key) + MemoryBudget.size(cells);
        }
    }

    private final Ordering ordering;
    private final MemoryBudget budget;
    private final List<Group> ranked;
    private int index = -1;

    /** The fold {@code keys} gives a new key for each of the groups. */
    public RankedGroups(ShardResults results, Page page, Groups groups, Fold<KeyValue[]> keys, Ordering ordering)
            throws SQLException {
        super(results, page);
        this.ordering = ordering;
        budget = results.budget();
        ranked = page.end() == 0 ? List.of() : rank(groups, keys, page);
        ordering.verify();
    }

    private List<Group> rank(Groups groups, Fold<KeyValue[]> keys, Page page) throws SQLException {
        Comparator<Group> order =
                Comparator.comparing((Group group) -> group.key, ordering).thenComparingLong(group -> group.arrival);
        PriorityQueue<Group> best = new PriorityQueue<>(order.reversed());
        List<Group> ties = new ArrayList<>();
        for (long arrival = 0; groups.next(); arrival++) {
            KeyValue[] key = keys.result();
            int place = best.size() < page.end() ? -1 : ordering.compare(key, best.element().key);
            if (place > 0 || (place == 0 && !page.withTies())) {
                continue;
            }
            Group group = new Group(key, groups.cells(), arrival);
            budget.take(group.size, "ORDER BY on so many groups across shards");
            best.add(group);
            if (best.size() > page.end()) {
                Group dropped = best.remove();
                ties.add(dropped);
                if (!page.withTies() || ordering.compare(dropped.key, best.element().key) != 0) {
                    ties.forEach(tie -> budget.giveBack(tie.size));
                    ties.clear();
                }
            }
        }
        ties.addAll(best);
        ties.sort(order);
        return ties;
    }

    @Override
    boolean advance() {
        return ++index < ranked.size();
    }

    @Override
    boolean tied() {
        return ordering.compare(ranked.get(index - 1).key, ranked.get(index).key) == 0;
    }

    @Override
    public @Nullable ResultSet current() {
        return null;
    }

    @Override
    public Cell cell(int column) {
        return ranked.get(index).cells[column - 1];
    }
}
