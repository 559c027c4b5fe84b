package io.kerf.plugin.sharding.inline;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Evaluates terms once. It counts each value that it handles, so that no expression takes long or fills the memory. */
final class Evaluator {
    static final int MAX_WORK = 5_000_000;

    private final Object[] variables;
    private final List<Object> parameters = new ArrayList<>(0);
    private long work;

    Evaluator(Object[] variables) {
        this.variables = variables;
    }

    static InlineException tooMuchWork() {
        return new InlineException("the expression takes more than " + MAX_WORK + " steps");
    }

    Object evaluate(Term term) throws InlineException {
        try {
            return value(term);
        } catch (ArithmeticException
                | IllegalArgumentException
                | IndexOutOfBoundsException
                | DateTimeException failure) {
            throw new InlineException(failure.getClass().getSimpleName() + ": " + failure.getMessage());
        }
    }

    private Object value(Term term) throws InlineException {
        Object value =
                switch (term.kind()) {
                    case CONSTANT -> term.value();
                    case VARIABLE -> variables[(Integer) term.value()];
                    case PARAMETER -> parameters.get((Integer) term.value());
                    case OPERATOR -> operator(term);
                    case METHOD -> {
                        List<Object> operands = values(term);
                        yield Methods.call(
                                (String) term.value(), operands.get(0), operands.subList(1, operands.size()));
                    }
                    case FUNCTION -> Functions.call((String) term.value(), values(term));
                    case CLOSURE -> closure(term);
                    case LIST -> values(term);
                    case TEXT -> {
                        StringBuilder text = new StringBuilder();
                        for (Term part : term.operands()) {
                            text.append(Methods.print(value(part)));
                        }
                        yield text.toString();
                    }
                };
        count(value, 0);
        return value;
    }

    private void count(Object value, int depth) throws InlineException {
        work += value instanceof String text
                ? 1 + text.length() / 8
                : value instanceof BigDecimal || value instanceof BigInteger ? 16 : 1;
        if (work > MAX_WORK || depth > Parser.MAX_DEPTH) {
            throw tooMuchWork();
        }
        if (value instanceof List<?> list) {
            for (Object item : list) {
                count(item, depth + 1);
            }
        }
    }

    private List<Object> values(Term term) throws InlineException {
        List<Object> values = new ArrayList<>(term.operands().size());
        for (Term operand : term.operands()) {
            values.add(value(operand));
        }
        return values;
    }

    private List<Object> closure(Term term) throws InlineException {
        if (!(value(term.operand(0)) instanceof List<?> items)) {
            throw new InlineException(term.value() + " takes a list or a range");
        }
        List<Object> results = new ArrayList<>();
        for (Object item : items) {
            parameters.add(item);
            Object result = value(term.operand(1));
            parameters.remove(parameters.size() - 1);
            if (term.value().equals("collect")) {
                results.add(result);
            } else if (isTrue(result)) {
                results.add(item);
            }
        }
        return results;
    }

    private Object operator(Term term) throws InlineException {
        String operator = (String) term.value();
        Object left = value(term.operand(0));
        if (term.operands().size() == 1) {
            return switch (operator) {
                case "!" -> !isTrue(left);
                case "~" -> Arithmetic.apply("^", Arithmetic.number(left), -1);
                default -> Arithmetic.negate(Arithmetic.number(left));
            };
        }
        Term right = term.operand(1);
        return switch (operator) {
            case "?" -> value(isTrue(left) ? right : term.operand(2));
            case "?:" -> isTrue(left) ? left : value(right);
            case "&&" -> isTrue(left) && isTrue(value(right));
            case "||" -> isTrue(left) || isTrue(value(right));
            case "[]" -> index(left, right);
            case "..", "..<" -> {
                List<Object> range = range(left, value(right), operator.equals(".."));
                // One step makes all of these, and a closure may keep them.
                work += 4L * range.size();
                yield range;
            }
            default -> binary(operator, left, value(right));
        };
    }

