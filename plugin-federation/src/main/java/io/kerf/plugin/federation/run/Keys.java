package io.kerf.plugin.federation.run;

import io.kerf.api.schema.TypeFamily;
import io.kerf.api.value.Carrier;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The distinct values of a gathered or computed column, by which another input is narrowed.
 *
 * @param nulls whether it also holds NULL
 */
record Keys(Carrier carrier, List<String> values, boolean nulls) {
    private static final int MOST_CHARACTERS = 500_000;
    private static final Pattern NUMBER = Pattern.compile("-?[0-9]+(\\.[0-9]+)?");
    private static final Pattern FLOAT = Pattern.compile(NUMBER + "([eE][-+]?[12]?[0-9])?");

    static Optional<Keys> of(Gathered source, int column) {
        return of(
                source.carrier(column),
                source.values(column).distinct().limit(Probe.MOST_KEYS + 1).toList(),
                source.values(column).count() < source.rows().size());
    }

    /** Empty if they are too many, or one of them might compare otherwise as a literal. */
    static Optional<Keys> of(Carrier carrier, List<String> values, boolean nulls) {
        Keys keys = new Keys(carrier, values, nulls);
        boolean usable = values.size() <= Probe.MOST_KEYS
                && values.stream().mapToLong(String::length).sum() <= MOST_CHARACTERS
                && values.stream().allMatch(keys::isOrdinary);
        return usable ? Optional.of(keys) : Optional.empty();
    }

    TypeFamily family() {
        return carrier.column().family();
    }

    /** Not NaN, and no date with a zero in it. */
    private boolean isOrdinary(String value) {
        return switch (family()) {
            case DECIMAL -> NUMBER.matcher(value).matches();
            case FLOAT -> FLOAT.matcher(value).matches();
            case DATE, DATETIME -> !value.contains("-00");
            default -> true;
        };
    }
}
