package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Spells out a FOR SYSTEM_TIME that names columns as the condition that MariaDB makes of it, since a table is gathered once.
 *
 * @param arguments where its times are
 */
record RowTimes(Bound bound, From item, Span clause, List<Span> arguments) {
    private static final String PROBE = "SELECT 1 FROM t ";

    /** The columns of a period of times. An implicit one is not listed. */
    private static final String PERIOD =
            "SELECT COALESCE(MAX(IF(generation_expression = 'ROW START', column_name, NULL)), 'row_start'),"
                    + " COALESCE(MAX(IF(generation_expression = 'ROW END', column_name, NULL)), 'row_end') FROM information_schema.columns"
                    + " WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ?"
                    + " HAVING MAX(generation_expression <=> 'ROW END' AND data_type <> 'timestamp') = 0";

    /** Null unless the clause needs the query around it. */
    static @Nullable RowTimes of(Bound bound, From item, Span clause) throws SQLException {
        if (item instanceof From.Table table) {
            Scan scan = History.scan(bound, table);
            // The tables of a CTE see the others too.
            boolean outer = scan != null && readsOuterCte(bound, table);
            return outer || namesColumns(bound, table)
                    ? new RowTimes(
                            bound,
                            item,
                            clause,
                            table.arguments().stream().map(Expr::span).toList())
                    : null;
        }
        // The tree has no place for the clause of a derived table.
        if (!(Parser.parse(bound.lexed().rewritten(PROBE + bound.text(clause))) instanceof Query probe
                && probe.body() instanceof Select select
                && select.from().get(0) instanceof From.Table table)) {
            return null;
        }
        int shift = clause.start() - PROBE.length();
        List<Span> times = table.arguments().stream()
                .map(time -> new Span(time.span().start() + shift, time.span().end() + shift))
                .toList();
        for (Span time : times) {
            if (namesColumns(bound, time)) {
                return new RowTimes(bound, item, clause, times);
            }
        }
        return null;
    }

    private static boolean readsOuterCte(Bound bound, From.Table table) {
        return table.descendants().stream()
                .map(node -> node instanceof From read ? History.cteOf(bound, read) : null)
                .anyMatch(cte -> cte != null && !table.span().contains(cte.span()));
    }

    /** Whether it has a column that it cannot find by itself, with the statement's CTEs. */
    private static boolean namesColumns(Bound bound, Span time) throws SQLException {
        With with = bound.syntax() instanceof Query query ? query.with() : null;
        String before = (with == null || with.span().contains(time) ? "" : bound.text(with.span())) + " SELECT ";
        Lexed text = bound.lexed().rewritten(before + bound.text(time));
        Bound alone = new Binder(text, Parser.parse(text), bound.placer(), bound.catalog()).bind();
        return alone.all(Expr.Column.class).stream()
                .anyMatch(column -> column.span().start() >= before.length()
                        && !alone.isResolved(column)
                        && !column.name().name().matches("(?i)row_(start|end)"));
    }

    /** Whether it differs from row to row. The server takes no bare column. */
    private static boolean namesColumns(Bound bound, From.Table table) {
        List<Node> nodes = table.arguments().stream()
                .flatMap(argument -> argument.descendants().stream())
                .toList();
        return table.arguments().stream().noneMatch(Expr.Column.class::isInstance)
                && nodes.stream()
                        .anyMatch(node -> node instanceof Expr.Column column
                                && bound.itemOf(column)
                                        .map(found -> !table.span().contains(found.span()))
                                        .orElse(column.table() != null
                                                || !column.name().name().matches("(?i)row_(start|end)")
                                                || table.subqueries().isEmpty()));
    }

    /** Leaves it alone if the history goes by transactions. */
    void ofTable(From.Table table, Splice splice) throws SQLException {
        List<String> period = period(table);
        Select select = select();
        if (period != null && select != null && place(select, condition(period.get(0), period.get(1)), splice)) {
            splice.replace(clause, " FOR SYSTEM_TIME ALL ");
        }
        splice.keepLabels(bound);
    }

