package example.slowlog;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.kerf.testkit.TestShards;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SlowLogPluginTest {
    @Test
    void aStatementIsOneLineOfJson(@TempDir Path folder) throws SQLException, IOException {
        Path log = folder.resolve("slow.json");
        try (TestShards shards = TestShards.start(1, "rules: [!SLOW_LOG {milliseconds: 0, file: '" + log + "'}]")) {
            shards.assertAgrees("SELECT\n1");
        }
        List<String> lines = Files.readAllLines(log);
        assertEquals(1, lines.size());
        assertTrue(lines.get(0).contains("\"sql\":\"SELECT\\n1\""), lines.get(0));
    }
}
