package io.kerf.engine.lex;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.io.IOException;
import java.io.Reader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Splits a script into statements as it reads. It holds one statement at a time, so the script can be of any size. */
public final class Scripts {
    private static final int CHUNK = 1 << 16;

    /**
     * A statement of the greatest length, and room for the comments before it. The buffer is there three times while it
     * grows, with up to two bytes for a character.
     */
    private static final int MAX_HELD =
            (int) Math.min(Lexed.MAX_LENGTH + (1 << 20), Runtime.getRuntime().maxMemory() / 8);

    private static final Pattern DELIMITER = Pattern.compile("(?i)DELIMITER[ \\t]+(['\"`]?)(\\S+?)\\1(?:\\s.*)?");

    /** A block comment on one line, right before a statement: it may be a hint. */
    private static final Pattern HINT = Pattern.compile("[ \\t]*+(/\\*[^!M\\n][^\\n]*\\*/)[ \\t]*\\r?\\n?[ \\t]*");

    /**
     * One statement, without its delimiter.
     *
     * @param line where it starts, from 1
     */
    public record Entry(String sql, int line) {}

    private final Reader reader;
    private Syntax syntax;
    private String delimiter = ";";
    private String buffer = "";
    private int offset;
    private int line = 1;
    private boolean started;
    private boolean exhausted;
    private boolean leftOpen;

    public Scripts(Reader reader, Syntax syntax) {
        this.reader = reader;
        this.syntax = syntax;
    }

    /** Whether what a user has typed leaves no statement, quote or comment open. */
    public static boolean isComplete(String typed, Syntax syntax, String delimiter) {
        Scripts script = new Scripts(Reader.nullReader(), syntax);
        script.buffer = typed;
        script.exhausted = true;
        script.delimiter(delimiter);
        try {
            Entry entry = script.scan();
            while (entry != null && !script.leftOpen) {
                entry = script.scan();
            }
            return !script.leftOpen;
        } catch (KerfException reportedWhenItRuns) {
            return true;
        }
    }

    /** For the statements from here on, when one of them has changed how the server reads quotes. */
    public void syntax(Syntax changed) {
        syntax = changed;
    }

    public String delimiter() {
        return delimiter;
    }

    public void delimiter(String changed) {
        if (changed.isBlank()) {
            throw new IllegalArgumentException("a delimiter cannot be blank");
        }
        delimiter = changed;
    }

    /** The next statement, or null at the end. The last one needs no delimiter. */
    public @Nullable Entry next() throws IOException, KerfException {
        Entry entry = scan();
        while (entry == null && !exhausted) {
            fill();
            entry = scan();
        }
        return entry;
    }

    private void fill() throws IOException, KerfException {
        int held = buffer.length() - offset;
        if (held >= MAX_HELD) {
            throw held > Lexed.MAX_LENGTH
                    ? tooLong()
                    : new KerfException(ErrorCode.TOO_LARGE, "Line " + line + ": The statement " + HeapShare.problem());
        }
        // A long statement is scanned anew after each fill, so its buffer has to grow by a factor.
        int wanted = held < CHUNK ? held + 1 : Math.min(2 * held, MAX_HELD);
        StringBuilder more = new StringBuilder(wanted + CHUNK).append(buffer, offset, buffer.length());
        char[] chunk = new char[CHUNK];
        while (more.length() < wanted && !exhausted) {
            int count = reader.read(chunk);
            exhausted = count < 0;
            if (count > 0) {
                int mark = !started && chunk[0] == '\uFEFF' ? 1 : 0;
                more.append(chunk, mark, count - mark);
                started = true;
            }
        }
        buffer = more.toString();
        offset = 0;
    }

    private KerfException tooLong() {
        return new KerfException(
                ErrorCode.TOO_LARGE, "Line " + line + ": " + Lexed.tooLong().getMessage());
    }

