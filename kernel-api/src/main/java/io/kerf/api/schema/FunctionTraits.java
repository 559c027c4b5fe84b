package io.kerf.api.schema;

/**
 * What a planner must know of a function.
 *
 * @param aggregate whether it folds rows into one, when called without OVER
 * @param returnsRows whether one call in a select list can give several rows
 * @param stored whether it may be one that a user has made
 */
public record FunctionTraits(boolean aggregate, boolean returnsRows, Dependence dependence, boolean stored) {
    /** Those of a built-in function. */
    public FunctionTraits(boolean aggregate, boolean returnsRows, Dependence dependence) {
        this(aggregate, returnsRows, dependence, false);
    }

    /** What its result depends on, apart from its arguments and the session's settings. */
    public enum Dependence {
        NONE,
        /** One value for the statement, such as NOW(). */
        CLOCK,
        /** A new value for each call, such as RAND() and UUID(). */
        RANDOM,
        /** The server or connection that it runs on, such as DATABASE(), LAST_INSERT_ID() and ROWNUM(). */
        CONNECTION,
        /** It may read tables. */
        READS,
        /** It may change something, such as nextval() or an advisory lock. */
        WRITES
    }
}
