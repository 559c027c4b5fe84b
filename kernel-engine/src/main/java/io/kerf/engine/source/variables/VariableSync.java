package io.kerf.engine.source.variables;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives one connection the variables of the client that uses it, and takes the last client's away. A value is SQL in
 * MySQL and H2, and the setting's text in PostgreSQL.
 */
public final class VariableSync {
    /** A PostgreSQL setting that does not exist. No text there has this character. */
    public static final String ABSENT = "\0";
    /** They decide what else may be set, so they are undone first and set last. */
    public static final List<String> ROLES = List.of("session_authorization", "role");
    /** They change what the text of a prepared statement means. */
    private static final Set<String> MEANING = Set.of(
            "search_path",
            "schema",
            "sql_mode",
            "standard_conforming_strings",
            "role",
            "session_authorization",
            "transform_null_equals");
    /** They change only what a quoted literal means, which a prepared statement or a routine reads once. */
    private static final Set<String> LITERALS =
            Set.of("datestyle", "timezone", "timezone_abbreviations", "intervalstyle", "lc_monetary", "array_nulls");

    private static final Pattern WORD = Pattern.compile("[\\w.]+");

    private final Connection connection;
    private final Dialect dialect;
    private final Map<String, String> originals = new LinkedHashMap<>();
    /** Lacks a variable whose value is not known. */
    private final Map<String, String> current = new HashMap<>();

    private @Nullable SessionVariables applied = SessionVariables.NONE;
    private boolean changed;
    private boolean literalsChanged;

    private final BooleanSupplier untouched;
    /** Those whose original was read after stored code may have changed it. */
    private final Set<String> doubtful = new HashSet<>();

    /** @param untouched whether no stored code can have run since the last reset */
    public VariableSync(Connection connection, Dialect dialect, BooleanSupplier untouched) {
        this.untouched = untouched;
        this.connection = connection;
        this.dialect = dialect;
    }

    public boolean has(SessionVariables wanted) {
        return applied == wanted;
    }

    /** Whether the client has chosen its own limit for waits. Another thread may get an answer that is late. */
    public boolean setsLockTimeout() {
        SessionVariables now = applied;
        return now != null && now.get("lock_timeout") != null;
    }

    /** Returns whether prepared statements are now stale. */
    public boolean apply(SessionVariables wanted) throws SQLException {
        applied = null;
        Set<String> names = new LinkedHashSet<>(originals.keySet());
        names.removeAll(wanted.names());
        names.addAll(wanted.names());
        names.removeIf(name -> holds(name, wanted.get(name)));
        boolean literals = !Collections.disjoint(names, LITERALS);
        literalsChanged |= literals;
        boolean stale = !Collections.disjoint(names, MEANING) || (literals && dialect == Dialect.H2);
        if (!names.isEmpty() && dialect == Dialect.POSTGRESQL) {
            for (String role : ROLES) {
                if (originals.containsKey(role)) {
                    set(role, null);
                    names.add(role);
                }
                if (names.remove(role)) {
                    names.add(role);
                }
            }
        }
        for (String name : names) {
            remember(name);
        }
        for (String name : names) {
            set(name, wanted.get(name));
        }
        applied = wanted;
        return stale;
    }

    /** Whether PostgreSQL reads literals otherwise than when this was last asked. */
    public boolean takeLiteralsChanged() {
        boolean was = literalsChanged;
        literalsChanged = false;
        return was && dialect == Dialect.POSTGRESQL;
    }

    private boolean holds(String name, @Nullable String value) {
        String now = current.get(name);
        return now != null && now.equals(value != null ? value : originals.get(name));
    }

    private void remember(String name) throws SQLException {
        if (!originals.containsKey(name)) {
            String value = restorable(name);
            originals.put(name, value);
            if (!untouched.getAsBoolean()) {
                doubtful.add(name);
            }
            current.put(name, value);
        }
    }

    /** The value to come back to. MySQL's clock reads as the present moment, and setting that would stop it. */
    private String restorable(String name) throws SQLException {
        return dialect == Dialect.MYSQL && name.equals("timestamp") ? "DEFAULT" : read(name);
    }

