package io.kerf.engine.parse;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.ReservedWords;
import io.kerf.engine.lex.Syntax;
import java.util.List;
import java.util.Set;

/**
 * Settles the type of each token whose meaning shows in the tokens around it: whether a word is a keyword or a name, and
 * whether a parenthesis opens a query. The grammar then never has to look far ahead.
 */
final class Neighbours {
    private static final Set<String> BEFORE_KEY = Set.of("PRIMARY", "FOREIGN", "NO", "FOR");
    private static final Set<String> BEFORE_INDEX = Set.of("CREATE", "DROP", "ALTER", "UNIQUE", "USING");
    private static final Set<String> BEFORE_INTO = Set.of("INSERT", "MERGE", "REPLACE", "IGNORE");
    private static final Set<String> BEFORE_ONLY = Set.of("ROW", "ROWS", "READ", "FETCH");
    private static final Set<String> BEFORE_OPERAND =
            ReservedWords.words("SELECT DISTINCT WHERE HAVING AND OR BY AS BETWEEN CASE WHEN THEN ELSE , ( =");
    private static final Set<String> DATE_TYPES = Set.of("DATE", "TIME", "TIMESTAMP");
    private static final Set<String> SET_OPERATORS = Set.of("UNION", "INTERSECT", "EXCEPT", "MINUS");
    private static final Set<String> QUERY_ENDS = Set.of("ORDER", "LIMIT", "OFFSET", "FETCH", "FOR", ")");

    private static final Set<String> H2_ALIASES =
            ReservedWords.words("ASC COLLATE COLUMN DESC IGNORE ILIKE OUTER REFERENCES REGEXP RETURNING THEN USE");
    private static final Set<String> AFTER_ALIAS = ReservedWords.words(", ) ; FROM WHERE ON JOIN GROUP ORDER UNION");

    /** MariaDB does not reserve these options of SELECT. */
    private static final Set<String> FREE_OPTIONS = Set.of("SQL_CACHE", "SQL_NO_CACHE", "SQL_BUFFER_RESULT");

    private static final Set<String> BEFORE_OPTION =
            Set.of("SELECT", "ALL", "DISTINCT", "DISTINCTROW", "STRAIGHT_JOIN");

    private final Tokens tokens;
    private final boolean mysql;
    private final boolean postgres;

    /** Within ON DUPLICATE KEY UPDATE, VALUES is a function. */
    private boolean upserting;

    /** After INSERT or REPLACE, MySQL takes VALUE for VALUES. */
    private boolean inserting;

    private Neighbours(Tokens tokens, Dialect dialect) {
        this.tokens = tokens;
        this.mysql = dialect == Dialect.MYSQL;
        this.postgres = dialect == Dialect.POSTGRESQL;
    }

    static void settle(Tokens tokens, Syntax syntax) {
        Neighbours neighbours = new Neighbours(tokens, syntax.dialect());
        List<SqlToken> list = tokens.list();
        for (int i = 0; i < list.size(); i++) {
            if (list.get(i).lexeme == Lexeme.WORD) {
                list.get(i).setType(neighbours.wordType(i));
            }
        }
        SpecialForms.settle(tokens, syntax);
        for (int i = list.size() - 1; i >= 0; i--) {
            if (list.get(i).is(SqlParser.Open) && neighbours.opensQuery(i)) {
                list.get(i).setType(SqlParser.QueryOpen);
            }
        }
    }

    private int wordType(int i) {
        SqlToken token = tokens.get(i);
        SqlToken previous = tokens.get(i - 1);
        SqlToken next = tokens.get(i + 1);
        if (next.is(SqlParser.Dot) && next.getStartIndex() == token.end()) {
            return SqlParser.Word;
        }
        if (isBareAlias(i, token, next)) {
            return SqlParser.Word;
        }
        inserting |= token.is(SqlParser.INSERT) || token.is(SqlParser.REPLACE);
        return switch (token.getType()) {
            case SqlParser.Word, SqlParser.TIME -> namesType(i) ? SqlParser.TypeWord : token.getType();
            case SqlParser.ON -> on(i);
            case SqlParser.IN -> startsMode(i + 1) ? SqlParser.InMode : SqlParser.IN;
            case SqlParser.USING -> startsNames(i + 1) ? SqlParser.JoinUsing : SqlParser.USING;
            case SqlParser.VALUE -> {
                boolean rows = mysql && inserting && next.opensParentheses() && !previous.is("INTO");
                yield rows && !upserting ? SqlParser.VALUES : SqlParser.VALUE;
            }
            case SqlParser.SET -> {
                if (mysql && next.is(SqlParser.Open) && tokens.get(i + 2).is(SqlParser.Text)) {
                    yield SqlParser.Word;
                }
                yield mysql && (i == 0 || previous.is("PREVIEW")) ? SqlParser.SetList : SqlParser.SET;
            }
            default -> isKeyword(i, token, previous, next) ? token.getType() : SqlParser.Word;
        };
    }

