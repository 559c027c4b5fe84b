package io.kerf.engine.unit;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.source.driver.StatementCache;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The values of one run. The application's parameters come first; the slots after them hold values that Kerf computes,
 * such as generated keys.
 */
@SuppressWarnings("ReferenceEquality") // Setters are told apart by identity.
public final class Parameters {

    /** Repeats on a database's statement the very setter that the application called. */
    @FunctionalInterface
    public interface Setter {
        void set(PreparedStatement statement, int position, @Nullable Object value) throws SQLException;
    }

    private static final int LARGE = 1024;
    private static final Setter COMPUTED = PreparedStatement::setObject;

    private static final Setter LONG = (s, p, v) -> s.setLong(p, (Long) Objects.requireNonNull(v));
    private static final Setter INT = (s, p, v) -> s.setInt(p, (Integer) Objects.requireNonNull(v));

    private final int count;

    /** The application's value, where its setter is {@link #LONG} or {@link #INT} and it has not been boxed. */
    private final long[] numbers;

    private @Nullable Object[] values;
    private @Nullable Setter[] setters;
    private StatementCache.@Nullable Way way;
    private @Nullable Numbering numbering;

    /** The slots that {@link #repeat} has filled, if there is a numbering, and those of {@link #standFor}. */
    private @Nullable Map<Integer, Integer> repeated;

    public Parameters(int count) {
        this(count, new long[count], new Object[count], new Setter[count]);
    }

    private Parameters(int count, long[] numbers, @Nullable Object[] values, @Nullable Setter[] setters) {
        this.numbers = numbers;
        this.count = count;
        this.values = values;
        this.setters = setters;
    }

    /** How many the application must set. */
    public int count() {
        return count;
    }

    /** How a statement that takes these is prepared, which must be able to give keys; null for the driver's usual way. */
    public void prepareBy(StatementCache.@Nullable Way value) {
        way = value;
    }

    public StatementCache.@Nullable Way way() {
        return way;
    }

    public StatementCache.@Nullable Way way(@Nullable KeyRequest keys) {
        return way != null ? way : keys;
    }

    /** Sets one of the application's, counted from 0. */
    public void set(int index, @Nullable Object value, Setter setter) throws KerfException {
        if (index < 0 || index >= count) {
            throw new KerfException(
                    ErrorCode.BAD_ARGUMENT, "There is no parameter " + (index + 1) + ": the statement has " + count);
        }
        values[index] = value;
        // Storing a reference costs the collector's barrier, even if it is the same.
        if (setters[index] != setter) {
            setters[index] = setter;
        }
    }

    public void setLong(int index, long value) throws KerfException {
        set(index, null, LONG);
        numbers[index] = value;
    }

    public void setInt(int index, int value) throws KerfException {
        set(index, null, INT);
        numbers[index] = value;
    }

    /** Sets a slot after the application's. */
    public void setComputed(int slot, @Nullable Object value) {
        if (slot >= values.length) {
            int length = Math.max(slot + 1, values.length * 2);
            values = Arrays.copyOf(values, length);
            setters = Arrays.copyOf(setters, length);
        }
        values[slot] = value;
        setters[slot] = COMPUTED;
        if (repeated != null) {
            repeated.remove(slot);
        }
    }

    /** Makes a slot after the application's the same as one of theirs, with its setter. */
    public void repeat(int index, int slot) throws KerfException {
        setComputed(slot, value(index));
        setters[slot] = setters[index];
        if (numbering != null) {
            repeated = repeated == null ? new HashMap<>() : repeated;
            repeated.put(slot, index);
        }
    }

    /** For a description: gives a slot no value, but the {@link #origin} of one of the application's. */
    public void standFor(int index, int slot) {
        setComputed(slot, null);
        repeated = repeated == null ? new HashMap<>() : repeated;
        repeated.put(slot, index);
    }

    /** Which of the application's a slot is or repeats; -1 for none. */
    public int origin(int slot) {
        return slot < count ? slot : repeated == null ? -1 : repeated.getOrDefault(slot, -1);
    }

    /** Null unless they came as PostgreSQL's {@code $n}. */
    public @Nullable Numbering numbering() {
        return numbering;
    }

    public void numbering(Numbering value) {
        numbering = value;
    }

    public @Nullable Object value(int slot) throws KerfException {
        Setter setter = setter(slot);
        Object value = values[slot];
        if (value == null && setter == LONG) {
            return numbers[slot];
        }
        if (value == null && setter == INT) {
            return (int) numbers[slot];
        }
        return value;
    }

    public boolean isSet(int slot) {
        return slot < setters.length && setters[slot] != null;
    }

    public void bind(int slot, PreparedStatement statement, int position) throws SQLException {
        Setter setter = setter(slot);
        Object value = values[slot];
        if (value == null && setter == LONG) {
            statement.setLong(position, numbers[slot]);
        } else if (value == null && setter == INT) {
            statement.setInt(position, (int) numbers[slot]);
        } else {
            setter.set(statement, position, value);
        }
    }

    /** Whether a value may take much memory. */
    public boolean anyLarge() {
        for (Object value : values) {
            boolean large = value instanceof String text
                    ? text.length() > LARGE
                    : value instanceof byte[] bytes
                            ? bytes.length > LARGE
                            : value != null && !(value instanceof Number || value instanceof Comparable);
            if (large) {
                return true;
            }
        }
        return false;
    }

    private Setter setter(int slot) throws KerfException {
        Setter setter = setters[slot];
        if (setter == null) {
            throw new KerfException(ErrorCode.MISSING_PARAMETER, "Parameter " + (slot + 1) + " has no value");
        }
        return setter;
    }

    public void clear() {
        Arrays.fill(values, null);
        Arrays.fill(setters, null);
    }

    /** Some of the application's, for a statement that has only those. */
    public Parameters select(int[] indexes) {
        Parameters some = new Parameters(indexes.length);
        for (int i = 0; i < indexes.length; i++) {
            some.numbers[i] = indexes[i] < count ? numbers[indexes[i]] : 0;
            some.values[i] = values[indexes[i]];
            some.setters[i] = setters[indexes[i]];
        }
        return some;
    }

    /** For an entry of a batch. */
    public Parameters copy() {
        return new Parameters(count, numbers.clone(), values.clone(), setters.clone());
    }
}
