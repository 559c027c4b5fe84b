package io.kerf.engine.merge;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Select;
import java.util.regex.Pattern;

/** Tells when shards may be asked by one UNION ALL, which must leave every value as it is. H2 has no round trips to save. */
final class Unions {
    /** A union widens these, so that a BOOLEAN becomes an Integer and a number loses its leading zeros. */
    private static final Pattern WIDENED = Pattern.compile("tinyint\\(1\\).*|.* zerofill", Pattern.CASE_INSENSITIVE);

    private Unions() {}

    static boolean areSafe(Planning planning) {
        QueryParts parts = planning.parts();
        Select select = parts.select();
        // A union's limit would count the parts of a group, or the copies of a row.
        boolean folds = select.groupBy() != null || select.distinct() || planning.aggregates();
        return planning.dialect() != Dialect.H2
                && parts.with() == null
                && parts.locks().isEmpty()
                && select.modifiers().isEmpty()
                && select.distinctOn().isEmpty()
                && select.items().stream()
                        .noneMatch(item -> item.span().start() == select.span().start())
                && (!planning.shard().isLimited() || (!folds && planning.shard().sortsByColumns()))
                && planning.names()
                        .known()
                        .filter(outputs -> outputs.stream().allMatch(output -> survives(output, planning)))
                        .isPresent();
    }

    private static boolean survives(Term output, Planning planning) {
        if (output.sql() == null) {
            return false;
        }
        if (planning.dialect() == Dialect.POSTGRESQL) {
            // A whole row has the type of its own shard.
            return output.fromStar()
                    || output.expr().descendants().stream()
                            .noneMatch(node -> (node instanceof Expr.Star star && star.table() != null)
                                    || (node instanceof Expr.Column name
                                            && planning.query().reference(name).isEmpty()));
        }
        if (output.column() != null) {
            return survives(output.column());
        }
        Kind kind = planning.typing().kind(output);
        return (kind == Kind.EXACT || kind == Kind.TEXT || kind == Kind.DATE)
                && output.expr().descendants().stream()
                        .allMatch(node -> !(node instanceof Expr.Column name)
                                || planning.query()
                                        .column(name)
                                        .filter(Unions::survives)
                                        .isPresent());
    }

    private static boolean survives(BoundColumn column) {
        return !WIDENED.matcher(column.column().type()).matches();
    }
}
