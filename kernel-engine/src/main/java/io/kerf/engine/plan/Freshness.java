package io.kerf.engine.plan;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Query;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.catalog.TableWatch;
import io.kerf.engine.catalog.Watch;
import io.kerf.engine.logical.ViewQueries;
import io.kerf.engine.routine.Calls;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Whether the tables that a plan was made from are still the same. Most changes by another process end in a database's
 * error, after which Kerf plans anew; this is for those that would not.
 */
public final class Freshness {
    /** How old a look at a table may be for a run that stale columns would make wrong. DDL through Kerf waits as long. */
    public static final long STRICT_NANOS = 10_000_000;

    /** A second, less what the rough clock may be behind. */
    private static final long LENIENT_NANOS = 750_000_000;

    public static final Freshness NONE = new Freshness(new Watch[0], false);

    /** Raised before a statement has done anything, so that it can be planned anew even within a transaction. */
    public static final class Stale extends SQLException {
        private static final long serialVersionUID = 1L;

        Stale() {
            super("Another process is changing a table of this statement. Try it again", "40001");
        }
    }

    private final Watch[] tables;
    private final boolean strict;

    private Freshness(Watch[] tables, boolean strict) {
        this.tables = tables;
        this.strict = strict;
    }

    /** {@code views} is for a statement that stored views are put into. */
    public static Freshness of(Bound bound, boolean views) throws SQLException {
        List<Scan> scans = bound.scans();
        boolean divided = scans.stream()
                                .flatMap(scan ->
                                        scan.placement().nodes().stream().limit(2))
                                .map(DataNode::source)
                                .distinct()
                                .count()
                        > 1
                || scans.stream().anyMatch(scan -> scan.placement().nodes().size() > 1);
        if (!(bound.catalog() instanceof TableWatch.Factory factory)
                || !(views || divided || scans.stream().anyMatch(Scan::mayBeView))) {
            return NONE;
        }
        Set<TableWatch> tables = new LinkedHashSet<>();
        for (Scan scan : scans) {
            if (scan.schema().isPresent()
                    && (!views || ViewQueries.of(scan, bound.catalog()).isPresent())) {
                tables.add(factory.watch(
                        scan.schemaName(),
                        scan.placement().nodes(),
                        scan.schema().get()));
            }
        }
        // Such an insert finds its key by position.
        boolean positional = bound.syntax() instanceof Dml.Insert insert
                && ((insert.columns().isEmpty() && insert.set().isEmpty()) || insert.source() instanceof Query);
        return new Freshness(tables.toArray(TableWatch[]::new), views || positional);
    }

    /** For the routines that a statement calls, and the tables that are copied for them. */
    public static Freshness of(@Nullable Calls calls, Catalog catalog) throws SQLException {
        if (calls == null || !(catalog instanceof TableWatch.Factory factory)) {
            return NONE;
        }
        List<Watch> watches = new ArrayList<>(List.of(factory.watch(calls.known())));
        for (Scan scan : calls.copied()) {
            if (scan.schema().isPresent()) {
                watches.add(factory.watch(
                        scan.schemaName(),
                        scan.placement().nodes(),
                        scan.schema().get()));
            }
        }
        return new Freshness(watches.toArray(Watch[]::new), calls.copies() != null);
    }

    public Freshness and(Freshness other) {
        return new Freshness(
                Stream.concat(Stream.of(tables), Stream.of(other.tables))
                        .distinct()
                        .toArray(Watch[]::new),
                strict || other.strict);
    }

    /** For each run. Unless the plan is a strict one, it never waits, and goes by a rough reading of the clock. */
    public boolean isStale(long roughNanos) {
        return tables.length > 0 && isStale(strict, strict ? System.nanoTime() : roughNanos);
    }

    private boolean isStale(boolean sure, long now) {
        for (Watch table : tables) {
            if (table.hasChanged(now, sure ? STRICT_NANOS : LENIENT_NANOS, sure)) {
                return true;
            }
        }
        return false;
    }

    /** For a run that is about to rely on the columns' order, types or collations. */
    public void confirm() throws Stale {
        if (isStale(true, System.nanoTime())) {
            throw new Stale();
        }
    }
}
