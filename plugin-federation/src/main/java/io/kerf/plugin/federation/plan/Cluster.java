package io.kerf.plugin.federation.plan;

import io.kerf.api.merge.Fragment;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Region;
import io.kerf.plugin.federation.outline.Slot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tables of one region that the shards join and filter, and that become one input. It is completed while planning. */
final class Cluster {
    final Region region;
    /** The inner-joined tables in the order of the text, and then the left-joined ones. */
    final List<Leaf> members = new ArrayList<>();
    /** The conjuncts of the region that the shards apply. */
    final List<Expr> pushed = new ArrayList<>();
    /** Further conditions that its rows have to meet to matter. The final query still has what they follow from. */
    final List<SqlText> implied = new ArrayList<>();
    /** The columns that the final query reads as they are. */
    final List<Slot> needed = new ArrayList<>();

    /** The calls of MySQL's DEFAULT() on its columns that the final query reads. */
    final List<Expr.Call> defaults = new ArrayList<>();

    /** The calls of MySQL's MATCH on its columns, of which the final query asks whether they are true. */
    final List<Expr.Call> searches = new ArrayList<>();

    /** The calls that tell how PostgreSQL stores one of its columns, and that the final query reads. */
    final List<Expr.Call> measures = new ArrayList<>();
    /** The other clusters of its select whose folded rows each stand for several. */
    final List<Cluster> weighedBy = new ArrayList<>();

    /** The sums of products for which it computes a part. */
    final Map<Expr.Call, Product> products = new HashMap<>();

    Fragment fragment;
    /** Whether the finishing source reads it in place. */
    boolean local;

    /** Whether it is a whole table, which is gathered for the final query to rank. */
    boolean ranked;

    /** Whether the final query {@linkplain Repeats repeats} its folded rows. */
    boolean repeated;

    /** The columns of each full-text index that its rows then need, as SQL. */
    final Set<String> fullText = new TreeSet<>();

    @Nullable
    Summary summary;

    @Nullable
    TopRows top;

    @Nullable
    Ranks ranks;

    @Nullable
    Passage passage;

    /** The calls of {@code COUNT(*) OVER ()} beside a page, for which each shard tells how many rows it has. */
    List<Expr.Call> totals = List.of();

    /** Null if its members are tables. Otherwise it has one, which stands for a query. */
    @Nullable
    Enclosure enclosure;

    /** In PostgreSQL, how a correlated subquery looks up its rows. */
    Links.@Nullable Correlation correlation;

    Cluster(Leaf table, Fragment fragment, boolean local) {
        this.region = table.region;
        this.members.add(table);
        this.fragment = fragment;
        this.local = local;
    }

    /** Has its shards send groups in place of the rows that were planned. */
    void fold(Summary groups) {
        summary = groups;
        needed.clear();
        needed.addAll(groups.columns());
    }

    Block block() {
        return region.block;
    }

    /** The table whose place it takes in the final query. */
    Leaf host() {
        return members.get(0);
    }

    List<Leaf> inner() {
        return members.stream().filter(leaf -> leaf.region == region).toList();
    }

    List<Leaf> optional() {
        return members.stream().filter(leaf -> leaf.region != region).toList();
    }

    /** The conjuncts that are gone from the final query. */
    List<Expr> absorbed() {
        return local
                ? List.of()
                : Stream.concat(pushed.stream(), optional().stream().flatMap(leaf -> leaf.region.conjuncts.stream()))
                        .toList();
    }

    /** Whether its shards can evaluate an expression by themselves, which may name no column. */
    boolean canEvaluate(Outline outline, Expr expr) {
        return !Nodes.hasSubquery(expr)
                && (Nodes.within(expr, Expr.Column.class).isEmpty() || outline.isOver(expr, members));
    }

    /** Whether its shards join all the tables of its select, and apply all the conditions. */
    boolean isWholeSelect() {
        return members.size() == block().leaves.size()
                && pushed.size() == block().root().conjuncts.size();
    }

    /** Whether its shards apply the select's HAVING. */
    boolean appliesHaving() {
        return summary != null && summary.whole() && block().select.having() != null;
    }

    /** Whether a limit bounds what its shards send. */
    boolean hasFewRows() {
        return top != null && top.check() == null;
    }

    boolean isSharded() {
        return members.stream().anyMatch(Leaf::isSharded);
    }

    static boolean isShared(String column, List<Leaf> tables) {
        return tables.stream().filter(leaf -> !leaf.named(column).isEmpty()).count() > 1;
    }

    /** The name of the input in the final query. */
    String alias() {
        return members.size() == 1
                ? host().name()
                : "kerf_" + host().from.span().start();
    }

    /** The name of a column in the final query. */
    String nameOf(Slot slot) {
        if (!slot.schema().visible() && block().joinsNaturally() && !local) {
            return unmatched("kerf_h" + slot.position());
        }
        return isShared(slot.name(), members)
                ? "kerf_" + members.indexOf(slot.leaf()) + "_" + slot.position()
                : slot.name();
    }

    /** A name for a column that a NATURAL join must not find in another input. */
    String unmatched(String name) {
        return block().joinsNaturally() ? name + "_" + host().from.span().start() : name;
    }

    /** The same with the name of the input, as SQL. */
    String qualified(Slot slot, Dialect dialect) {
        return dialect.quote(alias()) + "." + dialect.quote(nameOf(slot));
    }

    /** A column on the shards. A table without an alias keeps its name only if the query uses that as a qualifier. */
    String sql(Slot slot, Dialect dialect) {
        // The others may have a system column too, though the query does not name theirs.
        boolean system = !slot.schema().visible() && members.size() > 1 && qualifies(slot.leaf());
        return (system || isShared(slot.name(), members)
                        ? dialect.quote(slot.leaf().name()) + "."
                        : "")
                + dialect.quote(slot.name());
    }

    private boolean qualifies(Leaf table) {
        return Nodes.within(block().whole(), Expr.Column.class).stream()
                .anyMatch(column -> column.table() != null
                        && table.isCalled(column.table().last().name()));
    }

    String tables() {
        return enclosure != null
                ? enclosure.core().tables()
                : members.stream()
                        .map(leaf -> leaf.table().name().last().name())
                        .collect(Collectors.joining(" + "));
    }
}
