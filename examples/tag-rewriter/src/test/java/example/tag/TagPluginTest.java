package example.tag;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.kerf.testkit.TestShards;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class TagPluginTest {
    @Test
    void aStatementCarriesTheTagAndKeepsItsAnswer() throws SQLException {
        try (TestShards shards = TestShards.start(2, "rules: [!TAG {application: billing}]")) {
            shards.assertAgrees("CREATE TABLE t (a INT)");
            shards.assertAgrees("INSERT INTO t VALUES (1), (2)");
            shards.assertAgrees("SELECT a FROM t WHERE a > ?", 1);
            assertEquals(
                    "/* application=billing */ SELECT a FROM t",
                    shards.preview("SELECT a FROM t").get(0).sql());
        }
    }
}
