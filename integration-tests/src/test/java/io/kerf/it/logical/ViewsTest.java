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
            twin.assertRefused("ALTER TABLE products ADD COLUMN qty INT");
        }
    }

    @Test
    void aViewMeansTheSameUnderEverySqlMode() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB)) {
            String other = "SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES'";
            twin.execute(
                    "CREATE VIEW usual AS SELECT qty || 0, \"note\", 'a\\'b' AS a, N'c\\\\d' AS b FROM orders",
                    other,
                    "CREATE VIEW ansi (\"a\", b) AS SELECT (qty || \"note\") || 'x\\y', N'c\\' FROM \"orders\"");
            for (String mode : List.of(other, "SET sql_mode = DEFAULT")) {
                twin.execute(mode);
                twin.assertSame("SELECT * FROM usual");
                twin.assertSame("SELECT * FROM ansi");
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
                    "SET TIME ZONE 'Asia/Tokyo'",
                    "SET datestyle = 'ISO, DMY'");
            twin.assertSame("SELECT * FROM early");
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
            twin.execute("RESET ROLE");
            twin.assertRefused("ALTER VIEW every RENAME COLUMN id TO n");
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
}
