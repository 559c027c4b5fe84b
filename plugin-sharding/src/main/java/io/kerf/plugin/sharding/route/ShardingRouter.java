package io.kerf.plugin.sharding.route;

import io.kerf.api.place.Distribution;
import io.kerf.api.place.LogicalTable;
import io.kerf.api.place.Placement;
import io.kerf.api.place.Share;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.plugin.sharding.rule.ShardingRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** Places the sharded and the broadcast tables. */
public final class ShardingRouter implements SQLRouter {
    private final ShardingRules rules;
    private final Catalog catalog;
    private final Map<String, TableRule> sharded = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, List<DataNode>> tables = new LinkedHashMap<>();

    /** The last placement of each table, which serves until its schema changes. */
    private final Map<String, Built> built = new ConcurrentHashMap<>();

    private record Built(Optional<TableSchema> schema, Placement placement, boolean gathersNegativeKeys) {}

    public ShardingRouter(ShardingRules rules, List<TableRule> sharded, Catalog catalog) {
        this.rules = rules;
        this.catalog = catalog;
        for (TableRule rule : sharded) {
            this.sharded.put(rule.table().name(), rule);
            tables.put(rule.table().name(), rule.table().nodes());
        }
        rules.broadcastTables().forEach(table -> tables.put(table.name(), table.nodes()));
    }

    @Override
    public int order() {
        return 100;
    }

    @Override
    public Optional<Placement> place(LogicalTable table) throws SQLException {
        TableRule rule = sharded.get(table.name());
        if (rule == null) {
            return rules.broadcast(table.name()).map(found -> Placement.replicated(found.nodes()));
        }
        Optional<TableSchema> schema = schema(table, rule.table().nodes());
        Built last = built.get(rule.table().name());
        if (last == null || !last.schema().equals(schema)) {
            PlacementBuilder builder = new PlacementBuilder(rule, rules, schema, catalog);
            last = new Built(schema, builder.build(), builder.gathersNegativeKeys());
            built.put(rule.table().name(), last);
        }
        Placement placement = last.placement();
        if (!(last.gathersNegativeKeys() && placement.distribution() instanceof Distribution.Keyed keyed)) {
            return Optional.of(placement);
        }
        List<TableRule> group = new ArrayList<>(List.of(rule));
        rule.boundTables().stream().map(sharded::get).forEach(group::add);
        NegativeKeys partitioner = new NegativeKeys(keyed.partitioner(), table, keyed.columns(), group);
        return Optional.of(new Placement(
                placement.nodes(),
                new Distribution.Keyed(keyed.keys(), partitioner),
                placement.generated(),
                placement.provisional()));
    }

    /** Of tables by time, the oldest may be dropped and the newest not yet made. */
    private static Optional<TableSchema> schema(LogicalTable table, List<DataNode> nodes) throws SQLException {
        Optional<TableSchema> first = table.catalog().table(table.schema(), nodes.get(0));
        if (first.isPresent() || table.creating() || nodes.size() == 1) {
            return first;
        }
        Set<String> existing = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (String source : nodes.stream().map(DataNode::source).distinct().toList()) {
            table.catalog().tables(source, table.schema()).forEach(node -> existing.add(node.toString()));
            for (DataNode node : nodes) {
                if (node.source().equals(source) && existing.contains(node.toString())) {
                    return table.catalog().table(table.schema(), node);
                }
            }
        }
        return Optional.empty();
    }

    @Override
    public List<Share> shares(String table) {
        return Optional.ofNullable(sharded.get(table))
                .map(TableRule::shares)
                .orElseGet(() -> rules.broadcast(table).stream()
                        .flatMap(found -> found.nodes().stream())
                        .map(node -> new Share(node, Share.COPY, true))
                        .toList());
    }

    @Override
    public Map<String, List<DataNode>> tables() {
        return Collections.unmodifiableMap(tables);
    }
}
