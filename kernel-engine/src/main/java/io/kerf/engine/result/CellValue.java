package io.kerf.engine.result;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.lang.invoke.MethodType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.NClob;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Converts a cell as the database's driver converts a value of its own results. */
public record CellValue(Cell cell, Vendor vendor) {
    private static final Set<String> TRUE = Set.of("1", "true", "t", "yes", "y", "on");
    private static final Set<String> FALSE = Set.of("0", "false", "f", "no", "n", "off");

    @Nullable
    String text() {
        return cell.text();
    }

    @Nullable
    Object value() throws SQLException {
        Object value = cell.value();
        if (value instanceof Unreadable none) {
            throw none.error();
        }
        // Each call gives an object of its own, since a scrollable result is read again.
        return value == null ? null : Snapshots.of(value);
    }

    @Nullable
    Object value(@Nullable Map<String, Class<?>> types) throws SQLException {
        if (types != null && !types.isEmpty()) {
            throw Errors.unsupported("type maps", "read the value with getObject and convert it");
        }
        return value();
    }

    boolean toBoolean() throws SQLException {
        Object value = cell.value();
        if (value == null || value instanceof Boolean) {
            return value != null && (Boolean) value;
        }
        String word = string().strip().toLowerCase(Locale.ROOT);
        if (TRUE.contains(word) || FALSE.contains(word)) {
            return TRUE.contains(word);
        }
        BigDecimal number = decimal("boolean");
        if (vendor == Vendor.POSTGRESQL && number.signum() != 0 && number.compareTo(BigDecimal.ONE) != 0) {
            throw cannotConvert("boolean");
        }
        return vendor == Vendor.CONNECTOR_J ? number.signum() > 0 || number.doubleValue() == -1 : number.signum() != 0;
    }

    byte toByte() throws SQLException {
        return (byte) integer(Byte.MIN_VALUE, Byte.MAX_VALUE, "byte");
    }

    short toShort() throws SQLException {
        return (short) integer(Short.MIN_VALUE, Short.MAX_VALUE, "short");
    }

    int toInt() throws SQLException {
        return (int) integer(Integer.MIN_VALUE, Integer.MAX_VALUE, "int");
    }

    long toLong() throws SQLException {
        return integer(Long.MIN_VALUE, Long.MAX_VALUE, "long");
    }

    private long integer(long min, long max, String type) throws SQLException {
        Object value = cell.value();
        if (value == null) {
            return 0;
        }
        long result;
        if (value instanceof Long || value instanceof Integer) {
            result = ((Number) value).longValue();
        } else {
            try {
                result = whole(type).longValueExact();
            } catch (ArithmeticException e) {
                throw outOfRange(type);
            }
        }
        if (result < min || result > max) {
            throw outOfRange(type);
        }
        return result;
    }

    /** H2 rounds a fraction away; the other drivers cut it off. */
    private BigDecimal whole(String type) throws SQLException {
        BigDecimal number = decimal(type);
        // Rescaling text such as 1e999999999 would exhaust the heap.
        if (Math.abs((long) number.scale()) > 200_000) {
            throw outOfRange(type);
        }
        return number.setScale(0, vendor == Vendor.H2 ? RoundingMode.HALF_UP : RoundingMode.DOWN);
    }

    float toFloat() throws SQLException {
        float result = cell.value() instanceof Number number ? number.floatValue() : (float) toDouble();
        if (Float.isInfinite(result) && vendor == Vendor.CONNECTOR_J) {
            throw outOfRange("float");
        }
        return result;
    }

    double toDouble() throws SQLException {
        Object value = cell.value();
        if (value instanceof Float single && vendor != Vendor.H2) {
            // Such a driver parses the server's text, so that 0.1 stays 0.1.
            return Double.parseDouble(single.toString());
        }
        if (value instanceof Number number) {
            return number.doubleValue();
        }
        return value == null ? 0 : decimal("double").doubleValue();
    }

    @Nullable
    BigDecimal toDecimal() throws SQLException {
        return cell.value() == null ? null : decimal("BigDecimal");
    }

    @Nullable
    BigDecimal toDecimal(int scale) throws SQLException {
        return cell.value() == null ? null : decimal("BigDecimal").setScale(scale, RoundingMode.HALF_UP);
    }

    private BigDecimal decimal(String type) throws SQLException {
        if (cell.value() instanceof BigDecimal number) {
            return number;
        }
        if (cell.value() instanceof byte[] bits && isBitField(bits)) {
            return new BigDecimal(new BigInteger(1, bits));
        }
        // Connector/J gives a YEAR as its first day.
        if (vendor == Vendor.CONNECTOR_J && cell.value() instanceof Date day && string().endsWith("-01-01")) {
            return BigDecimal.valueOf(day.toLocalDate().getYear());
        }
        // MySQL's BOOLEAN is a TINYINT, which may hold 2: its text tells.
        String text = string().strip();
        try {
            return new BigDecimal(text);
        } catch (NumberFormatException e) {
            if (cell.value() instanceof Boolean flag) {
                return flag ? BigDecimal.ONE : BigDecimal.ZERO;
            }
            throw cannotConvert(type);
        }
    }

    /** MariaDB's driver gives a BIT column as bytes, and spells it b'101'. */
    private boolean isBitField(byte[] bytes) {
        return string().startsWith("b'") && !string().equals(new String(bytes, StandardCharsets.UTF_8));
    }

    byte @Nullable [] toBytes() throws SQLException {
        Object value = cell.value();
        if (value instanceof Blob blob) {
            return blob.getBytes(1, Math.toIntExact(blob.length()));
        }
        if (value instanceof byte[] bytes) {
            return bytes.clone();
        }
        return value == null ? null : string().getBytes(StandardCharsets.UTF_8);
    }

