package io.kerf.engine.catalog;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Notices that a table is no longer what was read of it, because another process has changed it. */
public final class TableWatch extends Watch {

    private static final String POSTGRESQL = """
            SELECT (SELECT string_agg(xmin::text, ' ' ORDER BY attnum) FROM pg_catalog.pg_attribute WHERE attrelid = t),
              (SELECT string_agg(indexrelid::text, ' ' ORDER BY indexrelid) FROM pg_catalog.pg_index WHERE indrelid = t),
              (SELECT string_agg(xmin::text, ' ') FROM pg_catalog.pg_rewrite WHERE ev_class = t)
            FROM pg_catalog.to_regclass(?) t""";
    private static final Pattern COUNTER = Pattern.compile(" AUTO_INCREMENT=[0-9]+");

    /** Implemented by a catalog that remembers. */
    public interface Factory {
        /** The watch of a table that was read from one of these nodes. */
        TableWatch watch(@Nullable String schema, List<DataNode> nodes, TableSchema table) throws SQLException;

        Watch watch(RoutineWatch.Known routines);
    }

    private final Catalog uncached;
    private final @Nullable String schema;
    private final @Nullable String currentSchema;
    private final List<DataNode> nodes;
    private final TableSchema known;
    private final Optional<String> query;

    private volatile int turn;
    private volatile String stamp = "";

    /** {@code nodes} are asked in turn, each until it fails. */
    TableWatch(
            Catalog uncached,
            Executor threads,
            @Nullable String schema,
            @Nullable String currentSchema,
            List<DataNode> nodes,
            TableSchema known,
            Optional<String> query) {
        super(threads);
        this.uncached = uncached;
        this.schema = schema;
        this.currentSchema = currentSchema;
        this.nodes = nodes;
        this.known = known;
        this.query = query;
    }

    @Override
    void look(CompletableFuture<Boolean> done) {
        int mine = turn;
        DataNode node = nodes.get(mine);
        // If this source hangs or fails, the next look asks another.
        turn = (mine + 1) % nodes.size();
        try {
            String now = stamp(node);
            if (now.isEmpty() || !now.equals(stamp)) {
                Optional<TableSchema> table = node.table().equals(known.name())
                        ? uncached.exactTable(schema, node)
                        : uncached.table(schema, node);
                // Of tables by time only the one that was read is sure to exist.
                if (table.isEmpty() ? mine == 0 : differs(table.get(), node)) {
                    changed = true;
                }
                stamp = now;
            }
            turn = mine;
        } catch (SQLException e) {
            stamp = "";
        } finally {
            done.complete(true);
        }
    }

    private boolean differs(TableSchema table, DataNode node) throws SQLException {
        return !table.columns().equals(known.columns())
                || !uniqueKeys(table).equals(uniqueKeys(known))
                || (nodes.size() == 1
                        && known.indexes().isEmpty()
                        && !query.equals(uncached.storedQuery(schema, node)));
    }

    private static Set<List<String>> uniqueKeys(TableSchema table) {
        return table.indexes().stream()
                .filter(IndexSchema::unique)
                .map(IndexSchema::columns)
                .collect(Collectors.toSet());
    }

    /** A text that changes with the table and takes one quick query; empty if there is none. */
    private String stamp(DataNode node) throws SQLException {
        Dialect dialect = uncached.dialect();
        String in = schema == null ? currentSchema : schema;
        String table = node.table().equalsIgnoreCase(known.name()) ? known.name() : node.table();
        String name = dialect.quote(in, table);
        if (dialect == Dialect.H2 && known.indexes().isEmpty()) {
            return "";
        }
        return uncached.withConnection(node.source(), connection -> {
            if (dialect == Dialect.POSTGRESQL) {
                Queries.Mapper<String> all = row -> row.getString(1) == null
                        ? ""
                        : row.getString(1) + "/" + row.getString(2) + "/" + row.getString(3);
                return Queries.list(connection, POSTGRESQL, all, name).get(0);
            }
            String sql = dialect == Dialect.H2 ? "SELECT * FROM " + name + " WHERE FALSE" : "SHOW CREATE TABLE " + name;
            try (Statement statement = connection.createStatement();
                    ResultSet row = statement.executeQuery(sql)) {
                if (dialect == Dialect.H2) {
                    return columns(row.getMetaData());
                }
                return row.next() ? COUNTER.matcher(row.getString(2)).replaceFirst("") : "";
            } catch (SQLException e) {
                if (String.valueOf(e.getSQLState()).startsWith("42")) {
                    return "";
                }
                throw e;
            }
        });
    }

    /** H2 has no quick way to show keys and defaults, so the stamp also changes each second. */
    private static String columns(ResultSetMetaData about) throws SQLException {
        StringBuilder stamp = new StringBuilder().append(TimeUnit.NANOSECONDS.toSeconds(System.nanoTime()));
        for (int i = 1; i <= about.getColumnCount(); i++) {
            stamp.append(List.of(
                    about.getColumnName(i),
                    about.getColumnTypeName(i),
                    about.getPrecision(i),
                    about.getScale(i),
                    about.isNullable(i)));
        }
        return stamp.toString();
    }
}
