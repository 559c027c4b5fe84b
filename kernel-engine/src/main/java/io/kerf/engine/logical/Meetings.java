package io.kerf.engine.logical;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.schema.Collation;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the texts of a MySQL statement that have to agree on one collation. */
final class Meetings {
    /** Their result has the collation on which their texts agree. */
    private static final Pattern PASSING =
            Pattern.compile("CASE|\\|\\||CONCAT(_WS)?|GROUP_CONCAT|COALESCE|IF(NULL)?|NULLIF"
                    + "|NVL|ELT|LEAST|GREATEST|MIN|MAX|LAG|LEAD|(FIRST|LAST|NTH)_VALUE|[LR]?TRIM|[LR]PAD|LEFT|RIGHT|MID|SUBSTR.*"
                    + "|LOWER|UPPER|[LU]CASE|(REGEXP_)?REPLACE|INSERT|REPEAT|REVERSE");
    /** Their result owes nothing to the collation of their arguments. */
    private static final Pattern INERT = Pattern.compile(
            "[-+*/%]|DIV|MOD|NOT|EXISTS|IS .*|INTERVAL|COUNT|SUM|AVG|ROUND"
                    + "|(NOT )?(LIKE|RLIKE|REGEXP)|\\w*LENGTH|LOCATE|INSTR|FIELD|FIND_IN_SET|STRCMP|HEX|MD5|SHA\\d?|\\w*DATE\\w*|\\w*TIME\\w*");
    /** Their literals are names, paths or a part of the syntax. */
    private static final Pattern NO_VALUES =
            Pattern.compile("GROUP_CONCAT|MATCH|NAME_CONST|JSON_TABLE|JSON_VALUE|->>?");

    /**
     * Literals, columns of tables, and whatever else may be a text.
     *
     * @param shown whether they make up an item of a select list
     */
    record Meeting(Set<Expr> parts, boolean shown) {}

    final List<Meeting> all = new ArrayList<>();
    private final Bound bound;
    /** The columns that are being followed to their items. A recursive CTE leads back to one. */
    private final Set<Node> open = new LinkedHashSet<>();

    Meetings(Bound bound) throws SQLException {
        this.bound = bound;
        for (Node node : bound.all(Node.class)) {
            if (node instanceof QueryBody.SetOperation operation) {
                int width = selects(operation).stream()
                        .mapToInt(select -> select.items().size())
                        .max()
                        .orElse(0);
                for (int i = 0; i < width; i++) {
                    meet(items(operation, i), true);
                }
            } else if (!(node instanceof Expr)) {
                for (Node child : node.children()) {
                    if (child instanceof Expr) {
                        meet(List.of(child), node instanceof Select.Item);
                    }
                }
            }
        }
    }

    /** Null unless it is a table's column of texts. */
    static @Nullable Collation collation(Bound bound, Expr part) {
        return bound.column(part)
                .map(BoundColumn::column)
                .map(column -> column.collation())
                .orElse(null);
    }

    private Set<Expr> meet(List<? extends Node> values, boolean shown) throws SQLException {
        Set<Expr> parts = new LinkedHashSet<>();
        for (Node value : values) {
            collect(value, parts);
        }
        all.add(new Meeting(parts, shown));
        return parts;
    }

