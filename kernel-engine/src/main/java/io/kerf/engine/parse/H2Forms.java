package io.kerf.engine.parse;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.ReservedWords;
import java.util.Set;

/** Marks the constructs that only H2 has. */
final class H2Forms extends Forms {
    /** What can follow the subject of a CASE, also after NOT. */
    private static final Set<String> TESTS =
            ReservedWords.words("= <> != < <= > >= && IS IN LIKE BETWEEN ILIKE REGEXP");

    /** After these, DAY is a field, a function or a name. */
    private static final Set<String> BEFORE_FIELD = Set.of("(", ",", "AS", "TO", "INTERVAL", "COLUMN");

    /** After these, FORMAT is a column, which may be of the type JSON. */
    private static final Set<String> BEFORE_COLUMN = ReservedWords.words("( , ADD COLUMN EXISTS ALTER MODIFY SELECT");

    /** {@code FINAL TABLE (…)} holds a write. */
    private static final Set<String> DELTAS = Set.of("OLD", "NEW", "FINAL");

    /** An insert's own rows keep their parentheses, which is where a generated key goes. */
    private boolean beforeRows;

    /** Within ON DUPLICATE KEY UPDATE, VALUES is a function. */
    private boolean upserting;

    H2Forms(Tokens tokens) {
        super(tokens);
    }

    void settle(int i) {
        SqlToken token = tokens.get(i);
        if (tokens.get(i - 1).is(SqlParser.Dot) || token.is(SqlParser.Filler) || token.is(SqlParser.Tail)) {
            return;
        }
        switch (token.word) {
            case "INSERT", "MERGE", "REPLACE" ->
                beforeRows |= is(i + 1, "INTO") || (is(i - 1, "THEN") && is(0, "MERGE"));
            case "SELECT" -> beforeRows = false;
            case "DUPLICATE" -> upserting |= is(i + 1, "KEY");
            case "VALUES" -> {
                if (!beforeRows && !upserting && !is(i - 1, "DEFAULT")) {
                    token.setType(SqlParser.BareValues);
                }
            }
            case "WHEN", "," -> test(i);
            case "OF" -> {
                if (is(i + 1, "(") && (is(i - 1, "IS") || (is(i - 1, "NOT") && is(i - 2, "IS")))) {
                    token.setType(SqlParser.Word);
                    mark(i + 1, after(i + 1), SqlParser.Tail);
                }
            }
            case "EXCEPT" -> {
                if (is(i + 1, "(") && tokens.get(i - 1).is("*") && !holdsQuery(i + 1)) {
                    token.setType(SqlParser.Operator);
                }
            }
            case "UNIQUE" -> unique(i);
            case "FORMAT" -> {
                if (is(i + 1, "JSON")
                        && !token.is(SqlParser.Divider)
                        && !BEFORE_COLUMN.contains(tokens.get(i - 1).word)) {
                    suffix(i, i + 2);
                }
            }
            case "LARGE" -> {
                if (is(i + 1, "OBJECT")) {
                    mark(i, i + 2, SqlParser.TypeSuffix);
                }
            }
            case "CAST", "LISTAGG", "TABLE", "TABLE_DISTINCT" -> {
                if (isCall(i, token.word) && !(token.is("TABLE") && DELTAS.contains(tokens.get(i - 1).word))) {
                    call(token, i + 1);
                }
            }
            default -> {
                if (token.is(SqlParser.Unit) && qualifies(i)) {
                    int end = afterUnit(i);
                    suffix(i, is(end, "TO") && tokens.get(end + 1).is(SqlParser.Unit) ? afterUnit(end + 1) : end);
                }
            }
        }
    }

    /** {@code CASE x WHEN > 1, IS NULL}. */
    private void test(int i) {
        int at = is(i + 1, "NOT") ? i + 2 : i + 1;
        SqlToken operator = tokens.get(at);
        boolean mayBeName = operator.is("ILIKE") || operator.is("REGEXP");
        SqlToken pattern = tokens.get(at + 1);
        boolean value = pattern.is(SqlParser.Text)
                || pattern.is(SqlParser.Parameter)
                || (is(i, "WHEN") && (pattern.is(SqlParser.Word) || pattern.is(SqlParser.Quoted) || pattern.is("(")));
        if (TESTS.contains(operator.word) && (!mayBeName || value)) {
            tokens.get(i).setType(SqlParser.Tested);
            operator.setType(Keywords.typeOf(operator.lexeme, operator.word, Dialect.H2));
        }
    }

    private void unique(int i) {
        int open = !is(i + 1, "NULLS") ? i + 1 : is(i + 2, "DISTINCT") ? i + 3 : i + 4;
        if (holdsQuery(open)) {
            tokens.get(i).setType(SqlParser.EXISTS);
            mark(i + 1, open, SqlParser.Tail);
        }
    }

    private boolean holdsQuery(int open) {
        return opensQuery(open) || (is(open, "(") && is(open + 1, "("));
    }

    private void call(SqlToken function, int open) {
        boolean table = function.word.startsWith("TABLE");
        int column = open + 1;
        boolean typed = false;
        for (int at : members(open)) {
            if (function.is("CAST") && typed && is(at, "FORMAT") && !is(at - 1, "AS")) {
                divide(at);
                return;
            } else if (function.is("LISTAGG") && is(at, "ON")) {
                fill(at, tokens.get(open).close);
                return;
            } else if (table && is(at, "=") && column > 0) {
                // TABLE(id INT = ARRAY[1, 2], …)
                function.setType(SqlParser.Word);
                fill(column, at + 1);
                column = -1;
            } else if (table && is(at, ",")) {
                column = at + 1;
            }
            typed |= is(at, "AS");
        }
    }

    /** Whether the unit may make an interval of a value, as in {@code d + n DAY}. Where none precedes, it is still a name. */
    private boolean qualifies(int i) {
        SqlToken previous = tokens.get(i - 1);
        boolean literal =
                (previous.is(SqlParser.Text) || previous.is(SqlParser.Number) || previous.is(SqlParser.Parameter))
                        && (is(i - 2, "INTERVAL")
                                || (is(i - 3, "INTERVAL") && tokens.get(i - 2).is(SqlParser.Sign)));
        boolean called = is(i + 1, "(") && (afterUnit(i) == i + 1 || !endsValue(previous));
        return !literal && !called && (previous.is(SqlParser.PlainRow) || !BEFORE_FIELD.contains(previous.word));
    }

    private static boolean endsValue(SqlToken token) {
        return token.is(")") || token.is("]") || token.is(SqlParser.Word) || token.word.isEmpty();
    }

    /** Past its precision, if it has one. */
    private int afterUnit(int unit) {
        boolean sized = is(unit + 1, "(") && tokens.get(unit + 2).is(SqlParser.Number);
        return sized ? after(unit + 1) : unit + 1;
    }
}
