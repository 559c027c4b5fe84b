package io.kerf.it.families;

import static io.kerf.it.support.Queries.answer;
import static io.kerf.it.support.Queries.numbers;
import static io.kerf.it.support.Queries.texts;
import static io.kerf.it.support.Queries.update;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.run.Hints;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Writes in several steps, counters, scripts and views under shadow and read/write rules. The replicas do not replicate and
 * have no tables, so whatever reaches one fails or shows.
 */
class SeamsTest {
    private static final String SHADOW = "/* kerf: SHADOW=true */ ";

    /** Production is ds_0 and ds_1, the shadow ds_2 and ds_3, and the replicas ds_4 and ds_5. */
    private static final String RULES = """
            rules:
            - !SHARDING
              tables:
                t:
                  actualDataNodes: ds_${0..1}.t
                  databaseStrategy: {standard: {shardingColumn: user_id, shardingAlgorithmName: by_user}}
              shardingAlgorithms:
                by_user: {type: INLINE, props: {algorithm-expression: 'ds_${user_id % 2}'}}
            - !BROADCAST
              tables: [copies]
            - !SHADOW
              dataSources:
                first: {productionDataSourceName: ds_0, shadowDataSourceName: ds_2}
                second: {productionDataSourceName: ds_1, shadowDataSourceName: ds_3}
              tables:
                t: {shadowAlgorithmNames: [i, u, d, s, hinted]}
                copies: {shadowAlgorithmNames: [i, u, d, s, hinted]}
                whole: {shadowAlgorithmNames: [i, u, d, s, hinted]}
              shadowAlgorithms:
                i: {type: VALUE_MATCH, props: {operation: insert, column: k, value: 7}}
                u: {type: VALUE_MATCH, props: {operation: update, column: k, value: 7}}
                d: {type: VALUE_MATCH, props: {operation: delete, column: k, value: 7}}
                s: {type: VALUE_MATCH, props: {operation: select, column: k, value: 7}}
                hinted: {type: SQL_HINT}
            - !READWRITE_SPLITTING
              dataSourceGroups:
                ds_0: {writeDataSourceName: ds_0, readDataSourceNames: [ds_4], readYourWrites: false}
                g_1: {writeDataSourceName: ds_3, readDataSourceNames: [ds_5], readYourWrites: false}
            """;

    private static Twin start(Backend backend, String... tables) throws SQLException {
        Twin twin = Twin.start(backend, 6, RULES);
        for (String table : tables) {
            answer(twin.client(), table);
            answer(twin.client(), SHADOW + table);
        }
        return twin;
    }

    private static String id(Backend backend) {
        return backend == Backend.POSTGRESQL ? "id SERIAL PRIMARY KEY" : "id INT AUTO_INCREMENT PRIMARY KEY";
    }

    /** The ids on each of the four databases that hold rows. */
    private static String ids(Twin twin, String table) throws SQLException {
        List<List<Integer>> all = new ArrayList<>();
        for (int source = 0; source < 4; source++) {
            all.add(numbers(twin.source(source), "SELECT id FROM " + table + " ORDER BY id"));
        }
        return all.toString();
    }

    @ParameterizedTest
    @EnumSource
    void eachEntryOfABatchMovesItsOwnRowOnItsOwnSide(Backend backend) throws SQLException {
        try (Twin twin = start(backend, "CREATE TABLE t (" + id(backend) + ", user_id INT, k INT)");
                Statement batch = twin.client().createStatement()) {
            update(twin.client(), "INSERT INTO t VALUES (1, 0, 1), (2, 0, 7), (3, 1, 1), (4, 1, 7)");
            batch.addBatch("UPDATE t SET user_id = 1 WHERE id = 1 AND k = 1");
            batch.addBatch("UPDATE t SET user_id = 3 WHERE id = 2 AND k = 7");
            batch.addBatch("UPDATE t SET user_id = 2 WHERE id = 3 AND k = 1");
            batch.addBatch("UPDATE t SET user_id = 4 WHERE id = 4 AND k = 7");
            assertThat(batch.executeBatch()).containsExactly(1, 1, 1, 1);
            assertThat(ids(twin, "t")).isEqualTo("[[3], [1], [4], [2]]");
        }
    }

