package io.kerf.it.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Resources;
import io.kerf.it.support.Twin;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Loads real dumps of the oracle through the proxy, and then looks at both with the same tools. */
class MovingInTest {

    private static final List<String> TABLES = List.of(
            "brands",
            "products",
            "customers",
            "orders",
            "items",
            "near",
            "far",
            "audit",
            "paid",
            "totals",
            "best",
            "cheap",
            "far_notes",
            "pairs");

    @Test
    void aDumpByPgDumpLoadsAndPsqlDescribesIt() throws Exception {
        try (Twin twin = Twin.start(Backend.POSTGRESQL, 2, Resources.text("dumps/rules.yaml"));
                RunningProxy proxy = RunningProxy.of(twin)) {
            onOracle(twin, "psql", Resources.text("dumps/postgresql.sql"), "-Xv", "ON_ERROR_STOP=1");
            proxy.run("psql", "root", onOracle(twin, "pg_dump", ""), "-Xv", "ON_ERROR_STOP=1")
                    .succeeded();
            proxy.run("psql", "root", onOracle(twin, "pg_dump", "", "--clean", "--inserts"), "-X1v", "ON_ERROR_STOP=1")
                    .succeeded();

            compare(twin, "keyed", "sales.leads", "spent", "ranking", "orders_of(1)");
            twin.assertSame("SELECT id, order_total(id), count_orders(id), lines_of(id::int) FROM customers");
            twin.execute("REFRESH MATERIALIZED VIEW CONCURRENTLY ranking");
            twin.assertSame("SELECT * FROM ranking");
            twin.assertSame("SELECT nextval('tickets'), price_of(2)");
            twin.assertSame("SELECT nextval('far_id_seq')");
            twin.assertSame("SELECT encode(lo_get(4711), 'escape'), obj_description(4711, 'pg_largeobject')");
            String commands = Stream.concat(
                            Stream.of(
                                    "dt",
                                    "di",
                                    "dv",
                                    "ds",
                                    "df twice",
                                    "df orders_of",
                                    "df is_paid",
                                    "d ranking",
                                    "dm",
                                    "dn+",
                                    "dp items",
                                    "d orders",
                                    "d near",
                                    "d paid"),
                            Stream.of("products", "customers", "orders", "items", "far")
                                    .map(table -> "d+ " + table))
                    .collect(Collectors.joining("\n\\", "\\", "\n"));
            assertThat(proxy.run("psql", "app", commands, "-XAe").succeeded())
                    .isEqualTo(onOracle(twin, "psql", commands, "-XAe"));

            proxy.run("psql", "root", "LOCK DATABASE;", "-Xv", "ON_ERROR_STOP=1")
                    .succeeded();
            String out = proxy.run("pg_dump", "root", "", "--clean").succeeded();
            proxy.run("psql", "root", "UNLOCK DATABASE;", "-Xv", "ON_ERROR_STOP=1")
                    .succeeded();
            onOracle(twin, "psql", out, "-Xv", "ON_ERROR_STOP=1");
            twin.execute("INSERT INTO orders (customer_id) VALUES (1)", "INSERT INTO brands (name) VALUES ('last')");
            assertSameRows(twin, "keyed", "spent", "ranking", "orders_of(1)");
            twin.assertSame("SELECT id, lines_of(id) FROM orders");
        }
    }

    @Test
    void aDumpByMariaDbDumpLoads() throws Exception {
        try (Twin twin = Twin.start(Backend.MARIADB, 2, Resources.text("dumps/rules.yaml"));
                RunningProxy proxy = RunningProxy.of(twin)) {
            String database = twin.oracle().getCatalog();
            onOracle(twin, "mariadb", Resources.text("dumps/mariadb.sql"), database);
            proxy.run("mariadb", "root", onOracle(twin, "mariadb-dump", "", "--routines", database), "shop")
                    .succeeded();
            String whole = onOracle(twin, "mariadb-dump", "", "--routines", "--no-autocommit", "--databases", database);
            proxy.run("mariadb", "root", whole.replace(database, "shop")).succeeded();

            twin.execute("CALL forget(1)");
            compare(twin, "zones", "areas", "a_far_note", "numbered", "spent");
            twin.assertSame("CALL orders_of(1)");
            for (String table : TABLES.subList(0, 8)) {
                twin.assertSame("SHOW FULL COLUMNS FROM " + table);
            }

            String out = proxy.run("mariadb-dump", "root", "", "--default-character-set=utf8mb4", "--routines", "shop")
                    .succeeded();
            onOracle(twin, "mariadb", out.replace("`shop`", database), database);
            assertSameRows(twin, "numbered", "spent");

            String ofSnapshot = proxy.run(
                            "mariadb-dump",
                            "root",
                            "",
                            "--default-character-set=utf8mb4",
                            "--routines",
                            "--single-transaction",
                            "shop")
                    .succeeded();
            assertThat(ofSnapshot.replaceFirst("-- Dump completed.*", ""))
                    .isEqualTo(out.replaceFirst("-- Dump completed.*", ""));
        }
    }

    /** The rows, also after writes that need the counters, the triggers and the foreign keys. */
    private static void compare(Twin twin, String... more) throws SQLException {
        twin.execute(
                "INSERT INTO customers (name) VALUES ('Di')",
                "INSERT INTO brands (name) VALUES (' new ')",
                "INSERT INTO orders (customer_id) VALUES (4)",
                "INSERT INTO far (note) VALUES ('new')",
                "UPDATE orders SET note = 'changed' WHERE id IN (2, 3)",
                "DELETE FROM orders WHERE id = 5");
        assertSameRows(twin, more);
    }

    private static void assertSameRows(Twin twin, String... more) {
        Stream.concat(TABLES.stream(), Stream.of(more)).forEach(table -> twin.assertSame("SELECT * FROM " + table));
    }

    private static String onOracle(Twin twin, String program, String input, String... arguments)
            throws SQLException, IOException {
        Backend backend = twin.backend();
        String port = twin.oracle().getMetaData().getURL().replaceFirst(".*?:([0-9]+)/.*", "$1");
        List<String> command = new ArrayList<>(List.of(program));
        if (backend == Backend.MARIADB) {
            command.addAll(List.of(
                    "--no-defaults",
                    "-h127.0.0.1",
                    "-P" + port,
                    "-u" + backend.user(),
                    "-p" + backend.password(),
                    "--default-character-set=utf8mb4"));
        }
        command.addAll(List.of(arguments));
        Map<String, String> environment = Map.of(
                "PGHOST",
                "127.0.0.1",
                "PGPORT",
                port,
                "PGUSER",
                backend.user(),
                "PGPASSWORD",
                backend.password(),
                "PGDATABASE",
                twin.oracle().getCatalog());
        return Program.run(command, environment, input).succeeded();
    }
}
