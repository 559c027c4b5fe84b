package io.kerf.engine.bind;

import io.kerf.api.bind.ImpliedNames;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Select;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The names after a dot, which PostgreSQL takes for a function's if the row has no such field. */
final class FieldNames {
    private FieldNames() {}

    /** The f of {@code t.f} or {@code (x).f}; null if it is neither, or is known to be a column. */
    static @Nullable String unbound(Expr expr, Bound bound) {
        if (expr instanceof Expr.Column column) {
            return column.table() == null
                            || bound.isResolved(column)
                            || isImplied(column, column.table().last().name(), bound)
                    ? null
                    : column.name().name();
        }
        if (!(expr instanceof Expr.Operation field && field.operator().equals("."))) {
            return null;
        }
        String text = field.span().textIn(bound.lexed().sql());
        String name = text.substring(text.lastIndexOf('.') + 1).strip();
        return name.startsWith("\"") ? name.replace("\"", "") : name.toLowerCase(Locale.ROOT);
    }

    /** As in {@code x.count FROM (SELECT count(*) ...) x}, which the binder leaves open. */
    private static boolean isImplied(Expr.Column column, String row, Bound bound) {
        return bound.all(From.Derived.class).stream()
                .filter(derived ->
                        derived.alias() != null && derived.alias().name().name().equals(row))
                .anyMatch(derived -> derived.query().body() instanceof Select select
                        && select.items().stream()
                                .anyMatch(item -> item.alias() == null
                                        && column.name().name().equals(ImpliedNames.of(item.expr(), bound.dialect()))));
    }
}
