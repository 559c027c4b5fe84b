package io.kerf.api.bind;

import io.kerf.api.place.Condition;
import io.kerf.api.place.Placement;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One mention of a table in a statement. */
public interface TableScan {
    /** The logical name, as the statement gives it. */
    Name name();

    /** The schema to ask the catalog with; null for the current one. */
    default @Nullable String schemaName() {
        return null;
    }

    /** Where the first router that claimed it has placed it. */
    Placement placement();

    /**
     * The schema of its first node; empty if that does not exist. A table with a rule that is being created has the names
     * of its columns, and the families and collations of those that place its rows.
     */
    Optional<TableSchema> schema();

    /** What a row must meet to matter here. */
    Condition condition();

    /** Whether the statement changes this table's rows or definition. */
    boolean written();

    /** Whether it is a part of the database's own catalog. */
    default boolean isSystem() {
        Identifier schema = name().qualifier();
        return schema == null
                ? name().last().name().startsWith("pg_") && schema().isEmpty()
                : schema.name().equalsIgnoreCase("information_schema")
                        || schema.name().equals("pg_catalog");
    }

    /** Whether it may be a view that one source answers itself. Only a table that has an index is surely none. */
    default boolean mayBeView() {
        return placement().nodes().size() == 1
                && schema().filter(table -> table.indexes().isEmpty()).isPresent();
    }
}
