package io.kerf.it.writes;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A row of an upsert that meets another is checked and converted all the same. */
class MetRowsTest {
    private static final List<String> VALUES = List.of(
            "'too long', 1, 1",
            "NULL, 1, 1",
            "'a', -1, 1",
            "'a', 99999, 1",
            "'a', 'x', 1",
            "'a', 1, 1 / 0",
            "'ok      ', 1.6, 1.26");

    private static Twin filled(Backend backend) throws SQLException {
        return Desk.with(
                backend,
                "CREATE TABLE a (id INT PRIMARY KEY, k INT, s VARCHAR(5) NOT NULL, v SMALLINT CHECK (v >= 0),"
                        + " d DECIMAL(3, 1), t VARCHAR(200))",
                "INSERT INTO a (id, k, s) VALUES (1, 1, 'a'), (2, 2, 'b')");
    }

    private static void alike(Twin twin, String sql, String table) {
        Answer found = Answer.of(twin.client(), sql);
        assertThat(found instanceof Answer.Failure failure && failure.isRefusal())
                .as("%s: %s", sql, found)
                .isFalse();
        Twin.assertAgrees(sql, found, Answer.of(twin.oracle(), sql), false);
        twin.assertSame("SELECT /* " + sql + " */ * FROM " + table);
    }

    @ParameterizedTest
    @EnumSource
    void itsValuesAreChecked(Backend backend) throws SQLException {
        Twin twin = filled(backend);
        String upsert =
                switch (backend) {
                    case MARIADB ->
                        "INSERT INTO a (id, k, s, v, d) VALUES %s ON DUPLICATE KEY UPDATE k = k + 1,"
                                + " t = CONCAT(VALUES(s), '|', VALUES(v), '|', VALUES(d))";
                    case POSTGRESQL ->
                        "INSERT INTO a (id, k, s, v, d) VALUES %s ON CONFLICT (id) DO UPDATE SET k = a.k + 1,"
                                + " t = CONCAT(excluded.s, '|', excluded.v, '|', excluded.d)";
                    case H2 -> "MERGE INTO a (id, k, s, v, d) KEY (id) VALUES %s";
                };
        for (String values : VALUES) {
            alike(twin, upsert.formatted("(1, 2, " + values + ")"), "a");
            alike(twin, upsert.formatted("(7, 7, 'new', 1, 1), (2, 7, " + values + ")"), "a");
        }
    }

    @Test
    void mySqlWarnsOfThemOrSkipsTheRow() throws SQLException {
        Twin twin = filled(Backend.MARIADB);
        String upsert = "INSERT %s INTO a (id, k, s, v, d) VALUES (7, 7, 'new', 1, 1), (2, 7, %s)"
                + " ON DUPLICATE KEY UPDATE k = k + 1, s = VALUES(s), v = VALUES(v)";
        try {
            for (String mode : List.of("DEFAULT", "''")) {
                twin.execute("SET sql_mode = " + mode);
                for (String values : VALUES) {
                    alike(twin, upsert.formatted("IGNORE", values), "a");
                    alike(twin, upsert.formatted("", values), "a");
                }
            }
            String computing =
                    "INSERT INTO a (id, k, s, v) VALUES (2, 7, 'too long', 99999) ON DUPLICATE KEY UPDATE k = k + 1, t = ";
            assertThat(warnings(twin.client(), computing + "VALUES(s)"))
                    .hasSize(2)
                    .isEqualTo(warnings(twin.oracle(), computing + "VALUES(s)"));
            assertThat(twin.assertRefused(computing + "VALUES(v)")).contains("that the database replaces");
            twin.assertSame("SELECT * FROM a");
        } finally {
            twin.execute("SET sql_mode = DEFAULT");
        }
    }

