package io.kerf.it.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.error.KerfException;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Stores and seeks keys in every spelling and Java type, on real databases. No row may go missing. */
class KeyValuesTest {
    private static final String DAYS =
            "{type: INTERVAL, props: {datetime-pattern: yyyy-MM-dd, datetime-lower: '2024-01-30',"
                    + " datetime-upper: '2024-02-08', sharding-suffix-pattern: d}}";
    private static final String MOD = "{type: MOD, props: {sharding-count: 3}}";
    private static final String HASH = "{type: HASH_MOD, props: {sharding-count: 3}}";
    private static final String INLINE = "{type: INLINE, props: {algorithm-expression: 't_${(k % 3).abs()}'}}";
    private static final String RANGE = "{type: BOUNDARY_RANGE, props: {sharding-ranges: '0,8'}}";

    private static final List<Object> NUMBERS = List.of(
            7,
            8L,
            -1,
            -1L,
            (short) 9,
            "08",
            " 7",
            "7.0",
            "7.5",
            "1e1",
            "7abc",
            7.0,
            7.5,
            6.5,
            7.25,
            0.1,
            8f,
            true,
            new BigDecimal("7.00"),
            new BigDecimal("7.5"),
            new BigDecimal("7.995"),
            new BigDecimal("-0.5"),
            9007199254740992L,
            9007199254740993L,
            "9007199254740993",
            9007199254740992.0,
            new BigInteger("18446744073709551615"));
    private static final List<Object> TEXTS =
            List.of("abc", "ABC", "abc ", "abc      ", "Größe", "GROSSE", "été", "ete", "7", "007", 7, "", "toolong");
    private static final List<Object> TIMES = List.of(
            "2024-02-03",
            "2024-2-3 1:2:3",
            "2024-02-03T23:59:59",
            "2024-02-03 23:59:59.4",
            "2024-02-03 23:59:59.5",
            "2024-02-03 23:59:59.9999996",
            "2024-02-04 00:00:00",
            "2024/02/04",
            "20240204",
            20240204,
            "24-02-04",
            "2024-02-03 23:30:00-05:00",
            "2024-02-03 24:00:00",
            "February 4, 2024",
            LocalDate.of(2024, 2, 4),
            java.sql.Date.valueOf("2024-02-04"),
            LocalDateTime.parse("2024-02-03T23:59:59.7"),
            LocalDateTime.parse("2024-02-03T23:59:59.999999999"),
            Timestamp.valueOf("2024-02-03 23:59:59.7"),
            Timestamp.valueOf("2024-02-04 00:00:00"),
            Instant.parse("2024-02-03T23:00:00Z"),
            OffsetDateTime.parse("2024-02-03T23:00-11:00"),
            OffsetDateTime.parse("2024-02-04T01:00+14:00"),
            ZonedDateTime.parse("2024-02-04T01:00+09:00[Asia/Tokyo]"));
    private static final UUID ID = UUID.fromString("123e4567-e89b-12d3-a456-426614174000");
    private static final List<Object> IDS = List.of(
            ID,
            ID.toString(),
            ID.toString().toUpperCase(Locale.ROOT),
            ID.toString().replace("-", ""));

    private static Twin start(Backend backend, String algorithm) throws SQLException {
        return Twin.start(
                backend, 1, """
                rules:
                - !SHARDING
                  tables: {t: {actualDataNodes: '%s', tableStrategy: {standard: {shardingColumn: k, shardingAlgorithmName: a}}}}
                  shardingAlgorithms: {a: %s}
                """.formatted(algorithm.equals(DAYS) ? "ds_0.t_${2..5}" : "ds_0.t_${0..2}", algorithm));
    }

    private static String time(Backend backend, boolean zoned) {
        if (backend == Backend.MARIADB) {
            return zoned ? "TIMESTAMP NULL" : "DATETIME";
        }
        return zoned ? "TIMESTAMP(0) WITH TIME ZONE" : "TIMESTAMP(0)";
    }

    @ParameterizedTest
    @EnumSource
    void numbers(Backend backend) throws SQLException {
        for (String algorithm : List.of(MOD, HASH, INLINE, RANGE)) {
            check(
                    backend,
                    algorithm,
                    NUMBERS,
                    backend == Backend.MARIADB && algorithm.equals(MOD) ? "BIGINT UNSIGNED" : "BIGINT",
                    "DECIMAL(10,2)");
        }
    }

