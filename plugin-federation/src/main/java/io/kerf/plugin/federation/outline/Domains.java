package io.kerf.plugin.federation.outline;

import io.kerf.api.bind.TableScan;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's domains. A result shows their base types, so a gathered column needs its domain only where that chooses a
 * function or an operator, or is a part of another type.
 */
public final class Domains {
    private static final String SQL = """
            SELECT a.attname, format_type(a.atttypid, NULL) FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
            WHERE t.typtype = 'd' AND a.attrelid = to_regclass(?)
              AND (? OR EXISTS (SELECT FROM pg_operator o WHERE t.oid IN (o.oprleft, o.oprright)))""";

    private final Outline outline;
    private final boolean revealed;
    private final Map<String, Map<String, String>> byTable = new HashMap<>();

    Domains(Outline outline) {
        this.outline = outline;
        revealed = outline.all(Expr.class).stream().anyMatch(this::revealsType);
    }

    /** Null unless the column has one, and needs it. */
    public @Nullable String of(Slot slot) throws SQLException {
        if (outline.dialect != Dialect.POSTGRESQL) {
            return null;
        }
        TableScan table = slot.leaf().table();
        String schema = table.schemaName() != null
                ? table.schemaName()
                : outline.query.catalog().currentSchema();
        String name = outline.dialect.quote(schema, table.schema().orElseThrow().name());
        Map<String, String> domains = byTable.get(name);
        if (domains == null) {
            domains = read(table.placement().nodes().get(0), name);
            byTable.put(name, domains);
        }
        return domains.get(slot.schema().name());
    }

    private boolean revealsType(Expr expr) {
        return expr instanceof Expr.Array
                || (expr instanceof Expr.Operation operation
                        && operation.operator().equals("ARRAY"))
                || (expr instanceof Expr.Call call
                        && (call.function().equals("PG_TYPEOF")
                                || call.function().startsWith("ARRAY_")
                                || outline.traits(call).stored()));
    }

    private Map<String, String> read(DataNode node, String table) throws SQLException {
        return outline.query.catalog().withAnyCopy(node.source(), connection -> {
            Map<String, String> domains = new HashMap<>();
            try (PreparedStatement statement = connection.prepareStatement(SQL)) {
                statement.setString(1, table);
                statement.setBoolean(2, revealed);
                try (ResultSet rows = statement.executeQuery()) {
                    while (rows.next()) {
                        domains.put(rows.getString(1), rows.getString(2));
                    }
                }
            }
            return domains;
        });
    }
}
