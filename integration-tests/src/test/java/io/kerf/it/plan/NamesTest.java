package io.kerf.it.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Shop;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Statements whose text could mean something else on a shard than in one database. */
class NamesTest {
    private static final String RULES = """
            rules:
            - !SHARDING
              tables:
                u: {databaseStrategy: {standard: {shardingColumn: uid, shardingAlgorithmName: two}}}
                o:
                  actualDataNodes: ds_${0..1}.o_${0..1}
                  databaseStrategy: {standard: {shardingColumn: uid, shardingAlgorithmName: two}}
                  tableStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: two}}
              shardingAlgorithms:
                two: {type: MOD, props: {sharding-count: 2}}
            """;

    private static Twin start(Backend backend) throws SQLException {
        Twin twin = Twin.start(backend, 2, RULES);
        twin.execute(
                "CREATE TABLE u (uid INT, n INT)",
                "CREATE TABLE o (id INT, uid INT, q INT)",
                "CREATE TABLE s (n INT)",
                "INSERT INTO u VALUES (1, 1), (2, 2), (3, 3)",
                "INSERT INTO o VALUES (1, 1, 5), (2, 1, 4), (3, 2, 9), (4, 2, 8), (5, 3, 1)",
                "INSERT INTO s VALUES (0)");
        return twin;
    }

    @ParameterizedTest
    @EnumSource
    void keepsTheMeaningOfNames(Backend backend) throws SQLException {
        try (Twin twin = start(backend)) {
            twin.assertSame("SELECT*FROM\"o\"WHERE uid=1"
                    .replace("\"o\"", backend.dialect().quote(backend == Backend.H2 ? "O" : "o")));
            for (String sql : List.of(
                    "WITH o_0 AS (SELECT 4 AS id, 2 AS uid) SELECT * FROM o WHERE id = 4 AND uid = 2",
                    "WITH o_0 AS (SELECT 4 AS id) SELECT q, o_0.id FROM o JOIN o_0 USING (id)",
                    "WITH RECURSIVE o_0 (n) AS (SELECT id FROM o WHERE id = 1 UNION ALL SELECT q FROM o_0 JOIN o ON id = n AND q > 4)"
                            + " SELECT x.n FROM o_0 x",
                    "WITH O_0 AS (SELECT 4 AS id), o_1 AS (SELECT id FROM O_0) SELECT q FROM o WHERE id IN (SELECT o_1.id FROM o_1)",
                    "WITH o_0 AS (SELECT 1 AS q) SELECT (SELECT COUNT(*) FROM o WHERE id = 4 AND uid = 2 AND q > o_0.q) AS n FROM o_0",
                    "SELECT * FROM o JOIN o AS o_0 USING (id, uid, q)",
                    "SELECT (SELECT COUNT(*) FROM o WHERE id = 4 AND uid = 2 AND q > o_0.q) AS n FROM (SELECT 1 AS q) o_0")) {
                twin.assertSame(sql);
            }
            twin.execute("INSERT INTO o VALUES (6, 2, 7)");
            String count = "(SELECT COUNT(*) FROM o WHERE id = 4 AND uid = 2 AND q > o_0.q)";
            twin.assertSame("UPDATE o o_0 SET q = 2 + " + count + " WHERE id = 6 AND uid = 2 AND q = 7");
            twin.assertSame("SELECT * FROM o");
            if (backend == Backend.POSTGRESQL) {
                twin.assertSame("DELETE FROM o o_0 WHERE id = 6 AND uid = 2 AND 1 = " + count);
                twin.assertSame("SELECT " + count + " FROM (SELECT 7 AS q) a JOIN (SELECT 7 AS q) b USING (q) AS o_0");
                twin.assertSame("SELECT " + count + " FROM ((SELECT 7 AS q) a CROSS JOIN s) AS o_0");
            }
            String delete =
                    "DELETE FROM o WHERE id = 4 AND uid = 2 AND EXISTS (SELECT 1 FROM (SELECT 1 AS q) o_0 WHERE o_0.q = o.q)";
            if (backend == Backend.MARIADB) {
                assertThat(twin.assertRefused(delete)).contains("aliases");
            } else {
                twin.assertSame(delete);
            }
            if (backend != Backend.MARIADB) {
                twin.assertSameInOrder("SELECT * FROM (SELECT * FROM o ORDER BY q) t LIMIT 3");
                twin.assertSameInOrder("SELECT * FROM (SELECT * FROM (SELECT * FROM o ORDER BY q DESC) a) b");
            }
            if (backend == Backend.H2) {
                twin.assertRefused("WITH u AS (SELECT 1 AS uid) SELECT * FROM u");
                twin.assertRefused("DELETE FROM o WHERE _ROWID_ = 1");
            }
        }
    }

