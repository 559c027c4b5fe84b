package io.kerf.api.value;

import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Integers and decimals. */
final class NumberType implements KeyType {
    private static final Pattern NUMBER =
            Pattern.compile(" *[+-]?([0-9]++\\.?[0-9]*+|\\.[0-9]++)([eE][+-]?[0-9]{1,3})? *");
    private static final int MAX_DIGITS = 200;

    /** A double tells apart all decimals of up to 15 digits, and all integers below 2^53. */
    private static final MathContext DOUBLE_DIGITS = new MathContext(15);

    private static final double DOUBLE_INTEGERS = 0x1p53;
    private static final float FLOAT_INTEGERS = 0x1p24f;

    private final boolean mysql;
    private final boolean year;
    private final boolean countsFromZero;
    private final int precision;
    private final int scale;

    /** Beyond these MySQL stores the limit, under IGNORE or a lax SQL mode. The others raise an error. */
    private final @Nullable Between limits;

    private final long least;
    private final long greatest;

    NumberType(ColumnSchema column, Dialect dialect) {
        String type = column.type().toLowerCase(Locale.ROOT);
        boolean integer = column.family() == TypeFamily.INTEGER;
        this.mysql = dialect == Dialect.MYSQL;
        this.year = mysql && type.startsWith("year");
        this.countsFromZero = mysql && column.defaultValue() == ColumnSchema.Default.COUNTER;
        this.precision = column.precision();
        this.scale = integer ? 0 : column.scale();
        this.limits = mysql ? limits(type, integer) : null;
        this.least = limits == null ? Long.MIN_VALUE : nearestLong(limits.low());
        this.greatest = limits == null ? Long.MAX_VALUE : nearestLong(limits.high());
    }

    private static long nearestLong(Object key) {
        return decimal(key)
                .max(BigDecimal.valueOf(Long.MIN_VALUE))
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .longValue();
    }

    @Override
    public boolean keeps(long number) {
        return number >= least && number <= greatest && !(countsFromZero && number == 0);
    }

    private @Nullable Between limits(String type, boolean integer) {
        boolean unsigned = type.contains("unsigned");
        if (year) {
            return new Between(1901L, 2155L);
        }
        if (!integer) {
            if (precision == 0 || scale < 0) {
                return null;
            }
            BigDecimal max = new BigDecimal(BigInteger.TEN.pow(precision).subtract(BigInteger.ONE), scale);
            return new Between(unsigned ? 0L : key(max.negate()), key(max));
        }
        int bits = mySqlBits(type.split("[( ]", 2)[0]);
        BigDecimal end = new BigDecimal(BigInteger.ONE.shiftLeft(unsigned ? bits : bits - 1));
        return new Between(unsigned ? 0L : key(end.negate()), key(end.subtract(BigDecimal.ONE)));
    }

    /** The width of an integer type, given by its first word. */
    static int mySqlBits(String type) {
        return switch (type) {
            case "tinyint" -> 8;
            case "smallint" -> 16;
            case "mediumint" -> 24;
            case "int" -> 32;
            default -> 64;
        };
    }

    static boolean fitsLong(Object value) {
        return value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte;
    }

    @Override
    public Object compared(Object value, Execution execution) {
        BigDecimal number = number(value);
        if (number == null || (year && !withinLimits(key(number)))) {
            return Operand.UNKNOWN;
        }
        boolean asDouble = value instanceof Double || (mysql && value instanceof String);
        if (asDouble && !(scale == 0 && Math.abs(number.doubleValue()) < DOUBLE_INTEGERS)) {
            BigDecimal shortest = number.round(DOUBLE_DIGITS);
            boolean apart = precision > 0 && precision <= DOUBLE_DIGITS.getPrecision();
            if (!apart || shortest.doubleValue() != number.doubleValue()) {
                return around(number);
            }
            number = shortest;
        }
        return between(number, number);
    }

    @Override
    public Object stored(Object value, Execution execution) {
        Object key = fitsLong(value) ? (Object) ((Number) value).longValue() : rounded(value);
        if (key instanceof Between both) {
            return isKept(both.low()) && isKept(both.high()) ? key : Operand.UNKNOWN;
        }
        return key instanceof Number && (isKept(key) || (key.equals(0L) && countsFromZero && execution.keepsZero()))
                ? key
                : Operand.UNKNOWN;
    }