    /** The next statement, or null if the buffer holds no whole one. */
    private @Nullable Entry scan() throws KerfException {
        while (true) {
            Lexer lexer = new Lexer(buffer, syntax, false);
            lexer.moveTo(offset, -1);
            Lexeme kind = lexer.next();
            if (kind == Lexeme.END && lexer.codeStart < 0) {
                return null;
            }
            int start = lexer.codeStart >= 0 ? lexer.codeStart : lexer.start;
            // These two are commands of the databases' own clients, and end with their line.
            boolean setsDelimiter = lexer.mysql && lexer.is("DELIMITER");
            boolean command = setsDelimiter || (lexer.postgres && lexer.is("\\"));
            int end = command ? lexer.endOfLine(start) : findDelimiter(lexer, kind);
            if (end - start > Lexed.MAX_LENGTH) {
                advanceTo(start);
                throw tooLong();
            }
            if (end == buffer.length() && !exhausted) {
                return null;
            }
            leftOpen = end == buffer.length() && !command;
            advanceTo(command || end == start ? start : withHint(start));
            Entry entry = new Entry(buffer.substring(offset, end).strip(), line);
            advanceTo(command ? end : Math.min(buffer.length(), end + delimiter.length()));
            if (setsDelimiter) {
                delimiter = newDelimiter(entry);
            } else if (!entry.sql().isEmpty()) {
                return entry;
            }
        }
    }

    private static String newDelimiter(Entry command) throws KerfException {
        Matcher words = DELIMITER.matcher(command.sql());
        if (!words.matches()) {
            throw new KerfException(
                    ErrorCode.CANNOT_PARSE, "Line " + command.line() + ": DELIMITER needs the new delimiter after it");
        }
        return words.group(2);
    }

    private int withHint(int start) {
        int ours = HintComments.first(buffer, offset, start, syntax);
        if (ours < start) {
            return ours;
        }
        int from = start;
        for (int lines = 0; lines < 2 && from > offset; lines++) {
            from--;
            while (from > offset && buffer.charAt(from - 1) != '\n') {
                from--;
            }
            Matcher hint = HINT.matcher(buffer).region(from, start);
            if (hint.matches() && startsComment(hint.start(1))) {
                return hint.start(1);
            }
        }
        return start;
    }

    /** Whether the offset is not within an earlier comment. */
    private boolean startsComment(int at) {
        return new Lexer(buffer.substring(offset, at), syntax, false).next() == Lexeme.END;
    }

    /** The offset of the delimiter that ends the statement, or else the end of the buffer. */
    private int findDelimiter(Lexer lexer, Lexeme first) {
        // PostgreSQL's rules and BEGIN ATOMIC hold statements without quoting them.
        boolean nests = lexer.postgres && lexer.is("CREATE");
        int depth = 0;
        for (Lexeme kind = first; kind != Lexeme.END; kind = lexer.next()) {
            if (nests && (lexer.is("(") || lexer.is("CASE") || (lexer.is("ATOMIC") && followsBegin(lexer)))) {
                depth++;
            } else if (nests && (lexer.is(")") || lexer.is("END"))) {
                depth--;
            } else if (depth <= 0 && lexer.codeStart < 0 && kind != Lexeme.UNCLOSED) {
                // A delimiter such as $$ can be the end of what the lexer takes for a word.
                for (int i = lexer.start; i < lexer.position && !isQuote(buffer.charAt(i), kind); i++) {
                    if (buffer.startsWith(delimiter, i)) {
                        return i;
                    }
                }
            }
        }
        return buffer.length();
    }

    private boolean followsBegin(Lexer lexer) {
        int end = lexer.start;
        while (end > 0 && lexer.isSpace(buffer.charAt(end - 1))) {
            end--;
        }
        return buffer.regionMatches(true, end - "BEGIN".length(), "BEGIN", 0, "BEGIN".length());
    }

    private static boolean isQuote(char c, Lexeme kind) {
        return c == '\'' || c == '"' || c == '`' || kind == Lexeme.STRING;
    }

    private void advanceTo(int end) {
        for (; offset < end; offset++) {
            char c = buffer.charAt(offset);
            if (c == '\n' || (c == '\r' && offset + 1 < buffer.length() && buffer.charAt(offset + 1) != '\n')) {
                line++;
            }
        }
    }
}
