package io.kerf.engine.planner;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Yield;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.MergeSyntax;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.plan.Freshness;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.HeldRows;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.unit.Delta;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * H2's {@code SELECT … FROM FINAL TABLE (write)}, and the same with NEW or OLD. The write runs as a statement of its own,
 * whose shards give the rows, and those take its place in the query.
 *
 * @param alias what to add after the rows
 * @param rowEach whether the write has a row for each that it counts
 */
record DeltaPlan(Lexed text, Span before, Span write, Span after, String alias, Delta delta, boolean rowEach)
        implements Plan {

    /** Null for any other text, and where no table needs it. */
    static Planner.@Nullable Planned of(Lexed text, Statement.Unparsed unparsed, Placer placer, Catalog catalog)
            throws SQLException {
        if (text.syntax().dialect() != Dialect.H2
                || unparsed.words().stream().noneMatch(word -> placer.isSpread(word.name()))) {
            return null;
        }
        Code code = Code.of(text.sql(), text.syntax());
        int at = IntStream.range(0, code.size())
                .filter(i -> code.at(i).is("OLD", "NEW", "FINAL")
                        && code.at(i + 1).is("TABLE")
                        && code.at(i + 2).is("("))
                .findFirst()
                .orElse(-1);
        int close = at < 0 ? code.size() : code.closing(at + 2);
        if (close == code.size() || close == at + 3) {
            return null;
        }
        boolean previews = code.at(0).is("PREVIEW");
        Span before = new Span(
                code.at(previews ? 1 : 0).span().start(), code.at(at).span().start());
        Span write = new Span(
                code.at(at + 3).span().start(), code.at(close - 1).span().end());
        Span after = new Span(code.at(close).span().end(), text.sql().length());
        String sql = text.sql();
        Lexed inner = text.excerpt(List.of(write));
        Statement outer = Parser.parse(text.rewritten(
                sql.substring(before.start(), before.end()) + "(SELECT 1)" + sql.substring(after.start())));
        Statement written = Parser.parse(inner);
        MergeSyntax merge = written instanceof Dml ? null : MergeSyntax.of(inner);
        if (!(outer instanceof Query query) || !(written instanceof Dml || merge != null)) {
            return null;
        }
        Binder binder = new Binder(inner, written, placer, catalog);
        if (merge != null) {
            binder.table(merge.table(), false, true);
        }
        Bound bound = Parser.walk(written, tree -> binder.bind());
        Scan table = bound.scans().stream().filter(Scan::written).findFirst().orElse(null);
        if (table == null || table.schema().isEmpty()) {
            return null;
        }
        Delta delta = new Delta(
                code.at(at).word(),
                table.schema().get().columns().stream()
                        .filter(ColumnSchema::visible)
                        .toList());
        if (!delta.suits(inner.sql())) {
            return null;
        }
        From place = placeOf(query, before.end() - before.start());
        String alias =
                place.alias() == null ? " " + bound.text(table.name().last().span()) + " " : " ";
        boolean rowEach = !code.at(at + 3).is("MERGE", "REPLACE")
                && !(written instanceof Dml.Insert insert && insert.upsert() != null);
        Plan plan = new DeltaPlan(text, before, write, after, alias, delta, rowEach);
        BitSet literals = new BitSet();
        literals.set(0, text.literalCount());
        return new Planner.Planned(
                previews ? new PreviewPlan(plan) : plan,
                Yield.ROWS,
                literals,
                !bound.provisional(),
                null,
                Freshness.of(bound, false),
                PlanCache.tableBytes(bound));
    }

    /** H2 runs the write each time that its plan comes to read the rows: once only if that is the first thing it does. */
    private static From placeOf(Query query, int offset) throws KerfException {
        if (query.body() instanceof Select select
                && select.from().size() == 1
                && query.limit() == null
                && (select.where() == null || !mayBeConstant(select.where()))) {
            From first = select.from().get(0);
            while (first instanceof From.Join join && join.kind() == From.Join.Kind.LEFT) {
                first = join.left();
            }
            if (first instanceof From.Derived && first.span().start() == offset) {
                return first;
            }
        }
        throw KerfException.refused(
                "a write within this query",
                "H2's plan decides how often it runs. Put it first in the outermost FROM, with only left joins, and"
                        + " without a LIMIT or a constant condition");
    }

    private static boolean mayBeConstant(Expr condition) {
        return condition instanceof Expr.And and
                ? and.operands().stream().anyMatch(DeltaPlan::mayBeConstant)
                : condition.descendants().stream().noneMatch(Expr.Column.class::isInstance)
                        || condition.descendants().stream()
                                .anyMatch(node ->
                                        (node instanceof Expr.Keyword word && word.word() == Expr.Keyword.Word.NULL)
                                                || (node instanceof Expr.And part && mayBeConstant(part)));
    }

    private Phrase query(@Nullable String rows, Run run) {
        String nulls = rows != null
                ? rows
                : delta.columns().stream()
                        .map(column -> Delta.literal(column, null))
                        .collect(Collectors.joining(", ", "(", ")"));
        return new Phrase(run)
                .add(text, before)
                .add("(SELECT * FROM (VALUES " + nulls + ") kerf_rows (" + delta.names() + ")")
                .add((rows == null ? " WHERE FALSE)" : ")") + alias)
                .add(text, after);
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        return run.executor().atomically(run.call(), () -> {
            String rows = new Phrase(run)
                    .add(text, write)
                    .restated((plan, inner) -> inner.reading(() -> {
                        inner.call().keys(new KeyRequest(List.of(), List.of(), delta));
                        try (Outcome outcome = plan.run(inner)) {
                            return values(outcome);
                        }
                    }));
            return query(rows.isEmpty() ? null : rows, run).restated(Plan::run);
        });
    }

    private String values(Outcome outcome) throws SQLException {
        StringJoiner all = new StringJoiner(", ");
        HeldRows held = new HeldRows("this statement");
        Rows rows = outcome.keys();
        long count = 0;
        for (; rows != null && rows.next(); count++) {
            StringJoiner row = new StringJoiner(", ", "(", ")");
            for (int i = 1; i <= delta.columns().size(); i++) {
                row.add(rows.cell(i).text());
            }
            held.value(row.toString());
            held.row();
            all.add(row.toString());
        }
        if (rowEach && count != outcome.count()) {
            throw KerfException.refused(
                    delta.stage() + " TABLE of this write", "its steps do not give each row. Use a query of its own");
        }
        return all.toString();
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Preview own = new Phrase(run).add(text, write).restated(Plan::preview);
        return new Preview(own.units(), own.merge() + "; then select from the written rows");
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        int first = text.firstParameterFrom(write.start());
        int end = text.firstParameterFrom(write.end());
        int[] origins = IntStream.range(0, text.parameterCount())
                .filter(slot -> slot < first || slot >= end)
                .toArray();
        return query(null, run).restated((plan, inner) -> new RenumberedPlan(plan, origins).representative(inner));
    }

    @Override
    public boolean repeatable() {
        return false;
    }
}
