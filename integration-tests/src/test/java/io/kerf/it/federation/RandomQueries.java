package io.kerf.it.federation;

import io.kerf.it.support.Backend;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Makes queries over a {@link RandomLayout} that have one right answer: nested joins, subqueries, CTEs, aggregates,
 * windows, set operations and pages. One seed decides the shape and another the values, so that plans are shared.
 */
final class RandomQueries {
    private enum Type {
        INT,
        DECIMAL,
        TEXT
    }

    /** {@code stored} says that a text is as a table has it, and not one that was picked among equal ones. */
    private record Value(String sql, Type type, boolean stored) {}

    private record Relation(String sql, List<Type> types) {}

    private static final Pattern MARKED = Pattern.compile("«(\\d+)»");

    private final Random shape;
    private final Random values;
    private final Backend backend;
    private final List<Relation> ctes = new ArrayList<>();
    private final List<Object> parameters = new ArrayList<>();
    private final String sql;
    private final String fenced;
    private boolean ordered;
    private int aliases;
    private int budget;

    RandomQueries(long shapeSeed, long valueSeed, Backend backend) {
        this.shape = new Random(new java.util.SplittableRandom(shapeSeed).nextLong());
        this.values = new Random(new java.util.SplittableRandom(valueSeed).nextLong());
        this.backend = backend;
        this.budget = 2 + shape.nextInt(5);
        boolean prepared = chance(30);
        String marked = MARKED.matcher(shapeSeed % 20 == 2 && backend == Backend.MARIADB ? implied() : statement())
                .replaceAll(number -> {
                    if (prepared) {
                        parameters.add(Integer.valueOf(number.group(1)));
                    }
                    return prepared ? "?" : number.group(1);
                });
        sql = marked.replaceAll("[⟦⟧]", "");
        String fence =
                switch (backend) {
                    case MARIADB -> "LIMIT 18446744073709551615";
                    case POSTGRESQL, H2 -> "OFFSET 0 ROWS";
                };
        fenced = marked.replace("⟦", "SELECT * FROM (SELECT * FROM (").replace("⟧", ") fenced " + fence + ") fenced");
    }

    /** The same query, with subqueries that the database has to compute before what is around them. */
    String fenced() {
        return fenced;
    }

    private static String fence(String query) {
        return "⟦" + query + "⟧";
    }

    String sql() {
        return sql;
    }

    Object[] parameters() {
        return parameters.toArray();
    }

    boolean ordered() {
        return ordered;
    }

    private String statement() {
        String with = "";
        // H2 loses the parameters of a CTE.
        if (backend != Backend.H2 && chance(20)) {
            boolean recursive = chance(25);
            Relation body = recursive ? recursion() : query(types(), List.of(), 1, false);
            with = "WITH " + (recursive ? "RECURSIVE " : "") + "cte AS (" + (recursive ? body.sql() : fence(body.sql()))
                    + ") ";
            ctes.add(new Relation("cte", body.types()));
        }
        if (chance(4)) {
            String first = pick(RandomLayout.TABLES);
            String other = pick(RandomLayout.TABLES.stream()
                    .filter(table -> !table.equals(first))
                    .toList());
            return with + "SELECT * FROM " + first + pick(List.of(" JOIN ", " LEFT JOIN ", " RIGHT JOIN ")) + other
                    + pick(List.of(" USING (k)", " USING (id, k)", " USING (n)")) + " WHERE "
                    + pick(List.of(first, other)) + "_own < " + number();
        }
        return with + query(types(), List.of(), 2, true).sql();
    }

    /** What MariaDB implies: groups come sorted, and a text that no column gave yields to another's collation. */
    private String implied() {
        List<Value> columns = new ArrayList<>();
        String rest = fromWhere(columns, List.of(), 0);
        String key = column(columns, Type.INT).sql();
        String text = "ELT(MOD(" + key + ", 3) + 1, 'cat', 'ant', 'dog')";
        ordered = chance(50);
        return ordered
                ? "SELECT " + key + " AS c0, " + aggregate(columns, Type.INT) + " AS c1" + rest + " GROUP BY " + key
                        + (chance(30) ? " DESC" : "") + " LIMIT " + number()
                : "SELECT id FROM " + pick(RandomLayout.TABLES)
                        + " WHERE CAST(w AS CHAR CHARACTER SET latin1 COLLATE latin1_bin) "
                        + pick(List.of("=", "<")) + " (SELECT " + pick(List.of("MIN(", "MAX(")) + text + ")" + rest
                        + ")";
    }

