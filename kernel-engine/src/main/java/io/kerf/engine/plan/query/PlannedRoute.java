package io.kerf.engine.plan.query;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.Effect;
import io.kerf.api.bind.TableScan;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.FinalQuery;
import io.kerf.api.merge.Fragment;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.Route;
import io.kerf.api.merge.ShardQuery;
import io.kerf.api.merge.StoredCalls;
import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Execution;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.bind.Searches;
import io.kerf.engine.execute.Read;
import io.kerf.engine.execute.fetch.ResultSize;
import io.kerf.engine.logical.RowTypes;
import io.kerf.engine.logical.RowVersions;
import io.kerf.engine.plan.Clock;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.routine.Copies;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What mergers see of a query's routing. */
final class PlannedRoute implements Route {
    private final Draft draft;
    private final EditSet edits;
    private final Routing routing;
    private final @Nullable String obstacle;
    private final ResultSize size;
    private final @Nullable CopiedCode copied;
    private MergeChoice refusal;
    private boolean finishes;

    PlannedRoute(Draft draft, Routing routing, @Nullable String obstacle, @Nullable CopiedCode copied)
            throws SQLException {
        this.copied = copied;
        this.draft = draft;
        this.edits = draft.spreadEdits();
        this.routing = routing;
        this.obstacle = obstacle;
        this.size = Widths.of((Bound.OfQuery) draft.bound());
        this.refusal = new MergeChoice(
                null, "this query across shards", Objects.requireNonNullElse(obstacle, "no merger accepts it"));
    }

    @Override
    public Optional<String> obstacle() {
        return Optional.ofNullable(obstacle);
    }

    @Override
    public boolean keepsTogether(List<Expr> expressions) {
        Bound bound = draft.bound();
        Set<BoundColumn> columns = new HashSet<>();
        expressions.forEach(expr -> columns.addAll(bound.rowColumns(expr)));
        return routing.keepsTogether(columns, bound.facts());
    }

    @Override
    public ShardQuery prepare(SqlText sql) {
        return new Prepared(compile(sql), null, draft.bound().effect(), hasStar(), size);
    }

    @Override
    public ShardQuery prepare(SqlText sql, Union union) {
        ShardUnion combined = new ShardUnion(compile(union.select()), compile(union.order()), union.page());
        return new Prepared(compile(sql), combined, draft.bound().effect(), hasStar(), size);
    }

    private ShardSql compile(SqlText sql) {
        if (obstacle != null) {
            throw new IllegalStateException("the query cannot run shard by shard: " + obstacle);
        }
        return draft.sql(edits.compile(sql));
    }

    @Override
    public Optional<Fragment> fragment(List<TableScan> tables, List<TableScan> drivers) throws SQLException {
        Routing own = draft.routing(scans(tables), scans(drivers));
        return own.alwaysOneShard() || !own.mayBeApart()
                ? Optional.of(new PlannedFragment(
                        draft, RowTypes.beside((Scan) tables.get(0), draft.bound(), edits), own, false))
                : Optional.empty();
    }

    @Override
    public Fragment whole(TableScan table) throws SQLException {
        List<Scan> alone = List.of((Scan) table);
        return new PlannedFragment(draft, edits, draft.routing(alone, alone), true);
    }

    @Override
    public boolean ranksByRows(Expr.Call match) throws SQLException {
        return Searches.ranksByRows(match, draft.bound());
    }

    @Override
    public Optional<String> model(TableScan table, String source) throws SQLException {
        return Optional.ofNullable(Copies.model((Scan) table, draft.bound(), source, true));
    }

    @Override
    public boolean isPortable(Expr.Call call) throws SQLException {
        FunctionTraits.Dependence dependence = draft.bound().function(call).dependence();
        Calls calls = draft.calls();
        return dependence == FunctionTraits.Dependence.NONE
                || (calls != null && calls.isPure(call))
                || (dependence == FunctionTraits.Dependence.CLOCK && Clock.canPin(call, draft.bound()));
    }

    @Override
    public boolean isRowVersion(Expr.Column column) {
        return RowVersions.has(draft.bound(), column);
    }

    @Override
    public String defaultSource() {
        return draft.defaultSource().name();
    }

    @Override
    public StoredCalls storedCalls() {
        Calls calls = draft.calls();
        return calls != null
                ? calls.forMergers()
                : new StoredCalls(Set.of(), draft.bound().catalog().sources(), null, false);
    }

    @Override
    public FinalQuery finish(String source, List<TableScan> kept, Consumer<Edits> editor) throws SQLException {
        return finish(
                source,
                kept,
                editor,
                SqlText.EMPTY.copy(draft.span()),
                Extent.of((Bound.OfQuery) draft.bound()),
                new Description((Bound.OfQuery) draft.bound(), draft.sources(), source, null));
    }

