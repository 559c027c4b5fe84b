package io.kerf.engine.merge.rows;

import io.kerf.api.sql.Dialect;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;

/** The databases' own rules for averages, and for the text of a number. */
final class Numbers {
    /** MySQL computes with words of nine digits. */
    private static final int MYSQL_WORD = 9;

    /** PostgreSQL computes with digits of base 10,000. */
    private static final int POSTGRES_WORD = 4;

    private static final int POSTGRES_QUOTIENT_DIGITS = 16;
    private static final int POSTGRES_MAX_SCALE = 1000;

    /** How many digits always survive in a double. Both write a longer number with an exponent. */
    private static final int DOUBLE_DIGITS = 15;

    private static final int FLOAT_DIGITS = 6;

    private Numbers() {}

    /** A finite number as a decimal. */
    static BigDecimal decimal(Number number) {
        if (number instanceof BigDecimal decimal) {
            return decimal;
        }
        if (number instanceof BigInteger big) {
            return new BigDecimal(big);
        }
        return number instanceof Double || number instanceof Float
                ? BigDecimal.valueOf(number.doubleValue())
                : BigDecimal.valueOf(number.longValue());
    }

    /** MySQL cuts the quotient after a whole word, and only then rounds it to the scale of the result. */
    static BigDecimal mySqlAverage(BigDecimal sum, long count, int scale) {
        int computed = (scale + MYSQL_WORD - 1) / MYSQL_WORD * MYSQL_WORD;
        return sum.divide(BigDecimal.valueOf(count), computed, RoundingMode.DOWN)
                .setScale(scale, RoundingMode.HALF_UP);
    }

    /** Whether a scale is of whole words, so that MySQL has nothing to round. */
    static boolean isMySqlWhole(int scale) {
        return scale > 0 && scale % MYSQL_WORD == 0;
    }

    /** PostgreSQL picks a scale that gives at least 16 digits, judging by the leading word of each operand. */
    static BigDecimal postgresAverage(BigDecimal sum, long count) {
        BigDecimal divisor = BigDecimal.valueOf(count);
        int weight = weight(sum) - weight(divisor) - (leadingWord(sum) <= leadingWord(divisor) ? 1 : 0);
        int scale = Math.max(POSTGRES_QUOTIENT_DIGITS - weight * POSTGRES_WORD, Math.max(sum.scale(), 0));
        return sum.divide(divisor, Math.min(scale, POSTGRES_MAX_SCALE), RoundingMode.HALF_UP);
    }

    private static int weight(BigDecimal number) {
        return number.signum() == 0 ? 0 : Math.floorDiv(number.precision() - number.scale() - 1, POSTGRES_WORD);
    }

    private static int leadingWord(BigDecimal number) {
        return number.abs().scaleByPowerOfTen(-weight(number) * POSTGRES_WORD).intValue();
    }

    static BigDecimal h2Average(BigDecimal sum, long count, int scale) {
        return sum.divide(BigDecimal.valueOf(count), scale, RoundingMode.HALF_DOWN);
    }

    static BigDecimal h2DecfloatAverage(BigDecimal sum, long count, int precision) {
        BigDecimal divisor = BigDecimal.valueOf(count);
        int scale = sum.scale() - sum.precision() + divisor.precision() + precision;
        return sum.divide(divisor, scale, RoundingMode.HALF_DOWN).round(new MathContext(precision));
    }

    /** A Double or a Float as MySQL or PostgreSQL writes it. */
    static String approximateText(Number number, Dialect dialect) {
        double value = number.doubleValue();
        if (!Double.isFinite(value)) {
            return number.toString();
        }
        if (value == 0) {
            return dialect == Dialect.POSTGRESQL && 1 / value < 0 ? "-0" : "0";
        }
        BigDecimal shortest = shortest(number, dialect == Dialect.POSTGRESQL);
        int exponent = shortest.precision() - shortest.scale() - 1;
        boolean plain = dialect == Dialect.MYSQL
                ? exponent >= -DOUBLE_DIGITS && (exponent < DOUBLE_DIGITS || shortest.scale() > 0)
                : exponent >= -4 && exponent < (number instanceof Float ? FLOAT_DIGITS : DOUBLE_DIGITS);
        if (plain) {
            return shortest.toPlainString();
        }
        String digits = shortest.scaleByPowerOfTen(-exponent).toPlainString();
        return digits + (dialect == Dialect.MYSQL ? "e" + exponent : String.format(Locale.ROOT, "e%+03d", exponent));
    }

    /**
     * The nearest of the shortest decimals that read back as the number. Java 17's own text is sometimes longer.
     *
     * @param strictly whether a decimal half way to the next number does not count, as in PostgreSQL
     */
    private static BigDecimal shortest(Number number, boolean strictly) {
        double value = number.doubleValue();
        boolean single = number instanceof Float;
        BigDecimal exact = new BigDecimal(value);
        BigDecimal gap = new BigDecimal(single ? Math.ulp(number.floatValue()) : Math.ulp(value));
        boolean subnormal = Math.abs(value) < (single ? Float.MIN_NORMAL : Double.MIN_NORMAL);
        for (int digits = subnormal ? 1 : single ? FLOAT_DIGITS : DOUBLE_DIGITS; ; digits++) {
            BigDecimal rounded = exact.round(new MathContext(digits, RoundingMode.HALF_EVEN));
            BigDecimal error = rounded.subtract(exact).abs();
            boolean readsBack = (single ? rounded.floatValue() : rounded.doubleValue()) == value;
            if (readsBack && !(strictly && error.add(error).compareTo(gap) == 0)) {
                return rounded.stripTrailingZeros();
            }
        }
    }
}
