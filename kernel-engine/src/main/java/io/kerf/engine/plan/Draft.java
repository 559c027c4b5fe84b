package io.kerf.engine.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dml;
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
    private int templates;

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

    /** Whether the shards of a write cannot run its routines, so that a query has to. */
    public boolean callsElsewhere() {
        return calls != null && calls.needsQuery();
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
            spreadEdits = edits.fork();
            spreadEdits.unwrapComments();
            // It bounds the work of one server's plan, and would cut each shard's rows short by itself.
            for (Query query : bound.all(Query.class)) {
                if (query.examined() != null) {
                    spreadEdits.replace(query.examined(), SqlText.EMPTY);
                }
            }
            Clock.pin(bound, spreadEdits, defaultSource);
        }
        return spreadEdits;
    }

    /** The edits for pieces of another statement on the logical tables, which is planned by itself. */
    public EditSet logicalEdits() throws SQLException {
        if (logicalEdits == null) {
            logicalEdits = edits.unedited();
            logicalEdits.unwrapComments();
            Clock.pin(bound, logicalEdits, defaultSource);
        }
        return logicalEdits;
    }

    /** The statement for a run on one shard. */
    public ShardSql whole() {
        return sql(edits.compile(span));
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