    /** Has the query of a derived table or a CTE give all versions, with their periods. */
    void ofQuery(Query query, With.@Nullable Cte cte, List<From.Table> versioned, Splice splice) throws SQLException {
        Select select = select();
        if (select == null
                || versioned.isEmpty()
                || !(query.body() instanceof Select inner)
                || query.limit() != null
                || inner.distinct()
                || inner.groupBy() != null
                || !bound.isRowByRow(query)
                || !inner.fromItems().containsAll(versioned)
                || inner.fromItems().stream()
                        .anyMatch(part -> part instanceof From.Join join && join.kind() != From.Join.Kind.INNER)) {
            throw History.refusal("it names a column, and follows more than an inner join of tables");
        }
        String name = Dialect.MYSQL.quote(SpelledJoins.name(item)) + ".";
        StringJoiner condition = new StringJoiner(" AND ");
        StringBuilder items = new StringBuilder();
        StringBuilder names = new StringBuilder();
        for (From.Table table : versioned) {
            List<String> period = period(table);
            if (period == null) {
                throw History.refusal("it names a column, and reaches a view or a history that goes by transactions");
            }
            String start = "kerf_start_" + table.span().start();
            String end = "kerf_end_" + table.span().start();
            items.append(", %s AS %s, %s AS %s ".formatted(period.get(0), start, period.get(1), end));
            names.append(", %s, %s".formatted(start, end));
            condition.add(condition(name + start, name + end));
        }
        boolean placed = place(select, condition.toString(), splice);
        if (placed) {
            if (cte != null && !cte.columns().isEmpty()) {
                splice.append(cte.columns().get(cte.columns().size() - 1).span(), names.toString());
            }
            versioned.forEach(table -> splice.append(Span.at(table.aliasOffset()), " FOR SYSTEM_TIME ALL "));
            splice.replace(clause, " ");
            new SpelledJoins(bound, select, splice).starsOf(item);
        }
        splice.keepLabels(bound);
        // Earlier, they would count as an edit of the last item.
        splice.append(inner.items().get(inner.items().size() - 1).span(), placed ? items.toString() : "");
    }

    private @Nullable Select select() {
        return bound.all(Select.class).stream()
                .filter(each -> each.fromItems().contains(item))
                .findFirst()
                .orElse(null);
    }

    /** False if it has only made a place for the condition. */
    private boolean place(Select select, String condition, Splice splice) throws KerfException {
        From.Join outer = null;
        // The outer ones come first.
        for (From part : select.fromItems()) {
            if (part instanceof From.Join join
                    && join.kind() != From.Join.Kind.INNER
                    && (join.kind() == From.Join.Kind.LEFT ? join.right() : join.left())
                            .span()
                            .contains(item.span())) {
                outer = join;
            }
        }
        if (outer != null && looksPast(select, outer.span())) {
            throw KerfException.refused(
                    "a column in FOR SYSTEM_TIME from outside its table's outer join",
                    "compare row_start and row_end under FOR SYSTEM_TIME ALL");
        }
        Expr filter = outer == null ? select.where() : outer.on();
        if (filter != null) {
            splice.enclose(filter.span(), "(", ") AND " + condition);
        } else if (outer == null) {
            int end = select.from().get(select.from().size() - 1).span().end();
            Code rest = code(new Span(end, select.span().end()));
            for (int at = 0; rest.at(at).is(")"); at++) {
                end = rest.at(at).span().end();
            }
            splice.append(Span.at(end), " WHERE " + condition + " ");
        } else {
            new SpelledJoins(bound, select, splice).using(outer);
            return false;
        }
        return true;
    }

    /** Whether it may name an earlier table of its select, which the ON of a join cannot see. Its columns are not bound. */
    private boolean looksPast(Select select, Span join) {
        List<String> joined = select.fromItems().stream()
                .filter(part -> !(part instanceof From.Join) && join.contains(part.span()))
                .map(SpelledJoins::name)
                .toList();
        return select.fromItems().stream().anyMatch(part -> part.span().end() <= join.start())
                && (!(item instanceof From.Table table)
                        || table.arguments().stream()
                                .flatMap(argument -> argument.descendants().stream())
                                .anyMatch(node -> node instanceof Expr.Column column
                                        && bound.itemOf(column)
                                                .filter(own -> table.span().contains(own.span()))
                                                .isEmpty()
                                        && (column.table() == null
                                                || !joined.contains(
                                                        column.table().last().name()))));
    }

    /** The columns of a table's period, as SQL. Null if it is no table, or its history goes by transactions. */
    private @Nullable List<String> period(From.Table table) throws SQLException {
        Scan scan = History.scan(bound, table);
        if (scan == null || scan.mayBeView() || code(clause).has("TRANSACTION")) {
            return null;
        }
        DataNode node = scan.placement().nodes().get(0);
        String schema = Objects.requireNonNullElse(scan.schemaName(), "");
        List<List<String>> period = bound.catalog()
                .withAnyCopy(node.source(), connection -> Sql.rows(connection, PERIOD, schema, node.table()));
        return period.isEmpty()
                ? null
                : period.get(0).stream()
                        .map(column -> Dialect.MYSQL.quote(table.knownAs().name(), column))
                        .toList();
    }

    private String condition(String start, String end) {
        String first = time(arguments.get(0));
        String last = time(arguments.get(arguments.size() - 1));
        String before = code(clause).at(2).is("FROM") ? " < " : " <= ";
        return end + " > " + first + " AND " + start + before + last
                + (arguments.size() > 1 ? " AND " + first + before + last : "");
    }

    private Code code(Span span) {
        return Code.within(span, bound.lexed().sql(), bound.lexed().syntax());
    }

    /** Here NOW() has all its digits. */
    private String time(Span argument) {
        String text = MovedParameters.copy(bound, argument);
        return text.matches("(?i)(NOW|CURRENT_TIMESTAMP|LOCALTIME(STAMP)?)\\s*(\\([\\s0]*\\))?")
                ? "NOW(6)"
                : "(" + text + ")";
    }
}
