package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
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
import io.kerf.engine.execute.MemoryMetaData;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.execute.Unit;
import io.kerf.engine.parse.Syntax;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Routing;
import io.kerf.engine.write.Form;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's writes within WITH. Each runs as a statement of its own, and its RETURNING rows take its place in those
 * after it. All parts must see the tables as they were, so a query that reads a written table runs before any write.
 */
final class NestedWrites implements Plan {

    private static final Pattern ABSENT =
            Pattern.compile("(?i)NOT\\s+EXISTS\\s*\\(\\s*SELECT\\s+(?:[\\w*]+\\s+)?FROM\\s+(\\w+)\\s*\\)");

    /** One query of the WITH clause. Unless it is {@code held}, it goes into the later steps as it is. */
    private record Named(Template head, Template whole, boolean held) {}

    /**
     * A part that runs by itself.
     *
     * @param needs the positions of the named queries that it reads
     * @param fills the position whose rows it gives: after those of the named queries come the parts of the last step
     */
    private record Step(SortedSet<Integer> needs, Template text, int fills) {}

    private final List<Named> named = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    private final SortedSet<Integer> lastNeeds;
    private final Spliced last;
    private final String keyword;
    private final Routing routing;
    private final ShardSql whole;

    /** Null for any other statement, and for one that a single database can run. */
    static @Nullable Plan of(Draft draft) throws SQLException {
        Bound bound = draft.bound();
        With with = bound.syntax() instanceof Query query
                ? query.with()
                : bound.syntax() instanceof Dml dml ? dml.with() : null;
        if (with == null || with.tables().stream().noneMatch(cte -> cte.body() instanceof Dml)) {
            return null;
        }
        boolean spread = bound.scans().stream()
                .anyMatch(scan -> scan.written() && scan.placement().nodes().size() > 1);
        return spread || !draft.routing(List.of()).alwaysOneShard() ? new NestedWrites(draft, with) : null;
    }

    private NestedWrites(Draft draft, With with) throws SQLException {
        Bound bound = draft.bound();
        EditSet edits = draft.logicalEdits();
        Uses uses = new Uses(bound, with.tables(), new HashSet<>());
        keyword = with.recursive() ? "WITH RECURSIVE " : "WITH ";
        routing = draft.routing(List.of());
        whole = draft.whole();
        List<With.Cte> ctes = with.tables();
        for (int i = 0; i < ctes.size(); i++) {
            With.Cte cte = ctes.get(i);
            Span body = cte.body().span();
            boolean shared = uses.isShared(cte);
            if (cte.body() instanceof Query && (uses.mustRunFirst(body) || (shared && !uses.needsWrite(body)))) {
                steps.add(new Step(uses.needs(body), edits.compile(body), i));
                uses.held().add(body);
            }
            named.add(new Named(
                    edits.compile(new Span(cte.span().start(), body.start())),
                    edits.compile(cte.span()),
                    cte.body() instanceof Dml || shared || uses.held().contains(body)));
        }
        Span main = new Span(with.span().end(), bound.syntax().span().end());
        List<Span> operands = new ArrayList<>();
        for (Span part : uses.independentParts(main)) {
            if (operands.stream().noneMatch(outer -> outer.contains(part)) && uses.mustRunFirst(part)) {
                steps.add(new Step(uses.needs(part), edits.compile(part), ctes.size() + operands.size()));
                operands.add(part);
            }
        }
        uses.held().addAll(operands);
        Set<String> written = new HashSet<>();
        for (int i = 0; i < ctes.size(); i++) {
            Span body = ctes.get(i).body().span();
            if (named.get(i).held() && !uses.held().contains(body)) {
                uses.requireUnwritten(body, written);
                steps.add(new Step(uses.needs(body), edits.compile(body), i));
                uses.scans(body).filter(Scan::written).forEach(scan -> written.add(Uses.name(scan)));
                uses.held().add(body);
            }
        }
        uses.requireUnwritten(main, written);
        lastNeeds = uses.needs(main);
        last = Spliced.of(edits, main, operands);
    }

    /** What the parts of the statement read. {@code held} has those whose rows are known by now. */
    private record Uses(Bound bound, List<With.Cte> ctes, Set<Span> held) {
        static String name(Scan scan) {
            return scan.table().toLowerCase(Locale.ROOT);
        }

        private boolean isRunBy(Span part, Span place) {
            return part.contains(place)
                    && held.stream().noneMatch(known -> !known.equals(part) && known.contains(place));
        }

        Stream<Scan> scans(Span part) {
            return bound.scans().stream()
                    .filter(scan -> isRunBy(part, scan.name().span()));
        }

