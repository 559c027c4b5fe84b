package io.kerf.engine.plan.write;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the client learns of the keys that an INSERT has {@link GeneratedKeys generated}. */
final class ReportedKeys {
    private static final Logger LOG = LoggerFactory.getLogger(ReportedKeys.class);

    private final GeneratedKeys generated;
    private final List<GeneratedKeys.Column> columns;
    private final Dialect dialect;
    private final String tableName;
    private final int rowCount;
    private final boolean mayNotInsert;
    private final boolean upserts;
    /** Whether each unique key has the first column, so that a row with a new value there meets no other. */
    private final boolean meetsOnlyByKey;

    ReportedKeys(GeneratedKeys generated, Bound bound, Dml.Insert insert, Scan table) {
        this.generated = generated;
        this.columns = generated.columns();
        dialect = bound.dialect();
        tableName = bound.text(table.name().span());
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
            List<Object> written = isInDoubt(outcome, made) ? written(made, outcome, run) : List.of();
            if (!written.isEmpty()) {
                if (written.get(0) instanceof Number first) {
                    run.executor().lastInsertId(first);
                }
                KeyRequest request = run.call().keys();
                return request == null
                        ? outcome
                        : new CombinedOutcome(
                                null, outcome.count(), rows(written, made.get(0), request), List.of(outcome));
            }
            // Rows that were all skipped, or all met others, leave it as it was.
            boolean unchanged = mayNotInsert && (outcome.count() == 0 || (upserts && outcome.count() == 2L * rowCount));
            if (!made.isEmpty() && made.get(0) instanceof Number first && !unchanged) {
                run.executor().lastInsertId(!mayNotInsert || isInserted(outcome, first, made.size()) ? first : null);
            }
        }
        Rows keys = run.call().keys() == null
                ? null
                : keys(parameters, outcome, run.call().keys());
        // Where no row has got its key, MySQL's protocol carries that of the last row which the statement has met.
        return keys == null || keys == outcome.keys() || (upserts && isEmpty(keys) && run.wantsServerText())
                ? outcome
                : new CombinedOutcome(outcome.rows(), outcome.count(), keys, List.of(outcome));
    }

    static boolean isEmpty(@Nullable Rows keys) {
        return keys == null
                || (keys instanceof MemoryRows copied && copied.all().isEmpty());
    }

    /** Empty if they cannot be read. */
    private List<String> keysWhere(String condition, Run run) {
        String sql = "SELECT " + dialect.quote(columns.get(0).name()) + " FROM " + tableName + " WHERE " + condition;
        try {
            return run.query(sql, rows -> {
                List<String> found = new ArrayList<>();
                while (rows.next()) {
                    found.add(String.valueOf(rows.text(1)));
                }
                return found;
            });
        } catch (SQLException e) {
            // The write may be committed, and so has to be reported as done.
            LOG.debug("Could not read the keys of an INSERT", e);
            return List.of();
        }
    }

    /** Whether the count leaves it open which of several rows have got their keys. */
    private boolean isInDoubt(Outcome outcome, List<Object> made) throws SQLException {
        return mayNotInsert
                && rowCount > 1
                && !made.isEmpty()
                && outcome.count() > 0
                && !(upserts && outcome.count() == 2L * rowCount)
                && !allAreInserted(outcome, made.size());
    }

    private boolean allAreInserted(Outcome outcome, int made) throws SQLException {
        return outcome.count() == rowCount && (!upserts || (meetsOnlyByKey && made == rowCount));
    }

    /** The keys are new, so those that the table has are those of inserted rows. Empty if that cannot be told. */
    private List<Object> written(List<Object> made, Outcome outcome, Run run) throws SQLException {
        String column = dialect.quote(columns.get(0).name());
        Syntax syntax = run.call().text().syntax();
        String condition = made.stream()
                .map(key -> key instanceof Number ? key.toString() : syntax.literal(key.toString()))
                .collect(Collectors.joining(", ", column + " IN (", ")"));
        Set<String> found = new HashSet<>(keysWhere(condition, run));
        List<Object> written =
                made.stream().filter(key -> found.contains(key.toString())).toList();
        return upserts || written.size() >= outcome.count() - (rowCount - made.size()) ? written : List.of();
    }

    /** An upsert also counts 1 for a row that it leaves as it is, but the server then reports no such id. */
    private boolean isInserted(Outcome outcome, Number key, int made) throws SQLException {
        if (rowCount > 1) {
            return allAreInserted(outcome, made);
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
        // A row that met an existing one did not get its key, and the count does not say which.
        boolean all = !mayNotInsert
                || ((dialect == Dialect.MYSQL && rowCount > 1)
                        ? allAreInserted(outcome, made.size())
                        : outcome.count() == rowCount);
        return rows(all ? made : List.of(), made.get(0), request);
    }

    private Rows rows(List<Object> keys, Object sample, KeyRequest request) {
        String label = dialect == Dialect.MYSQL && request.names().isEmpty()
                ? "GENERATED_KEY"
                : columns.get(0).name();
        MemoryMetaData.Column column =
                sample instanceof String ? MemoryMetaData.Column.text(label) : MemoryMetaData.Column.bigint(label);
        return new MemoryRows(
                List.of(column),
                keys.stream().map(key -> List.of(new Cell(key, key.toString()))).toList());
    }
}
