package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Spells out the stars of a select, where they would otherwise show a gathered column that is invisible in its table. */
final class Stars {
    private Stars() {}

    /** What takes the place of each star that covers the table; {@code hiding} tells the tables that need this. */
    static Map<Node, SqlText> of(Outline outline, Leaf table, Cluster cluster, Uses uses, Predicate<Leaf> hiding)
            throws Declined {
        Block block = table.region.block;
        Map<Node, SqlText> lists = new HashMap<>();
        for (Select.Item item : block.select.items()) {
            if (item.expr() instanceof Expr.Star star
                    && (star.table() == null || star.table().last().name().equalsIgnoreCase(table.name()))) {
                String columns = star.table() == null && block.sharesColumns() && !block.hidesNames()
                        ? shared(outline, item, table)
                        : listed(
                                outline,
                                star.table() == null ? block.select.from() : List.of(table.from),
                                table,
                                hiding);
                lists.put(star, SqlText.of(" " + columns + " "));
            }
        }
        Optional<From.Join> around = block.joins.stream()
                .filter(join -> join.alias() != null && Nodes.holds(join, table.from))
                .max(Comparator.comparingInt(
                        join -> join.span().start() - join.span().end()));
        if (around.isPresent() && showsAliasedJoin(outline, block)) {
            lists.put(around.get(), derived(outline, around.get(), table, hiding));
        }
        for (Expr expr : Nodes.within(block.whole(), Expr.class)) {
            if (outline.dialect == Dialect.POSTGRESQL && !lists.containsKey(expr) && isRowOf(outline, expr, table)) {
                String columns = columns(outline.dialect, table, true).orElseThrow();
                String name = outline.dialect.quote(table.name());
                // A system column is NULL only in the row that an outer join adds.
                Slot system = table.slots().get(table.columns.size() - 1);
                lists.put(
                        expr,
                        SqlText.of(
                                expr instanceof Expr.Star && outline.parent(expr) instanceof Expr.Row
                                        ? columns
                                        : "(CASE WHEN " + cluster.qualified(system, outline.dialect)
                                                + " IS NULL THEN NULL ELSE (SELECT " + name + " FROM (SELECT " + columns
                                                + ") AS " + name + ") END)"));
            }
        }
        // Beside a NATURAL join such a column has another name, which only the uses that are bound get.
        boolean unsure = (block.joinsNaturally() || block.hidesNames())
                && uses.unsure().stream().anyMatch(slot -> !slot.schema().visible());
        if (unsure || Uses.namesWholeRow(outline, table, lists.keySet())) {
            throw declined(table);
        }
        return lists;
    }

    /** The columns that a star has of these items. */
    private static String listed(Outline outline, List<From> items, Leaf table, Predicate<Leaf> hiding)
            throws Declined {
        StringJoiner columns = new StringJoiner(", ");
        for (From item : items) {
            if (!(item instanceof From.Join join)) {
                Leaf leaf = outline.leaf(item);
                columns.add(columns(outline.dialect, leaf, hiding.test(leaf)).orElseThrow(() -> declined(table)));
            } else {
                From.Alias alias = join.alias();
                columns.add(
                        alias == null
                                ? sides(outline, join, table, hiding)
                                : outline.dialect.quote(alias.name().name()) + ".*");
            }
        }
        return columns.toString();
    }

    private static String sides(Outline outline, From.Join join, Leaf table, Predicate<Leaf> hiding) throws Declined {
        if (join.natural() || !join.using().isEmpty()) {
            throw declined(table);
        }
        return listed(outline, List.of(join.left(), join.right()), table, hiding);
    }

    /** An aliased join may have a name twice, so only a select within it can leave a column out. */
    private static SqlText derived(Outline outline, From.Join join, Leaf table, Predicate<Leaf> hiding)
            throws Declined {
        if (outline.dialect != Dialect.POSTGRESQL) {
            throw declined(table);
        }
        int start = join.span().start();
        int alias = Objects.requireNonNull(join.alias()).name().span().start();
        int end = start + outline.query.text(new Span(start, alias)).lastIndexOf(')') + 1;
        return SqlText.of(" LATERAL (SELECT " + sides(outline, join, table, hiding) + " FROM ")
                .copy(new Span(start, end))
                .text(")")
                .copy(new Span(end, join.span().end()));
    }

    /** Whether the query may read all columns of an aliased join, or count on their positions. */
    private static boolean showsAliasedJoin(Outline outline, Block block) {
        for (From.Join join : block.joins) {
            From.Alias alias = join.alias();
            if (alias != null
                    && (!alias.columns().isEmpty()
                            || Nodes.within(block.whole(), Expr.class).stream()
                                    .anyMatch(expr ->
                                            mayBeRow(outline, expr, alias.name().name())))) {
                return true;
            }
        }
        return false;
    }

