package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A client keeps a connection only while it has something there, holds up nobody by it, and leaves nothing on it. */
class KeptConnectionsTest {

    /** With pools of one, two clients see the same session unless one of them keeps it. */
    private static boolean keeps(Connection client, Connection other, Backend backend) throws SQLException {
        String sql = backend == Backend.MARIADB ? "SELECT @@pseudo_thread_id" : "SELECT inet_client_port()";
        return !value(client, sql).equals(value(other, sql));
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aConnectionIsLetGoWhenNothingIsLeftOnIt(Backend backend) throws Exception {
        String script = backend == Backend.MARIADB ? """
                            - CREATE PROCEDURE plain(OUT n INT) BEGIN DECLARE m INT; SET m = 1, n = 2; END
                            - CREATE PROCEDURE sets() SET sql_mode = ''
                            - CREATE PROCEDURE begins() START TRANSACTION
                            - CALL plain(@n)
                            - DO 1
                            + CALL begins()
                            - COMMIT
                            + SELECT GET_LOCK(DATABASE(), 0)
                            - SELECT RELEASE_ALL_LOCKS()
                            + SELECT GET_LOCK('kept', 0)
                            + SELECT GET_LOCK('kept', 0)
                            + SELECT RELEASE_LOCK('kept')
                            + CREATE TEMPORARY TABLE scratch (n INT)
                            + SELECT RELEASE_LOCK('kept')
                            - DROP TABLE scratch
                            + PREPARE s FROM 'SELECT 1'
                            + EXECUTE s
                            - DEALLOCATE PREPARE s
                            - CALL sets()
                            - CREATE PROCEDURE makes() CREATE TEMPORARY TABLE made (n INT)
                            + CALL makes()
                            - DROP TABLE made
                            """ : """
                            - CREATE PROCEDURE plain() LANGUAGE sql AS 'SELECT 1'
                            - CALL plain()
                            - DO $$ BEGIN PERFORM 1; END $$
                            + SELECT pg_advisory_lock(1)
                            + DO $$ BEGIN CREATE TEMP TABLE scratch (n INT); END $$
                            + SELECT pg_advisory_unlock(1)
                            - DROP TABLE scratch
                            + PREPARE s AS SELECT 1
                            + EXECUTE s
                            - DEALLOCATE s
                            + LISTEN news
                            - UNLISTEN *
                            - DO $$ BEGIN SET app.mark = 1; END $$
                            + DO $$ BEGIN PERFORM set_config('app.' || 'other', '1', false); END $$
                            """;
        try (KerfDataSource kerf = Bank.open(backend).kerf(1);
                Connection client = kerf.getConnection();
                Connection other = kerf.getConnection()) {
            for (String line : script.lines().toList()) {
                run(client, line.substring(2));
                assertThat(keeps(client, other, backend)).as(line).isEqualTo(line.startsWith("+"));
            }
        }
    }

    @Test
    void thoseWhoKeepConnectionsAreBoundedAndLeaveAPlaceForOthers() throws Exception {
        Bank bank = Bank.open(Backend.H2);
        List<Connection> keepers = new ArrayList<>();
        try (KerfDataSource kerf = bank.kerf(1);
                Connection other = kerf.getConnection()) {
            String create = "CREATE LOCAL TEMPORARY TABLE scratch (n INT)";
            for (int i = 0; i < 32; i++) {
                keepers.add(kerf.getConnection());
                run(keepers.get(i), create, "INSERT INTO scratch VALUES (" + i + ")");
            }
            assertThat(Clients.state(() -> run(other, create))).isEqualTo("40001");
            Clients.runAll(4, client -> {
                try (Connection connection = kerf.getConnection()) {
                    connection.setAutoCommit(false);
                    Bank.add(connection, 4 * client, -1);
                    Bank.add(connection, 4 * client + 25 + client % 2, 1);
                    connection.commit();
                } catch (SQLException e) {
                    assertThat(e.getSQLState()).isEqualTo("40001");
                }
            });
            assertThat(value(keepers.get(7), "SELECT n FROM scratch")).isEqualTo("7");
            run(keepers.get(7), "DROP TABLE scratch");
            run(other, create);
        }
        bank.assertTotalHolds();
    }

    @Test
    void withOneSourceAQuietClientKeepsItsConnectionOnlyForItsWarnings() throws Exception {
        Backend backend = Backend.MARIADB;
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl(backend.createDatabase("quiet"));
            pool.setUsername(backend.user());
            pool.setPassword(backend.password());
            pool.setMaximumPoolSize(3);
            try (KerfDataSource kerf = Kerf.builder().dataSource("ds", pool).build();
                    Connection warned = kerf.getConnection();
                    Connection quiet = kerf.getConnection()) {
                run(warned, "SELECT 1 / 0");
                run(quiet, "SELECT 1 UNION SELECT 2");
                Bank.await("one has let go", () -> pool.getHikariPoolMXBean().getActiveConnections() == 1);
                assertThat(Queries.column(warned, "SHOW WARNINGS", 3)).containsExactly("Division by 0");
                assertThat(value(quiet, "SELECT FOUND_ROWS()")).isEqualTo("2");
                Bank.await("it has again", () -> pool.getHikariPoolMXBean().getActiveConnections() == 1);
                assertThat(Queries.column(quiet, "SHOW WARNINGS", 3)).isEmpty();
            }
        }
    }

