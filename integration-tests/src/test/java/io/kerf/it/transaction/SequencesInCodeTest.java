package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.SequenceValuesTest.spelled;
import static io.kerf.it.transaction.TwoClients.assertSame;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.h2.api.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Triggers, views, defaults and routines that draw from sequences or ask for their last values. */
class SequencesInCodeTest {
    @ParameterizedTest
    @EnumSource
    void aViewOrDefaultGetsTheClientsValueOrIsRefused(Backend backend) throws Exception {
        assertSame(backend, 1, spelled(backend, """
                CREATE SEQUENCE s
                CREATE VIEW latest AS SELECT <last s> AS n
                CREATE TABLE child (parent BIGINT DEFAULT <last s>, n INT)
                CREATE TABLE pair (id BIGINT DEFAULT <next s>, twin BIGINT DEFAULT <last s>, n INT)
                CREATE TABLE chain (prior_id BIGINT DEFAULT <last s>, id BIGINT DEFAULT <next s>, n INT)
                reconnect
                SELECT <next s>
                SELECT n FROM latest
                INSERT INTO child (n) VALUES (1)
                b: SELECT <next s>
                b: SELECT n FROM latest
                refused: SELECT n FROM latest
                refused: INSERT INTO child (n) VALUES (2)
                SELECT parent FROM child WHERE n = 1
                UPDATE child SET n = 3
                DELETE FROM child
                INSERT INTO pair (n) VALUES (1)
                SELECT twin FROM pair
                SELECT n FROM latest
                b: SELECT <next s>
                refused: INSERT INTO chain (n) VALUES (1)
                """));
    }

    @Test
    void mariaDbsTriggersAndRoutines() throws Exception {
        assertSame(Backend.MARIADB, 1, """
                CREATE SEQUENCE s
                CREATE TABLE note (id BIGINT DEFAULT NEXTVAL(s), n BIGINT)
                CREATE TABLE child (n BIGINT)
                CREATE TABLE plain (n BIGINT)
                CREATE VIEW plainly AS SELECT n FROM plain
                CREATE TRIGGER asks BEFORE INSERT ON child FOR EACH ROW SET NEW.n = PREVIOUS VALUE FOR s
                CREATE TRIGGER draws AFTER UPDATE ON plain FOR EACH ROW INSERT INTO note (n) VALUES (0)
                CREATE FUNCTION latest() RETURNS BIGINT RETURN LASTVAL(s)
                CREATE FUNCTION noted() RETURNS BIGINT BEGIN INSERT INTO note (n) VALUES (1); RETURN LASTVAL(s); END
                CREATE FUNCTION maybe(b INT) RETURNS BIGINT BEGIN IF b THEN DO NEXTVAL(s); END IF; RETURN LASTVAL(s); END
                CREATE PROCEDURE tell() SELECT LASTVAL(s)
                INSERT INTO plain VALUES (1), (2)
                reconnect
                SELECT latest()
                BEGIN
                SELECT NEXTVAL(s)
                UPDATE account SET balance = 1 WHERE id = 1
                INSERT INTO child VALUES (0)
                COMMIT
                b: SELECT n FROM child
                b: SELECT latest()
                refused: INSERT INTO child VALUES (0)
                refused: SELECT latest()
                refused: SET @n = latest()
                refused: SELECT maybe(0)
                refused: CALL tell()
                refused: SELECT latest(), NEXTVAL(s)
                SELECT SETVAL(s, 100)
                SELECT noted()
                SELECT latest()
                b: SELECT NEXTVAL(s)
                UPDATE plainly SET n = n + 1
                b: SELECT LASTVAL(s)
                SELECT LASTVAL(s)
                refused: UPDATE plain SET n = LASTVAL(s)
                """);
    }

