package io.kerf.engine.catalog;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.ConstraintSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Constraint;
import io.kerf.engine.source.Threads;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compares the actual tables of each logical table. */
public final class ShardComparison {
    /** So many shards are named in one sentence. */
    private static final int NAMED = 5;

    private ShardComparison() {}

    /**
     * Each difference in a sentence. A table of which no shard exists has none: it has yet to be created. Indexes and
     * constraints are compared by what they cover, since the databases choose many of their names.
     *
     * @param catalog one that several threads may use
     */
    public static List<String> differences(Catalog catalog, Map<String, List<DataNode>> tables) throws SQLException {
        Map<DataNode, Shape> shapes = load(catalog, tables.values());
        List<String> differences = new ArrayList<>();
        new TreeMap<>(tables).forEach((table, nodes) -> compare(table, nodes, shapes, differences));
        return differences;
    }

    private static Map<DataNode, Shape> load(Catalog catalog, Collection<List<DataNode>> tables) throws SQLException {
        Map<String, List<DataNode>> bySource = tables.stream()
                .flatMap(List::stream)
                .collect(Collectors.groupingBy(DataNode::source, TreeMap::new, Collectors.toList()));
        Map<DataNode, Shape> shapes = new ConcurrentHashMap<>();
        ExecutorService threads = Executors.newCachedThreadPool(Threads.factory("catalog"));
        try {
            List<Future<?>> loads = new ArrayList<>();
            for (List<DataNode> nodes : bySource.values()) {
                loads.add(threads.submit(() -> {
                    for (DataNode node : nodes) {
                        Optional<TableSchema> table = catalog.table(null, node);
                        if (table.isPresent()) {
                            shapes.put(node, Shape.of(table.get(), catalog.constraints(null, node)));
                        }
                    }
                    return nodes;
                }));
            }
            for (Future<?> load : loads) {
                load.get();
            }
            return shapes;
        } catch (ExecutionException e) {
            throw Survey.cause(e);
        } catch (InterruptedException e) {
            throw Survey.interrupted(e);
        } finally {
            threads.shutdownNow();
        }
    }

    private static void compare(
            String table, List<DataNode> nodes, Map<DataNode, Shape> shapes, List<String> differences) {
        Map<Shape, List<DataNode>> byShape = new LinkedHashMap<>();
        List<DataNode> missing = new ArrayList<>();
        for (DataNode node : nodes) {
            Shape shape = shapes.get(node);
            (shape == null ? missing : byShape.computeIfAbsent(shape, absent -> new ArrayList<>())).add(node);
        }
        if (byShape.isEmpty()) {
            return;
        }
        // The majority is most likely what was meant.
        Map.Entry<Shape, List<DataNode>> usual =
                Collections.max(byShape.entrySet(), Comparator.comparingInt(group -> group.getValue()
                        .size()));
        DataNode model = usual.getValue().get(0);
        if (!missing.isEmpty()) {
            differences.add("Table %s lacks %s, while %s exists. CREATE TABLE IF NOT EXISTS adds missing shards."
                    .formatted(table, named(missing), model));
        }
        byShape.forEach((shape, odd) -> {
            if (!shape.equals(usual.getKey())) {
                differences.add(
                        "Table %s differs between its shards. Compared with %s, on %s: %s. Alter them directly so that they agree."
                                .formatted(table, model, named(odd), shape.against(usual.getKey())));
            }
        });
    }

    private static String named(List<DataNode> nodes) {
        String first = nodes.stream().limit(NAMED).map(DataNode::toString).collect(Collectors.joining(", "));
        return nodes.size() > NAMED ? first + " and " + (nodes.size() - NAMED) + " more" : first;
    }

    /** A table's columns, and its indexes and constraints, each in words. */
    private record Shape(List<String> columns, Set<String> keys) {
        static Shape of(TableSchema table, List<ConstraintSchema> constraints) {
            Set<String> keys =
                    table.indexes().stream().map(Shape::describe).collect(Collectors.toCollection(TreeSet::new));
            int checks = 0;
            for (ConstraintSchema constraint : constraints) {
                if (constraint.kind() == Constraint.Kind.CHECK) {
                    keys.add("check no. " + ++checks);
                } else if (constraint.kind() == Constraint.Kind.FOREIGN_KEY) {
                    keys.add("foreign key (" + String.join(", ", constraint.columns()) + ")");
                }
            }
            return new Shape(table.columns().stream().map(Shape::describe).toList(), keys);
        }

        private static String describe(ColumnSchema column) {
            Collation collation = column.collation();
            boolean labelsApart = !column.labels().isEmpty() && !column.type().endsWith(")");
            return "column " + column.name() + " " + column.type()
                    + (labelsApart ? " " + column.labels() : "")
                    + (collation == null ? "" : " collate " + collation.name())
                    + (column.nullable() ? "" : " not null")
                    + (column.visible() ? "" : " invisible")
                    + (column.changesOnUpdate() ? " on update" : "")
                    + (column.defaultValue() == ColumnSchema.Default.NONE
                            ? ""
                            : " with a " + column.defaultValue().name().toLowerCase(Locale.ROOT) + " default");
        }

        private static String describe(IndexSchema index) {
            String kind = index.unique() ? "unique key" : "index";
            return (index.partial() ? "partial " : "") + (index.primary() ? "primary key" : kind) + " ("
                    + String.join(", ", index.columns()) + ")";
        }

        private List<String> parts() {
            return Stream.concat(columns.stream(), keys.stream()).toList();
        }

        String against(Shape usual) {
            List<String> own = parts();
            List<String> theirs = usual.parts();
            String changes = Stream.concat(
                            theirs.stream().filter(part -> !own.contains(part)).map(part -> "missing " + part),
                            own.stream().filter(part -> !theirs.contains(part)).map(part -> "extra " + part))
                    .collect(Collectors.joining("; "));
            return changes.isEmpty() ? "the columns are in another order" : changes;
        }
    }
}
