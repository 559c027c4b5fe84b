package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a view, a policy, a default or a trigger leaves is its client's, on every shard and past another client's turn. */
public class IndirectCodeTest {
    private static final String POSTGRESQL_VIEWS = """
            CREATE VIEW tokyo AS SELECT set_config('TimeZone', 'Asia/Tokyo', false) AS n
            CREATE VIEW outer_tokyo AS SELECT n FROM tokyo
            CREATE VIEW brief AS SELECT set_config('app.brief', 'yes', true) AS n
            CREATE VIEW many AS SELECT max(set_config('app.last', i::text, false)) AS n FROM generate_series(1, 3000) i GROUP BY i ORDER BY i
            CREATE VIEW named AS SELECT set_config('app.' || 'named', 'by name', false) AS n
            CREATE VIEW takes AS SELECT pg_try_advisory_lock(7) AS n
            CREATE VIEW frees AS SELECT pg_advisory_unlock(7) AS n
            CREATE FUNCTION scratch() RETURNS int LANGUAGE plpgsql AS 'BEGIN CREATE TEMP TABLE made AS SELECT 5 AS n; RETURN 1; END'
            CREATE VIEW makes AS SELECT scratch() AS n
            SET TimeZone = 'UTC'
            b: SET TimeZone = 'UTC'
            SELECT n FROM outer_tokyo
            b: each current_setting('TimeZone')
            each current_setting('TimeZone')
            SET TimeZone = 'UTC'
            BEGIN
            SELECT n FROM tokyo
            SELECT n FROM brief
            each current_setting('TimeZone') || current_setting('app.brief')
            ROLLBACK
            each current_setting('TimeZone') || current_setting('app.brief')
            SELECT n FROM many
            b: each 1
            each current_setting('app.last')
            SELECT t.n FROM tokyo t JOIN account a ON a.id < 2
            b: each 1
            each current_setting('TimeZone')
            BEGIN
            CREATE VIEW fresh AS SELECT set_config('app.last', 'fresh', false) AS n
            b: each 1
            SELECT n FROM fresh
            COMMIT
            each current_setting('app.last')
            SET TimeZone = 'UTC'
            PREPARE later AS SELECT n FROM tokyo
            EXECUTE later
            DEALLOCATE later
            each current_setting('TimeZone')
            SET TimeZone = 'UTC'
            BEGIN
            DECLARE rest CURSOR FOR SELECT n FROM tokyo
            FETCH 1 FROM rest
            COMMIT
            each current_setting('TimeZone')
            BEGIN
            refused: DECLARE held CURSOR WITH HOLD FOR SELECT n FROM tokyo
            ROLLBACK
            b: BEGIN ISOLATION LEVEL REPEATABLE READ
            b: each 1
            CREATE VIEW newer AS SELECT set_config('app.last', 'newer', false) AS n
            b: each 1
            SELECT n FROM newer
            b: COMMIT
            each current_setting('app.last')
            SELECT n FROM takes
            b: SELECT pg_try_advisory_lock(7)
            b: SELECT n FROM takes
            SELECT n FROM frees
            b: SELECT n FROM takes
            b: SELECT pg_advisory_unlock(7)
            SELECT n FROM makes
            b: SELECT n FROM made
            SELECT n FROM made
            SELECT n FROM named
            each current_setting('app.named')
            reconnect
            SELECT n FROM made
            """;

