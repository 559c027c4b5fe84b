package io.kerf.proxy.mysql.text;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes values in the place of a statement's question marks. */
public final class Placeholders {
    private static final Set<String> BEFORE_ITEM = Set.of("SELECT", "DISTINCT", "ALL", "RETURNING");
    private static final Set<String> AFTER_ITEM = Set.of("FROM", "WHERE", "ORDER", "LIMIT", "UNION", "INTO", "FOR");

    private Placeholders() {}

    /** Of the value's own type. */
    public static String literal(@Nullable Object value, Syntax syntax) {
        if (value instanceof byte[] bytes) {
            return "_binary X'" + HexFormat.of().formatHex(bytes) + "'";
        }
        if (value instanceof Double || value instanceof Float) {
            return "(" + value + (value.toString().contains("E") ? ")" : "e0)");
        }
        return syntax.literal(value);
    }

    /** The labels are those of the statement's columns that show a question mark, which they keep. */
    public static String fill(String sql, List<String> literals, List<String> labels, Syntax syntax) {
        StringBuilder out = new StringBuilder();
        Iterator<String> next = literals.iterator();
        int copied = 0;
        int depth = 0;
        int item = -1;
        for (Scanner token = new Scanner(sql, syntax); !token.atEnd(); ) {
            int end = token.end();
            depth += token.nesting();
            boolean separates = depth == 0 && (token.is(",") || BEFORE_ITEM.contains(token.word()));
            if (token.is("?")) {
                out.append(sql, copied, token.start())
                        .append(' ')
                        .append(next.next())
                        .append(' ');
                copied = end;
            }
            token.next();
            if (separates) {
                item = token.start();
            } else if (depth == 0
                    && item >= 0
                    && (token.atEnd() || token.is(",") || AFTER_ITEM.contains(token.word()))) {
                String label = sql.substring(item, end);
                if (labels.contains(label)) {
                    out.append(sql, copied, end).append(" AS ").append(Dialect.MYSQL.quote(label));
                    copied = end;
                }
                if (!token.is(",")) {
                    // Later lists are not those of its columns.
                    labels = List.of();
                }
            }
        }
        return out.append(sql, copied, sql.length()).toString();
    }
}
