package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.Clients.state;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** DDL and transactions meet as they do on one database. */
class DdlInTransactionTest {
    @ParameterizedTest
    @EnumSource
    void ddlInATransactionActsAsInItsDialect(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        try (KerfDataSource kerf = bank.kerf(1);
                Connection connection = kerf.getConnection()) {
            connection.setAutoCommit(false);
            run(
                    connection,
                    "UPDATE account SET balance = 0 WHERE id IN (1, 2)",
                    "ALTER TABLE account ADD COLUMN note INT");
            connection.rollback();
            connection.setAutoCommit(true);

            boolean committed = backend != Backend.POSTGRESQL;
            assertThat(List.of(bank.balance(1), bank.balance(2))).containsOnly(committed ? 0 : Bank.OPENING);
            assertThat(state(() -> value(connection, "SELECT note FROM account"))
                            .isEmpty())
                    .isEqualTo(committed);
        }
    }

    @ParameterizedTest
    @EnumSource
    void ddlThatFailsOnOneShardIsUndoneOrSaysHowFarItGot(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        try (KerfDataSource kerf = bank.kerf(1);
                Connection connection = kerf.getConnection()) {
            run(connection, "UPDATE account SET balance = -5 WHERE id = 2");
            var failure = assertThatThrownBy(
                    () -> run(connection, "ALTER TABLE account ADD CONSTRAINT positive CHECK (balance >= 0)"));
            if (backend == Backend.POSTGRESQL) {
                failure.hasMessageContaining("violated");
                run(connection, "UPDATE account SET balance = -5");
            } else {
                failure.hasMessageFindingMatch("done on \\[ds_0.*ds_1.*] but not on \\[ds_2");
            }
        }
    }

    @Test
    void preparedStatementsOutliveDdlInPostgres() throws Exception {
        try (KerfDataSource kerf = Bank.open(Backend.POSTGRESQL).kerf(1)) {
            for (int width = 2; width < 5; width++) {
                try (Connection connection = kerf.getConnection();
                        PreparedStatement select = connection.prepareStatement("SELECT * FROM account WHERE id = ?")) {
                    connection.setAutoCommit(false);
                    for (int i = 0; i < 10; i++) {
                        select.setInt(1, 1);
                        assertThat(select.executeQuery().getMetaData().getColumnCount())
                                .isEqualTo(width);
                    }
                    connection.setAutoCommit(true);
                    run(connection, "ALTER TABLE account ADD COLUMN c" + width + " INT");
                }
            }
        }
    }
}
