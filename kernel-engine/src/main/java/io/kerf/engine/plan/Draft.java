package io.kerf.engine.plan;

import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Routing;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A bound and edited statement while its plan is made. */
public final class Draft {
    private final Bound bound;
    private final EditSet edits;
    private final Span span;

    private final Sources sources;
    private final Source defaultSource;
    private @Nullable EditSet spreadEdits;
    private @Nullable EditSet logicalEdits;
    private @Nullable Calls calls;
    private Clock.@Nullable Defaults clockDefaults;
    private int templates;
    private boolean ranks;

    /** {@code span} is the text that goes to the databases. */
    public Draft(Bound bound, EditSet edits, Span span, Sources sources, Source defaultSource) {
        this.bound = bound;
        this.edits = edits;
        this.span = span;

        this.sources = sources;
        this.defaultSource = defaultSource;
    }

    /** Takes the stored routines that the statement calls. */
    public Draft calling(@Nullable Calls routines) {
        calls = routines;
        return this;
    }

    /** Takes whether a search needs all rows of a sharded table, whichever of them the query selects. */
    public Draft ranking(boolean wholeTables) {
        ranks = wholeTables;
        return this;
    }

    public boolean ranks() {
        return ranks;
    }

    /** Takes the defaults that read the clock, before any SQL is asked for. */
    public void clockDefaults(Clock.@Nullable Defaults defaults) {
        clockDefaults = defaults;
    }

    /** Whether the shards of a write cannot run its routines, so that a query has to. */
    public boolean callsElsewhere() {
        return calls != null && calls.needsQuery();
    }

    /** Whether those functions write too. Like draws from a sequence, they are then called apart, and once for each row. */
    public boolean writesElsewhere() {
        return calls != null && calls.needsQuery() && calls.writes();
    }

    /** Null if it calls none. */
    public @Nullable Calls calls() {
        return calls;
    }

    public Bound bound() {
        return bound;
    }

    public EditSet edits() {
        return edits;
    }

    public Span span() {
        return span;
    }

    /** The edits for a run on several shards, which must agree on the time. Make all other edits first. */
    public EditSet spreadEdits() throws SQLException {
        if (spreadEdits == null) {
            spreadEdits = spread(false);
        }
        return spreadEdits;
    }

    /** As {@link #spreadEdits}, for SQL that is never mixed with that of other edits, and so may have parameters of its own. */
    public EditSet wholeSpreadEdits() throws SQLException {
        return spread(true);
    }

    private EditSet spread(boolean binds) throws SQLException {
        EditSet spread = edits.fork();
        spread.unwrapComments();
        return timed(spread, Clock.calls(bound, true), binds);
    }

    private EditSet timed(EditSet fork, List<Expr.Call> reads, boolean binds) throws SQLException {
        Clock clock = new Clock(bound, defaultSource, binds);
        clock.pin(reads, fork);
        if (clockDefaults != null) {
            clockDefaults.spell(fork, clock);
        }
        return fork;
    }

    /** The edits for pieces of another statement on the logical tables, which is planned by itself. */
    public EditSet logicalEdits() throws SQLException {
        if (logicalEdits == null) {
            logicalEdits = edits.unedited();
            logicalEdits.unwrapComments();
            new Clock(bound, defaultSource, false).pin(Clock.calls(bound, true), logicalEdits);
        }
        return logicalEdits;
    }

    /** The statement for a run on one shard. */
    public ShardSql whole() throws SQLException {
        Template asWritten = edits.compile(span);
        // Any other statement may store a call for later.
        boolean runs = !sources.isDirect() && (bound.syntax() instanceof Query || bound.syntax() instanceof Dml);
        List<Expr.Call> reads = runs ? Clock.calls(bound, false) : List.of();
        ShardSql timed = !runs || (reads.isEmpty() && clockDefaults == null)
                ? null
                : sql(timed(edits.fork(), reads, true).compile(span));
        return new ShardSql(templates++, asWritten, timed, sources.isDirect() ? null : BranchUse.of(bound));
    }

    public ShardSql sql(Template template) {
        return new ShardSql(templates++, template);
    }

    public Sources sources() {
        return sources;
    }

    public Source defaultSource() {
        return defaultSource;
    }

    /** The routing of only some of the tables. */
    public Routing routing(List<Scan> scans, List<Scan> drivers) throws SQLException {
        return new Routing(scans, drivers, sources, defaultSource);
    }

    public Routing routing(List<Scan> drivers) throws SQLException {
        return new Routing(bound.scans(), drivers, sources, defaultSource);
    }

    /** Names the statement in a refusal, such as "this UPDATE of t_order". */
    public String describe() {
        String verb = bound.syntax().getClass().getSimpleName().toUpperCase(Locale.ROOT);
        String written = bound.scans().stream()
                .filter(Scan::written)
                .map(Scan::table)
                .distinct()
                .collect(Collectors.joining(", "));
        return bound.syntax() instanceof Dml ? "this " + verb + " on " + written : "this query";
    }
}
