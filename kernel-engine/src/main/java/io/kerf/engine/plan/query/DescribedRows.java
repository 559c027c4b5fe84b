package io.kerf.engine.plan.query;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.api.run.Execution;
import io.kerf.engine.unit.Origins;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Rows with other metadata than their own.
 *
 * @param named the columns that hold a name as text, where PostgreSQL's driver would give an object of a type like regclass
 * @param narrowed the columns that hold a BIGINT, where MySQL would give an INT
 */
record DescribedRows(Rows rows, Origins metaData, Set<Integer> named, Set<Integer> narrowed, Execution execution)
        implements Rows {
    @Override
    public int width() throws SQLException {
        return rows.width();
    }

    @Override
    public boolean next() throws SQLException {
        return rows.next();
    }

    @Override
    public @Nullable ResultSet current() {
        return named.isEmpty() && narrowed.isEmpty() ? rows.current() : null;
    }

    @Override
    public Cell cell(int column) throws SQLException {
        ResultSet current = rows.current();
        Cell cell = current == null ? rows.cell(column) : Cell.read(current, column, execution);
        if (cell.value() instanceof Long number && narrowed.contains(column)) {
            return new Cell(Math.toIntExact(number), cell.text());
        }
        return cell.value() instanceof String name && named.contains(column)
                ? new Cell(object(name, column), name)
                : cell;
    }

    private Object object(String name, int column) throws SQLException {
        try {
            ClassLoader driver = metaData.described(column).getClass().getClassLoader();
            Class<?> type = Class.forName("org.postgresql.util.PGobject", true, driver);
            Object object = type.getConstructor().newInstance();
            type.getMethod("setType", String.class).invoke(object, metaData.getColumnTypeName(column));
            type.getMethod("setValue", String.class).invoke(object, name);
            return object;
        } catch (ReflectiveOperationException anotherDriver) {
            return name;
        }
    }

    @Override
    public void close() throws SQLException {
        rows.close();
    }
}
