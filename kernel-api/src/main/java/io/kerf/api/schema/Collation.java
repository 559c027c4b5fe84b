package io.kerf.api.schema;

/**
 * How a column's text compares, with its type taken into account.
 *
 * @param name the database's name for it
 * @param exact whether only identical texts are equal: it ignores neither case, accents nor trailing spaces
 * @param codePointOrder whether it sorts by code point, trailing spaces aside; H2 sorts by UTF-16 unit instead
 * @param padded whether it compares as if the shorter text were padded with spaces. PostgreSQL and H2 strip
 *     trailing spaces instead, which sorts otherwise only where a text holds a control character
 */
public record Collation(String name, boolean exact, boolean codePointOrder, boolean padded) {
    /** The character set of one of MySQL's collations, with which its name starts. */
    public static String charsetOf(String name) {
        int end = name.indexOf('_');
        return end < 0 ? name : name.substring(0, end);
    }
}
