package io.kerf.engine.plan.write;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.plan.restate.HiddenDigits;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * MySQL does not always store the text that it would show of a value. A number takes an ENUM's position, and all the digits of
 * a quotient; bytes take those of a UUID. This respells such a value, so that a query shows what would be stored.
 *
 * @param target null if it is not known
 */
record AssignedValue(Bound bound, @Nullable ColumnSchema target) {
    private static final String ALL_DIGITS = ") + 0." + "0".repeat(30);
    /** The divisors of 10,000. A quotient shows four more decimals, with the default div_precision_increment. */
    private static final Pattern EVEN_DIVISOR = Pattern.compile("(10{0,4}|[25]0{0,3}|(4|25)0{0,2}|80?)(\\.0*)?");

    private static final Pattern BUILDS_JSON = Pattern.compile("JSON_(OBJECT|ARRAY.*|SET|INSERT|REPLACE)");
    private static final Pattern BITS = Pattern.compile("0x.*|0b.*|[bB]'.*");

    /** {@code text} stands for the value. */
    SqlText of(Expr value, SqlText text) throws KerfException {
        Optional<SqlText> converted = converted(value, origin(value).orElse(null), text);
        return converted.isPresent()
                ? converted.get()
                : unrounded(value, null, text).orElse(text);
    }

    /** For a part of the value, which comes back into it as a literal. */
    SqlText ofPart(Expr value, Expr part) throws KerfException {
        SqlText text = SqlText.EMPTY.copy(part.span());
        if (value.equals(part)) {
            return of(value, text);
        }
        for (Node parent : bound.dialect() == Dialect.MYSQL ? value.descendants() : List.<Node>of()) {
            if (parent.children().contains(part) && tellsFromLiteral(parent, part)) {
                throw KerfException.refused(
                        "to carry " + bound.text(part.span()) + " into an expression of an upsert",
                        "it would lose its type. Select the whole expression, and use VALUES()");
            }
        }
        return target != null && takesNumbers(target)
                ? unrounded(part, null, text).orElse(text)
                : text;
    }

    private boolean tellsFromLiteral(Node parent, Expr part) {
        String kind = parent.operationName();
        String type = origin(part).map(found -> found.column().type()).orElse("");
        if (BUILDS_JSON.matcher(kind).matches()) {
            // Conditions and JSON go in without quotes.
            return !(part instanceof Expr.Column || part instanceof Expr.Subquery)
                    || part.descendants().stream()
                            .anyMatch(node -> node.operationName().startsWith("JSON_")
                                    || (node instanceof Expr.Column name
                                            && origin(name)
                                                    .filter(found -> found.column()
                                                            .type()
                                                            .equals("json"))
                                                    .isPresent()));
        }
        return kind.matches("[-+*/%&|^]|DIV|MOD")
                ? type.matches("(?is)(enum|set)\\(.*")
                : kind.matches("CONCAT.*|LENGTH|HEX") && type.matches("(?i)bit.*|.*zerofill");
    }

    /** What gives a column's literal its collation, where the value may compare it. Only MariaDB's can meet another. */
    Optional<String> collation(Expr value, Expr.Column part) {
        Set<String> collations = new HashSet<>();
        for (Node node : (bound.lexed().syntax().mariaDb() ? part : value).descendants()) {
            if (node instanceof Expr.Column name) {
                origin(name).map(found -> found.column().collation()).ifPresent(found -> collations.add(found.name()));
            }
        }
        return origin(part)
                .filter(found ->
                        found.column().family() == TypeFamily.TEXT && !value.equals(part) && collations.size() == 1)
                .flatMap(found -> collations.stream().findFirst());
    }

    /** Whether a part of the value may be a text of MariaDB's with another collation than its literal would have. */
    boolean mayLoseCollation(Expr value, Expr part) {
        return bound.lexed().syntax().mariaDb()
                && !value.equals(part)
                && part.descendants().stream()
                        .anyMatch(node -> node instanceof Expr.Collate
                                || node instanceof Expr.Cast
                                || node.operationName().equals("CONVERT")
                                || (node instanceof Expr.Column name
                                        && origin(name)
                                                .map(found -> found.column().collation() != null)
                                                .orElse(true)));
    }

