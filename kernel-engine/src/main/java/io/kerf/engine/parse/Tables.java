package io.kerf.engine.parse;

import static io.kerf.engine.parse.Reading.each;
import static io.kerf.engine.parse.Reading.first;
import static io.kerf.engine.parse.Reading.last;
import static io.kerf.engine.parse.Reading.span;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Span;
import io.kerf.engine.parse.SqlParser.AliasContext;
import io.kerf.engine.parse.SqlParser.FactorContext;
import io.kerf.engine.parse.SqlParser.IndexHintContext;
import io.kerf.engine.parse.SqlParser.JoinConditionContext;
import io.kerf.engine.parse.SqlParser.JoinContext;
import io.kerf.engine.parse.SqlParser.JoinedContext;
import io.kerf.engine.parse.SqlParser.TablesContext;
import io.kerf.engine.parse.SqlParser.TermContext;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.antlr.v4.runtime.ParserRuleContext;
import org.jspecify.annotations.Nullable;

/** Builds the items of a FROM clause. */
final class Tables {
    private final Reading source;
    private final Expressions expressions;

    Tables(Reading source, Expressions expressions) {
        this.source = source;
        this.expressions = expressions;
    }

    List<From> tables(@Nullable TablesContext context) {
        if (context == null) {
            return List.of();
        }
        int count = count(context);
        if (count > Parser.MAX_TABLES) {
            throw ParseFailure.tooLarge(
                    context.getStart().getStartIndex(),
                    "the FROM clause has more than the limit of " + Parser.MAX_TABLES + " tables");
        }
        if (count > Parser.SHALLOW) {
            DeepStack.require();
        }
        return each(context.joined(), this::joined);
    }

    private static int count(TablesContext context) {
        int count = 0;
        for (JoinedContext joined : context.joined()) {
            for (FactorContext factor : joined.factor()) {
                count += factor.tables() == null ? 1 : count(factor.tables());
            }
        }
        return count;
    }

    /** The table of {@code TABLE t}, with any ONLY and star. */
    From.Table whole(TermContext term) {
        SqlToken start = source.tokensOf(term).get(1);
        int end = last(term).end();
        return new From.Table(
                new Span(start.getStartIndex(), end), source.name(term.name()), null, end, List.of(), false, List.of());
    }

    /**
     * Each condition belongs to the nearest join before it that has none, so {@code a JOIN b JOIN c ON x ON y} nests to
     * the right. A join that is left without one takes only the next table.
     */
    private From joined(JoinedContext context) {
        List<ParserRuleContext> parts = context.getRuleContexts(ParserRuleContext.class);
        int[] conditions = new int[parts.size()];
        Deque<Integer> waiting = new ArrayDeque<>();
        for (int i = 0; i < parts.size(); i++) {
            if (parts.get(i) instanceof JoinContext join && takesCondition(join)) {
                waiting.push(i);
            } else if (parts.get(i) instanceof JoinConditionContext condition) {
                if (waiting.isEmpty()) {
                    throw source.unexpected(condition.getStart());
                }
                conditions[waiting.pop()] = i;
            }
        }
        return chain(parts, conditions, 0, parts.size());
    }

    private boolean takesCondition(JoinContext join) {
        return join.NATURAL() == null && (join.CROSS() == null || source.dialect == Dialect.MYSQL);
    }

    private From chain(List<ParserRuleContext> parts, int[] conditions, int from, int to) {
        source.descend(parts.get(from));
        From left = factor((FactorContext) parts.get(from));
        int at = from + 1;
        while (at < to) {
            JoinContext join = (JoinContext) parts.get(at);
            JoinConditionContext condition =
                    conditions[at] == 0 ? null : (JoinConditionContext) parts.get(conditions[at]);
            int end = condition == null ? at + 1 : conditions[at];
            left = new From.Join(
                    span(parts.get(from), parts.get(end)),
                    kind(join),
                    left,
                    chain(parts, conditions, at + 1, condition == null ? end + 1 : end),
                    join.NATURAL() != null,
                    condition == null ? null : expressions.optional(condition.expr()),
                    condition == null ? List.of() : source.identifiers(condition.identifiers()),
                    null);
            at = end + 1;
        }
        source.ascend();
        return left;
    }

