package io.kerf.it.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Shop;
import io.kerf.it.support.Twin;
import java.io.IOException;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.postgresql.PGConnection;

/** The time is one value for all shards of a statement, and on PostgreSQL and H2 of a transaction. */
class ClockTest {
    private static final String RULES = """
            rules:
            - !BROADCAST {tables: [copied]}
            - !SINGLE {tables: ['*.*'], defaultDataSource: ds_0}
            - !SHARDING
              autoTables:
                t: {actualDataSources: 'ds_0, ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}}
              shardingAlgorithms: {four: {type: MOD, props: {sharding-count: 4}}}
            """;
    private static final String NOW = "CURRENT_TIMESTAMP(6)";

    @ParameterizedTest
    @EnumSource
    void inAQuery(Backend backend) throws SQLException {
        Twin twin = Shop.shared(backend);
        Answer.Table times = (Answer.Table)
                Answer.of(twin.client(), "SELECT LOCALTIMESTAMP(6) AS moment FROM t_order WHERE qty > ?", 0);
        assertThat(times.rows().stream().distinct()).hasSize(1);
        twin.assertSame(
                "SELECT order_id FROM t_order WHERE created_at < CURRENT_TIMESTAMP AND created_at < CURRENT_DATE");
    }

    @ParameterizedTest
    @EnumSource
    void keepsItsLabel(Backend backend) throws SQLException {
        Twin twin = Shop.shared(backend);
        twin.assertSame("SELECT now(), CURRENT_DATE, CAST(now() AS DATE), qty FROM t_order WHERE qty < 0");
    }

    @ParameterizedTest
    @EnumSource
    void inTheCopiesOfABroadcastTableAndInAnUpdate(Backend backend) throws SQLException {
        try (Twin twin = Shop.fresh(backend)) {
            twin.execute(
                    "ALTER TABLE t_product ADD COLUMN seen TIMESTAMP(6) NULL",
                    "ALTER TABLE t_order ADD COLUMN seen TIMESTAMP(6) NULL",
                    "UPDATE t_product SET seen = LOCALTIMESTAMP(6)",
                    "UPDATE t_order SET seen = LOCALTIMESTAMP(6)");
            assertThat(Answer.of(twin.source(0), "SELECT DISTINCT seen FROM t_product"))
                    .isEqualTo(Answer.of(twin.source(1), "SELECT DISTINCT seen FROM t_product"));
            assertThat(((Answer.Table) Answer.of(twin.client(), "SELECT DISTINCT seen FROM t_order")).rows())
                    .hasSize(1);
        }
    }

    private static Twin stamped(Backend backend) throws SQLException {
        Twin twin = Twin.start(backend, 2, RULES);
        String type = backend == Backend.MARIADB ? "DATETIME(6)" : "TIMESTAMP(6) WITH TIME ZONE";
        String touched = backend == Backend.MARIADB ? " ON UPDATE " + NOW : "";
        for (String table : List.of("t", "copied", "lone")) {
            twin.execute(
                    "CREATE TABLE %1$s (id INT PRIMARY KEY, given %2$s, n INT DEFAULT 7, made %2$s DEFAULT %3$s%4$s)"
                            .formatted(table, type, NOW, touched));
        }
        return twin;
    }

    /** Asserts that the tables have so many rows, and one time in all their columns. */
    private static void assertOneTime(Connection client, int rows, String... tables) throws SQLException {
        List<Object> times = new ArrayList<>();
        for (String table : tables) {
            Queries.rows(client, "SELECT given, made FROM " + table).forEach(times::addAll);
        }
        assertThat(times).hasSize(2 * rows).doesNotContainNull().containsOnly(times.get(0));
    }

    private static void batch(Connection client, int... ids) throws SQLException {
        try (PreparedStatement insert = client.prepareStatement("INSERT INTO t (id, given) VALUES (?, " + NOW + ")")) {
            for (int id : ids) {
                insert.setInt(1, id);
                insert.addBatch();
            }
            assertThat(insert.executeBatch()).containsOnly(1);
        }
    }

