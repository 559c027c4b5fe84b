package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Queries across shards that use sequences, locks, variables and temporary tables, by themselves or in stored code. */
class SideEffectsTest {

    private static void assertSame(Twin twin, String... queries) {
        List.of(queries).forEach(twin::assertSame);
    }

    @Test
    void mariaDb() throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 6, "", new Pair.Log())) {
            twin.execute(
                    "CREATE SEQUENCE s",
                    "CREATE TABLE log (id INT AUTO_INCREMENT PRIMARY KEY, n INT)",
                    "CREATE FUNCTION drawn() RETURNS INT DETERMINISTIC NO SQL RETURN NEXT VALUE FOR s",
                    "CREATE FUNCTION added(x INT) RETURNS INT RETURN NEXTVAL(s) + (SELECT COUNT(*) FROM two WHERE id < x)",
                    "CREATE FUNCTION place() RETURNS INT BEGIN SET @r = IFNULL(@r, 0) + 1; RETURN @r; END",
                    "CREATE FUNCTION logged() RETURNS INT BEGIN INSERT INTO log (n) VALUES ((SELECT COUNT(*) FROM one));"
                            + " RETURN LAST_INSERT_ID(); END",
                    "CREATE FUNCTION earlier() RETURNS INT RETURN FOUND_ROWS() + (SELECT COUNT(*) FROM one)",
                    "CREATE PROCEDURE counts() SELECT COUNT(*) INTO @n FROM one",
                    "CREATE PROCEDURE page(OUT n INT) BEGIN SELECT SQL_CALC_FOUND_ROWS id FROM one ORDER BY id LIMIT 2;"
                            + " SET n = FOUND_ROWS(); END");
            assertSame(
                    twin,
                    "SELECT SETVAL(s, 100) FROM one WHERE ref = 2",
                    "SELECT drawn() FROM one",
                    "SELECT drawn() FROM one WHERE id = 1",
                    "SELECT drawn() FROM one WHERE id = 2",
                    "SELECT added(3) FROM one",
                    "SELECT place() FROM one",
                    "SELECT logged() FROM two",
                    "SELECT @r, LAST_INSERT_ID()",
                    "CALL counts()",
                    "CALL page(@all)",
                    "SELECT @n, @all",
                    "UPDATE one SET note = 'x' WHERE id < 3",
                    "SELECT ROW_COUNT(), a.id FROM one a JOIN two b ON b.id = a.ref",
                    "SELECT SQL_CALC_FOUND_ROWS id FROM one ORDER BY id LIMIT 1",
                    "SELECT FOUND_ROWS(), a.id FROM one a JOIN two b ON b.id = a.ref");
            assertThat(twin.assertRefused("SELECT place() FROM one WHERE id < @r"))
                    .contains("@r");
            twin.assertRefused("SELECT SQL_CALC_FOUND_ROWS id FROM one ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED");
            assertThat(twin.assertRefused("SELECT earlier()")).contains("FOUND_ROWS");

            // The names of locks are the server's, which the twins share.
            String name = "(CONCAT(DATABASE(), id)";
            assertLocksExclude(twin, "GET_LOCK" + name + ", 0)", "RELEASE_LOCK" + name + ")");
        }
    }

    @Test
    void postgres() throws SQLException {
        try (Twin twin = Pair.start(Backend.POSTGRESQL, 6, "", new Pair.Log())) {
            String function = "CREATE FUNCTION %s LANGUAGE sql AS $$ SELECT %s $$";
            twin.execute(
                    "CREATE SEQUENCE s",
                    "CREATE TABLE three (id serial PRIMARY KEY)",
                    function.formatted("drawn() RETURNS bigint", "pg_catalog.nextval('s')"),
                    function.formatted(
                            "added(x int) RETURNS bigint", "nextval('s'::regclass) + count(*) FROM two WHERE id < x"),
                    function.formatted("counted() RETURNS bigint", "nextval('three_id_seq')"),
                    function.formatted("named(x text) RETURNS bigint", "nextval(x)"),
                    function.formatted("enter(x int) RETURNS text", "set_config('app.tenant', x::text, false)"),
                    function.formatted("claim(x int) RETURNS boolean", "pg_try_advisory_lock(x)"));
            assertSame(
                    twin,
                    "SELECT setval('s', max(id)) FROM one",
                    "SELECT drawn() FROM one",
                    "SELECT pg_catalog.setval('s', (SELECT max(ref) * 9 FROM one))",
                    "SELECT drawn() FROM one WHERE id = 1",
                    "SELECT drawn() FROM one WHERE id = 2",
                    "SELECT added(3) FROM one",
                    "SELECT set_config('app.note', max(note), false) FROM one",
                    "SELECT enter(id) FROM one WHERE ref = 4",
                    "SELECT current_setting('app.note'), current_setting('app.tenant'), id FROM one");
            twin.execute(
                    "CREATE FUNCTION staged(x int) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN DROP TABLE IF EXISTS w;"
                            + " CREATE TEMP TABLE w ON COMMIT DROP AS SELECT * FROM one WHERE ref > x;"
                            + " RETURN (SELECT count(*) FROM w); END $$",
                    "CREATE EXTENSION pgcrypto",
                    "CREATE EXTENSION tsm_system_rows");
            assertSame(
                    twin,
                    "SELECT staged(id) FROM two",
                    "SELECT pgp_sym_decrypt(pgp_sym_encrypt(note, 'k'), 'k') FROM one");
            twin.assertSame("SELECT count(DISTINCT one.id) FROM one TABLESAMPLE system_rows (2)");
            twin.assertSame("SELECT count(*) FROM one AS a (n) TABLESAMPLE system_rows (?) JOIN two ON id = n", 3);
            twin.assertSame("SELECT * FROM one TABLESAMPLE system_rows (1000)");
            assertThat(Answer.of(twin.client(), "SELECT * FROM one TABLESAMPLE system_rows (NULL)"))
                    .isInstanceOf(Answer.Failure.class);
            twin.execute("CREATE EXTENSION tsm_system_time");
            twin.assertSame("SELECT * FROM one TABLESAMPLE system_time (600000)");
            twin.execute(function.formatted("total() RETURNS bigint", "count(*) FROM two"));
            twin.execute(
                    "CREATE FUNCTION share() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM two'",
                    "SELECT share() INTO made",
                    "CREATE TABLE listed (n) AS (SELECT id, share() FROM one) WITH DATA");
            twin.assertSame("SELECT * FROM made, listed");
            assertThat(twin.assertRefused("SELECT * INTO part FROM one TABLESAMPLE SYSTEM (share())"))
                    .contains("() in TABLESAMPLE");
            assertThat(twin.assertRefused("SELECT * FROM one TABLESAMPLE SYSTEM (added(3))"))
                    .contains("its code writes");
            for (String call : List.of("drawn()", "total()", "nextval('s')")) {
                String sample =
                        "SELECT * FROM one TABLESAMPLE BERNOULLI (100 + 0 * " + call + ") REPEATABLE (" + call + ")";
                assertSame(twin, sample, "SELECT nextval('s')");
                assertThat(twin.assertRefused("EXPLAIN ANALYZE " + sample)).contains("() in TABLESAMPLE");
            }
            String correlated = "SELECT a.id, (SELECT count(*) FROM two TABLESAMPLE SYSTEM (%s %% 2 * 100)) FROM one a";
            twin.assertSame(correlated.formatted("a.id"));
            twin.assertSame(correlated.formatted("(SELECT a.id)"));
            twin.assertSame(correlated.formatted("(share() + a.id)"));
            assertSame(twin, correlated.formatted("(a.id + 0 * drawn())"), "SELECT nextval('s')");
            assertSame(
                    twin,
                    "WITH s AS (SELECT set_config('app.last', max(note), false) FROM two) SELECT id FROM s, one",
                    "SELECT id FROM one WHERE ref = 3 AND set_config('app.found', 'yes', false) <> ''",
                    "SELECT current_setting('app.last'), current_setting('app.found'), id FROM one");
            twin.execute("BEGIN", "UPDATE one SET kind = 0");
            assertSame(
                    twin,
                    "SELECT set_config('app.note', note, true), drawn() FROM one WHERE ref = 2",
                    "SELECT current_setting('app.note'), id FROM one",
                    "SELECT count(pg_notify('notes', note)::text) FROM one");
            twin.execute("COMMIT");
            twin.assertSame("SELECT current_setting('app.note'), id, kind FROM one");
            assertThat(twin.assertRefused("SELECT counted() FROM one")).contains("three_id_seq");
            assertThat(twin.assertRefused("SELECT named('s') FROM one")).contains("NEXTVAL");
            twin.assertRefused("WITH s AS (SELECT enter(1)) SELECT id FROM s, one");
            twin.assertRefused(
                    "SELECT set_config('app.note', 'x', false) FROM one" + " WHERE note = current_setting('app.note')");

            for (String sql : List.of(
                    "SELECT set_config('app.turn', note, false), current_setting('app.turn') || id FROM one",
                    "SELECT set_config('app.turn', 'x', false) FROM one WHERE note <> current_setting('app.note')",
                    "SELECT id, current_setting('app.note') FROM set_config('app.turn', 'y', false), one",
                    "SELECT current_setting('app.turn')",
                    "SELECT id FROM set_config('work_mem', '9MB', false), one",
                    "SELECT id, share() FROM set_config('app.turn', 'z', false), one",
                    "SELECT id, current_setting('work_mem'), current_setting('app.turn') FROM one")) {
                twin.assertSame(sql);
            }
            twin.assertRefused(
                    "SELECT set_config('app.turn', note, false), current_setting('APP.turn') FROM one ORDER BY ref");

            String early = "SELECT id FROM set_config('%s', 'UTC', false), one";
            twin.assertRefused(early.formatted("TimeZone"));
            twin.execute(
                    "CREATE TABLE guarded (id int PRIMARY KEY)",
                    "CREATE POLICY own ON guarded USING (current_setting('app.note') = '')");
            twin.assertRefused(early.formatted("app.note") + " JOIN guarded USING (id)");
            assertLocksExclude(twin, "pg_try_advisory_lock(id)", "pg_advisory_unlock(id)");
            assertLocksExclude(twin, "claim(id)", "pg_advisory_unlock(id)");
        }
    }

    @Test
    void temporaryTablesOfMariaDb() throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 6, "", new Pair.Log())) {
            String procedure = "CREATE PROCEDURE %s BEGIN CREATE TEMPORARY TABLE %s; END";
            twin.execute(
                    procedure.formatted(
                            "report(x INT)",
                            "w AS SELECT * FROM one WHERE id = x; SELECT COUNT(*) FROM w JOIN two USING (kind);"
                                    + " DROP TEMPORARY TABLE w"),
                    procedure.formatted(
                            "fill()",
                            "IF NOT EXISTS v (k INT, n INT DEFAULT 4); INSERT INTO v (k) SELECT kind FROM one"),
                    procedure.formatted("hide()", "IF NOT EXISTS one (k INT); SELECT COUNT(*) FROM one"),
                    procedure.formatted("twin()", "u LIKE one"));
            assertSame(twin, "CALL report(0)", "CALL report(1)");
            twin.execute("CALL fill()", "CALL fill()");
            twin.assertSame("SELECT * FROM v JOIN one ON k = id");
            twin.assertRefused("CALL hide()");
            twin.assertRefused("CALL twin()");
        }
    }

    /** Whichever shards give their names, they are the same locks. */
    private static void assertLocksExclude(Twin twin, String take, String free) throws SQLException {
        try (Connection other = twin.connect();
                Connection otherOracle = twin.connectToOracle()) {
            twin.assertSame("SELECT id, " + take + " FROM one WHERE id = 1");
            twin.assertSame("SELECT id, " + take + " FROM one WHERE ref IN (3, 4)");
            for (String call : List.of(take, free)) {
                String sql = "SELECT id, " + call + " FROM two";
                Twin.assertAgrees(sql, Answer.of(other, sql), Answer.of(otherOracle, sql), false);
            }
            twin.assertSame("SELECT id, " + free + " FROM one");
        }
    }
}
