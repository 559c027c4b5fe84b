package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.kerf.api.merge.Sent;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** How many rows leave the shards. {@code -Dkerf.rows=N} gives the tables another size. */
class MovedRowsTest {
    private static final int ROWS = Integer.getInteger("kerf.rows", 10_000);
    /** A count of one row from each shard, for a table's size or a filter's. */
    private static final int COUNTS = 16;

    private final Pair.Log log = new Pair.Log();
    private Twin twin;

    @AfterEach
    void close() throws SQLException {
        twin.close();
    }

    @ParameterizedTest
    @EnumSource
    void onlyTheRowsThatMatterMove(Backend backend) throws SQLException {
        twin = Pair.start(backend, ROWS, "", log);
        twin.execute("CREATE TABLE few (ref INT)", "INSERT INTO few VALUES (3), (4), (5)");
        String join = "SELECT a.note, b.note AS other FROM one a JOIN two b ON b.id = a.ref WHERE ";

        assertMoves(20, join + "a.id BETWEEN 100 AND 109");
        assertMoves(20, join + "b.id BETWEEN 100 AND 109");
        assertMoves(20, join + "a.kind = 1 AND b.note LIKE 'note 99_'");
        assertMoves(20, join + "b.kind = 1 AND a.ref - 200 BETWEEN 0 AND 9");
        assertMoves(2, join + "(a.id = 5 AND b.kind = 1 OR a.id = 5 AND b.kind = 2)");
        assertMoves(6, "SELECT a.note FROM few f JOIN one a ON a.ref = f.ref");
        assertMoves(20, "SELECT a.note FROM one a WHERE a.ref IN (SELECT id FROM two WHERE ref <= 10)");
        assertMoves(
                20,
                "SELECT a.id, (SELECT SUM(price) FROM two b WHERE b.ref = a.id) AS total FROM one a WHERE a.ref <= 10");
        assertMoves(
                20, "SELECT a.id FROM one a WHERE a.ref <= 10 AND NOT EXISTS (SELECT * FROM two b WHERE b.ref = a.id)");
        assertMoves(
                20,
                "SELECT a.id, s.n FROM one a JOIN (SELECT ref, COUNT(*) AS n FROM two GROUP BY ref) s ON s.ref = a.id WHERE a.ref <= 10");
        assertMoves(10, "WITH every_row AS (SELECT * FROM one) SELECT note FROM every_row WHERE ref <= 10");
        assertMoves(8, "SELECT note FROM one WHERE ref >= (SELECT MAX(ref) FROM two)");
        assertMoves(
                80,
                "SELECT a.id, b.note FROM one a LEFT JOIN two b ON b.id = a.ref ORDER BY a.price DESC, a.id LIMIT 10");
        assertMoves(
                20,
                "SELECT kind, ROUND(" + (backend == Backend.H2 ? "SUM" : "AVG")
                        + "(price), 2) AS mean FROM one GROUP BY kind HAVING COUNT(*) > 1");
        assertMoves(
                12,
                "SELECT k.label, SUM(a.price * b.price) + 1 AS n FROM one a JOIN two b ON b.id = a.id JOIN kinds k ON k.kind = a.kind GROUP BY k.label");
        assertMoves(12, "SELECT MOD(kind, 3) AS rest, COUNT(*) * 2 AS n FROM one GROUP BY MOD(kind, 3)");
        // The five kinds that are asked for, and those of each shard.
        assertMoves(5 + 20, "SELECT label FROM kinds WHERE kind NOT IN (SELECT kind FROM one)");

        assertMoves(2, join + "a.id = 6");
        assertThat(gathered())
                .as("the key prunes the shards of the other table")
                .hasSize(2);
        assertThat(gathered()).allMatch(sent -> !sent.sql().contains("price"));

        assertAll(
                this::pagesOfJoins,
                this::pagesOfUnions,
                this::computedKeys,
                this::subqueries,
                this::otherJoins,
                this::aggregatesOfWholeJoins,
                this::groupsOfDerivedTables,
                this::groupsOfUnions,
                this::groupsOfJoiningViews,
                this::calendars,
                this::statistics,
                this::windows,
                this::alternatives,
                this::questionsForColumns,
                this::keysOfOtherTypes,
                this::functions,
                this::recursion);
        if (backend == Backend.MARIADB) {
            foundRows();
        } else if (backend == Backend.POSTGRESQL) {
            assertMoves(
                    6,
                    "SELECT b.note FROM unnest(ARRAY[5, 6, 7]) AS u (id) JOIN one a ON a.id = u.id JOIN two b ON b.id = a.ref");
            assertMoves(3, "SELECT a.note FROM generate_series(1, 3) g LEFT JOIN one a ON a.ref = g");
        }
    }

