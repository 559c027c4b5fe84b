package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.TableScan;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** PostgreSQL's domains. A result shows their base types, so a gathered column needs its domain only where a query asks. */
final class Domains {
    private static final String SQL = """
            SELECT format_type(a.atttypid, NULL) FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
            WHERE t.typtype = 'd' AND a.attrelid = to_regclass(?) AND a.attname = ?::name""";

    private Domains() {}

    /** For each of these columns that has one, and that the query gives to pg_typeof or puts into an array. */
    static Map<Slot, String> of(Outline outline, List<Slot> slots) throws SQLException {
        Map<Slot, String> domains = new HashMap<>();
        if (outline.dialect != Dialect.POSTGRESQL) {
            return domains;
        }
        Set<ColumnSchema> asked = outline.all(Expr.class).stream()
                .filter(Domains::revealsType)
                .flatMap(expr -> Nodes.within(expr, Expr.Column.class).stream())
                .flatMap(column -> outline.query.column(column).stream())
                .map(BoundColumn::column)
                .collect(Collectors.toSet());
        for (Slot slot : slots) {
            if (asked.contains(slot.schema())) {
                find(outline, slot).ifPresent(domain -> domains.put(slot, domain));
            }
        }
        return domains;
    }

    private static boolean revealsType(Expr expr) {
        return expr instanceof Expr.Array
                || (expr instanceof Expr.Operation operation
                        && operation.operator().equals("ARRAY"))
                || (expr instanceof Expr.Call call
                        && Set.of("PG_TYPEOF", "ARRAY_AGG").contains(call.function()));
    }

    private static Optional<String> find(Outline outline, Slot slot) throws SQLException {
        TableScan table = slot.leaf().table();
        DataNode node = table.placement().nodes().get(0);
        String schema = table.schemaName() != null
                ? table.schemaName()
                : outline.query.catalog().currentSchema();
        String name = outline.dialect.quote(schema, table.schema().orElseThrow().name());
        return outline.query.catalog().withAnyCopy(node.source(), connection -> {
            try (PreparedStatement statement = connection.prepareStatement(SQL)) {
                statement.setString(1, name);
                statement.setString(2, slot.schema().name());
                try (ResultSet rows = statement.executeQuery()) {
                    return rows.next() ? Optional.of(rows.getString(1)) : Optional.empty();
                }
            }
        });
    }
}
