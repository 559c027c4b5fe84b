package io.kerf.engine.parse;

import java.util.ArrayList;
import java.util.List;

/**
 * Ways to mark the tokens of a rare construct, so that the grammar can read it as a common one and stay small: a Filler
 * holds no value, and a Divider parts two values as a comma does.
 */
abstract class Forms {
    final Tokens tokens;

    Forms(Tokens tokens) {
        this.tokens = tokens;
    }

    final boolean is(int at, String word) {
        return tokens.get(at).is(word) && !tokens.get(at - 1).is(SqlParser.Dot);
    }

    final boolean isCall(int i, String function) {
        SqlToken next = tokens.get(i + 1);
        return is(i, function) && next.is(SqlParser.Open) && next.close > i + 2;
    }

    final boolean opensQuery(int at) {
        return is(at, "(")
                && (is(at + 1, "SELECT") || is(at + 1, "WITH") || is(at + 1, "TABLE") || is(at + 1, "VALUES"));
    }

    /** The tokens within parentheses, without those within further ones. */
    final List<Integer> members(int open) {
        List<Integer> members = new ArrayList<>();
        for (int at = open + 1; at < tokens.get(open).close; at = after(at)) {
            members.add(at);
        }
        return members;
    }

    /** The next token, past the parentheses that this one may open. */
    final int after(int at) {
        return Math.max(at, tokens.get(at).close) + 1;
    }

    final void divide(int at) {
        tokens.get(at).setType(SqlParser.Divider);
    }

    final void fill(int from, int to) {
        mark(from, to, SqlParser.Filler);
    }

    /** Makes one postfix operator of these tokens. */
    final void suffix(int from, int to) {
        mark(from, to, SqlParser.Tail);
        tokens.get(from).setType(SqlParser.Suffix);
    }

    /** A query stays what it is, so that the statement fails to parse rather than hides a table. */
    final void mark(int from, int to, int type) {
        for (int at = from; at < Math.min(to, tokens.list().size() - 1); at++) {
            if (!opensQuery(at)) {
                tokens.get(at).setType(type);
            }
        }
    }
}