    private void pagesOfJoins() {
        String join = "SELECT a.id, b.note FROM one a JOIN two b ON b.id = a.ref ";
        assertMoves(104, join + "ORDER BY a.price DESC, a.id LIMIT 10");
        assertMoves(160, join + "ORDER BY b.note DESC LIMIT 10 OFFSET 5");
        assertMoves(170, join + "ORDER BY a.ref, b.price LIMIT 10");
        assertMoves(20, join + "WHERE b.ref BETWEEN 9000 AND 9009 ORDER BY a.id LIMIT 5");
        assertMoves(1500, join + "WHERE b.kind = 1 AND a.price <= b.price ORDER BY a.id DESC LIMIT 10");
        assertMoves(
                160,
                "SELECT a.id, c.note FROM one a JOIN two b ON b.id = a.ref JOIN one c ON c.id = b.ref ORDER BY b.id LIMIT 10");
        assertMoves(
                104,
                "SELECT a.id FROM one a WHERE EXISTS (SELECT 1 FROM two b WHERE b.id = a.ref) ORDER BY a.id LIMIT 10");
        assertMoves(104, "SELECT a.id FROM one a WHERE a.ref IN (SELECT id FROM two) ORDER BY a.id LIMIT 10");
        assertMoves(
                520,
                "SELECT a.id FROM one a WHERE a.ref NOT IN (SELECT id FROM two WHERE kind = 1) ORDER BY a.id LIMIT 10");
        assertMoves(
                520,
                "SELECT a.id FROM one a LEFT JOIN two b ON b.id = a.ref AND b.kind = 1 WHERE b.id IS NULL ORDER BY a.id LIMIT 10");
        assertMoves(
                104,
                "SELECT a.id, COUNT(b.id) AS n FROM one a LEFT JOIN two b ON b.ref = a.id GROUP BY a.id ORDER BY a.id LIMIT 10");
        assertMoves(
                520,
                "SELECT a.id, SUM(b.price) AS n FROM one a JOIN two b ON b.ref = a.id GROUP BY a.id HAVING COUNT(*) = 1 ORDER BY a.id LIMIT 10");
        assertMoves(104, "SELECT DISTINCT a.id, a.note FROM one a JOIN two b ON b.id = a.ref ORDER BY a.id LIMIT 10");
        assertMoves(60, join + "ORDER BY a.ref DESC FETCH FIRST 3 ROWS WITH TIES");
        assertMoves(1200, join + "ORDER BY a.price FETCH FIRST 3 ROWS WITH TIES");
        assertMoves(104, "SELECT COUNT(*) AS n FROM (" + join + "LIMIT 10) page");
        assertMoves(104, "SELECT * FROM (" + join + ") joined ORDER BY id LIMIT 10");
    }

    private void pagesOfUnions() {
        String union = "SELECT id, price, 1 AS side FROM one UNION ALL SELECT ref, price, 2 FROM two";
        assertMoves(80, union + " ORDER BY price DESC, id LIMIT 10");
        assertMoves(170, union + " ORDER BY id, side LIMIT 10");
        assertMoves(
                80,
                "WITH u AS (SELECT * FROM one UNION ALL SELECT * FROM two) SELECT note FROM u ORDER BY ref DESC LIMIT 10");
        assertMoves(20, "SELECT * FROM (" + union + ") u WHERE id BETWEEN 100 AND 109");
        assertMoves(30, "SELECT a.note, u.side FROM one a JOIN (" + union + ") u ON u.id = a.ref WHERE a.id < 10");
    }

