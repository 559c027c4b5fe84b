package io.kerf.engine.write;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.source.OnlyConnection;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32;

/**
 * Makes the writers of one value of a unique key take turns, in every process, where its rows may lie on any shard.
 *
 * <p>A claim is a row of {@code kerf_claims} that a transaction inserts and deletes again, which locks its key until the
 * end. It is made on each source of the table: so the next writer goes on only when the source that has the first one's
 * row has committed. The table and the numbers of the claims are stored formats, since two releases may run at once.
 */
public final class Claims {
    /** From 1,000 values on, MariaDB turns a list into a join, which may scan a table. */
    static final int AT_ONCE = 900;

    /** How rows are looked for. */
    public enum Reading {
        PLAIN,
        LOCKING,
        /** Outside the transaction, whose snapshot may be older than the last holder's commit. */
        COMMITTED,
        /** Outside it too, with the rows that others have yet to commit. PostgreSQL cannot. */
        UNCOMMITTED
    }

    /** Takes each row of each unit. */
    @FunctionalInterface
    public interface Reader {
        void read(int unit, ResultSet row) throws SQLException;
    }

    private final String table;
    private final List<ActualTable> nodes;
    private final Sources sources;
    private final Dialect dialect;

    /** The name of {@code kerf_claims} in each database that is known to have it. */
    private final Map<Source, String> names = new ConcurrentHashMap<>();

    Claims(String table, List<ActualTable> nodes, Sources sources) throws SQLException {
        this.table = table.toLowerCase(Locale.ROOT);
        this.nodes = nodes;
        this.sources = sources;
        this.dialect = sources.dialect();
    }

    /** For claims on the sources of a table that are not about a key of its own. Each must say what it is about. */
    public static Claims beside(Scan table, Sources sources) throws SQLException {
        List<ActualTable> nodes = new ArrayList<>();
        for (DataNode node : table.placement().nodes()) {
            nodes.add(new ActualTable(sources.dialect(), node.source(), table.schemaName(), node.table()));
        }
        return new Claims("", nodes, sources);
    }

    List<ActualTable> nodes() {
        return nodes;
    }

    Source source(String name, Call call) throws SQLException {
        return call.route(sources.get(name));
    }

    /** Equal for values that a database may call equal, and for some more. */
    public static Object loosely(Object value) {
        if (value instanceof Long || value instanceof Integer) {
            return value.toString();
        }
        if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        String text = value.toString().strip();
        if (text.matches("[-+]?[0-9]{1,40}(\\.[0-9]{0,40})?")) {
            return new BigDecimal(text).stripTrailingZeros().toPlainString();
        }
        return Normalizer.normalize(text, Normalizer.Form.NFKD)
                .replaceAll("\\p{M}", "")
                .toUpperCase(Locale.ROOT);
    }

    /** Two keys with one number only wait for each other. */
    static long number(String table, Object key) {
        String text = table + key;
        CRC32 sum = new CRC32();
        sum.update(text.getBytes(StandardCharsets.UTF_8));
        return ((long) text.hashCode() << Integer.SIZE) | sum.getValue();
    }

    /** Waits for their holders. Each key is a list of its columns' names and then their {@link #loosely loose} values. */
    public void take(Collection<?> keys, Call call) throws SQLException {
        List<String> numbers = keys.stream()
                .map(key -> number(table, key))
                .distinct()
                .sorted()
                .map(String::valueOf)
                .toList();
        for (String name : sourceNames()) {
            Source source = source(name, call);
            for (int from = 0; from < numbers.size(); from += AT_ONCE) {
                List<String> part = numbers.subList(from, Math.min(numbers.size(), from + AT_ONCE));
                for (String sql : statements(nameOn(source, call), part, call)) {
                    call.reading(() -> call.executor().one(new Unit(source, sql, null), Effect.LOCK, call))
                            .close();
                }
            }
        }
    }

