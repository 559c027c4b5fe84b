package io.kerf.it.proxy.postgres;

import static io.kerf.it.proxy.postgres.PostgresMessagesTest.assertSame;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What the proxy does in a server's place (batches, cursors, EXECUTE and LISTEN) shows to no client. */
class PostgresCornersTest {
    private static final String RAISE = "UPDATE note SET n = n + 1 WHERE id = $1";

    private static void query(RawClient c, List<List<String>> heard, String... statements) throws IOException {
        for (String sql : statements) {
            heard.add(List.of(sql));
            heard.add(c.query(sql).until('Z'));
        }
    }

    private static RawClient pipeline(RawClient c, String sql) {
        IntStream.rangeClosed(1, 8).forEach(id -> c.run(sql, String.valueOf(id)));
        return c;
    }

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

    @Test
    void cursorsAndExecute() throws Exception {
        assertSame((c, heard) -> {
            query(
                    c,
                    heard,
                    "INSERT INTO note (id) VALUES (1), (2), (3)",
                    "DECLARE c CURSOR WITH HOLD FOR WITH d AS (DELETE FROM note RETURNING id) SELECT * FROM d",
                    "DECLARE c CURSOR WITH HOLD FOR SELECT 1 INTO made",
                    "SELECT to_regclass('made') IS NULL, count(*) FROM note",
                    "DECLARE \"\" CURSOR WITH HOLD FOR SELECT 1",
                    "BEGIN; DECLARE c CURSOR FOR SELECT 1; SAVEPOINT s; CLOSE c; DECLARE c CURSOR FOR SELECT 2",
                    "ROLLBACK TO s; FETCH c",
                    "ROLLBACK",
                    "PREPARE f (float8) AS SELECT $1 = 0.1::float8 + 0.2; SET extra_float_digits = 0",
                    "EXECUTE f (0.1::float8 + 0.2)",
                    "EXECUTE f (generate_series(1, 2))",
                    "EXECUTE f ((VALUES (1)))",
                    "DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT id, 'into' FROM note ORDER BY id");
            heard.add(c.execute("c", 1).query("FETCH c").until('Z'));
            heard.add(c.execute("c", 0).execute("c", 0).sync());
            query(
                    c,
                    heard,
                    "FETCH FIRST c",
                    "DECLARE wide SCROLL CURSOR WITH HOLD FOR SELECT repeat(id::text, 70000) FROM note ORDER BY id");
            for (String way : List.of("NEXT", "RELATIVE 0", "ALL", "PRIOR")) {
                heard.add(List.of(
                        way + c.query("FETCH " + way + " wide").until('Z').hashCode()));
            }
        });
    }

    @Test
    void executeAssignsItsValuesAndDoesNotCastThem() throws Exception {
        assertSame((c, heard) -> {
            query(
                    c,
                    heard,
                    "PREPARE i (int) AS SELECT $1; PREPARE b (bool) AS SELECT $1",
                    "PREPARE ns (int[]) AS SELECT $1; PREPARE t (text) AS SELECT $1; PREPARE a (age) AS SELECT $1::int");
            for (String call : List.of(
                    "i (true)",
                    "i ('1'::text)",
                    "i (2.6)",
                    "i (('3'))",
                    "i ($$3$$)",
                    "b (1)",
                    "b (1 = 1)",
                    "ns (ARRAY['1'])",
                    "ns (ARRAY[1.5])",
                    "t (ARRAY[1])",
                    "a ('-1')",
                    "a (1 - 2)",
                    "a (2)",
                    "a (NULL)")) {
                query(c, heard, "EXECUTE " + call);
            }
        });
    }

    @Test
    void constraintsAreDeferredByName() throws Exception {
        assertSame((c, heard) -> query(
                c,
                heard,
                "BEGIN; ALTER TABLE note ADD FOREIGN KEY (n) REFERENCES colour DEFERRABLE,"
                        + " ADD CONSTRAINT \"One's\" UNIQUE (id, body) DEFERRABLE; SET CONSTRAINTS \"One's\" IMMEDIATE; COMMIT",
                "BEGIN; SET CONSTRAINTS note_n_fkey, public.\"One's\" DEFERRED",
                "INSERT INTO note (id) VALUES (1), (2), (3), (4)",
                "UPDATE note SET n = 1 WHERE id <> 3; SET CONSTRAINTS \"One's\" IMMEDIATE",
                "SET CONSTRAINTS note_n_fkey IMMEDIATE",
                "ROLLBACK; BEGIN; SET CONSTRAINTS note_n_check DEFERRED",
                "ROLLBACK; BEGIN; SET CONSTRAINTS nothing IMMEDIATE",
                "ROLLBACK",
                "ALTER TABLE note DROP CONSTRAINT note_n_fkey, DROP CONSTRAINT \"One's\""));
    }

    @Test
    void theQueryOfANewTableTakesParameters() throws Exception {
        assertSame((c, heard) -> {
            query(c, heard, "BEGIN; INSERT INTO note (id) VALUES (1), (2), (3)");
            for (String end : List.of("", " WITH DATA", " WITH NO DATA")) {
                heard.add(
                        c.run("CREATE TEMP TABLE kept AS SELECT id, $2 AS tag FROM note WHERE id > $1" + end, "1", "a")
                                .sync());
                query(c, heard, "SELECT id, tag FROM kept ORDER BY id", "DROP TABLE kept");
            }
            query(c, heard, "ROLLBACK");
        });
    }

    @Test
    void definitionsTakeTheirFlagAsAParameter() throws Exception {
        assertSame((c, heard) -> {
            for (String pretty : List.of("true", "false")) {
                heard.add(c.run(
                                "SELECT pg_get_constraintdef(oid, $1) FROM pg_constraint WHERE conname = 'note_n_check'",
                                pretty)
                        .run(
                                "SELECT pg_get_indexdef(indexrelid, 0, $1) FROM pg_index WHERE indrelid = 'note'::regclass",
                                pretty)
                        .sync());
            }
        });
    }

    @Test
    void aChannelThatASourceWillNotTakeTroublesNoOtherListener() throws Exception {
        Backend backend = Backend.POSTGRESQL;
        String url = backend.createDatabase("ds");
        try (Connection source = backend.connect(url)) {
            String name = source.getCatalog();
            Twin.execute(source, "CREATE DATABASE " + name + "_latin TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'");
            url = url.replace(name, name + "_latin");
        }
        String yaml = "databaseName: shop\ndataSources:\n  ds_0: {jdbcUrl: '%s', username: %s, password: %s}\n"
                .formatted(url, backend.user(), backend.password());
        try (RunningProxy proxy = RunningProxy.start(yaml + RunningProxy.USERS)) {
            Pair.Side kerf = new Pair.Side(proxy.url(), "app", RunningProxy.PASSWORD);
            try (RawClient listener = RawClient.loggedIn(kerf);
                    RawClient c = RawClient.loggedIn(kerf)) {
                listener.query("LISTEN news").until('Z');
                assertThat(c.query("LISTEN \"\"").until('Z')).containsExactly("E ERROR 42601", "Z I");
                assertThat(c.query("LISTEN U&\"\\0000\"").until('Z')).containsExactly("E ERROR 42601", "Z I");
                assertThat(c.query("LISTEN \"€\"").until('Z')).containsExactly("E ERROR 22P05", "Z I");
                c.query("NOTIFY news").until('Z');
                assertThat(listener.until('A')).containsExactly("A 000000006e6577730000");
            }
        }
    }
}