    @Override
    public FinalQuery finish(String source, List<TableScan> kept, Consumer<Edits> editor, SqlText sql)
            throws SQLException {
        return finish(source, kept, editor, sql, Extent.unknown(draft.bound().effect()), null);
    }

    private FinalQuery finish(
            String source,
            List<TableScan> kept,
            Consumer<Edits> editor,
            SqlText sql,
            Extent extent,
            @Nullable Description description)
            throws SQLException {
        Selection.Shard shard =
                draft.routing(scans(kept), List.of()).on(draft.sources().get(source));
        if (shard == null) {
            throw new IllegalArgumentException(source + " lacks a whole copy of a table that is to be read there");
        }
        EditSet own = edits.fork();
        draft.bound().scans().stream().filter(scan -> !kept.contains(scan)).forEach(own::dropAlias);
        RowTypes.on(source, draft.bound(), own);
        editor.accept(own);
        if (copied != null) {
            copied.rename(own);
        }
        finishes = true;
        return new PlannedFinal(
                shard,
                draft.sql(own.compile(sql)),
                extent,
                new PlannedFinal.Code(changesSession(), copied, kept, column -> null),
                description);
    }

    /** What is drawn from a sequence is drawn for good, on whichever connection. */
    private boolean changesSession() throws SQLException {
        Calls calls = draft.calls();
        boolean changes = calls != null && calls.writes();
        for (Expr.Call call : draft.bound().all(Expr.Call.class)) {
            FunctionTraits traits = draft.bound().function(call);
            changes |= traits.dependence() == FunctionTraits.Dependence.WRITES
                    && !traits.stored()
                    && !call.function().equals("NEXTVAL");
        }
        return changes;
    }

    private static List<Scan> scans(List<TableScan> tables) {
        return tables.stream().map(Scan.class::cast).toList();
    }

    /** Whether a run takes several steps, which have to count as one statement. */
    boolean finishes() {
        return finishes;
    }

    @Override
    public Optional<MergePlan> decline(String construct, String reason) {
        refusal = new MergeChoice(null, construct, reason);
        return Optional.empty();
    }

    /** With the reason of the last merger that gave one. */
    MergeChoice refusal() {
        return refusal;
    }

    private boolean hasStar() {
        return draft.bound().all(Select.Item.class).stream()
                .anyMatch(item -> item.expr().expands());
    }

    /** With {@code star} each shard's own table decides the columns. */
    record Prepared(ShardSql sql, @Nullable ShardUnion union, Effect effect, boolean star, ResultSize size)
            implements ShardQuery {
        /** As they are sent, unless the results turn out to be large. */
        List<Unit> units(Run run) throws SQLException {
            List<Unit> units = sql.units(run.shards(), run);
            return run.call().fetchSize() >= 0 ? buffered(units, run) : streamed(units, run);
        }

        private List<Unit> buffered(List<Unit> units, Run run) throws SQLException {
            return union == null ? units : union.shorten(units, run);
        }

        private List<Unit> streamed(List<Unit> units, Run run) throws SQLException {
            return union == null ? units : union.combine(units, run);
        }

        @Override
        public List<ResultSet> run(Execution execution, long limit) throws SQLException {
            Run run = (Run) execution;
            List<Unit> units = sql.units(run.shards(), run);
            Read read = new Read(buffered(units, run), effect, size, limit, () -> streamed(units, run));
            List<Outcome> outcomes = run.executor().read(read, false, run.call());
            run.opened().addAll(outcomes);
            List<ResultSet> results = new ArrayList<>(outcomes.size());
            for (Outcome outcome : outcomes) {
                results.add(outcome.resultSet());
            }
            if (star && results.size() > 1) {
                requireSameColumns(results);
            }
            return results;
        }

        /** While shards are altered one by one, a value could otherwise come back under another column's name. */
        private static void requireSameColumns(List<ResultSet> results) throws SQLException {
            List<String> first = labels(results.get(0));
            for (ResultSet result : results.subList(1, results.size())) {
                List<String> other = labels(result);
                if (!other.equals(first)) {
                    throw new KerfException(
                            ErrorCode.SHARDS_DIFFER,
                            "The shards give different columns for *: " + first + " and " + other
                                    + ". Name the columns, or make the shards agree: kerf check lists how they differ");
                }
            }
        }

        private static List<String> labels(ResultSet result) throws SQLException {
            ResultSetMetaData columns = result.getMetaData();
            List<String> labels = new ArrayList<>(columns.getColumnCount());
            for (int i = 1; i <= columns.getColumnCount(); i++) {
                String label = columns.getColumnLabel(i);
                // H2 labels a subquery with its text, which has the shard's name.
                labels.add(label.contains("(") ? "…" : label.toLowerCase(Locale.ROOT));
            }
            return labels;
        }
    }
}
