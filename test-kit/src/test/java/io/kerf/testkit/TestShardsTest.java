package io.kerf.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

class TestShardsTest {
    @Test
    void eachAssertionFailsWhenItShould() throws SQLException {
        try (TestShards shards = TestShards.start(2, "");
                Statement behind = shards.source(0).createStatement()) {
            shards.assertAgrees("CREATE TABLE t (a INT)");
            shards.assertAgrees("INSERT INTO t VALUES (?), (NULL), (2)", 1);
            shards.assertRoutes("SELECT * FROM t", "ds_0");
            assertThat(shards.assertRefused("SELECT * FROM kerf_decision").getMessage())
                    .contains("hidden");

            behind.execute("DELETE FROM t WHERE a = 1; INSERT INTO t VALUES (1)");
            shards.assertAgrees("SELECT a FROM t");
            assertThatThrownBy(() -> shards.assertAgreesInOrder("SELECT a FROM t"))
                    .isInstanceOf(AssertionError.class);
            behind.execute("INSERT INTO t VALUES (2)");
            assertThatThrownBy(() -> shards.assertAgrees("SELECT a FROM t"))
                    .hasMessageContainingAll("wanted [A] [[1], [2], [null]]", "found  [A] [[1], [2], [2], [null]]");
            assertThatThrownBy(() -> shards.assertAgrees("DELETE FROM t")).hasMessageContaining("a count of 4");
            assertThatThrownBy(() -> shards.assertRoutes("SELECT * FROM t", "ds_1"))
                    .isInstanceOf(AssertionError.class);
            assertThatThrownBy(() -> shards.assertRefused("SELECT 1")).hasMessageContaining("was not refused");
        }
    }
}
