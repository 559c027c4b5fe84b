package io.kerf.api.bind;

/** What a statement may do to a database. */
public enum Effect {
    READ,
    /** A read that takes locks. */
    LOCK,
    /** Also any statement that Kerf cannot see through. */
    WRITE,
    DDL;

    /** Whether it may change rows or the schema. */
    public boolean writes() {
        return this == WRITE || this == DDL;
    }
}
