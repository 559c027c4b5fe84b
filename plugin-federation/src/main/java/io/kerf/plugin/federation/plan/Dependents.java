package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Select;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A database lets a select use any column of a table whose primary key it groups by. Gathered rows have no key, so such a
 * column is grouped by too, or else taken through an aggregate.
 */
final class Dependents {
    private static final Pattern UNGROUPABLE =
            Pattern.compile("(json|jsonpath|xml|point|line|lseg|box|path|polygon|circle)(\\[])?");

    private final Outline outline;
    private final Dialect dialect;
    private final Block block;
    private final List<BoundQuery.Output> outputs;
    private final Set<Slot> grouped;

    private Dependents(Outline outline, Block block, Select.GroupBy groupBy) {
        this.outline = outline;
        this.dialect = outline.dialect;
        this.block = block;
        this.outputs = outline.query.outputs(block.select).orElse(List.of());
        this.grouped = GroupingSets.common(outline.query, groupBy, this::slotOf);
    }

    /** A subquery can have a whole row only if that is grouped by, which its columns may not allow. */
    static void check(Outline outline, Cluster cluster) throws Declined {
        Block block = cluster.block();
        Select.GroupBy groupBy = block.select.groupBy();
        if (groupBy == null || outline.dialect != Dialect.POSTGRESQL) {
            return;
        }
        Dependents own = new Dependents(outline, block, groupBy);
        for (Slot slot : cluster.needed) {
            if (own.isUngroupable(slot)
                    && own.used().stream().anyMatch(name -> own.isRowInSubquery(name, slot.leaf()))) {
                throw new Declined(
                                "the whole row of " + slot.leaf().name() + " in a subquery of a grouped query",
                                "gathered rows have no key, and " + slot.name()
                                        + " cannot be grouped by. List the columns")
                        .unlessCopied();
            }
        }
    }

    /** Returns the expressions that are now spelled otherwise. */
    static List<Expr> edit(Outline outline, Cluster cluster, Edits edits) {
        Block block = cluster.block();
        Select.GroupBy groupBy = block.select.groupBy();
        return groupBy == null
                        || (!groupBy.plain() && outline.dialect != Dialect.POSTGRESQL)
                        || outline.dialect == Dialect.H2
                        || block.hidesNames()
                ? List.of()
                : new Dependents(outline, block, groupBy).edit(cluster, groupBy, edits);
    }

    private @Nullable Slot slotOf(Expr key) {
        if (key instanceof Expr.Literal literal
                && outline.query.constant(literal) instanceof Integer position
                && position >= 1
                && position <= outputs.size()) {
            return outline.slotOf(outputs.get(position - 1), block);
        }
        Expr meant = outline.meaning(block, key, false);
        return meant == null ? null : outline.slot(meant);
    }

    /** A sample has no more rows for a key than its table, but MariaDB's history has. */
    private boolean hasKey(Leaf leaf) {
        return dialect == Dialect.POSTGRESQL ? leaf.isKeyOfTable(grouped, true) : leaf.isKey(grouped, true);
    }

    private boolean isUngroupable(@Nullable Slot slot) {
        return slot != null
                && dialect == Dialect.POSTGRESQL
                && hasKey(slot.leaf())
                && UNGROUPABLE.matcher(slot.schema().type()).matches();
    }

    /** The names that are evaluated for a group. */
    private List<Expr> used() {
        return block.evaluated().stream()
                .flatMap(clause -> Nodes.within(clause, Expr.class).stream())
                .filter(expr -> expr instanceof Expr.Column || expr instanceof Expr.Star)
                .filter(name -> outline.callsAround(block, name).noneMatch(outline::isAggregate))
                .toList();
    }

