package example.tenant;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.kerf.api.error.ErrorCode;
import io.kerf.testkit.TestShards;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class TenantPluginTest {
    private static final String RULES = """
            rules:
            - !TENANT
              column: tenant
              tables: [invoice]
              tenants: {acme: ds_0, globex: ds_1}
            """;

    @Test
    void aTenantHasOneSourceAndAllLookLikeOneDatabase() throws SQLException {
        try (TestShards shards = TestShards.start(2, RULES)) {
            shards.assertAgrees(
                    "CREATE TABLE invoice (tenant VARCHAR(20), id INT, total INT, PRIMARY KEY (tenant, id))");
            shards.assertAgrees("INSERT INTO invoice VALUES ('acme', 1, 10), ('globex', 1, 30), ('acme', 2, 20)");

            shards.assertRoutes("SELECT * FROM invoice WHERE tenant = 'globex'", "ds_1");
            shards.assertRoutes("SELECT * FROM invoice WHERE id = 1", "ds_0", "ds_1");
            shards.assertAgrees("SELECT SUM(total) FROM invoice WHERE tenant = ?", "acme");
            shards.assertAgreesInOrder("SELECT tenant, total FROM invoice ORDER BY total DESC");
            assertEquals(
                    ErrorCode.NO_SHARD,
                    shards.assertRefused("INSERT INTO invoice VALUES ('stranger', 1, 0)")
                            .code());
        }
    }
}
