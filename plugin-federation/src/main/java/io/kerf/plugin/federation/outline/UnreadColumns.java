package io.kerf.plugin.federation.outline;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.With;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Tells which columns may be missing from the star of a derived table or a CTE, since nothing reads them. */
public final class UnreadColumns {
    private UnreadColumns() {}

    /** For a table of which only the stars of its select want every column. */
    public static Predicate<Slot> of(Outline outline, Block block) {
        if (!isReadByName(outline, block, new HashSet<>())) {
            return slot -> false;
        }
        Set<String> named = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        outline.all(Expr.Column.class).forEach(column -> named.add(column.name().name()));
        outline.all(From.Join.class).forEach(join -> join.using().forEach(name -> named.add(name.name())));
        // A name that comes twice is an error, and has to remain one.
        outline.all(Select.Item.class).stream()
                .flatMap(item -> Stream.ofNullable(Labels.of(item, outline.dialect)))
                .forEach(named::add);
        return slot -> !named.contains(slot.name());
    }

    /** Whether nothing counts on the number or the places of a select's columns. */
    private static boolean isReadByName(Outline outline, Block block, Set<Block> seen) {
        List<Expr.Star> stars = stars(block);
        Node home = block.query == null ? null : outline.parent(block.query);
        if (!seen.add(block)
                || block.select.distinct()
                || outline.mayAggregate(block)
                || stars.size() != 1
                || (stars.get(0).table() == null && block.leaves.size() > 1)
                || Stream.concat(block.orderBy().stream().map(SortKey::expr), block.select.distinctOn().stream())
                        .anyMatch(Expr::mayBePosition)) {
            return false;
        }
        if (home instanceof With.Cte cte) {
            return cte.columns().isEmpty()
                    && outline.all(From.Table.class).stream()
                            .filter(table -> outline.leaf(table).scan == null
                                    && table.name()
                                            .last()
                                            .name()
                                            .equalsIgnoreCase(cte.name().name()))
                            .allMatch(table -> readsByName(outline, outline.leaf(table), seen));
        }
        return home instanceof From.Derived derived && readsByName(outline, outline.leaf(derived), seen);
    }

    private static boolean readsByName(Outline outline, Leaf reader, Set<Block> seen) {
        Block block = reader.region.block;
        From.Alias alias = reader.from.alias();
        List<Expr.Star> stars = stars(block);
        if ((alias != null && !alias.columns().isEmpty()) || block.hidesNames() || block.joinsNaturally()) {
            return false;
        }
        for (Expr expr : Nodes.within(block.whole(), Expr.class)) {
            if (expr instanceof Expr.Star star
                    ? star.table() != null
                            && !stars.contains(star)
                            && reader.isCalled(star.table().last().name())
                    : expr instanceof Expr.Column column
                            && outline.slot(column) == null
                            && reader.isCalled((column.table() == null
                                            ? column.name()
                                            : column.table().last())
                                    .name())) {
                return false;
            }
        }
        return stars.stream()
                        .allMatch(star -> star.table() != null
                                && !reader.isCalled(star.table().last().name()))
                || isReadByName(outline, block, seen);
    }

    /** Those that are items of its select list. */
    public static List<Expr.Star> stars(Block block) {
        return block.select.items().stream()
                .flatMap(item -> item.expr() instanceof Expr.Star star ? Stream.of(star) : Stream.empty())
                .toList();
    }
}