    private List<String> sourceNames() {
        return nodes.stream().map(ActualTable::source).distinct().sorted().toList();
    }

    /** Whether any other PostgreSQL transaction has a claim. */
    boolean areHeldByOthers(Call call) throws SQLException {
        for (String name : sourceNames()) {
            String claims = nameOn(source(name, call), call);
            if (call.withConnection(
                    name, connection -> Sql.textOrNull(connection, CountedColumn.WRITERS, claims) != null)) {
                return true;
            }
        }
        return false;
    }

    private List<String> statements(String claims, List<String> numbers, Call call) throws SQLException {
        String rows = claims + " VALUES (" + String.join("), (", numbers) + ")";
        String where = " WHERE claim IN (" + String.join(", ", numbers) + ")";
        return switch (dialect) {
            case MYSQL -> {
                String insert = "INSERT INTO " + rows + " ON DUPLICATE KEY UPDATE claim = claim";
                // A range would also lock the claims beside it, and a scan all of them.
                String own = sources.mariaDb() && numbers.size() > 1
                        ? numbers.get(0) + " AS claim UNION ALL VALUES ("
                                + String.join("), (", numbers.subList(1, numbers.size())) + ")"
                        : String.join(" AS claim UNION ALL SELECT ", numbers) + " AS claim";
                String delete = "DELETE " + claims + " FROM (SELECT " + own + ") own STRAIGHT_JOIN " + claims
                        + " FORCE INDEX (PRIMARY) ON " + claims + ".claim = own.claim";
                // A snapshot that is older than the table cannot read it. A row that stays behind does no harm.
                // A client's own SQL mode may have another syntax for blocks.
                yield sources.mariaDb() && !call.hasOwnTimeSettings()
                        ? List.of("BEGIN NOT ATOMIC DECLARE CONTINUE HANDLER FOR 159, 1412 BEGIN END; " + insert + "; "
                                + delete + "; END")
                        : List.of(insert, delete);
            }
            case POSTGRESQL ->
                List.of("INSERT INTO " + rows + " ON CONFLICT DO NOTHING", "DELETE FROM " + claims + where);
            case H2 -> List.of("MERGE INTO " + rows, "DELETE FROM " + claims + where);
        };
    }

    private String nameOn(Source source, Call call) throws SQLException {
        try {
            return nameOn(source);
        } catch (KerfException e) {
            if (e.code() == ErrorCode.CONTENDED) {
                for (String name : sourceNames()) {
                    Source each = source(name, call);
                    call.executor().ownWork().catchUpLater(() -> nameOn(each));
                }
                throw OnlyConnection.retryable(e);
            }
            throw e;
        }
    }

    private String nameOn(Source source) throws SQLException {
        String name = names.get(source);
        if (name == null) {
            name = sources.withConnection(source, connection -> ensure(connection, source));
            names.put(source, name);
        }
        return name;
    }

    private String ensure(Connection connection, Source source) throws SQLException {
        // The client may have another search path.
        String name = (dialect == Dialect.MYSQL ? "" : dialect.quote(connection.getSchema()) + ".") + "kerf_claims";
        try {
            if (!CounterRow.exists(connection, dialect, "kerf_claims")) {
                CounterRow.createTable(
                        connection,
                        name + " (claim BIGINT NOT NULL PRIMARY KEY)"
                                + (dialect == Dialect.MYSQL ? " ENGINE = InnoDB" : ""));
            }
        } catch (SQLException e) {
            throw new KerfException(
                    ErrorCode.BAD_CONFIGURATION,
                    "Cannot keep keys unique across shards without " + source + ".kerf_claims: " + e.getMessage()
                            + ". The account must be able to create and write that table",
                    e);
        }
        return name;
    }

    /** Whether the client's reads may not see what the last holder of a claim has committed. */
    public boolean mayMissCommits(Call call) throws SQLException {
        // The client's own DDL would keep any other connection waiting.
        return call.executor().isolation() >= Connection.TRANSACTION_REPEATABLE_READ
                && !call.executor().hasUncommittedDdl();
    }