    @ParameterizedTest
    @EnumSource
    void countersCopiesAndChosenRowsStayOnTheirSidesPrimaries(Backend backend) throws SQLException {
        String id = id(backend);
        try (Twin twin = start(
                backend,
                "CREATE TABLE t (" + id + ", user_id INT, k INT)",
                "CREATE TABLE copies (" + id + ", k INT)")) {
            Connection client = twin.client();
            update(client, "INSERT INTO t (user_id, k) VALUES (0, 1), (1, 7), (1, 1), (0, 7), (1, 7)");
            assertThat(ids(twin, "t")).isEqualTo("[[1], [2], [2], [1, 3]]");
            update(client, "INSERT INTO t (user_id, k) SELECT user_id + 1, 7 FROM t WHERE k = 7 AND id = 3");
            update(client, "DELETE FROM t WHERE k = 7 AND id = (SELECT MIN(id) FROM t WHERE k = 7)");
            update(client, "UPDATE t SET user_id = user_id + 1 WHERE k = 1");
            assertThat(ids(twin, "t")).isEqualTo("[[2], [1], [2, 4], [3]]");

            update(client, "INSERT INTO copies (k) VALUES (1), (7)");
            update(client, "INSERT INTO copies (k) SELECT 7 FROM t WHERE k = 7");
            update(client, "DELETE FROM copies WHERE k = 7 AND id IN (SELECT id FROM t WHERE k = 7 AND id > 2)");
            assertThat(ids(twin, "copies")).isEqualTo("[[1], [1], [1, 2], [1, 2]]");

            answer(client, SHADOW + "TRUNCATE TABLE t" + (backend == Backend.MARIADB ? "" : " RESTART IDENTITY"));
            update(client, "INSERT INTO t (user_id, k) VALUES (0, 1), (0, 7)");
            assertThat(ids(twin, "t")).isEqualTo("[[2, 3], [1], [1], []]");
            if (backend != Backend.MARIADB) {
                answer(
                        client,
                        "UPDATE t SET user_id = 1 WHERE k = 7; DELETE FROM t WHERE id = 1; INSERT INTO t (user_id, k) VALUES (0, 7)");
                assertThat(ids(twin, "t")).isEqualTo("[[2, 3], [], [2], [1]]");
            }
            for (int replica : new int[] {4, 5}) {
                assertThat(texts(
                                twin.source(replica),
                                backend == Backend.POSTGRESQL
                                        ? "SELECT tablename FROM pg_tables WHERE tablename LIKE 'kerf%'"
                                        : "SHOW TABLES"))
                        .isEmpty();
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void eachEntryOfABatchHasItsOwnHints(Backend backend) throws SQLException {
        try (Twin twin = start(backend, "CREATE TABLE t (" + id(backend) + ", user_id INT, k INT)");
                Statement batch = twin.client().createStatement()) {
            batch.addBatch("INSERT INTO t (user_id) VALUES (0)");
            batch.addBatch(SHADOW + "INSERT INTO t (user_id) VALUES (0)");
            batch.addBatch("INSERT INTO t (user_id) VALUES (1)");
            batch.addBatch(SHADOW + "UPDATE t SET user_id = 1 WHERE id = 1");
            batch.addBatch("UPDATE t SET user_id = 0 WHERE id = 2");
            batch.addBatch("/* kerf: DATA_SOURCE_NAME=ds_2 */ INSERT INTO t VALUES (10, 0, 1)");
            batch.addBatch("INSERT INTO t VALUES (11, 1, 1)");
            batch.executeBatch();
            assertThat(ids(twin, "t")).isEqualTo("[[1, 2], [11], [10], [1]]");

            // The plan of the one must not serve the other, in either order.
            String sql = "SELECT id FROM t WHERE user_id = ? ORDER BY id";
            for (int round = 0; round < 2; round++) {
                assertThat(numbers(twin.client(), sql, 1)).containsExactly(11);
                try (Hints hints = Hints.open().dataSource("ds_3")) {
                    assertThat(numbers(twin.client(), sql, 1)).containsExactly(1);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void anUpsertCannotMarkARealRow(Backend backend) throws SQLException {
        String upsert = "INSERT INTO whole VALUES (?, ?) "
                + (backend == Backend.MARIADB ? "ON DUPLICATE KEY UPDATE" : "ON CONFLICT (id) DO UPDATE SET")
                + " k = ?";
        try (Twin twin = start(backend, "CREATE TABLE whole (id INT PRIMARY KEY, k INT)")) {
            update(twin.client(), upsert, 1, 1, 2);
            update(twin.client(), upsert, 2, 7, 7);
            assertThat(twin.assertRefused(upsert, 1, 1, 7)).contains("cannot be told");
            assertThat(numbers(twin.source(0), "SELECT k FROM whole")).containsExactly(1);
            assertThat(numbers(twin.source(2), "SELECT k FROM whole")).containsExactly(7);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aViewLetsNoTestTrafficIntoProduction(Backend backend) throws SQLException {
        try (Twin twin = start(
                backend,
                "CREATE TABLE whole (id INT PRIMARY KEY, k INT)",
                "CREATE VIEW v AS SELECT id, k FROM whole",
                "CREATE VIEW renamed AS SELECT id, k AS other FROM v",
                "CREATE VIEW listed (a, b) AS SELECT id, other FROM renamed")) {
            Connection client = twin.client();
            update(client, "INSERT INTO whole VALUES (1, 1), (2, 7)");
            for (String sql : List.of(
                    "SELECT id FROM v WHERE k = 7",
                    "SELECT id FROM renamed WHERE other = 7",
                    "SELECT a FROM listed WHERE b = 7",
                    "INSERT INTO v VALUES (3, 1), (4, 7)",
                    "UPDATE v SET k = 7",
                    "INSERT INTO renamed VALUES (5, 7)")) {
                assertThat(twin.assertRefused(sql)).as(sql).contains("cannot be told");
            }
            try (Hints hints = Hints.open().writeRouteOnly(true)) {
                assertThat(numbers(client, "SELECT id FROM v WHERE k = 1")).containsExactly(1);
                assertThat(numbers(client, "SELECT id FROM renamed")).containsExactly(1);
                assertThat(numbers(client, "SELECT a FROM listed WHERE a IN (1, 7) AND b = 1"))
                        .containsExactly(1);
                assertThat(numbers(client, SHADOW + "SELECT id FROM renamed")).containsExactly(2);
            }
            if (backend != Backend.H2) {
                update(client, "INSERT INTO v VALUES (6, 1)");
                update(client, SHADOW + "INSERT INTO v VALUES (8, 7)");
                assertThat(numbers(twin.source(0), "SELECT id FROM whole ORDER BY id"))
                        .containsExactly(1, 6);
                assertThat(numbers(twin.source(2), "SELECT id FROM whole ORDER BY id"))
                        .containsExactly(2, 8);
            }
        }
    }
}
