package io.kerf.engine.logical;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * MySQL gives a select without an order that of its view; MariaDB does so in a join too. Both ignore the order of a derived
 * table that has no limit.
 */
final class ViewOrder {
    private final Bound bound;
    private final Splice splice;
    private final Set<Span> ordered = new HashSet<>();

    ViewOrder(Bound bound, Splice splice) {
        this.bound = bound;
        this.splice = splice;
    }

    /** Gives the view's order to the select that reads it. Returns the view's text, with any sort keys that it lacked. */
    String keep(Scan view, String stored, Query query) throws SQLException {
        // A list of columns has put it into a WITH.
        With.Cte listed = stored.startsWith("WITH kerf_view (") && query.with() != null
                ? query.with().tables().get(0)
                : null;
        Query own = listed != null && listed.body() instanceof Query inner ? inner : query;
        Select reader = bound.dialect() != Dialect.MYSQL || own.orderBy().isEmpty() || own.limit() != null
                ? null
                : reader(view);
        if (reader == null) {
            return stored;
        }
        String table = bound.text(
                        Objects.requireNonNull(mention(reader, view)).knownAs().span()) + ".";
        List<ColumnSchema> columns = view.schema().orElseThrow().columns();
        List<Select.Item> items = own.body() instanceof Select body ? body.items() : List.of();
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", " ");
        StringBuilder names = new StringBuilder();
        StringBuilder hidden = new StringBuilder();
        for (SortKey key : own.orderBy()) {
            int position = position(key.expr(), items, stored);
            String name = position < 0
                    ? "kerf_order_" + key.span().start()
                    : columns.get(position).name();
            if (reader.groupBy() != null && !groupsBy(reader, view, name)) {
                return stored;
            }
            if (position < 0 && (!canShow(own, key.expr()) || !canListStars(reader))) {
                int end = own.orderBy().get(own.orderBy().size() - 1).span().end();
                return stored.substring(0, end) + " LIMIT " + Integer.MAX_VALUE + stored.substring(end);
            }
            if (position < 0) {
                names.append(", ").append(name);
                hidden.append(", ")
                        .append(key.expr().span().textIn(stored))
                        .append(" AS ")
                        .append(name);
            }
            order.add(table
                    + Dialect.MYSQL.quote(name)
                    + (key.direction() == SortKey.Direction.DESCENDING ? " DESC" : ""));
        }
        ordered.add(reader.span());
        splice.append(Span.at(endOf(reader)), order.toString());
        if (hidden.isEmpty()) {
            return stored;
        }
        listStars(reader, view, table);
        Splice wider = new Splice(stored);
        wider.append(items.get(items.size() - 1).span(), hidden + " ");
        if (listed != null && query.body() instanceof Select outer) {
            wider.append(listed.columns().get(listed.columns().size() - 1).span(), names.toString());
            wider.append(outer.items().get(outer.items().size() - 1).span(), names.toString());
        }
        return wider.apply(new Span(0, stored.length()));
    }

    /** The select that names the view, if it has no order and one would show: in the result, or by a limit. */
    private @Nullable Select reader(Scan view) throws SQLException {
        Node statement = bound.syntax() instanceof Dml.Insert insert ? insert.source() : bound.syntax();
        for (Query query : bound.all(Query.class)) {
            if (query.body() instanceof Select select && mention(select, view) != null) {
                boolean plain = select.fromItems().size() == 1 && select.groupBy() == null && !select.distinct();
                boolean shows = (query.limit() != null || query.equals(statement))
                        && (plain || bound.lexed().syntax().mariaDb());
                return shows && query.orderBy().isEmpty() && !ordered.contains(select.span()) && !givesOneRow(select)
                        ? select
                        : null;
            }
        }
        return null;
    }

    private static From.@Nullable Table mention(Select select, Scan view) {
        for (From item : select.fromItems()) {
            if (item instanceof From.Table table && table.name().equals(view.name())) {
                return table;
            }
        }
        return null;
    }