    @ParameterizedTest
    @EnumSource
    void texts(Backend backend) throws SQLException {
        String exact = backend == Backend.MARIADB
                ? " COLLATE utf8mb4_nopad_bin"
                : backend == Backend.H2 ? "" : " COLLATE \"C\"";
        check(backend, HASH, TEXTS, "VARCHAR(6)", "CHAR(6)", "VARCHAR(6)" + exact, "CHAR(6)" + exact);
        check(backend, HASH, IDS, "UUID");
        if (backend != Backend.POSTGRESQL) {
            check(backend, HASH, List.of("gold", "GOLD", "gold ", "silver", "2", 1), "ENUM('silver', 'gold', '2')");
        }
    }

    @ParameterizedTest
    @EnumSource
    void times(Backend backend) throws SQLException {
        check(backend, DAYS, TIMES, "DATE", time(backend, false), time(backend, true));
        check(backend, HASH, TIMES, "DATE");
    }

    private static void check(Backend backend, String algorithm, List<Object> values, String... types)
            throws SQLException {
        try (Twin twin = start(backend, algorithm)) {
            for (String type : types) {
                twin.execute("CREATE TABLE t (id INT, k " + type + ")");
                String what = type + " by " + algorithm;
                assertThat(insert(twin, values)).as(what).isGreaterThan(values.size() / 4);
                seek(twin, values, what);
                twin.execute("DROP TABLE t");
            }
        }
    }

    /** Kerf may decline a value, and then the oracle does without it too. */
    private static int insert(Twin twin, List<Object> values) {
        int stored = 0;
        int id = 0;
        for (Object value : values) {
            for (Use use : Use.of(value)) {
                String sql = "INSERT INTO t VALUES (" + id++ + ", " + use.text() + ")";
                if (Answer.of(twin.oracle(), sql, use.parameters()) instanceof Answer.Failure) {
                    continue;
                }
                if (Answer.of(twin.client(), sql, use.parameters()) instanceof Answer.Failure failure) {
                    assertThat((Throwable) failure.error())
                            .as("%s of %s", sql, value)
                            .isInstanceOf(KerfException.class);
                    Answer.of(twin.oracle(), "DELETE FROM t WHERE id = " + (id - 1));
                } else {
                    stored++;
                }
            }
        }
        return stored;
    }

    private static void seek(Twin twin, List<Object> values, String what) {
        Set<Object> sought = new LinkedHashSet<>(values);
        // What the database really stored, in its own spelling.
        String asText = "SELECT CAST(k AS " + (twin.backend() == Backend.MARIADB ? "CHAR" : "VARCHAR") + ") FROM t";
        ((Answer.Table) Answer.of(twin.oracle(), asText)).rows().forEach(row -> sought.add(row.get(0)));
        if (twin.backend() == Backend.H2) {
            // H2 takes one in a statement's first compilation, and not in the next, which any new connection brings
            // about.
            sought.removeIf(Boolean.class::isInstance);
        }
        for (Object value : sought) {
            for (Use use : Use.of(value)) {
                for (String test : List.of("k = @", "k < @", "k > @", "k BETWEEN @ AND @")) {
                    String sql = "SELECT id FROM t WHERE " + test.replace("@", use.text());
                    Object[] parameters = use.parameters().length == 1 && test.contains("AND")
                            ? new Object[] {value, value}
                            : use.parameters();
                    Answer wanted = Answer.of(twin.oracle(), sql, parameters);
                    if (!(wanted instanceof Answer.Failure)) {
                        String label = what + ": " + sql + " with the "
                                + value.getClass().getSimpleName() + " " + value;
                        Twin.assertAgrees(label, Answer.of(twin.client(), sql, parameters), wanted, false);
                    }
                }
            }
        }
    }

    /** A value as a parameter, or as a literal. */
    private static final class Use {
        private final String text;
        private final Object[] parameters;

        private Use(String text, Object... parameters) {
            this.text = text;
            this.parameters = parameters;
        }

