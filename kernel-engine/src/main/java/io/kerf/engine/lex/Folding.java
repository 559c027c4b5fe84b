package io.kerf.engine.lex;

/** What a database does to the case of an identifier without quotes. */
public enum Folding {
    UPPER,
    LOWER,
    NONE
}
