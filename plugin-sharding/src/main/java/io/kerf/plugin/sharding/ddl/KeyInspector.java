package io.kerf.plugin.sharding.ddl;

import io.kerf.api.Inspector;
import io.kerf.api.place.LogicalTable;
import io.kerf.api.place.Placement;
import io.kerf.api.place.References;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ConstraintSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Constraint;
import io.kerf.plugin.sharding.rule.ShardingRules;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Reports what DDL through Kerf would have refused, in tables that were made without it. */
record KeyInspector(ShardingRules rules, SQLRouter router, UniqueKeys keys) implements Inspector {
    @Override
    public List<String> inspect(Catalog catalog) throws SQLException {
        Map<String, List<DataNode>> tables = router.tables();
        Map<DataNode, String> logical = new TreeMap<>(
                Comparator.comparing(DataNode::source).thenComparing(DataNode::table, String.CASE_INSENSITIVE_ORDER));
        tables.forEach((table, nodes) -> nodes.forEach(node -> logical.put(node, table)));
        Set<String> problems = new LinkedHashSet<>();
        Set<String> seen = new HashSet<>();
        for (String source : catalog.sources()) {
            for (DataNode node : catalog.tables(source, null)) {
                // One shard of a table on each source stands for all. The kernel reports those that differ.
                String name = logical.getOrDefault(node, node.table());
                if (seen.add(source + "." + name)) {
                    List<ConstraintSchema> constraints = catalog.constraints(null, node);
                    Placement placement = place(catalog, node, logical);
                    if (rules.sharded(name).isPresent() && placement.nodes().size() > 1) {
                        catalog.table(null, node)
                                .ifPresent(schema -> inspectKeys(name, placement, schema, constraints, problems));
                    }
                    for (ConstraintSchema constraint : constraints) {
                        inspectReference(catalog, node, constraint, logical).ifPresent(problems::add);
                    }
                }
            }
        }
        return List.copyOf(problems);
    }

    private Placement place(Catalog catalog, DataNode node, Map<DataNode, String> logical) throws SQLException {
        String name = logical.get(node);
        return name == null
                ? Placement.single(node)
                : router.place(new LogicalTable(null, name, false, catalog)).orElseThrow();
    }

    private void inspectKeys(
            String name,
            Placement placement,
            TableSchema schema,
            List<ConstraintSchema> constraints,
            Set<String> problems) {
        for (String column : keys.missingColumns(name, schema)) {
            problems.add("Table " + name + " has no column " + column
                    + ", which its rule names. Correct the rule, or add the column.");
        }
        BiConsumer<Constraint.Kind, List<String>> check = (kind, columns) -> {
            String key = UniqueKeys.describe(kind, columns);
            if (key != null) {
                keys.obstacle(name, placement, Optional.of(schema), columns, kind)
                        .ifPresent(reason ->
                                problems.add("No shard can enforce " + key + " of " + name + ": " + reason + "."));
            }
        };
        schema.indexes().forEach(index -> check.accept(UniqueKeys.kindOf(index), index.columns()));
        constraints.stream()
                .filter(constraint -> constraint.kind() == Constraint.Kind.EXCLUDE)
                .forEach(constraint -> check.accept(constraint.kind(), constraint.columns()));
    }

    private Optional<String> inspectReference(
            Catalog catalog, DataNode node, ConstraintSchema key, Map<DataNode, String> logical) throws SQLException {
        String parentTable = key.parentTable();
        if (parentTable == null) {
            return Optional.empty();
        }
        DataNode target = new DataNode(node.source(), parentTable);
        Placement child = place(catalog, node, logical);
        Placement parent = place(catalog, target, logical);
        String childName = logical.getOrDefault(node, node.table());
        String parentName = logical.getOrDefault(target, parentTable);
        String subject =
                "The foreign key from " + childName + " (" + String.join(", ", key.columns()) + ") to " + parentName;
        Optional<int[]> nodes =
                References.parentNodes(child, key.columns(), parent, key.parentColumns(), catalog.table(null, target));
        if (nodes.isEmpty()) {
            return Optional.of(subject + " crosses shards: " + References.apart(childName, parentName, parent) + ".");
        }
        return IntStream.range(0, child.nodes().size())
                .filter(i -> same(child.nodes().get(i), node))
                .mapToObj(i -> parent.nodes().get(nodes.get()[i]))
                .filter(right -> !same(right, target))
                .findFirst()
                .map(right -> subject + " points at " + target + " from " + node + ", whose parents lie in " + right
                        + ". Drop it, and add it again through Kerf.");
    }

    private static boolean same(DataNode one, DataNode other) {
        return one.source().equals(other.source()) && one.table().equalsIgnoreCase(other.table());
    }
}
