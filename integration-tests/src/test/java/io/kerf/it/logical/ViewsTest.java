package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ViewsTest {
    @ParameterizedTest
    @EnumSource(Backend.class)
    void aViewOverShardsAnswersAsOneDatabaseDoes(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            twin.execute(
                    "CREATE VIEW big AS SELECT * FROM orders WHERE qty > 3 -- ends in a comment",
                    "CREATE VIEW totals (odd, total) AS SELECT MOD(qty, 2) AS m, SUM(qty) FROM orders GROUP BY MOD(qty, 2)",
                    "CREATE VIEW priced AS SELECT b.id, p.price FROM big b JOIN products p ON p.id = b.id",
                    "ALTER TABLE orders ADD COLUMN later INT");
            twin.assertSame("SELECT * FROM big");
            twin.assertSameInOrder("SELECT big.id, note FROM big ORDER BY qty LIMIT 2");
            twin.assertSame("SELECT qty FROM big b WHERE b.id = ?", 2);
            twin.assertSame("SELECT qty FROM big WHERE id = 2");
            twin.assertSame("SELECT qty FROM big WHERE id = 3");
            twin.assertSame("SELECT * FROM totals");
            twin.assertSame("SELECT * FROM priced");
            twin.assertSame("SELECT price FROM products WHERE id IN (SELECT id FROM big)");
            assertThat(twin.ranOn("SELECT qty FROM big WHERE id = 3")).containsExactly("ds_1");

            twin.assertRefused("DELETE FROM priced");
            twin.assertSame("CREATE TABLE copy AS SELECT * FROM big");
            twin.assertRefused("CREATE VIEW checked AS SELECT id FROM orders WHERE qty > 1 WITH CHECK OPTION");
            assertThat(Answer.of(twin.source(0), "SELECT * FROM big")).isInstanceOf(Answer.Failure.class);
            assertThat(Store.column(
                            twin.client(),
                            "SELECT view_definition FROM information_schema.views WHERE LOWER(table_name) = 'big'"))
                    .singleElement()
                    .asString()
                    .endsWith("orders WHERE qty > 3");

            if (backend != Backend.MARIADB) {
                Store.failure(twin.client(), "DROP TABLE orders");
                twin.assertRefused("ALTER TABLE orders RENAME TO archive");
                twin.assertRefused("ALTER TABLE products RENAME COLUMN price TO cost");
                twin.assertRefused("ALTER VIEW big RENAME TO large");
                twin.assertSame("SELECT * FROM totals");
            }
            twin.execute("DROP VIEW priced");
            assertThat(Answer.of(twin.client(), "SELECT * FROM priced")).isInstanceOf(Answer.Failure.class);
        }
    }

    @ParameterizedTest
    @EnumSource(Backend.class)
    void aViewKeepsItsOrderAndItsColumns(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            twin.execute(
                    "CREATE VIEW sorted AS SELECT * FROM orders ORDER BY qty DESC, 1",
                    "CREATE VIEW ids (n) AS SELECT id FROM orders ORDER BY qty DESC, id",
                    "CREATE VIEW twice AS SELECT * FROM orders UNION SELECT id + 1, qty, note FROM orders",
                    "CREATE VIEW cheap AS SELECT id FROM orders WHERE EXISTS (SELECT 1 FROM products p WHERE p.id = qty)",
                    "ALTER TABLE orders ADD COLUMN later INT");
            twin.assertSameInOrder("SELECT note FROM sorted s WHERE id > 1 LIMIT 3");
            twin.assertSameInOrder("SELECT * FROM ids");
            twin.assertSame("SELECT * FROM twice");
            twin.execute(
                    "CREATE VIEW doubled AS SELECT id, qty * 2 AS total FROM orders ORDER BY total",
                    "CREATE VIEW priced AS SELECT * FROM orders JOIN products USING (id)",
                    "ALTER TABLE orders ADD COLUMN total INT");
            if (backend == Backend.H2) {
                twin.assertRefused("ALTER TABLE products ADD COLUMN qty INT");
            } else {
                twin.execute("ALTER TABLE products ADD COLUMN qty INT");
            }
            twin.assertSame("SELECT * FROM cheap");
            twin.assertSame("SELECT * FROM priced");
            twin.assertSameInOrder("SELECT * FROM doubled");
            twin.execute("CREATE VIEW paired AS SELECT note FROM orders NATURAL JOIN products");
            twin.assertRefused("ALTER TABLE products ADD COLUMN note INT");
        }
    }

    @Test
    void mariaDbGivesAViewsOrderToTheSelectThatReadsIt() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB)) {
            twin.execute(
                    "CREATE TABLE notes (id INT PRIMARY KEY, ref INT)",
                    "INSERT INTO notes VALUES (1, 3), (2, 1), (3, 7), (4, 5)",
                    "CREATE VIEW shown AS SELECT * FROM orders ORDER BY qty",
                    "CREATE VIEW hidden AS SELECT id FROM orders ORDER BY qty",
                    "CREATE VIEW listed (id) AS SELECT id FROM orders ORDER BY qty * 2");
            for (String view : List.of("shown", "hidden", "listed")) {
                for (String sql : List.of(
                        "SELECT * FROM notes n STRAIGHT_JOIN # v ON n.ref = v.id",
                        "SELECT * FROM # JOIN notes USING (id)",
                        "SELECT v.*, (SELECT COUNT(*) FROM notes) AS n FROM # v LIMIT 3",
                        "SELECT (SELECT id FROM # LIMIT 1) AS first",
                        "SELECT COUNT(*) FROM #")) {
                    twin.assertSameInOrder(sql.replace("#", view));
                }
            }
            assertThat(twin.ranOn("SELECT * FROM hidden WHERE id = 3")).hasSize(1);
        }
    }

    @Test
    void theTextsInAViewHaveItsMakersCollation() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB)) {
            List<String> collations = List.of("utf8mb4_general_ci", "utf8mb4_bin", "latin1_swedish_ci");
            for (String maker : collations) {
                twin.execute(
                        "SET collation_connection = " + maker,
                        "CREATE VIEW " + maker + " AS SELECT 'a' = 'A', HEX('é') AS bytes, 'p', '', note = 'A' AS own,"
                                + " CASE note WHEN 'a' THEN 'x' ELSE 'X' END AS mark, COLLATION(CAST(id AS CHAR)) AS cast,"
                                + " CONCAT('a text that is too long to be the name of a column of a view', id)"
                                + " FROM orders WHERE NOT CONCAT(qty, 'a') = '1A'");
            }
            for (String reader : collations) {
                twin.execute("SET collation_connection = " + reader);
                for (String view : collations) {
                    twin.assertSame("SELECT * FROM " + view);
                    twin.assertSame("SELECT COUNT(DISTINCT mark) FROM " + view);
                }
            }
        }
    }

    @Test
    void historyReachesTheTablesOfAViewADerivedTableAndACte() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB)) {
            twin.execute(
                    "DROP TABLE orders",
                    "CREATE TABLE orders (id INT PRIMARY KEY, qty INT) WITH SYSTEM VERSIONING",
                    "INSERT INTO orders VALUES (1, 8), (2, 7), (3, 6), (4, 5), (5, 4)",
                    "UPDATE orders SET qty = qty + 1 WHERE id < 4",
                    "CREATE VIEW kept AS SELECT id, qty FROM orders",
                    "CREATE VIEW nested AS SELECT k.qty, (SELECT COUNT(*) FROM orders) AS n FROM kept k JOIN products USING (id)");
            for (String sql : List.of(
                    "SELECT * FROM kept #",
                    "SELECT k.qty FROM kept # AS k WHERE id = 2",
                    "SELECT * FROM nested #",
                    "WITH w AS (SELECT qty FROM orders) SELECT * FROM w #",
                    "SELECT * FROM (SELECT qty FROM orders o WHERE id = 1) # d",
                    "SELECT * FROM (SELECT qty FROM kept UNION ALL SELECT id FROM (SELECT id FROM orders) i) # d",
                    "SELECT * FROM (SELECT a.qty FROM orders a JOIN (SELECT id FROM orders) FOR SYSTEM_TIME AS OF NOW(6) b USING (id)) # d")) {
                twin.assertSame(sql.replace("#", "FOR SYSTEM_TIME ALL"));
            }
            twin.assertSame("SELECT * FROM kept FOR SYSTEM_TIME BETWEEN ? AND NOW(6) WHERE id < ?", "2001-01-01", 3);
            twin.assertSame("SELECT * FROM (SELECT id FROM orders) FOR SYSTEM_TIME AS OF ? d", "2001-01-01");
            twin.execute(
                    "CREATE TABLE notes (id INT PRIMARY KEY, n INT) WITH SYSTEM VERSIONING",
                    "INSERT INTO notes VALUES (1, 1), (2, 2)",
                    "UPDATE notes SET n = n + 1",
                    "CREATE VIEW noted AS SELECT * FROM notes",
                    "CREATE VIEW pairs AS SELECT a.id, b.qty, n FROM orders a JOIN orders b ON b.id = a.id + 1 JOIN noted c ON c.id = a.id");
            for (String sql : List.of(
                    "SELECT * FROM (SELECT qty FROM orders WHERE id = ?) # d WHERE qty > ?",
                    "SELECT qty + ?, n FROM pairs # WHERE id <= ?",
                    "WITH w (q) AS (SELECT qty FROM orders WHERE id = ?) SELECT * FROM w #, w x WHERE w.q > ?",
                    "WITH w AS (SELECT qty FROM orders WHERE id = ?), v AS (SELECT * FROM w) SELECT * FROM v #, w WHERE w.qty > ?")) {
                for (String end : List.of("2002-01-01", "2037-01-01")) {
                    twin.assertSame(sql.replace("#", "FOR SYSTEM_TIME FROM ? TO ?"), 1, "2001-01-01", end, 2);
                }
            }
            twin.assertSame(
                    "WITH RECURSIVE w AS (SELECT n FROM notes UNION SELECT n FROM w) SELECT n FROM w FOR SYSTEM_TIME ALL");
            twin.assertSame(
                    "WITH w AS (SELECT n FROM notes) SELECT n, (WITH w AS (SELECT n FROM notes) SELECT MIN(n) FROM w) AS low FROM w FOR SYSTEM_TIME ALL");
        }
    }

    @Test
    void aViewsColumnsCanBeRenamedAndItsRowsHaveItsType() throws SQLException {
        try (Twin twin = Store.start(Backend.POSTGRESQL)) {
            twin.execute(
                    "CREATE VIEW plain AS SELECT * FROM orders",
                    "CREATE VIEW listed (a) AS SELECT id, qty + 1 FROM orders",
                    "CREATE MATERIALIZED VIEW held AS SELECT id FROM orders");
            twin.assertSame("SELECT * FROM plain");
            twin.execute(
                    "ALTER VIEW plain RENAME COLUMN qty TO amount",
                    "ALTER TABLE listed RENAME a TO b",
                    "ALTER MATERIALIZED VIEW held RENAME COLUMN id TO n",
                    "UPDATE plain SET amount = 0 WHERE id = 1",
                    "REFRESH MATERIALIZED VIEW held");
            for (String view : List.of("plain", "listed", "held")) {
                twin.assertSame("SELECT * FROM " + view);
            }
            twin.assertSame("SELECT pg_typeof(v)::text AS a, pg_typeof(v.*)::text AS b FROM plain v");
            twin.assertRefused("SELECT pg_typeof(array_agg(v)) FROM plain v");
        }
    }

    @Test
    void aViewMeansTheSameUnderEverySqlMode() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB)) {
            String other = "SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE'";
            twin.execute(
                    "CREATE VIEW low AS SELECT NOT id BETWEEN 2 AND 3 FROM orders",
                    "CREATE VIEW usual AS SELECT qty || 0, \"note\", 'a\\'b' AS a, N'c\\\\d' AS b FROM orders",
                    other,
                    "CREATE VIEW high AS SELECT NOT id BETWEEN 2 AND 3, NOT id || 'a' FROM orders",
                    "CREATE VIEW ansi (\"a\", b) AS SELECT (qty || \"note\") || 'x\\y', N'c\\' FROM \"orders\"");
            for (String mode : List.of(other, "SET sql_mode = DEFAULT")) {
                twin.execute(mode);
                twin.assertSame("SELECT * FROM usual");
                twin.assertSame("SELECT * FROM ansi");
                twin.assertSame("SELECT * FROM low");
                twin.assertSame("SELECT * FROM high");
            }
        }
    }

    @Test
    void theTimesInAViewAreThoseOfItsMaker() throws SQLException {
        try (Twin twin = Store.start(Backend.POSTGRESQL)) {
            twin.execute(
                    "ALTER TABLE orders ADD COLUMN at timestamptz DEFAULT '2024-01-01 20:00+00'",
                    "SET TIME ZONE 'UTC'",
                    "CREATE VIEW early AS SELECT id, DATE '01/02/2024' AS d, CAST('2024-01-01' AS timestamptz) AS t"
                            + " FROM orders WHERE at < '2024-01-02' AND at BETWEEN '2024-01-01' AND '2024-01-01 21:00'",
                    "CREATE TABLE far (id INT PRIMARY KEY)",
                    "CREATE TABLE near (id INT PRIMARY KEY)",
                    "BEGIN",
                    "CREATE VIEW computed AS WITH x AS (SELECT max(at) AS last FROM orders) SELECT note,"
                            + " (last - '2024-01-01')::text AS since, concat('2024-01-01', id) AS text, '10:00'::timetz::text AS clock,"
                            + " tstzrange('01/02/2024', NULL)::text AS span FROM x, orders LEFT JOIN far USING (id) LEFT JOIN near USING (id)"
                            + " GROUP BY id, note, last - '2024-01-01'",
                    "COMMIT",
                    "SET TIME ZONE 'Asia/Tokyo'",
                    "SET datestyle = 'ISO, DMY'");
            twin.assertSame("SELECT * FROM early");
            twin.assertSame("SELECT * FROM computed");
        }
    }

    @Test
    void aSecurityBarrierKeepsHiddenRowsFromConditions() throws SQLException {
        try (Twin twin = Store.start(Backend.POSTGRESQL)) {
            // The view's condition costs more than the statement's, so PostgreSQL would test it last.
            twin.execute(
                    "CREATE VIEW shown WITH (security_barrier) AS SELECT * FROM orders WHERE abs(abs(abs(id) + 0)) <> 3");
            for (String sql : List.of(
                    "SELECT id FROM shown WHERE 9 / (id - 3) > 1",
                    "SELECT id FROM shown WHERE id = 3 AND 9 / (qty - qty) > 1",
                    "SELECT a.id FROM shown a JOIN shown b ON b.qty = a.id WHERE 9 / (b.id - 3) > 1",
                    "UPDATE shown SET note = 'x' WHERE (9 / (id - 3) > 1) AND id < 6",
                    "DELETE FROM shown WHERE 9 / (id - 3) > 4",
                    "SELECT * FROM orders")) {
                twin.assertSame(sql);
            }
            assertThat(twin.preview("SELECT id FROM shown WHERE id = 5 AND 9 / (id - 3) > 1")
                            .toString())
                    .contains("(\"id\" = 5)");
        }
    }

    @Test
    void rowSecurityGoesByTheOwnerOfAView() throws SQLException {
        try (Twin twin = Store.start(Backend.POSTGRESQL)) {
            Twin.execute(twin.oracle(), "CREATE ROLE view_reader");
            twin.execute(
                    "CREATE VIEW every AS SELECT id FROM orders",
                    "GRANT ALL ON orders, every TO view_reader",
                    "CREATE POLICY few ON orders USING (id < 3)",
                    "ALTER TABLE orders ENABLE ROW LEVEL SECURITY");
            twin.assertSame("SELECT id FROM every");
            twin.execute("SET ROLE view_reader");
            twin.assertRefused("SELECT id FROM every");
            twin.assertRefused("DELETE FROM every");
            twin.execute("RESET ROLE", "ALTER VIEW every SET (security_invoker = on)", "SET ROLE view_reader");
            twin.assertSame("SELECT id FROM every");
            twin.execute(
                    "RESET ROLE",
                    "CREATE TABLE near (id INT)",
                    "CREATE TABLE far (id INT)",
                    "INSERT INTO near VALUES (1)",
                    "INSERT INTO far VALUES (2)",
                    "CREATE VIEW apart AS SELECT id FROM near UNION SELECT id FROM far",
                    "GRANT ALL ON near, far, apart TO view_reader");
            for (String table : List.of("near", "far")) {
                twin.execute("ALTER TABLE " + table + " ENABLE ROW LEVEL SECURITY", "SET ROLE view_reader");
                twin.assertRefused("SELECT id FROM apart");
                twin.execute("RESET ROLE", "ALTER TABLE " + table + " DISABLE ROW LEVEL SECURITY");
            }
            Twin.execute(twin.oracle(), "ALTER ROLE view_reader BYPASSRLS");
            twin.execute("ALTER TABLE far ENABLE ROW LEVEL SECURITY", "SET ROLE view_reader");
            twin.assertSame("SELECT id FROM apart");
        }
    }

    @ParameterizedTest
    @EnumSource(Backend.class)
    void everyProcessSeesAViewAndItsReplacement(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend);
                KerfDataSource other = Kerf.builder().yaml(twin.yaml()).build();
                Connection reader = other.getConnection()) {
            for (int least = 6; least <= 8; least++) {
                twin.execute("CREATE OR REPLACE VIEW big AS SELECT id FROM orders WHERE qty >= " + least);
                assertThat(Queries.rows(reader, "SELECT id FROM big WHERE id > ?", 0))
                        .hasSize(9 - least);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aViewOfOneTableTakesWrites(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            twin.execute(
                    "CREATE VIEW big AS SELECT * FROM orders WHERE qty > 3 OR id = 8",
                    "CREATE VIEW swapped AS SELECT o.qty AS id, o.id AS qty FROM orders o WHERE o.note <> 'c'",
                    "CREATE VIEW bigger AS SELECT id, qty FROM big WHERE qty > 6");
            List<String> writes = new ArrayList<>(List.of(
                    "UPDATE big SET note = 'all'",
                    "UPDATE big b SET note = 'c' WHERE b.id = 3 OR id = 6",
                    "UPDATE swapped SET id = id + qty WHERE qty < 5",
                    "UPDATE bigger SET qty = qty + 1",
                    "UPDATE big SET id = id + 21 WHERE id = 1",
                    "UPDATE swapped SET id = 9 WHERE EXISTS (SELECT 1 FROM products p WHERE p.id = qty)",
                    "INSERT INTO swapped VALUES (1, 10), (2, 11)",
                    "INSERT INTO swapped (qty) VALUES (12) RETURNING *",
                    "INSERT INTO big (id, qty) SELECT id + 40, price FROM products",
                    "DELETE FROM swapped WHERE swapped.qty IN (3, 10) RETURNING qty, id AS other",
                    "DELETE FROM big WHERE id IN (SELECT id + 1 FROM bigger)"));
            writes.addAll(
                    backend == Backend.MARIADB
                            ? List.of(
                                    "UPDATE swapped s JOIN products p ON p.id = s.qty SET s.id = price",
                                    "INSERT INTO big (id, qty) VALUES (7, 1) ON DUPLICATE KEY UPDATE qty = qty + VALUES(qty)",
                                    "REPLACE INTO swapped SET id = 5, qty = 7",
                                    "DELETE FROM swapped ORDER BY id, qty LIMIT 2")
                            : List.of(
                                    "UPDATE swapped s SET id = price FROM products p WHERE p.id = s.qty RETURNING s.*",
                                    "INSERT INTO big (id, qty) VALUES (7, 1) ON CONFLICT (id) DO NOTHING"));
            writes.add("DELETE FROM big");
            for (String sql : writes) {
                twin.assertSame(sql);
                twin.assertSame("SELECT * FROM orders");
            }
            twin.assertSame("UPDATE swapped SET id = ? WHERE qty = ?", 2, 11);
            twin.assertSame("SELECT * FROM orders");
            twin.assertRefused("UPDATE swapped SET note = 'hidden'");
            twin.assertRefused("DELETE FROM swapped WHERE note = 'hidden'");
            twin.execute(
                    backend == Backend.MARIADB
                            ? "CREATE OR REPLACE ALGORITHM = TEMPTABLE VIEW bigger AS SELECT id, qty FROM orders"
                            : "ALTER VIEW bigger ALTER qty SET DEFAULT 8");
            twin.assertRefused("INSERT INTO bigger (id) VALUES (90)");
        }
    }

    /** Databases keep these views, so every later release must read them. */
    @ParameterizedTest
    @EnumSource(Backend.class)
    void theStoredFormStaysReadable(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            String stored = "CREATE VIEW ids AS SELECT * FROM (SELECT id FROM orders_0) kerf_view WHERE (SELECT q FROM"
                    + " (SELECT 'kerf_view_1:53454c4543542069642046524f4d206f7264657273' AS q"
                    + " UNION ALL SELECT 'read it through Kerf') kerf_query) <> ''";
            if (backend == Backend.MARIADB) {
                assertThat(twin.preview("CREATE VIEW ids AS SELECT id FROM orders")
                                .get(0)
                                .get(1))
                        .isEqualTo(stored);
            }
            Twin.execute(twin.source(0), stored);
            assertThat(Queries.rows(twin.client(), "SELECT id FROM ids")).hasSize(8);
        }
    }

    @Test
    void aPostgresViewKeepsItsTablesAndItsOperators() throws SQLException {
        try (Twin twin = Store.start(Backend.POSTGRESQL)) {
            twin.execute(
                    "CREATE VIEW named AS SELECT id FROM orders WHERE '[\"a\", \"c\"]'::jsonb ? note",
                    "CREATE SCHEMA sales",
                    "SET search_path = sales, public",
                    "CREATE TABLE orders (id INT PRIMARY KEY, note TEXT)");
            twin.assertSame("SELECT * FROM named WHERE id > ?", 0);
            twin.assertSame("TABLE public.named");
            twin.assertSame("CREATE MATERIALIZED VIEW kept AS SELECT id FROM public.orders");
            twin.execute("DROP MATERIALIZED VIEW kept");
            assertThat(Store.failure(twin.client(), "DROP TABLE public.orders").getSQLState())
                    .isEqualTo("2BP01");
        }
    }

    @ParameterizedTest
    @EnumSource(Backend.class)
    void aPlainViewThatBecomesAStoredOneIsNoticed(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend);
                KerfDataSource other = Kerf.builder().yaml(twin.yaml()).build();
                Connection reader = other.getConnection()) {
            twin.execute("CREATE VIEW ids AS SELECT id FROM products");
            assertThat(Queries.rows(reader, "SELECT id FROM ids")).hasSize(2);
            twin.execute("CREATE OR REPLACE VIEW ids AS SELECT id FROM orders");
            assertThat(Queries.rows(reader, "SELECT id FROM ids")).hasSize(8);
        }
    }

    @Test
    void aViewsTextsYieldToColumnsOrAreRefused() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB)) {
            twin.execute(
                    "UPDATE orders SET note = '日本' WHERE id = 1",
                    "SET collation_connection = utf8mb4_bin",
                    "CREATE VIEW marked AS SELECT id, note, IF(id > 2, 'A', 'b') AS mark, note = '日本' AS own,"
                            + " IF(LENGTH(note), 'a', 'b') = 'A' AS chosen, CONCAT(n, 'a') = '2A' AS derived,"
                            + " (SELECT MAX(note) FROM orders o WHERE o.id = d.id) = 'A' AS nested"
                            + " FROM (SELECT id, note, id + 1 AS n FROM orders) d",
                    "CREATE VIEW mixed AS SELECT id FROM (SELECT id, note, 'A' AS mark FROM orders) d WHERE mark = note");
            List<String> meeting = List.of(
                    "SELECT id FROM mixed",
                    "SELECT id FROM marked WHERE mark = note",
                    "SELECT id FROM (SELECT id, note, TRIM(mark) AS m FROM marked) d WHERE m = note",
                    "SELECT COUNT(*) FROM (SELECT mark FROM marked UNION SELECT note FROM orders) d");
            meeting.forEach(twin::assertSame);
            for (String reader : List.of("utf8mb4_general_ci", "latin1_swedish_ci")) {
                twin.execute("SET collation_connection = " + reader);
                twin.assertSame("SELECT * FROM marked");
                twin.assertSame("SELECT id FROM marked WHERE mark = 'a' OR note = 'A'");
                meeting.forEach(sql -> assertThat(twin.assertRefused(sql)).contains("utf8mb4_bin"));
            }
            twin.execute(
                    "SET collation_connection = utf8mb4_unicode_ci",
                    "CREATE VIEW lettered AS SELECT id, 'a' AS mark, CONCAT(note, NULL) AS nothing FROM orders",
                    "SET collation_connection = utf8mb4_bin");
            twin.assertRefused("SELECT id FROM lettered WHERE mark = 'A'");
            twin.execute("SET collation_connection = utf8mb4_unicode_ci", "SET sql_mode = ORACLE");
            assertThat(twin.assertRefused("SELECT * FROM lettered")).contains("ORACLE");
            twin.assertRefused("CREATE VIEW joined AS SELECT note || NULL AS same FROM orders");
        }
    }

    @Test
    void aViewMeansTheSameUnderEverySettingOfPostgres() throws SQLException {
        try (Twin twin = Store.start(Backend.POSTGRESQL)) {
            List<String> settings = List.of(
                    "RESET ALL",
                    "SET IntervalStyle = sql_standard",
                    "SET standard_conforming_strings = off",
                    "SET quote_all_identifiers = on",
                    "SET search_path = public, other",
                    "SET search_path = other, public");
            twin.execute("CREATE SCHEMA other");
            for (String schema : List.of("public", "other")) {
                twin.execute(
                        "CREATE FUNCTION %1$s.home(int) RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT '%1$s'$$"
                                .formatted(schema),
                        "CREATE DOMAIN %s.short AS varchar(%d)".formatted(schema, schema.length()));
            }
            for (int i = 0; i < settings.size(); i++) {
                twin.execute(
                        "RESET ALL",
                        settings.get(i),
                        "CREATE VIEW public.v" + i
                                + " AS SELECT id, extract(epoch FROM interval '-1 2:03:04') AS typed,"
                                + " extract(epoch FROM INTERVAL '-1 2' DAY TO HOUR) AS fields, INTERVAL '2' DAY = '48:00' AS days,"
                                + " make_interval(hours => -23) < '-1 2:00' AS bare, 'a\\b' AS escaped, note = NULL AS nothing,"
                                + " interval(1) '1.26 s' = '1.3 s' AS sized, numeric(5, 1) '1.25', money '$2,000.25'::text AS typed_money,"
                                + " '-3'::money::text AS cast_money, id::money > '2' AS bare_money,"
                                + " home(id), concat('abcdefgh', id)::short AS cut FROM public.orders");
            }
            for (String setting : settings) {
                twin.execute("RESET ALL", "SET transform_null_equals = on", setting);
                for (int i = 0; i < settings.size(); i++) {
                    twin.assertSame("SELECT * FROM public.v" + i);
                }
            }
            twin.assertRefused("CREATE VIEW nulls AS SELECT id FROM public.orders WHERE note = NULL");
            twin.execute(
                    "CREATE OPERATOR other.### (RIGHTARG = int, FUNCTION = other.home)",
                    "CREATE OPERATOR public.### (RIGHTARG = int, FUNCTION = public.home)",
                    "CREATE VIEW public.operated AS SELECT ### id AS home FROM public.orders");
            twin.assertSame("SELECT * FROM public.operated");
            twin.execute("RESET ALL");
            assertThat(twin.assertRefused("SELECT * FROM public.operated")).contains("search_path");
            twin.execute(
                    "CREATE VIEW twice AS SELECT home(id), other.home(id) AS far FROM orders",
                    "CREATE MATERIALIZED VIEW held AS SELECT home(id) FROM orders");
            twin.assertSame("SELECT * FROM twice");
            twin.execute("SET search_path = other, public", "REFRESH MATERIALIZED VIEW held", "CREATE SCHEMA first");
            twin.assertSame("SELECT * FROM held");
            for (String rest : List.of("public", "other")) {
                twin.execute("SET search_path = first, " + rest);
                twin.assertSame("SELECT home FROM public.v0");
            }
        }
    }
}
