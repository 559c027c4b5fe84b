package io.kerf.engine.result;

import java.sql.Date;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.Objects;
import java.util.TimeZone;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A date, a time or both, as the database wrote it. The text is the source, since a {@link Timestamp} has lost the
 * offset, and any wall-clock time that this JVM's zone skips.
 *
 * @param date 1970-01-01 where the value has none
 * @param time since midnight; MySQL's TIME may be negative or longer than a day
 */
record Moment(LocalDate date, Duration time, @Nullable ZoneOffset offset, Vendor vendor) {
    private static final Pattern TEXT =
            Pattern.compile("(?:(?<year>[+-]?\\d{4,9})-(?<month>\\d\\d)-(?<day>\\d\\d))?[ T]?"
                    + "(?:(?<minus>-)?(?<hour>\\d{1,3}):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:\\.(?<fraction>\\d{1,9}))?)?"
                    + "(?<offset>Z|[+-]\\d\\d(?::\\d\\d){0,2})?)?(?<bc> BC)?");
    private static final Moment INFINITY =
            new Moment(LocalDate.MAX, Duration.ofDays(1).minusNanos(1), null, Vendor.POSTGRESQL);
    private static final Moment MINUS_INFINITY = new Moment(LocalDate.MIN, Duration.ZERO, null, Vendor.POSTGRESQL);

    // The instants that stand for the infinities in PostgreSQL's driver.
    private static final long INFINITY_MILLIS = 9_223_372_036_825_200_000L;
    private static final long MINUS_INFINITY_MILLIS = -9_223_372_036_832_400_000L;

    /** Null if the text is no date or time. */
    static @Nullable Moment parse(String text, Vendor vendor) {
        if (text.equals("infinity") || text.equals("-infinity")) {
            return text.startsWith("-") ? MINUS_INFINITY : INFINITY;
        }
        Matcher parts = TEXT.matcher(text.strip());
        if (!parts.matches() || (parts.group("year") == null && parts.group("hour") == null)) {
            return null;
        }
        try {
            int year = parts.group("bc") == null ? number(parts, "year") : 1 - number(parts, "year");
            LocalDate date = parts.group("year") == null
                    ? LocalDate.EPOCH
                    : LocalDate.of(year, number(parts, "month"), number(parts, "day"));
            String fraction = Objects.requireNonNullElse(parts.group("fraction"), "");
            Duration time = Duration.ofHours(number(parts, "hour"))
                    .plusMinutes(number(parts, "minute"))
                    .plusSeconds(number(parts, "second"))
                    .plusNanos(Integer.parseInt((fraction + "000000000").substring(0, 9)));
            String offset = parts.group("offset");
            return new Moment(
                    date,
                    parts.group("minus") == null ? time : time.negated(),
                    offset == null ? null : ZoneOffset.of(offset),
                    vendor);
        } catch (DateTimeException e) {
            return null;
        }
    }

    private static int number(Matcher parts, String name) {
        String digits = parts.group(name);
        return digits == null ? 0 : Integer.parseInt(digits);
    }

    private boolean infinite() {
        return equals(INFINITY) || equals(MINUS_INFINITY);
    }

    private LocalDateTime written() {
        return date.atStartOfDay().plus(time);
    }

    LocalDateTime toLocal() {
        return offset == null
                ? written()
                : toZoned().withZoneSameInstant(ZoneId.systemDefault()).toLocalDateTime();
    }

    LocalTime toLocalTime() {
        // PostgreSQL's 24:00:00.
        return time.equals(Duration.ofDays(1)) ? LocalTime.MAX : toLocal().toLocalTime();
    }

    ZonedDateTime toZoned() {
        return written().atZone(offset == null ? ZoneId.systemDefault() : offset);
    }

    Instant toInstant() {
        return toZoned().toInstant();
    }

    OffsetDateTime toOffset() {
        if (infinite()) {
            return equals(INFINITY) ? OffsetDateTime.MAX : OffsetDateTime.MIN;
        }
        if (vendor == Vendor.POSTGRESQL) {
            return written().atOffset(offset == null ? ZoneOffset.UTC : offset).withOffsetSameInstant(ZoneOffset.UTC);
        }
        return toZoned().toOffsetDateTime();
    }

    Calendar toCalendar() {
        Calendar calendar = new GregorianCalendar();
        calendar.setTimeInMillis(millis(null));
        return calendar;
    }

    Timestamp toTimestamp(@Nullable Calendar calendar) {
        Timestamp timestamp = new Timestamp(millis(calendar));
        if (!infinite()) {
            timestamp.setNanos(time.toNanosPart());
        }
        return timestamp;
    }

    Date toDate(@Nullable Calendar calendar) {
        // MariaDB's driver leaves the time of day in.
        if (infinite() || vendor == Vendor.MARIADB) {
            return new Date(millis(calendar));
        }
        return new Date(new Moment(wallClock(calendar).toLocalDate(), Duration.ZERO, null, vendor).millis(calendar));
    }

    Time toTime(@Nullable Calendar calendar) {
        return new Time(new Moment(LocalDate.EPOCH, time, offset, vendor).millis(calendar));
    }

    private LocalDateTime wallClock(@Nullable Calendar calendar) {
        return offset == null
                ? written()
                : LocalDateTime.ofInstant(toInstant(), zone(calendar).toZoneId());
    }

    /** All drivers but H2's count days by the Julian calendar before 1582, as java.util does. */
    private long millis(@Nullable Calendar calendar) {
        if (infinite()) {
            return equals(INFINITY) ? INFINITY_MILLIS : MINUS_INFINITY_MILLIS;
        }
        LocalDateTime at = written();
        if (vendor == Vendor.H2) {
            return at.atZone(offset == null ? zone(calendar).toZoneId() : offset)
                    .toInstant()
                    .toEpochMilli();
        }
        Calendar fields = new GregorianCalendar(offset == null ? zone(calendar) : TimeZone.getTimeZone("UTC"));
        fields.clear();
        fields.set(
                at.getYear(), at.getMonthValue() - 1, at.getDayOfMonth(), at.getHour(), at.getMinute(), at.getSecond());
        long shift = offset == null ? 0 : offset.getTotalSeconds() * 1000L;
        return fields.getTimeInMillis() - shift + at.getNano() / 1_000_000;
    }

    private static TimeZone zone(@Nullable Calendar calendar) {
        return calendar == null ? TimeZone.getDefault() : calendar.getTimeZone();
    }
}
