package io.kerf.engine.lex;

import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Cuts text into tokens as the database does. The plan cache, the parser and the splitting of scripts all use it, so
 * that they cannot disagree. It runs on every literal statement, and allocates nothing for a token.
 */
public final class Lexer extends Cursor {
    private static final boolean[] WORD_PARTS = wordParts();
    private static final String POSTGRES_OPERATOR = "+-*/<>=~!@#%^&|`?";
    private static final String UESCAPE = "UESCAPE";
    private static final List<String> MYSQL_OPERATORS =
            List.of("<=>", "->>", "<=", ">=", "<>", "!=", "<<", ">>", "&&", "||", ":=", "->");
    private static final List<String> H2_OPERATORS =
            List.of("!~*", "<=", ">=", "<>", "!=", "&&", "||", ":=", "::", "!~", "~*");
    private static final Set<String> CHARSETS = ReservedWords.words("""
            armscii8 ascii big5 binary cp1250 cp1251 cp1256 cp1257 cp850 cp852 cp866 cp932 dec8 eucjpms euckr gb18030
            gb2312 gbk geostd8 greek hebrew hp8 keybcs2 koi8r koi8u latin1 latin2 latin5 latin7 macce macroman sjis swe7
            tis620 ucs2 ujis utf16 utf16le utf32 utf8 utf8mb3 utf8mb4
            """);

    private final boolean prepared;

    /** Where the current token begins. It ends at {@link #position}. */
    int start;

    /** The end of the last word or quoted name. */
    private int nameEnd = -2;

    /** The end of the last COLLATE, if only blanks have followed. */
    private int collateEnd = -1;

    /** The end of a run of signs that were cut off a PostgreSQL operator, so that the run is scanned once. */
    private int signsEnd;

    public Lexer(String sql, Syntax syntax, boolean prepared) {
        super(sql, syntax);
        this.prepared = prepared;
    }

    public int start() {
        return start;
    }

    public int position() {
        return position;
    }

    /** Where the executable comment that it is in began, or -1. */
    public int codeStart() {
        return codeStart;
    }

    /** Where an executable comment began that the server may run or skip, or -1. */
    public int doubtfulCode() {
        return doubtfulCode;
    }

    /** Skips blanks, and gives the end of the last executable comment that was left, or -1. */
    public int endOfCode() {
        skipBlanks();
        return codeEnd;
    }

    /** Goes back or forth to a place between two tokens. */
    public void moveTo(int offset, int codeStartThere) {
        position = offset;
        codeStart = codeStartThere;
        nameEnd = -2;
        collateEnd = -1;
        signsEnd = 0;
    }

    public String text() {
        return sql.substring(start, position);
    }

    /** Whether the current token is this word or symbol, in any case. */
    public boolean is(String word) {
        return position - start == word.length() && sql.regionMatches(true, start, word, 0, word.length());
    }

    public Lexeme next() {
        boolean afterCollate = collateEnd == position;
        boolean closed = skipBlanks();
        start = position;
        if (!closed) {
            return unclosed();
        }
        if (position >= length) {
            return Lexeme.END;
        }
        char c = sql.charAt(position);
        if (isDigit(c)) {
            return mysql && followsQualifier() ? word() : number();
        }
        if (c == '$' && !mysql) {
            return dollar();
        }
        if (isWordPart(c)) {
            return wordOrPrefixedString(c);
        }
        return switch (c) {
            case '(', ')', ',', ';' -> symbol(1);
            case '\'', '"' -> {
                // A collation is part of the plan, so MySQL's COLLATE 'name' must not be a literal.
                boolean name = (c == '"' && syntax.ansiQuotes()) || (afterCollate && mysql);
                yield name ? quotedName(position) : string(position, syntax.backslashEscapes(), Lexeme.STRING);
            }
            case '`' -> postgres ? postgresOperator() : quotedName(position);
            case '.' -> isDigit(at(position + 1)) && !(mysql && nameEnd == position) ? number() : symbol(1);
            case '?' -> questionMark();
            case '\\' -> symbol(mysql && at(position + 1) == 'N' ? 2 : 1);
            case '@' -> postgres ? postgresOperator() : variable();
            default -> postgres ? postgresOperator() : operator(mysql ? MYSQL_OPERATORS : H2_OPERATORS);
        };
    }

    private boolean isWordPart(char c) {
        return c < WORD_PARTS.length ? WORD_PARTS[c] : !isSpace(c);
    }

    private static boolean[] wordParts() {
        boolean[] parts = new boolean[0x80];
        for (char c = 0; c < parts.length; c++) {
            parts[c] = Character.isLetterOrDigit(c) || c == '_' || c == '$';
        }
        return parts;
    }

    private int afterWord(int from) {
        int i = from;
        while (i < length && isWordPart(sql.charAt(i))) {
            i++;
        }
        return i;
    }

