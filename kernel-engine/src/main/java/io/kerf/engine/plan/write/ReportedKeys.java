package io.kerf.engine.plan.write;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.KeyRequest;
import io.kerf.engine.execute.MemoryMetaData;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.execute.Parameters;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Run;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the client learns of the keys that an INSERT has {@link GeneratedKeys generated}. */
final class ReportedKeys {
    private final GeneratedKeys generated;
    private final List<GeneratedKeys.Column> columns;
    private final Dialect dialect;
    private final int rowCount;
    private final boolean mayNotInsert;
    private final boolean upserts;
    /** Whether each unique key has the first column, so that a row with a new value there meets no other. */
    private final boolean meetsOnlyByKey;

    ReportedKeys(GeneratedKeys generated, Dialect dialect, Dml.Insert insert, Scan table) {
        this.generated = generated;
        this.columns = generated.columns();
        this.dialect = dialect;
        rowCount = generated.rowCount();
        mayNotInsert = insert.ignore() || insert.upsert() != null;
        upserts = insert.upsert() != null;
        meetsOnlyByKey = !columns.isEmpty()
                && table.schema().map(TableSchema::indexes).orElse(List.of()).stream()
                        .allMatch(index -> !index.unique()
                                || index.columns().contains(columns.get(0).name()));
    }

    /** The outcome with the keys of this run. As after AUTO_INCREMENT, the first becomes the client's LAST_INSERT_ID(). */
    Outcome addTo(Outcome outcome, Run run) throws SQLException {
        if (columns.isEmpty()) {
            return outcome;
        }
        Parameters parameters = run.call().parameters();
        if (dialect == Dialect.MYSQL) {
            List<Object> made = generated.made(parameters);
            // Rows that were all skipped, or all met others, leave it as it was.
            boolean unchanged = mayNotInsert && (outcome.count() == 0 || (upserts && outcome.count() == 2L * rowCount));
            if (!made.isEmpty() && made.get(0) instanceof Number first && !unchanged) {
                run.executor().lastInsertId(!mayNotInsert || isInserted(outcome, first, made.size()) ? first : null);
            }
        }
        Rows keys = run.call().keys() == null
                ? null
                : keys(parameters, outcome, run.call().keys());
        return keys == null || keys == outcome.keys()
                ? outcome
                : new CombinedOutcome(outcome.rows(), outcome.count(), keys, List.of(outcome));
    }

    /** An upsert also counts 1 for a row that it leaves as it is, but the server then reports no such id. */
    private boolean isInserted(Outcome outcome, Number key, int made) throws SQLException {
        if (rowCount > 1) {
            return outcome.count() == rowCount && (!upserts || (meetsOnlyByKey && made == rowCount));
        }
        return outcome.count() == 1
                && (!columns.get(0).countsFromZero()
                        || !(outcome.keys() instanceof MemoryRows reported)
                        || reported.all().stream().anyMatch(row -> key.toString()
                                .equals(row.get(0).text())));
    }

    /** Whether {@link #addTo} needs the driver's keys, also where the application has not asked for any. */
    boolean needsDriversKeys() {
        return mayNotInsert
                && rowCount == 1
                && !columns.isEmpty()
                && columns.get(0).countsFromZero();
    }

    /** The entry is taken to succeed. The batch knows if it does not. */
    void batched(Run run) throws SQLException {
        List<Object> made = dialect == Dialect.MYSQL && !columns.isEmpty()
                ? generated.made(run.call().parameters())
                : List.of();
        if (!made.isEmpty()) {
            run.executor().lastInsertId(mayNotInsert ? null : made.get(0));
        }
    }

    /** The generated keys: Kerf's own, unless the driver reports them by itself. */
    @Nullable
    Rows keys(Parameters parameters, Outcome outcome, @Nullable KeyRequest request) throws SQLException {
        boolean driverReports = dialect == Dialect.POSTGRESQL
                || (dialect == Dialect.H2
                        && (!KeyRequest.DEFAULT.equals(request)
                                || columns.stream().allMatch(column -> column.counter() != null)));
        List<Object> made = request == null || driverReports || columns.isEmpty() || needsDriversKeys()
                ? List.of()
                : generated.made(parameters);
        if (request == null || made.isEmpty()) {
            return outcome.keys();
        }
        String label = dialect == Dialect.MYSQL && request.names().isEmpty()
                ? "GENERATED_KEY"
                : columns.get(0).name();
        MemoryMetaData.Column column =
                made.get(0) instanceof String ? MemoryMetaData.Column.text(label) : MemoryMetaData.Column.bigint(label);
        // A row that met an existing one did not get its key, and the count does not say which.
        return new MemoryRows(
                List.of(column),
                mayNotInsert && outcome.count() != rowCount
                        ? List.of()
                        : made.stream()
                                .map(key -> List.of(new Cell(key, key.toString())))
                                .toList());
    }
}
