package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.bind.TableScan;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.Route;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.Placement;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.run.FederatedPlan;
import io.kerf.plugin.federation.run.Layout;
import io.kerf.plugin.federation.run.Resources;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Plans a federated query: where it is finished, and its layouts. */
public final class Planner {
    /** They ask a connection about its earlier statements. */
    private static final Set<String> OF_THE_PAST = Set.of("CURRVAL", "LASTVAL", "IDENTITY", "SCOPE_IDENTITY");

    private static final Set<String> ADDRESSES = Set.of("ctid", "tableoid", "_ROWID_", "_rowid_");

    /** The samples that take the same share of each shard, or whatever it can read in some time. */
    private static final Pattern BY_SHARE = Pattern.compile("(?i)\\bTABLESAMPLE\\s+(SYSTEM(_TIME)?|BERNOULLI)\\s*\\(");

    private final Outline outline;

    private Planner(Outline outline) {
        this.outline = outline;
    }

    public static Optional<MergePlan> plan(BoundQuery query, Route route, Resources resources) throws SQLException {
        try {
            return Optional.of(new Planner(new Outline(query, route)).plan(resources));
        } catch (Declined declined) {
            return route.decline(declined.construct, declined.reason);
        }
    }

    private MergePlan plan(Resources resources) throws SQLException {
        check();
        Declined first = null;
        for (String source : sources()) {
            try {
                return plan(source, resources);
            } catch (Declined declined) {
                first = first == null ? declined : first;
            }
        }
        throw Objects.requireNonNull(first);
    }

    private MergePlan plan(String source, Resources resources) throws SQLException {
        checkTables(source);
        Routines.check(outline, source);
        try {
            checkSamples();
            return overRows(source, resources);
        } catch (Declined declined) {
            if (!declined.needsTables || outline.dialect == Dialect.H2) {
                throw declined;
            }
            return new RealTables(outline, source, declined).plan(table -> hasCopy(table, source), resources);
        }
    }

    private MergePlan overRows(String source, Resources resources) throws SQLException {
        FederatedPlan.Choice usual = choice(source, table -> hasCopy(table, source));
        boolean same = (outline.dialect == Dialect.POSTGRESQL
                        && !outline.route.storedCalls().copiesTables())
                || !usual.best().keepsTables();
        FederatedPlan.Choice apart = usual;
        try {
            apart = same ? usual : choice(source, table -> table.schema().isEmpty());
        } catch (Declined stays) {
            // It ranks a table in place. A run that cannot have that as well as a temporary table will say so.
        }
        return new FederatedPlan(outline.dialect, resources, usual, apart);
    }

    private FederatedPlan.Choice choice(String source, Predicate<TableScan> inPlace) throws SQLException {
        Assembly assembly = new Assembly(outline, inPlace, true);
        List<TableScan> sorted = assembly.sortedInPlace();
        if (!sorted.isEmpty()) {
            try {
                return choice(source, inPlace.and(table -> !sorted.contains(table)));
            } catch (Declined stays) {
                // The query uses the table in a way that gathered rows do not allow.
            }
        }
        Layout best = assembly.layout(source);
        // Only the shards can measure their values, so such a query has no plainer layout.
        boolean plainer =
                best.computes() && outline.all(Expr.Call.class).stream().noneMatch(Assembly::measures);
        return new FederatedPlan.Choice(best, plainer ? new Assembly(outline, inPlace, false).layout(source) : best);
    }

    private void check() throws Declined {
        if (outline.all(Query.class).stream().anyMatch(query -> !query.locks().isEmpty())) {
            throw new Declined(
                    "this locking read",
                    "its rows have to be gathered from several shards, and a lock on the copies would protect nothing."
                            + " Lock the rows of each table with a query of its own");
        }
        if (!outline.all(Dml.class).isEmpty()) {
            throw new Declined("a write within WITH", "the query reads several shards");
        }
        if (outline.blocks.stream()
                .anyMatch(block ->
                        block.select.into() != null && !block.select.into().variables())) {
            throw new Declined(
                    "SELECT INTO a file or a table", "the query reads several shards, and no one server is its place");
        }
        for (Expr.Column column : outline.all(Expr.Column.class)) {
            if (outline.dialect != Dialect.MYSQL
                    && ADDRESSES.contains(column.name().name())
                    && outline.query.reference(column).isEmpty()
                    && !outline.route.isRowVersion(column)
                    && !readsOnlyCatalog(outline.blockAround(column))) {
                throw new Declined(
                        column.name().name() + " across shards", "it tells rows apart only within one shard");
            }
        }
        for (Block block : outline.blocks) {
            new Totals(outline, block).check();
        }
        for (Expr.Call call : outline.all(Expr.Call.class)) {
            if (outline.dialect == Dialect.MYSQL && dependsOnPlan(call)) {
                throw new Declined(
                        call.function() + " of a BIT column, grouped by an indexed column",
                        "one database sends its bits or its digits, depending on its plan. Add 0 to it");
            }
            if (OF_THE_PAST.contains(call.function())) {
                throw new Declined(call.function() + "()", "it depends on the connection, and the query needs several");
            }
        }
    }

