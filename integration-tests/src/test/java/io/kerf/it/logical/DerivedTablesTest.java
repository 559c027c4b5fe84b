package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DerivedTablesTest {

    @ParameterizedTest
    @EnumSource(Backend.class)
    void tablesAndViewsAreMadeOfTablesOnAnySource(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            twin.execute(
                    "CREATE TABLE near (id INT, made DATE)",
                    "CREATE TABLE far (id INT NOT NULL PRIMARY KEY, amount DECIMAL(8, 2) DEFAULT 1, name VARCHAR(9), CONSTRAINT positive CHECK (id > 0))",
                    "CREATE INDEX by_name ON far (name)",
                    "INSERT INTO near VALUES (1, DATE '2020-01-02'), (2, NULL)",
                    "INSERT INTO far VALUES (1, 2.5, 'x'), (3, 4, 'y')",
                    "CREATE VIEW pairs AS SELECT near.id, made, far.amount, name FROM near JOIN far ON far.id = near.id",
                    "CREATE VIEW all_of AS SELECT f.*, n.made FROM far f LEFT JOIN near n ON f.id = n.id");
            twin.assertSame("CREATE TABLE archive AS SELECT id, qty * 2 AS twice, note FROM orders WHERE qty > 2");
            twin.assertSame("CREATE TABLE goods AS SELECT * FROM products");
            twin.assertSame(
                    "CREATE TABLE totals AS SELECT MOD(qty, 2) AS odd, COUNT(*) AS n FROM orders GROUP BY MOD(qty, 2)");
            twin.assertSame(
                    "CREATE TABLE joined AS SELECT near.id, made, amount, name FROM near, far WHERE far.id = near.id");
            twin.assertSame("CREATE TABLE IF NOT EXISTS archive AS SELECT id FROM orders");
            switch (backend) {
                case MARIADB -> {
                    twin.execute("CREATE TABLE notes LIKE far");
                    twin.assertSame("SHOW CREATE TABLE notes");
                    twin.assertSame(
                            "CREATE TABLE people (seen INT DEFAULT 7, PRIMARY KEY (id)) SELECT note, id FROM orders WHERE qty > ?",
                            3);
                }
                case POSTGRESQL -> {
                    twin.execute(
                            "CREATE TABLE notes (LIKE far INCLUDING ALL)",
                            "SELECT note, id INTO people FROM orders ORDER BY qty LIMIT 3");
                    twin.assertSame("SELECT indexdef FROM pg_indexes WHERE tablename = 'notes'");
                }
                case H2 ->
                    twin.execute(
                            "CREATE TABLE notes AS SELECT * FROM far WITH NO DATA",
                            "CREATE TABLE people (id INT PRIMARY KEY, note VARCHAR(5)) AS SELECT id, note FROM orders");
            }
            for (String table : List.of("pairs", "all_of", "archive", "goods", "totals", "joined", "notes", "people")) {
                twin.assertSame("SELECT * FROM " + table);
                twin.assertSame(
                        "SELECT column_name, data_type, character_maximum_length, numeric_scale FROM information_schema.columns"
                                + " WHERE LOWER(table_name) = '" + table + "'"
                                + (backend == Backend.MARIADB ? " AND table_schema = DATABASE()" : ""));
            }
            twin.assertSame("SELECT twice FROM archive WHERE id = 3");

            if (backend == Backend.POSTGRESQL) {
                twin.execute(
                        "CREATE VIEW both_ AS TABLE far UNION ALL SELECT n.id, 0, f.name FROM near n, ONLY far f, near, near m");
                twin.assertSame("SELECT * FROM both_");
                assertThat(Store.failure(twin.client(), "DROP TABLE far").getSQLState())
                        .isEqualTo("2BP01");
                twin.execute("DROP TABLE far CASCADE");
                twin.assertSame("SELECT viewname FROM pg_views WHERE schemaname = 'public'");
            } else if (backend == Backend.MARIADB) {
                twin.execute("ALTER VIEW pairs AS SELECT id FROM orders");
                twin.assertSame("SELECT * FROM pairs");
            }

            twin.assertRefused("CREATE TABLE items AS SELECT qty FROM orders");
            Store.failure(twin.client(), "CREATE TABLE items AS SELECT NULLIF(id, 3) AS order_id FROM orders");
            twin.assertSame("CREATE TABLE items AS SELECT id AS order_id FROM orders");
            for (int source = 0; source < 2; source++) {
                assertThat(Store.column(twin.source(source), "SELECT table_name FROM information_schema.tables"))
                        .noneMatch(name -> name.startsWith("kerf_shape"));
            }
        }
    }
}
