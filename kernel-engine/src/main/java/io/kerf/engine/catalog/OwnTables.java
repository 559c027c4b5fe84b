package io.kerf.engine.catalog;

/** The tables that Kerf keeps in the sources for itself. Clients do not see them. */
public final class OwnTables {
    public static final String PREFIX = "kerf_";

    private OwnTables() {}

    /** Whether a name is reserved for them, in any letter case. */
    public static boolean reserves(String name) {
        return name.regionMatches(true, 0, PREFIX, 0, PREFIX.length());
    }
}