    private void computedKeys() {
        String join = "SELECT a.id, b.note FROM one a JOIN two b ON ";
        assertMoves(20, join + "b.id = a.ref + 1 WHERE a.id BETWEEN 100 AND 109");
        assertMoves(20, join + "b.id = a.ref + 1 WHERE b.id BETWEEN 100 AND 109");
        assertMoves(20, join + "b.id - 3 = a.ref + a.kind * 5 WHERE a.id BETWEEN 100 AND 109");
        assertMoves(20, join + "UPPER(b.note) = UPPER(a.note) WHERE a.id BETWEEN 100 AND 109");
        assertMoves(104, join + "b.id = a.ref + 1 ORDER BY a.id LIMIT 10");
        assertMoves(
                20,
                "SELECT a.id FROM one a WHERE a.id < 10 AND NOT EXISTS (SELECT 1 FROM two b WHERE b.id = a.ref * 2)");
    }

    private void subqueries() {
        String mean = twin.backend() == Backend.H2 ? "SUM(ref) / COUNT(*)" : "AVG(ref)";
        assertMoves(20, "SELECT note FROM one WHERE ref > (SELECT " + mean + " FROM two) * 2 - 10");
        assertMoves(
                20,
                "SELECT note FROM one WHERE ref + 5 < (SELECT AVG(ref) / 500 FROM two WHERE kind = 1 AND id IN (1, 9991))");
        assertMoves(
                20, "SELECT a.note FROM one a, (SELECT " + mean + " AS mean FROM two) s WHERE a.ref < s.mean / 500");
        assertMoves(
                20, "WITH s AS (SELECT COUNT(*) - 10 AS n FROM two) SELECT note FROM one WHERE id > (SELECT n FROM s)");
        assertMoves(20, "SELECT note FROM one WHERE id IN (SELECT ref * 2 FROM two WHERE id < 10)");
        assertMoves(
                20,
                "SELECT note FROM one WHERE id IN (SELECT ref FROM two WHERE id < 5 UNION SELECT id FROM two WHERE ref < 5)");
        assertMoves(20, "SELECT note FROM one WHERE id < 10 AND ref NOT IN (SELECT ref FROM two)");
        assertMoves(20, "SELECT id, ref IN (SELECT ref FROM two) AS known FROM one WHERE id < 10");
        assertMoves(20, "SELECT COUNT(*) AS n FROM one a JOIN two b ON b.id = a.ref WHERE a.id < 10");
    }

    private void otherJoins() {
        String same = twin.backend() == Backend.MARIADB ? "<=>" : "IS NOT DISTINCT FROM";
        assertMoves(20, "SELECT a.note FROM one a LEFT JOIN two b ON b.id = a.ref WHERE b.ref BETWEEN 100 AND 109");
        assertMoves(20, "SELECT a.note FROM one a JOIN two b ON b.id " + same + " a.ref WHERE a.id < 10");
        assertMoves(
                20,
                "SELECT a.note FROM one a NATURAL JOIN two b WHERE a.id < 10 AND a.ref IN (SELECT 1 UNION SELECT 2) ORDER BY RANK() OVER (ORDER BY a.ref)");
        if (twin.backend() == Backend.POSTGRESQL) {
            assertMoves(20, "SELECT b.note FROM one a FULL JOIN two b ON b.id = a.ref WHERE a.id < 10");
        }
        assertMoves(
                80,
                "SELECT b.note, t.n FROM (SELECT id, kind, SUM(ref) AS n FROM one GROUP BY id, kind ORDER BY n DESC LIMIT 10) t JOIN two b ON b.id = t.id");
    }