        static List<Use> of(Object value) {
            Use bound = new Use("?", value);
            if (value instanceof String || value instanceof Number) {
                return List.of(bound, new Use(value instanceof String ? "'" + value + "'" : value.toString()));
            }
            return List.of(bound);
        }

        String text() {
            return text;
        }

        Object[] parameters() {
            return parameters;
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFractionAtMidnightGoesWhereTheColumnPutsIt(Backend backend) throws SQLException {
        try (Twin twin = start(backend, DAYS)) {
            twin.execute("CREATE TABLE t (id INT, k " + time(backend, false) + ")");
            twin.assertSame("INSERT INTO t VALUES (1, ?)", Timestamp.valueOf("2024-02-03 23:59:59.7"));
            String table = backend == Backend.MARIADB ? "t_3" : "t_4";
            assertThat(((Answer.Table) Answer.of(twin.source(0), "SELECT id FROM " + table)).rows())
                    .hasSize(1);
            assertThat(twin.ranOn(
                            "SELECT id FROM t WHERE k >= ? AND k < '2024-02-05'",
                            Timestamp.valueOf("2024-02-04 00:00:00")))
                    .hasSize(1);
        }
    }

    @Test
    void aSessionThatConvertsInItsOwnWayCannotMisplaceARow() throws SQLException {
        try (Twin twin = start(Backend.MARIADB, DAYS)) {
            twin.execute("CREATE TABLE t (id INT, k DATETIME)", "SET sql_mode = 'TIME_ROUND_FRACTIONAL'");
            assertThatThrownBy(() -> twin.execute("INSERT INTO t VALUES (1, '2024-02-03 23:59:59.7')"))
                    .hasMessageContaining("different shards");
            twin.assertSame("INSERT INTO t VALUES (1, '2024-02-03 12:59:59.7')");
        }
        try (Twin twin = start(Backend.POSTGRESQL, DAYS)) {
            twin.execute("CREATE TABLE t (id INT, k TIMESTAMP)", "SET TIME ZONE 'Pacific/Kiritimati'");
            twin.assertSame("INSERT INTO t VALUES (1, ?)", OffsetDateTime.parse("2024-02-03T12:00Z"));
            Twin.assertAgrees(
                    "the next day's shard",
                    Answer.of(twin.source(0), "SELECT * FROM t_4"),
                    Answer.of(twin.oracle(), "SELECT * FROM t"),
                    true);
        }
    }

    @Test
    void aDriverThatConvertsZonesCannotMisplaceARow() throws SQLException {
        try (Twin twin = start(Backend.MARIADB, DAYS)) {
            twin.execute("CREATE TABLE t (id INT, k DATETIME)");
            String yaml = twin.yaml()
                    .replaceFirst("jdbc:mariadb:([^']*)", "jdbc:mysql:$1?connectionTimeZone=Pacific/Kiritimati");
            try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                    Connection connection = kerf.getConnection();
                    PreparedStatement insert = connection.prepareStatement("INSERT INTO t VALUES (1, ?)")) {
                Timestamp evening = Timestamp.valueOf("2024-02-03 23:30:00");
                insert.setTimestamp(1, evening);
                insert.executeUpdate();
                insert.setTimestamp(1, evening, Calendar.getInstance());
                insert.executeUpdate();
                insert.setObject(1, OffsetDateTime.parse("2024-02-03T12:00Z"));
                insert.executeUpdate();
                assertThat(((Answer.Table) Answer.of(connection, "SELECT id FROM t WHERE k = ?", evening)).rows())
                        .isNotEmpty();
            }
            for (int day = 2; day <= 5; day++) {
                assertThat(((Answer.Table)
                                        Answer.of(twin.source(0), "SELECT k FROM t_" + day + " WHERE DAY(k) <> " + day))
                                .rows())
                        .isEmpty();
            }
        }
    }

    @Test
    void aValueThatMariaDbWouldChangeIsNotPlaced() throws SQLException {
        try (Twin twin = start(Backend.MARIADB, MOD)) {
            twin.execute("CREATE TABLE t (k TINYINT)");
            assertThatThrownBy(() -> twin.execute("INSERT IGNORE INTO t VALUES (300)"))
                    .hasMessageContaining("not sure what the database would store");
        }
    }
}
