package io.kerf.engine.logical;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.rewrite.MySqlLabels;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A stored view is bound anew when it is read. This keeps the columns that its tables gain from taking its names. */
public final class ViewNames {
    private static final int LONGEST_MYSQL_NAME = 64;

    private ViewNames() {}

    /** Lists the columns of each star, and qualifies those that a second table could also come to have. */
    static void settle(Bound bound, Splice splice) {
        // H2 itself binds a view anew when its table changes.
        boolean qualifies = bound.dialect() != Dialect.H2
                && bound.all(From.class).size() > 1
                && bound.all(From.Join.class).stream().allMatch(join -> join.alias() == null);
        bound.all(Select.class).forEach(select -> listStars(bound, select, qualifies, splice));
        for (Expr.Column column : qualifies ? bound.all(Expr.Column.class) : List.<Expr.Column>of()) {
            if (column.table() == null && !mayBeAlias(bound, column)) {
                bound.itemOf(column)
                        .ifPresent(item -> splice.replace(Span.at(column.span().start()), qualifier(bound, item)));
            }
        }
    }

    /** As {@link Splice#keepLabels}, but a view of MySQL numbers the items whose text cannot be a column's name. */
    static void keepLabels(Bound bound, Splice splice) {
        for (Select select : bound.all(Select.class)) {
            List<Select.Item> columns = bound.outputsOf(select)
                    .map(outputs ->
                            outputs.stream().map(BoundQuery.Output::item).toList())
                    .orElse(select.items());
            for (int i = 0; i < columns.size(); i++) {
                Select.Item item = columns.get(i);
                if (item.alias() != null
                        || item.expr() instanceof Expr.Column
                        || item.expr().expands()) {
                    continue;
                }
                String label = item.expr() instanceof Expr.Literal text && text.kind() == Expr.Literal.Kind.STRING
                        ? String.valueOf(bound.constant(text)).stripLeading()
                        : MySqlLabels.of(bound.text(item.span())).strip();
                if (label.isEmpty() || label.endsWith(" ") || label.length() > LONGEST_MYSQL_NAME) {
                    splice.append(item.span(), " AS Name_exp_" + (i + 1));
                } else if (splice.touches(item.span())) {
                    splice.append(item.span(), " AS " + Dialect.MYSQL.quote(label));
                }
            }
        }
    }

    private static boolean mayBeAlias(Bound bound, Expr.Column column) {
        return bound.all(Select.Item.class).stream()
                        .anyMatch(item -> item.alias() != null && isNamed(column, item.alias()))
                && bound.all(Select.class).stream()
                        .flatMap(select -> Stream.concat(select.items().stream(), Stream.ofNullable(select.where())))
                        .noneMatch(part -> part.span().contains(column.span())
                                && part.descendants().stream().noneMatch(Query.class::isInstance));
    }

    /** With its dot; empty if the item has no name, or shares it with something else. */
    private static String qualifier(Bound bound, From item) {
        Identifier name = nameOf(item);
        boolean sure = name != null
                && bound.all(From.class).stream().allMatch(other -> {
                    Identifier theirs = nameOf(other);
                    return theirs == null
                            || !theirs.name().equalsIgnoreCase(name.name())
                            || other.equals(item)
                            || (other instanceof From.Table one
                                    && item instanceof From.Table two
                                    && isOneTable(bound, one, two));
                });
        return name != null && sure ? " " + bound.dialect().quote(name.name()) + "." : "";
    }

    private static boolean isOneTable(Bound bound, From.Table one, From.Table other) {
        return bound.text(one.span()).equals(bound.text(other.span()));
    }

    static @Nullable Identifier nameOf(From item) {
        if (item instanceof From.Table table) {
            return table.knownAs();
        }
        From.Alias alias = item instanceof From.Join ? null : item.alias();
        return alias == null ? null : alias.name();
    }

    static boolean sharesColumns(Select select) {
        return select.fromItems().stream()
                .anyMatch(item -> item instanceof From.Join join
                        && (join.natural() || !join.using().isEmpty()));
    }

    /** Those of an item; none unless each has a name of its own. */
    static List<BoundQuery.Output> columnsOf(Bound bound, Select select, Select.Item item) {
        List<BoundQuery.Output> outputs = bound.outputsOf(select).orElse(List.of()).stream()
                .filter(output -> output.item().span().equals(item.span()))
                .toList();
        long names = outputs.stream()
                .flatMap(output -> Stream.ofNullable(output.name()))
                .distinct()
                .count();
        return names == outputs.size() ? outputs : List.of();
    }

    private static void listStars(Bound bound, Select select, boolean qualifies, Splice splice) {
        Dialect dialect = bound.dialect();
        for (Select.Item item : select.items()) {
            List<BoundQuery.Output> outputs = columnsOf(bound, select, item);
            if (!(item.expr() instanceof Expr.Star star) || outputs.isEmpty()) {
                continue;
            }
            StringJoiner list = new StringJoiner(", ");
            for (BoundQuery.Output output : outputs) {
                String table = star.table() != null
                        ? dialect.quote(star.table().last().name()) + "."
                        : qualifies ? qualifier(bound, select, output).strip() : "";
                list.add(table + dialect.quote(Objects.requireNonNull(output.name())));
            }
            splice.replace(
                    item.span(),
                    bound.text(item.span()).equalsIgnoreCase("TABLE") ? "SELECT " + list + " FROM" : list.toString());
        }
    }

    private static String qualifier(Bound bound, Select select, BoundQuery.Output output) {
        BoundColumn origin = output.column();
        return select.fromItems().stream()
                .filter(item -> origin != null
                        && item instanceof From.Table table
                        && table.name().equals(origin.table().name()))
                .map(item -> qualifier(bound, item))
                .findFirst()
                .orElse("");
    }

    /** Whether a new column of a table could change what a stored query means. */
    public static boolean mayTake(String stored, Syntax syntax, Identifier table, Identifier added)
            throws KerfException {
        String sql = ViewText.forReader(stored, syntax);
        for (Node node : Parser.parse(Lexed.of(sql, syntax, false)).descendants()) {
            if (node instanceof From.Join join && join.natural()) {
                return true;
            }
            QueryBody body = node instanceof Query query ? query.body() : null;
            Select select = node instanceof Select own ? own : body instanceof Select own ? own : null;
            if (select == null || !reads(select, table)) {
                continue;
            }
            Stream<? extends Node> parts = node instanceof Query query
                    ? query.orderBy().stream()
                            .filter(key -> !(key.expr() instanceof Expr.Column)
                                    || ViewOrder.position(key.expr(), select.items(), sql) < 0)
                    : Stream.of(select);
            if (parts.flatMap(part -> part.descendants().stream())
                    .anyMatch(part -> part instanceof Expr.Column column && isNamed(column, added))) {
                return true;
            }
        }
        return false;
    }

    private static boolean reads(Select select, Identifier table) {
        return select.fromItems().stream()
                .anyMatch(item -> item instanceof From.Table own
                        && own.name().last().name().equalsIgnoreCase(table.name()));
    }

    private static boolean isNamed(Expr.Column column, Identifier name) {
        return column.table() == null && column.name().name().equalsIgnoreCase(name.name());
    }
}
