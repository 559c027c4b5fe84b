package io.kerf.engine.plan.block;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.restate.HiddenDigits;
import io.kerf.engine.rewrite.EditSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes apart a select list that has calls. Whatever it reads of its rows is selected first, as inputs. The rest is
 * computed from those and from the results: a call's condition and arguments before it, and the list in the end.
 */
sealed class CallingList permits FilteringList {
    /** A call, or a subquery with calls. {@code late} says that its arguments cannot be selected first. */
    private record Found(
            Expr node,
            Guard guard,
            @Nullable Site site,
            boolean late,
            @Nullable Stage inner) {}

    final CallingQuery whole;
    private final Bound bound;
    final Query query;
    private final Span with;
    private final List<Expr> inputs = new ArrayList<>();
    private final List<Found> found = new ArrayList<>();
    private final List<Expr> widened = new ArrayList<>();

    /** For each input its number, and for each call the complement of its own. */
    private final Map<Span, Integer> holes = new HashMap<>();

    /** The clauses that give the rows. */
    Span source = Span.at(0);

    /** The conditions in those that are left for the end, in their order. */
    final List<Span> omitted = new ArrayList<>();

    boolean distinct;

    CallingList(CallingQuery whole, Query query, Span with) {
        this.whole = whole;
        this.bound = whole.bound;
        this.query = query;
        this.with = with;
    }

    boolean hasCalls(Node node) {
        return whole.hasCalls(node);
    }

    Guard guard(Guard guard, Node node, int operand) throws SQLException, Obstacle {
        return guard.operand(node, operand, whole);
    }

    /** The call whose arguments are computed just once and before all others; or an empty span. */
    Span firstCall() {
        Found first = found.isEmpty() ? null : found.get(0);
        return first != null && first.site() != null && !first.late() && source.start() == source.end()
                ? first.node().span()
                : Span.at(0);
    }

    /** The rows of a function in FROM. */
    Stage function(Expr.Call call, String alias, IntPredicate places) throws SQLException, Obstacle {
        call(call, Guard.ALWAYS, places);
        return stage(List.of(), SqlText.EMPTY, SqlText.EMPTY, List.of(), alias);
    }

    Stage items(Select select, boolean nested) throws SQLException, Obstacle {
        List<Expr.Call> aggregates = whole.aggregates(select);
        boolean grouped = aggregates.stream().anyMatch(this::hasCalls);
        int listEnd = select.items().get(select.items().size() - 1).span().end();
        source = new Span(listEnd, grouped ? endOfRows(select) : query.span().end());
        List<Select.Item> own = new ArrayList<>();
        for (Select.Item item : select.items()) {
            for (Expr.Call call : CallingQuery.within(item, Expr.Call.class).toList()) {
                if (bound.function(call).returnsRows()
                        && !whole.isFollowed(call)
                        && (grouped || select.items().size() > 1)) {
                    throw whole.apart(call);
                }
            }
            if (item.expr().expands()
                    && (grouped
                            || nested
                            || own.stream().anyMatch(other -> other.expr().expands()))) {
                throw new Obstacle("list the columns beside it");
            }
            if (grouped) {
                total(item.expr(), aggregates, List.of());
            } else if (hasCalls(item)
                    || (nested && select.groupBy() == null && query.orderBy().isEmpty() && isUntyped(item.expr()))) {
                read(item.expr(), Guard.ALWAYS);
            } else {
                requireExact(item.expr(), nested);
                own.add(item);
            }
        }
        if (grouped) {
            groups(select);
        } else {
            checkRows(select);
        }
        return stage(
                select,
                own,
                SqlText.EMPTY.copy(new Span(source.end(), query.span().end())),
                nested);
    }

    /** {@code own} are the items that are selected first. */
    Stage stage(Select select, List<Select.Item> own, SqlText tail, boolean nested) throws SQLException, Obstacle {
        List<ListStage.Item> items = new ArrayList<>();
        for (Select.Item item : select.items()) {
            items.add(item(item, own.contains(item)));
        }
        SqlText first = SqlText.EMPTY;
        for (Select.Item item : own) {
            first = first.copy(item.span()).text(", ");
        }
        return stage(
                items, first, tail, nested ? own.stream().map(Select.Item::expr).toList() : List.of(), null);
    }

    /** In a UNION, PostgreSQL gives it the type of the other branches. */
    private boolean isUntyped(Expr value) {
        return !whole.mysql
                && (value instanceof Expr.Literal
                        || value instanceof Expr.Parameter
                        || bound.text(value.span()).equalsIgnoreCase("NULL"));
    }

