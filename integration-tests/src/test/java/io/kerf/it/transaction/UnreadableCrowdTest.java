package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.column;
import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.Bank.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Code that an account may not read has nearly always left nothing, and then the connections kept for it must do no harm. */
class UnreadableCrowdTest {
    private static final String USER = "crowd";
    private static final String WAITING =
            "SELECT COUNT(*) FROM information_schema.processlist WHERE user = 'crowd' AND info LIKE '%FOR UPDATE'";

    private static Bank bank;
    private static String yaml;

    private final List<Connection> clients = new ArrayList<>();
    private final List<HikariDataSource> pools = new ArrayList<>();

    @BeforeAll
    static void makeCode() throws SQLException {
        bank = Bank.open(Backend.MARIADB);
        yaml = bank.yamlForNewUser(USER, 2);
        try (Connection owner = bank.direct(0)) {
            run(owner, "CREATE VIEW plain AS SELECT 1 AS n", "CREATE VIEW own_session AS SELECT CONNECTION_ID() AS n");
            run(owner, "CREATE VIEW takes AS SELECT GET_LOCK('crowd', 0) AS n");
        }
        bank.runEverywhere(
                "CREATE TRIGGER checks BEFORE UPDATE ON account FOR EACH ROW SET NEW.id = OLD.id",
                "GRANT CREATE, CREATE TEMPORARY TABLES ON * TO crowd@'127.0.0.1'");
    }

    @AfterEach
    void disperse() throws SQLException {
        for (Connection client : clients) {
            client.close();
        }
        pools.forEach(HikariDataSource::close);
    }

    private Connection kept(Connection client) {
        clients.add(client);
        return client;
    }

