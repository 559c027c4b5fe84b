package io.kerf.api.place;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A ready-made placement for a router: each table has its own name on every source, and one column's value decides on which
 * a row lies. It reads conditions and converts values as the database does, and its tables join shard by shard. Immutable.
 */
public final class ByColumn {
    private final String scheme;
    private final String column;
    private final List<String> sources;
    private final Function<String, @Nullable String> home;
    private final boolean trustsKeys;

    /**
     * Makes one.
     *
     * @param scheme a name for the function; two that differ need different names
     * @param column a number, a text, an enum or a UUID
     * @param home gives the source of a value, or null if it has none. It runs for each statement, on many threads, and must
     *     always answer alike. A number comes in its plainest form, so that 7, '07' and 7.0 are "7". A text whose collation
     *     ignores case comes in lower case, and only ASCII is then accepted in a new row
     */
    public ByColumn(String scheme, String column, List<String> sources, Function<String, @Nullable String> home) {
        this(scheme, column, sources, home, false);
    }

    private ByColumn(
            String scheme,
            String column,
            List<String> sources,
            Function<String, @Nullable String> home,
            boolean trustsKeys) {
        this.scheme = scheme;
        this.column = column;
        this.sources = List.copyOf(sources);
        this.home = home;
        this.trustsKeys = trustsKeys;
    }

    /**
     * The same, for an application that keeps its keys unique itself, as with UUIDs. Otherwise new rows are refused if a
     * unique key lacks the column, since each source can check only its own rows.
     */
    public ByColumn trustingUniqueKeys() {
        return new ByColumn(scheme, column, sources, home, true);
    }

    /** The nodes of these tables, by their names in any letter case. This is what {@code SQLRouter.tables} gives. */
    public Map<String, List<DataNode>> nodes(Collection<String> tables) {
        Map<String, List<DataNode>> nodes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (String table : tables) {
            nodes.put(
                    table,
                    sources.stream().map(source -> new DataNode(source, table)).toList());
        }
        return Collections.unmodifiableMap(nodes);
    }

    /** The placement of a table, if it is among those that {@link #nodes} gave. */
    public Optional<Placement> place(LogicalTable table, Map<String, List<DataNode>> tables) throws SQLException {
        List<DataNode> nodes = tables.get(table.name());
        if (nodes == null) {
            return Optional.empty();
        }
        Optional<TableSchema> schema = schema(table, nodes);
        ColumnSchema key = schema.flatMap(found -> found.column(column)).orElse(null);
        if (schema.isPresent() && key == null) {
            throw KerfException.refused("the table " + table.name(), "its rule needs the column " + column);
        }
        ColumnHomes homes = new ColumnHomes(
                table,
                key,
                column,
                sources,
                home,
                trustsKeys ? null : schema.flatMap(this::looseKey).orElse(null));
        List<String> columns = List.of(key == null ? column : key.name());
        ShardKey shardKey = new ShardKey(scheme + "/" + homes.reading(), columns, sources, homes.isExact());
        return Optional.of(
                new Placement(nodes, new Distribution.Keyed(List.of(shardKey), homes), List.of(), schema.isEmpty()));
    }

    /** Any source has the definition, and the statement may not need one that is down. */
    private static Optional<TableSchema> schema(LogicalTable table, List<DataNode> nodes) throws SQLException {
        SQLException failure = new KerfException(ErrorCode.BAD_CONFIGURATION, table.name() + " has no data source");
        for (DataNode node : nodes) {
            try {
                return table.catalog().table(table.schema(), node);
            } catch (SQLException e) {
                failure = e;
            }
        }
        throw failure;
    }

    /** A unique key that two sources could each accept. Kerf numbers a counter once for all of them. */
    private Optional<IndexSchema> looseKey(TableSchema table) {
        return table.indexes().stream()
                .filter(index -> index.unique() && sources.size() > 1)
                .filter(index -> index.columns().stream()
                        .flatMap(name -> table.column(name).stream())
                        .noneMatch(part -> part.name().equalsIgnoreCase(column)
                                || part.defaultValue() == ColumnSchema.Default.COUNTER))
                .findFirst();
    }
}
