package io.kerf.plugin.sharding.algorithm;

import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An algorithm as it applies to one table's targets. Many threads use it at once. */
public interface Mapping {
    /** No target takes the key. */
    int NONE = -1;

    /** A shortcut has no answer. */
    int UNDECIDED = -2;

    /** Every target, or every source. */
    int ANY = -3;

    /** What the target depends on. */
    enum Dependence {
        VALUE,
        /** Also the Java type of the value. */
        TYPE,
        /** The hash code, so each detail of the object. */
        HASH
    }

    /** The columns that it needs, in the order of the values. */
    List<String> columns();

    /** Two mappings of one scheme give the same values the same bucket. */
    String scheme();

    String bucket(int target);

    /** Which keys a target takes, in the same words under any configuration in which they are the same keys. */
    default String share(int target) {
        return "in bucket " + bucket(target) + " of " + scheme();
    }

    /** Whether {@link #share} says all that decides. */
    default boolean isTransparent() {
        return true;
    }

    Dependence dependence();

    /**
     * The target of a new row, or {@link #NONE}.
     *
     * @param source the position of the source that is already chosen, or {@link #ANY}
     */
    int target(Object[] values, int source) throws UnusableKey;

    /** Adds each target that may hold a row with these values. */
    default void addTargets(Object[] values, BitSet targets) throws UnusableKey {
        int target = target(values, ANY);
        if (target != NONE) {
            targets.set(target);
        }
    }

    /** Adds each target that may hold a key between inclusive bounds. False if it cannot tell. */
    default boolean addRange(@Nullable Object low, @Nullable Object high, BitSet targets) throws UnusableKey {
        return false;
    }

    /** A shortcut that allocates nothing: the target of a number, if it is the same for an Integer and a Long. */
    default int ofNumber(long key) {
        return UNDECIDED;
    }

    /** A shortcut that allocates nothing: the target of a text. */
    default int ofText(String key) {
        return UNDECIDED;
    }

    /** What the values come to, for an error that says why no target takes them. */
    String explain(Object[] values) throws UnusableKey;
}
