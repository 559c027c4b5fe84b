package io.kerf.it.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CommandLineIT {
    private static final Path DEMO = Command.DISTRIBUTION.resolve("conf/demo.yaml");

    @TempDir
    Path folder;

    private Command command() {
        return new Command(folder);
    }

    /** The example that users start from, on real databases. */
    private Path example(Backend backend) throws IOException, SQLException {
        String yaml = Files.readString(Command.DISTRIBUTION.resolve("conf/example.yaml"))
                .replace("jdbc:postgresql://localhost:5432/shop_0", backend.createDatabase("cli"))
                .replace("jdbc:postgresql://localhost:5432/shop_1", backend.createDatabase("cli"));
        return Files.writeString(folder.resolve("shop.yaml"), yaml);
    }

    @Test
    void theDemoShowsRoutesAndResultsInOneScreen() throws Exception {
        String screen = command().kerf("demo").clean();
        assertThat(screen)
                .contains(
                        "Plugins: discovery, federation, metrics, readwrite, shadow, sharding, single, traffic",
                        "-> ds_0: ",
                        "-> ds_1: ",
                        "orders_1",
                        "1 | Assam");
        assertThat(screen.lines()).hasSizeLessThanOrEqualTo(45);
    }

    @Test
    void listsPluginsInOrder() throws Exception {
        assertThat(command().kerf("plugins").clean())
                .matches(
                        "(?s).*\nsharding +\\| \\d\\S+ +\\| [^|]*router 100.*\nsingle +\\| \\d\\S+ +\\| [^|]*router 200.*");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void loadsAScriptChecksAndQueries(Backend backend) throws Exception {
        Path config = example(backend);
        Command kerf = command().with("SHOP_USER", backend.user()).with("SHOP_PASSWORD", backend.password());
        Files.writeString(folder.resolve("load.sql"), """
                \uFEFFCREATE TABLE orders (id BIGINT PRIMARY KEY, user_id INT, note VARCHAR(20), total DECIMAL(9, 2));
                CREATE TABLE products (id INT PRIMARY KEY);
                -- A comment; with a semicolon.
                INSERT INTO orders (user_id, note, total)
                VALUES (1, 'a,"b";', 1.5), (2, '', -2), (3, NULL, NULL), (4, 'Åsa 東京', 0);

                SELECT nonsense FROM orders;
                DELETE FROM orders;
                """.replace("\n", "\r\n"));
        assertThat(kerf.kerf("sql", "--config", config, "--file", "load.sql").failure())
                .startsWith("kerf: load.sql:7: ")
                .contains("nonsense")
                .doesNotContain("WARN");

        assertThat(kerf.kerf("check", "--config", config).clean()).endsWith("no problems\n");
        String query = "SELECT user_id, note, total FROM orders ORDER BY user_id";
        assertThat(kerf.kerf("sql", "--config", config, "--format", "csv", "--execute", query)
                        .clean())
                .isEqualTo("user_id,note,total\n1,\"a,\"\"b\"\";\",1.50\n2,\"\",-2.00\n3,,\n4,Åsa 東京,0.00\n");

        try (Connection shard = backend.connect(Files.readString(config).replaceAll("(?s).*url: (\\S+).*", "$1"))) {
            shard.createStatement().execute("DROP TABLE orders_3");
        }
        Command.Result check = kerf.kerf("check", "--config", config);
        assertThat(check.status()).isEqualTo(1);
        assertThat(check.out()).contains("orders_3");
    }

    @Test
    void checksTheDataWithProgressAndPrintsItAsText() throws Exception {
        String source = "{url: 'jdbc:h2:" + folder + "/%s'}";
        Path config = Files.writeString(
                folder.resolve("data.yaml"),
                "dataSources: {a: %s, b: %s}\nrules: [!BROADCAST {tables: [t]}]"
                        .formatted(source.formatted("a"), source.formatted("b")));
        for (String name : List.of("a", "b")) {
            try (Connection connection = DriverManager.getConnection("jdbc:h2:" + folder + "/" + name)) {
                Twin.execute(
                        connection,
                        "CREATE TABLE t (k VARCHAR(9) PRIMARY KEY) AS SELECT CHAR(27) || '[2J' WHERE DATABASE() = 'A'");
            }
        }
        assertThat(command().kerf("check", "--data", "--config", config))
                .isEqualTo(new Command.Result(
                        1, """
                - t: 1 difference between its copies
                    the row (K = '\\x1b[2J') is in a.t, but missing in b.t
                %s: 1 problem
                """.formatted(config), "Checking t (1/1), at a.t: 0 rows read\nRead 1 row\n"));
    }

    @Test
    void alignsWideCharactersFromArgumentsInAnyLocale() throws Exception {
        String sql = "SELECT * FROM (VALUES ('東京', 1), ('é' || CHAR(27), 100), (NULL, NULL)) t (name, n)";
        assertThat(command().kerf("sql", "--config", DEMO, "--execute", sql).clean())
                .isEqualTo("""
                name  |    n
                ------+-----
                東京  |    1
                é\\x1b |  100
                NULL  | NULL
                (3 rows)
                """);
    }

    @Test
    void printsJsonFromStandardInput() throws Exception {
        String sql = "SELECT 1.50 a, 'x\"\\' || CHAR(10) a, NULL b, TRUE c, X'00ff' d;\nSELECT 1 WHERE FALSE";
        assertThat(command()
                        .input(sql)
                        .kerf("sql", "--config", DEMO, "--format", "json")
                        .clean())
                .isEqualTo("""
                        [
                          {"a": 1.50, "a_2": "x\\"\\\\\\n", "b": null, "c": true, "d": "0x00ff"}
                        ]
                        []
                        """);
    }

    @Test
    void textInCsvDoesNotBecomeAFormula() throws Exception {
        String sql = "SELECT '=SUM(A1)' a, '+55 (12) 3923' b, -1 c, '-2+f()' d";
        Command.Result guarded = command().kerf("sql", "--config", DEMO, "--format", "csv", "--execute", sql);
        assertThat(guarded.out()).isEqualTo("a,b,c,d\n'=SUM(A1),+55 (12) 3923,-1,'-2+f()\n");
        assertThat(guarded.err()).contains("2 values", "--verbatim");
        assertThat(command()
                        .kerf("sql", "-c", DEMO, "--format", "csv", "--verbatim", "-e", sql)
                        .clean())
                .isEqualTo("a,b,c,d\n=SUM(A1),+55 (12) 3923,-1,-2+f()\n");
    }

    @Test
    void aScriptThatIsNotUtf8DoesNotRunAtAll() throws Exception {
        String script = "SELECT 1;\n".repeat(5000) + "SELECT 'é';";
        Files.writeString(folder.resolve("latin.sql"), script, StandardCharsets.ISO_8859_1);
        Command.Result result = command().kerf("sql", "--config", DEMO, "--file", "latin.sql");
        assertThat(result.failure()).contains("latin.sql: not UTF-8");
        assertThat(result.out()).isEmpty();
    }

    @Test
    void aTransactionLeftOpenIsReported() throws Exception {
        assertThat(command()
                        .kerf("sql", "--execute", "BEGIN; DELETE FROM orders")
                        .err())
                .contains("nothing is saved", "is rolled back");
    }

    @Test
    void sqlShowGoesToStandardError() throws Exception {
        Path config = Files.writeString(folder.resolve("a.yaml"), Files.readString(DEMO) + "props: {sql-show: true}");
        Command.Result result = command().kerf("sql", "--config", config, "--format", "csv", "--execute", "SELECT 7 n");
        assertThat(result.out()).isEqualTo("n\n7\n");
        assertThat(result.err().lines()).isNotEmpty().allMatch(line -> line.contains("SELECT 7 n"));
    }

    @Test
    void aMalformedUrlDoesNotShowItsPassword() throws Exception {
        Files.writeString(
                folder.resolve("a.yaml"), "dataSources: {ds: {url: 'jdbc:postgresql://127.0.0.1:x?password=hunter2'}}");
        Command.Result result = command().kerf("check", "--config", "a.yaml");
        assertThat(result.failure() + result.out()).contains("ds").doesNotContain("hunter2");
    }

    @Test
    void aMistakeInTheArgumentsExitsWithTwo() throws Exception {
        Command.Result result = command().kerf("sql", "--execute", "SELECT 1", "--file", "a.sql");
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("mutually exclusive");
    }
}
