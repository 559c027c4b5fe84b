package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.Clients.state;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Server;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Transactions behave as on one database. */
class TransactionTest {

    @ParameterizedTest
    @EnumSource
    void randomScriptsAgreeWithOneDatabase(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        Bank oracle = Bank.fill(backend, List.of(backend.createDatabase("oracle")));
        Random random = new Random(3);
        List<String> script = new ArrayList<>();
        try (KerfDataSource kerf = bank.kerf(1);
                Connection sharded = kerf.getConnection();
                Connection plain = oracle.direct(0)) {
            for (int step = 0; step < 700; step++) {
                String sql = randomStatement(random, backend);
                script.add(sql);
                assertThat(outcome(sharded, sql))
                        .as(() -> String.join("\n", script.subList(Math.max(0, script.size() - 25), script.size())))
                        .isEqualTo(outcome(plain, sql));
            }
        }
        String accounts = "SELECT CONCAT(id, ':', balance) FROM account";
        assertThat(bank.everywhere(accounts)).containsExactlyInAnyOrderElementsOf(oracle.everywhere(accounts));
        assertThat(bank.everywhere("SELECT n FROM rate"))
                .containsOnly(oracle.everywhere("SELECT n FROM rate").get(0));
        assertThat(bank.decisions()).isEmpty();
    }

    private static String randomStatement(Random random, Backend backend) {
        int a = random.nextInt(70);
        int b = random.nextInt(70);
        String savepoint = "s" + random.nextInt(2);
        boolean h2 = backend == Backend.H2;
        return switch (random.nextInt(20)) {
            case 0, 1 -> h2 ? "@manual" : "BEGIN";
            case 2 -> "COMMIT";
            case 3 -> "ROLLBACK";
            case 4 -> random.nextBoolean() ? "@auto" : "@manual";
            // H2 keeps the savepoints that a rollback has passed, and has no RELEASE.
            case 5, 6 -> "SAVEPOINT " + (h2 ? "s0" : savepoint);
            case 7, 8 -> "ROLLBACK TO SAVEPOINT " + (h2 ? "s0" : savepoint);
            case 9 -> h2 ? "COMMIT" : "RELEASE SAVEPOINT " + savepoint;
            case 10 -> "INSERT INTO account VALUES (" + (60 + a) + ", 1), (" + (61 + a) + ", 2), (" + (60 + b) + ", 3)";
            case 11 ->
                "UPDATE account SET balance = CASE WHEN id = " + a + " THEN -2000000 ELSE balance + 1 END WHERE id > "
                        + b;
            case 12 -> "UPDATE rate SET n = n + 1";
            case 13 -> "DELETE FROM account WHERE id IN (" + (60 + a) + ", " + (60 + b) + ")";
            case 14 -> "SELECT balance FROM account WHERE id IN (" + a + ", " + b + ") FOR UPDATE";
            case 15 -> "SELECT balance FROM account";
            case 16 -> "SELECT balance FROM account WHERE id = " + a;
            case 17 -> "@batch " + (60 + a) + " " + (60 + b) + " " + (130 + a);
            default -> "UPDATE account SET balance = balance + " + b + " WHERE id = " + a;
        };
    }

    private static String outcome(Connection connection, String sql) {
        try (Statement statement = connection.createStatement()) {
            if (sql.equals("@auto") || sql.equals("@manual")) {
                // Drivers differ on what a change of mode does to a transaction begun as text.
                statement.execute("COMMIT");
                connection.setAutoCommit(sql.equals("@auto"));
                return "";
            }
            if (sql.startsWith("@batch")) {
                Stream.of(sql.split(" ", -1))
                        .skip(1)
                        .forEach(id -> addBatch(statement, "INSERT INTO account VALUES (" + id + ", 7)"));
                return Arrays.toString(statement.executeBatch());
            }
            if (sql.startsWith("SELECT")) {
                return Queries.column(connection, sql, 1).stream()
                        .sorted()
                        .toList()
                        .toString();
            }
            int count = statement.executeUpdate(sql);
            return sql.matches("(INSERT|UPDATE|DELETE) .*") ? "count " + count : "";
        } catch (SQLException e) {
            return "error " + e.getSQLState();
        }
    }

