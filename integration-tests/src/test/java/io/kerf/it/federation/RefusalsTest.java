package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Shop;
import io.kerf.it.support.Twin;
import io.kerf.plugin.sharding.ShardingPlugin;
import io.kerf.plugin.single.SinglePlugin;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What federation does not answer, and how it says so. */
class RefusalsTest {
    private static final String JOIN = "SELECT a.note FROM one a JOIN two b ON b.id = a.ref";

    @Test
    void aWindowInAListIsComputedFirst() throws SQLException {
        Twin twin = Shop.shared(Backend.MARIADB);
        String list = "SELECT COUNT(*) OVER (PARTITION BY stars) AS n FROM t_review r";
        String users = "SELECT u.user_id FROM t_user u WHERE u.user_id = 1 OR u.user_id NOT IN ";
        Answer wanted = Answer.of(twin.oracle(), users + "(SELECT n FROM (" + list + ") counted)");
        Twin.assertAgrees(list, Answer.of(twin.client(), users + "(" + list + ")"), wanted, false);
        // MariaDB itself gets these wrong, so a join says what is right.
        String window = "NULLIF(COUNT(*) OVER (PARTITION BY r.user_id, r.stars), 2)";
        for (String test : List.of("IN", "NOT IN", "< ANY", ">= ALL")) {
            String select = "SELECT u.user_id, MOD(user_id, 3) " + test + " (%s) AS found FROM t_user u";
            wanted = Answer.of(
                    twin.oracle(),
                    select.formatted("SELECT n FROM (SELECT r.user_id AS id, " + window
                            + " AS n FROM t_review r) w WHERE w.id = u.user_id"));
            String sql = select.formatted("SELECT " + window + " FROM t_review r WHERE r.user_id = u.user_id");
            for (String same : List.of(
                    sql,
                    sql.replace("MOD(user_id, 3)", "MOD(user_id, (SELECT 3 FROM t_coupon HAVING COUNT(*) > 0))"),
                    sql + " JOIN (SELECT COUNT(*) AS n FROM t_coupon) c")) {
                Twin.assertAgrees(same, Answer.of(twin.client(), same), wanted, false);
            }
        }
    }

