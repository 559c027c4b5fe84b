package io.kerf.plugin.federation.run;

import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.Rows;
import io.kerf.api.merge.Sent;
import io.kerf.api.merge.ShardQuery;
import io.kerf.api.run.Execution;
import io.kerf.api.sql.Dialect;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/** Gathers the inputs, and lets one source answer from them. */
public final class FederatedPlan implements MergePlan {

    /**
     * The best layout, and the one to fall back on.
     *
     * @param plain has no computed column
     */
    public record Choice(Layout best, Layout plain) {}

    private final Dialect dialect;
    private final Resources resources;
    private final Choice usual;
    private final Choice apart;

    /** {@code apart} is for runs whose own connection can have no temporary table. */
    public FederatedPlan(Dialect dialect, Resources resources, Choice usual, Choice apart) {
        this.dialect = dialect;
        this.resources = resources;
        this.usual = usual;
        this.apart = apart;
    }

    private Choice choose(Execution execution) throws SQLException {
        Choice choice = usual.best().finish().canStage(execution) ? usual : apart;
        // MariaDB repeats rows by JSON_TABLE, whose paths it cannot read then.
        return choice.best().repeats() && execution.hasWideCharset()
                ? new Choice(choice.plain(), choice.plain())
                : choice;
    }

    @Override
    public Rows run(Execution execution) throws SQLException {
        Choice choice = choose(execution);
        try {
            return run(choice.best(), execution);
        } catch (Wire.Uncarriable e) {
            return run(choice.plain(), execution);
        }
    }

    private Rows run(Layout layout, Execution execution) throws SQLException {
        try (Budget budget = new Budget(resources)) {
            Finisher finisher = new Finisher(dialect, layout, resources.maxInlineBytes, execution);
            return finisher.finish(
                    new Gathering(dialect, layout.inputs(), resources.sizes, budget, finisher, execution).run());
        }
    }

    @Override
    public List<ShardQuery> queries() {
        return List.of();
    }

    /** What only a run can know stands in angle brackets. */
    @Override
    public List<Sent> preview(Execution execution) throws SQLException {
        Layout layout = choose(execution).best();
        List<Sent> all = new ArrayList<>();
        Map<Integer, String> blanks = new HashMap<>();
        for (Input input : layout.inputs()) {
            blanks.put(input.blank(), "<rows of " + input.tables() + (input.lookup() < 0 ? ">" : " for "));
            if (input.lookup() >= 0) {
                blanks.put(input.blank() + 1, ">");
            }
        }
        IntFunction<String> filled = blank -> blanks.getOrDefault(blank, "<type>");
        List<Sent> probes = new ArrayList<>();
        for (Input input : layout.inputs()) {
            for (Input.Link link : input.links()) {
                if (link.origin() instanceof Input.Computed computed
                        && !input.guess().few()) {
                    probes.add(computed.probe().query().preview(execution, filled));
                }
            }
            all.addAll(preview(input, layout, execution));
            Input.Check check = input.check();
            if (check != null) {
                blanks.put(check.batchBlank(), "<batch>");
                blanks.put(check.pageBlank(), Long.toString(input.page(execution)));
                probes.add(check.probe().query().preview(execution, filled));
            }
        }
        all.addAll(probes);
        all.add(layout.finish().preview(execution, filled));
        return all;
    }

    private static List<Sent> preview(Input input, Layout layout, Execution execution) throws SQLException {
        Map<Integer, String> blanks = new HashMap<>();
        List<String> predicates = new ArrayList<>();
        for (Input.Link link : input.links()) {
            String keys = link.origin() instanceof Input.Lent lent
                    ? "keys of " + layout.inputs().get(lent.input()).tables()
                    : "computed keys";
            String test = Restriction.symbol(link.operator()) + " (<" + keys + ">)";
            if (link.target().isExpression()) {
                link.target().test(test, blanks);
            } else {
                predicates.add(link.target().column() + " " + test);
            }
        }
        if (input.isIdle(execution)) {
            predicates.add("1 = 0");
        }
        blanks.put(Input.KEYS, input.conditions(predicates));
        blanks.put(Input.TOP, input.check() == null ? Long.toString(input.page(execution)) : "<batch>");
        return input.fetch().preview(execution, blank -> blanks.getOrDefault(blank, "<cap>"));
    }

    @Override
    public String describe() {
        return "federation: gather "
                + usual.best().inputs().stream()
                        .map(input -> (input.staysInPlace() ? "keys of " : "") + input.tables())
                        .collect(Collectors.joining(", "))
                + "; finish on " + usual.best().source();
    }
}
