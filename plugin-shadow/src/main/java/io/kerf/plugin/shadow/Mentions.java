package io.kerf.plugin.shadow;

import io.kerf.api.bind.BoundStatement;
import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The values that a statement compares a marker with, or gives it, wherever that is. They raise doubt, and prove nothing. */
final class Mentions {
    /** @param exact whether the column itself would have the value, so that an unknown one could be the marker */
    private record Mention(Operand value, boolean exact) {}

    private final Marker marker;
    private final BoundStatement statement;
    private final List<Mention> mentions = new ArrayList<>();
    private final List<Mention> assigned = new ArrayList<>();

    Mentions(Marker marker, BoundStatement statement) {
        this.marker = marker;
        this.statement = statement;
        for (Node node : statement.syntax().descendants()) {
            if (node instanceof Select select) {
                predicate(select.where());
                predicate(select.having());
            } else if (node instanceof From.Join join) {
                predicate(join.on());
            } else if (node instanceof Dml.Delete delete) {
                predicate(delete.where());
            } else if (node instanceof Dml.Update update) {
                predicate(update.where());
            } else if (node instanceof Dml.Assignment assignment
                    && assignment.columns().stream().anyMatch(this::isMarker)) {
                statement.operand(assignment.value()).ifPresent(value -> assigned.add(new Mention(value, false)));
            }
        }
    }

    /** Under NOT, what rules the marker out asks for it. */
    private void negated(Expr expr) {
        if (expr instanceof Expr.And || expr instanceof Expr.Or) {
            expr.children().forEach(part -> negated((Expr) part));
        } else if (isNot(expr)) {
            predicate((Expr) expr.children().get(0));
        } else if (expr instanceof Expr.Compare compare && compare.operator() == Comparison.NOT_EQUAL) {
            predicate(new Expr.Compare(compare.span(), Comparison.EQUAL, compare.left(), compare.right()));
        } else if (expr instanceof Expr.In in && in.negated()) {
            equality(in.value(), in.list());
        } else if (isMarker(expr)) {
            mentions.add(new Mention(execution -> false, true));
        }
    }

    private static boolean isNot(@Nullable Expr expr) {
        return expr instanceof Expr.Operation operation
                && (operation.operator().equals("NOT") || operation.operator().equals("!"));
    }

    private void predicate(@Nullable Expr expr) {
        if (expr != null && isNot(expr)) {
            negated((Expr) expr.children().get(0));
        } else if (expr instanceof Expr.And || expr instanceof Expr.Or) {
            expr.children().forEach(part -> predicate((Expr) part));
        } else if (expr instanceof Expr.Compare compare) {
            if (isEquality(compare.operator())) {
                equality(compare.left(), List.of(compare.right()));
                equality(compare.right(), List.of(compare.left()));
            }
        } else if (expr instanceof Expr.In in && !in.negated()) {
            equality(in.value(), in.list());
        } else if (expr instanceof Expr.InQuery in && !in.negated()) {
            equality(in.value(), List.of(new Expr.Subquery(in.query().span(), in.query())));
        } else if (expr instanceof Expr.Quantified any && isEquality(any.operator())) {
            equality(any.value(), any.source() instanceof Expr.Array array ? array.values() : List.of(any.source()));
        } else if (expr != null && isMarker(expr)) {
            mentions.add(new Mention(execution -> true, true));
        } else if (expr != null && !excludes(expr) && hasMarker(expr)) {
            near(expr);
        }
    }

    private static boolean isEquality(Comparison operator) {
        return operator == Comparison.EQUAL || operator == Comparison.NULL_SAFE_EQUAL;
    }

    /** What rules the marker out, as real traffic may well do. */
    private static boolean excludes(Expr expr) {
        return expr instanceof Expr.In
                || expr instanceof Expr.InQuery
                || expr instanceof Expr.Quantified
                || (expr instanceof Expr.Between between && between.negated())
                || (expr instanceof Expr.Operation operation
                        && operation.operator().matches("NOT\\b.*|!.*|IS DISTINCT FROM|IS NOT (?!DISTINCT).*|EXISTS"));
    }

    private void equality(Expr subject, List<Expr> values) {
        for (Expr value : values) {
            if (subject instanceof Expr.Row left
                    && value instanceof Expr.Row right
                    && left.isSpelledOut()
                    && right.isSpelledOut()
                    && left.values().size() == right.values().size()) {
                for (int i = 0; i < left.values().size(); i++) {
                    equality(left.values().get(i), List.of(right.values().get(i)));
                }
            } else if (isMarker(subject)) {
                // A join names no value.
                if (value instanceof Expr.Subquery
                        || ownNodes(value).stream().noneMatch(Expr.Column.class::isInstance)) {
                    mentions.add(new Mention(statement.operand(value).orElse(execution -> Operand.UNKNOWN), true));
                }
            } else if (hasMarker(subject)) {
                near(value);
            }
        }
    }

    /** Takes the values at the top of an expression. */
    private void near(Expr expr) {
        Optional<Operand> whole = statement.operand(expr);
        whole.ifPresent(value -> mentions.add(new Mention(value, false)));
        if (expr instanceof Expr.Operation operation && operation.operator().matches("IS (TRUE|FALSE)")) {
            boolean truth = operation.operator().equals("IS TRUE");
            mentions.add(new Mention(execution -> truth, false));
        }
        for (Node child : whole.isPresent() ? List.<Node>of() : expr.children()) {
            if (child instanceof Expr part
                    && !(expr instanceof Expr.Operation sum && sum.operator().matches("[-+*/%]"))) {
                statement.operand(part).ifPresent(value -> mentions.add(new Mention(value, false)));
            }
        }
    }

    private boolean isMarker(Node node) {
        return marker.is(node, statement);
    }

    private boolean hasMarker(Expr expr) {
        return ownNodes(expr).stream().anyMatch(this::isMarker);
    }

    /** Without those of subqueries, whose predicates are read by themselves. */
    private static List<Node> ownNodes(Expr expr) {
        List<Node> nodes = new ArrayList<>(List.of(expr));
        for (int i = 0; i < nodes.size(); i++) {
            nodes.get(i).children().stream()
                    .filter(child -> !(child instanceof Query))
                    .forEach(nodes::add);
        }
        return nodes;
    }

    boolean raiseDoubt(Execution execution) throws SQLException {
        return mayMark(mentions, execution) || assignMarker(execution);
    }

    /** Whether the statement would make a real row a marked one. */
    boolean assignMarker(Execution execution) throws SQLException {
        return mayMark(assigned, execution);
    }

    private boolean mayMark(List<Mention> some, Execution execution) throws SQLException {
        for (Mention mention : some) {
            Object value = mention.value.value(execution);
            for (Object each : elements(value instanceof java.sql.Array array ? array.getArray() : value)) {
                Side side = marker.of(each);
                if (side == Side.SHADOW || (side == Side.DOUBT && mention.exact)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static List<@Nullable Object> elements(@Nullable Object value) {
        List<@Nullable Object> all = new ArrayList<>();
        if (value == null || !value.getClass().isArray() || value instanceof byte[]) {
            all.add(value);
        } else {
            for (int i = 0; i < java.lang.reflect.Array.getLength(value); i++) {
                all.add(java.lang.reflect.Array.get(value, i));
            }
        }
        return all;
    }
}