    private Relation recursion() {
        return new Relation(
                "SELECT id AS c0, k AS c1, 0 AS c2 FROM " + pick(RandomLayout.TABLES) + " WHERE id < " + number()
                        + " UNION ALL SELECT r.id, r.k, cte.c2 + 1 FROM cte JOIN " + pick(RandomLayout.TABLES)
                        + " r ON r." + pick(List.of("n", "k", "id")) + " = cte.c0 WHERE cte.c2 < 2",
                List.of(Type.INT, Type.INT, Type.INT));
    }

    private List<Type> types() {
        List<Type> types = new ArrayList<>(List.of(Type.INT));
        for (int more = shape.nextInt(4); more > 0; more--) {
            types.add(pick(List.of(Type.INT, Type.INT, Type.TEXT, Type.DECIMAL)));
        }
        return types;
    }

    private Relation query(List<Type> types, List<Value> outer, int depth, boolean top) {
        String text = select(types, outer, depth);
        if (budget > 0 && chance(12)) {
            text += pick(List.of(" UNION ", " UNION ALL ", " UNION ALL ", " INTERSECT ", " EXCEPT "))
                    + select(types, outer, depth - 1);
        }
        if (chance(top ? 35 : 15)) {
            ordered |= top;
            text = top ? fence(text) : text;
            List<Integer> order =
                    new ArrayList<>(IntStream.range(0, types.size()).boxed().toList());
            Collections.shuffle(order, shape);
            text += order.stream()
                    .map(i -> (chance(50) ? "c" + i : "" + (i + 1)) + (chance(30) ? " DESC" : ""))
                    .collect(Collectors.joining(", ", " ORDER BY ", ""));
            text += !top || chance(70) ? " LIMIT " + number() + (chance(30) ? " OFFSET " + values.nextInt(4) : "") : "";
        }
        return new Relation(text, types);
    }

    private String select(List<Type> types, List<Value> outer, int depth) {
        List<Value> columns = new ArrayList<>();
        String rest = fromWhere(columns, outer, depth);
        List<String> items = new ArrayList<>();
        boolean distinct = chance(12);
        if (chance(35)) {
            Set<String> keys = new LinkedHashSet<>();
            for (Type type : types) {
                String key = chance(45) ? key(columns, type) : null;
                Stream.ofNullable(key).forEach(keys::add);
                items.add(key != null ? key : aggregate(columns, type));
            }
            rest += keys.isEmpty()
                    ? ""
                    : grouping(
                            String.join(", ", keys),
                            depth == 2 && !items.toString().contains("DISTINCT"));
            // PostgreSQL 15 takes a filtered column for constant, and then drops the rollup's NULL as a duplicate.
            distinct &= backend != Backend.POSTGRESQL || !rest.matches(".*(ROLLUP|CUBE) \\(.*");
            String having = chance(25)
                    ? " HAVING " + aggregate(columns, Type.INT) + pick(List.of(" > ", " <= ")) + number()
                    : "";
            // MariaDB miscounts DISTINCT in a rollup.
            rest += rest.endsWith("WITH ROLLUP") && having.contains("DISTINCT") ? "" : having;
        } else {
            // MariaDB gets a window wrong in a correlated IN, and under DISTINCT, depending on its plan.
            boolean windows = backend != Backend.MARIADB || (outer.isEmpty() && !distinct);
            types.forEach(type -> items.add(item(columns, type, depth, windows)));
        }
        return "SELECT " + (distinct ? "DISTINCT " : "")
                + IntStream.range(0, items.size())
                        .mapToObj(i -> items.get(i) + " AS c" + i)
                        .collect(Collectors.joining(", "))
                + rest;
    }

