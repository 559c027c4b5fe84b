package io.kerf.proxy.postgres.type;

import io.kerf.api.run.Operand;
import java.math.BigDecimal;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a parameter as the value that its literal would give the router. */
final class Keys {
    private static final Pattern DAY = Pattern.compile("\\d{4}-\\d\\d-\\d\\d(?: ?[+-][\\d:]+|[ T][\\d:.+-]+)?");
    private static final Pattern STAMP = Pattern.compile(
            "(\\d{4}-\\d\\d-\\d\\d)(?:[ T](\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d{1,6})?)?))?(Z|[+-]\\d\\d(?::\\d\\d)?)?");
    private static final int MAX_DIGITS = 200;

    private Keys() {}

    static Object ofText(String text, @Nullable Builtin type) {
        try {
            return type == null ? text : asLiteral(parse(text, type));
        } catch (IllegalArgumentException | DateTimeException e) {
            return Operand.UNKNOWN;
        }
    }

    /** Algorithms that take a hash code tell Java's types apart. */
    private static Object asLiteral(Object key) {
        if (key instanceof Long number && number == number.intValue()) {
            return number.intValue();
        }
        if (key instanceof LocalDateTime time) {
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time).replace('T', ' ');
        }
        return key instanceof UUID || key instanceof LocalDate ? key.toString() : key;
    }

    private static Object parse(String text, Builtin type) {
        return switch (type) {
            case INT2, INT4 -> Integer.valueOf(text.strip());
            case INT8, OID -> Long.valueOf(text.strip());
            case NUMERIC -> text.length() > MAX_DIGITS ? Operand.UNKNOWN : new BigDecimal(text.strip());
            case FLOAT4 -> Float.valueOf(text);
            case FLOAT8 -> Double.valueOf(text);
            case BOOL ->
                switch (text.toLowerCase(Locale.ROOT)) {
                    case "t", "true", "1", "on", "yes" -> true;
                    case "f", "false", "0", "off", "no" -> false;
                    default -> Operand.UNKNOWN;
                };
            case TEXT, VARCHAR, UNKNOWN -> text;
            // Its padding counts for one column and not for another, and a long name is cut.
            case BPCHAR -> text.endsWith(" ") ? Operand.UNKNOWN : text;
            case NAME -> text.length() > 15 ? Operand.UNKNOWN : text;
            case UUID -> uuid(text.replaceAll("[-{}]", ""));
            case DATE -> DAY.matcher(text).matches() ? LocalDate.parse(text.substring(0, 10)) : Operand.UNKNOWN;
            case TIMESTAMP, TIMESTAMPTZ -> stamp(text, type == Builtin.TIMESTAMPTZ);
            default -> Operand.UNKNOWN;
        };
    }

    private static Object uuid(String digits) {
        return digits.length() == 32
                ? new UUID(Long.parseUnsignedLong(digits, 0, 16, 16), Long.parseUnsignedLong(digits, 16, 32, 16))
                : Operand.UNKNOWN;
    }

    private static Object stamp(String text, boolean zoned) {
        Matcher parts = STAMP.matcher(text);
        if (!parts.matches()) {
            return Operand.UNKNOWN;
        }
        LocalDateTime time =
                LocalDateTime.parse(parts.group(1) + "T" + Objects.requireNonNullElse(parts.group(2), "00:00"));
        return zoned && parts.group(3) != null ? time.atOffset(ZoneOffset.of(parts.group(3))) : time;
    }

    /** An instant is shown in the session's zone, as a literal without an offset would give it. */
    static Object ofBinary(ByteBuffer in, @Nullable Builtin type, Supplier<ZoneId> zone) {
        try {
            Object key = type == null ? Operand.UNKNOWN : read(in, type, zone);
            return in.hasRemaining() ? Operand.UNKNOWN : asLiteral(key);
        } catch (BufferUnderflowException | DateTimeException e) {
            return Operand.UNKNOWN;
        }
    }

    private static Object read(ByteBuffer in, Builtin type, Supplier<ZoneId> zone) {
        return switch (type) {
            case BOOL -> in.get() != 0;
            case INT2 -> (int) in.getShort();
            case INT4 -> in.getInt();
            case INT8 -> in.getLong();
            case OID -> Integer.toUnsignedLong(in.getInt());
            case FLOAT4 -> in.getFloat();
            case FLOAT8 -> in.getDouble();
            case NUMERIC -> Numerics.read(in, MAX_DIGITS);
            case UUID -> new UUID(in.getLong(), in.getLong());
            case DATE -> {
                LocalDate day = Times.EPOCH.toLocalDate().plusDays(in.getInt());
                yield isOrdinary(day.getYear()) ? day : Operand.UNKNOWN;
            }
            case TIMESTAMP, TIMESTAMPTZ -> {
                LocalDateTime time = Times.EPOCH.plus(in.getLong(), ChronoUnit.MICROS);
                if (!isOrdinary(time.getYear())) {
                    yield Operand.UNKNOWN;
                }
                yield type == Builtin.TIMESTAMP
                        ? time
                        : time.toInstant(ZoneOffset.UTC).atZone(zone.get()).toOffsetDateTime();
            }
            default -> Operand.UNKNOWN;
        };
    }

    /** Neither of the infinities, nor a year that no literal could be routed by. */
    private static boolean isOrdinary(int year) {
        return year >= 1 && year <= 9999;
    }
}
