package io.kerf.engine.lex;

import org.jspecify.annotations.Nullable;

/** A statement about Kerf itself, which reaches no data source. A database of null is the session's own. */
public sealed interface Command {
    /** What SHOW lists. */
    enum Topic {
        PROCESSLIST,
        FULL_PROCESSLIST,
        PLUGINS,
        RULES,
        STORAGE_UNITS,
        QUERY_STATS
    }

    /** Lists something. */
    record Show(Topic topic, @Nullable String database) implements Command {}

    /** CONNECTION_ID() or its like, by itself. */
    record OwnId(String label) implements Command {}

    /**
     * KILL, or one of PostgreSQL's functions for it.
     *
     * @param label that of the function's result; null for KILL
     */
    record Kill(long id, boolean queryOnly, @Nullable String label) implements Command {
        public static final long PARAMETER = -1;
        public static final long OWN = -2;
    }

    /** LOCK DATABASE, with how long it may wait for writers. */
    record Lock(@Nullable String database, long seconds) implements Command {}

    /** UNLOCK DATABASE. */
    record Unlock(@Nullable String database) implements Command {}

    /** RELOAD. */
    record Reload(@Nullable String database, boolean force) implements Command {}

    /** RESET QUERY STATS. */
    record ResetStats() implements Command {}

    default boolean givesRows() {
        return this instanceof Show || this instanceof OwnId || (this instanceof Kill kill && kill.label() != null);
    }
}