    @Test
    void onMariaDb() throws SQLException {
        try (Twin twin = start(Backend.MARIADB)) {
            twin.assertSame("SELECT * FROM u WHERE uid = 1 /*! OR uid = 2 */");
            twin.assertSameInOrder("SELECT uid /*!50100 , q */ FROM o /*M! ORDER BY id */ LIMIT 4");
            assertThat(twin.preview("SELECT shop.u.n FROM u WHERE uid = 1").get(0))
                    .contains("SELECT u.n FROM u WHERE uid = 1");
            twin.assertRefused("WITH u AS (SELECT 1) SELECT * FROM shop.u");
            String real = twin.source(0).getCatalog();
            assertThatThrownBy(() -> Twin.execute(twin.client(), "INSERT INTO " + real + ".u VALUES (7, 7)"))
                    .hasMessageContaining("is data source ds_0");

            twin.execute("SET @q = 'DELETE FROM u'", "PREPARE p FROM 'SELECT n + ? FROM s'");
            twin.assertSame("EXECUTE p USING 2");
            twin.assertSame("EXECUTE IMMEDIATE 'SELECT n + ? FROM s' USING 2");
            twin.assertRefused("PREPARE p FROM @q");
            twin.assertRefused("EXECUTE IMMEDIATE @q");
        }
    }

    @Test
    void onPostgresql() throws SQLException {
        try (Twin twin = start(Backend.POSTGRESQL)) {
            twin.assertSame("WITH w AS (UPDATE s SET n = n + 1) SELECT id FROM o WHERE uid = 2");
            twin.assertSame("WITH w AS (UPDATE s SET n = n + 1) SELECT id FROM o WHERE uid = 2 AND id = 4");
            twin.assertSame("SELECT n FROM s");
            twin.assertRefused("DELETE FROM o WHERE ctid = '(0,1)'");
            twin.assertRefused("SELECT * FROM o WHERE ctid = '(0,1)'");
            twin.assertRefused("INSERT INTO u OVERRIDING USER VALUE VALUES (7, 7)");
            twin.assertSame("SELECT o.count FROM o");
            twin.assertRefused("SELECT table_to_xml('u', true, false, '')");

            twin.execute("ALTER TABLE u ADD \"UID\" INT DEFAULT 2");
            twin.assertSame("SELECT n FROM u WHERE \"UID\" = 2");
            twin.assertSame("SELECT n FROM u WHERE \"UID\" BETWEEN 2 AND 2");

            twin.execute("CREATE SCHEMA x", "CREATE TABLE x.s (n INT)", "INSERT INTO x.s VALUES (5)");
            twin.assertSame("SELECT (SELECT public.s.n FROM x.s) FROM public.s");
        }
    }

    @Test
    void aLoneSourceAnswersToItsOwnName() throws SQLException {
        try (Twin twin = Twin.start(Backend.MARIADB, 1, "")) {
            twin.execute("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)");
            Twin.execute(twin.client(), "USE " + twin.source(0).getCatalog());
            twin.assertSame("SELECT n FROM t");
            Twin.execute(twin.oracle(), "INSERT INTO t VALUES (2)");
            Twin.execute(twin.client(), "USE " + twin.oracle().getCatalog());
            twin.assertSame("SELECT n FROM t");
        }
    }

