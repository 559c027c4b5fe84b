package io.kerf.engine.logical;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.words.Code;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;

/** Spells out a select's stars and USING on MySQL, so that {@link RowTimes} can add columns and conditions to its joins. */
record SpelledJoins(Bound bound, Select select, Splice splice) {

    /** Empty for an item that has none. */
    static String name(From item) {
        From.Alias alias = item.alias();
        return item instanceof From.Table table
                ? table.knownAs().name()
                : alias == null ? "" : alias.name().name();
    }

    /** Lists the columns that an item has now, wherever a star shows them. */
    void starsOf(From changed) throws KerfException {
        for (Select.Item each : select.items()) {
            if (each.expr() instanceof Expr.Star star
                    && (star.table() == null || star.table().last().name().equals(name(changed)))) {
                StringJoiner list = new StringJoiner(", ", " ", " ");
                for (From item : star.table() == null ? select.fromItems() : List.of(changed)) {
                    if (item instanceof From.Join join) {
                        require(!join.natural() && join.using().isEmpty());
                    } else if (item.equals(changed)) {
                        columns(item).forEach(column -> list.add(sql(item, column)));
                    } else {
                        list.add(Dialect.MYSQL.quote(name(item)) + ".*");
                    }
                }
                splice.replace(star.span(), list.toString());
            }
        }
    }

    /** Gives an outer join of two items an ON in the place of its USING or NATURAL. */
    void using(From.Join join) throws KerfException {
        From kept = join.kind() == From.Join.Kind.LEFT ? join.left() : join.right();
        From optional = join.kind() == From.Join.Kind.LEFT ? join.right() : join.left();
        List<String> keys = join.natural()
                ? columns(optional)
                : join.using().stream().map(Identifier::name).toList();
        List<String> common =
                columns(kept).stream().filter(column -> has(keys, column)).toList();
        require((join.natural() || common.size() == keys.size())
                && select.fromItems().stream()
                        .noneMatch(item -> item instanceof From.Join other
                                && !other.equals(join)
                                && (other.natural() || !other.using().isEmpty())));
        StringJoiner on = new StringJoiner(" AND ", " ON ", " ").setEmptyValue(" ON TRUE ");
        common.forEach(column -> on.add(sql(kept, column) + " = " + sql(optional, column)));
        Code code = Code.within(join.span(), bound.lexed().sql(), bound.lexed().syntax());
        for (int at = 0; at < code.size(); at++) {
            Span word = code.at(at).span();
            if (!kept.span().contains(word)
                    && !optional.span().contains(word)
                    && code.at(at).is("NATURAL", "USING")) {
                splice.replace(
                        join.natural()
                                ? word
                                : new Span(word.start(), join.span().end()),
                        " ");
            }
        }
        splice.append(join.span(), on.toString());
        for (Expr.Column column : bound.all(Expr.Column.class)) {
            if (column.table() == null
                    && has(common, column.name().name())
                    && bound.itemOf(column).filter(join.children()::contains).isPresent()) {
                splice.replace(column.span(), " " + sql(kept, column.name().name()));
            }
        }
        for (Select.Item each : select.items()) {
            if (each.expr() instanceof Expr.Star star && star.table() == null) {
                require(select.from().equals(List.of(join)));
                StringJoiner list = new StringJoiner(", ", " ", " ");
                common.forEach(column -> list.add(sql(kept, column)));
                for (From item : List.of(kept, optional)) {
                    columns(item).stream()
                            .filter(column -> !has(common, column))
                            .forEach(column -> list.add(sql(item, column)));
                }
                splice.replace(star.span(), list.toString());
            }
        }
    }

    private static boolean has(List<String> names, String name) {
        return names.stream().anyMatch(name::equalsIgnoreCase);
    }

    private static String sql(From item, String column) {
        return Dialect.MYSQL.quote(name(item), column);
    }

    /** Those that a star shows. */
    private List<String> columns(From item) throws KerfException {
        Scan scan = item instanceof From.Table table ? History.scan(bound, table) : null;
        With.Cte cte = History.cteOf(bound, item);
        List<String> names = new ArrayList<>();
        if (scan != null) {
            scan.schema().stream()
                    .flatMap(schema -> schema.columns().stream())
                    .filter(ColumnSchema::visible)
                    .forEach(column -> names.add(column.name()));
        } else if (cte != null && !cte.columns().isEmpty()) {
            cte.columns().forEach(column -> names.add(column.name()));
        } else if ((cte != null ? cte.body() : item instanceof From.Derived derived ? derived.query() : null)
                        instanceof Query query
                && query.body() instanceof Select inner) {
            for (BoundQuery.Output output : bound.outputsOf(inner).orElse(List.of())) {
                names.add(Objects.requireNonNullElse(output.name(), ""));
            }
        }
        require(!names.isEmpty() && !names.contains(""));
        return names;
    }

    private static void require(boolean known) throws KerfException {
        if (!known) {
            throw KerfException.refused(
                    "a column in FOR SYSTEM_TIME beside this star or USING", "list the columns, and join by ON");
        }
    }
}
