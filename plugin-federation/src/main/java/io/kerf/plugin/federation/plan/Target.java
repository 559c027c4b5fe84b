package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.plugin.federation.outline.Slot;
import org.jspecify.annotations.Nullable;

/**
 * A value of a cluster's rows that the shards can test.
 *
 * @param slot the column that it is; null for an expression
 * @param schema the column's, or one that compares as the expression does
 */
record Target(Cluster cluster, @Nullable Slot slot, SqlText sql, ColumnSchema schema) {}
