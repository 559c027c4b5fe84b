package io.kerf.plugin.federation.run;

import io.kerf.api.merge.FragmentQuery;
import io.kerf.api.place.ShardSet;
import io.kerf.api.run.Execution;
import io.kerf.api.schema.DataNode;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Roughly how many rows the actual tables have. It decides only in which order inputs are gathered. */
public final class Sizes {
    /** Counting stops here. */
    public static final int COUNTED = 20_000;

    private static final int SAMPLED_NODES = 8;

    /** A table with the query that counts its rows, up to {@link #COUNTED}. */
    public record Table(List<DataNode> nodes, FragmentQuery count) {}

    /** Small tables are cheap to count again, and may soon be many times as large. */
    private record Count(long rows, long when) {
        boolean isFresh(long now) {
            return now - when < 1_000_000_000L + rows * 5_000_000L;
        }
    }

    private final Map<DataNode, Count> counts = new ConcurrentHashMap<>();

    Sizes() {}

    /** The rows on the shards that a run selects. */
    double of(Table table, Execution execution) throws SQLException {
        if (execution.locksReads()) {
            // Counting would lock every row.
            return 5.0 * COUNTED;
        }
        ShardSet selected = table.count().shards(execution);
        int[] sample = IntStream.iterate(selected.first(), node -> node >= 0, selected::next)
                .toArray();
        int step = Math.max(1, sample.length / SAMPLED_NODES);
        long now = System.nanoTime();
        BitSet stale = new BitSet();
        for (int i = 0; i < sample.length; i += step) {
            Count known = counts.get(table.nodes().get(sample[i]));
            stale.set(sample[i], known == null || !known.isFresh(now));
        }
        if (!stale.isEmpty()) {
            table.count()
                    .read(
                            execution,
                            ShardSet.of(stale),
                            blank -> "",
                            (node, rows) -> counts.put(
                                    table.nodes().get(node), new Count(rows.next() ? rows.getLong(1) : 0, now)));
        }
        double total = 0;
        for (int i = 0; i < sample.length; i += step) {
            long rows = Objects.requireNonNull(counts.get(table.nodes().get(sample[i])))
                    .rows();
            total += (rows < COUNTED ? rows : 5.0 * COUNTED) * step;
        }
        return total;
    }
}
