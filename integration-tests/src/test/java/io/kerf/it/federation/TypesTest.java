package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Resources;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Every column type crosses exactly. Each line of federation/types-*.txt has a type and some values, divided by " | ". */
class TypesTest {

    @ParameterizedTest
    @CsvSource({
        "H2,0,false",
        "H2,100000,false",
        "H2,0,true",
        "MARIADB,0,false",
        "MARIADB,100000,false",
        "MARIADB,0,true",
        "POSTGRESQL,0,false"
    })
    void everyTypeKeepsItsValuesAndItsOrder(Backend backend, int inline, boolean readOnly) throws SQLException {
        List<List<String>> types = Resources.text(
                        "federation/types-" + backend.name().toLowerCase(Locale.ROOT) + ".txt")
                .lines()
                .map(line -> List.of(line.split(" \\| ", -1)))
                .toList();
        try (Twin twin = Twin.start(backend, 2, Pair.RULES + "sqlFederation: {maxInlineBytes: " + inline + "}\n")) {
            if (backend == Backend.POSTGRESQL) {
                twin.execute(
                        "CREATE TYPE mood AS ENUM ('sad', 'NULL', 'a,b')",
                        "CREATE TYPE spot AS (x int, y text)",
                        "CREATE DOMAIN small AS numeric(4,1) CHECK (VALUE < 100)");
            }
            twin.execute(
                    IntStream.range(0, types.size())
                            .mapToObj(i -> ", c" + i + " " + types.get(i).get(0))
                            .collect(Collectors.joining("", "CREATE TABLE one (id INT PRIMARY KEY, grp INT", ")")),
                    "CREATE TABLE two (id INT PRIMARY KEY, ref INT)",
                    "INSERT INTO two VALUES (0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 6)");
            if (backend == Backend.MARIADB) {
                twin.execute("SET sql_mode = ''");
            }
            for (int id = 1; id <= 6; id++) {
                int row = id;
                twin.execute(types.stream()
                        .map(type -> row < type.size() ? type.get(row) : "NULL")
                        .collect(Collectors.joining(", ", "INSERT INTO one VALUES (" + id + ", 1, ", ")")));
            }
            if (backend == Backend.MARIADB) {
                twin.execute("SET sql_mode = 'TRADITIONAL,NO_BACKSLASH_ESCAPES'", "SET time_zone = '+05:30'");
            }
            twin.client().setReadOnly(readOnly);
            twin.client().setAutoCommit(!readOnly);
            SoftAssertions softly = new SoftAssertions();
            for (int i = 0; i < types.size(); i++) {
                for (String shape : shapes(backend)) {
                    String sql = shape.replace("#", "c" + i);
                    List<String> wanted = shown(twin.oracle(), sql);
                    // Not every type can be sorted or compared.
                    if (shape.equals(shapes(backend).get(0)) || !wanted.get(0).startsWith("error")) {
                        softly.assertThat(wanted.get(0)).as(sql).doesNotStartWith("error");
                        softly.assertThat(shown(twin.client(), sql))
                                .as("%s: %s", types.get(i).get(0), sql)
                                .isEqualTo(wanted);
                    }
                }
            }
            softly.assertAll();
        }
    }

    private static List<String> shapes(Backend backend) {
        return Stream.of(
                        "SELECT a.# FROM one a JOIN two b ON b.ref = a.id ORDER BY a.id",
                        "SELECT a.id FROM one a JOIN two b ON b.ref = a.id ORDER BY a.#, a.id",
                        "SELECT a.id FROM one a JOIN one b ON b.# = a.# WHERE b.id IN (1, 2, 3) ORDER BY a.id",
                        "SELECT COALESCE(MAX(#), MIN(#)) AS most FROM one WHERE id < 3",
                        "SELECT (SELECT a.# FROM one a WHERE a.id = b.ref) AS found FROM two b ORDER BY b.id",
                        backend == Backend.MARIADB
                                ? "SELECT HEX(a.#) AS bytes FROM one a JOIN two b ON b.ref = a.id ORDER BY a.id"
                                : null)
                .filter(Objects::nonNull)
                .toList();
    }

