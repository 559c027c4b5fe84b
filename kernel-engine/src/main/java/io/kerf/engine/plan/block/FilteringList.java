package io.kerf.engine.plan.block;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Takes apart a select that calls code which only reads, in any clause but FROM. The calls are made for each row that the other
 * conditions leave. All else is computed over the rows and the results.
 */
final class FilteringList extends CallingList {
    private final Select select;

    FilteringList(CallingQuery whole, Query query, Select select, Span with) {
        super(whole, query, with);
        this.select = select;
    }

    /** Those in a subquery are followed when that is selected. */
    @Override
    boolean hasCalls(Node node) {
        return whole.isFollowed(node)
                || (!(node instanceof Query) && node.children().stream().anyMatch(this::hasCalls));
    }

    /** An operand that the server might skip may be computed all the same. */
    @Override
    Guard guard(Guard guard, Node node, int operand) throws SQLException {
        try {
            return guard.operand(node, operand, whole);
        } catch (Obstacle anyOrder) {
            return guard;
        }
    }

    Stage stage(boolean nested) throws SQLException, Obstacle {
        if (select.from().stream().anyMatch(this::isInCondition)
                || select.into() != null
                || !select.modifiers().isEmpty()
                || !select.distinctOn().isEmpty()) {
            throw new Obstacle("call it outside FROM, and leave out INTO, DISTINCT ON and options");
        }
        for (Expr.Call call : CallingQuery.within(query, Expr.Call.class).toList()) {
            if (isLifted(call)) {
                throw whole.apart(call);
            }
        }
        int listEnd = select.items().get(select.items().size() - 1).span().end();
        source = new Span(listEnd, endOfRows(select));
        List<Expr> conjuncts = CallingQuery.conjuncts(select.where()).toList();
        SqlText tail = SqlText.of(" WHERE 1 = 1");
        for (Expr conjunct : conjuncts) {
            if (hasCalls(conjunct)) {
                part(conjunct, List.of());
                omitted.add(conjunct.span());
                tail = tail.text(" AND (").copy(conjunct.span()).text(")");
            }
        }
        boolean plain = whole.aggregates(select).isEmpty() && select.groupBy() == null && !select.distinct() && !nested;
        List<Select.Item> own = new ArrayList<>();
        for (Select.Item item : select.items()) {
            // A bare column keeps its type, where nothing else uses its value.
            if (item.expr().expands()
                    || (plain
                            && query.orderBy().isEmpty()
                            && select.having() == null
                            && item.expr() instanceof Expr.Column)) {
                if (item.expr().expands()
                        && (!plain
                                || query.orderBy().stream()
                                        .anyMatch(key -> key.expr().mayBePosition())
                                || own.stream().anyMatch(other -> other.expr().expands()))) {
                    throw new Obstacle("list the columns beside it");
                }
                requireExact(item.expr(), false);
                own.add(item);
            } else {
                part(item.expr(), List.of());
            }
        }
        clauses(select);
        distinct = select.distinct();
        return stage(
                select,
                own,
                tail.text(" ").copy(new Span(source.end(), query.span().end())),
                false);
    }

    /** Whether a subquery's aggregate is of this select's columns, and so may be over its rows. */
    private boolean isLifted(Expr.Call call) throws SQLException {
        return whole.bound.function(call).aggregate()
                && call.over() == null
                && CallingQuery.within(select, Query.class)
                        .anyMatch(inner -> inner.span().contains(call.span()))
                && CallingQuery.within(call, Expr.Column.class).anyMatch(column -> whole.bound
                        .itemOf(column)
                        .filter(select.fromItems()::contains)
                        .isPresent());
    }

    private boolean isInCondition(Node item) {
        return item instanceof From.Function
                ? !item.children().stream().allMatch(whole::isFollowed) && hasCalls(item)
                : item instanceof From.Join ? item.children().stream().anyMatch(this::isInCondition) : hasCalls(item);
    }

    /** {@code labels} are the names of items that it may use. */
    @Override
    void total(Node node, List<Expr.Call> aggregates, List<String> labels) throws SQLException, Obstacle {
        part(node, labels);
    }

    private void part(Node node, List<String> labels) throws SQLException, Obstacle {
        boolean late = isLate(node, labels);
        if (node instanceof Query || (late && whole.isFollowed(node))) {
            throw new Obstacle("give it no aggregate or alias, and compare it with no subquery");
        } else if (isRow(node)) {
            throw whole.apart(node);
        } else if (node instanceof Expr.Column column && late) {
            if (whole.mayBeInput(column)) {
                throw new Obstacle("give " + column.name().name() + " an alias that is not the name of a column");
            }
        } else if (late || node instanceof SortKey) {
            for (Node child : node.children()) {
                part(child, labels);
            }
        } else {
            read(node, Guard.ALWAYS);
        }
    }

    /** Whether it has a value only once the rows have been filtered. */
    private boolean isLate(Node node, List<String> labels) throws SQLException {
        boolean late = node instanceof Expr.Call call
                ? call.over() != null
                        || whole.bound.function(call).aggregate()
                        || call.function().equals("GROUPING")
                : node instanceof Expr.Column column && column.table() == null && whole.isAmong(column, labels);
        for (Node child : node instanceof Query ? List.<Node>of() : node.children()) {
            late |= isLate(child, labels);
        }
        return late;
    }
}
