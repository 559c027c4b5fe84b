package io.kerf.engine.bind;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.engine.lex.HeapShare;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Resolves the names in queries, FROM clauses and expressions. */
final class QueryBinder {
    /** The most columns of one select list, with its stars spelled out. Planning compares them in pairs. */
    private static final int MAX_COLUMNS = 4096;

    private final Bound bound;
    private final Binder binder;
    private final Predicates predicates;
    private final Joins joins;
    private final boolean ignoreCase;

    /** Of all tables and queries so far. Stars can give a short text any number of them. */
    private int columns;

    QueryBinder(Bound bound, Binder binder) {
        this.bound = bound;
        this.binder = binder;
        this.predicates = new Predicates(bound.fields(), bound.operands());
        this.joins = new Joins(bound.dialect(), predicates, bound);
        this.ignoreCase = bound.dialect() != Dialect.POSTGRESQL;
    }

    /** A query's joined and filtered rows, as if nothing grouped or limited them afterwards. */
    Part rows(Query query, Scope outer) throws SQLException {
        Scope scope = with(query.with(), outer);
        List<Node> clauses = new ArrayList<>(query.orderBy());
        if (query.limit() != null) {
            // Evaluated once, not for each row, so no fact about the rows reaches it.
            expressions(List.of(query.limit()), scope).forEach(subquery -> subquery.accept(Facts.NONE));
        }
        if (query.body() instanceof Select select) {
            return select(select, clauses, query.locks(), scope);
        }
        Part body = query.body() instanceof Query nested && clauses.isEmpty() && query.limit() == null
                ? rows(nested, scope)
                : body(query.body(), scope);
        return body.filtered(
                Fact.TRUE,
                expressions(clauses, scope.with(List.of(), body.fields().map(Field::indirect))));
    }

    /** A query as others see it. */
    private Part query(Query query, Scope scope) throws SQLException {
        Part all = rows(query, scope);
        Part rows = all.returning(all.fields());
        return keepsRows(query) ? rows : rows.opaque();
    }

    /** Whether each row of the result stands for one joined row, and depends on no other. */
    private boolean keepsRows(Query query) throws SQLException {
        if (query.limit() != null) {
            return false;
        }
        if (query.body() instanceof Query nested) {
            return keepsRows(nested);
        }
        return query.body() instanceof Select select
                && !select.distinct()
                && select.distinctOn().isEmpty()
                && select.qualify() == null
                && select.groupBy() == null
                && select.having() == null
                && bound.isRowByRow(query);
    }

    private Part body(QueryBody body, Scope scope) throws SQLException {
        if (body instanceof Query query) {
            return query(query, scope);
        }
        if (body instanceof Select select) {
            return select(select, List.of(), List.of(), scope).opaque();
        }
        if (body instanceof QueryBody.SetOperation operation) {
            List<Part> operands = new ArrayList<>();
            for (QueryBody operand : operation.operands()) {
                operands.add(body(operand, scope));
            }
            Fields fields = operands.get(0).fields().map(field -> Field.computed(field.name()));
            return new Part(
                    List.of(),
                    fields,
                    List.of(),
                    List.of(),
                    facts -> operands.forEach(operand -> operand.informAlone(facts)));
        }
        return Part.NONE
                .filtered(Fact.TRUE, expressions(body.children(), scope))
                .returning(Fields.UNKNOWN);
    }

    Scope with(@Nullable With with, Scope outer) throws SQLException {
        if (with == null) {
            return outer;
        }
        Scope scope = outer;
        if (with.recursive()) {
            for (With.Cte cte : with.tables()) {
                scope = scope.withCte(cte.name().name(), Fields.UNKNOWN.renamed(cte.columns()));
            }
        }
        for (With.Cte cte : with.tables()) {
            Part body = cte.body() instanceof Query query ? query(query, scope) : binder.write((Dml) cte.body(), scope);
            // It may be read from several places, so only its own facts hold.
            body.informAlone(Facts.NONE);
            scope = scope.withCte(
                    cte.name().name(), body.fields().map(Field::indirect).renamed(cte.columns()));
        }
        return scope;
    }

