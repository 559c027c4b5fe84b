package io.kerf.it.transaction;

import static io.kerf.it.transaction.Bank.add;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Waits for pools and for locks always end. Any error but a deadlock's, such as a pool's timeout, fails these. */
class DeadlockTest {

    @ParameterizedTest
    @CsvSource({"H2,1", "H2,2", "MARIADB,1", "MARIADB,4", "POSTGRESQL,1", "POSTGRESQL,4"})
    void thirtyTwoClientsGetThroughSmallPoolsInAnyOrder(Backend backend, int poolSize) throws Exception {
        Bank bank = Bank.open(backend);
        try (KerfDataSource kerf = bank.kerf(poolSize, "props: {max-connections-size-per-query: 8}\n")) {
            Clients.runAll(32, client -> {
                Random random = new Random(client);
                for (int done = 0; done < 4; ) {
                    try (Connection connection = kerf.getConnection()) {
                        assertThat(Queries.column(connection, "SELECT id FROM account", 1))
                                .hasSize(Bank.ACCOUNTS);
                        connection.setAutoCommit(false);
                        add(connection, random.nextInt(Bank.ACCOUNTS), -1);
                        add(connection, random.nextInt(Bank.ACCOUNTS), 1);
                        if (random.nextInt(4) == 0) {
                            assertThat(Queries.column(connection, "SELECT id FROM account", 1))
                                    .hasSize(Bank.ACCOUNTS);
                        }
                        connection.commit();
                        done++;
                    } catch (SQLException e) {
                        if (!Set.of("40001", "40P01", "HYT00").contains(e.getSQLState())) {
                            throw e;
                        }
                    }
                }
            });
        }
        bank.assertTotalHolds();
    }

