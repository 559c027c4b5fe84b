package io.kerf.engine.plan.query;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.logical.NamingType;
import io.kerf.engine.logical.ViewQueries;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Gives a result the columns of the query as it was typed, where the query that runs in its place has others. */
public final class DescribedPlan implements PlanWrapper {
    private final Plan plan;
    private final Description description;
    /** Whether the description also serves a statement that has yet to run. */
    private final boolean represents;

    private DescribedPlan(Plan plan, Description description, boolean represents) {
        this.plan = plan;
        this.description = description;
        this.represents = represents;
    }

    /** For a query whose views, or whose names of tables as values, have been spelled out. */
    public static Plan ofExpanded(Plan plan, Bound bound, Sources sources) throws SQLException {
        List<Scan> views = new ArrayList<>();
        for (Scan scan : bound.scans()) {
            if (ViewQueries.of(scan, bound.catalog()).isPresent()) {
                views.add(scan);
            }
        }
        if (!(bound instanceof Bound.OfQuery query)
                || bound.scans().isEmpty()
                || (views.isEmpty() && !showsNames(bound))) {
            return plan;
        }
        String source = homeOf(views.isEmpty() ? bound.scans() : views);
        H2Labels labels = H2Labels.on(source, H2Labels.atRisk(bound), bound);
        boolean whole = bound.scans().stream().allMatch(scan -> isOn(scan, source));
        return new DescribedPlan(plan, new Description(query, sources, source, labels), whole);
    }

    private static boolean showsNames(Bound bound) {
        return bound.all(Select.Item.class).stream().anyMatch(item -> NamingType.of(item.expr()) != null);
    }

    /** See {@link H2Labels}. */
    public static Plan withH2Labels(Plan plan, Bound bound, Sources sources) throws SQLException {
        List<Select.Item> items = H2Labels.atRisk(bound);
        if (items.isEmpty() || sources.isDirect() || !(bound instanceof Bound.OfQuery query)) {
            return plan;
        }
        List<Scan> shown = items.stream()
                .flatMap(item -> H2Labels.scansIn(item, bound).stream())
                .toList();
        String source = bound.scans().isEmpty()
                ? sources.logical().get(0).name()
                : homeOf(shown.isEmpty() ? bound.scans() : shown);
        H2Labels labels = H2Labels.on(source, items, bound);
        return new DescribedPlan(plan, new Description(query, sources, source, labels), false);
    }

    /** The source with most of these tables. */
    private static String homeOf(List<Scan> scans) {
        return scans.stream()
                .flatMap(scan -> scan.placement().nodes().stream())
                .map(node -> node.source())
                .distinct()
                .max(Comparator.comparingLong(source ->
                        scans.stream().filter(scan -> isOn(scan, source)).count()))
                .orElseThrow();
    }

    private static boolean isOn(Scan scan, String source) {
        return scan.placement().nodes().stream().anyMatch(node -> node.source().equals(source));
    }

    @Override
    public Plan plan() {
        return plan;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        if (run.isDerived()) {
            return plan.run(run);
        }
        try {
            description.prepare(run);
        } catch (KerfException e) {
            // The query itself may not need that source.
            if (!e.code().isOutage()) {
                throw e;
            }
            description.giveUp();
        }
        Outcome outcome = plan.run(run);
        try {
            Rows rows = outcome.rows();
            return rows == null ? outcome : new CombinedOutcome(description.of(rows, run), -1, null, List.of(outcome));
        } catch (SQLException | RuntimeException | Error e) {
            CombinedOutcome.closeAfter(e, List.of(outcome));
            throw e;
        }
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        Unit own = represents ? description.unit(run) : null;
        return own != null ? own : plan.representative(run);
    }
}