    /** Each of four shards has five kinds. */
    private void aggregatesOfWholeJoins() {
        String byKind = " FROM one a JOIN two b ON b.kind = a.kind WHERE a.ref < 200 AND b.ref < 300";
        String mean = twin.backend() == Backend.H2 ? "SUM" : "AVG";
        assertMoves(40, "SELECT COUNT(*) AS n" + byKind);
        assertMoves(
                40,
                "SELECT a.kind, COUNT(b.note) AS n, SUM(a.price - 3) AS s, " + mean
                        + "(b.ref) AS m, MAX(b.price) AS most" + byKind + " GROUP BY a.kind HAVING SUM(1) > 0");
        assertMoves(8, "SELECT COUNT(*) AS n, SUM(b.ref) AS s FROM one a, two b WHERE a.ref < 200 AND b.ref < 300");
        assertMoves(25, "SELECT SUM(b.price) AS s, COUNT(*) AS n FROM one a JOIN two b ON b.id = a.kind");
        assertMoves(25, "SELECT COUNT(*) AS n FROM two b JOIN one a ON b.id = a.kind");
        twin.assertSame("SELECT COUNT(*) AS n, SUM(b.ref) AS s FROM one a, two b WHERE a.ref < 0");
        twin.assertSame("SELECT COUNT(*) AS n, SUM(a.ref) AS s, COUNT(DISTINCT b.price) AS d, MAX(c.note) AS m"
                + byKind.replace(" WHERE", " LEFT JOIN one c ON c.ref = b.kind WHERE"));
    }

    private void groupsOfDerivedTables() throws SQLException {
        twin.execute(
                "CREATE VIEW dear AS SELECT id, kind, MOD(ref, 3) AS rest, price * 2 AS twice FROM one WHERE price > 9");
        assertMoves(12, "SELECT rest, ROUND(SUM(twice) + 1) AS n FROM dear WHERE 1 = 1 AND kind > 0 GROUP BY rest");
        assertMoves(60, "SELECT kind, COUNT(DISTINCT rest) + 1 AS n FROM (SELECT * FROM dear) d GROUP BY kind");
        assertMoves(4, "SELECT n, COUNT(*) + 1 AS m FROM (SELECT id, COUNT(*) AS n FROM one GROUP BY id) g GROUP BY n");
        assertMoves(
                4,
                "SELECT MAX(r) + COUNT(*) AS n FROM (SELECT RANK() OVER (PARTITION BY id ORDER BY ref) AS r FROM one) w");
        assertMoves(
                2,
                "SELECT g.n FROM two b JOIN (SELECT id, COUNT(*) AS n FROM dear GROUP BY id) g ON g.id = b.ref WHERE b.id = 20");
        assertMoves(40, "SELECT kind FROM one UNION SELECT kind FROM two");
        if (twin.backend() != Backend.H2) {
            assertMoves(
                    20,
                    "WITH one AS (SELECT * FROM one), b AS (SELECT kind AS k, price FROM one) SELECT k, CONCAT('$', ROUND(AVG(price), 2)) AS mean FROM b GROUP BY k");
        }
        assertMoves(
                2,
                "WITH a AS (SELECT * FROM one), b AS (SELECT * FROM two) SELECT b.note FROM a JOIN b ON b.id = a.ref WHERE a.id = 7");
        assertThat(gathered())
                .as("a star gathers what is read")
                .allMatch(sent -> !sent.sql().toLowerCase(Locale.ROOT).contains("price"));
    }

    private void groupsOfUnions() {
        if (twin.backend() == Backend.H2) {
            return;
        }
        assertMoves(
                40,
                "SELECT kind, COUNT(*), AVG(price), MAX(note) FROM (SELECT * FROM one UNION ALL SELECT * FROM two) u WHERE ref > 9 GROUP BY kind");
        assertMoves(
                5,
                "WITH u AS (SELECT 'in' AS side, ref AS v FROM one WHERE id < 0 UNION ALL SELECT 'outgoing', -price FROM two"
                        + " UNION ALL SELECT 'none', 0 FROM kinds) SELECT side, SUM(v), MIN(v), AVG(v) FROM u GROUP BY side");
    }

