package io.kerf.engine.plan.write;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.plan.restate.HeldRows;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.Restatement;
import io.kerf.engine.plan.restate.Spliced;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Routing;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Form;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's writes within WITH. Each runs as a statement of its own, and its RETURNING rows take its place in those
 * after it. All parts must see the tables as they were, so a query that reads a written table runs before any write.
 */
final class NestedWrites implements Plan {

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
        WithParts uses = new WithParts(bound, with.tables(), new HashSet<>());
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
                uses.scans(body).filter(Scan::written).forEach(scan -> written.add(WithParts.name(scan)));
                uses.held().add(body);
            }
        }
        uses.requireUnwritten(main, written);
        lastNeeds = uses.needs(main);
        last = Spliced.of(edits, main, operands);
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
