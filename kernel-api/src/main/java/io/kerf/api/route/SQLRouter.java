package io.kerf.api.route;

import io.kerf.api.bind.BoundStatement;
import io.kerf.api.place.LogicalTable;
import io.kerf.api.place.Placement;
import io.kerf.api.place.Share;
import io.kerf.api.schema.DataNode;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Places tables and redirects statements. Its methods run while a statement is planned, on several threads at once. */
public interface SQLRouter {
    /** Lower comes first, and no two may be equal. Sharding has 100, single tables 200, shadow 300 and read/write splitting 400. */
    int order();

    /** Where the table lies, if this router knows. The first claim wins. */
    default Optional<Placement> place(LogicalTable table) throws SQLException {
        return Optional.empty();
    }

    /**
     * Sends the statement to another source than its tables lie on. Every router's redirect applies, in order. DDL comes
     * without its tables, since those are placed by what exists where it goes.
     */
    default Optional<Redirect> redirect(BoundStatement statement) throws SQLException {
        return Optional.empty();
    }

    /**
     * The logical tables that this router's rules name, with their nodes. Kerf checks their shards, hides their actual
     * tables, and refuses any statement that mentions one and cannot be parsed.
     */
    default Map<String, List<DataNode>> tables() {
        return Map.of();
    }

    /**
     * What each node of a table holds, by the configuration alone; none for a table that it does not place. RELOAD compares
     * these. Without them it compares what {@link #place} gives, and tries some stored keys under both rules.
     */
    default List<Share> shares(String table) {
        return List.of();
    }
}
