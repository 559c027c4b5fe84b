package io.kerf.engine.lex;

import io.kerf.api.sql.Dialect;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a server that change what a statement's text means.
 *
 * @param ansiQuotes whether double quotes enclose an identifier, not a string
 * @param backslashEscapes whether a backslash escapes in a plain string
 * @param pipesAsConcat whether {@code ||} joins strings, or is OR
 * @param highNotPrecedence MySQL's mode in which NOT binds as tightly as {@code !}
 * @param keepsZero MySQL's mode in which 0 is a key like any other, and does not ask for the next
 * @param assignsAtOnce MariaDB's mode in which an assignment does not see those before it
 * @param oracle MariaDB's mode that has MINUS, and {@code s.nextval} for a sequence
 * @param mysqlVersion as executable comments write it, such as 80036 or 101106; 0 if it is not known
 */
public record Syntax(
        Dialect dialect,
        Folding folding,
        boolean ansiQuotes,
        boolean backslashEscapes,
        boolean pipesAsConcat,
        boolean highNotPrecedence,
        boolean keepsZero,
        boolean assignsAtOnce,
        boolean oracle,
        boolean mariaDb,
        int mysqlVersion) {
    private static final Pattern BARE = Pattern.compile("[\\p{L}_][\\p{L}0-9_$]*");
    private static final Pattern VERSION = Pattern.compile("(?:5\\.5\\.5-)?(\\d{1,2})\\.(\\d{1,2})\\.(\\d{1,2})");

    // The generated methods take tens of milliseconds to link, at start-up.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Syntax that
                && dialect == that.dialect
                && folding == that.folding
                && ansiQuotes == that.ansiQuotes
                && backslashEscapes == that.backslashEscapes
                && pipesAsConcat == that.pipesAsConcat
                && highNotPrecedence == that.highNotPrecedence
                && keepsZero == that.keepsZero
                && assignsAtOnce == that.assignsAtOnce
                && oracle == that.oracle
                && mariaDb == that.mariaDb
                && mysqlVersion == that.mysqlVersion;
    }

    @Override
    public int hashCode() {
        return dialect.hashCode() * 31 + mysqlVersion;
    }

    /** A server with its default settings. */
    public static Syntax of(Dialect dialect) {
        return switch (dialect) {
            case MYSQL -> new Syntax(dialect, Folding.NONE, false, true, false, false, false, false, false, false, 0);
            case POSTGRESQL ->
                new Syntax(dialect, Folding.LOWER, true, false, true, false, false, false, false, false, 0);
            case H2 -> new Syntax(dialect, Folding.UPPER, true, false, true, false, false, false, false, false, 0);
        };
    }

    /** With the value of MySQL's {@code @@sql_mode}. */
    public Syntax withSqlMode(String mysqlSqlMode) {
        List<String> modes =
                List.of(mysqlSqlMode.toUpperCase(Locale.ROOT).strip().split("\\s*,\\s*", -1));
        boolean ansi = !Collections.disjoint(modes, List.of("ANSI", "ORACLE", "POSTGRESQL", "MSSQL", "DB2", "MAXDB"));
        return new Syntax(
                dialect,
                folding,
                ansi || modes.contains("ANSI_QUOTES"),
                !modes.contains("NO_BACKSLASH_ESCAPES"),
                ansi || modes.contains("PIPES_AS_CONCAT"),
                modes.contains("HIGH_NOT_PRECEDENCE"),
                modes.contains("NO_AUTO_VALUE_ON_ZERO"),
                modes.contains("SIMULTANEOUS_ASSIGNMENT") || modes.contains("ORACLE"),
                modes.contains("ORACLE"),
                mariaDb,
                mysqlVersion);
    }

    /** With the value of MySQL's {@code @@version}, which decides the executable comments that the server runs. */
    public Syntax withServerVersion(String version) {
        Matcher parts = VERSION.matcher(version);
        int number = 0;
        if (parts.lookingAt()) {
            for (int i = 1; i <= 3; i++) {
                number = number * 100 + Integer.parseInt(parts.group(i));
            }
        }
        boolean maria = version.contains("MariaDB");
        return new Syntax(
                dialect,
                folding,
                ansiQuotes,
                backslashEscapes,
                pipesAsConcat,
                highNotPrecedence,
                keepsZero,
                assignsAtOnce,
                oracle,
                maria,
                number);
    }

    public Syntax withFolding(Folding changed) {
        return new Syntax(
                dialect,
                changed,
                ansiQuotes,
                backslashEscapes,
                pipesAsConcat,
                highNotPrecedence,
                keepsZero,
                assignsAtOnce,
                oracle,
                mariaDb,
                mysqlVersion);
    }

    public Syntax withBackslashEscapes(boolean changed) {
        return new Syntax(
                dialect,
                folding,
                ansiQuotes,
                changed,
                pipesAsConcat,
                highNotPrecedence,
                keepsZero,
                assignsAtOnce,
                oracle,
                mariaDb,
                mysqlVersion);
    }

    /** The name that the database makes of a word without quotes. */
    public String fold(String word) {
        if (folding == Folding.NONE) {
            return word;
        }
        if (folding == Folding.UPPER) {
            return word.toUpperCase(Locale.ROOT);
        }
        if (dialect != Dialect.POSTGRESQL) {
            return word.toLowerCase(Locale.ROOT);
        }
        // PostgreSQL leaves the letters beyond ASCII as they are.
        char[] letters = word.toCharArray();
        for (int i = 0; i < letters.length; i++) {
            if (letters[i] >= 'A' && letters[i] <= 'Z') {
                letters[i] = (char) (letters[i] + ('a' - 'A'));
            }
        }
        return new String(letters);
    }

    /**
     * SQL for a name from the configuration: bare if it can be, so that the database folds it. A reserved word is folded
     * here and quoted; any other name is quoted as it is.
     */
    public String identifier(String name) {
        if (!BARE.matcher(name).matches()) {
            return dialect.quote(name);
        }
        return ReservedWords.contains(dialect, name) ? dialect.quote(fold(name)) : name;
    }

    /** SQL for null, a number, a boolean or a string. */
    public String literal(@Nullable Object value) {
        if (value == null) {
            return "NULL";
        }
        if (value instanceof Boolean truth) {
            return truth ? "TRUE" : "FALSE";
        }
        if (value instanceof Number number) {
            String digits = new BigDecimal(number.toString()).toPlainString();
            // After a minus sign, a second one would start a comment.
            return digits.startsWith("-") ? "(" + digits + ")" : digits;
        }
        String text = value.toString().replace("'", "''");
        if (dialect == Dialect.POSTGRESQL && text.contains("\\")) {
            return "E'" + text.replace("\\", "\\\\") + "'";
        }
        return "'" + (backslashEscapes ? text.replace("\\", "\\\\") : text) + "'";
    }
}
