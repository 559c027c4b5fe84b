package io.kerf.engine.plan.restate;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** MySQL holds more digits of a quotient than a query shows, and assigns them all to a column or a variable. */
public final class HiddenDigits {
    /** These give a double. */
    public static final String DEVIATIONS = "STD(DEV(_POP|_SAMP)?)?|VAR(IANCE|_POP|_SAMP)";

    private static final Pattern DIVIDES = Pattern.compile("/|AVG|" + DEVIATIONS);

    /** Their result has the digits of an argument. */
    private static final Pattern KEEPS = Pattern.compile("[-+*%]|:=|CASE.*|MOD|ABS|COALESCE|IF(NULL)?|NULLIF|NVL2?"
            + "|LEAST|GREATEST|SUM|MIN|MAX|LAST_VALUE|DECODE(_ORACLE)?");

    private static final Pattern SCALE = Pattern.compile(",\\s*(\\d{1,2})[\\s)]+$");

    private HiddenDigits() {}

    /** Takes any name to have none, unless a derived table within the value divides. */
    public static boolean in(Node value) {
        boolean derived = value.descendants().stream()
                .filter(node -> node instanceof From.Derived || node instanceof With)
                .flatMap(node -> node.descendants().stream())
                .anyMatch(node -> node instanceof Select.Item item && in(item.expr(), column -> false));
        return in(value, column -> derived);
    }

    /** Whether an aggregate within it takes such digits, which a temporary table of groups rounds for each row. */
    public static boolean areAggregated(Node value) {
        return value.descendants().stream()
                .anyMatch(node -> node.operationName().matches("SUM|AVG|MIN|MAX")
                        && node.children().stream().anyMatch(HiddenDigits::in));
    }

    /** The most decimals of an exact value that does not divide. {@code named} tells those of a column or a star. */
    public static int decimals(Node value, Bound bound, ToIntFunction<Expr> named) {
        if (value instanceof Expr.Column || value instanceof Expr.Star) {
            return named.applyAsInt((Expr) value);
        }
        if (value instanceof Expr.Subquery subquery && subquery.query().body() instanceof Select select) {
            return decimals(select.items().get(0).expr(), bound, named);
        }
        if (value instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.DECIMAL) {
            return bound.text(value.span()).replaceFirst("[^.]*\\.?", "").length();
        }
        if (value instanceof Expr.Cast || value.operationName().matches("ROUND|TRUNCATE")) {
            Matcher scale = SCALE.matcher(bound.text(value.span()));
            return scale.find() ? Math.min(30, Integer.parseInt(scale.group(1))) : 0;
        }
        IntStream parts = value.children().stream().mapToInt(part -> decimals(part, bound, named));
        String kind = value.operationName();
        return !KEEPS.matcher(kind).matches()
                ? 0
                : kind.equals("*") ? parts.sum() : parts.max().orElse(0);
    }

    /** {@code named} tells it of a column. */
    public static boolean in(Node value, Predicate<Expr.Column> named) {
        if (value instanceof Expr.Column column) {
            return named.test(column);
        }
        if (value instanceof Expr.Subquery subquery) {
            return subquery.query().body() instanceof Select select
                    && in(select.items().get(0).expr(), named);
        }
        String kind = value.operationName();
        List<Node> parts = value.children();
        return DIVIDES.matcher(kind).matches()
                || (KEEPS.matcher(kind).matches()
                        && parts.stream().anyMatch(part -> in(part, named))
                        // Beside a text it becomes a text or a double, and these show all that they have.
                        && !(parts.get(kind.equals("NULLIF") ? 0 : parts.size() - 1) instanceof Expr.Literal typing
                                && typing.kind() == Expr.Literal.Kind.STRING));
    }
}
