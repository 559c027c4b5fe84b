package io.kerf.proxy.postgres.run;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Statement;
import io.kerf.proxy.postgres.sql.Edits;
import io.kerf.proxy.postgres.wire.Column;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The text of a statement with calls of the functions that give binary forms. Each method gives null where it sees no way. */
final class SentText {
    private SentText() {}

    /** @param senders the function for each column that needs one */
    static @Nullable String replacing(
            Statement statement, String sql, List<Column> columns, Map<Integer, String> senders) {
        if (statement instanceof Dml write) {
            return inPlace(write.returning(), List.of(), sql, columns, senders);
        }
        if (!(statement instanceof Query query)) {
            return null;
        }
        if (query.body() instanceof Select select
                && (!select.distinct() || !select.distinctOn().isEmpty())) {
            List<Expr> keys = new ArrayList<>(select.distinctOn());
            query.orderBy().forEach(key -> keys.add(key.expr()));
            keys.addAll(select.groupBy() == null ? List.of() : select.groupBy().keys());
            String edited = inPlace(select.items(), keys, sql, columns, senders);
            if (edited != null) {
                return edited;
            }
        }
        List<String> items = IntStream.range(0, columns.size())
                .mapToObj(i -> senders.containsKey(i) ? senders.get(i) + "(c" + i + ")" : "c" + i)
                .toList();
        return around(query, sql, columns, items);
    }

    /**
     * The columns stay as they are, and their binary forms follow them.
     *
     * @param likely whether those are worth a query of the query, which may cost much more across shards
     */
    static @Nullable String withTwins(
            Query query, String sql, List<Column> columns, Map<Integer, String> senders, boolean likely) {
        if (query.body() instanceof Select select
                && !select.distinct()
                && select.items().size() == columns.size()
                && select.items().stream().noneMatch(item -> item.expr().expands())
                && senders.keySet().stream()
                        .allMatch(i -> canRepeat(select.items().get(i).expr()))) {
            StringBuilder twins = new StringBuilder();
            senders.forEach((i, sender) -> twins.append(
                    ", %s(%s)".formatted(sender, text(select.items().get(i).expr(), sql))));
            Edits edits = new Edits();
            edits.wrap(select.items().get(columns.size() - 1).span(), "", twins.toString());
            return edits.applyTo(sql);
        }
        if (!likely) {
            return null;
        }
        List<String> items = new ArrayList<>();
        IntStream.range(0, columns.size()).forEach(i -> items.add("c" + i));
        senders.forEach((i, sender) -> items.add(sender + "(c" + i + ")"));
        return around(query, sql, columns, items);
    }

    private static boolean canRepeat(Expr value) {
        return value.descendants().stream()
                .noneMatch(
                        node -> node instanceof Expr.Call || node instanceof Expr.Parameter || node instanceof Query);
    }

    /** A query of the query, whose columns are c0, c1 and so on. It is sorted again, since nothing keeps an inner order. */
    private static @Nullable String around(Query query, String sql, List<Column> columns, List<String> items) {
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        List<Select.Item> inner = query.body() instanceof Select select
                        && (!select.distinct() || !select.distinctOn().isEmpty())
                ? select.items()
                : List.of();
        StringBuilder more = new StringBuilder();
        int width = columns.size();
        for (SortKey key : query.orderBy()) {
            int at = place(key.expr(), query, sql, columns);
            if (at < 0) {
                if (inner.isEmpty() || text(inner.get(0), sql).equalsIgnoreCase("TABLE") || !canSortAgain(key.expr())) {
                    return null;
                }
                // The server computes a key and an equal column once.
                at = width++;
                more.append(", %s AS \"key %d\"".formatted(text(key.expr(), sql), at));
            }
            order.add(
                    "c" + at + sql.substring(key.expr().span().end(), key.span().end()));
        }
        String names = IntStream.range(0, width).mapToObj(i -> "c" + i).collect(Collectors.joining(", "));
        Edits edits = new Edits();
        edits.wrap(query.span(), "SELECT " + String.join(", ", items) + " FROM (", ") AS q (" + names + ")" + order);
        if (!more.isEmpty()) {
            edits.wrap(inner.get(inner.size() - 1).span(), "", more.toString());
        }
        return edits.applyTo(sql);
    }

    /** A second question mark would be another parameter, and a number is a column that does not exist. */
    private static boolean canSortAgain(Expr key) {
        return !(key instanceof Expr.Literal) && key.descendants().stream().noneMatch(Expr.Parameter.class::isInstance);
    }

    /** The column that a key of ORDER BY is; -1 for none. */
    private static int place(Expr key, Query query, String sql, List<Column> columns) {
        String typed = text(key, sql);
        for (int i = 0; i < columns.size(); i++) {
            if (typed.equals(String.valueOf(i + 1))
                    || (key instanceof Expr.Column column
                            && column.table() == null
                            && column.name().name().equals(columns.get(i).name()))) {
                return i;
            }
        }
        List<Select.Item> items = query.body() instanceof Select select ? select.items() : List.of();
        for (int i = 0; i < items.size() && !items.get(i).expr().expands(); i++) {
            if (!typed.contains("?") && typed.equals(text(items.get(i).expr(), sql))) {
                return i;
            }
        }
        return -1;
    }

    /** @param keys what may refer to an item, by its number or name */
    private static @Nullable String inPlace(
            List<Select.Item> items, List<Expr> keys, String sql, List<Column> columns, Map<Integer, String> senders) {
        long stars = items.stream().filter(item -> item.expr().expands()).count();
        if (stars > 1 || (stars == 0 && items.size() != columns.size())) {
            return null;
        }
        Edits edits = new Edits();
        int at = 0;
        for (Select.Item item : items) {
            boolean star = item.expr().expands();
            String typed = text(item.expr(), sql);
            StringJoiner list = new StringJoiner(", ");
            Set<String> names = new HashSet<>();
            for (int end = at + (star ? columns.size() - items.size() + 1 : 1); at < end; at++) {
                String name = columns.get(at).name();
                String value =
                        star ? typed.substring(0, typed.lastIndexOf('*')) + Dialect.POSTGRESQL.quote(name) : typed;
                if (!names.add(name)) {
                    return null;
                }
                if (!senders.containsKey(at)) {
                    list.add(star ? value : text(item, sql));
                    continue;
                }
                list.add(senders.get(at) + "(" + value + ") AS \"sent " + at + "\"");
                for (Expr key : keys) {
                    if (text(key, sql).equals(String.valueOf(at + 1))
                            || (key instanceof Expr.Column column
                                    && column.table() == null
                                    && column.name().name().equals(name))) {
                        if (value.contains("?")) {
                            return null;
                        }
                        edits.replace(key.span(), "(" + value + ")");
                    }
                }
            }
            edits.replace(item.span(), list.toString());
        }
        return edits.applyTo(sql);
    }

    private static String text(Node node, String sql) {
        return node.span().textIn(sql);
    }
}
