package io.kerf.engine.bind;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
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
import java.util.stream.IntStream;
import java.util.stream.Stream;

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
        Select filtered = bound.all(Select.class).stream()
                .filter(each -> Stream.concat(
                                Stream.ofNullable(each.where()),
                                each.from().stream().flatMap(Searches::joinConditions))
                        .anyMatch(condition -> isCondition(condition, call, bound)))
                .findFirst()
                .orElse(null);
        boolean tested = bound.all(Expr.class).stream()
                .flatMap(Searches::tests)
                .anyMatch(condition -> isCondition(condition, call, bound));
        int end = call.arguments().get(call.arguments().size() - 1).span().end();
        String mode = bound.text(new Span(end, call.span().end()));
        return (filtered != null || tested)
                && (BOOLEAN.matcher(mode).matches()
                        || (NATURAL.matcher(mode).matches()
                                && (filtered == null || ignoresRank(filtered, bound))
                                && isInnoDb(call, bound)));
    }

    private static Stream<Expr> joinConditions(From item) {
        return item instanceof From.Join join
                ? Stream.concat(
                        Stream.ofNullable(join.on()),
                        Stream.of(join.left(), join.right()).flatMap(Searches::joinConditions))
                : Stream.empty();
    }

    /** The operands of which an expression asks only whether they are true. */
    private static Stream<Expr> tests(Expr expr) {
        if (expr instanceof Expr.Operation choice && choice.operator().equals("CASE")) {
            return IntStream.range(0, choice.operands().size() / 2)
                    .mapToObj(branch -> choice.operands().get(2 * branch));
        }
        return expr instanceof Expr.Call call && call.function().equals("IF")
                ? call.arguments().stream().limit(1)
                : Stream.empty();
    }

    private static boolean isCondition(Node where, Expr.Call call, Bound bound) {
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
                || (logical && where.children().stream().anyMatch(operand -> isCondition(operand, call, bound)));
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