    /** Whether a word that the dialect does not reserve ends a select item or a table, where it can be no keyword. */
    private boolean isBareAlias(int i, SqlToken token, SqlToken next) {
        if (!(mysql
                        ? token.is("WINDOW")
                        : postgres ? token.is("SET") || token.is("BETWEEN") : H2_ALIASES.contains(token.word))
                || !(next.lexeme == Lexeme.END || AFTER_ALIAS.contains(next.word))
                || (token.is("OUTER") && next.is("JOIN"))) {
            return false;
        }
        int depth = 0;
        for (int at = i - 1; at >= 0 && depth >= 0; at--) {
            SqlToken before = tokens.get(at);
            depth += before.is(SqlParser.Close) ? 1 : before.is(SqlParser.Open) ? -1 : 0;
            if (depth == 0 && (before.is("SELECT") || before.is("BY"))) {
                return before.is("SELECT");
            }
        }
        return false;
    }

    private boolean isKeyword(int i, SqlToken token, SqlToken previous, SqlToken next) {
        return switch (token.getType()) {
            case SqlParser.LEFT, SqlParser.RIGHT -> !next.opensParentheses();
            case SqlParser.DEFAULT -> !(mysql && next.is(SqlParser.Open));
            case SqlParser.CONVERT, SqlParser.OPERATOR -> next.is(SqlParser.Open);
            case SqlParser.ALL -> !(next.opensParentheses() && endsOperator(i - 1));
            case SqlParser.VALUES ->
                !upserting && (next.opensParentheses() || next.is("ROW") || previous.is("DEFAULT"));
            case SqlParser.KEY -> !postgres || BEFORE_KEY.contains(previous.word);
            case SqlParser.INDEX -> mysql || BEFORE_INDEX.contains(previous.word) || (!postgres && startsIndex(i));
            case SqlParser.PARTITION -> mysql || next.is("BY") || next.is("OF");
            case SqlParser.ONLY -> postgres || BEFORE_ONLY.contains(previous.word);
            case SqlParser.OUTFILE -> next.is(SqlParser.Text);
            case SqlParser.EXISTS ->
                next.opensParentheses()
                        || previous.is("IF")
                        || tokens.get(i - 2).is("IF");
            case SqlParser.LATERAL -> next.is("(") || (next.isName() && !mysql);
            case SqlParser.IGNORE -> !postgres || next.is("NULLS");
            // PostgreSQL or H2 allows these as names, and none of them can start an operand.
            case SqlParser.BETWEEN, SqlParser.ILIKE, SqlParser.REGEXP ->
                mysql || !expectsOperand(previous.is(SqlParser.NOT) ? tokens.get(i - 2) : previous);
            case SqlParser.ASC,
                    SqlParser.BY,
                    SqlParser.DESC,
                    SqlParser.COLLATE,
                    SqlParser.COLUMN,
                    SqlParser.REFERENCES,
                    SqlParser.OUTER,
                    SqlParser.THEN -> mysql || !(expectsOperand(previous) || previous.is(SqlParser.NOT));
            // H2 does not reserve these.
            case SqlParser.TrimSide ->
                mysql || postgres || (previous.is("(") && tokens.get(i - 2).is("TRIM"));
            case SqlParser.CREATE -> mysql || postgres || i == 0 || previous.is("PREVIEW");
            case SqlParser.INTO -> mysql || postgres || BEFORE_INTO.contains(previous.word);
            case SqlParser.Modifier ->
                FREE_OPTIONS.contains(token.word)
                        ? previous.is(SqlParser.Modifier) || BEFORE_OPTION.contains(previous.word)
                        : !token.is("QUICK") || previous.is("DELETE") || previous.is(SqlParser.Modifier);
            case SqlParser.TOP ->
                previous.is("SELECT") && (next.is(SqlParser.Number) || next.is(SqlParser.Parameter) || next.is("("));
            default -> true;
        };
    }

