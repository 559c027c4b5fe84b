package io.kerf.engine.unit;

import io.kerf.api.merge.Cell;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Asks H2 for the rows that a write changes. They travel as its generated keys do, each value as SQL.
 *
 * @param stage OLD, NEW or FINAL
 */
public record Delta(String stage, List<ColumnSchema> columns) {
    private static final Pattern REMOVES = Pattern.compile("(?i)\\s*(UPDATE|DELETE|MERGE)\\b");
    private static final Pattern ADDS = Pattern.compile("(?i)\\s*(INSERT|UPDATE|MERGE|REPLACE)\\b");

    /** Whether such a statement has rows of this stage. */
    public boolean suits(String sql) {
        return (stage.equals("OLD") ? REMOVES : ADDS).matcher(sql).lookingAt();
    }

    String around(String sql) {
        return suits(sql) ? "SELECT " + names() + " FROM " + stage + " TABLE (" + sql + "\n)" : sql;
    }

    public String names() {
        return columns.stream().map(column -> Dialect.H2.quote(column.name())).collect(Collectors.joining(", "));
    }

    public List<MemoryMetaData.Column> heads() {
        return columns.stream()
                .map(column -> MemoryMetaData.Column.text(column.name()))
                .toList();
    }

    public List<List<Cell>> read(ResultSet result) throws SQLException {
        List<List<Cell>> rows = new ArrayList<>();
        while (result.next()) {
            List<Cell> row = new ArrayList<>();
            for (ColumnSchema column : columns) {
                String sql = literal(column, Carrier.of(Dialect.H2, column).read(result, row.size() + 1));
                row.add(new Cell(sql, sql));
            }
            rows.add(row);
        }
        return rows;
    }

    /** Of just the column's type. */
    public static String literal(ColumnSchema column, @Nullable String value) {
        String sql = Carrier.of(Dialect.H2, column).literal(value);
        return column.family() == TypeFamily.INTEGER ? "CAST(" + sql + " AS " + column.type() + ")" : sql;
    }
}