    private static void addBatch(Statement statement, String sql) {
        try {
            statement.addBatch(sql);
        } catch (SQLException e) {
            throw new AssertionError(e);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFailedBatchCountsExactlyWhatItWrote(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        List<Integer> ids = List.of(100, 101, 102, 103, 4, 105, 106, 107);
        try (KerfDataSource kerf = bank.kerf(1);
                Connection connection = kerf.getConnection()) {
            for (String table : List.of("account", "rate")) {
                try (PreparedStatement insert =
                        connection.prepareStatement("INSERT INTO " + table + " VALUES (?, 7)")) {
                    for (int id : ids) {
                        insert.setInt(1, id == 4 ? 1 : id);
                        insert.addBatch();
                    }
                    BatchUpdateException failure = assertThrows(BatchUpdateException.class, insert::executeBatch);
                    assertThat(failure.getSQLState()).startsWith("23");
                    List<String> counted = IntStream.range(0, ids.size())
                            .filter(i -> failure.getUpdateCounts()[i] != Statement.EXECUTE_FAILED)
                            .mapToObj(i -> ids.get(i).toString())
                            .toList();
                    assertThat(counted.isEmpty()).isEqualTo(backend == Backend.POSTGRESQL);
                    assertThat(bank.everywhere("SELECT id FROM " + table + " WHERE id >= 100"))
                            .allMatch(counted::contains)
                            .hasSize(counted.size() * (table.equals("rate") ? 3 : 1));
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void oneSourceAndReadsNeedNoTablesOfKerfs(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        try (KerfDataSource kerf = bank.kerf(2);
                Connection connection = kerf.getConnection()) {
            value(connection, "SELECT balance FROM account");
            connection.setAutoCommit(false);
            run(connection, "UPDATE account SET balance = 0 WHERE id IN (3, 6)");
            connection.commit();
            if (backend != Backend.H2) {
                // These run on the first source, and write nothing there.
                value(
                        connection,
                        backend == Backend.MARIADB
                                ? "SELECT GET_LOCK('one source', 0)"
                                : "SELECT set_config('app.tenant', '1', true), pg_advisory_xact_lock(1)");
                Bank.add(connection, 1, 1);
                connection.commit();
            }
            if (backend == Backend.POSTGRESQL) {
                Bank.add(connection, 1, 1);
                value(connection, "SELECT set_config('app.tenant', '2', false)");
                connection.commit();
                assertThat(value(connection, "SELECT current_setting('app.tenant') FROM account WHERE id = 2"))
                        .isEqualTo("2");
                connection.commit();
            }
            connection.setReadOnly(true);
            value(connection, "SELECT balance FROM account");
            connection.commit();
        }
        assertThat(bank.balance(6)).isZero();
        assertThatThrownBy(bank::decisions).isInstanceOf(SQLException.class);
    }

    @ParameterizedTest
    @EnumSource
    void isolationAndReadOnlyReachSourcesThatJoinLaterAndNoOtherClient(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        boolean mysql = backend == Backend.MARIADB;
        try (KerfDataSource kerf = bank.kerf(1);
                Connection writer = bank.direct(1)) {
            for (boolean changed : new boolean[] {true, false}) {
                try (Connection connection = kerf.getConnection()) {
                    if (changed) {
                        connection.setTransactionIsolation(
                                mysql ? Connection.TRANSACTION_READ_COMMITTED : Connection.TRANSACTION_REPEATABLE_READ);
                        connection.setReadOnly(true);
                    }
                    connection.setAutoCommit(false);
                    value(connection, "SELECT balance FROM account WHERE id = 0");
                    String before = value(connection, "SELECT balance FROM account WHERE id = 1");
                    Bank.add(writer, 1, 1);
                    assertThat(value(connection, "SELECT balance FROM account WHERE id = 1")
                                    .equals(before))
                            .isEqualTo(mysql != changed);
                    if (changed) {
                        assertThat(state(() -> Bank.add(connection, 2, 1))).isEqualTo("25006");
                    } else {
                        Bank.add(connection, 2, 1);
                    }
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void modesGivenAsTextHoldForOneTransaction(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        try (KerfDataSource kerf = bank.kerf(1);
                Connection connection = kerf.getConnection()) {
            run(connection, "START TRANSACTION READ ONLY");
            assertThat(state(() -> run(connection, "UPDATE rate SET n = 1"))).isEqualTo("25006");
            run(connection, "ROLLBACK", "START TRANSACTION READ ONLY");
            assertThat(state(() -> run(connection, "TRUNCATE TABLE account"))).isEqualTo("25006");
            run(connection, "ROLLBACK", "UPDATE rate SET n = 1");

            String set = "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE";
            run(connection, backend == Backend.MARIADB ? new String[] {set, "BEGIN"} : new String[] {"BEGIN", set});
            assertThat(isSerializable(bank, connection)).isTrue();
            run(connection, "COMMIT", "BEGIN");
            assertThat(isSerializable(bank, connection)).isFalse();
        }
    }

    /** MariaDB names only the session's level, but at this one a plain read locks its row. */
    private static boolean isSerializable(Bank bank, Connection client) throws Exception {
        String row = " FROM account WHERE id = 2";
        if (bank.backend() == Backend.POSTGRESQL) {
            return value(client, "SELECT current_setting('transaction_isolation')" + row)
                    .equals("serializable");
        }
        run(client, "SELECT balance" + row);
        try (Connection direct = bank.direct(2)) {
            return !state(() -> run(direct, "SELECT balance" + row + " FOR UPDATE NOWAIT"))
                    .isEmpty();
        }
    }

    @Test
    void aDeferredConstraintFailsTheCommitEverywhere() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        for (int source = 0; source < 3; source++) {
            try (Connection direct = bank.direct(source)) {
                run(direct, "ALTER TABLE rate ADD UNIQUE (n) DEFERRABLE INITIALLY DEFERRED");
                run(direct, "INSERT INTO rate VALUES (2, " + (10 + source) + ")");
            }
        }
        try (KerfDataSource kerf = bank.kerf(1);
                Connection connection = kerf.getConnection()) {
            for (int source = 0; source < 3; source++) {
                String update = "UPDATE rate SET n = " + (10 + source) + " WHERE id = 1";
                assertThat(state(() -> run(connection, update))).isEqualTo("23505");
            }
        }
        assertThat(bank.everywhere("SELECT n FROM rate WHERE id = 1")).containsOnly("0");
        assertThat(bank.prepared()).isEmpty();
    }

    @Test
    void withoutPreparedTransactionsTheSecondWriterIsRefused() throws Exception {
        try (Server server = Backend.POSTGRESQL.startPrivateServer("max_prepared_transactions=0")) {
            Bank bank = Bank.open(Backend.POSTGRESQL, server);
            try (KerfDataSource kerf = bank.kerf(1);
                    Connection connection = kerf.getConnection()) {
                assertThat(kerf.check()).hasSize(3).allMatch(line -> line.contains("max_prepared_transactions"));
                assertSecondWriterIsRefused(bank, connection, "max_prepared_transactions");
                run(connection, "ALTER TABLE account ADD COLUMN note INT");
                assertThat(bank.everywhere("SELECT count(note) FROM account")).hasSize(3);
            }
            try (KerfDataSource kerf = bank.kerf(1, "transaction: {defaultType: LOCAL}\n");
                    Connection connection = kerf.getConnection()) {
                assertThat(kerf.check()).isEmpty();
                run(connection, "UPDATE rate SET n = 5");
                assertThat(bank.everywhere("SELECT n FROM rate")).containsOnly("5");
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aUserWhoMayNotCreateTablesIsRefusedUntilTheyExist(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        String yaml = bank.yamlForNewUser("teller", 2);
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                Connection connection = kerf.getConnection()) {
            assertThat(kerf.check()).hasSize(3).allMatch(line -> line.contains("kerf_decision"));
            assertSecondWriterIsRefused(bank, connection, "kerf_decision");
        }
        try (KerfDataSource administrator = bank.kerf(1)) {
            assertThat(administrator.check()).isEmpty();
        }
        bank.grantRows("teller");
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                Connection connection = kerf.getConnection()) {
            run(connection, "UPDATE rate SET n = 5");
            assertThat(bank.everywhere("SELECT n FROM rate")).containsOnly("5");
        }
    }

    private static void assertSecondWriterIsRefused(Bank bank, Connection connection, String remedy)
            throws SQLException {
        assertThatThrownBy(() -> run(connection, "UPDATE rate SET n = 5")).hasMessageContaining(remedy);
        assertThat(bank.everywhere("SELECT n FROM rate")).containsOnly("0");
        connection.setAutoCommit(false);
        value(connection, "SELECT balance FROM account");
        Bank.add(connection, 1, 5);
        assertThatThrownBy(() -> Bank.add(connection, 2, -5)).hasMessageContaining(remedy);
        connection.setAutoCommit(true);
        assertThat(List.of(bank.balance(1), bank.balance(2))).containsExactly(Bank.OPENING + 5, Bank.OPENING);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Oracle",
                "MySQL",
                "MariaDB",
                "PostgreSQL",
                "MSSQLServer",
                "DB2",
                "Derby",
                "HSQLDB",
                "STRICT",
                "LEGACY"
            })
    void h2CommitsAtomicallyInEveryMode(String mode) throws Exception {
        List<String> urls = new ArrayList<>();
        for (int source = 0; source < 3; source++) {
            urls.add(Backend.H2.createDatabase("mode") + ";MODE=" + mode);
        }
        Bank bank = Bank.fill(Backend.H2, urls);
        try (KerfDataSource kerf = bank.kerf(1);
                Connection connection = kerf.getConnection()) {
            assertThat(kerf.check()).isEmpty();
            Queries.run(connection, "UPDATE rate SET n = 1");
        }
        assertThat(bank.everywhere("SELECT n FROM rate")).containsOnly("1");
        assertThat(bank.decisions()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRESQL"})
    void aClientCannotPrepareOneSourceAlone(Backend backend) throws Exception {
        try (KerfDataSource kerf = Bank.open(backend).kerf(1);
                Connection connection = kerf.getConnection()) {
            Queries.run(connection, "BEGIN", "UPDATE rate SET n = 1");
            String prepare = backend == Backend.H2 ? "PREPARE COMMIT mine" : "PREPARE TRANSACTION 'mine'";
            assertThatThrownBy(() -> Queries.run(connection, prepare)).hasMessageContaining("leave the others behind");
        }
    }

    @Test
    void aCommitFailsIfWhatAViewWroteIsLost() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        try (Connection direct = bank.direct(0)) {
            Queries.run(
                    direct,
                    "CREATE TABLE visit (n INT UNIQUE DEFERRABLE INITIALLY DEFERRED)",
                    "CREATE FUNCTION visited() RETURNS int LANGUAGE sql AS 'INSERT INTO visit VALUES (1), (1) RETURNING n'",
                    "CREATE VIEW page AS SELECT visited()");
        }
        try (KerfDataSource kerf = bank.kerf(1);
                Connection connection = kerf.getConnection()) {
            Queries.run(connection, "BEGIN", "SELECT * FROM page");
            assertThat(state(() -> Queries.run(connection, "COMMIT"))).isEqualTo("23505");
        }
    }
}
