package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** WITH CONSISTENT SNAPSHOT shows all sources at one moment, whichever process writes to them. */
class CommonSnapshotTest {
    private static final String BEGIN = "START TRANSACTION WITH CONSISTENT SNAPSHOT";
    private static final String TOTAL = "SELECT SUM(balance) FROM account";

    @Test
    void noTransferIsSeenByHalves() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        AtomicBoolean done = new AtomicBoolean();
        try (KerfDataSource writing = bank.kerf(1);
                KerfDataSource reading = bank.kerf(1);
                Connection writer = writing.getConnection();
                Connection reader = reading.getConnection()) {
            Object total = value(reader, TOTAL);
            Future<Optional<SQLException>> transfers = Clients.attempt(() -> {
                for (int i = 0; !done.get(); i++) {
                    run(writer, "BEGIN");
                    Bank.add(writer, i % 3, -1);
                    Bank.add(writer, (i + 1) % 3, 1);
                    run(writer, "COMMIT", "DO SLEEP(0.005)");
                }
            });
            try {
                for (int round = 0; round < 30; round++) {
                    run(reader, BEGIN);
                    assertThat(value(reader, TOTAL)).isEqualTo(total);
                    run(reader, "COMMIT");
                }
            } finally {
                done.set(true);
            }
            assertThat(Clients.result(transfers)).isEmpty();

            run(reader, BEGIN);
            run(writer, "UPDATE account SET balance = balance + 1");
            assertThat(value(reader, TOTAL)).isEqualTo(total);
            run(reader, "UPDATE account SET balance = balance - 1", "COMMIT");
            bank.assertTotalHolds();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"READ COMMITTED", "SERIALIZABLE"})
    void otherLevelsHaveNoSnapshotAndSoNeedAndTakeNoLocks(String level) throws Exception {
        Bank bank = Bank.open(Backend.MARIADB).through(url -> url + "?sessionVariables=innodb_lock_wait_timeout=1");
        try (KerfDataSource kerf = bank.kerf(2);
                Connection writer = kerf.getConnection();
                Connection reader = kerf.getConnection()) {
            String spread = "UPDATE rate SET n = n + 1";
            run(reader, "SET SESSION TRANSACTION ISOLATION LEVEL " + level);
            run(writer, spread);
            run(reader, BEGIN);
            run(writer, spread, "BEGIN", spread);
            run(reader, BEGIN);
            run(writer, "COMMIT");
            assertThat(value(reader, "SELECT n FROM rate")).isEqualTo("3");
        }
    }

    @Test
    void aBranchInDoubtKeepsItFromStarting() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        try (Connection lost = bank.direct(1)) {
            run(lost, "XA START 'doubt'", "UPDATE account SET balance = 0", "XA END 'doubt'", "XA PREPARE 'doubt'");
        }
        try (KerfDataSource kerf = bank.kerf(1);
                Connection reader = kerf.getConnection();
                Connection direct = bank.direct(1)) {
            try {
                assertThatThrownBy(() -> run(reader, BEGIN)).hasMessageContaining("no data source has an open write");
            } finally {
                run(direct, "XA ROLLBACK 'doubt'");
            }
            // It has left neither a transaction nor locks.
            Bank.add(reader, 0, 5);
            assertThat(bank.balance(0)).isEqualTo(Bank.OPENING + 5);
        }
    }
}
