package io.kerf.engine.parse;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.ReservedWords;
import java.util.HashMap;
import java.util.Map;

/** The token type of each word and symbol in each dialect, before its neighbours are looked at. */
final class Keywords {
    private static final Map<String, Integer> MYSQL = table(Dialect.MYSQL);
    private static final Map<String, Integer> POSTGRESQL = table(Dialect.POSTGRESQL);
    private static final Map<String, Integer> H2 = table(Dialect.H2);

    private Keywords() {}

    static int typeOf(Lexeme kind, String word, Dialect dialect) {
        Map<String, Integer> table = dialect == Dialect.MYSQL ? MYSQL : dialect == Dialect.H2 ? H2 : POSTGRESQL;
        return switch (kind) {
            case WORD -> table.getOrDefault(word, SqlParser.Word);
            case SYMBOL -> word.startsWith("$") ? SqlParser.Invalid : table.getOrDefault(word, SqlParser.Operator);
            case QUOTED_NAME -> SqlParser.Quoted;
            case INTEGER, DECIMAL, APPROXIMATE -> SqlParser.Number;
            case STRING, OTHER_LITERAL -> SqlParser.Text;
            case PARAMETER -> SqlParser.Parameter;
            case VARIABLE -> SqlParser.Variable;
            case NUMBERED_PARAMETER, UNCLOSED, END -> SqlParser.Invalid;
        };
    }

    private static Map<String, Integer> table(Dialect dialect) {
        Map<String, Integer> table = new HashMap<>();
        for (int type = 1; type <= SqlParser.VOCABULARY.getMaxTokenType(); type++) {
            // Words are looked up in upper case, so they never match a name such as Open.
            table.put(SqlParser.VOCABULARY.getSymbolicName(type), type);
        }
        marks(table);
        put(table, SqlParser.Unit, "YEAR MONTH DAY HOUR MINUTE SECOND");
        put(table, SqlParser.TypeSuffix, "PRECISION VARYING UNSIGNED ZEROFILL");
        put(table, SqlParser.TrimSide, "BOTH LEADING TRAILING");
        put(table, SqlParser.Lifetime, "TEMP TEMPORARY UNLOGGED");
        put(table, SqlParser.Skip, "SKIP");
        if (dialect == Dialect.MYSQL) {
            mysql(table);
        } else {
            put(table, SqlParser.Word, "XOR DIV MOD BINARY STRAIGHT_JOIN FORCE LOCK MATCH OUTFILE FULLTEXT SPATIAL");
        }
        if (dialect == Dialect.POSTGRESQL) {
            put(table, SqlParser.Word, "REGEXP CONVERT USE");
            put(table, SqlParser.ANALYZE, "ANALYSE");
            put(table, SqlParser.Arrow, "=> :=");
        } else {
            put(table, SqlParser.Word, "ISNULL NOTNULL SIMILAR OVERLAPS OPERATOR VARIADIC TABLESAMPLE CONCURRENTLY");
        }
        if (dialect == Dialect.H2) {
            put(table, SqlParser.EXCEPT, "MINUS");
            put(table, SqlParser.Word, "LATERAL");
        } else {
            put(table, SqlParser.Word, "QUALIFY TOP");
        }
        return table;
    }

    private static void marks(Map<String, Integer> table) {
        put(table, SqlParser.Open, "(");
        put(table, SqlParser.Close, ")");
        put(table, SqlParser.OpenBracket, "[");
        put(table, SqlParser.CloseBracket, "]");
        put(table, SqlParser.OpenBrace, "{");
        put(table, SqlParser.CloseBrace, "}");
        put(table, SqlParser.Comma, ",");
        put(table, SqlParser.Dot, ".");
        put(table, SqlParser.Semicolon, ";");
        put(table, SqlParser.Colon, ":");
        put(table, SqlParser.DoubleColon, "::");
        put(table, SqlParser.Equal, "=");
        put(table, SqlParser.Star, "*");
        put(table, SqlParser.Sign, "+ -");
    }

    private static void mysql(Map<String, Integer> table) {
        put(table, SqlParser.Word, "ARRAY FULL ILIKE SYMMETRIC ASYMMETRIC");
        put(table, SqlParser.NULL, "\\N");
        put(table, SqlParser.UnitInterval, "INTERVAL");
        put(table, SqlParser.DISTINCT, "DISTINCTROW");
        put(table, SqlParser.REGEXP, "RLIKE");
        put(table, SqlParser.OUTFILE, "DUMPFILE");
        put(table, SqlParser.PERSIST, "PERSIST_ONLY");
        put(table, SqlParser.Modifier, """
                HIGH_PRIORITY LOW_PRIORITY DELAYED QUICK SQL_SMALL_RESULT SQL_BIG_RESULT SQL_BUFFER_RESULT SQL_CACHE
                SQL_NO_CACHE SQL_CALC_FOUND_ROWS
                """);
        put(table, SqlParser.Unit, """
                MICROSECOND WEEK QUARTER YEAR_MONTH DAY_HOUR DAY_MINUTE DAY_SECOND DAY_MICROSECOND HOUR_MINUTE
                HOUR_SECOND HOUR_MICROSECOND MINUTE_SECOND MINUTE_MICROSECOND SECOND_MICROSECOND SQL_TSI_SECOND
                SQL_TSI_MINUTE SQL_TSI_HOUR SQL_TSI_DAY SQL_TSI_WEEK SQL_TSI_MONTH SQL_TSI_QUARTER SQL_TSI_YEAR
                """);
    }

    private static void put(Map<String, Integer> table, int type, String words) {
        for (String word : ReservedWords.words(words)) {
            table.put(word, type);
        }
    }
}
