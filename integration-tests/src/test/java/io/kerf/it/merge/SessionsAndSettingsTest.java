package io.kerf.it.merge;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.error.ErrorCode;
import io.kerf.it.merge.Shown.Agreement;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Merges that depend on more than the query: a transaction, a setting, or a table that changes. */
class SessionsAndSettingsTest {
    private static final List<String> NUMBERS = List.of("3", "NULL", "1", "2", "NULL", "1", "5", "4");

    @ParameterizedTest
    @EnumSource
    void aTransactionLocksWholeResultsAndPagesOfAKnownSize(Backend backend) throws SQLException {
        try (Connection connection = Samples.shared(backend).connect()) {
            connection.setAutoCommit(false);
            assertThat(Shown.of(connection, "SELECT id FROM m WHERE id < 9 ORDER BY id FOR UPDATE")
                            .rows())
                    .hasSize(8);
            assertThat(Shown.of(connection, "SELECT id FROM m ORDER BY id LIMIT 3 FOR UPDATE SKIP LOCKED")
                            .rows())
                    .hasSize(3);
            assertThat(Shown.of(connection, "SELECT id FROM m ORDER BY id LIMIT 3 FOR UPDATE")
                            .rows())
                    .hasSize(3);
            if (backend == Backend.POSTGRESQL) {
                assertThat(Shown.of(connection, "SELECT id FROM m ORDER BY id LIMIT 2::int OFFSET 1::int FOR UPDATE")
                                .rows())
                        .hasSize(2);
            }
            Shown ties = Shown.of(
                    connection, "SELECT id FROM m ORDER BY id FETCH FIRST 3 ROWS WITH TIES FOR UPDATE SKIP LOCKED");
            assertThat(ties.isRefusal()).isTrue();
            assertThat(ties.error().getMessage()).contains("would keep rows locked");
            connection.rollback();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aColumnAddedBehindKerfsBackShiftsNoKey(Backend backend) throws SQLException {
        try (Twin twin = Samples.start(backend, "t")) {
            Samples.load(twin, "t", "n INT", NUMBERS);
            String sql = "SELECT t.*, -id AS later FROM t ORDER BY n, later";
            Shown.assertSame(twin, Agreement.IN_ORDER, sql);
            Twin.execute(twin.oracle(), "ALTER TABLE t ADD extra INT");
            for (int shard = 0; shard < Samples.SHARDS; shard++) {
                Twin.execute(twin.source(shard % 2), "ALTER TABLE t_" + shard + " ADD extra INT");
            }
            Shown.assertSame(twin, Agreement.IN_ORDER, sql);
            // An ordinal moves with the columns. Kerf refuses it until it has seen the change, and then answers.
            String byOrdinal = "SELECT t.*, -id AS later FROM t ORDER BY 4, 1";
            Answer found = Answer.of(twin.client(), byOrdinal);
            if (found instanceof Answer.Failure failure) {
                assertThat(failure.error().getMessage()).contains("has changed");
            } else {
                Twin.assertAgrees(byOrdinal, found, Answer.of(twin.oracle(), byOrdinal), true);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void shardsOfDifferentTypesAreNotMerged(Backend backend) throws SQLException {
        try (Twin twin = Samples.start(backend, "t")) {
            Samples.load(twin, "t", "n INT", NUMBERS);
            Twin.execute(
                    twin.source(1),
                    "ALTER TABLE t_1 " + (backend == Backend.MARIADB ? "MODIFY n" : "ALTER n SET DATA TYPE")
                            + " DECIMAL(5,2)");
            assertThat(Shown.of(twin.client(), "SELECT id FROM t ORDER BY n")
                            .error()
                            .getErrorCode())
                    .isEqualTo(ErrorCode.SHARDS_DIFFER.number());
        }
    }

    @Test
    void h2PutsNullsWhereItsSettingSays() throws SQLException {
        for (String ordering : List.of("HIGH", "FIRST", "LAST")) {
            try (Twin twin = Samples.start(Backend.H2, "t")) {
                for (Connection database : List.of(twin.oracle(), twin.source(0), twin.source(1))) {
                    Twin.execute(database, "SET DEFAULT_NULL_ORDERING " + ordering);
                }
                Samples.load(twin, "t", "n INT", NUMBERS);
                Shown.assertSame(twin, Agreement.IN_ORDER, "SELECT id FROM t ORDER BY n, id");
                Shown.assertSame(twin, Agreement.IN_ORDER, "SELECT id FROM t ORDER BY n DESC, id");
                Shown.assertSame(twin, Agreement.ANY_ORDER, "SELECT n, COUNT(*) FROM t GROUP BY n");
            }
        }
    }

    @Test
    void mySqlTimestampsKeepTheirOrderWhenTheClocksGoBack() throws SQLException {
        Twin twin = Samples.shared(Backend.MARIADB);
        try (Connection client = twin.connect();
                Connection oracle = twin.connectToOracle();
                Statement zone = oracle.createStatement()) {
            // The one change of 27 October 2024 in central Europe, for a server that has no table of zones.
            zone.execute("INSERT IGNORE INTO mysql.time_zone VALUES (9001, 'N')");
            zone.execute("INSERT IGNORE INTO mysql.time_zone_name VALUES ('Test/Back', 9001)");
            zone.execute(
                    "INSERT IGNORE INTO mysql.time_zone_transition_type VALUES (9001, 0, 7200, 0, 'A'), (9001, 1, 3600, 0, 'B')");
            zone.execute("INSERT IGNORE INTO mysql.time_zone_transition VALUES (9001, 0, 0), (9001, 1729990800, 1)");
            for (Connection connection : List.of(client, oracle)) {
                Twin.execute(connection, "SET time_zone = 'Test/Back'");
            }
            for (String sql : List.of(
                    "SELECT id, at_zone FROM m ORDER BY at_zone, id",
                    "SELECT at_zone, COUNT(*) FROM m GROUP BY at_zone ORDER BY at_zone",
                    "SELECT MAX(at_zone) FROM m")) {
                Shown.of(client, sql).assertAgrees(Shown.of(oracle, sql), Agreement.IN_ORDER, sql);
            }
        }
    }

    @Test
    void onlyFullGroupByAcceptsTheHiddenColumns() throws SQLException {
        Twin twin = Samples.shared(Backend.MARIADB);
        try (Connection client = twin.connect();
                Connection oracle = twin.connectToOracle()) {
            for (Connection connection : List.of(client, oracle)) {
                Twin.execute(connection, "SET sql_mode = 'ONLY_FULL_GROUP_BY'");
            }
            for (String key : List.of("s", "LOWER(s)", "mood", "DATE(ts)", "dbl + 1", "at_zone", "k, LOWER(s)")) {
                String sql = "SELECT MIN(id), AVG(dbl) FROM m GROUP BY " + key + " ORDER BY " + key;
                Shown.of(client, sql).assertAgrees(Shown.of(oracle, sql), Agreement.IN_ORDER, sql);
            }
        }
    }

    @Test
    void mariaDbKeepsTheGroupOfNullsAfterADecimal() throws SQLException {
        Twin twin = Samples.shared(Backend.MARIADB);
        String sql = "SELECT price * 2 AS twice, COUNT(DISTINCT n) FROM m GROUP BY twice";
        Shown.of(twin.client(), sql + " ORDER BY twice DESC")
                .assertAgrees(Shown.of(twin.oracle(), sql), Agreement.ANY_ORDER, sql);
    }

    /** After a few runs, PostgreSQL's driver asks for values in their binary form. */
    @ParameterizedTest
    @EnumSource
    void aStatementThatRunsOftenSortsAlike(Backend backend) throws SQLException {
        Twin twin = Samples.shared(backend);
        for (String key : List.of(
                "flt", "dt", "ts", "tm", "at_zone", "price", "bin", backend == Backend.POSTGRESQL ? "weird" : "s")) {
            for (int run = 0; run < 8; run++) {
                Shown.assertSame(
                        twin, Agreement.IN_ORDER, "SELECT id FROM m WHERE k <> ? ORDER BY " + key + ", id", run);
            }
        }
    }
}
