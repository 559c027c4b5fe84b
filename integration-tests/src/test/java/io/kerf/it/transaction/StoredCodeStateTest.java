package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.column;
import static io.kerf.it.support.Queries.run;
import static io.kerf.it.transaction.TwoClients.assertSame;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What procedures, functions and triggers leave on a connection reaches no other client. */
class StoredCodeStateTest {
    @Test
    void aProcedureSetsVariablesButCannotCommitOneSourceAlone() throws Exception {
        try (KerfDataSource kerf = Bank.open(Backend.MARIADB).kerf(2);
                Connection connection = kerf.getConnection();
                Connection other = kerf.getConnection()) {
            run(
                    connection,
                    "CREATE PROCEDURE p(OUT n INT) BEGIN SET n = 4, @inner = 5; SELECT 1; SELECT 2; COMMIT; END");
            try (Statement call = connection.createStatement()) {
                List<Integer> results = new ArrayList<>();
                for (boolean more = call.execute("CALL p(@out)"); more; more = call.getMoreResults()) {
                    ResultSet rows = call.getResultSet();
                    assertThat(rows.next()).isTrue();
                    results.add(rows.getInt(1));
                }
                assertThat(results).containsExactly(1, 2);
            }
            assertThat(column(connection, "SELECT @out + @inner FROM account", 1))
                    .containsOnly("9");
            assertThat(column(other, "SELECT @inner FROM account", 1)).containsOnlyNulls();

            run(connection, "BEGIN", "UPDATE rate SET n = 1");
            assertThatThrownBy(() -> run(connection, "CALL p(@out)")).hasMessageContaining("would commit ds_0 alone");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void whatFunctionsAndTriggersLeaveIsNotSeenByTheNextClient(Backend backend) throws Exception {
        assertSame(backend, 1, backend == Backend.MARIADB ? """
                CREATE TABLE note (n INT)
                CREATE TRIGGER noted AFTER INSERT ON note FOR EACH ROW SET @last = NEW.n
                INSERT INTO note VALUES (1)
                b: SELECT @last
                CREATE FUNCTION leaves() RETURNS INT BEGIN CREATE TEMPORARY TABLE Scratch (n INT); SELECT 1, 2 INTO @a, @b; \
                SET time_zone = '+05:00'; RETURN GET_LOCK(DATABASE(), 0); END
                b: SET @b = 7
                INSERT INTO note VALUES (leaves())
                b: each CONCAT_WS('/', @last, @a, @b, @@time_zone)
                b: SELECT n FROM Scratch
                b: SELECT RELEASE_LOCK(DATABASE()) IS TRUE
                """ : """
                CREATE TABLE note (n INT)
                CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS \
                $$ BEGIN PERFORM set_config('app.last', NEW.n::text, false); RETURN NEW; END $$
                CREATE TRIGGER noted AFTER INSERT ON note FOR EACH ROW EXECUTE FUNCTION noted()
                INSERT INTO note VALUES (1)
                b: SELECT coalesce(current_setting('app.last', true), '')
                CREATE FUNCTION leaves() RETURNS int LANGUAGE plpgsql AS $$ BEGIN CREATE TEMP TABLE scratch (n INT); \
                SET work_mem = '9MB'; SET TIME ZONE 'Asia/Tokyo'; PERFORM pg_advisory_lock(7); RETURN 2; END $$
                b: SET work_mem = '7MB'
                INSERT INTO note VALUES (leaves())
                b: each concat(current_setting('app.last', true), current_setting('work_mem'), current_setting('timezone'))
                b: SELECT n FROM scratch
                b: SELECT pg_advisory_unlock(7)
                """);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void commentsQuotesAndListsHideNothingThatCodeLeaves(Backend backend) throws Exception {
        assertSame(backend, 1, backend == Backend.MARIADB ? """
                CREATE FUNCTION sets() RETURNS INT BEGIN /* more */ SET max_sort_length = 99; \
                SET @old = 1, @@div_precision_increment = 9, SESSION max_error_count = 7; SET @@local.default_week_format = 3; RETURN 1; END
                CREATE FUNCTION makes() RETURNS INT BEGIN CREATE TEMPORARY TABLE `my rows` (n INT); RETURN 1; END
                SELECT sets()
                b: SELECT CONCAT_WS('/', @@max_sort_length, @@div_precision_increment, @@max_error_count, @@default_week_format)
                SELECT makes()
                b: SELECT n FROM `my rows`
                """ : """
                CREATE FUNCTION sets() RETURNS int LANGUAGE plpgsql AS $$ BEGIN /* more */ SET work_mem = '9MB'; \
                SET "app.user" = 'ann'; RETURN 1; END $$
                SELECT sets()
                b: SELECT concat(current_setting('app.user', true), current_setting('work_mem'))
                """);
    }
}
