package io.kerf.it.writes;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class AssignedDefaultsTest {
    @ParameterizedTest
    @EnumSource
    void aKeyOrACopyGetsItsDefault(Backend backend) throws SQLException {
        String random = backend == Backend.POSTGRESQL ? "random()" : "RAND()";
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE b (id " + Desk.counter(backend, "BIGINT") + " PRIMARY KEY, k INT DEFAULT 7)",
                "CREATE TABLE r (id INT PRIMARY KEY, v DOUBLE PRECISION DEFAULT (" + random + "))",
                "INSERT INTO b (k) VALUES (1), (2), (3)",
                "INSERT INTO r VALUES (1, 2), (2, 2)");
        twin.assertSame("UPDATE b SET k = DEFAULT WHERE id < ?", 3);
        if (backend == Backend.H2) {
            twin.assertRefused("UPDATE b SET id = DEFAULT WHERE id = 2");
        } else {
            twin.assertSame("UPDATE b SET id = DEFAULT WHERE id = 2");
        }
        Desk.assertSame(twin, "b");
        twin.assertSame("UPDATE r SET v = DEFAULT");
        twin.assertSame("SELECT COUNT(DISTINCT v) AS n FROM r WHERE v < 1");
        Desk.assertCopiesAlike(twin);
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRESQL"})
    void aParameterForACountedColumnIsDescribed(Backend backend) throws SQLException {
        Twin twin =
                Desk.with(backend, "CREATE TABLE b (id " + Desk.counter(backend, "BIGINT") + " PRIMARY KEY, k INT)");
        try (PreparedStatement insert = twin.client().prepareStatement("INSERT INTO b VALUES (?, ?)")) {
            insert.setLong(1, 5);
            insert.setInt(2, 1);
            assertThat(insert.getParameterMetaData().getParameterType(1)).isEqualTo(Types.BIGINT);
            insert.executeUpdate();
        }
        assertThat(Desk.number(twin.client(), "SELECT id FROM b")).isEqualTo(5);
    }
}
