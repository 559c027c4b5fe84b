package io.kerf.plugin.federation.outline;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.With;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The parts of a query that one database may never run, so that they must not fail on the shards. */
public final class Skipped {
    private static final Set<String> LAZY_CALLS = Set.of("COALESCE", "IF", "IFNULL");

    private Skipped() {}

    /** What may fail in a subquery that runs only if its branch of a CASE is taken. It has to stay in the final query. */
    static List<Expr> risks(Outline outline) {
        return outline.all(Query.class).stream()
                .filter(query -> isInBranch(outline, query))
                .flatMap(query -> Nodes.within(query, Expr.class).stream())
                .filter(expr -> Partiality.failsForSomeRows(outline, expr))
                .toList();
    }

    private static boolean isInBranch(Outline outline, Query query) {
        Node inner = query;
        for (Node outer = outline.parent(inner); outer instanceof Expr; outer = outline.parent(inner)) {
            boolean lazy = (outer instanceof Expr.Operation operation
                            && operation.operator().startsWith("CASE"))
                    || (outer instanceof Expr.Call call && LAZY_CALLS.contains(call.function()));
            if (lazy && !outer.children().get(0).span().contains(inner.span())) {
                return true;
            }
            inner = outer;
        }
        return false;
    }

    /** The CTEs that nothing reads, or only others of them. */
    public static List<With.Cte> unread(Outline outline) {
        List<With.Cte> unread = new ArrayList<>(outline.all(With.Cte.class));
        for (boolean shrinks = !unread.isEmpty(); shrinks; ) {
            Set<String> read = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
            outline.all(From.Table.class).stream()
                    .filter(table -> unread.stream().noneMatch(cte -> Nodes.holds(cte, table)))
                    .forEach(table -> read.add(table.name().last().name()));
            shrinks = unread.removeIf(cte -> read.contains(cte.name().name()));
        }
        return unread;
    }
}
