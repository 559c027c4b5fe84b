package io.kerf.engine.execute.fetch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PaceTest {
    private static final long MICROSECOND = 1_000;

    private final Pace pace = new Pace();

    private int quickRunsUntilAlone() {
        int runs = 0;
        for (; !pace.isQuick(); runs++) {
            pace.ranTogether(20 * MICROSECOND);
        }
        return runs;
    }

    @Test
    void shardsAcrossANetworkAreAlwaysAskedInParallel() {
        for (int run = 0; run < 1000; run++) {
            pace.ranTogether(run % 4 == 0 ? 300 * MICROSECOND : 90 * MICROSECOND);
            assertThat(pace.isQuick()).isFalse();
        }
    }

    @Test
    void aQuickPlanStaysWithItsCaller() {
        assertThat(quickRunsUntilAlone()).isEqualTo(8);
        assertThat(pace.keepsUp(8, 600 * MICROSECOND)).isTrue();
        assertThat(pace.isQuick()).isTrue();
    }

    @Test
    void theMoreTimeWasLostTheLongerItRunsInParallel() {
        quickRunsUntilAlone();
        assertThat(pace.keepsUp(1, 2_100 * MICROSECOND)).isFalse();
        assertThat(quickRunsUntilAlone()).isEqualTo(10);
        assertThat(pace.keepsUp(1, 1_000_100 * MICROSECOND)).isFalse();
        assertThat(quickRunsUntilAlone()).isEqualTo(5000);
    }
}
