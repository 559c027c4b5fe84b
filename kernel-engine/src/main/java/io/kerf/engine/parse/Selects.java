package io.kerf.engine.parse;

import static io.kerf.engine.parse.Reading.each;
import static io.kerf.engine.parse.Reading.first;
import static io.kerf.engine.parse.Reading.last;
import static io.kerf.engine.parse.Reading.span;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Window;
import io.kerf.engine.parse.SqlParser.GroupByContext;
import io.kerf.engine.parse.SqlParser.IntoContext;
import io.kerf.engine.parse.SqlParser.ItemContext;
import io.kerf.engine.parse.SqlParser.ItemsContext;
import io.kerf.engine.parse.SqlParser.NamedWindowContext;
import io.kerf.engine.parse.SqlParser.SelectContext;
import io.kerf.engine.parse.SqlParser.SelectOptionContext;
import io.kerf.engine.parse.SqlParser.SortKeyContext;
import io.kerf.engine.parse.SqlParser.TablesContext;
import io.kerf.engine.parse.SqlParser.TermContext;
import io.kerf.engine.parse.SqlParser.TopContext;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds one SELECT, up to its ORDER BY. */
final class Selects {
    private final Reading source;
    private final Expressions expressions;
    private final Tables tables;

    Selects(Reading source, Expressions expressions, Tables tables) {
        this.source = source;
        this.expressions = expressions;
        this.tables = tables;
    }

    Select select(SelectContext context) {
        boolean distinct = false;
        List<Expr> distinctOn = new ArrayList<>();
        Set<String> modifiers = new HashSet<>();
        for (SelectOptionContext option : context.selectOption()) {
            distinct |= option.DISTINCT() != null;
            if (option.parens() != null) {
                distinctOn.addAll(expressions.values(option.parens()));
            } else if (option.Modifier() != null || option.STRAIGHT_JOIN() != null) {
                modifiers.add(first(option).word);
            }
        }
        return new Select(
                span(context),
                distinct,
                List.copyOf(distinctOn),
                Set.copyOf(modifiers),
                items(context.items()),
                context.into() == null ? null : into(context.into()),
                from(context.tables()),
                expressions.where(context.where()),
                context.groupBy() == null ? null : groupBy(context.groupBy()),
                expressions.optional(context.having),
                each(context.namedWindow(), this::window),
                expressions.optional(context.qualify));
    }

    /** {@code TABLE t}. */
    Select wholeTable(TermContext term) {
        Span word = first(term).span();
        return new Select(
                span(term),
                false,
                List.of(),
                Set.of(),
                List.of(new Select.Item(word, new Expr.Star(word, null), null)),
                null,
                List.of(tables.whole(term)),
                null,
                null,
                null,
                List.of(),
                null);
    }

    /** Gives a select the INTO that stands at the end of its query. */
    QueryBody withInto(QueryBody body, IntoContext into) {
        if (body instanceof Query query) {
            return new Query(
                    query.span(),
                    query.with(),
                    withInto(query.body(), into),
                    query.orderBy(),
                    query.limit(),
                    query.locks(),
                    query.examined());
        }
        if (!(body instanceof Select select) || select.into() != null) {
            throw source.unexpected(into.getStart());
        }
        return new Select(
                select.span(),
                select.distinct(),
                select.distinctOn(),
                select.modifiers(),
                select.items(),
                into(into),
                select.from(),
                select.where(),
                select.groupBy(),
                select.having(),
                select.windows(),
                select.qualify());
    }

    @Nullable
    Limit top(SelectContext context) {
        for (SelectOptionContext option : context.selectOption()) {
            TopContext top = option.top();
            if (top != null) {
                List<Expr> count = top.parens() == null
                        ? List.of(Expressions.value(source.tokensOf(top).get(1)))
                        : expressions.values(top.parens());
                if (count.size() != 1) {
                    throw source.unexpected(top.getStart());
                }
                return new Limit(span(top), count.get(0), null, false, top.TIES() != null, top.PERCENT() != null);
            }
        }
        return null;
    }

    List<Select.Item> items(@Nullable ItemsContext context) {
        return context == null ? List.of() : each(context.item(), this::item);
    }

    private Select.Item item(ItemContext item) {
        Identifier alias = item.getChildCount() == 1 ? null : source.identifier(last(item));
        return new Select.Item(span(item), expressions.expr(item.expr()), alias);
    }

    private Select.Into into(IntoContext into) {
        boolean table = into.name() != null && source.dialect != Dialect.MYSQL;
        return new Select.Into(
                span(into),
                table ? source.name(into.name()) : null,
                !into.Variable().isEmpty());
    }

    private List<From> from(@Nullable TablesContext context) {
        boolean dual = context != null
                && first(context).equals(last(context))
                && first(context).is("DUAL");
        return dual && source.dialect != Dialect.POSTGRESQL ? List.of() : tables.tables(context);
    }

    private Window window(NamedWindowContext named) {
        return expressions.calls().window(span(named), source.identifier(named.identifier()), named.window());
    }

    private Select.GroupBy groupBy(GroupByContext context) {
        List<Expr> keys = new ArrayList<>();
        boolean plain = context.ROLLUP() == null;
        for (SortKeyContext key : context.sortKey()) {
            plain &= addKeys(expressions.expr(key.expr()), false, keys) && key.getChildCount() == 1;
        }
        return new Select.GroupBy(span(context), List.copyOf(keys), plain);
    }

    /** Returns whether the key is an expression, and no set of them. */
    private static boolean addKeys(Expr key, boolean withinSets, List<Expr> keys) {
        List<Expr> members = null;
        if (key instanceof Expr.Call call
                && (call.function().equals("ROLLUP") || call.function().equals("CUBE"))) {
            boolean bare =
                    call.name().qualifier() == null && !call.name().last().quoted();
            members = bare && call.children().size() == call.arguments().size() ? call.arguments() : null;
        } else if (key instanceof Expr.Operation sets && sets.operator().equals("GROUPING SETS")) {
            members = sets.operands();
        } else if (key instanceof Expr.Row row && (withinSets || row.values().isEmpty())) {
            members = row.values();
        }
        if (members == null) {
            keys.add(key);
            return true;
        }
        for (Expr member : members) {
            addKeys(member, true, keys);
        }
        return false;
    }
}
