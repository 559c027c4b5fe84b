package io.kerf.engine.jdbc;

import io.kerf.api.run.Operand;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Date;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * What the database will receive when a setter asks its driver to convert a value. Where drivers differ, or the column
 * decides, the answer is {@link Operand#UNKNOWN}: a read then asks every shard, and a write by that key is refused.
 */
final class RoutingValues {
    static final int NO_SCALE = -1;

    private static final Pattern INTEGER = Pattern.compile("-?[0-9]{1,18}");

    /** Before this, java.util and java.time disagree on the offsets of many zones. */
    private static final Instant MODERN = Instant.parse("1901-01-01T00:00:00Z");

    private RoutingValues() {}

    /** For {@code setObject} with one of {@link Types}. */
    static Object as(Object value, int type, int scale) {
        return switch (type) {
            case Types.TINYINT -> integer(value, Byte.MIN_VALUE, Byte.MAX_VALUE);
            case Types.SMALLINT -> integer(value, Short.MIN_VALUE, Short.MAX_VALUE);
            case Types.INTEGER -> integer(value, Integer.MIN_VALUE, Integer.MAX_VALUE);
            case Types.BIGINT -> integer(value, Long.MIN_VALUE, Long.MAX_VALUE);
            case Types.DECIMAL, Types.NUMERIC -> decimal(value, scale);
            case Types.CHAR, Types.VARCHAR, Types.LONGVARCHAR, Types.NCHAR, Types.NVARCHAR, Types.LONGNVARCHAR ->
                known(value instanceof String || value instanceof UUID || isInteger(value), value.toString());
            case Types.DOUBLE -> known(value instanceof Double, value);
            case Types.REAL -> known(value instanceof Float, value);
            case Types.BOOLEAN, Types.BIT -> known(value instanceof Boolean, value);
            case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY -> known(value instanceof byte[], value);
            case Types.DATE -> known(value instanceof Date || value instanceof LocalDate, value);
            case Types.TIME -> known(value instanceof Time || value instanceof LocalTime, value);
            case Types.TIMESTAMP -> known(value instanceof Timestamp || value instanceof LocalDateTime, value);
            case Types.TIMESTAMP_WITH_TIMEZONE -> known(value instanceof OffsetDateTime, value);
            case Types.OTHER -> known(value instanceof String || value instanceof UUID, value);
            default -> Operand.UNKNOWN;
        };
    }

    private static Object known(boolean unchanged, Object value) {
        return unchanged ? value : Operand.UNKNOWN;
    }

    private static boolean isInteger(Object value) {
        return value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte;
    }

    private static Object integer(Object value, long min, long max) {
        boolean spelled = value instanceof String || value instanceof BigInteger || value instanceof BigDecimal;
        Object number = spelled && INTEGER.matcher(value.toString()).matches() ? Long.valueOf(value.toString()) : value;
        return known(
                isInteger(number) && ((Number) number).longValue() >= min && ((Number) number).longValue() <= max,
                number);
    }

    private static Object decimal(Object value, int scale) {
        if (value instanceof BigDecimal number) {
            return known(scale == NO_SCALE || number.scale() <= scale, value);
        }
        return value instanceof BigInteger ? value : integer(value, Long.MIN_VALUE, Long.MAX_VALUE);
    }

    /** For {@code setDate}, {@code setTime} and {@code setTimestamp} with a calendar: its wall clock. */
    @SuppressWarnings("JavaUtilDate") // JDBC's dates and times have no other common type.
    static Object in(java.util.Date value, Calendar calendar) {
        Instant instant = Instant.ofEpochMilli(value.getTime());
        if (calendar.getClass() != GregorianCalendar.class || instant.isBefore(MODERN)) {
            return Operand.UNKNOWN;
        }
        int offset = calendar.getTimeZone().getOffset(value.getTime());
        // A bare Timestamp would pass for one that the driver converts to the connection's zone.
        if (!(value instanceof Timestamp)
                && offset
                        == ZoneId.systemDefault().getRules().getOffset(instant).getTotalSeconds() * 1000) {
            return value;
        }
        LocalDateTime wallClock = LocalDateTime.ofInstant(instant.plusMillis(offset), ZoneOffset.UTC);
        if (value instanceof Date) {
            return wallClock.toLocalDate();
        }
        return value instanceof Timestamp timestamp ? wallClock.withNano(timestamp.getNanos()) : Operand.UNKNOWN;
    }
}
