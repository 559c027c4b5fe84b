package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.parse.Token;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** Spells PostgreSQL's {@code t.f} and {@code (t).f} as the calls that they are, where f is a user's function and no column. */
final class FieldCalls {
    private static final Set<String> SYSTEM_COLUMNS = Set.of("ctid", "tableoid", "xmin", "xmax", "cmin", "cmax");

    private FieldCalls() {}

    static void rewrite(Bound bound, Splice splice) throws SQLException {
        for (Expr expr : bound.dialect() == Dialect.POSTGRESQL ? bound.all(Expr.class) : List.<Expr>of()) {
            if (expr instanceof Expr.Column column && column.table() != null && !bound.isResolved(column)) {
                Identifier field = column.name();
                if (lacks(bound, column) && isFunction(bound, field.name())) {
                    splice.replace(
                            column.span(),
                            bound.text(field.span()) + "("
                                    + bound.text(column.table().span()) + ".*)");
                }
            } else if (expr instanceof Expr.Operation field && field.operator().equals(".")) {
                List<Token> tokens = Token.all(
                        field.span().textIn(bound.lexed().sql()), bound.lexed().syntax());
                String name = tokens.get(tokens.size() - 1).value();
                Expr value = field.operands().get(0);
                if (lacksAsRow(bound, value, name) && isFunction(bound, name)) {
                    int dot = field.span().start()
                            + tokens.get(tokens.size() - 2).span().start();
                    splice.around(
                            field.span(),
                            new Span(field.span().start(), dot),
                            Dialect.POSTGRESQL.quote(name) + "(",
                            ")");
                }
            }
        }
    }

    private static boolean lacksAsRow(Bound bound, Expr value, String field) {
        Name row = value instanceof Expr.Star star
                ? star.table()
                : value instanceof Expr.Column column && column.table() == null && !bound.isResolved(column)
                        ? new Name(column.span(), List.of(column.name()))
                        : null;
        return row != null
                && lacks(bound, new Expr.Column(value.span(), row, new Identifier(value.span(), field, true)));
    }

    /** Whether its table's columns are known, and none has that name. */
    private static boolean lacks(Bound bound, Expr.Column column) {
        From.Table table = TableOids.table(bound, column);
        return table != null
                && (table.alias() == null || table.alias().columns().isEmpty())
                && !isHidden(bound, table.knownAs().name())
                && bound.scans().stream()
                        .filter(scan -> scan.name().equals(table.name()) && !scan.isSystem())
                        .flatMap(scan -> scan.schema().stream())
                        .anyMatch(schema -> schema.column(column.name().name()).isEmpty());
    }

    /** Whether a FROM item that is no table has that name too. */
    private static boolean isHidden(Bound bound, String name) {
        return bound.all(From.class).stream()
                .filter(item -> !(item instanceof From.Table))
                .map(From::alias)
                .anyMatch(alias -> alias != null && alias.name().name().equals(name));
    }

    private static boolean isFunction(Bound bound, String field) throws SQLException {
        return !SYSTEM_COLUMNS.contains(field)
                && bound.catalog().routines().stream()
                        .anyMatch(routine ->
                                !routine.procedure() && routine.name().equals(field));
    }
}
