package io.kerf.engine.plan;

import io.kerf.api.bind.Effect;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;

/**
 * A statement that is never divided: it goes whole to one shard, or is refused.
 *
 * @param keepsConnection whether it may leave state on the connection
 */
public record OneShardPlan(
        Routing routing, ShardSql sql, Effect effect, String subject, boolean keepsConnection, boolean changesSchema)
        implements Plan {

    @Override
    public Outcome run(Run run) throws SQLException {
        Unit unit = unit(run);
        if (keepsConnection) {
            run.executor().pin(unit);
        }
        return run.executor().one(unit, effect, run.call());
    }

    @Override
    public boolean repeatable() {
        return effect == Effect.READ;
    }

    private Unit unit(Run run) throws SQLException {
        return sql.unit(Selection.oneShard(routing.select(run), subject), run);
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        return new Preview(List.of(unit(run)), Preview.ONE_SHARD);
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        return sql.representative(Selection.oneShard(routing.any(), subject), run);
    }
}