    private static Object binary(String operator, Object left, Object right) throws InlineException {
        return switch (operator) {
            case "==" -> equal(left, right);
            case "!=" -> !equal(left, right);
            case "<" -> compare(left, right) < 0;
            case "<=" -> compare(left, right) <= 0;
            case ">" -> compare(left, right) > 0;
            case ">=" -> compare(left, right) >= 0;
            default -> {
                if (left instanceof List<?> list && (operator.equals("+") || operator.equals("-"))) {
                    List<?> others = right instanceof List<?> items ? items : List.of(right);
                    Set<?> removed = operator.equals("-") ? new HashSet<>(others) : Set.of();
                    Stream<?> added = operator.equals("+") ? others.stream() : Stream.of();
                    yield Stream.concat(list.stream(), added)
                            .filter(item -> !removed.contains(item))
                            .toList();
                }
                if (operator.equals("+") && (left instanceof String || right instanceof String)) {
                    yield Methods.print(left) + Methods.print(right);
                }
                yield Arithmetic.apply(operator, Arithmetic.number(left), Arithmetic.number(right));
            }
        };
    }

    private Object index(Object self, Term index) throws InlineException {
        if (index.is(Term.Kind.OPERATOR, "..") || index.is(Term.Kind.OPERATOR, "..<")) {
            String text = Methods.text(self);
            int from = position(value(index.operand(0)), text.length());
            int to = position(value(index.operand(1)), text.length());
            int open = index.value().equals("..") ? 0 : 1;
            return from <= to
                    ? text.substring(from, to + 1 - open)
                    : new StringBuilder(text.substring(to + open, from + 1))
                            .reverse()
                            .toString();
        }
        if (self instanceof List<?> list) {
            return list.get(position(value(index), list.size()));
        }
        String text = Methods.text(self);
        return String.valueOf(text.charAt(position(value(index), text.length())));
    }

    private static int position(Object index, int size) throws InlineException {
        int position = Methods.integer(index);
        return position < 0 ? position + size : position;
    }

    private static List<Object> range(Object from, Object to, boolean inclusive) throws InlineException {
        if (from instanceof String first && to instanceof String last) {
            int stem = Names.checked(first).length() - 1;
            if (stem < 0 || last.length() != first.length() || !last.startsWith(first.substring(0, stem))) {
                throw new InlineException("the ends of a range of texts may differ only in their last character");
            }
            return range((int) first.charAt(stem), (int) last.charAt(stem), inclusive).stream()
                    .<Object>map(code -> first.substring(0, stem) + (char) ((Integer) code).intValue())
                    .toList();
        }
        BigInteger first = end(from);
        BigInteger distance = end(to).subtract(first);
        if (distance.abs().compareTo(BigInteger.valueOf(Names.MAX_NAMES)) > 0) {
            throw Names.tooMany();
        }
        return IntStream.range(0, distance.abs().intValue() + (inclusive ? 1 : 0))
                .<Object>mapToObj(
                        i -> Arithmetic.narrowest(first.add(BigInteger.valueOf((long) i * distance.signum()))))
                .toList();
    }

    private static BigInteger end(Object value) throws InlineException {
        Number number = Arithmetic.number(value);
        if (!Arithmetic.isWhole(number)) {
            throw new InlineException("a range takes whole numbers, not " + number);
        }
        return Arithmetic.big(number);
    }

    private static boolean equal(Object left, Object right) throws InlineException {
        boolean numeric = isNumeric(left) && isNumeric(right) && (left instanceof Number || right instanceof Number);
        if (numeric) {
            return compare(left, right) == 0;
        }
        return (left instanceof Character || right instanceof Character)
                ? left.toString().equals(right.toString())
                : left.equals(right);
    }

    /** Groovy compares a text of one character with a number by its code. */
    private static boolean isNumeric(Object value) {
        return value instanceof Number
                || value instanceof Character
                || (value instanceof String text && text.length() == 1);
    }

    private static int compare(Object left, Object right) throws InlineException {
        if (left instanceof String one && right instanceof String other) {
            return one.compareTo(other);
        }
        return Arithmetic.compare(code(left), code(right));
    }

    private static Number code(Object value) throws InlineException {
        return Arithmetic.number(value instanceof String text && text.length() == 1 ? (Object) text.charAt(0) : value);
    }

    private static boolean isTrue(Object value) {
        if (value instanceof Boolean truth) {
            return truth;
        } else if (value instanceof Number number) {
            return number.doubleValue() != 0;
        } else if (value instanceof List<?> list) {
            return !list.isEmpty();
        }
        return !value.equals("");
    }
}