    private List<Expr> edit(Cluster cluster, Select.GroupBy groupBy, Edits edits) {
        List<Expr> used = used();
        List<Slot> inSets = outline.groupSlots(block);
        List<Expr> changed = new ArrayList<>();
        for (Slot slot : cluster.needed) {
            if (grouped.contains(slot) || inSets.contains(slot) || !hasKey(slot.leaf())) {
                continue;
            }
            String sql = cluster.qualified(slot, dialect);
            List<Expr> own = used.stream()
                    .filter(name -> slot.equals(outline.slot(name)))
                    .toList();
            if (isUngroupable(slot)) {
                own.forEach(name -> edits.replace(name.span(), SqlText.of(aggregated(sql, slot))));
                changed.addAll(own);
            } else if (!own.isEmpty() || Uses.wantsWholeRow(outline, slot.leaf())) {
                edits.append(groupBy.span(), SqlText.of(furtherKey(sql)));
            }
        }
        for (Expr name : dialect == Dialect.POSTGRESQL ? used : List.<Expr>of()) {
            if (name instanceof Expr.Star && outline.parent(name) instanceof Select.Item item) {
                spelledOut(item).ifPresent(list -> edits.replace(name.span(), SqlText.of(list)));
            } else if (!(name instanceof Expr.Star && outline.parent(name) instanceof Expr.Row)
                    && cluster.members.stream()
                            .anyMatch(
                                    leaf -> Stars.isRowOf(outline, name, leaf) && hasKey(leaf) && !groupsByRow(leaf))) {
                edits.insert(name.span().start(), SqlText.of(" (pg_catalog.array_agg("));
                edits.append(name.span(), SqlText.of("))[1]"));
                changed.add(name);
            }
        }
        for (Leaf leaf : dialect == Dialect.POSTGRESQL ? cluster.members : List.<Leaf>of()) {
            if (hasKey(leaf) && used.stream().anyMatch(name -> isRowInSubquery(name, leaf))) {
                edits.append(groupBy.span(), SqlText.of(", " + dialect.quote(leaf.name()) + ".*"));
            }
        }
        return changed;
    }

    /**
     * MariaDB knows no such dependence: it takes any column, or under ONLY_FULL_GROUP_BY none. It skips a comment for MySQL 5.7,
     * which a name must not end.
     */
    private String furtherKey(String sql) {
        return dialect == Dialect.MYSQL && !sql.contains("*") ? " /*!50700 , " + sql + " */" : ", " + sql;
    }

    /** The name may mean something nearer, but then grouping by the row does no harm. */
    private boolean isRowInSubquery(Expr name, Leaf leaf) {
        Block around = outline.blockAround(name);
        return around != null
                && around != block
                && leaf.name().equals(Stars.rowName(outline, name))
                && around.leaves.stream().noneMatch(near -> near.name().equals(leaf.name()));
    }

    private boolean groupsByRow(Leaf leaf) {
        return block.groupKeys().stream()
                .map(key -> Objects.requireNonNullElse(outline.meaning(block, key, false), key))
                .flatMap(key -> Nodes.within(key, Expr.class).stream())
                .anyMatch(part -> Stars.isRowOf(outline, part, leaf));
    }

    private static String aggregated(String sql, Slot slot) {
        return " CAST(MIN(CAST(" + sql + " AS text)) AS " + slot.schema().type() + ")";
    }

    /** The columns of a star, if one of them cannot be grouped by. */
    private Optional<String> spelledOut(Select.Item star) {
        List<BoundQuery.Output> own =
                outputs.stream().filter(output -> output.item().equals(star)).toList();
        if (own.stream().noneMatch(output -> isUngroupable(outline.slotOf(output, block)))
                || own.stream().anyMatch(output -> output.name() == null)) {
            return Optional.empty();
        }
        StringJoiner list = new StringJoiner(", ", " ", " ");
        for (BoundQuery.Output output : own) {
            Slot slot = outline.slotOf(output, block);
            String name = Objects.requireNonNull(output.name());
            // A column that USING shares has only its bare name.
            boolean bare = ((Expr.Star) star.expr()).table() == null
                    && own.stream().filter(other -> name.equals(other.name())).count() == 1;
            String sql = (slot == null || bare ? "" : dialect.quote(slot.leaf().name()) + ".") + dialect.quote(name);
            list.add(slot != null && isUngroupable(slot) ? aggregated(sql, slot) + " AS " + dialect.quote(name) : sql);
        }
        return Optional.of(list.toString());
    }
}
