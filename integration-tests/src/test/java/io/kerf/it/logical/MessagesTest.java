package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MessagesTest {

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void errorsAndReportsNameLogicalTables(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            twin.execute(
                    "CREATE TABLE items (order_id INT NOT NULL, n INT NOT NULL, CONSTRAINT positive CHECK (n > 0),"
                            + " CONSTRAINT once UNIQUE (order_id, n), CONSTRAINT of_order FOREIGN KEY (order_id) REFERENCES orders (id))",
                    "INSERT INTO items VALUES (1, 1)");
            for (String sql : List.of(
                    "INSERT INTO orders (id) VALUES (1)",
                    "INSERT INTO items VALUES (1, 1)",
                    "INSERT INTO items VALUES (1, 0)",
                    "INSERT INTO items VALUES (1, NULL)",
                    "INSERT INTO items VALUES (2, 1), (99, 1)",
                    "SELECT * FROM notes WHERE id = 1",
                    "SELECT * FROM absent",
                    "DELETE FROM orders")) {
                SQLException wanted = Store.failure(twin.oracle(), sql);
                SQLException found = Store.failure(twin.client(), sql);
                assertThat(found.getClass()).isEqualTo(wanted.getClass());
                assertThat(found.getErrorCode()).isEqualTo(wanted.getErrorCode());
                assertThat(plain(found))
                        .isEqualTo(plain(wanted).replace(twin.oracle().getCatalog(), "shop"));
            }
            try (Statement batch = twin.client().createStatement()) {
                batch.addBatch("INSERT INTO items VALUES (1, 1)");
                assertThatThrownBy(batch::executeBatch)
                        .isInstanceOf(BatchUpdateException.class)
                        .hasMessageContaining("once")
                        .hasMessageNotContaining("items_1");
            }
            Twin.execute(twin.source(1), "DROP TABLE items_3");
            assertThat(Store.failure(twin.client(), "SELECT * FROM items").getMessage())
                    .contains("items_3");
            if (backend == Backend.MARIADB) {
                assertThat(Store.column(twin.client(), "CHECK TABLE orders, products"))
                        .containsExactly("shop.orders", "shop.products");
            } else {
                twin.execute("REINDEX TABLE orders");
            }
        }
    }

    private static String plain(SQLException error) {
        return String.valueOf(error.getMessage()).replaceFirst("\\(conn=[0-9]+\\)|\\s*Position: [0-9]+", "");
    }
}