    /** Call this before a statement of the client's changes a variable. */
    public void willChange(String name) throws SQLException {
        remember(name);
        current.remove(name);
        applied = null;
        changed = true;
    }

    /** As {@link #willChange}, and returns the value that it has now. */
    public String mayChange(String name) throws SQLException {
        remember(name);
        String now = current.get(name);
        willChange(name);
        return now != null ? now : read(name);
    }

    /** False if a variable may have changed since the client's were applied. */
    public boolean isApplied() {
        return applied != null;
    }

    /** Stored code may have set it. */
    public void mayHaveChanged(String name, String before) {
        if (originals.putIfAbsent(name, before) == null) {
            doubtful.add(name);
        }
        changed = true;
        current.remove(name);
        applied = null;
    }

    /** Whether PostgreSQL's connection may have another role than it was opened with. */
    public boolean touchesRoles() {
        return !Collections.disjoint(originals.keySet(), ROLES);
    }

    /** Goes back to the connection's own role, until the client's variables are next applied. */
    public void resetRoles() throws SQLException {
        for (String role : ROLES) {
            if (originals.containsKey(role)) {
                willChange(role);
                // Also where it reads the same, since that may be by SET LOCAL.
                Sql.text(
                        connection,
                        "SELECT set_config(?, ?, false)",
                        role,
                        Objects.requireNonNull(originals.get(role)));
            }
        }
    }

    /** Whether a reset will change what the text of a prepared statement means. */
    public boolean losesMeaning() {
        return !Collections.disjoint(doubtful, MEANING)
                || (dialect == Dialect.H2 && !Collections.disjoint(doubtful, LITERALS))
                || ROLES.stream().anyMatch(role -> originals.containsKey(role) && !holds(role, null));
    }

    /** Whether it has set one of PostgreSQL's custom settings. */
    public boolean hasCustom() {
        return !originals.isEmpty() && originals.keySet().stream().anyMatch(name -> name.contains("."));
    }

    /** What a reset has to set again, since the next client is likely to want the same. The others are forgotten. */
    public Map<String, String> keptThroughReset() {
        Map<String, String> kept = new LinkedHashMap<>();
        literalsChanged |= !Collections.disjoint(doubtful, LITERALS);
        // MySQL's reset leaves the role alone.
        if (dialect == Dialect.MYSQL) {
            doubtful.remove("role");
        } else {
            doubtful.addAll(ROLES);
        }
        if (dialect == Dialect.MYSQL) {
            // The next client would find their names and types.
            originals.forEach((name, original) -> {
                if (name.startsWith("@") && original.equals("NULL")) {
                    doubtful.add(name);
                }
            });
        }
        for (String name : doubtful) {
            if (originals.remove(name) != null) {
                current.remove(name);
                applied = null;
            }
        }
        doubtful.clear();
        originals.forEach((name, original) -> {
            if (!name.equals("role")) {
                kept.put(name, current.computeIfAbsent(name, unknown -> original));
            }
        });
        return kept;
    }

    /** Whether a reset that sets these again would change nothing. */
    public boolean areAll(Map<String, String> kept) {
        return applied != null && doubtful.isEmpty() && originals.size() == kept.size() && current.equals(kept);
    }

    /** The connection has its own values again. */
    public void forget() {
        originals.clear();
        current.clear();
        doubtful.clear();
        applied = SessionVariables.NONE;
    }

    /** Call this when a transaction begins. */
    public void mark() {
        changed = false;
    }

    /** Call this when work is undone or prepared: in PostgreSQL that takes settings with it. */
    public void undone() {
        if (changed && dialect == Dialect.POSTGRESQL) {
            current.clear();
            applied = null;
        }
    }

    private void set(String name, @Nullable String wanted) throws SQLException {
        // After a SET that failed the value is still right, and perhaps cannot be set at all.
        if (!current.containsKey(name)) {
            current.put(name, read(name));
        }
        if (holds(name, wanted)) {
            return;
        }
        String value = wanted != null ? wanted : Objects.requireNonNull(originals.get(name));
        current.remove(name);
        changed = true;
        switch (dialect) {
            case MYSQL ->
                Sql.run(connection, "SET " + (name.equals("role") ? "ROLE " : mysqlName(name) + " = ") + value);
            case H2 -> Sql.run(connection, "SET " + h2Name(name) + " " + value);
            case POSTGRESQL -> {
                if (value.equals(ABSENT)) {
                    Sql.text(connection, "SELECT set_config(?, NULL, false)", name);
                } else {
                    Sql.text(connection, "SELECT set_config(?, ?, false)", name, value);
                }
            }
        }
        current.put(name, value);
    }

