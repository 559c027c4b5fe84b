package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.driver.Guarded;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells the reads that a {@link Guard} can take: of plain tables, with common functions. Its list of tables may be out of
 * date, at the cost of a round trip. Any thread may use it.
 */
final class PlainReads {
    private static final int MOST_REMEMBERED = 1024;
    /** Beyond this, a reset costs little in comparison. */
    private static final int LONGEST = 4096;

    /** The words that may go before a parenthesis. */
    private static final Set<String> KEYWORDS = words(
            "SELECT FROM JOIN WHERE ON USING AND OR NOT IN EXISTS ANY ALL SOME AS BY HAVING WHEN THEN ELSE CASE"
                    + " BETWEEN LIKE UNION INTERSECT EXCEPT DISTINCT OVER VALUES ROW LIMIT DECIMAL NUMERIC CHAR VARCHAR");

    /** Those that may go right before one. No stored function of MySQL can take their place. */
    private static final Set<String> FUNCTIONS =
            words("COUNT SUM MIN MAX AVG COALESCE NULLIF IFNULL IF CAST CONVERT CONCAT CONCAT_WS REPLACE LOWER UPPER"
                    + " LENGTH CHAR_LENGTH TRIM SUBSTRING SUBSTR LEFT RIGHT ABS ROUND FLOOR CEIL MOD GREATEST LEAST NOW DATE"
                    + " DATE_FORMAT ROW_NUMBER RANK DENSE_RANK HEX WEIGHT_STRING COLLATION CHARSET DATABASE VERSION");

    private static final Set<String> OF_POSTGRESQL = words("FILTER ARRAY OFFSET DATE_TRUNC CURRENT_SETTING");
    private static final Set<String> AFTER_TABLES =
            words("SELECT WHERE GROUP HAVING UNION INTERSECT EXCEPT ORDER LIMIT");
    private static final Set<String> BEFORE_TABLE = words("FROM JOIN STRAIGHT_JOIN TABLE");
    private static final Set<String> NO_ALIAS =
            words("JOIN INNER LEFT RIGHT CROSS NATURAL STRAIGHT_JOIN ON USING WINDOW OFFSET FETCH");

    /** With these a hint would change the plan, or have to stand elsewhere. */
    private static final Set<String> NO_HINT = words("GROUP DISTINCT DISTINCTROW FOR PARTITION INDEX KEY TABLE");

    /** A WHERE could run any expression. */
    private static final Pattern SHOWS_VALUES =
            Pattern.compile("(?i)SHOW (?:SESSION |GLOBAL )?(?:STATUS|VARIABLES)(?: LIKE (?:'[^']*'|\\?))?");

    private static final Pattern INSERT_ID = Pattern.compile("(?i)(?:@@\\S*)?(?:last_insert_id|identity)");

    private final Syntax syntax;
    private final boolean mysql;
    private final Set<String> tables;
    private final Set<String> databases;
    private final Set<String> functions = new HashSet<>(FUNCTIONS);
    private final Map<String, String> known = new ConcurrentHashMap<>();

    /** The names are in lower case. */
    PlainReads(Syntax syntax, Set<String> tables, Set<String> databases, Set<String> storedFunctions) {
        this.syntax = syntax;
        this.tables = tables;
        this.databases = databases;
        mysql = syntax.dialect() == Dialect.MYSQL;
        if (!mysql) {
            functions.addAll(OF_POSTGRESQL);
        }
        functions.removeIf(name -> storedFunctions.contains(name.toLowerCase(Locale.ROOT)));
    }

    private static Set<String> words(String list) {
        return Set.of(list.split(" "));
    }

    /** A plain read, on MySQL with a hint after each table; null for any other text. */
    @Nullable
    String hinted(String sql) {
        String hinted = known.get(sql);
        // The client may read backslashes otherwise.
        if (hinted == null && sql.length() <= LONGEST && sql.indexOf('\\') < 0) {
            hinted = scan(sql);
            if (hinted != null && known.size() < MOST_REMEMBERED) {
                known.put(sql, hinted);
            }
        }
        return hinted;
    }

