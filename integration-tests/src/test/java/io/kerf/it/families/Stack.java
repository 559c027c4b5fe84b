package io.kerf.it.families;

import static io.kerf.it.support.Conditions.await;
import static io.kerf.it.support.Queries.answer;
import static io.kerf.it.support.Queries.number;
import static io.kerf.it.support.Queries.numbers;
import static io.kerf.it.support.Queries.texts;
import static io.kerf.it.support.Queries.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.run.Hints;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.ReplicaSet;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Sharding, single tables, shadow, read/write splitting and discovery together, over four databases on three nodes. */
final class Stack {
    /** The groups go by each kind of name: their own, an alias and a member. */
    private static final String RULES = """
            sqlFederation: {maxInlineBytes: 0}
            rules:
            - !SHARDING
              tables:
                t_order:
                  actualDataNodes: ds_${0..1}.t_order_${0..1}
                  databaseStrategy: {standard: {shardingColumn: user_id, shardingAlgorithmName: by_user}}
                  tableStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: by_id}}
              shardingAlgorithms:
                by_user: {type: INLINE, props: {algorithm-expression: 'ds_${user_id % 2}'}}
                by_id: {type: INLINE, props: {algorithm-expression: 't_order_${id % 2}'}}
            - !BROADCAST
              tables: [t_kind]
            - !SINGLE
              defaultDataSource: ds_1
            - !SHADOW
              dataSources:
                first: {productionDataSourceName: ds_0, shadowDataSourceName: test_0}
                second: {productionDataSourceName: p1_0, shadowDataSourceName: s1_0}
              tables:
                t_order: {dataSourceNames: [first, second], shadowAlgorithmNames: [inserted, selected, updated]}
              defaultShadowAlgorithmName: hinted
              shadowAlgorithms:
                inserted: {type: VALUE_MATCH, props: {operation: insert, column: test, value: 1}}
                selected: {type: VALUE_MATCH, props: {operation: select, column: test, value: 1}}
                updated: {type: VALUE_MATCH, props: {operation: update, column: test, value: 1}}
                hinted: {type: SQL_HINT}
            - !READWRITE_SPLITTING
              dataSourceGroups:
                ds_${0..1}: {dynamicStrategy: {autoAwareDataSourceName: 'found_${0..1}'}, transactionalReadQueryStrategy: DYNAMIC}
                test_${0..1}: {writeDataSourceName: 's${0..1}_0', readDataSourceNames: ['s${0..1}_1', 's${0..1}_2']}
            - !DB_DISCOVERY
              dataSources:
                found_0: {dataSourceNames: [p0_0, p0_1, p0_2], discoveryHeartbeatName: beat, discoveryTypeName: probe}
                found_1: {dataSourceNames: [p1_0, p1_1, p1_2], discoveryHeartbeatName: beat, discoveryTypeName: probe}
              discoveryHeartbeats: {beat: {props: {keep-alive-cron: '0/1 * * * * ?'}}}
              discoveryTypes: {probe: {type: TYPE}}
            """;

    private final ReplicaSet set;
    private final Map<String, String> databases = new LinkedHashMap<>();
    private final String yaml;

    Stack(ReplicaSet set, String type) throws SQLException {
        this.set = set;
        StringBuilder text = new StringBuilder("dataSources:\n");
        for (String name : List.of("s0", "s1", "p0", "p1")) {
            databases.put(name, set.createDatabase());
            text.append(set.sources(name, databases.get(name)));
        }
        yaml = text + RULES.replace("TYPE", type);
    }

