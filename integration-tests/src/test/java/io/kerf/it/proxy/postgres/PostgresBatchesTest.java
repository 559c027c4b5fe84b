package io.kerf.it.proxy.postgres;

import static io.kerf.it.proxy.postgres.Talks.assertSame;
import static io.kerf.it.proxy.postgres.Talks.heard;
import static io.kerf.it.proxy.postgres.Talks.pipeline;
import static io.kerf.it.proxy.postgres.Talks.query;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Twin;
import java.io.IOException;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** That the proxy runs a pipeline as a batch, and a write on several shards, shows to no client. */
class PostgresBatchesTest {
    private static final String RAISE = "UPDATE note SET n = n + 1 WHERE id = $1";

    @Test
    void aPipelineThatWaitsHoldsNoLaterRow() throws Exception {
        Pair pair = Pair.shared();
        try (RawClient holder = RawClient.loggedIn(pair.admin());
                RawClient c = RawClient.loggedIn(pair.kerf())) {
            holder.query("INSERT INTO note (id) SELECT generate_series(1, 8)").until('Z');
            holder.query("BEGIN; UPDATE note SET n = 1 WHERE id = 3").until('Z');
            pipeline(c, RAISE).send('S').flush();
            awaitLongWait();
            assertThat(holder.query("UPDATE note SET n = 1 WHERE id > 3; COMMIT")
                            .until('Z'))
                    .containsExactly("C UPDATE 5", "C COMMIT", "Z I");
            assertThat(c.until('Z')).filteredOn("C UPDATE 1"::equals).hasSize(8);
            assertThat(c.query("SELECT sum(n) FROM note; DELETE FROM note").until('Z'))
                    .contains("D x3238");
        }
    }

    private static void awaitLongWait() throws SQLException, IOException {
        Twin.execute(Pair.shared().twin().oracle(), """
                DO $$ BEGIN FOR i IN 1..3000 LOOP
                  EXIT WHEN EXISTS (SELECT FROM pg_locks WHERE waitstart < clock_timestamp() - interval '50 ms');
                  PERFORM pg_sleep(0.01);
                END LOOP; END $$""");
    }

    @Test
    void aBatchLeavesTheClientsSettingsToDeferredTriggers() throws Exception {
        assertSame((c, heard) -> {
            query(
                    c,
                    heard,
                    "CREATE FUNCTION patient() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
                            + " ASSERT current_setting('lock_timeout') IN ('0', '9s'); RETURN NULL; END $$",
                    "CREATE CONSTRAINT TRIGGER late AFTER INSERT ON note INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION patient()");
            heard.add(pipeline(c, "INSERT INTO note (id) VALUES ($1)").sync());
            query(c, heard, "BEGIN; SET LOCAL lock_timeout = '9s'");
            heard.add(pipeline(c, RAISE).sync());
            query(
                    c,
                    heard,
                    "SHOW lock_timeout",
                    "COMMIT",
                    "SHOW lock_timeout",
                    "DROP TRIGGER late ON note",
                    "DROP FUNCTION patient");
        });
    }

    @Test
    void everyShardsNoticesArrive() throws Exception {
        assertSame((c, heard) -> query(
                c,
                heard,
                "CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', NEW.id; RETURN NEW; END $$",
                "CREATE TRIGGER told BEFORE INSERT OR UPDATE ON note FOR EACH ROW EXECUTE FUNCTION tell()",
                "INSERT INTO note (id) VALUES (1), (2), (3), (4), (5)",
                "UPDATE note SET n = 2",
                "DROP TRIGGER told ON note",
                "DROP FUNCTION tell"));
    }
}
