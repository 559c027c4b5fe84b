package io.kerf.plugin.federation.plan;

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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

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
                String columns = new StarColumns(outline, hiding)
                        .of(star.table() == null ? block.select.from() : List.of(table.from))
                        .orElseThrow(() -> declined(table));
                lists.put(star, SqlText.of(" " + columns + " "));
            }
        }
        for (From.Join join : showsAliasedJoin(outline, block) ? block.joins : List.<From.Join>of()) {
            if (join.alias() != null && Nodes.holds(join, table.from)) {
                lists.put(join, derived(outline, join, table, hiding));
            }
        }
        for (Expr expr : Nodes.within(block.whole(), Expr.class)) {
            if (outline.dialect == Dialect.POSTGRESQL && !lists.containsKey(expr) && isRowOf(outline, expr, table)) {
                String columns =
                        new StarColumns(outline, hiding).of(List.of(table.from)).orElseThrow();
                String name = outline.dialect.quote(table.name());
                // A system column is NULL only in the row that an outer join adds.
                Slot system = table.slots().get(table.columns.size() - 1);
                if (system.schema().visible()) {
                    throw declined(table);
                }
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

    /** An aliased join may have a name twice, so only a select within it can leave a column out. */
    private static SqlText derived(Outline outline, From.Join join, Leaf table, Predicate<Leaf> hiding)
            throws Declined {
        if (outline.dialect != Dialect.POSTGRESQL) {
            throw declined(table);
        }
        int start = join.span().start();
        int alias = Objects.requireNonNull(join.alias()).name().span().start();
        int end = start + outline.query.text(new Span(start, alias)).lastIndexOf(')') + 1;
        From.Join within = new From.Join(
                join.span(), join.kind(), join.left(), join.right(), join.natural(), join.on(), join.using(), null);
        String columns = new StarColumns(outline, hiding).of(List.of(within)).orElseThrow(() -> declined(table));
        return SqlText.of(" LATERAL (SELECT " + columns + " FROM ")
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
     * fields or call a user's function, such a row gets the type of its table's shard on the finishing source.
     */
    static Map<Expr, SqlText> typedRows(Outline outline, Leaf table, String source) {
        Map<Expr, SqlText> rows = new HashMap<>();
        Optional<DataNode> node = table.table().placement().nodes().stream()
                .filter(each -> each.source().equals(source))
                .findFirst();
        if (node.isEmpty()
                || outline.dialect != Dialect.POSTGRESQL
                || (outline.all(From.Function.class).isEmpty()
                        && outline.route.storedCalls().names().isEmpty()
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

    static boolean isRowOf(Outline outline, Expr expr, Leaf table) {
        return table.name().equals(rowName(outline, expr))
                && outline.blockAround(expr) == table.region.block
                && table.region.block.aliased(table.name()).isEmpty();
    }

    /** The table whose whole row it may stand for. */
    static @Nullable String rowName(Outline outline, Expr expr) {
        return expr instanceof Expr.Star star && star.table() != null && !(outline.parent(star) instanceof Select.Item)
                ? star.table().last().name()
                : expr instanceof Expr.Column column && column.table() == null && outline.slot(column) == null
                        ? column.name().name()
                        : null;
    }

    private static Declined declined(Leaf table) {
        return new Declined(
                        "the whole row of " + table.name()
                                + " beside an invisible or system column, or a value that its shards compute",
                        "once gathered, the column would show. List the columns")
                .unlessCopied();
    }
}
