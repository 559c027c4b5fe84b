package io.kerf.api.schema;

import java.util.List;

/**
 * An index of an actual table.
 *
 * @param name as the database has it
 * @param columns its whole columns; a prefix of a column or an expression is not listed
 * @param partial whether it also has such a prefix or expression, or covers only some rows
 * @param deferrable whether a transaction may hold duplicates in it until it commits
 */
public record IndexSchema(
        String name, List<String> columns, boolean primary, boolean unique, boolean partial, boolean deferrable) {
    /** One that is not deferrable. */
    public IndexSchema(String name, List<String> columns, boolean primary, boolean unique, boolean partial) {
        this(name, columns, primary, unique, partial, false);
    }

    /** The name without the suffix that tells it from the same index on another actual table. */
    public String logicalName(String actualTable) {
        int start = name.length() - actualTable.length() - 1;
        boolean suffixed = start > 0 && name.regionMatches(true, start, "_" + actualTable, 0, name.length() - start);
        return suffixed ? name.substring(0, start) : name;
    }
}
