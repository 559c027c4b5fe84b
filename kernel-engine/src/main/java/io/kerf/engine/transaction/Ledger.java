package io.kerf.engine.transaction;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.driver.Sql;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * Kerf's two tables in one database. Later releases must read them.
 *
 * @param identity names this database in branch ids. It depends on the database's name too, so that a copy is another
 * @param prefix the quoted schema and a dot, since a client may have changed its own
 */
record Ledger(Dialect dialect, String identity, String prefix) {
    private static final int DELETIONS_PER_COMMIT = 500;
    private static final Pattern KEY = Pattern.compile("[0-9a-f]{32}");
    private static final int MAX_DECISIONS_READ = 200_000;

    /** What the deciding database says of a transaction. */
    enum Verdict {
        COMMITTED,
        ABORTED,
        /** Its owner is still at work. */
        UNDECIDED
    }

    /** Empty if the tables have not been made. */
    static Optional<Ledger> find(Connection connection, Dialect dialect) throws SQLException {
        String sql =
                switch (dialect) {
                    case MYSQL -> """
                        SELECT table_schema, '' FROM information_schema.tables
                        WHERE table_schema = DATABASE() AND table_name = 'kerf_identity'""";
                    case POSTGRESQL -> """
                        SELECT n.nspname, current_database() FROM pg_catalog.pg_class c
                        JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
                        WHERE c.oid = to_regclass('kerf_identity')""";
                    case H2 -> """
                        SELECT TABLE_SCHEMA, DATABASE() FROM INFORMATION_SCHEMA.TABLES
                        WHERE TABLE_SCHEMA = CURRENT_SCHEMA AND TABLE_NAME IN ('kerf_identity', 'KERF_IDENTITY')""";
                };
        for (List<String> place : Sql.rows(connection, sql)) {
            String prefix = dialect.quote(place.get(0)) + ".";
            String token = Sql.text(connection, "SELECT token FROM " + prefix + "kerf_identity WHERE id = 1");
            if (!token.isEmpty()) {
                return Optional.of(new Ledger(dialect, identity(token, place.get(1), place.get(0)), prefix));
            }
        }
        return Optional.empty();
    }

