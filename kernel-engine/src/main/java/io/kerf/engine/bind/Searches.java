package io.kerf.engine.bind;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** MySQL's MATCH … AGAINST. Whether a row matches need not depend on the table's other rows, as its relevance does. */
final class Searches {
    private static final Pattern BOOLEAN = Pattern.compile("(?i)[\\s)]*IN\\s+BOOLEAN\\s+MODE\\s*\\)");
    private static final Pattern NATURAL = Pattern.compile("(?i)[\\s)]*(IN\\s+NATURAL\\s+LANGUAGE\\s+MODE\\s*)?\\)");

    private Searches() {}

    static boolean isPerRow(Expr.Call call, Bound bound) throws SQLException {
        if (bound.dialect() != Dialect.MYSQL
                || !call.function().equals("MATCH")
                || call.arguments().isEmpty()) {
            return false;
        }
        Select select = bound.all(Select.class).stream()
                .filter(each -> isCondition(each.where(), call, bound))
                .findFirst()
                .orElse(null);
        int end = call.arguments().get(call.arguments().size() - 1).span().end();
        String mode = bound.text(new Span(end, call.span().end()));
        return select != null
                && (BOOLEAN.matcher(mode).matches()
                        || (NATURAL.matcher(mode).matches() && ignoresRank(select, bound) && isInnoDb(call, bound)));
    }

    private static boolean isCondition(@Nullable Node where, Expr.Call call, Bound bound) {
        if (where instanceof Expr.Compare compare) {
            // In boolean mode a row can match with a relevance below zero.
            return compare.left().equals(call)
                    && compare.operator() == Comparison.GREATER
                    && compare.right() instanceof Expr.Literal zero
                    && bound.text(zero.span()).equals("0")
                    && !bound.text(call.span()).toUpperCase(Locale.ROOT).contains("BOOLEAN");
        }
        boolean logical = where instanceof Expr.And
                || where instanceof Expr.Or
                || (where instanceof Expr.Operation operation
                        && operation.operator().equals("NOT"));
        return call.equals(where)
                || (logical
                        && where != null
                        && where.children().stream().anyMatch(operand -> isCondition(operand, call, bound)));
    }

    /** Unless a query says otherwise, its rows come by relevance. */
    private static boolean ignoresRank(Select select, Bound bound) throws SQLException {
        for (Query query : bound.all(Query.class)) {
            if (query.body().equals(select)) {
                boolean listed = query.limit() == null
                        && bound.all(Expr.class).stream()
                                .anyMatch(expr -> (expr instanceof Expr.InQuery in
                                                && in.query().equals(query))
                                        || (expr instanceof Expr.Operation operation
                                                && operation.operator().equals("EXISTS")
                                                && operation.span().contains(query.span())));
                return listed || !query.orderBy().isEmpty() || select.groupBy() != null || counts(select);
            }
        }
        return false;
    }

    private static boolean counts(Select select) {
        return select.items().stream()
                .allMatch(item -> item.expr() instanceof Expr.Call call
                        && call.over() == null
                        && Set.of("COUNT", "SUM", "AVG", "MIN", "MAX").contains(call.function()));
    }

    /** Other engines ignore a word that half of the rows have. */
    private static boolean isInnoDb(Expr.Call call, Bound bound) throws SQLException {
        BoundColumn column = bound.column(call.arguments().get(0)).orElse(null);
        if (column == null || column.table().placement().nodes().size() == 1) {
            return false;
        }
        DataNode node = column.table().placement().nodes().get(0);
        String sql =
                "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ? AND engine = 'InnoDB'";
        return bound.catalog().withAnyCopy(node.source(), connection -> {
            try (PreparedStatement statement = connection.prepareStatement(sql)) {
                statement.setString(1, node.table());
                try (ResultSet found = statement.executeQuery()) {
                    return found.next();
                }
            }
        });
    }
}
