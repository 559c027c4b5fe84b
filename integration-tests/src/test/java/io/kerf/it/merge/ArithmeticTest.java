package io.kerf.it.merge;

import io.kerf.it.merge.Shown.Agreement;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Sums and averages of random numbers have every digit that one database gives. */
class ArithmeticTest {
    private static final int[] SCALES = {0, 1, 2, 4, 5, 8, 14, 27};

    @ParameterizedTest
    @EnumSource
    void decimals(Backend backend) throws SQLException {
        Random random = new Random(3);
        List<String> rows = new ArrayList<>();
        for (int i = 0; i < 1500; i++) {
            int group = random.nextInt(300);
            rows.add(group + ", " + (random.nextInt() >> (group % 32)) + ", " + (random.nextLong() >> (group % 64))
                    + Arrays.stream(SCALES)
                            .mapToObj(scale -> ", "
                                    + new BigDecimal(BigInteger.valueOf(random.nextLong() >> (group % 64)), scale)
                                            .toPlainString())
                            .collect(Collectors.joining()));
        }
        try (Twin twin = Samples.start(backend, "t")) {
            Samples.load(
                    twin,
                    "t",
                    "g INT, i INT, b BIGINT"
                            + Arrays.stream(SCALES)
                                    .mapToObj(scale -> ", d" + scale + " DECIMAL(40," + scale + ")")
                                    .collect(Collectors.joining()),
                    rows);
            String sql = Stream.concat(
                            Stream.of(
                                    "i",
                                    "b",
                                    "d2 * d4",
                                    "ABS(d8)",
                                    "COALESCE(d14, 0)",
                                    "CASE WHEN i > 0 THEN d8 ELSE 0 END"),
                            Arrays.stream(SCALES).mapToObj(scale -> "d" + scale))
                    .map(column -> "SUM(" + column + "), AVG(" + column + ")")
                    .collect(Collectors.joining(", ", "SELECT g, ", " FROM t GROUP BY g"));
            Shown.assertSame(twin, Agreement.ANY_ORDER, sql);
            for (int increment : backend == Backend.MARIADB ? new int[] {1, 7, 9, 30} : new int[0]) {
                twin.execute("SET div_precision_increment = " + increment);
                // Many of these averages are shown alike, and differ in the digits that are not shown.
                Shown.assertSame(twin, Agreement.IN_ORDER, "SELECT g, AVG(i % 3) FROM t GROUP BY g ORDER BY 2, g");
                Shown.assertSame(twin, Agreement.IN_ORDER, "SELECT id FROM t ORDER BY g / 70, id");
                Shown.assertSame(twin, Agreement.ANY_ORDER, sql);
            }
        }
    }

    @Test
    void anAverageThatMariaDbCutsToZeroKeepsItsSign() throws SQLException {
        try (Twin twin = Samples.start(Backend.MARIADB, "t")) {
            Samples.load(
                    twin,
                    "t",
                    "d DECIMAL(20,8), e DECIMAL(20,7)",
                    IntStream.range(0, 300)
                            .mapToObj(i -> i == 0 ? "-1e-8, -1e-7" : "0, 0")
                            .toList());
            for (int increment : new int[] {0, 1, 2}) {
                twin.execute("SET div_precision_increment = " + increment);
                Shown.assertSame(twin, Agreement.ANY_ORDER, "SELECT AVG(d), AVG(e), AVG(-d), AVG(SIGN(d)) FROM t");
            }
        }
    }

    /** Two values add up alike in either order, so the digits and the text must agree too. */
    @ParameterizedTest
    @EnumSource
    void doubles(Backend backend) throws SQLException {
        Random random = new Random(4);
        List<String> rows = IntStream.range(0, 1200)
                .mapToObj(i -> i / 2 + ", " + (random.nextInt(3) == 0 ? random.nextInt(99) : random.nextGaussian())
                        + "e" + (i / 2 % 50 - 25))
                .map(row -> row.replaceFirst("E-\\d+e", "e"))
                .toList();
        try (Twin twin = Samples.start(backend, "t")) {
            Samples.load(twin, "t", "g INT, x DOUBLE PRECISION", rows);
            Shown.assertSame(twin, Agreement.ANY_ORDER, "SELECT g, SUM(x), AVG(x) FROM t GROUP BY g");
        }
    }
}