    /** Each of four shards has five kinds, and each of those has one partner. */
    private void groupsOfJoiningViews() throws SQLException {
        if (twin.backend() == Backend.H2) {
            return;
        }
        twin.execute(
                "CREATE VIEW sales AS SELECT b.note, a.id, a.ref, a.price * 2 AS twice FROM one a JOIN two b ON b.id = a.kind");
        assertMoves(
                25,
                "SELECT note, COUNT(*), SUM(twice * ref), AVG(twice), MAX(id) FROM sales WHERE ref > 70 GROUP BY note");
        twin.assertSame("SELECT COUNT(*), SUM(twice) FROM sales WHERE ref < 0");
        assertMoves(
                25,
                "SELECT kind, SUM(price) FROM (SELECT c.price, a.kind FROM one a JOIN two c ON c.id = a.id"
                        + " LEFT JOIN two b ON b.id = a.kind AND b.ref > 2) d GROUP BY kind");
    }

    /** Three days of times, on the hour and on the half hour. */
    private void calendars() throws SQLException {
        if (twin.backend() == Backend.H2) {
            return;
        }
        twin.execute(
                "CREATE TABLE days (d DATE)",
                "INSERT INTO days VALUES ('2024-03-01'), ('2024-03-02'), ('2024-03-09')",
                "CREATE TABLE three (id INT PRIMARY KEY, at "
                        + (twin.backend() == Backend.MARIADB ? "DATETIME" : "timestamptz") + ")",
                IntStream.range(0, 144)
                        .mapToObj(id ->
                                "(%d, '2024-03-0%d %02d:%d0:00')".formatted(id, 1 + id / 48, id / 2 % 24, id % 2 * 3))
                        .collect(Collectors.joining(", ", "INSERT INTO three VALUES (999, NULL), ", "")));
        String join = "SELECT d, COUNT(*), SUM(id), MAX(at) FROM days LEFT JOIN three ON %s GROUP BY d";
        assertMoves(13, join.formatted("DATE(at) = d"));
        assertMoves(13, join.formatted("at >= d AND at < d + INTERVAL '1' DAY"));
        twin.assertSame(join.formatted("at > d AND at <= d + INTERVAL '1' DAY"));
        twin.assertSame(join.formatted("at >= d AND at < d + INTERVAL '5' HOUR"));
        if (twin.backend() == Backend.POSTGRESQL) {
            assertMoves(
                    13,
                    join.formatted("date_trunc('day', at) = d")
                            .replace("days", "generate_series(date '2024-03-01', '2024-03-05', '1 day') d"));
        } else {
            twin.execute("INSERT INTO three VALUES (998, '2024-04-00 10:00:00')", "SET sql_mode = 'TRADITIONAL'");
            twin.assertSame("SELECT d, COUNT(id) FROM days LEFT JOIN three ON at < d GROUP BY d");
            twin.execute("SET sql_mode = DEFAULT");
        }
    }

    private void statistics() throws SQLException {
        if (twin.backend() == Backend.POSTGRESQL) {
            assertMoves(
                    20,
                    "SELECT kind, variance(ref), var_pop(price), stddev(price * ref * 99999), stddev_pop(price * 0.00001), stddev(kind),"
                            + " stddev(ref) FILTER (WHERE id = 7) FROM one GROUP BY kind");
            assertMoves(388, "SELECT percentile_cont(0.37) WITHIN GROUP (ORDER BY price), avg(price) FROM one");
        } else if (twin.backend() == Backend.MARIADB) {
            assertMoves(20, "SELECT DISTINCT MEDIAN(kind) OVER () AS m FROM one");
            assertMoves(388, "SELECT SUM(price / 7), COUNT(*) FROM one");
            // Each shard has more equal rows than one step repeats.
            assertMoves(4, "SELECT SUM(1 / 7), COUNT(*) FROM one");
        }
    }

