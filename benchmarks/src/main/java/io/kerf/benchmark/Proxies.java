package io.kerf.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A standard load of point selects from eight clients: directly on one database, through a relay to that database, and
 * through Kerf's proxy to the same rows in four shards on two others.
 */
final class Proxies {
    private static final int ROWS = 100_000;
    private static final int WARM_UP_TURN = 2;
    private static final String DATABASE = "whole";

    private record Sample(double rate, double cpuNanos) {}

    private final Server server;
    private final boolean postgres;
    private final String table;
    private final String key;
    private final int kerfPort = Options.port(4);
    private final int relayPort = Options.port(5);
    private final int seconds = Math.max(1, (int) Options.seconds(5));

    private Proxies(Server server) {
        this.server = server;
        postgres = server == Server.POSTGRESQL;
        table = postgres ? "pgbench_accounts" : "sbtest1";
        key = postgres ? "aid" : "id";
    }

    static void measure(Server server) throws Exception {
        new Proxies(server).measure();
    }

    private void measure() throws Exception {
        server.create(DATABASE);
        try (Program kerf = startKerf();
                Program relay = postgres ? startPgBouncer() : startHaProxy()) {
            load(server.port());
            load(kerfPort);
            if (!sample(kerfPort).equals(sample(relayPort))) {
                throw new IllegalStateException("The rows through Kerf differ from those of one database");
            }
            // Until the proxy's compiler is done, it takes much of a small machine. It starts anew when clients first
            // come and go.
            for (double left = Options.warmUp(20); left > 0; left -= WARM_UP_TURN) {
                rate(kerfPort, WARM_UP_TURN);
            }
            Rounds<Sample> rounds = Rounds.of(3, Options.rounds(9), subject -> switch (subject) {
                case 0 -> new Sample(rate(server.port(), seconds), 0);
                case 1 -> through(kerf, kerfPort);
                default -> through(relay, relayPort);
            });
            Report.add(new Line(
                    "Selects a second through the proxy, as a share of the relay's",
                    postgres ? "pgbench, PgBouncer" : "sysbench, HAProxy",
                    Line.count(rounds.median(0, Sample::rate)),
                    Line.count(rounds.median(1, Sample::rate)),
                    Line.count(rounds.median(2, Sample::rate)),
                    rounds.ratio(1, 2, Sample::rate),
                    Line.Target.atLeast(0.8)));
            Report.progress("  its own CPU for each: Kerf %s, the relay %s"
                    .formatted(
                            Line.time(rounds.median(1, Sample::cpuNanos)),
                            Line.time(rounds.median(2, Sample::cpuNanos))));
        }
    }

    private Sample through(Program middle, int port) throws IOException, InterruptedException {
        long before = middle.cpuNanos();
        double rate = rate(port, seconds);
        return new Sample(rate, (double) (middle.cpuNanos() - before) / (rate * seconds));
    }

    private void load(int port) throws IOException, InterruptedException {
        client(port, postgres ? "-i -q -s " + ROWS / 100_000 : "--rand-seed=1 --auto-inc=off prepare");
    }

    private double rate(int port, int time) throws IOException, InterruptedException {
        String output = client(port, postgres ? "-S -n -c 8 -j 2 -T " + time : "--threads=8 --time=" + time + " run");
        Matcher rate = Pattern.compile(postgres ? "tps = ([\\d.]+)" : "queries: +\\d+ +\\(([\\d.]+)")
                .matcher(output);
        if (!rate.find()
                || Pattern.compile("(failed transactions|ignored errors): +[1-9]")
                        .matcher(output)
                        .find()) {
            throw new IOException("The load failed:\n" + output);
        }
        return Double.parseDouble(rate.group(1));
    }

    private String client(int port, String arguments) throws IOException, InterruptedException {
        String command = postgres
                ? "pgbench -h 127.0.0.1 -p %d -U %s %s %s".formatted(port, Options.USER, arguments, DATABASE)
                : "sysbench oltp_point_select --mysql-host=127.0.0.1 --mysql-port=%d --mysql-user=%s --mysql-password=%s --mysql-db=%s --table-size=%d %s"
                        .formatted(port, Options.USER, Options.password(), DATABASE, ROWS, arguments);
        return Program.run(List.of(command.split(" ", -1)));
    }

    /** The loads do not look at their rows, so this does. */
    private List<String> sample(int port) throws SQLException {
        List<String> values = new ArrayList<>();
        try (Connection connection = Server.connect(server.url(port, DATABASE))) {
            values.add(Server.value(connection, "SELECT COUNT(*) FROM " + table));
            for (int id = 1; id <= ROWS; id += 997) {
                String column = postgres ? "aid + bid + abalance" : "c";
                values.add(
                        Server.value(connection, "SELECT " + column + " FROM " + table + " WHERE " + key + " = " + id));
            }
        }
        return values;
    }

    private Program startKerf() throws IOException, InterruptedException, SQLException {
        Path file = Files.writeString(Options.file("proxy.yaml"), """
                databaseName: %s
                dataSources:
                  ds_0: {url: '%s', username: %4$s, password: '%5$s'}
                  ds_1: {url: '%3$s', username: %4$s, password: '%5$s'}
                rules:
                - !SHARDING
                  autoTables:
                    %6$s:
                      actualDataSources: ds_0,ds_1
                      shardingStrategy: {standard: {shardingColumn: %7$s, shardingAlgorithmName: four_ways}}
                  shardingAlgorithms:
                    four_ways: {type: MOD, props: {sharding-count: 4}}
                - !SINGLE
                  tables: ['*.*']
                  defaultDataSource: ds_0
                authority:
                  users:
                  - {user: %4$s@%%, password: '%5$s'}
                """.formatted(
                        DATABASE,
                        server.create("half_0"),
                        server.create("half_1"),
                        Options.USER,
                        Options.password(),
                        table,
                        key));
        return Program.serve(
                kerfPort,
                List.of(Options.kerf() + "/bin/kerf", "proxy", "--config", file.toString(), "--port", "" + kerfPort));
    }

    /** Pooling by session, which is its default and the least work. */
    private Program startPgBouncer() throws IOException, InterruptedException {
        Path users = Files.writeString(
                Options.file("users.txt"), "\"%s\" \"%s\"\n".formatted(Options.USER, Options.password()));
        Path file = Files.writeString(Options.file("pgbouncer.ini"), """
                [databases]
                * = host=127.0.0.1 port=%d
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = scram-sha-256
                auth_file = %s
                ignore_startup_parameters = extra_float_digits
                """.formatted(server.port(), relayPort, users));
        // It will not run as root.
        return Program.serve(
                relayPort,
                "root".equals(System.getProperty("user.name"))
                        ? List.of("pgbouncer", "-u", "postgres", file.toString())
                        : List.of("pgbouncer", file.toString()));
    }

    private Program startHaProxy() throws IOException, InterruptedException {
        Path file = Files.writeString(Options.file("haproxy.cfg"), """
                global
                  maxconn 100
                listen mariadb
                  mode tcp
                  bind 127.0.0.1:%d
                  timeout connect 10s
                  timeout client 10m
                  timeout server 10m
                  server only 127.0.0.1:%d
                """.formatted(relayPort, server.port()));
        return Program.serve(relayPort, List.of("haproxy", "-db", "-f", file.toString()));
    }
}
