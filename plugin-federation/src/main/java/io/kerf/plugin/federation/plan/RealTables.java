package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.TableScan;
import io.kerf.api.merge.Fragment;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.run.CopyingPlan;
import io.kerf.plugin.federation.run.Resources;
import io.kerf.plugin.federation.run.TableCopies;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans a query that asks more of a table than its rows: a default, a sample, its key or how a value is stored. The query runs as
 * it is written, over temporary tables that are like its own.
 *
 * @param need the refusal if it cannot
 */
record RealTables(Outline outline, String source, Declined need) {

    /** {@code inPlace} tells the tables that the source has whole. */
    MergePlan plan(Predicate<TableScan> inPlace, Resources resources) throws SQLException {
        if (outline.all(Node.class).stream().anyMatch(this::needsOriginal)) {
            throw need;
        }
        return new CopyingPlan(outline.dialect, resources, source, choice(inPlace), choice(table -> table.schema()
                .isEmpty()));
    }

    private boolean isMysql() {
        return outline.dialect == Dialect.MYSQL;
    }

    /** A copy has the rows of one time, and system columns of its own. */
    private boolean needsOriginal(Node node) {
        if (isMysql()) {
            return node instanceof From.Table table
                    && table.arguments().stream()
                            .flatMap(time -> time.descendants().stream())
                            .anyMatch(part -> part instanceof Expr.Column || part instanceof Query);
        }
        return node instanceof Expr.Column column
                && outline.slot(column) == null
                && column.name().name().matches("[xc]m(in|ax)|ctid|tableoid");
    }

    private CopyingPlan.Choice choice(Predicate<TableScan> inPlace) throws SQLException {
        List<Leaf> copied = outline.blocks.stream()
                .flatMap(block -> block.leaves.stream())
                .filter(leaf -> leaf.scan != null && !inPlace.test(leaf.scan))
                .toList();
        List<CopyingPlan.Copy> copies = new ArrayList<>();
        for (Leaf leaf : copied) {
            copies.add(copy(leaf));
        }
        List<TableScan> kept = outline.query.tables().stream().filter(inPlace).toList();
        Map<Span, String> rows = typedRows(copied);
        return new CopyingPlan.Choice(copies, outline.route.finish(source, kept, edits -> {
            edit(copied, edits);
            rows.forEach((span, sql) -> edits.replace(span, SqlText.of(sql)));
        }));
    }

    /** Gives whole rows the type of a shard. That of a copy suits no function, and is gone before a driver asks for its name. */
    private Map<Span, String> typedRows(List<Leaf> copied) throws SQLException {
        Map<Span, String> rows = new HashMap<>();
        for (Expr row : isMysql() ? List.<Expr>of() : outline.all(Expr.class)) {
            Leaf table = tableOfRow(row);
            Node user = outline.parent(row);
            if (table != null
                    && copied.contains(table)
                    && !(row instanceof Expr.Star && user instanceof Expr.Row)
                    && !(user instanceof Expr.Call call && Assembly.measures(call))) {
                rows.put(
                        row.span(),
                        "(SELECT CASE WHEN %1$s.ctid IS NOT NULL THEN CAST(ROW(%1$s.*) AS %2$s) END AS %1$s)"
                                .formatted(
                                        outline.dialect.quote(table.name()),
                                        outline.route
                                                .model(table.table(), source)
                                                .orElseThrow(() -> need)));
            }
        }
        return rows;
    }

    private @Nullable Leaf tableOfRow(Expr row) {
        String name = Stars.rowName(outline, row);
        return name == null
                ? null
                : outline.upFrom(row)
                        .flatMap(around -> Stream.ofNullable(
                                outline.blockOf(around instanceof Query sorted ? sorted.body() : around)))
                        .takeWhile(block -> row instanceof Expr.Star
                                || block.aliased(name).isEmpty()
                                || block.itemAround(row).isPresent())
                        .flatMap(block -> block.leaves.stream())
                        .filter(leaf -> leaf.isCalled(name))
                        .findFirst()
                        .orElse(null);
    }

    private static String nameOfCopy(Leaf table) {
        return "kerf_copy_" + table.from.span().start();
    }

    /** The table with what chooses among its parts, such as ONLY or PARTITION. */
    private static Span withoutAlias(Leaf table) {
        return new Span(table.from.span().start(), ((From.Table) table.from).aliasOffset());
    }

