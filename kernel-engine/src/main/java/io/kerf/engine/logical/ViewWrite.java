package io.kerf.engine.logical;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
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
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns a write through a view of one table's plain columns into a write to that table. */
final class ViewWrite {
    private static final String OWN_WAYS = """
            SELECT 1 FROM pg_class c WHERE oid = ?::regclass AND (relkind <> 'v'
              OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid) OR EXISTS (SELECT FROM pg_attrdef WHERE adrelid = c.oid)
              OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid AND rulename <> '_RETURN'))""";

    private final Bound bound;
    private final Scan view;
    private final Splice splice;
    private final Dml dml;
    private final Lexed stored;
    private final Select select;
    private final From.Table base;

    /** The table's column for each of the view's, in their order. */
    private final Map<String, String> columns = new LinkedHashMap<>();

    private ViewWrite(Bound bound, Scan view, Splice splice, Lexed stored, Select select) {
        this.bound = bound;
        this.view = view;
        this.splice = splice;
        this.dml = (Dml) bound.syntax();
        this.stored = stored;
        this.select = select;
        this.base = (From.Table) select.from().get(0);
    }

    static void rewrite(Bound bound, Scan view, Lexed stored, Query query, Splice splice) throws SQLException {
        if (bound.dialect() == Dialect.H2
                || !(query.body() instanceof Select select)
                || query.with() != null
                || query.limit() != null
                || !isPlain(select)) {
            throw refused(view, "only a view of one table's plain columns, with no subquery, takes writes");
        }
        if (!(bound.syntax() instanceof Dml) || bound.all(Dml.class).size() > 1) {
            throw refused(view, "a view over shards takes only an INSERT, UPDATE or DELETE that stands by itself");
        }
        if (hasOwnWays(bound, view)) {
            throw refused(view, "it is materialized, or has a trigger, a rule or a default of its own");
        }
        new ViewWrite(bound, view, splice, stored, select).rewrite();
    }

    private static boolean hasOwnWays(Bound bound, Scan view) throws SQLException {
        Dialect dialect = bound.dialect();
        String schema = view.schemaName();
        String name = dialect.quote(schema, view.schema().orElseThrow().name());
        return bound.catalog()
                .withConnection(
                        view.placement().nodes().get(0).source(),
                        connection -> dialect == Dialect.MYSQL
                                ? Reading.rows(connection, "SHOW CREATE VIEW " + name)
                                        .get(0)
                                        .text(1)
                                        .startsWith("CREATE ALGORITHM=TEMPTABLE")
                                : Sql.textOrNull(connection, OWN_WAYS, name) != null);
    }

    private static boolean isPlain(Select select) {
        return !select.distinct()
                && select.distinctOn().isEmpty()
                && select.groupBy() == null
                && select.having() == null
                && select.from().size() == 1
                && select.from().get(0) instanceof From.Table table
                && !table.sampled()
                && table.span().start() == table.name().span().start()
                && (table.alias() == null || table.alias().columns().isEmpty())
                && select.descendants().stream().noneMatch(Query.class::isInstance)
                && select.items().stream()
                        .allMatch(item -> item.expr() instanceof Expr.Column
                                || (item.expr() instanceof Expr.Star
                                        && select.items().size() == 1));
    }

    private static KerfException refused(Scan view, String reason) {
        return KerfException.refused("this write to the view " + view.table(), reason);
    }

    private void rewrite() throws SQLException {
        List<ColumnSchema> own = view.schema().orElseThrow().columns();
        for (int i = 0; i < own.size(); i++) {
            Expr item =
                    select.items().get(Math.min(i, select.items().size() - 1)).expr();
            String name = own.get(i).name();
            columns.put(name, item instanceof Expr.Column column ? column.name().name() : name);
        }
        From.Table mention = bound.all(From.Table.class).stream()
                .filter(table -> table.name().equals(view.name()))
                .findFirst()
                .orElseThrow();
        From.Alias alias = mention.alias();
        // MariaDB's INSERT and DELETE take no alias.
        boolean aliased = alias != null || bound.dialect() == Dialect.POSTGRESQL || dml instanceof Dml.Update;
        Identifier known = mention.knownAs();
        String qualifier =
                aliased ? bound.text(known.span()) : typed(base.name().last().span());
        refuseObstacles(mention, aliased);
        splice.replace(
                view.name().span(), typed(base.name().span()) + (alias == null && aliased ? " AS " + qualifier : ""));
        for (Expr.Column column : bound.all(Expr.Column.class)) {
            rename(column, known, qualifier);
        }
        for (Select.Item item : dml.returning()) {
            label(item, known, qualifier);
        }
        if (dml instanceof Dml.Insert insert) {
            listColumns(insert);
        } else {
            filter(qualifier);
        }
    }

    private void refuseObstacles(From.Table mention, boolean aliased) throws KerfException {
        boolean renames = columns.entrySet().stream().anyMatch(column -> !isSame(column.getKey(), column.getValue()));
        if (dml instanceof Dml.Insert insert && insert.upsert() != null && renames) {
            throw refused(view, "it is an upsert, and the view renames columns");
        }
        if (dml instanceof Dml.Insert
                && !bound.all(Dml.Assignment.class).isEmpty()
                && select.where() != null
                && bound.dialect() == Dialect.POSTGRESQL) {
            throw refused(view, "its upsert might update a row that the view does not show");
        }
        if ((dml instanceof Dml.Delete delete && !delete.targets().isEmpty())
                || (dml instanceof Dml.Insert insert && insert.verb() == Dml.Insert.Verb.MERGE)
                || bound.all(From.Join.class).stream()
                        .anyMatch(join -> join.span().contains(mention.span())
                                && (join.kind() != From.Join.Kind.INNER
                                        || join.natural()
                                        || !join.using().isEmpty()))) {
            throw refused(view, "it joins the view in a way that Kerf cannot carry over to its table");
        }
        for (From.Table other : bound.all(From.Table.class)) {
            Identifier name = other.knownAs();
            boolean hides = dml instanceof Dml.Delete
                    && !aliased
                    && isSame(name.name(), base.name().last().name());
            if (!other.equals(mention)
                    && (hides || isSame(name.name(), view.name().last().name()))) {
                throw refused(view, "it names " + name.name() + " again. Give that an alias");
            }
        }
        if (bound.all(With.Cte.class).stream()
                .anyMatch(cte -> isSame(cte.name().name(), base.name().last().name()))) {
            throw refused(view, "WITH hides its table. Choose another name in WITH");
        }
    }

