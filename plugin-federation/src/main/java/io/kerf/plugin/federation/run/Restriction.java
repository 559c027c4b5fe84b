package io.kerf.plugin.federation.run;

import io.kerf.api.place.Condition;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What some keys tell of the rows that matter in a link's target.
 *
 * @param tests what may follow the target in SQL; a row has to pass one of them
 * @param condition the same for a router, to which the values look like literals
 * @param listed how many values it lists; -1 for bounds
 */
record Restriction(List<String> tests, Condition condition, int listed) {
    private static final int LONGEST_TEXT_LIST = 500;
    private static final int MOST_BOUNDS = 32;
    /** More than this many hardly ever leave out a shard. */
    private static final int MOST_PRUNED = 1000;
    /** More than a sum of floating-point numbers varies with their order, as a part of it. */
    private static final BigDecimal FLOAT_SLACK = new BigDecimal("0.000001");

    private static final Map<String, Integer> H2_INTEGERS =
            Map.of("tinyint", 8, "smallint", 16, "integer", 32, "bigint", 64);
    private static final Pattern SHORT_INTEGER = Pattern.compile("-?[0-9]{1,15}");
    private static final Pattern DATE = Pattern.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}( [0-9:.]+)?");

    /** Empty if the keys tell nothing that can be sent. */
    static Optional<Restriction> of(Dialect dialect, Keys keys, Input.Link link) {
        if (link.seesNulls() && keys.nulls()) {
            return Optional.empty();
        }
        Optional<Restriction> found = new Maker(dialect, keys, link).make();
        if (link.seesNulls() && link.target().schema().nullable()) {
            found = found.map(own -> new Restriction(
                    Stream.concat(own.tests.stream(), Stream.of("IS NULL")).toList(), Condition.ALWAYS, own.listed));
        }
        // An expression stands in the statement once.
        return found.filter(own -> !link.target().isExpression() || own.tests.size() <= 1);
    }

    static String symbol(Comparison operator) {
        return switch (operator) {
            case LESS -> "<";
            case LESS_OR_EQUAL -> "<=";
            case GREATER -> ">";
            case GREATER_OR_EQUAL -> ">=";
            default -> "IN";
        };
    }

    String predicate(String column) {
        return tests.isEmpty()
                ? "1 = 0"
                : tests.stream().map(test -> column + " " + test).collect(Collectors.joining(" OR ", "(", ")"));
    }

    private record Maker(Dialect dialect, Keys keys, Input.Link link) {

        Optional<Restriction> make() {
            ColumnSchema target = link.target().schema();
            if (keys.values().isEmpty()) {
                return Optional.of(listed(List.of(), link.operator()));
            }
            if (keys.family().isNumber()) {
                return target.family().isNumber() ? numbers() : Optional.empty();
            }
            if (keys.family() == TypeFamily.DATETIME && target.family() == TypeFamily.DATE) {
                return days();
            }
            if (keys.family() == TypeFamily.TEXT && target.family() == TypeFamily.INTEGER) {
                return spelledIntegers();
            }
            boolean alike = keys.family() == target.family()
                    ? dialect != Dialect.MYSQL
                            || link.origin() instanceof Input.Lent
                            || collation(target).equals(collation(keys.carrier().column()))
                    : keys.family() == TypeFamily.DATE && target.family() == TypeFamily.DATETIME;
            return alike ? ifFew(keys.values(), link.operator()) : Optional.empty();
        }

        /** MySQL reads a text as a number to compare it with one. A double holds so many digits exactly. */
        private Optional<Restriction> spelledIntegers() {
            boolean plain = dialect == Dialect.MYSQL
                    && !keys.carrier().select("").contains("BINARY")
                    && keys.values().stream()
                            .allMatch(value -> SHORT_INTEGER.matcher(value).matches());
            return plain
                    ? new Maker(
                                    dialect,
                                    new Keys(Carrier.of(dialect, link.target().schema()), keys.values(), keys.nulls()),
                                    link)
                            .numbers()
                    : Optional.empty();
        }

        private static String collation(ColumnSchema column) {
            return column.collation() == null ? "" : column.collation().name();
        }

        private Optional<Restriction> numbers() {
            List<BigDecimal> numbers =
                    keys.values().stream().map(BigDecimal::new).toList();
            boolean exact = keys.family() == TypeFamily.INTEGER
                    || (keys.family() == TypeFamily.DECIMAL && !link.origin().rounded());
            if (exact && link.operator() == Comparison.EQUAL) {
                return Optional.of(listed(
                        numbers.stream()
                                .filter(this::fits)
                                .map(BigDecimal::toPlainString)
                                .toList(),
                        Comparison.EQUAL));
            }
            BigDecimal low = Collections.min(numbers);
            BigDecimal high = Collections.max(numbers);
            if (!exact) {
                low = low.subtract(slack(low)).setScale(12, RoundingMode.FLOOR).stripTrailingZeros();
                high = high.add(slack(high)).setScale(12, RoundingMode.CEILING).stripTrailingZeros();
            }
            if (!fits(low) || !fits(high)) {
                return Optional.empty();
            }
            String from = low.toPlainString();
            String to = high.toPlainString();
            if (link.operator() != Comparison.EQUAL) {
                return Optional.of(listed(List.of(isAbove(link.operator()) ? from : to), link.operator()));
            }
            return Optional.of(new Restriction(
                    List.of("BETWEEN " + from + " AND " + to),
                    new Condition.All(List.of(
                            condition(List.of(from), Comparison.GREATER), condition(List.of(to), Comparison.LESS))),
                    -1));
        }

        private BigDecimal slack(BigDecimal number) {
            return keys.family() == TypeFamily.FLOAT
                    ? number.abs().add(BigDecimal.ONE).multiply(FLOAT_SLACK)
                    : number.ulp();
        }

        /** H2 converts a key to an indexed column's type, and fails if it is too large. No row can equal such a key. */
        private boolean fits(BigDecimal number) {
            Integer bits = dialect == Dialect.H2
                    ? H2_INTEGERS.get(link.target().schema().type().toLowerCase(Locale.ROOT))
                    : null;
            return bits == null
                    || number.setScale(0, RoundingMode.UP).toBigInteger().bitLength() < bits;
        }

        /** As a date's literal a time would be cut to its day, which then has to count too. */
        private Optional<Restriction> days() {
            if (!keys.values().stream().allMatch(value -> DATE.matcher(value).matches())) {
                return Optional.empty();
            }
            Comparison operator = link.operator() == Comparison.LESS ? Comparison.LESS_OR_EQUAL : link.operator();
            return ifFew(
                    keys.values().stream()
                            .map(value -> value.substring(0, 10))
                            .distinct()
                            .toList(),
                    operator);
        }

        /** Each value is a bound of its own, since only the database knows which is the widest. */
        private Optional<Restriction> ifFew(List<String> values, Comparison operator) {
            return operator == Comparison.EQUAL || values.size() <= MOST_BOUNDS
                    ? Optional.of(listed(values, operator))
                    : Optional.empty();
        }

        private Restriction listed(List<String> values, Comparison operator) {
            // MariaDB turns a longer list into a subquery, which compares by the collation of the literals.
            boolean texts = dialect == Dialect.MYSQL && keys.family() == TypeFamily.TEXT;
            int step = operator != Comparison.EQUAL ? 1 : texts ? LONGEST_TEXT_LIST : Probe.MOST_KEYS;
            List<String> tests = new ArrayList<>();
            for (int i = 0; i < values.size(); i += step) {
                tests.add(values.subList(i, Math.min(values.size(), i + step)).stream()
                        .map(value -> keys.family().isNumber()
                                ? value
                                : keys.carrier().literal(value))
                        .collect(Collectors.joining(", ", symbol(operator) + " (", ")")));
            }
            return new Restriction(
                    tests, condition(values, operator), operator == Comparison.EQUAL ? values.size() : -1);
        }

        private Condition condition(List<String> values, Comparison operator) {
            String column = link.target().shardingColumn();
            boolean plain =
                    switch (keys.family()) {
                        case INTEGER, DECIMAL, FLOAT, DATE, DATETIME, UUID -> true;
                        case TEXT -> !keys.carrier().select("").contains("BINARY");
                        default -> false;
                    };
            if (column == null || !plain || values.size() > MOST_PRUNED) {
                return Condition.ALWAYS;
            }
            List<Operand> operands = values.stream().map(this::operand).toList();
            if (operator == Comparison.EQUAL) {
                return new Condition.Equals(column, operands);
            }
            return new Condition.Any(operands.stream()
                    .<Condition>map(bound -> isAbove(operator)
                            ? new Condition.Above(column, bound, true)
                            : new Condition.Below(column, bound, true))
                    .toList());
        }

        private static boolean isAbove(Comparison operator) {
            return operator == Comparison.GREATER || operator == Comparison.GREATER_OR_EQUAL;
        }

        private Operand operand(String text) {
            Object value = keys.family().isNumber() ? number(text) : text;
            return execution -> value;
        }

        private static Object number(String digits) {
            if (digits.contains(".")) {
                return new BigDecimal(digits);
            }
            BigInteger whole = new BigInteger(digits);
            if (whole.bitLength() < Integer.SIZE) {
                return whole.intValue();
            }
            return whole.bitLength() < Long.SIZE ? (Object) whole.longValue() : whole;
        }
    }
}
