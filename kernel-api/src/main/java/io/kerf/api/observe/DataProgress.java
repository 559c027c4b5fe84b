package io.kerf.api.observe;

import io.kerf.api.schema.DataNode;

/**
 * How far a check of the data has come.
 *
 * @param tablesDone those before this one, of {@code tables}
 * @param node the actual table that is being read
 * @param rows all that have been read so far; a table is read once for each thing that is checked
 */
public record DataProgress(String table, int tablesDone, int tables, DataNode node, long rows) {}
