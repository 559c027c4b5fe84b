package io.kerf.engine.logical;

/** How a statement wants the text of an expression tree such as {@code adbin}. */
enum Printing {
    PLAIN,
    /** Without needless parentheses. */
    PRETTY,
    /** The plain text, {@link #BETWEEN}, and the pretty one. */
    BOTH;

    static final String BETWEEN = "' /* kerf: the same, but pretty */ '";

    String of(String tree, String table) {
        return this == BOTH
                ? "(" + PLAIN.of(tree, table) + " || " + BETWEEN + " || " + PRETTY.of(tree, table) + ")"
                : "pg_catalog.pg_get_expr(%s, %s, %s)".formatted(tree, table, this == PRETTY);
    }
}
