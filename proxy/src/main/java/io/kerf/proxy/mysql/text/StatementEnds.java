package io.kerf.proxy.mysql.text;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.Set;

/** Finds where each of several statements ends. The semicolons within a body of code end nothing. */
public final class StatementEnds {
    private static final Set<String> STORED = Set.of("PROCEDURE", "FUNCTION", "TRIGGER", "EVENT", "PACKAGE");
    private static final Set<String> NOT_STORED = Set.of("TABLE", "VIEW", "INDEX", "DATABASE", "SCHEMA", "SEQUENCE");
    private static final Set<String> BLOCKS = Set.of("IF", "LOOP", "WHILE", "REPEAT", "FOR");

    /** After these, BEGIN is the name of a column. */
    private static final Set<String> BEFORE_NAME =
            Set.of(".", ",", "(", "=", "SELECT", "SET", "BY", "WHERE", "AND", "OR", "DECLARE", "INTO");

    /** The open blocks: BEGIN and CASE, and outside those also IF and the loops. */
    private final Deque<String> open = new ArrayDeque<>();

    private String previous = "";
    private boolean inCondition;

    private StatementEnds() {}

    /** The offset of the semicolon that ends a statement, or else the length of the text. */
    public static int next(String sql, int start, Syntax syntax) {
        if (sql.indexOf(';', start) < 0) {
            return sql.length();
        }
        StatementEnds blocks = hasBody(new Scanner(sql, syntax, start)) ? new StatementEnds() : null;
        Scanner token = new Scanner(sql, syntax, start);
        while (!token.atEnd()) {
            if (token.is(";") && !token.isInComment() && (blocks == null || blocks.open.isEmpty())) {
                return token.start();
            }
            if (blocks == null) {
                token.next();
            } else {
                blocks.pass(token);
            }
        }
        return sql.length();
    }

    /** Whether more than semicolons and comments follows. */
    public static boolean anyAfter(String sql, int end, Syntax syntax) {
        if (end == sql.length()) {
            return false;
        }
        Scanner token = new Scanner(sql, syntax, end);
        while (token.is(";")) {
            token.next();
        }
        return !token.atEnd();
    }

    private static boolean hasBody(Scanner token) {
        // MariaDB's driver sends a timeout so.
        if (token.accept("SET")) {
            boolean prefix = token.accept("STATEMENT");
            while (prefix && !token.atEnd() && !token.is(";") && !token.accept("FOR")) {
                token.next();
            }
            if (!prefix) {
                return false;
            }
        }
        if (token.accept("CREATE") || token.accept("ALTER")) {
            while (!token.atEnd() && !token.is(";") && !NOT_STORED.contains(token.word())) {
                if (STORED.contains(token.word())) {
                    return true;
                }
                token.next();
            }
            return false;
        }
        if (token.accept("BEGIN")) {
            return token.is("NOT");
        }
        return token.is("CASE") || BLOCKS.contains(token.word());
    }

    private void pass(Scanner token) {
        String word = token.isSymbol() ? token.text() : token.word();
        token.next();
        boolean outside = !open.contains("BEGIN") && !open.contains("CASE");
        switch (previous.equals(".") ? "" : word) {
            case "BEGIN" -> push(word, !BEFORE_NAME.contains(previous));
            case "CASE" -> push(word, true);
            case "LOOP", "WHILE" -> push(word, outside);
            case "REPEAT" -> push(word, outside && !token.is("("));
            case "FOR" ->
                push(word, outside && Set.of("", ";", "ROW", "DO", "THEN").contains(previous));
            case "IF" -> inCondition = outside;
            case "THEN" -> {
                // Only now is it sure that the IF was neither the function nor that of IF EXISTS.
                push("IF", outside && inCondition);
                inCondition &= !outside;
            }
            case ";" -> inCondition = false;
            case "END" -> end(token);
            default -> {}
        }
        previous = word.isEmpty() ? "?" : word;
    }

    private void push(String block, boolean opens) {
        if (opens) {
            open.push(block);
        }
    }

    private void end(Scanner token) {
        String innermost = Objects.requireNonNullElse(open.peek(), "");
        boolean afterStatement = previous.equals(";");
        if (token.is("CASE") || (BLOCKS.contains(token.word()) && (afterStatement || token.is("REPEAT")))) {
            if (token.is(innermost)) {
                open.pop();
            }
            token.next();
        } else if (innermost.equals("CASE")
                || (innermost.equals("BEGIN")
                        && (afterStatement || previous.equals("BEGIN") || previous.equals("ATOMIC")))) {
            open.pop();
        }
    }
}
