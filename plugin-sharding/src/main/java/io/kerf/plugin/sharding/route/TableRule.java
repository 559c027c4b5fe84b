package io.kerf.plugin.sharding.route;

import io.kerf.api.place.GeneratedColumn;
import io.kerf.api.place.ShardKey;
import io.kerf.api.place.Share;
import io.kerf.api.schema.DataNode;
import io.kerf.plugin.sharding.rule.ShardedTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that the configuration says of one sharded table. */
public final class TableRule {
    private final ShardedTable table;
    private final Layout layout;
    private final @Nullable Step sourceStep;
    private final @Nullable Step tableStep;
    private final @Nullable GeneratedColumn generated;
    private final List<String> boundTables;

    /** @param boundTables the others of its entry in {@code bindingTables} */
    public TableRule(
            String name,
            Layout layout,
            @Nullable Step sourceStep,
            @Nullable Step tableStep,
            @Nullable GeneratedColumn generated,
            List<String> boundTables) {
        this.layout = layout;
        this.sourceStep = sourceStep;
        this.tableStep = tableStep;
        this.generated = generated;
        this.boundTables = boundTables;
        List<ShardKey> keys = new ArrayList<>();
        if (sourceStep != null) {
            keys.add(key(sourceStep, layout.sources()));
        }
        if (tableStep != null) {
            keys.add(key(tableStep, layout.tables()));
        }
        int count = layout.nodes().size();
        if (IntStream.range(0, count)
                        .mapToObj(node -> buckets(keys, node))
                        .distinct()
                        .count()
                < count) {
            // No strategy decides the rest, so a row may be on any of those nodes.
            List<String> nodes = layout.nodes().stream().map(DataNode::toString).toList();
            keys.add(new ShardKey("UNDECIDED " + name, List.of(), nodes, false));
        }
        this.table = new ShardedTable(name, layout.nodes(), keys, generated == null ? null : generated.name());
    }

    private ShardKey key(Step step, Layout.Axis axis) {
        List<String> ofTarget = IntStream.range(0, axis.targets.size())
                .mapToObj(step.mapping()::bucket)
                .toList();
        List<String> ofNode = IntStream.range(0, layout.nodes().size())
                .mapToObj(node -> ofTarget.get(axis.targetOf(node)))
                .toList();
        return new ShardKey(
                (step.hinted() ? "HINT " : "") + step.mapping().scheme(), step.columns(), ofNode, !step.hinted());
    }

    /** What a node holds, by each of the table's keys. */
    List<String> buckets(int node) {
        return buckets(table.keys(), node);
    }

    private static List<String> buckets(List<ShardKey> keys, int node) {
        return keys.stream().map(key -> key.buckets().get(node)).toList();
    }

    /** Its keys are those of the source step and the table step, as far as there are any, then perhaps an undecided one. */
    public ShardedTable table() {
        return table;
    }

    /** Where no strategy decides, a row may be on any node, and so stays where it is. */
    List<Share> shares() {
        boolean certain = Stream.of(sourceStep, tableStep)
                .allMatch(step -> step == null || step.mapping().isTransparent());
        List<Share> shares = new ArrayList<>();
        for (DataNode node : layout.nodes()) {
            StringJoiner rows =
                    new StringJoiner(" and ").setEmptyValue(layout.nodes().size() == 1 ? Share.WHOLE : "any rows");
            if (sourceStep != null) {
                rows.add(share(sourceStep, layout.sources().targetOf(shares.size())));
            }
            if (tableStep != null) {
                rows.add(share(tableStep, layout.tables().targetOf(shares.size())));
            }
            shares.add(new Share(node, rows.toString(), certain));
        }
        return shares;
    }

    private static String share(Step step, int target) {
        String key =
                step.hinted() ? "a hint" : String.join(", ", step.columns()).toLowerCase(Locale.ROOT);
        return key + " " + step.mapping().share(target);
    }

    /** Why a row of this table and one of the other may lie apart though their keys are equal; empty if they cannot. */
    public Optional<String> differenceFrom(TableRule other) {
        List<ShardKey> mine = decided();
        List<ShardKey> theirs = other.decided();
        if (!Set.copyOf(layout.sourceTargets().names())
                .equals(Set.copyOf(other.layout.sourceTargets().names()))) {
            return Optional.of("they lie on different data sources");
        }
        if (!mine.stream()
                .map(ShardKey::scheme)
                .toList()
                .equals(theirs.stream().map(ShardKey::scheme).toList())) {
            return Optional.of("their strategies or algorithms differ");
        }
        return places(mine).equals(other.places(theirs))
                ? Optional.empty()
                : Optional.of("their actual tables do not pair off, source by source");
    }

    private List<ShardKey> decided() {
        return table.keys().subList(0, (sourceStep == null ? 0 : 1) + (tableStep == null ? 0 : 1));
    }

    private Set<List<Object>> places(List<ShardKey> keys) {
        return IntStream.range(0, layout.nodes().size())
                .filter(node -> buckets(keys, node).stream().noneMatch(bucket -> bucket.startsWith("unused ")))
                .mapToObj(node -> List.of(layout.nodes().get(node).source(), buckets(keys, node)))
                .collect(Collectors.toSet());
    }

    Layout layout() {
        return layout;
    }

    @Nullable
    Step sourceStep() {
        return sourceStep;
    }

    @Nullable
    Step tableStep() {
        return tableStep;
    }

    @Nullable
    GeneratedColumn generated() {
        return generated;
    }

    List<String> boundTables() {
        return boundTables;
    }
}
