package io.kerf.engine.merge.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class KeysTest {
    private final Random random = new Random(7);

    @Test
    void doublesSortAsNumbersWithOneZeroAndNaNLast() {
        double[] ascending = {
            Double.NEGATIVE_INFINITY,
            -Double.MAX_VALUE,
            -1,
            -Double.MIN_VALUE,
            0,
            Double.MIN_VALUE,
            1,
            Double.POSITIVE_INFINITY,
            Double.NaN
        };
        assertThat(Arrays.stream(ascending).mapToLong(KeysTest::key).toArray())
                .isSorted()
                .doesNotHaveDuplicates();
        assertThat(key(-0.0)).isEqualTo(key(0.0));
        for (int i = 0; i < 10_000; i++) {
            double one = Double.longBitsToDouble(random.nextLong());
            double other = Double.longBitsToDouble(random.nextLong());
            assertThat(Long.compare(key(one), key(other))).isEqualTo(Double.compare(one, other));
        }
    }

    private static long key(double value) {
        KeyValue key = new KeyValue();
        ScalarKeys.setDouble(value, false, key);
        return key.high;
    }

    @Test
    void textsSortByCodePointOrByUnit() {
        for (int i = 0; i < 10_000; i++) {
            String one = text();
            String other = text();
            assertThat(Integer.signum(new StringKeys.Text(1, false, true).compare(key(one), key(other))))
                    .isEqualTo(Integer.signum(Arrays.compareUnsigned(one.getBytes(UTF_8), other.getBytes(UTF_8))));
            assertThat(Integer.signum(new StringKeys.Text(1, false, false).compare(key(one), key(other))))
                    .isEqualTo(Integer.signum(one.compareTo(other)));
        }
    }

    private String text() {
        int[] alphabet = {' ', 'a', 0xe9, 0xd7ff, 0xe000, 0xffff, 0x10000, 0x1f600, 0x1f601};
        StringBuilder text = new StringBuilder();
        random.ints(random.nextInt(4), 0, alphabet.length).forEach(i -> text.appendCodePoint(alphabet[i]));
        return text.toString();
    }

    private static KeyValue key(String text) {
        KeyValue key = new KeyValue();
        key.rest = text;
        key.low = text.length();
        return key;
    }

    @Test
    void weightsCompareAsIfPadded() {
        byte[] space = {2, 9};
        for (int i = 0; i < 10_000; i++) {
            byte[] one = weights();
            byte[] other = weights();
            assertThat(StringKeys.compareBytes(one, other, space, 100))
                    .isEqualTo(Integer.signum(Arrays.compareUnsigned(padded(one, space), padded(other, space))));
        }
    }

    private byte[] weights() {
        byte[] alphabet = {2, 9, 2, 9, 0, -1};
        byte[] weights = new byte[2 * random.nextInt(4)];
        for (int i = 0; i < weights.length; i++) {
            weights[i] = alphabet[random.nextInt(alphabet.length)];
        }
        return weights;
    }

    private static byte[] padded(byte[] weights, byte[] space) {
        byte[] all = Arrays.copyOf(weights, 8);
        for (int i = weights.length; i < all.length; i++) {
            all[i] = space[i % 2];
        }
        return all;
    }

    @Test
    void aDifferencePastTheSortedPrefixIsMarked() {
        assertThat(StringKeys.compareBytes(new byte[] {1, 2}, new byte[] {1, 3}, new byte[0], 2))
                .isEqualTo(-1);
        assertThat(StringKeys.compareBytes(new byte[] {1, 2}, new byte[] {1, 3}, new byte[0], 1))
                .isEqualTo(-KeyReader.FAR);
    }
}
