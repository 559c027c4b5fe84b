package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a view of PostgreSQL guards and a subquery does not: its security_barrier, and its owner's row security. */
final class ViewSecurity {
    private static final String HAS_OPTION = " FROM pg_catalog.pg_options_to_table(v.reloptions)"
            + " WHERE CASE WHEN option_name = ? THEN option_value::boolean END)";
    private static final String IS_BARRIER =
            "SELECT 1 FROM pg_catalog.pg_class v WHERE oid = ?::regclass AND EXISTS (SELECT" + HAS_OPTION;
    private static final String OWNER =
            "SELECT pg_catalog.pg_get_userbyid(v.relowner) FROM pg_catalog.pg_class v WHERE v.oid = ?::regclass AND NOT EXISTS (SELECT"
                    + HAS_OPTION;

    /** A row if the table has row security: whether that is the same to the reader as to the view's owner. */
    private static final String SAME_ROWS = """
            SELECT COALESCE(o.rolname = current_user OR NOT pg_catalog.row_security_active(t.oid) AND (o.rolsuper OR o.rolbypassrls
              OR NOT t.relforcerowsecurity AND pg_catalog.pg_has_role(o.oid, t.relowner, 'USAGE')), false)::int
            FROM pg_catalog.pg_class t LEFT JOIN pg_catalog.pg_roles o ON o.rolname = ?
            WHERE t.relrowsecurity AND t.relname = ? AND t.relnamespace::regnamespace::text = pg_catalog.quote_ident(?)""";

    private ViewSecurity() {}

    /** Refuses a role that may get other rows from the tables of a view's query than its owner. False if no role can. */
    static boolean checkRole(Reading reading, Bound query, Scan view) throws SQLException {
        String owner = query.dialect() == Dialect.POSTGRESQL ? ask(query, view, OWNER, "security_invoker") : null;
        boolean guarded = false;
        for (Scan table : query.scans()) {
            Identifier schema = table.name().qualifier();
            if (owner == null || schema == null || table.schema().isEmpty()) {
                continue;
            }
            String actual = table.schema().get().name();
            DataNode node = table.placement().nodes().stream()
                    .filter(each -> each.table().equalsIgnoreCase(actual))
                    .findFirst()
                    .orElse(table.placement().nodes().get(0));
            Catalog.Work<List<List<String>>> same =
                    connection -> Sql.rows(connection, SAME_ROWS, owner, actual, schema.name());
            // Only a table with row security is worth a connection of the client's, which has its role.
            if (query.catalog().withConnection(node.source(), same).isEmpty()) {
                continue;
            }
            if (reading.on(node.source(), same).contains(List.of("0"))) {
                throw KerfException.refused(
                        "the view " + view.table() + " for this role",
                        "over shards, row security would not go by its owner " + owner
                                + ". Give the view security_invoker");
            }
            guarded = true;
        }
        return guarded;
    }

    /** The query to read in the place of a view, whose hidden rows must not reach the statement's functions and casts. */
    static String fenced(String query, Bound bound, Scan view) throws SQLException {
        if (bound.dialect() != Dialect.POSTGRESQL || !mayLeak(bound, view) || !isBarrier(bound, view)) {
            return query;
        }
        // Comparisons still narrow what is gathered for a WITH, but a lock does not reach into one.
        String name = "kerf_view_" + view.name().span().start();
        return bound.all(Query.class).stream().allMatch(each -> each.locks().isEmpty())
                ? "WITH " + name + " AS MATERIALIZED (" + query + ") SELECT * FROM " + name
                : "SELECT * FROM (" + query + ") " + name + " OFFSET 0";
    }

    /** Has a write test the view's condition before each part of its own that may leak. */
    static void guard(Expr where, String condition, Bound bound, Scan view, Splice splice) throws SQLException {
        if (bound.dialect() != Dialect.POSTGRESQL || where.onlyCompares() || !isBarrier(bound, view)) {
            return;
        }
        for (Expr part : where instanceof Expr.And and ? and.operands() : List.of(where)) {
            if (!part.onlyCompares()) {
                splice.enclose(part.span(), " CASE WHEN " + condition + " THEN (", ") END ");
            }
        }
    }

    /** The outermost select list and order see only the rows that have passed. */
    private static boolean mayLeak(Bound bound, Scan view) {
        List<Node> late = new ArrayList<>();
        if (bound.syntax() instanceof Query query && query.body() instanceof Select select) {
            late.addAll(select.items());
            late.addAll(query.orderBy());
            late.removeIf(node -> node.span().contains(view.name().span()));
        }
        return bound.all(Expr.class).stream()
                .anyMatch(expr -> !(expr instanceof Expr.Star)
                        && late.stream().noneMatch(node -> node.span().contains(expr.span()))
                        && !expr.onlyCompares());
    }

    private static boolean isBarrier(Bound bound, Scan view) throws SQLException {
        return ask(bound, view, IS_BARRIER, "security_barrier") != null;
    }

    private static @Nullable String ask(Bound bound, Scan view, String sql, String option) throws SQLException {
        String name = bound.dialect()
                .quote(view.schemaName(), view.schema().orElseThrow().name());
        return bound.catalog()
                .withConnection(
                        source(view), connection -> Optional.ofNullable(Sql.textOrNull(connection, sql, name, option)))
                .orElse(null);
    }

    private static String source(Scan view) {
        return view.placement().nodes().get(0).source();
    }
}