    private void windows() {
        String ranked =
                "(SELECT id, kind, ref, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY price DESC, id) AS r FROM one) w";
        assertMoves(60, "SELECT * FROM " + ranked.formatted("kind") + " WHERE r BETWEEN 2 AND 3");
        assertMoves(
                2,
                "SELECT w.id FROM two b LEFT JOIN " + ranked.formatted("ref")
                        + " ON w.ref = b.id AND w.r = 1 WHERE b.id = 7");
        assertMoves(40, "SELECT id, RANK() OVER (ORDER BY ref DESC) AS r FROM one ORDER BY ref DESC LIMIT 10");
        assertMoves(
                60, "SELECT a.*, COUNT(*) OVER () AS n FROM one a WHERE kind > 0 ORDER BY price, id LIMIT 10 OFFSET 5");
        if (twin.backend() == Backend.POSTGRESQL) {
            assertMoves(
                    20, "SELECT sum(id) + 1 FROM (SELECT DISTINCT ON (kind) * FROM one ORDER BY kind, price, id) d");
        }
    }

    private void alternatives() {
        assertMoves(20, "SELECT note FROM one WHERE ref = 77 OR ref IN (SELECT id FROM two WHERE ref < 9)");
        assertMoves(
                20, "SELECT note FROM one WHERE ref = (SELECT MIN(ref) FROM two) OR ref = (SELECT MAX(id) FROM two)");
        assertMoves(20, "SELECT b.note FROM one a JOIN two b ON b.id IN (a.ref, a.kind) WHERE a.id = 77");
        assertMoves(
                4,
                "SELECT b.note FROM one a, two b WHERE b.id = a.ref AND a.id = 76 AND b.kind = 2 OR b.id = a.ref AND a.id = 80 AND b.kind = 1");
        assertThat(gathered()).as("a key of every branch is sent once").noneMatch(sent -> sent.sql()
                .matches(".*\\b77\\b.*\\b77\\b.*"));
        String cursor = "(SELECT %s FROM one WHERE id = 9000)";
        assertMoves(
                110,
                "SELECT id FROM one WHERE ref = " + cursor.formatted("ref") + " AND id > " + cursor.formatted("id")
                        + " OR ref > " + cursor.formatted("ref") + " ORDER BY ref, id LIMIT 10");
        assertMoves(
                110,
                "SELECT id FROM one WHERE (ref, id) > " + cursor.formatted("ref, id") + " ORDER BY ref, id LIMIT 10");
    }

    private void keysOfOtherTypes() throws SQLException {
        String join = "SELECT b.id, b.note FROM texts t JOIN two b ON ";
        if (twin.backend() == Backend.MARIADB) {
            twin.execute(
                    "CREATE TABLE texts (n VARCHAR(9), exact VARCHAR(9) COLLATE utf8mb4_bin, old VARCHAR(9) CHARACTER SET latin1)",
                    "INSERT INTO texts VALUES ('7', 'note 7', 'NOTE 7 '), ('008', 'NOTE 8', 'noté 8'), (NULL, 'note 9 ', NULL)");
            for (String on : List.of("b.id = t.n", "b.note = t.exact", "b.note = t.old")) {
                assertMoves(6, join + on);
            }
            twin.execute("INSERT INTO texts (n) VALUES ('9x'), (' 1e1')");
            twin.assertSame(join + "b.id = t.n");
        } else if (twin.backend() == Backend.POSTGRESQL) {
            twin.execute(
                    "CREATE TABLE texts (n VARCHAR(9), exact TEXT COLLATE \"C\")",
                    "INSERT INTO texts VALUES ('7', 'note 7'), ('008', 'NOTE 8'), ('x', 'note 9 ')");
            assertMoves(6, join + "b.id::text = t.n");
            assertMoves(6, join + "b.note = t.exact");
            assertMoves(
                    20,
                    "SELECT kind, avg(ref * interval '1 hour') AS mean, sum(ref * interval '1 day') AS total FROM one GROUP BY kind");
        }
    }

