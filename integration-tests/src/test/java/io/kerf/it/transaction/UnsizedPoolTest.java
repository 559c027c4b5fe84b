package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Pools whose size Kerf cannot know, and which would let a client wait for an hour. */
@Execution(ExecutionMode.CONCURRENT)
class UnsizedPoolTest {

    private static final class Pools implements AutoCloseable {
        final Bank bank;
        final KerfDataSource kerf;
        boolean halfway = true;
        private final List<HikariDataSource> pools = new ArrayList<>();

        Pools(Backend backend, int size) throws SQLException {
            bank = Bank.open(backend);
            var builder = Kerf.builder().yaml(bank.yaml(size, ""));
            for (String url : bank.urls()) {
                HikariDataSource pool = new HikariDataSource();
                pool.setJdbcUrl(url);
                pool.setUsername(backend.user());
                pool.setPassword(backend.password());
                pool.setMaximumPoolSize(size);
                pool.setConnectionTimeout(3_600_000);
                builder.dataSource("ds_" + pools.size(), (DataSource) Proxy.newProxyInstance(
                        getClass().getClassLoader(),
                        new Class<?>[] {DataSource.class},
                        (self, method, arguments) -> method.invoke(pool, arguments)));
                pools.add(pool);
            }
            kerf = builder.build();
        }

        /** Each client moves money, and the first time waits for the others in between. Returns how many had to try again. */
        int transfer(int[]... accounts) throws Exception {
            CyclicBarrier barrier = new CyclicBarrier(accounts.length);
            AtomicInteger victims = new AtomicInteger();
            Clients.runAll(accounts.length, client -> {
                for (int attempt = 0; ; attempt++) {
                    try (Connection connection = kerf.getConnection()) {
                        connection.setAutoCommit(false);
                        Bank.add(connection, accounts[client][0], -1);
                        if (attempt == 0 && halfway) {
                            barrier.await();
                        }
                        Bank.add(connection, accounts[client][1], 1);
                        run(connection, "SELECT n FROM rate");
                        connection.commit();
                        return;
                    } catch (SQLException e) {
                        assertThat(e.getSQLState()).as(e.toString()).isIn("40001", "40P01");
                        assertThat(attempt).as(e.toString()).isLessThan(200);
                        victims.incrementAndGet();
                    }
                }
            });
            bank.assertTotalHolds();
            return victims.get();
        }

        @Override
        public void close() {
            kerf.close();
            pools.forEach(HikariDataSource::close);
        }
    }

    @ParameterizedTest
    @EnumSource
    void oppositeOrdersOnPoolsOfOne(Backend backend) throws Exception {
        try (Pools pools = new Pools(backend, 1)) {
            pools.transfer(new int[] {0, 4});
            assertThat(pools.transfer(new int[] {0, 4}, new int[] {1, 3})).isPositive();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aLockCycleWhoseClientsHoldEveryConnection(Backend backend) throws Exception {
        try (Pools pools = new Pools(backend, 2)) {
            pools.transfer(new int[] {0, 1});
            assertThat(pools.transfer(new int[] {0, 1}, new int[] {1, 0})).isPositive();
        }
    }

    @Test
    void manyClientsInAnyOrder() throws Exception {
        try (Pools pools = new Pools(Backend.H2, 2)) {
            pools.transfer(new int[] {0, 1});
            pools.transfer(new int[] {1, 2});
            pools.halfway = false;
            pools.transfer(IntStream.range(0, 24)
                    .mapToObj(id -> new int[] {id, 30 + id + id % 2 + 1})
                    .toArray(int[][]::new));
        }
    }

    @Test
    void aTimeoutEndsTheWait() throws Exception {
        try (Pools pools = new Pools(Backend.H2, 1);
                Connection holder = pools.kerf.getConnection();
                Connection waiter = pools.kerf.getConnection();
                Statement statement = waiter.createStatement()) {
            String sql = "SELECT balance FROM account WHERE id = 0";
            run(holder, sql, "BEGIN", sql);
            statement.setQueryTimeout(1);
            assertThat(Clients.state(() -> statement.execute(sql))).isEqualTo("57014");
            run(holder, "COMMIT");
            run(waiter, sql);
        }
    }
}
