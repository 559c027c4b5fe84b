package io.kerf.engine.plan.write;

import io.kerf.api.bind.Effect;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Hazards;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.ValueQuery;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A DELETE with a LIMIT and no order. Any rows will do, so each shard in turn deletes as many as are left. */
final class LimitedDelete implements Plan {
    private final Routing routing;
    private final Template head;

    private final Operand limit;
    private final Dialect dialect;
    private final String subject;

    LimitedDelete(Draft draft, Dml.Delete delete, Scan table) throws SQLException {
        Limit clause = Objects.requireNonNull(delete.limit());
        routing = draft.routing(List.of(table));
        head = draft.spreadEdits()
                .compile(new Span(draft.span().start(), clause.span().start()));

        limit = draft.bound().operand(Objects.requireNonNull(clause.count())).orElseThrow();
        dialect = draft.bound().dialect();
        subject = draft.describe();
    }

    static boolean suits(Bound bound, Dml dml) throws SQLException {
        Limit limit = Clauses.limit(dml);
        return dml instanceof Dml.Delete delete
                && limit != null
                && (limit.count() instanceof Expr.Literal || limit.count() instanceof Expr.Parameter)
                && limit.offset() == null
                && delete.orderBy().isEmpty()
                && delete.returning().isEmpty()
                && bound.scans().size() == 1
                && bound.scans().get(0).keyed() != null
                && Hazards.ofSpreading(bound) == null;
    }

    private List<Selection.Shard> shards(Run run) throws SQLException {
        Selection selection = routing.select(run);
        run.shards(
                selection instanceof Selection.Scatter several
                        ? several.shards()
                        : List.of(Selection.oneShard(selection, subject)));
        return run.shards();
    }

    private Unit unit(Selection.Shard shard, long left, Run run) throws SQLException {
        Phrase sql = new Phrase(run).add(head, shard.nodes()).add(ValueQuery.limit(dialect, left));
        return sql.unit(shard.source());
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        long wanted = ValueQuery.count(limit, subject, run);
        List<Selection.Shard> shards = shards(run);
        return run.executor().atomically(run.call(), () -> {
            long left = wanted;
            for (int i = 0; i < shards.size() && left > 0; i++) {
                try (Outcome outcome = run.executor().one(unit(shards.get(i), left, run), Effect.WRITE, run.call())) {
                    left -= outcome.count();
                }
            }
            return new Outcome.Count(wanted - left);
        });
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        List<Unit> units = new ArrayList<>();
        for (Selection.Shard shard : shards(run)) {
            units.add(unit(shard, ValueQuery.count(limit, subject, run), run));
        }
        return new Preview(units, "one shard after the other, with what is left of the limit");
    }
}
