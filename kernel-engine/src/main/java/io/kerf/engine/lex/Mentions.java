package io.kerf.engine.lex;

/** The quick test that spares most statements a scan or a parse. */
public final class Mentions {
    private Mentions() {}

    /**
     * Whether a text has a word anywhere, in any case of letters. It stops only at the word's underscore, if that has one.
     *
     * @param word in lower case
     */
    public static boolean has(String sql, String word) {
        int anchor = Math.max(0, word.indexOf('_'));
        char lower = word.charAt(anchor);
        char upper = Character.toUpperCase(lower);
        return has(sql, word, anchor, lower) || (upper != lower && has(sql, word, anchor, upper));
    }

    private static boolean has(String sql, String word, int anchor, char letter) {
        for (int at = sql.indexOf(letter, anchor); at >= 0; at = sql.indexOf(letter, at + 1)) {
            if (sql.regionMatches(true, at - anchor, word, 0, word.length())) {
                return true;
            }
        }
        return false;
    }
}