    public boolean locksSeeCommits() {
        return dialect == Dialect.MYSQL;
    }

    /** What ends a query. Outside the transaction it must skip the rows that the client has deleted, or check them. */
    public String clause(Reading reading) {
        if (reading != Reading.COMMITTED || locksSeeCommits()) {
            return reading == Reading.LOCKING ? " FOR UPDATE" : "";
        }
        return (dialect == Dialect.H2 ? " FOR UPDATE" : " FOR KEY SHARE") + " SKIP LOCKED";
    }

    public void read(List<Unit> units, Reading reading, Call call, Reader reader) throws SQLException {
        if (reading == Reading.COMMITTED || reading == Reading.UNCOMMITTED) {
            for (int i = 0; i < units.size(); i++) {
                Unit unit = units.get(i);
                int position = i;
                boolean dirty = reading == Reading.UNCOMMITTED;
                call.executor()
                        .ownWork()
                        .asideOr(
                                () -> readAside(unit, position, dirty, call, reader),
                                () -> readWithin(unit, position, dirty, call, reader));
            }
            return;
        }
        Effect effect = reading == Reading.LOCKING ? Effect.LOCK : Effect.READ;
        List<Outcome> outcomes = call.reading(() -> call.executor().all(units, effect, call));
        for (int i = 0; i < outcomes.size(); i++) {
            try (Outcome outcome = outcomes.get(i)) {
                Rows rows = Objects.requireNonNull(outcome.rows());
                while (rows.next()) {
                    reader.read(i, Objects.requireNonNull(rows.current()));
                }
            }
        }
    }

    /** The client holds a source's only connection. */
    private boolean readWithin(Unit unit, int position, boolean dirty, Call call, Reader reader) throws SQLException {
        String writers =
                "SELECT 1 FROM INFORMATION_SCHEMA.SESSIONS WHERE CONTAINS_UNCOMMITTED AND SESSION_ID <> SESSION_ID()";
        if (!locksSeeCommits() && mayMissCommits(call)) {
            return call.executor()
                    .ownWork()
                    .aside(
                            "checking a unique key across shards above READ COMMITTED",
                            () -> readAside(unit, position, dirty, call, reader));
        }
        if (!locksSeeCommits()
                && dirty
                && call.executor().withConnection(unit.source(), own -> Sql.textOrNull(own, writers) != null)) {
            return readAside(unit, position, dirty, call, reader);
        }
        // MySQL's lock waits for what others have yet to commit, and then sees it.
        Unit own = new Unit(unit.source(), unit.sql() + (locksSeeCommits() ? " LOCK IN SHARE MODE" : ""), unit.slots());
        read(List.of(own), Reading.LOCKING, call, (only, row) -> reader.read(position, row));
        return true;
    }

    private boolean readAside(Unit unit, int position, boolean dirty, Call call, Reader reader) throws SQLException {
        return sources.readingTables(unit.source(), connection -> {
            int isolation = dirty ? connection.getTransactionIsolation() : Connection.TRANSACTION_NONE;
            if (dirty) {
                connection.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
            }
            int[] slots = unit.slots();
            try (Statement statement =
                    slots == null ? connection.createStatement() : connection.prepareStatement(unit.sql())) {
                for (int i = 0; slots != null && i < slots.length; i++) {
                    call.parameters().bind(slots[i], (PreparedStatement) statement, i + 1);
                }
                try (ResultSet row = slots == null
                        ? statement.executeQuery(unit.sql())
                        : ((PreparedStatement) statement).executeQuery()) {
                    while (row.next()) {
                        reader.read(position, row);
                    }
                }
            } finally {
                if (dirty) {
                    connection.setTransactionIsolation(isolation);
                }
            }
            return true;
        });
    }
}
