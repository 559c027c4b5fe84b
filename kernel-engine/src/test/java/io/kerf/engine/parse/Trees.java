package io.kerf.engine.parse;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Parses and prints trees for tests. */
public final class Trees {
    private Trees() {}

    public static Lexed lex(Syntax syntax, String sql) {
        try {
            return Lexed.of(sql, syntax, true);
        } catch (KerfException e) {
            throw new AssertionError(e);
        }
    }

    static Statement parse(Syntax syntax, String sql) {
        try {
            return Parser.parse(lex(syntax, sql));
        } catch (KerfException e) {
            throw new AssertionError(e);
        }
    }

    static Statement parse(Dialect dialect, String sql) {
        return parse(Syntax.of(dialect), sql);
    }

    static String text(String sql, Span span) {
        return sql.substring(span.start(), span.end());
    }

    /** Every field that is set, of a statement and all below it. */
    static String dump(Dialect dialect, String sql) {
        return dump(sql, parse(dialect, sql));
    }

    private static String dump(String sql, Object value) {
        if (value instanceof List<?> list) {
            return list.stream().map(item -> dump(sql, item)).collect(Collectors.joining(", ", "[", "]"));
        }
        if (value instanceof Identifier identifier) {
            return identifier.name();
        }
        if (value instanceof Name name) {
            return name.parts().stream().map(Identifier::name).collect(Collectors.joining("."));
        }
        if (value instanceof Expr.Column column) {
            return (column.table() == null ? "" : dump(sql, column.table()) + ".")
                    + column.name().name();
        }
        if (value instanceof Expr.Literal || value instanceof Expr.Parameter || value instanceof Expr.Keyword) {
            return text(sql, ((Node) value).span());
        }
        if (value instanceof Span span) {
            return "<" + text(sql, span) + ">";
        }
        if (value instanceof Select.Item item) {
            return dump(sql, item.expr())
                    + (item.alias() == null ? "" : " as " + item.alias().name());
        }
        return value instanceof Record record ? fields(sql, record) : value.toString();
    }

    private static String fields(String sql, Record record) {
        StringJoiner shown = new StringJoiner(" ", record.getClass().getSimpleName() + "(", ")");
        for (RecordComponent component : record.getClass().getRecordComponents()) {
            Object value = valueOf(record, component);
            String name = component.getName();
            boolean unset =
                    value == null || value.equals(false) || (value instanceof Collection<?> all && all.isEmpty());
            if (!unset && !name.equals("span") && !name.equals("aliasOffset")) {
                shown.add(value.equals(true) ? name : name + "=" + dump(sql, value));
            }
        }
        return shown.toString();
    }

    private static Object valueOf(Record record, RecordComponent component) {
        try {
            return component.getAccessor().invoke(record);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(component.toString(), e);
        }
    }

    /** The condition with parentheses around every part that has parts. */
    static String grouped(Syntax syntax, String condition) {
        String sql = "SELECT 1 WHERE " + condition;
        Statement statement = parse(syntax, sql);
        if (statement instanceof Statement.Unparsed unparsed) {
            return unparsed.problem();
        }
        return grouped(sql, ((Select) ((Query) statement).body()).where());
    }

    private static String grouped(String sql, Node node) {
        if (node.children().isEmpty()) {
            return text(sql, node.span());
        }
        StringBuilder shown = new StringBuilder("(");
        int at = node.span().start();
        for (Node child : node.children()) {
            shown.append(sql, at, child.span().start()).append(grouped(sql, child));
            at = child.span().end();
        }
        return shown.append(sql, at, node.span().end()).append(")").toString();
    }
}
