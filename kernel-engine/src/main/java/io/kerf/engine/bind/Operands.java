package io.kerf.engine.bind;

import io.kerf.api.run.Operand;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns expressions into operands. It follows only what every dialect computes alike, without rounding; any other value
 * is unknown.
 */
final class Operands {
    private static final Pattern INTEGER_TYPE =
            Pattern.compile("(SMALL|BIG)?INT|INTEGER|INT[248]|SIGNED( INT(EGER)?)?");
    private static final Pattern WHOLE_NUMBER = Pattern.compile("-?[0-9]{1,18}");
    private static final Pattern UUID_TEXT = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private final Dialect dialect;

    Operands(Dialect dialect) {
        this.dialect = dialect;
    }

    /** Null if the expression is not built of literals and parameters in a way that is followed. */
    @Nullable
    Operand of(Expr expr) {
        if (expr instanceof Expr.Parameter parameter) {
            int index = parameter.index();
            return run -> run.parameter(index);
        }
        if (expr instanceof Expr.Literal literal) {
            int slot = literal.slot();
            return run -> run.literal(slot);
        }
        if (expr instanceof Expr.Keyword keyword) {
            return switch (keyword.word()) {
                case NULL -> run -> null;
                case TRUE -> run -> true;
                case FALSE -> run -> false;
                case DEFAULT -> null;
            };
        }
        if (expr instanceof Expr.Cast cast) {
            return cast(cast);
        }
        return expr instanceof Expr.Operation operation ? arithmetic(operation) : null;
    }

    private @Nullable Operand cast(Expr.Cast cast) {
        Operand inner = of(cast.value());
        String type = cast.type().name();
        if (inner == null || cast.type().sized()) {
            return null;
        }
        if (INTEGER_TYPE.matcher(type).matches()) {
            return map(
                    inner,
                    value -> value instanceof String text
                                    && WHOLE_NUMBER.matcher(text).matches()
                            ? narrow(Long.parseLong(text))
                            : isWhole(value) ? value : Operand.UNKNOWN);
        }
        return switch (type) {
            case "UNSIGNED" ->
                map(inner, value -> isWhole(value) && ((Number) value).longValue() >= 0 ? value : Operand.UNKNOWN);
            case "TEXT", "VARCHAR", "CHARACTER VARYING" ->
                map(inner, value -> value instanceof String ? value : Operand.UNKNOWN);
            case "UUID" ->
                map(
                        inner,
                        value -> value instanceof UUID
                                        || (value instanceof String text
                                                && UUID_TEXT.matcher(text).matches())
                                ? value
                                : Operand.UNKNOWN);
            case "DATE" -> map(inner, value -> time(value, false));
            case "TIMESTAMP", "DATETIME", "TIMESTAMP WITHOUT TIME ZONE" -> map(inner, value -> time(value, true));
            default -> null;
        };
    }

    private Object time(Object value, boolean withTime) {
        if (!(value instanceof String text)) {
            return Operand.UNKNOWN;
        }
        try {
            if (!withTime) {
                return LocalDate.parse(text);
            }
            LocalDateTime time = LocalDateTime.parse(text.replace(' ', 'T'));
            // MySQL's cast drops or rounds a fraction, and the others keep microseconds.
            ChronoUnit kept = dialect == Dialect.MYSQL ? ChronoUnit.SECONDS : ChronoUnit.MICROS;
            return time.truncatedTo(kept).equals(time) ? time : Operand.UNKNOWN;
        } catch (DateTimeParseException e) {
            return Operand.UNKNOWN;
        }
    }

    private @Nullable Operand arithmetic(Expr.Operation operation) {
        String operator = operation.operator();
        List<Expr> parts = operation.operands();
        Operand result = Set.of("+", "-", "*").contains(operator) && !parts.isEmpty() && parts.size() <= 8
                ? of(parts.get(0))
                : null;
        if (result != null && parts.size() == 1) {
            return map(
                    result,
                    operator.equals("-")
                            ? Operands::negate
                            : value -> value instanceof Number ? value : Operand.UNKNOWN);
        }
        for (int i = 1; result != null && i < parts.size(); i++) {
            Operand left = result;
            Operand right = of(parts.get(i));
            result = right == null ? null : run -> compute(operator, left.value(run), right.value(run));
        }
        return result;
    }

    private static Object negate(Object value) {
        if (value instanceof BigDecimal decimal) {
            return decimal.negate();
        }
        if (value instanceof Double real) {
            return -real;
        }
        if (value instanceof BigInteger big) {
            return big.negate().bitLength() < Long.SIZE ? narrow(big.negate().longValue()) : big.negate();
        }
        return compute("-", 0, value);
    }

    private static Object compute(String operator, @Nullable Object left, @Nullable Object right) {
        if (!(left instanceof Number one && isWhole(one) && right instanceof Number other && isWhole(other))) {
            return Operand.UNKNOWN;
        }
        try {
            return narrow(
                    switch (operator) {
                        case "+" -> Math.addExact(one.longValue(), other.longValue());
                        case "-" -> Math.subtractExact(one.longValue(), other.longValue());
                        default -> Math.multiplyExact(one.longValue(), other.longValue());
                    });
        } catch (ArithmeticException e) {
            return Operand.UNKNOWN;
        }
    }

    private static boolean isWhole(Object value) {
        return value instanceof Integer || value instanceof Long || value instanceof Short || value instanceof Byte;
    }

    /** The type that a literal of this value has. */
    private static Object narrow(long value) {
        if (value == (int) value) {
            return (int) value;
        }
        return value;
    }

    private static Operand map(Operand inner, UnaryOperator<Object> function) {
        return run -> {
            Object value = inner.value(run);
            return value == null ? null : function.apply(value);
        };
    }
}
