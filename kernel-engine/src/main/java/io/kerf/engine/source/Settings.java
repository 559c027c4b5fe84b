package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.SessionVariables;
import io.kerf.engine.source.variables.VariableSync;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Reads many of a session's variables at once. Names and values are as in {@link SessionVariables}. */
public final class Settings {
    /** They change by themselves, or Kerf sees to them otherwise. */
    private static final Set<String> FLEETING = Set.of(
            "autocommit",
            "timestamp",
            "rand_seed1",
            "rand_seed2",
            "warning_count",
            "error_count",
            "identity",
            "last_insert_id",
            "insert_id",
            "last_gtid",
            "in_transaction",
            "statement_id",
            "gtid_owned",
            "gtid_executed");

    private static final Pattern NUMBER = Pattern.compile("-?\\d++(?:\\.\\d++)?");
    private static final Pattern ASKED =
            Pattern.compile("(?i)(?:\\bcurrent_setting\\s*+\\(\\s*+'|^\\s*+SHOW\\s++\"?)(\\w++(?:\\.\\w++)++)");
    private static final Pattern ASSIGNED =
            Pattern.compile("(?i)(?:'|\\b(?:set|reset|session|local)\\s++\"?)([a-z_]\\w*+(?:\\.[a-z_]\\w*+)++)");

    private Settings() {}

    /** Those that have these names. */
    public static Map<String, String> read(Link link, Set<String> names) throws SQLException {
        if (link.dialect() == Dialect.POSTGRESQL) {
            return ofPostgres(link.connection(), names);
        }
        Map<String, String> values = link.dialect() == Dialect.MYSQL ? ofMysql(link.connection()) : new TreeMap<>();
        values.keySet().retainAll(names);
        for (String name : names) {
            if (link.dialect() == Dialect.H2 || name.equals("role")) {
                values.put(name, link.variables().read(name));
            }
        }
        return values;
    }

    /** By name, so that a collation follows its character set. */
    static Map<String, String> ofMysql(Connection connection) throws SQLException {
        Map<String, String> values = new TreeMap<>();
        for (List<String> row : Sql.rows(connection, "SHOW SESSION VARIABLES")) {
            String name = row.get(0);
            String text = row.get(1);
            if (name.equals("character_set_results") && text.isEmpty()) {
                values.put(name, "NULL");
            } else if (NUMBER.matcher(text).matches()) {
                values.put(name, text);
            } else {
                values.put(name, "_utf8mb4 X'" + HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8)) + "'");
            }
        }
        values.keySet().removeAll(FLEETING);
        return values;
    }

    /** The names hold no comma. One that is no setting has the value {@link VariableSync#ABSENT}. */
    static Map<String, String> ofPostgres(Connection connection, Collection<String> names) throws SQLException {
        Map<String, String> values = new LinkedHashMap<>();
        String sql = "SELECT n, v, (v IS NULL)::int FROM pg_catalog.unnest(pg_catalog.string_to_array(?, ',')) AS n,"
                + " pg_catalog.current_setting(n, true) AS v";
        for (List<String> row : Sql.rows(connection, sql, String.join(",", names))) {
            values.put(row.get(0), row.get(2).equals("1") ? VariableSync.ABSENT : row.get(1));
        }
        return values;
    }

    /** Whether a custom PostgreSQL setting has a value. */
    public static boolean isSet(String value) {
        return !value.isEmpty() && !value.equals(VariableSync.ABSENT);
    }

    /** Those that are set, each with its at sign; none where the server does not list them. */
    public static List<String> userVariables(Connection connection, Syntax syntax) throws SQLException {
        String sql;
        if (syntax.dialect() == Dialect.H2) {
            sql = "SELECT SUBSTRING(STATE_KEY, 2) FROM INFORMATION_SCHEMA.SESSION_STATE WHERE STATE_KEY LIKE '@%'";
        } else if (syntax.mariaDb()) {
            sql = "SELECT variable_name FROM information_schema.user_variables";
        } else {
            sql = "SELECT variable_name FROM performance_schema.user_variables_by_thread"
                    + " WHERE thread_id = PS_CURRENT_THREAD_ID()";
        }
        try {
            return Sql.rows(connection, sql).stream()
                    .map(row -> "@" + row.get(0).toLowerCase(Locale.ROOT))
                    .toList();
        } catch (SQLException e) {
            Failures.rethrowIfLost(e);
            return List.of();
        }
    }

    /** The custom PostgreSQL settings that a statement asks for. It is quick where there are none. */
    public static List<String> askedIn(String sql) {
        boolean may = sql.regionMatches(true, 0, "SHOW", 0, 4);
        for (int at = sql.indexOf('('); !may && at >= 0; at = sql.indexOf('(', at + 1)) {
            int end = at;
            while (end > 0 && sql.charAt(end - 1) <= ' ') {
                end--;
            }
            may = sql.regionMatches(true, end - 8, "_setting", 0, 8);
        }
        return may ? names(ASKED, sql) : List.of();
    }

    /** All that could be custom settings which a text sets or reads. */
    static List<String> customIn(String text) {
        return names(ASSIGNED, text);
    }

    private static List<String> names(Pattern pattern, String text) {
        return pattern.matcher(text)
                .results()
                .map(found -> found.group(1).toLowerCase(Locale.ROOT))
                .toList();
    }
}
