package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.TwoClients.alone;
import static io.kerf.it.transaction.TwoClients.assertSame;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a client asks of its own past, such as LAST_INSERT_ID(), is its own or is refused. */
class LastValuesTest {
    private static final String INSERT_IDS = """
            CREATE TABLE note (id INT AUTO_INCREMENT PRIMARY KEY, body VARCHAR(9) UNIQUE)
            SELECT LAST_INSERT_ID()
            INSERT INTO note (body) VALUES ('a'), ('b')
            b: SELECT LAST_INSERT_ID()
            b: INSERT INTO note VALUES (NULL, 'c')
            SELECT LAST_INSERT_ID()
            each LAST_INSERT_ID()
            INSERT INTO note VALUES (50, 'd')
            SELECT @@last_insert_id
            INSERT INTO note VALUES (60, 'e'), (0, 'f')
            b: INSERT INTO note SET body = 'g'
            SET @parent = LAST_INSERT_ID()
            each @parent
            INSERT IGNORE INTO note (body) VALUES ('a')
            INSERT INTO note (body) VALUES ('b') ON DUPLICATE KEY UPDATE body = 'bb'
            INSERT INTO note (body) VALUES ('bb') ON DUPLICATE KEY UPDATE body = 'bb'
            SELECT LAST_INSERT_ID()
            INSERT INTO note (body) VALUES ('c') ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)
            SELECT LAST_INSERT_ID()
            INSERT INTO note (id, body) SELECT NULL, 'h'
            b: SELECT LAST_INSERT_ID(77)
            UPDATE account SET balance = LAST_INSERT_ID() WHERE id = 2
            each balance
            b: SELECT LAST_INSERT_ID()
            SET last_insert_id = 5
            SELECT LAST_INSERT_ID()
            """;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void lastInsertId(boolean sharded) throws Exception {
        Backend backend = Backend.MARIADB;
        String yaml = sharded ? Bank.open(backend).yaml(1, "") : alone(backend, 1);
        assertSame(backend, yaml, INSERT_IDS);
    }

    @Test
    void aKeyThatKerfMakesIsTheLastInsertId() throws Exception {
        String yaml = Bank.open(Backend.MARIADB)
                .yaml(1, "")
                .replace(
                        "      databaseStrategy:",
                        "      keyGenerateStrategy: {column: serial, keyGeneratorName: snow}\n      databaseStrategy:")
                .replace("  shardingAlgorithms:", "  keyGenerators: {snow: {type: SNOWFLAKE}}\n  shardingAlgorithms:");
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                Connection connection = kerf.getConnection();
                Statement batch = connection.createStatement()) {
            run(
                    connection,
                    "ALTER TABLE account ADD COLUMN serial BIGINT",
                    "INSERT INTO account (id, balance) VALUES (101, 0), (102, 0)");
            assertThat(value(connection, "SELECT LAST_INSERT_ID()"))
                    .isEqualTo(value(connection, "SELECT serial FROM account WHERE id = 101"));
            batch.addBatch("INSERT INTO account (id, balance) VALUES (103, 0)");
            batch.executeBatch();
            assertThat(value(connection, "SELECT LAST_INSERT_ID()"))
                    .isEqualTo(value(connection, "SELECT serial FROM account WHERE id = 103"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void questionsAboutAConnectionsPastAreRefused(Backend backend) throws Exception {
        List<String> questions =
                switch (backend) {
                    case MARIADB ->
                        List.of(
                                "SELECT FOUND_ROWS()",
                                "SET @last = LASTVAL(s)",
                                "SHOW WARNINGS",
                                "SELECT @@warning_count");
                    case POSTGRESQL -> List.of("PREPARE p AS SELECT lastval()");
                    case H2 -> List.of("CALL CURRENT VALUE FOR s");
                };
        try (KerfDataSource kerf = Bank.open(backend).kerf(1);
                Connection connection = kerf.getConnection()) {
            for (String sql : questions) {
                assertThatThrownBy(() -> run(connection, sql), sql).hasMessageContaining("which clients share");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void mariaDbCountsRolesAndUnseenTransactions(boolean sharded) throws Exception {
        assertSame(Backend.MARIADB, sharded ? Bank.open(Backend.MARIADB).yaml(2, "") : alone(Backend.MARIADB, 2), """
                UPDATE account SET balance = 1 WHERE id < 5
                b: UPDATE account SET balance = 2 WHERE id = 9
                SELECT ROW_COUNT()
                SELECT ROW_COUNT()
                INSERT IGNORE INTO account VALUES (1, 0), (100, 0), (101, 0)
                SET @n = ROW_COUNT(), @long = 'a'
                each @n
                DELETE FROM account WHERE id >= 100
                UPDATE account SET balance = ROW_COUNT() WHERE id = 2
                each balance
                SELECT SQL_CALC_FOUND_ROWS id FROM account WHERE id = 4 LIMIT 0
                SET @n = FOUND_ROWS()
                each @n
                SET @a = 1, autocommit = 1
                SET @a = 123456, autocommit = 1
                each @a
                SET SESSION tx_isolation = 'READ-UNCOMMITTED'
                SET SESSION tx_isolation = 'SERIALIZABLE'
                each @@tx_isolation
                CREATE ROLE IF NOT EXISTS auditor
                SET ROLE auditor
                each CURRENT_ROLE()
                b: each CURRENT_ROLE()
                SET ROLE NONE
                each CURRENT_ROLE()
                CREATE TABLE note (n INT)
                CREATE PROCEDURE begins() BEGIN START TRANSACTION; INSERT INTO note VALUES (1); END
                CALL begins()
                ROLLBACK
                CALL begins()
                COMMIT
                b: SELECT n FROM note
                """);
    }

    @ParameterizedTest
    @EnumSource
    void aClientWhoseConnectionWentToAnotherIsNotToldThatOnesPast(Backend backend) throws Exception {
        boolean mysql = backend == Backend.MARIADB;
        String next = mysql ? "SELECT NEXTVAL(s)" : "SELECT NEXTVAL('s')";
        String last = mysql ? "SELECT LASTVAL(s)" : "SELECT CURRVAL('s')";
        try (KerfDataSource kerf = Kerf.builder().yaml(alone(backend, 1)).build();
                Connection first = kerf.getConnection();
                Connection second = kerf.getConnection()) {
            run(first, "CREATE SEQUENCE s", next);
            run(second, next);
            assertThat(value(second, last)).isEqualTo("2");
            assertThatThrownBy(() -> value(first, last)).hasMessageContaining("maximumPoolSize");
            assertThatThrownBy(() -> value(first, last)).isInstanceOf(SQLException.class);
            run(first, next);
            assertThat(value(first, last)).isEqualTo("3");
        }
    }
}
