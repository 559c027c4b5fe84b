package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import java.sql.Connection;
import org.junit.jupiter.api.Test;

/** InnoDB shows a commit before it is on disk. Recovery forces it there by a commit of its own, which is made to fail here. */
class DurableDecisionTest {

    @Test
    void recoveryFollowsNoDecisionThatItCouldNotFlush() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        try (KerfDataSource kerf = bank.kerf(1)) {
            assertThat(kerf.check()).isEmpty();
        }
        String identity = "SELECT LEFT(SHA2(CONCAT(token, '//', DATABASE()), 256), 16) FROM kerf_identity";
        String transaction = "0123456789abcdef%04x0123456789ab".formatted("ds_0".hashCode() & 0xffff);
        try (Connection decider = bank.direct(0)) {
            try (Connection participant = bank.direct(1)) {
                String participants = value(participant, identity);
                String branch = "'kerf1_" + value(decider, identity) + "_" + transaction + "_1'";
                run(
                        participant,
                        "XA START " + branch,
                        "UPDATE account SET balance = 1 WHERE id = 1",
                        "XA END " + branch,
                        "XA PREPARE " + branch);
                run(
                        decider,
                        "INSERT INTO kerf_decision VALUES ('" + transaction + "', '" + participants + "')",
                        "CREATE TABLE attempt (n INT) ENGINE = MEMORY",
                        "CREATE TRIGGER fails AFTER INSERT ON kerf_decision FOR EACH ROW"
                                + " BEGIN INSERT INTO attempt VALUES (1); SIGNAL SQLSTATE '45000'; END");
            }
            try (KerfDataSource kerf = bank.kerf(1)) {
                Bank.await(
                        "a second attempt",
                        () -> Queries.column(decider, "SELECT n FROM attempt", 1)
                                        .size()
                                > 1);
                assertThat(bank.prepared()).hasSize(1);
                run(decider, "DROP TRIGGER fails");
                Bank.await("the commit", () -> bank.prepared().isEmpty());
                try (Connection client = kerf.getConnection()) {
                    assertThat(value(client, "SELECT balance FROM account WHERE id = 1"))
                            .isEqualTo("1");
                }
            }
        }
    }
}