    private static final String MARIADB_VIEWS = """
            CREATE FUNCTION noted(n INT) RETURNS INT BEGIN SET @noted = n, time_zone = '+09:00'; RETURN n; END
            CREATE VIEW notes AS SELECT noted(4) AS n
            CREATE VIEW outer_notes AS SELECT n, 1 / 0 AS warns FROM notes
            CREATE VIEW takes AS SELECT GET_LOCK(CONCAT('view ', 7), 0) AS n
            CREATE VIEW last_id AS SELECT LAST_INSERT_ID() AS n
            CREATE VIEW next_id AS SELECT LAST_INSERT_ID(12) AS n
            SELECT n FROM outer_notes
            b: each CONCAT_WS('/', @noted, @@time_zone)
            each CONCAT_WS('/', @noted, @@time_zone)
            SET @noted = 0
            SET @other = (SELECT n FROM notes)
            b: each 1
            each @noted + @other
            SET time_zone = '+01:00'
            PREPARE later FROM 'SELECT n FROM notes'
            EXECUTE later
            DEALLOCATE PREPARE later
            each @@time_zone
            CREATE TABLE counted (id INT AUTO_INCREMENT PRIMARY KEY, n INT)
            CREATE VIEW counts AS SELECT n FROM counted
            INSERT INTO counts VALUES (1), (2)
            b: INSERT INTO counts VALUES (3)
            each LAST_INSERT_ID()
            SET last_insert_id = 41
            b: SELECT n FROM last_id
            SELECT n FROM last_id
            SELECT n FROM next_id
            b: SELECT LAST_INSERT_ID()
            SELECT LAST_INSERT_ID()
            SELECT n FROM takes
            b: SELECT n FROM takes
            b: each 1
            SELECT RELEASE_LOCK('view 7')
            SELECT RELEASE_ALL_LOCKS()
            b: SELECT RELEASE_ALL_LOCKS()
            """;

    @Test
    void views() throws Exception {
        for (Backend backend : List.of(Backend.POSTGRESQL, Backend.MARIADB)) {
            String script = backend == Backend.MARIADB ? MARIADB_VIEWS : POSTGRESQL_VIEWS;
            TwoClients.assertSame(backend, 2, script);
            TwoClients.assertSame(backend, TwoClients.alone(backend, 2), script);
        }
    }

