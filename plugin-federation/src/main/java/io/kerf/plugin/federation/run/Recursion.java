package io.kerf.plugin.federation.run;

import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The keys that a recursive CTE has asked of a table so far, in one run. The CTE is computed over the rows with those
 * keys until it asks for no other; by then each of its steps has met all its rows.
 */
final class Recursion {
    /** Each level is a round of statements, so for a deeper one the whole table is gathered. */
    private static final int MOST_LEVELS = 64;

    private final Set<String> asked = new LinkedHashSet<>();
    private Optional<Keys> keys;
    private int levels;

    Recursion(Dialect dialect, Input.Link link) {
        keys = Keys.of(Carrier.of(dialect, link.target().schema()), List.of(), false);
    }

    /** Empty once it has given up. */
    Optional<Keys> keys() {
        return keys;
    }

    /** Takes the keys that the CTE asks for now, and tells whether the table has to be gathered again. */
    boolean reach(Optional<Keys> found) {
        if (found.isPresent() && !asked.addAll(found.get().values())) {
            return false;
        }
        keys = found.filter(some -> ++levels <= MOST_LEVELS)
                .flatMap(some -> Keys.of(some.carrier(), List.copyOf(asked), false));
        return true;
    }
}