    /** The binder does not follow an upsert's names into its query. */
    private Optional<BoundColumn> origin(Expr value) {
        Optional<BoundColumn> known = bound.column(value);
        if (known.isPresent()
                || !(value instanceof Expr.Column column
                        && bound.syntax() instanceof Dml.Insert insert
                        && insert.upsert() != null
                        && insert.upsert().span().contains(value.span()))) {
            return known;
        }
        Name qualifier = column.table();
        return bound.all(From.Table.class).stream()
                .filter(table -> qualifier == null
                        || (table.alias() == null
                                        ? table.name().last()
                                        : table.alias().name())
                                .name()
                                .equals(qualifier.last().name()))
                .flatMap(table -> bound.scans().stream()
                        .filter(scan -> !scan.written() && scan.name().equals(table.name())))
                .flatMap(scan -> scan
                        .schema()
                        .flatMap(schema -> schema.column(column.name().name()))
                        .map(found -> new BoundColumn(scan, found))
                        .stream())
                .findFirst();
    }

    /** Empty unless the value has another form for such a column. */
    Optional<SqlText> converted(Expr value, @Nullable BoundColumn origin, SqlText text) {
        if (target == null || bound.dialect() != Dialect.MYSQL) {
            return Optional.empty();
        }
        if (takesNumbers(target) && isBits(value)) {
            return Optional.of(SqlText.of("CAST(CONV(HEX(").append(text).text("), 16, 10) AS UNSIGNED)"));
        }
        String type = origin == null ? "" : origin.column().type();
        if (takesNumbers(target) && type.matches("(?is)(enum|set)\\(.*")) {
            return Optional.of(SqlText.of("(").append(text).text(") + 0"));
        }
        return target.family() == TypeFamily.BINARY && type.matches("(?i)uuid|inet[46]")
                ? Optional.of(SqlText.of("CAST(").append(text).text(" AS BINARY)"))
                : Optional.empty();
    }

    /**
     * Empty unless the column would get digits that a query does not show.
     *
     * @param computed the column that is meant, if the value is a star and that is no table's
     */
    Optional<SqlText> unrounded(Expr value, @Nullable String computed, SqlText text) throws KerfException {
        if (target != null && bound.dialect() == Dialect.MYSQL && takesText(target) && isLongProduct(value)) {
            throw KerfException.refused(
                    "to carry a product with so many decimals into the text " + target.name(),
                    "the server would store more digits than it shows. Use ROUND");
        }
        if (target == null
                || bound.dialect() != Dialect.MYSQL
                || !(computed == null
                        ? hidesDigits(value, new HashSet<>())
                        : namesHiddenDigits(computed, new HashSet<>()))) {
            return Optional.empty();
        }
        if (takesText(target) && !readsFloat(value)) {
            throw KerfException.refused(
                    "to carry a quotient or an average into the text " + target.name(),
                    "the server would store more digits than it shows. Use ROUND");
        }
        for (Select inner : bound.all(Select.class)) {
            boolean own = inner.items().stream().anyMatch(item -> item.span().contains(value.span()));
            for (Select.Item item : own || inner.groupBy() == null ? List.<Select.Item>of() : inner.items()) {
                if (HiddenDigits.in(item.expr()) && HiddenDigits.areAggregated(item.expr())) {
                    refuseIfKept(item.expr());
                }
            }
        }
        return takesNumbers(target) ? Optional.of(SqlText.of("(").append(text).text(ALL_DIGITS)) : Optional.empty();
    }

    /** For a value with hidden digits that some plans of one database round, on its way through a temporary table. */
    void refuseIfKept(Expr value) throws KerfException {
        if (target != null && takesNumbers(target) && !readsFloat(value) && !showsAllDigits(value)) {
            throw KerfException.refused(
                    "to carry this quotient or average into " + target.name(),
                    "one database's plan decides how many of its digits are stored. Use ROUND");
        }
    }

