package io.kerf.engine.catalog;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.TableSchema;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What has been read since the last DDL. A load that began before then writes to a memory that no one reads any more. */
final class Memory {
    /** A schema of null is the connection's current one. */
    record Key(@Nullable String schema, String source, String name) {
        // Here and below: the generated methods take tens of milliseconds to link, before the first row.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key
                    && name.equals(key.name)
                    && source.equals(key.source)
                    && Objects.equals(schema, key.schema);
        }

        @Override
        public int hashCode() {
            return (name.hashCode() * 31 + source.hashCode()) * 31 + Objects.hashCode(schema);
        }
    }

    record Watched(Key key, TableSchema table) {
        @Override
        public int hashCode() {
            return key.hashCode();
        }
    }

    private record Columns(List<ColumnSchema> list) {
        @Override
        public int hashCode() {
            int hash = 0;
            for (ColumnSchema column : list) {
                hash = hash * 31 + Objects.hash(column.name(), column.type(), column.precision(), column.labels());
            }
            return hash;
        }
    }

    final Map<Key, TableSchema> tables = new ConcurrentHashMap<>();
    final Map<Key, List<DataNode>> places = new ConcurrentHashMap<>();
    final Map<Key, FunctionTraits> functions = new ConcurrentHashMap<>();
    final Map<Key, Optional<String>> queries = new ConcurrentHashMap<>();
    final Map<Watched, TableWatch> watches = new ConcurrentHashMap<>();
    private final Map<Columns, List<ColumnSchema>> columns = new ConcurrentHashMap<>();
    final Map<RoutineWatch.Known, Watch> routines = new ConcurrentHashMap<>();

    /** One list for all the shards of a table. */
    List<ColumnSchema> share(List<ColumnSchema> list) {
        return columns.computeIfAbsent(new Columns(List.copyOf(list)), Columns::list);
    }
}