    /** Called by H2. */
    public static final class Counts implements org.h2.api.Trigger {
        @Override
        public void fire(Connection connection, Object[] before, Object[] after) throws SQLException {
            run(connection, "SET @counted = " + after[1], "SET TIME ZONE '+0" + after[0] + ":00'");
            if (after[1].equals(7)) {
                run(connection, "CREATE LOCAL TEMPORARY TABLE made (n INT) TRANSACTIONAL");
            } else if (after[1].equals(13)) {
                throw new SQLException("unlucky", "45000");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void viewsAndTriggersOfH2(boolean remote) throws Exception {
        try (H2Server server = new H2Server(remote)) {
            String trigger = "CREATE TRIGGER counts AFTER UPDATE ON account FOR EACH ROW CALL '%s'";
            TwoClients.assertSameAfter(
                    Backend.H2, List.of(trigger.formatted(Counts.class.getName())), server::serve, """
                    CREATE VIEW notes AS SELECT SET(@noted, 4) AS n
                    CREATE VIEW fails AS SELECT SET(@noted, 5) AS m, 1 / (X - 1) AS n FROM SYSTEM_RANGE(1, 1)
                    SET @noted = 1
                    SELECT n FROM notes
                    b: each @noted
                    each @noted
                    SELECT m, n FROM fails
                    b: each @noted
                    each @noted
                    UPDATE account SET balance = 5 WHERE id = 1
                    b: each CONCAT_WS('/', @counted, EXTRACT(TIMEZONE_HOUR FROM CURRENT_TIMESTAMP))
                    each CONCAT_WS('/', @counted, EXTRACT(TIMEZONE_HOUR FROM CURRENT_TIMESTAMP))
                    UPDATE account SET balance = 13 WHERE id = 2
                    b: each CONCAT_WS('/', @counted, EXTRACT(TIMEZONE_HOUR FROM CURRENT_TIMESTAMP))
                    each CONCAT_WS('/', @counted, EXTRACT(TIMEZONE_HOUR FROM CURRENT_TIMESTAMP))
                    UPDATE account SET balance = 7 WHERE id = 3
                    b: SELECT COUNT(*) FROM made
                    SELECT COUNT(*) FROM made
                    reconnect
                    SELECT COUNT(*) FROM made
                    """);
        }
    }

    @Test
    void deferredTriggersAndDefaults() throws Exception {
        TwoClients.assertSameAfter(
                Backend.POSTGRESQL,
                List.of(
                        "CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN"
                                + " PERFORM set_config('app.noted', (100 / NEW.balance)::text, false); RETURN NEW; END$$",
                        "CREATE CONSTRAINT TRIGGER notes AFTER UPDATE ON account INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION noted()",
                        "CREATE FUNCTION bump(n int) RETURNS int LANGUAGE sql AS 'UPDATE account SET balance = n WHERE id = 0 RETURNING 1'",
                        "ALTER TABLE account ADD zone text",
                        "ALTER TABLE account ALTER zone SET DEFAULT set_config('TimeZone', 'Asia/Tokyo', false)"),
                """
                SET app.noted = 0
                BEGIN
                UPDATE account SET balance = 5 WHERE id = 1
                each current_setting('app.noted')
                COMMIT
                b: each 1
                each current_setting('app.noted')
                BEGIN
                UPDATE account SET balance = 10 WHERE id = 2
                SET CONSTRAINTS ALL IMMEDIATE
                each current_setting('app.noted')
                ROLLBACK
                each current_setting('app.noted')
                UPDATE account SET balance = 25 WHERE id < 3
                b: each 1
                each current_setting('app.noted')
                BEGIN
                UPDATE account SET balance = 50 WHERE id = 1
                UPDATE account SET balance = 0 WHERE id = 2
                COMMIT
                each current_setting('app.noted') || balance
                BEGIN
                SELECT bump(2) FROM account WHERE id = 0
                COMMIT
                b: each 1
                each current_setting('app.noted')
                INSERT INTO account (id, balance) VALUES (100, 1)
                b: each 1
                each current_setting('TimeZone')
                """);
    }

    @Test
    void aTriggersLockIsKeptOnTheDefaultSourceAndRefusedElsewhere() throws Exception {
        for (Backend backend : List.of(Backend.POSTGRESQL, Backend.MARIADB)) {
            boolean maria = backend == Backend.MARIADB;
            TwoClients.assertSameAfter(
                    backend,
                    maria
                            ? List.of(
                                    "CREATE TRIGGER locks AFTER UPDATE ON account FOR EACH ROW DO GET_LOCK('trigger', 0)",
                                    "CREATE TRIGGER frees AFTER UPDATE ON rate FOR EACH ROW DO RELEASE_LOCK('trigger')")
                            : List.of(
                                    "CREATE FUNCTION locks() RETURNS trigger LANGUAGE plpgsql AS"
                                            + " 'BEGIN PERFORM pg_advisory_lock(8); RETURN NEW; END'",
                                    "CREATE TRIGGER locks AFTER UPDATE ON account FOR EACH ROW EXECUTE FUNCTION locks()",
                                    "CREATE FUNCTION frees() RETURNS trigger LANGUAGE plpgsql AS"
                                            + " 'BEGIN PERFORM pg_advisory_unlock(8); RETURN NEW; END'",
                                    "CREATE TRIGGER frees AFTER UPDATE ON rate FOR EACH ROW EXECUTE FUNCTION frees()"),
                    yaml -> yaml.replace("maxPoolSize: 1", "maxPoolSize: 2"),
                    """
                    UPDATE account SET balance = 1 WHERE id = 0
                    b: each balance
                    b: SELECT %s
                    SELECT %s
                    DELETE FROM account WHERE id = 4
                    INSERT INTO account VALUES (4, 4)
                    refused: UPDATE rate SET n = 1
                    refused: UPDATE account SET balance = 1 WHERE id = 1
                    """.formatted(
                                    maria ? "GET_LOCK('trigger', 0)" : "pg_try_advisory_lock(8)",
                                    maria ? "RELEASE_LOCK('trigger')" : "pg_advisory_unlock(8)"));
        }
    }

    @Test
    void aBriefLockOrARemadeTableIsRefusedWhereItWouldBeOneSourcesOwn() throws Exception {
        String script = """
                UPDATE account SET balance = 1 WHERE id = 0
                refused: UPDATE account SET balance = 1 WHERE id = 1
                refused: UPDATE account SET balance = 1 WHERE id < 3
                """;
        for (String body : List.of(
                "PERFORM pg_advisory_xact_lock(8)",
                "PERFORM pg_advisory_lock(8); PERFORM pg_advisory_unlock(8)",
                "DROP TABLE IF EXISTS pg_temp.made; CREATE TEMP TABLE made (n int)")) {
            TwoClients.assertSameAfter(
                    Backend.POSTGRESQL,
                    List.of(
                            "CREATE FUNCTION locks() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN " + body
                                    + "; RETURN NEW; END'",
                            "CREATE TRIGGER locks AFTER UPDATE ON account FOR EACH ROW EXECUTE FUNCTION locks()"),
                    script);
        }
        TwoClients.assertSameAfter(
                Backend.POSTGRESQL, List.of("ALTER TABLE account ADD CHECK (pg_try_advisory_xact_lock(id))"), script);
        TwoClients.assertSameAfter(
                Backend.MARIADB,
                List.of(
                        "CREATE TRIGGER locks AFTER UPDATE ON account FOR EACH ROW DO GET_LOCK('brief', 0), RELEASE_LOCK('brief')"),
                script);
    }

    @Test
    void aCommentOrAColumnsNameIsNoReasonToRefuse() throws Exception {
        String script = "UPDATE account SET balance = 1 WHERE id < 3";
        TwoClients.assertSameAfter(
                Backend.POSTGRESQL,
                List.of(
                        "CREATE FUNCTION locks() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN -- not pg_advisory_lock(8), it's kept\n"
                                + " PERFORM pg_advisory_xact_lock(8); RETURN NEW; END$$",
                        "CREATE TRIGGER locks AFTER UPDATE ON account FOR EACH ROW EXECUTE FUNCTION locks()"),
                yaml -> yaml + "props: {shard-locks: true}",
                script);
        TwoClients.assertSameAfter(
                Backend.MARIADB,
                List.of(
                        "CREATE TABLE audit (report INT)",
                        "CREATE PROCEDURE report() CREATE TEMPORARY TABLE made AS SELECT 1 AS n",
                        "CREATE TRIGGER audits AFTER UPDATE ON account FOR EACH ROW INSERT INTO audit SET report = 1"),
                script);
    }

    @Test
    void askingForVariablesFalsifiesNoCountAndNoWarning() throws Exception {
        TwoClients.assertSame(Backend.MARIADB, TwoClients.alone(Backend.MARIADB, 1), """
                CREATE FUNCTION noted(n INT) RETURNS INT BEGIN SET @noted = n; RETURN n; END
                CREATE VIEW notes AS SELECT noted(id) AS n FROM account
                SELECT n FROM notes WHERE n < 5
                SELECT FOUND_ROWS()
                SELECT SQL_CALC_FOUND_ROWS noted(id) FROM account ORDER BY id LIMIT 1
                SELECT FOUND_ROWS()
                SELECT n / 0 FROM notes WHERE n = 1
                SELECT @@warning_count
                SELECT noted(id) / 0 FROM account WHERE id = 1
                refused: SHOW WARNINGS
                refused: SELECT @@warning_count
                SELECT id / 0 FROM account WHERE id = 1
                SHOW WARNINGS
                """);
    }

    @Test
    void aPolicyOfAShardedTable() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        bank.runEverywhere(
                "ALTER TABLE account ENABLE ROW LEVEL SECURITY",
                "CREATE POLICY notes ON account USING (id <> 58 OR set_config('app.seen', id::text, false) <> '')");
        try (KerfDataSource kerf =
                        Kerf.builder().yaml(bank.yamlForNewUser("watched", 1)).build();
                Connection client = kerf.getConnection();
                Connection other = kerf.getConnection();
                PreparedStatement scan = client.prepareStatement("SELECT id FROM account ORDER BY id")) {
            scan.setFetchSize(2);
            assertThat(scan.executeQuery().next()).isTrue();
            run(other, "SELECT 1 FROM account WHERE id = 1");
            assertThat(value(client, "SELECT current_setting('app.seen')")).isEqualTo("58");
        }
    }
}
