package io.kerf.engine.logical;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Spells MariaDB's DEFAULT() of a column that draws from a sequence as that draw, since only the default source has the sequence. */
final class DrawnDefaults {
    private static final String FORMULA = "SELECT column_default FROM information_schema.columns WHERE table_schema ="
            + " COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ? AND column_name = ? AND column_default IS NOT NULL";
    private static final Pattern DRAW = Pattern.compile("nextval\\((?:`[^`]+`\\.)?(`[^`]+`)\\)");

    private DrawnDefaults() {}

    static void rewrite(Bound bound, Splice splice) throws SQLException {
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            // In an outer join or a derived table, the server's plan decides whether it is computed.
            BoundColumn origin = call.function().equals("DEFAULT")
                            && call.arguments().size() == 1
                            && bound.all(From.class).stream().allMatch(DrawnDefaults::isPlain)
                    ? bound.rowColumn(call.arguments().get(0)).orElse(null)
                    : null;
            if (origin != null && origin.column().defaultValue() == ColumnSchema.Default.COUNTER) {
                spell(bound, call, origin, splice);
            }
        }
        if (!splice.isEmpty()) {
            splice.keepLabels(bound);
        }
    }

    private static boolean isPlain(From item) {
        return item instanceof From.Table || (item instanceof From.Join join && join.kind() == From.Join.Kind.INNER);
    }

    private static void spell(Bound bound, Expr.Call call, BoundColumn origin, Splice splice) throws SQLException {
        DataNode node = origin.table().placement().nodes().get(0);
        String schema = Objects.requireNonNullElse(origin.table().schemaName(), "");
        String type = origin.column().type();
        for (List<String> row : bound.catalog()
                .withAnyCopy(
                        node.source(),
                        connection -> Sql.rows(
                                connection,
                                FORMULA,
                                schema,
                                node.table(),
                                origin.column().name()))) {
            Matcher draw = DRAW.matcher(row.get(0));
            if (draw.matches() && type.matches("(big)?int(\\(\\d+\\))?")) {
                String next = "NEXTVAL(" + draw.group(1) + ")";
                splice.replace(
                        call.span(), type.startsWith("big") ? next : "LEAST(" + next + ", " + Integer.MAX_VALUE + ")");
            }
        }
    }
}
