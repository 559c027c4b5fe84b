package io.kerf.api.place;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** An immutable set of positions in a placement's list of nodes. Keep the sets you need often, to spare each run the allocation. */
public final class ShardSet {
    public static final ShardSet NONE = new ShardSet(new BitSet(), -1);

    private final BitSet positions;
    private final int size;
    private final int first;
    private final int home;

    private ShardSet(BitSet positions, int home) {
        this.positions = positions;
        this.size = positions.cardinality();
        this.first = positions.nextSetBit(0);
        this.home = home;
    }

    /** The set of one position. */
    public static ShardSet of(int position) {
        BitSet positions = new BitSet();
        positions.set(position);
        return new ShardSet(positions, -1);
    }

    /** A copy of these positions. */
    public static ShardSet of(BitSet positions) {
        return new ShardSet((BitSet) positions.clone(), -1);
    }

    /** Every position of a placement with this many nodes. */
    public static ShardSet all(int count) {
        BitSet positions = new BitSet();
        positions.set(0, count);
        return new ShardSet(positions, -1);
    }

    /** How many positions it has. */
    public int size() {
        return size;
    }

    /** The lowest position, or -1. */
    public int first() {
        return first;
    }

    /** The next position after this one, or -1. */
    public int next(int position) {
        return positions.nextSetBit(position + 1);
    }

    /** Whether it has this position. */
    public boolean contains(int position) {
        return positions.get(position);
    }

    /** The positions that both have. */
    public ShardSet intersect(ShardSet other) {
        if (size == 1) {
            return other.contains(first) ? this : NONE;
        }
        if (other.size == 1) {
            return other.intersect(this);
        }
        BitSet both = (BitSet) positions.clone();
        both.and(other.positions);
        return new ShardSet(both, -1);
    }

    /** Adds these positions to a union that is being built. */
    public void addTo(BitSet union) {
        union.or(positions);
    }

    /**
     * The same set, with the promise that at most one row meets the condition, most likely at this position. Where it is
     * safe, Kerf tries that node first, and the others only if it finds nothing there.
     */
    public ShardSet withHome(int position) {
        return new ShardSet(positions, contains(position) ? position : -1);
    }

    /** The position to try first, or -1. */
    public int home() {
        return home;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ShardSet set && positions.equals(set.positions) && home == set.home;
    }

    @Override
    public int hashCode() {
        return positions.hashCode();
    }

    @Override
    public String toString() {
        return positions.toString();
    }
}
