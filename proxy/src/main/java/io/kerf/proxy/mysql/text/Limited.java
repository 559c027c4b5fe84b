package io.kerf.proxy.mysql.text;

import io.kerf.engine.lex.Mentions;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import java.util.regex.Pattern;

/**
 * A statement without the SET STATEMENT … FOR by which MariaDB's drivers give it a timeout or a row limit. Kerf applies
 * those to the whole statement, where each shard would apply them to its part.
 *
 * @param millis zero for no timeout
 * @param rows {@link #NO_LIMIT} unless the statement has its own sql_select_limit
 * @param plainQuery whether it is a query that can name no system variable, nor a table of them
 */
public record Limited(String sql, Verb verb, long millis, long rows, boolean plainQuery) {
    public static final long NO_LIMIT = Long.MAX_VALUE;

    /** A year in seconds, to which the server cuts a timeout too. */
    private static final double LONGEST = 31_536_000;

    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,20}(\\.[0-9]{0,20})?");

    private Limited(String sql, Verb verb, long millis, long rows) {
        this(sql, verb, millis, rows, verb == Verb.QUERY && !sql.contains("@@") && !Mentions.has(sql, "_variables"));
    }

    /** One that sets any other variable stays as it is. */
    public static Limited of(String sql, Syntax syntax) {
        Limited whole = new Limited(sql, Verb.of(sql, syntax), 0, NO_LIMIT);
        Scanner token = whole.verb == Verb.SET ? new Scanner(sql, syntax) : null;
        if (token == null || !token.accept("SET") || !token.accept("STATEMENT")) {
            return whole;
        }
        whole = new Limited(sql, Verb.ofWrite(sql, syntax), 0, NO_LIMIT);
        long millis = 0;
        long rows = NO_LIMIT;
        do {
            boolean time = token.accept("max_statement_time");
            if (!(time || token.accept("sql_select_limit"))
                    || !token.accept("=")
                    || !NUMBER.matcher(token.text()).matches()) {
                return whole;
            }
            double value = Double.parseDouble(token.text());
            millis = time ? (long) Math.ceil(Math.min(value, LONGEST) * 1000) : millis;
            rows = time ? rows : (long) value;
            token.next();
        } while (token.accept(","));
        if (!token.is("FOR") || token.isInComment()) {
            return whole;
        }
        String rest = sql.substring(token.end());
        return new Limited(rest, Verb.ofWrite(rest, syntax), millis, rows);
    }

    public Limited with(String changed) {
        return changed.equals(sql) ? this : new Limited(changed, verb, millis, rows);
    }

    /** The most rows to send, given the session's sql_select_limit. A LIMIT goes before either. */
    public long mostRows(long ofSession, Syntax syntax) {
        long most = rows != NO_LIMIT ? rows : ofSession;
        if (most == NO_LIMIT || (verb != Verb.QUERY && verb != Verb.SHOW)) {
            return NO_LIMIT;
        }
        int depth = 0;
        for (Scanner token = new Scanner(sql, syntax); !token.atEnd(); token.next()) {
            depth += token.nesting();
            if (depth == 0 && (token.is("LIMIT") || token.is("FETCH"))) {
                return NO_LIMIT;
            }
        }
        return most;
    }
}
