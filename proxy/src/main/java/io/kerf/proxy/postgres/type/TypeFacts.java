package io.kerf.proxy.postgres.type;

import java.util.List;

/**
 * What pg_type says of a type. All OIDs are logical ones.
 *
 * @param name qualified and quoted
 * @param kind {@code typtype}, or {@link #ARRAY}
 * @param parts the element, base or subtype; or the types of the fields
 * @param send the function that gives its binary form; empty if there is none
 */
public record TypeFacts(int oid, String name, char kind, List<Integer> parts, char delimiter, String send) {
    static final char ARRAY = 'a';
    static final char COMPOSITE = 'c';
    static final char DOMAIN = 'd';
    static final char ENUM = 'e';
    static final char MULTIRANGE = 'm';
    static final char RANGE = 'r';

    /** Whether its binary form is its text. */
    boolean isText() {
        return kind == ENUM || send.endsWith(".citextsend") || send.equals("pg_catalog.textsend");
    }
}