    /** The type, and each value as its driver shows it. */
    private static List<String> shown(Connection connection, String sql) {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            List<String> shown = new ArrayList<>(
                    List.of(sql.startsWith("SELECT a.") ? rows.getMetaData().getColumnTypeName(1) : ""));
            while (rows.next()) {
                boolean bytes = Set.of(
                                Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB, Types.JAVA_OBJECT)
                        .contains(rows.getMetaData().getColumnType(1));
                shown.add(
                        bytes && rows.getBytes(1) != null
                                ? HexFormat.of().formatHex(rows.getBytes(1))
                                : rows.getString(1));
            }
            return shown;
        } catch (SQLException e) {
            return List.of("error " + e.getMessage());
        }
    }

    /** The driver has a text for the year 0, but no object. */
    @Test
    void aZeroYearAndAnInvisibleNamesakeAreMerged() throws SQLException {
        try (Twin twin = Twin.start(Backend.MARIADB, 2, Pair.RULES)) {
            twin.execute(
                    "CREATE TABLE one (id INT PRIMARY KEY, y YEAR, h INT INVISIBLE)",
                    "CREATE TABLE two (id INT PRIMARY KEY, h INT)",
                    "INSERT INTO one VALUES (1, 0), (2, 2024)",
                    "INSERT INTO two VALUES (2, 7)");
            assertThat(shown(twin.client(), "SELECT MIN(y) FROM one"))
                    .isEqualTo(shown(twin.oracle(), "SELECT MIN(y) FROM one"));
            twin.assertSame("SELECT * FROM two NATURAL JOIN one");
        }
    }

    @Test
    void aKeyIsNotUniqueAmongInheritedRows() throws SQLException {
        try (Twin twin = Pair.start(Backend.POSTGRESQL, 20, "", new Pair.Log())) {
            twin.execute(
                    "CREATE TABLE parent (k INT PRIMARY KEY)",
                    "CREATE TABLE child () INHERITS (parent)",
                    "INSERT INTO parent VALUES (1), (2), (3)",
                    "INSERT INTO child VALUES (1), (2)");
            String join = " FROM one JOIN parent ON k = kind ";
            twin.assertSame("SELECT k, COUNT(*)" + join + "GROUP BY k ORDER BY k LIMIT 2");
            twin.assertRefused("SELECT id" + join + "ORDER BY id LIMIT 3 FOR UPDATE");
        }
    }

    @Test
    void aDeferrableKeyIsNotUniqueWithinATransaction() throws SQLException {
        try (Twin twin = Pair.start(Backend.POSTGRESQL, 20, "", new Pair.Log())) {
            twin.execute(
                    "CREATE TABLE late (k INT PRIMARY KEY DEFERRABLE INITIALLY DEFERRED)",
                    "CREATE TABLE three (id INT PRIMARY KEY DEFERRABLE INITIALLY DEFERRED)",
                    "INSERT INTO three VALUES (1), (2)",
                    "BEGIN",
                    "INSERT INTO late VALUES (1), (2), (3), (1), (2)");
            twin.assertSame("SELECT k, COUNT(*) FROM one JOIN late ON k = kind GROUP BY k ORDER BY k LIMIT 2");
            String claim = "SELECT id FROM three ORDER BY id LIMIT 1 FOR UPDATE";
            twin.assertSame(claim);
            twin.execute("INSERT INTO three VALUES (1)");
            twin.assertRefused(claim);
        }
    }

    /** MariaDB converts a key to its index's type. So with an index, plain tables give another answer than these. */
    @Test
    void aTimeAndANumberCompareAsInAScan() throws SQLException {
        try (Twin twin = Twin.start(Backend.MARIADB, 2, Pair.RULES)) {
            twin.execute(
                    "CREATE TABLE one (id INT PRIMARY KEY, n INT, d DOUBLE, b BIT(32), y YEAR)",
                    "CREATE TABLE two (id INT PRIMARY KEY, t TIME)",
                    "INSERT INTO one VALUES (1, 0, 0, 0, 0), (2, 1, 1.5, 1, 2001), (3, 2024, 2024, 2024, 2024),"
                            + " (4, 20240102, 20240102, 20240102, 1970), (5, 100, 100, 100, 2000)",
                    "INSERT INTO two VALUES (1, 0), (2, '00:00:01'), (3, '00:20:24'), (4, '24:01:02'), (5, '00:01:00')");
            for (String number : List.of("n", "d", "b", "y")) {
                twin.assertSame("SELECT one.id, two.id FROM one JOIN two ON t = " + number);
                twin.assertSame("SELECT one.id, two.id FROM one JOIN two ON t < " + number);
                twin.assertSame("SELECT id FROM one WHERE " + number + " IN (SELECT t FROM two)");
                twin.assertSame("SELECT id FROM one WHERE " + number + " = ANY (SELECT t FROM two)");
                twin.assertSame("SELECT one.id, two.id FROM one JOIN two ON (t, 1) = (" + number + ", 1)");
                twin.assertSame("SELECT id, t IN (SELECT " + number + " FROM one) FROM two");
            }
            twin.assertSame("SELECT one.id, two.id FROM one JOIN two ON t = n + 0");
            twin.assertSame("SELECT id FROM one WHERE n IN (SELECT * FROM (SELECT t FROM two) d)");
            twin.execute("ALTER TABLE two ADD COLUMN d TIME", "UPDATE two SET d = t");
            twin.assertSame("SELECT n FROM one JOIN two USING (d)");
            Twin.execute(twin.oracle(), "SET optimizer_switch = 'derived_with_keys=off'");
            for (String time : List.of("t", "CAST(t AS TIME)", "SEC_TO_TIME(id - 1)", "MAX(t)")) {
                String times = "(SELECT DISTINCT " + time + " AS n FROM two GROUP BY id) x";
                twin.assertSame("SELECT id, x.n FROM one LEFT JOIN " + times + " ON x.n = one.n");
                twin.assertSame("SELECT id, x.n FROM one LEFT JOIN " + times + " USING (n)");
                twin.assertSame("SELECT id FROM one WHERE n IN (SELECT n FROM " + times + ")");
            }
            String join = "SELECT CONCAT(one.id, two.id) FROM one STRAIGHT_JOIN two %s INDEX (k) ON t = n ORDER BY 1";
            Twin.execute(twin.oracle(), "CREATE INDEX k ON two (t)");
            assertThat(shown(twin.oracle(), join.formatted("FORCE")))
                    .isNotEqualTo(shown(twin.oracle(), join.formatted("IGNORE")));
        }
    }

    @Test
    void floatsKeepTheDigitsThatASessionDoesNotShow() throws SQLException {
        try (Twin twin = Pair.start(Backend.POSTGRESQL, 8, "", new Pair.Log())) {
            twin.execute(
                    "CREATE TYPE spot AS (x float8, y text)",
                    "ALTER TABLE one ADD f float8, ADD r real, ADD many float8[], ADD fine spot, ADD plain spot",
                    "ALTER TABLE two ADD f float8",
                    "UPDATE one SET f = 1 + id * 2.3e-16, r = 1 + id * 1.2e-7, plain = '(1.5,a)'",
                    "UPDATE one SET many = ARRAY[f], fine = ROW(f, 'a')",
                    "SET extra_float_digits = 0",
                    "INSERT INTO two (id, f) SELECT id + 101, f FROM one");
            twin.assertSameInOrder("SELECT id FROM one ORDER BY f DESC LIMIT 5");
            twin.assertSame("SELECT count(DISTINCT f), count(DISTINCT r) FROM one");
            twin.assertSame("SELECT count(*), (max(f * 1) - 1) * 1e15 FROM one GROUP BY r");
            twin.assertSame("SELECT a.id, b.id FROM one a JOIN two b ON b.f = a.f * 1 WHERE a.id = 3");
            twin.assertSame("SELECT id, (f - 1) * 1e15 FROM two");
            twin.assertSame("INSERT INTO two (id, f) SELECT id + 201, unnest(ARRAY[f]) FROM one");
            twin.assertSame("SELECT plain FROM one a JOIN two b ON b.id = a.ref");
            twin.assertSame(
                    "SELECT ((fine).x - 1) * 1e15, (many[1] - 1) * 1e15, CAST(many AS text) FROM one a JOIN two b ON b.id = a.ref");
            twin.assertRefused("INSERT INTO one (id, many) SELECT id + 101, many FROM one");
            twin.execute(
                    "CREATE FUNCTION excess() RETURNS float8 LANGUAGE sql AS 'SELECT (max(many[1]) - 1) * 1e15 FROM one'",
                    "BEGIN");
            twin.assertSame(
                    "SELECT excess(), pg_column_size(a.id + b.id), (many[1] - 1) * 1e15 FROM one a JOIN two b ON b.id = a.ref");
            twin.assertSame("SELECT (many[1] - 1) * 1e15 FROM one a JOIN two b ON b.id = a.ref");
            twin.assertSame("SELECT CAST(many AS text) FROM one");
            twin.execute("COMMIT");
        }
    }

    @Test
    void floatsKeepTheDigitsThatASourceDoesNotShow() throws SQLException {
        try (Twin twin = Pair.start(Backend.POSTGRESQL, 8, "", new Pair.Log())) {
            twin.execute("ALTER TABLE one ADD f float8", "UPDATE one SET f = 1 + id * 2.3e-16");
            for (Connection source : List.of(twin.source(0), twin.source(1))) {
                Twin.execute(source, "ALTER DATABASE " + source.getCatalog() + " SET extra_float_digits = 0");
            }
            try (KerfDataSource kerf = Kerf.builder().yaml(twin.yaml()).build();
                    Connection client = kerf.getConnection()) {
                assertThat(shown(client, "SELECT current_setting('extra_float_digits')"))
                        .contains("0");
                for (String sql : List.of(
                        "SELECT id FROM one ORDER BY f DESC",
                        "SELECT (max(f * 1) - 1 > 0) AND count(*) > 0 FROM one WHERE id < 3")) {
                    assertThat(shown(client, sql)).isEqualTo(shown(twin.oracle(), sql));
                }
            }
        }
    }

    /** A text that no column gave takes the collation of the column that it meets. */
    @Test
    void aComputedTextYieldsItsCollation() throws SQLException {
        try (Twin twin = Twin.start(Backend.MARIADB, 2, Pair.RULES)) {
            twin.execute(
                    "CREATE TABLE one (id INT PRIMARY KEY, day DATE, j JSON, ip INET6, u UUID)",
                    "CREATE TABLE two (id INT PRIMARY KEY, b VARCHAR(9) COLLATE latin1_bin, s VARCHAR(9) COLLATE utf8mb4_unicode_ci)",
                    "INSERT INTO one VALUES (1, '2024-01-01', '\"MON\"', '::9', NULL),"
                            + " (2, '2024-01-02', '\"Tue\"', '::15', '123e4567-e89b-12d3-a456-426614174000')",
                    "INSERT INTO two VALUES (1, 'mon', 'mon'), (2, 'Tue', 'Tue')");
            for (String text : List.of("DATE_FORMAT(day, '%a')", "JSON_UNQUOTE(j)")) {
                String groups = "(SELECT " + text + " AS k, COUNT(*) AS n FROM one GROUP BY k) x";
                for (String other : List.of("b", "s")) {
                    twin.assertSame("SELECT id, n FROM " + groups + " JOIN two ON k = " + other);
                    twin.assertSame("SELECT id, n FROM " + groups + " JOIN (SELECT id, LOWER(" + other
                            + ") AS l FROM two) y ON l = k");
                    twin.assertSame("SELECT n FROM " + groups + " WHERE k IN (SELECT " + other + " FROM two)");
                    twin.assertSame("SELECT id FROM two WHERE " + other + " = (SELECT MIN(" + text + ") FROM one)");
                }
            }
            twin.assertSame("SELECT CONCAT(MAX(COALESCE(ip, ip)), COUNT(*)) FROM one");
            twin.assertSame("SELECT MAX(CAST(id AS CHAR)) / 7 FROM one");
            twin.execute("SET collation_connection = binary");
            twin.assertSame("SELECT u, ip FROM one JOIN two ON two.id = one.id - 1");
        }
    }

    @Test
    void distinctOnSortsByItsKeys() throws SQLException {
        try (Twin twin = Pair.start(Backend.POSTGRESQL, 8, "", new Pair.Log())) {
            twin.assertSameInOrder("SELECT DISTINCT ON (id) id, note FROM one LIMIT 3");
        }
    }

    @Test
    void aComputedKeyKeepsItsDomain() throws SQLException {
        try (Twin twin = Pair.start(Backend.POSTGRESQL, 8, "", new Pair.Log())) {
            twin.execute("CREATE DOMAIN small AS int");
            twin.assertSame(
                    "SELECT pg_typeof(k)::text, n FROM (SELECT kind::small AS k, count(*) AS n FROM one GROUP BY 1) x");
        }
    }

    @Test
    void anAverageOfTimesHasTheServersDigits() throws SQLException {
        try (Twin twin = Twin.start(Backend.MARIADB, 2, Pair.RULES)) {
            twin.execute(
                    "CREATE TABLE two (id INT PRIMARY KEY, at DATETIME(6))",
                    "INSERT INTO two VALUES (1, '2024-01-01'), (2, '2024-01-01'), (3, '2024-01-02')");
            twin.assertSame("SELECT AVG(at) FROM two");
        }
    }

    /** MariaDB turns a long list into a subquery. */
    @Test
    void manyKeysCompareByTheirColumnsCollation() throws SQLException {
        try (Twin twin = Twin.start(Backend.MARIADB, 2, Pair.RULES)) {
            for (String table : List.of("one", "two")) {
                twin.execute(
                        "CREATE TABLE " + table
                                + " (id INT PRIMARY KEY, u VARCHAR(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci,"
                                + " l VARCHAR(20) CHARACTER SET latin1 COLLATE latin1_german2_ci, b VARBINARY(20), d DATETIME)");
                String letter = table.equals("one") ? "ß" : "SS";
                twin.execute(IntStream.range(0, table.equals("one") ? 1200 : 3000)
                        .mapToObj(id ->
                                "(%1$d, '%2$s%1$d', '%2$s%1$d', '%1$d', FROM_UNIXTIME(%1$d))".formatted(id, letter))
                        .collect(Collectors.joining(", ", "INSERT INTO " + table + " VALUES ", "")));
            }
            for (String column : List.of("u", "l", "b", "d")) {
                twin.assertSame("SELECT id FROM two WHERE # IN (SELECT # FROM one)".replace("#", column));
            }
        }
    }

    /** The server's own zone shows this hour twice. */
    @Test
    void aTimestampKeepsItsInstantWhenTheClockGoesBack() throws SQLException {
        try (Twin twin = Twin.start(Backend.MARIADB, 2, Pair.RULES)) {
            twin.execute(
                    "CREATE TABLE one (id INT PRIMARY KEY, at TIMESTAMP(3) NULL)",
                    "SET time_zone = '+00:00'",
                    "INSERT INTO one VALUES (1, '2024-10-27 00:30:00.5'), (2, '2024-10-27 01:30:00.5')");
            for (String sql : List.of(
                    "INSERT IGNORE INTO mysql.time_zone VALUES (9001, 'N')",
                    "INSERT IGNORE INTO mysql.time_zone_name VALUES ('Test/Autumn', 9001)",
                    "INSERT IGNORE INTO mysql.time_zone_transition_type VALUES (9001, 0, 7200, 1, 'S'), (9001, 1, 3600, 0, 'W')",
                    "INSERT IGNORE INTO mysql.time_zone_transition VALUES (9001, 1711846800, 0), (9001, 1729990800, 1)")) {
                Twin.execute(twin.oracle(), sql);
            }
            twin.execute("SET time_zone = 'Test/Autumn'");
            twin.assertSame(
                    "SELECT CAST(at AS CHAR) AS shown, UNIX_TIMESTAMP(at) AS instant, ROW_NUMBER() OVER (ORDER BY id) AS n FROM one");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aColumnThatWasWidenedBehindKerfsBackIsNotCut(Backend backend) throws SQLException {
        try (Twin twin = Pair.start(backend, 8, "", new Pair.Log())) {
            String sql = "SELECT a.note, a.price FROM one a JOIN two b ON b.id = a.ref";
            twin.assertSame(sql);
            String widen = backend == Backend.MARIADB
                    ? "ALTER TABLE %s MODIFY note VARCHAR(40)"
                    : "ALTER TABLE %s ALTER COLUMN note SET DATA TYPE VARCHAR(40)";
            Twin.execute(twin.oracle(), widen.formatted("one"));
            for (int shard = 0; shard < 4; shard++) {
                Twin.execute(twin.source(shard % 2), widen.formatted("one_" + shard));
            }
            twin.execute("UPDATE one SET note = 'longer than the twenty of before' WHERE id = 1");
            twin.assertSame(sql);
        }
    }
}
