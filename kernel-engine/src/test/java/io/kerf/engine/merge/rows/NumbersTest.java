package io.kerf.engine.merge.rows;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.sql.Dialect;
import java.math.BigDecimal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The expected values are those of MariaDB 10.11 and PostgreSQL 15. */
class NumbersTest {
    @ParameterizedTest
    @CsvSource({"2, 3, 4, 0.6667", "-2, 3, 4, -0.6667", "2.00000, 3, 9, 0.666666666", "1, 32, 4, 0.0313"})
    void mySqlAverages(BigDecimal sum, long count, int scale, String average) {
        assertThat(Numbers.mySqlAverage(sum, count, scale).toPlainString()).isEqualTo(average);
    }

    @ParameterizedTest
    @CsvSource({
        "2, 3, 0.66666666666666666667",
        "4, 3, 1.3333333333333333",
        "3, 3, 1.00000000000000000000",
        "0, 3, 0.00000000000000000000",
        "40000, 3, 13333.333333333333",
        "-0.05, 3, -0.01666666666666666667"
    })
    void postgresAverages(BigDecimal sum, long count, String average) {
        assertThat(Numbers.postgresAverage(sum, count).toPlainString()).isEqualTo(average);
    }

    @ParameterizedTest
    @CsvSource({
        "3, 3, 3",
        "1e14, 100000000000000, 100000000000000",
        "1e15, 1e15, 1e+15",
        "1234567890123456.8, 1234567890123456.8, 1.2345678901234568e+15",
        "-0.00001, -0.00001, -1e-05",
        "1e-16, 1e-16, 1e-16",
        "2e23, 2e23, 1.9999999999999998e+23",
        "5e-324, 5e-324, 5e-324"
    })
    void doublesAsText(double value, String mySql, String postgres) {
        assertThat(Numbers.approximateText(value, Dialect.MYSQL)).isEqualTo(mySql);
        assertThat(Numbers.approximateText(value, Dialect.POSTGRESQL)).isEqualTo(postgres);
    }

    @Test
    void theEndOfAPageDoesNotOverflow() {
        assertThat(Page.end(3, 4)).isEqualTo(7);
        assertThat(Page.end(3, 0)).isZero();
        assertThat(Page.end(3, Long.MAX_VALUE - 1)).isEqualTo(Long.MAX_VALUE);
    }
}
