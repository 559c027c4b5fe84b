package io.kerf.engine.plan.restate;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** MySQL holds more digits of a quotient than a query shows, and assigns them all to a column or a variable. */
public final class HiddenDigits {
    /** These give a double. */
    public static final String DEVIATIONS = "STD(DEV(_POP|_SAMP)?)?|VAR(IANCE|_POP|_SAMP)";

    private static final Pattern DIVIDES = Pattern.compile("/|AVG|" + DEVIATIONS);

    /** Their result has the digits of an argument. */
    private static final Pattern KEEPS = Pattern.compile("[-+*%]|:=|CASE.*|MOD|ABS|COALESCE|IF(NULL)?|NULLIF|NVL2?"
            + "|LEAST|GREATEST|SUM|MIN|MAX|LAST_VALUE|DECODE(_ORACLE)?");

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