    private String grouping(String keys, boolean rollsUp) {
        if (backend == Backend.POSTGRESQL && chance(12)) {
            return " GROUP BY " + pick(List.of("ROLLUP", "CUBE")) + " (" + keys + ")";
        }
        return " GROUP BY " + keys + (backend == Backend.MARIADB && rollsUp && chance(6) ? " WITH ROLLUP" : "");
    }

    private String key(List<Value> columns, Type type) {
        Value column = column(columns, type);
        if (!column.sql().matches(".*\\..*|t._own") || chance(75)) {
            return column.sql().startsWith("CAST") ? null : column.sql();
        }
        return switch (type) {
            case INT ->
                pick(List.of("MOD(%s, 3)", "COALESCE(%s, 2)", "CASE WHEN %s > 3 THEN 1 ELSE 0 END"))
                        .formatted(column.sql());
            case DECIMAL -> "ABS(" + column.sql() + ")";
            case TEXT ->
                pick(List.of("UPPER(%s)", "LEFT(%s, 1)", "COALESCE(%s, 'cat')")).formatted(column.sql());
        };
    }

    private String aggregate(List<Value> columns, Type type) {
        String column = column(columns, type).sql();
        if (column.startsWith("CAST")) {
            return "MAX(" + column + ")";
        }
        String filter = backend != Backend.MARIADB && chance(10) ? " FILTER (WHERE " + comparison(columns) + ")" : "";
        List<String> forms =
                switch (type) {
                    case INT ->
                        List.of(
                                "COUNT(*)#",
                                "COUNT(*)#",
                                "COUNT(%s)#",
                                "COUNT(DISTINCT %s)#",
                                "SUM(%s)#",
                                "SUM(%s + 1)#",
                                "MIN(%s)#",
                                "MAX(%s)#",
                                "COALESCE(SUM(%s)#, 0) + COUNT(*)",
                                "COUNT(DISTINCT " + sensitive(columns) + ")#");
                    case DECIMAL ->
                        List.of("SUM(%s)#", "SUM(DISTINCT %s)#", "ROUND(AVG(%s)#, 2)", "MAX(%s * 2)#", "MIN(%s)#");
                    case TEXT -> List.of("MIN(%s)#", "MAX(%s)#", "MAX(LOWER(%s))#");
                };
        return pick(forms).formatted(column).replace("#", filter);
    }

    /** A number that tells apart texts which MariaDB calls equal. */
    private String sensitive(List<Value> columns) {
        Value text = column(columns, Type.TEXT);
        return text.stored()
                ? "ASCII(" + text.sql() + ")"
                : column(columns, Type.INT).sql();
    }

    private String item(List<Value> columns, Type type, int depth, boolean windows) {
        String column = column(columns, type).sql();
        if (depth > 0 && budget > 0 && chance(12)) {
            return scalar(type, columns, depth - 1);
        }
        if (type != Type.INT || chance(80) || !windows) {
            return column;
        }
        String partition =
                chance(70) ? "PARTITION BY " + column(columns, Type.INT).sql() : "";
        return pick(List.of(
                "RANK() OVER (" + partition + " ORDER BY " + column + ")",
                "SUM(" + column + ") OVER (" + partition + ")",
                "COUNT(*) OVER ()",
                "COALESCE(" + column + ", 0) + " + column(columns, Type.INT).sql(),
                sensitive(columns)));
    }

    private String scalar(Type type, List<Value> outer, int depth) {
        List<Value> columns = new ArrayList<>();
        String rest = fromWhere(columns, chance(65) ? outer : List.of(), depth);
        if (chance(75)) {
            return "(SELECT " + aggregate(columns, type) + rest + ")";
        }
        return "(SELECT " + column(columns, type).sql() + rest + " ORDER BY 1 DESC LIMIT 1)";
    }

