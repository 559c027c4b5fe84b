package io.kerf.engine.access;

import java.util.List;

/**
 * What a client may do.
 *
 * @param admin whether it may administer Kerf, and use the sources' accounts as they are
 * @param databases the logical databases that a client of the proxy may use; empty for the driver, which has just one
 */
public record Rights(boolean admin, List<String> databases) {
    /** The application that embeds Kerf holds the sources' passwords anyway. */
    public static final Rights ALL = new Rights(true, List.of());

    public Rights {
        databases = List.copyOf(databases);
    }
}