    private Object rounded(Object value) {
        BigDecimal number = number(value);
        if (number == null) {
            return Operand.UNKNOWN;
        }
        boolean floating = value instanceof Double || value instanceof Float;
        if (floating && number.stripTrailingZeros().precision() > DOUBLE_DIGITS.getPrecision()) {
            // PostgreSQL keeps 15 digits of a double in a decimal.
            return around(number);
        }
        if (value instanceof Double && Math.abs(number.doubleValue()) >= DOUBLE_INTEGERS) {
            return around(number);
        }
        if (scale < 0) {
            return key(number);
        }
        Object away = key(number.setScale(scale, RoundingMode.HALF_UP));
        Object even = floating ? key(number.setScale(scale, RoundingMode.HALF_EVEN)) : away;
        return number.signum() < 0 ? Between.of(away, even) : Between.of(even, away);
    }

    private boolean isKept(Object key) {
        return withinLimits(key) && !(countsFromZero && key.equals(0L));
    }

    private boolean withinLimits(Object key) {
        return limits == null || (compare(key, limits.low()) >= 0 && compare(key, limits.high()) <= 0);
    }

    /** All that agree with the number as far as a double can tell. */
    private Object around(BigDecimal number) {
        BigDecimal margin = number.abs().movePointLeft(DOUBLE_DIGITS.getPrecision() - 1);
        return between(number.subtract(margin), number.add(margin));
    }

    private Object between(BigDecimal low, BigDecimal high) {
        return scale < 0
                ? Between.of(key(low), key(high))
                : Between.of(
                        key(low.setScale(scale, RoundingMode.FLOOR)), key(high.setScale(scale, RoundingMode.CEILING)));
    }

    private @Nullable BigDecimal number(Object value) {
        BigDecimal number = null;
        if (fitsLong(value) || value instanceof BigInteger || value instanceof BigDecimal) {
            number = decimal(value);
        } else if (value instanceof Double real && Double.isFinite(real)) {
            number = BigDecimal.valueOf(real);
        } else if (value instanceof Float real && Math.abs(real) < FLOAT_INTEGERS && real == Math.rint(real)) {
            // Any other float reaches one database as its digits and another as its bits.
            number = scale == 0 ? BigDecimal.valueOf(real.longValue()) : null;
        } else if (value instanceof String text
                && text.length() <= MAX_DIGITS
                && NUMBER.matcher(text).matches()) {
            number = new BigDecimal(text.strip());
        } else if (value instanceof Boolean truth && mysql) {
            number = truth ? BigDecimal.ONE : BigDecimal.ZERO;
        }
        boolean modest =
                number != null && Math.abs((long) number.scale()) <= MAX_DIGITS && number.precision() <= MAX_DIGITS;
        return modest ? number : null;
    }

    private static BigDecimal decimal(Object number) {
        if (number instanceof BigInteger whole) {
            return new BigDecimal(whole);
        }
        return number instanceof BigDecimal decimal ? decimal : BigDecimal.valueOf(((Number) number).longValue());
    }

    private static Object key(BigDecimal number) {
        if (number.scale() == 0 && number.precision() < 19) {
            return number.longValue();
        }
        BigDecimal shortest = number.stripTrailingZeros();
        if (shortest.scale() > 0) {
            return shortest;
        }
        BigInteger whole = shortest.toBigInteger();
        return whole.bitLength() < Long.SIZE ? (Object) whole.longValue() : whole;
    }

    private static int compare(Object one, Object other) {
        return one instanceof Long a && other instanceof Long b
                ? a.compareTo(b)
                : decimal(one).compareTo(decimal(other));
    }

    @Override
    public Optional<Comparator<Object>> order() {
        return Optional.of(NumberType::compare);
    }

    @Override
    public @Nullable Object step(Object key, int direction) {
        return scale < 0 ? null : key(decimal(key).add(BigDecimal.valueOf(direction, scale)));
    }
}
