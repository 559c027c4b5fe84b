package io.kerf.engine.merge;

import io.kerf.api.merge.Cell;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.engine.merge.rows.Conditions;
import io.kerf.engine.merge.rows.Fold;
import io.kerf.engine.merge.rows.Measure;
import io.kerf.engine.merge.rows.Pick;
import io.kerf.engine.merge.rows.Truth;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Plans HAVING for groups that span shards. A condition on group keys and at most one MIN or MAX is decided by the
 * database; Kerf itself compares only exact numbers.
 */
final class HavingPlanner {
    private final Planning planning;
    private final MeasurePlanner measures;

    HavingPlanner(Planning planning, MeasurePlanner measures) {
        this.planning = planning;
        this.measures = measures;
    }

    Measure<Truth> condition(Expr expr) throws SQLException {
        Map<Span, SqlText> aliases = new LinkedHashMap<>();
        List<Expr.Call> aggregates = new ArrayList<>(planning.calls().aggregates(List.of(expr)));
        List<Expr.Column> names = new ArrayList<>(planning.calls().bareColumns(expr));
        names.sort(Comparator.comparingInt(name -> name.span().start()));
        for (Expr.Column name : names) {
            Term item = planning.names().havingAlias(name, planning.groupKeys()).orElse(null);
            if (item != null) {
                checkAlias(name, item, expr);
                aliases.put(
                        name.span(),
                        SqlText.of(" ").append(planning.shard().copyOf(item)).text(" "));
                aggregates.addAll(planning.calls().aggregates(List.of(item.expr())));
            }
        }
        if (!measures.isPicked(aggregates)) {
            return computed(expr);
        }
        planning.shard().copyOf(planning.names().term(expr));
        int negation = planning.shard()
                .hidden(SqlText.of("NOT (")
                        .append(ShardSelect.edited(expr.span(), aliases))
                        .text(")"));
        Pick.Extreme extreme = measures.extreme(aggregates);
        return results -> {
            int at = results.position(negation);
            Fold.Step<ResultSet, Truth> read =
                    row -> row.getBoolean(at) ? Truth.FALSE : row.wasNull() ? Truth.UNKNOWN : Truth.TRUE;
            return new Pick<>(read, Truth.UNKNOWN, extreme, results);
        };
    }

    /** An alias is replaced by its expression, which must mean the same in that place. */
    private void checkAlias(Expr.Column name, Term item, Expr condition) throws SQLException {
        boolean inSubquery = Calls.find(List.of(condition), Query.class::isInstance, node -> false).stream()
                .anyMatch(subquery -> subquery.span().contains(name.span()));
        boolean rounded = planning.dialect() == Dialect.MYSQL && measures.mayHideDigits(item.expr());
        if (inSubquery || rounded) {
            throw declined();
        }
    }

    private Measure<Truth> computed(Expr expr) throws SQLException {
        if (expr instanceof Expr.And and) {
            return Conditions.all(conditions(and.operands()));
        }
        if (expr instanceof Expr.Or or) {
            return Conditions.any(conditions(or.operands()));
        }
        if (expr instanceof Expr.Compare compare) {
            return compare(compare.operator(), compare.left(), compare.right());
        }
        if (expr instanceof Expr.Between between) {
            Measure<Truth> within = Conditions.all(List.of(
                    compare(Comparison.GREATER_OR_EQUAL, between.value(), between.low()),
                    compare(Comparison.LESS_OR_EQUAL, between.value(), between.high())));
            return between.negated() ? Conditions.not(within) : within;
        }
        if (expr instanceof Expr.In in) {
            List<Measure<Truth>> options = new ArrayList<>();
            for (Expr option : in.list()) {
                options.add(compare(Comparison.EQUAL, in.value(), option));
            }
            return in.negated() ? Conditions.not(Conditions.any(options)) : Conditions.any(options);
        }
        if (expr instanceof Expr.Operation operation && operation.operands().size() == 1) {
            Expr operand = operation.operands().get(0);
            return switch (operation.operator()) {
                case "NOT" -> Conditions.not(condition(operand));
                case "IS NULL" -> Conditions.isNull(measures.cell(term(operand)));
                case "IS NOT NULL" -> Conditions.not(Conditions.isNull(measures.cell(term(operand))));
                default -> throw declined();
            };
        }
        throw declined();
    }

    private List<Measure<Truth>> conditions(List<Expr> operands) throws SQLException {
        List<Measure<Truth>> conditions = new ArrayList<>();
        for (Expr operand : operands) {
            conditions.add(condition(operand));
        }
        return conditions;
    }

    private Measure<Truth> compare(Comparison operator, Expr left, Expr right) throws SQLException {
        return Conditions.compare(operator, number(left), number(right));
    }

    private Measure<Cell> number(Expr expr) throws SQLException {
        Kind kind = planning.typing().kind(expr);
        Operand operand = planning.query().operand(expr).orElse(null);
        if (operand != null && (kind.isNumber() || kind.isOpen())) {
            return Conditions.operand(operand, planning.dialect());
        }
        Term term = term(expr);
        // MySQL and MariaDB differ on whether the digits of an average that they do not show take part.
        if (planning.typing().kind(term) != Kind.EXACT
                || (planning.dialect() == Dialect.MYSQL && measures.mayHideDigits(term.expr()))) {
            throw declined();
        }
        return Conditions.exact(measures.cell(term));
    }

    private Term term(Expr expr) throws SQLException {
        if (expr instanceof Expr.Column name) {
            return planning.names()
                    .havingAlias(name, planning.groupKeys())
                    .orElse(planning.names().term(expr));
        }
        for (Expr.Column name : planning.calls().bareColumns(expr)) {
            if (planning.names().havingAlias(name, planning.groupKeys()).isPresent()) {
                throw declined();
            }
        }
        return planning.names().selected(expr, "HAVING");
    }

    private static Declined declined() {
        return new Declined(
                "this HAVING",
                "across shards Kerf only compares counts and exact sums with numbers; group by the sharding key");
    }
}
