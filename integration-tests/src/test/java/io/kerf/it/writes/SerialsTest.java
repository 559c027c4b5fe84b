package io.kerf.it.writes;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The sequences of PostgreSQL's serial and identity columns, on a sharded table and on a broadcast one. */
class SerialsTest {

    private static void play(Twin twin, String table, String... statements) throws SQLException {
        for (String statement : statements) {
            String sql = statement.replace("@", table);
            if (sql.matches("(?s)(SELECT|INSERT).*")) {
                twin.assertSameInOrder(sql);
            } else {
                twin.execute(sql);
            }
        }
    }

    private static final String INSERT = "INSERT INTO @ (k) VALUES (1), (2), (3), (4) RETURNING id";

    @ParameterizedTest
    @ValueSource(strings = {"b", "r"})
    void theFunctionsReachTheCounter(String table) throws SQLException {
        Twin twin = Desk.with(Backend.POSTGRESQL, "CREATE TABLE s (id BIGINT)");
        play(
                twin,
                table,
                "CREATE TABLE @ (id SERIAL PRIMARY KEY, k INT)",
                "SELECT last_value, is_called FROM @_id_seq",
                INSERT,
                "SELECT last_value, is_called FROM public.@_id_seq s",
                "SELECT currval('@_id_seq'), lastval()",
                "SELECT nextval('@_id_seq') FROM generate_series(1, 3)",
                "SELECT nextval('public.@_id_seq'::regclass) + 1 AS more, currval('@_id_seq')",
                "INSERT INTO @ VALUES (nextval('@_id_seq'), 1), (nextval('@_id_seq'), 2) RETURNING id",
                "INSERT INTO s VALUES (nextval('@_id_seq')), (currval('@_id_seq')) RETURNING id",
                "SELECT pg_catalog.setval('\"public\".\"@_id_seq\"', 500, false)",
                INSERT,
                "DELETE FROM @ WHERE id > 501",
                "SELECT setval(pg_get_serial_sequence('\"@\"', 'id'), coalesce(max(id), 1), max(id) IS NOT null) FROM @",
                INSERT,
                "SELECT setval('@_id_seq', (SELECT MAX(id) + 10 FROM @))",
                "SELECT setval('@_id_seq', 1) FROM @ WHERE id = -1",
                "SELECT nextval(pg_get_serial_sequence('@', 'id'))",
                "SELECT pg_get_serial_sequence('@', 'id')");
        twin.assertSame("SELECT setval(CAST(? AS regclass), ?)", table + "_id_seq", 900);
        twin.assertRefused("SELECT nextval('%s_id_seq') FROM %<s".formatted(table));
        twin.assertRefused("INSERT INTO %s (k) VALUES (currval('%<s_id_seq'))".formatted(table));
        twin.execute("INSERT INTO s VALUES (1)");
        twin.assertSame("SELECT lastval()");

        // One database would go on to fail on a duplicate.
        Twin.execute(twin.client(), "SELECT setval('" + table + "_id_seq', 1)");
        assertThat(Desk.number(twin.client(), INSERT.replace("@", table))).isEqualTo(506);
    }

