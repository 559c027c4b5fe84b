package io.kerf.engine.audit;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.observe.DataProgress;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.Sources;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Streams whole actual tables from their primaries, and tells of its progress. */
final class TableReader {
    private static final int REPORT_EVERY = 10_000;
    static final int KEYS_AT_ONCE = 1000;

    /** Whole rows may be large. */
    static final int ROWS_AT_ONCE = 32;

    @FunctionalInterface
    interface Visitor {
        void visit(ResultSet row) throws SQLException;
    }

    private final Sources sources;
    private final int tables;
    private final Consumer<DataProgress> progress;
    private String table = "";
    private int tablesDone = -1;
    private long rows;

    TableReader(Sources sources, int tables, Consumer<DataProgress> progress) {
        this.sources = sources;
        this.tables = tables;
        this.progress = progress;
    }

    void begin(String next) {
        table = next;
        tablesDone++;
    }

    Dialect dialect() throws SQLException {
        return sources.dialect();
    }

    <T> T on(Shard shard, Catalog.Work<T> work) throws SQLException {
        return sources.withConnection(sources.outermost(shard.node().source()), work);
    }

    void scan(Shard shard, List<String> items, int atOnce, Visitor visitor) throws SQLException {
        Dialect dialect = dialect();
        String sql = "SELECT " + String.join(", ", items) + " FROM "
                + dialect.quote(shard.schema(), shard.definition().name());
        report(shard);
        on(shard, connection -> {
            // PostgreSQL streams only within a transaction.
            connection.setAutoCommit(dialect != Dialect.POSTGRESQL);
            try (Statement statement = connection.createStatement()) {
                boolean rowByRow = Vendor.of(dialect, connection.getMetaData().getDriverName()) == Vendor.CONNECTOR_J;
                statement.setFetchSize(rowByRow ? Integer.MIN_VALUE : atOnce);
                read(statement, sql, shard, visitor);
            } finally {
                if (!connection.isClosed()) {
                    connection.setAutoCommit(true);
                }
            }
            return shard;
        });
        report(shard);
    }

    private void read(Statement statement, String sql, Shard shard, Visitor visitor) throws SQLException {
        try (ResultSet row = statement.executeQuery(sql)) {
            while (row.next()) {
                visitor.visit(row);
                if (++rows % REPORT_EVERY == 0) {
                    report(shard);
                }
            }
        }
    }

    private void report(Shard shard) throws KerfException {
        if (Thread.currentThread().isInterrupted()) {
            throw new KerfException(ErrorCode.CANCELLED, "The check of the data was interrupted");
        }
        progress.accept(new DataProgress(table, tablesDone, tables, shard.node(), rows));
    }

    /** The values of neighbouring columns, as people read them. */
    static List<@Nullable String> texts(ResultSet row, int first, List<ColumnSchema> columns) throws SQLException {
        List<@Nullable String> texts = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            byte[] bytes = columns.get(i).family() == TypeFamily.BINARY ? row.getBytes(first + i) : null;
            texts.add(bytes != null ? "0x" + HexFormat.of().formatHex(bytes) : row.getString(first + i));
        }
        return texts;
    }
}
