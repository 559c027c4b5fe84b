package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What MariaDB's code leaves is its client's also where the account may run that code, but not read it. */
class UnreadableCodeTest {
    /** More than a pool of 1 can keep connections for. */
    private static final int CROWD = 40;

    private static Bank bank;
    private static String yaml;
    private static String lock;

    private final List<Connection> crowd = new ArrayList<>();

    @BeforeAll
    static void makeCode() throws SQLException {
        bank = Bank.open(Backend.MARIADB);
        yaml = bank.yamlForNewUser("viewer", 1);
        lock = "'" + bank.database(0) + "'";
        try (Connection owner = bank.direct(0)) {
            run(
                    owner,
                    "CREATE FUNCTION noted() RETURNS INT BEGIN SET @noted = 4; RETURN 1; END",
                    "CREATE VIEW notes AS SELECT noted() AS n",
                    "CREATE VIEW plain AS SELECT 1 AS n",
                    "CREATE VIEW takes AS SELECT GET_LOCK(" + lock + ", 0) AS n",
                    "CREATE TABLE job (id INT)",
                    "CREATE TRIGGER locks BEFORE INSERT ON job FOR EACH ROW DO GET_LOCK(" + lock + ", 0)",
                    "CREATE FUNCTION take() RETURNS INT DETERMINISTIC NO SQL RETURN GET_LOCK(" + lock + ", 0)",
                    "CREATE FUNCTION tally() RETURNS INT BEGIN CREATE TEMPORARY TABLE IF NOT EXISTS calls (n INT);"
                            + " INSERT INTO calls VALUES (1); RETURN (SELECT COUNT(*) FROM calls); END",
                    "CREATE VIEW tallies AS SELECT tally() AS n",
                    "GRANT EXECUTE ON FUNCTION take TO viewer@'127.0.0.1'");
        }
        bank.runEverywhere("GRANT CREATE TEMPORARY TABLES ON * TO viewer@'127.0.0.1'");
    }

    @AfterEach
    void disperse() throws SQLException {
        for (Connection client : crowd) {
            client.close();
        }
    }

    private static KerfDataSource kerf() throws SQLException {
        return Kerf.builder().yaml(yaml).build();
    }

    private void gather(KerfDataSource kerf) throws SQLException {
        for (int i = 0; i < CROWD; i++) {
            crowd.add(kerf.getConnection());
            assertThat(value(crowd.get(i), "SELECT n FROM plain")).isEqualTo("1");
        }
    }

    private static boolean isLocked() throws SQLException {
        try (Connection direct = bank.direct(0)) {
            return value(direct, "SELECT IS_FREE_LOCK(" + lock + ")").equals("0");
        }
    }

