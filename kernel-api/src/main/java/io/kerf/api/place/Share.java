package io.kerf.api.place;

import io.kerf.api.schema.DataNode;

/**
 * The part of a table that a rule gives to one node. RELOAD refuses to change the share of a node that has rows.
 *
 * @param rows says which rows, for people too. Under two configurations, equal texts must mean the same rows
 * @param certain false if code that the text cannot describe has a say, so that RELOAD also tries some stored keys
 */
public record Share(DataNode node, String rows, boolean certain) {
    /** The rows of a table's only node. */
    public static final String WHOLE = "all rows";

    /** The rows of each node of a replicated table. */
    public static final String COPY = "a copy of all rows";
}