    private @Nullable String scan(String sql) {
        if (mysql && SHOWS_VALUES.matcher(sql).matches()) {
            return sql;
        }
        Scanner text = new Scanner(sql, syntax);
        if (!text.is("SELECT") && !text.is("(")) {
            return null;
        }
        StringBuilder hinted = new StringBuilder();
        int copied = 0;
        // For each depth of parentheses, whether a comma goes before a table, and whether a select list is open.
        BitSet amongTables = new BitSet();
        BitSet amongItems = new BitSet();
        int depth = 0;
        boolean table = false;
        while (!text.atEnd()) {
            if (text.isInComment() || text.is(";") || text.is("INTO") || text.is(":=")) {
                return null;
            }
            if (text.accept("(")) {
                amongTables.set(++depth, table);
                continue;
            }
            if (text.isSymbol()) {
                // MySQL has {OJ t ...} and .t
                if (table) {
                    return null;
                }
                if (text.is(")") && depth > 0) {
                    amongItems.clear(depth--);
                }
                table = text.is(",") && amongTables.get(depth);
                text.next();
                continue;
            }
            Name name = read(text);
            if (!isPlain(name, text)) {
                return null;
            }
            String word = name.word();
            if (table && !word.equals("SELECT") && !word.equals("DUAL")) {
                // In a select list, the hint would show in the label.
                if (!name.own() || !tables.contains(name.last()) || (mysql && !amongItems.isEmpty())) {
                    return null;
                }
                if (mysql) {
                    int end = endOfAlias(text, name.end());
                    hinted.append(sql, copied, end).append(Guarded.HINT);
                    copied = end;
                }
            }
            table = BEFORE_TABLE.contains(word);
            if (table || AFTER_TABLES.contains(word)) {
                amongTables.set(depth, table);
                amongItems.set(depth, word.equals("SELECT"));
            }
        }
        return copied == 0 ? sql : hinted.append(sql, copied, sql.length()).toString();
    }

    /**
     * A token with those that dots join to it.
     *
     * @param word in upper case; empty unless it is one unquoted word
     * @param last its last part, in lower case
     * @param own whether it may be of this source's database
     * @param value whether it is a variable or a number
     */
    private record Name(String word, String last, boolean own, boolean value, int end) {}

    private Name read(Scanner text) {
        boolean value = text.isVariable() || (text.isLiteral() && text.string() == null);
        String last = text.isVariable() ? text.text() : lowerName(text);
        Name name = new Name(text.word(), last, true, value, text.end());
        for (text.next(); !BEFORE_TABLE.contains(name.word()) && text.accept("."); text.next()) {
            name = new Name("", lowerName(text), !mysql || databases.contains(name.last()), false, text.end());
        }
        return name;
    }

    /** Whether it neither calls unknown code nor touches a sequence. The text stands after it. */
    private boolean isPlain(Name name, Scanner text) {
        String word = name.word();
        // Kerf gives the connection the client's own insert id for such a statement.
        if (INSERT_ID.matcher(name.last()).matches()
                || name.last().endsWith("nextval")
                || (mysql && NO_HINT.contains(word))) {
            return false;
        }
        return !text.is("(")
                || name.value()
                || KEYWORDS.contains(word)
                || (functions.contains(word) && (!mysql || text.start() == name.end()));
    }

    /** Moves past the alias of a MySQL table, if it has one. Returns where that or the table ends. */
    private static int endOfAlias(Scanner text, int endOfTable) {
        String word = text.word();
        if (!text.accept("AS")
                && (text.name() == null
                        || AFTER_TABLES.contains(word)
                        || NO_ALIAS.contains(word)
                        || NO_HINT.contains(word))) {
            return endOfTable;
        }
        int end = text.end();
        text.next();
        return end;
    }

    private static String lowerName(Scanner text) {
        return Objects.requireNonNullElse(text.name(), "").toLowerCase(Locale.ROOT);
    }
}
