package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.parse.Token;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** Spells PostgreSQL's {@code t.f} and {@code (x).f} as the calls that they are, where f is a user's function and no column. */
final class FieldCalls {
    private static final Set<String> SYSTEM_COLUMNS = Set.of("ctid", "tableoid", "xmin", "xmax", "cmin", "cmax");

    private static final String COLUMNS = "SELECT 1 FROM (SELECT attname::text FROM pg_catalog.pg_attribute"
            + " UNION ALL SELECT unnest(proargnames) FROM pg_catalog.pg_proc) AS given (name) WHERE name = ? LIMIT 1";

    private FieldCalls() {}

    static void rewrite(Bound bound, Splice splice) throws SQLException {
        for (Expr expr : bound.dialect() == Dialect.POSTGRESQL ? bound.all(Expr.class) : List.<Expr>of()) {
            if (expr instanceof Expr.Column column && column.table() != null && !bound.isResolved(column)) {
                Identifier field = column.name();
                if (isFunction(bound, field.name()) && (lacks(bound, column) || isNoColumn(bound, field.name()))) {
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
                if (isFunction(bound, name) && (lacksAsRow(bound, value, name) || isNoColumn(bound, name))) {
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

    /** Whether no row can have such a field: neither the database nor the query gives that name to a column. */
    private static boolean isNoColumn(Bound bound, String name) throws SQLException {
        List<Token> tokens = Token.all(bound.lexed());
        for (int at = 1; at + 1 < tokens.size(); at++) {
            if (tokens.get(at).names(name)
                    && (!(tokens.get(at - 1).is(".") || tokens.get(at + 1).is("("))
                            || mayLabel(bound, tokens.get(at).span()))) {
                return false;
            }
        }
        for (String source : bound.catalog().sources()) {
            if (!bound.catalog()
                    .withAnyCopy(source, connection -> Sql.rows(connection, COLUMNS, name))
                    .isEmpty()) {
                return false;
            }
        }
        return !name.matches("(f|column)\\d+|ordinality");
    }

    /** A call gives its name to a column, which a subquery then shows. */
    private static boolean mayLabel(Bound bound, Span name) {
        for (Node node : bound.all(Node.class)) {
            boolean labels = node instanceof From.Function
                    || (node instanceof Select.Item item
                            && item.alias() == null
                            && !(((Query) bound.syntax()).body() instanceof Select top
                                    && top.items().contains(item)));
            if (labels && node.span().contains(name)) {
                return true;
            }
        }
        return false;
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
