package io.kerf.it.proxy.mysql;

import static io.kerf.it.proxy.mysql.RawClient.*;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Backend;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A client cannot tell that its write was divided among shards. */
class MySqlSplitWritesTest {
    private static final String COUNTED =
            "CREATE TABLE sbtest1 (n int, serial bigint AUTO_INCREMENT, id int PRIMARY KEY, KEY (serial))";
    private static final String UPSERT = "INSERT INTO sbtest1 (id, n) VALUES %s ON DUPLICATE KEY UPDATE n = VALUES(n)";

    @Test
    void noteOfAnUpsertIsGoneForTheNextClient() throws Exception {
        String yaml = RunningProxy.sources(Backend.MARIADB, 2, 1) + Stage.RULES + RunningProxy.USERS;
        try (RunningProxy proxy = RunningProxy.start(yaml);
                RawClient one = new RawClient(proxy.port());
                RawClient other = new RawClient(proxy.port())) {
            one.login("root", RunningProxy.PASSWORD, "shop", 0, UTF8MB4);
            other.login("root", RunningProxy.PASSWORD, "shop", 0, UTF8MB4);
            one.query(COUNTED);
            one.query("INSERT INTO sbtest1 (id, n) VALUES (1, 0), (2, 0)");
            String look = "SELECT @kerf_met IS NULL FROM sbtest1 WHERE id = 2";
            for (int round = 1; round <= 3; round++) {
                assertThat(one.query(UPSERT.formatted("(1, " + round + "), (2, 0)"))
                                .get(0))
                        .startsWith("ok rows 2 id 2");
                assertThat(other.value(look)).isEqualTo("1");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void noteOfAnUpsertChangesNothing(Stage stage) throws IOException {
        try (Pair pair = stage.pair(0, UTF8MB4)) {
            pair.succeed(
                    COUNTED,
                    "ALTER TABLE sbtest1 ADD at timestamp DEFAULT '2020-01-01' ON UPDATE NOW(), ADD fired int DEFAULT 0",
                    "INSERT INTO sbtest1 (id, n) VALUES (1, 0), (2, 0)");
            String state = "SELECT id, n, serial, fired, YEAR(at) = 2020 kept FROM sbtest1 ORDER BY id";
            for (String mode : List.of("''", "SIMULTANEOUS_ASSIGNMENT")) {
                pair.same("SET sql_mode = " + mode, UPSERT.formatted("(1, " + mode.length() + "), (2, 0)"), state);
                pair.same(UPSERT.formatted("(2, 0), (1, " + -mode.length() + ")"), state);
            }
            // The last row has no key to report, and its connection still has the note of the upsert before.
            pair.succeed("SET sql_mode = NO_AUTO_VALUE_ON_ZERO", "BEGIN");
            pair.same(UPSERT.formatted("(1, 5), (2, 0)"));
            assertThat(pair.proxied()
                            .query(
                                    "INSERT INTO sbtest1 (id, serial) VALUES (3, 30), (4, 0) ON DUPLICATE KEY UPDATE n = 1")
                            .get(0))
                    .startsWith("ok rows 2 ")
                    .doesNotContain(" id 2 ");
            pair.succeed(
                    "ROLLBACK",
                    "CREATE TRIGGER fire BEFORE UPDATE ON sbtest1 FOR EACH ROW SET NEW.fired = OLD.fired + 1");
            pair.same(UPSERT.formatted("(1, 6), (2, 0)"), state, "DROP TABLE sbtest1");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRowThatIsAloneOnItsShardIsStillOneOfSeveral(Stage stage) throws IOException {
        try (Pair pair = stage.pair(0, UTF8MB4)) {
            pair.succeed("CREATE TABLE sbtest1 (id int PRIMARY KEY, q int NOT NULL CHECK (q >= 0),"
                    + " hidden int INVISIBLE, s varchar(5) NOT NULL DEFAULT 'd')");
            for (String mode : List.of("DEFAULT", "''")) {
                pair.succeed("SET sql_mode = " + mode, "DELETE FROM sbtest1");
                for (String sql : List.of(
                        "INSERT INTO sbtest1 (id, q) VALUES (100, 1), (102, 1), (104, 1)",
                        "INSERT INTO sbtest1 (id, q) VALUES (1, NULL)",
                        "INSERT INTO sbtest1 (id, q) VALUES (1 + LENGTH(DATABASE()) * 0, NULL)",
                        "INSERT INTO sbtest1 (id, q) VALUES (1, NULL), (2, 1)",
                        "INSERT sbtest1 VALUE (4, 1, 'a,)'), (3, /* , */ NULLIF(1, 1), DEFAULT), (6, NULL, 'f') -- end",
                        "REPLACE INTO sbtest1 (id, s, q) VALUES (3, 'e', 1), (4, default, NULL)",
                        "INSERT INTO sbtest1 (id, q) VALUES (7, 1), (100, NULL)",
                        "INSERT INTO sbtest1 (id, q) VALUES (7, NULL), (100, NULL) ON DUPLICATE KEY UPDATE q = VALUES(q)",
                        "INSERT INTO sbtest1 (id, q) VALUES (9, NULL), (104, 1) ON DUPLICATE KEY UPDATE id = id + 1",
                        "INSERT INTO sbtest1 (id, q) SELECT 11, NULL",
                        "INSERT IGNORE INTO sbtest1 (id, q) VALUES (15, -1)",
                        "INSERT IGNORE INTO sbtest1 (id, q) VALUES (15, -1), (16, 1)",
                        "INSERT IGNORE INTO sbtest1 (id, q) VALUES (17, -1), (18, -1)",
                        "INSERT INTO sbtest1 (id, q) VALUES (17, -1), (18, 1)",
                        "INSERT IGNORE INTO sbtest1 (id, q) SELECT 19, -1",
                        "UPDATE IGNORE sbtest1 SET id = 103, q = -1 WHERE id = 102",
                        "UPDATE IGNORE sbtest1 SET q = id - 101, id = id + 101 WHERE id IN (100, 102)",
                        "UPDATE sbtest1 SET id = 301, q = NULL WHERE id = 100")) {
                    if (pair.same(sql, client -> client.query(sql)).get(0).startsWith("ok")) {
                        // The length of a message depends on the database's name.
                        pair.same("warnings of " + sql, client -> client.query("SHOW WARNINGS").stream()
                                .map(line -> line.replaceFirst("(?s).CONSTRAINT(.*) for .*", "$1"))
                                .toList());
                    }
                    pair.same("rows after " + sql, client -> client.query("SELECT * FROM sbtest1 ORDER BY id"));
                }
                pair.succeed("BEGIN");
                pair.samePrepared(
                        "INSERT INTO sbtest1 VALUES (?, NULLIF(?, 1), DEFAULT), (22, 1, 'x')",
                        join(integer(3, 2), integer(21, 4)),
                        join(integer(3, 2), integer(1, 4)));
                pair.same("COMMIT", "SELECT * FROM sbtest1 ORDER BY id");
            }
            pair.same("INSERT INTO sbtest1 (id, q) VALUES (13, NULL), (14, 1) RETURNING id, q", "DROP TABLE sbtest1");
        }
    }

    /** Kerf itself sends such settings, to give all shards one time. */
    @ParameterizedTest
    @EnumSource
    void aWriteWithSettingsOfItsOwnCountsAsAnyOther(Stage stage) throws IOException {
        for (int capabilities : new int[] {0, FOUND_ROWS}) {
            try (Pair pair = stage.pair(capabilities, UTF8MB4)) {
                pair.succeed(COUNTED, "ALTER TABLE sbtest1 ADD at timestamp DEFAULT NOW() ON UPDATE NOW()");
                for (String settings : List.of("", "SET STATEMENT foreign_key_checks = 0 FOR ")) {
                    for (String sql : List.of(
                            "INSERT INTO sbtest1 (id, n, serial) VALUES (1, 0, 11), (2, 0, 12)",
                            UPSERT.formatted("(1, 1), (2, 0)"),
                            UPSERT.formatted("(1, 1), (2, 0)"),
                            "UPDATE sbtest1 SET n = 1",
                            "INSERT INTO sbtest1 (id, serial) SELECT 3, 13",
                            "DELETE FROM sbtest1")) {
                        pair.same(settings + sql);
                    }
                    pair.samePrepared(settings + "REPLACE INTO sbtest1 (id, serial) VALUES (1, 11), (2, 12)");
                    pair.succeed("DELETE FROM sbtest1");
                }
                pair.succeed("DROP TABLE sbtest1");
            }
        }
    }

    @Test
    void aTriggerIsShownAsItWasSpelled() throws IOException {
        try (Pair pair = Stage.MARIADB_DRIVER.pair(0, UTF8MB4)) {
            for (String target :
                    List.of("t BEFORE INSERT ON kinds", "`t` BEFORE INSERT ON `kinds`", "t AFTER DELETE ON item")) {
                pair.succeed("CREATE TRIGGER " + target + " FOR EACH ROW BEGIN END");
                pair.same(
                        target,
                        client -> List.of(client.value("SHOW CREATE TRIGGER t").replaceFirst("(?s)BEGIN.*", "")));
                pair.succeed("DROP TRIGGER t");
            }
        }
    }
}
