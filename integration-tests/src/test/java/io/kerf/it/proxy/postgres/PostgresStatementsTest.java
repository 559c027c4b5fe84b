package io.kerf.it.proxy.postgres;

import static io.kerf.it.proxy.postgres.Talks.assertSame;
import static io.kerf.it.proxy.postgres.Talks.assertSameForAnyUser;
import static io.kerf.it.proxy.postgres.Talks.heard;
import static io.kerf.it.proxy.postgres.Talks.query;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Statements that the proxy takes apart, or answers itself, do what they do on a server. */
class PostgresStatementsTest {
    @Test
    void aLiteralIsReadAnewThoughItsSourceKeepsStatementsPrepared() throws Exception {
        String times =
                "SELECT date '01/02/2024' + 0, timestamptz '2024-01-01' AT TIME ZONE 'UTC', interval '-1 2:00' FROM item WHERE id = $1";
        Talks.assertSame((c, heard) -> {
            // The transaction keeps to one connection.
            Talks.query(c, heard, "BEGIN");
            for (String setting : List.of(
                    "DateStyle = ISO", "DateStyle = DMY", "TimeZone = 'Asia/Tokyo'", "IntervalStyle = sql_standard")) {
                Talks.query(c, heard, "SET " + setting);
                for (int i = 0; i < 7; i++) {
                    heard.add(c.run(times, "1").sync());
                }
            }
            for (int i = 0; i < 7; i++) {
                heard.add(c.run("SELECT 'now' = now() FROM near WHERE id = $1", "1")
                        .sync());
                Talks.query(c, heard, "COMMIT AND CHAIN");
            }
        });
    }

    @Test
    void aLiteralFollowsTheZoneInARoutineAndOnAPinnedConnection() throws Exception {
        String epoch = "extract(epoch FROM timestamptz '2024-01-01')";
        Talks.assertSame((c, heard) -> {
            Talks.query(c, heard, "SELECT pg_advisory_lock(1)");
            for (String zone : List.of("UTC", "Asia/Tokyo")) {
                Talks.query(c, heard, "SET TIME ZONE '" + zone + "'");
                for (int i = 0; i < 7; i++) {
                    heard.add(c.run("SELECT " + epoch + " FROM near WHERE id = $1", "1")
                            .sync());
                }
            }
            Talks.query(
                    c,
                    heard,
                    "CREATE FUNCTION epoch() RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN " + epoch
                            + "; END $$");
        });
        for (String zone : List.of("UTC", "Asia/Tokyo", "America/Lima")) {
            Talks.assertSame((c, heard) -> Talks.query(c, heard, "SET TIME ZONE '" + zone + "'", "SELECT epoch()"));
        }
        Talks.assertSame((c, heard) -> Talks.query(c, heard, "DROP FUNCTION epoch"));
    }

    @Test
    void nowIsReadOnceWhenItsStatementIsParsed() throws Exception {
        Talks.assertSameForAnyUser((c, heard) -> {
            heard.add(c.parse(
                            "n",
                            "SELECT 'now' = now(), 'now', timestamp 'now' < localtimestamp FROM item WHERE id > $1")
                    .bind("", "n", false, "3")
                    .execute("", 0)
                    .sync());
            heard.add(c.bind("", "n", false, "3").execute("", 0).sync());
            for (int i = 0; i < 7; i++) {
                heard.add(c.run("SELECT $$now$$ = now() FROM near WHERE id = $1", "1")
                        .sync());
            }
            Talks.query(
                    c,
                    heard,
                    "PREPARE p AS SELECT 'now'::time = localtime, '10:00 tomorrow'::timestamp - 'Today', '[yesterday,now]'::daterange @> current_date",
                    "EXECUTE p",
                    "SELECT count(DISTINCT 'now'::timestamptz) FROM item",
                    "BEGIN; SELECT json_build_object('now', 1)",
                    "INSERT INTO sample (id, t) VALUES (901, 'now'), (902, 'now()')",
                    "SELECT t = now() FROM sample WHERE id > 900");
        });
    }

