package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Resources;
import io.kerf.it.support.Shop;
import io.kerf.it.support.Twin;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The queries under federation/ give one database's labels and rows, in auto-commit and in a read-only transaction. */
class AnswersTest {

    @ParameterizedTest
    @EnumSource
    void eachQueryGivesOneDatabasesAnswer(Backend backend) throws SQLException {
        Twin twin = Shop.shared(backend);
        SoftAssertions softly = new SoftAssertions();
        try (Connection readOnly = twin.connect()) {
            readOnly.setReadOnly(true);
            readOnly.setAutoCommit(false);
            for (String file : List.of("common", backend.name().toLowerCase(Locale.ROOT))) {
                for (String sql : Resources.statements(Resources.text("federation/" + file + ".sql"))) {
                    // The oracle's database has another name.
                    Answer wanted = Answer.of(twin.oracle(), sql.replace("shop.", ""));
                    softly.assertThat(wanted).as(sql).isInstanceOf(Answer.Table.class);
                    for (Connection connection : List.of(twin.client(), readOnly)) {
                        softly.check(() -> Twin.assertAgrees(
                                sql, Answer.of(connection, sql), wanted, sql.matches(".* ORDER BY [^()]*")));
                    }
                    readOnly.rollback();
                }
            }
        }
        softly.assertAll();
    }

    @ParameterizedTest
    @EnumSource
    void statementsThatShareAPlanKeepTheirOwnValues(Backend backend) throws SQLException {
        Twin twin = Shop.shared(backend);
        String page =
                "SELECT o.order_id, u.name FROM t_order o LEFT JOIN t_user u ON u.user_id = o.qty WHERE o.qty >= %s ORDER BY o.order_id LIMIT %s OFFSET %s";
        for (int n = 1; n < 9; n++) {
            twin.assertSameInOrder(page.formatted(n % 3, n, 9 - n));
            twin.assertSameInOrder(page.formatted("?", "?", "?"), n % 3, n, 9 - n);
            twin.assertSame("SELECT SUM(qty * %d) + 1 AS n FROM t_order GROUP BY MOD(order_id, %d)".formatted(n, n));
            twin.assertSameInOrder(
                    "SELECT * FROM (SELECT order_id, 200 - order_id AS back FROM t_order ORDER BY %d LIMIT 3) page ORDER BY 1"
                            .formatted(1 + n % 2));
        }
    }

    @ParameterizedTest
    @EnumSource
    void volatileFunctionsRunOnceForEachRowAndTheClockOnce(Backend backend) throws SQLException {
        Twin twin = Shop.shared(backend);
        String uuid =
                switch (backend) {
                    case H2 -> "RANDOM_UUID()";
                    case MARIADB -> "UUID()";
                    case POSTGRESQL -> "gen_random_uuid()";
                };
        twin.assertSame(
                "SELECT COUNT(DISTINCT " + uuid + ") AS n FROM t_user u JOIN t_review r ON r.user_id = u.user_id");
        twin.assertSame(
                "SELECT COUNT(*) AS n FROM (SELECT 1 AS one FROM t_order GROUP BY qty, " + uuid + ") groups_of_one");
        twin.assertSame(
                "SELECT COUNT(DISTINCT at) AS n FROM (SELECT MAX(CASE WHEN qty >= 0 THEN LOCALTIMESTAMP(6) END) AS at FROM t_order GROUP BY user_id"
                        + " UNION ALL SELECT LOCALTIMESTAMP(6) FROM t_review) times");
    }

    @ParameterizedTest
    @EnumSource
    void errorsAreThoseOfTheDatabase(Backend backend) throws SQLException {
        Twin twin = Shop.shared(backend);
        for (String sql : List.of(
                "SELECT user_id FROM t_user u JOIN t_review r ON r.user_id = u.user_id",
                "SELECT u.missing FROM t_user u JOIN t_review r ON r.user_id = u.user_id",
                "SELECT order_id FROM t_order WHERE qty = (SELECT stars FROM t_review)")) {
            assertThat(((Answer.Failure) Answer.of(twin.client(), sql)).error().getSQLState())
                    .as(sql)
                    .isEqualTo(((Answer.Failure) Answer.of(twin.oracle(), sql))
                            .error()
                            .getSQLState());
        }
    }

    @Test
    void anUnnamedItemIsLabelledWithItsParameters() throws SQLException {
        Twin twin = Shop.shared(Backend.MARIADB);
        for (Object value : new Object[] {
            2,
            -7L,
            new BigDecimal("1.50"),
            0.5,
            true,
            null,
            "it's `x` \"y\" \\ ?",
            LocalDate.of(2024, 2, 29),
            LocalDateTime.of(2024, 2, 29, 1, 2, 3, 4000),
            Timestamp.valueOf("2024-02-29 01:02:03"),
            LocalTime.NOON,
            new byte[] {'a', '\'', 0, -1}
        }) {
            twin.assertSame("SELECT CONCAT(SUM(qty), ?), ? + COUNT(*) FROM t_order", value, 1);
            twin.assertSame("SELECT CONCAT(?, (SELECT COUNT(*) FROM t_review WHERE stars > ?)) FROM t_user", value, 3);
        }
    }

