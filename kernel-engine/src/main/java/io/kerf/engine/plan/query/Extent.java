package io.kerf.engine.plan.query;

import io.kerf.api.bind.Effect;
import io.kerf.api.merge.ShardQuery;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.Read;
import io.kerf.engine.execute.fetch.ResultSize;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/**
 * How large the result can be of a query that one database answers whole.
 *
 * @param open whether a LIMIT can be appended
 */
record Extent(Effect effect, ResultSize size, Operand limit, boolean open) {
    private static final Operand NO_LIMIT = execution -> null;

    /** Of a lookup by a unique key. */
    static Extent oneRow() {
        return new Extent(Effect.READ, new ResultSize(1, Set.of(ResultSize.Trait.ONE_ROW)), NO_LIMIT, false);
    }

    static Extent of(Bound.OfQuery query) throws SQLException {
        Limit page = query.syntax().limit();
        return new Extent(
                query.effect(),
                Widths.of(query),
                page == null || page.count() == null || page.withTies()
                        ? NO_LIMIT
                        : query.operand(page.count()).orElse(NO_LIMIT),
                page == null && query.syntax().body() instanceof Select);
    }

    static Extent unknown(Effect effect) {
        return new Extent(effect, ResultSize.unknown(), NO_LIMIT, false);
    }

    Extent with(Effect other) {
        return new Extent(other, size, limit, open);
    }

    Read read(Unit unit, Run run) throws SQLException {
        List<Unit> units = List.of(unit);
        long most = limit.value(run) instanceof Number rows && rows.doubleValue() < Integer.MAX_VALUE
                ? rows.longValue()
                : Long.MAX_VALUE;
        return new Read(units, effect, size, open ? ShardQuery.OPEN : Math.max(0, most), () -> units);
    }
}
