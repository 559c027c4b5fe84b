package io.kerf.engine.plan;

import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A template that becomes a unit for a shard, on the source that the routers redirect it to. */
public final class ShardSql {
    private static final int LONGEST_SHOWN = 40;

    private final int id;
    private final Template template;
    /** The same with the time given, for a database whose own is not the run's. Null if it reads no clock. */
    private final @Nullable ShardSql timed;

    private final @Nullable BranchUse use;

    ShardSql(int id, Template template) {
        this(id, template, null, null);
    }

    ShardSql(int id, Template template, @Nullable ShardSql timed, @Nullable BranchUse use) {
        this.use = use;
        this.timed = timed;
        this.id = id;
        this.template = template;
    }

    /** See {@link Template#withParameters}. A plain statement's run keeps no rendered units, so the id may be the same. */
    public @Nullable ShardSql withParameters(List<Integer> literals) {
        Template lifted = template.withParameters(literals);
        return lifted == null ? null : new ShardSql(id, lifted);
    }

    public Unit unit(Selection.Shard shard, Run run) throws SQLException {
        if (use != null) {
            use.announce(run, run.call().route(shard.source()));
        }
        if (timed != null && !Now.isOwn(run, run.call().route(shard.source()))) {
            if (run.shards().isEmpty()) {
                run.shards(List.of(shard));
            }
            return timed.unit(shard, run);
        }
        evaluate(run);
        return redirected(rendered(shard, run), run);
    }

    public List<Unit> units(List<Selection.Shard> shards, Run run) throws SQLException {
        evaluate(run);
        List<Unit> units = new ArrayList<>(shards.size());
        for (Selection.Shard shard : shards) {
            units.add(redirected(rendered(shard, run), run));
        }
        return units;
    }

    /** Computes this run's values, before {@link #rendered} is called. */
    public void evaluate(Run run) throws SQLException {
        template.evaluate(run, run.call().parameters());
    }

    /** With a merger's SQL in the blanks. */
    public List<Unit> units(List<Selection.Shard> shards, Run run, IntFunction<String> blanks) throws SQLException {
        evaluate(run);
        List<Unit> units = new ArrayList<>(shards.size());
        for (Selection.Shard shard : shards) {
            StringBuilder sql = new StringBuilder();
            template.render(shard.nodes(), run.call(), blanks, sql);
            StringBuilder shown = new StringBuilder();
            template.render(shard.nodes(), run.call(), index -> withoutData(blanks.apply(index)), shown);
            units.add(redirected(new Unit(shard.source(), sql.toString(), template.slots(), shown.toString()), run));
        }
        return units;
    }

    private static String withoutData(String blank) {
        return blank.length() > LONGEST_SHOWN || blank.contains("'") ? " [gathered rows] " : blank;
    }

    /** For a prepared statement's metadata, before its parameters have values. */
    public Unit representative(Selection.Shard shard, Run run) throws SQLException {
        template.evaluateInlined(run, run.call().parameters());
        return rendered(shard, run);
    }

    public Unit rendered(Selection.Shard shard, Run run) throws SQLException {
        RenderedUnits kept = template.reusable() && shard.id() >= 0 ? run.rendered() : null;
        Unit unit = kept == null ? null : kept.get(id, shard.id());
        if (unit == null) {
            unit = new Unit(shard.source(), template.render(shard.nodes(), run.call()), template.slots());
            if (kept != null) {
                kept.put(id, shard.id(), unit);
            }
        }
        return unit;
    }

    public Unit redirected(Unit unit, Run run) throws SQLException {
        return unit.on(run.call().route(unit.source()));
    }
}