    void verify() throws SQLException {
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                Connection client = kerf.getConnection()) {
            for (String hint : List.of("", "/* kerf: SHADOW=true */ ")) {
                answer(
                        client,
                        hint
                                + "CREATE TABLE t_order (id INT, user_id INT, test INT, made TIMESTAMP(6) NULL, PRIMARY KEY (id, user_id))");
                answer(client, hint + "CREATE TABLE t_kind (id INT PRIMARY KEY)");
                answer(client, hint + "CREATE TABLE t_note (id INT)");
            }
            write(client);
            set.awaitReplay();
            for (int node = 0; node < 3; node++) {
                assertRows(node, "t_order_0", List.of(2), List.of(4), List.of(6), List.of());
                assertRows(node, "t_order_1", List.of(1), List.of(3), List.of(), List.of(5, 7));
                assertRows(node, "t_kind", List.of(1), List.of(1), List.of(2), List.of(2));
                assertThat(ids(node, "p1", "t_note")).containsExactly(1);
                assertThat(ids(node, "s1", "t_note")).containsExactly(2);
            }
            read(client);
            writeInSteps(kerf);
            await("a clean check", () -> kerf.check().isEmpty());
        }
    }

    private void write(Connection client) throws SQLException {
        assertThat(update(
                        client,
                        "INSERT INTO t_order (id, user_id, test) VALUES (1, 0, 0), (5, 1, 1), (2, 0, 0), (6, 0, ?), (3, 1, ?)",
                        1,
                        0))
                .isEqualTo(5);
        client.setAutoCommit(false);
        update(client, "INSERT INTO t_order (id, user_id, test) VALUES (4, 1, 0)");
        update(client, "INSERT INTO t_order (id, user_id, test) VALUES (7, 1, 1)");
        client.setAutoCommit(true);
        assertThat(update(client, "UPDATE t_order SET made = CURRENT_TIMESTAMP WHERE test = 1"))
                .isEqualTo(3);
        update(client, "INSERT INTO t_kind VALUES (1)");
        update(client, "INSERT INTO t_note VALUES (1)");
        try (Hints hints = Hints.open().shadow(true)) {
            update(client, "INSERT INTO t_kind VALUES (2)");
            update(client, "INSERT INTO t_note VALUES (2)");
        }
        assertThatThrownBy(() -> update(client, "UPDATE t_order SET made = NULL WHERE test IN (0, 1)"))
                .hasMessageContaining("cannot be told");
    }

    private void read(Connection client) throws SQLException {
        assertThat(numbers(client, "SELECT id FROM t_order ORDER BY id")).containsExactly(1, 2, 3, 4);
        assertThat(numbers(client, "SELECT id FROM t_order WHERE test = 1 AND made IS NOT NULL ORDER BY id"))
                .containsExactly(5, 6, 7);
        try (Hints hints = Hints.open().shadow(true)) {
            assertThat(texts(
                            client,
                            "SELECT table_name FROM information_schema.tables WHERE table_name LIKE 't\\_order%'"))
                    .containsExactly("t_order");
        }
        answer(client, "CREATE VIEW v_order AS SELECT id, test FROM t_order");
        assertThat(numbers(client, "SELECT id FROM v_order WHERE test = 1 ORDER BY id"))
                .containsExactly(5, 6, 7);
        // The rows say which database has answered, and the node says which of its copies.
        for (int[] order : new int[][] {{1, 0, 0}, {3, 1, 0}, {6, 0, 1}, {5, 1, 1}}) {
            String sql = "SELECT " + set.nodeNumber() + " FROM t_order WHERE id = ? AND user_id = ? AND test = ?";
            await("a replica for order " + order[0], () -> number(client, sql, order[0], order[1], order[2]) > 0);
            assertThat(number(client, sql + " FOR UPDATE", order[0], order[1], order[2]))
                    .isZero();
        }
        // Rows from several sources have to meet: on MariaDB in temporary tables, which only the primary takes.
        String join = "SELECT o.id FROM t_order o JOIN t_note n ON o.id > n.id WHERE o.test = ? ORDER BY o.id";
        assertThat(numbers(client, join, 0)).containsExactly(2, 3, 4);
        assertThat(numbers(client, join, 1)).containsExactly(5, 6, 7);
        assertThat(texts(client, "PREVIEW " + join, 1)).allMatch(source -> source.matches("s[01]_[12]"));
        client.setReadOnly(true);
        client.setAutoCommit(false);
        assertThat(numbers(client, join, 1)).containsExactly(5, 6, 7);
        client.setAutoCommit(true);
    }

    /** Kerf reads rows for these writes: on their side, and not from a replica, though their client has written nothing. */
    private void writeInSteps(KerfDataSource kerf) throws SQLException {
        set.pause(1);
        set.pause(2);
        try (Connection direct = set.connect(0, databases.get("p0"));
                KerfDataSource second = Kerf.builder().yaml(yaml).build();
                Connection stranger = second.getConnection();
                Connection client = kerf.getConnection()) {
            update(direct, "INSERT INTO t_order_0 (id, user_id, test) VALUES (8, 0, 0)");
            assertThat(
                            update(
                                    stranger,
                                    "INSERT INTO t_order (id, user_id, test) SELECT id + 10, user_id + 1, 0 FROM t_order WHERE id IN (1, 8)"))
                    .isEqualTo(2);
            assertThat(
                            update(
                                    client,
                                    "INSERT INTO t_order (id, user_id, test) SELECT id + 20, user_id + 1, 1 FROM t_order WHERE test = 1 AND id > 5"))
                    .isEqualTo(2);
            // Its new source is first needed within a step, whose parameters are not the statement's.
            assertThat(update(
                            client,
                            "UPDATE t_order SET user_id = ? WHERE user_id = ? AND id = ? AND test = ?",
                            0,
                            1,
                            5,
                            1))
                    .isOne();
            assertThat(update(
                            client,
                            "INSERT INTO t_order (id, user_id, test) SELECT id + 32, user_id + 1, ? FROM t_order WHERE user_id = ? AND id = ?",
                            0,
                            0,
                            8))
                    .isOne();
            assertThat(update(
                            client, "/* kerf: shadow=true */ INSERT INTO t_kind SELECT id FROM t_order WHERE id > 20"))
                    .isEqualTo(2);
        } finally {
            set.resume(1);
            set.resume(2);
        }
        assertRows(0, "t_order_0", List.of(2, 8), List.of(4, 18, 40), List.of(6), List.of(26));
        assertRows(0, "t_order_1", List.of(1), List.of(3, 11), List.of(5, 27), List.of(7));
        assertRows(0, "t_kind", List.of(1), List.of(1), List.of(2, 26, 27), List.of(2, 26, 27));
    }

    @SafeVarargs
    private void assertRows(int node, String table, List<Integer>... wanted) throws SQLException {
        List<String> names = List.of("p0", "p1", "s0", "s1");
        for (int i = 0; i < names.size(); i++) {
            assertThat(ids(node, names.get(i), table))
                    .as("%s.%s on node %d", names.get(i), table, node)
                    .isEqualTo(wanted[i]);
        }
    }

    private List<Integer> ids(int node, String database, String table) throws SQLException {
        try (Connection direct = set.connect(node, databases.get(database))) {
            return numbers(direct, "SELECT id FROM " + table + " ORDER BY id");
        }
    }
}