    private Part select(Select select, List<Node> clauses, List<Query.Lock> locks, Scope outer) throws SQLException {
        Part tables = from(select.from(), outer);
        Scope scope = outer.with(tables.relations(), tables.fields());
        List<Node> others = new ArrayList<>(select.children());
        others.removeIf(node -> node instanceof From || node == select.where());
        others.addAll(clauses);
        Part rows = filter(tables, select.where(), List.of(), scope);
        rows = rows.filtered(Fact.TRUE, expressions(others, scope.withAliases(aliases(select))));
        locks.forEach(lock -> lock.tables().forEach(name -> relation(name, scope)));
        if (select.into() != null && select.into().table() != null) {
            binder.table(select.into().table(), true, true);
        }
        List<BoundQuery.Output> outputs = new ArrayList<>();
        Fields fields = output(select.items(), scope, outputs);
        if (fields.complete()) {
            bound.setOutputs(select, outputs);
        }
        return new Part(rows.relations(), fields, rows.holds(), rows.spine(), rows.inform());
    }

    private Set<String> aliases(Select select) {
        Set<String> names = new HashSet<>();
        for (Select.Item item : select.items()) {
            if (item.alias() != null && bound.dialect() != Dialect.POSTGRESQL) {
                names.add(item.alias().name().toLowerCase(Locale.ROOT));
            }
        }
        return names;
    }

    /** The columns that bound items give. Each is also added to {@code outputs}. */
    Fields output(List<Select.Item> items, Scope scope, List<BoundQuery.Output> outputs) throws KerfException {
        List<Field> fields = new ArrayList<>();
        boolean complete = true;
        for (Select.Item item : items) {
            List<Field> given;
            if (item.expr() instanceof Expr.Star star) {
                Fields all = fieldsOf(star, scope);
                complete &= all.complete();
                given = all.list().stream().filter(Field::visible).toList();
                bound.expand(star, given);
            } else if (item.expr().expands()) {
                if (item.expr() instanceof Expr.Operation except
                        && except.operator().equals("EXCEPT")
                        && except.operands().get(0) instanceof Expr.Star star) {
                    bound.spell(except, fieldsOf(star, scope));
                }
                complete = false;
                given = List.of();
            } else {
                Identifier name = item.alias() == null && item.expr() instanceof Expr.Column column
                        ? column.name()
                        : item.alias();
                given = List.of(bound.fields()
                        .getOrDefault(item.expr(), Field.computed(null))
                        .named(name == null ? null : name.name()));
                if (item.alias() != null) {
                    bound.tie(item.alias().span());
                }
            }
            if (fields.size() + given.size() > MAX_COLUMNS) {
                throw new KerfException(
                        ErrorCode.TOO_LARGE, "A select list has more than the limit of " + MAX_COLUMNS + " columns");
            }
            given.forEach(field -> fields.add(field.at(null)));
            given.forEach(field -> outputs.add(new BoundQuery.Output(item, field.name(), field.origin())));
        }
        return counted(new Fields(fields, complete));
    }

    private Fields fieldsOf(Expr.Star star, Scope scope) {
        if (star.table() == null) {
            return scope.fields();
        }
        Scope.Relation relation = scope.relation(star.table().last().name(), ignoreCase);
        return relation == null ? Fields.UNKNOWN : relation.fields();
    }

    private Fields counted(Fields fields) throws KerfException {
        columns += fields.list().size();
        HeapShare.checkColumns(columns);
        return fields;
    }

    /** Applies a WHERE clause, and binds other expressions that are evaluated for the rows that pass it. */
    Part filter(Part tables, @Nullable Expr where, List<? extends Node> others, Scope scope) throws SQLException {
        List<Consumer<Facts>> subqueries = expressions(others, scope);
        List<Expr> conjuncts =
                where == null ? List.of() : where instanceof Expr.And and ? and.operands() : List.of(where);
        for (Expr conjunct : conjuncts) {
            if (conjunct instanceof Expr.InQuery in && !in.negated()) {
                subqueries.addAll(expressions(List.of(in.value()), scope));
                subqueries.add(semiJoin(in, query(in.query(), scope)));
            } else {
                subqueries.addAll(expressions(List.of(conjunct), scope));
            }
        }
        return tables.filtered(predicates.read(where), subqueries);
    }

    /** Where only a true IN counts, the subquery's rows matter only if they equal the value. */
    private Consumer<Facts> semiJoin(Expr.InQuery in, Part subquery) {
        List<Expr> values =
                in.value() instanceof Expr.Row row && row.isSpelledOut() ? row.values() : List.of(in.value());
        List<Field> columns = subquery.fields().list();
        List<Fact> equal = new ArrayList<>();
        for (int i = 0; subquery.fields().complete() && values.size() == columns.size() && i < values.size(); i++) {
            equal.add(predicates.equal(bound.fields().get(values.get(i)), columns.get(i)));
        }
        return facts -> subquery.informAlone(facts.and(equal));
    }

