package io.kerf.benchmark;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** One client of the {@link Soak}: a seeded mix of operations, at a capped rate. */
final class SoakClient implements Callable<Long> {
    private static final int ACCOUNTS = 200;
    private static final int BALANCE = 1000;
    private static final int PAUSE_MILLIS = 100;

    private final int id;
    private final Server server;
    private final Callable<Connection> way;
    private final ScheduledExecutorService cancels;
    private final long end;
    private final Random random;
    private final AtomicLong done = new AtomicLong();
    private final AtomicLong failed = new AtomicLong();

    SoakClient(int id, Server server, Callable<Connection> way, ScheduledExecutorService cancels, long end) {
        this.id = id;
        this.server = server;
        this.way = way;
        this.cancels = cancels;
        this.end = end;
        this.random = new Random(id);
    }

    static void createTables(Connection connection) throws SQLException {
        Server.execute(connection, "CREATE TABLE account (id INT PRIMARY KEY, branch INT, balance INT)");
        Server.execute(connection, "CREATE TABLE note (id INT PRIMARY KEY, account INT, body VARCHAR(40))");
        Server.execute(
                connection,
                "INSERT INTO account VALUES " + Limits.items("(#, MOD(#, 7), " + BALANCE + ")", ", ", ACCOUNTS));
    }

    static boolean isBalanced(Connection connection) throws SQLException {
        return Long.parseLong(Server.value(connection, "SELECT SUM(balance) FROM account")) == ACCOUNTS * BALANCE;
    }

    long done() {
        return done.get();
    }

    long failed() {
        return failed.get();
    }

    @Override
    public Long call() throws Exception {
        while (System.nanoTime() < end) {
            try (Connection connection = way.call()) {
                for (int left = 1 + random.nextInt(40); left > 0 && System.nanoTime() < end; left--) {
                    operate(connection);
                    done.incrementAndGet();
                    Thread.sleep(PAUSE_MILLIS);
                }
                if (random.nextInt(4) == 0) {
                    leaveWorkOpen(connection);
                }
            } catch (SQLException e) {
                // InnoDB's gap locks make the batches deadlock now and then, as they would on one database.
                if (!"40001".equals(e.getSQLState())) {
                    failed.incrementAndGet();
                }
                Report.progress("Client " + id + ": " + e);
                Thread.sleep(PAUSE_MILLIS);
            }
        }
        return done();
    }

    private int account() {
        return 1 + random.nextInt(ACCOUNTS);
    }

    private void operate(Connection connection) throws SQLException {
        switch (random.nextInt(12)) {
            case 0, 1 -> transfer(connection);
            case 2 -> replaceNotes(connection);
            case 3 -> Server.value(connection, "SELECT branch, AVG(balance) FROM account GROUP BY branch ORDER BY 2");
            case 4 ->
                Server.value(
                        connection,
                        "SELECT COUNT(*) FROM account a JOIN note n ON n.account = a.id WHERE a.branch = "
                                + random.nextInt(7));
            case 5, 6 ->
                Server.value(
                        connection,
                        "SELECT balance AS b%d_%d FROM account WHERE id = %d".formatted(id, done(), account()));
            case 7 -> cancel(connection);
            default -> {
                try (PreparedStatement point = connection.prepareStatement("SELECT * FROM account WHERE id = ?")) {
                    point.setInt(1, account());
                    point.executeQuery().next();
                }
            }
        }
    }

    /** Locks in the order of the keys, so that no two deadlock. */
    private void transfer(Connection connection) throws SQLException {
        int one = account();
        int other = account();
        connection.setAutoCommit(false);
        Server.execute(connection, "UPDATE account SET balance = balance - 1 WHERE id = " + Math.min(one, other));
        Server.execute(connection, "UPDATE account SET balance = balance + 1 WHERE id = " + Math.max(one, other));
        if (random.nextInt(5) == 0) {
            connection.rollback();
        } else {
            connection.commit();
        }
        connection.setAutoCommit(true);
    }

    private void replaceNotes(Connection connection) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO note VALUES (?, ?, ?)")) {
            int rows = 1 + random.nextInt(9);
            for (int row = 1; row <= rows; row++) {
                insert.setInt(1, id * 10 + row);
                insert.setInt(2, account());
                insert.setString(3, "note " + done());
                insert.addBatch();
            }
            Server.execute(connection, "DELETE FROM note WHERE id IN (" + Limits.items(id + "#", ", ", rows) + ")");
            insert.executeBatch();
        }
    }

    private void cancel(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            Future<?> cancel = cancels.schedule(
                    () -> {
                        statement.cancel();
                        return statement;
                    },
                    50,
                    TimeUnit.MILLISECONDS);
            try {
                statement.execute("SELECT %s(1) FROM account WHERE id = %d"
                        .formatted(server == Server.MARIADB ? "SLEEP" : "pg_sleep", account()));
            } catch (SQLException e) {
                if (!Set.of("57014", "70100").contains(String.valueOf(e.getSQLState()))) {
                    throw e;
                }
            } finally {
                cancel.cancel(false);
            }
        }
    }

    /** A transaction and a result that only the closing of the connection ends. */
    private void leaveWorkOpen(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        Server.execute(connection, "UPDATE account SET balance = 0 WHERE id = " + account());
        connection
                .createStatement()
                .executeQuery("SELECT * FROM account ORDER BY id")
                .next();
    }
}
