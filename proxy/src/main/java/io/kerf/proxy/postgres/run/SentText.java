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
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The text of a statement with calls of the functions that give binary forms. Each method gives null where it sees no way. */
final class SentText {
    /** @param slots for each question mark, that of the client's text which it is; null if they are the same */
    @SuppressWarnings("ArrayRecordComponent") // never compared or changed
    record Edited(String sql, int @Nullable [] slots) {
        static @Nullable Edited of(@Nullable String sql) {
            return sql == null ? null : new Edited(sql, null);
        }
    }

    private SentText() {}

    /** @param senders the function for each column that needs one */
    static @Nullable Edited replacing(
            Statement statement, String sql, List<Column> columns, Map<Integer, String> senders) {
        if (statement instanceof Dml write) {
            return Edited.of(inPlace(write.returning(), List.of(), sql, columns, senders));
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
                return Edited.of(edited);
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
     * @param nests whether those are worth a query of the query, which may cost much more across shards
     * @param repeats whether an expression gives the same value when it is written twice
     */
    static @Nullable Edited withTwins(
            Query query,
            String sql,
            List<Column> columns,
            Map<Integer, String> senders,
            boolean nests,
            Predicate<Expr> repeats) {
        Edited plain = query.body() instanceof Select select
                        && (!select.distinct() || !select.distinctOn().isEmpty())
                ? repeating(query, select.items(), sql, columns, senders, repeats)
                : null;
        if (plain != null || !nests) {
            return plain;
        }
        List<String> items = new ArrayList<>();
        IntStream.range(0, columns.size()).forEach(i -> items.add("c" + i));
        senders.forEach((i, sender) -> items.add(sender + "(c" + i + ")"));
        return around(query, sql, columns, items);
    }

    private static @Nullable Edited repeating(
            Query query,
            List<Select.Item> items,
            String sql,
            List<Column> columns,
            Map<Integer, String> senders,
            Predicate<Expr> repeats) {
        List<Integer> stars = IntStream.range(0, items.size())
                .filter(i -> items.get(i).expr().expands())
                .boxed()
                .toList();
        if (stars.size() > 1 || text(items.get(0), sql).equalsIgnoreCase("TABLE")) {
            return null;
        }
        int star = stars.isEmpty() ? items.size() : stars.get(0);
        int wider = columns.size() - items.size();
        StringBuilder twins = new StringBuilder();
        List<Expr> repeated = new ArrayList<>();
        for (Map.Entry<Integer, String> sender : senders.entrySet()) {
            int at = sender.getKey();
            Expr item = items.get(at < star ? at : Math.max(star, at - wider)).expr();
            String value = text(item, sql);
            String name = columns.get(at).name();
            if (!repeats.test(item)
                    || (item.expands()
                            && columns.stream()
                                            .filter(column -> column.name().equals(name))
                                            .count()
                                    > 1)) {
                return null;
            }
            value = item.expands()
                    ? value.substring(0, value.lastIndexOf('*')) + Dialect.POSTGRESQL.quote(name)
                    : value;
            twins.append(", %s(%s)".formatted(sender.getValue(), value));
            repeated.add(item);
        }
        Edits edits = new Edits();
        edits.wrap(items.get(items.size() - 1).span(), "", twins.toString());
        return new Edited(edits.applyTo(sql), slots(query, items, repeated));
    }

    /** A query of the query, whose columns are c0, c1 and so on. It is sorted again, since nothing keeps an inner order. */
    private static @Nullable Edited around(Query query, String sql, List<Column> columns, List<String> items) {
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        List<Select.Item> inner = query.body() instanceof Select select
                        && (!select.distinct() || !select.distinctOn().isEmpty())
                ? select.items()
                : List.of();
        StringBuilder more = new StringBuilder();
        List<Expr> repeated = new ArrayList<>();
        int width = columns.size();
        for (SortKey key : query.orderBy()) {
            int at = place(key.expr(), query, sql, columns);
            if (at < 0) {
                if (inner.isEmpty()
                        || text(inner.get(0), sql).equalsIgnoreCase("TABLE")
                        || key.expr() instanceof Expr.Literal) {
                    return null;
                }
                // The server computes a key and an equal column once.
                at = width++;
                repeated.add(key.expr());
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
        return new Edited(edits.applyTo(sql), repeated.isEmpty() ? null : slots(query, inner, repeated));
    }

    /** For a query whose items are followed by copies of some of its expressions. */
    private static int[] slots(Query query, List<Select.Item> items, List<Expr> repeated) {
        int end = items.get(items.size() - 1).span().end();
        return Stream.of(
                        parameters(query).filter(each -> each.span().start() < end),
                        repeated.stream().flatMap(SentText::parameters),
                        parameters(query).filter(each -> each.span().start() >= end))
                .flatMapToInt(part -> part.mapToInt(Expr.Parameter::index))
                .toArray();
    }

    private static Stream<Expr.Parameter> parameters(Node node) {
        return node.descendants().stream()
                .filter(Expr.Parameter.class::isInstance)
                .map(Expr.Parameter.class::cast)
                .sorted(Comparator.comparingInt(Expr.Parameter::index));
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
