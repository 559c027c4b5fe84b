package io.kerf.it.merge;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.merge.Shown.Agreement;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

/** MariaDB streams one result for each connection, so a streamed scan asks each source only once. */
class StreamedScanTest {
    private static final int STREAM = Integer.MIN_VALUE;
    private static final String SCAN = "SELECT id, mood, s FROM m WHERE id > ? ORDER BY mood DESC, s, id";

    private static long unions(Twin twin, int fetchSize, String sql, Object... parameters) {
        Shown preview = Shown.fetching(fetchSize, twin.client(), "PREVIEW " + sql, parameters);
        assertThat(preview.rows()).isNotEmpty();
        return preview.rows().stream()
                .filter(unit -> unit.contains("UNION ALL"))
                .count();
    }

    @Test
    void onlyWhereItHelpsAndChangesNoValue() throws SQLException {
        Twin twin = Samples.shared(Backend.MARIADB);
        assertThat(unions(twin, STREAM, SCAN, 3)).isEqualTo(2);
        assertThat(unions(twin, STREAM, "SELECT id FROM m")).isEqualTo(2);
        // Buffered, only the source with three shards has a round trip to save.
        assertThat(unions(twin, 0, SCAN, 3)).isOne();
        assertThat(unions(twin, STREAM, SCAN + " LIMIT 5", 3)).isZero();
        assertThat(unions(twin, STREAM, SCAN + " FOR UPDATE", 3)).isZero();
        assertThat(unions(twin, STREAM, "SELECT flag FROM m")).isZero();
        assertThat(unions(twin, STREAM, "SELECT id FROM m WHERE k IN (0, 1)")).isZero();
        assertThat(unions(Samples.shared(Backend.POSTGRESQL), 10, "SELECT id FROM m"))
                .isOne();
    }

    @Test
    void rowsAndMetadataAreThoseOfOneTable() throws SQLException {
        Twin twin = Samples.shared(Backend.MARIADB);
        try (Connection client = twin.connect();
                Statement statement = client.createStatement()) {
            for (boolean autoCommit : new boolean[] {true, false}) {
                client.setAutoCommit(autoCommit);
                for (int from : new int[] {0, 100}) {
                    Shown.fetching(STREAM, client, SCAN, from)
                            .assertAgrees(Shown.of(twin.oracle(), SCAN, from), Agreement.IN_ORDER, SCAN);
                }
                statement.setFetchSize(STREAM);
                try (ResultSet rows = statement.executeQuery("SELECT id FROM m ORDER BY id")) {
                    assertThat(rows.getMetaData().getTableName(1)).isEqualTo("m");
                }
            }
        }
    }
}
