package io.kerf.engine.plan.block;

import io.kerf.api.schema.Collation;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.parse.Token;
import io.kerf.engine.routine.Writer;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a query calls a function that Kerf follows.
 *
 * @param label null where it is the text of the call
 * @param rest what gives the rows for which it is called
 */
record Site(Expr.Call call, List<Expr> arguments, @Nullable String label, Span rest) {
    /** A function's parameters and variables all take the collation of its arguments. */
    boolean passesCollation(Bound bound) {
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

    /** Null unless the query selects nothing but the call. */
    static @Nullable Site of(Query query, Writer function, Bound bound) throws SQLException {
        if (!(query.body() instanceof Select select)
                || !select.span().equals(query.span())
                || select.items().size() != 1
                || select.distinct()
                || !select.distinctOn().isEmpty()
                || select.groupBy() != null) {
            return null;
        }
        Select.Item item = select.items().get(0);
        Site site = null;
        if (item.expr() instanceof Expr.Call call) {
            site = new Site(
                    call,
                    call.arguments(),
                    item.alias() != null
                            ? item.alias().name()
                            : bound.dialect() == Dialect.MYSQL ? null : function.name(),
                    new Span(item.span().end(), select.span().end()));
        } else if (item.expr() instanceof Expr.Star
                && select.children().size() == 2
                && select.from().size() == 1
                && select.from().get(0) instanceof From.Function from
                && from.calls().size() == 1
                && from.calls().get(0) instanceof Expr.Call call
                && (from.alias() == null || from.alias().columns().isEmpty())
                && bound.text(new Span(call.span().end(), from.span().end())).matches("(?is)\\s*(AS\\s+)?\\S*")) {
            // For {? = call f(?)} PostgreSQL's driver passes the result's place, which the server leaves out.
            List<Expr> given = call.arguments();
            boolean place = given.size() == function.parameters().size() + 1 && given.get(0) instanceof Expr.Parameter;
            site = new Site(
                    call,
                    given.subList(place ? 1 : 0, given.size()),
                    from.alias() == null ? function.name() : from.alias().name().name(),
                    Span.at(select.span().end()));
        }
        return site != null && isPlain(site, function, bound) ? site : null;
    }

    private static boolean isPlain(Site site, Writer function, Bound bound) throws SQLException {
        Expr.Call call = site.call();
        boolean plain = (bound.dialect() == Dialect.MYSQL
                        ? call.name().qualifier() == null && call.function().equalsIgnoreCase(function.name())
                        : call.name().last().name().equals(function.name()))
                && site.arguments().size() == function.parameters().size()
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
        // What is selected first must not depend on the calls for earlier rows.
        for (Expr.Call other :
                site.rest().start() < site.rest().end() ? bound.all(Expr.Call.class) : List.<Expr.Call>of()) {
            plain &= other.equals(call)
                    || bound.function(other).dependence().compareTo(FunctionTraits.Dependence.READS) < 0;
        }
        return plain;
    }
}
