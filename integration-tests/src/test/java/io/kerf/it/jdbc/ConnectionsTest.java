package io.kerf.it.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.error.ErrorCode;
import io.kerf.it.support.Queries;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ConnectionsTest {
    private static final String ALL = "SELECT id FROM item";

    private static void assertFails(ErrorCode code, ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOfSatisfying(SQLException.class, e -> {
            assertThat(e.getErrorCode()).isEqualTo(code.number());
            assertThat(e.getSQLState()).isEqualTo(code.sqlState());
        });
    }

    /** Each pool has one connection, so this gets none if anything has kept it. */
    private static void assertNothingHeld(Twins twins) throws Exception {
        try (Connection other = twins.dataSource.getConnection()) {
            assertThat(Transcript.query(other, ALL)).hasSize(8);
        }
    }

    @ParameterizedTest
    @EnumSource
    void transactionsAndSavepointsSpanTheShards(Drivers driver) throws Exception {
        try (Twins twins = Twins.withItems(driver, 4)) {
            List<String> lines = twins.compare((connection, seen) -> {
                seen.note(
                        "defaults",
                        () -> List.of(
                                connection.getAutoCommit(),
                                connection.isReadOnly(),
                                connection.getTransactionIsolation()));
                connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
                connection.setAutoCommit(false);
                seen.note("isolation", connection::getTransactionIsolation);
                Queries.run(connection, "DELETE FROM item");
                connection.rollback();
                Queries.run(connection, "DELETE FROM item WHERE id = 1");
                Savepoint unnamed = connection.setSavepoint();
                Queries.run(connection, "DELETE FROM item WHERE id = 2");
                Savepoint named = connection.setSavepoint("before the rest");
                seen.note("names", () -> named.getSavepointName());
                Queries.run(connection, "DELETE FROM item");
                connection.rollback(named);
                seen.note("to the second", () -> new TreeSet<>(Transcript.query(connection, ALL)));
                connection.rollback(unnamed);
                connection.releaseSavepoint(unnamed);
                connection.commit();
                connection.setAutoCommit(true);
                seen.note("committed", () -> new TreeSet<>(Transcript.query(connection, ALL)));
                seen.note("valid", () -> connection.isValid(5));
            });
            assertThat(lines).contains("to the second: [3, 4]", "committed: [2, 3, 4]");
        }
    }

    @ParameterizedTest
    @EnumSource
    void whateverEndsAResultGivesItsConnectionsBack(Drivers driver) throws Exception {
        try (Twins twins = Twins.withItems(driver, 8)) {
            for (String sql : List.of(ALL, ALL + " WHERE id IN (1, 5)", ALL + " ORDER BY id")) {
                Statement statement = twins.kerf.createStatement();
                statement.setFetchSize(1);
                statement.executeQuery(sql).close();
                assertNothingHeld(twins);

                ResultSet first = statement.executeQuery(sql);
                statement.executeUpdate("UPDATE item SET name = 'a'");
                assertThat(first.isClosed()).isTrue();
                assertNothingHeld(twins);

                statement.execute(sql);
                assertThat(statement.getMoreResults()).isFalse();
                assertNothingHeld(twins);

                assertFails(ErrorCode.UNEXPECTED_RESULT, () -> statement.executeUpdate(sql));
                assertNothingHeld(twins);

                ResultSet last = statement.executeQuery(sql);
                statement.close();
                assertFails(ErrorCode.BAD_STATE, last::next);
                assertNothingHeld(twins);

                Connection connection = twins.dataSource.getConnection();
                List<ResultSet> open = new ArrayList<>();
                for (int i = 0; i < 3; i++) {
                    open.add(connection.createStatement().executeQuery(sql));
                }
                open.get(1).close();
                Statement idle = connection.createStatement();
                connection.close();
                assertThat(open.get(0).isClosed() && open.get(2).isClosed() && idle.isClosed())
                        .isTrue();
                assertFails(ErrorCode.CLOSED, connection::createStatement);
                assertNothingHeld(twins);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void closeAndAbortUndoTheOpenTransaction(Drivers driver) throws Exception {
        try (Twins twins = Twins.withItems(driver, 8)) {
            for (boolean abort : new boolean[] {false, true}) {
                Connection connection = twins.dataSource.getConnection();
                connection.setAutoCommit(false);
                Queries.run(connection, "DELETE FROM item WHERE id < 5");
                ResultSet rows = connection.createStatement().executeQuery(ALL);
                if (abort) {
                    connection.abort(Runnable::run);
                } else {
                    connection.close();
                }
                assertThat(connection.isClosed() && rows.isClosed()).isTrue();
                assertThat(connection.isValid(1)).isFalse();
                assertNothingHeld(twins);
                connection.close();
            }
        }
    }

    @Test
    void closeOnCompletionWaitsForTheApplication() throws Exception {
        try (Twins twins = Twins.withItems(Drivers.H2, 2)) {
            Statement statement = twins.kerf.createStatement();
            statement.closeOnCompletion();
            statement.executeQuery(ALL);
            ResultSet second = statement.executeQuery(ALL);
            assertThat(statement.isClosed()).isFalse();
            second.close();
            assertThat(statement.isClosed()).isTrue();
        }
    }

    @Test
    void whatIsNotSupportedSaysSo() throws Exception {
        try (Twins twins = Twins.withItems(Drivers.H2, 2);
                Statement statement = twins.kerf.createStatement();
                PreparedStatement prepared = twins.kerf.prepareStatement(ALL)) {
            Connection kerf = twins.kerf;
            assertThatThrownBy(() -> kerf.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE))
                    .isInstanceOf(SQLFeatureNotSupportedException.class);
            assertThat(kerf.createStatement(ResultSet.TYPE_SCROLL_SENSITIVE, ResultSet.CONCUR_READ_ONLY)
                            .getResultSetType())
                    .isEqualTo(ResultSet.TYPE_SCROLL_INSENSITIVE);
            assertThat((Throwable) kerf.getWarnings()).hasMessageContaining("TYPE_SCROLL_INSENSITIVE");

            ResultSet rows = statement.executeQuery(ALL);
            assertFails(ErrorCode.NOT_ON_A_ROW, () -> rows.getInt(1));
            rows.next();
            assertFails(ErrorCode.NOT_SUPPORTED, () -> rows.updateInt(1, 2));
            assertFails(ErrorCode.NOT_ON_A_ROW, rows::previous);
            assertFails(ErrorCode.NO_SUCH_COLUMN, () -> rows.getInt("absent"));
            assertFails(ErrorCode.UNEXPECTED_RESULT, () -> statement.executeQuery("DELETE FROM item WHERE id = 9"));
            assertFails(ErrorCode.BAD_STATE, () -> prepared.execute(ALL));
            assertFails(ErrorCode.BAD_ARGUMENT, () -> statement.setMaxRows(-1));
            assertFails(ErrorCode.BAD_ARGUMENT, () -> statement.execute(null));
            assertFails(ErrorCode.BAD_ARGUMENT, () -> kerf.setTransactionIsolation(99));
            assertFails(ErrorCode.BAD_ARGUMENT, () -> kerf.unwrap(twins.direct.getClass()));
            assertThat(kerf.unwrap(Connection.class)).isSameAs(kerf);
        }
    }
}
