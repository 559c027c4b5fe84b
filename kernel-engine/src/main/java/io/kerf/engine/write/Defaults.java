package io.kerf.engine.write;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.TableSchema;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.cache.Attachments;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What the columns of tables get when an INSERT leaves them out. It is read once for each time that a table's schema is. */
public final class Defaults {
    /** At most one of the two is there. */
    private record Known(@Nullable String sql, @Nullable Counter counter) {}

    private static final Known NONE = new Known(null, null);

    private final Sources sources;
    /** By identity: the catalog makes a new schema after each change. */
    private final Attachments<TableSchema, Map<String, Known>> tables = new Attachments<>();

    private final Attachments<TableSchema, Claims> claims = new Attachments<>();

    private final Map<CounterRow, Counter.Takers> takers = new ConcurrentHashMap<>();

    public Defaults(Sources sources) {
        this.sources = sources;
    }

    /** The column's default; null if it has none, or is computed or counted. */
    public @Nullable String sql(Bound bound, Scan table, ColumnSchema column) throws SQLException {
        return known(bound, table, column).sql();
    }

    /** Null unless the column counts by itself, on each of several nodes, and no rule generates it. */
    public @Nullable Counter counter(Bound bound, Scan table, ColumnSchema column) throws SQLException {
        boolean counted = column.defaultValue() == ColumnSchema.Default.COUNTER
                && table.placement().nodes().size() > 1
                && !table.generates(column.name());
        return counted ? known(bound, table, column).counter() : null;
    }

    public List<Counter> counters(Bound bound, Scan table) throws SQLException {
        List<Counter> counters = new ArrayList<>();
        for (ColumnSchema column : table.schema().map(TableSchema::columns).orElse(List.of())) {
            Optional.ofNullable(counter(bound, table, column)).ifPresent(counters::add);
        }
        return counters;
    }

    /** The counted and generated columns with a unique key that no shard can enforce by itself. */
    public List<UniqueColumn> uniqueColumns(Bound bound, Scan table) throws SQLException {
        List<UniqueColumn> found = new ArrayList<>();
        for (ColumnSchema column : table.schema().map(TableSchema::columns).orElse(List.of())) {
            if (!UniqueColumn.keys(table, column).isEmpty()) {
                found.add(new UniqueColumn(table, column, claims(bound, table), counter(bound, table, column)));
            }
        }
        return found;
    }

    public Claims claims(Bound bound, Scan table) throws SQLException {
        TableSchema schema = table.schema().orElseThrow();
        Claims known = claims.get(schema);
        if (known == null) {
            known = claims.attach(schema, new Claims(table.table(), existing(bound.catalog(), table), sources));
        }
        return known;
    }

    private Known known(Bound bound, Scan table, ColumnSchema column) throws SQLException {
        if (column.defaultValue() == ColumnSchema.Default.NONE
                || column.defaultValue() == ColumnSchema.Default.COMPUTED) {
            return NONE;
        }
        Map<String, Known> columns = tables.attach(table.schema().orElseThrow(), new ConcurrentHashMap<>());
        Known known = columns.get(column.name());
        if (known != null) {
            return known;
        }
        Known read = read(bound, table, column);
        return Objects.requireNonNullElse(columns.putIfAbsent(column.name(), read), read);
    }

    private Known read(Bound bound, Scan table, ColumnSchema column) throws SQLException {
        List<ActualTable> nodes = existing(bound.catalog(), table);
        if (nodes.isEmpty()) {
            return NONE;
        }
        ActualTable first = nodes.get(0);
        Source home = sources.get(table.placement().nodes().get(0).source());
        boolean mariaDb = sources.mariaDb();
        return bound.catalog().withConnection(first.source(), connection -> {
            String sql = first.defaultOf(connection, column, mariaDb);
            if (sql != null || column.defaultValue() != ColumnSchema.Default.COUNTER) {
                return new Known(sql, null);
            }
            CounterRow row = new CounterRow(
                    first.schemaName(connection),
                    table.table().toLowerCase(Locale.ROOT),
                    column.name().toLowerCase(Locale.ROOT));
            return new Known(
                    null,
                    new Counter(
                            CountedColumn.describe(connection, column, nodes),
                            row,
                            sources,
                            home,
                            takers.computeIfAbsent(row, absent -> new Counter.Takers()),
                            !UniqueColumn.keys(table, column).isEmpty()));
        });
    }

    /** Of tables by time, the oldest may be dropped and the newest not yet made. */
    public static List<ActualTable> existing(Catalog catalog, Scan table) throws SQLException {
        Map<String, String> names = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        List<DataNode> nodes = table.placement().nodes();
        for (String source : nodes.stream().map(DataNode::source).distinct().toList()) {
            catalog.tables(source, table.schemaName()).forEach(node -> names.put(node.toString(), node.table()));
        }
        List<ActualTable> existing = new ArrayList<>();
        for (DataNode node : nodes) {
            String name = names.get(node.toString());
            if (name != null) {
                existing.add(new ActualTable(catalog.dialect(), node.source(), table.schemaName(), name));
            }
        }
        return existing;
    }
}
