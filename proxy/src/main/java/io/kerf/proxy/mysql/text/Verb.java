package io.kerf.proxy.mysql.text;

import io.kerf.engine.lex.Mentions;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import java.util.List;

/** What a statement's first word tells the proxy. */
public enum Verb {
    QUERY("SELECT", "(", "WITH", "VALUES", "TABLE"),
    INSERT("INSERT", "REPLACE"),
    UPDATE("UPDATE"),
    DELETE("DELETE"),
    TRANSACTION("BEGIN", "COMMIT", "ROLLBACK", "START"),
    SET("SET"),
    SHOW("SHOW"),
    DESCRIBE("DESCRIBE", "DESC", "EXPLAIN"),
    USE("USE"),
    CALL("CALL"),
    LOAD("LOAD"),
    /** Nothing but comments. */
    NONE,
    OTHER;

    private static final List<Verb> ALL = List.of(values());

    @SuppressWarnings("ImmutableEnumChecker")
    private final String[] words;

    Verb(String... words) {
        this.words = words;
    }

    public static Verb of(String sql, Syntax syntax) {
        return at(new Scanner(sql, syntax));
    }

    /** As {@link #of}, but a write under MariaDB's SET STATEMENT … FOR is that write. */
    public static Verb ofWrite(String sql, Syntax syntax) {
        Verb verb = of(sql, syntax);
        Verb inner = verb == SET ? at(pastSettings(sql, syntax)) : verb;
        return inner.changesRows() ? inner : verb;
    }

    /** Settings in a comment are those of Kerf's writes to tables of its own, which are not the client's to count. */
    private static Scanner pastSettings(String sql, Syntax syntax) {
        Scanner token = new Scanner(sql, syntax);
        while (!token.isInComment() && token.accept("SET") && token.accept("STATEMENT")) {
            for (int depth = 0; !token.atEnd() && !(depth == 0 && token.accept("FOR")); token.next()) {
                depth += token.nesting();
            }
        }
        return token;
    }

    private static Verb at(Scanner first) {
        for (int i = 0; i < ALL.size(); i++) {
            for (String word : ALL.get(i).words) {
                if (first.is(word)) {
                    return ALL.get(i);
                }
            }
        }
        return first.atEnd() ? NONE : OTHER;
    }

    /** Where the RELEASE begins that ends a COMMIT or ROLLBACK; -1 if none does. */
    public static int release(String sql, Syntax syntax) {
        if (!Mentions.has(sql, "release")) {
            return -1;
        }
        Scanner token = new Scanner(sql, syntax);
        boolean ends = token.accept("COMMIT") || token.accept("ROLLBACK");
        token.accept("WORK");
        ends &= !token.accept("AND") || (token.accept("NO") && token.accept("CHAIN"));
        int start = token.start();
        return ends && !token.isInComment() && token.accept("RELEASE") && token.atEnd() ? start : -1;
    }

    public boolean changesRows() {
        return this == INSERT || this == UPDATE || this == DELETE;
    }

    /** Whether an INSERT takes its rows from a query. */
    public static boolean insertsQuery(String sql, Syntax syntax) {
        // This spares the usual one its scan.
        if (!Mentions.has(sql, "select")) {
            return false;
        }
        Scanner token = pastSettings(sql, syntax);
        for (int depth = 0; !token.atEnd() && !token.is("SELECT"); token.next()) {
            depth += token.nesting();
            if (depth == 0 && (token.is("VALUES") || token.is("VALUE") || token.is("SET"))) {
                return false;
            }
        }
        return !token.atEnd();
    }

    /** Whether these words occur in a row, outside its strings and comments. */
    public static boolean mentions(String sql, Syntax syntax, String... phrase) {
        int matched = 0;
        for (Scanner token = new Scanner(sql, syntax); !token.atEnd() && matched < phrase.length; token.next()) {
            matched = token.is(phrase[matched]) ? matched + 1 : token.is(phrase[0]) ? 1 : 0;
        }
        return matched == phrase.length;
    }
}
