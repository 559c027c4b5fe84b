package io.kerf.it.ddl;

import static io.kerf.it.ddl.Schemas.assertBothFail;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.schema.ShardNames;
import io.kerf.api.sql.Dialect;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class IndexNamesTest {
    private static String drop(Backend backend, String index, String table) {
        return "DROP INDEX " + index + (backend == Backend.MARIADB ? " ON " + table : "");
    }

    @ParameterizedTest
    @EnumSource
    void anIndexGoesByItsLogicalName(Backend backend) throws SQLException {
        try (Twin twin = Schemas.start(backend)) {
            twin.execute(
                    "CREATE TABLE far (id INT)",
                    "CREATE INDEX by_qty ON orders (qty)",
                    "CREATE INDEX IF NOT EXISTS by_qty ON orders (qty)",
                    "CREATE INDEX by_price ON products (price)",
                    "CREATE INDEX lone_far ON far (id)");
            assertThat(Schemas.indexes(twin, 1, "orders_3"))
                    .containsExactly(backend == Backend.MARIADB ? "by_qty" : "by_qty_orders_3");
            assertThat(Schemas.indexes(twin, 1, "products")).containsExactly("by_price");
            assertBothFail(twin, "CREATE INDEX by_qty ON orders (id)");
            assertBothFail(twin, drop(backend, "lone", "far"));
            if (backend == Backend.MARIADB) {
                twin.execute("ALTER TABLE orders RENAME INDEX by_qty TO renamed");
            } else {
                assertBothFail(twin, "CREATE INDEX by_qty ON far (id)");
                twin.execute("CREATE INDEX IF NOT EXISTS by_qty ON far (id)", "ALTER INDEX by_qty RENAME TO renamed");
            }
            twin.execute(
                    drop(backend, "renamed", "orders"),
                    drop(backend, "by_price", "products"),
                    drop(backend, "lone_far", "far"));
            twin.execute(drop(backend, "IF EXISTS renamed", "orders"));
            for (String table : List.of("orders_3", "products", "far")) {
                assertThat(Schemas.indexes(twin, 1, table)).isEmpty();
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void longNamesStayApartAndCanBeDropped(Backend backend) throws SQLException {
        try (Twin twin = Schemas.start(backend)) {
            Random random = new Random(7);
            List<String> names = new ArrayList<>();
            for (int i = 0; i < 6; i++) {
                // At most 63 bytes, and alike in all but the end.
                names.add((i % 2 == 0 ? "x".repeat(54 + random.nextInt(8)) : "é".repeat(27 + random.nextInt(4))) + i);
            }
            for (String name : names) {
                twin.execute(
                        "CREATE INDEX " + name + " ON orders (qty)",
                        "ALTER TABLE orders ADD CONSTRAINT c" + name + " CHECK (qty > 0)");
            }
            assertThat(Schemas.indexes(twin, 0, "orders_2")).hasSameSizeAs(names);
            if (backend != Backend.H2) {
                twin.assertSame(
                        "SELECT constraint_name FROM information_schema.table_constraints WHERE table_name = 'orders' AND constraint_name NOT LIKE '%not_null' AND table_schema = "
                                + (backend == Backend.MARIADB ? "DATABASE()" : "'public'"));
                assertThatThrownBy(() -> Twin.execute(twin.client(), "UPDATE orders SET qty = 0 WHERE id = 3"))
                        .hasMessageFindingMatch("c[xé]+[0-5][\"`]");
                assertThat(Queries.rows(twin.source(1), "SELECT name FROM kerf_names WHERE CHAR_LENGTH(id) = 36"))
                        .contains(List.of("c" + names.get(0)));
            }
            if (backend == Backend.POSTGRESQL) {
                twin.assertSame("SELECT indexname, indexdef FROM pg_indexes WHERE tablename = 'orders'");
            }
            for (String name : names) {
                twin.execute(drop(backend, name, "orders"), "ALTER TABLE orders DROP CONSTRAINT c" + name);
            }
            assertThat(Schemas.indexes(twin, 0, "orders_2")).isEmpty();
            twin.assertSame("UPDATE orders SET qty = 0");
        }
    }

    /** Existing schemas hold these. */
    @Test
    void theFormsOfNamesNeverChange() {
        assertThat(ShardNames.of("idx", "t_order_0", Dialect.POSTGRESQL)).isEqualTo("idx_t_order_0");
        assertThat(ShardNames.of("i".repeat(60), "t_order_0", Dialect.POSTGRESQL))
                .isEqualTo("i".repeat(54) + "_9540e798");
    }

    @Test
    void mariaDbMayHoldEitherForm() throws SQLException {
        try (Twin twin = Schemas.start(Backend.MARIADB)) {
            Twin.execute(twin.oracle(), "CREATE INDEX by_qty ON orders (qty)");
            for (int shard = 0; shard < 4; shard++) {
                String name = shard < 2 ? "by_qty" : "by_qty_orders_" + shard;
                Twin.execute(twin.source(shard % 2), "CREATE INDEX " + name + " ON orders_" + shard + " (qty)");
            }
            twin.assertSame("SELECT id FROM orders FORCE INDEX (BY_QTY, PRIMARY) WHERE qty > ?", 2);
            twin.assertSame("UPDATE orders USE INDEX (by_qty) SET qty = 0 WHERE qty = 3");
            twin.execute(
                    "ALTER TABLE orders DROP KEY by_qty",
                    "ALTER TABLE orders ADD CONSTRAINT pair UNIQUE (id, qty)",
                    "DROP INDEX pair ON orders");
            assertThat(Schemas.indexes(twin, 0, "orders_0")).isEmpty();
            assertThat(Schemas.indexes(twin, 0, "orders_2")).isEmpty();
        }
    }

    @Test
    void postgresNamesWorkAsInOneDatabase() throws SQLException {
        try (Twin twin = Schemas.start(Backend.POSTGRESQL)) {
            twin.execute(
                    "CREATE INDEX ON orders (qty)",
                    "CREATE INDEX CONCURRENTLY \"ByQty\" ON orders (qty)",
                    "CREATE INDEX other ON orders (qty)",
                    "CREATE UNIQUE INDEX built ON orders (id, qty)",
                    "ALTER TABLE orders ADD CONSTRAINT pair UNIQUE USING INDEX built, ADD CHECK (qty > 0)",
                    "ALTER TABLE orders RENAME CONSTRAINT pair TO couple");
            String column = "c".repeat(60);
            twin.execute(
                    "ALTER TABLE orders ADD " + column + " INT CHECK (" + column + " > 0)",
                    "ALTER TABLE orders DROP CONSTRAINT orders_" + column.substring(10) + "_check",
                    "ALTER TABLE orders DROP " + column);
            twin.assertSame(
                    "INSERT INTO orders VALUES (3, 0 + 1), (9, 9) ON CONFLICT ON CONSTRAINT orders_pkey DO NOTHING");
            twin.assertSame(
                    "INSERT INTO orders VALUES (?, 2) ON CONFLICT ON CONSTRAINT couple DO UPDATE SET qty = 20", 2);
            twin.execute(
                    "DROP INDEX orders_qty_idx, other",
                    "DROP INDEX CONCURRENTLY \"ByQty\"",
                    "ALTER TABLE orders DROP CONSTRAINT couple, DROP CONSTRAINT orders_qty_check",
                    "UPDATE orders SET qty = -qty");
            twin.assertSame("SELECT * FROM orders");
            assertThat(Schemas.indexes(twin, 1, "orders_1")).isEmpty();
        }
    }
}
