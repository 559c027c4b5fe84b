package io.kerf.engine.plan.restate;

import io.kerf.api.sql.Span;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;

/** A statement that runs as another one, once some of its parts have been worked out. */
public abstract class Restatement implements Plan {

    private final Spliced text;
    private final String first;
    private final Routing routing;
    private final ShardSql whole;

    /** {@code first} says what is worked out. */
    protected Restatement(Draft draft, List<Span> gaps, String first) throws SQLException {
        this.text = Spliced.of(draft.logicalEdits(), draft.span(), gaps);
        this.first = first;
        this.routing = draft.routing(List.of());
        this.whole = draft.whole();
    }

    /** The SQL for each gap. Unless {@code real}, nothing may be changed, and any of the right type will do. */
    protected abstract List<String> fill(Run run, boolean real) throws SQLException;

    private Phrase phrase(Run run, boolean real) throws SQLException {
        Phrase phrase = new Phrase(run);
        text.addTo(phrase, fill(run, real).iterator());
        return phrase;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        return phrase(run, true).restated(Plan::run);
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Preview rest = phrase(run, false).restated(Plan::preview);
        return new Preview(rest.units(), first + "; then " + rest.merge());
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        return describe(whole, routing, run);
    }

    /** The statement as it is written, on some shard. */
    public static Unit describe(ShardSql whole, Routing routing, Run run) throws SQLException {
        return whole.representative(
                Selection.oneShard(routing.any(), "metadata for this statement before it runs"), run);
    }

    @Override
    public boolean repeatable() {
        return false;
    }
}
