package io.kerf.engine.logical;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.error.KerfException;
import io.kerf.api.place.Condition;
import io.kerf.api.schema.DataNode;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Respells those uses of FOR SYSTEM_TIME and TABLESAMPLE that a shard could not follow by itself. */
final class Samples {
    private static final int NOT_VERSIONED = 4124;
    private static final String UNSEEN = "its tables could not see the column that it names";
    private static final int DEEPEST = 32;

    private Samples() {}

    static void rewrite(Bound bound, Splice splice) throws SQLException {
        for (From item : bound.all(From.class)) {
            Span clause = bound.dialect() == Dialect.MYSQL ? history(bound, item) : null;
            if (clause != null
                    && splice.isEmpty()
                    && item instanceof From.Table table
                    && bound instanceof Bound.OfQuery reader
                    && RowTimes.namesColumns(reader, table)) {
                Scan scan = scan(bound, table);
                if (scan == null || ViewQueries.of(scan, bound.catalog()).isPresent()) {
                    throw refusal(UNSEEN);
                }
                if (!scan.mayBeView()) {
                    RowTimes.rewrite(bound, table, scan, clause, splice);
                }
                if (!splice.isEmpty()) {
                    return;
                }
            }
            if (clause != null && separate(bound, item, splice)) {
                return;
            }
            Query query = clause == null ? null : queryOf(bound, item);
            if (clause != null && query != null) {
                push(bound, clause, bound, query, splice);
                splice.replace(clause, " ");
                // An outer clause then sees which tables are left to it.
                return;
            }
            if (item instanceof From.Table table && table.sampled() && bound.syntax() instanceof Query) {
                countRows(bound, table, splice);
            }
        }
    }

    /** Each shard would give that many rows. */
    private static void countRows(Bound bound, From.Table table, Splice splice) throws KerfException {
        Code code = Code.within(table.span(), bound.lexed().sql(), bound.lexed().syntax());
        int at = code.find(0, "TABLESAMPLE", "SYSTEM_ROWS");
        Scan scan = scan(bound, table);
        if (at > 0 && scan != null && scan.keyed() != null && table.arguments().size() == 1) {
            int start = code.at(at).span().start();
            int name = table.name().span().end();
            Span clause = new Span(name, table.span().end());
            Span size = table.arguments().get(0).span();
            // A size of NULL is an error, as is a negative limit.
            String limit = " ORDER BY pg_catalog.random() LIMIT COALESCE((";
            String alias = bound.text(new Span(name, start));
            if (bound.all(Expr.Column.class).stream().noneMatch(column -> isSystemColumn(bound, column, table))
                    && bound.all(Select.class).stream().noneMatch(select -> groupsByKey(bound, select, scan))) {
                splice.replace(Span.at(table.span().start()), "(SELECT * FROM ");
                splice.around(
                        clause,
                        size,
                        limit,
                        "), -1)) "
                                + (table.alias() == null
                                        ? bound.text(table.name().last().span())
                                        : alias));
                splice.unqualify(scan);
                return;
            }
            // A subquery has neither system columns nor a key, so it only chooses the table's rows. Else it takes a
            // copy.
            List<String> key =
                    primaryKey(scan).stream().map(Dialect.POSTGRESQL::quote).toList();
            if (key.isEmpty()
                    || (table.alias() != null && !table.alias().columns().isEmpty())) {
                // A condition could lead to one shard, which would give the whole sample.
                if (scan.condition().equals(Condition.ALWAYS)) {
                    return;
                }
                throw KerfException.refused(
                        "this SYSTEM_ROWS under a condition", "its table lacks or renames a primary key");
            }
            String own = bound.text(table.knownAs().span()) + ".";
            splice.replace(Span.at(table.span().start()), "(");
            splice.around(
                    clause,
                    size,
                    alias + " JOIN (SELECT) kerf_sample_" + start + " ON (" + own + String.join(", " + own, key)
                            + ") IN (SELECT " + String.join(", ", key) + " FROM "
                            + bound.text(new Span(table.span().start(), name)) + limit,
                    "), -1)))");
        }
    }

