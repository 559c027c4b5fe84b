package io.kerf.api.place;

import java.sql.SQLException;
import java.util.List;

/** Finds the nodes of a keyed table. Its methods run while planning; what they return runs each time, on any thread. */
public interface Partitioner {
    /** Selects the nodes that may hold a row that meets the condition. When in doubt, select more. */
    ShardSelector selector(Condition condition) throws SQLException;

    /** Places new rows. */
    RowLocator locator() throws SQLException;

    /** The keys that the application has declared it keeps unique over all nodes. {@code kerf check --data} checks them. */
    default List<List<String>> keptUnique() {
        return List.of();
    }

    /** Whether the application has declared that it keeps these columns unique over all nodes. */
    default boolean isKeptUnique(List<String> columns) {
        return keptUnique().stream()
                .anyMatch(key -> key.stream().allMatch(part -> columns.stream().anyMatch(part::equalsIgnoreCase)));
    }
}
