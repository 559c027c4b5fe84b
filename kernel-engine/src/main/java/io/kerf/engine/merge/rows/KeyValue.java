package io.kerf.engine.merge.rows;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One value of a sort key. It is reused from row to row, and what its fields hold is up to its {@link KeyReader}. */
public final class KeyValue {
    boolean isNull;

    /** Two values that differ in this compare as it does, whichever reader they are from. */
    long high;

    long low;

    @Nullable
    Object rest;

    static KeyValue[] array(int length) {
        KeyValue[] values = new KeyValue[length];
        Arrays.setAll(values, i -> new KeyValue());
        return values;
    }

    Object rest() {
        return Objects.requireNonNull(rest);
    }
}
