package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.TwoClients.assertSame;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.net.URI;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The last values of sequences that Kerf does not count are each client's own, on whichever connections it has been. */
class SequenceValuesTest {
    static String spelled(Backend backend, String sql) {
        return switch (backend) {
            case POSTGRESQL ->
                sql.replaceAll("<next (\\w+)>", "nextval('$1')").replaceAll("<last (\\w+)>", "currval('$1')");
            case MARIADB ->
                sql.replaceAll("<next (\\w+)>", "NEXTVAL($1)").replaceAll("<last (\\w+)>", "PREVIOUS VALUE FOR $1");
            case H2 ->
                sql.replaceAll("<next (\\w+)>", "NEXT VALUE FOR $1")
                        .replaceAll("<last (\\w+)>", "CURRENT VALUE FOR $1");
        };
    }

    @ParameterizedTest
    @EnumSource
    void twoClientsShareOneConnection(Backend backend) throws Exception {
        assertSame(backend, 1, spelled(backend, """
                CREATE SEQUENCE s
                CREATE SEQUENCE t START WITH 100
                CREATE TABLE note (id INT DEFAULT <next t> PRIMARY KEY, n INT CHECK (n < 1000))
                reconnect
                SELECT <last s>
                SELECT <last missing>
                SELECT <next s>
                SELECT <last s>
                b: SELECT <next s>
                SELECT <last s>
                b: SELECT <last s> + 1
                each <last s>
                SELECT SUM(id) + <last s> FROM account
                SELECT id FROM account WHERE id = <last s>
                INSERT INTO note (n) VALUES (1), (2)
                b: INSERT INTO note (n) VALUES (<last s>)
                INSERT INTO note VALUES (5, 5)
                INSERT INTO note (n) SELECT n FROM note WHERE n < 0
                INSERT INTO account VALUES (<last t>, <last s>)
                b: SELECT <last t>
                SELECT id + balance FROM account WHERE id > 99
                INSERT INTO note (n) VALUES (5000)
                b: SELECT n FROM note ORDER BY id
                SELECT <last t>
                BEGIN
                SELECT <next s>
                UPDATE account SET balance = <last s> WHERE id < 3
                SELECT <last s>
                ROLLBACK
                b: SELECT <next s> FROM account WHERE id IN (1, 2)
                SELECT <last s>
                b: SELECT <last s>
                INSERT INTO account VALUES (<next t>, 0)
                b: SELECT CASE WHEN n < 0 THEN <next s> END FROM note
                SELECT <last t>
                b: SELECT <last s>
                ALTER TABLE account ADD COLUMN ticket INT
                ALTER TABLE account ALTER COLUMN ticket SET DEFAULT <next s>
                INSERT INTO account (id, balance) VALUES (70, 0), (71, 0)
                b: INSERT INTO account (id, balance) VALUES (72, 0)
                SELECT <last s>
                b: SELECT <last s>
                reconnect
                SELECT <last s>
                INSERT INTO note VALUES (<next t>, <last t>)
                SELECT MAX(n) FROM note
                """));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void serialsCountersAndTriggers(int poolSize) throws Exception {
        assertSame(Backend.POSTGRESQL, poolSize, """
                CREATE TABLE note (id SERIAL PRIMARY KEY, n INT)
                CREATE TABLE "Tag" (id INT GENERATED ALWAYS AS IDENTITY (START WITH 50), note INT)
                CREATE TABLE plain (n INT)
                CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO note (n) VALUES (0); RETURN NEW; END'
                CREATE TRIGGER noted AFTER INSERT ON plain FOR EACH ROW EXECUTE FUNCTION noted()
                DROP TABLE rate
                CREATE TABLE rate (id INT, counted SERIAL)
                CREATE SCHEMA other
                CREATE SEQUENCE other.note_id_seq START 700
                SELECT lastval()
                INSERT INTO note (n) VALUES (1)
                b: SELECT lastval()
                b: INSERT INTO note DEFAULT VALUES
                SELECT lastval()
                INSERT INTO "Tag" (note) VALUES (currval(pg_get_serial_sequence('note', 'id')))
                b: SELECT currval('public.note_id_seq'::regclass)
                SELECT lastval() || '/' || currval('"Tag_id_seq"') || '/' || note FROM "Tag"
                INSERT INTO rate (id) VALUES (2), (3)
                SELECT lastval()
                INSERT INTO note VALUES (90, 0)
                SELECT lastval()
                INSERT INTO note (n) VALUES (1)
                SELECT lastval()
                INSERT INTO plain VALUES (1)
                b: INSERT INTO note DEFAULT VALUES
                SELECT currval('note_id_seq') || '/' || lastval()
                SELECT setval('note_id_seq', 20)
                b: INSERT INTO note DEFAULT VALUES
                SELECT currval('note_id_seq')
                SET search_path = other, public
                SELECT nextval('note_id_seq')
                b: SELECT currval('note_id_seq')
                INSERT INTO note DEFAULT VALUES
                b: SELECT 1
                SELECT currval('note_id_seq') || '/' || currval('public.note_id_seq')
                b: DISCARD ALL
                b: SELECT lastval()
                b: SELECT currval('note_id_seq')
                """);
    }

    @Test
    void aSequenceThatCachesKeepsItsValuesAndItsSecrets() throws Exception {
        try (KerfDataSource kerf = Bank.open(Backend.POSTGRESQL).kerf(1);
                Connection first = kerf.getConnection();
                Connection second = kerf.getConnection()) {
            run(first, "CREATE SEQUENCE s CACHE 100", "SELECT nextval('s')");
            run(second, "SELECT nextval('s') WHERE false");
            assertThatThrownBy(() -> value(second, "SELECT currval('s')")).hasMessageContaining("lost track");
            assertThat(value(first, "SELECT currval('s')")).isEqualTo("1");
            assertThat(value(second, "SELECT nextval('s')")).isEqualTo("2");
            assertThat(value(second, "SELECT lastval()")).isEqualTo("2");
        }
    }

    @Test
    void aTableOnAnotherSourceHasItsSequenceThere() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        try (Connection direct = bank.direct(2)) {
            run(direct, "CREATE TABLE note (id SERIAL)");
        }
        try (KerfDataSource kerf = bank.kerf(1);
                Connection connection = kerf.getConnection();
                PreparedStatement asking = connection.prepareStatement("SELECT currval('note_id_seq')")) {
            assertThat(asking.getMetaData().getColumnLabel(1)).isEqualTo("currval");
            run(connection, "CREATE SEQUENCE s START 50");
            run(
                    connection,
                    "CREATE SEQUENCE t",
                    "CREATE TABLE plain (n BIGINT)",
                    "CREATE FUNCTION draws() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM nextval('t'); RETURN NEW; END$$",
                    "CREATE TRIGGER draws BEFORE INSERT ON plain FOR EACH ROW EXECUTE FUNCTION draws()",
                    "SELECT nextval('t')");
            assertThatThrownBy(() -> run(connection, "INSERT INTO plain VALUES (lastval()), (lastval())"))
                    .hasMessageContaining("may draw a value");
            assertThat(value(connection, "SELECT count(*) FROM plain")).isEqualTo("0");
            for (int id = 1; id < 3; id++) {
                run(connection, "SELECT nextval('s')", "INSERT INTO note DEFAULT VALUES");
                assertThat(value(
                                connection, "SELECT lastval() || '/' || currval('note_id_seq') || '/' || currval('s')"))
                        .isEqualTo(id + "/" + id + "/" + (49 + id));
            }
        }
    }

