package io.kerf.engine.plan.block;

import io.kerf.api.schema.Collation;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.parse.Token;
import io.kerf.engine.routine.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One call of a routine that Kerf follows.
 *
 * @param positions for each argument, that of its parameter
 * @param unnamed how many are given by position
 */
record Site(Writer routine, Span name, List<Expr> arguments, List<Integer> positions, int unnamed) {
    /** What stands before an argument, with the name of its parameter. */
    private static final Pattern GAP = Pattern.compile("[\\s(),]*+(?:(\\w+|\"[^\"]+\")\\s*(?:=>|:=)[\\s(]*)?");

    /**
     * Null unless each parameter gets one argument, or has a default.
     *
     * @param spans those of the arguments
     * @param omitted which of them are a driver's places for results, which the server leaves out
     */
    static @Nullable Site of(
            Writer routine, Span name, List<Expr> all, List<Span> spans, IntPredicate omitted, Bound bound) {
        List<Writer.Parameter> parameters = routine.parameters();
        List<Integer> open = new ArrayList<>();
        for (int i = 0; i < parameters.size(); i++) {
            if (routine.procedure() || parameters.get(i).input()) {
                open.add(i);
            }
        }
        List<Expr> arguments = new ArrayList<>();
        List<Integer> positions = new ArrayList<>();
        boolean mysql = bound.dialect() == Dialect.MYSQL;
        boolean named = false;
        int unnamed = 0;
        for (int i = 0; i < all.size(); i++) {
            int from = (i == 0 ? name : spans.get(i - 1)).end();
            Matcher gap =
                    GAP.matcher(bound.lexed().sql()).region(from, spans.get(i).start());
            if (!gap.matches() || (gap.group(1) == null ? named : mysql)) {
                return null;
            }
            named = gap.group(1) != null;
            String wanted = named
                    ? Token.all(gap.group(1), bound.lexed().syntax()).get(0).value()
                    : null;
            if (!omitted.test(i)) {
                Integer position = open.stream()
                        .filter(each ->
                                wanted == null || parameters.get(each).name().equals(wanted))
                        .findFirst()
                        .orElse(null);
                if (position == null) {
                    return null;
                }
                open.remove(position);
                arguments.add(all.get(i));
                positions.add(position);
                unnamed += named ? 0 : 1;
            }
        }
        return open.stream().anyMatch(each -> parameters.get(each).fallback().isEmpty())
                        || (mysql && !isHere(bound.text(name), bound))
                ? null
                : new Site(routine, name, arguments, positions, unnamed);
    }

    /** Whether MySQL's name of a routine has no database, or the logical one. */
    private static boolean isHere(String name, Bound bound) {
        List<Token> parts = Token.all(name, bound.lexed().syntax());
        return parts.size() == 1
                || parts.get(0).value().equalsIgnoreCase(bound.placer().databaseName());
    }

    /** A function's parameters and variables all take the collation of its arguments. */
    static boolean passesCollation(Expr call, Bound bound) {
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