    @Test
    void postgresTriggersAndRoutines() throws Exception {
        assertSame(Backend.POSTGRESQL, 1, """
                CREATE SEQUENCE s
                CREATE TABLE note (id SERIAL, n BIGINT)
                CREATE TABLE child (n BIGINT)
                DROP TABLE rate
                CREATE TABLE rate (id INT, counted SERIAL)
                CREATE FUNCTION asks() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n = lastval(); RETURN NEW; END'
                CREATE TRIGGER asks BEFORE INSERT ON child FOR EACH ROW EXECUTE FUNCTION asks()
                CREATE FUNCTION draw() RETURNS bigint STABLE LANGUAGE sql AS $$SELECT nextval('s')$$
                CREATE FUNCTION indirect() RETURNS bigint LANGUAGE plpgsql AS $$BEGIN PERFORM draw(); RETURN currval('s'); END$$
                CREATE FUNCTION quiet() RETURNS bigint LANGUAGE plpgsql AS $$BEGIN RETURN currval('s'); EXCEPTION WHEN OTHERS THEN RETURN 0; END$$
                CREATE FUNCTION noted() RETURNS bigint LANGUAGE plpgsql AS $$BEGIN INSERT INTO note (n) VALUES (1); RETURN lastval() + currval(pg_get_serial_sequence('note', 'id')); END$$
                reconnect
                SELECT quiet()
                SELECT nextval('s')
                INSERT INTO child VALUES (0)
                INSERT INTO rate (id) VALUES (1), (2), (3)
                refused: INSERT INTO child VALUES (0)
                SELECT noted()
                b: SELECT min(n) FROM child
                refused: SELECT quiet()
                refused: INSERT INTO child VALUES (0)
                refused: DO $$BEGIN PERFORM currval('s'); EXCEPTION WHEN OTHERS THEN END$$
                SELECT indirect()
                b: SELECT nextval('s')
                SELECT draw()
                b: SELECT nextval('s')
                SELECT currval('s')
                """);
    }

    @Test
    void drawsThatNoStatementNames() throws Exception {
        StringBuilder script = new StringBuilder("""
                CREATE SEQUENCE s START 500
                CREATE SEQUENCE t
                CREATE TABLE note (id SERIAL, n INT)
                CREATE TABLE parent (id INT PRIMARY KEY)
                CREATE TABLE child (id INT REFERENCES parent ON DELETE CASCADE)
                CREATE TABLE whole (n INT) PARTITION BY LIST (n)
                CREATE TABLE part PARTITION OF whole DEFAULT
                CREATE VIEW seen AS SELECT n FROM whole
                CREATE TABLE ruled (n INT)
                CREATE RULE noting AS ON UPDATE TO ruled DO ALSO INSERT INTO note (n) VALUES (1)
                CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO note (n) VALUES (0); RETURN NULL; END'
                CREATE TRIGGER noted AFTER DELETE ON child FOR EACH ROW EXECUTE FUNCTION noted()
                CREATE TRIGGER noted AFTER INSERT OR UPDATE ON part FOR EACH ROW EXECUTE FUNCTION noted()
                CREATE TRIGGER noted AFTER TRUNCATE ON ruled EXECUTE FUNCTION noted()
                CREATE VIEW drawing AS SELECT nextval('s') AS n
                INSERT INTO parent VALUES (1)
                INSERT INTO child VALUES (1)
                INSERT INTO ruled VALUES (1)
                """);
        for (String write : new String[] {
            "DELETE FROM parent",
            "INSERT INTO whole VALUES (1)",
            "UPDATE seen SET n = 2",
            "UPDATE ruled SET n = 2",
            "TRUNCATE ruled",
            "ALTER TABLE whole ADD COLUMN id SERIAL"
        }) {
            script.append("SELECT nextval('s')\nb: SELECT nextval('t')\n%s\nSELECT lastval()\n".formatted(write));
        }
        assertSame(Backend.POSTGRESQL, 1, script + """
                CREATE TEMP TABLE scratch (id SERIAL, n INT)
                SELECT nextval('s')
                INSERT INTO scratch (n) VALUES (1)
                SELECT lastval()
                refused: SELECT n + currval('s') FROM drawing
                """);
    }

    @Test
    void codeNeverSeesWhatACachingSequenceGaveToAnotherClient() throws Exception {
        try (KerfDataSource kerf = Bank.open(Backend.POSTGRESQL).kerf(1);
                Connection first = kerf.getConnection();
                Connection second = kerf.getConnection()) {
            run(first, "CREATE SEQUENCE s CACHE 100", "SELECT nextval('s')");
            run(second, "CREATE VIEW latest AS SELECT currval('s')");
            assertThatThrownBy(() -> value(second, "SELECT * FROM latest")).hasMessageContaining("Kerf refuses");
            assertThat(value(first, "SELECT nextval('s')")).isEqualTo(value(first, "SELECT * FROM latest"));
            assertThatThrownBy(() -> value(second, "SELECT * FROM latest")).hasMessageContaining("not yet defined");
        }
    }

