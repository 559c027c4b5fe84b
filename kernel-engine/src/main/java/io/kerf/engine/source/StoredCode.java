package io.kerf.engine.source;

import io.kerf.api.bind.Effect;
import io.kerf.api.sql.Dialect;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a database's functions and triggers can leave in a session, as their text says. Most leave nothing, and then a
 * connection goes from client to client at no cost.
 *
 * @param variables named as in {@link SessionVariables}
 * @param cleaning statements that remove temporary tables, locks and the like
 * @param opaque the routines, views and tables whose use may leave anything
 */
public record StoredCode(Set<String> variables, Set<String> cleaning, Set<String> opaque) {
    static final StoredCode NONE = new StoredCode(Set.of(), Set.of(), Set.of());

    /** Before the name of a table that runs code only when it is written. By itself it stands for all tables. */
    static final String ON_WRITE = "+";

    private static final Pattern SET_CONFIG = Pattern.compile("\\bset_config\\s*\\(\\s*'([\\w.]+)'");
    private static final Pattern LAST_IS_TRUE = Pattern.compile(",\\s*true\\s*$");
    private static final Pattern SET = Pattern.compile("(?:^|[;'$]|\\b(?:begin|then|else|loop)\\b)(?:\\s|--[^\\n]*+)*+"
            + "set\\s++(?!local\\b|constraints\\b|transaction\\b)(?:session\\s++)?(time\\s++zone|[\\w.\"]++)");
    private static final Pattern ASSIGNED = Pattern.compile("(?<![@\\w'`])(@[\\w$.]{1,64}+)\\s*+:?=");
    private static final Pattern OUTPUTS = Pattern.compile("\\b(?:into|call)\\s[^;]*+");
    private static final Pattern USER_VARIABLE = Pattern.compile("(?<![@\\w'`])(@[\\w$.]{1,64}+)");
    private static final Pattern SYSTEM_VARIABLE = Pattern.compile(
            "(?:\\bset\\s++|,\\s*+)(?:(?:session|local)\\s++|@@(?:(?:session|local)\\.)?)`?(\\w++)`?\\s*+:?=");
    /** Without a scope, any other name may as well be a local variable's. */
    private static final Pattern USUAL_VARIABLE = Pattern.compile(
            "\\b(foreign_key_checks|unique_checks|time_zone|sql_safe_updates|group_concat_max_len|lc_time_names)\\s*+:?=");

    private static final Pattern TEMPORARY_TABLE = Pattern.compile(
            "(?i)\\b(?:create|replace)\\s++temporary\\s++table\\s++(?:if\\s++not\\s++exists\\s++)?`?([\\w$]++)(?!`?\\.)");

    /** A statement's text that is put together, unless it plainly begins as a query or a write. */
    private static final Pattern POSTGRES_COMPUTED =
            Pattern.compile("(?i)\\bset_config\\s*+\\((?!\\s*+'[\\w.]++'\\s*+,)"
                    + "|(?<=[;\\s])execute\\s++(?!(?:format\\s*+\\(\\s*+)?(?:e?'|\\$\\w*+\\$)\\s*+(?:select|insert|update|delete|with|merge|create|alter|drop|truncate)\\b"
                    + "|function\\b|procedure\\b|on\\b)|\\bsetseed\\b|(?<=[;\\s])prepare\\s++\\w++\\s*+(?:as\\b|\\()");

    private static final Pattern FOREIGN_CALL = Pattern.compile(
            "(?i)(?<!\\b(?:into|table|exists|references)\\s{1,9})(?<![\\w$`])[\\w$`]++\\.[\\w$`]++\\s*+\\(|\\bcall\\s++[\\w$`]++\\.");
    private static final Pattern MYSQL_COMPUTED = Pattern.compile(
            "(?i)\\b(?:prepare\\s++\\w++\\s++from|execute\\s++immediate"
                    + "|temporary\\s++(?:sequence|table\\s++(?:if\\s++not\\s++exists\\s++)?[\\w$`]++\\.)|handler\\s++\\S++\\s++open"
                    + "|xa\\s++(?:start|begin)|set\\s++(?:role|names|(?:session\\s++)?transaction)(?!\\s*+=))\\b|(?<![\\w'\"%])@[`'\"]\\w");
    /** One that {@link #TEMPORARY_TABLE} would take for another. */
    private static final Pattern ODD_TABLE = Pattern.compile(
            "(?i)\\b(?:create|replace)\\s++temporary\\s++table\\s++(?:if\\s++not\\s++exists\\s++)?+(?![\\w$]++[\\s(]|`[\\w$]++`[\\s(])");

    private static final Pattern COMMENT = Pattern.compile("(?s)/\\*M?!\\d*+|/\\*.*?\\*/|(?:--|#)[^\\n]*+");
    static final Pattern CALL = Pattern.compile("(?i)\\bcall\\s");