    Part from(List<From> items, Scope outer) throws SQLException {
        Part all = Part.NONE;
        for (From item : items) {
            all = all.cross(from(item, outer, outer.with(all.relations(), all.fields())));
        }
        return all;
    }

    /** {@code lateral} also sees the items to the left. */
    private Part from(From from, Scope outer, Scope lateral) throws SQLException {
        if (from instanceof From.Table table) {
            String name = table.name().last().name();
            Fields cte = table.name().parts().size() == 1 ? outer.cte(name, bound.dialect() == Dialect.MYSQL) : null;
            if (cte != null) {
                return named(
                        table,
                        Part.NONE.returning(counted(cte)),
                        Objects.requireNonNullElse(
                                table.alias(), new From.Alias(table.name().last(), List.of())));
            }
            Part rows = table(table, binder.table(table.name(), false, false), true);
            counted(rows.fields());
            return table.subqueries().isEmpty()
                    ? rows
                    : rows.filtered(Fact.TRUE, expressions(table.subqueries(), outer));
        }
        if (from instanceof From.Derived derived) {
            return named(derived, query(derived.query(), derived.lateral() ? lateral : outer), derived.alias());
        }
        if (from instanceof From.Join join) {
            Part left = from(join.left(), outer, lateral);
            Part right = from(join.right(), outer, lateral.with(left.relations(), left.fields()));
            Part both = left.cross(right);
            List<Node> on = join.on() == null ? List.of() : List.of(join.on());
            return joins.join(join, left, right, expressions(on, outer.with(both.relations(), both.fields())));
        }
        From.Function function = (From.Function) from;
        return Part.NONE
                .filtered(Fact.TRUE, expressions(function.calls(), lateral))
                .returning(Fields.UNKNOWN)
                .as(function.alias());
    }

    private static Part named(From item, Part rows, From.@Nullable Alias alias) {
        List<Identifier> names = alias == null ? List.of() : alias.columns();
        return rows.returning(rows.fields().renamed(names).in(item))
                .as(alias == null ? null : new From.Alias(alias.name(), List.of()));
    }

    Part table(From.Table table, Scan scan, boolean takesAlias) {
        From.Alias alias = table.alias();
        if (alias == null && takesAlias) {
            scan.setAliasOffset(table.aliasOffset());
        }
        Fields fields = Fields.of(scan)
                .renamed(alias == null ? List.of() : alias.columns())
                .in(table);
        Scope.Relation relation =
                new Scope.Relation(alias == null ? scan.table() : alias.name().name(), fields, scan, alias != null);
        return new Part(List.of(relation), fields, List.of(), List.of(scan), scan::setFacts);
    }

    /** Resolves the columns in expressions, and returns how to inform each subquery in them. */
    List<Consumer<Facts>> expressions(List<? extends Node> roots, Scope scope) throws SQLException {
        List<Consumer<Facts>> subqueries = new ArrayList<>();
        Deque<Node> pending = new ArrayDeque<>(roots);
        while (!pending.isEmpty()) {
            Node node = pending.pop();
            if (node instanceof Query query) {
                subqueries.add(query(query, scope)::informAlone);
            } else if (node instanceof Expr.Column column) {
                bound.resolve(column, column(column, scope));
            } else if (node instanceof Expr.Star star && star.table() != null) {
                relation(star.table(), scope);
            } else {
                List<Node> children = node.children();
                for (int i = children.size() - 1; i >= 0; i--) {
                    pending.push(children.get(i));
                }
            }
        }
        return subqueries;
    }

    private @Nullable Field column(Expr.Column column, Scope scope) {
        if (column.table() == null) {
            Field field = scope.field(column.name().name(), ignoreCase);
            if (field == null && bound.dialect() == Dialect.POSTGRESQL) {
                // A table's name alone stands for its whole row.
                relation(new Name(column.name().span(), List.of(column.name())), scope);
            }
            return field;
        }
        Scope.Relation relation = relation(column.table(), scope);
        List<Field> found = relation == null
                ? List.of()
                : relation.fields().find(column.name().name(), ignoreCase);
        return found.size() == 1 ? found.get(0) : null;
    }

    /** Also notes the reference, which has to stay valid when the table gets its actual name. */
    Scope.@Nullable Relation relation(Name name, Scope scope) {
        if (name.qualifier() != null && scope.hasInSeveralSchemas(name.last().name())) {
            return null;
        }
        Scope.Relation relation = scope.relation(name.last().name(), ignoreCase);
        if (relation != null && relation.scan() != null && !relation.aliased()) {
            relation.scan().qualifiers().add(name);
        }
        return relation;
    }
}