    @Test
    void nowIsReadOnceInAParameterInADomainAndBesideAText() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            query(c, heard, "CREATE DOMAIN moment AS timestamptz");
            for (String start : List.of("SELECT 1", "BEGIN")) {
                query(
                        c,
                        heard,
                        start,
                        "SELECT 'now'::moment = now(), moment 'now' = now(), ('{now}'::moment[])[1] = now() FROM item",
                        "SELECT concat('now'), 'now' = now(), timestamptz(6) 'now' = now(), text 'now' FROM item",
                        "SELECT count(DISTINCT 'now BC'::timestamp), count(DISTINCT '{[now,]}'::tstzmultirange::text) FROM item");
                heard.add(c.run("SELECT $1 = now(), $2::moment = now(), $3 FROM item", "now", " NOW ", "now")
                        .run("SELECT $1::timestamptz, $2::timestamptz", "today Asia/Tokyo", "tomorrow 10:00 pm EST")
                        .sync());
                for (int type : List.of(1184, 1043)) {
                    heard.add(c.parse("", "SELECT $1::timestamptz = now(), $2 FROM item", type, 1043)
                            .bind("", "", false, "now", "now")
                            .execute("", 0)
                            .sync());
                }
            }
            for (String id : List.of("901", "902", "903", "904")) {
                c.run("INSERT INTO sample (id, t) VALUES ($1, $2)", id, "now");
            }
            heard.add(c.sync());
            query(
                    c,
                    heard,
                    "SELECT t = now() FROM sample WHERE id > 900",
                    "PREPARE q (timestamptz) AS SELECT count(DISTINCT $1) FROM item; EXECUTE q ('now')",
                    "PREPARE z AS SELECT 'today Asia/Tokyo'::timestamptz, 'yesterday Japan'::timestamptz, 'not today' FROM item",
                    "EXECUTE z",
                    // The day was read when it was parsed, and one of these zones has another by now.
                    "PREPARE d AS SELECT 'today UTC'::timestamptz = 'today +00'::timestamptz FROM item",
                    "SET TIME ZONE 'Etc/GMT+12'; EXECUTE d",
                    "SET TIME ZONE 'Etc/GMT-14'; EXECUTE d",
                    "ROLLBACK",
                    "DROP DOMAIN moment");
        });
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf())) {
            assertThat(c.parse("", "SELECT $1::timestamptz, $1 FROM item", 25)
                            .bind("", "", false, "now")
                            .sync())
                    .endsWith("E ERROR 0A000", "Z I");
        }
    }

    @Test
    void nowIsReadOnceInACompositeAndThroughAText() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            query(c, heard, "CREATE TYPE stamp AS (s text, t timestamptz, ts timestamptz[])");
            String value = "(now and " + "then ".repeat(30) + ",now,\"{now,today}\")";
            String same =
                    "SELECT (x).s, (x).t = now(), (x).ts[1] = now(), (x).ts[2] = current_date FROM item, (SELECT %s x) v";
            for (String start : List.of("SELECT 1", "BEGIN")) {
                query(
                        c,
                        heard,
                        start,
                        same.formatted("'" + value + "'::stamp"),
                        same.formatted("stamp '(now,now,{now})'"),
                        same.formatted("('{NULL,\"(now,now,)\"}'::stamp[])[2]"),
                        same.formatted("ROW('now', 'now', NULL)::stamp"),
                        "SELECT 'now'::text::timestamptz = now(), lower('NOW')::timestamp = localtimestamp, 'now'::text FROM item",
                        "SELECT x, x::timestamptz = now() FROM item, (VALUES ('now'), ('2001-01-01')) v (x) ORDER BY 1",
                        "SELECT count(DISTINCT coalesce(nullif(name, name), 'now')::timestamptz) FROM item",
                        "SELECT 'now'::text::date, '(now,x)'::text FROM item",
                        "PREPARE late AS SELECT 'now'::text::timestamptz = now() FROM item",
                        "EXECUTE late; DEALLOCATE late");
                heard.add(c.run(same.formatted("$1::stamp"), value)
                        .run("SELECT $1::text::timestamptz = now(), $2::text FROM item", "now", "now")
                        .sync());
            }
            query(c, heard, "ROLLBACK; DROP TYPE stamp");
        });
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf())) {
            assertThat(c.run("SELECT lower($1)::timestamptz FROM item", "now").sync())
                    .endsWith("E ERROR 0A000", "Z I");
        }
    }

    private static final String FIND_OR_CREATE =
            "CREATE OR REPLACE FUNCTION pg_temp.testfunc(OUT response \"note\", OUT sequelize_caught_exception text)"
                    + " RETURNS RECORD AS $func_1a$ BEGIN INSERT INTO \"note\" (\"id\",\"body\",\"n\") VALUES %s"
                    + " RETURNING * INTO response; EXCEPTION WHEN unique_violation THEN GET STACKED DIAGNOSTICS"
                    + " sequelize_caught_exception = PG_EXCEPTION_DETAIL; END $func_1a$ LANGUAGE plpgsql; SELECT %s,"
                    + " testfunc.sequelize_caught_exception FROM pg_temp.testfunc(); DROP FUNCTION IF EXISTS pg_temp.testfunc();";

    @Test
    void sequelizeFindsOrCreates() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            String named = "(testfunc.response).\"id\", (testfunc.response).\"twice\"";
            for (String start : List.of("SELECT 1", "DELETE FROM note; BEGIN")) {
                query(
                        c,
                        heard,
                        start,
                        FIND_OR_CREATE.formatted("(1,'it''s; RETURNING *',DEFAULT)", named),
                        FIND_OR_CREATE.formatted("(1,'again',2)", named),
                        FIND_OR_CREATE.formatted("(2,NULL,3)", "(testfunc.response).*"),
                        FIND_OR_CREATE.formatted("(2,NULL,4) ON CONFLICT DO NOTHING", "(testfunc.response).*"),
                        "SELECT * FROM note ORDER BY id");
            }
        });
        assertSame((c, heard) -> query(
                c,
                heard,
                FIND_OR_CREATE.formatted("(1,'',0)", "(testfunc.response).*"),
                FIND_OR_CREATE.formatted("(1,'',1), (2,'',1)", "(testfunc.response).*"),
                "SELECT count(*) FROM note"));
    }

    @Test
    void findOrCreateHasOnlyTheRightsOfItsInsert() throws Exception {
        String all = "(testfunc.response).*";
        String plain = FIND_OR_CREATE.formatted("(1,'',1)", all);
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf())) {
            for (String sql : List.of(
                    plain.replace("\"note\"", "\"note_1\""),
                    plain.replace("\"note\"", "\"kerf_decision\""),
                    plain.replace("\"note\"", "\"pg_catalog\".\"pg_authid\""),
                    plain.replace("END $func", "DELETE FROM item; END $func"),
                    FIND_OR_CREATE.formatted("(1,pg_read_file('PG_VERSION'),1)", all),
                    FIND_OR_CREATE.formatted("(1,(SELECT min(rolname) FROM pg_authid),1)", all),
                    FIND_OR_CREATE.formatted("(1,'',1); DELETE FROM item", all),
                    FIND_OR_CREATE.formatted("(1,'',1) RETURNING * --", all))) {
                assertThat(c.query(sql).until('Z')).as(sql).endsWith("E ERROR 42501", "Z I");
            }
            assertThat(c.query(FIND_OR_CREATE.formatted("(1,'',1)", "(testfunc.response).\"xmin\""))
                            .until('Z'))
                    .endsWith("E ERROR 42703", "Z I");
            assertThat(c.query("SELECT FROM note").until('Z')).contains("C SELECT 0");
        }
    }

    @Test
    void findOrCreateCatchesADuplicateOfAnotherShard() throws Exception {
        assertSame((c, heard) -> query(
                c,
                heard,
                "ALTER TABLE note ADD turn serial UNIQUE",
                "BEGIN; INSERT INTO note (id, turn) VALUES (1, 500)",
                FIND_OR_CREATE.replace("\"n\")", "\"turn\")").formatted("(2,'',500)", "(testfunc.response).*"),
                "COMMIT; SELECT id FROM note",
                "ALTER TABLE note DROP turn"));
    }

    @Test
    void aDuplicateAcrossShardsHasItsDetail() throws Exception {
        List<String> errors = new ArrayList<>();
        for (Pair.Side side : List.of(Pair.shared().direct(), Pair.shared().kerf())) {
            try (Connection connection = side.connect("");
                    Statement statement = connection.createStatement()) {
                statement.execute("ALTER TABLE note ADD turn serial UNIQUE");
                try {
                    statement.execute("INSERT INTO note (id, turn) VALUES (1, 5)");
                    ServerErrorMessage error = catchThrowableOfType(
                                    PSQLException.class,
                                    () -> statement.execute("INSERT INTO note (id, turn) VALUES (2, 5)"))
                            .getServerErrorMessage();
                    errors.add(error.getMessage() + error.getDetail() + error.getConstraint());
                } finally {
                    statement.execute("DELETE FROM note; ALTER TABLE note DROP turn");
                }
            }
        }
        assertThat(errors.get(1)).isEqualTo(errors.get(0));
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
}
