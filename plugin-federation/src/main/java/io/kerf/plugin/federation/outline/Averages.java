package io.kerf.plugin.federation.outline;

import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import java.util.Optional;
import java.util.Set;

/** Tells where MySQL's AVG is the same as the quotient of a sum and a count. As a double it has more digits. */
public final class Averages {
    /** Not FLOOR and CEILING, which make an integer of an average and a decimal of the wider quotient. */
    private static final Set<String> KEEP_EXACT =
            Set.of("ROUND", "TRUNCATE", "ABS", "COALESCE", "IFNULL", "NULLIF", "COUNT", "SUM", "AVG", "MIN", "MAX");

    /** These see only the digits that a rounded number shows. */
    private static final Set<String> WRITES_TEXT = Set.of("CONCAT", "CONCAT_WS", "FORMAT");

    private Averages() {}

    public static boolean staysExact(Outline outline, Block block, Expr average) {
        return isExactHere(outline, average)
                && block.itemAround(average).stream().allMatch(item -> isExactByAlias(outline, block, item));
    }

    private static boolean isExactByAlias(Outline outline, Block block, Select.Item item) {
        return block.afterItems().stream()
                .flatMap(clause -> Nodes.within(clause, Expr.Column.class).stream())
                .filter(name -> name.table() == null
                        && block.aliased(name.name().name()).contains(item))
                .allMatch(name -> isExactHere(outline, name));
    }

    private static boolean isExactHere(Outline outline, Expr average) {
        Node top = average;
        while (outline.parent(top) instanceof Expr above) {
            if (above instanceof Expr.Compare || above instanceof Expr.Between) {
                if (above.children().stream().anyMatch(side -> isSurelyInexact(outline, side))) {
                    return false;
                }
                break;
            }
            if (above instanceof Expr.Call text
                    && WRITES_TEXT.contains(text.function())
                    && top instanceof Expr.Call number
                    && number.function().equals("ROUND")) {
                break;
            }
            top = above;
        }
        return top.descendants().stream()
                .filter(node -> !Nodes.holds(average, node))
                .noneMatch(node -> mayBeInexact(outline, node));
    }

    private static boolean mayBeInexact(Outline outline, Node node) {
        if (node instanceof Expr.Call call) {
            return !KEEP_EXACT.contains(call.function());
        }
        return node instanceof Expr.Parameter
                || node instanceof Expr.Variable
                || (node instanceof Expr.Column column
                        && family(outline, column).isEmpty())
                || isSurelyInexact(outline, node);
    }

    private static boolean isSurelyInexact(Outline outline, Node node) {
        return (node instanceof Expr.Column column
                        && family(outline, column)
                                .filter(family -> !family.isExactNumber())
                                .isPresent())
                || (node instanceof Expr.Cast cast && cast.type().name().matches("DOUBLE.*|FLOAT|REAL"))
                || (node instanceof Expr.Literal literal
                        && literal.kind() != Expr.Literal.Kind.INTEGER
                        && literal.kind() != Expr.Literal.Kind.DECIMAL);
    }

    private static Optional<TypeFamily> family(Outline outline, Expr.Column column) {
        return outline.query.column(column).map(found -> found.column().family());
    }
}
