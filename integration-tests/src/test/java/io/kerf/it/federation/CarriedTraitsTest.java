package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.unit.Warnings;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import io.kerf.plugin.sharding.ShardingPlugin;
import java.sql.Connection;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What a value has beside its text, such as a type, a collation or warnings, when it leaves its shard. */
class CarriedTraitsTest {
    private static final String JOIN = " FROM one a JOIN two b ON b.id = a.ref";

    private static Twin maria;
    private static Twin postgres;

    @BeforeAll
    static void start() throws SQLException {
        maria = Pair.start(Backend.MARIADB, 4, "- !SINGLE\n  tables: [ds_0.near, ds_1.far]\n", new Pair.Log());
        maria.execute(
                "ALTER TABLE one ADD bits BIT(8), ADD story TEXT, ADD word VARCHAR(9) DEFAULT 'a'",
                "ALTER TABLE two ADD exact VARCHAR(9) COLLATE utf8mb4_bin DEFAULT 'A'",
                "UPDATE one SET bits = id * 33, story = note");
        postgres = Pair.start(Backend.POSTGRESQL, 4, "", new Pair.Log());
        postgres.execute(
                "ALTER TABLE one ADD small smallint DEFAULT 1", "ALTER TABLE two ADD cash money, ADD doc jsonb");
    }

    @AfterAll
    static void stop() throws SQLException {
        maria.close();
        postgres.close();
    }

    @Test
    void extremesKeepTheirTypes() throws SQLException {
        String extremes =
                "SELECT MIN(a.ref + 1), MAX(LENGTH(a.note)), MAX(CONCAT(a.note, 'x')), MAX(UPPER(story))" + JOIN;
        for (String sql : List.of(extremes, extremes + " GROUP BY b.note")) {
            maria.assertSame(sql);
            assertThat(types(maria.client(), sql)).isEqualTo(types(maria.oracle(), sql));
        }
        maria.assertSame("SELECT MIN(bits), MAX(bits) FROM one");
        maria.assertSame("SELECT MIN(bits), MAX(bits)" + JOIN);
        maria.assertSame("SELECT a.id, MAX(bits) + 0" + JOIN + " GROUP BY a.id");
        assertThat(maria.assertRefused("SELECT a.id, MAX(bits)" + JOIN + " GROUP BY a.id"))
                .contains("Add 0");
    }

