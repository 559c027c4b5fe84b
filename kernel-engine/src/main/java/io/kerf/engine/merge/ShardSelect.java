package io.kerf.engine.merge;

import io.kerf.api.merge.Route;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The SQL for the shards: the user's text with hidden columns after its own, and with the clauses that a merge needs.
 * A column of its result is a number: a position from 1, or -1 for the first hidden column, -2 for the second.
 */
final class ShardSelect {
    private final QueryParts parts;
    private final Calls calls;
    private final List<SqlText> hidden = new ArrayList<>();
    private final Map<SqlText, Integer> hiddenAt = new HashMap<>();
    private final Map<Span, SqlText> replaced = new TreeMap<>(Comparator.comparingInt(Span::start));
    private final List<SqlText> orderBy = new ArrayList<>();
    private final List<SqlText> unionOrder = new ArrayList<>();
    private SqlText limit = SqlText.EMPTY;

    ShardSelect(QueryParts parts, Calls calls) {
        this.parts = parts;
        this.calls = calls;
    }

    /** The column that holds a term: its own, or else a hidden one. */
    int column(Term term) throws SQLException {
        return term.position() != 0 ? term.position() : hidden(copyOf(term));
    }

    /** The text of a term, to be evaluated once more. */
    SqlText copyOf(Term term) throws SQLException {
        if (calls.isVolatile(term.expr()) || calls.returnsRows(List.of(term.expr()))) {
            throw new Declined(
                    "merging by a volatile or set-returning function", "the shards would have to evaluate it twice");
        }
        return term.operand();
    }

    int hidden(SqlText expression) {
        return hiddenAt.computeIfAbsent(expression, absent -> {
            hidden.add(expression);
            return -hidden.size();
        });
    }

    int hiddenColumns() {
        return hidden.size();
    }

    /** How ORDER BY names a column. GROUP BY can name a hidden one so too. */
    static SqlText reference(int column) {
        return SqlText.of(column > 0 ? Integer.toString(column) : "kerf_column_" + -column);
    }

    /** Replaces a span outside the select list, or inserts at an empty one. */
    void replace(Span span, SqlText sql) {
        replaced.put(span, sql);
    }

    void orderBy(KeyPlanner.Key key, String direction) {
        orderBy.add(reference(key.sortColumn()).text(direction));
        unionOrder.add(reference(key.unionColumn()).text(direction));
    }

    void keepOrderBy() {
        parts.orderBy().forEach(key -> orderBy.add(SqlText.EMPTY.copy(key.span())));
    }

    void limit(SqlText clause) {
        limit = clause;
    }

    boolean isLimited() {
        return !limit.parts().isEmpty();
    }

    SqlText sql() throws Declined {
        SqlText sql = parts.with() == null
                ? SqlText.EMPTY
                : SqlText.EMPTY.copy(parts.with().span()).text(" ");
        sql = sql.append(select(Map.of())).append(clause(orderBy)).append(limit);
        for (Query.Lock lock : parts.locks()) {
            sql = sql.text(" ").copy(lock.span());
        }
        return sql;
    }

    /** Whether the order of its rows can be told of a union too. */
    boolean sortsByColumns() {
        return orderBy.size() == unionOrder.size();
    }

    /**
     * The same for several shards at once. Only for a query with no WITH or locks. Stars are spelled out, since a union
     * pairs columns by position, in which shards that are being altered may differ.
     */
    Route.Union union(List<Term> outputs) throws Declined {
        Map<Span, SqlText> stars = new HashMap<>();
        for (Term output : outputs) {
            if (output.fromStar()) {
                stars.merge(
                        output.expr().span(),
                        SqlText.of(" ").append(output.operand()).text(" "),
                        (before, next) -> before.text(",").append(next));
            }
        }
        SqlText select = select(stars);
        return isLimited()
                ? new Route.Union(
                        select.append(clause(orderBy)).append(limit),
                        clause(unionOrder).append(limit),
                        true)
                : new Route.Union(select, clause(unionOrder), false);
    }

    private static SqlText clause(List<SqlText> order) {
        return order.isEmpty() ? SqlText.EMPTY : SqlText.of(" ORDER BY ").append(SqlText.join(", ", order));
    }

    private SqlText select(Map<Span, SqlText> more) throws Declined {
        Select select = parts.select();
        Map<Span, SqlText> edits = new TreeMap<>(Comparator.comparingInt(Span::start));
        edits.putAll(replaced);
        edits.putAll(more);
        if (parts.limit() != null && select.span().contains(parts.limit().span())) {
            edits.put(parts.limit().span(), SqlText.EMPTY);
        }
        if (!hidden.isEmpty()) {
            addHidden(select, edits);
        }
        return edited(select.span(), edits);
    }

    private void addHidden(Select select, Map<Span, SqlText> edits) throws Declined {
        if (select.items().isEmpty()) {
            throw new Declined("an empty select list", "there is no place for the columns to merge by");
        }
        List<SqlText> items = new ArrayList<>(List.of(SqlText.EMPTY));
        for (int i = 0; i < hidden.size(); i++) {
            items.add(hidden.get(i).text(" AS ").append(reference(-1 - i)));
        }
        SqlText added = SqlText.join(", ", items);
        Span last = select.items().get(select.items().size() - 1).span();
        if (last.start() == select.span().start()) {
            // The word TABLE.
            edits.put(last, SqlText.of("SELECT *").append(added).text(" FROM "));
        } else {
            edits.put(Span.at(last.end()), added.text(" "));
        }
    }

    /** A span of the statement with edits, which are in the order of the text and do not overlap. */
    static SqlText edited(Span span, Map<Span, SqlText> edits) {
        List<SqlText> pieces = new ArrayList<>();
        int from = span.start();
        for (Map.Entry<Span, SqlText> edit : edits.entrySet()) {
            pieces.add(copy(from, edit.getKey().start()).append(edit.getValue()));
            from = edit.getKey().end();
        }
        pieces.add(copy(from, span.end()));
        return SqlText.join("", pieces);
    }

    private static SqlText copy(int start, int end) {
        return start == end ? SqlText.EMPTY : SqlText.EMPTY.copy(new Span(start, end));
    }
}