    private static boolean expectsOperand(SqlToken previous) {
        boolean closed = previous.is(SqlParser.PlainRow) || previous.is(SqlParser.Word);
        return (!closed && BEFORE_OPERAND.contains(previous.word))
                || previous.is(SqlParser.Sign)
                || previous.is(SqlParser.Operator);
    }

    private boolean endsOperator(int i) {
        // OPERATOR(schema.=) has its symbol within parentheses.
        SqlToken token = tokens.get(tokens.get(i).is(SqlParser.Close) ? i - 1 : i);
        return token.is(SqlParser.Equal)
                || token.is(SqlParser.Operator)
                || token.is("LIKE")
                || token.is("ILIKE")
                || (token.is("FROM") && tokens.get(i - 1).is("DISTINCT"));
    }

    /** Whether the word is the type of a literal such as DATE '2024-01-31'. In MySQL other words are columns. */
    private boolean namesType(int i) {
        SqlToken previous = tokens.get(i - 1);
        if (!tokens.get(i + 1).is(SqlParser.Text) || previous.is(SqlParser.OpenBrace) || previous.is(SqlParser.Dot)) {
            return false;
        }
        boolean setting = tokens.get(0).is("SET") && (i == 1 || (i == 2 && !previous.is("=")));
        return !setting && (!mysql || DATE_TYPES.contains(tokens.get(i).word));
    }

    private int on(int i) {
        SqlToken next = tokens.get(i + 1);
        SqlToken third = tokens.get(i + 2);
        if (next.is("DUPLICATE") && third.is("KEY")) {
            upserting = true;
            return SqlParser.OnUpsert;
        }
        boolean conflict = next.is("CONFLICT") && (third.is("(") || third.is("DO") || third.is("ON"));
        return conflict && !mysql && !tokens.get(0).is("CREATE") ? SqlParser.OnUpsert : SqlParser.ON;
    }

    private boolean startsMode(int i) {
        return mysql
                && (tokens.get(i).is("NATURAL")
                        || (tokens.get(i).isName() && tokens.get(i + 1).is("MODE")));
    }

    private boolean startsNames(int i) {
        SqlToken third = tokens.get(i + 2);
        return tokens.get(i).is(SqlParser.Open) && tokens.get(i + 1).isName() && (third.is(",") || third.is(")"));
    }

    /** In H2 a column may be called INDEX, but the parentheses of its type hold no name. */
    private boolean startsIndex(int i) {
        int open = tokens.get(i + 1).is(SqlParser.Open) ? i + 1 : i + 2;
        String previous = tokens.get(i - 1).word;
        boolean placed = previous.equals("USE")
                || previous.equals("ADD")
                || (previous.equals(",") && tokens.get(0).is("CREATE"));
        return placed
                && tokens.get(open).is(SqlParser.Open)
                && (tokens.get(open + 1).isName() || previous.equals("USE"));
    }

    private boolean opensQuery(int i) {
        SqlToken next = tokens.get(i + 1);
        if (next.is(SqlParser.QueryOpen)) {
            if (tokens.get(i - 1).is("AGAINST") && !postgres) {
                return false;
            }
            // ((SELECT 1) UNION …) is a query, and ((SELECT 1) + 1) and f((SELECT 1) ORDER BY a) are not.
            String after = next.close < 0 ? "" : tokens.get(next.close + 1).word;
            return SET_OPERATORS.contains(after)
                    || (QUERY_ENDS.contains(after) && !tokens.get(i - 1).is(SqlParser.Word));
        }
        return next.is(SqlParser.SELECT)
                || next.is(SqlParser.WITH)
                || next.is(SqlParser.VALUES)
                || next.is(SqlParser.BareValues)
                || next.is(SqlParser.TABLE);
    }
}
