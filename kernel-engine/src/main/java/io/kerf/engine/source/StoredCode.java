package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The text of a source's functions and procedures, which tells what to look for after a call, so that it can stay with the
 * caller. That it reaches no other client does not rest on this: see {@link Reset}.
 */
public final class StoredCode {
    private static final Logger LOG = LoggerFactory.getLogger(StoredCode.class);

    /** The text is empty if it cannot be read. */
    private static final String POSTGRESQL = """
            SELECT p.proname, CASE WHEN l.lanname NOT IN ('sql', 'plpgsql') THEN ''
                WHEN p.prosrc = '' THEN pg_catalog.pg_get_functiondef(p.oid) ELSE p.prosrc END
            FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang
            WHERE p.oid >= 16384 AND p.prokind IN ('f', 'p') AND l.lanname NOT IN ('internal', 'c')""";

    /** The two numbers are those of current_setting. */
    private static final String POSTGRESQL_READERS = """
            SELECT pg_catalog.pg_get_expr(polqual, polrelid) FROM pg_catalog.pg_policy
            UNION SELECT pg_catalog.pg_get_expr(polwithcheck, polrelid) FROM pg_catalog.pg_policy
            UNION SELECT pg_catalog.pg_get_expr(adbin, adrelid) FROM pg_catalog.pg_attrdef WHERE adbin::text ~ 'funcid (2077|3294) '
            UNION SELECT pg_catalog.pg_get_ruledef(oid) FROM pg_catalog.pg_rewrite
                WHERE oid >= 16384 AND ev_action::text ~ 'funcid (2077|3294) '""";

    /** Those that every role may read. */
    private static final String POSTGRESQL_SETTINGS =
            "SELECT lower(name) FROM pg_catalog.pg_settings WHERE name !~ '^transaction_'"
                    + " AND (context = 'user' OR name = 'session_replication_role')";

    private static final String MYSQL =
            "SELECT routine_name, routine_definition FROM information_schema.routines WHERE routine_schema = DATABASE()";

    private static final Pattern CALL = Pattern.compile("(?i)\\bcall\\s++[`\"]?+([\\p{L}\\w$]++)[`\"]?+(\\.)?");
    /** It may change a setting without spelling its name. */
    private static final Pattern ANY_SETTING = Pattern.compile(
            "(?i)\\bexecute\\b|\\bset_config\\s*+\\((?!\\s*+'[\\w.]++'\\s*+,)"
                    + "|\\b(?:re)?set\\s++(?:(?:session|local)\\s++)?+(?:all|time\\s|names|schema|role|authorization|characteristics|transaction|xml)");

    /**
     * What a statement may run.
     *
     * @param text its own, and that of the routines which it reaches
     * @param settings those that it may change
     * @param hidden whether some of it cannot be read
     */
    public record Reach(String text, Set<String> settings, boolean hidden) {}

    private final Dialect dialect;
    private final Map<String, String> bodies = new HashMap<>();
    private final Set<String> unreadable = new HashSet<>();
    private final Set<String> settings = new LinkedHashSet<>();
    private final Set<String> custom = new HashSet<>();

    StoredCode(Link link) throws SQLException {
        this(link.connection(), link.dialect());
    }

    StoredCode(Connection connection, Dialect dialect) throws SQLException {
        this.dialect = dialect;
        if (dialect == Dialect.H2) {
            settings.addAll(List.of("schema", "timezone", "lock_timeout"));
            return;
        }
        try {
            for (List<String> row : Sql.rows(connection, dialect == Dialect.MYSQL ? MYSQL : POSTGRESQL)) {
                String name = row.get(0).toLowerCase(Locale.ROOT);
                bodies.merge(name, row.get(1), (one, other) -> one + ";\n" + other);
                if (row.get(1).isEmpty()) {
                    unreadable.add(name);
                }
            }
        } catch (SQLException e) {
            if (dialect == Dialect.POSTGRESQL || Failures.isConnectionLoss(e)) {
                throw e;
            }
            LOG.debug("The routines cannot be read", e);
        }
        if (dialect == Dialect.MYSQL) {
            settings.addAll(Settings.ofMysql(connection).keySet());
            settings.add("role");
        } else {
            Sql.rows(connection, POSTGRESQL_SETTINGS).forEach(row -> settings.add(row.get(0)));
            settings.addAll(VariableSync.ROLES);
            bodies.values().forEach(body -> custom.addAll(Settings.askedIn(body)));
            Sql.rows(connection, POSTGRESQL_READERS).forEach(row -> custom.addAll(Settings.askedIn(row.get(0))));
        }
    }

    /** The custom settings that PostgreSQL's functions, policies, views and defaults read. */
    Set<String> customSettings() {
        return custom;
    }

    public Reach reach(String sql) {
        StringBuilder all = new StringBuilder(sql);
        Set<String> words = Words.of(sql);
        Set<String> reached = new HashSet<>();
        for (int before = -1; reached.size() > before; ) {
            before = reached.size();
            bodies.forEach((name, body) -> {
                if (Words.name(words, name) && reached.add(name)) {
                    all.append(";\n").append(body);
                    words.addAll(Words.of(body));
                }
            });
        }
        String text = all.toString();
        boolean hidden = dialect == Dialect.H2
                || !Collections.disjoint(reached, unreadable)
                || (dialect == Dialect.MYSQL
                        && CALL.matcher(text)
                                .results()
                                .anyMatch(call -> call.group(2) != null
                                        || !bodies.containsKey(call.group(1).toLowerCase(Locale.ROOT))));
        boolean any = hidden || ANY_SETTING.matcher(text).find();
        Set<String> named = new LinkedHashSet<>();
        if (any || !Collections.disjoint(words, Set.of("set", "reset", "set_config"))) {
            settings.stream().filter(name -> any || words.contains(name)).forEach(named::add);
            if (dialect == Dialect.POSTGRESQL) {
                named.addAll(Settings.customIn(text));
                named.addAll(any ? custom : Set.of());
            }
        }
        return new Reach(text, named, hidden);
    }
}
