package io.kerf.engine.logical;

/** How the rows of a catalog relation belong to the objects of the logical database. The SQL calls the relation r. */
sealed interface Ownership {
    /** They are about the server, or about what every source has alike. */
    record Shared() implements Ownership {}

    /** They are about what the logical database does not have, such as files of its own. */
    record Nothing() implements Ownership {}

    /** They are about databases. */
    record Databases(String name) implements Ownership {}

    /** Each belongs to the table, view or sequence that these expressions name. */
    record ByTable(String schema, String name) implements Ownership {}

    /** Each belongs to a routine or an event, for which the first source that has it speaks. */
    record ByRoutine(String schema, String name) implements Ownership {}

    /**
     * Each belongs to an object of PostgreSQL.
     *
     * @param owner the OID of its table or routine
     */
    record ByOid(String owner) implements Ownership {}
}
