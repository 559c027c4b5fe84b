package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Labels;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Outline;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lists what a star gives of some FROM items.
 *
 * @param hiding the tables whose gathered rows have columns that a star must not show
 */
record StarColumns(Outline outline, Predicate<Leaf> hiding) {
    /**
     * One column of a FROM item, with what is known of it.
     *
     * @param name empty if the server chooses it; null if this stands for all of the item's columns, which are not known
     * @param sql what means it whichever other columns are in scope; null if there is no such thing
     * @param shared whether USING or NATURAL has made it of two
     */
    private record Column(
            @Nullable String name,
            @Nullable String sql,
            @Nullable ColumnSchema schema,
            boolean visible,
            boolean shared) {}

    /** The one column of an item whose columns are not known. */
    private static final Column UNKNOWN = new Column(null, null, null, true, false);

    /** Empty if one of them cannot be named. */
    Optional<String> of(List<From> items) {
        List<Column> scope =
                items.stream().flatMap(item -> columns(item).stream()).toList();
        List<@Nullable String> list = new ArrayList<>();
        items.forEach(item -> add(item, scope, list));
        return list.contains(null) ? Optional.empty() : Optional.of(String.join(", ", list));
    }

    private void add(From item, List<Column> scope, List<@Nullable String> list) {
        String name = nameOf(item);
        if (name != null && (item instanceof From.Join || !hiding.test(outline.leaf(item)))) {
            list.add(quote(name) + ".*");
        } else if (item instanceof From.Join join && !shares(join)) {
            add(join.left(), scope, list);
            add(join.right(), scope, list);
        } else {
            columns(item).stream().filter(Column::visible).forEach(column -> list.add(item(column, scope)));
        }
    }

    private @Nullable String item(Column column, List<Column> scope) {
        String name = column.name();
        if (name == null || name.isEmpty() || (column.sql() != null && !column.shared())) {
            return column.sql();
        }
        return named(scope, name).size() == 1
                ? quote(name)
                : column.sql() == null ? null : column.sql() + " AS " + quote(name);
    }

    private List<Column> columns(From item) {
        List<Column> own = item instanceof From.Join join ? joined(join) : ofLeaf(outline.leaf(item));
        String qualifier = nameOf(item);
        if (qualifier == null) {
            return own;
        }
        From.Alias alias = item.alias();
        List<Column> all = alias == null || (item instanceof From.Table && outline.leaf(item).scan != null)
                ? own
                : renamed(own, alias.columns());
        return all.stream()
                .map(column -> {
                    String name = column.name();
                    String sql =
                            name == null || name.isEmpty() || named(all, name).size() > 1
                                    ? null
                                    : outline.dialect.quote(qualifier, name);
                    return new Column(name, sql, column.schema(), column.visible(), false);
                })
                .toList();
    }

    private List<Column> ofLeaf(Leaf leaf) {
        if (!leaf.columns.isEmpty()) {
            return leaf.slots().stream()
                    .filter(slot -> slot.schema().visible() || outline.dialect != Dialect.POSTGRESQL)
                    .map(slot -> new Column(
                            slot.name(), null, slot.schema(), slot.schema().visible(), false))
                    .toList();
        }
        With.Cte cte = leaf.from instanceof From.Table table ? outline.cte(table) : null;
        if (cte != null && cte.body() instanceof Query query) {
            return renamed(outputs(query), cte.columns());
        }
        return leaf.from instanceof From.Derived derived ? outputs(derived.query()) : List.of(UNKNOWN);
    }

    private List<Column> outputs(QueryBody body) {
        if (body instanceof Query query) {
            return outputs(query.body());
        }
        if (body instanceof QueryBody.SetOperation operation) {
            return outputs(operation.operands().get(0)).stream()
                    .map(column -> new Column(column.name(), null, null, true, false))
                    .toList();
        }
        return (body instanceof Select select
                        ? outline.query.outputs(select)
                        : Optional.<List<BoundQuery.Output>>empty())
                .map(outputs -> outputs.stream().map(this::column).toList())
                .orElse(List.of(UNKNOWN));
    }