    @Nullable
    InputStream toTextStream(Charset charset) {
        return cell.value() == null ? null : new ByteArrayInputStream(string().getBytes(charset));
    }

    @Nullable
    Date toDate(@Nullable Calendar calendar) throws SQLException {
        if (cell.value() == null || (calendar == null && cell.value() instanceof Date)) {
            return (Date) value();
        }
        return moment("Date").toDate(calendar);
    }

    @Nullable
    Time toTime(@Nullable Calendar calendar) throws SQLException {
        if (cell.value() == null || (calendar == null && cell.value() instanceof Time)) {
            return (Time) value();
        }
        return moment("Time").toTime(calendar);
    }

    @Nullable
    Timestamp toTimestamp(@Nullable Calendar calendar) throws SQLException {
        if (cell.value() == null || (calendar == null && cell.value() instanceof Timestamp)) {
            return (Timestamp) value();
        }
        return moment("Timestamp").toTimestamp(calendar);
    }

    <T> @Nullable T to(Class<T> type) throws SQLException {
        Object result = type == String.class ? text() : cell.value() == null ? null : convert(type);
        return box(type).cast(result);
    }

    private @Nullable Object convert(Class<?> wanted) throws SQLException {
        Class<?> type = box(wanted);
        if (type.isInstance(cell.value())) {
            return value();
        }
        if (vendor == Vendor.POSTGRESQL && (type == Blob.class || type == Clob.class)) {
            // The value only names a large object, on a shard that is no longer known.
            throw Errors.unsupported("large objects in merged or scrollable rows", "select them by the sharding key");
        }
        Conversion conversion = CONVERSIONS.get(type);
        if (conversion == null) {
            throw cannotConvert(type.getSimpleName());
        }
        return conversion.apply(this);
    }

    @SuppressWarnings("unchecked") // int.class is a Class<Integer>.
    private static <T> Class<T> box(Class<T> type) {
        return type.isPrimitive()
                ? (Class<T>) MethodType.methodType(type).wrap().returnType()
                : type;
    }

    private interface Conversion {
        @Nullable
        Object apply(CellValue value) throws SQLException;
    }

    private static Map.Entry<Class<?>, Conversion> to(Class<?> type, Conversion conversion) {
        return Map.entry(type, conversion);
    }

    private static final Map<Class<?>, Conversion> CONVERSIONS = Map.ofEntries(
            to(Boolean.class, CellValue::toBoolean),
            to(Byte.class, CellValue::toByte),
            to(Short.class, CellValue::toShort),
            to(Integer.class, CellValue::toInt),
            to(Long.class, CellValue::toLong),
            to(Float.class, CellValue::toFloat),
            to(Double.class, CellValue::toDouble),
            to(BigDecimal.class, v -> v.decimal("BigDecimal")),
            to(BigInteger.class, v -> v.whole("BigInteger").toBigInteger()),
            to(byte[].class, CellValue::toBytes),
            to(InputStream.class, v -> new ByteArrayInputStream(v.bytes())),
            to(Blob.class, v -> new MemoryBlob(v.bytes())),
            to(Reader.class, v -> new StringReader(v.string())),
            to(Clob.class, v -> new MemoryClob(v.string())),
            to(NClob.class, v -> new MemoryClob(v.string())),
            to(UUID.class, CellValue::toUuid),
            to(URL.class, CellValue::toUrl),
            to(Date.class, v -> v.toDate(null)),
            to(Time.class, v -> v.toTime(null)),
            to(Timestamp.class, v -> v.toTimestamp(null)),
            to(java.util.Date.class, v -> Timestamp.from(v.moment("Date").toInstant())),
            to(Calendar.class, v -> v.moment("Calendar").toCalendar()),
            to(LocalDate.class, v -> v.moment("LocalDate").toLocal().toLocalDate()),
            to(LocalTime.class, v -> v.moment("LocalTime").toLocalTime()),
            to(LocalDateTime.class, v -> v.moment("LocalDateTime").toLocal()),
            to(Instant.class, v -> v.moment("Instant").toInstant()),
            to(ZonedDateTime.class, v -> v.moment("ZonedDateTime").toZoned()),
            to(OffsetDateTime.class, v -> v.moment("OffsetDateTime").toOffset()),
            to(
                    OffsetTime.class,
                    v -> v.moment("OffsetTime").toZoned().toOffsetDateTime().toOffsetTime()),
            to(Duration.class, v -> v.moment("Duration").time()));

    private UUID toUuid() throws SQLException {
        try {
            return UUID.fromString(string());
        } catch (IllegalArgumentException e) {
            throw cannotConvert("UUID");
        }
    }

    private URL toUrl() throws SQLException {
        try {
            return URI.create(string()).toURL();
        } catch (IllegalArgumentException | MalformedURLException e) {
            throw cannotConvert("URL");
        }
    }

    private Moment moment(String type) throws SQLException {
        if (cell.value() instanceof Unreadable none) {
            throw none.error();
        }
        Moment moment = Moment.parse(string(), vendor);
        if (moment == null) {
            throw cannotConvert(type);
        }
        return moment;
    }

    private byte[] bytes() throws SQLException {
        return Objects.requireNonNull(toBytes());
    }

    private String string() {
        String text = cell.text();
        return text != null ? text : String.valueOf(cell.value());
    }

    private KerfException cannotConvert(String type) {
        return new KerfException(ErrorCode.CANNOT_CONVERT, "The value " + shown() + " cannot be read as " + type);
    }

    private KerfException outOfRange(String type) {
        return new KerfException(ErrorCode.OUT_OF_RANGE, "The value " + shown() + " is out of range for " + type);
    }

    private String shown() {
        String text = string();
        return "'" + (text.length() > 40 ? text.substring(0, 40) + "..." : text) + "'";
    }
}
