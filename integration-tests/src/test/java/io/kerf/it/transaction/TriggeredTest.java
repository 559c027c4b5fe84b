package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.h2.api.Trigger;
import org.junit.jupiter.api.Test;

/** What a trigger or a function sets during a write is its client's, or else reading it is refused. */
public class TriggeredTest {

    @Test
    void mariaDb() throws Exception {
        TwoClients.assertSameAfter(
                Backend.MARIADB,
                List.of(
                        "CREATE FUNCTION noted(n INT) RETURNS INT BEGIN SELECT n, n + 1 INTO @noted, @next; RETURN n; END",
                        "CREATE TRIGGER sums BEFORE INSERT ON account FOR EACH ROW SET @total = @total + NEW.balance, @any = 'yes'",
                        "CREATE TRIGGER recalls BEFORE DELETE ON account FOR EACH ROW SET @noted = LAST_INSERT_ID()"),
                """
                SET @total = 0
                INSERT INTO account VALUES (100, 5), (103, 6)
                b: UPDATE account SET balance = 1 WHERE id < 3
                b: each @total
                SELECT @total
                BEGIN
                INSERT INTO account VALUES (101, 7)
                INSERT INTO account VALUES (102, 8)
                ROLLBACK
                each @total
                INSERT INTO account VALUES (100, 1)
                each @total
                SET @total = 0, @any = NULL
                INSERT INTO account VALUES (106, 1)
                each @total
                SET @any = NULL
                INSERT INTO account VALUES (110, 1), (111, 2)
                each @any
                SET @total = 3
                each @total
                UPDATE account SET balance = noted(id) WHERE id = 2
                b: each @noted
                each @noted + @next
                UPDATE account SET balance = noted(id) WHERE id = 1
                each @noted
                SET last_insert_id = 41
                b: UPDATE account SET balance = 1 WHERE id < 3
                DELETE FROM account WHERE id = 4
                each @noted
                reconnect
                each CONCAT_WS('/', @total, @noted, @any)
                """);
    }

    @Test
    void severalShardsBatchesAndATriggerThatMayNotBeRead() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        bank.runEverywhere("CREATE TRIGGER counts AFTER UPDATE ON account FOR EACH ROW SET @n = @n + 1");
        for (String yaml : new String[] {bank.yaml(2, ""), bank.yamlForNewUser("triggered", 2)}) {
            try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                    Connection client = kerf.getConnection();
                    PreparedStatement update = client.prepareStatement("UPDATE account SET balance = 1 WHERE id = ?")) {
                run(client, "SET @n = 0");
                for (int id : new int[] {1, 4, 7}) {
                    update.setInt(1, id);
                    update.addBatch();
                }
                update.executeBatch();
                assertThat(value(client, "SELECT @n")).isEqualTo("3");
                for (int id : new int[] {1, 2}) {
                    update.setInt(1, id);
                    update.addBatch();
                }
                update.executeBatch();
                Bank.add(client, 0, 1);
                for (String read : new String[] {"SELECT @n", "SET @m = @N", "SET @n = @n + 1", "SELECT 1, @n = 1"}) {
                    assertThatThrownBy(() -> run(client, read)).as(read).hasMessageContaining("several shards");
                }
                run(client, "SET @m = 1, @n = 10");
                Bank.add(client, 2, 1);
                assertThat(value(client, "SELECT @n")).isEqualTo("11");
            }
        }
    }

    @Test
    void postgres() throws Exception {
        TwoClients.assertSameAfter(
                Backend.POSTGRESQL,
                List.of(
                        "CREATE FUNCTION notes() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM set_config('app.last', (NEW.balance)::text, false), set_config('app.here', 'yes', true); RETURN NEW; END $$",
                        "CREATE TRIGGER notes BEFORE UPDATE ON account FOR EACH ROW EXECUTE FUNCTION notes()"),
                """
                UPDATE account SET balance = 5 WHERE id = 1
                b: UPDATE account SET balance = 6 WHERE id < 3
                %1$s
                b: %1$s
                BEGIN
                UPDATE account SET balance = 7 WHERE id = 2
                %1$s
                ROLLBACK
                %1$s
                BEGIN
                UPDATE account SET balance = 8 WHERE id = 2
                COMMIT
                %1$s
                UPDATE account SET balance = 9 - 2000000 * (id / 2) WHERE id < 3
                %1$s
                reconnect
                %1$s
                """.formatted(
                                "each concat(current_setting('app.last', true), '/', current_setting('app.here', true))"));
    }

    /** Called by H2. */
    public static final class Counts implements Trigger {
        @Override
        public void fire(Connection connection, Object[] before, Object[] after) throws SQLException {
            run(connection, "SET @n = @n + 1");
        }
    }

    @Test
    void h2() throws Exception {
        Bank bank = Bank.open(Backend.H2);
        bank.runEverywhere(
                "CREATE TRIGGER counts AFTER UPDATE ON account FOR EACH ROW CALL '" + Counts.class.getName() + "'");
        try (KerfDataSource kerf = bank.kerf(1);
                Connection client = kerf.getConnection()) {
            run(client, "SET @n = 0", "SET @other = 1");
            Bank.add(client, 1, 1);
            Bank.add(client, 2, 1);
            assertThat(value(client, "SELECT @n")).isEqualTo("2");
            run(client, "UPDATE account SET balance = 1");
            assertThat(value(client, "SELECT @other")).isEqualTo("1");
            assertThatThrownBy(() -> run(client, "SELECT @n")).hasMessageContaining("several shards");
        }
    }
}
