package io.kerf.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * Transfers between accounts on two servers: by hand with two plain commits, through Kerf with best-effort commits, and
 * through Kerf with its default, atomic ones. They take turns in each round, so that they meet the same disturbances.
 */
final class CommitBenchmark {
    private static final int THREADS = 8;
    private static final int ACCOUNTS = 20_000;
    private static final int WARM_UP_ROUNDS = 4;
    private static final String UPDATE = "UPDATE account SET balance = balance + ? WHERE id = ?";

    /** One URL is Kerf's; two are the servers'. */
    private record Subject(String name, List<String> urls) {}

    private final List<String> servers;
    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);

    private CommitBenchmark(List<String> servers) {
        this.servers = servers;
    }

    static void measure(Server server) throws Exception {
        CommitBenchmark benchmark = new CommitBenchmark(List.of(server.home(0), server.home(1)));
        try {
            benchmark.run(Options.rounds(9), Math.max(1, (int) Options.seconds(2)));
        } finally {
            benchmark.threads.shutdown();
        }
    }

    private void run(int rounds, int seconds) throws Exception {
        createAccounts();
        List<Subject> subjects = List.of(
                new Subject("plain commits, by hand", servers),
                new Subject("Kerf, LOCAL", List.of(kerf("local", "transaction: {defaultType: LOCAL}"))),
                new Subject("Kerf, atomic", List.of(kerf("atomic", ""))));
        double[][] rates = new double[subjects.size()][rounds];
        for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
            for (int turn = 0; turn < subjects.size(); turn++) {
                int i = Math.floorMod(round + turn, subjects.size());
                rates[i][Math.max(0, round)] = measure(subjects.get(i), seconds);
            }
        }
        requireTotalOfZero();
        System.out.printf(
                "%d threads, %d rounds of %d s; medians, with the range of the ratio%n", THREADS, rounds, seconds);
        for (int i = 0; i < subjects.size(); i++) {
            double[] own = rates[i];
            double[] ratios = IntStream.range(0, rounds)
                    .mapToDouble(r -> own[r] / rates[0][r])
                    .sorted()
                    .toArray();
            System.out.printf(
                    Locale.ROOT,
                    "%-24s %,8.0f transfers/s   %.2f (%.2f to %.2f)%n",
                    subjects.get(i).name(),
                    Arrays.stream(own).sorted().toArray()[rounds / 2],
                    ratios[rounds / 2],
                    ratios[0],
                    ratios[rounds - 1]);
        }
    }

    private void createAccounts() throws SQLException {
        for (int server = 0; server < 2; server++) {
            try (Connection connection = Server.connect(servers.get(server));
                    Statement statement = connection.createStatement()) {
                StringJoiner rows = new StringJoiner(", ", "INSERT INTO account VALUES ", "");
                for (int id = server; id < ACCOUNTS; id += 2) {
                    rows.add("(" + id + ", 0)");
                }
                statement.execute("CREATE TABLE account (id INT PRIMARY KEY, balance BIGINT NOT NULL)");
                statement.execute(rows.toString());
                if (server == 0) {
                    boolean postgres = servers.get(0).startsWith("jdbc:postgresql");
                    System.out.printf(
                            "%s %s, %s; Java %s, %d cores%n",
                            connection.getMetaData().getDatabaseProductName(),
                            connection.getMetaData().getDatabaseProductVersion(),
                            Server.value(
                                    connection,
                                    postgres
                                            ? "SELECT 'fsync ' || current_setting('fsync')"
                                            : "SELECT CONCAT('innodb_flush_log_at_trx_commit ', @@innodb_flush_log_at_trx_commit)"),
                            Runtime.version(),
                            Runtime.getRuntime().availableProcessors());
                }
            }
        }
    }

    private String kerf(String name, String more) throws IOException {
        Path file = Options.file(name + ".yaml");
        Files.writeString(file, """
                dataSources:
                  ds_0: {url: '%1$s', username: %3$s, password: '%4$s'}
                  ds_1: {url: '%2$s', username: %3$s, password: '%4$s'}
                rules:
                - !SHARDING
                  tables:
                    account:
                      actualDataNodes: ds_${0..1}.account
                      databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: by_id}}
                  shardingAlgorithms:
                    by_id: {type: INLINE, props: {algorithm-expression: 'ds_${id %% 2}'}}
                %5$s
                """.formatted(servers.get(0), servers.get(1), Options.USER, Options.password(), more));
        return "jdbc:kerf:absolutepath:" + file;
    }

    /** Transfers a second, of all threads. */
    private double measure(Subject subject, int seconds) throws Exception {
        List<Callable<Double>> clients = Collections.nCopies(THREADS, () -> transfer(subject, seconds));
        double rate = 0;
        for (Future<Double> client : threads.invokeAll(clients)) {
            rate += client.get();
        }
        return rate;
    }

    private double transfer(Subject subject, int seconds) throws SQLException {
        boolean byHand = subject.urls().size() == 2;
        try (Connection from = Server.connect(subject.urls().get(0));
                Connection to = byHand ? Server.connect(subject.urls().get(1)) : from;
                PreparedStatement take = from.prepareStatement(UPDATE);
                PreparedStatement give = to.prepareStatement(UPDATE)) {
            from.setAutoCommit(false);
            to.setAutoCommit(false);
            long start = System.nanoTime();
            int count = 0;
            for (; System.nanoTime() - start < TimeUnit.SECONDS.toNanos(seconds); count++) {
                update(take, 0, -1);
                update(give, 1, 1);
                from.commit();
                if (byHand) {
                    to.commit();
                }
            }
            return count * 1e9 / (System.nanoTime() - start);
        }
    }

    private static void update(PreparedStatement statement, int server, int amount) throws SQLException {
        statement.setInt(1, amount);
        statement.setInt(2, ThreadLocalRandom.current().nextInt(ACCOUNTS / 2) * 2 + server);
        if (statement.executeUpdate() != 1) {
            throw new SQLException("an account is missing");
        }
    }

    private void requireTotalOfZero() throws SQLException {
        long total = 0;
        for (String server : servers) {
            try (Connection connection = Server.connect(server)) {
                total += Long.parseLong(Server.value(connection, "SELECT SUM(balance) FROM account"));
            }
        }
        if (total != 0) {
            throw new SQLException("the total is off by " + total);
        }
    }
}
