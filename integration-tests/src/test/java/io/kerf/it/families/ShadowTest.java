package io.kerf.it.families;

import static io.kerf.it.support.Queries.answer;
import static io.kerf.it.support.Queries.numbers;
import static io.kerf.it.support.Queries.texts;
import static io.kerf.it.support.Queries.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.run.Hints;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import io.kerf.plugin.shadow.ShadowPlugin;
import io.kerf.plugin.single.SinglePlugin;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The shadow rule with no other plugin but single. Source 0 is the shadow, so that it would be the default one. */
class ShadowTest {
    private static final String RULES = """
            rules:
            - !SHADOW
              dataSources:
                pair: {productionDataSourceName: ds_1, shadowDataSourceName: ds_0}
              tables:
                t: {dataSourceNames: [pair], shadowAlgorithmNames: [i, u, d, s, named, named_read, hinted]}
              shadowAlgorithms:
                i: {type: VALUE_MATCH, props: {operation: insert, column: k, value: 7}}
                u: {type: VALUE_MATCH, props: {operation: update, column: k, value: 7}}
                d: {type: VALUE_MATCH, props: {operation: delete, column: k, value: 7}}
                s: {type: VALUE_MATCH, props: {operation: SELECT, column: K, value: 7}}
                named: {type: REGEX_MATCH, props: {operation: insert, column: name, regex: 'test.*'}}
                named_read: {type: REGEX_MATCH, props: {operation: select, column: name, regex: 'test.*'}}
                hinted: {type: SQL_HINT}
            """;

    private static Twin start(Backend backend) throws SQLException {
        Twin twin = Twin.start(backend, 2, RULES, new SinglePlugin(), new ShadowPlugin());
        for (String hint : List.of("", "/* SHARDINGSPHERE_HINT: SHADOW=true */ ")) {
            answer(twin.client(), hint + "CREATE TABLE t (id INT PRIMARY KEY, k INT, name VARCHAR(20))");
        }
        answer(twin.client(), "CREATE TABLE other (id INT)");
        return twin;
    }

    private static void assertIds(Twin twin, List<Integer> real, List<Integer> shadow) throws SQLException {
        assertThat(numbers(twin.source(1), "SELECT id FROM t ORDER BY id")).isEqualTo(real);
        assertThat(numbers(twin.source(0), "SELECT id FROM t ORDER BY id")).isEqualTo(shadow);
    }