    /** The value that the connection has now. */
    public String read(String name) throws SQLException {
        return switch (dialect) {
            case MYSQL -> readMysql(name);
            case H2 -> readH2(name);
            case POSTGRESQL -> {
                List<String> row = Sql.rows(
                                connection, "SELECT v, (v IS NULL)::int FROM current_setting(?, true) AS v", name)
                        .get(0);
                yield row.get(1).equals("1") ? ABSENT : row.get(0);
            }
        };
    }

    /** A literal of the same type, character set and collation. In hexadecimal, it means the same in any sql_mode. */
    private String readMysql(String name) throws SQLException {
        if (name.equals("role")) {
            // MySQL quotes its list of roles, and MariaDB gives the bare name of its one.
            List<String> row = Sql.rows(connection, "SELECT CURRENT_ROLE(), VERSION() LIMIT 1")
                    .get(0);
            return row.get(0).isEmpty()
                    ? "NONE"
                    : row.get(1).contains("MariaDB") ? dialect.quote(row.get(0)) : row.get(0);
        }
        String sql = "SELECT %1$s, CAST(%1$s AS CHAR), HEX(%1$s), CHARSET(%1$s), COLLATION(%1$s), %1$s IS NULL LIMIT 1"
                .formatted(mysqlName(name));
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            if (!row.next() || row.getBoolean(6)) {
                return "NULL";
            }
            return switch (row.getMetaData().getColumnType(1)) {
                case Types.BIT, Types.BOOLEAN, Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT ->
                    row.getString(2);
                case Types.DECIMAL, Types.NUMERIC ->
                    row.getString(2).contains(".") ? row.getString(2) : "CAST(" + row.getString(2) + " AS DECIMAL(65))";
                case Types.DOUBLE, Types.FLOAT, Types.REAL ->
                    row.getString(2).contains("e") ? row.getString(2) : row.getString(2) + "e0";
                default -> {
                    String text = "_" + row.getString(4) + " X'" + row.getString(3) + "'";
                    yield name.startsWith("@") ? text + " COLLATE " + dialect.quote(row.getString(5)) : text;
                }
            };
        }
    }

    public static String mysqlName(String name) throws KerfException {
        if (name.startsWith("@")) {
            return "@" + Dialect.MYSQL.quote(name.substring(1));
        }
        return "@@session." + word(name);
    }

    private String readH2(String name) throws SQLException {
        return switch (name) {
            case "schema" -> dialect.quote(connection.getSchema());
            case "lock_timeout" -> Sql.text(connection, "SELECT LOCK_TIMEOUT()");
            case "query_timeout" -> h2Setting("QUERY_TIMEOUT");
            case "timezone" -> "'" + h2Setting("TIME ZONE").replace("'", "''") + "'";
            default -> {
                for (List<String> row : Sql.rows(connection, "SELECT * FROM INFORMATION_SCHEMA.SESSION_STATE")) {
                    if (row.get(0).equalsIgnoreCase(name)) {
                        yield row.get(1).substring(("SET " + row.get(0) + " ").length());
                    }
                }
                yield "NULL";
            }
        };
    }

    private String h2Setting(String name) throws SQLException {
        return Sql.text(
                connection, "SELECT SETTING_VALUE FROM INFORMATION_SCHEMA.SETTINGS WHERE SETTING_NAME = ?", name);
    }

    private static String h2Name(String name) throws KerfException {
        if (name.startsWith("@")) {
            return "@" + word(name.substring(1)) + " =";
        }
        return name.equals("timezone") ? "TIME ZONE" : word(name);
    }

    private static String word(String name) throws KerfException {
        if (!WORD.matcher(name).matches()) {
            throw KerfException.refused("the variable " + name, "its name is not a plain word");
        }
        return name;
    }
}