    @Test
    void aResultThatNobodyReadsHoldsUpNobody() throws Exception {
        try (KerfDataSource kerf = Bank.open(Backend.H2).kerf(1);
                Connection reader = kerf.getConnection();
                Statement statement = reader.createStatement();
                Connection other = kerf.getConnection()) {
            ResultSet rows = statement.executeQuery("SELECT id FROM account");
            assertThat(value(other, "SELECT COUNT(*) FROM account")).isEqualTo("60");
            assertThat(rows.next()).isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void codeThatWasJustMadeOutsideKerfLeavesNothing(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        boolean mysql = backend == Backend.MARIADB;
        try (KerfDataSource kerf = bank.kerf(1);
                Connection client = kerf.getConnection();
                Connection next = kerf.getConnection();
                Connection direct = bank.direct(0)) {
            Bank.add(client, 0, 0);
            if (mysql) {
                run(direct, "CREATE TRIGGER marks BEFORE UPDATE ON account FOR EACH ROW SET @mark = 'left'");
            } else {
                // Its text does not give the name either.
                run(
                        direct,
                        "CREATE FUNCTION marks() RETURNS trigger LANGUAGE plpgsql AS"
                                + " $$ BEGIN PERFORM set_config('app.' || 'mark', 'left', false); RETURN NEW; END $$",
                        "CREATE TRIGGER marks BEFORE UPDATE ON account FOR EACH ROW EXECUTE FUNCTION marks()");
            }
            for (int round = 0; round < 3; round++) {
                Bank.add(client, 0, 0);
                assertThat(Queries.column(next, mysql ? "SELECT @mark" : "SELECT current_setting('app.mark', true)", 1))
                        .doesNotContain("left");
            }
        }
    }

    @Test
    void codeThatKerfMayNotReadLeavesNothingAndCostsOtherStatementsNothing() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        try (Connection direct = bank.direct(0)) {
            run(direct, "CREATE TRIGGER marks BEFORE UPDATE ON account FOR EACH ROW SET @mark = 'left'");
        }
        try (KerfDataSource kerf =
                        Kerf.builder().yaml(bank.yamlForNewUser("blind", 1)).build();
                Connection next = kerf.getConnection()) {
            String session = "SELECT @@pseudo_thread_id FROM account WHERE id = 0";
            String first = value(next, session);
            for (int round = 0; round < 3; round++) {
                try (Connection client = kerf.getConnection()) {
                    Bank.add(client, 0, 0);
                }
                assertThat(Queries.column(next, "SELECT @mark", 1)).containsOnlyNulls();
                assertThat(value(next, session)).isEqualTo(first);
            }
        }
    }
}
