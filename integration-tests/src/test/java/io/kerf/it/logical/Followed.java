package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.sql.Statement;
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