    @ParameterizedTest
    @ValueSource(strings = {"b", "r"})
    void ddlReachesTheCounter(String table) throws SQLException {
        Twin twin = Desk.with(Backend.POSTGRESQL);
        play(
                twin,
                table,
                "CREATE TABLE @ (id SERIAL PRIMARY KEY, k INT)",
                INSERT,
                "ALTER SEQUENCE @_id_seq RESTART WITH 1000 INCREMENT BY 50",
                INSERT,
                "ALTER SEQUENCE @_id_seq OWNED BY @.id",
                "BEGIN",
                "TRUNCATE @ RESTART IDENTITY",
                INSERT,
                "ROLLBACK",
                INSERT,
                "DELETE FROM @",
                "ALTER SEQUENCE @_id_seq RESTART",
                INSERT,
                "ALTER TABLE @_id_seq RENAME TO renamed",
                "SELECT nextval('renamed')",
                "ALTER TABLE @ ADD restart INT",
                "SELECT nextval('renamed')",
                "ALTER SEQUENCE renamed MAXVALUE 280");
        assertThat(Answer.of(twin.client(), "SELECT nextval('renamed')")).isInstanceOf(Answer.Failure.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"b", "r"})
    void aSerialMayBePutTogetherAsADumpDoes(String table) throws SQLException {
        Twin twin = Desk.with(Backend.POSTGRESQL);
        String create = "CREATE TABLE public.@ (id integer NOT NULL, k integer)";
        play(
                twin,
                table,
                create,
                "CREATE SEQUENCE public.@_id_seq AS integer START WITH 1 INCREMENT BY 1 NO MINVALUE CACHE 1",
                "ALTER TABLE public.@_id_seq OWNER TO CURRENT_USER",
                "ALTER SEQUENCE public.@_id_seq OWNED BY public.@.id",
                "COMMENT ON SEQUENCE public.@_id_seq IS 'numbers'",
                "ALTER TABLE ONLY public.@ ALTER COLUMN id SET DEFAULT nextval('public.@_id_seq'::regclass)",
                "INSERT INTO public.@ VALUES (7, 1), (8, 2)",
                "SELECT pg_catalog.setval('public.@_id_seq', 9, true)",
                "ALTER TABLE ONLY public.@ ADD CONSTRAINT @_pkey PRIMARY KEY (id)",
                "GRANT USAGE ON SEQUENCE public.@_id_seq TO PUBLIC",
                INSERT,
                "ALTER TABLE IF EXISTS public.@ ALTER COLUMN id DROP DEFAULT",
                "DROP SEQUENCE IF EXISTS public.@_id_seq",
                "ALTER TABLE public.@ ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY"
                        + " (SEQUENCE NAME public.old_seq START WITH 20 INCREMENT BY 2)",
                INSERT,
                "SELECT setval('old_seq', 41)",
                INSERT,
                "ALTER TABLE @ ALTER COLUMN id RESTART WITH 100",
                INSERT,
                "DROP TABLE @",
                "CREATE SEQUENCE first START 30",
                "CREATE TABLE @ (id integer DEFAULT nextval('first') PRIMARY KEY, k integer)",
                INSERT,
                "ALTER SEQUENCE first OWNED BY @.id",
                INSERT,
                "SELECT nextval('first')",
                "SELECT last_value FROM first",
                "DROP TABLE @",
                create,
                "CREATE SEQUENCE first START 5 OWNED BY @.id",
                "ALTER TABLE @ ALTER id SET DEFAULT nextval('first')",
                INSERT,
                "ALTER TABLE @ DROP COLUMN id");
    }

    @Test
    void aColumnThatOwnsASequenceMayHaveAnotherDefault() throws SQLException {
        Twin twin = Desk.with(
                Backend.POSTGRESQL,
                "CREATE SEQUENCE invoices",
                "CREATE SEQUENCE hundreds START 500",
                "CREATE TABLE b (id SERIAL, no TEXT DEFAULT 'INV-' || nextval('invoices'), k INT)",
                "INSERT INTO b (k) VALUES (1), (2)",
                "ALTER SEQUENCE invoices OWNED BY b.no",
                "INSERT INTO b (k) VALUES (3), (4)",
                "ALTER TABLE b ALTER id SET DEFAULT nextval('hundreds')",
                "INSERT INTO b (k) VALUES (5), (6)");
        twin.assertRefused("ALTER TABLE b ALTER id SET DEFAULT nextval('b_id_seq') * 10");
        twin.execute("ALTER TABLE b ALTER id SET DEFAULT nextval('b_id_seq'::regclass)");
        Desk.assertSame(twin, "b");
        twin.execute("DROP TABLE b", "DROP SEQUENCE hundreds");
    }
}
