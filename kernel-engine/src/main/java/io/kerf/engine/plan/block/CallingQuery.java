package io.kerf.engine.plan.block;

import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.routine.Writer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A query whose select list calls functions that Kerf follows, each once for each row. All else in it can be selected
 * before the first call, or is computed from the results alone.
 */
final class CallingQuery {
    /** What computes all its operands once. */
    private static final Pattern STRICT = Pattern.compile("[-+*/%]|NOT|IS (NOT )?(NULL|TRUE|FALSE)");

    /** What computes its first argument once. */
    private static final Pattern FIRST = Pattern.compile("COALESCE|IFNULL|IF|ROUND|ABS");

    /**
     * One item of the select list.
     *
     * @param calls where each of its sites stands; none for an item that is selected first
     */
    record Item(Select.Item item, List<Span> calls) {}

    /** The one function in FROM, if it is called there. The query then has no items of its own. */
    final From.@Nullable Function table;

    final List<Item> items = new ArrayList<>();
    final List<Site> sites = new ArrayList<>();

    /** What stands before the select, and what follows its list. */
    final Span before;

    final Span rest;

    private final Bound bound;
    private final Map<Span, Writer> writers = new HashMap<>();
    private final List<Expr.Call> followed = new ArrayList<>();
    private final boolean mysql;