    /** @param database empty in MySQL, whose databases count as schemas */
    static String identity(String token, String database, String schema) {
        try {
            byte[] text = String.join("/", token, database, schema).getBytes(StandardCharsets.UTF_8);
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text), 0, 8);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }

    /** Makes what is missing. Other processes may be doing the same. */
    static Ledger open(Connection connection, Dialect dialect) throws SQLException {
        Optional<Ledger> found = find(connection, dialect);
        if (found.isEmpty() || !found.get().hasDecisionTable(connection)) {
            String prefix = found.map(Ledger::prefix).orElse("");
            String options = dialect == Dialect.MYSQL ? " ENGINE=InnoDB DEFAULT CHARSET=ascii" : "";
            String text = dialect == Dialect.H2 ? "VARCHAR" : "TEXT";
            create(
                    connection,
                    dialect,
                    "CREATE TABLE IF NOT EXISTS " + prefix + "kerf_decision (id VARCHAR(32) NOT NULL PRIMARY KEY, "
                            + "participants " + text + " NOT NULL)" + options);
            if (found.isEmpty()) {
                create(
                        connection,
                        dialect,
                        "CREATE TABLE IF NOT EXISTS kerf_identity (id INT NOT NULL PRIMARY KEY, "
                                + "token VARCHAR(36) NOT NULL)" + options);
                create(
                        connection,
                        dialect,
                        "INSERT INTO kerf_identity (id, token) VALUES (1, '" + UUID.randomUUID() + "')");
                found = find(connection, dialect);
            }
        }
        Ledger ledger = found.orElseThrow(() -> new SQLException("kerf_identity has no row"));
        ledger.probe(connection, randomKey());
        return ledger;
    }

    private boolean hasDecisionTable(Connection connection) throws SQLException {
        try {
            Sql.rows(connection, "SELECT id FROM " + table() + " WHERE 1 = 0");
            return true;
        } catch (SQLException e) {
            Failures.rethrowIfLost(e);
            return false;
        }
    }

    private static void create(Connection connection, Dialect dialect, String sql) throws SQLException {
        connection.setAutoCommit(false);
        try {
            if (dialect == Dialect.POSTGRESQL) {
                // The client that waits for this may hold a lock on the schema.
                Sql.run(connection, "SET LOCAL lock_timeout = '5s'; SET LOCAL synchronous_commit = on");
            }
            Sql.run(connection, sql);
            connection.commit();
            PreparedBranches.flush(connection, dialect);
        } catch (SQLException e) {
            Failures.rethrowIfLost(e);
            connection.rollback();
            if (!isDuplicate(e) && !Set.of("42P07", "42710", "42S01").contains(Failures.state(e))) {
                throw e;
            }
        } finally {
            if (!connection.isClosed()) {
                connection.setAutoCommit(true);
            }
        }
    }

    private static boolean isDuplicate(SQLException e) {
        return Failures.state(e).equals("23505") || (Failures.state(e).equals("23000") && e.getErrorCode() == 1062);
    }

    private String table() {
        return prefix + "kerf_decision";
    }

    private String insert() {
        return "INSERT INTO " + table() + " (id, participants) VALUES (?, ?)";
    }

    /** The statement that records a decision, with the transaction and its participants as parameters. */
    String decide() {
        if (dialect != Dialect.POSTGRESQL) {
            return insert();
        }
        // The deciding commit must be durable, and should have nothing left to wait for.
        return insert() + " RETURNING CASE WHEN current_setting('synchronous_commit') = 'off'"
                + " THEN set_config('synchronous_commit', 'on', true) END; SET CONSTRAINTS ALL IMMEDIATE";
    }

    /**
     * Inserts the decision's key and rolls back. The owner inserted it before it prepared anything: so a duplicate means
     * that it committed, success that it never will, and a wait that it has yet to.
     */
    Verdict probe(Connection connection, String transaction) throws SQLException {
        Verdict verdict = tryKey(connection, transaction);
        if (verdict == Verdict.COMMITTED) {
            flushLog(connection);
        }
        return verdict;
    }

    /** InnoDB and H2 show a commit before it is on disk, and no branch may follow a decision that a crash can take back. */
    private void flushLog(Connection connection) throws SQLException {
        if (dialect != Dialect.MYSQL) {
            PreparedBranches.flush(connection, dialect);
            return;
        }
        String key = randomKey();
        connection.setAutoCommit(false);
        try {
            insert(connection, key);
            forget(connection, List.of(key));
            connection.commit();
        } finally {
            if (!connection.isClosed()) {
                connection.rollback();
                connection.setAutoCommit(true);
            }
        }
    }

    private static String randomKey() {
        return UUID.randomUUID().toString().replace("-", "");
    }

    private void insert(Connection connection, String key) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement(insert())) {
            insert.setString(1, key);
            // Not empty, which is null to H2 in MODE=Oracle.
            insert.setString(2, "-");
            insert.executeUpdate();
        }
    }

    private Verdict tryKey(Connection connection, String transaction) throws SQLException {
        String patience = shortenLockWait(connection);
        connection.setAutoCommit(false);
        try {
            if (dialect == Dialect.POSTGRESQL) {
                Sql.run(connection, "SET LOCAL lock_timeout = '200ms'");
            }
            insert(connection, transaction);
            return Verdict.ABORTED;
        } catch (SQLException e) {
            if (isDuplicate(e)) {
                return Verdict.COMMITTED;
            }
            if (e.getErrorCode() == 1205
                    || Set.of("55P03", "HYT00", "90131", "40001", "40P01").contains(Failures.state(e))) {
                return Verdict.UNDECIDED;
            }
            throw e;
        } finally {
            if (!connection.isClosed()) {
                connection.rollback();
                connection.setAutoCommit(true);
                if (!patience.isEmpty()) {
                    Sql.run(connection, patience);
                }
            }
        }
    }

    /** Returns the statement that undoes it, if one is needed. */
    private String shortenLockWait(Connection connection) throws SQLException {
        if (dialect == Dialect.POSTGRESQL) {
            return "";
        }
        boolean mysql = dialect == Dialect.MYSQL;
        String set = mysql ? "SET SESSION innodb_lock_wait_timeout = " : "SET LOCK_TIMEOUT ";
        String before = Sql.text(connection, mysql ? "SELECT @@innodb_lock_wait_timeout" : "SELECT LOCK_TIMEOUT()");
        Sql.run(connection, set + 1);
        return set + Long.parseLong(before);
    }

    /** The committed decisions, each with the identities of the databases that prepared. */
    Map<String, String> decisions(Connection connection) throws SQLException {
        boolean dirty = connection.getTransactionIsolation() == Connection.TRANSACTION_READ_UNCOMMITTED;
        if (dirty) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        }
        try {
            Map<String, String> decisions = new TreeMap<>();
            String limit = dialect == Dialect.H2
                    ? " FETCH FIRST " + MAX_DECISIONS_READ + " ROWS ONLY"
                    : " LIMIT " + MAX_DECISIONS_READ;
            String sql = "SELECT id, participants FROM " + table() + limit;
            Sql.rows(connection, sql).forEach(row -> decisions.put(row.get(0), row.get(1)));
            return decisions;
        } finally {
            if (dirty) {
                connection.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
            }
        }
    }

    void forget(Connection connection, List<String> transactions) throws SQLException {
        // Only such keys are written into the statement.
        List<String> keys =
                transactions.stream().filter(key -> KEY.matcher(key).matches()).toList();
        for (int start = 0; start < keys.size(); start += DELETIONS_PER_COMMIT) {
            Sql.run(connection, delete(keys.subList(start, Math.min(start + DELETIONS_PER_COMMIT, keys.size()))));
        }
    }

    private String delete(List<String> keys) {
        if (dialect != Dialect.MYSQL) {
            return "DELETE FROM " + table() + " WHERE id IN ('" + String.join("', '", keys) + "')";
        }
        // A join looks up each key by itself. IN would lock its neighbours too: the rows of running commits.
        return "DELETE d FROM (SELECT _ascii'" + String.join("' AS id UNION ALL SELECT _ascii'", keys)
                + "' AS id) AS spent STRAIGHT_JOIN " + table() + " AS d FORCE INDEX (PRIMARY) ON d.id = spent.id";
    }
}
