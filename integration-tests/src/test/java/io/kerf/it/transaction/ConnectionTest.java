package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.column;
import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.Bank.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.zaxxer.hikari.HikariDataSource;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Server;
import java.io.IOException;
import java.net.URI;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Cancels, timeouts and dead shards. */
class ConnectionTest {

    private static String sleep(Backend backend, double seconds) {
        return (backend == Backend.MARIADB ? "SLEEP(" : "pg_sleep(") + seconds + ")";
    }

    private static long sleepers(Bank bank) throws SQLException {
        return bank.everywhere(
                        bank.backend() == Backend.MARIADB
                                ? "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User sleep'"
                                : "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")
                .size();
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @Execution(ExecutionMode.CONCURRENT)
    void cancelTimeoutAndCloseReachEveryShard(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        String slow = "SELECT " + sleep(backend, 600) + " FROM account WHERE id IN (0, 1, 2)";
        try (KerfDataSource kerf = bank.kerf(1)) {
            for (String how : List.of("cancel", "timeout", "close", "abort")) {
                try (Connection connection = kerf.getConnection();
                        Statement statement = connection.createStatement()) {
                    statement.setQueryTimeout(how.equals("timeout") ? 1 : 0);
                    var query = Clients.attempt(() -> statement.executeQuery(slow));
                    await("all shards are at work", () -> how.equals("timeout") || sleepers(bank) == 3);
                    switch (how) {
                        case "cancel" -> statement.cancel();
                        case "close" -> connection.close();
                        case "abort" -> connection.abort(Runnable::run);
                        default -> assertThat(Clients.result(query)).containsInstanceOf(SQLTimeoutException.class);
                    }
                    assertThat(Clients.result(query)).as(how).isPresent();
                    await("no shard is at work after " + how, () -> sleepers(bank) == 0);
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB, false", "MARIADB, true", "POSTGRESQL, false"})
    @Execution(ExecutionMode.CONCURRENT)
    void aTimeoutEndsAStatementWhoseShardHasFallenSilent(Backend backend, boolean wholeHost) throws Exception {
        Bank bank = Bank.open(backend);
        try (Relay relay = relay(bank);
                KerfDataSource kerf = bank.through(relay::divert).kerf(1);
                Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            Bank.add(connection, 1, 1);
            if (wholeHost) {
                relay.fallSilent();
            } else {
                relay.freeze();
            }
            statement.setQueryTimeout(1);
            assertThat(Clients.result(
                            Clients.attempt(() -> statement.execute("UPDATE account SET balance = 0 WHERE id = 4"))))
                    .containsInstanceOf(SQLTimeoutException.class);
            assertThatThrownBy(connection::commit).hasMessageContaining("rolled back");
            relay.shut();
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB, false", "MARIADB, true", "POSTGRESQL, false"})
    @Execution(ExecutionMode.CONCURRENT)
    void aPoolsCheckReplacesASilentConnectionAndLeavesNoTimeout(Backend backend, boolean connectorJ) throws Exception {
        Bank bank = Bank.open(backend);
        try (Relay relay = relay(bank)) {
            String yaml = bank.through(url -> connectorJ ? connectorJ(relay.divert(url)) : relay.divert(url))
                    .yaml(1, "")
                    .replace("maxPoolSize", "validationTimeout: 1000, maxPoolSize");
            try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                    Connection connection = kerf.getConnection()) {
                String query = "SELECT balance FROM account WHERE id = 1";
                assertThat(value(connection, query)).isEqualTo("1000");
                // The connection goes back to its pool, and lies there for long enough to be checked.
                Thread.sleep(2000);
                assertThat(value(connection, query + " AND " + sleep(backend, 1.2) + " IS NOT NULL"))
                        .isEqualTo("1000");
                Thread.sleep(2000);
                relay.freeze();
                assertThat(value(connection, query)).isEqualTo("1000");
                relay.shut();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void theDriverReadsThroughKerfsSocket(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        try (KerfDataSource kerf = bank.kerf(1);
                Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement()) {
            CompletableFuture<Thread> reader = new CompletableFuture<>();
            var query = Clients.attempt(() -> {
                reader.complete(Thread.currentThread());
                statement.execute("SELECT " + sleep(backend, 600) + " FROM account WHERE id = 1");
            });
            await("the shard is at work", () -> sleepers(bank) == 1);
            await("it waits there", () -> Arrays.toString(reader.get().getStackTrace())
                    .contains("UntimedSocket"));
            statement.cancel();
            assertThat(Clients.result(query)).isPresent();
        }
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aTimeoutWhileKerfReadsTheCatalogIsReportedAsATimeout() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        try (Relay relay = relay(bank);
                KerfDataSource kerf = bank.through(relay::divert).kerf(1);
                Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement()) {
            String query = "SELECT balance FROM account WHERE id = 1";
            connection.setAutoCommit(false);
            run(connection, query);
            // What Kerf knows of the stored code grows old.
            Thread.sleep(1500);
            relay.freeze();
            statement.setQueryTimeout(1);
            assertThat(Clients.result(Clients.attempt(() -> statement.execute(query))))
                    .containsInstanceOf(SQLTimeoutException.class);
            relay.shut();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @Execution(ExecutionMode.CONCURRENT)
    void aCancelThatHasToCutAConnectionIsReportedAsACancel(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        try (Relay relay = relay(bank);
                KerfDataSource kerf = bank.through(relay::divert).kerf(1);
                Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement()) {
            var query = Clients.attempt(
                    () -> statement.executeQuery("SELECT " + sleep(backend, 600) + " FROM account WHERE id < 2"));
            await("the shards are at work", () -> sleepers(bank) == 2);
            relay.freeze();
            statement.cancel();
            assertThat(Clients.result(query).orElseThrow().getSQLState()).isIn("57014", "70100");
            relay.dropHeld();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @Execution(ExecutionMode.CONCURRENT)
    void aShardThatIsSlowToObeyGetsOneCancelAndKeepsTheTransaction(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        try (Relay relay = relay(bank);
                KerfDataSource kerf = bank.through(relay::divert).kerf(1);
                Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement()) {
            run(connection, "BEGIN", "UPDATE account SET balance = 7 WHERE id < 2", "SAVEPOINT s");
            var query = Clients.attempt(
                    () -> statement.executeQuery("SELECT " + sleep(backend, 600) + " FROM account WHERE id = 1"));
            await("the shard is at work", () -> sleepers(bank) == 1);
            Runnable release = relay.holdCancels();
            statement.cancel();
            // Longer than a silent connection is left alone.
            Thread.sleep(6_500);
            int sent = relay.cancels();
            release.run();
            assertThat(Clients.result(query).orElseThrow().getSQLState()).isIn("57014", "70100");
            assertThat(sent).isOne();
            run(connection, "ROLLBACK TO SAVEPOINT s", "COMMIT");
            assertThat(List.of(bank.balance(0), bank.balance(1))).containsOnly(7);
        }
    }

    /** Once it has sent a cancel, Connector/J reports that in place of any error, and without an SQLSTATE. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Execution(ExecutionMode.CONCURRENT)
    void aCancelThroughConnectorJHidesNoRollback(boolean deadlock) throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        try (Relay relay = relay(bank);
                KerfDataSource kerf =
                        bank.through(url -> connectorJ(relay.divert(url))).kerf(1);
                Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement();
                Connection rival = bank.direct(0)) {
            connection.setAutoCommit(false);
            Bank.add(connection, 0, -1);
            Bank.add(connection, 1, 1);
            // InnoDB picks the lighter transaction.
            run(rival, "BEGIN", "UPDATE account SET balance = 0 WHERE id IN (3, 6, 9, 12, 15)");
            var update = Clients.attempt(() -> statement.execute("UPDATE account SET balance = 0 WHERE id = 3"));
            await("it waits for the rival", () -> isUpdating(bank));
            Runnable release = relay.delayAnswers();
            if (deadlock) {
                Bank.add(rival, 0, 0);
            }
            statement.cancel();
            await("the driver has ended a cancel", () -> relay.cancels() > 1);
            release.run();
            assertThat(Clients.result(update).orElseThrow().getSQLState()).isEqualTo("70100");
            run(rival, "ROLLBACK");
            assertThat(Clients.state(connection::commit)).isEqualTo(deadlock ? "40000" : "");
        }
        assertThat(bank.balance(1)).isEqualTo(Bank.OPENING + (deadlock ? 0 : 1));
        bank.assertTotalHolds();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Execution(ExecutionMode.CONCURRENT)
    void aBatchThatTimesOutCountsWhatItWrote(boolean connectorJ) throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        try (KerfDataSource kerf =
                        bank.through(url -> connectorJ ? connectorJ(url) : url).kerf(1);
                Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement();
                Connection rival = bank.direct(0)) {
            Bank.add(connection, 0, 0);
            run(rival, "BEGIN", "UPDATE account SET balance = 0 WHERE id = 3");
            statement.addBatch("UPDATE account SET balance = 7 WHERE id = 0");
            statement.addBatch("UPDATE account SET balance = 7 WHERE id = 3");
            statement.setQueryTimeout(1);
            BatchUpdateException e = catchThrowableOfType(BatchUpdateException.class, statement::executeBatch);
            assertThat(e.getSQLState()).isEqualTo("70100");
            assertThat(Arrays.stream(e.getUpdateCounts()).filter(count -> count != Statement.EXECUTE_FAILED))
                    .hasSize(bank.balance(0) == 7 ? 1 : 0);
        }
    }

    private static String connectorJ(String url) {
        return url.replace("jdbc:mariadb", "jdbc:mysql");
    }

    private static boolean isUpdating(Bank bank) throws SQLException {
        return !bank.everywhere(
                        "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state = 'Updating'")
                .isEmpty();
    }

    private static Relay relay(Bank bank) throws IOException {
        return new Relay(
                URI.create(bank.urls().get(0).substring("jdbc:".length())).getPort());
    }

    @ParameterizedTest
    @EnumSource
    @Execution(ExecutionMode.CONCURRENT)
    void aTimeoutEndsTheWaitForAConnection(Backend backend) throws Exception {
        try (KerfDataSource kerf = Bank.open(backend).kerf(1);
                Connection holder = kerf.getConnection();
                Connection waiter = kerf.getConnection();
                Statement statement = waiter.createStatement()) {
            holder.setAutoCommit(false);
            Bank.add(holder, 1, 1);
            statement.setQueryTimeout(1);
            assertThatThrownBy(() -> statement.execute("UPDATE rate SET n = 1"))
                    .isInstanceOf(SQLTimeoutException.class);
            holder.commit();
            assertThat(value(waiter, "SELECT n FROM rate")).isEqualTo("0");
        }
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aTimeoutEndsTheWaitInTheApplicationsOwnPool() throws Exception {
        Backend backend = Backend.H2;
        try (HikariDataSource pool = pool(backend, Bank.open(backend).urls().get(0), 1);
                KerfDataSource kerf = Kerf.builder().dataSource("ds", pool).build();
                Connection waiter = kerf.getConnection();
                Statement statement = waiter.createStatement()) {
            String sql = "SELECT n FROM rate";
            try (Connection outside = pool.getConnection()) {
                statement.setQueryTimeout(1);
                assertThatThrownBy(() -> statement.execute(sql)).isInstanceOf(SQLTimeoutException.class);
                assertThat(value(outside, sql)).isEqualTo("0");
            }
            assertThat(value(waiter, sql)).isEqualTo("0");
        }
    }

    private static HikariDataSource pool(Backend backend, String url, int size) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setUsername(backend.user());
        pool.setPassword(backend.password());
        pool.setMaximumPoolSize(size);
        pool.setConnectionTimeout(120_000);
        return pool;
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void fiftyClientsOnPoolsOfTwoGetOnlyTheirOwnRepliesAndSettings(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        Kerf.Builder builder = Kerf.builder().yaml(bank.yaml(2, ""));
        List<HikariDataSource> pools = new ArrayList<>();
        for (String url : bank.urls()) {
            HikariDataSource pool = pool(backend, url, 2);
            builder.dataSource("ds_" + pools.size(), pool);
            pools.add(pool);
        }
        AtomicInteger stopped = new AtomicInteger();
        try (KerfDataSource kerf = builder.build()) {
            List<Connection> clients = new ArrayList<>();
            for (int i = 0; i < 50; i++) {
                clients.add(kerf.getConnection());
            }
            Clients.runAll(50, client -> work(backend, clients.get(client), client, stopped));

            // While the clients are still connected.
            await("every connection is back in its pool", () -> pools.stream()
                    .allMatch(pool -> pool.getHikariPoolMXBean().getActiveConnections() == 0));
            for (HikariDataSource pool : pools) {
                try (Connection first = pool.getConnection();
                        Connection second = pool.getConnection()) {
                    assertThat(value(first, "SELECT " + mark(backend))).isNullOrEmpty();
                    assertThat(value(second, "SELECT " + mark(backend))).isNullOrEmpty();
                }
            }
        } finally {
            pools.forEach(HikariDataSource::close);
        }
        assertThat(stopped).hasPositiveValue();
        bank.assertTotalHolds();
    }

    private static String mark(Backend backend) {
        return backend == Backend.MARIADB ? "@mark" : "current_setting('app.mark', true)";
    }

    private static void work(Backend backend, Connection connection, int client, AtomicInteger stopped)
            throws Exception {
        Random random = new Random(client);
        String own = client % 5 == 0 ? "" : "client " + client;
        if (!own.isEmpty()) {
            run(connection, (backend == Backend.MARIADB ? "SET @mark = '" : "SET app.mark = '") + own + "'");
        }
        for (int round = 0; round < 8; round++) {
            int id = random.nextInt(Bank.ACCOUNTS);
            // A cancel that hit the wrong statement would fail one of these two.
            String reply = "SELECT CONCAT(id, '/', " + client + ", '/', COALESCE(" + mark(backend)
                    + ", '')) FROM account WHERE id = " + id;
            assertThat(value(connection, reply)).isEqualTo(id + "/" + client + "/" + own);
            assertThat(column(connection, "SELECT id + " + client + " FROM account WHERE id < 3", 1))
                    .containsExactlyInAnyOrder("" + client, "" + (client + 1), "" + (client + 2));

            try (Statement statement = connection.createStatement()) {
                int kind = random.nextInt(50);
                int delay = random.nextInt(300);
                statement.setQueryTimeout(kind == 0 || random.nextBoolean() ? 1 : 0);
                Future<?> cancel = Clients.attempt(() -> {
                    Thread.sleep(delay);
                    if (kind != 0) {
                        statement.cancel();
                    }
                });
                try {
                    statement.execute(
                            kind < 25
                                    ? "SELECT " + sleep(backend, kind == 0 ? 5 : 0.02) + " FROM account WHERE id < 3"
                                    : "UPDATE account SET balance = balance + CASE WHEN id = 0 THEN 2 ELSE -1 END WHERE id IN (0, 1, 2)");
                } catch (SQLException e) {
                    assertThat(e.getSQLState()).as("%s", e).isIn("57014", "70100");
                    stopped.incrementAndGet();
                }
                Clients.result(cancel);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @Execution(ExecutionMode.CONCURRENT)
    void aDeadShardFailsOnlyWhatNeedsItAndComesBack(Backend backend) throws Exception {
        try (Server frail = backend.startPrivateServer()) {
            Bank bank = Bank.fill(
                    backend,
                    List.of(
                            frail.createDatabase("bank"),
                            backend.createDatabase("bank"),
                            backend.createDatabase("bank")));
            try (KerfDataSource kerf = bank.kerf(2);
                    Connection connection = kerf.getConnection();
                    Connection caught = kerf.getConnection()) {
                run(connection, "UPDATE rate SET n = 1");
                caught.setAutoCommit(false);
                Bank.add(caught, 1, 1);
                Bank.add(caught, 0, -1);
                frail.kill();

                assertThatThrownBy(caught::commit)
                        .hasMessageContaining("rolled back")
                        .hasMessageContaining("ds_0");
                for (int i = 0; i < 3; i++) {
                    assertThatThrownBy(() -> column(connection, "SELECT id FROM account", 1))
                            .hasMessageContaining("ds_0");
                    assertThatThrownBy(() -> run(connection, "UPDATE rate SET n = 2"))
                            .hasMessageContaining("ds_0");
                }
                run(connection, backend == Backend.MARIADB ? "SET @a = 1" : "SET app.a = 1");
                run(
                        connection,
                        "UPDATE account SET balance = balance + CASE WHEN id = 1 THEN 1 ELSE -1 END WHERE id IN (1, 2)");
                assertThat(value(connection, "SELECT balance FROM account WHERE id = 1"))
                        .isEqualTo("1001");

                frail.start();
                assertThat(column(connection, "SELECT id FROM account", 1)).hasSize(Bank.ACCOUNTS);
                assertThat(bank.everywhere("SELECT n FROM rate")).containsOnly("1");
                bank.assertTotalHolds();
            }
        }
    }
}
