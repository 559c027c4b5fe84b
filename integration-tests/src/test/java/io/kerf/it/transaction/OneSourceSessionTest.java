package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.TwoClients.alone;
import static io.kerf.it.transaction.TwoClients.assertSame;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import org.junit.jupiter.api.Test;

/** With one source and no rules, a session is as a direct connection. */
class OneSourceSessionTest {
    @Test
    void oneMariaDbIsAsIfDirect() throws Exception {
        String other = Backend.MARIADB.createDatabase("other").replaceFirst(".*/", "");
        String yaml = alone(Backend.MARIADB, 2);
        assertSame(Backend.MARIADB, yaml, """
                CREATE SEQUENCE s
                SELECT NEXTVAL(s)
                b: SELECT NEXT VALUE FOR s
                SELECT LASTVAL(s)
                b: SELECT PREVIOUS VALUE FOR s
                SELECT id FROM account WHERE id < 7 ORDER BY id
                b: SELECT 1
                SELECT FOUND_ROWS() + FOUND_ROWS()
                INSERT IGNORE INTO account VALUES (1, 0)
                b: SELECT balance FROM account WHERE id = 1
                SHOW WARNINGS
                SELECT @@warning_count
                b: SHOW WARNINGS
                reconnect
                SELECT 1
                SHOW WARNINGS
                SET sql_select_limit = 2, @a = 1
                SELECT id + @a FROM account ORDER BY id
                b: SELECT id FROM account WHERE id < 4 ORDER BY id
                USE nowhere
                USE %1$s
                CREATE OR REPLACE TABLE account (id INT AUTO_INCREMENT PRIMARY KEY)
                INSERT INTO account VALUES (NULL)
                SELECT CONCAT(DATABASE(), LAST_INSERT_ID(), COUNT(*)) FROM account
                b: SELECT COUNT(*) FROM account
                XA START 'mine'
                INSERT INTO account VALUES (7)
                XA END 'mine'
                XA ROLLBACK 'mine'
                SELECT COUNT(*) FROM account
                reconnect
                SELECT COUNT(*) FROM account
                """.formatted(other));
        String own = yaml.replaceFirst(".*/(\\w+)'.*", "$1");
        try (KerfDataSource kerf = Kerf.builder()
                        .yaml("databaseName: " + own + "\n" + yaml)
                        .build();
                Connection connection = kerf.getConnection()) {
            connection.setCatalog(other);
            assertThat(connection.getCatalog()).isEqualTo(other);
            assertThat(value(connection, "SELECT COUNT(*) FROM account")).isEqualTo("1");
            assertThat(value(connection, "SELECT COUNT(*) FROM " + own + ".account"))
                    .isEqualTo("60");
            run(connection, "USE " + own);
            assertThat(value(connection, "SELECT COUNT(*) FROM account")).isEqualTo("60");
        }
    }

    @Test
    void onePostgresIsAsIfDirect() throws Exception {
        assertSame(Backend.POSTGRESQL, alone(Backend.POSTGRESQL, 2), """
                CREATE TABLE note (id SERIAL, n INT)
                INSERT INTO note (n) VALUES (1)
                b: SELECT lastval()
                b: INSERT INTO note (n) VALUES (2)
                SELECT lastval()
                b: SELECT currval('note_id_seq')
                reconnect
                SELECT lastval()
                SELECT set_config('app.' || 'tenant', 'mine', false)
                SELECT current_setting('app.tenant')
                b: SELECT current_setting('app.tenant', true)
                BEGIN; INSERT INTO note (n) VALUES (3)
                ROLLBACK
                BEGIN
                INSERT INTO note (n) VALUES (4)
                PREPARE TRANSACTION 'mine'
                COMMIT PREPARED 'mine'
                b: SELECT n FROM note ORDER BY n
                reconnect
                SELECT current_setting('app.tenant', true)
                """);
    }

    @Test
    void oneH2IsAsIfDirect() throws Exception {
        assertSame(Backend.H2, alone(Backend.H2, 2), """
                CREATE SEQUENCE s
                SELECT NEXT VALUE FOR s
                b: SELECT NEXTVAL('s')
                SELECT CURRENT VALUE FOR s
                b: SELECT CURRVAL('s')
                CREATE SCHEMA other
                USE other
                SELECT CURRENT_SCHEMA
                b: SELECT CURRENT_SCHEMA
                SET SCHEMA_SEARCH_PATH other, public
                SELECT COUNT(*) FROM account
                """);
    }
}
