package io.kerf.engine.bind;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** MySQL's MATCH … AGAINST. Whether a row matches need not depend on the table's other rows, as its relevance does. */
public final class Searches {
    private static final Pattern BOOLEAN = Pattern.compile("(?i)[\\s)]*IN\\s+BOOLEAN\\s+MODE\\s*\\)");
    private static final Pattern NATURAL = Pattern.compile("(?i)[\\s)]*(IN\\s+NATURAL\\s+LANGUAGE\\s+MODE\\s*)?\\)");

    private Searches() {}

    static boolean isPerRow(Expr.Call call, Bound bound) throws SQLException {
        if (!isSearch(call, bound)) {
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
        String mode = mode(call, bound);
        return (filtered != null || tested)
                && (BOOLEAN.matcher(mode).matches()
                        || (NATURAL.matcher(mode).matches()
                                && (filtered == null || ignoresRank(filtered, bound))
                                && isInnoDb(call, bound)));
    }

    /** Whether a shard that runs the whole statement would give other values or rows than the whole table. */
    public static boolean showsShardRelevance(Expr.Call call, Bound bound) throws SQLException {
        if (!isSearch(call, bound)) {
            return false;
        }
        boolean sharded = bound.column(call.arguments().get(0))
                .map(column -> bound.scans().stream()
                        .filter(scan -> scan.name().equals(column.table().name())))
                .orElseGet(() -> bound.scans().stream())
                .anyMatch(
                        scan -> scan.keyed() != null && scan.placement().nodes().size() > 1);
        if (!sharded) {
            return false;
        }
        String mode = mode(call, bound);
        return !isTested(call, bound)
                || !(BOOLEAN.matcher(mode).matches()
                        || (NATURAL.matcher(mode).matches() && !picksByRank(call, bound) && isInnoDb(call, bound)));
    }

    /** Whether a copy of the table's rows would give the same relevance, as under MyISAM and Aria. */
    public static boolean ranksByRows(Expr.Call call, Bound bound) throws SQLException {
        BoundColumn column =
                isSearch(call, bound) ? bound.column(call.arguments().get(0)).orElse(null) : null;
        if (column == null) {
            return false;
        }
        String table = definition(
                bound,
                column.table().schemaName(),
                column.table().placement().nodes().get(0));
        return table.matches("(?s).*\n\\) ENGINE=(MyISAM|Aria)\\b.*") && !table.contains("WITH PARSER");
    }

    /** What SHOW CREATE TABLE says of an actual table. */
    public static String definition(Bound bound, @Nullable String schema, DataNode node) throws SQLException {
        String sql = "SHOW CREATE TABLE " + Dialect.MYSQL.quote(schema, node.table());
        return bound.catalog().withAnyCopy(node.source(), connection -> {
            try (Statement statement = connection.createStatement();
                    ResultSet found = statement.executeQuery(sql)) {
                return found.next() ? found.getString(2) : "";
            }
        });
    }

    private static boolean isSearch(Expr.Call call, Bound bound) {
        return bound.dialect() == Dialect.MYSQL
                && call.function().equals("MATCH")
                && !call.arguments().isEmpty();
    }

    private static String mode(Expr.Call call, Bound bound) {
        int end = call.arguments().get(call.arguments().size() - 1).span().end();
        return bound.text(new Span(end, call.span().end()));
    }

    /** Whether what holds it, in any clause, asks only if it is zero. */
    private static boolean isTested(Expr.Call call, Bound bound) {
        for (Node node : bound.all(Node.class)) {
            if (node.children().contains(call)) {
                return conditions(node).anyMatch(call::equals)
                        || (node instanceof Expr.Compare compare && comparesWithZero(compare, call, bound));
            }
        }
        return false;
    }

    private static Stream<? extends Node> conditions(Node node) {
        if (node instanceof Select select) {
            return Stream.concat(Stream.ofNullable(select.where()), Stream.ofNullable(select.having()));
        } else if (node instanceof From.Join join) {
            return Stream.ofNullable(join.on());
        } else if (node instanceof Dml.Update update) {
            return Stream.ofNullable(update.where());
        } else if (node instanceof Dml.Delete delete) {
            return Stream.ofNullable(delete.where());
        } else if (node instanceof Expr.And
                || node instanceof Expr.Or
                || (node instanceof Expr.Operation operation
                        && operation.operator().matches("NOT|!|XOR|IS (NOT )?(TRUE|FALSE)"))) {
            return node.children().stream();
        }
        return node instanceof Expr expr ? tests(expr) : Stream.empty();
    }

    private static boolean comparesWithZero(Expr.Compare compare, Expr.Call call, Bound bound) {
        Expr other = compare.left().equals(call) ? compare.right() : compare.left();
        Expr words = call.arguments().get(call.arguments().size() - 1);
        // Only these operators of boolean mode take a relevance below zero, by an amount that the other rows decide.
        return other instanceof Expr.Literal
                && bound.text(other.span()).matches("0+(\\.0*)?")
                && (!BOOLEAN.matcher(mode(call, bound)).matches()
                        || (words instanceof Expr.Literal
                                && bound.text(words.span()).matches("[^~<]*")));
    }

    /** Whether a LIMIT takes the first rows of a search that has no order but its relevance. */
    private static boolean picksByRank(Expr.Call call, Bound bound) {
        for (Node node : bound.all(Node.class)) {
            boolean picks = node instanceof Query query
                    ? isUnordered(query.limit(), query.orderBy())
                            && !(query.body() instanceof Select select
                                    && (select.groupBy() != null
                                            || counts(select)
                                            || select.items().stream().anyMatch(item -> item.span()
                                                    .contains(call.span()))))
                    : node instanceof Dml.Update update
                            ? isUnordered(update.limit(), update.orderBy())
                            : node instanceof Dml.Delete delete && isUnordered(delete.limit(), delete.orderBy());
            if (picks && node.span().contains(call.span())) {
                return true;
            }
        }
        return false;
    }

    private static boolean isUnordered(@Nullable Limit limit, List<SortKey> order) {
        return limit != null && !sorts(order);
    }

    /** ORDER BY NULL leaves the rows as they come. */
    private static boolean sorts(List<SortKey> order) {
        return order.stream()
                .anyMatch(key -> !(key.expr() instanceof Expr.Keyword)
                        && !(key.expr() instanceof Expr.Literal constant
                                && constant.kind() != Expr.Literal.Kind.INTEGER));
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
                return listed || sorts(query.orderBy()) || select.groupBy() != null || counts(select);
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
