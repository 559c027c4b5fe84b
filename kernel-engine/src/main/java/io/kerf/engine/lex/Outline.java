package io.kerf.engine.lex;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Pattern;

/** A statement as statistics name it: without values or comments, and the same however long its lists are. */
public final class Outline {
    private static final Pattern COMMA = Pattern.compile(", ?");
    private static final String MORE = ", ...";

    private final StringBuilder shown = new StringBuilder();

    /** For each open bracket, where it starts and where the item before it did. */
    private final Deque<int[]> open = new ArrayDeque<>();

    private int lastGroup = -1;

    private Outline() {}

    public static String of(Lexed text) {
        Outline outline = new Outline();
        Lexer lexer = new Lexer(text.sql(), text.syntax(), text.prepared());
        int end = 0;
        for (Lexeme kind = lexer.next(); kind != Lexeme.END; kind = lexer.next()) {
            boolean value = kind.literal != null || kind == Lexeme.PARAMETER || kind == Lexeme.UNCLOSED;
            outline.add(value ? "?" : lexer.text(), lexer.start > end);
            end = lexer.position;
        }
        outline.dropEnd(";");
        return outline.shown.toString();
    }

    private void add(String token, boolean blankBefore) {
        boolean spaced = blankBefore;
        if (token.equals("?")) {
            spaced = dropSign(spaced);
            if (!open.isEmpty() && (endsWith("?,") || endsWith("?" + MORE + ","))) {
                repeat(shown.length() - 1);
                return;
            }
        }
        boolean tight = token.equals(",") || token.equals(")") || token.equals(";") || endsWith("(");
        if (!shown.isEmpty() && !tight && (spaced || endsWith(","))) {
            shown.append(' ');
        }
        if (token.equals("(")) {
            open.push(new int[] {shown.length(), lastGroup});
        }
        shown.append(token);
        if (token.equals(")") && !open.isEmpty()) {
            close(open.pop());
        }
    }

    /** That of a negative number, where it cannot be a subtraction. Returns whether a blank comes before the value. */
    private boolean dropSign(boolean spaced) {
        boolean signSpaced = endsWith(" -");
        int before = shown.length() - (signSpaced ? 3 : 2);
        if (endsWith("-") && before >= 0 && "(,=<>".indexOf(shown.charAt(before)) >= 0) {
            shown.setLength(before + 1);
            return signSpaced;
        }
        return spaced;
    }

    /** Folds a row of VALUES into the one before, if they are alike. */
    private void close(int[] group) {
        int start = group[0];
        int before = group[1];
        String row = shown.substring(start, Math.min(shown.length(), start + 1000));
        int after = before + row.length();
        boolean alike = before >= 0
                && start + row.length() == shown.length()
                && after < start
                && start - after <= MORE.length() + 2
                && shown.substring(before, after).equals(row)
                && COMMA.matcher(shown.substring(after, start).replace(MORE, ""))
                        .matches();
        if (alike) {
            shown.setLength(after);
            shown.append(MORE);
        }
        lastGroup = alike ? before : start;
    }

    private void repeat(int comma) {
        shown.setLength(comma);
        if (!endsWith(MORE)) {
            shown.append(MORE);
        }
    }

    private void dropEnd(String end) {
        if (endsWith(end)) {
            shown.setLength(shown.length() - end.length());
        }
    }

    private boolean endsWith(String end) {
        int start = shown.length() - end.length();
        return start >= 0 && shown.indexOf(end, start) == start;
    }
}
