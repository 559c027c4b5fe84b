package io.kerf.plugin.sharding.route;

import io.kerf.api.place.Condition;
import io.kerf.api.place.Partitioner;
import io.kerf.api.place.RowLocator;
import io.kerf.api.place.ShardSelector;
import io.kerf.api.run.Operand;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Selects and locates for one sharded table with one schema. */
final class TablePartitioner implements Partitioner {
    private final Pruner pruner;
    private final Locator locator;
    private final List<HintChooser> hints;
    private final List<String> columns;
    private final List<List<KeyColumn>> uniqueKeys;
    private final List<List<String>> keptUnique;

    /** @param uniqueKeys those for which a home is worth naming */
    TablePartitioner(
            Layout layout,
            List<String> columns,
            @Nullable Chooser sources,
            @Nullable Chooser tables,
            List<HintChooser> hints,
            List<List<KeyColumn>> uniqueKeys,
            List<List<String>> keptUnique) {
        this.keptUnique = keptUnique;
        this.pruner = new Pruner(layout, sources, tables);
        this.locator = new Locator(layout, columns, sources, tables, hints);
        this.hints = hints;
        this.columns = columns;
        this.uniqueKeys = uniqueKeys;
    }

    @Override
    public ShardSelector selector(Condition condition) {
        ShardSelector selector = pruner.compile(condition);
        for (HintChooser hint : hints) {
            ShardSelector inner = selector;
            selector = execution -> hint.narrow(inner.select(execution), execution.hints());
        }
        return uniqueKeys.isEmpty() ? selector : withHome(selector, new Conjunction(condition));
    }

    private ShardSelector withHome(ShardSelector selector, Conjunction parts) {
        List<Operand> key = operands(columns, parts);
        for (List<KeyColumn> unique : uniqueKeys) {
            List<Operand> values = operands(unique.stream().map(KeyColumn::name).toList(), parts);
            if (key.size() == columns.size() && values.size() == unique.size()) {
                return new HomeSelector(
                        selector,
                        locator,
                        key,
                        values,
                        unique.stream().map(KeyColumn::type).toList());
            }
        }
        return selector;
    }

    private static List<Operand> operands(List<String> columns, Conjunction parts) {
        return columns.stream().map(parts::value).filter(Objects::nonNull).toList();
    }

    @Override
    public RowLocator locator() {
        return locator;
    }

    @Override
    public List<List<String>> keptUnique() {
        return keptUnique;
    }
}
