package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import java.util.Set;

/** The kinds of write at which triggers and defaults run, as bits. */
final class Events {
    static final int INSERT = 1;
    static final int UPDATE = 2;
    static final int DELETE = 4;
    static final int ALL = INSERT | UPDATE | DELETE;

    private Events() {}

    /** Those that a text with these {@link Words} may cause, or that a trigger's detail names. */
    static int of(Set<String> words, Dialect dialect) {
        int events = 0;
        for (String word : words) {
            events |= switch (word) {
                case "insert", "copy", "load", "default" -> INSERT;
                case "update" -> UPDATE;
                case "delete", "truncate" -> DELETE;
                case "replace" -> dialect == Dialect.MYSQL ? INSERT | DELETE : 0;
                // FOR PORTION OF splits rows.
                case "merge", "execute", "portion" -> ALL;
                default -> 0;
            };
        }
        return events;
    }
}