    private boolean isSame(String one, String other) {
        return bound.dialect() == Dialect.MYSQL ? one.equalsIgnoreCase(other) : one.equals(other);
    }

    private String typed(Span span) {
        return span.textIn(stored.sql());
    }

    private @Nullable String behind(Identifier name) {
        return columns.entrySet().stream()
                .filter(column -> isSame(column.getKey(), name.name()))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
    }

    /** Whether it names a column to be written, which takes no qualifier. */
    private boolean isTarget(Expr.Column column) {
        return (dml instanceof Dml.Insert insert
                        && (insert.columns().contains(column)
                                || (insert.upsert() != null
                                        && insert.upsert().target().contains(column))))
                || ((dml instanceof Dml.Insert || bound.dialect() == Dialect.POSTGRESQL)
                        && bound.all(Dml.Assignment.class).stream()
                                .anyMatch(assignment -> assignment.columns().contains(column)));
    }

    private void rename(Expr.Column column, Identifier known, String qualifier) throws SQLException {
        String actual = behind(column.name());
        Name table = column.table();
        BoundColumn found = bound.column(column).orElse(null);
        boolean target = isTarget(column);
        boolean ours = target
                || (found != null
                        ? found.table() == view
                        : table != null
                                ? isSame(table.last().name(), known.name())
                                : bound.all(From.class).size() == 1);
        if (actual == null
                && (ours
                        || (found == null
                                && table == null
                                && isSame(column.name().name(), known.name())))) {
            throw refused(view, "it has no column " + column.name().name());
        }
        if (actual != null && ours) {
            boolean same = isSame(actual, column.name().name());
            if (!same || table != null || (!target && bound.all(From.class).size() > 1)) {
                splice.replace(
                        column.span(),
                        (target ? "" : qualifier + ".") + bound.dialect().quote(actual));
            }
        } else if (actual != null
                && found == null
                && table == null
                && !isSame(actual, column.name().name())) {
            throw refused(view, "Kerf cannot tell whose column " + column.name().name() + " is. Qualify it");
        }
    }

    private void label(Select.Item item, Identifier known, String qualifier) throws KerfException {
        Dialect dialect = bound.dialect();
        if (item.expr() instanceof Expr.Star star
                && (star.table() == null || isSame(star.table().last().name(), known.name()))) {
            if (star.table() == null
                    && dml.children().stream().filter(From.class::isInstance).count() > 1) {
                throw refused(view, "it has RETURNING * with a join. List the columns");
            }
            splice.replace(
                    star.span(),
                    columns.entrySet().stream()
                            .map(column -> qualifier + "." + dialect.quote(column.getValue()) + " AS "
                                    + dialect.quote(column.getKey()))
                            .collect(Collectors.joining(", ")));
        } else if (item.descendants().stream()
                .anyMatch(node -> node instanceof Expr.Star star
                        && star.table() != null
                        && isSame(star.table().last().name(), known.name()))) {
            throw refused(view, "it returns the view's row as one value");
        } else if (item.alias() == null
                && (item.expr() instanceof Expr.Cast cast ? cast.value() : item.expr()) instanceof Expr.Column column
                && (dialect == Dialect.POSTGRESQL || item.expr() instanceof Expr.Column)) {
            splice.append(item.span(), " AS " + dialect.quote(column.name().name()));
        }
    }

    private void listColumns(Dml.Insert insert) {
        if (insert.columnList() == null && insert.source() != null) {
            // PostgreSQL takes fewer values than columns.
            int width = insert.source() instanceof QueryBody.Values values && bound.dialect() == Dialect.POSTGRESQL
                    ? values.rows().get(0).values().size()
                    : columns.size();
            splice.append(
                    insert.table().span(),
                    columns.values().stream()
                            .limit(width)
                            .map(bound.dialect()::quote)
                            .collect(Collectors.joining(", ", " (", ")")));
        }
    }

    /** Adds the view's condition to the statement's. */
    private void filter(String qualifier) throws SQLException {
        Expr own = select.where();
        if (own == null) {
            return;
        }
        Splice qualified = new Splice(stored.sql());
        for (Node node : own.descendants()) {
            if (node instanceof Expr.Column column) {
                qualified.replace(
                        column.span(), qualifier + "." + typed(column.name().span()));
            }
        }
        String condition = "(" + ViewQueries.escaped(bound, qualified.apply(own.span())) + ")";
        Expr where = dml instanceof Dml.Update update ? update.where() : ((Dml.Delete) dml).where();
        if (where != null) {

            splice.append(Span.at(where.span().start()), condition + " AND (");
            ViewSecurity.guard(where, condition, bound, view, splice);
            splice.append(where.span(), ")");
            return;
        }
        int end = dml.children().stream()
                .filter(node -> node instanceof From || node instanceof Dml.Assignment)
                .mapToInt(node -> node.span().end())
                .max()
                .orElseThrow();
        splice.append(Span.at(end), " WHERE " + condition);
    }
}
