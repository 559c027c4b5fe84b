package io.kerf.plugin.shadow;

import io.kerf.api.bind.BoundStatement;
import io.kerf.api.bind.TableScan;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One column of one mention of a table, with the algorithms that watch it.
 *
 * @param aliases the names that it may go by in the statement
 * @param family null if the table is not known
 */
record Marker(
        TableScan table,
        String column,
        Set<String> aliases,
        @Nullable TypeFamily family,
        List<Predicate<Object>> tests) {
    static final int MAX_DIGITS = 1_000;

    /** NULL is unmarked. A value counts as what the database makes of it, so that 7, '07' and 7.0 go one way. */
    Side of(@Nullable Object value) {
        if (value == null) {
            return Side.UNMARKED;
        }
        if (!isPlain(value)) {
            return Side.DOUBT;
        }
        if (marks(value)) {
            return Side.SHADOW;
        }
        if (family == null || !(family.isNumber() || family == TypeFamily.BOOLEAN)) {
            return Side.REAL;
        }
        BigDecimal number = value instanceof Long || value instanceof Integer
                ? BigDecimal.valueOf(((Number) value).longValue())
                : asNumber(value);
        if (number == null) {
            return Side.DOUBT;
        }
        boolean truth = number.signum() == 0 || number.compareTo(BigDecimal.ONE) == 0;
        if (marks(number.stripTrailingZeros()) || (truth && marks(number.signum() != 0))) {
            return Side.SHADOW;
        }
        // The column would store it rounded, and later statements would name it so.
        boolean rounds = family == TypeFamily.INTEGER && number.scale() > 0 && number.scale() < MAX_DIGITS;
        return rounds && marks(number.setScale(0, RoundingMode.HALF_UP).stripTrailingZeros()) ? Side.DOUBT : Side.REAL;
    }

    private static boolean isPlain(Object value) {
        return value instanceof Number
                || value instanceof String
                || value instanceof Boolean
                || value instanceof Character
                || value instanceof UUID
                || value instanceof Temporal
                || value instanceof java.util.Date;
    }

    private boolean marks(Object value) {
        for (int i = 0; i < tests.size(); i++) {
            if (tests.get(i).test(value)) {
                return true;
            }
        }
        return false;
    }

    private @Nullable BigDecimal asNumber(Object value) {
        String text = value.toString().strip().toLowerCase(Locale.ROOT);
        if (value instanceof Boolean || family == TypeFamily.BOOLEAN) {
            return switch (text) {
                case "true", "t", "yes", "y", "on" -> BigDecimal.ONE;
                case "false", "f", "no", "n", "off" -> BigDecimal.ZERO;
                default -> number(text);
            };
        }
        return number(text);
    }

    static @Nullable BigDecimal number(String text) {
        try {
            return text.length() > MAX_DIGITS ? null : new BigDecimal(text.strip());
        } catch (NumberFormatException e) {
            return null;
        }
    }

    /** Whether an expression is this column. Where names are not resolved, any column of its name is. */
    boolean is(Node node, BoundStatement statement) {
        if (!(node instanceof Expr.Column named)) {
            return false;
        }
        return statement
                .column(named)
                .map(found -> found.table() == table && found.column().name().equalsIgnoreCase(column))
                .orElseGet(() -> aliases.contains(named.name().name()));
    }

    String describe() {
        return table.name().last().name() + "." + column;
    }
}
