package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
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

/** Moves FOR SYSTEM_TIME from a view, a derived table or a CTE to its tables, where a shard can follow it. */
public final class History {
    private static final int NOT_VERSIONED = 4124;
    private static final int DEEPEST = 32;

    private History() {}

    /** One clause at a time: an outer one then sees which tables are left to it. */
    static void rewrite(Bound bound, Splice splice) throws SQLException {
        for (From item : bound.all(From.class)) {
            Span clause = splice.isEmpty() ? clause(bound, item) : null;
            if (clause == null || separate(bound, item, splice)) {
                continue;
            }
            Scan scan = item instanceof From.Table table ? scan(bound, table) : null;
            With.Cte cte = cteOf(bound, item);
            Query query = queryOf(bound, item, cte);
            RowTimes times = RowTimes.of(bound, item, clause);
            if (query != null && times == null) {
                push(bound, clause, bound, query, splice);
                splice.replace(clause, " ");
            } else if (query != null && times != null) {
                times.ofQuery(query, cte, versioned(bound, query, 0), splice);
            } else if (times != null && scan != null && item instanceof From.Table table) {
                if (!scan.mayBeView()) {
                    times.ofTable(table, splice);
                } else if (table.alias() == null
                        && ViewQueries.of(scan, bound.catalog()).isPresent()) {
                    // Its query will take the place of its name, which must then follow the clause.
                    splice.append(
                            Span.at(table.aliasOffset()),
                            " " + bound.text(table.name().last().span()));
                    splice.unqualify(scan);
                    splice.keepLabels(bound);
                }
            }
        }
    }

    /** Whether a clause that names a column follows more than a table. MariaDB 10.11 can crash while it prepares that. */
    public static boolean endangersServer(Bound bound) throws SQLException {
        for (From item : bound.dialect() == Dialect.MYSQL ? bound.all(From.class) : List.<From>of()) {
            Span clause = clause(bound, item);
            Scan scan = clause != null && item instanceof From.Table table ? scan(bound, table) : null;
            if (clause != null
                    && (scan == null || scan.mayBeView())
                    && (RowTimes.of(bound, item, clause) != null || (scan != null && namesColumn(bound, scan)))) {
                return true;
            }
        }
        return false;
    }

    /** Whether a query in the table's place would {@linkplain #endangersServer endanger the server}. */
    public static boolean namesColumn(Bound bound, Scan scan) {
        return bound.dialect() == Dialect.MYSQL
                && bound.all(From.Table.class).stream()
                        .filter(table -> table.name().equals(scan.name()))
                        .flatMap(table -> table.arguments().stream())
                        .flatMap(argument -> argument.descendants().stream())
                        .anyMatch(Expr.Column.class::isInstance);
    }

    public static KerfException danger() {
        return KerfException.refused(
                "a column in this FOR SYSTEM_TIME",
                "it would follow a view or a derived table, which can crash MariaDB. Compare row_start and row_end"
                        + " under FOR SYSTEM_TIME ALL");
    }

    /** The item's own FOR SYSTEM_TIME, if it has one. */
    static @Nullable Span clause(Bound bound, From item) {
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
                if (clause(bound, item) != null) {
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

    /** That of a derived table or a CTE, which has no other reader but itself. */
    private static @Nullable Query queryOf(Bound bound, From item, With.@Nullable Cte cte) throws KerfException {
        if (cte == null) {
            return item instanceof From.Derived derived ? derived.query() : null;
        }
        if (cte.span().contains(item.span())
                || readers(bound, cte).stream()
                                .filter(reader -> !cte.span().contains(reader.span()))
                                .count()
                        > 1) {
            throw refusal("the recursive CTE " + cte.name().name() + " has another reader");
        }
        return cte.body() instanceof Query query ? query : null;
    }

    /** Gives one of a CTE's several readers a twin of it, unless it is recursive. */
    private static boolean separate(Bound bound, From item, Splice splice) {
        With.Cte cte = cteOf(bound, item);
        if (cte == null
                || readers(bound, cte).size() == 1
                || readers(bound, cte).stream()
                        .anyMatch(reader -> reader.span().start() < cte.span().end())) {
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

    /** The innermost that the item can see. */
    static With.@Nullable Cte cteOf(Bound bound, From item) {
        if (!(item instanceof From.Table table) || scan(bound, table) != null) {
            return null;
        }
        With.Cte found = null;
        for (Node holder : bound.all(Node.class)) {
            for (Node part : holder.span().contains(table.span()) ? holder.children() : List.<Node>of()) {
                for (With.Cte cte : part instanceof With with ? with.tables() : List.<With.Cte>of()) {
                    if (cte.name().name().equalsIgnoreCase(table.name().last().name())
                            && (((With) part).recursive()
                                    || cte.span().end() <= table.span().start())) {
                        found = cte;
                    }
                }
            }
        }
        return found;
    }

    private static List<From.Table> readers(Bound bound, With.Cte cte) {
        return bound.all(From.Table.class).stream()
                .filter(table -> cte.equals(cteOf(bound, table)))
                .toList();
    }

    static @Nullable Scan scan(Bound bound, From.Table table) {
        return bound.scans().stream()
                .filter(scan -> scan.name().equals(table.name()))
                .findFirst()
                .orElse(null);
    }

    static KerfException refusal(String reason) {
        return KerfException.refused(
                "this FOR SYSTEM_TIME on a view, a derived table or a CTE", reason + ". Put it after each table");
    }
}
