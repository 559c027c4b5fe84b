package io.kerf.engine.rewrite;

import io.kerf.api.sql.Dialect;

/** MySQL labels a column with the text of its expression. An edited one keeps that label as an alias. */
public final class MySqlLabels {
    static final int LONGEST = 255;

    private MySqlLabels() {}

    /** The text as the server would cut and store it. An alias cannot hold the characters that it replaces. */
    public static String of(String expression) {
        return expression
                .substring(0, Math.min(expression.length(), LONGEST))
                .replaceAll("[^\\x{1}-\\x{FFFF}]|\\p{Cs}", "?");
    }

    static String quoted(String expression) {
        return Dialect.MYSQL.quote(of(expression));
    }
}