    @Test
    void aTransactionThatHoldsAConnectionGoesBeforeALongQueueOfNewOnes() throws Exception {
        try (KerfDataSource kerf = Bank.open(Backend.H2).kerf(1);
                Connection occupant = kerf.getConnection();
                Connection holder = kerf.getConnection();
                Connection newcomer = kerf.getConnection()) {
            for (Connection client : List.of(occupant, holder, newcomer)) {
                client.setAutoCommit(false);
            }
            add(occupant, 1, 0);
            add(holder, 0, 0);
            var late = Clients.attempt(() -> add(newcomer, 4, 0));
            var early = Clients.attempt(() -> {
                Thread.sleep(600);
                add(holder, 7, 0);
                holder.commit();
            });
            Thread.sleep(1_200);
            occupant.commit();
            assertThat(Clients.result(early)).isEmpty();
            assertThat(Clients.result(late)).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource
    void oppositeOrdersOnPoolsOfOneBothCommit(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        try (KerfDataSource kerf = bank.kerf(1)) {
            assertThat(errors(ring(List.of(kerf, kerf), new int[][] {{0, 4}, {1, 3}})))
                    .isEmpty();
        }
        bank.assertTotalHolds();
    }

    @ParameterizedTest
    @CsvSource({"H2,false", "MARIADB,false", "MARIADB,true", "POSTGRESQL,false"})
    void aClientGoesOnWhileItsResultIsOpenOnAPoolOfOne(Backend backend, boolean connectorJ) throws Exception {
        Bank bank = Bank.open(backend).through(url -> connectorJ ? url.replace("jdbc:mariadb", "jdbc:mysql") : url);
        try (KerfDataSource kerf = bank.kerf(1);
                Connection connection = kerf.getConnection();
                Statement scan = connection.createStatement()) {
            scan.setFetchSize(backend == Backend.MARIADB ? Integer.MIN_VALUE : 2);
            ResultSet rows = scan.executeQuery("SELECT id FROM account");
            int count = 0;
            while (rows.next()) {
                add(connection, rows.getInt(1), 1);
                Queries.run(connection, "UPDATE rate SET n = n + 1");
                count++;
            }
            assertThat(count).isEqualTo(Bank.ACCOUNTS);
        }
        assertThat(bank.everywhere("SELECT n FROM rate")).containsOnly("" + Bank.ACCOUNTS);
    }

    @ParameterizedTest
    @EnumSource
    void concurrentWritesToABroadcastTableQueueInsteadOfDeadlocking(Backend backend) throws Exception {
        Bank bank = Bank.open(backend).through(url -> backend == Backend.H2 ? url + ";LOCK_TIMEOUT=60000" : url);
        try (KerfDataSource kerf = bank.kerf(4)) {
            Clients.runAll(4, client -> {
                try (Connection connection = kerf.getConnection()) {
                    for (int i = 0; i < 15; i++) {
                        Queries.run(connection, "UPDATE rate SET n = n + 1");
                    }
                }
            });
        }
        assertThat(bank.everywhere("SELECT n FROM rate")).containsOnly("60");
    }

    @ParameterizedTest
    @EnumSource
    void aLockCycleOverThreeShardsHasOneVictim(Backend backend) throws Exception {
        Bank bank = Bank.open(backend).through(url -> backend == Backend.H2 ? url + ";LOCK_TIMEOUT=60000" : url);
        try (KerfDataSource kerf = bank.kerf(3)) {
            List<SQLException> errors = errors(ring(List.of(kerf, kerf, kerf), new int[][] {{0, 1}, {1, 2}, {2, 0}}));
            assertThat(errors).singleElement().satisfies(error -> {
                assertThat((Throwable) error)
                        .isInstanceOf(SQLTransactionRollbackException.class)
                        .hasMessageStartingWith("Deadlock found");
                assertThat(error.getSQLState()).isEqualTo(backend == Backend.POSTGRESQL ? "40P01" : "40001");
            });
        }
        bank.assertTotalHolds();
    }

    @Test
    void aCycleIsInferredWhereMariaDbWillNotNameItsWaits() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        try (KerfDataSource administrator = bank.kerf(1)) {
            assertThat(administrator.check()).isEmpty();
        }
        try (KerfDataSource kerf =
                Kerf.builder().yaml(bank.yamlForNewUser("clerk", 2)).build()) {
            assertThat(errors(ring(List.of(kerf, kerf), new int[][] {{0, 1}, {1, 0}})))
                    .extracting(SQLException::getErrorCode)
                    .containsExactly(1213);
        }
        bank.assertTotalHolds();
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void slowWritersInOppositeOrderAreNoCycle() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        try (KerfDataSource administrator = bank.kerf(1)) {
            assertThat(administrator.check()).isEmpty();
        }
        for (int source = 0; source < 2; source++) {
            try (Connection connection = bank.direct(source)) {
                Queries.run(
                        connection,
                        "CREATE TRIGGER slow BEFORE UPDATE ON account FOR EACH ROW DO SLEEP(IF(NEW.id > 2, 2.5, 0))");
            }
        }
        try (KerfDataSource kerf =
                Kerf.builder().yaml(bank.yamlForNewUser("plodder", 2)).build()) {
            assertThat(errors(ring(List.of(kerf, kerf), new int[][] {{0, 4}, {1, 3}})))
                    .isEmpty();
        }
        bank.assertTotalHolds();
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aCycleThroughTwoKerfsEndsThoughPostgresWouldWaitForever() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        try (KerfDataSource one = bank.kerf(1);
                KerfDataSource other = bank.kerf(1)) {
            assertThat(errors(ring(List.of(one, other), new int[][] {{0, 1}, {1, 0}})))
                    .extracting(SQLException::getSQLState)
                    .containsOnly("40P01");
        }
        bank.assertTotalHolds();
    }

    @Test
    void aCommitAfterMariaDbsOwnDeadlockReportsTheLoss() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        try (KerfDataSource kerf = bank.kerf(1);
                Connection connection = kerf.getConnection();
                Connection rival = bank.direct(1)) {
            connection.setAutoCommit(false);
            rival.setAutoCommit(false);
            add(connection, 0, -1);
            add(connection, 1, 1);
            // InnoDB picks the lighter transaction.
            Queries.run(rival, "UPDATE account SET balance = balance + 1 WHERE id IN (4, 7, 10, 13, 16)");
            var waiting = Clients.attempt(() -> add(rival, 1, 0));
            assertThat(Clients.state(() -> add(connection, 4, 0))).isEqualTo("40001");
            assertThat(Clients.result(waiting)).isEmpty();
            rival.rollback();

            assertThatThrownBy(() -> add(connection, 2, 1)).hasMessageContaining("rolled back");
            assertThatThrownBy(connection::commit).isInstanceOf(SQLTransactionRollbackException.class);
            add(connection, 2, 0);
            connection.commit();
        }
        assertThat(bank.balance(0)).isEqualTo(Bank.OPENING);
        bank.assertTotalHolds();
    }

    /** Each takes from its first account, waits until all have, and gives to its second. */
    private static List<Future<Optional<SQLException>>> ring(List<DataSource> kerfs, int[][] accounts) {
        CyclicBarrier all = new CyclicBarrier(accounts.length);
        return IntStream.range(0, accounts.length)
                .mapToObj(i -> Clients.attempt(() -> {
                    try (Connection connection = kerfs.get(i).getConnection()) {
                        connection.setAutoCommit(false);
                        add(connection, accounts[i][0], -1);
                        all.await();
                        add(connection, accounts[i][1], 1);
                        connection.commit();
                    }
                }))
                .toList();
    }

    private static List<SQLException> errors(List<Future<Optional<SQLException>>> attempts) throws Exception {
        List<SQLException> errors = new ArrayList<>();
        for (var attempt : attempts) {
            Clients.result(attempt).ifPresent(errors::add);
        }
        return errors;
    }
}
