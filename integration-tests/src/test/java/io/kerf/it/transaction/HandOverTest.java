package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.answer;
import static io.kerf.it.support.Queries.rows;
import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.texts;
import static io.kerf.it.support.Queries.value;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A read leaves nothing for the next client, even right after DDL from outside, and a short one costs no round trip for that. */
class HandOverTest {
    private static final String POINT = "SELECT balance FROM account WHERE id = 0";

    private interface Use {
        void on(Connection client) throws Exception;
    }

    private record Change(String make, String undo) {}

    @Test
    void codeThatPostgresHasJustGot() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        String read =
                "SELECT balance FROM account WHERE id = %s AND lower(id::varchar) = '0' AND id::varchar <> ''::varchar";
        String state = "SELECT concat(current_setting('work_mem'), pg_advisory_unlock(7)) FROM account WHERE id = 0";
        List<Change> changes = List.of(
                new Change(
                        "ALTER TABLE account ENABLE ROW LEVEL SECURITY",
                        "ALTER TABLE account DISABLE ROW LEVEL SECURITY"),
                new Change(
                        "ALTER TABLE account RENAME TO kept; ALTER VIEW leaving RENAME TO account",
                        "ALTER VIEW account RENAME TO leaving; ALTER TABLE kept RENAME TO account"),
                new Change(
                        "ALTER TABLE account RENAME TO kept; ALTER VIEW deferring RENAME TO account",
                        "ALTER VIEW account RENAME TO deferring; ALTER TABLE kept RENAME TO account"),
                new Change(
                        "CREATE OPERATOR <> (FUNCTION = differs, LEFTARG = varchar, RIGHTARG = varchar)",
                        "DROP OPERATOR <> (varchar, varchar)"),
                new Change(
                        "CREATE FUNCTION lower(varchar) RETURNS text LANGUAGE sql AS 'SELECT $1 WHERE leaves()'",
                        "DROP FUNCTION lower(varchar)"));
        List<Use> uses = List.of(
                client -> assertThat(value(client, read.formatted("0"))).isEqualTo("1000"),
                client -> assertThat(texts(client, read.formatted("?"), 0)).containsExactly("1000"),
                client -> run(client, POINT, POINT, POINT, read.formatted("0")),
                client -> run(client, "BEGIN", read.formatted("0"), "COMMIT"),
                client -> assertThat(Clients.state(
                                () -> value(client, read.formatted("0").replace("balance", "1 / id"))))
                        .isEqualTo("22012"));
        String yaml = bank.yamlForNewUser("policed", 1);
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                Connection direct = bank.direct(0)) {
            run(
                    direct,
                    "CREATE SEQUENCE runs",
                    """
                    CREATE FUNCTION leaves() RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
                    PERFORM nextval('runs'), pg_advisory_lock(7), set_config('work_mem', '9MB', false); RETURN true; END $$""",
                    "CREATE FUNCTION differs(varchar, varchar) RETURNS bool LANGUAGE sql AS 'SELECT leaves()'",
                    "CREATE POLICY leaving ON account USING (leaves())",
                    "CREATE VIEW leaving AS SELECT * FROM account WHERE leaves()",
                    "CREATE TABLE log (n int)",
                    "CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM leaves(); RETURN NULL; END'",
                    "CREATE CONSTRAINT TRIGGER late AFTER INSERT ON log INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION late()",
                    "CREATE FUNCTION logs() RETURNS bool LANGUAGE sql AS 'INSERT INTO log VALUES (nextval(''runs'')) RETURNING true'",
                    "CREATE VIEW deferring AS SELECT * FROM account WHERE logs()",
                    "GRANT ALL ON leaving, deferring, log, runs TO policed");
            String fresh = once(kerf, state);
            for (Change change : changes) {
                for (Use use : uses) {
                    once(kerf, POINT);
                    once(kerf, POINT);
                    run(direct, change.make());
                    long before = Long.parseLong(value(direct, "SELECT nextval('runs')"));
                    try (Connection client = kerf.getConnection()) {
                        use.on(client);
                    }
                    assertThat(Long.parseLong(value(direct, "SELECT nextval('runs')")))
                            .as("the code has run")
                            .isGreaterThan(before + 1);
                    run(direct, change.undo());
                    assertThat(once(kerf, state)).as(change.make()).isEqualTo(fresh);
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mariadb:%s", "mariadb:%s?useServerPrepStmts=true", "mysql:%s?useServerPrepStmts=true"})
    void aTableOfMariaDbThatHasJustBecomeAView(String url) throws Exception {
        Bank bank = Bank.fill(Backend.MARIADB, List.of(Backend.MARIADB.createDatabase("own")));
        String yaml = bank.through(old -> "jdbc:" + url.formatted(old.substring("jdbc:mariadb:".length())))
                .yaml(1, "")
                .replace("{0..2}", "{0}")
                .replace("id % 3", "id % 1");
        String state = "SELECT CONCAT_WS('/', @@div_precision_increment, IS_FREE_LOCK(DATABASE()))";
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                Connection direct = bank.direct(0)) {
            run(
                    direct,
                    "CREATE FUNCTION leaves() RETURNS INT BEGIN SET div_precision_increment = 9; RETURN GET_LOCK(DATABASE(), 0); END",
                    "CREATE TABLE kept AS SELECT * FROM rate",
                    "CREATE VIEW leaving AS SELECT * FROM kept WHERE leaves()");
            String swap = "RENAME TABLE rate TO swapped, leaving TO rate, swapped TO leaving";
            String fresh = once(kerf, state);
            for (String from : List.of(
                    "rate",
                    "rate AS r",
                    "`rate` `r`",
                    "account a JOIN rate ON a.id = rate.id",
                    "account a JOIN account b USING (id), rate",
                    "(account, (rate))",
                    "{oj rate LEFT JOIN account ON FALSE}",
                    "(SELECT n FROM rate LIMIT 9) AS d",
                    "(SELECT (SELECT n FROM rate) AS n) AS d",
                    "(SELECT 0 AS n FROM DUAL WHERE EXISTS (SELECT 1 FROM rate)) AS d",
                    "(SELECT n FROM rate GROUP BY n) AS d",
                    "(SELECT 0 AS n UNION SELECT n FROM rate) AS d")) {
                String read = "SELECT n FROM " + from + " WHERE n = %s LIMIT 1";
                for (Use use : List.<Use>of(
                        client -> assertThat(value(client, read.formatted("0"))).isEqualTo("0"),
                        client -> assertThat(texts(client, read.formatted("?"), 0))
                                .containsExactly("0"))) {
                    for (int round = 0; round < 3; round++) {
                        if (round == 2) {
                            run(direct, swap);
                        }
                        try (Connection client = kerf.getConnection()) {
                            client.setAutoCommit(from.length() % 2 == 0);
                            use.on(client);
                        }
                    }
                    assertThat(once(kerf, state)).as(from).isEqualTo(fresh);
                    run(direct, swap);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void plainReadsCostTheNextClientNoRoundTrip(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        String first = bank.urls().get(0);
        int clients = 200;
        try (Relay relay =
                        new Relay(URI.create(first.substring("jdbc:".length())).getPort());
                KerfDataSource kerf = bank.through(url -> url.equals(first) ? relay.divert(url) : url)
                        .kerf(1)) {
            for (String read : List.of(
                    POINT,
                    "SELECT COUNT(*), MAX(a.id) FROM account a JOIN rate r ON (r.id = 1) WHERE a.id IN (3, 6) ORDER BY 1, 2")) {
                once(kerf, read);
                once(kerf, read);
                int before = relay.requests();
                for (int client = 0; client < clients; client++) {
                    once(kerf, read);
                }
                // Recovery and the catalog have a few of their own.
                assertThat(relay.requests() - before).as(read).isBetween(clients, clients * 5 / 4);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void guardedReadsKeepTheirAnswersAndTheirClientsSettings(Backend backend) throws Exception {
        boolean mysql = backend == Backend.MARIADB;
        Bank bank = Bank.open(backend);
        List<String> reads = List.of(
                POINT + " -- why",
                "SELECT (SELECT n FROM rate), balance / 7 FROM account WHERE id = 0",
                "SELECT * FROM (SELECT (SELECT n FROM rate), id FROM account WHERE id = 0) AS d",
                "SELECT id FROM account WHERE id = 0 OFFSET 0 ROWS FETCH FIRST 1 ROW ONLY",
                "SELECT id FROM account WHERE id = 0 AND TRIM('x' FROM (SELECT 'a' FROM rate)) = 'a'",
                "SELECT " + (mysql ? "@@time_zone" : "current_setting('search_path')") + " FROM account WHERE id = 0");
        String set = mysql ? "SET time_zone = '+05:00'" : "SET search_path = public, \"it's ?; \\\"";
        try (KerfDataSource kerf = bank.kerf(1);
                Connection direct = bank.direct(0);
                Connection one = kerf.getConnection();
                Connection other = kerf.getConnection()) {
            for (Connection connection : List.of(direct, one, other)) {
                run(connection, set);
            }
            for (String read : reads) {
                for (Connection client : List.of(one, other, one, other, other, one, one)) {
                    assertThat(answer(client, read)).as(read).isEqualTo(answer(direct, read));
                }
            }
        }
    }

    @Test
    void aGuardedReadOfPostgresOutlivesANewColumn() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        String read = "SELECT * FROM account WHERE id = ?";
        try (KerfDataSource kerf = bank.kerf(1);
                Connection direct = bank.direct(0)) {
            for (int round = 0; round < 12; round++) {
                if (round == 10) {
                    run(direct, "ALTER TABLE account ADD note text");
                }
                try (Connection client = kerf.getConnection()) {
                    assertThat(rows(client, read, 0)).isEqualTo(rows(direct, read, 0));
                }
            }
        }
    }

    @Test
    void aReadOfMariaDbThatAssignsLeavesNoVariable() throws Exception {
        try (KerfDataSource kerf = Bank.open(Backend.MARIADB).kerf(1)) {
            for (String read : List.of(
                    "SELECT @a := balance FROM account WHERE id = 0",
                    "SHOW VARIABLES WHERE Variable_name = 'port' OR @a := 0")) {
                once(kerf, POINT);
                once(kerf, read);
                assertThat(once(kerf, "SELECT COUNT(*) FROM information_schema.user_variables"))
                        .as(read)
                        .isEqualTo("0");
            }
        }
    }

    @Test
    void aRoutineOfMariaDbSeesNoWarningOfTheLastClient() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        String body = "BEGIN DECLARE m TEXT; GET DIAGNOSTICS CONDITION 1 m = MESSAGE_TEXT; %s m; END";
        bank.runEverywhere(
                "CREATE PROCEDURE shows() " + body.formatted("SELECT"),
                "CREATE FUNCTION shown() RETURNS TEXT " + body.formatted("RETURN"));
        try (KerfDataSource kerf = bank.kerf(1)) {
            for (String question : List.of(
                    "CALL shows()",
                    "SELECT shown()",
                    "SELECT shown() FROM DUAL",
                    "SELECT shown() FROM account WHERE id = 0")) {
                once(kerf, POINT);
                once(kerf, "SELECT balance + 'secret' FROM account WHERE id = 0");
                try (Connection client = kerf.getConnection()) {
                    run(client, "SELECT 1");
                    assertThat(String.valueOf(value(client, question)))
                            .as(question)
                            .doesNotContain("secret");
                }
            }
        }
    }

    /** Kerf looks for the highest counted value and for duplicates, on connections that clients get too. */
    @Test
    void kerfsOwnReadsOfATableWithAPolicy() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        bank.runEverywhere(
                "CREATE TABLE counted (n serial PRIMARY KEY, id int)",
                "INSERT INTO counted SELECT 100 + id, id FROM account",
                "CREATE FUNCTION leaves() RETURNS bool LANGUAGE sql AS $$ SELECT set_config('work_mem', '9MB', false) <> '' $$",
                "CREATE POLICY leaving ON counted USING (leaves())",
                "ALTER TABLE counted ENABLE ROW LEVEL SECURITY");
        String yaml = bank.yamlForNewUser("counting", 1).replace("  tables:\n", """
                  tables:
                    counted:
                      actualDataNodes: ds_${0..2}.counted
                      databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: by_id}}
                """);
        bank.runEverywhere("GRANT CREATE ON SCHEMA public TO counting", "GRANT ALL ON counted_n_seq TO counting");
        try (HikariDataSource pool = new HikariDataSource();
                Connection direct = bank.direct(1)) {
            pool.setJdbcUrl(bank.urls().get(1));
            pool.setUsername("counting");
            pool.setPassword(Backend.POSTGRESQL.password());
            pool.setMaximumPoolSize(2);
            String fresh = value(direct, "SHOW work_mem");
            DataSource opaque = (DataSource) Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {DataSource.class},
                    (self, method, arguments) -> method.invoke(pool, arguments));
            try (KerfDataSource kerf =
                    Kerf.builder().yaml(yaml).dataSource("ds_1", opaque).build()) {
                for (String row : List.of("DEFAULT, 0", "101, 0")) {
                    try (Connection client = kerf.getConnection()) {
                        if (!row.startsWith("DEFAULT")) {
                            run(client, "BEGIN ISOLATION LEVEL REPEATABLE READ");
                        }
                        assertThat(Clients.state(() -> run(client, "INSERT INTO counted VALUES (" + row + ")")))
                                .isEqualTo(row.startsWith("DEFAULT") ? "" : "23505");
                    }
                    try (Connection one = pool.getConnection();
                            Connection other = pool.getConnection()) {
                        assertThat(List.of(value(one, "SHOW work_mem"), value(other, "SHOW work_mem")))
                                .as("the application's own, after " + row)
                                .containsOnly(fresh);
                    }
                    try (Connection one = kerf.getConnection();
                            Connection other = kerf.getConnection()) {
                        String state = "SELECT current_setting('work_mem') FROM account WHERE id = ";
                        assertThat(value(one, state + 2)).as(row).isEqualTo(fresh);
                        for (Connection client : List.of(one, other)) {
                            client.setAutoCommit(false);
                            assertThat(value(client, state + 1)).as(row).isEqualTo(fresh);
                        }
                    }
                }
            }
        }
    }

    private static String once(KerfDataSource kerf, String sql) throws SQLException {
        try (Connection client = kerf.getConnection()) {
            return value(client, sql);
        }
    }
}
