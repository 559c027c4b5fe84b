package io.kerf.engine.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class CountingCodeTest {
    @Test
    void routinesThatCannotBeReadMayCountRows() {
        assertThat(StoredCode.countsRows(question -> {
                    throw new SQLException("Too many connections", "08004", 1040);
                }))
                .isTrue();
    }
}
