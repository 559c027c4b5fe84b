package io.kerf.engine.logical;

import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.lex.Lexed;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Lets an edit move or repeat a text with parameters, which otherwise go by their order. Each carries its number in a comment. */
public final class MovedParameters {
    private static final String MARK = "/*kerf_parameter ";

    private MovedParameters() {}

    /** A text to put elsewhere, any number of times. Its original must go. */
    static String copy(Bound bound, Span span) {
        Lexed text = bound.lexed();
        StringBuilder copy = new StringBuilder(bound.text(span));
        for (int i = text.firstParameterFrom(span.end()) - 1; i >= text.firstParameterFrom(span.start()); i--) {
            copy.insert(text.parameterOffset(i) - span.start() + 1, MARK + i + "*/");
        }
        return copy.toString();
    }

    static String marked(int index) {
        return "?" + MARK + index + "*/";
    }

    /** For each parameter of an edited text, which of the original's it is; null if none has moved. */
    public static int @Nullable [] origins(Lexed original, Lexed edited) {
        String sql = edited.sql();
        int[] origins = new int[edited.parameterCount()];
        BitSet moved = new BitSet();
        for (int i = 0; i < origins.length; i++) {
            int at = edited.parameterOffset(i) + 1;
            origins[i] = -1;
            if (sql.startsWith(MARK, at) && !original.sql().contains(MARK)) {
                origins[i] = Integer.parseInt(sql, at + MARK.length(), sql.indexOf('*', at + MARK.length()), 10);
                moved.set(origins[i]);
            }
        }
        int next = -1;
        for (int i = 0; i < origins.length; i++) {
            if (origins[i] < 0) {
                next = moved.nextClearBit(next + 1);
                origins[i] = next;
            }
        }
        return moved.isEmpty() ? null : origins;
    }

    public static String unmarked(String sql) {
        return sql.replaceAll("/\\*kerf_parameter \\d+\\*/", "");
    }
}