    private boolean followsQualifier() {
        return nameEnd == position - 1 && sql.charAt(nameEnd) == '.';
    }

    private Lexeme word() {
        position = afterWord(start);
        nameEnd = position;
        return Lexeme.WORD;
    }

    private Lexeme wordOrPrefixedString(char first) {
        char second = at(start + 1);
        int letter = first | 0x20;
        if (second == '\'') {
            if (letter == 'x' || (letter == 'b' && (mysql || postgres))) {
                return string(start + 1, false, Lexeme.OTHER_LITERAL);
            }
            if (letter == 'n') {
                // In PostgreSQL it is a CHAR, whose trailing spaces do not count.
                return string(start + 1, syntax.backslashEscapes(), postgres ? Lexeme.OTHER_LITERAL : Lexeme.STRING);
            }
            if (letter == 'e' && postgres) {
                return string(start + 1, true, Lexeme.STRING);
            }
        } else if (second == '&' && letter == 'u' && !mysql) {
            if (at(start + 2) == '\'') {
                return string(start + 2, false, Lexeme.STRING);
            }
            if (at(start + 2) == '"') {
                return unicodeName();
            }
        }
        word();
        if (mysql && first == '_') {
            return introduced();
        }
        if (mysql && letter == 'c' && is("COLLATE")) {
            collateEnd = position;
        }
        return Lexeme.WORD;
    }

    /** MySQL's {@code _charset 'text'}, or else the word that was just read. */
    private Lexeme introduced() {
        int next = afterSpace(position);
        char c = at(next);
        boolean text = c == '\'' || (c == '"' && !syntax.ansiQuotes());
        boolean bytes = (at(next + 1) == '\'' && "xXbB".indexOf(c) >= 0) || radixEnd(next) > next;
        if (!text && !bytes) {
            return Lexeme.WORD;
        }
        String charset = sql.substring(start + 1, position).toLowerCase(Locale.ROOT);
        if (!CHARSETS.contains(charset)) {
            return Lexeme.WORD;
        }
        if (text) {
            Lexeme kind = charset.startsWith("utf8") ? Lexeme.STRING : Lexeme.OTHER_LITERAL;
            return string(next, syntax.backslashEscapes(), kind);
        }
        if (c != '0') {
            return string(next + 1, false, Lexeme.OTHER_LITERAL);
        }
        position = radixEnd(next);
        return Lexeme.OTHER_LITERAL;
    }

    /** The offset after the quote that closes the one at {@code open}, or -1. */
    private int afterQuoted(int open, boolean escapes) {
        char quote = sql.charAt(open);
        for (int i = open + 1; i < length; i++) {
            char c = sql.charAt(i);
            if (c == quote) {
                if (at(i + 1) != quote) {
                    return i + 1;
                }
                i++;
            } else if (c == '\\' && escapes) {
                i++;
            }
        }
        return -1;
    }

    private Lexeme quotedName(int open) {
        position = afterQuoted(open, false);
        nameEnd = position;
        return position < 0 ? unclosed() : Lexeme.QUOTED_NAME;
    }

    /** {@code U&"…"}, with any UESCAPE clause, which is a part of how it is spelled. */
    private Lexeme unicodeName() {
        Lexeme kind = quotedName(start + 2);
        int word = afterSpace(position);
        int quote = afterSpace(word + UESCAPE.length());
        if (sql.regionMatches(true, word, UESCAPE, 0, UESCAPE.length()) && at(quote) == '\'' && at(quote + 2) == '\'') {
            position = quote + 3;
        }
        return kind;
    }

    private Lexeme string(int open, boolean escapes, Lexeme kind) {
        // In MySQL a string after a hexadecimal or bit string is its alias.
        boolean continues = !mysql || open == 0 || "xXbB".indexOf(sql.charAt(open - 1)) < 0 || open == start;
        int part = open;
        while (part >= 0) {
            position = afterQuoted(part, escapes);
            if (position < 0) {
                return unclosed();
            }
            part = continues ? continuation(position) : -1;
        }
        return kind;
    }

    /** The opening quote of a string that the database joins to the one which ends here, or -1. */
    int continuation(int end) {
        int next = end;
        boolean newline = false;
        while (true) {
            char c = at(next);
            if (isSpace(c)) {
                newline |= c == '\n' || c == '\r';
                next++;
            } else if (postgres && startsLineComment(next)) {
                next = endOfLine(next);
            } else {
                boolean quote = c == '\'' || (c == '"' && !syntax.ansiQuotes());
                return quote && (newline || !postgres) ? next : -1;
            }
        }
    }

    private Lexeme dollar() {
        int tagEnd = start + 1;
        if (isDigit(at(tagEnd))) {
            position = afterDigits(tagEnd);
            return prepared && !postgres ? Lexeme.NUMBERED_PARAMETER : Lexeme.SYMBOL;
        }
        while (postgres && at(tagEnd) != '$' && isWordPart(at(tagEnd))) {
            tagEnd++;
        }
        if (at(tagEnd) != '$') {
            return symbol(1);
        }
        String tag = sql.substring(start, tagEnd + 1);
        int close = sql.indexOf(tag, tagEnd + 1);
        if (close < 0) {
            return unclosed();
        }
        position = close + tag.length();
        return Lexeme.STRING;
    }

