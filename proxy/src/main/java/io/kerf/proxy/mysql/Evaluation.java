package io.kerf.proxy.mysql;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.mysql.driver.RowValues;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.text.Verb;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The values of a client's expressions, for the statements that the proxy carries out itself. */
final class Evaluation {
    private static final Set<Integer> TIMES = Set.of(Types.DATE, Types.TIME, Types.TIMESTAMP);

    private Evaluation() {}

    /** @param value null, a number, a string or bytes; the text of a date or time */
    record Typed(@Nullable Object value, Column column) {}

    static @Nullable String text(String expression, Client client) throws SQLException {
        Object value = values(List.of("CONVERT(" + expression + " USING utf8mb4)"), client)
                .get(0)
                .value();
        return value instanceof byte[] bytes ? new String(bytes, StandardCharsets.UTF_8) : (String) value;
    }

    static List<Typed> values(List<String> expressions, Client client) throws SQLException {
        List<Typed> values = new ArrayList<>();
        if (expressions.isEmpty()) {
            return values;
        }
        String sql = OwnValues.fill("SELECT " + String.join(", ", expressions), Verb.QUERY, client);
        try (Outcome outcome = client.session().execute(sql, client.call(new Parameters(0)))) {
            Rows rows = Objects.requireNonNull(outcome.rows());
            boolean found = rows.next();
            for (int i = 1; i <= expressions.size(); i++) {
                Column column = client.protocol
                        .columns
                        .define(rows.metaData(), i, client)
                        .column();
                values.add(new Typed(found ? value(rows, i) : null, column));
            }
            return values;
        }
    }

    private static @Nullable Object value(Rows rows, int column) throws SQLException {
        ResultSet current = rows.current();
        Cell cell = current == null ? rows.cell(column) : RowValues.cell(current, column);
        return cell.value() instanceof byte[] bytes
                        && TIMES.contains(rows.metaData().getColumnType(column))
                ? new String(bytes, StandardCharsets.UTF_8)
                : cell.value();
    }
}
