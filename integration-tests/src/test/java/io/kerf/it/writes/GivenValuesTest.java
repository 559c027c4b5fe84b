package io.kerf.it.writes;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

/** Values that a statement gives, and that no one shard or copy can judge. */
class GivenValuesTest {
    private static Twin counted(Backend backend) throws SQLException {
        return Desk.with(
                backend,
                "CREATE TABLE b (id " + Desk.counter(backend, "BIGINT") + " PRIMARY KEY, k INT)",
                "INSERT INTO b (k) VALUES (1), (2), (3)");
    }

    @Test
    void aRowThatMovesHasNoGeneratedKey() throws SQLException {
        try (Statement statement = counted(Backend.MARIADB).client().createStatement()) {
            assertThat(statement.executeUpdate("UPDATE b SET k = 2 WHERE id = 1", Statement.RETURN_GENERATED_KEYS))
                    .isEqualTo(1);
            assertThat(Desk.keys(statement)).isEmpty();
        }
    }

    @Test
    void noCopyComputesADefaultByItself() throws SQLException {
        Twin twin = Desk.with(
                Backend.MARIADB,
                "CREATE TABLE r (id INT PRIMARY KEY, token VARCHAR(40) DEFAULT (UUID()), v INT DEFAULT 7)",
                "INSERT INTO r VALUES (1, 'given', DEFAULT(v))");
        twin.assertRefused("INSERT INTO r VALUES (2, DEFAULT(token), 1)");
        twin.assertRefused("UPDATE r SET token = CONCAT('x', DEFAULT(token))");
        twin.assertSame("SELECT * FROM r");
        Desk.assertCopiesAlike(twin);
    }

    @Test
    void noCopyReadsItsOwnClockForAString() throws SQLException {
        Twin twin = Desk.with(
                Backend.POSTGRESQL,
                "CREATE TABLE r (id INT PRIMARY KEY, seen TIMESTAMP, word TEXT)",
                "INSERT INTO r VALUES (1, '2020-01-01', 'now')");
        twin.assertRefused("INSERT INTO r VALUES (2, 'now', 'x')");
        twin.assertRefused("INSERT INTO r SELECT 2, 'now', 'x'");
        twin.assertRefused("UPDATE r SET seen = 'now'");
        twin.assertRefused("UPDATE r SET word = CAST(? AS timestamptz)", "NOW");
        twin.assertSame("SELECT * FROM r");
        Desk.assertCopiesAlike(twin);
    }
}