    private KerfDataSource onOwnPools(int size, boolean opaque) throws SQLException {
        Kerf.Builder builder = Kerf.builder().yaml(yaml);
        for (String url : bank.urls()) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(url);
            pool.setUsername(USER);
            pool.setPassword(Backend.MARIADB.password());
            pool.setMaximumPoolSize(size);
            builder.dataSource("ds_" + pools.size(), opaque ? UnsizedPoolTest.opaque(pool) : pool);
            pools.add(pool);
        }
        return builder.build();
    }

    private static void touch(Connection client, int id) throws SQLException {
        Bank.add(client, id, 0);
    }

    private static List<String> sessions(int source) throws SQLException {
        try (Connection direct = bank.direct(source)) {
            return column(
                    direct,
                    "SELECT id FROM information_schema.processlist WHERE user = 'crowd' AND db = DATABASE()",
                    1);
        }
    }

    private static void endSessions(int source) throws Exception {
        List<String> ids = sessions(source);
        try (Connection direct = bank.direct(source)) {
            for (String id : ids) {
                Clients.state(() -> run(direct, "KILL " + id));
            }
        }
        await("they have ended", () -> sessions(source).stream().noneMatch(ids::contains));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void statementsThatHoldNothingMeetNoDeadlock(boolean opaque) throws Exception {
        try (KerfDataSource kerf = onOwnPools(1, opaque)) {
            Clients.runAll(opaque ? 6 : 30, number -> {
                Random random = new Random(number);
                try (Connection client = kerf.getConnection()) {
                    for (int i = 0; i < 8; i++) {
                        touch(client, random.nextInt(Bank.ACCOUNTS));
                    }
                }
            });
        }
    }

    @Test
    void fiftyClientsOnPoolsOfTwo() throws Exception {
        try (KerfDataSource kerf = onOwnPools(2, false)) {
            for (int i = 0; i < 50; i++) {
                kept(kerf.getConnection());
            }
            Clients.runAll(50, number -> work(clients.get(number), number));
            for (Connection client : clients) {
                client.close();
            }
            await("every connection is back in its pool", () -> pools.stream()
                    .allMatch(pool -> pool.getHikariPoolMXBean().getActiveConnections() == 0));
        }
        bank.assertTotalHolds();
    }

    private static void work(Connection client, int number) throws Exception {
        Random random = new Random(number);
        run(client, "SET @mark = " + number);
        for (int round = 0; round < 2; round++) {
            int id = random.nextInt(Bank.ACCOUNTS);
            assertThat(value(client, "SELECT @mark FROM account WHERE id = " + id))
                    .isEqualTo("" + number);
            try (Statement statement = client.createStatement()) {
                int delay = random.nextInt(100);
                Future<?> cancel = Clients.attempt(() -> {
                    Thread.sleep(delay);
                    statement.cancel();
                });
                assertThat(Clients.state(() -> statement.execute("SELECT SLEEP(0.01) FROM plain")))
                        .isIn("", "70100");
                Clients.result(cancel);
            }
            client.setAutoCommit(false);
            try {
                Bank.add(client, id, 1);
                Bank.add(client, (id + 1 + random.nextInt(2)) % Bank.ACCOUNTS, -1);
                client.commit();
            } catch (SQLException e) {
                assertThat(e.getSQLState()).as("%s", e).isEqualTo("40001");
                client.rollback();
            }
            client.setAutoCommit(true);
        }
    }

    @Test
    void theApplicationGetsTheConnectionsOfItsOwnPoolBack() throws Exception {
        try (KerfDataSource kerf = onOwnPools(1, false)) {
            Connection client = kept(kerf.getConnection());
            touch(client, 0);
            try (Connection own = pools.get(0).getConnection()) {
                assertThat(value(own, "SELECT 1")).isEqualTo("1");
            }
            touch(client, 0);
        }
    }

    @Test
    void clientsWaitWhereTheServerAllowsNoMoreConnections() throws Exception {
        String limited = bank.yamlForNewUser("limited", 2);
        bank.runEverywhere("GRANT USAGE ON *.* TO limited@'127.0.0.1' WITH MAX_USER_CONNECTIONS 4");
        try (KerfDataSource kerf = Kerf.builder()
                .yaml(limited.lines().limit(2).reduce("", (all, line) -> all + line + "\n")
                        + "rules: [!BROADCAST {tables: [rate]}]")
                .build()) {
            for (int i = 0; i < 10; i++) {
                assertThat(value(kept(kerf.getConnection()), "SELECT n FROM plain"))
                        .isEqualTo("1");
            }
        }
    }

    @Test
    void anAccountsLimitDoesNotEndItsConnectionsAtEachReset() throws Exception {
        String capped = bank.yamlForNewUser("capped", 1);
        bank.runEverywhere("GRANT USAGE ON *.* TO capped@'127.0.0.1' WITH MAX_USER_CONNECTIONS 50");
        try (KerfDataSource kerf = Kerf.builder().yaml(capped).build()) {
            List<String> used = new ArrayList<>();
            for (int i = 0; i < 2; i++) {
                try (Connection client = kerf.getConnection()) {
                    used.add(value(client, "SELECT n FROM own_session"));
                }
            }
            assertThat(used.get(1)).isEqualTo(used.get(0));
        }
    }

    @Test
    void idleClientsTakeFewOfTheServersConnections() throws Exception {
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build()) {
            for (int i = 0; i < 40; i++) {
                touch(kept(kerf.getConnection()), 1);
            }
            assertThat(sessions(1)).hasSizeLessThan(12);
        }
    }

    @Test
    void aLostConnectionFailsOneStatementThatNeedsItsSource() throws Exception {
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build()) {
            for (int i = 0; i < 6; i++) {
                touch(kept(kerf.getConnection()), 1);
            }
            endSessions(1);
            // It asks back the oldest connection.
            touch(kept(kerf.getConnection()), 1);

            Connection idle = clients.get(0);
            assertThat(idle.isValid(5)).isFalse();
            touch(idle, 0);
            assertThatThrownBy(() -> touch(idle, 1)).hasMessageContaining("ds_1");
            touch(idle, 1);
            assertThat(idle.isValid(5)).isTrue();
        }
    }

    @Test
    void anIdleClientOutlastsTheServersPatience() throws Exception {
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build()) {
            Connection idle = kept(kerf.getConnection());
            run(idle, "SET wait_timeout = 4");
            touch(idle, 1);
            Thread.sleep(4_500);
            touch(idle, 1);
        }
    }

    @Test
    void clientsThatWaitOnOneSourceKeepNobodyFromAnother() throws Exception {
        try (KerfDataSource kerf = onOwnPools(1, false)) {
            List<Future<?>> blocked = new ArrayList<>();
            try (Connection blocker = bank.direct(1)) {
                run(blocker, "BEGIN", "SELECT * FROM account WHERE id = 1 FOR UPDATE");
                for (int i = 0; i < 5; i++) {
                    touch(kept(kerf.getConnection()), 0);
                    touch(clients.get(i), 4);
                }
                for (Connection client : clients) {
                    blocked.add(Clients.start(() -> value(client, "SELECT id FROM account WHERE id = 1 FOR UPDATE")));
                }
                await("all wait", () -> value(blocker, WAITING).equals("5"));
                touch(kept(kerf.getConnection()), 0);
                assertThat(blocked).noneMatch(Future::isDone);
            }
            for (Future<?> client : blocked) {
                assertThat(Clients.result(client)).isEqualTo("1");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClientThatIsStuckOnOneSourceGivesUpItsOnlyConnectionToAnother(boolean hasLock) throws Exception {
        try (KerfDataSource kerf = onOwnPools(1, true)) {
            Connection stuck = kept(kerf.getConnection());
            touch(stuck, 1);
            run(stuck, "SELECT n FROM " + (hasLock ? "takes" : "plain"));
            Future<String> blocked;
            try (Connection blocker = bank.direct(1)) {
                run(blocker, "BEGIN", "SELECT * FROM account WHERE id = 1 FOR UPDATE");
                blocked = Clients.start(
                        () -> Clients.state(() -> run(stuck, "SELECT id FROM account WHERE id = 1 FOR UPDATE")));
                // Kerf's own work may ask for the connection first.
                await(
                        "it waits",
                        () -> blocked.isDone() || value(blocker, WAITING).equals("1"));
                touch(kept(kerf.getConnection()), 0);
                if (hasLock) {
                    assertThat(Clients.result(blocked)).startsWith("08");
                    return;
                }
                assertThat(blocked).isNotDone();
            }
            assertThat(Clients.result(blocked)).isEmpty();
            touch(stuck, 0);
        }
    }

    @Test
    void theLossOfAReplicasConnectionFailsOneRead() throws Exception {
        String group = yaml.lines().limit(3).reduce("", (all, line) -> all + line + "\n") + """
                rules:
                - !READWRITE_SPLITTING
                  dataSourceGroups:
                    all: {writeDataSourceName: ds_1, readDataSourceNames: [ds_0]}
                """;
        try (KerfDataSource kerf = Kerf.builder().yaml(group).build()) {
            Connection client = kept(kerf.getConnection());
            // Otherwise code that cannot be read goes to the primary.
            assertThat(value(client, "/* kerf: DATA_SOURCE_NAME=ds_0 */ SELECT n FROM takes"))
                    .isEqualTo("1");
            endSessions(0);
            assertThatThrownBy(() -> run(client, "SELECT n FROM rate"))
                    .hasMessageContaining("ds_0, and with it any locks");
            assertThat(client.isValid(5)).isTrue();
            assertThat(value(client, "SELECT n FROM rate")).isEqualTo("0");
        }
    }

    @Test
    void aTemporaryTableThatTheClientHasDroppedIsNoReasonToKeepItsConnection() throws Exception {
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build()) {
            for (int i = 0; i < 40; i++) {
                run(
                        kept(kerf.getConnection()),
                        "CREATE TEMPORARY TABLE scratch (n INT)",
                        "INSERT INTO scratch SELECT n FROM plain",
                        "DROP TEMPORARY TABLE scratch");
            }
            for (Connection client : clients) {
                touch(client, 0);
            }
        }
    }

    @Test
    void reloadsLeaveRoomForNewClients(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("kerf.yaml"), yaml);
        for (int round = 0; round < 8; round++) {
            for (int i = 0; i < 8; i++) {
                touch(kept(DriverManager.getConnection("jdbc:kerf:" + file)), 1);
            }
            Files.writeString(file, yaml + "props: {max-connections-size-per-query: " + (round + 2) + "}");
            run(clients.get(0), "RELOAD");
            for (Connection client : clients) {
                run(client, "SELECT 1 FROM account WHERE id = 2");
            }
        }
        for (Connection client : clients) {
            touch(client, 1);
        }
    }
}
