package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Shop;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Federation answers a run that the streaming merge gives up before its first row. */
class HandOverTest {
    @Test
    void aParameterOfAnotherTypeChangesOnlyItsOwnRun() throws SQLException {
        Twin twin = Shop.shared(Backend.MARIADB);
        for (Object value : List.of(5, "x", 7, "-1")) {
            twin.assertSameInOrder(
                    "SELECT order_id FROM t_order ORDER BY COALESCE(ref_no, ?), order_id LIMIT ?", value, 30);
        }
    }

    @Test
    void aFractionAsTheLimitIsLeftToTheDatabase() throws SQLException {
        Shop.shared(Backend.POSTGRESQL).assertSameInOrder("SELECT order_id FROM t_order ORDER BY 1 LIMIT ?", 2.7);
    }

    @Test
    void longTextsThatBeginAlikeAreSortedByTheDatabase() throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 8, "", new Pair.Log())) {
            twin.execute(
                    "ALTER TABLE one ADD story TEXT CHARACTER SET latin1",
                    "UPDATE one SET story = CONCAT(REPEAT('a', 1100), 9 - id)");
            // These share a plan. One database takes the texts for equal, and goes by the next key.
            for (int n = 0; n < 3; n++) {
                twin.assertSameInOrder(
                        "SELECT id FROM one WHERE id >= %d ORDER BY story, id LIMIT %d".formatted(n, n + 2));
            }
            twin.assertSameInOrder("SELECT id FROM one ORDER BY story, id FOR UPDATE");
            twin.assertSameInOrder("SELECT id FROM one ORDER BY story, id LOCK IN SHARE MODE");
            String locking = "SELECT id FROM one, (SELECT 1) d ORDER BY story FOR UPDATE SKIP LOCKED";
            assertThat(twin.assertRefused(locking)).contains("begin alike");
        }
    }
}
