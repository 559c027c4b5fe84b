package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class StoredCodeTest {

    @Test
    void mariaDbRunsATriggerOnEachShard() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB)) {
            twin.execute(
                    "CREATE TRIGGER loud BEFORE UPDATE ON orders FOR EACH ROW BEGIN IF NEW.id = 2 OR NEW.qty > 6 THEN"
                            + " SET NEW.note = REPLACE(UPPER(NEW.note), 'B', 'orders'); END IF; END",
                    "CREATE TRIGGER shop_priced BEFORE UPDATE ON orders FOR EACH ROW FOLLOWS loud"
                            + " SET NEW.qty = NEW.qty + (SELECT MAX(price) FROM products)",
                    "CREATE TRIGGER halved BEFORE INSERT ON products FOR EACH ROW SET NEW.price = NEW.price / 2",
                    "INSERT INTO products VALUES (3, 100)",
                    "UPDATE orders SET qty = qty + 1");
            twin.assertSame("SELECT * FROM orders");
            twin.assertSame("SELECT trigger_name, event_object_table, action_order FROM information_schema.triggers"
                    + " WHERE trigger_schema = DATABASE()");
            assertThat(Queries.rows(twin.client(), "SHOW CREATE TRIGGER loud")
                            .get(0)
                            .toString())
                    .contains("loud")
                    .doesNotContain("orders_");
            for (String body : List.of(
                    "SET NEW.id = 1",
                    "SET NEW.qty = 1, NEW.`ID` = 2",
                    "BEGIN SET NEW.id := 1; END",
                    "SET @n = NEW.qty",
                    "INSERT INTO near VALUES (NEW.id)",
                    "UPDATE products SET price = 1",
                    "CALL other(NEW.id)",
                    "SET NEW.qty = (SELECT COUNT(*) FROM orders)",
                    "SET NEW.qty = (SELECT COUNT(*) FROM products, items)",
                    "SET NEW.qty = LAST_INSERT_ID()")) {
                twin.assertRefused("CREATE TRIGGER t BEFORE INSERT ON orders FOR EACH ROW " + body);
            }
            twin.assertRefused("CREATE TRIGGER t BEFORE INSERT ON products FOR EACH ROW SET NEW.price = RAND()");
            twin.execute("CREATE TRIGGER more BEFORE INSERT ON orders FOR EACH ROW SET NEW.qty = NEW.qty + 100");
            String upsert =
                    "INSERT INTO orders (id, qty) VALUES (1, 1), (2, 2) ON DUPLICATE KEY UPDATE qty = VALUES(qty)";
            twin.execute(upsert);
            twin.assertSame("SELECT * FROM orders");
            assertThat(twin.assertRefused(upsert + ", id = id + 0")).contains("trigger");
            twin.assertRefused("RENAME TABLE orders TO archive");
            twin.assertRefused("UPDATE orders SET id = 10 WHERE id = 1");
            twin.execute(
                    "DROP TRIGGER loud",
                    "DROP TRIGGER IF EXISTS loud",
                    "DROP TRIGGER shop_priced",
                    "UPDATE orders SET qty = 9");
            twin.assertSame("SELECT * FROM orders");
        }
    }

    @Test
    void postgresRunsATriggerOnEachShard() throws SQLException {
        String function =
                "CREATE OR REPLACE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE r orders_row; BEGIN %s; END $$";
        try (Twin twin = Store.start(Backend.POSTGRESQL)) {
            twin.execute(
                    "CREATE TYPE orders_row AS (id int)",
                    "CREATE FUNCTION label(t text) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN upper(t); END'",
                    "CREATE FUNCTION sly() RETURNS text LANGUAGE sql AS 'SELECT nextval(NULL)::text'",
                    function.formatted(
                            "/* of orders */ IF NEW.id = 2 AND NEW IS DISTINCT FROM OLD THEN NEW.note = label('orders'); END IF;"
                                    + " SELECT max(price) + extract(day FROM now()) * 0 INTO NEW.qty FROM public.products; RETURN NEW"),
                    "CREATE TRIGGER t BEFORE UPDATE OF qty ON orders FOR EACH ROW WHEN (OLD.qty > 3) EXECUTE FUNCTION f()",
                    "UPDATE orders SET qty = qty + 1");
            twin.assertSame("SELECT * FROM orders");
            twin.assertSame("SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = 'orders'::regclass");
            for (String body : List.of(
                    "NEW.id := 1; RETURN NEW",
                    "IF true THEN NEW.id = 1; END IF; RETURN NEW",
                    "SELECT 1, 2 INTO NEW.qty, NEW.id; RETURN NEW",
                    "NEW := OLD; RETURN NEW",
                    "RETURN r",
                    "NEW.note := sly(); RETURN NEW",
                    "NEW.note := TG_TABLE_NAME; RETURN NEW",
                    "NEW.qty := nextval('s'); RETURN NEW",
                    "EXECUTE 'SELECT 1'; RETURN NEW",
                    "DELETE FROM near; RETURN NEW")) {
                twin.assertRefused(function.formatted(body));
            }
            twin.assertRefused("CREATE TRIGGER s AFTER UPDATE ON orders EXECUTE FUNCTION f()");
            twin.assertRefused("CREATE TRIGGER s BEFORE UPDATE ON products FOR EACH ROW EXECUTE FUNCTION f()");
            twin.assertRefused("CREATE POLICY p ON orders USING (id IN (SELECT order_id FROM items))");
            twin.execute(
                    "ALTER TRIGGER t ON orders RENAME TO u", "DROP TRIGGER u ON orders", "UPDATE orders SET qty = 9");
            twin.assertSame("SELECT * FROM orders");
        }
    }

    @Test
    void mariaDbCompletesRoutinesTriggersAndRenames() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB)) {
            String function = "CREATE FUNCTION twice(a INT) RETURNS INT DETERMINISTIC NO SQL RETURN a * 2";
            String trigger = "CREATE TRIGGER t BEFORE UPDATE ON orders FOR EACH ROW SET NEW.qty = twice(NEW.qty)";
            twin.execute(trigger, function, "CREATE TABLE near (id INT)", "CREATE TABLE far (id INT)");
            Twin.execute(twin.source(1), "DROP FUNCTION twice");
            Twin.execute(twin.source(1), "DROP TRIGGER t_orders_3");
            assertThat(Store.failure(twin.client(), function + " + 1").getMessage())
                    .contains("another definition");
            Twin.execute(twin.client(), function);
            Twin.execute(twin.client(), trigger);
            assertThat(Store.failure(twin.client(), function).getErrorCode()).isEqualTo(1304);
            twin.execute("UPDATE orders SET qty = qty + 1", "DROP TRIGGER t");

            String rename = "RENAME TABLE orders TO archive, near TO here, far TO there, products TO goods";
            Twin.execute(twin.source(1), "LOCK TABLES far READ");
            Twin.execute(twin.client(), "SET lock_wait_timeout = 0");
            assertThat(Store.failure(twin.client(), rename).getMessage()).contains("done on [ds_0", "not on [ds_1");
            Twin.execute(twin.source(1), "UNLOCK TABLES");
            twin.execute(rename);
            twin.assertSame("SELECT * FROM archive");
            assertThat(Store.column(twin.client(), "SHOW TABLES")).containsExactly("archive", "goods", "here", "there");
            Store.failure(twin.client(), rename);

            Twin.execute(twin.source(0), "DROP TABLE here");
            assertThat(Store.failure(twin.client(), "DROP TABLE here, there").getErrorCode())
                    .isEqualTo(1051);
            assertThat(Store.column(twin.client(), "SHOW TABLES")).containsExactly("archive", "goods");
        }
    }
}
