package io.kerf.it.proxy.postgres;

import static io.kerf.it.proxy.postgres.Talks.assertSameForAnyUser;
import static io.kerf.it.proxy.postgres.Talks.binary;
import static io.kerf.it.proxy.postgres.Talks.heard;
import static io.kerf.it.proxy.postgres.Talks.query;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.proxy.postgres.Talks.Talk;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Values of regclass, regtype and the like have the names and OIDs of the logical database. */
class PostgresOidsTest {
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
                    "VALUES ('note'::regclass), ('item'::regclass) ORDER BY column1",
                    "SELECT unnest(ARRAY['far'::regclass]), (ARRAY['item'::regclass])[1]",
                    "SELECT lag(oid::regclass) OVER (ORDER BY relname)" + two + " ORDER BY relname",
                    "SELECT r::text, column2 || '' FROM (VALUES ('item'::regclass, 'far'::regclass)) v (r)",
                    "SELECT r::text, r::regclass FROM unnest('{item,far}'::regclass[]) r",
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
                    "SELECT oid::regclass, ROW(oid::regclass, 1), v.* FROM (VALUES (1)) v," + tables.substring(5)
                            + " ORDER BY 1",
                    "SELECT to_regclass(relname::text) r" + tables + " ORDER BY r",
                    "SELECT DISTINCT ON (attrelid::regclass) attrelid::regclass, attnum" + moods
                            + " ORDER BY attrelid::regclass, 2",
                    "SELECT max(oid)::regclass" + tables + " GROUP BY relnatts ORDER BY 1",
                    "SELECT oid::regclass" + tables + " UNION SELECT 'sample'::regclass ORDER BY 1 DESC LIMIT 4",
                    "SELECT CASE id WHEN 1 THEN 'near' WHEN 2 THEN 'note' ELSE 'colour' END::regclass, id FROM item ORDER BY 1, 2",
                    "SELECT pg_relation_size(r) > 0, r::regclass FROM unnest('{item,far}'::regclass[]) r",
                    "CREATE TABLE registry (id int, o oid, r regclass, t text)",
                    "INSERT INTO registry VALUES (1, 'item'::regclass, 'colour'::regclass, 'item'::regclass),"
                            + " (2, to_regclass('near'), to_regclass('near'), to_regclass('near'))",
                    "INSERT INTO registry (o, id) VALUES ('far'::regclass, 3)",
                    "INSERT INTO registry (id, o, t) SELECT 4, oid::regclass, oid::regclass FROM pg_class WHERE relname = 'note'",
                    "UPDATE registry SET r = to_regclass('near'), o = to_regclass('far') WHERE id = 2",
                    "SELECT id, o::regclass, r, t, o = 'far'::regclass FROM registry ORDER BY id",
                    "SELECT o::regclass FROM registry WHERE id <> 3 ORDER BY 1",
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
        Talk talk = (c, heard) -> query(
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
                any.formatted("ROW(g::regclass)::text"),
                any.formatted("to_jsonb(ROW(1, ROW(g::regclass)))::text"),
                "SELECT g::regproc, g::regprocedure::text FROM generate_series(1240, 1244) g",
                ofFar.formatted("g::regclass::text"),
                ofFar.formatted("g::regtype::text"),
                "SELECT 'item_2'::regtype",
                "SELECT to_regtype('kerf_decision'), to_regtype('item_0[]')",
                "SELECT o::regtype::text, format_type(o, NULL) FROM (SELECT reltype o FROM pg_class"
                        + " WHERE relname IN ('item', 'far', 'near')) t ORDER BY 1",
                "SELECT g::regtype, count(*) FROM generate_series(20, 25) g GROUP BY g::regtype ORDER BY 1",
                "SELECT unnest(ARRAY[23, 25])::regtype, format_type(generate_series(20, 21), NULL)",
                "SELECT * FROM (SELECT (id + 19)::regtype, id::regtype::text FROM item) t ORDER BY 1");
        assertThat(heard(Pair.shared().kerf(), talk))
                .isEqualTo(heard(Pair.shared().direct(), talk));
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf())) {
            assertThat(c.query(any.formatted("ROW(g::regtype)::text")).until('Z'))
                    .endsWith("E ERROR 42704", "Z I");
            for (String name : List.of("regclass(g)", "regtypeout(g)", "pg_describe_object(1259, g, 0)")) {
                assertThat(c.query(any.formatted(name + "::text")).until('Z')).containsExactly("E ERROR 42501", "Z I");
            }
            for (String sql :
                    List.of("* FROM (VALUES ('item'::regclass)) v", "r FROM unnest('{item}'::regclass[]) r")) {
                assertThat(c.query("SELECT " + sql).until('Z')).containsExactly("E ERROR 0A000", "Z I");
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
    void otherObjectsHaveLogicalOidsOffTheDefaultSource() throws Exception {
        String mood = "(SELECT oid FROM pg_type WHERE typname = 'mood')";
        for (Pair.Side side : List.of(Pair.shared().direct(), Pair.shared().admin())) {
            try (Connection connection = side.connect("");
                    Statement statement = connection.createStatement()) {
                statement.execute("CREATE FUNCTION named(int) RETURNS int RETURN 1");
                statement.execute("ALTER TABLE far ADD t regtype, ADD ts regtype[], ADD p regproc, ADD o oid");
                try {
                    statement.execute("UPDATE far SET t = 'mood', p = 'named'; UPDATE far SET o = t");
                    String type = text(statement, mood);
                    String logical =
                            "SELECT t, p, %s, %<s, %<s, 'named'::regproc::oid, 'far'::regclass::oid, 'item'::regtype::oid, 23"
                                    + " FROM (SELECT 'mood' t, 'named' p) s";
                    String numbers = "SELECT t, p, t::oid, o, 'mood'::regtype::oid, p::int, 'far'::regclass::oid,"
                            + " 'item'::regtype::oid, 'int'::regtype::oid FROM far WHERE t = ";
                    assertThat(text(statement, numbers + type)).isEqualTo(text(statement, logical.formatted(type)));
                    assertThat(text(statement, "SELECT pg_typeof(m)::oid FROM item WHERE id = 1"))
                            .isEqualTo(type);
                    String names = "SELECT o::regtype, o::regtype::text, format_type(o, NULL), t::oid::regtype, " + type
                            + "::regtype FROM far WHERE ";
                    for (String condition : List.of("o = 'mood'::regtype", "t IN " + mood)) {
                        assertThat(text(statement, names + condition)).isEqualTo("mood mood mood mood mood");
                    }
                    for (String sql : side.equals(Pair.shared().direct())
                            ? List.<String>of()
                            : List.of(
                                    "SELECT max(t) FROM far",
                                    "SELECT ts::oid[] FROM far",
                                    "SELECT x::oid FROM (SELECT coalesce(t, t) x FROM far) f",
                                    "SELECT x::oid FROM (SELECT pg_typeof(m) FROM far) f (x)",
                                    "SELECT name::regtype::oid FROM item",
                                    "UPDATE far SET t = o")) {
                        assertThatThrownBy(() -> statement.execute(sql), sql).hasMessageContaining("has its own OIDs");
                    }
                } finally {
                    statement.execute("ALTER TABLE far DROP t, DROP ts, DROP p, DROP o");
                    statement.execute("DROP FUNCTION named");
                }
            }
        }
    }

    @Test
    void namesOffTheDefaultSourceSortByTheirLogicalOids() throws Exception {
        Pair pair = Pair.shared();
        // The second source numbers them the other way round.
        for (Connection connection : List.of(pair.twin().oracle(), pair.twin().source(0))) {
            Twin.execute(connection, "CREATE TYPE older AS ENUM (); CREATE TYPE newer AS ENUM ()");
        }
        Twin.execute(pair.twin().source(1), "CREATE TYPE newer AS ENUM (); CREATE TYPE older AS ENUM ()");
        try {
            assertSameForAnyUser((c, heard) -> query(
                    c,
                    heard,
                    "BEGIN; ALTER TABLE far ADD t regtype, ADD r regclass",
                    "INSERT INTO far (id, t, r) VALUES (4, 'newer', 'far'), (5, 'older', 'colour'), (6, 'int', 'pg_class')",
                    "SELECT * FROM far ORDER BY t, id",
                    "SELECT t x, id FROM far ORDER BY x DESC, 2",
                    "SELECT DISTINCT t FROM far ORDER BY 1",
                    "SELECT t, count(*) FROM far GROUP BY t ORDER BY t",
                    "SELECT array_agg(id ORDER BY t, id), array_agg(id ORDER BY r, id) FROM far",
                    "SELECT id, rank() OVER (ORDER BY t) FROM far ORDER BY r, id",
                    "SELECT id FROM far WHERE t > 'older'::regtype"));
        } finally {
            for (Connection connection : List.of(
                    pair.twin().oracle(), pair.twin().source(0), pair.twin().source(1))) {
                Twin.execute(connection, "DROP TYPE older, newer");
            }
        }
    }

    @Test
    void aStoredNameIsTheLogicalOne() throws Exception {
        Pair pair = Pair.shared();
        String fill = "UPDATE far SET r = '%s', i = '%<s_pkey', t = '%<s[]', rs = '[0:2]={%<s,NULL,far}',"
                + " e = ROW('item_1', '%<s', '{%<s,int}')";
        Talk create = (c, heard) -> query(
                c,
                heard,
                "CREATE TYPE entry AS (s text, r regclass, ts regtype[])",
                "ALTER TABLE far ADD r regclass, ADD i regclass, ADD t regtype, ADD rs regclass[], ADD e entry",
                "CREATE TABLE item_0_old (o oid, r regclass)",
                "INSERT INTO item_0_old VALUES (NULL, 'item_0_old')",
                "CREATE VIEW registered AS SELECT o::regclass, r FROM item_0_old");
        assertSameForAnyUser(create);
        try (RawClient c = RawClient.loggedIn(pair.kerf())) {
            // As a trigger would store them.
            Twin.execute(pair.twin().oracle(), fill.formatted("item") + "; UPDATE item_0_old SET o = 'item'::regclass");
            Twin.execute(pair.twin().source(1), fill.formatted("item_1"));
            Twin.execute(pair.twin().source(0), "UPDATE item_0_old SET o = 'item_2'::regclass");
            assertSameForAnyUser((each, heard) -> query(
                    each,
                    heard,
                    "SELECT *, ARRAY[e] FROM far ORDER BY id",
                    "BEGIN; SELECT * FROM registered",
                    "COPY far TO STDOUT",
                    "DECLARE c CURSOR FOR SELECT r FROM far; FETCH 1 c; FETCH 1 c"));
            String oids =
                    "SELECT 'item'::regclass::oid, oid, 'item[]'::regtype::oid FROM pg_class WHERE relname = 'item_pkey'";
            assertThat(binary(c, "SELECT r, i, t FROM far").get(3))
                    .isEqualTo(binary(c, oids).get(3));
            assertThat(binary(c, "SELECT ROW(r) FROM far")).endsWith("E ERROR 0A000", "Z I");
            Twin.execute(pair.twin().source(0), "UPDATE item_0_old SET r = 'kerf_decision'");
            assertThat(c.query("SELECT r FROM registered").until('Z')).endsWith("E ERROR 0A000", "Z I");
        } finally {
            assertSameForAnyUser((c, heard) -> query(
                    c,
                    heard,
                    "DROP VIEW registered",
                    "DROP TABLE item_0_old",
                    "ALTER TABLE far DROP r, DROP i, DROP t, DROP rs, DROP e",
                    "DROP TYPE entry"));
        }
    }

    @Test
    void aStoredShardIsOnlyReturnedOrCastToText() throws Exception {
        Pair pair = Pair.shared();
        List<String> uses = List.of(
                "SELECT id FROM trail WHERE r = 'near'::regclass AND %s",
                "SELECT id FROM trail WHERE t <> 'int'::regtype AND %s",
                "SELECT r, count(*) FROM trail WHERE %s GROUP BY r",
                "SELECT DISTINCT * FROM trail WHERE %s",
                "SELECT ROW(r), format('%%s', t), r || '' FROM trail WHERE %s",
                "SELECT to_json(x) FROM trail x WHERE %s",
                "SELECT ROW(trail.*)::text FROM trail WHERE %s",
                "SELECT id FROM trail WHERE trail::text ~ 'near' AND %s",
                "SELECT rs::text FROM trail WHERE %s",
                "SELECT (e).r::text FROM trail WHERE %s",
                "SELECT x::text FROM (SELECT * FROM trail WHERE %s) x",
                "SELECT a.id FROM (SELECT id FROM near) n, trail a JOIN trail b USING (r, id) WHERE a.%s",
                "SELECT r FROM trail WHERE %s UNION SELECT NULL ORDER BY 1",
                "WITH gone AS (DELETE FROM trail WHERE %s AND note = 'x' RETURNING *) SELECT gone::text FROM gone",
                "UPDATE trail SET note = r WHERE %s RETURNING note");
        assertSameForAnyUser((c, heard) -> query(
                c,
                heard,
                "CREATE TYPE step AS (n int, r regclass); CREATE DOMAIN place AS regclass",
                "CREATE TABLE trail (id int, r place, t regtype, rs regclass[], e step, note text)",
                "INSERT INTO trail VALUES (1, 'near', 'near'::regtype, '{near}', '(1,near)', 'y')",
                "UPDATE trail SET rs[2] = 'colour', e.n = 2, t = 'colour'::regtype",
                "SELECT x::text, 'near'::place::text FROM (TABLE trail) x"));
        try (RawClient c = RawClient.loggedIn(pair.kerf())) {
            String row = "INSERT INTO trail VALUES (2, '%s', '%<s', '{%<s}', '(1,%<s)', 'x')";
            Twin.execute(pair.twin().oracle(), row.formatted("item"));
            Twin.execute(pair.twin().source(0), row.formatted("item_2"));
            assertSameForAnyUser((each, heard) -> {
                uses.forEach(sql -> each.query(sql.formatted("id = 1")));
                for (int i = 0; i < uses.size(); i++) {
                    heard.add(each.until('Z'));
                }
                query(
                        each,
                        heard,
                        "SELECT *, r::text, CAST(t AS varchar) FROM trail WHERE r IS NOT NULL ORDER BY id",
                        "SELECT r::text, count(*) FROM trail WHERE r::text = 'item' GROUP BY r::text",
                        "SELECT EXISTS (SELECT * FROM trail WHERE id = 2)");
            });
            String own;
            try (Statement statement = pair.twin().source(0).createStatement()) {
                own = text(statement, "SELECT 'kerf_decision'::regclass::oid");
            }
            List<String> refused = new ArrayList<>(List.of(
                    "UPDATE trail SET t = 'item'::regtype",
                    "UPDATE trail SET r = 'item_2'",
                    "UPDATE trail SET r = lower('ITEM_2')",
                    "INSERT INTO trail (rs) VALUES ('{near,item_0}')",
                    "INSERT INTO trail (r) SELECT " + own,
                    "SELECT " + own + "::place::text",
                    "SELECT ROW(1, " + own + ")::step::text"));
            uses.forEach(sql -> refused.add(sql.formatted("id = 2")));
            for (String sql : refused) {
                assertThat(c.query(sql).until('Z')).as(sql).endsWith("E ERROR 0A000", "Z I");
            }
            assertThat(c.run("INSERT INTO trail (r) VALUES ($1)", "item_2").sync())
                    .endsWith("E ERROR 0A000", "Z I");
            Twin.execute(pair.twin().source(0), "UPDATE trail SET r = " + own);
            assertThat(c.query("SELECT r::text FROM trail").until('Z')).endsWith("E ERROR 0A000", "Z I");
        } finally {
            assertSameForAnyUser((c, heard) -> query(c, heard, "DROP TABLE trail", "DROP TYPE step, place"));
        }
    }

    @Test
    void aRegclassIsWrittenToShardsAndCopies() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            query(
                    c,
                    heard,
                    "BEGIN; ALTER TABLE note ADD r regclass; ALTER TABLE colour ADD r regclass",
                    "INSERT INTO note (id, r) VALUES (1, 'colour'), (2, 'pg_class'), (3, NULL)",
                    "UPDATE colour SET r = 'colour'",
                    "UPDATE note SET id = 6, r = r WHERE id = 1",
                    "INSERT INTO note (id, r) SELECT id + 21, r FROM note WHERE id < 4");
            heard.add(c.run("INSERT INTO note (id, r) VALUES (7, $1), (8, $2)", "colour", "pg_type")
                    .run("UPDATE colour SET r = $1 WHERE id = 1", "pg_class")
                    .sync());
            query(
                    c,
                    heard,
                    "SELECT n.id, c.id FROM note n LEFT JOIN colour c USING (r) ORDER BY 1, 2",
                    "SELECT ROW(v)::text FROM note a (x, y, z, w, v) ORDER BY x");
        });
    }

    @Test
    void aRoutineNamesNoShard() throws Exception {
        Connection source = Pair.shared().twin().source(0);
        Twin.execute(source, "CREATE FUNCTION of_shard(item_0) RETURNS int RETURN 1");
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf());
                Statement statement = source.createStatement()) {
            String oid = text(statement, "SELECT 'of_shard'::regproc::oid");
            for (String sql : List.of(oid + "::regprocedure", "g::regprocedure::text FROM abs(" + oid + ") g")) {
                assertThat(c.query("SELECT " + sql).until('Z')).endsWith("E ERROR 42883", "Z I");
            }
            c.query("BEGIN; CREATE TABLE registry (p regprocedure); INSERT INTO registry VALUES ('abs(int)')")
                    .until('Z');
            assertThat(c.query("SELECT p FROM registry").until('Z')).endsWith("C SELECT 1", "Z T");
            assertThat(c.query("UPDATE registry SET p = " + oid + " RETURNING p")
                            .until('Z'))
                    .endsWith("E ERROR 0A000", "Z E");
        } finally {
            Twin.execute(source, "DROP FUNCTION of_shard");
        }
    }

    /** Of the first row. */
    private static String text(Statement statement, String sql) throws SQLException {
        try (ResultSet rows = statement.executeQuery(sql)) {
            assertThat(rows.next()).as(sql).isTrue();
            List<String> cells = new ArrayList<>();
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                cells.add(rows.getString(i));
            }
            return String.join(" ", cells);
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
}
