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

            twin.assertRefused("DELETE FROM big");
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
