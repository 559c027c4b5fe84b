package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** What the tests of stored code that Kerf follows have in common. */
final class Followed {
    private Followed() {}

    /** Each has one database's answer, or its error, and leaves its rows. */
    static void assertAlike(Twin twin, String... statements) {
        for (String sql : statements) {
            Answer wanted = Answer.of(twin.oracle(), sql);
            Answer found = Answer.of(twin.client(), sql);
            Twin.assertAgrees(sql, found, wanted, false);
            if (wanted instanceof Answer.Failure failure) {
                SQLException error = ((Answer.Failure) found).error();
                assertThat(error.getSQLState() + " " + error.getErrorCode())
                        .as("%s: %s, and on one database %s", sql, error, failure.error())
                        .isEqualTo(failure.error().getSQLState() + " "
                                + failure.error().getErrorCode());
            }
            twin.assertSame("SELECT * FROM people /* after " + sql + " */");
        }
    }

    /** Each has the same results with the same types and texts, the same counts, and the same warnings. */
    static void assertIdentical(Twin twin, String... statements) throws SQLException {
        for (String sql : statements) {
            assertThat(transcript(twin.client(), sql)).as(sql).isEqualTo(transcript(twin.oracle(), sql));
            twin.assertSame("SELECT * FROM people /* after " + sql + " */");
        }
    }

    static List<String> transcript(Connection connection, String sql) throws SQLException {
        List<String> seen = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            for (boolean rows = statement.execute(sql);
                    rows || statement.getUpdateCount() >= 0;
                    rows = statement.getMoreResults()) {
                ResultSet result = statement.getResultSet();
                while (rows && result.next()) {
                    ResultSetMetaData columns = result.getMetaData();
                    for (int i = 1; i <= columns.getColumnCount(); i++) {
                        seen.add(columns.getColumnLabel(i) + " " + columns.getColumnTypeName(i) + " "
                                + (columns.getColumnTypeName(i).equals("varchar") ? columns.getPrecision(i) + " " : "")
                                + (columns.getColumnTypeName(i).matches(".*(BLOB|BINARY)")
                                        ? Arrays.toString(result.getBytes(i))
                                        : result.getString(i)));
                    }
                }
                seen.add("count " + statement.getUpdateCount());
            }
            for (SQLWarning each = statement.getWarnings(); each != null; each = each.getNextWarning()) {
                seen.add("warning " + each.getErrorCode());
            }
        }
        return seen;
    }

    /** A timeout, a cancel and the server's own limit each end a call that never would, and undo it. */
    static void assertStops(Twin twin, String call, String limit, String state) throws SQLException {
        try (Statement statement = twin.client().createStatement()) {
            statement.execute("SET " + limit);
            assertFails(statement, call, state);
            statement.execute("SET " + limit.replaceFirst("=.*", "= 0"));
            statement.setQueryTimeout(1);
            assertFails(statement, call, state);
            statement.setQueryTimeout(0);
            CompletableFuture<Void> cancel = CompletableFuture.runAsync(
                    () -> {
                        try {
                            statement.cancel();
                        } catch (SQLException e) {
                            throw new IllegalStateException(e);
                        }
                    },
                    CompletableFuture.delayedExecutor(300, TimeUnit.MILLISECONDS));
            statement.setQueryTimeout(30);
            assertThatThrownBy(() -> statement.execute(call)).hasMessageNotContaining("timed out");
            cancel.join();
        }
        twin.assertSame("SELECT * FROM people");
    }

    private static void assertFails(Statement statement, String call, String state) {
        assertThatThrownBy(() -> statement.execute(call))
                .isInstanceOfSatisfying(
                        SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo(state));
    }
}
