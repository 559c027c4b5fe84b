package io.kerf.plugin.sharding.route;

import io.kerf.api.place.Distribution;
import io.kerf.api.place.GeneratedColumn;
import io.kerf.api.place.Partitioner;
import io.kerf.api.place.Placement;
import io.kerf.api.place.ShardKey;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.value.KeyType;
import io.kerf.plugin.sharding.rule.ShardingRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes a table's placement from its rule and its schema, which is absent if the table does not exist. */
final class PlacementBuilder {
    private final TableRule rule;
    private final ShardingRules rules;
    private final Optional<TableSchema> schema;
    private final Catalog catalog;
    private final String name;
    private final Map<String, KeyColumn> columns = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final List<ShardKey> keys = new ArrayList<>();
    private final List<HintChooser> hints = new ArrayList<>();
    private boolean splitsIntegers;

    /** @param catalog one that may be kept */
    PlacementBuilder(TableRule rule, ShardingRules rules, Optional<TableSchema> schema, Catalog catalog) {
        this.rule = rule;
        this.rules = rules;
        this.schema = schema;
        this.catalog = catalog;
        this.name = rule.table().name();
    }

    Placement build() throws SQLException {
        Layout layout = rule.layout();
        List<ShardKey> declared = rule.table().keys();
        if (declared.isEmpty()) {
            return new Placement(layout.nodes(), new Distribution.Single(), generated(), schema.isEmpty());
        }
        Chooser sources = addStep(rule.sourceStep(), layout.sources(), true);
        Chooser tables = addStep(rule.tableStep(), layout.tables(), false);
        keys.addAll(declared.subList(keys.size(), declared.size()));
        List<String> keyColumns =
                keys.stream().flatMap(key -> key.columns().stream()).distinct().toList();
        boolean severalSpellings = columns.values().stream()
                .anyMatch(column -> column.family() == TypeFamily.TEXT || column.family() == TypeFamily.UUID);
        Partitioner partitioner = new TablePartitioner(
                layout,
                keyColumns,
                sources,
                tables,
                hints,
                severalSpellings ? uniqueKeys(keyColumns) : List.of(),
                rules.applicationUniqueKeys().of(name));
        return new Placement(
                layout.nodes(), new Distribution.Keyed(List.copyOf(keys), partitioner), generated(), schema.isEmpty());
    }

    /** After {@link #build}: whether something relies on the rows of one key lying together, and Java types could part them. */
    boolean gathersNegativeKeys() {
        boolean unique = schema.map(TableSchema::indexes).orElse(List.of()).stream()
                .anyMatch(index -> index.unique()
                        && keys.stream().allMatch(key -> index.columns().containsAll(key.columns())));
        return splitsIntegers && (unique || !rule.boundTables().isEmpty());
    }

    private @Nullable Chooser addStep(@Nullable Step step, Layout.Axis axis, boolean ofSources) throws SQLException {
        if (step == null) {
            return null;
        }
        ShardKey declared = rule.table().keys().get(keys.size());
        if (step.hinted()) {
            hints.add(new HintChooser(
                    step.mapping(),
                    axis,
                    ofSources,
                    Stream.concat(Stream.of(name), rule.boundTables().stream()).toList()));
            keys.add(declared);
            return null;
        }
        List<KeyColumn> own = columns(step.columns());
        Chooser chooser = new Chooser(step.mapping(), axis, own);
        splitsIntegers |= chooser.splitsIntegers();
        // A text and a number may be equal to the database, yet hash apart.
        String scheme =
                declared.scheme() + " on " + own.stream().map(KeyColumn::kind).toList();
        keys.add(
                schema.isEmpty()
                        ? new ShardKey(declared.scheme(), names(own), declared.buckets(), true)
                        : new ShardKey(
                                scheme,
                                names(own),
                                declared.buckets(),
                                chooser.isExact(!rule.boundTables().isEmpty())));
        return chooser;
    }

    private static List<String> names(List<KeyColumn> columns) {
        return columns.stream().map(KeyColumn::name).toList();
    }

    private List<KeyColumn> columns(List<String> names) throws SQLException {
        List<KeyColumn> found = new ArrayList<>();
        for (String columnName : names) {
            KeyColumn column = columns.get(columnName);
            if (column == null) {
                ColumnSchema actual =
                        schema.flatMap(table -> table.column(columnName)).orElse(null);
                String source = rule.layout().nodes().get(0).source();
                column = actual == null
                        ? KeyColumn.missing(columnName)
                        : KeyColumn.of(
                                actual,
                                KeyType.of(actual, catalog, source),
                                rules.exactTextKeys().hasColumn(name, columnName));
                columns.put(columnName, column);
            }
            found.add(column);
        }
        return found;
    }

    /** The keys that are unique over all shards. An index counts only if it has the shard key's columns. */
    private List<List<KeyColumn>> uniqueKeys(List<String> keyColumns) throws SQLException {
        List<List<String>> unique =
                new ArrayList<>(rules.applicationUniqueKeys().of(name));
        generated().forEach(column -> unique.add(List.of(column.name())));
        for (IndexSchema index : schema.map(TableSchema::indexes).orElse(List.of())) {
            if (index.unique()
                    && !index.partial()
                    && hints.isEmpty()
                    && index.columns().containsAll(keyColumns)) {
                unique.add(index.columns());
            }
        }
        List<List<KeyColumn>> typed = new ArrayList<>();
        for (List<String> key : unique) {
            typed.add(columns(key));
        }
        return typed;
    }

    /** A default strategy also reaches tables without its column. */
    private List<GeneratedColumn> generated() {
        GeneratedColumn generated = rule.generated();
        if (generated == null || schema.isEmpty()) {
            return Stream.ofNullable(generated).toList();
        }
        return schema
                .get()
                .column(generated.name())
                .map(column -> new GeneratedColumn(column.name(), generated.generator()))
                .stream()
                .toList();
    }
}
