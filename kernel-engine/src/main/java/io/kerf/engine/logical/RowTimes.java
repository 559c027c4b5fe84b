package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Spells out a FOR SYSTEM_TIME that names columns as the condition that MariaDB makes of it, since a table is gathered once. */
final class RowTimes {
    /** The columns of a period of times. An implicit one is not listed. */
    private static final String PERIOD =
            "SELECT COALESCE(MAX(IF(generation_expression = 'ROW START', column_name, NULL)), 'row_start'),"
                    + " COALESCE(MAX(IF(generation_expression = 'ROW END', column_name, NULL)), 'row_end') FROM information_schema.columns"
                    + " WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ?"
                    + " HAVING MAX(generation_expression <=> 'ROW END' AND data_type <> 'timestamp') = 0";

    private RowTimes() {}

    /** Whether it differs from row to row. The server takes no bare column. */
    static boolean namesColumns(Bound.OfQuery bound, From.Table table) {
        List<Node> nodes = table.arguments().stream()
                .flatMap(argument -> argument.descendants().stream())
                .toList();
        return table.arguments().stream().noneMatch(Expr.Column.class::isInstance)
                && nodes.stream()
                        .anyMatch(node -> node instanceof Expr.Column column
                                && bound.reference(column)
                                        .map(found -> !table.span()
                                                .contains(found.item().span()))
                                        .orElse(column.table() != null
                                                || !column.name().name().matches("(?i)row_(start|end)")
                                                || table.subqueries().isEmpty()));
    }

    /** Leaves it alone if the condition has no place. */
    static void rewrite(Bound bound, From.Table table, Scan scan, Span clause, Splice splice) throws SQLException {
        String condition = condition(bound, table, scan, clause);
        Select select = bound.all(Select.class).stream()
                .filter(each -> each.fromItems().contains(table))
                .findFirst()
                .orElse(null);
        if (condition == null || select == null) {
            return;
        }
        From.Join outer = null;
        for (From.Join join : bound.all(From.Join.class)) {
            From optional = join.kind() == From.Join.Kind.LEFT ? join.right() : join.left();
            // The outer ones come first.
            if (join.kind() != From.Join.Kind.INNER
                    && select.span().contains(join.span())
                    && optional.span().contains(table.span())) {
                outer = join;
            }
        }
        if (outer != null && looksPast(table, select, outer.span())) {
            throw KerfException.refused(
                    "a column in FOR SYSTEM_TIME from outside its table's outer join",
                    "compare row_start and row_end under FOR SYSTEM_TIME ALL");
        }
        Expr filter = outer == null ? select.where() : outer.on();
        if (filter != null) {
            splice.enclose(filter.span(), "(", ") AND " + condition);
        } else if (outer == null) {
            int end = select.from().get(select.from().size() - 1).span().end();
            Code rest = Code.within(
                    new Span(end, select.span().end()),
                    bound.lexed().sql(),
                    bound.lexed().syntax());
            for (int at = 0; rest.at(at).is(")"); at++) {
                end = rest.at(at).span().end();
            }
            splice.append(Span.at(end), " WHERE " + condition + " ");
        } else {
            return;
        }
        splice.replace(clause, " FOR SYSTEM_TIME ALL ");
        splice.keepLabels(bound);
    }

    /** Whether it may name an earlier table of its select, which the ON of a join cannot see. Its columns are not bound. */
    private static boolean looksPast(From.Table table, Select select, Span join) {
        List<String> joined = select.fromItems().stream()
                .filter(item -> item instanceof From.Table && join.contains(item.span()))
                .map(item -> ((From.Table) item).knownAs().name())
                .toList();
        return select.fromItems().stream().anyMatch(item -> item.span().end() <= join.start())
                && table.arguments().stream()
                        .flatMap(argument -> argument.descendants().stream())
                        .anyMatch(node -> node instanceof Expr.Column column
                                && (column.table() == null
                                        || !joined.contains(
                                                column.table().last().name())));
    }

    /** Null if the history goes by transactions. */
    private static @Nullable String condition(Bound bound, From.Table table, Scan scan, Span clause)
            throws SQLException {
        DataNode node = scan.placement().nodes().get(0);
        String schema = Objects.requireNonNullElse(scan.schemaName(), "");
        List<List<String>> period = bound.catalog()
                .withAnyCopy(node.source(), connection -> Sql.rows(connection, PERIOD, schema, node.table()));
        Code code = Code.within(clause, bound.lexed().sql(), bound.lexed().syntax());
        if (period.isEmpty() || code.has("TRANSACTION")) {
            return null;
        }
        String name = table.knownAs().name();
        String first = time(bound, table.arguments().get(0));
        String last = time(bound, table.arguments().get(table.arguments().size() - 1));
        String before = code.at(2).is("FROM") ? " < " : " <= ";
        return Dialect.MYSQL.quote(name, period.get(0).get(1)) + " > " + first + " AND "
                + Dialect.MYSQL.quote(name, period.get(0).get(0)) + before + last
                + (table.arguments().size() > 1 ? " AND " + first + before + last : "");
    }

    /** Here NOW() has all its digits. */
    private static String time(Bound bound, Expr argument) {
        String text = MovedParameters.copy(bound, argument.span());
        return text.matches("(?i)(NOW|CURRENT_TIMESTAMP|LOCALTIME(STAMP)?)\\s*(\\([\\s0]*\\))?")
                ? "NOW(6)"
                : "(" + text + ")";
    }
}
