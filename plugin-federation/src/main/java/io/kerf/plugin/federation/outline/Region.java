package io.kerf.plugin.federation.outline;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * FROM items that are inner-joined, with the conditions that each of their combined rows has to meet. A select has one
 * for its WHERE clause, and one more for each optional side of an outer join. A condition may be applied early to the
 * items of its own region, and to no others.
 */
public final class Region {
    public final Block block;
    public final @Nullable Region parent;
    /** The outer join whose optional side it is; null for the first region, and for a side of a full join. */
    public final From.@Nullable Join join;

    public final List<Leaf> leaves = new ArrayList<>();
    public final List<Expr> conjuncts = new ArrayList<>();
    /** The joins with USING or NATURAL whose equalities hold here. */
    public final List<From.Join> sharing = new ArrayList<>();

    /** For a side of a full join, the conjuncts of that, and its other side. */
    public List<Expr> fullJoin = List.of();

    public @Nullable Region opposite;

    Region(Block block, @Nullable Region parent, From.@Nullable Join join) {
        this.block = block;
        this.parent = parent;
        this.join = join;
    }

    /** Whether the other is this one, or an optional side within it. */
    public boolean encloses(Region other) {
        return other == this || (other.parent != null && encloses(other.parent));
    }
}