    private static boolean isSystemColumn(Bound bound, Expr.Column column, From.Table table) {
        String name =
                (table.alias() == null ? table.name().last() : table.alias().name()).name();
        return column.name().name().matches("[xc]m(in|ax)")
                && bound.column(column).isEmpty()
                && (column.table() == null || column.table().last().name().equals(name));
    }

    private static boolean groupsByKey(Bound bound, Select select, Scan scan) {
        List<Expr> keys =
                select.groupBy() == null ? List.of() : select.groupBy().keys();
        List<BoundColumn> grouped = new ArrayList<>();
        keys.forEach(key -> bound.column(key).ifPresent(grouped::add));
        // A position or an alias may mean any of the outputs.
        if (keys.stream()
                .anyMatch(key -> key.mayBePosition()
                        || (key instanceof Expr.Column && bound.column(key).isEmpty()))) {
            bound.outputsOf(select).orElse(List.of()).forEach(output -> grouped.add(output.column()));
        }
        List<String> names = grouped.stream()
                .filter(own -> own != null && own.table() == scan)
                .map(own -> own.column().name())
                .toList();
        return !primaryKey(scan).isEmpty() && names.containsAll(primaryKey(scan));
    }

    private static List<String> primaryKey(Scan scan) {
        return scan.schema().stream()
                .flatMap(schema -> schema.indexes().stream())
                .filter(IndexSchema::primary)
                .flatMap(index -> index.columns().stream())
                .toList();
    }

    /** The item's own FOR SYSTEM_TIME, if it has one. */
    static @Nullable Span history(Bound bound, From item) {
        int start = item instanceof From.Derived derived
                ? derived.query().span().end()
                : item instanceof From.Table table && table.sampled()
                        ? table.name().span().end()
                        : -1;
        From.Alias alias = item.alias();
        int end = alias == null ? item.span().end() : alias.name().span().start();
        if (start < 0 || !bound.text(new Span(start, end)).matches("(?is).*SYSTEM_TIME.*")) {
            return null;
        }
        Code code = Code.within(
                new Span(start, end), bound.lexed().sql(), bound.lexed().syntax());
        int at = code.find(0, "FOR", "SYSTEM_TIME");
        int last = code.size() - (code.at(code.size() - 1).is("AS") ? 2 : 1);
        return at < 0
                ? null
                : new Span(code.at(at).span().start(), code.at(last).span().end());
    }

    /** Gives the clause to those tables in the query's FROM that have a history, and no clause of their own, as MariaDB does. */
    static void push(Bound reader, Span clause, Bound own, Query query, Splice splice) throws SQLException {
        Code code = Code.within(clause, reader.lexed().sql(), reader.lexed().syntax());
        if (code.has(".")
                && !code.has("SELECT")
                && !code.at(code.find(0, ".") + 2).is("(")) {
            throw refusal(UNSEEN);
        }
        List<From.Table> tables = versioned(own, query, 0);
        if (tables.isEmpty()) {
            throw refusal("it reaches no system-versioned table");
        }
        tables.forEach(
                table -> splice.append(Span.at(table.aliasOffset()), " " + MovedParameters.copy(reader, clause) + " "));
    }

    private static List<From.Table> versioned(Bound bound, Query query, int depth) throws SQLException {
        List<From.Table> tables = new ArrayList<>();
        for (Select select : depth > DEEPEST ? List.<Select>of() : Meetings.selects(query)) {
            for (From item : select.fromItems()) {
                if (history(bound, item) != null) {
                    continue;
                }
                if (item instanceof From.Derived derived) {
                    tables.addAll(versioned(bound, derived.query(), depth + 1));
                } else if (item instanceof From.Table table && isVersioned(bound, table, depth)) {
                    tables.add(table);
                }
            }
        }
        return tables;
    }

