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
    void mariaDbLocksWhatItCanAndLetsNothingRelyOnTheRest() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB);
                Connection other = twin.connect()) {
            Twin.execute(other, "SET lock_wait_timeout = 0");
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

            twin.assertRefused("LOCK TABLES orders WRITE");
            twin.assertRefused("LOCK TABLES far WRITE, products READ");
            twin.execute("SET foreign_key_checks = 0, sql_mode = 'NO_AUTO_VALUE_ON_ZERO'");
            twin.execute("LOCK TABLES orders WRITE", "INSERT INTO orders (id) VALUES (10), (11)");
            twin.assertRefused("SELECT MAX(id) FROM orders");
            twin.assertRefused("UPDATE orders SET qty = 0");
            try (Statement batch = twin.client().createStatement()) {
                batch.addBatch("DELETE FROM orders WHERE id = 1");
                assertThatThrownBy(batch::executeBatch).hasMessageContaining("under LOCK TABLES");
            }
            twin.execute("UNLOCK TABLES", "SET autocommit = 1");
            assertThat(Queries.rows(other, "SELECT * FROM orders")).hasSize(10);

            try (Connection leaving = twin.connect()) {
                Twin.execute(leaving, "LOCK TABLE orders READ");
            }
            twin.assertSame("DELETE FROM orders");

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