    private static boolean mayBeRow(Outline outline, Expr expr, String alias) {
        if (expr instanceof Expr.Star star) {
            return star.table() == null
                    ? outline.parent(star) instanceof Select.Item
                    : star.table().last().name().equals(alias);
        }
        return expr instanceof Expr.Column column
                && (column.table() == null ? column.name() : column.table().last())
                        .name()
                        .equals(alias)
                && outline.query.column(column).isEmpty();
    }

    /**
     * PostgreSQL finds no field in an anonymous row that has passed through an expression. So where a query may take
     * fields, such a row gets the type of its table's shard on the finishing source.
     */
    static Map<Expr, SqlText> typedRows(Outline outline, Leaf table, String source) {
        Map<Expr, SqlText> rows = new HashMap<>();
        Optional<DataNode> node = table.table().placement().nodes().stream()
                .filter(each -> each.source().equals(source))
                .findFirst();
        if (node.isEmpty()
                || outline.dialect != Dialect.POSTGRESQL
                || (outline.all(From.Function.class).isEmpty()
                        && outline.all(Expr.Operation.class).stream()
                                .noneMatch(field -> Set.of(".", "[]").contains(field.operator())))) {
            return rows;
        }
        String schema = table.table().schemaName();
        String type = outline.dialect.quote(schema, node.get().table());
        String name = outline.dialect.quote(table.name());
        for (Expr.Column column : Nodes.within(table.region.block.whole(), Expr.Column.class)) {
            if (isRowOf(outline, column, table)) {
                rows.put(
                        column,
                        SqlText.of("(CASE WHEN " + name + " IS NOT DISTINCT FROM NULL THEN NULL ELSE CAST(" + name
                                + " AS " + type + ") END)"));
            }
        }
        return rows;
    }

    private static boolean isRowOf(Outline outline, Expr expr, Leaf table) {
        String name =
                expr instanceof Expr.Star star && star.table() != null && !(outline.parent(star) instanceof Select.Item)
                        ? star.table().last().name()
                        : expr instanceof Expr.Column column && column.table() == null && outline.slot(column) == null
                                ? column.name().name()
                                : null;
        return table.name().equals(name)
                && outline.blockAround(expr) == table.region.block
                && table.region.block.aliased(table.name()).isEmpty();
    }

    /** The columns of a star over USING or NATURAL, where a shared one has only its bare name. */
    private static String shared(Outline outline, Select.Item star, Leaf table) throws Declined {
        Block block = table.region.block;
        List<BoundQuery.Output> outputs =
                outline.query.outputs(block.select).orElseThrow(() -> declined(table)).stream()
                        .filter(output -> output.item().equals(star))
                        .toList();
        List<String> columns = new ArrayList<>();
        for (BoundQuery.Output output : outputs) {
            String name = output.name();
            Slot slot = outline.slotOf(output, block);
            boolean alone = outputs.stream()
                            .filter(other -> name != null && name.equalsIgnoreCase(other.name()))
                            .count()
                    == 1;
            if (name == null || (!alone && slot == null)) {
                throw declined(table);
            }
            columns.add((slot == null || (alone && isShared(block, name))
                            ? ""
                            : outline.dialect.quote(slot.leaf().name()) + ".")
                    + outline.dialect.quote(name));
        }
        return String.join(", ", columns);
    }

    private static boolean isShared(Block block, String name) {
        return block.joinsNaturally()
                || block.joins.stream().flatMap(join -> join.using().stream()).anyMatch(shared -> shared.name()
                        .equalsIgnoreCase(name));
    }

    private static Optional<String> columns(Dialect dialect, Leaf leaf, boolean listed) {
        if (listed) {
            return Optional.of(leaf.slots().stream()
                    .filter(slot -> slot.schema().visible())
                    .map(slot -> dialect.quote(leaf.name()) + "." + dialect.quote(slot.name()))
                    .collect(Collectors.joining(", ")));
        }
        Optional<String> name = Optional.empty();
        if (leaf.from instanceof From.Table table) {
            name = Optional.of(
                    table.alias() != null
                            ? table.alias().name().name()
                            : table.name().last().name());
        } else if (leaf.from instanceof From.Derived derived) {
            name = Optional.ofNullable(derived.alias())
                    .map(alias -> alias.name().name());
        } else if (leaf.from instanceof From.Function function) {
            name = Optional.ofNullable(function.alias())
                    .map(alias -> alias.name().name());
        }
        return name.map(own -> dialect.quote(own) + ".*");
    }

    private static Declined declined(Leaf table) {
        return new Declined(
                "the whole row of " + table.name() + " beside one of its invisible or system columns",
                "once gathered, the column would show. List the columns");
    }
}