    /** A text, and then the same without comments. Either may mislead, as where a string holds "--", so both are searched. */
    static String readings(String text) {
        String bare = COMMENT.matcher(text).replaceAll(" ");
        return bare.equals(text) ? text : text + "\n;\n" + bare;
    }

    /** Whether a body's text does not tell what it leaves. It is empty if it is hidden, or not SQL. */
    static boolean isOpaque(String text, Dialect dialect) {
        return text.isEmpty()
                || (dialect == Dialect.MYSQL
                        ? MYSQL_COMPUTED.matcher(text).find()
                                || ODD_TABLE.matcher(text).find()
                                || FOREIGN_CALL.matcher(text).find()
                        : POSTGRES_COMPUTED.matcher(text).find());
    }

    /** Whether a client's own text leaves nothing but what Kerf follows, or can ask the server about. */
    public static boolean isHarmless(String sql, Dialect dialect) {
        String text = readings(sql);
        if (isOpaque(text + " ", dialect) || CALL.matcher(text).find()) {
            return false;
        }
        return dialect == Dialect.MYSQL
                ? ofMysql(text).cleaning().isEmpty()
                : ofPostgres(text).variables().isEmpty();
    }

    /** Whether a statement may run code that leaves what Kerf cannot remove. */
    boolean isSpoiltBy(String sql, Effect effect, Dialect dialect) {
        // Kerf reads the code of the source's own database only.
        if (dialect == Dialect.MYSQL
                && effect == Effect.WRITE
                && sql.regionMatches(true, 0, "SELECT", 0, 6)
                && FOREIGN_CALL.matcher(sql).find()) {
            return true;
        }
        if (opaque.isEmpty()) {
            return false;
        }
        Set<String> words = Words.of(sql);

        return opaque.stream()
                .anyMatch(name -> name.startsWith(ON_WRITE)
                        ? effect.writes() && Words.name(words, name)
                        : Words.name(words, name));
    }

    static StoredCode ofPostgres(String text) {
        String body = text.toLowerCase(Locale.ROOT);
        Set<String> variables = new HashSet<>();
        for (Matcher call = SET_CONFIG.matcher(body); call.find(); ) {
            if (!LAST_IS_TRUE.matcher(restOfCall(body, call.end())).find()) {
                variables.add(call.group(1));
            }
        }
        for (String name : found(SET, body)) {
            variables.add(name.equals("authorization") ? "session_authorization" : name.replaceAll("[\\s\"]", ""));
        }
        Set<String> cleaning = new HashSet<>();
        Map.of(
                        "\\btemp(orary)?\\s|pg_temp\\.", "DISCARD TEMP",
                        "advisory_lock", "SELECT pg_catalog.pg_advisory_unlock_all()",
                        "\\blisten\\s", "UNLISTEN *")
                .forEach((sign, sql) -> {
                    if (Pattern.compile(sign).matcher(body).find()) {
                        cleaning.add(sql);
                    }
                });
        return new StoredCode(variables, cleaning, Set.of());
    }

    private static String restOfCall(String body, int start) {
        int end = start;
        for (int depth = 0; end < body.length(); end++) {
            char c = body.charAt(end);
            depth += c == '(' ? 1 : c == ')' ? -1 : 0;
            if (depth < 0) {
                break;
            }
        }
        return body.substring(start, end);
    }

    static StoredCode ofMysql(String text) {
        String body = text.toLowerCase(Locale.ROOT);
        Set<String> variables = new HashSet<>(found(ASSIGNED, body));
        OUTPUTS.matcher(body).results().forEach(outputs -> variables.addAll(found(USER_VARIABLE, outputs.group())));
        variables.addAll(found(SYSTEM_VARIABLE, body));
        variables.addAll(found(USUAL_VARIABLE, body));
        variables.remove("transaction");
        Set<String> cleaning = new HashSet<>();
        found(TEMPORARY_TABLE, text).forEach(name -> cleaning.add("DROP TEMPORARY TABLE IF EXISTS `" + name + "`"));
        if (body.contains("get_lock")) {
            cleaning.add("DO RELEASE_ALL_LOCKS()");
        }
        return new StoredCode(variables, cleaning, Set.of());
    }

    private static List<String> found(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1)).toList();
    }

    /** This instance, if the other adds nothing. */
    StoredCode and(StoredCode other) {
        return variables.containsAll(other.variables)
                        && cleaning.containsAll(other.cleaning)
                        && opaque.containsAll(other.opaque)
                ? this
                : new StoredCode(
                        union(variables, other.variables),
                        union(cleaning, other.cleaning),
                        union(opaque, other.opaque));
    }

    private static Set<String> union(Set<String> one, Set<String> other) {
        return Stream.concat(one.stream(), other.stream()).collect(Collectors.toUnmodifiableSet());
    }
}
