package io.kerf.engine.plan.block;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.routine.Writer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Divides a query that calls functions which Kerf follows into {@link Stage}s. It accepts a call only where the text
 * says how often one database makes it.
 */
final class CallingQuery {
    final Draft draft;
    final Bound bound;
    final boolean mysql;
    final List<Site> sites = new ArrayList<>();
    final List<Callee> callees = new ArrayList<>();
    final Stage stage;

    private final Calls calls;
    private final Map<Expr.Call, Writer> writers = new HashMap<>();
    private final List<CallingList> lists = new ArrayList<>();

    /**
     * @param anywhere whether it does not matter how often they are called
     * @throws Obstacle with the way out, for any other statement
     */
    CallingQuery(Statement statement, Draft draft, Calls calls, boolean anywhere) throws SQLException, Obstacle {
        this.draft = draft;
        this.calls = calls;
        this.bound = draft.bound();
        this.mysql = bound.dialect() == Dialect.MYSQL;
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            Writer writer = calls.writers().get(call.name().span());
            if (writer != null && bound.function(call).dependence() == FunctionTraits.Dependence.WRITES) {
                writers.put(call, writer);
            }
        }
        if (anywhere && statement instanceof Query query) {
            for (Expr.Call call : bound.all(Expr.Call.class)) {
                if (!isFollowed(call) && bound.function(call).dependence() == FunctionTraits.Dependence.WRITES) {
                    throw apart(call);
                }
            }
            this.stage = new ReadingQuery(this).read(query, Span.at(0), false);
            if (callees.isEmpty()) {
                // They all lie deeper, but one must say how the statement runs.
                add(writers.keySet().stream().findFirst().orElseThrow(CallingQuery::elsewhere), i -> false);
            }
            return;
        }
        this.stage = statement instanceof Query query && query.body() instanceof QueryBody.SetOperation
                ? union(query)
                : read(statement, Span.at(0), false);
        if (sites.size() < writers.size()) {
            throw elsewhere();
        }
        checkOthers();
    }

    static Obstacle elsewhere() {
        return byPlan("call it in a select list");
    }

    static Obstacle byPlan(String advice) {
        return new Obstacle(advice + ": here one database's plan decides how often it is called");
    }

    boolean isFollowed(Node node) {
        return node instanceof Expr.Call call && writers.containsKey(call);
    }

    boolean hasCalls(Node node) {
        return writers.keySet().stream().anyMatch(call -> node.span().contains(call.span()));
    }

    Writer writer(Expr.Call call) {
        return Objects.requireNonNull(writers.get(call));
    }

    /** {@code outer} is the WITH that it sees, and {@code nested} says that another query computes with its columns. */
    Stage read(Statement statement, Span outer, boolean nested) throws SQLException, Obstacle {
        if (!(statement instanceof Query query && query.body() instanceof Select select)
                || select.items().isEmpty()
                || (query.with() != null && outer.end() > 0)) {
            throw new Obstacle("call it in a plain SELECT, outside any inner UNION or second WITH");
        }
        if (select.into() != null
                || !query.locks().isEmpty()
                || !select.modifiers().isEmpty()) {
            throw new Obstacle(
                    "assign it to no user variable, leave out INTO and options, and lock its rows in a subquery");
        }
        Span with = query.with() == null ? outer : query.with().span();
        From from = select.from().size() == 1 ? select.from().get(0) : null;
        if (from instanceof From.Function function && function.calls().stream().anyMatch(this::isFollowed)) {
            return function(query, select, function, with);
        }
        if (select.items().stream().anyMatch(this::hasCalls) || !hasCalls(query)) {
            return list(query, with).items(select, nested);
        }
        if (from instanceof From.Derived derived) {
            return around(query, select, derived.query(), with, List.of());
        }
        With own = query.with();
        for (int i = 0; own != null && !own.recursive() && i < own.tables().size(); i++) {
            With.Cte cte = own.tables().get(i);
            if (from instanceof From.Table table
                    && table.name().qualifier() == null
                    && table.name().last().name().equals(cte.name().name())) {
                Span earlier = i == 0
                        ? outer
                        : new Span(with.start(), own.tables().get(i - 1).span().end());
                return around(query, select, cte.body(), earlier, cte.columns());
            }
        }
        throw elsewhere();
    }

    /** The server runs its branches in turn. Those without calls are read first too, unless they read nothing. */
    private Stage union(Query query) throws SQLException, Obstacle {
        if (query.limit() != null || (query.with() != null && hasCalls(query.with()))) {
            throw byPlan("leave out the LIMIT of its UNION, and call it in a branch");
        }
        for (Expr.Call call : query.with() == null
                ? List.<Expr.Call>of()
                : within(query.with(), Expr.Call.class).toList()) {
            // Each branch reads it anew.
            if (bound.function(call).dependence() == FunctionTraits.Dependence.RANDOM) {
                throw apart(call);
            }
        }
        EditSet edits = draft.logicalEdits();
        List<Template> texts = new ArrayList<>();
        List<Stage> stages = new ArrayList<>();
        int end = query.span().start();
        for (Query branch : branches(query.body())) {
            if (hasCalls(branch) || within(branch, From.class).findAny().isPresent()) {
                texts.add(edits.compile(
                        SqlText.EMPTY.copy(new Span(end, branch.span().start())).text(" ")));
                stages.add(read(
                        branch, query.with() == null ? Span.at(0) : query.with().span(), true));
                end = branch.span().end();
            }
        }
        texts.add(edits.compile(SqlText.of(" ").copy(new Span(end, query.span().end()))));
        return new Stage.Around(texts, stages);
    }

    static Query asQuery(QueryBody body) {
        return body instanceof Query query
                ? query
                : new Query(body.span(), null, body, List.of(), null, List.of(), null);
    }

    private static List<Query> branches(QueryBody body) throws Obstacle {
        if (!(body instanceof QueryBody.SetOperation set)) {
            return List.of(asQuery(body));
        }
        if (set.operator() != QueryBody.SetOperation.Operator.UNION) {
            throw byPlan("call it outside " + set.operator());
        }
        List<Query> all = new ArrayList<>();
        for (QueryBody operand : set.operands()) {
            all.addAll(branches(operand));
        }
        return all;
    }

    private CallingList list(Query query, Span with) {
        CallingList list = new CallingList(this, query, with);
        lists.add(list);
        return list;
    }

    /** {@code SELECT … FROM f(…)}, with nothing that might keep the server from calling it, or see what it writes. */
    private Stage function(Query query, Select select, From.Function from, Span with) throws SQLException, Obstacle {
        if (select.items().stream().anyMatch(this::hasCalls)) {
            throw elsewhere();
        }
        Stage rows = rowsOf(query, from, with);
        Expr call = from.calls().get(0);
        boolean unfit = false;
        for (Expr.Call inner : within(query, Expr.Call.class).toList()) {
            unfit |= !inner.equals(call) && bound.function(inner).returnsRows();
        }
        if (unfit
                || select.children().size() != select.items().size() + 1
                || !wantsRows(query)
                || hasSubqueries(query, call)) {
            throw new Obstacle("select from it alone, without WHERE, a subquery or another set");
        }
        return splice(query, from.span(), " (", rows, ") AS " + Dialect.POSTGRESQL.quote(alias(from)) + " ");
    }

    String alias(From.Function from) {
        return from.alias() == null
                ? ((Expr.Call) from.calls().get(0)).name().last().name()
                : from.alias().name().name();
    }

    /** Those of a function in a query's FROM. */
    Stage rowsOf(Query query, From.Function from, Span with) throws SQLException, Obstacle {
        if (from.calls().size() > 1) {
            throw elsewhere();
        }
        Expr.Call call = (Expr.Call) from.calls().get(0);
        List<Writer.Parameter> columns = writer(call).columns();
        String alias = alias(from);
        // By that name the server would give the one value, and Kerf a row.
        if ((columns.size() == 1
                        && !List.of("", alias).contains(columns.get(0).name())
                        && within(query, Expr.Column.class)
                                .anyMatch(column -> column.name().name().equals(alias)))
                || (from.alias() != null && !from.alias().columns().isEmpty())
                || !bound.text(new Span(call.span().end(), from.span().end())).matches("(?is)\\s*(AS\\s+)?\\S*")) {
            throw new Obstacle("select from it alone, and by the names of its columns");
        }
        // PostgreSQL's driver passes a place for the result of {? = call f(?)}, and for each output.
        List<Writer.Parameter> parameters = writer(call).parameters();
        List<Expr> given = call.arguments();
        boolean result = given.size() == parameters.size() + 1;
        boolean outputs = given.size() == parameters.size();
        return list(query, with)
                .function(
                        call,
                        alias,
                        i -> given.get(i) instanceof Expr.Parameter
                                && (result
                                        ? i == 0
                                        : outputs && !parameters.get(i).input()));
    }

    private Stage splice(Query query, Span gap, String before, Stage inner, String after) throws SQLException {
        EditSet edits = draft.logicalEdits();
        SqlText head =
                SqlText.EMPTY.copy(new Span(query.span().start(), gap.start())).text(before);
        SqlText tail = SqlText.of(after).copy(new Span(gap.end(), query.span().end()));
        return new Stage.Around(List.of(edits.compile(head), edits.compile(tail)), List.of(inner));
    }

    /** A query of one derived table or CTE, which has the calls. */
    private Stage around(Query query, Select select, Statement body, Span with, List<Identifier> renamed)
            throws SQLException, Obstacle {
        Stage rows = read(body, with, true);
        Query inner = (Query) body;
        Select source = (Select) inner.body();
        From.Alias alias = select.from().get(0).alias();
        // The names of the columns that have calls, into which no server pushes a condition.
        List<String> called = source.items().stream()
                .filter(item -> hasCalls(item)
                        && renamed.isEmpty()
                        && (alias == null || alias.columns().isEmpty()))
                .map(this::label)
                .toList();
        Predicate<Node> isCalled = node -> node instanceof Expr.Column column && isAmong(column, called);
        boolean filters = conjuncts(select.where())
                .anyMatch(each -> !each.onlyCompares()
                        || each.descendants().stream().noneMatch(isCalled)
                        || each.descendants().stream()
                                .anyMatch(node ->
                                        mayBeNull(node) || (node instanceof Expr.Column && !isCalled.test(node))));
        // PostgreSQL sees when two equalities contradict each other.
        filters |= conjuncts(select.where())
                        .filter(each -> each instanceof Expr.Compare compare && compare.operator() == Comparison.EQUAL)
                        .count()
                > 1;
        if (filters
                || hasSubqueries(query, inner)
                || !(groupsAll(query, select)
                        || (source.from().isEmpty() && select.having() == null && wantsRows(query)))) {
            throw byPlan("filter, join and limit its rows within the subquery that calls it");
        }
        if (mysql
                && inner.limit() == null
                && !source.from().isEmpty()
                && aggregates(source).isEmpty()) {
            // MariaDB merges the two queries, and then calls once for each mention of the column.
            List<Expr> uses = Stream.concat(
                            within(select, Expr.Column.class).filter(isCalled),
                            select.items().stream().map(Select.Item::expr).filter(Expr::expands))
                    .filter(use -> !inner.span().contains(use.span()))
                    .toList();
            List<Expr.Call> aggregates = aggregates(select);
            boolean plain = aggregates.isEmpty()
                    && select.children().size() == select.items().size() + 1;
            if (uses.size() != 1
                    || (called.size() != 1 && !(called.size() > 1 && uses.get(0).expands()))
                    || within(query, SortKey.class)
                            .anyMatch(key -> !inner.span().contains(key.span())
                                    && (plain || key.descendants().stream().anyMatch(isCalled)))
                    || !(plain
                            ? !select.distinct() && select.items().stream().anyMatch(item -> uses.contains(item.expr()))
                            : aggregates.stream()
                                    .anyMatch(call -> !call.distinct()
                                            && !call.function().matches("MIN|MAX")
                                            && call.arguments().equals(uses)))) {
                throw byPlan("give the subquery that calls it a LIMIT, or select its column just once");
            }
        }
        return splice(query, inner.span(), "", rows, "");
    }

    /** Whether neither LIMIT nor HAVING lets the server leave out any of the rows that a select reads. */
    boolean groupsAll(Query query, Select select) throws SQLException {
        List<Expr.Call> aggregates = aggregates(select);
        List<String> totals = select.items().stream()
                .filter(item -> mysql
                        && aggregates.stream().anyMatch(call -> item.span().contains(call.span())))
                .map(this::label)
                .toList();
        Predicate<Node> isTotal =
                node -> aggregates.stream().anyMatch(call -> call.span().contains(node.span()))
                        || (node instanceof Expr.Column column && isAmong(column, totals) && !mayBeInput(column));
        return (query.limit() == null || (select.groupBy() == null && !aggregates.isEmpty() && wantsRows(query)))
                && conjuncts(select.having())
                        .allMatch(each -> each.descendants().stream().anyMatch(isTotal)
                                && within(each, Expr.Column.class).allMatch(isTotal));
    }

    /** Whether a name may be that of a column of a FROM item. */
    boolean mayBeInput(Expr.Column column) {
        return bound.isResolved(column)
                || columns().anyMatch(each -> each.name()
                        .equalsIgnoreCase(column.name().name()));
    }

    Stream<ColumnSchema> columns() {
        return bound.scans().stream()
                .flatMap(scan -> scan.schema().stream())
                .flatMap(table -> table.columns().stream());
    }

    boolean isAmong(Expr.Column column, List<String> names) {
        String name = column.name().name();
        return names.stream().anyMatch(mysql ? name::equalsIgnoreCase : name::equals);
    }

    private static boolean mayBeNull(Node node) {
        return node instanceof Expr.Parameter || node instanceof Expr.Keyword;
    }

    private boolean wantsRows(Query query) {
        return query.limit() == null || bound.text(query.limit().span()).matches("(?i)LIMIT [1-9]\\d*");
    }

    /** Other than in its WITH, which nothing then reads, and in one part. */
    private static boolean hasSubqueries(Query query, Node part) {
        return within(query, Query.class)
                .anyMatch(inner -> inner.span().start() > query.body().span().start()
                        && !part.span().contains(inner.span()));
    }

    static Stream<Expr> conjuncts(@Nullable Expr condition) {
        return condition instanceof Expr.And and
                ? and.operands().stream().flatMap(CallingQuery::conjuncts)
                : Stream.ofNullable(condition);
    }

    static <T> Stream<T> within(Node node, Class<T> kind) {
        return node.descendants().stream().filter(kind::isInstance).map(kind::cast);
    }

    /** Those of the select itself. */
    List<Expr.Call> aggregates(Select select) throws SQLException {
        List<Expr.Call> found = new ArrayList<>();
        for (Expr.Call call : within(select, Expr.Call.class).toList()) {
            if (bound.function(call).aggregate()
                    && call.over() == null
                    && within(select, Query.class)
                            .noneMatch(inner -> inner.span().contains(call.span()))) {
                found.add(call);
            }
        }
        return found;
    }

    /** The name by which the rest of the query knows an item; or empty. */
    String label(Select.Item item) {
        Expr namer = namer(item.expr());
        return item.alias() != null
                ? item.alias().name()
                : namer instanceof Expr.Column column
                        ? column.name().name()
                        : mysql
                                ? ""
                                : namer instanceof Expr.Call call
                                        ? call.name().last().name()
                                        : namer instanceof Expr.Subquery inner ? label(inner.query()) : word(namer);
    }

    private String label(QueryBody body) {
        String label = body instanceof Select select
                ? bound.outputsOf(select)
                        .map(outputs ->
                                outputs.isEmpty() ? null : outputs.get(0).name())
                        .orElse(label(select.items().get(0)))
                : body instanceof QueryBody.Values
                        ? "column1"
                        : label(
                                body instanceof Query query
                                        ? query.body()
                                        : (QueryBody) body.children().get(0));
        return label.isEmpty() ? "?column?" : label;
    }

    private static String word(Expr value) {
        return value instanceof Expr.Operation operation && operation.operator().matches("EXISTS|ARRAY")
                ? operation.operator().toLowerCase(Locale.ROOT)
                : "";
    }

    /** PostgreSQL looks for a label through a cast, and in the ELSE of a CASE. */
    Expr namer(Expr value) {
        List<Node> parts = value.children();
        boolean through = value instanceof Expr.Cast
                || value instanceof Expr.Collate
                || (value instanceof Expr.Operation choice
                        && choice.operator().equals(parts.size() % 2 == 0 ? "CASE OF" : "CASE"));
        return through && !mysql ? namer((Expr) parts.get(parts.size() - 1)) : value;
    }

    /** Takes note of a call, and reads its code. */
    Site add(Expr.Call call, IntPredicate omitted) throws SQLException, Obstacle {
        List<Span> spans = call.arguments().stream().map(Expr::span).toList();
        Site site = Site.of(writer(call), call.name().span(), call.arguments(), spans, omitted, bound);
        if (site == null
                || !(mysql || call.name().last().name().equals(site.routine().name()))
                || call.children().size() > call.arguments().size()
                || call.distinct()) {
            throw new Obstacle("call it with the arguments that it takes");
        }
        if (!mysql && Site.passesCollation(call, bound)) {
            throw new Obstacle("give it texts in the default collation, since the code would take that of an argument");
        }
        if (mysql
                && !bound.all(From.Table.class).isEmpty()
                && bound.scans().stream()
                        .anyMatch(scan -> site.routine().written().contains(scan.table()))) {
            throw new Obstacle("select from another table: MySQL lets no function write one that its caller reads");
        }
        try {
            callees.add(Callee.of(draft, site));
        } catch (Obstacle e) {
            throw e.refusal(calls);
        }
        sites.add(site);
        return site;
    }

    /** What is computed before or after the calls must not depend on them, unless it is an argument of the very first. */
    private void checkOthers() throws SQLException, Obstacle {
        Span first = lists.get(0).firstCall();
        boolean session = sites.stream().anyMatch(site -> site.routine().usesSession());
        FunctionTraits.Dependence changed =
                session ? FunctionTraits.Dependence.CONNECTION : FunctionTraits.Dependence.READS;
        for (Node node : bound.syntax().descendants()) {
            boolean depends = node instanceof Expr.Call call
                    ? !isFollowed(call) && bound.function(call).dependence().compareTo(changed) >= 0
                    : session && node instanceof Expr.Variable;
            if (depends && !first.contains(node.span())) {
                throw apart(node);
            }
        }
    }

    Obstacle apart(Node node) {
        return new Obstacle(
                "select " + bound.text(node.span()) + " apart, since Kerf cannot compute it between the calls");
    }
}
