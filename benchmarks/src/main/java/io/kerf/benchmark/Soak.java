package io.kerf.benchmark;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.proxy.KerfProxy;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;

/** Mixed work through the driver and the proxy, both in this JVM, to see whether anything grows. */
final class Soak {
    private static final int CLIENTS = 8;
    private static final int SAMPLES = 30;
    private static final String RULES = """
            rules:
            - !SHARDING
              autoTables:
                account:
                  actualDataSources: ds_0,ds_1
                  shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: mod_4}}
                note:
                  actualDataSources: ds_0,ds_1
                  shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: mod_4}}
                scratch:
                  actualDataSources: ds_0,ds_1
                  shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: mod_4}}
              shardingAlgorithms:
                mod_4: {type: MOD, props: {sharding-count: 4}}
            """;

    private record Sample(double megabytes, int threads, int connections) {}

    private final Server server;
    private final double seconds = Options.seconds(600);
    private final List<SoakClient> clients = new ArrayList<>();
    private final List<Sample> samples = new ArrayList<>();

    private Soak(Server server) {
        this.server = server;
    }

    static void measure(Server server) throws Exception {
        Path file = Files.writeString(Options.file("soak-" + server + ".yaml"), configuration(server));
        try (KerfDataSource kerf = Kerf.builder().configuration(file).build();
                KerfProxy proxy = KerfProxy.start(file, null, null, 0)) {
            String url = server.url(proxy.address().getPort(), "soak");
            new Soak(server).run(List.of(kerf::getConnection, () -> Server.connect(url)));
        }
    }

    private static String configuration(Server server) throws SQLException {
        StringBuilder yaml = new StringBuilder("databaseName: soak\ndataSources:\n");
        for (int i = 0; i < 2; i++) {
            yaml.append("  ds_%d: {jdbcUrl: '%s', username: %s, password: '%s', maximumPoolSize: 8}\n"
                    .formatted(i, server.create("soak_" + i), Options.USER, Options.password()));
        }
        return yaml
                + RULES
                + "authority: {users: [{user: %s, password: '%s', admin: true}]}\n"
                        .formatted(Options.USER, Options.password());
    }

    private void run(List<Callable<Connection>> ways) throws Exception {
        try (Connection connection = ways.get(0).call()) {
            SoakClient.createTables(connection);
        }
        ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
        ScheduledExecutorService cancels = Executors.newSingleThreadScheduledExecutor();
        long start = System.nanoTime();
        long end = start + (long) (seconds * 1e9);
        List<Future<?>> running = new ArrayList<>();
        for (int i = 0; i < CLIENTS; i++) {
            clients.add(new SoakClient(i, server, ways.get(i % 2), cancels, end));
            running.add(threads.submit(clients.get(i)));
        }
        System.out.printf(
                "%nSoak on %s:%n%n| Second | Operations | Heap after GC, MB | Threads | Connections |%n|---|---|---|---|---|%n",
                server.label);
        try (Connection direct = Server.connect(server.home(0))) {
            for (int i = 1; i <= SAMPLES; i++) {
                TimeUnit.NANOSECONDS.sleep(start + (end - start) * i / (SAMPLES + 1) - System.nanoTime());
                sample(direct, (System.nanoTime() - start) / 1_000_000_000);
                disturb(ways.get(i % 2), i);
            }
            for (Future<?> client : running) {
                client.get();
            }
        } finally {
            threads.shutdownNow();
            cancels.shutdownNow();
        }
        try (Connection connection = ways.get(0).call()) {
            judge(SoakClient.isBalanced(connection));
        }
    }

    private void sample(Connection direct, long second) throws SQLException {
        String count = server == Server.MARIADB
                ? "SELECT COUNT(*) FROM information_schema.processlist WHERE db LIKE 'soak%'"
                : "SELECT COUNT(*) FROM pg_stat_activity WHERE datname LIKE 'soak%'";
        Sample sample = new Sample(
                Limits.retainedMegabytes(),
                ManagementFactory.getThreadMXBean().getThreadCount(),
                Integer.parseInt(Server.value(direct, count)));
        samples.add(sample);
        System.out.printf(
                "| %d | %,d | %.1f | %d | %d |%n",
                second,
                clients.stream().mapToLong(SoakClient::done).sum(),
                sample.megabytes(),
                sample.threads(),
                sample.connections());
    }

    private static void disturb(Callable<Connection> way, int turn) throws Exception {
        try (Connection connection = way.call()) {
            if (turn % 3 == 0) {
                Server.execute(connection, "RELOAD");
            } else {
                Server.execute(connection, "CREATE TABLE scratch (id INT PRIMARY KEY, c" + turn + " INT)");
                Server.execute(connection, "INSERT INTO scratch VALUES (1, 1), (2, 2)");
                Server.execute(connection, "DROP TABLE scratch");
            }
        }
    }

    private void judge(boolean balanced) {
        System.out.println();
        boolean flat = isFlat("Heap, MB", Sample::megabytes, 2);
        flat &= isFlat("Threads", Sample::threads, 4);
        flat &= isFlat("Connections", Sample::connections, 4);
        long failed = clients.stream().mapToLong(SoakClient::failed).sum();
        System.out.printf("Failed operations: %d. The balances %s.%n", failed, balanced ? "add up" : "DO NOT ADD UP");
        if (!flat || !balanced || failed > 0) {
            throw new IllegalStateException("The soak failed");
        }
    }

    /** The first third warms up. The median of the last may exceed that of the second by the slack. */
    private boolean isFlat(String name, ToDoubleFunction<Sample> figure, double slack) {
        double middle = median(1, figure);
        double last = median(2, figure);
        boolean flat = last <= middle + slack;
        System.out.printf(
                "%s: %.1f in the second third, %.1f in the last: %s%n", name, middle, last, flat ? "flat" : "GROWS");
        return flat;
    }

    private double median(int third, ToDoubleFunction<Sample> figure) {
        int size = SAMPLES / 3;
        return samples.subList(third * size, (third + 1) * size).stream()
                .mapToDouble(figure)
                .sorted()
                .toArray()[size / 2];
    }
}