    @Test
    void aGatheredColumnDoesNotPassForItsTables() throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 8, "", new Pair.Log())) {
            twin.execute(
                    "ALTER TABLE two ADD due DATE NOT NULL DEFAULT '2024-01-01'",
                    "UPDATE two SET due = '0000-00-00' WHERE id = 3");
            twin.assertSame("SELECT DEFAULT(b.due) FROM one a JOIN two b ON b.id = a.ref");
            twin.execute("ALTER TABLE two ALTER kind SET DEFAULT 3");
            String defaults = "SELECT DEFAULT(b.due), DEFAULT(b.kind)";
            twin.assertSame(defaults + ", b.id FROM one a LEFT JOIN two b ON b.id = a.ref");
            assertThat(twin.assertRefused(defaults + " FROM one a LEFT JOIN two b ON b.id = a.ref"))
                    .contains("DEFAULT()");
            twin.assertSame(defaults + ", COUNT(*) FROM one a JOIN two b ON b.id = a.ref GROUP BY a.kind");
            twin.assertSame(defaults + ", COUNT(*) FROM one a JOIN two b ON b.id = a.ref WHERE a.id < 0");
            twin.assertSame(JOIN + " WHERE b.due = DEFAULT(b.due)");

            twin.execute("ALTER TABLE two ADD next INT DEFAULT (ABS(id) + 1), ADD token CHAR(36) DEFAULT (UUID())");
            twin.assertSame(
                    "SELECT a.id, DEFAULT(next) FROM one a JOIN two b ON b.id = a.ref WHERE DEFAULT(next) > a.kind + 1");
            twin.assertSame("SELECT SUM(DEFAULT(next)), MIN(DEFAULT(next)) FROM one a JOIN two b ON b.id = a.ref");
            twin.assertSame(
                    "SELECT a.kind, COUNT(*) FROM one a JOIN two b ON b.id <= a.ref WHERE DEFAULT(next) > a.id GROUP BY a.kind");
            assertThat(twin.assertRefused("SELECT DEFAULT(next), COUNT(*) FROM two GROUP BY 1"))
                    .contains("DEFAULT()");
            assertThat(twin.assertRefused("SELECT id, DEFAULT(next), COUNT(*) FROM two GROUP BY id"))
                    .contains("DEFAULT()");
            twin.execute(
                    "CREATE TABLE three (id INT PRIMARY KEY, n INT AUTO_INCREMENT, g INT AS (id + 1), KEY (n))",
                    "INSERT INTO three (id, n) VALUES (1, 1), (2, 2)");
            twin.assertSame("SELECT DEFAULT(n), DEFAULT(g), t.id FROM one a LEFT JOIN three t ON t.id = a.ref");
            twin.assertSame("SELECT LENGTH(DEFAULT(token)), COUNT(*) OVER (PARTITION BY DEFAULT(token)) FROM two");
            twin.assertSame(
                    JOIN.replace("a.note", "LENGTH(DEFAULT(token)), COUNT(*) OVER (PARTITION BY DEFAULT(token))"));
            twin.assertSame("SELECT DEFAULT(kind) FROM (SELECT kind FROM two UNION ALL SELECT kind FROM one) u");
            twin.assertSame("SELECT DEFAULT(b.kind) FROM (SELECT * FROM two) b, (SELECT id FROM one UNION SELECT 9) u");
            twin.execute(
                    "ALTER TABLE two ADD made DATETIME(6) DEFAULT NOW(6), ADD seen TIMESTAMP(6) NOT NULL DEFAULT NOW(6)");
            for (String sql : List.of("SELECT DEFAULT(made) FROM two", "SELECT DEFAULT(seen) FROM two")) {
                assertThat(((Answer.Table) Answer.of(twin.client(), sql))
                                .rows().stream().distinct())
                        .singleElement()
                        .isNotEqualTo(Collections.singletonList(null));
            }
            twin.assertSame("SELECT id, DEFAULT(made) = DEFAULT(seen) FROM two WHERE DEFAULT(seen) >= made");
            for (String start : List.of("START TRANSACTION READ ONLY", "BEGIN")) {
                twin.execute(start);
                twin.assertSame(
                        "SELECT DEFAULT(made) = NOW(6), label FROM two FORCE INDEX (two_ref) JOIN kinds USING (kind) WHERE ref > ?",
                        2);
                twin.execute("COMMIT");
            }
            for (String derived : List.of("(SELECT * FROM two) b", "(SELECT * FROM two LIMIT 9) b")) {
                twin.assertSame(defaults + " FROM one a JOIN " + derived + " ON b.id = a.ref");
                twin.assertSame("SELECT DEFAULT(b.kind) FROM " + derived + " UNION ALL SELECT id FROM one");
                String outer = "SELECT DEFAULT(b.%s), b.id FROM one a LEFT JOIN " + derived + " ON b.id = a.ref";
                twin.assertSame(outer.formatted("kind"));
                assertThat(twin.assertRefused(outer.formatted("due"))).contains("DEFAULT()");
            }

            twin.execute(
                    "CREATE SEQUENCE s",
                    "ALTER TABLE one ADD drawn INT",
                    "ALTER TABLE one ALTER drawn SET DEFAULT NEXTVAL(s)");
            twin.assertSame("SELECT DEFAULT(drawn) + 1 FROM one JOIN two USING (id)");
            twin.assertSame("SELECT DEFAULT(drawn) FROM one WHERE id = 1");
            twin.execute(
                    "DROP TABLE three",
                    "CREATE TABLE three (id INT PRIMARY KEY, body TEXT, FULLTEXT (body)) ENGINE=MyISAM",
                    "INSERT INTO three VALUES (1, 'apple pies'), (2, 'figs'), (3, 'plums'), (4, 'pears')");
            twin.assertSame(
                    "SELECT LENGTH(DEFAULT(token)), MATCH (body) AGAINST ('apple') FROM two JOIN three USING (id) WHERE three.id < 3");

            String left = "SELECT a.id, b.id AS other FROM one a LEFT JOIN two b ON b.id = a.ref ";
            for (String test : List.of("b.due IS NULL", "ISNULL(b.due)", "NOT (b.due IS NOT NULL)")) {
                twin.assertSame(JOIN + " WHERE " + test);
                twin.assertSame(left + "WHERE a.id > 4 AND " + test);
                for (String sql :
                        List.of(left + "WHERE " + test, left + "AND " + test, JOIN + " WHERE a.id = 0 OR " + test)) {
                    twin.assertSame(sql);
                }
                assertThat(twin.assertRefused(left + "AND " + test + " WHERE b.id > 0"))
                        .contains("zero date");
            }
            twin.assertSame(left + "WHERE b.due <=> NULL");
        }
    }

    @Test
    void whatATableDoesNotShowStaysOutOfStarsAndJoins() throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 6, "", new Pair.Log())) {
            twin.execute(
                    "ALTER TABLE one ADD h INT DEFAULT 8 INVISIBLE",
                    "ALTER TABLE two ADD h INT DEFAULT 7 INVISIBLE",
                    "CREATE TABLE three (id INT PRIMARY KEY, n INT) WITH SYSTEM VERSIONING",
                    "INSERT INTO three VALUES (1, 1), (2, 2), (3, 3)",
                    "UPDATE three SET n = n + 10");
            twin.assertSame("SELECT *, one.h, two.h FROM one NATURAL JOIN two");
            twin.assertSame("SELECT *, one.h FROM one RIGHT JOIN two USING (ref, ID), two c WHERE c.id = 1");
            twin.assertSame("SELECT *, one.h FROM one JOIN (SELECT id, ref + 1 FROM two) d USING (id)");
            twin.assertSame(
                    "SELECT *, H FROM JSON_TABLE('[1, 2]', '$[*]' COLUMNS (id INT PATH '$')) j NATURAL JOIN two");
            twin.assertSame("SELECT *, H FROM kinds NATURAL RIGHT JOIN two");
            twin.assertSame("SELECT *, one.h FROM one NATURAL JOIN (SELECT 3 AS h, 2 AS id) d");
            twin.assertSameInOrder("SELECT two.h, id FROM one NATURAL LEFT JOIN two ORDER BY one.h, id LIMIT 2");
            twin.assertSame(
                    "SELECT * FROM three FOR SYSTEM_TIME AS OF"
                            + " (SELECT MAX(row_start) FROM three FOR SYSTEM_TIME ALL WHERE n < ?)",
                    10);
            twin.execute(
                    "CREATE FUNCTION later() RETURNS DATETIME RETURN NOW() + INTERVAL (SELECT COUNT(*) FROM one) DAY");
            twin.assertSame("SELECT * FROM three FOR SYSTEM_TIME AS OF TIMESTAMP later()");
            twin.assertSame("SELECT * FROM three FOR SYSTEM_TIME BETWEEN later() - INTERVAL 1 YEAR AND later()");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", ", s TIMESTAMP(6) AS ROW START, e TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)"})
    void theTimeOfAHistoryMayDifferForEachRow(String period) throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 6, "", new Pair.Log())) {
            String create = "CREATE TABLE three%s (id INT PRIMARY KEY, n INT" + period + ") WITH SYSTEM VERSIONING";
            Twin.execute(twin.oracle(), create.formatted(""));
            for (int shard = 0; shard < 4; shard++) {
                Twin.execute(twin.source(shard % 2), create.formatted("_" + shard));
            }
            twin.execute(
                    "ALTER TABLE one ADD day DATETIME",
                    "UPDATE one SET day = FROM_UNIXTIME(1600000000) + INTERVAL id DAY WHERE id < 5",
                    "SET timestamp = 1600086400",
                    "INSERT INTO three (id, n) VALUES (1, 1), (2, 2), (3, 3)",
                    "SET timestamp = 1600259200",
                    "UPDATE three SET n = n + 10",
                    "SET timestamp = DEFAULT",
                    "UPDATE three SET n = n + 100");
            for (String time : List.of(
                    "AS OF TIMESTAMP (o.day + INTERVAL 0 DAY)",
                    "AS OF (SELECT o.day)",
                    "BETWEEN o.day + INTERVAL 1 DAY AND FROM_UNIXTIME(1600259200)",
                    "FROM day - INTERVAL 1 DAY TO day + INTERVAL 0 DAY",
                    "FROM o.day + INTERVAL 0 DAY TO NOW()")) {
                String table = "three FOR SYSTEM_TIME " + time;
                twin.assertSame("SELECT id, (SELECT SUM(n) FROM " + table + ") FROM one o");
                twin.assertSame("SELECT o.id, n FROM (one o, " + table + " t) ORDER BY n");
                twin.assertSame("SELECT o.id, n FROM one o JOIN " + table + " t WHERE t.id = o.id OR n = 1");
                twin.assertSame("SELECT o.id, n FROM one o LEFT JOIN " + table + " t ON t.id = o.id OR n = 1");
                twin.assertSame("SELECT o.id, n FROM " + table
                        + " t JOIN kinds k ON k.kind = t.id RIGHT JOIN one o ON t.id = o.id");
                twin.assertRefused("SELECT n FROM one o LEFT JOIN (two w LEFT JOIN " + table
                        + " t ON t.id = w.id) ON w.id = o.ref");
            }
            twin.assertSame(
                    "SELECT o.id + ? AS x, n FROM one o JOIN three FOR SYSTEM_TIME BETWEEN o.day + INTERVAL ? DAY AND ? t WHERE t.id = ?",
                    7,
                    1,
                    "2020-09-17",
                    2);
            twin.execute(
                    "CREATE FUNCTION ever(x INT) RETURNS INT READS SQL DATA RETURN (SELECT SUM(n) FROM three FOR SYSTEM_TIME ALL WHERE id = x)",
                    "CREATE PROCEDURE history(x INT) SELECT n FROM three FOR SYSTEM_TIME ALL WHERE id = x");
            twin.assertSame("SELECT id, ever(id) FROM one");
            twin.assertSame("CALL history(2)");
            String daily = " FOR SYSTEM_TIME AS OF (day + INTERVAL 0 DAY) ";
            twin.assertSame("SELECT * FROM one o NATURAL LEFT JOIN three" + daily + "WHERE id < 3");
            twin.assertSame("SELECT id, n + id FROM three" + daily + "RIGHT JOIN one USING (id) WHERE id > 1");
            twin.execute(
                    "CREATE VIEW past AS SELECT id, n FROM three",
                    "CREATE TABLE days (day DATETIME)",
                    "INSERT INTO days VALUES ('2001-01-01')");
            twin.assertSame(
                    "WITH c AS (SELECT MAX(day) d FROM one) SELECT n FROM three FOR SYSTEM_TIME AS OF (SELECT d FROM c)");
            // MariaDB itself may crash on these, so the table says what is right.
            for (String sql : List.of(
                    "SELECT o.id, t.* FROM one o, # t",
                    "SELECT o.id, n FROM one o LEFT JOIN # t USING (id)",
                    "SELECT id, (SELECT SUM(n) FROM # t) AS total FROM one")) {
                Answer wanted = Answer.of(
                        twin.oracle(), sql.replace("#", "three" + daily).replace("t.*", "t.id, t.n"));
                for (String item : List.of("past", "c", "(SELECT id, n FROM three, days)")) {
                    String own = "WITH c (id, n) AS (SELECT id, n + 0 FROM three) " + sql.replace("#", item + daily);
                    Twin.assertAgrees(own, Answer.of(twin.client(), own), wanted, false);
                }
            }
            assertThat(twin.assertRefused("SELECT n FROM one, (SELECT SUM(n) n FROM three)" + daily + "t"))
                    .contains("FOR SYSTEM_TIME");
            for (String sql : List.of(
                    "CREATE VIEW risky AS SELECT n FROM one, past" + daily + "t",
                    "CREATE VIEW risky AS SELECT n FROM one, (SELECT n FROM three)" + daily + "t")) {
                assertThat(twin.assertRefused(sql)).contains("crash MariaDB");
            }
            twin.execute("ALTER TABLE two ADD token CHAR(36)", "ALTER TABLE two ALTER token SET DEFAULT (UUID())");
            twin.assertSame("SELECT LENGTH(DEFAULT(token)), n FROM two JOIN three FOR SYSTEM_TIME ALL USING (id)");
            twin.execute("SET system_versioning_asof = '2020-09-17'");
            twin.assertSame(
                    "SELECT o.id, a.n, b.n FROM one o JOIN three FOR SYSTEM_TIME AS OF (o.day + INTERVAL 0 DAY) b"
                            + " LEFT JOIN three a ON a.id = b.id");
        }
    }

    @Test
    void procedureAnalyseJudgesAllRows() throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 9, "", new Pair.Log())) {
            twin.execute(
                    "ALTER TABLE one ADD c CHAR(4) CHARSET latin1, ADD e ENUM('x', 'y'), ADD f FLOAT, ADD z INT(4) ZEROFILL, ADD d DATE, ADD b BLOB",
                    "UPDATE one SET c = 'é ', e = 1 + id % 2, f = id / 4, z = id, d = '2024-01-01', b = 0xFF00 WHERE id > 2",
                    "CREATE TABLE whole (id INT PRIMARY KEY)",
                    "INSERT INTO whole VALUES (1), (5)",
                    "SET @low = 2");
            for (String start : List.of("START TRANSACTION READ ONLY", "BEGIN")) {
                twin.execute(start);
                for (String sql : List.of(
                        "SELECT * FROM one PROCEDURE ANALYSE()",
                        "SELECT o.id + 1, t.note AS n FROM one o LEFT JOIN two t ON t.id = o.ref WHERE o.id > @low PROCEDURE ANALYSE(2, 20)",
                        "SELECT kind, SUM(price) FROM two, whole WHERE two.id > whole.id GROUP BY kind PROCEDURE ANALYSE()",
                        "SELECT * FROM one WHERE id < 0 PROCEDURE ANALYSE()",
                        "SELECT * FROM kinds, whole PROCEDURE ANALYSE()")) {
                    assertThat(analysis(twin.client(), sql)).as(sql).isEqualTo(analysis(twin.oracle(), sql));
                }
                twin.execute("COMMIT");
            }
            twin.assertSame("SELECT id / 0 AS n, ref + 1 AS m FROM one WHERE id > ? PROCEDURE ANALYSE();", 3);
            twin.execute("CREATE FUNCTION twins(x INT) RETURNS INT RETURN (SELECT COUNT(*) FROM two WHERE id = x)");
            twin.assertSame("SELECT twins(1) AS n, twins(id + 3) AS m FROM one PROCEDURE ANALYSE()");
            assertThat(twin.assertRefused("SELECT id FROM one PROCEDURE ANALYSE() FOR UPDATE"))
                    .contains("locks table one");
        }
    }

    private static List<String> analysis(Connection connection, String sql) throws SQLException {
        List<String> cells = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                    cells.add(String.valueOf(rows.getString(i)).replace(connection.getCatalog() + ".", "own."));
                }
            }
        }
        return cells;
    }

    @Test
    void aSearchIsAnsweredWhereRelevanceDoesNotShow() throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 6, "", new Pair.Log())) {
            twin.execute(
                    "CREATE TABLE three (id INT PRIMARY KEY, body TEXT, FULLTEXT (body))",
                    "INSERT INTO three VALUES (1, 'apple pie'), (2, 'apple tart'), (3, 'cherry apple'), (4, 'plum')");
            String search = "SELECT id FROM three WHERE MATCH (body) AGAINST ('apple')";
            twin.assertSameInOrder(search + " ORDER BY id");
            twin.assertSame(search.replace("id", "COUNT(*)") + " > 0");
            twin.assertSame("SELECT id FROM one WHERE ref IN (" + search + ")");
            for (String words : List.of("(SELECT 'pie')", "(SELECT CONCAT('pl', 'um'))")) {
                twin.assertSameInOrder(search.replace("'apple'", words) + " ORDER BY id");
                twin.assertSame(search.replace("'apple'", words + " IN BOOLEAN MODE"));
            }
            assertThat(twin.assertRefused(search.replace("'apple'", "(SELECT MAX(body) FROM three)") + " ORDER BY id"))
                    .contains("MATCH … AGAINST");
            String pie = "MATCH (body) AGAINST ('pie' IN BOOLEAN MODE)";
            String apple = "IF(MATCH (body) AGAINST ('apple'), 1, 0)";
            for (String sql : List.of(
                    "SELECT * FROM one a JOIN three t ON t.id = a.ref WHERE " + pie + " OR a.kind = 3",
                    "SELECT a.id FROM one a LEFT JOIN three t ON t.id = a.ref WHERE NOT " + pie,
                    "SELECT a.id, t.id FROM one a LEFT JOIN three t ON t.id = a.ref AND " + pie,
                    "SELECT a.id, t.id FROM three t LEFT JOIN one a ON t.id = a.ref AND " + pie,
                    "SELECT id, CASE WHEN " + pie + " THEN 2 ELSE " + apple + " END FROM three",
                    "SELECT id % 2 AS odd, SUM(" + apple + ") + 1 AS n FROM three GROUP BY odd HAVING n > 2",
                    "SELECT " + apple + " AS found, COUNT(*) FROM three t JOIN one a ON a.ref = t.id GROUP BY found",
                    "SELECT t.*, " + apple + " FROM one a LEFT JOIN three t ON a.ref = t.id")) {
                twin.assertSame(sql);
            }
            assertThat(twin.assertRefused("SELECT CASE WHEN id > 1 THEN 0 ELSE " + pie + " END FROM three"))
                    .contains("relevance");
            assertThat(twin.assertRefused("SET STATEMENT sql_mode = 'ANSI' FOR SELECT 1 || 0 FROM one"))
                    .contains("sql_mode");
            twin.assertSame("SELECT 1 || 0 FROM one");
            assertThat(twin.assertRefused(search)).contains("relevance");
            assertThat(twin.assertRefused(search + " ORDER BY NULL LIMIT 1")).contains("relevance");

            twin.execute("CREATE FUNCTION pies() RETURNS INT RETURN (SELECT COUNT(*) FROM three WHERE " + pie + ")");
            twin.assertSame("SELECT pies()");
            twin.assertSame("SELECT id FROM one WHERE id > pies()");
            searchOneShard(twin);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"MyISAM", "Aria"})
    void relevanceIsAnsweredWhereItFollowsFromTheRows(String engine) throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 6, "", new Pair.Log())) {
            twin.execute(
                    "CREATE TABLE three (id INT PRIMARY KEY, title VARCHAR(9), body TEXT, FULLTEXT (body), FULLTEXT (title, body))"
                            + " ENGINE = " + engine,
                    "INSERT INTO three VALUES (1, 'fruit', 'apple crust'), (2, 'cake', 'apple apple tart'), (3, 'cherry', 'sweet apple'),"
                            + " (4, 'plum', 'plum'), (5, 'figs', 'dates'), (6, NULL, NULL), (7, 'nuts', 'crust'), (8, 'gone', 'apple'), (9, 'pear', 'tart')",
                    "DELETE FROM three WHERE id = 8",
                    "CREATE TABLE whole (id INT PRIMARY KEY, body TEXT, FULLTEXT (body)) ENGINE = " + engine,
                    "INSERT INTO whole VALUES (1, 'apple'), (2, 'figs'), (3, 'pear')");
            String match = "MATCH (body) AGAINST ('apple crust')";
            for (String sql : List.of(
                    "SELECT id, %s FROM three ORDER BY id",
                    "SELECT %s FROM three WHERE id = 2",
                    "SELECT id FROM three WHERE %s LIMIT 3",
                    "SELECT id FROM three WHERE id > 1 ORDER BY %s DESC, id LIMIT 2",
                    "SELECT t.id, %s FROM one a LEFT JOIN three t ON t.id = a.ref + 5 ORDER BY a.id",
                    "SELECT id > 2 AS late, ROUND(SUM(%s), 4) AS total FROM three GROUP BY late",
                    "SELECT * FROM (SELECT id, %s AS score FROM three) d WHERE id = 1",
                    "SELECT %s FROM whole JOIN one USING (id) ORDER BY id",
                    "SELECT MATCH (body, title) AGAINST ('cherry' WITH QUERY EXPANSION) FROM three"
                            + " WHERE MATCH (body) AGAINST ('+apple' IN BOOLEAN MODE) ORDER BY id")) {
                twin.assertSameInOrder(sql.formatted(match));
            }
            twin.execute(
                    "CREATE FUNCTION score(x INT) RETURNS DOUBLE RETURN (SELECT " + match + " FROM three WHERE id = x)",
                    "ALTER TABLE two ADD f DOUBLE NOT NULL DEFAULT 0.30000000000000004, ADD b VARBINARY(3) DEFAULT 0xFF0027, ADD t VARCHAR(3) CHARSET utf8mb4 DEFAULT '😀', ADD n INT DEFAULT (id + 1), ADD h INT DEFAULT 7 INVISIBLE",
                    "CREATE FUNCTION usual(x INT) RETURNS TEXT RETURN (SELECT CONCAT_WS(' ', DEFAULT(f), HEX(DEFAULT(b)), HEX(DEFAULT(t)), DEFAULT(n), DEFAULT(h)) FROM two WHERE id = x)");
            for (String start : List.of("START TRANSACTION READ ONLY", "BEGIN")) {
                twin.execute(start);
                twin.assertSame("SELECT score(1), usual(1)");
                twin.assertSame("SELECT id, score(id), usual(ref) FROM one");
                twin.execute("COMMIT");
            }
            twin.execute("ALTER TABLE two ADD rough FLOAT DEFAULT 1.2345678");
            twin.assertSame("SELECT usual(1)");
            assertThatThrownBy(() -> Twin.execute(twin.client(), "SELECT MATCH (title) AGAINST ('cake') FROM three"))
                    .hasMessageContaining("FULLTEXT index");
            assertThat(twin.assertRefused("UPDATE three SET title = " + match + " WHERE id = 1"))
                    .contains("relevance");
        }
    }

    @Test
    void theRefusalOfAnUnreadFunctionNamesTheMissingRight() throws SQLException {
        Backend backend = Backend.MARIADB;
        try (Twin twin = Pair.start(backend, 2, "", new Pair.Log())) {
            twin.execute("CREATE FUNCTION veiled(a INT) RETURNS INT RETURN a + 1");
            String account = "unread@'127.0.0.1'";
            for (int i = 0; i < 2; i++) {
                Connection source = twin.source(i);
                Twin.execute(
                        source, "CREATE USER IF NOT EXISTS " + account + " IDENTIFIED BY '" + backend.password() + "'");
                Twin.execute(source, "GRANT SELECT, EXECUTE, CREATE TEMPORARY TABLES ON * TO " + account);
            }
            String yaml = twin.yaml().replace("username: " + backend.user(), "username: unread");
            try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                    Connection client = kerf.getConnection()) {
                assertThatThrownBy(
                                () -> Twin.execute(client, "SELECT veiled(a.id) FROM one a JOIN two b ON b.id = a.ref"))
                        .hasMessageContaining("SELECT on mysql.proc");
            } finally {
                Twin.execute(twin.source(0), "DROP USER " + account);
            }
        }
    }

    private static void searchOneShard(Twin twin) throws SQLException {
        String match = "MATCH (body) AGAINST ('apple')";
        String shard = " FROM three WHERE id IN (1, 5, 9)";
        twin.execute(
                "INSERT INTO three VALUES (5, 'apple apple'), (9, 'fig')",
                "CREATE VIEW ranked AS SELECT id, " + match + " AS score FROM three",
                "CREATE TABLE whole (id INT PRIMARY KEY, body TEXT, FULLTEXT (body))",
                "INSERT INTO whole VALUES (1, 'apple'), (2, 'fig')",
                "UPDATE three SET body = 'apple pies' WHERE id = 1 AND " + match,
                "DELETE FROM three WHERE id = 9 AND " + match);
        for (String sql : List.of(
                "SELECT id" + shard + " AND " + match,
                "SELECT id" + shard + " AND " + match + " <> 0 ORDER BY id LIMIT 1",
                "SELECT id" + shard + " AND MATCH (body) AGAINST ('+apple -pies' IN BOOLEAN MODE) > 0 LIMIT 1",
                "SELECT id, " + match + " > 0 AS found" + shard,
                "SELECT id FROM whole ORDER BY " + match + " DESC LIMIT 1")) {
            twin.assertSame(sql);
        }
        String ranked = "SELECT id" + shard + " ORDER BY " + match + " DESC LIMIT 1";
        for (String sql : List.of(
                ranked,
                "SELECT " + match + shard,
                "SELECT MATCH (body) AGAINST ('apple' IN BOOLEAN MODE)" + shard,
                "SELECT id" + shard + " AND " + match + " > 0.1",
                "SELECT id" + shard + " AND " + match + " LIMIT 1",
                "SELECT id" + shard + " AND MATCH (body) AGAINST ('pies' WITH QUERY EXPANSION)",
                "SELECT score FROM ranked WHERE id = 1",
                "UPDATE three SET body = " + match + " WHERE id = 1",
                "DELETE" + shard + " AND " + match + " LIMIT 1")) {
            assertThat(twin.assertRefused(sql)).contains("props.shard-relevance");
        }
        try (KerfDataSource accepting = Kerf.builder()
                        .yaml(twin.yaml() + "\nprops: {shard-relevance: true}\n")
                        .build();
                Connection client = accepting.getConnection()) {
            String own = "SELECT id, " + match + " AS score FROM three%s WHERE id IN (1, 5, 9)";
            Twin.assertAgrees(
                    own, Answer.of(client, own.formatted("")), Answer.of(twin.source(1), own.formatted("_1")), false);
            assertThat(Answer.of(client, "SELECT " + match + " FROM three"))
                    .isInstanceOfSatisfying(
                            Answer.Failure.class,
                            failure -> assertThat(failure.error().getMessage()).contains("across shards"));
        }
    }

    @Test
    void oraclesModeAndAFailedInto() throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 6, "", new Pair.Log())) {
            for (String rest : List.of("ORDER BY id DESC", "WHERE id IN (1, 5)")) {
                for (Connection connection : List.of(twin.oracle(), twin.client())) {
                    assertThatThrownBy(() -> Twin.execute(connection, "SELECT id INTO @first FROM one " + rest))
                            .hasMessageContaining("more than one row");
                }
                twin.assertSame("SELECT @first FROM two");
            }
            twin.assertSame("SELECT id minus FROM one");
            twin.execute("CREATE SEQUENCE s", "SET sql_mode = ORACLE");
            twin.assertSame("SELECT id FROM one MINUS SELECT ref FROM two");
            twin.assertSame("SELECT s.nextval FROM one");
            twin.assertSame("SELECT s.currval, id FROM one WHERE id < s.currval - 3");
        }
    }

    @Test
    void codeOverCopiesTellsAFieldsCallFromAColumn() throws SQLException {
        try (Twin twin = Pair.start(Backend.POSTGRESQL, 6, "", new Pair.Log())) {
            twin.execute(
                    "CREATE FUNCTION label(one) RETURNS text LANGUAGE sql AS 'SELECT max(note) FROM two WHERE id = $1.ref'");
            String define = "CREATE OR REPLACE FUNCTION tried() RETURNS text LANGUAGE plpgsql AS $$ %s; END $$";
            for (String body : List.of(
                    "BEGIN RETURN (SELECT max(o.label) FROM one o)",
                    "BEGIN RETURN (SELECT min(label) FROM (SELECT one.label FROM one WHERE one.id > 1) s)",
                    "BEGIN RETURN (SELECT string_agg(k.label || o.label, ',' ORDER BY o.id) FROM one AS o, kinds k WHERE k.kind = o.kind)",
                    "BEGIN RETURN (SELECT count(o.label) FROM two t LEFT JOIN one o ON o.id = t.ref)")) {
                twin.execute(define.formatted(body));
                twin.assertSame("SELECT tried()");
            }
            for (String body : List.of(
                    "BEGIN RETURN (SELECT max(o.label) FROM one o (label))",
                    "BEGIN RETURN (SELECT max(o.label) FROM one o) || (SELECT max(o.label) FROM kinds o)",
                    "BEGIN RETURN (WITH one AS (SELECT note AS label FROM two) SELECT max(o.label) FROM one o)",
                    "DECLARE o kinds; BEGIN PERFORM FROM one o; RETURN o.label")) {
                twin.execute(define.formatted(body));
                twin.assertSame("SELECT tried()");
            }
            twin.execute("ALTER FUNCTION tried STABLE");
            twin.assertSame("SELECT id FROM one WHERE tried() IS NULL");

            twin.execute(
                    "CREATE FUNCTION partner(int) RETURNS text LANGUAGE sql AS 'SELECT max(note) FROM two WHERE id = $1'",
                    "CREATE FUNCTION caption(one) RETURNS text LANGUAGE sql AS 'SELECT partner($1.ref)'",
                    "CREATE FUNCTION next(x int) RETURNS text LANGUAGE sql AS 'SELECT (x + 1).partner'");
            for (String sql : List.of(
                    "SELECT (o).label, (o.*).label FROM one o",
                    "SELECT (ref).partner, (length((ref + 1).partner) - 3).partner AS x FROM one",
                    "SELECT d.caption FROM (SELECT * FROM one) d",
                    "SELECT (d.r).caption FROM (SELECT o AS r FROM one o) d",
                    "SELECT next(id) FROM one",
                    "SELECT (d).partner, d.partner FROM (SELECT partner(ref) FROM one) d",
                    "SELECT (ref).partner, (d).partner AS own FROM (SELECT ref, note AS partner FROM one) d",
                    "SELECT d.label, (k).label AS own FROM (SELECT * FROM one) d JOIN kinds k USING (kind)")) {
                twin.assertSame(sql);
            }
            twin.execute("BEGIN", "ALTER TABLE kinds ADD partner int");
            twin.assertSame("SELECT (ref + ?).partner FROM one", 1);
            twin.execute("ROLLBACK");
        }
    }

    @Test
    void aSourceWithAShardOfTheTableFinishesIfTheBestOneHasNone() throws SQLException {
        String rules = Pair.RULES.replace("one: {actualDataSources: 'ds_0,ds_1'", "one: {actualDataSources: ds_1")
                + "- !SINGLE\n  tables: [ds_0.near]\n";
        try (Twin twin = Twin.start(Backend.MARIADB, 2, rules)) {
            twin.execute(
                    "CREATE TABLE one (id INT PRIMARY KEY, n INT DEFAULT 4, token CHAR(36) DEFAULT (UUID()))",
                    "CREATE TABLE near (id INT PRIMARY KEY)",
                    "INSERT INTO one VALUES (1, 1, 'a'), (2, 2, 'b')",
                    "INSERT INTO near VALUES (1), (3)");
            twin.assertSame("SELECT DEFAULT(n), one.id FROM near LEFT JOIN one ON one.id = near.id");
            twin.assertSame("SELECT LENGTH(DEFAULT(token)) FROM near JOIN one USING (id)");
        }
    }

    @Test
    void aLimitOnExaminedRowsHoldsOnOneShardOnly() throws SQLException {
        Twin twin = Shop.shared(Backend.MARIADB);
        twin.assertSame("SELECT name FROM t_user WHERE user_id = 1 LIMIT ROWS EXAMINED 100");
        for (String sql : List.of(
                "SELECT name FROM t_user LIMIT ROWS EXAMINED 2",
                "SELECT name FROM t_user JOIN t_review USING (user_id) ORDER BY name LIMIT 1, 2 ROWS EXAMINED 9",
                "SELECT name FROM t_user ORDER BY user_id LIMIT 1 ROWS EXAMINED 9 FOR UPDATE SKIP LOCKED",
                "INSERT INTO t_user SELECT * FROM t_user WHERE FALSE LIMIT ROWS EXAMINED 2")) {
            assertThat(twin.assertRefused(sql)).contains("ROWS EXAMINED");
        }
    }

    @Test
    void aLockOnASetIsAnErrorAsOnOneDatabase() throws SQLException {
        Twin twin = Shop.shared(Backend.POSTGRESQL);
        for (String sql : List.of(
                "SELECT generate_series(1, 2) FROM t_user ORDER BY user_id LIMIT 3 FOR UPDATE SKIP LOCKED",
                "SELECT name FROM t_user ORDER BY generate_series(1, 2) LIMIT 3 FOR UPDATE SKIP LOCKED",
                "SELECT generate_series(1, 2) FROM t_user JOIN t_review USING (user_id) FOR UPDATE")) {
            for (Connection connection : List.of(twin.oracle(), twin.client())) {
                assertThatThrownBy(() -> Twin.execute(connection, sql))
                        .hasFieldOrPropertyWithValue("SQLState", "0A000");
            }
        }
        twin.assertSameInOrder("SELECT user_id, g, (SELECT generate_series(1, 1)) FROM t_user, generate_series(1, 2) g"
                + " ORDER BY user_id, g LIMIT 3 FOR UPDATE SKIP LOCKED");
    }

    @Test
    void h2LabelsSubqueriesOfTablesThatShareNoSource() throws SQLException {
        try (Twin twin = Twin.start(
                Backend.H2,
                2,
                Pair.RULES
                        .replace("one: {actualDataSources: 'ds_0,ds_1'", "one: {actualDataSources: ds_0")
                        .replace("two: {actualDataSources: 'ds_0,ds_1'", "two: {actualDataSources: ds_1"))) {
            for (String table : List.of("one", "two")) {
                twin.execute(
                        "CREATE TABLE " + table + " (id INT PRIMARY KEY, ref INT)",
                        "INSERT INTO " + table + " VALUES (1, 2), (2, 3)");
            }
            twin.execute("CREATE VIEW ids AS SELECT id FROM one", "CREATE TABLE kinds (kind INT PRIMARY KEY)");
            twin.execute("BEGIN", "INSERT INTO one VALUES (3, 1)");
            twin.assertSame("select exists (select * from ids)");
            twin.assertSame("select exists (select * from kinds)");
            twin.assertSame("select (select count(*) from one a join two b on b.ref = a.id where b.id = 1)");
            twin.assertSame(
                    "select (select max(id) from one), (select max(id) + ? from two) as n, exists (select * from two)",
                    1);
            twin.assertSame("select (select max(id) from one a), (select min(id) from one)");
            // With the names of shards H2 would find this one too long for a label.
            twin.assertSame("select (select max(id) from one where '" + "x".repeat(190) + "' > cast(ref as varchar))");
            twin.execute("ROLLBACK");
            twin.assertSame("SELECT id FROM one");
        }
    }

    @Test
    void withoutThePluginTheRefusalNamesIt() throws SQLException {
        try (Twin twin = Pair.start(Backend.H2, 8, "sqlFederation: {sqlFederationEnabled: false}\n", new Pair.Log());
                KerfDataSource without = Kerf.builder()
                        .yaml(twin.yaml().replace("false", "true"))
                        .plugins(new ShardingPlugin(), new SinglePlugin())
                        .build();
                Connection connection = without.getConnection()) {
            String refusal = twin.assertRefused(JOIN);
            assertThat(refusal)
                    .contains("ONE, TWO", "may lie on different shards", "plugin-federation", "sqlFederationEnabled");
            assertThat(((Answer.Failure) Answer.of(connection, JOIN)).error().getMessage())
                    .isEqualTo(refusal);
            assertThat(twin.assertRefused("SELECT RANK() OVER (ORDER BY ref) FROM one"))
                    .contains("ONE", "window", "plugin-federation");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRESQL"})
    void aLockingReadOfRowsThatMayBeMissingIsRefused(Backend backend) throws SQLException {
        assertThat(
                        Shop.shared(backend)
                                .assertRefused(
                                        "SELECT u.name FROM t_user u LEFT JOIN t_review r ON r.user_id = u.user_id FOR UPDATE NOWAIT"))
                .contains("locking read")
                .doesNotContain("plugin-federation");
    }

    @ParameterizedTest
    @EnumSource
    void pastACapTheRefusalNamesTheTable(Backend backend) throws SQLException {
        try (Twin twin = Pair.start(
                backend, 200, "sqlFederation: {maxGatheredRows: 100, maxGatheredBytes: 20000}\n", new Pair.Log())) {
            assertThat(twin.assertRefused("SELECT a.note FROM one a, two b WHERE b.id = 1 AND a.id <> b.id"))
                    .containsIgnoringCase("more of one")
                    .contains("100 rows", "maxGatheredRows");
            twin.assertSame(JOIN + " WHERE a.id < 50");
            twin.execute(
                    "ALTER TABLE two ADD COLUMN story " + (backend == Backend.H2 ? "VARCHAR" : "TEXT"),
                    "UPDATE two SET story = REPEAT('long ', 1000)");
            String stories = "SELECT b.story FROM one a JOIN two b ON b.id = a.ref WHERE a.id < ";
            assertThat(twin.assertRefused(stories + 40))
                    .containsIgnoringCase("more of two")
                    .contains("20000 bytes", "maxGatheredBytes");
            twin.assertSame(stories + 1);
            if (backend == Backend.POSTGRESQL) {
                String copied = "SELECT pg_column_size(a.note || b.note) FROM one a, one b WHERE a.id = 1 AND b.id < ";
                assertThat(twin.assertRefused(copied + 150)).contains("more of one", "maxGathered");
                twin.assertSame(copied + 3);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aFunctionRunsUnlessItWouldMeetOnlyAPartOfTheData(Backend backend) throws SQLException {
        try (Twin twin = Pair.start(backend, 8, "", new Pair.Log())) {
            // Made on the finishing source alone, behind Kerf's back.
            String create = backend == Backend.MARIADB
                    ? "CREATE FUNCTION %s(x INT) RETURNS TEXT BEGIN %s; END"
                    : "CREATE FUNCTION %s(x INT) RETURNS TEXT LANGUAGE plpgsql AS $$ BEGIN %s; END $$";
            for (List<String> function : List.of(
                    List.of("doubled", "RETURN REPLACE(CONCAT(x * 2), '4', 'four')"),
                    List.of("label_of", "RETURN (SELECT CONCAT(label, doubled(x)) FROM kinds WHERE kind = x)"),
                    List.of("counted", "RETURN (SELECT COUNT(*) FROM two)"),
                    List.of("indirect", "RETURN counted(x)"),
                    List.of("writing", "DELETE FROM kinds WHERE kind = x; RETURN ''"))) {
                for (Connection connection : List.of(twin.oracle(), twin.source(1))) {
                    Twin.execute(connection, create.formatted(function.get(0), function.get(1)));
                }
            }
            twin.assertSame("SELECT doubled(id) AS n, label_of(kind) AS label FROM one WHERE doubled(ref) <> 'four'");
            twin.assertSame("SELECT counted(id) AS n, indirect(id) AS m FROM one");
            twin.assertSame("SELECT id, writing(-1) FROM one");
            assertThat(twin.assertRefused("SELECT id FROM one ORDER BY writing(id)"))
                    .contains("writing()", "table kinds");
        }
    }
}