    @ParameterizedTest
    @EnumSource
    void eachRowGoesToItsSideAndAllCommitTogether(Backend backend) throws SQLException {
        try (Twin twin = start(backend)) {
            Connection client = twin.client();
            assertThat(
                            update(
                                    client,
                                    "INSERT INTO t VALUES (1, 7, 'a'), /* , */ (2, 10000, 'b,(c)'), (3, '07', NULL), (4, 1, 'test4')"))
                    .isEqualTo(4);
            assertThat(
                            update(
                                    client,
                                    "INSERT INTO t VALUES (50000, 1, ''), /* , */ (6, 7, 'b'), (7, '1', NULL), (8, 1, 'contest')"))
                    .isEqualTo(4);
            assertThat(update(client, "INSERT INTO t (name, k, id) VALUES (?, ?, 9), ('x', ?, ?);", "x", 7L, 8, 10))
                    .isEqualTo(2);
            assertIds(twin, List.of(2, 7, 8, 10, 50000), List.of(1, 3, 4, 6, 9));
            assertThat(twin.ranOn("INSERT INTO t VALUES (1, 1, ''), (2, 7, '')"))
                    .containsExactly("ds_1", "ds_0");

            for (String rows :
                    List.of("(20, 1, ''), (1, 7, '')", "(1, 7, ''), (20, 1, '')", "(20, 7, ''), (2, 1, '')")) {
                assertThatThrownBy(() -> update(client, "INSERT INTO t VALUES " + rows))
                        .matches(e -> ((SQLException) e).getSQLState().startsWith("23"));
            }
            assertThat(update(client, "UPDATE t SET name = 'changed' WHERE k = ?", 7))
                    .isEqualTo(4);
            assertThat(update(client, "DELETE FROM t WHERE id > 3 AND k IN (7)"))
                    .isEqualTo(2);
            assertThat(update(client, "DELETE FROM t WHERE id > 7")).isEqualTo(3);
            assertIds(twin, List.of(2, 7), List.of(1, 3, 4));
            assertThat(numbers(client, "SELECT id FROM t WHERE name = 'test4'")).containsExactly(4);
            if (backend != Backend.H2) {
                assertThat(numbers(client, "INSERT INTO t VALUES (31, 1, ''), (32, 7, ''), (33, 1, '') RETURNING id"))
                        .containsExactly(31, 32, 33);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aMixedBatchIsSplitAndAtomic(Backend backend) throws SQLException {
        try (Twin twin = start(backend);
                PreparedStatement insert =
                        twin.client().prepareStatement("INSERT INTO t (id, k) VALUES (?, ?), (?, ?)");
                Statement plain = twin.client().createStatement()) {
            add(insert, 1, 1, 2, 1);
            add(insert, 3, 7, 4, 1);
            add(insert, 5, 7, 6, 7);
            assertThat(Arrays.stream(insert.executeBatch()).boxed())
                    .hasSize(3)
                    .allMatch(count -> count == 2 || count == Statement.SUCCESS_NO_INFO);
            assertIds(twin, List.of(1, 2, 4), List.of(3, 5, 6));

            add(insert, 11, 1, 12, 1);
            add(insert, 13, 7, 5, 7);
            assertThatThrownBy(insert::executeBatch)
                    .isInstanceOfSatisfying(BatchUpdateException.class, e -> assertThat(e.getUpdateCounts())
                            .containsOnly(Statement.EXECUTE_FAILED));
            plain.addBatch("DELETE FROM t WHERE k = 7");
            plain.addBatch("INSERT INTO t (id) VALUES (1)");
            assertThatThrownBy(plain::executeBatch).isInstanceOf(BatchUpdateException.class);
            assertIds(twin, List.of(1, 2, 4), List.of(3, 5, 6));
        }
    }

    private static void add(PreparedStatement statement, int... values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            statement.setInt(i + 1, values[i]);
        }
        statement.addBatch();
    }

    @Test
    void theSideOfEachKindOfStatement() throws SQLException {
        String cases = """
                real    SELECT 1
                real    SELECT * FROM t
                real    SELECT * FROM t WHERE k = 1
                real    SELECT * FROM t WHERE k IN (1, 2, NULL) OR id = 7
                real    SELECT * FROM t WHERE k <> 7 AND k NOT IN (7) AND NOT (k = 7)
                real    SELECT * FROM t WHERE k > 5 AND name LIKE 'real%'
                real    SELECT CASE WHEN k = 7 THEN 1 END FROM t
                real    SELECT * FROM t JOIN other o ON o.id = t.k
                real    SELECT * FROM t WHERE k = 1 AND k IN (SELECT id FROM other)
                real    INSERT INTO t (id) VALUES (7)
                real    INSERT INTO t VALUES (1, NULL, DEFAULT)
                real    UPDATE t SET k = k + 7 WHERE id = 1
                real    /* kerf: shadow=false */ INSERT INTO t SELECT id, id, '' FROM other
                real    /* kerf: shadow=true */ SELECT * FROM other
                shadow  SELECT * FROM t WHERE 7 = k
                shadow  SELECT * FROM t WHERE k = 7.0 AND id > 3
                shadow  SELECT * FROM t WHERE k = '7' OR k IN (7, NULL)
                shadow  SELECT * FROM t WHERE k = 3 + 4
                shadow  SELECT * FROM t WHERE k = 1 AND name = 'test'
                shadow  SELECT * FROM t WHERE (id, k) IN ((1, 7), (2, 7))
                shadow  SELECT * FROM (SELECT * FROM t) d WHERE d.k = 7
                shadow  SELECT * FROM t JOIN other o ON o.id = t.k WHERE o.id = 7
                shadow  DELETE FROM other WHERE id IN (SELECT id FROM t WHERE k = 7)
                shadow  INSERT INTO t SELECT id, 7, '' FROM other
                shadow  INSERT INTO t VALUES (1, ABS(1), 'test')
                shadow  UPDATE t SET name = 'x' /* kerf: SHADOW = TRUE */ WHERE k = 1
                shadow  /* kerf: shadow=true */ SELECT 1
                shadow  /* kerf: shadow=true */ TRUNCATE TABLE t
                refused SELECT * FROM t WHERE k IN (1, 7)
                refused SELECT * FROM t WHERE k = 7 OR id = 1
                refused SELECT * FROM t WHERE k = ABS(7)
                refused SELECT * FROM t WHERE k IN (SELECT id FROM other)
                refused SELECT * FROM t WHERE k BETWEEN 7 AND 9
                refused SELECT * FROM t WHERE k + 0 = 7
                refused SELECT * FROM t WHERE name LIKE 'test%'
                refused SELECT id FROM t WHERE k = 7 UNION SELECT id FROM t WHERE k = 1
                refused WITH c AS (SELECT * FROM t) SELECT * FROM c WHERE k = 7
                refused WITH c AS (SELECT k AS z FROM t) SELECT * FROM c WHERE z = 7
                refused WITH c (y, z) AS (SELECT id, k FROM t) SELECT * FROM c WHERE z = 7
                real    WITH c (y, z) AS (SELECT id, k FROM t) SELECT * FROM c WHERE y = 7
                refused UPDATE t SET k = 7 WHERE k = 1
                refused INSERT INTO t VALUES (1, ABS(7), '')
                refused INSERT INTO t VALUES (1, 6.9, '')
                refused INSERT INTO t SELECT id, id, '' FROM other
                refused /* kerf: shadow=false */ DELETE FROM t WHERE k = 7
                refused /* kerf: shadow=true */ DELETE FROM other
                """;
        try (Twin twin = start(Backend.H2)) {
            List<String> wrong = new ArrayList<>();
            for (String line : cases.lines().toList()) {
                String found;
                try {
                    found = twin.ranOn(line.substring(8)).equals(List.of("ds_0")) ? "shadow" : "real";
                } catch (KerfException e) {
                    found = e.code() == ErrorCode.REFUSED ? "refused" : e.getMessage();
                }
                if (!line.startsWith(found)) {
                    wrong.add(line + ", but is " + found);
                }
            }
            assertThat(wrong).isEmpty();
            String unparsed =
                    "MERGE INTO t USING (VALUES 1) o(id) ON t.id = o.id WHEN NOT MATCHED THEN INSERT (id) VALUES (o.id)";
            assertThat(twin.assertRefused(unparsed)).contains("cannot parse");
            update(twin.client(), "/* kerf: shadow=true */ " + unparsed);
            assertIds(twin, List.of(), List.of(1));
            assertThat(twin.assertRefused("SET @x = (SELECT MAX(id) FROM t WHERE k = 7)"))
                    .contains("ds_0");
            assertThat(twin.assertRefused("SELECT * FROM t WHERE k = ANY(?)", (Object) new Integer[] {1, 7}))
                    .contains("cannot be told");
            assertThat(twin.ranOn("SELECT * FROM t WHERE k = ANY(?)", (Object) new Integer[] {1, 2}))
                    .containsExactly("ds_1");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void codeThatCanReachAMarkedTableNeedsAHint(Backend backend) throws SQLException {
        boolean postgres = backend == Backend.POSTGRESQL;
        String procedure = postgres
                ? "CREATE PROCEDURE %s(n INT) LANGUAGE plpgsql AS $$ BEGIN %s; END $$"
                : "CREATE PROCEDURE %s(n INT) BEGIN %s; END";
        String computed =
                postgres ? "EXECUTE 'DELETE FROM ' || chr(116)" : "EXECUTE IMMEDIATE CONCAT('DELETE FROM ', CHAR(116))";
        try (Twin twin = start(backend)) {
            for (String ddl : List.of(
                    procedure.formatted("put", "INSERT INTO t (id, k) VALUES (n, n)"),
                    procedure.formatted("wrapper", "CALL put(n)"),
                    procedure.formatted("computing", computed),
                    procedure.formatted("harmless", "INSERT INTO other VALUES (n)"),
                    postgres
                            ? "CREATE FUNCTION tally(n INT) RETURNS BIGINT LANGUAGE sql STABLE"
                                    + " AS 'SELECT COUNT(*) FROM t WHERE k = n'"
                            : "CREATE FUNCTION tally(n INT) RETURNS INT READS SQL DATA"
                                    + " RETURN (SELECT COUNT(*) FROM t WHERE k = n)")) {
                answer(twin.source(0), ddl);
                answer(twin.source(1), ddl);
            }
            List<String> doubtful =
                    new ArrayList<>(List.of("CALL put(7)", "CALL wrapper(7)", "CALL computing(7)", "SELECT tally(7)"));
            doubtful.addAll(
                    postgres
                            ? List.of("DO $$ BEGIN " + computed + "; END $$", "DO $$ BEGIN CALL put(7); END $$")
                            : List.of(computed, "PREPARE s FROM @text", "PREPARE s FROM 'CALL put(7)'"));
            for (String sql : doubtful) {
                assertThat(twin.assertRefused(sql)).as(sql).contains("cannot be told");
            }
            answer(twin.client(), "CALL harmless(7)");
            answer(twin.client(), postgres ? "PREPARE s AS SELECT 1" : "PREPARE s FROM 'SELECT 1'");
            assertThat(numbers(twin.client(), "EXECUTE s")).containsExactly(1);
            answer(twin.client(), "/* kerf: SHADOW=true */ CALL wrapper(7)");
            answer(twin.client(), "/* kerf: SHADOW=false */ CALL wrapper(1)");
            assertIds(twin, List.of(1), List.of(7));
        }
    }

    @Test
    void aThreadsHintSteersAPreparedStatementOnlyWithinItsScope() throws SQLException {
        try (Twin twin = start(Backend.H2);
                PreparedStatement insert = twin.client().prepareStatement("INSERT INTO t (id) VALUES (?)")) {
            for (int id = 1; id <= 4; id++) {
                try (Hints hints = id % 2 == 0 ? Hints.open().shadow(true) : null) {
                    insert.setInt(1, id);
                    insert.execute();
                }
            }
            assertIds(twin, List.of(1, 3), List.of(2, 4));
        }
    }

    @Test
    void aShadowStatementIsRefusedWhereThereIsNoShadow() throws SQLException {
        try (Twin twin = Twin.start(Backend.H2, 3, RULES, new SinglePlugin(), new ShadowPlugin())) {
            answer(twin.source(2), "CREATE TABLE t (id INT, k INT, name VARCHAR(9))");
            assertThat(twin.assertRefused("INSERT INTO t VALUES (1, 1, ''), (2, 7, '')"))
                    .contains("ds_2, which has no shadow");
            assertThat(numbers(twin.source(2), "SELECT id FROM t")).isEmpty();
        }
    }

    @Test
    void aMisspeltColumnStopsTheTablesStatements() throws SQLException {
        try (Twin twin = Twin.start(Backend.H2, 2, RULES, new SinglePlugin(), new ShadowPlugin())) {
            answer(twin.client(), "CREATE TABLE t (id INT, kk INT, name VARCHAR(9))");
            assertThatThrownBy(() -> update(twin.client(), "INSERT INTO t VALUES (1, 7, '')"))
                    .hasMessageContaining("column k, which the table does not have");
        }
    }

    /** Whatever goes to the shadow concerns only marked rows, and a real statement never asks for the mark alone. */
    @Test
    void randomConditionsGoToTheShadowOnlyIfEveryRowThatMeetsThemIsMarked() throws SQLException {
        Random random = new Random(6);
        Map<String, Integer> sides = new HashMap<>();
        try (Twin twin = start(Backend.H2)) {
            answer(
                    twin.oracle(),
                    "CREATE TABLE t AS SELECT a.x AS id, b.x AS k FROM SYSTEM_RANGE(5, 9) a, SYSTEM_RANGE(5, 9) b");
            for (int i = 0; i < 1500; i++) {
                String condition = condition(random, 3);
                List<Integer> marks = numbers(twin.oracle(), "SELECT DISTINCT k FROM t WHERE " + condition);
                String side = Answer.of(twin.client(), "PREVIEW DELETE FROM t WHERE " + condition)
                                instanceof Answer.Table plan
                        ? (String) plan.rows().get(0).get(0)
                        : "refused";
                sides.merge(side, 1, Integer::sum);
                if (side.equals("ds_0")) {
                    assertThat(marks).as(condition).isSubsetOf(7);
                } else if (side.equals("ds_1")) {
                    assertThat(marks).as(condition).isNotEqualTo(List.of(7));
                }
            }
        }
        assertThat(sides.values()).hasSize(3).allMatch(count -> count > 50);
    }

    private static String condition(Random random, int depth) {
        int value = 6 + random.nextInt(3);
        return switch (random.nextInt(depth == 0 ? 5 : 9)) {
            case 0 -> "k = " + value;
            case 1 -> "k IN (" + value + ", " + (6 + random.nextInt(3)) + ")";
            case 2 -> "k <> " + value;
            case 3 -> "id = " + value;
            case 4 -> "'" + value + "' = k";
            case 5, 6 -> "(" + condition(random, depth - 1) + " AND " + condition(random, depth - 1) + ")";
            case 7 -> "(" + condition(random, depth - 1) + " OR " + condition(random, depth - 1) + ")";
            default -> "NOT (" + condition(random, depth - 1) + ")";
        };
    }

    @ParameterizedTest
    @EnumSource
    void hintedDdlGoesByWhatTheShadowHas(Backend backend) throws SQLException {
        try (Twin twin = start(backend)) {
            try (Hints hints = Hints.open().shadow(true)) {
                twin.client().setAutoCommit(false);
                answer(twin.client(), "ALTER TABLE t ADD extra INT");
                answer(twin.client(), "CREATE INDEX by_extra ON t (extra)");
                answer(twin.client(), "DROP INDEX by_extra" + (backend == Backend.MARIADB ? " ON t" : ""));
                update(twin.client(), "INSERT INTO t (id, extra) VALUES (1, 2)");
                twin.client().setAutoCommit(true);
                assertThat(numbers(twin.source(0), "SELECT extra FROM t")).containsExactly(2);
                assertThat(Answer.of(twin.source(1), "SELECT extra FROM t")).isInstanceOf(Answer.Failure.class);
                answer(twin.client(), "DROP TABLE IF EXISTS other, t");
            }
            assertThat(Answer.of(twin.source(0), "SELECT id FROM t")).isInstanceOf(Answer.Failure.class);
            assertThat(numbers(twin.source(1), "SELECT id FROM t UNION ALL SELECT id FROM other"))
                    .isEmpty();
        }
    }

    @Test
    void theKeysOfADividedInsertComeInTheOrderOfItsRows() throws SQLException {
        String rules = RULES + """
                - !SHARDING
                  tables:
                    t: {actualDataNodes: pair.t, keyGenerateStrategy: {column: id, keyGeneratorName: keys}}
                  keyGenerators: {keys: {type: SNOWFLAKE}}
                """;
        try (Twin twin = Twin.start(Backend.MARIADB, 2, rules);
                Statement statement = twin.client().createStatement()) {
            for (String hint : List.of("", "/* kerf: shadow=true */ ")) {
                statement.execute(hint + "CREATE TABLE t (id BIGINT PRIMARY KEY, k INT, name VARCHAR(9))");
            }
            statement.executeUpdate("INSERT INTO t (k) VALUES (7), (1), (2)", Statement.RETURN_GENERATED_KEYS);
            List<String> keys = new ArrayList<>();
            for (ResultSet rows = statement.getGeneratedKeys(); rows.next(); ) {
                keys.add(rows.getString(1));
            }
            assertThat(keys.subList(0, 1))
                    .isEqualTo(texts(twin.source(0), "SELECT id FROM t"))
                    .isEqualTo(texts(twin.client(), "SELECT LAST_INSERT_ID()"));
            assertThat(keys.subList(1, 3)).isEqualTo(texts(twin.source(1), "SELECT id FROM t ORDER BY k"));
        }
    }
}