    private void collect(Node node, Set<Expr> parts) throws SQLException {
        String kind = node.operationName();
        List<Node> inner = new ArrayList<>(node.children());
        inner.removeIf(part -> !(part instanceof Expr)
                || (part instanceof Expr.Literal
                        && (node instanceof Expr.Cast || NO_VALUES.matcher(kind).matches())));
        if (node instanceof Expr.Literal literal) {
            parts.addAll(bound.text(literal.span()).startsWith("'") ? List.of(literal) : List.of());
        } else if (node instanceof Expr.Column column) {
            follow(column, parts);
        } else if (node instanceof Expr.Subquery subquery) {
            parts.addAll(meet(items(subquery.query(), -1), false));
        } else if (node instanceof Expr.InQuery in) {
            inner.addAll(items(in.query(), -1));
            meet(inner, false);
        } else if (node instanceof Expr.Compare
                || node instanceof Expr.In
                || node instanceof Expr.Between
                || node instanceof Expr.Quantified) {
            compare(inner);
        } else if (node instanceof Expr.And || node instanceof Expr.Or || kind.equals("EXISTS")) {
            for (Node operand : inner) {
                meet(List.of(operand), false);
            }
        } else if (kind.equals("CASE OF")) {
            List<Node> compared = new ArrayList<>();
            for (int i = 0; i < inner.size(); i++) {
                if (i == 0 || (i % 2 == 1 && i < inner.size() - 1)) {
                    compared.add(inner.get(i));
                } else {
                    collect(inner.get(i), parts);
                }
            }
            meet(compared, false);
        } else if (node instanceof Expr.Call call && bound.function(call).stored()) {
            for (Node argument : inner) {
                meet(List.of(argument), false);
            }
            parts.add(call);
        } else if (PASSING.matcher(kind).matches() || node instanceof Expr.Row) {
            for (int i = 0; i < inner.size(); i++) {
                boolean chooses =
                        kind.equals("CASE") ? i % 2 == 0 && i < inner.size() - 1 : i == 0 && kind.matches("IF|ELT");
                Set<Expr> own = meetIf(chooses, inner.get(i));
                parts.addAll(chooses ? Set.of() : own);
            }
        } else if (node instanceof Expr expr) {
            boolean texts = !meet(inner, false).isEmpty();
            if (node instanceof Expr.Variable
                    || node instanceof Expr.Star
                    || (node instanceof Expr.Cast cast
                            ? cast.type().name().matches("N?CHAR.*|BINARY")
                            : texts && !INERT.matcher(kind).matches())) {
                parts.add(expr);
            }
        }
    }

    private Set<Expr> meetIf(boolean apart, Node value) throws SQLException {
        if (apart) {
            return meet(List.of(value), false);
        }
        Set<Expr> parts = new LinkedHashSet<>();
        collect(value, parts);
        return parts;
    }

    /** Rows are compared by their positions. */
    private void compare(List<Node> values) throws SQLException {
        int width = values.get(0).children().size();
        if (values.stream()
                .allMatch(value -> value instanceof Expr.Row row && row.values().size() == width)) {
            for (int i = 0; i < width; i++) {
                int at = i;
                compare(values.stream().map(row -> row.children().get(at)).toList());
            }
        } else {
            meet(values, false);
        }
    }

    /** A computed column of a derived table keeps the rank of its item, which is sought by its alias. */
    private void follow(Expr.Column column, Set<Expr> parts) throws SQLException {
        if (bound.column(column).isPresent()) {
            parts.addAll(collation(bound, column) == null ? List.of() : List.of(column));
            return;
        }
        List<Expr> items = bound.all(Select.Item.class).stream()
                .filter(item -> item.alias() != null
                        && item.alias().name().equalsIgnoreCase(column.name().name())
                        && !item.span().contains(column.span()))
                .map(Select.Item::expr)
                .toList();
        if (items.isEmpty() || !bound.all(QueryBody.SetOperation.class).isEmpty()) {
            parts.add(column);
        }
        for (Expr item : items) {
            if (open.add(item)) {
                collect(item, parts);
                open.remove(item);
            }
        }
    }

    /** Those at a position of each operand; all for -1, or beside a star. */
    private static List<Expr> items(QueryBody body, int position) {
        List<Expr> found = new ArrayList<>();
        for (Select select : selects(body)) {
            List<Expr> items = select.items().stream().map(Select.Item::expr).toList();
            boolean placed =
                    position >= 0 && position < items.size() && items.stream().noneMatch(Expr::expands);
            found.addAll(placed ? List.of(items.get(position)) : items);
        }
        return found;
    }

    static List<Select> selects(QueryBody body) {
        if (body instanceof QueryBody.SetOperation operation) {
            return operation.operands().stream()
                    .flatMap(operand -> selects(operand).stream())
                    .toList();
        }
        return body instanceof Query query
                ? selects(query.body())
                : body instanceof Select select ? List.of(select) : List.of();
    }
}
