package io.kerf.it.proxy.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** Real clients that are not written in Java. */
class PostgresProgramsTest {
    private static void assertSame(String script, String... command) throws Exception {
        Pair pair = Pair.shared();
        String input = Pair.resource(script);
        assertThat(pair.kerf().run(input, command)).isEqualTo(pair.direct().run(input, command));
    }

    @Test
    void psqlShowsWhatItShowsOfOneDatabase() throws Exception {
        assertSame("session.psql", "psql", "-X", "-A", "--echo-all");
    }

    @Test
    void psqlListsTheLogicalDatabase() throws Exception {
        assertThat(Pair.shared().kerf().run("\\l", "psql", "-XAt"))
                .startsWith("shop|")
                .doesNotContain("ds_");
    }

    @Test
    void asyncpgAndPsycopgSeeWhatTheySeeOfOneDatabase() throws Exception {
        assertSame("clients.py", "/usr/bin/python3", "-");
    }

    @Test
    void errorsPointIntoTheClientsOwnText() throws Exception {
        assertSame("positions.psql", "psql", "-X", "-A", "--echo-all");
    }

    @Test
    void whatKerfStopsFailsAsOnAServer() throws Exception {
        assertSame("errors.psql", "psql", "-X", "-A", "--echo-all");
    }

    @Test
    void aNullKeyViolatesItsConstraint() throws Exception {
        Pair pair = Pair.shared();
        String script = """
                INSERT INTO item (id, name) VALUES (71, 'a'), (NULL, 'a');
                INSERT INTO item (name) VALUES ('a');
                BEGIN; UPDATE item SET id = NULL WHERE id = 1; ROLLBACK;
                INSERT INTO item (id, name) SELECT NULL, name FROM item;
                COPY item (id, name) FROM STDIN CSV;
                ,a
                \\.
                """;
        String[] psql = {"psql", "-X", "-vVERBOSITY=verbose"};
        // No server has seen the row.
        assertThat(pair.kerf().run(script, psql))
                .contains("COLUMN NAME:  id")
                .isEqualTo(pair.direct().run(script, psql).replaceAll("(?m)^(DETAIL|LOCATION):.*\n", ""));
    }

    @Test
    void cursorsExecuteAndCopyWithWhere() throws Exception {
        assertSame("cursors.psql", "psql", "-X", "-A", "--echo-all");
    }

    @Test
    void recordsNotificationsLargeObjectsAndBatches() throws Exception {
        assertSame("sessions.py", "/usr/bin/python3", "-");
    }

    @Test
    void datesComeInEveryStyle() throws Exception {
        assertSame("styles.py", "/usr/bin/python3", "-");
    }

    @Test
    void aDateThatWouldBeMisreadStaysOnItsShard() throws Exception {
        assertThat(Pair.shared()
                        .kerf()
                        .run("""
                BEGIN;
                INSERT INTO sample (id, t) VALUES (901, '2024-02-01 10:00Z');
                SET TIME ZONE 'Asia/Kolkata'; SET DateStyle = 'SQL, DMY';
                UPDATE sample SET id = 902 WHERE id = 901;
                SELECT * FROM sample JOIN far ON far.id = sample.id - 900;
                SET TIME ZONE 'UTC'; SET DateStyle = 'German, MDY';
                UPDATE sample SET id = 902 WHERE id = 901;
                SELECT id, t FROM sample WHERE id > 900;
                """, "psql", "-XAtq", "-vON_ERROR_ROLLBACK=on")
                        .lines())
                .satisfiesExactly(
                        line -> assertThat(line).contains("'01/02/2024 15:30:00 IST'", "misreads"),
                        line -> assertThat(line).contains("'01/02/2024 15:30:00 IST'", "misreads"),
                        line -> assertThat(line).contains("'01.02.2024 10:00:00 UTC'", "misreads"),
                        line -> assertThat(line).isEqualTo("901|01.02.2024 10:00:00 UTC"));
    }

    @Test
    void pgbenchKeepsItsBalancesInEveryMode() throws Exception {
        Pair.Side kerf = Pair.shared().kerf();
        kerf.run("", "pgbench", "-i", "-q");
        kerf.run("", "pgbench", "-c2", "-t10", "-Msimple");
        kerf.run("", "pgbench", "-c2", "-t10", "-Mextended", "-n");
        kerf.run("", "pgbench", "-c2", "-t10", "-Mprepared", "-n");
        List<String> sums = kerf.run("""
                SELECT count(*) FROM pgbench_accounts;
                SELECT count(*) FROM pgbench_history;
                SELECT sum(abalance) FROM pgbench_accounts;
                SELECT sum(tbalance) FROM pgbench_tellers;
                SELECT sum(bbalance) FROM pgbench_branches;
                SELECT sum(delta) FROM pgbench_history;
                """, "psql", "-XAt").lines().toList();
        assertThat(sums).hasSize(6).startsWith("100000", "60");
        assertThat(sums.subList(2, 6)).containsOnly(sums.get(2));
    }
}
