package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the parts of a statement with WITH read. {@code held} has those whose rows are known by now. */
record WithParts(Bound bound, List<With.Cte> ctes, Set<Span> held) {
    private static final Pattern ABSENT =
            Pattern.compile("(?i)NOT\\s+EXISTS\\s*\\(\\s*SELECT\\s+(?:[\\w*]+\\s+)?FROM\\s+(\\w+)\\s*\\)");

    static String name(Scan scan) {
        return scan.table().toLowerCase(Locale.ROOT);
    }

    private boolean isRunBy(Span part, Span place) {
        return part.contains(place) && held.stream().noneMatch(known -> !known.equals(part) && known.contains(place));
    }

    Stream<Scan> scans(Span part) {
        return bound.scans().stream().filter(scan -> isRunBy(part, scan.name().span()));
    }

    SortedSet<Integer> needs(Span part) {
        SortedSet<Integer> needs = new TreeSet<>();
        Deque<Span> open = new ArrayDeque<>(List.of(part));
        while (!open.isEmpty()) {
            Span next = open.pop();
            for (From.Table table : bound.all(From.Table.class)) {
                if (!isRunBy(next, table.span())
                        || bound.scans().stream().anyMatch(scan -> scan.name().equals(table.name()))) {
                    continue;
                }
                for (int i = 0; i < ctes.size(); i++) {
                    Span body = ctes.get(i).body().span();
                    if (ctes.get(i).name().name().equals(table.name().last().name())
                            && needs.add(i)
                            && !held.contains(body)) {
                        open.push(body);
                    }
                }
            }
        }
        return needs;
    }

    /** The operands of its UNION, and the subqueries that use only their own tables, in the order of the text. */
    List<Span> independentParts(Span main) {
        List<Span> parts = new ArrayList<>();
        if (bound.syntax() instanceof Query query && query.body() instanceof QueryBody.SetOperation operation) {
            operation.operands().forEach(operand -> parts.add(operand.span()));
        }
        for (Query query : bound.all(Query.class)) {
            if (main.contains(query.span())
                    && query.descendants().stream()
                            .allMatch(node -> !(node instanceof Expr.Column column)
                                    || bound.column(column)
                                            .filter(found -> query.span()
                                                    .contains(
                                                            found.table().name().span()))
                                            .isPresent())) {
                parts.add(query.span());
            }
        }
        parts.sort(Comparator.comparingInt(Span::start).thenComparingInt(part -> -part.end()));
        return parts;
    }

    private boolean writes(With.Cte cte, Scan table) {
        return bound.scans().stream()
                .anyMatch(other -> other.written()
                        && name(other).equals(name(table))
                        && cte.span().contains(other.name().span()));
    }

    private boolean isReadOnlyIfUnwritten(Scan scan) {
        return bound.all(Select.class).stream()
                .anyMatch(select -> select.from().stream().anyMatch(from -> from.span()
                                .contains(scan.name().span()))
                        && findsRowsOnlyIfUnwritten(select, scan));
    }

    /** As with {@code WHERE … AND NOT EXISTS (SELECT 1 FROM inserted)}, where that is the table's only write. */
    private boolean findsRowsOnlyIfUnwritten(Select select, Scan table) {
        List<With.Cte> writers = ctes.stream()
                .filter(cte -> writes(cte, table)
                        && !(table.written() && cte.span().contains(table.name().span())))
                .toList();
        Expr where = select.where();
        if (where == null || writers.size() != 1) {
            return false;
        }
        for (Expr test : where instanceof Expr.And all ? all.operands() : List.of(where)) {
            Matcher absent = ABSENT.matcher(bound.text(test.span()));
            if (absent.matches()
                    && absent.group(1).equalsIgnoreCase(writers.get(0).name().name())) {
                return true;
            }
        }
        return false;
    }

    /** All of its readers must get the same rows, also with random values or among other writers. */
    boolean isShared(With.Cte cte) {
        return bound.all(From.Table.class).stream()
                        .filter(table ->
                                table.name().last().name().equals(cte.name().name())
                                        && !cte.span().contains(table.span())
                                        && bound.scans().stream()
                                                .noneMatch(scan -> scan.name().equals(table.name())))
                        .count()
                > 1;
    }

    boolean needsWrite(Span part) {
        return needs(part).stream().anyMatch(position -> ctes.get(position).body() instanceof Dml);
    }

    boolean mustRunFirst(Span part) {
        Set<String> written = bound.scans().stream()
                .filter(Scan::written)
                .map(WithParts::name)
                .collect(Collectors.toSet());
        return scans(part).anyMatch(scan -> written.contains(name(scan)))
                && needs(part).stream()
                        .map(position -> ctes.get(position).body())
                        .noneMatch(body -> body instanceof Dml || body.span().equals(part));
    }

    /** Whether it is the table of an ON CONFLICT DO UPDATE, and another part does more to it than delete. */
    private boolean mayUpdateTwice(Scan scan) {
        Dml.Insert upsert = bound.all(Dml.Insert.class).stream()
                .filter(insert -> insert.table().name().equals(scan.name())
                        && !Clauses.assignments(insert).isEmpty())
                .findFirst()
                .orElse(null);
        return upsert != null
                && !(upsert.source() instanceof Query query
                        && query.body() instanceof Select select
                        && findsRowsOnlyIfUnwritten(select, scan))
                && ctes.stream()
                        .filter(cte -> !(cte.body() instanceof Dml.Delete)
                                && !cte.span().contains(scan.name().span()))
                        .anyMatch(cte -> writes(cte, scan));
    }

    /** New rows may go into a table that has been written: a unique key would see the earlier ones too. */
    void requireUnwritten(Span part, Set<String> written) throws SQLException {
        List<Span> run = new ArrayList<>(List.of(part));
        for (int position : needs(part)) {
            Statement body = ctes.get(position).body();
            if (body instanceof Dml && !held.contains(body.span())) {
                throw KerfException.refused("this write within WITH", "it is read before it is defined. Put it first");
            }
            if (!held.contains(body.span())) {
                run.add(body.span());
            }
        }
        // No stored function reads a sharded table.
        boolean readable =
                bound.scans().stream().anyMatch(scan -> scan.keyed() == null && written.contains(name(scan)));
        for (Expr.Call call : readable ? bound.all(Expr.Call.class) : List.<Expr.Call>of()) {
            if (bound.function(call).dependence() == FunctionTraits.Dependence.READS
                    && run.stream().anyMatch(span -> isRunBy(span, call.span()))) {
                throw KerfException.refused(
                        "this write within WITH",
                        "a later part calls " + call.name().last().name()
                                + "(), which might see the change that one"
                                + " database hides from it. Call it in a statement of its own");
            }
        }
        for (Scan scan : run.stream().flatMap(this::scans).toList()) {
            if (written.contains(name(scan)) && mayUpdateTwice(scan)) {
                throw KerfException.refused(
                        "this write within WITH",
                        "its upsert might update a row of " + scan.table() + " that another part has written, which"
                                + " is an error in one database. Use two statements");
            }
            if (written.contains(name(scan))
                    && !isReadOnlyIfUnwritten(scan)
                    && bound.all(Dml.Insert.class).stream()
                            .noneMatch(insert -> insert.table().name().equals(scan.name()))) {
                throw KerfException.refused(
                        "this write within WITH",
                        "a later part uses " + scan.table() + ", and would see the change, which one database hides"
                                + " from it. Read the table in a WITH query of its own");
            }
        }
    }
}
