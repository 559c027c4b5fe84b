package io.kerf.engine.catalog;

import io.kerf.api.schema.IndexSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One key part of an index.
 *
 * @param column null for an expression or a prefix of a column
 * @param filtered whether the index covers only some rows
 */
record IndexPart(
        String index, @Nullable String column, boolean primary, boolean unique, boolean filtered, boolean deferrable) {
    IndexPart(String index, @Nullable String column, boolean primary, boolean unique, boolean filtered) {
        this(index, column, primary, unique, filtered, false);
    }

    /** The indexes that the parts, in their order, make up. */
    static List<IndexSchema> assemble(List<IndexPart> parts) {
        Map<String, List<IndexPart>> byIndex = new TreeMap<>();
        parts.forEach(part ->
                byIndex.computeIfAbsent(part.index, name -> new ArrayList<>()).add(part));
        return byIndex.values().stream().map(IndexPart::index).toList();
    }

    private static IndexSchema index(List<IndexPart> parts) {
        IndexPart first = parts.get(0);
        List<String> columns =
                parts.stream().map(IndexPart::column).filter(Objects::nonNull).toList();
        return new IndexSchema(
                first.index,
                columns,
                first.primary,
                first.unique,
                first.filtered || columns.size() < parts.size(),
                first.deferrable);
    }
}