    /** The end of a number such as {@code 0x1F} that starts here, or else the same offset. */
    private int radixEnd(int from) {
        if (at(from) != '0') {
            return from;
        }
        int radix =
                switch (mysql ? at(from + 1) : Character.toLowerCase(at(from + 1))) {
                    case 'x' -> 16;
                    case 'b' -> 2;
                    case 'o' -> mysql ? 0 : 8;
                    default -> 0;
                };
        int end = from + 2;
        while (Character.digit(at(end), radix) >= 0 || (radix > 0 && !mysql && at(end) == '_')) {
            end++;
        }
        return end == from + 2 || (mysql && isWordPart(at(end))) ? from : end;
    }

    private Lexeme number() {
        position = radixEnd(start);
        if (position > start) {
            return Lexeme.OTHER_LITERAL;
        }
        Lexeme kind = Lexeme.INTEGER;
        position = afterGroupedDigits(start);
        if (at(position) == '.' && at(position + 1) != '.') {
            kind = Lexeme.DECIMAL;
            position = afterGroupedDigits(position + 1);
        }
        if ((at(position) | 0x20) == 'e') {
            int digits = position + (at(position + 1) == '+' || at(position + 1) == '-' ? 2 : 1);
            if (isDigit(at(digits))) {
                position = afterGroupedDigits(digits);
                return Lexeme.APPROXIMATE;
            }
        }
        if (kind == Lexeme.INTEGER && isWordPart(at(position))) {
            if (mysql) {
                return word();
            }
            if (!postgres && (at(position) | 0x20) == 'l') {
                position++;
            }
        }
        return kind;
    }

    /** H2 and PostgreSQL 16 allow an underscore between digits. */
    private int afterGroupedDigits(int from) {
        int end = afterDigits(from);
        while (!mysql && end > from && at(end) == '_' && isDigit(at(end + 1))) {
            end = afterDigits(end + 1);
        }
        return end;
    }

    private Lexeme questionMark() {
        if (postgres && (!prepared || at(start + 1) == '?')) {
            return postgresOperator();
        }
        position++;
        if (!prepared) {
            return Lexeme.SYMBOL;
        }
        if (!mysql && !postgres && isDigit(at(position))) {
            position = afterDigits(position);
            return Lexeme.NUMBERED_PARAMETER;
        }
        return Lexeme.PARAMETER;
    }

    private Lexeme variable() {
        int name = at(start + 1) == '@' ? start + 2 : start + 1;
        position = name;
        while (isWordPart(at(position)) || at(position) == '.') {
            position++;
        }
        char c = at(position);
        if ((c == '`' || c == '"' || c == '\'') && (position == name || at(position - 1) == '.')) {
            boolean string = c == '\'' || (c == '"' && !syntax.ansiQuotes());
            position = afterQuoted(position, string && syntax.backslashEscapes());
        }
        return position < 0 ? unclosed() : position == name ? Lexeme.SYMBOL : Lexeme.VARIABLE;
    }

    private Lexeme operator(List<String> known) {
        if ("<>=&|:~*".indexOf(at(start + 1)) >= 0) {
            for (int i = 0; i < known.size(); i++) {
                if (sql.startsWith(known.get(i), start)) {
                    return symbol(known.get(i).length());
                }
            }
        }
        return symbol(1);
    }

    private Lexeme postgresOperator() {
        if (at(start) == ':') {
            return symbol(at(start + 1) == ':' || at(start + 1) == '=' ? 2 : 1);
        }
        if (start < signsEnd) {
            return symbol(1);
        }
        int end = start;
        boolean standard = true;
        for (char c = at(end); POSTGRES_OPERATOR.indexOf(c) >= 0; c = at(end)) {
            if (startsLineComment(end) || (c == '/' && at(end + 1) == '*')) {
                break;
            }
            if (c == '?' && prepared) {
                // The driver makes one question mark of two, and a parameter of one.
                if (at(end + 1) != '?') {
                    break;
                }
                end++;
            }
            standard &= "+-*/<>=".indexOf(c) >= 0;
            end++;
        }
        // An operator made of standard characters cannot end in a sign: a<-1 is a < -1.
        signsEnd = standard ? end : 0;
        while (standard && end > start + 1 && (at(end - 1) == '+' || at(end - 1) == '-')) {
            end--;
        }
        return symbol(Math.max(1, end - start));
    }

    private Lexeme symbol(int size) {
        position = start + size;
        return Lexeme.SYMBOL;
    }

    private Lexeme unclosed() {
        position = length;
        return Lexeme.UNCLOSED;
    }
}
