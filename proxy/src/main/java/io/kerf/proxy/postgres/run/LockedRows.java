package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.logical.RowVersions;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.SessionVariables;
import io.kerf.engine.unit.Outcome;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.CursorKey;
import io.kerf.proxy.postgres.dates.StyleScreen;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a cursor with FOR UPDATE or the like. A server locks each when it is fetched, and skips one that the
 * transaction has changed by then. Here all are read at once, so after any other statement each is looked up again.
 */
final class LockedRows implements Rows {
    /** Also counts what triggers, functions and foreign keys have done. */
    private static final String CHANGES = """
            SELECT relation, pg_stat_get_xact_tuples_updated(relation) + pg_stat_get_xact_tuples_deleted(relation)
            FROM pg_catalog.pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode = 'RowShareLock'""";

    private final Client client;
    private final Rows rows;
    private final List<CursorKey> keys;
    private final long limit;
    private long read;
    private boolean skipped;

    /** They decide the text that a digest is made of. */
    private final SessionVariables variables;

    private final boolean digests;

    /** Unless keys alone will do, how many rows of each locked table had been changed at first. */
    private final Map<String, String> changed;

    /** What {@link Client#calls} was when all rows were last known to be unchanged. */
    private long calls;

    private @Nullable List<Cell> copy;

    /**
     * @param keys of the locked tables, whose values and versions end each row; none if those cannot be had
     * @param limit the count from which a server may have further rows for those that it skips; 0 if it is not known, or
     *     there is an offset
     */
    LockedRows(Client client, Rows rows, List<CursorKey> keys, long limit) throws SQLException {
        this.client = client;
        this.rows = rows;
        this.keys = keys;
        this.limit = limit;
        this.variables = client.executor().variables();
        this.digests = keys.stream().anyMatch(CursorKey::isAddress);
        this.changed = keys.isEmpty() || digests ? changes() : Map.of();
        this.calls = client.calls();
    }

    @Override
    public boolean next() throws SQLException {
        copy = null;
        while (rows.next()) {
            read++;
            if (calls == client.calls()) {
                return true;
            }
            // The rows need not stay on it while other statements run.
            List<Cell> row = new ArrayList<>();
            for (int i = 1; i <= rows.width(); i++) {
                String text = StyleScreen.shown(rows, i);
                row.add(new Cell(text, text));
            }
            boolean blind = keys.isEmpty()
                    || (digests && !variables.equals(client.executor().variables()));
            if (blind) {
                requireNoChange();
            }
            if (blind || isUnchanged(row)) {
                copy = row;
                return true;
            }
            skipped = true;
            if (limit == 0) {
                break;
            }
        }
        if (skipped && read >= limit) {
            throw refusal("a server would fill its LIMIT or OFFSET with other rows");
        }
        return false;
    }

    private boolean isUnchanged(List<Cell> row) throws SQLException {
        int at = row.size() - CursorKey.width(keys);
        for (CursorKey key : keys) {
            int end = at + key.columns().size();
            String version = Objects.requireNonNull(row.get(end).text());
            if (!exists(key, condition(key, row.subList(at, end), version), version)) {
                return false;
            }
            at = end + 1;
        }
        return true;
    }

    private String condition(CursorKey key, List<Cell> values, String version) throws SQLException {
        StringJoiner all = new StringJoiner(" AND ");
        for (int i = 0; i < values.size(); i++) {
            String value = values.get(i).text();
            // A table that inherits from this one has its columns, but not its key.
            all.add((key.isAddress()
                            ? CursorKey.digest("t")
                            : Dialect.POSTGRESQL.quote(key.columns().get(i)))
                    + (value == null ? " IS NULL" : " = " + client.syntax().literal(value)));
        }
        return key.isAddress() ? RowVersions.at(version) + " AND " + all : all.toString();
    }

    /** The lock, which the transaction has already, keeps the query off the replicas. */
    private boolean exists(CursorKey key, String condition, @Nullable String version) throws SQLException {
        String sql = "%sSELECT %s FROM %s AS t WHERE %s FOR KEY SHARE"
                .formatted(key.hints(), RowVersions.ITEM, key.table(), condition);
        boolean found = false;
        try (Outcome outcome = client.session.execute(sql, client.session.newCall())) {
            for (Rows versions = Objects.requireNonNull(outcome.rows()); versions.next(); ) {
                found |= Objects.equals(versions.text(1), version);
            }
        }
        return found || isInCopy(key, condition, version);
    }

    /** Each copy of a broadcast table has versions of its own, and a join reads the one beside its shard. */
    private boolean isInCopy(CursorKey key, String condition, @Nullable String version) throws SQLException {
        Engine engine = client.session.engine();
        String sql = "SELECT %s FROM %s AS t WHERE %s".formatted(RowVersions.ITEM, key.table(), condition);
        for (DataNode node : engine.ruleTables().getOrDefault(key.name(), List.of())) {
            if (node.table().equals(key.name())
                    && client
                            .executor()
                            .within(engine.sources().outermost(node.source()), connection -> Sql.rows(connection, sql))
                            .stream()
                            .anyMatch(row -> row.get(0).equals(version))) {
                return true;
            }
        }
        return false;
    }

    private void requireNoChange() throws SQLException {
        if (!changes().entrySet().containsAll(changed.entrySet())) {
            throw refusal("it is no plain SELECT of tables that one source joins");
        }
        calls = client.calls();
    }

    private Map<String, String> changes() throws SQLException {
        Executor executor = client.executor();

        Map<String, String> counts = new HashMap<>();
        for (Source source : client.session.engine().sources().all()) {
            if (executor.ownWork().hasJoined(source)) {
                executor.within(source, connection -> Sql.rows(connection, CHANGES))
                        .forEach(row -> counts.put(source.name() + " " + row.get(0), row.get(1)));
            }
        }
        return counts;
    }

    private static KerfException refusal(String reason) {
        return KerfException.refused(
                "more rows of this locking query",
                "the transaction has changed its table since it began, and " + reason + ". Fetch all rows first");
    }

    @Override
    public @Nullable ResultSet current() {
        return copy == null ? rows.current() : null;
    }

    @Override
    public Cell cell(int column) throws SQLException {
        return copy == null ? rows.cell(column) : copy.get(column - 1);
    }

    @Override
    public ResultSetMetaData metaData() throws SQLException {
        return rows.metaData();
    }

    @Override
    public int width() throws SQLException {
        return rows.width();
    }
}
