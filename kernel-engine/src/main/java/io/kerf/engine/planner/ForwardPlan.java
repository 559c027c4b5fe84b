package io.kerf.engine.planner;

import io.kerf.api.bind.Effect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Read;
import io.kerf.engine.execute.fetch.ResultSize;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.LastValues;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sends {@link Call#forwarded} as it is. */
record ForwardPlan(Effect effect, boolean batches, ResultSize size) implements Plan {
    @Override
    public Outcome run(Run run) throws SQLException {
        Call call = run.call();
        announce(run);
        if (call.fetchSize() >= 0) {
            return run.executor().one(call.forwarded(), effect, call);
        }
        List<Unit> units = List.of(call.forwarded());
        return run.executor()
                .read(new Read(units, effect, size, Long.MAX_VALUE, () -> units), true, call)
                .get(0);
    }

    @Override
    public @Nullable BatchEntry entry(Run run) throws SQLException {
        if (!batches) {
            return null;
        }
        announce(run);
        return new BatchEntry(List.of(run.call().forwarded()), run.call().parameters(), false);
    }

    private void announce(Run run) {
        run.executor().forwarding(effect);
        if (effect == Effect.WRITE) {
            LastValues.forget(run.call());
        }
    }

    @Override
    public Preview preview(Run run) {
        return new Preview(List.of(run.call().forwarded()), "none: forwarded");
    }

    @Override
    public boolean repeatable() {
        return effect == Effect.READ;
    }

    @Override
    public boolean changesSchema() {
        return effect == Effect.DDL;
    }
}
