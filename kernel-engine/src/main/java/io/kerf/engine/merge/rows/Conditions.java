package io.kerf.engine.merge.rows;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The conditions that Kerf decides on merged groups. */
public final class Conditions {
    private static final Pattern SHORT_NUMBER = Pattern.compile("-?[0-9]{1,9}(\\.[0-9]{1,6})?");

    private Conditions() {}

    public static Measure<Truth> all(List<Measure<Truth>> conditions) {
        return results -> Fold.all(Measure.openAll(conditions, results), Collections::min);
    }

    public static Measure<Truth> any(List<Measure<Truth>> conditions) {
        return results -> Fold.all(Measure.openAll(conditions, results), Collections::max);
    }

    public static Measure<Truth> not(Measure<Truth> condition) {
        return results -> Fold.map(condition.open(results), Truth::not);
    }

    /** By its text, because a driver gives no object for a zero date. */
    public static Measure<Truth> isNull(Measure<Cell> value) {
        return results -> Fold.map(value.open(results), cell -> Truth.of(cell.text() == null));
    }

    /** A value of an exact type. A MySQL driver gives a TINYINT(1) as a Boolean, which its text may not be. */
    public static Measure<Cell> exact(Measure<Cell> value) {
        return results -> Fold.map(value.open(results), cell -> {
            if (cell.value() != null && !(cell.value() instanceof Number)) {
                throw KerfException.declined("comparing a BOOLEAN with an aggregate in HAVING", "cast it to a number");
            }
            return cell;
        });
    }

    /** A literal or a parameter. A Double stands for a value that the database may compare exactly or as a double. */
    public static Measure<Cell> operand(Operand operand, Dialect dialect) {
        return results -> {
            Cell cell = new Cell(number(operand.value(results.execution()), dialect), null);
            return Fold.all(List.<Fold<Cell>>of(), none -> cell);
        };
    }

    private static @Nullable Number number(@Nullable Object value, Dialect dialect) throws KerfException {
        if (value == null || (value instanceof Number && !(value instanceof Float))) {
            return (Number) value;
        }
        // Only a Float that every way of sending it leaves the same.
        if (value instanceof Float real && Double.parseDouble(real.toString()) == real.doubleValue()) {
            return real.doubleValue();
        }
        if (dialect == Dialect.MYSQL
                && value instanceof String text
                && SHORT_NUMBER.matcher(text).matches()) {
            return Double.valueOf(text);
        }
        throw KerfException.declined(
                "comparing an aggregate with this value in HAVING", "bind an integer or a decimal");
    }

    public static Measure<Truth> compare(Comparison operator, Measure<Cell> left, Measure<Cell> right) {
        return results -> Fold.all(
                Measure.openAll(List.of(left, right), results),
                cells -> compare(operator, (Number) cells.get(0).value(), (Number)
                        cells.get(1).value()));
    }

    public static Truth compare(Comparison operator, @Nullable Number left, @Nullable Number right)
            throws KerfException {
        if (left == null || right == null) {
            return operator == Comparison.NULL_SAFE_EQUAL ? Truth.of(left == null && right == null) : Truth.UNKNOWN;
        }
        KeyValue one = new KeyValue();
        KeyValue other = new KeyValue();
        ScalarKeys.Decimal.set(left, one);
        ScalarKeys.Decimal.set(right, other);
        int order = new ScalarKeys.Decimal(0).compare(one, other);
        boolean holds = holds(operator, order);
        if ((left instanceof Double || right instanceof Double)
                && left.doubleValue() == right.doubleValue()
                && holds != holds(operator, 0)) {
            throw KerfException.declined(
                    "comparing an aggregate with a double in HAVING", "they are equal only as doubles; bind a decimal");
        }
        return Truth.of(holds);
    }

    private static boolean holds(Comparison operator, int order) {
        return switch (operator) {
            case EQUAL, NULL_SAFE_EQUAL -> order == 0;
            case NOT_EQUAL -> order != 0;
            case LESS -> order < 0;
            case LESS_OR_EQUAL -> order <= 0;
            case GREATER -> order > 0;
            case GREATER_OR_EQUAL -> order >= 0;
        };
    }
}
