package io.kerf.api.value;

import io.kerf.api.run.DateStyle;
import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import java.math.BigInteger;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoField;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Dates, times without a zone, and instants. */
final class TimeType implements KeyType {
    /** The clocks of the world, from UTC-12 to UTC+14, differ by this much. */
    private static final Duration ZONES = Duration.ofHours(26);

    private static final long MICROSECOND = 1000;

    private final TypeFamily family;
    private final Dialect dialect;
    private final TimeHabits habits;

    /** The least step of the column, in nanoseconds. */
    private final long unit;

    TimeType(ColumnSchema column, Dialect dialect, TimeHabits habits) {
        this.family = column.family();
        this.dialect = dialect;
        this.habits = habits;
        int digits = family == TypeFamily.DATE ? 0 : column.scale() < 0 ? 6 : Math.min(column.scale(), 9);
        this.unit = BigInteger.TEN.pow(9 - digits).longValue();
    }

    @Override
    public Object compared(Object value, Execution execution) throws SQLException {
        WallClock clock = clock(value, execution);
        if (clock == null) {
            return Operand.UNKNOWN;
        }
        LocalDateTime time = clock.time();
        if (family == TypeFamily.INSTANT) {
            return inAnyZone(time);
        }
        // ShardingSphere placed rows by the time as shown, so that is always among the bounds.
        boolean shownInOwnZone = clock.instant() != null && !(value instanceof Timestamp);
        LocalDateTime sent = shownInOwnZone ? null : sent(value, clock, execution);
        if (sent == null) {
            return inAnyZone(time);
        }
        LocalDateTime low = sent.isBefore(time) ? sent : time;
        LocalDateTime high = sent.isBefore(time) ? time : sent;
        if (family == TypeFamily.DATE
                && !(low.equals(high) && low.equals(low.toLocalDate().atStartOfDay()))) {
            // Never a single key: the day itself is less than the value.
            return new Between(key(low), key(ceiling(high, unit)));
        }
        return Between.of(key(floor(low, unit)), key(ceiling(high, unit)));
    }

    @Override
    public Object stored(Object value, Execution execution) throws SQLException {
        WallClock clock = clock(value, execution);
        if (clock == null) {
            return Operand.UNKNOWN;
        }
        if (family == TypeFamily.INSTANT) {
            return clock.time();
        }
        LocalDateTime sent = sent(value, clock, execution);
        if (sent == null) {
            return inAnyZone(clock.time());
        }
        if (sent.get(ChronoField.NANO_OF_SECOND) % unit == 0) {
            return key(sent);
        }
        // Some drivers cut nanoseconds and some round them, before the column does either.
        long carried = dialect == Dialect.H2 ? 1 : MICROSECOND;
        LocalDateTime low = floor(sent, carried);
        LocalDateTime high = round(sent, carried);
        boolean open = dialect == Dialect.MYSQL && execution.hasOwnTimeSettings();
        boolean cut = family == TypeFamily.DATE && dialect != Dialect.MYSQL;
        if (open || cut || !habits.rounds()) {
            return Between.of(key(floor(low, unit)), key(open ? round(high, unit) : floor(high, unit)));
        }
        // PostgreSQL rounds a half away from the year 2000.
        boolean halfDown = dialect == Dialect.POSTGRESQL && low.getYear() < 2000;
        return Between.of(key(round(halfDown ? low.minusNanos(1) : low, unit)), key(round(high, unit)));
    }

    private static @Nullable WallClock clock(Object value, Execution execution) {
        WallClock clock = WallClock.of(value);
        DateStyle style = clock == null ? execution.dateStyle() : null;
        LocalDateTime styled = style != null && value instanceof String text ? style.wallClock(text) : null;
        return styled == null ? clock : WallClock.of(styled);
    }

    /** The time that reaches the column; null if it depends on a zone that is not known. */
    private @Nullable LocalDateTime sent(Object value, WallClock clock, Execution execution) throws SQLException {
        if (clock.offsetInText()) {
            return dialect == Dialect.POSTGRESQL ? clock.time() : null;
        }
        if (clock.instant() == null || (dialect == Dialect.POSTGRESQL && value instanceof Timestamp)) {
            return clock.time();
        }
        return dialect != Dialect.MYSQL && execution.hasOwnTimeSettings() ? null : habits.convert(value, clock);
    }

    private Between inAnyZone(LocalDateTime time) {
        Duration margin = ZONES.plusSeconds(1);
        return new Between(key(floor(time.minus(margin), unit)), key(ceiling(time.plus(margin), unit)));
    }

    private Object key(LocalDateTime time) {
        return family == TypeFamily.DATE ? time.toLocalDate() : time;
    }

    private static LocalDateTime floor(LocalDateTime time, long unit) {
        return time.minusNanos(time.get(ChronoField.NANO_OF_SECOND) % unit);
    }

    private static LocalDateTime ceiling(LocalDateTime time, long unit) {
        return floor(time.plusNanos(unit - 1), unit);
    }

    private static LocalDateTime round(LocalDateTime time, long unit) {
        return floor(time.plusNanos(unit / 2), unit);
    }

    @Override
    public Optional<Comparator<Object>> order() {
        return Optional.of(
                family == TypeFamily.DATE
                        ? Comparator.comparing(LocalDate.class::cast)
                        : Comparator.comparing(LocalDateTime.class::cast));
    }

    @Override
    public @Nullable Object step(Object key, int direction) {
        if (key instanceof LocalDate date) {
            return date.plusDays(direction);
        }
        return family == TypeFamily.INSTANT ? null : ((LocalDateTime) key).plusNanos(direction * unit);
    }
}
