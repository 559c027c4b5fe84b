package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;

class TableLocksTest {

    @Test
    void mariaDbLocksEachNode() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB);
                Connection other = twin.connect()) {
            Twin.execute(other, "SET lock_wait_timeout = 0, innodb_lock_wait_timeout = 0");
            twin.execute(
                    "CREATE TABLE far (id INT)",
                    "LOCK TABLES orders READ /*!32311 LOCAL */, `products` READ, far AS f READ");
            twin.assertSame("SELECT COUNT(orders.id) FROM orders");
            assertThat(Store.failure(twin.client(), "DELETE FROM orders").getErrorCode())
                    .isEqualTo(1099);
            assertThat(Store.failure(other, "DELETE FROM orders WHERE id = 3").getErrorCode())
                    .isEqualTo(1205);

            twin.execute("LOCK TABLES far WRITE", "SET autocommit = 0", "INSERT INTO far VALUES (1)");
            Twin.execute(other, "UPDATE orders SET qty = qty");
            assertThat(Store.failure(other, "SELECT * FROM far").getErrorCode()).isEqualTo(1205);
            twin.execute("UNLOCK TABLES");
            assertThat(Queries.rows(other, "SELECT * FROM far")).hasSize(1);

            twin.execute(
                    "LOCK TABLES orders WRITE, far WRITE, products READ", "INSERT INTO orders (id) VALUES (10), (11)");
            twin.assertSame("SELECT MAX(id) FROM orders");
            twin.assertSame("UPDATE orders SET qty = 0");
            assertKeptOut(other, "INSERT INTO orders (id) VALUES (12)", "DELETE FROM far", "DELETE FROM products");
            twin.assertRefused("TRUNCATE orders");
            twin.execute("COMMIT");
            twin.assertRefused("SELECT MAX(id) FROM orders");
            try (Statement batch = twin.client().createStatement()) {
                batch.addBatch("DELETE FROM orders WHERE id = 1");
                assertThatThrownBy(batch::executeBatch).hasMessageContaining("under LOCK TABLES");
            }
            twin.execute("UNLOCK TABLES", "SET autocommit = 1");
            twin.assertRefused("LOCK TABLES orders WRITE");
            assertThat(Queries.rows(other, "SELECT * FROM orders")).hasSize(10);

            try (Connection leaving = twin.connect()) {
                Twin.execute(leaving, "LOCK TABLE orders READ");
            }
            twin.assertSame("DELETE FROM orders");
            try (Connection dump = twin.connect()) {
                dump.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
                Twin.execute(dump, "SET foreign_key_checks = 0, sql_mode = 'NO_AUTO_VALUE_ON_ZERO'");
                // The claim of "[table, orders]", which is a stored format.
                Twin.execute(twin.source(1), "INSERT INTO kerf_claims VALUES (-247808817341814485)");
                Twin.execute(dump, "LOCK TABLES orders WRITE");
                other.setAutoCommit(false);
                assertKeptOut(other, "LOCK TABLES orders WRITE");
                other.setAutoCommit(true);
                Twin.execute(dump, "/*!40000 ALTER TABLE orders DISABLE KEYS */");
                Twin.execute(dump, "INSERT INTO orders (id) VALUES (1), (2)");
                assertThat(Store.failure(dump, "INSERT INTO orders (id) VALUES (4), (3), (2)")
                                .getErrorCode())
                        .isEqualTo(1062);
                assertThat(Store.failure(dump, "ROLLBACK").getMessage()).contains("auto-commit");
                assertKeptOut(other, "INSERT INTO orders (id) VALUES (7)");
                assertThat(Queries.rows(other, "SELECT * FROM orders")).isEmpty();
            }
            assertThat(Queries.rows(other, "SELECT id FROM orders ORDER BY id")).hasToString("[[1], [2]]");
            try (Connection dump = twin.connect()) {
                Twin.execute(dump, "SET foreign_key_checks = 0, sql_mode = 'NO_AUTO_VALUE_ON_ZERO'");
                Twin.execute(dump, "LOCK TABLES orders WRITE");
                Twin.execute(dump, "INSERT INTO orders (id) VALUES (3)");
                dump.setAutoCommit(false);
                dump.rollback();
                assertThat(Queries.rows(other, "SELECT id FROM orders")).hasSize(3);
            }
            assertThat(Queries.rows(twin.source(1), "SELECT * FROM kerf_claims"))
                    .isEmpty();

            Twin.execute(other, "LOCK TABLES orders READ");
            String others =
                    "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()";
            for (List<Object> row : Queries.rows(twin.source(1), others)) {
                Twin.execute(twin.source(1), "KILL " + ((Number) row.get(0)).longValue());
            }
            for (int attempt = 0; attempt < 2; attempt++) {
                assertThat(Store.failure(other, "SELECT * FROM orders WHERE id = 4")
                                .getMessage())
                        .contains("locks are lost");
            }
            Twin.execute(other, "UNLOCK TABLES");
        }
    }

    private static void assertKeptOut(Connection client, String... statements) {
        for (String sql : statements) {
            assertThat(Store.failure(client, sql).getErrorCode()).as(sql).isEqualTo(1205);
        }
    }

    @Test
    void postgresLocksEachNode() throws SQLException {
        try (Twin twin = Store.start(Backend.POSTGRESQL);
                Connection other = twin.connect()) {
            Twin.execute(other, "SET lock_timeout = 1");
            twin.execute(
                    "BEGIN",
                    "LOCK TABLE public.orders, products IN SHARE MODE NOWAIT",
                    "DELETE FROM orders WHERE id < 3");
            assertThat(Store.failure(other, "DELETE FROM orders WHERE id = 3").getSQLState())
                    .isEqualTo("55P03");
            twin.execute("COMMIT");
            Twin.execute(other, "DELETE FROM orders WHERE id = 3");
            assertThat(Store.failure(other, "LOCK orders").getSQLState()).isEqualTo("25P01");
        }
    }
}