    @Test
    void aVariableFollowsItsClient() throws Exception {
        try (KerfDataSource kerf = kerf();
                Connection client = kerf.getConnection()) {
            run(client, "SELECT n FROM notes");
            assertThat(value(client, "SELECT @noted FROM account WHERE id = 1")).isEqualTo("4");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT n FROM takes", "INSERT INTO job VALUES (1)", "SELECT take()"})
    void aLockIsHeldUntilItIsReleasedOrItsClientCloses(String takes) throws Exception {
        try (KerfDataSource kerf = kerf();
                Connection other = kerf.getConnection()) {
            try (Connection client = kerf.getConnection()) {
                run(client, "BEGIN", takes, "COMMIT");
                assertThat(value(other, "SELECT n FROM takes")).isEqualTo("0");
                assertThat(value(client, "SELECT RELEASE_LOCK(" + lock + ")")).isEqualTo("1");
                assertThat(isLocked()).isFalse();

                // A lock that Kerf knows of comes and goes meanwhile.
                run(client, takes, "DO GET_LOCK('known', 0)", "DO RELEASE_LOCK('known')");
                assertThat(value(other, "SELECT GET_LOCK(" + lock + ", 0)")).isEqualTo("0");
            }
            assertThat(isLocked()).isFalse();
        }
    }

    @Test
    void clientsThatHaveNothingGiveWayUnawares() throws Exception {
        try (KerfDataSource kerf = Kerf.builder()
                        .yaml(yaml + "sqlFederation: {maxInlineBytes: 1}")
                        .build();
                Connection first = kerf.getConnection()) {
            String federated = "SELECT COUNT(*) FROM plain JOIN account a JOIN account b ON a.id = b.id + n";
            assertThat(value(first, federated)).isEqualTo("59");
            gather(kerf);
            for (Connection client : crowd) {
                assertThat(value(client, federated)).isEqualTo("59");
            }
            assertThat(value(first, "SELECT n FROM plain")).isEqualTo("1");
        }
    }

    @Test
    void inACrowdATemporaryTableStaysAndALostLockIsReported() throws Exception {
        try (KerfDataSource kerf = kerf();
                Connection counter = kerf.getConnection();
                Connection holder = kerf.getConnection()) {
            assertThat(value(counter, "SELECT n FROM tallies")).isEqualTo("1");
            assertThat(value(holder, "SELECT n FROM takes")).isEqualTo("1");
            gather(kerf);

            assertThat(value(counter, "SELECT n FROM tallies")).isEqualTo("2");
            assertThat(isLocked()).isFalse();
            assertThatThrownBy(() -> run(holder, "SELECT 1")).hasMessageContaining("may not read");
        }
    }

    @Test
    void aDataSourceOfOneConnectionStillServesEveryClient() throws Exception {
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl(bank.urls().get(0));
            pool.setUsername("viewer");
            pool.setPassword(Backend.MARIADB.password());
            pool.setMaximumPoolSize(1);
            try (KerfDataSource kerf = Kerf.builder()
                    .dataSource("ds", UnsizedPoolTest.opaque(pool))
                    .build()) {
                Clients.runAll(3, id -> {
                    try (Connection client = kerf.getConnection()) {
                        for (int i = 0; i < 10; i++) {
                            assertThat(value(client, "SELECT n FROM plain")).isEqualTo("1");
                        }
                    }
                });
            }
        }
    }

    @Test
    void aLockOutlastsAReload(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("kerf.yaml"), yaml);
        try (Connection client = DriverManager.getConnection("jdbc:kerf:" + file)) {
            run(client, "SELECT n FROM takes");
            Files.writeString(file, yaml.replace("maxPoolSize: 1", "maxPoolSize: 2"));
            run(client, "RELOAD");
            assertThat(value(client, "SELECT RELEASE_LOCK(" + lock + ")")).isEqualTo("1");
        }
    }

    @Test
    void aLockOnAFormerPrimaryIsReportedAsLost(@TempDir Path folder) throws Exception {
        String source = yaml.lines().skip(1).findFirst().orElseThrow();
        String group = "dataSources:\n" + source + "\n" + source.replace("ds_0", "ds_1") + """

                rules:
                - !READWRITE_SPLITTING
                  dataSourceGroups:
                    both: {writeDataSourceName: %s, readDataSourceNames: [%s]}
                """;
        Path file = Files.writeString(folder.resolve("kerf.yaml"), group.formatted("ds_0", "ds_1"));
        try (Connection holder = DriverManager.getConnection("jdbc:kerf:" + file);
                Connection reader = DriverManager.getConnection("jdbc:kerf:" + file)) {
            run(holder, "INSERT INTO job VALUES (1)");
            run(reader, "BEGIN", "SELECT n FROM plain FOR UPDATE", "COMMIT", "SELECT n FROM plain");
            Files.writeString(file, group.formatted("ds_1", "ds_0"));
            run(reader, "RELOAD");

            Bank.await("the lock is given up", () -> !isLocked());
            assertThatThrownBy(() -> run(holder, "SELECT 1")).hasMessageContaining("may not read");
            assertThat(value(reader, "SELECT n FROM plain")).isEqualTo("1");
        }
    }

    /** Kerf reads only the code of its sources' own databases. */
    @ParameterizedTest
    @ValueSource(strings = {"SELECT n FROM afar", "SELECT near()", "INSERT INTO job VALUES (1)"})
    void codeOfAnotherDatabase(String takes) throws Exception {
        String call = bank.database(0) + ".take() + " + bank.database(0) + ".noted()";
        Bank other = Bank.open(Backend.MARIADB);
        try (Connection owner = other.direct(0)) {
            run(
                    owner,
                    "CREATE TABLE job (id INT)",
                    switch (takes) {
                        case "SELECT n FROM afar" -> "CREATE VIEW afar AS SELECT " + call + " AS n";
                        case "SELECT near()" -> "CREATE FUNCTION near() RETURNS INT RETURN " + call;
                        default -> "CREATE TRIGGER far BEFORE INSERT ON job FOR EACH ROW DO " + call;
                    });
        }
        try (KerfDataSource kerf = other.kerf(1);
                Connection client = kerf.getConnection();
                Connection next = kerf.getConnection()) {
            run(client, takes);
            assertThat(value(next, "SELECT GET_LOCK(" + lock + ", 0)")).isEqualTo("0");
            assertThat(value(client, "SELECT @noted FROM account WHERE id = 1")).isEqualTo("4");
        }
    }
}
