package io.kerf.engine.audit;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.schema.TypeFamily;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A node that exists.
 *
 * @param position among the nodes of its placement
 */
record Shard(int position, DataNode node, @Nullable String schema, TableSchema definition) {
    private static final int SHOWN_LENGTH = 60;
    private static final int SHOWN_COLUMNS = 8;

    List<ColumnSchema> columns(List<String> names) throws KerfException {
        List<ColumnSchema> columns = new ArrayList<>();
        for (String name : names) {
            columns.add(definition
                    .column(name)
                    .orElseThrow(() -> new KerfException(
                            ErrorCode.SHARDS_DIFFER,
                            "The rows of " + node + " cannot be checked, since it has no column " + name)));
        }
        return columns;
    }

    /** The primary key's columns, or else those of a unique key without NULLs; none if there is neither. */
    List<String> rowKey() {
        return definition.indexes().stream()
                .filter(index -> index.unique() && !index.partial())
                .filter(index -> index.columns().stream()
                        .flatMap(name -> definition.column(name).stream())
                        .noneMatch(ColumnSchema::nullable))
                .min(Comparator.comparing(index -> !index.primary()))
                .map(IndexSchema::columns)
                .orElse(List.of());
    }

    /** As in {@code (id = 3, code = 'a')}, and never long. */
    static String show(List<ColumnSchema> columns, List<@Nullable String> values) {
        StringJoiner text = new StringJoiner(", ", "(", columns.size() > SHOWN_COLUMNS ? ", ...)" : ")");
        for (int i = 0; i < Math.min(columns.size(), SHOWN_COLUMNS); i++) {
            text.add(columns.get(i).name() + " = " + show(columns.get(i).family(), values.get(i)));
        }
        return text.toString();
    }

    private static String show(TypeFamily family, @Nullable String value) {
        if (value == null) {
            return "NULL";
        }
        String brief = value.codePointCount(0, value.length()) > SHOWN_LENGTH
                ? value.substring(0, value.offsetByCodePoints(0, SHOWN_LENGTH)) + "..."
                : value;
        return family == TypeFamily.TEXT || family == TypeFamily.ENUM ? "'" + brief.replace("'", "''") + "'" : brief;
    }
}
