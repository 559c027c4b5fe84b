package io.kerf.plugin.sharding.algorithm;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.plugin.sharding.inline.Names;
import java.math.BigInteger;
import java.util.List;
import java.util.OptionalInt;

/** An algorithm that gives a key a number, which is the suffix of its target's name. */
interface Numbering extends Algorithm {
    /** The numbers run from 0 to below this. */
    int count();

    String scheme();

    /** See {@link Mapping#share}. */
    default String share(int number) {
        return "in bucket " + number + " of " + scheme();
    }

    Mapping.Dependence dependence();

    int number(Object key) throws UnusableKey;

    /** See {@link Mapping#ofNumber}. */
    default int ofNumber(long key) {
        return Mapping.UNDECIDED;
    }

    /** See {@link Mapping#ofText}. */
    default int ofText(String key) {
        return Mapping.UNDECIDED;
    }

    /** Whether a greater key of this one's kind never has a smaller number. */
    default boolean ascendsOver(Object key) {
        return false;
    }

    /** The least number of digits in a suffix. */
    default int width() {
        return 1;
    }

    @Override
    default boolean suits(Strategy strategy) {
        return strategy == Strategy.STANDARD;
    }

    @Override
    default OptionalInt tableCount() {
        return OptionalInt.of(count());
    }

    @Override
    default Mapping map(Targets targets, List<String> columns, String group, Setting place) throws KerfException {
        NumberedMapping mapping = new NumberedMapping(this, targets, columns);
        if (mapping.isEmpty()) {
            throw place.error("the algorithm needs names that end in 0 to " + (count() - 1) + ", but " + targets.table()
                    + " has " + targets);
        }
        return mapping;
    }

    static int count(Setting props) throws KerfException {
        return (int) props.get("sharding-count").number(1, Names.MAX_NAMES);
    }

    /** A text that is a whole number. */
    static BigInteger whole(String text) throws UnusableKey {
        try {
            if (text.length() <= 1000) {
                return new BigInteger(text);
            }
        } catch (NumberFormatException notWhole) {
            throw new UnusableKey("it is not a whole number");
        }
        throw new UnusableKey("it is too long for a number");
    }
}
