package io.kerf.engine.plan.restate;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Hazards;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.source.AdvisoryLocks;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Selects the subqueries and calls in TABLESAMPLE and FOR SYSTEM_TIME first, where each shard would come to another value. */
public final class SampleArguments extends Restatement {
    private static final Pattern TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\d[ \\d:.]*");

    private final List<Template> queries = new ArrayList<>();
    private final Syntax syntax;
    private final boolean calls;

    private SampleArguments(Draft draft, List<Node> arguments) throws SQLException {
        super(draft, arguments.stream().map(Node::span).toList(), "select the arguments of its tables");
        this.calls = arguments.stream().anyMatch(Expr.class::isInstance);
        this.syntax = draft.bound().lexed().syntax();
        boolean mysql = syntax.dialect() == Dialect.MYSQL;
        for (Node argument : arguments) {
            queries.add(draft.logicalEdits()
                    .compile(SqlText.of(
                                    mysql
                                            ? "SELECT CAST(("
                                            : "SELECT CAST(v AS text), CAST(pg_typeof(v) AS text) FROM (SELECT (")
                            .copy(argument.span())
                            .text(mysql ? ") AS CHAR)" : ") AS v) AS kerf_argument")));
        }
    }

    /** Null unless a table has such a call, or a sharded table such a subquery of a sharded table. */
    public static @Nullable Plan of(Draft draft) throws SQLException {
        if (!(draft.bound() instanceof Bound.OfQuery bound) || bound.placer().passThrough()) {
            return null;
        }
        List<Node> all = new ArrayList<>();
        for (From.Table table : bound.all(From.Table.class)) {
            for (Expr argument : table.arguments()) {
                if (unseenCall(bound, table, argument) != null) {
                    all.add(argument);
                }
            }
            for (Query query : table.subqueries()) {
                if (isSharded(bound, table)
                        && query.descendants().stream()
                                .anyMatch(node -> node instanceof From.Table read && isSharded(bound, read))
                        && isScalar(bound, query)
                        && standsAlone(bound, table, query)) {
                    all.add(query);
                }
            }
        }
        if (all.isEmpty()) {
            return null;
        }
        return new SampleArguments(
                draft,
                all.stream()
                        .filter(part -> all.stream()
                                .noneMatch(outer ->
                                        !outer.equals(part) && outer.span().contains(part.span())))
                        .sorted(Comparator.comparingInt(part -> part.span().start()))
                        .toList());
    }

    /** A stored function, a sequence or a lock in an argument, outside its subqueries: there nothing else looks for one. */
    public static Expr.@Nullable Call unseenCall(Bound bound, From.Table table, Expr argument) throws SQLException {
        for (Node node : argument.descendants()) {
            if (node instanceof Expr.Call call
                    && !isBound(table, call)
                    && (Hazards.drawsFromSequence(call)
                            || AdvisoryLocks.areUsedBy(call.function())
                            || bound.catalog().routines().stream()
                                    .anyMatch(routine -> routine.name().equalsIgnoreCase(call.function())))) {
                return call;
            }
        }
        return null;
    }

    private static boolean isBound(From.Table table, Node node) {
        return table.subqueries().stream().anyMatch(query -> query.span().contains(node.span()));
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
    public static boolean standsAlone(Bound statement, From.Table sampled, Node part) {
        return statement instanceof Bound.OfQuery bound
                && part.descendants().stream()
                        .allMatch(node -> node instanceof Expr.Column column
                                ? isBound(sampled, column)
                                        && bound.reference(column)
                                                .map(found -> part.span()
                                                        .contains(found.item().span()))
                                                .orElse(true)
                                : !(node instanceof From.Table table)
                                        || bound.all(With.Cte.class).stream()
                                                .filter(cte -> !part.span().contains(cte.span()))
                                                .noneMatch(cte -> cte.name()
                                                        .name()
                                                        .equalsIgnoreCase(table.name()
                                                                .last()
                                                                .name())));
    }

    /** A function may write, and a lock may last as long as its transaction. */
    @Override
    public Outcome run(Run run) throws SQLException {
        return calls ? run.executor().atomically(run.call(), () -> super.run(run)) : super.run(run);
    }

    @Override
    protected List<String> fill(Run run, boolean real) throws SQLException {
        List<String> values = new ArrayList<>();
        for (Template query : queries) {
            values.add(real ? value(new Phrase(run).add(query).rows().get(0)) : "NULL");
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
                    "this argument of FOR SYSTEM_TIME",
                    "it gives no time, and each shard numbers its own transactions");
        }
        return "CAST(" + literal + " AS DATETIME(6))";
    }
}
