package io.kerf.it.transaction;

import static io.kerf.it.transaction.Bank.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Server;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.ResourceAccessMode;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Cuts the commit before and after each of its steps, in every way. */
class CrashTest {
    private static final Map<Backend, Server> SERVERS = new EnumMap<>(Backend.class);

    @TempDir
    Path folder;

    private static synchronized Server server(Backend backend) {
        return SERVERS.computeIfAbsent(backend, absent -> backend.startPrivateServer());
    }

    @AfterAll
    static void stopServers() {
        SERVERS.values().forEach(Server::close);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @Execution(ExecutionMode.CONCURRENT)
    @ResourceLock(value = "servers", mode = ResourceAccessMode.READ)
    void anotherKerfFinishesWhatAKilledProcessLeft(Backend backend) throws Exception {
        Bank bank = Bank.open(backend, server(backend));
        try (Relay relay = new Relay(server(backend).port())) {
            Process victim = Victim.start(folder, bank.through(relay::divert));
            try {
                awaitEveryCut(victim, () -> relay.reached().size());
            } finally {
                victim.destroyForcibly().waitFor();
            }
        }
        assertThat(bank.prepared()).isNotEmpty();

        try (KerfDataSource kerf = bank.kerf(1)) {
            assertEachEndedAsDecided(bank);
            await("the decisions are deleted", () -> bank.decisions().isEmpty());
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @Execution(ExecutionMode.CONCURRENT)
    @ResourceLock(value = "servers", mode = ResourceAccessMode.READ)
    void commitsThatAreCutAfterAReloadEndAsDecided(Backend backend) throws Exception {
        Bank bank = Bank.open(backend, server(backend));
        try (Relay relay = new Relay(server(backend).port());
                KerfDataSource kerf = bank.through(relay::divert).kerf(Cut.ALL.size())) {
            var transfers = holdTransfers(kerf, relay);
            kerf.reload();
            relay.shut();
            for (var transfer : transfers.values()) {
                Clients.result(transfer);
            }
            assertThat(bank.prepared()).isNotEmpty();
            // Now the rules under which they began are two reloads old, and their branches are in doubt.
            kerf.reload();
            relay.reopen();
            assertEachEndedAsDecided(bank);
        }
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void h2FilesAreWholeAfterAKill() throws Exception {
        Bank bank = Bank.fill(
                Backend.H2,
                Stream.of("a", "b", "c")
                        .map(name -> "jdbc:h2:" + folder.resolve(name))
                        .toList());
        killAtEveryCut(bank);
        assertRecoveredOnH2(bank);
    }

    private void killAtEveryCut(Bank bank) throws Exception {
        Process victim = Victim.start(folder, bank);
        try {
            awaitEveryCut(
                    victim, () -> Files.readAllLines(folder.resolve("out")).size());
        } finally {
            victim.destroyForcibly().waitFor();
        }
        assertThat(bank.prepared()).isNotEmpty();
    }

    private static void assertRecoveredOnH2(Bank bank) throws Exception {
        try (KerfDataSource kerf = bank.kerf(1)) {
            await("no branch is in doubt", () -> bank.prepared().isEmpty());
            for (Cut cut : Cut.ALL) {
                // Between H2's commit and Kerf's checkpoint it may go either way, and the client has been told nothing.
                boolean open = cut.equals(new Cut(Cut.Step.DECIDE, true));
                assertEnded(bank, cut, open ? bank.balance(cut.account(0)) != Bank.OPENING : cut.commits());
            }
        }
    }

    private void awaitEveryCut(Process victim, Callable<Integer> reached) throws Exception {
        await("every cut is reached", () -> {
            assertThat(Files.readString(folder.resolve("err"))).doesNotContain("Exception in thread");
            assertThat(victim.isAlive()).isTrue();
            return reached.call() == Cut.ALL.size();
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @ResourceLock("servers")
    void aDroppedConnectionGetsTheTrueOutcome(Backend backend) throws Exception {
        Bank bank = Bank.open(backend, server(backend));
        try (Relay relay = new Relay(server(backend).port());
                KerfDataSource kerf = bank.through(relay::divert).kerf(Cut.ALL.size())) {
            var transfers = holdTransfers(kerf, relay);
            relay.dropHeld();

            for (Cut cut : Cut.ALL) {
                Optional<String> state = Clients.result(transfers.get(cut)).map(SQLException::getSQLState);
                assertThat(state).as("%s", cut).isEqualTo(cut.commits() ? Optional.empty() : Optional.of("40000"));
            }
            assertEachEndedAsDecided(bank);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @ResourceLock("servers")
    void aCrashedDatabaseLeavesTheOutcomeUnknownUntilItIsBack(Backend backend) throws Exception {
        Server server = server(backend);
        Bank bank = Bank.open(backend, server);
        try (Relay relay = new Relay(server.port());
                KerfDataSource kerf = bank.through(relay::divert).kerf(Cut.ALL.size())) {
            var transfers = holdTransfers(kerf, relay);
            Map<Cut, String> states = new HashMap<>();
            server.kill();
            try {
                relay.shut();
                for (Cut cut : Cut.ALL) {
                    states.put(
                            cut,
                            Clients.result(transfers.get(cut))
                                    .map(SQLException::getSQLState)
                                    .orElse("done"));
                }
            } finally {
                server.start();
            }
            assertThat(bank.prepared()).isNotEmpty();
            relay.reopen();

            assertEachEndedAsDecided(bank);
            states.forEach((cut, state) -> assertThat(state)
                    .as("%s", cut)
                    .isEqualTo(
                            switch (cut.step()) {
                                case RECORD, PREPARE -> "40000";
                                case DECIDE -> "08007";
                                case FINISH -> "done";
                            }));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @Execution(ExecutionMode.CONCURRENT)
    @ResourceLock(value = "servers", mode = ResourceAccessMode.READ)
    void recoveryLeavesALiveOwnersUndecidedBranchesAlone(Backend backend) throws Exception {
        Bank bank = Bank.open(backend, server(backend));
        Cut undecided = new Cut(Cut.Step.DECIDE, false);
        Cut decided = new Cut(Cut.Step.DECIDE, true);
        try (Relay relay = new Relay(server(backend).port());
                KerfDataSource owner = bank.through(relay::divert).kerf(2);
                KerfDataSource other = bank.kerf(1)) {
            var held = transfer(owner, undecided);
            await("the first is held", () -> relay.reached().contains(undecided));
            List<String> branches = bank.prepared();
            var slow = transfer(owner, decided);
            await("the second is held", () -> relay.reached().contains(decided));

            // Long enough for several rounds. MariaDB keeps a connected owner's branches from everyone else.
            Thread.sleep(4000);
            assertThat(branches).hasSize(2);
            assertThat(bank.prepared()).containsAll(branches);

            relay.dropHeld();
            assertThat(Clients.result(held)).isPresent();
            assertThat(Clients.result(slow).map(SQLException::getSQLState).orElse("08007"))
                    .isEqualTo("08007");
            await("no branch is in doubt", () -> bank.prepared().isEmpty());
            assertEnded(bank, undecided, false);
            assertEnded(bank, decided, true);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @Execution(ExecutionMode.CONCURRENT)
    @ResourceLock(value = "servers", mode = ResourceAccessMode.READ)
    void theTotalHoldsUnderLiveTrafficWithTwoKerfsRecovering(Backend backend) throws Exception {
        Bank bank = Bank.open(backend, server(backend));
        int clients = 6;
        AtomicInteger committed = new AtomicInteger();
        AtomicBoolean faulty = new AtomicBoolean(true);
        try (Relay relay = new Relay(server(backend).port());
                KerfDataSource first = bank.through(relay::divert).kerf(clients);
                KerfDataSource second = bank.kerf(clients)) {
            Future<Boolean> faults = Clients.start(() -> {
                Random random = new Random(1);
                try {
                    for (int i = 1; i <= 100; i++) {
                        int before = committed.get();
                        await("transfers go on", () -> committed.get() > before);
                        relay.dropOne(random);
                        if (i % 25 == 0) {
                            relay.shut();
                            Thread.sleep(500);
                            relay.reopen();
                        }
                    }
                    return true;
                } finally {
                    faulty.set(false);
                }
            });
            int[] done = new int[clients];
            int[] unknown = new int[clients];
            Clients.runAll(clients, client -> {
                while (faulty.get()) {
                    try (Connection connection = (client == 0 ? second : first).getConnection()) {
                        connection.setAutoCommit(false);
                        for (int i = 0; i < 3; i++) {
                            int source = (client + i) % 3;
                            Bank.add(connection, client * 3 + source, source == 0 ? 2 : -1);
                        }
                        connection.commit();
                        done[client]++;
                        committed.incrementAndGet();
                    } catch (SQLException e) {
                        unknown[client] += "08007".equals(e.getSQLState()) ? 1 : 0;
                    }
                }
            });
            Clients.result(faults);

            await("no branch is in doubt", () -> bank.prepared().isEmpty());
            bank.assertTotalHolds();
            for (int client = 0; client < clients; client++) {
                assertThat(Bank.OPENING - bank.balance(client * 3 + 1))
                        .isBetween(done[client], done[client] + unknown[client]);
            }
            await("the decisions are deleted", () -> bank.decisions().isEmpty());
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @Execution(ExecutionMode.CONCURRENT)
    @ResourceLock(value = "servers", mode = ResourceAccessMode.READ)
    void otherApplicationsAndCopiesOfTheDatabasesAreLeftAlone(Backend backend) throws Exception {
        Bank bank = Bank.open(backend, server(backend));
        Bank copy = Bank.open(backend, server(backend));
        try (KerfDataSource kerf = bank.kerf(1);
                KerfDataSource staging = copy.kerf(1)) {
            assertThat(kerf.check()).isEmpty();
            assertThat(staging.check()).isEmpty();
        }
        List<String> tokens = bank.everywhere("SELECT token FROM kerf_identity");
        for (int source = 0; source < 3; source++) {
            try (Connection connection = copy.direct(source)) {
                Queries.run(connection, "UPDATE kerf_identity SET token = '" + tokens.get(source) + "'");
            }
        }
        Cut cut = new Cut(Cut.Step.DECIDE, true);
        try (Relay relay = new Relay(server(backend).port());
                KerfDataSource kerf = bank.through(relay::divert).kerf(1)) {
            var transfer = transfer(kerf, cut);
            await("the cut is reached", () -> relay.reached().contains(cut));
            relay.shut();
            assertThat(Clients.result(transfer)).isPresent();
        }
        boolean mysql = backend == Backend.MARIADB;
        String theirs = bank.database(1);
        try (Connection stranger = bank.direct(1)) {
            Queries.run(stranger, mysql ? "XA START '" + theirs + "'" : "BEGIN", "UPDATE rate SET n = 1");
            Queries.run(
                    stranger,
                    mysql
                            ? new String[] {"XA END '" + theirs + "'", "XA PREPARE '" + theirs + "'"}
                            : new String[] {"PREPARE TRANSACTION '" + theirs + "'"});
        }
        List<String> before = bank.prepared();
        assertThat(before).hasSize(3);

        // The copy would find no decision, and roll the branches back.
        Bank mixed = new Bank(
                backend,
                List.of(copy.urls().get(0), bank.urls().get(1), bank.urls().get(2)));
        try (KerfDataSource staging = mixed.kerf(1)) {
            Thread.sleep(4000);
            assertThat(bank.prepared()).containsExactlyInAnyOrderElementsOf(before);
        }
        try (KerfDataSource kerf = bank.kerf(1)) {
            await("only the stranger's is left", () -> bank.prepared().equals(List.of(theirs)));
            assertEnded(bank, cut, true);
        }
        try (Connection stranger = bank.direct(1)) {
            Queries.run(stranger, mysql ? "XA ROLLBACK '" + theirs + "'" : "ROLLBACK PREPARED '" + theirs + "'");
        }
    }

    /** Embedded H2 names a database by its file, so files of one name in several folders are like copies on several servers. */
    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aShardThatWasCopiedFromTheDeciderDoesNotAnswerForIt() throws Exception {
        Bank bank = Bank.fill(
                Backend.H2,
                Stream.of("a", "b", "c")
                        .map(name -> "jdbc:h2:" + folder.resolve(name).resolve("shard"))
                        .toList());
        try (KerfDataSource kerf = bank.kerf(1)) {
            assertThat(kerf.check()).isEmpty();
        }
        for (int source = 0; source < 3; source++) {
            try (Connection connection = bank.direct(source)) {
                Queries.run(connection, "UPDATE kerf_identity SET token = 'copied'");
            }
        }
        killAtEveryCut(bank);
        for (String away : bank.urls().subList(0, 2)) {
            try (KerfDataSource kerf = bank.through(url -> url.equals(away) ? url + "_away;IFEXISTS=TRUE" : url)
                    .kerf(1)) {
                // Long enough to roll back a branch, and then to delete a decision.
                Thread.sleep(away.equals(bank.urls().get(0)) ? 2000 : 6000);
            }
        }
        assertRecoveredOnH2(bank);
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    @ResourceLock(value = "servers", mode = ResourceAccessMode.READ)
    void aBranchOfAClientWithARoleIsEndedByItsOwnerAndByRecovery() throws Exception {
        Backend backend = Backend.POSTGRESQL;
        Bank bank = Bank.open(backend, server(backend));
        try (KerfDataSource administrator = bank.kerf(1)) {
            assertThat(administrator.check()).isEmpty();
        }
        Cut cut = new Cut(Cut.Step.DECIDE, true);
        try (Relay relay = new Relay(server(backend).port())) {
            String yaml = bank.yamlForNewUser("teller", 1);
            for (int source = 0; source < 3; source++) {
                try (Connection connection = bank.direct(source)) {
                    Queries.run(
                            connection,
                            source == 0 ? "CREATE ROLE tenant ROLE teller" : "SELECT 1",
                            "GRANT ALL ON account TO tenant");
                }
            }
            try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                    Connection connection = kerf.getConnection()) {
                Queries.run(connection, "BEGIN", "SET LOCAL ROLE tenant");
                Bank.add(connection, 58, 1);
                Bank.add(connection, 57, -1);
                Queries.run(connection, "COMMIT");
                assertThat(bank.prepared()).isEmpty();
                Queries.run(connection, "SET ROLE tenant", "UPDATE account SET balance = balance WHERE id < 3");
                assertThat(bank.prepared()).isEmpty();
                assertThat(Queries.value(connection, "SELECT current_user FROM account WHERE id = 1"))
                        .isEqualTo("tenant");
            }
            String diverted =
                    bank.through(relay::divert).yaml(1, "").replace("username: " + backend.user(), "username: teller");
            try (KerfDataSource kerf = Kerf.builder().yaml(diverted).build();
                    Connection connection = kerf.getConnection()) {
                Queries.run(connection, "SET ROLE tenant");
                var transfer = Clients.attempt(() -> cut.transfer(connection));
                await("the cut is reached", () -> relay.reached().contains(cut));
                relay.shut();
                assertThat(Clients.result(transfer)).isPresent();
            }
            try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build()) {
                await("no branch is in doubt", () -> bank.prepared().isEmpty());
            }
        }
        assertEnded(bank, cut, true);
        bank.assertTotalHolds();
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    @Execution(ExecutionMode.CONCURRENT)
    @ResourceLock(value = "servers", mode = ResourceAccessMode.READ)
    void closeEndsACommitWhoseShardHasFallenSilent(Backend backend) throws Exception {
        Bank bank = Bank.open(backend, server(backend));
        Cut cut = new Cut(Cut.Step.DECIDE, false);
        try (Relay relay = new Relay(server(backend).port());
                KerfDataSource kerf = bank.through(relay::divert).kerf(1)) {
            Connection connection = kerf.getConnection();
            var transfer = Clients.attempt(() -> cut.transfer(connection));
            await("the cut is reached", () -> relay.reached().contains(cut));
            assertThat(Clients.result(Clients.attempt(connection::close))).isEmpty();
            assertThat(Clients.result(transfer)).isPresent();
            relay.dropHeld();
            await("no branch is in doubt", () -> bank.prepared().isEmpty());
            assertEnded(bank, cut, false);
        }
    }

    private static Map<Cut, Future<Optional<SQLException>>> holdTransfers(KerfDataSource kerf, Relay relay)
            throws Exception {
        var transfers = Cut.ALL.stream().collect(Collectors.toMap(cut -> cut, cut -> transfer(kerf, cut)));
        await("every cut is reached", () -> {
            for (var transfer : transfers.values()) {
                assertThat(transfer.isDone() ? transfer.get() : Optional.empty())
                        .isEmpty();
            }
            return relay.reached().size() == Cut.ALL.size();
        });
        return transfers;
    }

    private static Future<Optional<SQLException>> transfer(KerfDataSource kerf, Cut cut) {
        return Clients.attempt(() -> {
            try (Connection connection = kerf.getConnection()) {
                cut.transfer(connection);
            }
        });
    }

    private static void assertEachEndedAsDecided(Bank bank) throws Exception {
        await("no branch is in doubt", () -> bank.prepared().isEmpty());
        for (Cut cut : Cut.ALL) {
            assertEnded(bank, cut, cut.commits());
        }
        bank.assertTotalHolds();
    }

    private static void assertEnded(Bank bank, Cut cut, boolean committed) throws SQLException {
        List<Integer> changes = new ArrayList<>();
        for (int source = 0; source < 3; source++) {
            changes.add(bank.balance(cut.account(source)) - Bank.OPENING);
        }
        assertThat(changes).as("%s", cut).isEqualTo(committed ? List.of(-2, 1, 1) : List.of(0, 0, 0));
    }
}
