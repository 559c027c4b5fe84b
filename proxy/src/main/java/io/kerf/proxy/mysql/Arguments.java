package io.kerf.proxy.mysql;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Parser;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.packet.FieldType;
import io.kerf.proxy.mysql.text.Placeholders;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes the values of EXECUTE ... USING as literals that give a query the columns which parameters would. */
final class Arguments {
    private static final int NOT_NULL = 1;
    private static final int UNSIGNED = 0x20;
    private static final int BIGINT_LENGTH = 20;

    /** The parameters in a select list, where no literal has to choose a shard. */
    private final Set<Integer> selected = new HashSet<>();

    /** By column, the parameter that is all of it. */
    private final Map<Integer, Integer> bare = new HashMap<>();

    /** The columns that are worked out from a parameter. */
    private final Set<Integer> computed = new HashSet<>();

    private final List<Column> described;

    Arguments(String sql, List<Column> described, Syntax syntax) throws SQLException {
        this.described = described;
        if (!sql.contains("?") || !(Parser.parse(Lexed.of(sql, syntax, true)) instanceof Query query)) {
            return;
        }
        for (Node node : query.descendants()) {
            if (node instanceof Select.Item item) {
                addSelected(item);
            }
        }
        List<Select.Item> items = query.body() instanceof Select select ? select.items() : List.of();
        boolean beforeStar = true;
        for (int i = 0; i < items.size(); i++) {
            beforeStar &= !(items.get(i).expr() instanceof Expr.Star);
            int column = beforeStar ? i : described.size() - items.size() + i;
            if (items.get(i).expr() instanceof Expr.Parameter parameter) {
                bare.put(column, parameter.index());
            } else if (items.get(i).descendants().stream().anyMatch(Expr.Parameter.class::isInstance)) {
                computed.add(column);
            }
        }
    }

    /** Not those of a subquery's other clauses. */
    private void addSelected(Node node) {
        if (node instanceof Expr.Parameter parameter) {
            selected.add(parameter.index());
        } else if (!(node instanceof Query)) {
            node.children().forEach(this::addSelected);
        }
    }

    /** Those of its columns that show a question mark. */
    List<String> labels() {
        return described.stream()
                .map(column -> column.names().label())
                .filter(label -> label.contains("?"))
                .toList();
    }

    String literal(int index, Evaluation.Typed argument, Syntax syntax) {
        String literal = Placeholders.literal(argument.value(), syntax);
        Column column = argument.column();
        if (argument.value() == null) {
            return literal;
        }
        return switch (column.type()) {
            case FieldType.DATE -> "DATE " + literal;
            case FieldType.TIME -> "TIME " + literal;
            case FieldType.DATETIME, FieldType.TIMESTAMP -> "TIMESTAMP " + literal;
            case FieldType.FLOAT, FieldType.DOUBLE -> selected.contains(index) ? "(" + literal + " * 1e0)" : literal;
            case FieldType.LONG, FieldType.LONGLONG ->
                selected.contains(index) && column.length() > literal.length() ? widened(literal, column) : literal;
            default -> literal;
        };
    }

    /** The branch that is not taken gives it the argument's length. */
    private static String widened(String literal, Column column) {
        int length = (int) Math.min(column.length(), BIGINT_LENGTH);
        return (column.flags() & UNSIGNED) != 0
                ? "CAST(" + literal + " AS UNSIGNED)"
                : "IF(1, " + literal + ", -" + "1".repeat(length - 1) + ")";
    }

    /** What no literal can say, such as that a text is a LONGTEXT, as a variable's is, or that an expression may be NULL. */
    List<ColumnCache.Defined> correct(List<ColumnCache.Defined> columns, List<Evaluation.Typed> values, Client client) {
        if (selected.isEmpty() || columns.size() != described.size()) {
            return columns;
        }
        List<ColumnCache.Defined> corrected = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i).column();
            Integer parameter = bare.get(i);
            if (parameter != null) {
                column = like(values.get(parameter).column(), column);
            } else if (computed.contains(i) && (described.get(i).flags() & NOT_NULL) == 0) {
                column = column.without(NOT_NULL);
            }
            corrected.add(ColumnCache.encode(column, client));
        }
        return corrected;
    }

    private static Column like(Column argument, Column literal) {
        if (literal.type() == FieldType.VAR_STRING && FieldType.isBlob(argument.type())) {
            return literal.typed(argument.type(), literal.length() * (literal.isText() ? 4 : 1));
        }
        boolean whole = argument.type() == FieldType.LONG || argument.type() == FieldType.LONGLONG;
        return whole && literal.type() != FieldType.NULL
                ? literal.typed(argument.type(), argument.length()).with(argument.flags() & UNSIGNED)
                : literal;
    }
}