    @Test
    void mySqlComputesWithThemAsTheyAreStored() throws SQLException {
        Twin twin = Desk.with(
                Backend.MARIADB,
                "CREATE TABLE n (id INT PRIMARY KEY, c CHAR(4) COLLATE utf8mb4_bin, f FLOAT, g DOUBLE(5, 1), h TIME,"
                        + " x BINARY(3), e ENUM('p', 'q'), t VARCHAR(200), u INT DEFAULT 0)",
                "INSERT INTO n (id) VALUES (1)",
                "CREATE TRIGGER counts BEFORE UPDATE ON n FOR EACH ROW SET NEW.u = OLD.u + 1");
        String upsert = "INSERT INTO n (id, c, f, g, h, x, e) VALUES (1, 'a ', 0.1, '1.26', 102, 'a', 2)"
                + " ON DUPLICATE KEY UPDATE id = id + 0, ";
        for (String assignment : List.of(
                "t = CONCAT(VALUES(c), '|', VALUES(c) = 'A')",
                "t = CONCAT(VALUES(f) * 10, '|', VALUES(g) * 10)",
                "t = CONCAT(VALUES(h), '|', HEX(VALUES(x)))",
                "e = IF(u > 0, VALUES(e), e)")) {
            alike(twin, upsert + assignment, "n");
        }
        assertThat(twin.assertRefused(upsert + "t = VALUES(e)")).contains("only an insertion converts");
        assertThat(
                        twin.assertRefused(
                                "INSERT INTO n (id, g) VALUES (1, RAND()) ON DUPLICATE KEY UPDATE id = id + 0, g = VALUES(g), t = VALUES(g)"))
                .contains("computed twice");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void otherWritesCheckWhatTheySkipOrReplace(Backend backend) throws SQLException {
        Twin twin = filled(backend);
        String row = " INTO a (id, k, s, v, d) VALUES (1, 2, %1$s), (1, 3, %1$s)";
        List<String> writes = backend == Backend.MARIADB
                ? List.of("INSERT IGNORE" + row, "REPLACE" + row, "INSERT" + row + " ON DUPLICATE KEY UPDATE v = 3")
                : List.of(
                        "INSERT" + row + " ON CONFLICT DO NOTHING",
                        "INSERT" + row + " ON CONFLICT (id) DO UPDATE SET v = 3 WHERE false");
        for (String values : VALUES) {
            for (String write : writes) {
                alike(twin, write.formatted(values), "a");
            }
        }
        if (backend == Backend.MARIADB) {
            alike(twin, "UPDATE IGNORE a SET k = k + 1, s = 'too long'", "a");
            alike(twin, "UPDATE IGNORE a SET k = k + 1, v = -1", "a");
        }
    }

    @Test
    void mySqlMeetsARowByTheKeyThatItWouldStore() throws SQLException {
        Twin twin = Desk.with(
                Backend.MARIADB,
                "CREATE TABLE a (id VARCHAR(2) COLLATE utf8mb4_unicode_ci PRIMARY KEY, k INT, v INT)",
                "CREATE TABLE b (id INT AUTO_INCREMENT, k INT, PRIMARY KEY (id), UNIQUE (k))",
                "INSERT INTO a VALUES ('éé', 1, 0)",
                "INSERT INTO b (k) VALUES (1), (2)");
        for (String key : List.of("x'c3a9c3a9'", "'ÉÉ  '", "'ééé'")) {
            for (String assignment : List.of("v = v + 1", "k = k + 4")) {
                alike(
                        twin,
                        "INSERT IGNORE INTO a VALUES (" + key + ", 2, 0) ON DUPLICATE KEY UPDATE " + assignment,
                        "a");
            }
        }
        alike(twin, "INSERT INTO b (k) VALUES (1) ON DUPLICATE KEY UPDATE k = k + 10", "b");
        twin.assertSame("SELECT LAST_INSERT_ID()");
    }

    @Test
    void postgresComputesWithThemAsTheyAreStored() throws SQLException {
        Twin twin = Desk.with(
                Backend.POSTGRESQL,
                "CREATE TABLE n (id INT PRIMARY KEY, c CHAR(4) COLLATE \"C\", t TEXT)",
                "INSERT INTO n (id) VALUES (1)");
        alike(
                twin,
                "INSERT INTO n VALUES (1, 'a') ON CONFLICT (id) DO UPDATE SET id = n.id + 1,"
                        + " t = CONCAT(excluded.c, '|', pg_collation_for(excluded.c))",
                "n");
    }

    @Test
    void shardsThatShareAConnectionKeepTheirWarnings() throws SQLException {
        Twin twin = Desk.with(
                Backend.MARIADB,
                "CREATE TABLE n (id INT PRIMARY KEY)",
                "INSERT INTO n VALUES (1), (2), (3), (4), (5), (6), (7), (8)");
        for (boolean autoCommit : new boolean[] {false, true}) {
            twin.client().setAutoCommit(autoCommit);
            for (String sql : List.of(
                    "SELECT 1 / (id - id) FROM n",
                    "SELECT 1 / (id - id) FROM n LIMIT 9",
                    "SELECT SUM(1 / (id - id)) FROM n",
                    "SELECT id FROM n WHERE 1 / (id - id)")) {
                assertThat(warnings(twin.client(), sql)).as(sql).hasSize(8).isEqualTo(warnings(twin.oracle(), sql));
            }
        }
    }

    private static List<Integer> warnings(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            if (statement.execute(sql)) {
                ResultSet rows = statement.getResultSet();
                while (rows.next()) {
                    rows.getObject(1);
                }
            }
            List<Integer> codes = new ArrayList<>();
            for (SQLWarning each = statement.getWarnings(); each != null; each = each.getNextWarning()) {
                codes.add(each.getErrorCode());
            }
            return codes;
        }
    }
}