    private void checkSamples() throws Declined {
        for (From.Table table : outline.all(From.Table.class)) {
            if (outline.dialect == Dialect.POSTGRESQL
                    && table.sampled()
                    && outline.leaf(table).isSharded()
                    && !BY_SHARE.matcher(outline.query.text(table.span())).find()) {
                throw new Declined(
                                "this method of TABLESAMPLE across shards",
                                "each shard would give a whole sample. Use SYSTEM, BERNOULLI, or ORDER BY random() with a limit")
                        .unlessCopied();
            }
        }
    }

    /** MariaDB sends such an extreme as digits if it groups by an index, and as bits from a temporary table. */
    private boolean dependsOnPlan(Expr.Call call) {
        Slot slot = call.over() == null ? Summary.extremeOf(outline, call) : null;
        Block block = outline.blockOf(outline.query.syntax().body());
        return slot != null
                && slot.leaf().scan != null
                && slot.schema().type().matches("(?i)bit.*")
                && block != null
                && block.select.items().stream().anyMatch(item -> item.expr().equals(call))
                && outline.groupSlots(block).stream().anyMatch(key -> key.leaf().scan != null && leadsIndex(key));
    }

    private static boolean leadsIndex(Slot key) {
        return key.leaf().table().schema().orElseThrow().indexes().stream()
                .anyMatch(index -> index.columns().indexOf(key.schema().name()) == 0);
    }

    private static boolean readsOnlyCatalog(@Nullable Block block) {
        return block != null
                && !block.leaves.isEmpty()
                && block.leaves.stream().allMatch(leaf -> leaf.scan != null && leaf.scan.isSystem());
    }

    private static boolean hasCopy(TableScan table, String source) {
        Placement placement = table.placement();
        return (!(placement.distribution() instanceof Distribution.Keyed)
                        || placement.nodes().size() == 1)
                && hasNode(table, source);
    }

    private static boolean hasNode(TableScan table, String source) {
        return table.placement().nodes().stream().anyMatch(node -> node.source().equals(source));
    }

    /** Those that may finish the query. The fewest tables have to move to the first. */
    private List<String> sources() throws SQLException {
        List<TableScan> tables = outline.query.tables();
        String preferred = outline.route.defaultSource();
        boolean asksServer = outline.all(Expr.Variable.class).stream().anyMatch(Expr.Variable::system)
                || outline.all(Expr.Call.class).stream()
                        .anyMatch(call -> Routines.needsDefaultSource(call)
                                || outline.traits(call).dependence() == FunctionTraits.Dependence.CONNECTION);
        return asksServer
                ? List.of(preferred)
                : outline.query.catalog().sources().stream()
                        .sorted(Comparator.<String>comparingLong(source -> -tables.stream()
                                        .filter(table -> hasCopy(table, source))
                                        .count())
                                .thenComparingLong(source -> -tables.stream()
                                        .filter(table -> hasNode(table, source))
                                        .count())
                                .thenComparing(source -> !source.equals(preferred)))
                        .toList();
    }

    /** A table whose columns are not known cannot move. */
    private void checkTables(String source) throws SQLException {
        for (TableScan table : outline.query.tables()) {
            if (table.schema().isEmpty()
                    && outline.query.catalog().sources().stream().noneMatch(any -> hasCopy(table, any))) {
                throw new KerfException(
                        ErrorCode.UNKNOWN_TABLE, "Table " + table.name().last().name() + " does not exist");
            }
            if (table.schema().map(schema -> schema.columns().isEmpty()).orElse(true) && !hasCopy(table, source)) {
                throw new Declined(
                        "this query",
                        "table " + table.name().last().name() + " does not exist, or its columns cannot be read");
            }
        }
    }
}
