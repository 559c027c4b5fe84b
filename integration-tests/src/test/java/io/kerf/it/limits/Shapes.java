package io.kerf.it.limits;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Statements over the shop that grow with a number: in depth, or in length. */
final class Shapes {
    /** {@code sql} gives the statement of a size. */
    record Shape(String name, IntFunction<String> sql) {
        String of(int size) {
            return sql.apply(size);
        }
    }

    /** The statement around a nest adds a level or two. */
    static final int BELOW_NESTING = 198;

    private static final String WHERE = "SELECT order_id FROM t_order WHERE ";
    private static final String CROSS = "SELECT COUNT(*) FROM t_order o JOIN t_review r ON r.review_id = o.qty WHERE ";

    /** Each of these must reach the limit on nesting. */
    static final List<Shape> NESTS = List.of(
            nest("parentheses", WHERE + "%s", "(", "user_id = 1", ")"),
            nest("key in parentheses", WHERE + "user_id = %s", "(", "1", ")"),
            nest("AND in OR", WHERE + "%s", "user_id = 1 OR order_id = 2 AND (", "user_id = 3", ")"),
            nest("NOT of parentheses", WHERE + "%s", "NOT (", "user_id = 1", ")"),
            nest("sums", WHERE + "user_id = %s", "1 + (", "1", ")"),
            nest("functions", "SELECT qty FROM t_order ORDER BY %s", "ABS(1 + ", "qty", ")"),
            nest("casts", WHERE + "user_id = %s", "CAST(", "1", " AS INT)"),
            nest("CASE", "SELECT %s AS c FROM t_order GROUP BY c", "CASE WHEN qty > 0 THEN ", "1", " END"),
            nest("over an aggregate", "SELECT %s FROM t_order", "(1 + ", "SUM(qty)", ")"),
            nest("HAVING", "SELECT qty FROM t_order GROUP BY qty HAVING %s", "qty > 0 AND (", "COUNT(*) > 1", ")"),
            nest("federated condition", CROSS + "%s", "o.qty = 1 OR r.stars = 2 AND (", "o.qty = r.stars", ")"),
            nest("derived tables", "%s", "SELECT qty FROM (", "SELECT qty FROM t_order", ") x"),
            nest("derived groups", "%s", "SELECT qty FROM (", "SELECT qty FROM t_order", ") x GROUP BY qty"),
            nest("scalar subqueries", "SELECT %s", "(SELECT ", "MAX(qty) FROM t_order", ")"),
            nest("IN subqueries", "%s", "SELECT qty FROM t_order WHERE qty IN (", "SELECT 1", ")"),
            nest("EXISTS", "%s", "SELECT 1 FROM t_user WHERE user_id = 1 AND EXISTS (", "SELECT 1", ")"),
            nest("CTEs", "%s", "WITH c AS (", "SELECT qty FROM t_order", ") SELECT qty FROM c"),
            nest("queries in parentheses", "%s", "(", "SELECT qty FROM t_order", ")"),
            nest("unions", "%s", "SELECT qty FROM t_order UNION (", "SELECT 1", ")"),
            nest("tables in parentheses", "SELECT qty FROM %s", "(", "t_order JOIN t_product ON qty = 1", ")"),
            nest("UPDATE", "UPDATE t_order SET qty = %s WHERE qty < 0", "(0 + ", "qty", ")"),
            nest("INSERT", "INSERT INTO t_order (order_id, user_id) VALUES (%s, 1)", "(1 + ", "9000", ")"),
            nest(
                    "DELETE",
                    "DELETE FROM t_order WHERE qty < 0 AND %s",
                    "qty IN (SELECT qty FROM t_order WHERE ",
                    "qty = 1",
                    ")"),
            nest("DDL", "CREATE TABLE t_memo (memo_id INT CHECK (memo_id > %s))", "(1 + ", "1", ")"),
            nest("NOT", WHERE + "%s", "NOT ", "user_id = 1", ""),
            nest("minus", WHERE + "user_id = %s", "- ", "1", ""),
            nest("mixed operators", WHERE + "user_id = %s", "", "1", " + 1 - 1"),
            nest("mixed set operators", "%s", "", "SELECT 1", " UNION SELECT qty FROM t_order EXCEPT SELECT 2"),
            chain("joins", "SELECT 1 FROM t_user u %s", "JOIN t_user u# ON u#.user_id = u.user_id", " "),
            chain(
                    "federated joins",
                    "SELECT 1 FROM t_user u %s",
                    "LEFT JOIN t_review r# ON r#.review_id = u.user_id",
                    " "),
            chain("tables", "SELECT 1 FROM %s", "t_product p#", ", "),
            chain("sharded tables", "SELECT 1 FROM %s", "t_user u#", ", "),
            chain("CTEs in a row", "WITH %s SELECT qty FROM c1", "c# AS (SELECT qty FROM t_order)", ", "),
            new Shape("CTEs on CTEs", n -> ctes("SELECT qty FROM c%d", n)),
            new Shape("CTEs used twice", n -> ctes("SELECT a.qty FROM c%1$d a JOIN c%1$d b ON a.qty = b.qty", n)));

