package io.kerf.engine.parse;

import static io.kerf.engine.parse.Reading.each;
import static io.kerf.engine.parse.Reading.first;
import static io.kerf.engine.parse.Reading.last;
import static io.kerf.engine.parse.Reading.span;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.QueryBody.SetOperation;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.api.sql.With;
import io.kerf.engine.parse.SqlParser.BodyContext;
import io.kerf.engine.parse.SqlParser.CteContext;
import io.kerf.engine.parse.SqlParser.ExprContext;
import io.kerf.engine.parse.SqlParser.ExprsContext;
import io.kerf.engine.parse.SqlParser.IntoContext;
import io.kerf.engine.parse.SqlParser.LimitContext;
import io.kerf.engine.parse.SqlParser.LockContext;
import io.kerf.engine.parse.SqlParser.QueryContext;
import io.kerf.engine.parse.SqlParser.QueryRestContext;
import io.kerf.engine.parse.SqlParser.RowContext;
import io.kerf.engine.parse.SqlParser.SetOperatorContext;
import io.kerf.engine.parse.SqlParser.TermContext;
import io.kerf.engine.parse.SqlParser.WithContext;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds queries: their CTEs, set operations and closing clauses. */
final class Queries {
    private final Reading source;
    private final Expressions expressions;
    private final Selects selects;
    private final Writes writes;

    Queries(Reading source) {
        this.source = source;
        this.expressions = new Expressions(source, this);
        Tables tables = new Tables(source, expressions);
        this.selects = new Selects(source, expressions, tables);
        this.writes = new Writes(source, expressions, tables, selects, this);
    }

    Expressions expressions() {
        return expressions;
    }

    /** A query or a write. */
    Statement body(Span span, BodyContext context) {
        With with = with(context.with());
        return context.queryRest() == null ? writes.write(span, with, context) : query(span, with, context.queryRest());
    }

    Query query(QueryContext context) {
        return query(span(context), with(context.with()), context.queryRest());
    }

    private @Nullable With with(@Nullable WithContext context) {
        return context == null
                ? null
                : new With(span(context), context.RECURSIVE() != null, each(context.cte(), this::cte));
    }

    private With.Cte cte(CteContext cte) {
        return new With.Cte(
                span(cte),
                source.identifier(cte.identifier(0)),
                source.identifiers(cte.identifiers()),
                body(span(cte.body()), cte.body()),
                cte.MATERIALIZED() != null && cte.NOT() == null);
    }

    private Query query(Span span, @Nullable With with, QueryRestContext context) {
        List<TermContext> terms = context.term();
        List<QueryBody> operands = new ArrayList<>(each(terms, this::term));
        for (IntoContext into : context.into()) {
            operands.set(0, selects.withInto(operands.get(0), into));
        }
        Limit limit = limit(context.limit());
        for (int i = 0; i < terms.size(); i++) {
            Limit top = terms.get(i).select() == null
                    ? null
                    : selects.top(terms.get(i).select());
            if (top != null && terms.size() > 1) {
                operands.set(i, new Query(span(terms.get(i)), null, operands.get(i), List.of(), top, List.of(), null));
            } else if (top != null && limit != null) {
                throw source.unexpected(context.limit(0).getStart());
            } else if (top != null) {
                limit = top;
            }
        }
        QueryBody body =
                terms.size() == 1 ? operands.get(0) : new SetChain(terms, context.setOperator(), operands).unions();
        return new Query(
                span,
                with,
                body,
                expressions.orderBy(context.orderBy()),
                limit,
                each(context.lock(), this::lock),
                context.examined().isEmpty() ? null : span(context.examined(0)));
    }

    private QueryBody term(TermContext term) {
        if (term.select() != null) {
            return selects.select(term.select());
        }
        if (term.subquery() != null) {
            return expressions.subquery(term.subquery()).query();
        }
        if (term.values() != null) {
            ExprsContext bare = term.values().exprs();
            return new QueryBody.Values(
                    span(term), bare == null ? each(term.values().row(), this::row) : each(bare.expr(), this::bareRow));
        }
        return selects.wholeTable(term);
    }

    private Expr.Row row(RowContext row) {
        return new Expr.Row(span(row), expressions.values(row.parens()));
    }

    /** In H2 one value is a row without parentheses. */
    private Expr.Row bareRow(ExprContext row) {
        Expr value = expressions.expr(row);
        return new Expr.Row(span(row), value instanceof Expr.Row whole ? whole.values() : List.of(value));
    }

    private Query.Lock lock(LockContext lock) {
        return new Query.Lock(span(lock), each(lock.name(), source::name), lock.LOCKED() != null);
    }

    /** One limit from its parts, which must stand together. */
    @Nullable
    Limit limit(List<LimitContext> parts) {
        if (parts.isEmpty()) {
            return null;
        }
        Expr count = null;
        Expr offset = null;
        LimitContext counting = null;
        int nextToken = first(parts.get(0)).getTokenIndex();
        for (LimitContext part : parts) {
            boolean counts = !first(part).is(SqlParser.OFFSET);
            ExprContext skipped = part.second == null ? part.offset : part.count;
            if (first(part).getTokenIndex() != nextToken
                    || (counts && counting != null)
                    || (skipped != null && offset != null)) {
                throw source.unexpected(part.getStart());
            }
            nextToken = last(part).getTokenIndex() + 1;
            offset = skipped == null ? offset : expressions.expr(skipped);
            if (counts) {
                counting = part;
                count = expressions.optional(part.second == null ? part.count : part.second);
            }
        }
        return new Limit(
                span(parts.get(0), parts.get(parts.size() - 1)),
                count,
                offset,
                counting != null && counting.FETCH() != null && count == null,
                counting != null && counting.TIES() != null,
                counting != null && counting.PERCENT() != null);
    }

    /** Groups the operands of set operators, of which INTERSECT binds the tightest. */
    private static final class SetChain {
        private final List<TermContext> terms;
        private final List<SetOperatorContext> operators;
        private final List<QueryBody> operands;

        /** The operand that was read last, and so the operator that comes next. */
        private int at = -1;

        SetChain(List<TermContext> terms, List<SetOperatorContext> operators, List<QueryBody> operands) {
            this.terms = terms;
            this.operators = operators;
            this.operands = operands;
        }

        QueryBody unions() {
            return chain(false);
        }

        private QueryBody operand(boolean intersecting) {
            return intersecting ? operands.get(++at) : chain(true);
        }

        private QueryBody chain(boolean intersecting) {
            int from = at + 1;
            QueryBody left = operand(intersecting);
            while (at < operators.size() && (operator() == SetOperation.Operator.INTERSECT) == intersecting) {
                SetOperation.Operator operator = operator();
                boolean all = all();
                List<QueryBody> chained = new ArrayList<>(List.of(left));
                while (at < operators.size() && operator() == operator && all() == all) {
                    chained.add(operand(intersecting));
                }
                left = new SetOperation(span(terms.get(from), terms.get(at)), operator, all, List.copyOf(chained));
            }
            return left;
        }

        private boolean all() {
            return operators.get(at).ALL() != null;
        }

        private SetOperation.Operator operator() {
            return switch (first(operators.get(at)).getType()) {
                case SqlParser.UNION -> SetOperation.Operator.UNION;
                case SqlParser.INTERSECT -> SetOperation.Operator.INTERSECT;
                default -> SetOperation.Operator.EXCEPT;
            };
        }
    }
}