    /** Where WHERE ends, or else FROM. */
    int endOfRows(Select select) {
        Node last = select.where() != null
                ? select.where()
                : select.from().isEmpty()
                        ? select.items().get(select.items().size() - 1)
                        : select.from().get(select.from().size() - 1);
        return Token.all(bound.lexed()).stream()
                .filter(token -> token.span().start() >= last.span().end()
                        && query.span().contains(token.span()))
                .filter(token -> token.is("GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "OFFSET", "FETCH"))
                .map(token -> token.span().start())
                .findFirst()
                .orElse(query.span().end());
    }

    /** A part of an expression that is computed for each row, if the guard holds. */
    void read(Node node, Guard guard) throws SQLException, Obstacle {
        if (!hasCalls(node)) {
            inputs(node);
        } else if (node instanceof Expr.Call call && whole.isFollowed(call)) {
            if (whole.writer(call).set()
                    || whole.writer(call).rowType()
                    || whole.writer(call).columns().size() > 1) {
                throw new Obstacle("call it in FROM, since it returns rows");
            }
            call(call, guard, i -> false);
        } else if (node instanceof Expr.Subquery subquery) {
            subquery(subquery, guard);
        } else {
            for (int i = 0; i < node.children().size(); i++) {
                Node operand = node.children().get(i);
                if (operand instanceof Query) {
                    throw whole.apart(operand);
                }
                read(operand, hasCalls(operand) ? guard(guard, node, i) : guard);
            }
        }
    }

    private void call(Expr.Call call, Guard guard, IntPredicate places) throws SQLException, Obstacle {
        boolean late = guard.sql() != null || call.arguments().stream().anyMatch(this::hasCalls);
        for (int i = 0; late && i < call.arguments().size(); i++) {
            // PostgreSQL drops a strict function of a constant NULL, with its other arguments.
            read(
                    call.arguments().get(i),
                    whole.writer(call).strict() ? guard.beside(call.arguments(), i, whole) : guard);
        }
        holes.put(call.span(), ~found.size());
        found.add(new Found(call, guard, whole.add(call, places), late, null));
    }

    /** The server runs it when a row first needs it, and keeps its value. */
    private void subquery(Expr.Subquery subquery, Guard guard) throws SQLException, Obstacle {
        Stage inner = whole.read(subquery.query(), with, true);
        Select select = (Select) query.body();
        // MariaDB does not keep that of a mere expression, or of what is random.
        boolean anew = ((Select) subquery.query().body()).from().isEmpty();
        boolean correlated = false;
        for (Node node : subquery.descendants()) {
            anew |= node instanceof Expr.Variable
                    || (node instanceof Expr.Call call
                            && bound.function(call).dependence() == FunctionTraits.Dependence.RANDOM);
            correlated |= node instanceof Expr.Column column
                    && bound.itemOf(column)
                            .filter(item -> !subquery.span().contains(item.span()))
                            .isPresent();
        }
        if (correlated
                || !query.orderBy().isEmpty()
                || (whole.mysql && anew && !select.from().isEmpty())) {
            throw CallingQuery.byPlan("call it outside the subquery");
        }
        holes.put(subquery.span(), ~found.size());
        found.add(new Found(subquery, guard, null, false, inner));
    }

    /** Finds what an expression without calls reads of its row, or must compute only once. */
    private void inputs(Node node) throws SQLException, Obstacle {
        FunctionTraits traits = node instanceof Expr.Call call ? bound.function(call) : null;
        if ((traits != null && traits.returnsRows())
                || (node instanceof Expr.Operation operation
                        && operation.operator().equals(":="))) {
            throw whole.apart(node);
        }
        if (node instanceof Expr value
                && (node instanceof Expr.Column
                        || node instanceof Expr.Variable
                        || (node instanceof Expr.Call call
                                && (call.over() != null || call.function().matches("DEFAULT|MATCH")))
                        || node.children().stream().anyMatch(CallingList::isRow)
                        || (traits != null
                                && (traits.aggregate()
                                        || traits.dependence().compareTo(FunctionTraits.Dependence.CLOCK) > 0))
                        || CallingQuery.within(node, Query.class).findAny().isPresent())) {
            input(value);
            return;
        }
        for (Node child : node.children()) {
            inputs(child);
        }
    }

    static boolean isRow(Node node) {
        return node instanceof Expr.Star star && star.table() != null;
    }

    private void input(Expr value) throws Obstacle {
        requireExact(value, true);
        // GROUP BY must still have the same column as the select list.
        int at = 0;
        while (at < inputs.size() && !(value instanceof Expr.Column && bound.same(value, inputs.get(at)))) {
            at++;
        }
        if (at == inputs.size()) {
            inputs.add(value);
        }
        holes.put(value.span(), at);
    }

    /** {@code computed} says that the value is not just shown. */
    void requireExact(Expr value, boolean computed) throws Obstacle {
        String lost = computed ? "(?is).* zerofill|(enum|set)\\(.*" : "(?is).* zerofill";
        List<String> names = whole.columns()
                .filter(column -> column.type().matches(lost))
                .map(ColumnSchema::name)
                .toList();
        boolean loses = value instanceof Expr.Column column
                ? bound.column(column)
                        .map(origin -> origin.column().type().matches(lost))
                        .orElse(whole.isAmong(column, names))
                : value instanceof Expr.Star && !names.isEmpty();
        if (whole.mysql
                ? loses || (computed && HiddenDigits.in(value))
                : computed && Site.passesCollation(value, bound)) {
            throw new Obstacle("select " + bound.text(value.span()) + " apart or cast it, since Kerf would lose its "
                    + (whole.mysql ? "zeros, positions or hidden digits" : "collation"));
        }
    }

    /** A part of an expression that is computed for each group, in the end. {@code labels} are names that it may use. */
    void total(Node node, List<Expr.Call> aggregates, List<String> labels) throws SQLException, Obstacle {
        if (node instanceof Expr.Call call && aggregates.contains(call) && hasCalls(call)) {
            aggregate(call);
        } else if (whole.isFollowed(node)
                || (node instanceof Expr.Call call && call.over() != null && hasCalls(call))) {
            throw CallingQuery.byPlan("call it either within aggregates or outside them");
        } else if (node instanceof Query || isRow(node)) {
            throw whole.apart(node);
        } else if (node instanceof Expr.Column column) {
            if (column.table() != null || !whole.isAmong(column, labels)) {
                input(column);
            } else if (whole.mayBeInput(column)) {
                throw new Obstacle("give " + column.name().name() + " an alias that is not the name of a column");
            }
        } else {
            Shortcuts.requireUnfolded(node, whole);
            for (Node child : node.children()) {
                total(child, aggregates, labels);
            }
        }
    }

    private void aggregate(Expr.Call call) throws SQLException, Obstacle {
        Shortcuts.requireNullable(call, whole);
        Guard guard = call.filter() == null ? Guard.ALWAYS : Guard.ALWAYS.when(call.filter());
        if (source.start() < call.span().start()
                || bound.text(call.span()).matches("(?is).*\\bWITHIN\\s+GROUP\\b.*")
                || (whole.mysql
                        && call.distinct()
                        && CallingQuery.within(call, Expr.Column.class)
                                .findAny()
                                .isEmpty())) {
            throw CallingQuery.elsewhere();
        }
        for (int i = 0; i < call.children().size(); i++) {
            Node part = call.children().get(i);
            if (i >= call.arguments().size() && hasCalls(part)) {
                throw CallingQuery.elsewhere();
            }
            read(
                    part,
                    whole.mysql && hasCalls(part) && !call.function().equals("GROUP_CONCAT")
                            ? guard.beside(call.arguments(), i, whole)
                            : guard);
        }
        if (whole.mysql && call.function().matches("MIN|MAX")) {
            widened.addAll(call.arguments());
        }
    }

    /** The clauses after WHERE, where the calls stand in aggregates. */
    private void groups(Select select) throws SQLException, Obstacle {
        if (!whole.groupsAll(query, select)
                || select.distinct()
                || (select.groupBy() != null && !select.groupBy().plain())) {
            throw CallingQuery.byPlan("leave out DISTINCT, ROLLUP, LIMIT, and any HAVING but of aggregates");
        }
        clauses(select);
    }

    /** Those after WHERE. */
    void clauses(Select select) throws SQLException, Obstacle {
        List<Expr.Call> aggregates = whole.aggregates(select);
        List<String> all = select.items().stream().map(whole::label).toList();
        List<String> labels = select.items().stream()
                .filter(item -> !(item.expr() instanceof Expr.Column column
                        && whole.isAmong(column, List.of(whole.label(item)))))
                .map(whole::label)
                .toList();
        for (Node clause : select.children()) {
            if (clause.span().start() >= source.end()) {
                for (Node part : clause instanceof Select.GroupBy ? clause.children() : List.of(clause)) {
                    // PostgreSQL knows a label only where it stands alone.
                    total(part, aggregates, whole.mysql || part instanceof Expr.Column ? labels : List.of());
                }
            }
        }
        for (SortKey key : query.orderBy()) {
            if (!(key.expr() instanceof Expr.Column column && column.table() == null && whole.isAmong(column, all))) {
                total(key, aggregates, whole.mysql ? labels : List.of());
            }
        }
    }

    /** The clauses must give the rows for which the server calls, in its order. */
    private void checkRows(Select select) throws Obstacle {
        List<Expr> keys = new ArrayList<>(
                select.groupBy() == null ? List.of() : select.groupBy().keys());
        query.orderBy().forEach(key -> keys.add(key.expr()));
        List<String> called =
                select.items().stream().filter(this::hasCalls).map(whole::label).toList();
        // Where MySQL needs a temporary table, its plan decides for which rows it calls.
        boolean plans = select.groupBy() != null
                || select.having() != null
                || CallingQuery.within(query, Expr.Call.class).anyMatch(call -> call.over() != null)
                || (!keys.isEmpty()
                        && !(select.from().size() == 1
                                && select.from().get(0) instanceof From.Table
                                && keys.stream().allMatch(Expr.Column.class::isInstance)
                                && with.end() == 0));
        if (select.distinct()
                || !select.distinctOn().isEmpty()
                || (query.limit() != null
                        && (query.limit().offset() != null || query.limit().withTies()))
                || (whole.mysql && plans)
                || keys.stream()
                        .anyMatch(key -> key.mayBePosition()
                                || (key instanceof Expr.Column column
                                        && column.table() == null
                                        && whole.isAmong(column, called)))) {
            throw new Obstacle("choose its rows in a subquery, which may lock, skip, group and sort them");
        }
    }

    /** It keeps its label, wherever that comes from a part that is replaced. */
    private ListStage.Item item(Select.Item item, boolean own) throws SQLException {
        EditSet edits = whole.draft.logicalEdits();
        Span namer = whole.namer(item.expr()).span();
        String name = whole.label(item);
        SqlText label = SqlText.EMPTY;
        // A subquery with calls gives its own.
        boolean kept = own
                || found.stream()
                        .anyMatch(each ->
                                each.inner() != null && each.node().span().equals(namer));
        if (item.alias() == null
                && !kept
                && !name.isEmpty()
                && holes.keySet().stream().anyMatch(hole -> hole.contains(namer))) {
            label = SqlText.of(" AS " + bound.dialect().quote(name));
        } else if (item.alias() == null
                && whole.mysql
                && item.descendants().stream()
                        .anyMatch(node -> node instanceof Expr.Call || holes.containsKey(node.span()))) {
            label = SqlText.of(" AS ").append(edits.label(item));
        }
        return new ListStage.Item(
                own ? null : formula(SqlText.EMPTY.copy(item.span())),
                label.parts().isEmpty() ? null : edits.compile(label),
                item.expr().expands());
    }

    private Formula formula(SqlText sql) throws SQLException {
        return Formula.of(sql, holes, whole.draft.logicalEdits());
    }

    /** {@code reused} are the columns among {@code own} whose collations matter. */
    private Stage stage(
            List<ListStage.Item> items, SqlText own, SqlText tail, List<Expr> reused, @Nullable String alias)
            throws SQLException, Obstacle {
        List<SqlText> selected = new ArrayList<>(List.of(SqlText.of("1")));
        inputs.forEach(input -> selected.add(SqlText.EMPTY.copy(input.span())));
        List<SqlText> collated = new ArrayList<>();
        if (whole.mysql && inputs.size() + reused.size() > 0) {
            reused.forEach(value -> collated.add(SqlText.EMPTY.copy(value.span())));
            collated.addAll(selected);
        }
        collated.forEach(
                value -> selected.add(SqlText.of("COLLATION(").append(value).text(")")));
        List<ListStage.Action> actions = new ArrayList<>();
        for (Found each : found) {
            SqlText condition = each.guard().sql();
            Formula guard = condition == null ? null : formula(condition);
            Site site = each.site();
            if (site == null) {
                actions.add(new ListStage.Subquery(guard, Objects.requireNonNull(each.inner())));
                continue;
            }
            Callee callee = whole.callees.get(whole.sites.indexOf(site));
            List<Formula> late = new ArrayList<>();
            int first = selected.size();
            for (int i = 0; i < site.arguments().size(); i++) {
                SqlText argument = callee.argument(i, site.arguments().get(i).span());
                if (each.late()) {
                    late.add(formula(argument));
                } else {
                    selected.add(argument);
                }
            }
            actions.add(new ListStage.Invoke(
                    guard, site.routine(), callee, late, first, selected.size(), widened.contains(each.node())));
        }
        SqlText rows = SqlText.EMPTY.copy(with).text(" SELECT ").append(own);
        for (int i = 0; i < selected.size(); i++) {
            rows = rows.append(selected.get(i)).text(" AS kerf_" + i + (i + 1 < selected.size() ? ", " : " "));
        }
        int end = source.start();
        for (Span condition : omitted) {
            rows = rows.copy(new Span(end, condition.start())).text(" TRUE ");
            end = condition.end();
        }
        return new ListStage(
                whole.draft.logicalEdits().compile(rows.copy(new Span(end, source.end()))),
                new ListStage.Layout(selected.size(), inputs.size(), collated.size()),
                actions,
                items,
                distinct,
                formula(tail),
                alias);
    }
}