    private static boolean isVersioned(Bound bound, From.Table table, int depth) throws SQLException {
        Scan scan = scan(bound, table);
        if (scan == null) {
            With.Cte cte = cteOf(bound, table);
            return cte != null
                    && !cte.span().contains(table.span())
                    && cte.body() instanceof Query query
                    && !versioned(bound, query, depth + 1).isEmpty();
        }
        DataNode node = scan.placement().nodes().get(0);
        String stored = ViewQueries.of(scan, bound.catalog()).orElse(null);
        if (stored != null) {
            Bound view =
                    ViewQueries.bind(ViewText.forReader(stored, bound.lexed().syntax()), scan, bound);
            return !versioned(view, (Query) view.syntax(), depth + 1).isEmpty();
        }
        String probe = "SELECT 1 FROM " + Dialect.MYSQL.quote(scan.schemaName(), node.table())
                + " FOR SYSTEM_TIME ALL LIMIT 0";
        return bound.catalog().withAnyCopy(node.source(), connection -> {
            try {
                Sql.run(connection, probe);
                return true;
            } catch (SQLException e) {
                if (e.getErrorCode() != NOT_VERSIONED) {
                    throw e;
                }
                return false;
            }
        });
    }

    /** That of a derived table or a CTE, which then has no other reader unless it is recursive. */
    private static @Nullable Query queryOf(Bound bound, From item) throws KerfException {
        With.Cte cte = cteOf(bound, item);
        if (cte == null) {
            return item instanceof From.Derived derived ? derived.query() : null;
        }
        if (readers(bound, cte).size() > 1) {
            throw refusal("the CTE " + cte.name().name() + " is recursive");
        }
        return cte.body() instanceof Query query ? query : null;
    }

    /** Gives one of a CTE's several readers a twin of it, unless it is recursive. */
    private static boolean separate(Bound bound, From item, Splice splice) throws KerfException {
        With.Cte cte = cteOf(bound, item);
        if (cte == null
                || readers(bound, cte).size() == 1
                || readers(bound, cte).stream().anyMatch(reader -> cte.span().contains(reader.span()))) {
            return false;
        }
        From.Table table = (From.Table) item;
        String twin = "kerf_cte_" + table.span().start();
        Span rest = new Span(cte.name().span().end(), cte.span().end());
        String definition = MovedParameters.copy(bound, rest);
        splice.replace(rest, definition + ", " + twin + " " + definition);
        splice.replace(table.name().span(), twin);
        if (table.alias() == null) {
            splice.append(
                    Span.at(table.aliasOffset()), " " + bound.text(table.name().span()));
        }
        splice.keepLabels(bound);
        return true;
    }

    private static With.@Nullable Cte cteOf(Bound bound, From item) throws KerfException {
        if (!(item instanceof From.Table table) || scan(bound, table) != null) {
            return null;
        }
        String name = table.name().last().name();
        List<With.Cte> named = bound.all(With.Cte.class).stream()
                .filter(cte -> cte.name().name().equalsIgnoreCase(name))
                .toList();
        if (named.size() > 1) {
            throw refusal("several CTEs are called " + name);
        }
        return named.isEmpty() ? null : named.get(0);
    }

    private static List<From.Table> readers(Bound bound, With.Cte cte) {
        return bound.all(From.Table.class).stream()
                .filter(table ->
                        table.name().last().name().equalsIgnoreCase(cte.name().name()))
                .toList();
    }

    private static @Nullable Scan scan(Bound bound, From.Table table) {
        return bound.scans().stream()
                .filter(scan -> scan.name().equals(table.name()))
                .findFirst()
                .orElse(null);
    }

    private static KerfException refusal(String reason) {
        return KerfException.refused(
                "this FOR SYSTEM_TIME on a view, a derived table or a CTE", reason + ". Put it after each table");
    }
}
