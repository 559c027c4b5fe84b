package io.kerf.it.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Idioms of migrations that were written for one database. */
class CommonMigrationsTest {
    @ParameterizedTest
    @EnumSource
    void anIntegerKeyMayGrow(Backend backend) throws SQLException {
        String retype =
                backend == Backend.MARIADB ? " MODIFY %s BIGINT NOT NULL" : " ALTER COLUMN %s SET DATA TYPE BIGINT";
        try (Twin twin = Schemas.start(backend)) {
            twin.execute(
                    "CREATE TABLE coupons (code INT PRIMARY KEY)",
                    "INSERT INTO coupons VALUES (-1), (-2), (-7), (5), (2147483647)",
                    "ALTER TABLE coupons" + retype.formatted("code"),
                    "ALTER TABLE orders" + retype.formatted("id"),
                    "INSERT INTO orders VALUES (5000000001, 1)");
            for (int code : new int[] {-1, -2, -7, 5, Integer.MAX_VALUE}) {
                twin.assertSame("SELECT * FROM coupons WHERE code = ?", code);
                twin.assertSame("SELECT * FROM coupons WHERE code = " + code);
            }
            twin.assertSame("SELECT * FROM orders WHERE id IN (3, 5000000001)");
        }
    }

    @Test
    void postgresDrawsDefaultsFromOneSequence() throws SQLException {
        try (Twin twin = Schemas.start(Backend.POSTGRESQL)) {
            twin.execute(
                    "CREATE SEQUENCE q START 50",
                    "CREATE TABLE notes (id BIGINT PRIMARY KEY DEFAULT nextval('q'), n INT)",
                    "INSERT INTO notes (n) VALUES (1), (2), (3)",
                    "ALTER SEQUENCE q RESTART WITH 100",
                    "ALTER TABLE products ALTER id SET DEFAULT nextval('public.q'::regclass)",
                    "INSERT INTO notes (n) VALUES (4), (5)",
                    "INSERT INTO products (price) VALUES (6)");
            twin.assertSame("SELECT * FROM notes");
            twin.assertSame("SELECT * FROM products");
            twin.assertSame("SELECT nextval('q')");
            assertThat(Answer.of(twin.source(1), "SELECT nextval('q')")).isInstanceOf(Answer.Failure.class);
            twin.execute("DROP SEQUENCE q CASCADE");
            assertThat(Schemas.column(twin.source(1), "SELECT sequencename FROM pg_sequences"))
                    .isEmpty();
        }
    }

    @Test
    void postgresMakesTheTypesOfADoBlockEverywhere() throws SQLException {
        try (Twin twin = Schemas.start(Backend.POSTGRESQL)) {
            for (int run = 0; run < 2; run++) {
                twin.execute(
                        "DO $$ BEGIN CREATE TYPE mood AS ENUM ('low'); EXCEPTION WHEN duplicate_object THEN NULL; END $$",
                        "DO $$ BEGIN IF NOT EXISTS (SELECT 1 FROM pg_type WHERE typname = 'act')"
                                + " THEN CREATE TYPE act AS ENUM ('create', 'update'); END IF; END $$;");
            }
            twin.execute("ALTER TABLE orders ADD m mood DEFAULT 'low', ADD a act DEFAULT 'update'");
            twin.assertSame("SELECT * FROM orders");
            assertThat(twin.assertRefused("DROP SCHEMA public CASCADE")).contains("commits on several");
        }
    }

