package io.kerf.engine.plan;

import io.kerf.engine.unit.Unit;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The SQL of one prepared text for the shards that it has met, so that a run builds no string. Reading takes no
 * lock: a unit is immutable, and one that is missed is only rendered again.
 */
public final class RenderedUnits {
    private static final int MOST_CHARACTERS = 1 << 20;

    /** So many are part of what a prepared text weighs in its cache. */
    private static final int FREE_UNITS = 8;

    /** And so is an array of this length for their shards. */
    private static final int FREE_SLOTS = 128;

    /** What a unit takes beside its SQL. */
    private static final int UNIT_BYTES = 100;

    /** Bounds what all texts keep together, which with thousands of shards would be gigabytes. The oldest go first. */
    public static final class Budget {
        private static final long BYTES =
                Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);

        private final Map<RenderedUnits, Long> charged = new LinkedHashMap<>();
        private long total;

        private synchronized void charge(RenderedUnits units, long bytes) {
            charged.merge(units, bytes, Long::sum);
            total += bytes;
            Iterator<Map.Entry<RenderedUnits, Long>> oldest = charged.entrySet().iterator();
            while (total > BYTES) {
                Map.Entry<RenderedUnits, Long> entry = oldest.next();
                total -= entry.getValue();
                entry.getKey().clear();
                oldest.remove();
            }
        }
    }

    private final Budget budget;

    private volatile Unit[][] bySql = new Unit[0][];
    private int characters;
    private int count;
    private long uncharged;

    public RenderedUnits(Budget budget) {
        this.budget = budget;
    }

    @Nullable
    Unit get(int sql, int shard) {
        Unit[][] all = bySql;
        return sql < all.length && shard < all[sql].length ? all[sql][shard] : null;
    }

    void put(int sql, int shard, Unit unit) {
        // Not under this lock, since the budget takes those of others.
        long bytes = keep(sql, shard, unit);
        if (bytes > 0) {
            budget.charge(this, bytes);
        }
    }

    private synchronized void clear() {
        bySql = new Unit[0][];
        characters = 0;
        count = 0;
        uncharged = 0;
    }

    /** Gives the bytes that are now to be charged. */
    private synchronized long keep(int sql, int shard, Unit unit) {
        if (characters > MOST_CHARACTERS) {
            return 0;
        }
        characters += unit.sql().length();
        Unit[][] all = Arrays.copyOf(bySql, Math.max(sql + 1, bySql.length));
        Arrays.fill(all, bySql.length, all.length, new Unit[0]);
        if (shard >= all[sql].length) {
            int length = Math.max(shard + 1, all[sql].length * 2);
            uncharged += (long) Integer.BYTES * (length - all[sql].length);
            all[sql] = Arrays.copyOf(all[sql], length);
        }
        all[sql][shard] = unit;
        bySql = all;
        uncharged += UNIT_BYTES + unit.sql().length();
        long due = ++count > FREE_UNITS || all[sql].length > FREE_SLOTS ? uncharged : 0;
        uncharged -= due;
        return due;
    }
}
