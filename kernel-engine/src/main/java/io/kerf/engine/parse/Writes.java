package io.kerf.engine.parse;

import static io.kerf.engine.parse.Reading.each;
import static io.kerf.engine.parse.Reading.first;
import static io.kerf.engine.parse.Reading.last;
import static io.kerf.engine.parse.Reading.span;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.parse.SqlParser.AssignmentContext;
import io.kerf.engine.parse.SqlParser.AssignmentsContext;
import io.kerf.engine.parse.SqlParser.BodyContext;
import io.kerf.engine.parse.SqlParser.DeleteContext;
import io.kerf.engine.parse.SqlParser.IdentifierContext;
import io.kerf.engine.parse.SqlParser.InsertColumnsContext;
import io.kerf.engine.parse.SqlParser.InsertContext;
import io.kerf.engine.parse.SqlParser.JoinedContext;
import io.kerf.engine.parse.SqlParser.LimitContext;
import io.kerf.engine.parse.SqlParser.NameContext;
import io.kerf.engine.parse.SqlParser.ReturningContext;
import io.kerf.engine.parse.SqlParser.RowAliasContext;
import io.kerf.engine.parse.SqlParser.SubscriptContext;
import io.kerf.engine.parse.SqlParser.UpdateContext;
import io.kerf.engine.parse.SqlParser.UpsertContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.antlr.v4.runtime.ParserRuleContext;
import org.jspecify.annotations.Nullable;

/** Builds INSERT, UPDATE and DELETE. */
final class Writes {
    private final Reading source;
    private final Expressions expressions;
    private final Tables tables;
    private final Selects selects;
    private final Queries queries;

    Writes(Reading source, Expressions expressions, Tables tables, Selects selects, Queries queries) {
        this.source = source;
        this.expressions = expressions;
        this.tables = tables;
        this.selects = selects;
        this.queries = queries;
    }

    Dml write(Span span, @Nullable With with, BodyContext context) {
        if (context.insert() != null) {
            return insert(span, with, context.insert());
        }
        return context.update() != null ? update(span, with, context.update()) : delete(span, with, context.delete());
    }

    private Dml insert(Span span, @Nullable With with, InsertContext insert) {
        InsertColumnsContext columns = insert.insertColumns();
        return new Dml.Insert(
                span,
                with,
                Dml.Insert.Verb.valueOf(first(insert).word),
                !insert.IGNORE().isEmpty(),
                target(insert),
                columns == null ? null : span(columns),
                columns == null ? List.of() : each(columns.name(), source::column),
                insert.query() == null ? null : rows(queries.query(insert.query())),
                assignments(insert.assignments()),
                upsert(insert),
                returning(insert.returning()));
    }

    private From.Table target(InsertContext insert) {
        ParserRuleContext named = insert.partitions() == null ? insert.table : insert.partitions();
        IdentifierContext alias = insert.identifier();
        return new From.Table(
                span(insert.table, alias == null ? named : alias),
                source.name(insert.table),
                alias == null ? null : new From.Alias(source.identifier(alias), List.of()),
                last(named).end(),
                List.of(),
                false,
                List.of());
    }

    private static QueryBody rows(Query query) {
        if (!(query.body() instanceof QueryBody.Values values && values.span().equals(query.span()))) {
            return query;
        }
        for (Expr.Row row : values.rows()) {
            // Otherwise only the database knows which column gets which value.
            if (!row.isSpelledOut()) {
                return query;
            }
        }
        return values;
    }

    private Dml.@Nullable Upsert upsert(InsertContext insert) {
        UpsertContext upsert = insert.upsert();
        if (insert.identifiers() != null) {
            if (upsert != null || insert.MERGE() == null) {
                throw source.unexpected(insert.KEY().getSymbol());
            }
            List<Expr> key =
                    each(source.identifiers(insert.identifiers()), name -> new Expr.Column(name.span(), null, name));
            Span span = new Span(
                    insert.KEY().getSymbol().getStartIndex(),
                    last(insert.identifiers()).end());
            return new Dml.Upsert(span, key, null, null, List.of(), null);
        }
        if (upsert == null) {
            return null;
        }
        List<Expr> target = new ArrayList<>(each(upsert.conflictKey(), key -> expressions.expr(key.expr())));
        if (upsert.predicate != null) {
            target.add(expressions.expr(upsert.predicate.expr()));
        }
        RowAliasContext alias = insert.rowAlias();
        return new Dml.Upsert(
                span(alias == null ? upsert : alias, upsert),
                List.copyOf(target),
                upsert.identifier() == null ? null : source.identifier(upsert.identifier()),
                alias == null
                        ? null
                        : new From.Alias(
                                source.identifier(alias.identifier()), source.identifiers(alias.identifiers())),
                assignments(upsert.assignments()),
                expressions.where(upsert.filter));
    }

    private Dml update(Span span, @Nullable With with, UpdateContext update) {
        return new Dml.Update(
                span,
                with,
                tables.tables(update.target),
                assignments(update.assignments()),
                tables.tables(update.from),
                expressions.where(update.where()),
                expressions.orderBy(update.orderBy()),
                limit(update.limit()),
                returning(update.returning()));
    }

    private Dml delete(Span span, @Nullable With with, DeleteContext delete) {
        List<Name> targets = new ArrayList<>(each(delete.name(), this::deleted));
        List<From> all = new ArrayList<>();
        if (delete.using != null && source.dialect == Dialect.MYSQL) {
            for (JoinedContext target : delete.from.joined()) {
                NameContext name = target.factor(0).name();
                if (name == null || !span(name).equals(span(target))) {
                    throw source.unexpected(delete.USING().getSymbol());
                }
                targets.add(deleted(name));
            }
        } else {
            all.addAll(tables.tables(delete.from));
        }
        all.addAll(tables.tables(delete.using));
        return new Dml.Delete(
                span,
                with,
                List.copyOf(targets),
                List.copyOf(all),
                expressions.where(delete.where()),
                expressions.orderBy(delete.orderBy()),
                limit(delete.limit()),
                returning(delete.returning()));
    }

    /** MySQL allows {@code t.*} for {@code t}. */
    private Name deleted(NameContext name) {
        return last(name).is(SqlParser.Star) ? Objects.requireNonNull(source.qualifier(name)) : source.name(name);
    }

    private @Nullable Limit limit(@Nullable LimitContext context) {
        return context == null ? null : queries.limit(List.of(context));
    }

    private List<Select.Item> returning(@Nullable ReturningContext context) {
        return context == null ? List.of() : selects.items(context.items());
    }

    private List<Dml.Assignment> assignments(@Nullable AssignmentsContext context) {
        return context == null ? List.of() : each(context.assignment(), this::assignment);
    }

    private Dml.Assignment assignment(AssignmentContext context) {
        if (context.Operator() != null && !Reading.token(context.Operator()).is(":=")) {
            throw source.unexpected(context.Operator().getSymbol());
        }
        Expr value = expressions.expr(context.expr());
        if (!context.subscript().isEmpty()) {
            // Only a part of the column changes, so the value must not pass for the column's new value.
            List<Expr> operands = new ArrayList<>();
            for (SubscriptContext subscript : context.subscript()) {
                operands.addAll(each(subscript.expr(), expressions::expr));
            }
            operands.add(value);
            value = new Expr.Operation(span(context.subscript(0), context.expr()), "[]=", List.copyOf(operands));
        }
        return new Dml.Assignment(span(context), each(context.name(), source::column), value);
    }
}