    /** Begins on ds_1, so that the single table is not on the source of the clock. */
    private static void inOneTransaction(Connection client, Backend backend) throws SQLException {
        client.setAutoCommit(false);
        Savepoint empty = client.setSavepoint();
        Queries.update(client, "INSERT INTO t (id, given) VALUES (?, " + NOW + ")", 1);
        List<List<Object>> first = Queries.rows(client, "SELECT made FROM t WHERE id = 1");
        client.rollback(empty);
        batch(client, 1, 2, 3, 4);
        Queries.run(
                client,
                "INSERT INTO t VALUES (6, NOW, 1, DEFAULT)".replace("NOW", NOW),
                "INSERT INTO t (id, given) VALUES (7, NOW), (8, NOW)".replace("NOW", NOW),
                "INSERT INTO t (id, given) SELECT id + 10, given FROM t WHERE id < 3",
                "INSERT INTO copied (id, given) VALUES (1, NOW)".replace("NOW", NOW),
                "INSERT INTO lone (id, given) VALUES (1, " + NOW + ")",
                "INSERT INTO lone (id, given) SELECT 2, made FROM lone UNION ALL SELECT 3, " + NOW,
                "UPDATE t SET made = DEFAULT WHERE id = 2",
                "UPDATE t SET id = 14, made = DEFAULT WHERE id = 11",
                "UPDATE t SET given = " + NOW);
        assertOneTime(client, 13, "t", "copied", "lone");
        if (backend == Backend.POSTGRESQL) {
            // H2 reads its clock anew after a rollback to a savepoint.
            assertThat(Queries.rows(client, "SELECT DISTINCT made FROM t")).isEqualTo(first);
            Queries.run(
                    client,
                    "INSERT INTO t VALUES (20, now())",
                    "UPDATE t SET (n, made) = (2, DEFAULT) WHERE id = 4",
                    "CREATE TABLE bare (id SERIAL, given TIMESTAMPTZ DEFAULT now() + INTERVAL '0 s', made TIMESTAMPTZ DEFAULT now())",
                    "INSERT INTO bare DEFAULT VALUES",
                    "INSERT INTO t (id) VALUES (2) ON CONFLICT (id) DO UPDATE SET given = EXCLUDED.made, made = DEFAULT",
                    "WITH put AS (INSERT INTO lone (id, given) VALUES (4, now()) RETURNING id) SELECT * FROM put");
            assertOneTime(client, 16, "t", "copied", "lone", "bare");
            assertThat(Queries.numbers(
                            client, "SELECT id FROM t, now(), now() x WHERE id = 2 AND made = now AND made = x"))
                    .containsExactly(2);
        }
        for (String zone : List.of("Pacific/Kiritimati", "Pacific/Pago_Pago")) {
            Queries.run(client, "SET TIME ZONE '" + zone + "'");
            String kin = "SELECT now(), CURRENT_TIMESTAMP, CURRENT_TIMESTAMP(2), LOCALTIMESTAMP, CURRENT_DATE,"
                    + " LOCALTIME, LOCALTIME(3), CAST(CURRENT_TIME(4) AS VARCHAR) AS zoned FROM t"
                    + " WHERE made = CURRENT_TIMESTAMP AND id = ?";
            Answer.Table own = (Answer.Table) Queries.answer(client, kin, 1);
            assertThat(own.rows()).hasSize(1);
            assertThat(Queries.answer(client, kin, 2)).isEqualTo(own);
        }
        assertThat(Queries.rows(
                        client,
                        "SELECT made - CURRENT_TIMESTAMP FROM t WHERE id = ? GROUP BY made - CURRENT_TIMESTAMP",
                        2))
                .hasSize(1);
        client.commit();
        assertThat(Queries.numbers(client, "SELECT id FROM t WHERE id = 1 AND made < " + NOW))
                .containsExactly(1);
        assertThat(Queries.numbers(client, "SELECT id FROM t WHERE id = 2 AND made < " + NOW))
                .containsExactly(2);
        client.rollback();
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "H2"})
    void inATransaction(Backend backend) throws SQLException {
        try (Twin twin = stamped(backend)) {
            inOneTransaction(twin.oracle(), backend);
            inOneTransaction(twin.client(), backend);
        }
    }

    @Test
    void throughTheProxy() throws SQLException, IOException {
        try (Twin twin = stamped(Backend.POSTGRESQL);
                RunningProxy proxy = RunningProxy.of(twin);
                Connection client = proxy.connect("app")) {
            inOneTransaction(client, Backend.POSTGRESQL);
            client.setAutoCommit(true);
            Queries.run(client, "DELETE FROM t");
            client.unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("COPY t (id) FROM STDIN", new StringReader("1\n2\n3\n4\n"));
            assertThat(Queries.number(client, "SELECT count(DISTINCT made) FROM t"))
                    .isOne();
            Queries.run(client, "DELETE FROM t");
            batch(client, 1, 2, 3, 4);
            assertOneTime(client, 4, "t");
        }
    }

    @ParameterizedTest
    @EnumSource
    void inTheDefaultsOfAnAutoCommittedStatement(Backend backend) throws SQLException {
        try (Twin twin = stamped(backend)) {
            for (Connection client : List.of(twin.oracle(), twin.client())) {
                Queries.update(client, "INSERT INTO t (id, given) VALUES (?, NOW), (2, NOW)".replace("NOW", NOW), 1);
                assertOneTime(client, 2, "t");
                Queries.run(client, "UPDATE t SET made = DEFAULT, given = " + NOW);
                assertOneTime(client, 2, "t");
                Queries.run(
                        client,
                        "DELETE FROM t",
                        "INSERT INTO t (id, given) SELECT 1, NOW UNION SELECT 2, NOW".replace("NOW", NOW));
                assertOneTime(client, 2, "t");
                Queries.run(client, "INSERT INTO copied (id, given) VALUES (1, " + NOW + ")");
                assertOneTime(client, 1, "copied");
                if (backend == Backend.POSTGRESQL) {
                    Queries.run(client, "DELETE FROM t");
                    batch(client, 1, 2, 3, 4);
                    assertOneTime(client, 4, "t");
                }
                for (int i = 0; backend == Backend.MARIADB && i < 10; i++) {
                    Queries.update(client, "UPDATE t SET n = n + ?, given = NOW(6)", 1);
                    assertOneTime(client, 2, "t");
                    Queries.run(client, "UPDATE t SET given = NOW(6) ORDER BY id LIMIT 5");
                    assertOneTime(client, 2, "t");
                    Queries.run(client, "INSERT INTO t (id) VALUES (1), (2) ON DUPLICATE KEY UPDATE given = NOW(6)");
                    assertOneTime(client, 2, "t");
                    Queries.run(client, "UPDATE copied SET given = NOW(6)");
                    assertOneTime(client, 1, "copied");
                }
            }
        }
    }

    @Test
    void theTimeOfAStatementMovesOn() throws SQLException {
        try (Connection client = Shop.shared(Backend.POSTGRESQL).connect()) {
            client.setAutoCommit(false);
            String sql = "SELECT DISTINCT now(), statement_timestamp() FROM t_order";
            List<List<Object>> first = Queries.rows(client, sql);
            List<List<Object>> second = Queries.rows(client, sql);
            assertThat(second).hasSize(1);
            assertThat(second.get(0).get(0)).isEqualTo(first.get(0).get(0));
            assertThat(second.get(0).get(1)).isNotEqualTo(first.get(0).get(1));
        }
    }
}
