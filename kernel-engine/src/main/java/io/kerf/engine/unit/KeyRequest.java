package io.kerf.engine.unit;

import io.kerf.engine.source.driver.StatementCache;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which generated keys the application asked for: by name, by position, or with neither the driver's choice. */
public record KeyRequest(
        List<String> names,
        List<Integer> positions,
        @Nullable Delta delta) implements StatementCache.Way {
    public static final KeyRequest DEFAULT = new KeyRequest(List.of(), List.of());

    public KeyRequest(List<String> names, List<Integer> positions) {
        this(names, positions, null);
    }

    @Override
    public PreparedStatement prepare(Connection connection, String sql) throws SQLException {
        if (delta != null) {
            return connection.prepareStatement(delta.around(sql));
        }
        if (!names.isEmpty()) {
            return connection.prepareStatement(sql, names.toArray(String[]::new));
        }
        return positions.isEmpty()
                ? connection.prepareStatement(sql, Statement.RETURN_GENERATED_KEYS)
                : connection.prepareStatement(sql, columns());
    }

    public boolean execute(Statement statement, String sql) throws SQLException {
        if (delta != null) {
            return statement.execute(delta.around(sql));
        }
        if (!names.isEmpty()) {
            return statement.execute(sql, names.toArray(String[]::new));
        }
        return positions.isEmpty()
                ? statement.execute(sql, Statement.RETURN_GENERATED_KEYS)
                : statement.execute(sql, columns());
    }

    private int[] columns() {
        return positions.stream().mapToInt(Integer::intValue).toArray();
    }
}
