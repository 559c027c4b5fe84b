package io.kerf.engine.jdbc;

import io.kerf.api.merge.Cell;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.unit.MemoryMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Rows of a {@code DatabaseMetaData} result, gathered from the sources and edited by column label. */
final class CatalogRows {
    private List<MemoryMetaData.Column> columns = List.of();
    private final List<Row> rows = new ArrayList<>();

    /** One row, not yet part of the result. */
    final class Row {
        private final List<Cell> cells;

        private Row(List<Cell> cells) {
            this.cells = new ArrayList<>(cells);
        }

        /** Null also if there is no such column. */
        @Nullable
        String get(String label) {
            int index = indexOf(label);
            return index < 0 ? null : cells.get(index).text();
        }

        String text(String label) {
            return Objects.requireNonNullElse(get(label), "");
        }

        void set(String label, @Nullable String value) {
            int index = indexOf(label);
            if (index >= 0) {
                cells.set(index, new Cell(value, value));
            }
        }
    }

    private int indexOf(String label) {
        for (int i = 0; i < columns.size(); i++) {
            if (columns.get(i).label().equalsIgnoreCase(label)) {
                return i;
            }
        }
        return -1;
    }

    /** Reads and closes a source's result, and takes over its columns. */
    List<Row> read(ResultSet result) throws SQLException {
        try (result) {
            MemoryRows copy = MemoryRows.copyOf(result);
            columns = copy.columns();
            return copy.all().stream().map(Row::new).toList();
        }
    }

    boolean hasColumns() {
        return !columns.isEmpty();
    }

    List<String> labels() {
        return columns.stream().map(MemoryMetaData.Column::label).toList();
    }

    void add(Row row) {
        rows.add(row);
    }

    /** Rows that tie stay in the order that their source gave them. */
    void sortBy(String... labels) {
        Arrays.stream(labels)
                .map(label -> Comparator.comparing((Row row) -> row.text(label)))
                .reduce(Comparator::thenComparing)
                .ifPresent(rows::sort);
    }

    MemoryRows toRows() {
        return new MemoryRows(columns, rows.stream().map(row -> row.cells).toList());
    }
}