    private Column column(BoundQuery.Output output) {
        BoundColumn origin = output.column();
        String name = output.name() != null ? output.name() : Labels.of(output.item(), outline.dialect);
        return new Column(
                Objects.requireNonNullElse(name, ""), null, origin == null ? null : origin.column(), true, false);
    }

    private static List<Column> renamed(List<Column> columns, List<Identifier> names) {
        List<Column> all = new ArrayList<>(columns);
        for (int i = 0; i < names.size() && i < all.size(); i++) {
            // Where the columns are not known, their positions are not either.
            if (all.get(i).name() == null) {
                break;
            }
            all.set(i, new Column(names.get(i).name(), null, all.get(i).schema(), true, false));
        }
        return all;
    }

    private List<Column> joined(From.Join join) {
        List<Column> left = columns(join.left());
        List<Column> right = columns(join.right());
        // MySQL starts with the side that keeps its rows, and has the shared columns in that side's order.
        boolean mysql = outline.dialect == Dialect.MYSQL;
        boolean swaps = mysql && shares(join) && join.kind() == From.Join.Kind.RIGHT;
        List<Column> rest = (swaps ? Stream.of(right, left) : Stream.of(left, right))
                .flatMap(List::stream)
                .collect(Collectors.toCollection(ArrayList::new));
        if (shares(join)
                && (outline.dialect == Dialect.H2
                        || rest.stream()
                                .anyMatch(column ->
                                        column.name() == null || column.name().isEmpty()))) {
            return List.of(UNKNOWN);
        }
        List<String> names = (join.natural()
                        ? left.stream()
                                .filter(Column::visible)
                                .map(column -> Objects.requireNonNull(column.name()))
                                .filter(name -> named(right, name).stream().anyMatch(Column::visible))
                        : join.using().stream().map(Identifier::name))
                .collect(Collectors.toCollection(ArrayList::new));
        if (names.stream()
                .anyMatch(name ->
                        named(left, name).size() != 1 || named(right, name).size() != 1)) {
            return List.of(UNKNOWN);
        }
        if (mysql) {
            names.sort(Comparator.comparingInt(
                    name -> rest.indexOf(named(rest, name).get(0))));
        }
        List<Column> all = new ArrayList<>();
        for (String name : names) {
            all.add(shared(join, named(left, name).get(0), named(right, name).get(0)));
            rest.removeAll(named(rest, name));
        }
        all.addAll(rest);
        return all;
    }

    private Column shared(From.Join join, Column left, Column right) {
        Column kept = join.kind() == From.Join.Kind.RIGHT ? right : left;
        ColumnSchema one = left.schema();
        ColumnSchema other = right.schema();
        boolean same = one != null && other != null && one.type().equals(other.type());
        boolean full = join.kind() == From.Join.Kind.FULL;
        if (outline.dialect == Dialect.MYSQL || (same && !full)) {
            return new Column(kept.name(), kept.sql(), kept.schema(), kept.visible(), true);
        }
        // PostgreSQL gives it a type for both. Which side it then shows matters unless equal values look alike.
        boolean either = full
                || (one != null
                        && other != null
                        && one.family() == TypeFamily.INTEGER
                        && other.family() == TypeFamily.INTEGER);
        String sql = either && left.sql() != null && right.sql() != null
                ? "COALESCE(" + kept.sql() + ", " + (join.kind() == From.Join.Kind.RIGHT ? left : right).sql() + ")"
                : null;
        return new Column(kept.name(), sql, same ? one : null, true, true);
    }

    private List<Column> named(List<Column> columns, String name) {
        return columns.stream()
                .filter(column -> outline.dialect == Dialect.MYSQL
                        ? name.equalsIgnoreCase(column.name())
                        : name.equals(column.name()))
                .toList();
    }

    private static boolean shares(From.Join join) {
        return join.natural() || !join.using().isEmpty();
    }

    private static @Nullable String nameOf(From item) {
        From.Alias alias = item.alias();
        return item instanceof From.Table table
                ? table.knownAs().name()
                : alias == null ? null : alias.name().name();
    }

    private String quote(String name) {
        return outline.dialect.quote(name);
    }
}