    private static List<String> types(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            ResultSetMetaData about = statement.executeQuery(sql).getMetaData();
            List<String> types = new ArrayList<>();
            for (int i = 1; i <= about.getColumnCount(); i++) {
                types.add(about.getColumnTypeName(i) + " " + about.getPrecision(i));
            }
            return types;
        }
    }

    @Test
    void aQueryIntoVariablesGivesTheWarningsOfEachShard() throws SQLException {
        for (Connection connection : List.of(maria.oracle(), maria.client())) {
            try (Statement statement = connection.createStatement()) {
                statement.execute("SELECT COUNT(*) INTO @n FROM one WHERE note = 0");
                assertThat(Warnings.all(statement.getWarnings())).hasSize(4);
            }
        }
    }

    @Test
    void anUpsertComparesByTheCollationOfItsSubquery() {
        String upsert = "INSERT INTO one (id) VALUES (1) ON DUPLICATE KEY UPDATE kind = 10 + (word = ";
        for (String sql : List.of(
                upsert + "(SELECT exact FROM two WHERE id = 2))",
                upsert + "(SELECT exact FROM two WHERE id = 2) COLLATE utf8mb4_general_ci)",
                upsert + "(SELECT MIN(exact) FROM two))",
                upsert + "(SELECT exact FROM two WHERE id = 99))",
                "INSERT INTO one (id) SELECT id FROM two ON DUPLICATE KEY UPDATE one.kind = 20 + (word = exact)")) {
            maria.assertSame(sql);
            maria.assertSame("SELECT id, kind FROM one");
        }
    }

    @Test
    void rowsAreGatheredInAnyCharacterSet() throws SQLException {
        maria.execute("SET @before = @@collation_connection");
        for (String collation : List.of("utf16_general_ci", "utf32_bin", "ucs2_general_ci")) {
            maria.execute("SET collation_connection = " + collation);
            maria.assertSame("SELECT a.note, b.price" + JOIN);
            maria.assertSame("SELECT b.note, MAX(CONCAT(a.note, 'é')) AS m, SUM(a.price)" + JOIN + " GROUP BY b.note");
        }
        maria.execute("SET collation_connection = @before");
    }

    @Test
    void aFunctionRunsWhereItsTablesAre() throws SQLException {
        maria.execute(
                "CREATE TABLE near (n INT)",
                "CREATE TABLE far (n INT)",
                "INSERT INTO far VALUES (7)",
                "CREATE FUNCTION bump() RETURNS INT BEGIN UPDATE far SET n = n + 1; RETURN (SELECT n FROM far); END",
                "SET @x = bump()");
        for (String sql : List.of("DO bump()", "SET @x = bump(), @y = @x")) {
            assertThat(maria.assertRefused(sql)).contains("ds_1");
        }
        maria.execute("INSERT INTO near VALUES (bump())", "INSERT INTO one (id, ref) VALUES (8, bump())");
        maria.assertSame("SELECT @x, n, (SELECT n FROM near), (SELECT ref FROM one WHERE id = 8) FROM far");
    }

    @Test
    void anAverageIsNotStoredRoundedWithoutFederation() throws SQLException {
        try (Twin twin = Twin.start(Backend.MARIADB, 2, Pair.RULES, new ShardingPlugin())) {
            twin.execute(
                    "CREATE TABLE one (id INT PRIMARY KEY, n DECIMAL(20,9))",
                    "CREATE TABLE two (id INT PRIMARY KEY, n DECIMAL(20,9))");
            assertThat(twin.assertRefused("INSERT INTO two SELECT 1, AVG(id) FROM one"))
                    .contains("AVG", "plugin-federation");
        }
    }

    @Test
    void aWriteInStepsNeedsAnAssignmentCast() {
        for (String sql : List.of(
                "INSERT INTO two (id, cash) SELECT id + 10, small FROM one",
                "INSERT INTO two (id, doc) SELECT id + 10, id::text FROM one WHERE id < 0",
                "INSERT INTO two (id) SELECT id > 0 FROM one",
                "INSERT INTO two (id, cash) VALUES (10, (SELECT max(small) FROM one))",
                "INSERT INTO two (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET cash = (SELECT max(small) FROM one)",
                "UPDATE two SET kind = a.id::text FROM one a WHERE a.ref = two.id",
                "MERGE INTO two b USING one a ON a.ref = b.id WHEN MATCHED THEN UPDATE SET cash = small",
                "MERGE INTO two b USING one a ON a.ref = b.id WHEN NOT MATCHED THEN INSERT (id, cash) VALUES (a.ref, small)")) {
            for (Connection connection : List.of(postgres.oracle(), postgres.client())) {
                assertThatThrownBy(() -> Twin.execute(connection, sql), sql)
                        .isInstanceOfSatisfying(
                                SQLException.class,
                                e -> assertThat(e.getSQLState()).as(sql).isEqualTo("42804"));
            }
        }
        postgres.assertSame(
                "INSERT INTO two (id, ref, kind, cash, doc, note) SELECT id + 10, '5', NULL, ref, '{}', small FROM one");
        postgres.assertSame("SELECT id, ref, kind, cash::text, doc::text, note FROM two");
    }

    @Test
    void onlyAShardMeasuresItsValues() {
        postgres.assertSame("SELECT pg_size_pretty(sum(pg_column_size(note))) FROM one");
        postgres.assertSame("SELECT pg_column_size(a.id)" + JOIN + " WHERE pg_column_size(a.note) < 8");
        postgres.assertSame("SELECT pg_column_size(a.note)" + JOIN);
        postgres.assertSame("SELECT pg_column_size(a.note)" + JOIN + " GROUP BY a.note");
        for (String sql : List.of(
                "SELECT pg_column_size(a)" + JOIN,
                "SELECT pg_column_size(a.note || 'x')" + JOIN + " GROUP BY a.note || 'x'",
                "SELECT pg_column_size(v) FROM (SELECT a.note || 'x' AS v" + JOIN + " OFFSET 0) d")) {
            assertThat(postgres.assertRefused(sql)).contains("pg_column_size()", "plan");
        }
    }

    @Test
    void aSampleOfRowsKeepsItsSystemColumnsAndItsKey() throws SQLException {
        postgres.execute("CREATE EXTENSION tsm_system_rows");
        String sample = " FROM one TABLESAMPLE system_rows (99)";
        postgres.assertSame("SELECT kind, max(id)" + sample + " GROUP BY 1");
        postgres.assertSame("SELECT note" + sample + " GROUP BY note");
        postgres.assertSame("SELECT xmin IS NULL" + sample);
        postgres.assertSame("SELECT note" + sample + " GROUP BY id");
        postgres.assertSame("SELECT count(*) FROM (SELECT * FROM one a TABLESAMPLE system_rows (2) GROUP BY 1) x");
        String renamed = "SELECT count(xmin) FROM one a (n) TABLESAMPLE system_rows (2)";
        postgres.assertSame(renamed);
        postgres.assertSame(renamed.replace("(2)", "(99)") + " WHERE n = 1");
        postgres.assertSame(renamed.replace("(2)", "(0)") + " WHERE n = 1");
        postgres.assertSame("SELECT count(*) FROM (SELECT * FROM one a (n) TABLESAMPLE system_rows (2) GROUP BY n) x");
        postgres.assertSame("SELECT a.id, (SELECT count(*) FROM one TABLESAMPLE system_rows (a.id)) FROM one a");
    }

    @Test
    void aGroupOfAPrimaryKeyHasAllOfItsRow() throws SQLException {
        postgres.execute(
                "CREATE TABLE three (id INT PRIMARY KEY, name TEXT, doc JSON)",
                "INSERT INTO three VALUES (1, 'a', '{ }'), (2, NULL, NULL), (3, 'a', '[1]')");
        for (String list : List.of("t.*", "to_jsonb(t), row_to_json(t.*)", "t, (t).name", "(SELECT row_to_json(t))")) {
            for (String keys : List.of(
                    "t.id",
                    "(t.id, a.kind)",
                    "t.id, ROLLUP (a.kind)",
                    "GROUPING SETS (t.id, /* ) */ (a.kind, t.id))")) {
                postgres.assertSame(
                        "SELECT " + list + ", count(*) FROM three t JOIN one a ON a.id > t.id GROUP BY " + keys);
            }
        }
        postgres.assertSame("SELECT t.*, count(*) FROM three t JOIN one a ON a.id > t.id GROUP BY 1");
        postgres.assertSame("SELECT * FROM three t JOIN three u USING (name) GROUP BY t.id, u.id");
        postgres.assertSame("SELECT count(t.*) FROM three t JOIN one a ON a.id > t.id GROUP BY ROLLUP (t.id)");
        postgres.assertSame(
                "SELECT (SELECT b::text), count(*) FROM one a LEFT JOIN two b ON b.id > a.id GROUP BY b.id");
        postgres.assertSame("SELECT k, count(*) FROM kinds k JOIN one a ON a.id > k.kind GROUP BY 1, k.kind");
        postgres.execute("DROP TABLE three");
    }

    @Test
    void aViewKeepsNoTextOfMoney() throws SQLException {
        postgres.execute(
                "CREATE DOMAIN coins AS money",
                "CREATE TYPE priced AS (n int, worth coins)",
                "CREATE VIEW built AS SELECT id, '1.50'::money::coins::text AS worth FROM one");
        postgres.assertSame("SELECT * FROM built");
        for (String value : List.of("'1.50'::coins", "'(1,1.50)'::priced", "'{1.50}'::coins[]")) {
            assertThat(postgres.assertRefused("CREATE VIEW spelled AS SELECT id, " + value + " FROM one"))
                    .contains("lc_monetary");
        }
    }
}