    private String fromWhere(List<Value> columns, List<Value> outer, int depth) {
        List<String> conjuncts = new ArrayList<>();
        String from = from(columns, Math.max(0, Math.min(shape.nextInt(depth == 2 ? 4 : 2), budget - 1)), depth);
        if (budget > 0 && chance(12)) {
            List<Value> more = new ArrayList<>();
            boolean lateral = backend == Backend.POSTGRESQL && chance(50);
            from += ", " + (lateral ? derived("LATERAL ", more, columns, 0) : from(more, 0, depth));
            conjuncts.add(lateral ? comparison(more) : link(columns, more, false));
            columns.addAll(more);
        }
        // An aggregate of a bare name might otherwise belong to the outer query.
        if (!outer.isEmpty()) {
            conjuncts.add(link(
                    outer.stream()
                            .filter(value -> !value.sql().endsWith("_own"))
                            .toList(),
                    columns,
                    false));
        }
        for (int count = shape.nextInt(3); count > 0; count--) {
            conjuncts.add(predicate(columns, 1, depth));
        }
        return " FROM " + from + (conjuncts.isEmpty() ? "" : " WHERE " + String.join(" AND ", conjuncts));
    }

    private String from(List<Value> columns, int joins, int depth) {
        if (joins == 0) {
            return table(columns, depth);
        }
        List<Value> left = new ArrayList<>();
        List<Value> right = new ArrayList<>();
        // H2 mistakes the order of nested outer joins.
        int nested = joins > 1 && backend != Backend.H2 && chance(30) ? 1 : 0;
        String first = from(left, joins - 1 - nested, depth);
        String second = from(right, nested, depth);
        List<Value> both = Stream.concat(left.stream(), right.stream()).toList();
        columns.addAll(both);
        String kind = pick(List.of(
                "JOIN",
                "JOIN",
                "JOIN",
                "LEFT JOIN",
                "LEFT JOIN",
                backend == Backend.H2 ? "JOIN" : "RIGHT JOIN",
                backend == Backend.POSTGRESQL ? "FULL JOIN" : "JOIN"));
        String on = link(left, right, kind.equals("FULL JOIN"))
                + (chance(30) ? " AND " + predicate(both, 1, kind.equals("FULL JOIN") || chance(80) ? 0 : depth) : "");
        return first + " " + kind + " " + (nested == 1 ? "(" + second + ")" : second) + " ON " + on;
    }

    private String table(List<Value> columns, int depth) {
        if (depth > 0 && budget > 0 && chance(20)) {
            return derived("", columns, List.of(), depth - 1);
        }
        budget--;
        if (!ctes.isEmpty() && chance(50)) {
            return named(pick(ctes), columns);
        }
        String table = pick(RandomLayout.TABLES);
        String alias = "x" + aliases++;
        Stream.of("id", "k", "n").forEach(name -> columns.add(new Value(alias + "." + name, Type.INT, true)));
        columns.add(new Value(alias + ".m", Type.DECIMAL, true));
        Stream.of("s", "w").forEach(name -> columns.add(new Value(alias + "." + name, Type.TEXT, true)));
        // Unless the table comes again, in which case both databases call the name ambiguous.
        columns.add(new Value((chance(15) ? "" : alias + ".") + table + "_own", Type.INT, true));
        return table + " " + alias;
    }

    private String derived(String prefix, List<Value> columns, List<Value> outer, int depth) {
        Relation query = query(types(), outer, depth, false);
        return prefix + named(new Relation("(" + fence(query.sql()) + ")", query.types()), columns);
    }

    private String named(Relation relation, List<Value> columns) {
        String alias = "x" + aliases++;
        IntStream.range(0, relation.types().size())
                .forEach(i ->
                        columns.add(new Value(alias + ".c" + i, relation.types().get(i), false)));
        return relation.sql() + " " + alias;
    }

    /** Mostly on the columns that tables are sharded by. */
    private String link(List<Value> one, List<Value> other, boolean equal) {
        List<String> names =
                pick(List.of(List.of("k"), List.of("k"), List.of("id"), List.of("k", "id"), List.of("w"), List.of()));
        String left = column(one, Type.INT).sql().replaceFirst("\\..*", ".");
        String right = column(other, Type.INT).sql().replaceFirst("\\..*", ".");
        if (!names.isEmpty() && has(one, left + "k") && has(other, right + "k")) {
            return names.stream()
                    .map(name -> left + name + " = " + right + name)
                    .collect(Collectors.joining(" AND "));
        }
        Type type = pick(List.of(Type.INT, Type.INT, Type.INT, Type.TEXT, Type.DECIMAL));
        String operator = !equal ? pick(List.of(" = ", " = ", " = ", " = ", " < ", " >= ")) : " = ";
        return column(one, type).sql()
                + operator
                + column(other, type == Type.DECIMAL && chance(50) ? Type.INT : type)
                        .sql();
    }

