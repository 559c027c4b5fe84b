package io.kerf.it.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Census;
import io.kerf.it.support.Server;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The sources keep lookups by key prepared, and a client cannot tell. */
class KeyLookupTest {
    private static final String RULES = """
            rules:
            - !SHARDING
              autoTables:
                item:
                  actualDataSources: ds_0,ds_1
                  shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}
              shardingAlgorithms:
                four: {type: MOD, props: {sharding-count: 4}}
            """;

    /** More than Kerf, the driver and the server take to settle on a prepared statement and its plan. */
    private static final int OFTEN = 14;

    @Test
    void literalsGiveTheSameOnPostgres() throws Exception {
        try (Twin twin = Twin.start(Backend.POSTGRESQL, 2, RULES);
                RunningProxy proxy = RunningProxy.of(twin);
                Connection client = DriverManager.getConnection(
                        proxy.url() + "?preferQueryMode=simple", "app", RunningProxy.PASSWORD)) {
            for (Connection each : List.of(client, twin.oracle())) {
                Twin.execute(each, "CREATE TABLE item (id bigint, part int2, \"why?\" text, PRIMARY KEY (id, part))");
                Twin.execute(
                        each, "INSERT INTO item VALUES (4, 1, 'a'), (4, 2, 'b'), (5, 1, NULL), (4000000000, 1, 'c')");
            }
            for (String key : List.of("4", "5", "6", "004", "4000000000", "4.0", "'4'", "0_4")) {
                for (String sql : List.of(
                        "SELECT * FROM item WHERE id = %s AND part = 1",
                        "SELECT i.part, id AS n FROM item i WHERE 2=part AND %s=i.id",
                        "SELECT \"why?\" FROM item WHERE id = %s AND part = 1",
                        "SELECT part FROM item WHERE id = %s AND part = 70000",
                        "SELECT part FROM item WHERE id = %s AND part = 99999999999999999999")) {
                    assertSameOften(client, twin, sql.formatted(key));
                }
            }
            String whole = "SELECT * FROM item WHERE id = 4 AND part = 1";
            assertSameOften(client, twin, whole);
            assertThat(value(
                            twin.source(0),
                            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                                    + " AND query LIKE 'SELECT * FROM item_0 %WHERE id = $1 AND part = $2'"))
                    .isPositive();

            for (String change : List.of("ADD more int DEFAULT 7", "RENAME more TO less", "ALTER less TYPE text")) {
                Twin.execute(twin.source(0), "ALTER TABLE item_0 " + change);
                Twin.execute(twin.oracle(), "ALTER TABLE item " + change);
                client.setAutoCommit(false);
                assertSameOften(client, twin, whole);
                client.setAutoCommit(true);
                assertSameOften(client, twin, whole);
            }
        }
    }

    @Test
    void lookupsThatNeverReturnLeaveNothingBehind() throws Exception {
        int count = 100;
        try (Twin twin = Twin.start(Backend.POSTGRESQL, 2, RULES);
                RunningProxy proxy = RunningProxy.of(twin);
                Connection client = DriverManager.getConnection(proxy.url(), "app", RunningProxy.PASSWORD)) {
            Twin.execute(client, "CREATE TABLE item (id int PRIMARY KEY)");
            Twin.execute(client, "SELECT id FROM item WHERE id = 4");
            Census before = Census.take();
            for (int i = 0; i < count; i++) {
                Twin.execute(client, "SELECT id AS once" + i + " FROM item WHERE id = 4");
            }
            Census once = Census.take();
            for (int i = 0; i < 3 * count; i++) {
                Twin.execute(client, "SELECT id AS thrice" + i % count + " FROM item WHERE id = 4");
            }
            Census thrice = Census.take();
            for (String kept :
                    List.of("org.postgresql.core.CachedQuery", "io.kerf.proxy.postgres.client.Parsed$Text")) {
                assertThat(once.of(kept) - before.of(kept)).as(kept).isLessThan(count / 4);
                assertThat(thrice.of(kept)).as(kept).isGreaterThanOrEqualTo(count);
            }
        }
    }

    private static void assertSameOften(Connection client, Twin twin, String sql) {
        Answer wanted = Answer.of(twin.oracle(), sql);
        for (int i = 0; i < OFTEN; i++) {
            Twin.assertAgrees(sql, Answer.of(client, sql), wanted, false);
        }
    }

    @Test
    void mariaDbPreparesAFewWhileItHasRoom() throws Exception {
        try (Server server = Backend.MARIADB.startPrivateServer()) {
            String url = server.createDatabase("ds");
            String yaml =
                    "databaseName: shop\ndataSources:\n  ds_0: {url: '%s', username: %s, password: %s, maximumPoolSize: 1}\n"
                                    .formatted(url, Backend.MARIADB.user(), Backend.MARIADB.password())
                            + RULES.replace(",ds_1", "")
                            + RunningProxy.USERS;
            try (RunningProxy proxy = RunningProxy.start(yaml);
                    Connection direct = Backend.MARIADB.connect(url);
                    Connection client = DriverManager.getConnection(
                            proxy.url() + "?useServerPrepStmts=true", "app", RunningProxy.PASSWORD)) {
                Twin.execute(client, "CREATE TABLE item (id int PRIMARY KEY, n int)");
                Twin.execute(client, "INSERT INTO item VALUES (4, 40)");
                for (int i = 0; i < 40; i++) {
                    assertThat(value(client, "SELECT n AS a" + i + " FROM item WHERE id = ?", 4))
                            .isEqualTo(40);
                }
                assertThat(value(
                                direct,
                                "SELECT variable_value + 0 FROM information_schema.global_status"
                                        + " WHERE variable_name = 'PREPARED_STMT_COUNT'"))
                        .isBetween(32L, 33L);
            }
            try (Connection direct = Backend.MARIADB.connect(url);
                    RunningProxy proxy = RunningProxy.start(yaml);
                    Connection client = DriverManager.getConnection(
                            proxy.url() + "?useServerPrepStmts=true", "app", RunningProxy.PASSWORD);
                    PreparedStatement lookup = client.prepareStatement("SELECT n FROM item WHERE id = ?")) {
                assertThat(value(lookup, 4)).isEqualTo(40);
                Twin.execute(direct, "SET GLOBAL max_prepared_stmt_count = 0");
                client.setAutoCommit(false);
                Twin.execute(client, "INSERT INTO item VALUES (5, 50)");
                assertThat(value(lookup, 5)).isEqualTo(50);
                client.commit();
                assertThat(value(lookup, 5)).isEqualTo(50);
            }
        }
    }

    private static long value(Connection connection, String sql, int... parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            return value(statement, parameters);
        }
    }

    private static long value(PreparedStatement statement, int... parameters) throws SQLException {
        for (int i = 0; i < parameters.length; i++) {
            statement.setInt(i + 1, parameters[i]);
        }
        try (ResultSet row = statement.executeQuery()) {
            assertThat(row.next()).isTrue();
            return row.getLong(1);
        }
    }
}
