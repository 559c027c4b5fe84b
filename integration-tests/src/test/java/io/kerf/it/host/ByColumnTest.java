package io.kerf.it.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Settings;
import io.kerf.api.place.ByColumn;
import io.kerf.api.place.LogicalTable;
import io.kerf.api.place.Placement;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.schema.DataNode;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import io.kerf.plugin.federation.FederationPlugin;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The placement that the API offers to routers. */
class ByColumnTest {
    private static final Map<String, String> HOMES =
            Map.of("1", "ds_0", "20", "ds_1", "acme", "ds_0", "globex", "ds_1");

    private record Router(int order, ByColumn by, Map<String, List<DataNode>> tables) implements SQLRouter {
        @Override
        public Optional<Placement> place(LogicalTable table) throws SQLException {
            return by.place(table, tables);
        }
    }

    private static Twin start(Backend backend) throws SQLException {
        KerfPlugin plugin = new KerfPlugin() {
            @Override
            public String name() {
                return "own";
            }

            @Override
            public void install(Settings settings, Registry registry) {
                ByColumn by = new ByColumn("own", "k", settings.dataSources(), HOMES::get);
                registry.addRouter(new Router(1, by, by.nodes(List.of("a", "b"))));
                registry.addRouter(new Router(2, by.trustingUniqueKeys(), by.nodes(List.of("trusted"))));
            }
        };
        return Twin.start(backend, 2, "", plugin, new FederationPlugin());
    }

    private static String error(Twin twin, String sql) {
        return ((Answer.Failure) Answer.of(twin.client(), sql)).error().getMessage();
    }

    @ParameterizedTest
    @EnumSource
    void numbersGoByTheirValue(Backend backend) throws SQLException {
        try (Twin twin = start(backend)) {
            twin.execute(
                    "CREATE TABLE a (k INT, n INT, PRIMARY KEY (k, n))",
                    "CREATE TABLE b (k DECIMAL(6, 2), n INT)",
                    "INSERT INTO a VALUES (1, 1), (20, 2), (20.0, 3)",
                    "INSERT INTO b VALUES (1.00, 5), (2e1, 6)",
                    "UPDATE a SET k = 1 WHERE n = 3");
            assertThat(twin.ranOn("SELECT * FROM a WHERE n > 0 AND k = '020'")).containsExactly("ds_1");
            assertThat(twin.ranOn("SELECT * FROM a WHERE k IN (?, NULL) OR k = 1.0", 1L))
                    .containsExactly("ds_0");
            assertThat(twin.ranOn("SELECT * FROM a JOIN a c ON a.k = c.k WHERE a.k = 20"))
                    .containsExactly("ds_1");
            for (String where : List.of("k = 1", "k = 7", "k = 1 OR n = 2", "k > 1", "k = NULL", "k = ABS(20)")) {
                twin.assertSame("SELECT * FROM a WHERE " + where);
            }
            twin.assertSame("SELECT a.n, b.n FROM a JOIN b ON a.k = b.k");
            assertThat(error(twin, "INSERT INTO b VALUES (7, 1)")).containsIgnoringCase("b.k is '7'");
            assertThat(error(twin, "INSERT INTO b VALUES (NULL, 1)")).contains("cannot be NULL");
        }
    }

    @ParameterizedTest
    @EnumSource
    void textGoesByItsCollation(Backend backend) throws SQLException {
        try (Twin twin = start(backend)) {
            twin.execute("CREATE TABLE a (k VARCHAR(9), n INT)", "INSERT INTO a VALUES ('acme', 1), ('globex', 2)");
            assertThat(twin.ranOn("SELECT * FROM a WHERE k = 'globex'")).containsExactly("ds_1");
            if (backend == Backend.MARIADB) {
                twin.execute("INSERT INTO a VALUES ('GLOBEX ', 3)");
                assertThat(twin.ranOn("SELECT * FROM a WHERE k = 'Globex'")).containsExactly("ds_1");
                assertThat(error(twin, "INSERT INTO a VALUES ('acmé', 4)")).contains("exact collation");
                twin.assertSame("SELECT n FROM a WHERE k = 0");
            }
            for (String key : List.of("globex", "GLOBEX", "globex  ", "glöbex")) {
                twin.assertSame("SELECT n FROM a WHERE k = ?", key);
            }
            twin.assertSame("SELECT COUNT(*) FROM a GROUP BY k");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aKeyThatNoSourceCanKeepUniqueIsRefusedUnlessTrusted(Backend backend) throws SQLException {
        try (Twin twin = start(backend)) {
            twin.execute(
                    "CREATE TABLE a (id INT PRIMARY KEY, k INT)", "CREATE TABLE trusted (id INT PRIMARY KEY, k INT)");
            assertThat(error(twin, "INSERT INTO a VALUES (1, 1)")).contains("Add k to that key");
            twin.assertSame("INSERT INTO trusted VALUES (1, 1), (2, 20)");
            assertThat(error(twin, "CREATE TABLE b (id INT)")).contains("needs the column k");
        }
    }
}