    private boolean givesOneRow(Select select) throws SQLException {
        List<Node> parts = new ArrayList<>(select.groupBy() == null ? select.children() : List.of());
        while (!parts.isEmpty()) {
            Node part = parts.remove(parts.size() - 1);
            if (part instanceof Expr.Call call
                    && call.over() == null
                    && bound.function(call).aggregate()) {
                return true;
            }
            parts.addAll(part instanceof Query ? List.of() : part.children());
        }
        return false;
    }

    private boolean groupsBy(Select select, Scan view, String column) {
        Select.GroupBy groupBy = Objects.requireNonNull(select.groupBy());
        return groupBy.plain()
                && groupBy.children().stream()
                        .flatMap(key -> key instanceof Expr expr ? bound.column(expr).stream() : Stream.empty())
                        .anyMatch(found ->
                                found.table() == view && found.column().name().equals(column));
    }

    /** Before an INTO that comes last. */
    private static int endOf(Select select) {
        Select.Into into = select.into();
        return into != null && into.span().end() == select.span().end()
                ? into.span().start()
                : select.span().end();
    }

    /** Whether a key can be one more item, which cannot name the others. */
    private static boolean canShow(Query own, Expr key) {
        return own.body() instanceof Select select
                && !select.distinct()
                && !key.mayBePosition()
                && select.items().stream().noneMatch(item -> item.expr().expands() || mayName(key, item.alias()));
    }

    private static boolean mayName(Expr key, @Nullable Identifier alias) {
        return alias != null
                && key.descendants().stream()
                        .anyMatch(node -> node instanceof Expr.Column column
                                && column.table() == null
                                && column.name().name().equalsIgnoreCase(alias.name()));
    }

    private boolean canListStars(Select select) {
        return !bound.text(select.items().get(0).span()).equalsIgnoreCase("TABLE")
                && select.items().stream()
                        .noneMatch(item -> item.expr() instanceof Expr.Star star
                                && star.table() == null
                                && ViewNames.sharesColumns(select)
                                && ViewNames.columnsOf(bound, select, item).isEmpty());
    }

    /** Keeps the sort keys out of the reader's stars. */
    private void listStars(Select reader, Scan view, String table) {
        From.Table mention = Objects.requireNonNull(mention(reader, view));
        String own = view.schema().orElseThrow().columns().stream()
                .map(column -> table + Dialect.MYSQL.quote(column.name()))
                .collect(Collectors.joining(", ", " ", ""));
        StringJoiner all = new StringJoiner(",");
        for (From item : reader.fromItems()) {
            Identifier name = ViewNames.nameOf(item);
            if (name != null) {
                all.add(item.equals(mention) ? own : " " + bound.text(name.span()) + ".*");
            }
        }
        for (Select.Item item : reader.items()) {
            if (!(item.expr() instanceof Expr.Star star)) {
                continue;
            }
            if (star.table() == null) {
                String named = ViewNames.columnsOf(bound, reader, item).stream()
                        .map(output -> Dialect.MYSQL.quote(Objects.requireNonNull(output.name())))
                        .collect(Collectors.joining(", "));
                splice.replace(item.span(), (ViewNames.sharesColumns(reader) ? named : all) + " ");
            } else if (star.table().last().name().equals(mention.knownAs().name())) {
                splice.replace(item.span(), own + " ");
            }
        }
    }

    /** Of the item that a key surely means, from 0; or -1. */
    static int position(Expr key, List<Select.Item> items, String sql) {
        String typed = key.span().textIn(sql);
        String name = key instanceof Expr.Column column && column.table() == null
                ? column.name().name()
                : null;
        int same = -1;
        for (int i = 0; i < items.size() && !items.get(i).expr().expands(); i++) {
            Select.Item item = items.get(i);
            String label = item.alias() != null
                    ? item.alias().name()
                    : item.expr() instanceof Expr.Column column ? column.name().name() : null;
            if (typed.equals(Integer.toString(i + 1)) || (name != null && name.equalsIgnoreCase(label))) {
                return i;
            }
            same = !key.mayBePosition() && typed.equals(item.expr().span().textIn(sql)) ? i : same;
        }
        return same;
    }
}