    /** @throws Obstacle with the way out, for any other statement */
    CallingQuery(Statement statement, Bound bound, Map<Span, Writer> called) throws SQLException, Obstacle {
        this.bound = bound;
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            Writer writer = called.get(call.name().span());
            if (writer != null && bound.function(call).dependence() == FunctionTraits.Dependence.WRITES) {
                writers.put(call.name().span(), writer);
            }
        }
        this.mysql = bound.dialect() == Dialect.MYSQL;
        if (!(statement instanceof Query query && query.body() instanceof Select select)
                || select.items().isEmpty()) {
            throw elsewhere();
        }
        Select.Item last = select.items().get(select.items().size() - 1);
        this.table = readTable(query, select);
        this.before = new Span(query.span().start(), select.span().start());
        this.rest = new Span(
                table != null ? query.span().end() : last.span().end(),
                query.span().end());
        for (Select.Item item : table != null ? List.<Select.Item>of() : select.items()) {
            int first = followed.size();
            if (item.descendants().stream().anyMatch(this::isFollowed)) {
                read(item.expr(), true);
            } else if (isZeroFilled(item.expr())) {
                throw new Obstacle("select its ZEROFILL column apart, whose zeros Kerf would lose");
            }
            items.add(new Item(
                    item,
                    followed.subList(first, followed.size()).stream()
                            .map(Expr.Call::span)
                            .toList()));
        }
        if (table == null) {
            checkClauses(query, select);
        }
        checkOthers();
    }

    private boolean isZeroFilled(Expr item) {
        return bound.scans().stream()
                .flatMap(scan -> scan.schema().stream())
                .flatMap(table -> table.columns().stream())
                .anyMatch(column -> column.type().matches("(?i).* zerofill")
                        && (item instanceof Expr.Star
                                || (item instanceof Expr.Column named
                                        && named.name().name().equalsIgnoreCase(column.name()))));
    }

    private static Obstacle elsewhere() {
        return new Obstacle(
                "call it in the outermost select list, outside any condition, with the arguments that it takes");
    }

    private boolean isFollowed(Node node) {
        return node instanceof Expr.Call call && writers.containsKey(call.name().span());
    }

    /** {@code SELECT … FROM f(…)}, with nothing that might keep the server from calling it, or see what it writes. */
    private From.@Nullable Function readTable(Query query, Select select) throws SQLException, Obstacle {
        if (!(select.from().size() == 1
                && select.from().get(0) instanceof From.Function from
                && from.calls().size() == 1
                && from.calls().get(0) instanceof Expr.Call call
                && isFollowed(call))) {
            return null;
        }
        List<Writer.Parameter> columns = writer(call).columns();
        String alias =
                from.alias() == null ? writer(call).name() : from.alias().name().name();
        // By that name the server would give the one value, and Kerf a row.
        boolean unfit = columns.size() == 1
                && !List.of("", alias).contains(columns.get(0).name())
                && bound.all(Expr.Column.class).stream()
                        .anyMatch(column -> column.name().name().equals(alias));
        for (Expr.Call inner : bound.all(Expr.Call.class)) {
            unfit |= !inner.equals(call) && bound.function(inner).returnsRows();
        }
        if (unfit
                || query.with() != null
                || select.into() != null
                || select.children().size() != select.items().size() + 1
                || (query.limit() != null && !bound.text(query.limit().span()).matches("(?i)LIMIT [1-9]\\d*"))
                || (from.alias() != null && !from.alias().columns().isEmpty())
                || !bound.text(new Span(call.span().end(), from.span().end())).matches("(?is)\\s*(AS\\s+)?\\S*")
                || bound.all(Query.class).stream()
                        .anyMatch(inner -> !inner.span().equals(query.span())
                                && !call.span().contains(inner.span()))) {
            throw new Obstacle("select from it alone, without WHERE, WITH, a subquery or another set");
        }
        // PostgreSQL's driver passes a place for the result of {? = call f(?)}, and for each output.
        List<Writer.Parameter> parameters = writer(call).parameters();
        List<Expr> given = call.arguments();
        boolean result = given.size() == parameters.size() + 1;
        boolean outputs = given.size() == parameters.size();
        add(
                call,
                i -> given.get(i) instanceof Expr.Parameter
                        && (result ? i == 0 : outputs && !parameters.get(i).input()));
        return from;
    }

    private Writer writer(Expr.Call call) {
        return Objects.requireNonNull(writers.get(call.name().span()));
    }

    private void add(Expr.Call call, IntPredicate omitted) throws Obstacle {
        List<Span> spans = call.arguments().stream().map(Expr::span).toList();
        Site site = Site.of(writer(call), call.name().span(), call.arguments(), spans, omitted, bound);
        if (site == null
                || !(mysql || call.name().last().name().equals(site.routine().name()))
                || call.over() != null
                || call.filter() != null
                || !call.orderBy().isEmpty()
                || call.distinct()) {
            throw elsewhere();
        }
        if (!mysql && Site.passesCollation(call, bound)) {
            throw new Obstacle("give it texts in the default collation, since the code would take that of an argument");
        }
        if (mysql
                && bound.scans().stream()
                        .anyMatch(scan -> site.routine().written().contains(scan.table()))) {
            throw new Obstacle("select from another table: MySQL lets no function write one that its caller reads");
        }
        followed.add(call);
        sites.add(site);
    }

    /** {@code certain} says that the server would compute the node, and only once. */
    private void read(Node node, boolean certain) throws Obstacle {
        if (certain && node instanceof Expr.Call call && isFollowed(call)) {
            if (writer(call).set() || writer(call).columns().size() > 1) {
                throw new Obstacle("call it in FROM, since it returns rows");
            }
            add(call, i -> false);
            return;
        }
        boolean first = node instanceof Expr.Compare
                || (node instanceof Expr.Call call
                        && FIRST.matcher(call.function()).matches());
        boolean all = node instanceof Expr.Cast
                || (node instanceof Expr.Operation operation
                        && (STRICT.matcher(operation.operator()).matches()
                                || (!mysql && operation.operator().equals("||"))));
        // Beside a NULL, PostgreSQL would leave the call out.
        boolean constant = node instanceof Expr.Literal
                || (mysql && node instanceof Expr.Parameter)
                || (node instanceof Expr.Keyword keyword && (mysql || keyword.word() != Expr.Keyword.Word.NULL));
        if (!first && !all && !constant) {
            throw new Obstacle("select the call by itself: only constants and simple operators may stand beside it");
        }
        for (int i = 0; i < node.children().size(); i++) {
            read(node.children().get(i), certain && (all || i == 0));
        }
    }

    private void checkClauses(Query query, Select select) throws Obstacle {
        if (sites.isEmpty()) {
            throw elsewhere();
        }
        List<Expr> keys = new ArrayList<>(
                select.groupBy() == null ? List.of() : select.groupBy().keys());
        query.orderBy().forEach(key -> keys.add(key.expr()));
        // Where MySQL needs a temporary table, its plan decides for which rows it calls.
        boolean plans = select.groupBy() != null
                || select.having() != null
                || bound.all(Expr.Call.class).stream().anyMatch(call -> call.over() != null)
                || (!keys.isEmpty()
                        && !(select.from().size() == 1
                                && select.from().get(0) instanceof From.Table
                                && keys.stream().allMatch(Expr.Column.class::isInstance)
                                && query.with() == null));
        if (select.distinct()
                || !select.distinctOn().isEmpty()
                || !select.modifiers().isEmpty()
                || select.into() != null
                || !query.locks().isEmpty()
                || (query.limit() != null
                        && (query.limit().offset() != null || query.limit().withTies()))
                || (mysql && plans)
                || keys.stream().anyMatch(this::mayMeanCall)
                || select.items().stream()
                                .filter(item -> item.expr() instanceof Expr.Star)
                                .count()
                        > 1) {
            throw new Obstacle("choose its rows in a subquery, which may lock, skip, group and sort them");
        }
    }

    private boolean mayMeanCall(Expr key) {
        return key instanceof Expr.Literal
                || (key instanceof Expr.Column column
                        && column.table() == null
                        && (followed.stream().anyMatch(call -> call.function()
                                        .equalsIgnoreCase(column.name().name()))
                                || items.stream()
                                        .anyMatch(each -> !each.calls().isEmpty()
                                                && each.item().alias() != null
                                                && each.item()
                                                        .alias()
                                                        .name()
                                                        .equalsIgnoreCase(
                                                                column.name().name()))));
    }

    /** What is selected first must not depend on the calls, unless it is an argument of the only one. */
    private void checkOthers() throws SQLException, Obstacle {
        boolean once = sites.size() == 1 && rest.start() == rest.end();
        boolean session = sites.stream().anyMatch(site -> site.routine().usesSession());
        FunctionTraits.Dependence changed =
                session ? FunctionTraits.Dependence.CONNECTION : FunctionTraits.Dependence.READS;
        for (Node node : bound.syntax().descendants()) {
            boolean depends = node instanceof Expr.Call call
                    ? !followed.contains(call)
                            && (bound.function(call).dependence().compareTo(changed) >= 0
                                    || (bound.function(call).returnsRows()
                                            && items.size() > 1
                                            && node.span().start() < rest.start()))
                    : session && node instanceof Expr.Variable;
            if (depends && !(once && followed.get(0).span().contains(node.span()))) {
                throw new Obstacle(
                        "select " + bound.text(node.span()) + " apart, since Kerf cannot compute it between the calls");
            }
        }
    }
}
