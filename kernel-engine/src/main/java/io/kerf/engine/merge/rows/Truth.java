package io.kerf.engine.merge.rows;

/** The three values of a condition in SQL, in the order that makes AND the least and OR the greatest. */
public enum Truth {
    FALSE,
    UNKNOWN,
    TRUE;

    static Truth of(boolean value) {
        return value ? TRUE : FALSE;
    }

    Truth not() {
        return this == UNKNOWN ? UNKNOWN : of(this == FALSE);
    }
}
