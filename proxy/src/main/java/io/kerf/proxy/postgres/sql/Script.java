package io.kerf.proxy.postgres.sql;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;

/** The statements of one message, cut off one at a time. Each keeps the comments before it, which may be hints. */
public final class Script {
    private final String sql;
    private final Syntax syntax;
    private final Scanner tokens;
    private int start;
    private int counted;
    private int characters;

    public Script(String sql, Syntax syntax) {
        this.sql = sql;
        this.syntax = syntax;
        this.tokens = new Scanner(sql, syntax);
        skipEmpty();
    }

    private void skipEmpty() {
        while (tokens.is(";")) {
            start = tokens.end();
            tokens.next();
        }
    }

    public boolean hasNext() {
        return !tokens.atEnd();
    }

    /** Where the next statement starts. */
    public int position() {
        return start;
    }

    public Request next() {
        int from = start;
        boolean creates = tokens.is("CREATE");
        int depth = 0;
        int blocks = 0;
        // A rule has semicolons within parentheses, and a routine within BEGIN ATOMIC.
        while (!tokens.atEnd() && !(tokens.is(";") && depth <= 0 && blocks == 0)) {
            depth += tokens.nesting();
            if (creates && tokens.accept("BEGIN")) {
                blocks += tokens.is("ATOMIC") ? 1 : 0;
                continue;
            }
            if (blocks > 0) {
                blocks += tokens.is("CASE") ? 1 : tokens.is("END") ? -1 : 0;
            }
            tokens.next();
        }
        String text = sql.substring(from, tokens.atEnd() ? sql.length() : tokens.start());
        skipEmpty();
        characters += sql.codePointCount(counted, from);
        counted = from;
        return Request.of(text, syntax, characters);
    }
}
