package io.kerf.it.ddl;

import static io.kerf.it.ddl.Schemas.assertBothFail;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class SchemaObjectsTest {
    @Test
    void postgresHasTypesAndPlainFunctionsEverywhere() throws SQLException {
        try (Twin twin = Schemas.start(Backend.POSTGRESQL)) {
            twin.execute(
                    "CREATE SCHEMA sales",
                    "CREATE EXTENSION citext",
                    "CREATE TYPE mood AS ENUM ('low', 'high')",
                    "ALTER TYPE mood ADD VALUE 'orders'",
                    "CREATE DOMAIN word AS citext",
                    "CREATE DOMAIN token AS uuid DEFAULT gen_random_uuid()",
                    "CREATE FUNCTION twice(a int) RETURNS int IMMUTABLE LANGUAGE sql AS $$ SELECT a * 2 $$",
                    "CREATE TABLE sales.notes (id INT PRIMARY KEY, m mood, w word CHECK (twice(id) > 0))",
                    "CREATE INDEX by_mood ON sales.notes (m)",
                    "INSERT INTO sales.notes VALUES (1, 'low', 'A'), (2, 'orders', 'b')");
            twin.assertSame("SELECT twice(id), m FROM sales.notes");
            assertThat(twin.assertRefused("CREATE TABLE coupons (code word PRIMARY KEY)"))
                    .contains("exact-text-keys");
            twin.assertRefused("ALTER TABLE products ADD COLUMN t token");
            twin.assertRefused("ALTER TABLE orders SET SCHEMA sales");
            twin.assertRefused("CREATE TABLE child () INHERITS (products)");
            twin.execute("CREATE FUNCTION n() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM orders'");
            twin.assertRefused("CREATE TABLESPACE fast LOCATION '/fast'");
            twin.execute(
                    "SET search_path = sales, public",
                    "CREATE TABLE far (id INT)",
                    "CREATE VIEW v AS SELECT * FROM far");
            assertThat(twin.assertRefused("CREATE TABLE orders (other INT)")).contains("needs the column id");
            twin.execute("RESET search_path", "CREATE TABLE near (id INT)");
            twin.assertRefused("ALTER VIEW sales.v RENAME TO near");
            twin.execute(
                    "DROP INDEX sales.by_mood",
                    "DROP SCHEMA sales CASCADE",
                    "DROP FUNCTION twice(int)",
                    "DROP TYPE mood");
            assertThat(Schemas.column(twin.source(1), "SELECT typname FROM pg_type WHERE typname = 'mood'"))
                    .isEmpty();
        }
    }

    @Test
    void postgresKeepsTriggersAndSequencesWithTheirTables() throws SQLException {
        try (Twin twin = Schemas.start(Backend.POSTGRESQL)) {
            twin.execute(
                    "CREATE TABLE far (id SERIAL, n BIGINT)",
                    "CREATE FUNCTION total() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM public.far'",
                    "CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.n := total(); RETURN NEW; END $$",
                    "CREATE TRIGGER stamped BEFORE INSERT ON far FOR EACH ROW EXECUTE FUNCTION stamp()",
                    "ALTER SEQUENCE far_id_seq RESTART WITH 40",
                    "CREATE SEQUENCE tickets",
                    "INSERT INTO far (n) VALUES (9), (9)");
            twin.assertSame("SELECT * FROM far");
            twin.assertSame("SELECT nextval('tickets')");
            twin.execute(
                    "DROP TRIGGER stamped ON far",
                    "DROP FUNCTION total()",
                    "DROP FUNCTION stamp()",
                    "DROP SEQUENCE tickets");
            assertBothFail(twin, "DROP FUNCTION total()");
        }
    }

    @Test
    void mariaDbKeepsTriggersWithTheirTables() throws SQLException {
        try (Twin twin = Schemas.start(Backend.MARIADB)) {
            twin.execute(
                    "CREATE TABLE far (id INT)",
                    "CREATE TABLE near (id INT)",
                    "CREATE FUNCTION twice(a INT) RETURNS INT DETERMINISTIC NO SQL RETURN a * 2",
                    "CREATE TRIGGER doubled BEFORE INSERT ON far FOR EACH ROW BEGIN SET NEW.id = twice(NEW.id); END",
                    "INSERT INTO far VALUES (1)",
                    "DROP TRIGGER doubled",
                    "INSERT INTO far VALUES (1)");
            twin.assertSame("SELECT * FROM far");
            twin.assertSame("SELECT twice(id) FROM orders");
            twin.assertRefused("CREATE TRIGGER t AFTER INSERT ON far FOR EACH ROW INSERT INTO near VALUES (NEW.id)");
            twin.assertRefused("CREATE SCHEMA other");
            twin.execute("DROP FUNCTION twice");
        }
    }
}