    @Test
    void aStarNeedsShardsThatAgree() throws SQLException {
        try (Twin twin = start(Backend.MARIADB)) {
            Twin.execute(twin.source(1), "ALTER TABLE u MODIFY n INT FIRST");
            assertThatThrownBy(() -> Twin.execute(twin.client(), "SELECT * FROM u"))
                    .hasMessageContaining("[uid, n] and [n, uid]");
            twin.assertSame("SELECT uid, n FROM u");
        }
    }

    @Test
    void doesNotPlaceByAValueThatTheDatabaseIgnores() throws SQLException {
        try (Twin twin = start(Backend.MARIADB)) {
            twin.execute("DROP TABLE u", "CREATE TABLE u (n INT, uid INT AS (n + 1) STORED)");
            twin.assertRefused("INSERT IGNORE INTO u VALUES (2, 2)");
        }
    }

    @Test
    void placesByTheColumnsThatAnotherProcessHasAdded() throws SQLException {
        try (Twin twin = start(Backend.MARIADB)) {
            for (Connection connection : new Connection[] {twin.source(0), twin.source(1), twin.oracle()}) {
                Twin.execute(connection, "ALTER TABLE u ADD COLUMN tenant INT FIRST");
            }
            twin.execute("INSERT INTO u VALUES (10, 11, 0)");
            twin.assertSame("SELECT * FROM u WHERE uid = 11");
        }
    }

    @ParameterizedTest
    @EnumSource
    void theWrongJdbcMethodRunsNothing(Backend backend) throws SQLException {
        try (Twin twin = start(backend);
                Statement plain = twin.client().createStatement();
                PreparedStatement prepared = twin.client().prepareStatement("DELETE FROM u")) {
            assertThatThrownBy(prepared::executeQuery).hasMessageContaining("was not run");
            assertThatThrownBy(() -> plain.executeQuery("DROP TABLE u")).hasMessageContaining("was not run");
            if (backend != Backend.H2) {
                assertThatThrownBy(() -> plain.executeUpdate("DELETE FROM u RETURNING uid"))
                        .hasMessageContaining("was not run");
            }
            assertThat(prepared.executeUpdate()).isEqualTo(3);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRESQL"})
    void aQuotedNameInAnotherCaseIsNotTheRulesTable(Backend backend) throws SQLException {
        try (Twin twin = Shop.fresh(backend)) {
            for (String sql : List.of("DROP TABLE IF EXISTS \"T_Order\"", "DELETE FROM \"T_Product\"")) {
                assertThat(((Answer.Failure) Answer.of(twin.client(), sql))
                                .error()
                                .getMessage())
                        .contains("differs only in case");
            }
            Shop.assertSameContents(twin, List.of("t_order", "t_product"));
        }
    }

    @Test
    void postgresFoldsOnlyTheAsciiLettersOfAShardsName() throws SQLException {
        try (Twin twin = Twin.start(
                Backend.POSTGRESQL, 2, RULES.replace(" o:", " ÄRGER:").replace(".o_", ".ÄRGER_"))) {
            Twin.execute(twin.oracle(), "CREATE TABLE ÄRGER (id INT, uid INT)");
            for (int shard = 0; shard < 4; shard++) {
                Twin.execute(twin.source(shard / 2), "CREATE TABLE ÄRGER_" + shard % 2 + " (id INT, uid INT)");
            }
            twin.execute("INSERT INTO ÄRGER VALUES (1, 1), (2, 1), (3, 2), (4, 2)");
            twin.assertSame("SELECT id, uid FROM ÄRGER");
            twin.assertSame("SELECT uid FROM Ärger WHERE id = 3 AND uid = 2");
        }
    }

    @Test
    void mariaDbLabelsAnEditedItemThatHoldsAnEmoji() throws SQLException {
        try (Twin twin = start(Backend.MARIADB)) {
            twin.execute("CREATE VIEW v AS SELECT DISTINCT uid FROM o");
            twin.assertSame("SELECT CONCAT('😀', (SELECT MAX(n) FROM s), LENGTH(DATABASE()) > 0)");
            twin.assertSame("SELECT CONCAT('😀', (SELECT MAX(uid) FROM v))");
        }
    }
}
