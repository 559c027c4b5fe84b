package io.kerf.plugin.sharding.algorithm;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.plugin.sharding.inline.TimePattern;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.chrono.IsoChronology;
import java.time.temporal.Temporal;
import org.jspecify.annotations.Nullable;

/** Reads the keys and the settings of the interval algorithms. */
final class Times {
    private Times() {}

    static boolean isTime(@Nullable Object key) {
        return key instanceof LocalDateTime || key instanceof LocalDate;
    }

    /** The time that a value shows. A text is cut to the length of the pattern, or the pattern to that of the text. */
    static LocalDateTime of(Object key, TimePattern pattern) throws UnusableKey {
        if (key instanceof LocalDateTime time) {
            return time;
        } else if (key instanceof LocalDate date) {
            return date.atStartOfDay();
        } else if (key instanceof LocalTime time) {
            return LocalDate.of(TimePattern.SOME_YEAR, 1, 1).atTime(time);
        } else if (key instanceof Time time) {
            return of(time.toLocalTime(), pattern);
        } else if (key instanceof java.sql.Date date) {
            return date.toLocalDate().atStartOfDay();
        } else if (key instanceof java.util.Date date) {
            return Timestamp.from(date.toInstant()).toLocalDateTime();
        } else if (key instanceof Instant instant) {
            return LocalDateTime.ofInstant(instant, ZoneId.systemDefault());
        } else if (key instanceof OffsetDateTime || key instanceof ZonedDateTime) {
            return LocalDateTime.from((Temporal) key);
        }
        String text = key.toString();
        int length = pattern.pattern().length();
        try {
            return text.length() >= length
                    ? pattern.parse(text.substring(0, length))
                    : new TimePattern(pattern.pattern().substring(0, text.length()), IsoChronology.INSTANCE)
                            .parse(text);
        } catch (DateTimeException | IllegalArgumentException notATime) {
            throw new UnusableKey("it is not a time of the form " + pattern.pattern());
        }
    }

    static TimePattern pattern(Setting setting) throws KerfException {
        try {
            return new TimePattern(setting.text(), IsoChronology.INSTANCE);
        } catch (IllegalArgumentException mistake) {
            throw setting.error("bad pattern: " + mistake.getMessage());
        }
    }

    static LocalDateTime read(Setting setting, TimePattern pattern) throws KerfException {
        try {
            return pattern.parse(setting.text());
        } catch (DateTimeException mistake) {
            throw setting.error("expected a time of the form " + pattern.pattern() + ": " + mistake.getMessage());
        }
    }
}
