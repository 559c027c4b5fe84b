package io.kerf.engine.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class CensusTest {
    private final List<Integer> meanwhile = new ArrayList<>();
    private final Census<Integer> census = new Census<>(link -> read());
    private int readings;
    private long now;

    /** Another statement comes while the second reading is under way. */
    private int read() throws SQLException {
        if (++readings == 2) {
            meanwhile.add(census.get(null, 0, now));
        }
        return readings;
    }

    @Test
    void oneStatementRenewsItWhileTheOthersGoOn() throws SQLException {
        int millis = 0;
        while (census.get(null, 0, now) == 1) {
            now = TimeUnit.MILLISECONDS.toNanos(++millis);
        }
        assertThat(meanwhile).containsExactly(1);
        assertThat(readings).isEqualTo(2);
        assertThat(census.get(null, 1, now)).isEqualTo(3);
    }
}
