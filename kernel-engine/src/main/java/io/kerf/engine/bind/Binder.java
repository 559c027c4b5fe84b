package io.kerf.engine.bind;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/** Binds one statement. */
public final class Binder {
    private final Bound bound;
    private final Placer placer;
    private final QueryBinder queries;

    public Binder(Lexed text, Statement statement, Placer placer, Catalog catalog) {
        this.bound = statement instanceof Query query
                ? new Bound.OfQuery(text, query, placer, catalog)
                : new Bound(text, statement, placer, catalog);
        this.placer = placer;
        this.queries = new QueryBinder(bound, this);
    }

    /** Places a table and adds it to the statement. DDL names its tables this way, before {@link #bind}. */
    public Scan table(Name name, boolean creating, boolean written) throws SQLException {
        Scan scan = placer.scan(bound.scans().size(), name, creating, written, bound.catalog());
        placer.refuseOtherSpelling(scan, bound.lexed().syntax());
        bound.scans().add(scan);
        return scan;
    }

    /** One for the same statement, with no table yet. */
    public Binder blank() {
        return new Binder(bound.lexed(), bound.syntax(), placer, bound.catalog());
    }

    public Catalog catalog() {
        return bound.catalog();
    }

    public Placer placer() {
        return placer;
    }

    /** The statement without its tables and columns. */
    public Bound unresolved() throws SQLException {
        bound.complete(List.of(), Facts.NONE);
        return bound;
    }

    /** For a look at the syntax before anything is bound. */
    public Bound untouched() {
        return bound;
    }

    /** Binds every query and write in the statement. */
    public Bound bind() throws SQLException {
        Statement statement = bound.syntax();
        if (statement instanceof Query || statement instanceof Dml) {
            Part part = statement instanceof Query query
                    ? queries.rows(query, Scope.EMPTY)
                    : write((Dml) statement, Scope.EMPTY);
            part.informAlone(Facts.NONE);
            bound.complete(part.spine(), Facts.NONE.and(part.holds()));
        } else {
            queries.expressions(statement.children(), Scope.EMPTY).forEach(subquery -> subquery.accept(Facts.NONE));
            bound.complete(List.of(), Facts.NONE);
        }
        return bound;
    }

    /** The fields of the result are those of RETURNING. */
    Part write(Dml dml, Scope outer) throws SQLException {
        Scope scope = queries.with(dml.with(), outer);
        if (dml instanceof Dml.Insert insert) {
            return insert(insert, scope);
        }
        if (dml instanceof Dml.Update update) {
            Part tables = bound.dialect() == Dialect.MYSQL
                    ? queries.from(update.tables(), scope)
                    : target(update.tables().get(0), true, scope).cross(queries.from(update.from(), scope));
            Scope inner = scope.with(tables.relations(), tables.fields());
            Part rows = queries.filter(tables, update.where(), update.orderBy(), inner);
            List<Consumer<Facts>> subqueries = queries.expressions(update.set(), inner);
            if (bound.dialect() == Dialect.MYSQL && update.set().size() > 1) {
                // A later assignment sees what an earlier one has changed, of which the WHERE clause says nothing.
                subqueries.forEach(subquery -> subquery.accept(Facts.NONE));
            } else {
                rows = rows.filtered(Fact.TRUE, subqueries);
            }
            for (Dml.Assignment assignment : update.set()) {
                for (Expr.Column column : assignment.columns()) {
                    markAssigned(column, tables);
                }
            }
            return returning(dml, rows, inner);
        }
        return delete((Dml.Delete) dml, scope);
    }

    private void markAssigned(Expr.Column column, Part tables) {
        if (bound.dialect() != Dialect.MYSQL) {
            // Only the target can be meant, whatever columns the other tables have.
            List<Field> own = tables.relations().isEmpty()
                    ? List.of()
                    : tables.relations().get(0).fields().find(column.name().name(), bound.dialect() == Dialect.H2);
            bound.resolve(column, own.size() == 1 ? own.get(0) : null);
            return;
        }
        Optional<BoundColumn> assigned = bound.column(column);
        for (Scope.Relation relation : tables.relations()) {
            Scan scan = relation.scan();
            if (scan != null && assigned.map(found -> found.table() == scan).orElse(true)) {
                scan.markWritten();
            }
        }
    }

    private Part delete(Dml.Delete delete, Scope scope) throws SQLException {
        List<From> all = delete.tables();
        Part tables = delete.targets().isEmpty()
                // MariaDB allows no alias here.
                ? target(all.get(0), bound.dialect() != Dialect.MYSQL, scope)
                        .cross(queries.from(all.subList(1, all.size()), scope))
                : queries.from(all, scope);
        Scope inner = scope.with(tables.relations(), tables.fields());
        for (Name target : delete.targets()) {
            Scope.Relation relation = queries.relation(target, inner);
            if (relation != null && relation.scan() != null) {
                relation.scan().markWritten();
            }
        }
        return returning(delete, queries.filter(tables, delete.where(), delete.orderBy(), inner), inner);
    }

    private Part insert(Dml.Insert insert, Scope scope) throws SQLException {
        Part table = target(insert.table(), bound.dialect() == Dialect.POSTGRESQL, scope);
        Scope inner = scope.with(table.relations(), table.fields());
        List<Consumer<Facts>> subqueries = new ArrayList<>(queries.expressions(insert.columns(), inner));
        if (insert.source() instanceof Query query) {
            Part source = queries.rows(query, scope);
            subqueries.add(source::informAlone);
            // MySQL's ON DUPLICATE KEY UPDATE also sees the tables that were selected from.
            inner = scope.with(source.relations(), Fields.UNKNOWN).with(table.relations(), table.fields());
        } else if (insert.source() != null) {
            subqueries.addAll(queries.expressions(List.of(insert.source()), inner));
        }
        subqueries.addAll(queries.expressions(insert.set(), inner));
        if (insert.upsert() != null) {
            subqueries.addAll(queries.expressions(List.of(insert.upsert()), inner));
        }
        return returning(insert, table.filtered(Fact.TRUE, subqueries), inner);
    }

    /** A CTE of the same name does not hide the target of a write. */
    private Part target(From from, boolean takesAlias, Scope scope) throws SQLException {
        if (!(from instanceof From.Table table)) {

            Part joined = queries.from(List.of(from), scope);
            joined.relations().stream()
                    .map(Scope.Relation::scan)
                    .filter(Objects::nonNull)
                    .forEach(Scan::markWritten);
            return joined;
        }
        return queries.table(table, table(table.name(), false, true), takesAlias);
    }

    /** RETURNING sees the rows as they are after the write, of which the WHERE clause says nothing. */
    private Part returning(Dml dml, Part rows, Scope scope) throws SQLException {
        queries.expressions(dml.returning(), scope).forEach(subquery -> subquery.accept(Facts.NONE));
        return rows.returning(queries.output(dml.returning(), scope, new ArrayList<>()));
    }
}
