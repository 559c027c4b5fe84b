package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.transaction.Clients.state;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.Test;

/** On PostgreSQL a commit after a failure rolls back: quietly as there, unless one database would not have failed. */
class FailedCommitTest {

    @Test
    void aCommitIsQuietOnlyWherePgjdbcIs() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        Bank one = Bank.fill(Backend.POSTGRESQL, List.of(Backend.POSTGRESQL.createDatabase("plain")));
        try (KerfDataSource kerf = bank.kerf(2);
                Connection sharded = kerf.getConnection();
                Connection plain = one.direct(0)) {
            for (String sql : List.of(
                    "UPDATE account SET balance = 1 / (id - 4)",
                    "SELECT 1 / (id - 4) FROM account",
                    "INSERT INTO account VALUES (100, 0), (1, 0)",
                    "INSERT INTO account VALUES (NULL, 0)",
                    "INSERT INTO account VALUES ('x', 0)",
                    "SELECT nothing FROM account",
                    "SELECT * FROM nowhere",
                    "SELEC id FROM account",
                    "CREATE TABLE account (id INT)",
                    "ROLLBACK TO nothing")) {
                for (int ending = 0; ending < 3; ending++) {
                    assertThat(story(sharded, sql, ending))
                            .as(sql)
                            .isEqualTo(story(plain, sql, ending))
                            .containsExactly("25P02", "");
                }
            }
            String refused = "SELECT ctid FROM account";
            for (int ending = 0; ending < 3; ending++) {
                assertThat(story(sharded, refused, ending)).containsExactly("25P02", "40000");
            }
            bank.assertTotalHolds();

            run(sharded, "BEGIN", "UPDATE account SET balance = 7 WHERE id < 3", "SAVEPOINT s");
            assertThat(state(() -> run(sharded, refused))).isEqualTo("0A000");
            run(sharded, "ROLLBACK TO s", "COMMIT");
            assertThat(bank.balance(2)).isEqualTo(7);
        }
    }

    /** The SQLSTATEs of a query after the failure, and of the commit. */
    private static List<String> story(Connection connection, String failing, int ending) throws Exception {
        connection.setAutoCommit(false);
        run(connection, "UPDATE account SET balance = 0 WHERE id < 3");
        assertThat(state(() -> run(connection, failing))).as(failing).isNotEmpty();
        return List.of(state(() -> run(connection, "SELECT 1")), state(() -> {
            switch (ending) {
                case 0 -> connection.commit();
                case 1 -> connection.setAutoCommit(true);
                default -> run(connection, "COMMIT");
            }
        }));
    }
}
