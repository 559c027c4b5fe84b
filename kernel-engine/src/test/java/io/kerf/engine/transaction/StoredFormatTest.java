package io.kerf.engine.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What one release leaves in doubt, a later one has to resolve. None of this may change. */
class StoredFormatTest {
    private static final String TOKEN = "5b0c1b1e-7c53-4f0b-9a57-0d6f3b1f2a10";
    private static final String TRANSACTION = "00112233445566770000000000000001";

    @Test
    void aBranchIdNamesItsDeciderAndFitsMySqlsLimit() {
        BranchId id = new BranchId("0123456789abcdef", TRANSACTION, 2);
        assertThat(id).hasToString("kerf1_0123456789abcdef_00112233445566770000000000000001_2");
        assertThat(BranchId.parse(id.toString())).contains(id);
        assertThat(new BranchId(id.decider(), TRANSACTION, 9_999_999).toString())
                .hasSizeLessThanOrEqualTo(64);
        for (String other : List.of(
                "theirs",
                id + "'",
                id.toString().replace("kerf1", "kerf2"),
                id.toString().replace("_2", "_02"))) {
            assertThat(BranchId.parse(other)).isEmpty();
        }
    }

    @Test
    void aTransactionIsMarkedWithItsDecidersName() {
        assertThat(BranchId.mark("ds_0")).isEqualTo("3080");
        BranchId id = new BranchId("0123456789abcdef", "00112233445566773080000000000001", 1);
        assertThat(id.isMarkedFor("ds_0")).isTrue();
        assertThat(id.isMarkedFor("ds_1")).isFalse();
    }

    @Test
    void anIdentityIsAHashOfTheTokenAndThePlace() {
        assertThat(Ledger.identity(TOKEN, "shop", "public")).isEqualTo("84c8d3fb421cb9fd");
        assertThat(Ledger.identity(TOKEN, "", "shop")).isEqualTo("b4fa13e10a2d2059");
    }

    @Test
    void tablesAndBranchesOfTheFirstReleaseAreRecovered() throws Exception {
        List<SourceConfig> configs = Stream.of("OLD_0", "OLD_1")
                .map(name -> SourceConfig.of(name, "jdbc:h2:mem:" + name, null, null))
                .toList();
        try (Connection decider = DriverManager.getConnection(configs.get(0).url());
                Connection participant =
                        DriverManager.getConnection(configs.get(1).url())) {
            for (Connection connection : List.of(decider, participant)) {
                Sql.run(connection, """
                        CREATE TABLE kerf_identity (id INT NOT NULL PRIMARY KEY, token VARCHAR(36) NOT NULL);
                        CREATE TABLE kerf_decision (id VARCHAR(32) NOT NULL PRIMARY KEY, participants VARCHAR NOT NULL);
                        INSERT INTO kerf_identity VALUES (1, '%s');
                        CREATE TABLE t (n INT)""".formatted(TOKEN));
            }
            Sql.run(decider, "INSERT INTO kerf_decision VALUES ('" + TRANSACTION + "', '0c0f95e0cb8661f6')");
            for (int n = 1; n <= 2; n++) {
                try (Connection owner =
                        DriverManager.getConnection(configs.get(1).url())) {
                    owner.setAutoCommit(false);
                    Sql.run(owner, "INSERT INTO t VALUES (" + n + ")");
                    Sql.run(
                            owner,
                            "PREPARE COMMIT \"kerf1_9b504d76798655ea_0011223344556677000000000000000" + n + "_1\"");
                }
            }
            try (Sources sources = Sources.open(configs, Map.of());
                    Coordinator recovering = new Coordinator(sources, false)) {
                for (int i = 0;
                        i < 900
                                && !Sql.rows(decider, "SELECT id FROM kerf_decision")
                                        .isEmpty();
                        i++) {
                    Thread.sleep(100);
                }
            }
            assertThat(Sql.rows(decider, "SELECT id FROM kerf_decision")).isEmpty();
            assertThat(PreparedBranches.list(participant, Dialect.H2)).isEmpty();
            assertThat(Sql.rows(participant, "SELECT n FROM t")).containsExactly(List.of("1"));
        }
    }
}
