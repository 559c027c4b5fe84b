package io.kerf.engine.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClaimsTest {

    /** Kerfs of two releases at once must claim a value by one number. */
    @Test
    void aClaimKeepsItsNumber() {
        for (Object value : List.of(7, 7L, " 7", new BigDecimal("7.00"))) {
            assertThat(Claims.number("orders", List.of("id", Claims.loosely(value))))
                    .isEqualTo(-7388972486884267931L);
        }
    }
}
