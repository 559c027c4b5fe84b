package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.Unions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Keeps the final query from plans in which a server is known to give a wrong answer, on plain tables too. */
final class ServerFaults {
    private final Outline outline;
    private final List<Expr> unkeyed;
    private final List<Expr> rowLists;
    private final List<Query> windowedLists = new ArrayList<>();
    private final List<WindowedList> correlatedLists = new ArrayList<>();

    ServerFaults(Outline outline, Clusters clusters) throws Declined {
        this.outline = outline;
        unkeyed = outline.dialect == Dialect.MYSQL ? new TimeKeys(outline).unkeyed(clusters) : List.of();
        rowLists = outline.dialect == Dialect.H2 ? rowLists(clusters) : List.of();
        for (Query query : outline.dialect == Dialect.MYSQL ? outline.all(Query.class) : List.<Query>of()) {
            Node parent = outline.parent(query);
            boolean compared = parent instanceof Expr.InQuery
                    || (parent instanceof Expr.Subquery && outline.parent(parent) instanceof Expr.Quantified);
            if (!compared || clusters.isAbsorbed(query) || !hasWindows(query)) {
                continue;
            }
            if (Nodes.within(query, Expr.Column.class).stream()
                    .map(outline::slot)
                    .anyMatch(slot -> slot != null && !Nodes.holds(query, slot.leaf().from))) {
                correlatedLists.add(new WindowedList(outline, clusters, query));
            } else {
                windowedLists.add(query);
            }
        }
    }

    /** H2 fails when it hands {@code (a, b) IN (…)} down to a derived table, and makes that of an OR of rows too. */
    private List<Expr> rowLists(Clusters clusters) {
        return outline.blocks.stream()
                .flatMap(block -> block.regions.stream())
                .flatMap(region -> region.conjuncts.stream())
                .filter(conjunct -> (conjunct instanceof Expr.In || conjunct instanceof Expr.Or)
                        && !clusters.isAbsorbed(conjunct)
                        && !Nodes.within(conjunct, Expr.Row.class).isEmpty())
                .toList();
    }

    private boolean hasWindows(QueryBody body) {
        return Unions.operands(body).stream().anyMatch(operand -> outline.blocks.stream()
                .anyMatch(block -> block.select.span().equals(operand.span()) && outline.hasWindows(block)));
    }

    void avoid(Edits edits) {
        unkeyed.forEach(column -> edits.replace(
                column.span(), SqlText.of("COALESCE(").copy(column.span()).text(")")));
        // MariaDB may move the comparison of IN or ANY into its subquery, before a window is computed; not so into a
        // derived table.
        windowedLists.forEach(query -> enclose(query, "", edits));
        correlatedLists.forEach(list -> list.rewrite(edits));
        if (outline.dialect == Dialect.H2) {
            rowLists.forEach(list ->
                    edits.replace(list.span(), ShardSelect.enclosed(list).text(" IS TRUE")));
            // H2 moves conditions into a union, past its limit.
            derived()
                    .filter(query -> query.limit() != null && query.body() instanceof QueryBody.SetOperation)
                    .forEach(query -> enclose(query, " OFFSET 0 ROWS", edits));
        } else if (outline.dialect == Dialect.MYSQL) {
            // Where MariaDB merges a derived table, the items that stand for one of its expressions come to share one
            // alias.
            boolean grouped = groupsByDerivedColumn();
            boolean repeated = outline.blocks.stream().anyMatch(this::repeatsDerivedColumn);
            derived()
                    .filter(query -> query.limit() == null
                            && ((grouped && selects(query, Nodes::hasSubquery))
                                    || (repeated
                                            && selects(
                                                    query,
                                                    item -> !(item.expr() instanceof Expr.Column
                                                            || item.expr() instanceof Expr.Star)))))
                    .forEach(query -> edits.append(query.span(), SqlText.of(" LIMIT 18446744073709551615")));
        }
    }

    /** Through an index, H2 finds a row once for each of 2 and 2.00 in a list, which a table's own column never has. */
    static Set<Slot> unindexable(Outline outline) {
        Set<Slot> slots = new HashSet<>();
        for (Expr expr : outline.dialect == Dialect.H2 ? outline.all(Expr.class) : List.<Expr>of()) {
            if (expr instanceof Expr.InQuery in && !listsColumn(outline, in.query())) {
                Stream.ofNullable(outline.slot(in.value())).forEach(slots::add);
            } else if (expr instanceof Expr.Quantified any
                    && any.source() instanceof Expr.Subquery list
                    && !listsColumn(outline, list.query())) {
                Stream.ofNullable(outline.slot(any.value())).forEach(slots::add);
            }
        }
        return slots;
    }

    private static boolean listsColumn(Outline outline, Query query) {
        BoundQuery.Output output = query.body() instanceof Select select ? outline.output(select, 0) : null;
        return output != null && output.column() != null;
    }

    private static void enclose(Query query, String end, Edits edits) {
        edits.replace(
                query.span(), SqlText.of("SELECT * FROM (").copy(query.span()).text(") AS kerf_enclosed" + end));
    }

    private Stream<Query> derived() {
        return outline.all(Query.class).stream()
                .filter(query ->
                        outline.parent(query) instanceof From.Derived || outline.parent(query) instanceof With.Cte);
    }

    private boolean groupsByDerivedColumn() {
        return outline.blocks.stream()
                .flatMap(block -> outline.groupSlots(block).stream())
                .anyMatch(slot -> slot.leaf().scan == null);
    }

    private boolean repeatsDerivedColumn(Block block) {
        List<Slot> shown = block.select.items().stream()
                .flatMap(item -> Stream.ofNullable(outline.slot(item.expr())))
                .filter(slot -> slot.leaf().scan == null)
                .toList();
        return Set.copyOf(shown).size() < shown.size()
                || (!shown.isEmpty()
                        && block.select.items().stream().anyMatch(item -> item.expr() instanceof Expr.Star));
    }

    private static boolean selects(Query query, Predicate<Select.Item> wanted) {
        return query.body() instanceof Select select
                && !select.from().isEmpty()
                && select.items().stream().anyMatch(wanted);
    }
}
