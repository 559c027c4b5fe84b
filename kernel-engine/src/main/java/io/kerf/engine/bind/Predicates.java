package io.kerf.engine.bind;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.place.Condition;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads facts off a predicate whose columns are resolved. What it does not understand says nothing. */
final class Predicates {
    /** Types whose equal values are the same value to a router. */
    private static final Set<TypeFamily> JOINABLE = EnumSet.of(
            TypeFamily.INTEGER,
            TypeFamily.DECIMAL,
            TypeFamily.TEXT,
            TypeFamily.BINARY,
            TypeFamily.UUID,
            TypeFamily.DATE,
            TypeFamily.DATETIME,
            TypeFamily.INSTANT,
            TypeFamily.BOOLEAN);

    private final IdentityHashMap<Expr, Field> columns;
    private final Operands operands;

    Predicates(IdentityHashMap<Expr, Field> columns, Operands operands) {
        this.columns = columns;
        this.operands = operands;
    }

    Fact read(@Nullable Expr predicate) {
        if (predicate instanceof Expr.And and) {
            return new Fact.All(and.operands().stream().map(this::read).toList());
        }
        if (predicate instanceof Expr.Or or) {
            return new Fact.Any(or.operands().stream().map(this::read).toList());
        }
        if (predicate instanceof Expr.Compare compare) {
            return compare(compare.operator(), compare.left(), compare.right());
        }
        if (predicate instanceof Expr.Between between && !between.negated()) {
            return between(between);
        }
        if (predicate instanceof Expr.In in && !in.negated()) {
            return in(in.value(), in.list());
        }
        if (predicate instanceof Expr.Quantified any
                && any.operator() == Comparison.EQUAL
                && !any.all()
                && any.source() instanceof Expr.Array array) {
            return in(any.value(), array.values());
        }
        return Fact.TRUE;
    }

    Fact equal(@Nullable Field left, @Nullable Field right) {
        BoundColumn one = left == null ? null : left.row();
        BoundColumn other = right == null ? null : right.row();
        if (one == null || other == null) {
            return Fact.TRUE;
        }
        boolean alike = one.column().family() == other.column().family()
                && Objects.equals(one.column().collation(), other.column().collation());
        return alike && JOINABLE.contains(one.column().family()) ? new Fact.Equal(one, other) : Fact.TRUE;
    }

    private Fact compare(Comparison operator, Expr left, Expr right) {
        if (left instanceof Expr.Row one && right instanceof Expr.Row other) {
            if (operator != Comparison.EQUAL
                    || one.values().size() != other.values().size()
                    || !(one.isSpelledOut() && other.isSpelledOut())) {
                return Fact.TRUE;
            }
            return new Fact.All(IntStream.range(0, one.values().size())
                    .mapToObj(i -> compare(
                            operator, one.values().get(i), other.values().get(i)))
                    .toList());
        }
        if (column(right) != null) {
            if (column(left) == null) {
                return compare(operator.swapped(), right, left);
            }
            return operator == Comparison.EQUAL ? equal(columns.get(left), columns.get(right)) : Fact.TRUE;
        }
        BoundColumn column = column(left);
        Operand value = operands.of(right);
        if (column == null || value == null) {
            return Fact.TRUE;
        }
        return switch (operator) {
            case EQUAL -> new Fact.Test(column, name -> new Condition.Equals(name, List.of(value)));
            case NULL_SAFE_EQUAL -> {
                Operand unlessNull = run -> Objects.requireNonNullElse(value.value(run), Operand.UNKNOWN);
                yield new Fact.Test(column, name -> new Condition.Equals(name, List.of(unlessNull)));
            }
            case GREATER, GREATER_OR_EQUAL ->
                new Fact.Test(column, name -> new Condition.Above(name, value, operator != Comparison.GREATER));
            case LESS, LESS_OR_EQUAL ->
                new Fact.Test(column, name -> new Condition.Below(name, value, operator != Comparison.LESS));
            case NOT_EQUAL -> Fact.TRUE;
        };
    }

    private Fact between(Expr.Between between) {
        // MySQL compares all three as one type, so a bound of unknown type changes what the other means.
        if (operands.of(between.low()) == null || operands.of(between.high()) == null) {
            return Fact.TRUE;
        }
        return new Fact.All(List.of(
                compare(Comparison.GREATER_OR_EQUAL, between.value(), between.low()),
                compare(Comparison.LESS_OR_EQUAL, between.value(), between.high())));
    }

    private Fact in(Expr value, List<Expr> list) {
        BoundColumn column = column(value);
        if (column != null) {
            List<Operand> values = new ArrayList<>(list.size());
            for (Expr item : list) {
                Operand operand = operands.of(item);
                if (operand == null) {
                    return Fact.TRUE;
                }
                values.add(operand);
            }
            return new Fact.Test(column, name -> new Condition.Equals(name, values));
        }
        return list.isEmpty()
                ? Fact.TRUE
                : new Fact.Any(list.stream()
                        .map(item -> compare(Comparison.EQUAL, value, item))
                        .toList());
    }

    private @Nullable BoundColumn column(Expr expr) {
        Field field = columns.get(expr);
        return field == null ? null : field.row();
    }
}