    @Test
    void aDrawThatMayNotRunDoesNotCountAsTheFirst() throws Exception {
        StringBuilder script = new StringBuilder("CREATE SEQUENCE s\n");
        String[] skipped = {
            "/* DO NEXTVAL(s); */",
            "DO 'NEXTVAL(s)';",
            "DO IF(FALSE, NEXTVAL(s), 0);",
            "DO COALESCE(1, NEXTVAL(s));",
            "DO (SELECT NEXTVAL(s) FROM DUAL WHERE FALSE);",
            "early: BEGIN LEAVE early; DO NEXTVAL(s); END;",
            "BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION DO 0; SIGNAL SQLSTATE '45000'; DO NEXTVAL(s); END;"
        };
        for (int i = 0; i < skipped.length; i++) {
            script.append(
                    "CREATE FUNCTION f%d() RETURNS BIGINT BEGIN %s RETURN LASTVAL(s); END\n".formatted(i, skipped[i]));
        }
        script.append("""
            CREATE FUNCTION taken(b INT) RETURNS BIGINT BEGIN IF b THEN DO NEXTVAL(s); RETURN LASTVAL(s); END IF; RETURN 0; END
            SELECT NEXTVAL(s)
            b: SELECT NEXTVAL(s)
            """);
        for (int i = 0; i < skipped.length; i++) {
            script.append("refused: SELECT f%d()\n".formatted(i));
        }
        assertSame(Backend.MARIADB, 1, script + "SELECT taken(1)\n");
    }

    @Test
    void codeWithoutATextOrANameMayAsk() throws Exception {
        assertSame(Backend.POSTGRESQL, 1, """
            CREATE SEQUENCE s
            CREATE FUNCTION hidden() RETURNS bigint LANGUAGE internal AS 'lastval'
            CREATE FUNCTION quiet(int) RETURNS bigint LANGUAGE plpgsql AS $$BEGIN RETURN currval('s'); EXCEPTION WHEN OTHERS THEN RETURN 0; END$$
            SELECT nextval('s')
            SELECT hidden()
            b: SELECT nextval('s')
            refused: SELECT hidden()
            b: CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = quiet)
            refused: SELECT ### 1
            """);
    }

    /** Called by H2. */
    public static final class Idle implements Trigger {
        @Override
        public void fire(Connection connection, Object[] before, Object[] after) {}
    }

    /** Called by H2. */
    public static final class Asks implements Trigger {
        @Override
        public void fire(Connection connection, Object[] before, Object[] after) throws SQLException {
            value(connection, "SELECT CURRENT VALUE FOR s");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void javaTriggersRunBesideASequence(boolean remote) throws Exception {
        List<String> setUp = List.of(
                "CREATE SEQUENCE s",
                "CREATE TRIGGER idle AFTER UPDATE ON account FOR EACH ROW CALL '" + Idle.class.getName() + "'",
                "CREATE TRIGGER asks AFTER DELETE ON account FOR EACH ROW CALL '" + Asks.class.getName() + "'");
        try (H2Server server = new H2Server(remote)) {
            TwoClients.assertSameAfter(Backend.H2, setUp, server::serve, """
                    UPDATE account SET balance = 2 WHERE id = 3
                    SELECT NEXT VALUE FOR s
                    UPDATE account SET balance = 3 WHERE id = 3
                    UPDATE account SET balance = 3 WHERE id = 1
                    b: UPDATE account SET balance = 4
                    b: SELECT NEXT VALUE FOR s
                    UPDATE account SET balance = 5
                    refused: DELETE FROM account WHERE id = 3
                    """);
        }
    }

    @Test
    void lastvalIsRefusedWhereTheOrderOfTriggersIsNotKnown() throws Exception {
        TwoClients.assertSameAfter(
                Backend.POSTGRESQL,
                List.of(
                        "CREATE SEQUENCE s",
                        "CREATE SEQUENCE t START 500",
                        "CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM nextval('t'); RETURN NULL; END$$",
                        "CREATE TRIGGER noted AFTER UPDATE ON account FOR EACH ROW EXECUTE FUNCTION noted()",
                        "CREATE CONSTRAINT TRIGGER late AFTER DELETE ON account INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION noted()"),
                """
                UPDATE account SET balance = 1 WHERE id = 1
                SELECT lastval()
                UPDATE account SET balance = 2 WHERE id IN (1, 2)
                refused: SELECT lastval()
                BEGIN
                DELETE FROM account WHERE id = 1
                SELECT nextval('s')
                SELECT lastval()
                COMMIT
                refused: SELECT lastval()
                SELECT nextval('s')
                SELECT lastval()
                """);
    }
}
