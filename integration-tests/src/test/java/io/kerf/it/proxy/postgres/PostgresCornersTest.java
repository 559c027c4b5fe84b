package io.kerf.it.proxy.postgres;

import static io.kerf.it.proxy.postgres.PostgresMessagesTest.assertSame;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.postgresql.PGResultSetMetaData;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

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
    void aWriteFindsTheRowOfACursor() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            query(
                    c,
                    heard,
                    "BEGIN; INSERT INTO note (id, body) SELECT g, 'b' || g FROM generate_series(1, 9) g",
                    "DECLARE c CURSOR FOR SELECT body FROM note x ORDER BY id FOR UPDATE",
                    "FETCH 2 c",
                    "UPDATE note SET n = 2 WHERE CURRENT OF c",
                    "update public.note a set n = n + v.id from (values (4)) v (id) Where Current Of c returning a.*",
                    "MOVE c; DELETE FROM note WHERE CURRENT OF c; DELETE FROM note WHERE CURRENT OF c",
                    "FETCH RELATIVE 2 c; UPDATE note SET id = 22 WHERE CURRENT OF c; FETCH c");
            String raise = "UPDATE note SET n = n + $1 WHERE CURRENT OF c";
            heard.add(c.parse("p", raise + " RETURNING n").send('D', 'S', "p").sync());
            heard.add(pipeline(c, raise).sync());
            heard.add(c.run("DECLARE w CURSOR FOR SELECT weight FROM far WHERE id > $1 FOR SHARE", "1")
                    .sync());
            query(
                    c,
                    heard,
                    "FETCH w; DELETE FROM far WHERE CURRENT OF w RETURNING id",
                    "DECLARE s SCROLL CURSOR FOR SELECT name, * FROM colour",
                    "FETCH LAST s; FETCH PRIOR s; UPDATE colour SET name = 'pink' WHERE CURRENT OF s; FETCH s",
                    "SELECT * FROM note ORDER BY id; SELECT * FROM colour ORDER BY id");
        });
        assertSame((c, heard) -> {
            for (String steps : List.of("CLOSE c", "", "MOVE ALL c", "MOVE 9 c")) {
                query(c, heard, "BEGIN; DECLARE c CURSOR FOR SELECT * FROM item FOR UPDATE; " + steps);
                query(c, heard, "DELETE FROM item WHERE CURRENT OF c", "ROLLBACK");
            }
            query(
                    c,
                    heard,
                    "DECLARE h CURSOR WITH HOLD FOR SELECT * FROM near",
                    "MOVE h",
                    "DELETE FROM near WHERE CURRENT OF h",
                    "BEGIN; DECLARE c CURSOR FOR SELECT * FROM item; MOVE c",
                    "DELETE FROM note WHERE CURRENT OF c");
        });
    }

    @Test
    void aRowThatItsKeyDoesNotFindIsRefused() throws Exception {
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf())) {
            for (String cursor : List.of(
                    "SELECT label FROM near; MOVE c",
                    "SELECT * FROM near JOIN colour USING (id) FOR UPDATE; MOVE c",
                    "SELECT * FROM near FOR UPDATE; MOVE c; UPDATE near SET id = id + 10")) {
                c.query("BEGIN; DECLARE c CURSOR FOR " + cursor).until('Z');
                assertThat(c.query("DELETE FROM near WHERE CURRENT OF c").until('Z'))
                        .as(cursor)
                        .containsExactly("E ERROR 0A000", "Z E");
                c.query("ROLLBACK").until('Z');
            }
        }
    }

    @Test
    void sequelizeFindsOrCreates() throws Exception {
        String text =
                "CREATE OR REPLACE FUNCTION pg_temp.testfunc(OUT response \"note\", OUT sequelize_caught_exception text)"
                        + " RETURNS RECORD AS $func_1a$ BEGIN INSERT INTO \"note\" (\"id\",\"body\",\"n\") VALUES %s"
                        + " RETURNING * INTO response; EXCEPTION WHEN unique_violation THEN GET STACKED DIAGNOSTICS"
                        + " sequelize_caught_exception = PG_EXCEPTION_DETAIL; END $func_1a$ LANGUAGE plpgsql; SELECT %s,"
                        + " testfunc.sequelize_caught_exception FROM pg_temp.testfunc(); DROP FUNCTION IF EXISTS pg_temp.testfunc();";
        assertSameForAnyUser((c, heard) -> {
            String named = "(testfunc.response).\"id\", (testfunc.response).\"twice\"";
            for (String start : List.of("SELECT 1", "DELETE FROM note; BEGIN")) {
                query(
                        c,
                        heard,
                        start,
                        text.formatted("(1,'it''s; RETURNING *',DEFAULT)", named),
                        text.formatted("(1,'again',2)", named),
                        text.formatted("(2,NULL,3)", "(testfunc.response).*"),
                        text.formatted("(2,NULL,4) ON CONFLICT DO NOTHING", "(testfunc.response).*"),
                        "SELECT * FROM note ORDER BY id");
            }
        });
        assertSame((c, heard) -> query(
                c,
                heard,
                text.formatted("(1,'',0)", "(testfunc.response).*"),
                text.formatted("(1,'',1), (2,'',1)", "(testfunc.response).*"),
                "SELECT count(*) FROM note"));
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
    void cursorsStatementsChannelsAndTheEncodingAreListed() throws Exception {
        // The origin of a system view's column is not kept.
        String cursors = "SELECT concat_ws(' ', pg_cursors.name, statement, is_holdable, is_binary, is_scrollable,"
                + " creation_time <= clock_timestamp()) FROM pg_cursors ORDER BY name";
        assertSameForAnyUser((c, heard) -> {
            heard.add(c.parse("m", "SELECT name FROM item WHERE id = $1")
                    .bind("", "m", false, "1")
                    .sync());
            query(
                    c,
                    heard,
                    "PREPARE a (int, mood) AS SELECT $1, $2; PREPARE b AS SELECT 'it''s';",
                    "EXECUTE b; EXECUTE a (1, 'sad')",
                    "SELECT (name, statement, parameter_types, from_sql, generic_plans, custom_plans)::text"
                            + " FROM pg_catalog.pg_prepared_statements p ORDER BY name",
                    "BEGIN; DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT 1; DECLARE d BINARY NO SCROLL CURSOR FOR TABLE item",
                    "SELECT count(*) FROM PG_CURSORS",
                    "SELECT count(*) FROM ONLY pg_prepared_statements",
                    "SELECT count(p.name) FROM ONLY (pg_prepared_statements) p, pg_cursors *",
                    "WITH pg_cursors AS (SELECT name || '!' AS n FROM pg_cursors) SELECT min(pg_cursors.n),"
                            + " (SELECT count(*) FROM pg_catalog.pg_cursors) FROM pg_cursors",
                    cursors);
            heard.add(c.run(cursors).sync());
            query(
                    c,
                    heard,
                    "ROLLBACK; LISTEN z; LISTEN \"A'b\"",
                    cursors,
                    "SELECT pg_listening_channels()",
                    "SELECT * FROM pg_listening_channels() WITH ORDINALITY",
                    "SET client_encoding = LATIN1",
                    "SELECT current_setting('client_encoding'), pg_client_encoding(),"
                            + " (SELECT setting FROM pg_settings WHERE name = 'client_encoding')",
                    "RESET client_encoding");
        });
    }

    @Test
    void aFunctionsCursorIsListed() throws Exception {
        assertSame((c, heard) -> query(
                c,
                heard,
                "CREATE FUNCTION opened() RETURNS refcursor LANGUAGE plpgsql AS $$ DECLARE r refcursor := 'mine';"
                        + " BEGIN OPEN r FOR SELECT 1; RETURN r; END $$",
                "BEGIN; SELECT opened()",
                "SELECT name || statement FROM pg_cursors",
                "ROLLBACK",
                "DROP FUNCTION opened"));
    }

    private static void assertSameForAnyUser(PostgresMessagesTest.Talk talk) throws Exception {
        assertThat(PostgresMessagesTest.heard(Pair.shared().kerf(), talk))
                .doesNotContain("E ERROR")
                .isEqualTo(PostgresMessagesTest.heard(Pair.shared().direct(), talk));
    }

    @Test
    void namesOfObjectsKeepTheirTypes() throws Exception {
        String two = " FROM pg_class WHERE relname IN ('item', 'far')";
        assertSameForAnyUser((c, heard) -> {
            query(
                    c,
                    heard,
                    "SELECT to_regclass('item'), 'far'::regclass, to_regclass('no'), 'item'::regtype, to_regtype('far'),"
                            + " coalesce(to_regclass('no'), 'item'), ARRAY['far'::regclass, 'pg_class'::regclass],"
                            + " '{item,far,NULL}'::regclass[], pg_get_replica_identity_index('far')",
                    "SELECT 'far'::regclass, *, lower('ITEM')::regclass FROM near ORDER BY id",
                    "SELECT CASE WHEN relkind = 'r' THEN oid::regclass END, to_jsonb(oid::regclass)" + two
                            + " AND oid = ANY ('{item,far}'::regclass[]) ORDER BY relname",
                    "SELECT array_agg(oid::regclass ORDER BY relname)" + two,
                    "SELECT indrelid::regclass, count(*) FROM pg_index WHERE indrelid = 'far'::regclass GROUP BY indrelid::regclass",
                    "INSERT INTO note (id, body) VALUES (1, 'item'::regclass) RETURNING body, 'far'::regclass",
                    "UPDATE note SET body = to_regclass('far') WHERE id = 1 RETURNING body",
                    "PREPARE r (regclass) AS SELECT $1; EXECUTE r ('far')");
            heard.add(c.parse("", "SELECT $1::regclass, to_regclass($2), pg_relation_size($3) > 0")
                    .send('D', 'S', "")
                    .bind("", "", false, "item", "far", "far")
                    .execute("", 0)
                    .sync());
            heard.add(c.parse("", "SELECT $1::regtype, to_regtype($2), to_regtype($3), $4::regtype")
                    .send('D', 'S', "")
                    .bind("", "", false, "Item", "public.\"far\"[]", "absent", "double precision")
                    .execute("", 0)
                    .run("SELECT typname::text FROM pg_type WHERE oid = to_regtype($1)", "item")
                    .sync());
            query(
                    c,
                    heard,
                    "SELECT array_agg(i ORDER BY id) FROM item i",
                    "SELECT ARRAY['item'::regtype, 'int'::regtype], coalesce(to_regtype(lower('NO')), 'int'::regtype)");
            // Each shard has a row type of its own.
            heard.add(c.parse("rows", "SELECT i, ARRAY[i] FROM item i WHERE id = $1")
                    .send('D', 'S', "rows")
                    .sync());
            for (String id : List.of("1", "2", "4")) {
                heard.add(c.bind("", "rows", false, id).execute("", 0).sync());
            }
            for (String value : List.of("'item'::regclass", "to_regclass('far')", "'far'::regtype")) {
                List<String> binary = binary(c, "SELECT " + value + ", " + value + "::oid");
                String[] cells = binary.get(3).split(" ", -1);
                assertThat(cells[1]).isEqualTo(cells[2]);
                heard.add(binary.subList(0, 3));
            }
        });
    }

    @Test
    void aRegclassSortsAndIsStoredAsItsOid() throws Exception {
        String tables = " FROM pg_class WHERE relname IN ('item', 'note', 'colour', 'near')";
        String moods = " FROM pg_attribute WHERE attname = 'm' AND attrelid <> 'far'::regclass";
        assertSameForAnyUser((c, heard) -> {
            query(
                    c,
                    heard,
                    "SELECT oid::regclass" + tables + " ORDER BY oid",
                    "SELECT oid::regclass r" + tables + " ORDER BY r DESC",
                    "SELECT DISTINCT attrelid::regclass, attnum > 0" + moods + " ORDER BY 2, attrelid::regclass",
                    "SELECT attrelid::regclass, count(*)" + moods + " GROUP BY 1 ORDER BY 1",
                    "SELECT pg_relation_size(r) > 0, r::regclass FROM unnest('{item,far}'::regclass[]) r",
                    "CREATE TABLE registry (id int, o oid, r regclass, t text)",
                    "INSERT INTO registry VALUES (1, 'item'::regclass, 'colour'::regclass, 'item'::regclass),"
                            + " (2, to_regclass('near'), to_regclass('near'), to_regclass('near'))",
                    "INSERT INTO registry (o, id) VALUES ('far'::regclass, 3)",
                    "INSERT INTO registry (id, o, t) SELECT 4, oid::regclass, oid::regclass FROM pg_class WHERE relname = 'note'",
                    "UPDATE registry SET r = to_regclass('near'), o = to_regclass('far') WHERE id = 2",
                    "SELECT id, o::regclass, r, t, o = 'far'::regclass FROM registry ORDER BY id",
                    "DROP TABLE registry");
            heard.add(c.parse("", "SELECT $1::regclass[]")
                    .send('D', 'S', "")
                    .bind("", "", false, "{item,far}")
                    .execute("", 0)
                    .sync());
        });
    }

    @Test
    void aBinaryArrayOfRegclassHasOids() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            String cell = binary(c, "SELECT '{item,NULL,far}'::regclass[]").get(3);
            byte[] array = HexFormat.of().parseHex(cell.substring("D x".length()));
            heard.add(c.parse("", "SELECT $1::regclass[]")
                    .send('D', 'S', "")
                    .send('B', "", "", (short) 1, (short) 1, (short) 1, array.length, array, (short) 0)
                    .execute("", 0)
                    .sync());
        });
    }

    @Test
    void aRegclassNamesNoShardAndNoTableOfKerfs() throws Exception {
        String any =
                "SELECT count(*) FROM generate_series(16384, 'near'::regclass::oid::int) g WHERE %s ~ 'kerf|_[0-3]\\M'";
        String ofFar = "SELECT count(*) FROM far, generate_series(16384, 40000) g WHERE %s ~ 'kerf|_[0-3]\\M'";
        PostgresMessagesTest.Talk talk = (c, heard) -> query(
                c,
                heard,
                "SELECT 'item_2'::regclass",
                "SELECT pg_relation_size('kerf_decision')",
                any.formatted("g::regclass::text"),
                any.formatted("pg_get_indexdef(g)"),
                any.formatted("quote_literal(g::regclass)"),
                any.formatted("g::regtype::text"),
                any.formatted("g::text::regtype::text"),
                any.formatted("format_type(g, 5)"),
                any.formatted("g::regclass::text").replace(" WHERE", ", near WHERE"),
                any.formatted("pg_get_constraintdef(g) || format_type(g, NULL)").replace(" WHERE", ", near WHERE"),
                ofFar.formatted("g::regclass::text"),
                ofFar.formatted("g::regtype::text"),
                "SELECT 'item_2'::regtype",
                "SELECT to_regtype('kerf_decision'), to_regtype('item_0[]')",
                "SELECT o::regtype::text, format_type(o, NULL) FROM (SELECT reltype o FROM pg_class"
                        + " WHERE relname IN ('item', 'far', 'near')) t ORDER BY 1",
                "SELECT g::regtype, count(*) FROM generate_series(20, 25) g GROUP BY g::regtype ORDER BY 1",
                "SELECT unnest(ARRAY[23, 25])::regtype, format_type(generate_series(20, 21), NULL)",
                "SELECT * FROM (SELECT (id + 19)::regtype, id::regtype::text FROM item) t ORDER BY 1");
        assertThat(PostgresMessagesTest.heard(Pair.shared().kerf(), talk))
                .isEqualTo(PostgresMessagesTest.heard(Pair.shared().direct(), talk));
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf())) {
            assertThat(c.query(any.formatted("ROW(g::regtype)::text")).until('Z'))
                    .endsWith("E ERROR 42704", "Z I");
            for (String name : List.of("regclass(g)", "regtypeout(g)", "pg_describe_object(1259, g, 0)")) {
                assertThat(c.query(any.formatted(name + "::text")).until('Z')).containsExactly("E ERROR 42501", "Z I");
            }
            c.query("BEGIN; CREATE TABLE registry (r regclass)").until('Z');
            assertThat(c.query("INSERT INTO registry VALUES ('item'::regclass)").until('Z'))
                    .contains("E ERROR 0A000");
        }
    }

    @Test
    void aRegclassColumnOffTheDefaultSourceIsComparedAsText() throws Exception {
        try (Connection connection = Pair.shared().kerf().connect("");
                Statement statement = connection.createStatement()) {
            statement.execute("ALTER TABLE far ADD r regclass");
            try {
                statement.execute("INSERT INTO far (id, r) VALUES (77, to_regclass('far'))");
                for (String condition : List.of("r = 'far'::regclass", "r::text = to_regclass('far')::text")) {
                    try (ResultSet rows = statement.executeQuery("SELECT r FROM far WHERE " + condition)) {
                        assertThat(rows.next()).as(condition).isTrue();
                        assertThat(rows.getString(1)).isEqualTo("far");
                    }
                }
                List<Long> oids = new ArrayList<>();
                for (String sql : List.of(
                        "SELECT oid r FROM pg_class WHERE relname = 'far'",
                        "SELECT r::oid FROM far WHERE id = 77",
                        "SELECT CAST(x AS bigint) r FROM (SELECT r::int x FROM far) f WHERE x IS NOT NULL",
                        "SELECT r::oid FROM far WHERE r::oid = to_regclass('far')")) {
                    try (ResultSet rows = statement.executeQuery(sql)) {
                        assertThat(rows.next()).as(sql).isTrue();
                        oids.add(rows.getLong("r"));
                    }
                }
                assertThat(oids).containsOnly(oids.get(0));
                for (String sql : List.of(
                        "SELECT max(r) FROM far",
                        "SELECT id FROM far WHERE r = " + oids.get(0),
                        "SELECT x::oid FROM (SELECT r x FROM far) f",
                        "SELECT id FROM far WHERE r = to_regclass('far')",
                        "SELECT id FROM (SELECT * FROM far) f WHERE r = to_regclass('far')",
                        "DELETE FROM far WHERE r = to_regclass('far')",
                        "SELECT relname FROM far JOIN pg_class c ON c.oid = r")) {
                    assertThatThrownBy(() -> statement.execute(sql), sql).hasMessageContaining("Compare it as text");
                }
            } finally {
                statement.execute("DELETE FROM far WHERE id = 77; ALTER TABLE far DROP r");
            }
        }
    }

    @Test
    void namesAreKnownInAnyCaseOfLetters() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            query(c, heard, "SELECT 'item'::RegClass, Pg_TypeOf(1), RegType 'int4'", "SELECT regclass 'far'");
            heard.add(c.parse("p", "SELECT $1::RegClass").send('D', 'S', "p").sync());
            for (String table : List.of("item", "far")) {
                heard.add(c.bind("", "p", false, table)
                        .send('D', 'P', "")
                        .execute("", 0)
                        .sync());
            }
            query(
                    c,
                    heard,
                    "SET extra_float_digits = 2",
                    "SET application_name = 'mine'",
                    "SELECT Current_Setting('Extra_Float_Digits')",
                    "SELECT Current_Setting('Application_Name')");
        });
    }

    @Test
    void theCatalogIsTheOriginOfItsColumns() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            for (String sql : List.of(
                    "SELECT relname, relkind k, 1, tableoid FROM pg_class WHERE oid = 'item'::regclass",
                    "SELECT * FROM pg_tables, generate_series(1, 2) g, pg_catalog.pg_am WHERE false",
                    "SELECT t.table_name, n.id FROM information_schema.tables t, near n WHERE false",
                    "WITH w (a) AS (SELECT attname, attnum FROM pg_attribute) SELECT d.* FROM (TABLE w) d (b) LIMIT 0",
                    "SELECT * FROM pg_tables RIGHT JOIN pg_indexes USING (tablename) LIMIT 0",
                    "SELECT * FROM pg_tables NATURAL FULL JOIN pg_indexes LIMIT 0",
                    "SELECT relname FROM pg_class UNION SELECT typname FROM pg_type LIMIT 0")) {
                query(c, heard, sql);
                heard.add(c.parse("", sql).send('D', 'S', "").sync());
            }
        });
    }

    @Test
    void aGroupedViewIsTheOriginOfItsColumns() throws Exception {
        List<String> origins = new ArrayList<>();
        for (Pair.Side side : List.of(Pair.shared().direct(), Pair.shared().kerf())) {
            try (Connection connection = side.connect("");
                    Statement statement = connection.createStatement()) {
                statement.execute("CREATE VIEW tallied AS SELECT count(*) c, name FROM item GROUP BY name");
                try (ResultSet rows = statement.executeQuery("SELECT name n, c FROM tallied WHERE c > 0")) {
                    PGResultSetMetaData about = (PGResultSetMetaData) rows.getMetaData();
                    for (int i = 1; i <= 2; i++) {
                        origins.add(about.getBaseTableName(i) + "." + about.getBaseColumnName(i));
                    }
                } finally {
                    statement.execute("DROP VIEW tallied");
                }
            }
        }
        assertThat(origins).containsExactly("tallied.name", "tallied.c", "tallied.name", "tallied.c");
    }

    private static List<String> binary(RawClient c, String sql) throws IOException {
        return c.parse("", sql)
                .bind("", "", true)
                .send('D', 'P', "")
                .execute("", 0)
                .sync();
    }

    @Test
    void catalogFunctionsTakeParameters() throws Exception {
        assertSame((c, heard) -> {
            query(c, heard, "BEGIN; COMMENT ON TABLE far IS 'away'");
            for (String line : List.of(
                    "obj_description($1::regclass, $2), obj_description('far'::regclass, $3)|far|pg_class|pg_proc",
                    "has_table_privilege($1, $2), has_table_privilege($3, $1, $2)|far|update, Select|pg_read_all_data",
                    "has_table_privilege($1, $2, $3)|pg_read_all_data|item|select with grant option",
                    "has_table_privilege(oid, 'far', p) FROM pg_roles, unnest($1::text[]) p"
                            + " WHERE rolname = 'pg_read_all_data' ORDER BY p|{select,insert}",
                    "has_column_privilege($1, $2, $3), has_any_column_privilege($1, $3)|far|weight|update",
                    "has_sequence_privilege($1, $2), has_function_privilege($3, $4)|ticket_id_seq|usage|lower(text)|execute",
                    "pg_index_has_property('far_pkey'::regclass, $1), pg_relation_size('far', $2)|Index_scan|init",
                    "pg_relation_is_updatable('far', $1), row_security_active('item')|t",
                    "pg_get_expr(conbin, conrelid, $1), pg_get_expr(conbin, $2::regclass) FROM pg_constraint"
                            + " WHERE conname = 'note_n_check'|t|note",
                    "has_table_privilege('near', $1), has_table_privilege('far', $1) FROM item WHERE id = 1|select",
                    "has_table_privilege('far', $1)|select, nothing")) {
                List<String> parts = List.of(line.split("\\|", -1));
                heard.add(c.parse("", "SELECT " + parts.get(0))
                        .send('D', 'S', "")
                        .bind("", "", false, parts.subList(1, parts.size()).toArray())
                        .execute("", 0)
                        .sync());
            }
        });
    }

    @Test
    void binaryRecordsAreSortedAndFetched() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            heard.add(binary(c, "SELECT DISTINCT ROW(id % 2, name) FROM item ORDER BY 1 DESC"));
            heard.add(binary(
                    c, "SELECT ROW(id, name) r FROM item UNION SELECT ROW(id, name) FROM colour ORDER BY r LIMIT 4"));
            heard.add(binary(c, "SELECT ROW(1, 'a'), i.*, c.* FROM item i, colour c ORDER BY -i.id, c.id + 0 LIMIT 7"));
            query(c, heard, "BEGIN; DECLARE f CURSOR FOR SELECT (id, name) FROM item ORDER BY id");
            query(c, heard, "DECLARE g BINARY CURSOR FOR SELECT ROW(lower(name)) FROM item ORDER BY price, id");
            query(c, heard, "DECLARE d BINARY CURSOR FOR SELECT ROW(id, 'x'), id FROM item ORDER BY price, id");
            heard.add(binary(c, "DECLARE e SCROLL CURSOR FOR SELECT ROW(lower(name)), id FROM item ORDER BY id DESC"));
            for (String fetch : List.of("FETCH d", "FETCH 2 e", "FETCH f", "FETCH g")) {
                query(c, heard, fetch);
                heard.add(binary(c, fetch));
                heard.add(c.run(fetch).sync());
            }
            query(c, heard, "SET LOCAL extra_float_digits = 0");
            heard.add(binary(c, "SELECT sqrt(id), lower(name) FROM item ORDER BY id"));
            query(c, heard, "DECLARE h CURSOR FOR SELECT id / 3::float8 FROM item ORDER BY id", "FETCH h");
            heard.add(binary(c, "FETCH h"));
        });
    }

    @Test
    void aNotificationNamesItsSender() throws Exception {
        for (Pair.Side side : List.of(Pair.shared().direct(), Pair.shared().kerf())) {
            try (Connection listener = side.connect("");
                    Connection sender = side.connect("")) {
                Twin.execute(listener, "LISTEN signed");
                Twin.execute(sender, "NOTIFY signed, 'a'");
                Twin.execute(sender, "BEGIN; SAVEPOINT s; NOTIFY signed, 'undone'; ROLLBACK TO s");
                Twin.execute(sender, "SELECT pg_notify('signed', 'b'); NOTIFY signed, 'b'; COMMIT");
                Twin.execute(listener, "NOTIFY signed, 'c'");
                int own = listener.unwrap(PGConnection.class).getBackendPID();
                int other = sender.unwrap(PGConnection.class).getBackendPID();
                assertThat(listener.unwrap(PGConnection.class).getNotifications())
                        .extracting(heard -> heard.getParameter() + heard.getPID())
                        .containsExactly("a" + other, "b" + other, "c" + own);
            }
        }
    }

    @Test
    void anyTextOnTheChannelOfTheMarksTroublesNoListener() throws Exception {
        Pair pair = Pair.shared();
        try (Connection listener = pair.kerf().connect("");
                Connection sender = pair.kerf().connect("");
                Statement direct = pair.twin().oracle().createStatement()) {
            Twin.execute(listener, "LISTEN signed");
            Twin.execute(sender, "NOTIFY signed, 'a'");
            ResultSet marks = direct.executeQuery("SELECT substring(query FROM 'sender_\\w+') FROM pg_stat_activity"
                    + " WHERE query LIKE 'NOTIFY sender%' ORDER BY query_start DESC");
            assertThat(marks.next()).isTrue();
            Twin.execute(sender, "BEGIN");
            for (String text : List.of("", "no number", "99999999999 1")) {
                Twin.execute(sender, "NOTIFY " + marks.getString(1) + ", '" + text + "'");
            }
            Twin.execute(sender, "NOTIFY signed, 'b'; COMMIT");
            Twin.execute(listener, "NOTIFY signed, 'c'");
            assertThat(listener.unwrap(PGConnection.class).getNotifications())
                    .extracting(PGNotification::getParameter)
                    .containsExactly("a", "b", "c");
        }
    }

    @Test
    void aTriggersNotificationNamesItsSender() throws Exception {
        for (Pair.Side side : List.of(Pair.shared().direct(), Pair.shared().admin())) {
            try (Connection listener = side.connect("");
                    Connection one = side.connect("");
                    Connection other = side.connect("")) {
                Twin.execute(
                        listener,
                        "CREATE FUNCTION ring() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
                                + " PERFORM pg_notify('rung', NEW.id::text); RETURN NULL; END $$");
                Twin.execute(listener, "CREATE TRIGGER rings AFTER INSERT ON far FOR EACH ROW EXECUTE FUNCTION ring()");
                try {
                    Twin.execute(listener, "LISTEN rung");
                    List<String> sent = new ArrayList<>();
                    for (String sql : List.of(
                            "INSERT INTO far (id) VALUES (%d)",
                            "BEGIN; INSERT INTO note (id) VALUES (%d); INSERT INTO far (id) VALUES (%<d); COMMIT",
                            "SELECT pg_notify('rung', '%d') FROM item WHERE id = 2")) {
                        for (Connection sender : List.of(one, other, other, one)) {
                            Twin.execute(sender, sql.formatted(100 + sent.size()));
                            sent.add((100 + sent.size()) + " "
                                    + sender.unwrap(PGConnection.class).getBackendPID());
                        }
                    }
                    Twin.execute(listener, "NOTIFY unheard");
                    assertThat(listener.unwrap(PGConnection.class).getNotifications())
                            .extracting(heard -> heard.getParameter() + " " + heard.getPID())
                            .containsExactlyInAnyOrderElementsOf(sent);
                } finally {
                    Twin.execute(listener, "DROP TRIGGER rings ON far; DROP FUNCTION ring");
                    Twin.execute(listener, "DELETE FROM note; DELETE FROM far WHERE id >= 100");
                }
            }
        }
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
                assertThat(listener.until('A')).singleElement().asString().matches("A \\w{8}6e6577730000");
            }
        }
    }
}
