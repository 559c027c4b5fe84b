package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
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
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Parser;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts the query of each stored view in its place. */
public final class ViewQueries {
    private ViewQueries() {}

    /** The query, if the table is a stored view. */
    public static Optional<String> of(Scan scan, Catalog catalog) throws SQLException {
        return scan.mayBeView()
                ? catalog.storedQuery(
                        scan.schemaName(), scan.placement().nodes().get(0))
                : Optional.empty();
    }

    /** Returns whether the new text holds for every role and collation. */
    static boolean rewrite(Reading reading, Bound bound, Splice splice) throws SQLException {
        boolean lasting = true;
        ViewOrder order = null;
        for (Scan scan : bound.scans()) {
            Optional<String> stored = of(scan, bound.catalog());
            if (stored.isEmpty()) {
                continue;
            }
            String sql = ViewText.forReader(stored.get(), bound.lexed().syntax());
            Bound own = bind(sql, scan, bound);
            if (bound.dialect() == Dialect.MYSQL) {
                own = withHistory(own, scan, bound, splice);
                ViewText.refuseOracleMode(own);
                ViewCollation collation = new ViewCollation(own, scan);
                sql = collation.spelled(reading, bound);
                lasting &= collation.lasting();
            } else if (bound.dialect() == Dialect.POSTGRESQL) {
                sql = ViewPath.spelled(reading, own, scan);
            }
            own = sql.equals(own.lexed().sql()) ? own : bind(sql, scan, bound);
            Lexed text = own.lexed();
            Query query = (Query) own.syntax();
            lasting &= !ViewSecurity.checkRole(reading, own, scan);
            if (scan.written()) {
                ViewWrite.rewrite(bound, scan, text, query, splice);
            } else {
                order = order == null ? new ViewOrder(bound, splice) : order;
                String ordered = order.keep(scan, sql, query);
                splice.derive(bound, scan, ViewSecurity.fenced(query(bound, scan, ordered, query), bound, scan));
            }
        }
        if (bound.dialect() == Dialect.MYSQL) {
            splice.keepLabels(bound);
        }
        return lasting;
    }

    static Bound bind(String sql, Scan view, Bound reader) throws SQLException {
        Lexed text = Lexed.of(
                sql,
                reader.lexed().syntax(),
                reader.dialect() == Dialect.MYSQL && reader.lexed().prepared());
        if (!(Parser.parse(text) instanceof Query query)) {
            throw KerfException.refused("the view " + view.table(), "its query cannot be read under this sql_mode");
        }
        return new Binder(text, query, reader.placer(), reader.catalog()).bind();
    }

    /** Moves the reader's FOR SYSTEM_TIME into the view's query, unless it names columns. */
    private static Bound withHistory(Bound own, Scan view, Bound reader, Splice splice) throws SQLException {
        for (From.Table table : reader.all(From.Table.class)) {
            Span clause = table.name().equals(view.name()) ? History.clause(reader, table) : null;
            if (clause != null && RowTimes.of(reader, table, clause) == null) {
                String sql = own.lexed().sql();
                Splice inner = new Splice(sql);
                History.push(reader, clause, own, (Query) own.syntax(), inner);
                splice.replace(clause, " ");
                return bind(inner.apply(new Span(0, sql.length())), view, reader);
            }
        }
        return own;
    }

    /** Whether a stored query's columns keep their positions, whatever its tables gain. */
    public static boolean canRelabel(String stored, Syntax syntax) throws KerfException {
        return Parser.parse(Lexed.of(stored, syntax, false)) instanceof Query query && labels(query) != null;
    }

    /** PostgreSQL's names for its columns, as far as they are plain. Null if it has a star, but for that of a column list. */
    private static @Nullable List<String> labels(Query query) {
        Select select = firstSelect(query).orElse(null);
        if (select == null) {
            return List.of();
        }
        if (select.items().stream().noneMatch(ViewQueries::isStar)) {
            return select.items().stream().map(ViewQueries::label).toList();
        }
        return select.items().size() == 1
                        && select.from().size() == 1
                        && select.from().get(0) instanceof From.Derived listed
                        && listed.alias() != null
                        && listed.alias().name().name().equals("kerf_view")
                ? listed.alias().columns().stream().map(Identifier::name).toList()
                : null;
    }

    private static String label(Select.Item item) {
        Expr expr = item.expr() instanceof Expr.Cast cast ? cast.value() : item.expr();
        if (item.alias() != null) {
            return item.alias().name();
        }
        if (expr instanceof Expr.Call call) {
            return call.name().last().name();
        }
        return expr instanceof Expr.Column column ? column.name().name() : "";
    }

    private static String query(Bound bound, Scan view, String stored, Query query) throws SQLException {
        Set<String> own = query.descendants().stream()
                .flatMap(node ->
                        node instanceof With.Cte cte ? Stream.of(cte.name().name()) : Stream.empty())
                .collect(Collectors.toSet());
        for (Node node : query.descendants()) {
            for (With.Cte cte : node instanceof From.Table ? bound.all(With.Cte.class) : List.<With.Cte>of()) {
                Name name = ((From.Table) node).name();
                if (name.parts().size() == 1
                        && !own.contains(name.last().name())
                        && name.last().name().equalsIgnoreCase(cte.name().name())) {
                    throw KerfException.refused(
                            "the view " + view.table() + " here",
                            "WITH hides its table " + cte.name().name() + ". Choose another name in WITH");
                }
            }
        }
        String sql = escaped(bound, stored);
        List<String> names = view.schema().orElseThrow().columns().stream()
                .map(ColumnSchema::name)
                .toList();
        String list = names.stream().map(bound.dialect()::quote).collect(Collectors.joining(", "));
        List<String> labels = bound.dialect() == Dialect.POSTGRESQL ? labels(query) : null;
        if (labels != null && !labels.equals(names)) {
            // A column may have been renamed.
            return "SELECT " + list + " FROM (" + sql + ") kerf_view (" + list + ")";
        }
        if (firstSelect(query).stream()
                .flatMap(select -> select.items().stream())
                .noneMatch(ViewQueries::isStar)) {
            return sql;
        }
        // A star stands for the columns that there were when the view was made.
        return "SELECT " + list + " FROM (" + sql + ") kerf_view";
    }

    /** A prepared statement's parameters are counted from its text, where PostgreSQL's operator ? must be doubled. */
    static String escaped(Bound bound, String sql) throws KerfException {
        if (bound.dialect() == Dialect.MYSQL) {
            return sql;
        }
        Lexed text = Lexed.of(sql, bound.lexed().syntax(), bound.lexed().prepared());
        StringBuilder doubled = new StringBuilder(sql);
        for (int i = text.parameterCount() - 1; i >= 0; i--) {
            doubled.insert(text.parameterOffset(i), '?');
        }
        return doubled.toString();
    }

    private static boolean isStar(Select.Item item) {
        return item.expr().expands();
    }

    private static Optional<Select> firstSelect(QueryBody body) {
        if (body instanceof Query query) {
            return firstSelect(query.body());
        }
        if (body instanceof QueryBody.SetOperation operation) {
            return firstSelect(operation.operands().get(0));
        }
        return body instanceof Select select ? Optional.of(select) : Optional.empty();
    }
}
