package io.kerf.engine.plan.write;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.rewrite.EditSet;
import java.sql.SQLException;

/**
 * While MariaDB stores a row of INSERT … SELECT, it takes a text column for a number without a warning, and so also in
 * strict mode. A query does warn, unless it is given only the number at the start of the text.
 */
final class QuietNumbers {
    private static final String NUMBER = ", '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?')";

    private QuietNumbers() {}

    /** Respells such columns within an item of the select list, and tells whether it has any. */
    static boolean respell(Bound bound, Node node, EditSet edits) throws SQLException {
        if (!(node instanceof Expr)
                || node instanceof Expr.Subquery
                || (node instanceof Expr.Call call
                        && (bound.function(call).aggregate()
                                || bound.function(call).stored()))) {
            return false;
        }
        boolean converts = node instanceof Expr.Cast cast
                ? cast.type().name().matches("DECIMAL|DOUBLE|FLOAT")
                : node.operationName().matches("[-+*/%]|DIV|MOD|ABS|ROUND|FLOOR|CEIL(ING)?")
                        && node.children().stream()
                                .noneMatch(part -> part.operationName().equals("INTERVAL"));
        boolean found = false;
        for (Node part : node.children()) {
            if (converts
                    && part instanceof Expr.Column column
                    && bound.column(column)
                            .filter(origin -> origin.column().family() == TypeFamily.TEXT)
                            .isPresent()) {
                SqlText name = SqlText.of(bound.text(column.span()));
                edits.replace(
                        column.span(),
                        SqlText.of("IFNULL(NULLIF(REGEXP_SUBSTR(")
                                .append(name)
                                .text(NUMBER + ", ''), IF(")
                                .append(name)
                                .text(" IS NULL, NULL, '0'))"));
                found = true;
            } else {
                found |= respell(bound, part, edits);
            }
        }
        return found;
    }
}