    private static From.Join.Kind kind(JoinContext join) {
        if (join.LEFT() != null) {
            return From.Join.Kind.LEFT;
        }
        if (join.RIGHT() != null) {
            return From.Join.Kind.RIGHT;
        }
        return join.FULL() != null ? From.Join.Kind.FULL : From.Join.Kind.INNER;
    }

    private From factor(FactorContext factor) {
        Span span = span(factor);
        From.Alias alias = alias(factor.alias());
        if (factor.subquery() != null) {
            return new From.Derived(
                    span, expressions.subquery(factor.subquery()).query(), factor.LATERAL() != null, alias);
        }
        if (factor.call() != null) {
            return new From.Function(span, List.of(expressions.calls().call(factor.name(), factor.call())), alias);
        }
        if (factor.name() != null) {
            return table(factor, alias);
        }
        if (factor.ROWS() != null) {
            return new From.Function(span, each(factor.expr(), expressions::expr), alias);
        }
        if (factor.exprs() != null) {
            return new From.Function(span, expressions.exprs(factor.exprs()), alias);
        }
        return factor.joined() != null ? joined(factor.joined()) : nested(factor, alias);
    }

    private From table(FactorContext factor, From.@Nullable Alias alias) {
        int aliasOffset = last(factor.partitions() == null ? factor.name() : factor.partitions())
                .end();
        if (factor.Star() != null) {
            aliasOffset = Reading.token(factor.Star()).end();
        }
        if (factor.Close() != null) {
            aliasOffset = Reading.token(factor.Close()).end();
        }
        List<Expr> arguments = new ArrayList<>();
        if (factor.history() != null) {
            aliasOffset = last(factor.history()).end();
            for (Expr bound : each(factor.history().expr(), expressions::expr)) {
                // The two ends of BETWEEN are parsed as one condition.
                arguments.addAll(bound instanceof Expr.And ends ? ends.operands() : List.of(bound));
            }
        }
        if (factor.sample() != null) {
            factor.sample().parens().forEach(list -> arguments.addAll(expressions.values(list)));
        }
        List<Identifier> hints = new ArrayList<>();
        for (IndexHintContext hint : factor.indexHint()) {
            hints.addAll(each(hint.label(), source::identifier));
        }
        return new From.Table(
                span(factor),
                source.name(factor.name()),
                alias,
                aliasOffset,
                List.copyOf(hints),
                factor.sample() != null || factor.history() != null,
                List.copyOf(arguments));
    }

    /** Tables within parentheses. */
    private From nested(FactorContext factor, From.@Nullable Alias alias) {
        List<JoinedContext> members = factor.tables().joined();
        From left = joined(members.get(0));
        for (JoinedContext member : members.subList(1, members.size())) {
            Span span = span(members.get(0), member);
            left = new From.Join(span, From.Join.Kind.INNER, left, joined(member), false, null, List.of(), null);
        }
        if (left instanceof From.Table table
                && (alias == null || table.alias() == null)
                && source.dialect == Dialect.H2) {
            From.Alias outermost = alias == null ? table.alias() : alias;
            return new From.Table(
                    span(factor), table.name(), outermost, table.aliasOffset(), table.indexHints(), false, List.of());
        }
        if (alias == null) {
            return left;
        }
        if (!(left instanceof From.Join join) || join.alias() != null) {
            throw source.unexpected(first(factor.alias()));
        }
        return new From.Join(
                span(factor), join.kind(), join.left(), join.right(), join.natural(), join.on(), join.using(), alias);
    }

    private From.@Nullable Alias alias(@Nullable AliasContext context) {
        if (context == null) {
            return null;
        }
        Identifier name = source.identifier(context.identifier() == null ? context.bareAlias() : context.identifier());
        return new From.Alias(
                name,
                context.aliasColumns() == null
                        ? List.of()
                        : each(context.aliasColumns().aliasColumn(), source::identifier));
    }
}
