package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.value.Carrier;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a column of a UNION ALL acts in each select alone as it does in the union, which gives it a common type.
 *
 * @param outputs those of each select
 */
record UnionColumns(Outline outline, List<List<BoundQuery.Output>> outputs) {
    /** PostgreSQL's exact numbers, of which each takes in those before it. */
    private static final List<String> WIDTHS = List.of("smallint", "integer", "bigint", "numeric");

    /** Null if the columns are not known, or if the database may reject them. */
    static @Nullable UnionColumns of(Outline outline, List<Select> selects) {
        List<List<BoundQuery.Output>> outputs = selects.stream()
                .map(select -> outline.query.outputs(select).orElse(List.of()))
                .toList();
        List<BoundQuery.Output> first = outputs.get(0);
        UnionColumns columns = new UnionColumns(outline, outputs);
        return !first.isEmpty()
                        && outputs.stream().allMatch(each -> each.size() == first.size())
                        && first.stream()
                                        .map(output ->
                                                String.valueOf(output.name()).toLowerCase(Locale.ROOT))
                                        .distinct()
                                        .count()
                                == first.size()
                        && IntStream.range(0, first.size())
                                .allMatch(at ->
                                        columns.haveOneType(at) || columns.areExactNumbers(at) || columns.areTexts(at))
                ? columns
                : null;
    }

    boolean canMove(Expr.Column name, Slot slot) {
        int position = slot.position();
        return name.name().name().equals(outputs.get(0).get(position).name())
                && at(position).allMatch(output -> crosses(output) && keepsType(output, name))
                && (haveOneType(position)
                        || areTexts(position)
                        || outline.dialect == Dialect.POSTGRESQL
                        || ignoresScale(name));
    }

    /** A select without rows. Before one of the union's, it gives that the union's names, and its types as far as they matter. */
    String head() {
        StringJoiner head = new StringJoiner(
                ", ", "SELECT ", outline.dialect == Dialect.MYSQL ? " FROM DUAL WHERE 1 = 0" : " WHERE 1 = 0");
        for (int position = 0; position < outputs.get(0).size(); position++) {
            String name = outputs.get(0).get(position).name();

            String value = outline.dialect == Dialect.POSTGRESQL && !haveOneType(position) && areExactNumbers(position)
                    ? "CAST(NULL AS "
                            + WIDTHS.get(
                                    at(position).mapToInt(this::width).max().orElseThrow()) + ")"
                    : "NULL";
            head.add(value + " AS " + (name != null ? outline.dialect.quote(name) : "kerf_u" + position));
        }
        return head.toString();
    }

    private Stream<BoundQuery.Output> at(int position) {
        return outputs.stream().map(each -> each.get(position));
    }

    private boolean haveOneType(int position) {
        List<Optional<String>> shapes = at(position).map(this::shape).distinct().toList();
        return shapes.size() == 1 && shapes.get(0).isPresent();
    }

    /** Its text with the type of each column in place of the name; empty if that does not settle its own type. */
    private Optional<String> shape(BoundQuery.Output output) {
        Expr value = output.item().expr();
        if (output.column() != null || value.expands()) {
            return Optional.ofNullable(output.column()).map(found -> type(found.column()));
        }
        if (value instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.STRING) {
            return Optional.of("''");
        }
        StringBuilder shape = new StringBuilder();
        int from = value.span().start();
        for (Expr part : Nodes.within(value, Expr.class)) {
            BoundColumn column = outline.query.column(part).orElse(null);
            if (part instanceof Expr.Parameter
                    || part instanceof Expr.Variable
                    || part instanceof Expr.Keyword
                    || (part instanceof Expr.Column
                            && (column == null || part.span().start() < from))) {
                return Optional.empty();
            }
            if (column != null) {
                shape.append(outline.query.text(new Span(from, part.span().start())))
                        .append(type(column.column()));
                from = part.span().end();
            }
        }
        return Optional.of(
                shape + outline.query.text(new Span(from, value.span().end())));
    }

    private static String type(ColumnSchema column) {
        return "<" + column.type() + " " + column.collation() + ">";
    }

    /** Texts that differ only in their greatest length. */
    private boolean areTexts(int position) {
        return at(position)
                        .allMatch(output -> output.column() != null
                                && output.column().column().type().matches("(?i)(varchar|character varying).*"))
                && at(position)
                                .map(output -> Optional.ofNullable(Objects.requireNonNull(output.column())
                                        .column()
                                        .collation()))
                                .distinct()
                                .count()
                        == 1;
    }

    private boolean areExactNumbers(int position) {
        return at(position).allMatch(output -> width(output) >= 0);
    }

    /** Its place in {@link #WIDTHS}; -1 if it has none. */
    private int width(BoundQuery.Output output) {
        if (output.column() != null) {
            return width(output.column().column());
        }
        Expr value = output.item().expr();
        if (!Weights.isExact(outline, value)) {
            return -1;
        }
        IntSummaryStatistics parts = Nodes.within(value, Expr.class).stream()
                .filter(part -> !(part instanceof Expr.Operation))
                .mapToInt(part -> part instanceof Expr.Literal literal
                        ? width(literal)
                        : width(outline.query.column(part).orElseThrow().column()))
                .summaryStatistics();
        return parts.getMin() < 0 ? -1 : parts.getMax();
    }

    private int width(Expr.Literal literal) {
        return WIDTHS.indexOf(
                literal.kind() == Expr.Literal.Kind.DECIMAL
                        ? "numeric"
                        : outline.query.constant(literal) instanceof Integer ? "integer" : "");
    }

    private int width(ColumnSchema column) {
        boolean wide = column.family() == TypeFamily.DECIMAL
                || (outline.dialect == Dialect.MYSQL && column.type().matches("(?i)[a-z]*int\\b.*"));
        return WIDTHS.indexOf(wide ? "numeric" : column.type());
    }

    private boolean crosses(BoundQuery.Output output) {
        Expr value = output.item().expr();
        return Stream.concat(
                                Stream.ofNullable(output.column()),
                                Nodes.within(value, Expr.Column.class).stream()
                                        .flatMap(name -> outline.query.column(name).stream()))
                        .map(BoundColumn::column)
                        .allMatch(column -> outline.dialect == Dialect.MYSQL
                                ? column.family() != TypeFamily.FLOAT
                                : Carrier.of(outline.dialect, column).collate().isEmpty())
                && DerivedColumns.crosses(outline, value);
    }

    /** MySQL reports some types otherwise once they are gathered as computed ones. A condition does not show them. */
    private boolean keepsType(BoundQuery.Output output, Expr.Column name) {
        BoundColumn stored = output.column();
        return outline.dialect != Dialect.MYSQL
                || stored == null
                || outline.parent(name) instanceof Expr.Compare
                || DerivedColumns.isKeptType(stored.column())
                || stored.column().family() == TypeFamily.ENUM;
    }

    /** Whether the shards do nothing with a number for which its type would matter. */
    private boolean ignoresScale(Expr.Column name) {
        Node parent = outline.parent(name);
        if (parent instanceof Expr.Compare compare) {
            return Stream.of(compare.left(), compare.right())
                    .allMatch(side -> side.equals(name) || Weights.isExact(outline, side));
        }
        return !(parent instanceof Expr)
                || (parent instanceof Expr.Call call
                        && (Summary.ADDED.contains(call.function()) || Summary.IDEMPOTENT.contains(call.function())));
    }
}
