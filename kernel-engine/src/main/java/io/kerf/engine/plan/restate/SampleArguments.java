package io.kerf.engine.plan.restate;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.rewrite.Template;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Selects the subqueries in TABLESAMPLE and FOR SYSTEM_TIME first, where each shard would come to another value. */
public final class SampleArguments extends Restatement {
    private static final Pattern TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\d[ \\d:.]*");

    private final List<Template> queries = new ArrayList<>();
    private final Syntax syntax;

    private SampleArguments(Draft draft, List<Query> arguments) throws SQLException {
        super(draft, arguments.stream().map(Query::span).toList(), "select the arguments of its tables");
        this.syntax = draft.bound().lexed().syntax();
        boolean mysql = syntax.dialect() == Dialect.MYSQL;
        for (Query argument : arguments) {
            queries.add(draft.logicalEdits()
                    .compile(SqlText.of(
                                    mysql
                                            ? "SELECT CAST(("
                                            : "SELECT CAST(v AS text), CAST(pg_typeof(v) AS text) FROM (SELECT (")
                            .copy(argument.span())
                            .text(mysql ? ") AS CHAR)" : ") AS v) AS kerf_argument")));
        }
    }

    /** Null unless a sharded table has such a subquery of a sharded table. */
    public static @Nullable Plan of(Draft draft) throws SQLException {
        if (!(draft.bound() instanceof Bound.OfQuery bound)) {
            return null;
        }
        List<Query> arguments = new ArrayList<>();
        for (From.Table table : bound.all(From.Table.class)) {
            if (!table.subqueries().isEmpty() && isSharded(bound, table)) {
                arguments.addAll(table.subqueries());
            }
        }
        if (arguments.isEmpty()) {
            return null;
        }
        List<Query> all = arguments.stream()
                .filter(query -> query.descendants().stream()
                        .anyMatch(node -> node instanceof From.Table table && isSharded(bound, table)))
                .filter(query -> isScalar(bound, query) && standsAlone(bound, query))
                .toList();
        List<Query> outermost = all.stream()
                .filter(query -> all.stream()
                        .noneMatch(outer -> !outer.equals(query) && outer.span().contains(query.span())))
                .sorted(Comparator.comparingInt(query -> query.span().start()))
                .toList();
        return outermost.isEmpty() ? null : new SampleArguments(draft, outermost);
    }

    private static boolean isSharded(Bound bound, From.Table table) {
        return bound.scans().stream().anyMatch(scan -> scan.name().equals(table.name()) && scan.keyed() != null);
    }

    private static boolean isScalar(Bound bound, Query query) {
        return Token.all(bound.lexed()).stream()
                .filter(token -> token.span().end() <= query.span().start() && !token.is("("))
                .reduce((earlier, last) -> last)
                .filter(token -> token.is("IN", "EXISTS", "ANY", "SOME", "ALL", "ARRAY"))
                .isEmpty();
    }

    /** Whether it names no column and no CTE of the query around it. */
    private static boolean standsAlone(Bound.OfQuery bound, Query query) {
        return query.descendants().stream()
                .allMatch(node -> node instanceof Expr.Column column
                        ? bound.reference(column)
                                .map(found -> query.span().contains(found.item().span()))
                                .orElse(true)
                        : !(node instanceof From.Table table)
                                || bound.all(With.Cte.class).stream()
                                        .filter(cte -> !query.span().contains(cte.span()))
                                        .noneMatch(cte -> cte.name()
                                                .name()
                                                .equalsIgnoreCase(
                                                        table.name().last().name())));
    }

    @Override
    protected List<String> fill(Run run, boolean real) throws SQLException {
        List<String> values = new ArrayList<>();
        for (Template query : queries) {
            values.add(
                    "(SELECT " + (real ? value(new Phrase(run).add(query).rows().get(0)) : "NULL") + ")");
        }
        return values;
    }

    private String value(List<Cell> row) throws KerfException {
        String text = row.get(0).value() instanceof String value ? value : null;
        String literal = text == null ? "NULL" : syntax.literal(text);
        if (syntax.dialect() != Dialect.MYSQL) {
            return "CAST(" + literal + " AS " + row.get(1).text() + ")";
        }
        if (text != null && !TIME.matcher(text).matches()) {
            throw KerfException.refused(
                    "this subquery in FOR SYSTEM_TIME",
                    "it gives no time, and each shard numbers its own transactions");
        }
        return "CAST(" + literal + " AS DATETIME(6))";
    }
}
