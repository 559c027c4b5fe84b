package io.kerf.engine.parse;

import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.ReservedWords;
import java.util.Set;

/** Marks the clauses of SQL/JSON, so that only the values among them are left as the arguments of a call. */
final class JsonForms extends Forms {
    private static final Set<String> FUNCTIONS = ReservedWords.words("""
            JSON JSON_ARRAY JSON_ARRAYAGG JSON_EXISTS JSON_OBJECT JSON_OBJECTAGG JSON_QUERY JSON_SERIALIZE JSON_TABLE
            JSON_VALUE
            """);
    private static final Set<String> KINDS = Set.of("VALUE", "ARRAY", "OBJECT", "SCALAR");
    private static final Set<String> OUTCOMES = ReservedWords.words("NULL ABSENT ERROR TRUE FALSE UNKNOWN EMPTY");

    /** A table may have the name of such a function. */
    private static final Set<String> BEFORE_TABLE = Set.of("TABLE", "EXISTS", "INTO");

    JsonForms(Tokens tokens) {
        super(tokens);
    }

    void settle(int i) {
        SqlToken token = tokens.get(i);
        if (is(i, "JSON") && (is(i - 1, "IS") || (is(i - 1, "NOT") && is(i - 2, "IS")))) {
            int end = i + (KINDS.contains(tokens.get(i + 1).word) ? 2 : 1);
            if ((is(end, "WITH") || is(end, "WITHOUT")) && is(end + 1, "UNIQUE")) {
                end += is(end + 2, "KEYS") ? 3 : 2;
            }
            mark(i + 1, end, SqlParser.Tail);
        } else if (FUNCTIONS.contains(token.word)
                && token.is(SqlParser.Word)
                && isCall(i, token.word)
                && !BEFORE_TABLE.contains(tokens.get(i - 1).word)) {
            if (opensQuery(i + 1) && !is(i + 3, "UNIQUE")) {
                query(i + 1);
            } else {
                arguments(i + 1);
            }
        }
    }

    /** {@code JSON_ARRAY(SELECT … RETURNING jsonb)}. */
    private void query(int open) {
        for (int at : members(open)) {
            if (isFormat(at) || (is(at, "RETURNING") && !is(at - 1, "AS"))) {
                fill(at, tokens.get(open).close);
                return;
            }
        }
    }

    private void arguments(int open) {
        int close = tokens.get(open).close;
        int at = open + 1;
        while (at < close) {
            if (is(at, "PASSING") && endsValue(at - 1)) {
                divide(at++);
            } else if (is(at, "AS")) {
                tokens.get(at++).setType(SqlParser.Filler);
                fill(at, ++at);
            } else if (isFormat(at)) {
                int end = at + (is(at + 2, "ENCODING") ? 4 : 2);
                fill(at, end);
                at = end;
            } else if (startsOptions(at)) {
                options(at, close);
                return;
            } else {
                at = after(at);
            }
        }
    }

    /** Of all that follows the arguments, the columns of JSON_TABLE too, only a default is a value. */
    private void options(int from, int close) {
        for (int at = from; at < close; at++) {
            if (is(at, "DEFAULT") && !is(at - 1, "COLLATE")) {
                divide(at++);
                while (at < close && !is(at, "ON")) {
                    at = after(at);
                }
            }
            if (at < close && (!opensQuery(at) || is(at + 2, "UNIQUE"))) {
                tokens.get(at).setType(SqlParser.Filler);
            }
        }
    }

    private boolean startsOptions(int at) {
        SqlToken next = tokens.get(at + 1);
        if (tokens.get(at - 1).is(SqlParser.Dot)) {
            return false;
        }
        return switch (tokens.get(at).word) {
            case "RETURNING" -> next.isName();
            case "WITH", "WITHOUT" -> next.isName() && !next.is("TIME");
            case "KEEP", "OMIT" -> next.is("QUOTES");
            case "COLUMNS" -> next.is("(");
            case "DEFAULT" -> endsValue(at - 1);
            default ->
                OUTCOMES.contains(tokens.get(at).word)
                        && (next.is("ON") || (is(at, "EMPTY") && (next.is("ARRAY") || next.is("OBJECT"))));
        };
    }

    private boolean isFormat(int at) {
        return is(at, "FORMAT") && is(at + 1, "JSON");
    }

    private boolean endsValue(int at) {
        SqlToken token = tokens.get(at);
        return token.lexeme == Lexeme.SYMBOL
                ? token.is(")") || token.is("]") || token.is(SqlParser.PlainRow)
                : !token.is("COLLATE") && !token.is(SqlParser.Divider);
    }
}