    /** These are flat, however long. */
    static final List<Shape> CHAINS = List.of(
            chain("INSERT", "INSERT INTO t_order (order_id, user_id, note) VALUES %s", "(1000#, #, 'n')", ", "),
            chain(
                    "INSERT of calls",
                    "INSERT INTO t_order (order_id, user_id, qty) VALUES %s",
                    "(1000#, #, ABS(1))",
                    ", "),
            chain("broadcast INSERT", "INSERT INTO t_product (product_id, title) VALUES %s", "(1000#, 'n')", ", "),
            chain("IN", WHERE + "user_id IN (%s)", "#", ", "),
            chain("IN of text", "SELECT pct FROM t_coupon WHERE code IN (%s)", "'c#'", ", "),
            new Shape("two INs", n -> WHERE + "user_id IN (%1$s) AND order_id IN (%1$s)".formatted(items("#", ",", n))),
            new Shape(
                    "two INs of one key",
                    n -> WHERE + "user_id IN (%1$s) AND user_id IN (%1$s)".formatted(items("#", ",", n))),
            chain("IN of rows", WHERE + "(user_id, order_id) IN (%s)", "(#, #)", ", "),
            chain("federated IN", CROSS + "o.user_id IN (%s)", "#", ", "),
            chain("OR", WHERE + "%s", "user_id = #", " OR "),
            chain("OR of ANDs", WHERE + "%s", "(user_id = # AND order_id = #)", " OR "),
            chain("OR of ranges", WHERE + "%s", "user_id BETWEEN # AND #", " OR "),
            chain("AND", WHERE + "%s", "user_id > #", " AND "),
            chain("AND of ORs", WHERE + "%s", "(user_id = # OR order_id = #)", " AND "),
            chain("federated OR", CROSS + "%s", "(o.user_id = # AND r.stars = #)", " OR "),
            chain("join conditions", "SELECT 1 FROM t_order o JOIN t_review r ON %s", "o.user_id = r.user_id", " AND "),
            chain("federated AND", CROSS + "%s", "o.user_id <> #", " AND "),
            chain("sum", WHERE + "user_id = %s", "#", " + "),
            chain("sum of columns", "SELECT %s AS s FROM t_order ORDER BY s", "qty", " + "),
            chain("sum of aggregates", "SELECT %s FROM t_order", "SUM(qty + #)", " + "),
            chain("WHEN", "UPDATE t_order SET qty = CASE order_id %s END WHERE qty < 0", "WHEN # THEN #", " "),
            chain("arguments", "SELECT COALESCE(%s) FROM t_order", "qty + #", ", "),
            chain("columns", "SELECT %s FROM t_order ORDER BY order_id", "qty + # AS c#", ", "),
            chain("aggregates", "SELECT %s FROM t_order GROUP BY qty", "AVG(qty + #) AS c#", ", "),
            chain("sort keys", "SELECT qty FROM t_order ORDER BY %s", "qty + #", ", "),
            chain("group keys", "SELECT COUNT(*) FROM t_order GROUP BY %s", "qty + #", ", "),
            chain(
                    "federated columns",
                    "SELECT %s FROM t_order o JOIN t_review r ON r.review_id = o.qty",
                    "o.qty + # AS c#",
                    ", "),
            chain("UNION ALL", "%s", "SELECT qty FROM t_order WHERE user_id = #", " UNION ALL "),
            chain("UNION of constants", "%s", "SELECT #", " UNION "),
            chain("subqueries", "SELECT %s", "(SELECT MAX(qty) FROM t_order WHERE user_id = #)", ", "),
            chain("comments", "SELECT %s qty FROM t_order", "/* # */ -- #\n", ""),
            nest("comments in comments", "SELECT %s qty FROM t_order", "/* ", "", " */"),
            chain("leading comments", "%s DELETE FROM t_order WHERE qty < 0", "/* # */", " "),
            chain("strings", "SELECT %s FROM t_order", "'#'", "\n"),
            chain("script", "%s", "DELETE FROM t_order WHERE user_id = -#", "; "),
            chain("wide table", "CREATE TABLE t_memo (memo_id INT, %s)", "c# INT DEFAULT 1", ", "));

    private Shapes() {}

    private static Shape nest(String name, String frame, String open, String middle, String close) {
        return new Shape(name, n -> frame.formatted(open.repeat(n) + middle + close.repeat(n)));
    }

    private static Shape chain(String name, String frame, String item, String between) {
        return new Shape(name, n -> frame.formatted(items(item, between, n)));
    }

    /** Each item has its number in place of {@code #}. */
    static String items(String item, String between, int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(i -> item.replace("#", Integer.toString(i)))
                .collect(Collectors.joining(between));
    }

    private static String ctes(String body, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> ", c" + (i + 1) + " AS (" + body.formatted(i) + ")")
                .collect(Collectors.joining("", "WITH c0 AS (SELECT qty FROM t_order)", " SELECT qty FROM c" + count));
    }
}