    /** Whether it divides a table's values only by numbers that leave no digit unshown. */
    private boolean showsAllDigits(Expr value) {
        return value.descendants().stream()
                .allMatch(node -> node instanceof Expr.Column name
                        ? origin(name).isPresent()
                        : !node.operationName().matches("/|AVG")
                                || (node instanceof Expr.Operation quotient
                                        && quotient.operands().stream()
                                                .skip(1)
                                                .allMatch(divisor -> divisor instanceof Expr.Literal
                                                        && EVEN_DIVISOR
                                                                .matcher(bound.text(divisor.span()))
                                                                .matches())));
    }

    private boolean isBits(Expr value) {
        return (value instanceof Expr.Subquery subquery && subquery.query().body() instanceof Select select)
                ? isBits(select.items().get(0).expr())
                : value instanceof Expr.Literal
                        && BITS.matcher(bound.text(value.span())).matches();
    }

    /** Whether it may have more decimals than a type can. A name that is no table's may stand for any item. */
    private boolean isLongProduct(Expr value) {
        return HiddenDigits.decimals(value, bound, name -> origin(name)
                        .map(this::decimals)
                        .orElseGet(() -> bound.all(Select.Item.class).stream()
                                .filter(item -> !(name instanceof Expr.Column column)
                                        || item.alias() == null
                                        || item.alias()
                                                .name()
                                                .equalsIgnoreCase(column.name().name()))
                                .mapToInt(item -> HiddenDigits.decimals(item.expr(), bound, inner -> origin(inner)
                                        .map(this::decimals)
                                        .orElse(0)))
                                .max()
                                .orElse(0)))
                > (bound.lexed().syntax().mariaDb() ? 38 : 30);
    }

    private int decimals(BoundColumn found) {
        return found.column().family() == TypeFamily.DECIMAL ? found.column().scale() : 0;
    }

    private static boolean takesText(ColumnSchema column) {
        return column.family() == TypeFamily.TEXT || column.family() == TypeFamily.BINARY;
    }

    private static boolean takesNumbers(ColumnSchema column) {
        return column.family().isNumber()
                || column.family() == TypeFamily.BOOLEAN
                || column.type().matches("(?i)(bit|year).*");
    }

    private boolean readsFloat(Expr value) {
        return value.descendants().stream()
                .anyMatch(node -> node instanceof Expr.Column name
                        ? origin(name)
                                .filter(found -> found.column().family() == TypeFamily.FLOAT)
                                .isPresent()
                        : node.operationName().matches(HiddenDigits.DEVIATIONS));
    }

    /** A derived table's item may be merged into the place of its name. */
    private boolean namesHiddenDigits(String name, Set<String> seen) {
        if (!seen.add(name.toLowerCase(Locale.ROOT))) {
            return false;
        }
        for (With.Cte cte : bound.all(With.Cte.class)) {
            List<Select.Item> items = cte.body() instanceof Query query && query.body() instanceof Select select
                    ? select.items()
                    : List.of();
            for (int i = 0; i < Math.min(items.size(), cte.columns().size()); i++) {
                if (cte.columns().get(i).name().equalsIgnoreCase(name)
                        && hidesDigits(items.get(i).expr(), seen)) {
                    return true;
                }
            }
        }
        // Only a name that is no word can be an expression's own label.
        boolean label = !name.matches("\\w+");
        return bound.all(Select.Item.class).stream()
                .filter(item -> item.alias() != null
                        ? item.alias().name().equalsIgnoreCase(name)
                        : label && bound.text(item.span()).equalsIgnoreCase(name))
                .anyMatch(item -> hidesDigits(item.expr(), seen));
    }

    private boolean hidesDigits(Node node, Set<String> seen) {
        return HiddenDigits.in(
                node,
                column -> origin(column).isEmpty()
                        && namesHiddenDigits(column.name().name(), seen));
    }
}