        SortedSet<Integer> needs(Span part) {
            SortedSet<Integer> needs = new TreeSet<>();
            Deque<Span> open = new ArrayDeque<>(List.of(part));
            while (!open.isEmpty()) {
                Span next = open.pop();
                for (From.Table table : bound.all(From.Table.class)) {
                    if (!isRunBy(next, table.span())
                            || bound.scans().stream()
                                    .anyMatch(scan -> scan.name().equals(table.name()))) {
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
                                                        .contains(found.table()
                                                                .name()
                                                                .span()))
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
                            && !(table.written()
                                    && cte.span().contains(table.name().span())))
                    .toList();
            Expr where = select.where();
            if (where == null || writers.size() != 1) {
                return false;
            }
            for (Expr test : where instanceof Expr.And all ? all.operands() : List.of(where)) {
                Matcher absent = ABSENT.matcher(bound.text(test.span()));
                if (absent.matches()
                        && absent.group(1)
                                .equalsIgnoreCase(writers.get(0).name().name())) {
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
                                            && bound.scans().stream().noneMatch(scan -> scan.name()
                                                    .equals(table.name())))
                            .count()
                    > 1;
        }

        boolean needsWrite(Span part) {
            return needs(part).stream().anyMatch(position -> ctes.get(position).body() instanceof Dml);
        }

        boolean mustRunFirst(Span part) {
            Set<String> written =
                    bound.scans().stream().filter(Scan::written).map(Uses::name).collect(Collectors.toSet());
            return scans(part).anyMatch(scan -> written.contains(name(scan)))
                    && needs(part).stream()
                            .map(position -> ctes.get(position).body())
                            .noneMatch(
                                    body -> body instanceof Dml || body.span().equals(part));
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
                    throw KerfException.refused(
                            "this write within WITH", "it is read before it is defined. Put it first");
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

    private Phrase with(SortedSet<Integer> needs, Map<Integer, String> rows, Run run) throws SQLException {
        Phrase sql = new Phrase(run);
        for (int position : needs) {
            Named query = named.get(position);
            sql.add(sql.length() == 0 ? keyword : ", ");
            String known = rows.get(position);
            if (query.held() && known != null) {
                sql.add(query.head()).add(known + ")");
            } else {
                sql.add(query.whole());
            }
        }
        return sql.add(" ");
    }

    /** A query for the same rows; null for a count. */
    private static @Nullable String asQuery(Outcome outcome, Syntax syntax) throws SQLException {
        Rows result = outcome.rows();
        if (result == null) {
            return null;
        }
        MemoryRows rows = HeldRows.of(result);
        StringJoiner items = new StringJoiner(", ", "SELECT ", "");
        for (int i = 0; i < rows.width(); i++) {
            MemoryMetaData.Column column = rows.columns().get(i);
            items.add("CAST(%s AS %s) AS %s"
                    .formatted(
                            rows.all().isEmpty() ? "NULL" : "column" + (i + 1),
                            Form.postgresType(column.typeName()),
                            Dialect.POSTGRESQL.quote(column.label())));
        }
        StringJoiner values = new StringJoiner(", ", " FROM (VALUES ", ") kerf_rows").setEmptyValue(" WHERE false");
        for (List<Cell> row : rows.all()) {
            values.add(row.stream()
                    .map(cell -> syntax.literal(
                            cell.value() instanceof byte[] bytes
                                    ? "\\x" + HexFormat.of().formatHex(bytes)
                                    : cell.text()))
                    .collect(Collectors.joining(", ", "(", ")")));
        }
        return items + values.toString();
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Syntax syntax = run.call().text().syntax();
        return run.executor().atomically(run.call(), () -> {
            Map<Integer, String> rows = new TreeMap<>();
            for (Step step : steps) {
                with(step.needs(), rows, run)
                        .add(step.text())
                        .restated((plan, inner) -> inner.reading(() -> {
                            try (Outcome outcome = plan.run(inner)) {
                                Optional.ofNullable(asQuery(outcome, syntax))
                                        .ifPresent(query -> rows.put(step.fills(), query));
                                return true;
                            }
                        }));
            }
            Phrase sql = with(lastNeeds, rows, run);
            last.addTo(
                    sql,
                    IntStream.iterate(named.size(), position -> position + 1)
                            .mapToObj(position -> "(" + rows.get(position) + ")")
                            .iterator());
            return sql.restated(Plan::run);
        });
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Step first = steps.get(0);
        Preview own = with(first.needs(), Map.of(), run).add(first.text()).restated(Plan::preview);
        return new Preview(own.units(), own.merge() + "; then the other parts, one after the other");
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        return Restatement.describe(whole, routing, run);
    }
}