    private CopyingPlan.Copy copy(Leaf leaf) throws SQLException {
        From.Table table = (From.Table) leaf.from;
        // A sample is drawn before any condition applies, and relevance depends on all rows.
        boolean whole = table.sampled() || isSearched(leaf);
        Fragment fragment = whole
                ? outline.route.whole(leaf.table())
                : outline.route
                        .fragment(List.of(leaf.table()), List.of(leaf.table()))
                        .orElseThrow(() -> need);
        boolean filters = !whole
                && !leaf.region.block.hidesNames()
                && (table.alias() == null || table.alias().columns().isEmpty());
        SqlText sql = SqlText.of("SELECT ")
                .blank(CopyingPlan.ITEMS)
                .text(" FROM ")
                .copy(filters ? table.span() : withoutAlias(leaf))
                .text(" WHERE 1 = 1");
        for (Expr conjunct : filters ? leaf.region.conjuncts : List.<Expr>of()) {
            if (suitsShards(conjunct, leaf)) {
                sql = sql.text(" AND ").append(ShardSelect.enclosed(conjunct));
            }
        }
        TableSchema schema = leaf.table().schema().orElseThrow();
        // A row's versions share its key.
        boolean history = isMysql() && table.sampled();
        return new CopyingPlan.Copy(
                nameOfCopy(leaf),
                new TableSchema(
                        table.name().last().name(),
                        isMysql() && !history ? schema.columns() : leaf.columns,
                        history ? List.of() : schema.indexes()),
                model(leaf),
                fragment.prepare(sql.text(" LIMIT ").blank(CopyingPlan.LIMIT)));
    }

    private boolean isSearched(Leaf table) {
        return isMysql()
                && outline.all(Expr.Call.class).stream()
                        .filter(call -> call.function().equals("MATCH")
                                && !call.arguments().isEmpty())
                        .map(call -> outline.slot(call.arguments().get(0)))
                        .anyMatch(slot -> slot != null && slot.leaf() == table);
    }

    /** The final query evaluates it again, and must come to the same. */
    private boolean suitsShards(Expr conjunct, Leaf table) {
        return outline.isOver(conjunct, List.of(table))
                && !Nodes.hasSubquery(conjunct)
                && !ZeroDates.areTestedIn(outline, conjunct)
                && Nodes.within(conjunct, Expr.Call.class).stream()
                        .noneMatch(call -> asksTable(call) || (isMysql() && readsClock(call)));
    }

    private static boolean asksTable(Expr.Call call) {
        return Assembly.measures(call) || call.function().matches("DEFAULT|MATCH");
    }

    private boolean readsClock(Expr.Call call) {
        return outline.traits(call).dependence() == FunctionTraits.Dependence.CLOCK;
    }

    private Optional<String> model(Leaf leaf) throws SQLException {
        if (outline.all(Expr.Call.class).stream().noneMatch(RealTables::asksTable)) {
            return Optional.empty();
        }
        Optional<String> model = outline.route.model(leaf.table(), source);
        boolean asked = outline.all(Expr.Call.class).stream()
                .filter(RealTables::asksTable)
                .flatMap(call -> call.descendants().stream())
                .anyMatch(node -> node instanceof Expr.Star
                        || (node instanceof Expr.Column column
                                && outline.query
                                        .column(column)
                                        .map(origin -> origin.table().equals(leaf.scan))
                                        .orElse(true)));
        if (asked && model.isEmpty()) {
            throw need;
        }
        return model;
    }

    private void edit(List<Leaf> copied, Edits edits) {
        Dialect dialect = outline.dialect;
        for (Leaf leaf : copied) {
            // MySQL's index hints go with the table; PostgreSQL's column names and sample stay.
            boolean aliased = !isMysql() && leaf.from.alias() != null;
            edits.replace(
                    isMysql() ? leaf.from.span() : withoutAlias(leaf),
                    SqlText.of(" " + TableCopies.name(dialect, nameOfCopy(leaf))
                            + (aliased ? " " : " AS " + dialect.quote(leaf.name()) + " ")));
            FinalEdits.spellOutTable(outline, leaf.region.block.select, edits);
        }
        for (Expr.Column column : outline.all(Expr.Column.class)) {
            Slot slot = outline.slot(column);
            if (slot == null || !copied.contains(slot.leaf())) {
                continue;
            }
            String table = dialect.quote(slot.leaf().name());
            Name qualifier = column.table();
            if (!isMysql() && !slot.schema().visible()) {
                edits.replace(
                        column.span(),
                        SqlText.of(TableCopies.systemColumn(nameOfCopy(slot.leaf()), slot.name(), table)));
            } else if (qualifier != null && qualifier.parts().size() > 1) {
                edits.replace(qualifier.span(), SqlText.of(table));
            }
        }
        // Kerf would fix the time earlier than the source reads it for a default.
        for (Expr.Call call : outline.all(Expr.Call.class)) {
            if (isMysql() && readsClock(call) && call.arguments().stream().allMatch(Expr.Literal.class::isInstance)) {
                edits.replace(call.span(), SqlText.of(outline.query.text(call.span())));
            }
        }
    }
}