    @Test
    void aFailureUndoesNoSetval() throws Exception {
        assertSame(Backend.POSTGRESQL, 1, """
                CREATE SEQUENCE s
                SELECT nextval('s')
                b: SELECT nextval('s')
                SELECT 1 / (setval('s', 9) - 9)
                SELECT currval('s')
                refused: SELECT lastval()
                """);
    }

    @Test
    void aSequenceFurtherAlongTheSearchPath() throws Exception {
        assertSame(Backend.POSTGRESQL, 1, """
                CREATE SCHEMA vacant
                CREATE SCHEMA other
                CREATE SEQUENCE s
                CREATE SEQUENCE other.s START 700
                CREATE SEQUENCE other.t START 800
                SELECT nextval('s') + nextval('other.s') + nextval('other.t')
                SET search_path = vacant, other, public
                SELECT currval('t')
                refused: SELECT currval('s')
                """);
    }

    @Test
    void aSourceThatIsDownDoesNotKeepAnotherFromDrawing() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        try (Connection direct = bank.direct(2)) {
            run(direct, "CREATE SEQUENCE s", "CREATE TABLE note (id BIGINT)");
        }
        try (Relay relay = new Relay(URI.create(bank.urls().get(1).substring("jdbc:".length()))
                        .getPort());
                KerfDataSource kerf = bank.through(url -> url.equals(bank.urls().get(1)) ? relay.divert(url) : url)
                        .kerf(1);
                Connection connection = kerf.getConnection()) {
            run(connection, "INSERT INTO note VALUES (0)");
            relay.shut();
            run(connection, "INSERT INTO note VALUES (nextval('s'))");
            assertThat(value(connection, "SELECT currval('s')")).isEqualTo("1");
        }
    }

    private static List<String> columns(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            ResultSetMetaData columns = statement.executeQuery(sql).getMetaData();
            List<String> found = new ArrayList<>();
            for (int i = 1; i <= columns.getColumnCount(); i++) {
                found.add(columns.getColumnLabel(i) + " " + columns.getColumnTypeName(i));
            }
            return found;
        }
    }

    @ParameterizedTest
    @EnumSource
    void manyClientsTakeTurnsAtFewConnections(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        ExecutorService threads = Executors.newFixedThreadPool(5);
        try (KerfDataSource kerf = bank.kerf(2);
                Connection own = kerf.getConnection();
                Connection direct = bank.direct(0)) {
            run(own, "CREATE SEQUENCE s", spelled(backend, "CREATE TABLE note (id INT DEFAULT <next s>, n BIGINT)"));
            run(own, spelled(backend, "SELECT <next s>"));
            run(direct, spelled(backend, "SELECT <next s>"));
            String asking = spelled(backend, "SELECT <last s>, <last s> + 1, <last s> AS n, (SELECT <last s>) AS m");
            assertThat(columns(own, asking)).isEqualTo(columns(direct, asking));
            Callable<Void> client = () -> {
                try (Connection connection = kerf.getConnection();
                        PreparedStatement insert = connection.prepareStatement("INSERT INTO note (n) VALUES (?)")) {
                    String mine = "SELECT MAX(id) FROM note WHERE n = "
                            + Thread.currentThread().getId();
                    for (int round = 0; round < 20; round++) {
                        insert.setLong(1, Thread.currentThread().getId());
                        if (round % 4 == 0) {
                            insert.addBatch();
                            insert.addBatch();
                            insert.executeBatch();
                        } else {
                            insert.executeUpdate();
                        }
                        assertThat(value(connection, spelled(backend, "SELECT <last s>")))
                                .isEqualTo(value(connection, mine));
                    }
                }
                return null;
            };
            for (Future<Void> done : threads.invokeAll(Collections.nCopies(5, client))) {
                done.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }
}
