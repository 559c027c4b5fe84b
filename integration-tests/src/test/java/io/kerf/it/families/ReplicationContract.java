package io.kerf.it.families;

import static io.kerf.it.support.Conditions.await;
import static io.kerf.it.support.Queries.answer;
import static io.kerf.it.support.Queries.number;
import static io.kerf.it.support.Queries.numbers;
import static io.kerf.it.support.Queries.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.KerfPlugin;
import io.kerf.api.run.Hints;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.ReplicaSet;
import io.kerf.plugin.discovery.DiscoveryPlugin;
import io.kerf.plugin.readwrite.ReadWritePlugin;
import io.kerf.plugin.single.SinglePlugin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** What holds on three servers under real replication. Each test leaves node 0 the primary, but for the last. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class ReplicationContract {
    private static final String SPLIT = """
            - !READWRITE_SPLITTING
              dataSourceGroups:
                db: {writeDataSourceName: n_0, readDataSourceNames: [n_1, n_2]}
            """;
    private static final String DISCOVERY = """
            - !DB_DISCOVERY
              dataSources:
                found: {dataSourceNames: 'n_${0..2}', discoveryHeartbeatName: often, discoveryTypeName: probe}
              discoveryHeartbeats: {often: {props: {interval-milliseconds: 100}}}
              discoveryTypes: {probe: {type: TYPE, props: {delay-milliseconds-threshold: 0}}}
            """;
    private static final String DYNAMIC = """
            - !READWRITE_SPLITTING
              dataSources:
                db: {dynamicStrategy: {autoAwareDataSourceName: found}}
            """;

    private final Backend backend;
    private ReplicaSet set;
    private String database;
    private String where;

    ReplicationContract(Backend backend) {
        this.backend = backend;
    }

    @BeforeAll
    void startServers() throws SQLException {
        set = new ReplicaSet(backend);
        database = set.createDatabase();
        where = "SELECT " + set.nodeNumber() + " FROM one";
        try (KerfDataSource kerf = start(SPLIT);
                Connection client = kerf.getConnection()) {
            answer(client, "CREATE TABLE one (n INT)");
            answer(client, "INSERT INTO one VALUES (0)");
            answer(client, "CREATE TABLE log (id INT PRIMARY KEY, node INT)");
            answer(client, "CREATE SEQUENCE counter");
        }
        set.awaitReplay();
    }

    @AfterAll
    void stopServers() {
        if (set != null) {
            set.close();
        }
    }

    private String type() {
        return backend == Backend.POSTGRESQL ? "PostgreSQL.NORMAL_REPLICATION" : "MySQL.NORMAL_REPLICATION";
    }

    /** With only the plugins that the rules need, and single. */
    private KerfDataSource start(String rules) throws SQLException {
        List<KerfPlugin> plugins = new ArrayList<>(List.of(new SinglePlugin()));
        if (rules.contains("!READWRITE")) {
            plugins.add(new ReadWritePlugin());
        }
        if (rules.contains("!DB_DISCOVERY")) {
            plugins.add(new DiscoveryPlugin());
        }
        return Kerf.builder()
                .yaml("dataSources:\n" + set.sources("n", database) + "rules:\n" + rules.replace("TYPE", type()))
                .plugins(plugins)
                .build();
    }

    /** The nodes that answer a few reads. */
    private Set<Integer> readers(Connection client) throws SQLException {
        Set<Integer> nodes = new TreeSet<>();
        for (int i = 0; i < 6; i++) {
            nodes.add(number(client, where));
        }
        return nodes;
    }

    private void awaitReaders(Connection client, Integer... nodes) {
        await("reads on " + List.of(nodes), () -> readers(client).equals(Set.of(nodes)));
    }

    @Test
    @Order(1)
    void onlyPlainReadsGoToReplicas() throws SQLException {
        boolean postgres = backend == Backend.POSTGRESQL;
        try (KerfDataSource kerf = start(SPLIT);
                Connection client = kerf.getConnection()) {
            assertThat(kerf.check()).isEmpty();
            assertThat(readers(client)).containsExactly(1, 2);
            List<String> ofPrimary = new ArrayList<>(List.of(
                    where + " FOR UPDATE",
                    "/* kerf: WRITE_ROUTE_ONLY=true */ " + where,
                    "/* ShardingSphere hint: writeRouteOnly=true */ " + where));
            ofPrimary.addAll(
                    postgres
                            ? List.of(
                                    where + " FOR SHARE",
                                    where + " FOR KEY SHARE",
                                    where + " FOR NO KEY UPDATE SKIP LOCKED",
                                    where + " WHERE n IN (SELECT n FROM one FOR UPDATE)",
                                    where + " WHERE txid_current() > 0",
                                    where + ", counter",
                                    where + " WHERE nextval('counter') > 0",
                                    "WITH gone AS (DELETE FROM log WHERE id < 0 RETURNING id) " + where)
                            : List.of(
                                    where + " LOCK IN SHARE MODE",
                                    where + " WHERE LAST_INSERT_ID() = 0",
                                    where + ", counter",
                                    where + " WHERE IS_FREE_LOCK('x')",
                                    where + " WHERE nextval(counter) > 0",
                                    where + " WHERE (NEXT VALUE FOR counter) > 0"));
            for (String sql : ofPrimary) {
                // Not for having written, but for what it is.
                awaitReaders(client, 1, 2);
                assertThat(number(client, sql)).as(sql).isZero();
            }
            awaitReaders(client, 1, 2);
            try (Hints hints = Hints.open().writeRouteOnly(true)) {
                assertThat(readers(client)).containsExactly(0);
            }
            answer(client, postgres ? "SET TIME ZONE 'Asia/Tokyo'" : "SET @carried = 'Asia/Tokyo'");
            assertThat(number(
                            client,
                            where + " WHERE " + (postgres ? "current_setting('TimeZone')" : "@carried")
                                    + " = 'Asia/Tokyo'"))
                    .isPositive();

            answer(client, "CREATE TEMPORARY TABLE scratch (n INT)");
            assertThat(number(client, "SELECT COUNT(*) FROM scratch")).isZero();
            assertThat(readers(client)).containsExactly(0);
        }
    }

    @Test
    @Order(1)
    void transactionsReadWhereTheirKindAndStrategySay() throws SQLException {
        Map<String, Integer> spread = Map.of("PRIMARY", 0, "FIXED", 1, "DYNAMIC", 2);
        for (String strategy : spread.keySet()) {
            try (KerfDataSource kerf =
                            start(SPLIT.replace("]}", "], transactionalReadQueryStrategy: " + strategy + "}"));
                    Connection client = kerf.getConnection()) {
                client.setAutoCommit(false);
                assertThat(readers(client).stream().filter(node -> node > 0))
                        .as(strategy)
                        .hasSize(spread.get(strategy));
                update(client, "INSERT INTO log VALUES (-5, 0)");
                assertThat(readers(client)).containsExactly(0);
                assertThat(number(client, "SELECT COUNT(*) FROM log WHERE id = -5"))
                        .isOne();
                client.rollback();

                client.setReadOnly(true);
                assertThat(readers(client)).hasSize(1).doesNotContain(0);
                client.commit();
                client.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
                assertThat(readers(client)).containsExactly(0);
                client.commit();
            }
        }
    }

    @Test
    @Order(1)
    void aClientReadsItsOwnWritesPastAPausedReplica() throws SQLException {
        try (KerfDataSource kerf = start(SPLIT);
                Connection client = kerf.getConnection()) {
            set.pause(1);
            try {
                for (int n = 1; n <= 30; n++) {
                    // As a framework would: a connection for each call, and every other time a transaction.
                    try (Connection writer = kerf.getConnection()) {
                        writer.setAutoCommit(n % 2 == 0);
                        update(writer, "UPDATE one SET n = ?", n);
                        writer.setAutoCommit(true);
                    }
                    assertThat(number(client, "SELECT n FROM one")).isEqualTo(n);
                }
                awaitReaders(client, 2);
                set.pause(2);
                update(client, "/* kerf: DATA_SOURCE_NAME=n_0 */ UPDATE one SET n = 31");
                kerf.reload();
                assertThat(readers(client)).containsExactly(0);
                // The connection remembers it on any thread. A stranger is served by the replicas, which are truly
                // behind.
                assertThat(onAnotherThread(client, "SELECT n FROM one")).isEqualTo(31);
                try (Connection stranger = kerf.getConnection()) {
                    assertThat(onAnotherThread(stranger, "SELECT n FROM one")).isLessThan(31);
                }
            } finally {
                set.resume(1);
                set.resume(2);
            }
            awaitReaders(client, 1, 2);
            assertThat(number(client, "SELECT n FROM one")).isEqualTo(31);
        }
    }

    private static int onAnotherThread(Connection connection, String sql) {
        return CompletableFuture.supplyAsync(
                        () -> {
                            try {
                                return number(connection, sql);
                            } catch (SQLException e) {
                                throw new CompletionException(e);
                            }
                        },
                        task -> new Thread(task).start())
                .join();
    }

    @Test
    @Order(1)
    void noReadFailsWhileReplicasAreKilledAndComeBack() throws Exception {
        Load.Step plain = connection -> number(connection, where);
        Load.Step prepared = connection -> number(connection, where + " WHERE n >= ?", 0);
        Load.Step readOnlyTransaction = connection -> {
            connection.setReadOnly(true);
            connection.setAutoCommit(false);
            number(connection, where);
            connection.commit();
        };
        try (KerfDataSource kerf = start(SPLIT);
                Connection client = kerf.getConnection();
                Load load = new Load(kerf, plain, prepared, readOnlyTransaction)) {
            load.awaitSteps(100);
            try {
                set.node(1).kill();
                load.awaitSteps(100);
                assertThat(readers(client)).containsExactly(2);
                set.node(2).kill();
                load.awaitSteps(100);
                assertThat(readers(client)).containsExactly(0);
            } finally {
                set.node(1).start();
                set.node(2).start();
            }
            await("node 1", () -> number(client, where) == 1);
            await("node 2", () -> number(client, where) == 2);
            load.awaitSteps(100);
        }
    }

    @Test
    @Order(1)
    void aStreamWhoseReplicaDiesBeforeItsFirstRowRunsElsewhere() throws Exception {
        boolean postgres = backend == Backend.POSTGRESQL;
        String pause = "CASE WHEN " + set.nodeNumber() + " = 1 THEN ? ELSE 0 END";
        String sql = "SELECT " + set.nodeNumber()
                + (postgres
                        ? ", pg_sleep(" + pause + ")::text FROM one, generate_series(1, 3000)"
                        : ", SLEEP(" + pause + ") FROM one, seq_1_to_3000");
        String asleep = postgres
                ? "SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
                : "SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User sleep' AND time > 0";
        String yaml = "databaseName: shop\ndataSources:\n"
                + set.sources("n", database).replace("jdbc:mariadb", "jdbc:mysql") + "rules:\n" + SPLIT;
        try (RunningProxy proxy = RunningProxy.start(yaml + RunningProxy.USERS);
                Connection client = proxy.connect("root");
                Connection replica = set.connect(1, database)) {
            // From now on the plan streams at once. The replicas take turns.
            await(
                    "node 2's turn",
                    () -> Answer.of(client, sql, 0) instanceof Answer.Table table
                            && table.rows().get(0).get(0).toString().equals("2"));
            CompletableFuture<Answer> read = CompletableFuture.supplyAsync(() -> Answer.of(client, sql, 600));
            await("the read to reach node 1", () -> number(replica, asleep) == 1);
            try {
                set.node(1).kill();
                assertThat(read.join()).isInstanceOfSatisfying(Answer.Table.class, table -> assertThat(table.rows())
                        .hasSize(3000));
            } finally {
                set.node(1).start();
            }
        }
    }

    @Test
    @Order(1)
    void aReplicaThatLagsDropsOutAndReturns() throws SQLException {
        String rules = DISCOVERY.replace("threshold: 0", "threshold: 1000")
                + DYNAMIC.replace("found}}", "found}, readYourWrites: false}");
        try (KerfDataSource kerf = start(rules);
                Connection client = kerf.getConnection()) {
            awaitReaders(client, 1, 2);
            set.delay(2, true);
            try {
                await(
                        "node 2 to drop out",
                        () -> update(client, "UPDATE one SET n = n + 1") == 1
                                && kerf.check().toString().contains("n_2 is a replica that lags too far")
                                && readers(client).equals(Set.of(1)));
            } finally {
                set.delay(2, false);
            }
            awaitReaders(client, 1, 2);
        }
    }

    @Test
    @Order(2)
    void writesFollowAPromotionAndASwitchBack() throws Exception {
        AtomicInteger ids = new AtomicInteger();
        Set<Integer> acknowledged = ConcurrentHashMap.newKeySet();
        String insert = "INSERT INTO log VALUES (?, " + set.nodeNumber() + ")";
        Load.Step write = connection -> {
            int id = ids.incrementAndGet();
            if (Answer.of(connection, insert, id) instanceof Answer.Count) {
                acknowledged.add(id);
            }
        };
        try (KerfDataSource kerf = start(DISCOVERY + DYNAMIC);
                Connection client = kerf.getConnection();
                Connection open = kerf.getConnection()) {
            try (Load load = new Load(kerf, write, write)) {
                await("the first writes", () -> acknowledged.size() > 20);
                open.setAutoCommit(false);
                assertThat(number(open, where)).isZero();
                for (int next : new int[] {1, 0}) {
                    set.demote();
                    await(
                            "the refusal",
                            () -> Answer.of(client, insert, -1) instanceof Answer.Failure failure
                                    && failure.error().getMessage().contains("found has no writable member"));
                    try (Connection reader = kerf.getConnection()) {
                        assertThat(onAnotherThread(reader, where + " AS never_planned_" + next))
                                .isNotEqualTo(1 - next);
                    }
                    int lastOfOld = ids.get();
                    set.promote(next);
                    await(
                            "writes on the new primary",
                            () -> acknowledged.stream()
                                            .filter(id -> id > lastOfOld)
                                            .count()
                                    > 20);
                    try (Connection primary = set.connect(next, database)) {
                        Set<Integer> sofar = Set.copyOf(acknowledged);
                        assertThat(new HashSet<>(numbers(primary, "SELECT id FROM log")))
                                .containsAll(sofar);
                        assertThat(numbers(primary, "SELECT DISTINCT node FROM log WHERE id > " + lastOfOld))
                                .containsExactly(next);
                    }
                    if (next == 1) {
                        assertThatThrownBy(() -> update(open, insert, -2))
                                .hasMessageContaining("has changed from n_0 to n_1");
                        open.rollback();
                    }
                    awaitReaders(client, 1 - next, 2);
                    // The rule lists node 0 first, which must not make it the primary again.
                    kerf.reload();
                    assertThat(number(client, where + " FOR UPDATE")).isEqualTo(next);
                    awaitReaders(client, 1 - next, 2);
                }
            }
            set.awaitReplay();
            for (int node = 0; node < 3; node++) {
                try (Connection direct = set.connect(node, database)) {
                    assertThat(new HashSet<>(numbers(direct, "SELECT id FROM log")))
                            .containsAll(acknowledged)
                            .doesNotContain(-1, -2);
                }
            }
            update(client, "INSERT INTO log VALUES (-3, 0)");
            awaitReaders(client, 1, 2);
        }
    }

    @Test
    @Order(3)
    void allFiveFamiliesStack() throws SQLException {
        new Stack(set, type()).verify();
    }

    @Test
    @Order(4)
    void discoveryAloneRefusesWritesWhileTwoNodesAreWritable() throws SQLException {
        try (KerfDataSource kerf = start(DISCOVERY);
                Connection client = kerf.getConnection()) {
            assertThat(readers(client)).containsExactly(0);
            assertThat(update(client, "UPDATE one SET n = -1")).isOne();
            set.splitBrain(2);
            await("the refusal", () -> Answer.of(client, "UPDATE one SET n = -1") instanceof Answer.Failure);
            assertThatThrownBy(() -> update(client, "UPDATE one SET n = -2"))
                    .hasMessageContainingAll("several writable members", "n_0 is writable", "n_2 is writable");
            set.node(2).kill();
            await("writes again", () -> update(client, "UPDATE one SET n = -3") == 1);
        }
    }
}
