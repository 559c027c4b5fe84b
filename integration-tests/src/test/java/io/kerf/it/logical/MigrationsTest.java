package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MigrationsTest {
    @ParameterizedTest
    @EnumSource(Backend.class)
    void aTableIsRenamedIfBothRulesPlaceItsRowsAlike(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            twin.execute(
                    "CREATE INDEX by_qty ON orders (qty)",
                    "ALTER TABLE orders ADD CONSTRAINT one_note UNIQUE (id, note)");
            twin.assertRefused("ALTER TABLE orders RENAME TO notes");
            twin.assertRefused("ALTER TABLE orders RENAME TO plain");
            twin.assertRefused("ALTER TABLE orders RENAME TO goods");
            twin.execute("ALTER TABLE orders RENAME TO archive", "ALTER TABLE products RENAME TO goods");
            twin.assertSame("SELECT * FROM archive WHERE id = 3");
            twin.assertSame("SELECT * FROM archive a JOIN goods g ON g.id = a.id");
            twin.execute(
                    "DROP INDEX by_qty" + (backend == Backend.MARIADB ? " ON archive" : ""),
                    "ALTER TABLE archive DROP CONSTRAINT one_note",
                    "CREATE TABLE orders (id INT NOT NULL PRIMARY KEY)");
            assertThat(Store.failure(twin.client(), "ALTER TABLE orders RENAME TO archive")
                            .getMessage())
                    .contains("already exists");
            if (backend == Backend.MARIADB) {
                twin.execute("DROP TABLE archive", "RENAME TABLE orders TO archive, goods TO products");
                twin.assertSame("SELECT * FROM products");
            }
            assertThat(twin.kerf().check()).isEmpty();
        }
    }

    @Test
    void mysqlSumsChecksumsAndCompletesARenameOfKeys() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB)) {
            String checksum = "CHECKSUM TABLE orders, products";
            assertThat(Queries.rows(twin.client(), checksum).stream().map(row -> row.get(1)))
                    .isEqualTo(Queries.rows(twin.oracle(), checksum).stream()
                            .map(row -> row.get(1))
                            .toList());
            twin.execute("FLUSH TABLES orders, products", "ALTER TABLE orders ADD CONSTRAINT once UNIQUE (id, qty)");
            twin.assertRefused("FLUSH TABLES orders WITH READ LOCK");
            for (int shard = 0; shard < 4; shard++) {
                Twin.execute(twin.source(shard % 2), "RENAME TABLE orders_%d TO archive_%1$d".formatted(shard));
            }
            Twin.execute(twin.source(0), "ALTER TABLE archive_0 RENAME INDEX once_orders_0 TO once_archive_0");
            twin.execute("RENAME TABLE orders TO archive");
            assertThat(Store.failure(twin.client(), "RENAME TABLE orders TO archive")
                            .getMessage())
                    .contains("does not exist");
            twin.execute("ALTER TABLE archive DROP INDEX once");
            assertThat(Store.failure(twin.client(), "SELECT * FROM nothing").getMessage())
                    .contains("'shop.nothing'");
        }
    }

    @Test
    void aColumnStaysUnderAViewOfAnotherSource() throws SQLException {
        try (Twin twin = Store.start(Backend.POSTGRESQL)) {
            twin.execute(
                    "CREATE TABLE near (id INT, a INT, spare INT)",
                    "CREATE TABLE far (id INT, b INT, spare INT)",
                    "CREATE VIEW pairs AS SELECT a, b, COUNT(*) AS n FROM near JOIN far USING (id) GROUP BY a, b",
                    "ALTER TABLE near DROP COLUMN spare",
                    "ALTER TABLE far DROP COLUMN spare");
            assertThat(Store.failure(twin.client(), "ALTER TABLE near DROP COLUMN a")
                            .getMessage())
                    .contains("view");
            assertThat(Store.failure(twin.client(), "ALTER TABLE far DROP COLUMN b")
                            .getMessage())
                    .contains("view");
            twin.assertSame("SELECT * FROM pairs");
        }
    }

    @Test
    void mysqlNamesWhatIsDoneAndCompletesItTheNextTime() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB)) {
            Twin.execute(twin.source(1), "UPDATE orders_3 SET qty = -1");
            // An index without a name would be added twice by a second run.
            String change = "ALTER TABLE orders ADD INDEX (note), ADD CONSTRAINT positive CHECK (qty > 0)";
            assertThat(Store.failure(twin.client(), change).getMessage())
                    .contains("done on [ds_0.orders_0, ds_1.orders_1, ds_0.orders_2] but not on [ds_1.orders_3]");
            assertThat(Store.failure(twin.client(), change).getMessage()).contains("positive");
            Twin.execute(twin.source(1), "UPDATE orders_3 SET qty = 1");
            twin.execute(change);
            assertThat(twin.kerf().check()).isEmpty();
            assertThat(Queries.rows(twin.source(0), "SHOW INDEX FROM orders_0")).hasSize(2);
            assertThat(Store.failure(twin.client(), change).getMessage()).contains("positive");

            for (String done : List.of(
                    "ALTER TABLE %s ADD COLUMN later INT",
                    "ALTER TABLE %s RENAME COLUMN later TO sooner",
                    "CREATE INDEX by_qty ON %s (qty)",
                    "DROP INDEX by_qty ON %s",
                    "ALTER TABLE %s DROP COLUMN sooner",
                    "DROP TABLE %s",
                    "CREATE TABLE %s (id INT PRIMARY KEY)")) {
                Twin.execute(twin.source(0), done.formatted("orders_0"));
                Twin.execute(twin.source(1), done.formatted("orders_1"));
                twin.execute(done.formatted("orders"));
                assertThat(twin.kerf().check()).as(done).isEmpty();
                Store.failure(twin.client(), done.formatted("orders"));
            }

            Twin.execute(twin.source(0), "ALTER TABLE orders_0 ADD COLUMN undone INT");
            Twin.execute(twin.client(), "ALTER TABLE orders ADD COLUMN everywhere INT");
            Twin.execute(twin.client(), "ALTER TABLE orders DROP COLUMN undone");
            assertThat(twin.kerf().check()).isEmpty();
            assertThat(Store.column(twin.source(1), "DESCRIBE orders_3")).containsExactly("id", "everywhere");

            Twin.execute(twin.source(1), "DROP TABLE orders_3");
            assertThat(Store.failure(twin.client(), "CREATE TABLE orders (id INT PRIMARY KEY)")
                            .getMessage())
                    .contains("another definition");
            assertThat(Store.column(twin.source(1), "SHOW TABLES LIKE 'orders%'"))
                    .containsExactly("orders_1");
        }
    }

    @ParameterizedTest
    @EnumSource(Backend.class)
    void theTableOfANewMonthIsCreatedAndUsedWithNoRestart(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            Twin.execute(twin.source(1), "CREATE TABLE events_202401 (seen DATE NOT NULL)");
            String insert = "INSERT INTO events (seen) VALUES (?)";
            assertThat(Answer.of(twin.client(), insert, LocalDate.of(2024, 1, 5)))
                    .isEqualTo(new Answer.Count(1));
            assertThat(Answer.of(twin.client(), insert, LocalDate.of(2024, 2, 5)))
                    .isInstanceOf(Answer.Failure.class);
            Twin.execute(twin.source(1), "CREATE TABLE events_202402 (seen DATE NOT NULL)");
            assertThat(Answer.of(twin.client(), insert, LocalDate.of(2024, 2, 5)))
                    .isEqualTo(new Answer.Count(1));
            Twin.execute(twin.client(), "CREATE TABLE IF NOT EXISTS events (seen DATE NOT NULL)");
            assertThat(Answer.of(twin.client(), insert, LocalDate.of(2024, 3, 5)))
                    .isEqualTo(new Answer.Count(1));
            assertThat(Store.column(twin.client(), "SELECT COUNT(*) FROM events"))
                    .containsExactly("3");
            twin.assertRefused(insert, LocalDate.of(2024, 4, 5));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void usersAreMadeOnceForAServerAndGrantsReachEachTable(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            boolean mysql = backend == Backend.MARIADB;
            String user = "clerk_" + twin.oracle().getCatalog();
            twin.execute("CREATE TABLE far (id INT)");
            String create = "CREATE USER " + user + (mysql ? " IDENTIFIED BY 'a;b'" : " PASSWORD 'a;b'");
            assertThat(twin.ranOn(create)).containsExactly("ds_0");
            for (String sql : List.of(
                    create,
                    "GRANT SELECT ON orders TO " + user,
                    "GRANT SELECT ON TABLE far TO " + user,
                    "GRANT UPDATE (price), SELECT ON products TO " + user,
                    "GRANT CREATE ON " + (mysql ? "shop.*" : "DATABASE shop") + " TO " + user)) {
                Twin.execute(twin.client(), sql);
            }
            String granted = "SELECT table_name FROM information_schema.table_privileges WHERE grantee LIKE '%" + user
                    + "%'" + (mysql ? " AND table_schema = DATABASE()" : "");
            assertThat(Store.column(twin.source(0), granted))
                    .containsExactlyInAnyOrder("orders_0", "orders_2", "products");
            assertThat(Store.column(twin.source(1), granted))
                    .containsExactlyInAnyOrder("orders_1", "orders_3", "products", "far");
            assertThat(Store.column(twin.client(), granted)).containsExactlyInAnyOrder("orders", "products", "far");
            assertThat(twin.ranOn("REVOKE CREATE ON " + (mysql ? "shop.*" : "DATABASE shop") + " FROM " + user))
                    .containsExactly("ds_0", "ds_1");
            assertThat(twin.ranOn(mysql ? "GRANT PROCESS ON *.* TO " + user : "GRANT pg_monitor TO " + user))
                    .containsExactly("ds_0");

            Twin.execute(twin.client(), "REVOKE SELECT ON orders FROM " + user);
            assertThat(Store.column(twin.source(1), granted)).containsExactlyInAnyOrder("products", "far");
            if (!mysql) {
                Twin.execute(twin.client(), "DROP OWNED BY " + user);
            }
            Twin.execute(twin.client(), "DROP USER " + user);
            Store.failure(twin.client(), "DROP USER " + user);
        }
    }

    @Test
    void eachDatabaseOfH2IsAServer() throws SQLException {
        try (Twin twin = Store.start(Backend.H2)) {
            twin.execute("CREATE USER clerk PASSWORD 'x'", "GRANT SELECT ON orders, products TO clerk");
            assertThat(Store.column(
                            twin.source(1), "SELECT table_name FROM information_schema.rights WHERE grantee = 'CLERK'"))
                    .containsExactlyInAnyOrder("ORDERS_1", "ORDERS_3", "PRODUCTS");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aStatementOutsideTheGrammarGoesWhereItsTableIs(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            twin.execute("CREATE TABLE far (id INT)");
            if (backend == Backend.POSTGRESQL) {
                twin.execute(
                        "CREATE MATERIALIZED VIEW kept AS SELECT id FROM far",
                        "INSERT INTO far VALUES (1)",
                        "REFRESH MATERIALIZED VIEW kept");
                twin.assertSame("SELECT * FROM kept");
            } else {
                assertThat(Queries.rows(twin.client(), "CHECKSUM TABLE far")
                                .get(0)
                                .get(1))
                        .isNotNull();
            }
        }
    }

    @Test
    void postgresCommentsReachEveryObject() throws SQLException {
        try (Twin twin = Store.start(Backend.POSTGRESQL)) {
            twin.execute(
                    "CREATE INDEX by_qty ON orders (qty)",
                    "ALTER TABLE orders ADD CONSTRAINT counted CHECK (qty > 0)",
                    "CREATE TYPE mood AS ENUM ('low')",
                    "CREATE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1'",
                    "CREATE TABLE far (id SERIAL)",
                    "CREATE VIEW ids AS SELECT id FROM far",
                    "COMMENT ON INDEX public.by_qty IS 'index'",
                    "COMMENT ON CONSTRAINT counted ON orders IS 'constraint'",
                    "COMMENT ON TYPE mood IS 'type'",
                    "COMMENT ON FUNCTION one() IS 'takes nothing from orders'",
                    "COMMENT ON VIEW ids IS 'view'",
                    "COMMENT ON SEQUENCE far_id_seq IS 'sequence'",
                    "REINDEX INDEX by_qty");
            String comments = "SELECT description FROM pg_description WHERE objoid >= 16384";
            twin.assertSame(comments);
            assertThat(Store.column(twin.source(1), comments)).hasSize(8);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRESQL"})
    void tablesThatDifferInCaseAloneKeepTheirOwnColumns(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            twin.execute(
                    "CREATE TABLE tags (id INT, plain INT)",
                    "CREATE TABLE \"Tags\" (id INT, one INT, two INT)",
                    "INSERT INTO \"Tags\" VALUES (1, 2, 3), (2, 3, 4)");
            twin.assertSame("SELECT t.*, o.qty FROM \"Tags\" t JOIN orders o ON o.id = t.id");
        }
    }

    @ParameterizedTest
    @EnumSource(Backend.class)
    void aCheckMayNameItsTable(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            twin.execute(
                    "CREATE TABLE notes (id INT, body VARCHAR(20) DEFAULT 'notes.body', CHECK (notes.id > 0))",
                    "ALTER TABLE orders ADD CHECK (orders.qty > 0)",
                    "INSERT INTO notes (id) VALUES (1)");
            twin.assertSame("SELECT * FROM notes");
            assertThat(Store.failure(twin.client(), "INSERT INTO notes (id) VALUES (0)")
                            .getSQLState())
                    .startsWith("23");
        }
    }
}