    @Test
    void postgresFollowsTheBranchesOfADoBlock() throws SQLException {
        List<String> blocks = """
    IF NOT EXISTS (SELECT 1 FROM pg_constraint WHERE conname = 'positive') THEN ALTER TABLE orders ADD CONSTRAINT positive CHECK (qty > 0); END IF;
    IF EXISTS (SELECT FROM information_schema.columns WHERE table_name = 'orders' AND column_name = 'note') THEN UPDATE orders SET note = note || ';'; ELSIF '[]'::jsonb ? 'a' THEN NULL; ELSE ALTER TABLE orders ADD note TEXT DEFAULT 'end'; END IF;
    ALTER TABLE orders ADD CONSTRAINT priced FOREIGN KEY (qty) REFERENCES products NOT VALID; EXCEPTION WHEN duplicate_object THEN null;
    UPDATE products SET price = price + 1; BEGIN UPDATE products SET price = price * 2; CREATE INDEX by_qty ON orders (qty); EXCEPTION WHEN unique_violation THEN RAISE; WHEN duplicate_object OR duplicate_table THEN RAISE NOTICE '%, skipping', SQLERRM USING ERRCODE = SQLSTATE; END;
    CREATE TABLE notes (id INT PRIMARY KEY); EXCEPTION WHEN duplicate_table THEN INSERT INTO notes VALUES (1), (2);
    ALTER TABLE items ADD n INT; EXCEPTION WHEN undefined_table THEN NULL;
    INSERT INTO orders VALUES (20, 1), (21, 1), (22, 1); EXCEPTION WHEN OTHERS THEN INSERT INTO products VALUES (SQLSTATE::int, 0);
    IF to_regclass('gone') IS NOT NULL THEN DROP INDEX gone; RETURN; END IF; EXECUTE format('CREATE INDEX %I ON orders (id)', 'gone');
    """.lines()
                .map(body -> "DO $x$ BEGIN " + body + " END $x$ LANGUAGE plpgsql;")
                .toList();
        try (Twin twin = Schemas.start(Backend.POSTGRESQL)) {
            for (String block : blocks) {
                twin.execute(block, "BEGIN", block, "COMMIT");
            }
            twin.execute("SELECT 1; " + blocks.get(2) + " UPDATE products SET price = price + 1");
            Schemas.assertBothFail(
                    twin,
                    "DO $$ BEGIN DELETE FROM orders; ALTER TABLE orders ADD qty INT; EXCEPTION WHEN duplicate_object THEN NULL; END $$");
            Schemas.assertBothFail(twin, "DO $$ BEGIN ALTER TABLE orders ADD n INT; RAISE EXCEPTION 'no'; END $$");
            assertThat(Answer.of(
                                    twin.client(),
                                    "DO $$ BEGIN RAISE '% of %', (SELECT COUNT(*) FROM orders), 20 USING HINT = upper('a'), ERRCODE = '22000'; END $$")
                            .toString())
                    .contains("11 of 20", "Hint: A");
            twin.assertRefused("DO $$ BEGIN ALTER TABLE orders DROP id; EXCEPTION WHEN OTHERS THEN NULL; END $$");
            twin.assertRefused("DO $$ BEGIN DELETE FROM orders; EXECUTE 'COMMIT'; END $$");
            twin.assertRefused("DO $$ BEGIN DELETE FROM orders; IF NOT FOUND THEN NULL; END IF; END $$");
            twin.assertRefused("DO $$ DECLARE n int; BEGIN DROP INDEX IF EXISTS by_qty; END $$");
            for (String rows : List.of(
                    "* FROM orders",
                    "* FROM products",
                    "* FROM notes",
                    "indexname FROM pg_indexes WHERE tablename = 'orders'",
                    "conname FROM pg_constraint WHERE conrelid = 'orders'::regclass")) {
                twin.assertSame("SELECT " + rows);
            }
            twin.execute(
                    "CLUSTER orders USING by_qty",
                    "CLUSTER orders",
                    "ALTER TABLE orders ADD twice INT GENERATED ALWAYS AS (qty * 2) STORED",
                    "ALTER TABLE orders ALTER twice DROP EXPRESSION",
                    "UPDATE orders SET twice = twice + 1");
            twin.assertSame("SELECT * FROM orders");
            twin.assertSame("SELECT indexrelid::regclass::text FROM pg_index WHERE indisclustered");
            twin.assertSame("SELECT pg_typeof(NULL::orders)::text, pg_typeof(NULL::orders[])::text AS many");
            twin.assertSame("SELECT pg_typeof(o)::text FROM orders o");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void theCatalogShowsTheCounter(Backend backend) throws SQLException {
        boolean mysql = backend == Backend.MARIADB;
        try (Twin twin = Schemas.start(backend)) {
            twin.execute(
                    "CREATE TABLE items (id %s PRIMARY KEY, order_id INT)"
                            .formatted(mysql ? "INT AUTO_INCREMENT" : "SERIAL"),
                    "CREATE TABLE far (id %s PRIMARY KEY)".formatted(mysql ? "INT AUTO_INCREMENT" : "SERIAL"));
            for (String write : List.of(
                    "DELETE FROM items",
                    "INSERT INTO items (order_id) VALUES (0), (1), (3)",
                    "DELETE FROM items",
                    mysql ? "TRUNCATE items" : "TRUNCATE items RESTART IDENTITY")) {
                twin.execute(write);
                if (mysql) {
                    twin.assertSame(
                            "SELECT table_name, auto_increment FROM information_schema.tables WHERE table_schema = DATABASE()");
                    twin.assertSame("SHOW CREATE TABLE items");
                } else {
                    twin.assertSame("SELECT sequencename, last_value FROM pg_sequences");
                    twin.assertSame(
                            "SELECT pg_sequence_last_value('items_id_seq'), pg_sequence_last_value('far_id_seq'::regclass) AS far");
                    twin.assertSame("SELECT relname, pg_sequence_last_value(oid) FROM pg_class WHERE relkind = 'S'");
                }
            }
        }
    }

    @Test
    void mariaDbCompletesTheDropOfAList() throws SQLException {
        try (Twin twin = Schemas.start(Backend.MARIADB)) {
            twin.execute("CREATE TABLE near (id INT)");
            Twin.execute(twin.source(0), "DROP TABLE orders_0, orders_2, products, near");
            twin.execute("DROP TABLE orders, products, near");
            assertThat(Schemas.tables(twin, 1)).isEmpty();
        }
    }
}
