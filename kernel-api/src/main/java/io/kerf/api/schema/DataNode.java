package io.kerf.api.schema;

import org.jspecify.annotations.Nullable;

/** An actual table on a data source. */
public record DataNode(String source, String table) {
    // The generated ones are slow until they are compiled, and start-up may hash thousands of nodes.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof DataNode node && table.equals(node.table) && source.equals(node.source);
    }

    @Override
    public int hashCode() {
        return source.hashCode() * 31 + table.hashCode();
    }

    @Override
    public String toString() {
        return source + "." + table;
    }
}
