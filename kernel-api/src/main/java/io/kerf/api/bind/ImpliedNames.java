package io.kerf.api.bind;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names that select items without an alias have, by which ORDER BY can refer to them. */
public final class ImpliedNames {
    /** Calls that PostgreSQL's parser turns into calls of another name. */
    private static final Map<String, Set<String>> RENAMED = Map.of("TRIM", Set.of("btrim", "ltrim", "rtrim"));

    /** What PostgreSQL calls constructs that are no calls. */
    private static final Set<String> CONSTRUCTS =
            Set.of("case", "array", "row", "exists", "timezone", "overlaps", "bool", "interval", "?column?");

    private static final Pattern INFIX = Pattern.compile("[-+*/%^<>=~!@#&|?]+|(NOT|IS|I?LIKE|SIMILAR)\\b.*");

    private ImpliedNames() {}

    /** Null if it has none, or none that is sure. */
    public static @Nullable String of(Expr expr, Dialect dialect) {
        if (expr instanceof Expr.Column column) {
            return column.name().name();
        }
        if (dialect != Dialect.POSTGRESQL) {
            return null;
        }
        if (expr instanceof Expr.Call call) {
            return RENAMED.containsKey(call.function())
                    ? null
                    : call.name().last().name();
        }
        Expr named = namesake(expr);
        return named == null ? null : of(named, dialect);
    }

    /** The part of an expression that PostgreSQL names it after; null if there is none. */
    public static @Nullable Expr namesake(Expr expr) {
        if (expr instanceof Expr.Cast cast) {
            return cast.value();
        }
        if (expr instanceof Expr.Collate collate) {
            return collate.value();
        }
        if (!(expr instanceof Expr.Operation operation)) {
            return null;
        }
        List<Expr> operands = operation.operands();
        return switch (operation.operator()) {
            case "CASE" -> operands.size() % 2 == 1 ? operands.get(operands.size() - 1) : null;
            case "CASE OF" -> operands.size() % 2 == 0 ? operands.get(operands.size() - 1) : null;
            case "[]" -> operands.get(0);
            default -> null;
        };
    }

    /** Whether an item for which {@link #of} gives nothing might have this name all the same. */
    public static boolean mayBe(Expr expr, String name, BoundStatement query) {
        if (query.dialect() == Dialect.MYSQL) {
            if (expr instanceof Expr.Call call) {
                return call.function().equals("NAME_CONST");
            }
            return expr instanceof Expr.Literal literal
                    && literal.kind() == Expr.Literal.Kind.STRING
                    && !(query.constant(literal) instanceof String text
                            && !text.strip().equalsIgnoreCase(name));
        }
        if (query.dialect() == Dialect.H2) {
            return false;
        }
        Expr named = namesake(expr);
        boolean anyField = expr.expands() && !(expr instanceof Expr.Star);
        if (anyField || CONSTRUCTS.contains(name) || (named != null && mayBe(named, name, query))) {
            return true;
        }
        if (expr instanceof Expr.Call call) {
            return RENAMED.getOrDefault(call.function(), Set.of()).contains(name);
        }
        if (expr instanceof Expr.Cast cast) {
            return cast.type().name().toLowerCase(Locale.ROOT).contains(name)
                    && cast.type().name().length() - name.length() <= 2;
        }
        // A subquery or a field is named after some word in it.
        boolean borrows = expr instanceof Expr.Subquery
                || (expr instanceof Expr.Operation operation
                        && !operation.operator().startsWith("CASE")
                        && !INFIX.matcher(operation.operator()).matches());
        return borrows && mentions(expr, name, query);
    }

    private static boolean mentions(Expr expr, String name, BoundStatement query) {
        if (expr instanceof Expr.Subquery subquery && subquery.query().body() instanceof Select select) {
            return select.items().stream().anyMatch(item -> item.expr().expands() || contains(item, name, query));
        }
        return expr instanceof Expr.Subquery || contains(expr, name, query);
    }

    private static boolean contains(Node node, String name, BoundStatement query) {
        return Pattern.compile("(?<!\\w)" + Pattern.quote(name) + "(?!\\w)", Pattern.CASE_INSENSITIVE)
                .matcher(query.text(node.span()))
                .find();
    }
}
