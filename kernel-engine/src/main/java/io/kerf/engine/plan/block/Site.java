package io.kerf.engine.plan.block;

import io.kerf.api.schema.Collation;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.parse.Token;
import io.kerf.engine.routine.Writer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One call of a routine that Kerf follows. */
record Site(Writer routine, Span name, List<Expr> arguments) {
    /** Null unless it gives each parameter its argument, by position. */
    static @Nullable Site of(Expr.Call call, List<Expr> arguments, Writer function, Bound bound) {
        boolean plain = (bound.dialect() == Dialect.MYSQL
                        ? isHere(bound.text(call.name().span()), bound)
                        : call.name().last().name().equals(function.name()))
                && arguments.size() == function.parameters().size()
                && call.over() == null
                && call.filter() == null
                && call.orderBy().isEmpty()
                && !call.distinct();
        int from = call.name().span().end();
        for (Expr argument : call.arguments()) {
            plain &=
                    bound.lexed().sql().substring(from, argument.span().start()).matches("[\\s(),]*");
            from = argument.span().end();
        }
        return plain ? new Site(function, call.name().span(), arguments) : null;
    }

    /** Whether MySQL's name of a routine has no database, or the logical one. */
    static boolean isHere(String name, Bound bound) {
        List<Token> parts = Token.all(name, bound.lexed().syntax());
        return parts.size() == 1
                || parts.get(0).value().equalsIgnoreCase(bound.placer().databaseName());
    }

    /** A function's parameters and variables all take the collation of its arguments. */
    static boolean passesCollation(Expr.Call call, Bound bound) {
        List<Token> collates = Token.all(bound.lexed()).stream()
                .filter(token -> token.is("COLLATE"))
                .toList();
        if (collates.stream().anyMatch(token -> call.span().contains(token.span()))) {
            return true;
        }
        // A computed column has the collation of whatever it is computed from.
        boolean computed = call.descendants().stream()
                .anyMatch(node -> node instanceof Expr.Column column
                        && bound.column(column).isEmpty());
        return (computed && !collates.isEmpty())
                || bound.all(Expr.Column.class).stream()
                        .filter(column -> computed || call.span().contains(column.span()))
                        .flatMap(column ->
                                bound.column(column).map(found -> found.column().collation()).stream())
                        .map(Collation::name)
                        .anyMatch(name -> !name.equals("default"));
    }
}
