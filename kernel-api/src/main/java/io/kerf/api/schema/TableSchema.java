package io.kerf.api.schema;

import java.util.List;
import java.util.Optional;

/**
 * An actual table or view.
 *
 * @param name as the database spells it
 */
public record TableSchema(String name, List<ColumnSchema> columns, List<IndexSchema> indexes) {
    /** The column with this name or, failing that, with this name in another case. */
    public Optional<ColumnSchema> column(String name) {
        return columns.stream()
                .filter(column -> column.name().equals(name))
                .findFirst()
                .or(() -> columns.stream()
                        .filter(column -> column.name().equalsIgnoreCase(name))
                        .findFirst());
    }

    /** Whether it has the columns by which PostgreSQL or MariaDB shows a sequence as a table. */
    public boolean isSequence() {
        return column("log_cnt").isPresent() || column("next_not_cached_value").isPresent();
    }
}
