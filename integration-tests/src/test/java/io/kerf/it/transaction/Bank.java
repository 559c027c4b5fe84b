package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.column;
import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Server;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;

/** Accounts on three sources, by {@code id % 3}, and a broadcast table. It looks at them directly, behind Kerf's back. */
record Bank(Backend backend, List<String> urls) {
    static final int ACCOUNTS = 60;
    static final int OPENING = 1000;

    static Bank open(Backend backend) throws SQLException {
        return fill(
                backend,
                List.of(
                        backend.createDatabase("bank"),
                        backend.createDatabase("bank"),
                        backend.createDatabase("bank")));
    }

    static Bank open(Backend backend, Server server) throws SQLException {
        return fill(
                backend,
                List.of(server.createDatabase("bank"), server.createDatabase("bank"), server.createDatabase("bank")));
    }

    static Bank fill(Backend backend, List<String> urls) throws SQLException {
        for (int source = 0; source < urls.size(); source++) {
            try (Connection connection = backend.connect(urls.get(source))) {
                run(
                        connection,
                        "CREATE TABLE account (id INT PRIMARY KEY, balance INT NOT NULL CHECK (balance > -1000000))");
                run(connection, "CREATE TABLE rate (id INT PRIMARY KEY, n INT)", "INSERT INTO rate VALUES (1, 0)");
                StringJoiner rows = new StringJoiner(", ", "INSERT INTO account VALUES ", "");
                for (int id = source; id < ACCOUNTS; id += urls.size()) {
                    rows.add("(" + id + ", " + OPENING + ")");
                }
                run(connection, rows.toString());
            }
        }
        return new Bank(backend, urls);
    }

    /** The same databases, reached otherwise. */
    Bank through(UnaryOperator<String> url) {
        return new Bank(backend, urls.stream().map(url).toList());
    }

    String yaml(int poolSize, String more) {
        StringBuilder yaml = new StringBuilder("dataSources:\n");
        for (int i = 0; i < urls.size(); i++) {
            yaml.append("  ds_%d: {url: '%s', username: %s, password: %s, maxPoolSize: %d}\n"
                    .formatted(i, urls.get(i), backend.user(), backend.password(), poolSize));
        }
        return yaml + """
                rules:
                - !SHARDING
                  tables:
                    account:
                      actualDataNodes: ds_${0..2}.account
                      databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: by_id}}
                  shardingAlgorithms:
                    by_id: {type: INLINE, props: {algorithm-expression: 'ds_${id % 3}'}}
                - !BROADCAST
                  tables: [rate]
                """ + more;
    }

    /** For a new user, who may read and write the tables that exist, and nothing else. */
    String yamlForNewUser(String user, int poolSize) throws SQLException {
        try (Connection connection = direct(0)) {
            run(
                    connection,
                    backend == Backend.MARIADB
                            ? "CREATE USER " + user + "@'127.0.0.1' IDENTIFIED BY '" + backend.password() + "'"
                            : "CREATE USER " + user + " PASSWORD '" + backend.password() + "'");
        }
        grantRows(user);
        return yaml(poolSize, "").replace("username: " + backend.user(), "username: " + user);
    }

    void grantRows(String user) throws SQLException {
        for (int source = 0; source < urls.size(); source++) {
            try (Connection connection = direct(source)) {
                String grant = "GRANT SELECT, INSERT, UPDATE, DELETE ON ";
                if (backend == Backend.MARIADB) {
                    run(connection, grant + "* TO " + user + "@'127.0.0.1'");
                } else {
                    run(
                            connection,
                            "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
                            grant + "ALL TABLES IN SCHEMA public TO " + user);
                }
            }
        }
    }

    KerfDataSource kerf(int poolSize) throws SQLException {
        return kerf(poolSize, "");
    }

    KerfDataSource kerf(int poolSize, String more) throws SQLException {
        return Kerf.builder().yaml(yaml(poolSize, more)).build();
    }

    Connection direct(int source) throws SQLException {
        return backend.connect(urls.get(source));
    }

    void runEverywhere(String... statements) throws SQLException {
        for (int source = 0; source < urls.size(); source++) {
            try (Connection connection = direct(source)) {
                run(connection, statements);
            }
        }
    }

    int balance(int id) throws SQLException {
        try (Connection connection = direct(id % 3)) {
            return Integer.parseInt(value(connection, "SELECT balance FROM account WHERE id = " + id));
        }
    }

    /** A query's first column, from every source. */
    List<String> everywhere(String sql) throws SQLException {
        List<String> all = new ArrayList<>();
        for (int source = 0; source < urls.size(); source++) {
            try (Connection connection = direct(source)) {
                all.addAll(column(connection, sql, 1));
            }
        }
        return all;
    }

    void assertTotalHolds() throws SQLException {
        assertThat(everywhere("SELECT balance FROM account").stream()
                        .mapToInt(Integer::parseInt)
                        .sum())
                .isEqualTo(ACCOUNTS * OPENING);
    }

    String database(int source) {
        return urls.get(source).replaceFirst(".*/", "");
    }

    /** MariaDB lists those of the whole server. A bank's own name one of its databases, or its identity. */
    List<String> prepared() throws SQLException {
        if (backend == Backend.MARIADB) {
            List<String> own = new ArrayList<>();
            for (int source = 0; source < urls.size(); source++) {
                try (Connection connection = direct(source)) {
                    String database = database(source);
                    List<String> identities = column(connection, "SHOW TABLES LIKE 'kerf_identity'", 1)
                                    .isEmpty()
                            ? List.of()
                            : column(
                                    connection,
                                    "SELECT LEFT(SHA2(CONCAT(token, '//" + database
                                            + "'), 256), 16) FROM kerf_identity",
                                    1);
                    column(connection, "XA RECOVER", 4).stream()
                            .filter(name ->
                                    name.equals(database) || identities.stream().anyMatch(name::contains))
                            .forEach(own::add);
                }
            }
            return own;
        }
        return everywhere(
                backend == Backend.H2
                        ? "SELECT transaction_name FROM information_schema.in_doubt"
                        : "SELECT gid FROM pg_prepared_xacts WHERE database = current_database()");
    }

    List<String> decisions() throws SQLException {
        return everywhere("SELECT id FROM kerf_decision");
    }

    static void add(Connection connection, int id, int amount) throws SQLException {
        try (PreparedStatement update =
                connection.prepareStatement("UPDATE account SET balance = balance + ? WHERE id = ?")) {
            update.setInt(1, amount);
            update.setInt(2, id);
            assertThat(update.executeUpdate()).isOne();
        }
    }

    /** The limit only keeps a failing test from hanging: a busy machine must not fail a sound one. */
    static void await(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + Duration.ofSeconds(90).toNanos();
        while (!condition.call()) {
            assertThat(System.nanoTime() - deadline).as(what).isNegative();
            Thread.sleep(100);
        }
    }
}