    private static boolean has(List<Value> columns, String sql) {
        return columns.stream().anyMatch(column -> column.sql().equals(sql));
    }

    private String predicate(List<Value> columns, int nesting, int depth) {
        if (nesting > 0 && chance(25)) {
            return (chance(15) ? "NOT (" : "(") + predicate(columns, 0, depth)
                    + (chance(40) ? " AND " + comparison(columns) : "") + " OR " + comparison(columns)
                    + (chance(40) ? " AND " + comparison(columns) : "") + ")";
        }
        if (depth <= 0 || budget <= 0 || chance(55)) {
            return comparison(columns);
        }
        Type type = pick(List.of(Type.INT, Type.INT, Type.INT, Type.TEXT, Type.DECIMAL));
        String column = column(columns, type).sql();
        List<Value> outer = chance(30) ? columns : List.of();
        return switch (shape.nextInt(7)) {
            case 0, 1 ->
                (chance(40) ? "NOT " : "") + "EXISTS (SELECT " + pick(List.of("1", "*"))
                        + fromWhere(new ArrayList<>(), columns, depth - 1) + ")";
            case 2, 3 -> column + (chance(30) ? " NOT" : "") + " IN (" + list(type, outer, depth - 1) + ")";
            case 4 -> column + pick(List.of(" > ALL (", " = ANY (", " <= ANY (")) + list(type, outer, depth - 1) + ")";
            default -> column + pick(List.of(" = ", " > ", " <= ")) + scalar(type, columns, depth - 1);
        };
    }

    /** A derived table cannot be correlated. */
    private String list(Type type, List<Value> outer, int depth) {
        String select = select(List.of(type), outer, depth);
        return outer.isEmpty() ? fence(select) : select;
    }

    private String comparison(List<Value> columns) {
        String column = column(columns, Type.INT).sql();
        String text = column(columns, Type.TEXT).sql();
        return switch (shape.nextInt(14)) {
            case 0 -> column + pick(List.of(" IS NULL", " IS NOT NULL"));
            case 1 ->
                column + (chance(25) ? " NOT" : "") + " IN (" + number() + ", " + number() + ", " + number() + ")";
            case 2 -> column + " BETWEEN " + values.nextInt(4) + " AND " + number();
            case 3 -> "COALESCE(" + column + ", 3) >= " + number();
            case 4 ->
                column
                        + pick(List.of(" = ", " < ", " <> "))
                        + column(columns, Type.INT).sql();
            case 5 ->
                text + pick(List.of(" = ", " <> ", " >= ")) + "'"
                        + RandomLayout.WORDS.get(values.nextInt(RandomLayout.WORDS.size())) + "'";
            case 6 -> text + pick(List.of(" NOT LIKE 'a%'", " LIKE '%t'", " IS NOT NULL"));
            case 7 -> column(columns, Type.DECIMAL).sql() + " > " + values.nextInt(3) + ".25";
            case 8 -> sensitive(columns) + " < 97";
            case 9, 10 -> column + " = " + number();
            default -> column + pick(List.of(" <= ", " >= ", " <> ")) + number();
        };
    }

    /** A constant if there is no column of that type. */
    private Value column(List<Value> columns, Type type) {
        List<Value> fitting =
                columns.stream().filter(column -> column.type() == type).toList();
        if (!fitting.isEmpty()) {
            return pick(fitting);
        }
        return type == Type.TEXT ? new Value("CAST('cat' AS VARCHAR(8))", type, false) : column(columns, Type.INT);
    }

    /** It may become a parameter. */
    private String number() {
        return "«" + (1 + values.nextInt(8)) + "»";
    }

    private boolean chance(int percent) {
        return shape.nextInt(100) < percent;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(shape.nextInt(choices.size()));
    }
}
