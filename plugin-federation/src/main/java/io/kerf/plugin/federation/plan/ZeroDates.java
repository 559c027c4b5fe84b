package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Region;
import io.kerf.plugin.federation.outline.Slot;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * In MySQL, IS NULL finds the zero dates of a NOT NULL column, but only in a condition that ends up in WHERE or HAVING.
 * Such a test means something else once it is moved, or its column is gathered.
 */
final class ZeroDates {
    private ZeroDates() {}

    /** The columns that a part of the query tests in this way. */
    static Stream<Expr> testedIn(Outline outline, Node part) {
        return outline.dialect != Dialect.MYSQL
                ? Stream.empty()
                : Nodes.within(part, Expr.class).stream()
                        .filter(expr -> isCondition(outline, expr))
                        .flatMap(expr -> operands(outline, expr).stream())
                        .filter(operand -> schema(outline, operand).anyMatch(ZeroDates::isRequiredDate));
    }

    /**
     * Spells out the tests that stay in the final query, where every plan of one database agrees on their meaning.
     * Returns the columns of the others.
     */
    static Set<ColumnSchema> spellOut(Outline outline, Clusters clusters, Map<Node, SqlText> replacements) {
        Set<ColumnSchema> unsure = new HashSet<>();
        boolean outerJoins =
                outline.all(From.Join.class).stream().anyMatch(join -> join.kind() != From.Join.Kind.INNER);
        for (Expr column : testedIn(outline, outline.query.syntax())
                .filter(column -> !clusters.isAbsorbed(column))
                .toList()) {
            Expr test = (Expr) Objects.requireNonNull(outline.parent(column));
            boolean negated = test instanceof Expr.Operation operation
                    && operation.operator().equals("IS NOT NULL");
            boolean findsNull = !negated;
            for (Node above = outline.parent(test); above instanceof Expr; above = outline.parent(above)) {
                findsNull ^= above instanceof Expr.Operation;
            }
            Block block = Objects.requireNonNull(outline.blockAround(test));
            Region optional = block.regions.stream()
                    .filter(region -> region.parent != null
                            && region.conjuncts.stream().anyMatch(conjunct -> Nodes.holds(conjunct, test)))
                    .findFirst()
                    .orElse(null);
            Slot slot = outline.slot(column);
            boolean derived = slot == null || slot.leaf().scan == null || !isOutermost(outline, block);
            if (findsNull && ((outerJoins && derived) || (optional != null && mayBecomeInner(outline, optional)))) {
                schema(outline, column).forEach(unsure::add);
            } else if (findsNull && optional == null) {
                replacements.put(
                        test,
                        SqlText.of("(")
                                .copy(test.span())
                                .text(negated ? " AND NOT " : " OR ")
                                .append(ShardSelect.enclosed(column))
                                .text(" <=> 0)"));
            }
        }
        return unsure;
    }

    /** A derived table's conditions may be merged into the ON of an outer join. */
    private static boolean isOutermost(Outline outline, Block block) {
        for (Node above = block.select; above != null; above = outline.parent(above)) {
            if (above instanceof From || above instanceof With.Cte) {
                return false;
            }
        }
        return true;
    }

    /** Whether another condition may drop the NULLs that its join adds. */
    private static boolean mayBecomeInner(Outline outline, Region optional) {
        return optional.block.regions.stream()
                .filter(region -> region != optional)
                .flatMap(region -> region.conjuncts.stream())
                .flatMap(conjunct -> Nodes.within(conjunct, Expr.Column.class).stream())
                .map(outline::slot)
                .anyMatch(slot -> slot == null || optional.encloses(slot.leaf().region));
    }

    static boolean areTestedIn(Outline outline, Node part) {
        return testedIn(outline, part).findAny().isPresent();
    }

    static Stream<ColumnSchema> schema(Outline outline, Expr column) {
        return outline.query.column(column).map(BoundColumn::column).stream();
    }

    private static boolean isRequiredDate(ColumnSchema column) {
        return !column.nullable() && (column.family() == TypeFamily.DATE || column.family() == TypeFamily.DATETIME);
    }

    static List<Expr> operands(Outline outline, Expr test) {
        if (test instanceof Expr.Call call && call.function().equals("ISNULL")) {
            return call.arguments();
        }
        boolean negated = outline.parent(test) instanceof Expr.Operation;
        return test instanceof Expr.Operation operation
                        && (operation.operator().equals("IS NULL")
                                || (negated && operation.operator().equals("IS NOT NULL")))
                ? operation.operands()
                : List.of();
    }

    private static boolean isCondition(Outline outline, Expr expr) {
        Node parent = outline.parent(expr);
        if (parent instanceof Expr above) {
            boolean logical = above instanceof Expr.And
                    || above instanceof Expr.Or
                    || (above instanceof Expr.Operation operation
                            && List.of("NOT", "!").contains(operation.operator()));
            return logical && isCondition(outline, above);
        }
        return parent instanceof Select || parent instanceof From.Join;
    }
}
