package io.kerf.engine.lex;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.run.HintSet;
import io.kerf.api.sql.Dialect;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the comments that hold hints, and takes them out of the text. */
final class HintComments {
    private static final Pattern START =
            Pattern.compile("(?i)/\\*\\s*+(?:kerf|SHARDINGSPHERE_HINT|ShardingSphere\\s+hint)\\s*+:");
    private static final Pattern WHOLE_NUMBER = Pattern.compile("[-+]?\\d{1,100}");
    private static final Pattern BLANKS = Pattern.compile("\\s+");
    private static final int MAX_LENGTH = 65_536;
    private static final String KEYS =
            "DATA_SOURCE_NAME, WRITE_ROUTE_ONLY, SHADOW, SKIP_SQL_REWRITE, USE_TRAFFIC, DISABLE_AUDIT_NAMES,"
                    + " [table.]SHARDING_DATABASE_VALUE and table.SHARDING_TABLE_VALUE";

    /** A text without its hints, and those. */
    record Found(String sql, HintSet hints) {}

    private final Map<String, String> single = new HashMap<>();
    private final Set<String> audits = new HashSet<>();
    private final Map<String, List<Object>> databaseValues = new HashMap<>();
    private final Map<String, List<Object>> tableValues = new HashMap<>();
    private int length;

    private HintComments() {}

    /** Null if there are none. A hint counts wherever it stands: to pass over one could send test traffic to production. */
    static @Nullable Found find(String sql, Syntax syntax, boolean prepared) throws KerfException {
        return sql.contains("/*") && START.matcher(sql).find() ? new HintComments().strip(sql, syntax, prepared) : null;
    }

    private @Nullable Found strip(String sql, Syntax syntax, boolean prepared) throws KerfException {
        StringBuilder rest = new StringBuilder(sql.length());
        Matcher hint = START.matcher(sql);
        Lexer lexer = new Lexer(sql, syntax, prepared);
        int copied = 0;
        boolean later = false;
        for (Lexeme kind = null; kind != Lexeme.END; ) {
            int at = lexer.position;
            later |= kind == Lexeme.SYMBOL && lexer.is(";");
            kind = lexer.next();
            while (at < lexer.start) {
                int end = Math.min(afterBlank(sql, at, syntax), lexer.start);
                if (sql.startsWith("*/", end - 2) && hint.region(at, end).lookingAt()) {
                    if (later) {
                        throw bad(
                                sql.substring(at, end),
                                "hints hold for the whole call, so give them before the first semicolon, or send each statement by itself");
                    }
                    read(sql.substring(hint.end(), end - 2));
                    rest.append(sql, copied, at).append(' ');
                    copied = end;
                }
                at = end;
            }
        }
        return copied == 0
                ? null
                : new Found(rest.append(sql, copied, sql.length()).toString().stripLeading(), hints());
    }

    /** Where the first hint starts among the blanks and comments of a range; its end if there is none. */
    static int first(String sql, int from, int to, Syntax syntax) {
        Matcher hint = START.matcher(sql);
        int at = from;
        while (at < to && !(sql.charAt(at) == '/' && hint.region(at, to).lookingAt())) {
            at = afterBlank(sql, at, syntax);
        }
        return Math.min(at, to);
    }

    /** The end of the comment or other character at a place between two tokens. */
    private static int afterBlank(String sql, int at, Syntax syntax) {
        if (sql.startsWith("--", at) || sql.startsWith("//", at) || sql.charAt(at) == '#') {
            int end = at;
            while (end < sql.length()
                    && sql.charAt(end) != '\n'
                    && (sql.charAt(end) != '\r' || syntax.dialect() == Dialect.MYSQL)) {
                end++;
            }
            return end;
        }
        if (!sql.startsWith("/*", at)) {
            return at + 1;
        }
        int end = at + 2;
        for (int depth = 1; depth > 0 && end < sql.length(); ) {
            int step = sql.startsWith("*/", end)
                    ? -1
                    : sql.startsWith("/*", end) && syntax.dialect() != Dialect.MYSQL ? 1 : 0;
            depth += step;
            end += step == 0 ? 1 : 2;
        }
        return end;
    }

    private void read(String body) throws KerfException {
        length += body.length();
        if (length > MAX_LENGTH) {
            throw new KerfException(
                    ErrorCode.TOO_LARGE,
                    "A statement's hints are longer than the limit of " + MAX_LENGTH + " characters");
        }
        for (String pair : body.split(",", -1)) {
            int equals = pair.indexOf('=');
            String value = pair.substring(equals + 1).strip();
            if (equals >= 0 && !value.isEmpty()) {
                put(pair.substring(0, equals).strip(), value);
            } else if (!pair.isBlank()) {
                throw bad(pair.strip(), "write KEY=value, with commas between hints and spaces between several values");
            }
        }
    }

    private void put(String key, String value) throws KerfException {
        int dot = key.lastIndexOf('.');
        String table =
                dot < 0 ? HintSet.ANY_TABLE : unquoted(key.substring(0, dot).strip());
        String name = key.substring(dot + 1).replace("_", "").toUpperCase(Locale.ROOT);
        if (name.equals("SHARDINGDATABASEVALUE") || (name.equals("SHARDINGTABLEVALUE") && dot > 0)) {
            List<Object> values = (name.equals("SHARDINGTABLEVALUE") ? tableValues : databaseValues)
                    .computeIfAbsent(table, absent -> new ArrayList<>());
            BLANKS.splitAsStream(value)
                    .forEach(item ->
                            values.add(WHOLE_NUMBER.matcher(item).matches() ? new BigInteger(item) : unquoted(item)));
            return;
        }
        switch (dot < 0 ? name : "") {
            case "DISABLEAUDITNAMES" ->
                BLANKS.splitAsStream(value).map(HintComments::unquoted).forEach(audits::add);
            case "DATASOURCENAME" -> once(key, name, unquoted(value));
            case "WRITEROUTEONLY", "SHADOW", "SKIPSQLREWRITE", "USETRAFFIC" -> {
                if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
                    throw bad(key + "=" + value, "the value is true or false");
                }
                once(key, name, value.toLowerCase(Locale.ROOT));
            }
            default -> throw bad(key, "the hints are " + KEYS);
        }
    }

    private void once(String key, String name, String value) throws KerfException {
        String before = single.put(name, value);
        if (before != null && !before.equals(value)) {
            throw bad(key, "it is given twice, with different values");
        }
    }

    private static String unquoted(String text) {
        return text.replaceFirst("^(['\"`])(.*)\\1$", "$2");
    }

    private HintSet hints() {
        return new HintSet(
                single.get("DATASOURCENAME"),
                flag("WRITEROUTEONLY"),
                flag("SHADOW"),
                flag("SKIPSQLREWRITE"),
                flag("USETRAFFIC"),
                audits,
                databaseValues,
                tableValues);
    }

    private @Nullable Boolean flag(String name) {
        return single.containsKey(name) ? Boolean.valueOf(single.get(name)) : null;
    }

    private static KerfException bad(String hint, String remedy) {
        return new KerfException(
                ErrorCode.BAD_HINT, "Kerf does not understand the hint '%.80s': %s".formatted(hint, remedy));
    }
}