    @Test
    void anExtremeOfADerivedColumnKeepsItsType() throws SQLException {
        Twin twin = Shop.shared(Backend.MARIADB);
        for (String column : List.of("name", "country", "tier", "active", "born", "referrer_id", "avatar")) {
            String sql = "SELECT MAX(" + column + "), COUNT(*) + 1 FROM (SELECT * FROM t_user) u GROUP BY city";
            try (Statement one = twin.oracle().createStatement();
                    Statement kerf = twin.client().createStatement()) {
                assertThat(kerf.executeQuery(sql).getMetaData().getColumnTypeName(1))
                        .as(sql)
                        .isEqualTo(one.executeQuery(sql).getMetaData().getColumnTypeName(1));
            }
        }
    }

    @Test
    void onlyFullGroupByRejectsAColumnOfTheGroupedKey() throws SQLException {
        Twin twin = Shop.shared(Backend.MARIADB);
        String sql = "SELECT u.name, COUNT(*) FROM t_user u JOIN t_review r ON r.stars = u.user_id GROUP BY u.user_id";
        twin.assertSame(sql);
        try (Connection one = twin.connectToOracle();
                Connection kerf = twin.connect()) {
            for (Connection connection : List.of(one, kerf)) {
                Twin.execute(connection, "SET sql_mode = 'ONLY_FULL_GROUP_BY'");
                assertThat(Answer.of(connection, sql))
                        .isInstanceOfSatisfying(Answer.Failure.class, failure -> assertThat(
                                        failure.error().getErrorCode())
                                .isEqualTo(1055));
            }
        }
    }

    @Test
    void theFloorOfAnAverageKeepsItsType() throws SQLException {
        Twin twin = Shop.shared(Backend.MARIADB);
        String sql = "SELECT FLOOR(AVG(qty)) FROM t_order";
        try (Statement one = twin.oracle().createStatement();
                Statement kerf = twin.client().createStatement()) {
            assertThat(kerf.executeQuery(sql).getMetaData().getColumnClassName(1))
                    .isEqualTo(one.executeQuery(sql).getMetaData().getColumnClassName(1));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aKeyMayBeTooLargeForTheColumnThatItMeets(Backend backend) throws SQLException {
        try (Twin twin = Pair.start(backend, 8, "", new Pair.Log())) {
            twin.execute("CREATE TABLE wide (n BIGINT)", "INSERT INTO wide VALUES (3), (9000000000), (-9000000000)");
            for (String on :
                    List.of("a.ref = w.n", "a.ref = w.n AND a.ref = 3", "a.id = w.n AND a.id = 3", "a.ref < w.n")) {
                twin.assertSame("SELECT w.n, a.id FROM wide w JOIN one a ON " + on);
            }
        }
    }

    @Test
    void aUnionOfManySelectsIsAnswered() throws SQLException {
        Shop.shared(Backend.POSTGRESQL)
                .assertSame(IntStream.range(0, 100)
                        .mapToObj(id -> "SELECT COUNT(*) FROM t_user WHERE referrer_id = " + id)
                        .collect(Collectors.joining(" UNION ALL ")));
    }

    @ParameterizedTest
    @EnumSource
    void aSequenceCountsOnceForTheRowsOfAllShards(Backend backend) throws SQLException {
        try (Twin twin = Pair.start(backend, 8, "", new Pair.Log())) {
            twin.execute("CREATE SEQUENCE tickets");
            String next = "SELECT " + (backend == Backend.POSTGRESQL ? "nextval('tickets')" : "NEXT VALUE FOR tickets")
                    + " AS n";
            for (String from : List.of(
                    " FROM one",
                    " FROM one WHERE id = 1",
                    " FROM one a JOIN two b ON b.id = a.ref",
                    " FROM (SELECT kind FROM one) k",
                    "")) {
                twin.assertSame(next + from);
            }
        }
    }

    @Test
    void foundRowsFollowsItsQuery() throws SQLException {
        Twin twin = Shop.shared(Backend.MARIADB);
        for (String from : List.of(
                "t_order",
                "t_order WHERE user_id = 8 AND order_id IN (22, 24)",
                "t_coupon WHERE code = 'VIP'",
                "t_user JOIN t_review USING (user_id)",
                "t_order GROUP BY qty")) {
            twin.assertSame("SELECT SQL_CALC_FOUND_ROWS 1 AS one FROM " + from + " LIMIT 1, 2");
            twin.assertSame("SELECT FOUND_ROWS()");
        }
        twin.assertSame("SELECT order_id FROM t_order");
        assertThat(twin.assertRefused("SELECT FOUND_ROWS()")).contains("SQL_CALC_FOUND_ROWS");
    }
}
