package io.kerf.engine.source;

import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/** The names in a statement or a body of code, found without parsing it. Keywords are among them. */
public final class Words {
    private Words() {}

    /** In lower case, up to an offset. A text's words count too, since code may run it. */
    static Set<String> of(String sql, int end) {
        Set<String> words = new HashSet<>();
        int limit = Math.min(end, sql.length());
        for (int start = 0, at = 0; at <= limit; at++) {
            char c = at < limit ? sql.charAt(at) : ' ';
            if (!Character.isLetterOrDigit(c) && c != '_') {
                if (at > start && !Character.isDigit(sql.charAt(start))) {
                    words.add(sql.substring(start, at).toLowerCase(Locale.ROOT));
                }
                start = at + 1;
            }
        }
        return words;
    }

    static Set<String> of(String sql) {
        return of(sql, sql.length());
    }

    /** Whether these words may name an object, whose name may be quoted and have several. */
    public static boolean name(Set<String> words, String object) {
        return words.containsAll(of(object));
    }
}
