package io.kerf.engine.execute.watch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Phaser;
import org.junit.jupiter.api.Test;

class CountersTest {
    /** More than there are stripes, so that some share one. */
    private static final int THREADS = 20;

    private static final int ROUNDS = 5_000;
    private static final int CALLS = 0;
    private static final int UNUSED = 1;
    private static final int HIGHEST = 2;

    private final Counters counters = new Counters(HIGHEST + 1);

    @Test
    void nothingIsLostWhileTheySpread() throws InterruptedException {
        Phaser start = new Phaser(THREADS);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int number = i;
            threads.add(new Thread(() -> {
                start.arriveAndAwaitAdvance();
                for (int round = 1; round <= ROUNDS; round++) {
                    counters.add(CALLS, 1);
                    counters.raise(HIGHEST, round + number);
                    if (round == ROUNDS / 2) {
                        counters.spread();
                    }
                }
            }));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        assertThat(counters.sum(CALLS)).isEqualTo(THREADS * ROUNDS);
        assertThat(counters.sum(UNUSED)).isZero();
        assertThat(counters.max(HIGHEST)).isEqualTo(ROUNDS + THREADS - 1);
    }

    @Test
    void aResetClearsWhatCameBeforeTheSpreadAndAfterIt() {
        counters.add(CALLS, 3);
        counters.raise(HIGHEST, 9);
        counters.spread();
        counters.add(CALLS, 4);
        counters.raise(HIGHEST, 5);
        assertThat(counters.sum(CALLS)).isEqualTo(7);
        assertThat(counters.max(HIGHEST)).isEqualTo(9);

        counters.reset();
        assertThat(counters.add(CALLS, 1)).isOne();
        counters.spread();
        assertThat(counters.sum(CALLS)).isOne();
        assertThat(counters.max(HIGHEST)).isZero();
    }
}
