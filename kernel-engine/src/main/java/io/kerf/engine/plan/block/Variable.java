package io.kerf.engine.plan.block;

/** One declaration. {@code number} tells it from others of its name, and the type is in lower case. */
record Variable(int number, String name, String type) {
    /** The type of one that takes a whole row as it comes. */
    static final String RECORD = "record";

    static final Variable FOUND = new Variable(-2, "found", "bool");
    static final Variable ROW_COUNT = new Variable(-3, "row_count", "bigint");

    /** MySQL's, which the code can only clear. */
    static final Variable WARNINGS = new Variable(-4, "warnings", RECORD);

    boolean isRecord() {
        return type.equals(RECORD);
    }
}