    /** Neither is declared to be free of tables. */
    private void functions() throws SQLException {
        if (twin.backend() == Backend.H2) {
            return;
        }
        String create = twin.backend() == Backend.MARIADB
                ? "CREATE FUNCTION %s(x DECIMAL(9,2)) RETURNS INT BEGIN IF (x > 50) THEN RETURN %s; END IF; RETURN 0; END"
                : "CREATE FUNCTION %s(x numeric) RETURNS int LANGUAGE plpgsql AS $$BEGIN IF (x > 50) THEN RETURN %s; END IF; RETURN 0; END$$";
        String chance = twin.backend() == Backend.MARIADB ? "RAND()" : "random()";
        twin.execute(create.formatted("band", "FLOOR(x / 40)"));
        assertMoves(12, "SELECT band(price) AS b, COUNT(*) + 1 AS n FROM one GROUP BY band(price)");
        assertMoves(20, "SELECT b.note FROM one a JOIN two b ON b.id = a.ref WHERE band(a.id) = 2 AND a.kind = 1");
        List<String> unsteady =
                List.of("FLOOR(" + chance + ")", "CASE WHEN CURRENT_DATE IS NULL THEN 1 END", "unsteady0(x)");
        for (int i = 0; i < unsteady.size(); i++) {
            twin.execute(create.formatted("unsteady" + i, unsteady.get(i)));
            assertMoves(100, "SELECT COUNT(unsteady" + i + "(price)) + 1 AS n FROM one WHERE id < 100");
            assertThat(gathered()).noneMatch(sent -> sent.sql().contains("unsteady"));
        }
    }

    /** One plan serves both values of each literal. */
    private void questionsForColumns() {
        String rows =
                "SELECT * FROM (SELECT a.id, RANK() OVER (ORDER BY b.id) AS r FROM one a JOIN two b ON b.id = a.ref WHERE a.id < 50) w ";
        for (String end : List.of("WHERE 1 = %d", "WHERE r = 3 LIMIT %d")) {
            twin.assertSame(rows + end.formatted(1));
            assertMoves(0, rows + end.formatted(0));
        }
    }

    private void recursion() {
        String walk = "WITH RECURSIVE walk (id, ref) AS (SELECT id, ref FROM one WHERE id = %d UNION ALL"
                + " SELECT b.id, b.ref FROM two b JOIN walk w ON b.id = w.ref%s) SELECT w.id, a.note FROM walk w JOIN one a ON a.id = w.id";
        assertMoves(80, walk.formatted(ROWS - 10, ""));
        assertMoves(40, walk.formatted(5, " WHERE w.id < 10"));
        // Deeper than is worth a round for each level.
        twin.assertSame(walk.formatted(ROWS - 70, ""));
    }

    private void foundRows() {
        for (String from : List.of("one WHERE kind < 4", "one a LEFT JOIN kinds k ON k.kind = a.kind")) {
            log.sent.clear();
            twin.assertSameInOrder("SELECT SQL_CALC_FOUND_ROWS id FROM " + from + " ORDER BY id LIMIT ?", 10);
            assertThat(log.sent).isNotEmpty().allMatch(sent -> sent.sql()
                    .matches("(?s)SELECT COUNT\\(.*|.* LIMIT (10|\\?)"));
            twin.assertSame("SELECT FOUND_ROWS()");
        }
    }

    private List<Sent> gathered() {
        return log.sent.stream()
                .filter(sent -> sent.sql().contains("kerf_part"))
                .toList();
    }

    /** The statements that gathered are run again behind Kerf's back, to count their rows. */
    private void assertMoves(int most, String sql) {
        log.sent.clear();
        twin.assertSame(sql);
        Map<Boolean, Integer> moved = gathered().stream()
                .collect(Collectors.partitioningBy(
                        sent -> sent.sql().startsWith("SELECT COUNT(*)"), Collectors.summingInt(sent -> ((Answer.Table)
                                        Answer.of(twin.source(sent.source().equals("ds_0") ? 0 : 1), sent.sql()))
                                .rows()
                                .size())));
        assertThat(moved.get(false)).as("rows moved by %s", sql).isBetween(Math.min(1, most), most);
        assertThat(moved.get(true)).as("counts asked by %s", sql).isLessThanOrEqualTo(COUNTS);
    }
}
