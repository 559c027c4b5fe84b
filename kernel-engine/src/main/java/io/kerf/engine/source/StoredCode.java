package io.kerf.engine.source;

import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.VariableSync;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The text of a source's routines and triggers, which tells what to look for after a call, so that it can stay with the
 * caller. That it reaches no other client does not rest on this: see {@link Reset}.
 */
public final class StoredCode {
    private static final Logger LOG = LoggerFactory.getLogger(StoredCode.class);

    /** The text is empty if it cannot be read. */
    private static final String POSTGRESQL = """
            SELECT p.proname, CASE WHEN l.lanname NOT IN ('sql', 'plpgsql') THEN ''
                WHEN p.prosrc = '' THEN pg_catalog.pg_get_functiondef(p.oid) ELSE p.prosrc END
            FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang
            WHERE p.oid >= 16384 AND p.prokind IN ('f', 'p') AND l.lanname NOT IN ('internal', 'c')
            UNION ALL SELECT c.relname, p.proname || '()' FROM pg_catalog.pg_trigger t JOIN pg_catalog.pg_proc p ON p.oid = t.tgfoid,
                pg_catalog.pg_class c WHERE c.oid = t.tgrelid AND NOT t.tgisinternal""";

    /** Trees of expressions. To ask for their text would wait for locks on their tables. */
    private static final String POSTGRESQL_READERS = """
            SELECT tree FROM (SELECT concat(polqual, polwithcheck) FROM pg_catalog.pg_policy
                UNION ALL SELECT adbin::text FROM pg_catalog.pg_attrdef
                UNION ALL SELECT ev_action::text FROM pg_catalog.pg_rewrite WHERE oid >= 16384) AS t (tree)
            WHERE tree ~ 'funcid (2077|3294) '""";

    /** A call of current_setting in such a tree, and the bytes of its constant after the four of the length. */
    private static final Pattern READS =
            Pattern.compile("funcid (?:2077|3294) [^{]*+\\{CONST [^\\[}]*+\\[(?: -?\\d++){4}((?: \\d++)++) ]");

    /** Those that every role may read. */
    private static final String POSTGRESQL_SETTINGS =
            "SELECT lower(name) FROM pg_catalog.pg_settings WHERE name !~ '^transaction_'"
                    + " AND (context = 'user' OR name = 'session_replication_role')";

    /** The text of a trigger that the user may not read. */
    static final String UNREADABLE = "kerf_unreadable";

    private static final String MYSQL = """
            SELECT routine_name, routine_definition FROM information_schema.routines WHERE routine_schema = DATABASE()
            UNION ALL SELECT event_object_table, COALESCE(NULLIF(action_statement, ''), '%s')
            FROM information_schema.triggers WHERE event_object_schema = DATABASE()""".formatted(UNREADABLE);

    /** A CALL reports the count of its statements. A text that the user may not read is null or empty. */
    private static final String MYSQL_COUNTING = """
            SELECT 1 FROM information_schema.routines WHERE routine_schema = DATABASE()
                AND UPPER(COALESCE(routine_definition, '')) RLIKE IF(routine_type = 'PROCEDURE', '^$|UPDATE|EXECUTE', '^$|ROW_COUNT')
            UNION ALL SELECT 1 FROM information_schema.triggers
                WHERE event_object_schema = DATABASE() AND UPPER(COALESCE(action_statement, '')) RLIKE '^$|ROW_COUNT'""";

    private static final Pattern CALL = Pattern.compile("(?i)\\bcall\\s++[`\"]?+([\\p{L}\\w$]++)[`\"]?+(\\.)?");
    private static final Pattern NOTIFY = Pattern.compile("(?i)\\b(?:pg_)?notify\\b");
    private static final Pattern RESULT_CHARSET = Pattern.compile(
            "(?i)(?<!`@@|`@@session\\.|`@@local\\.)\\bcharacter_set_results\\b|\\bset\\s++(?:names|charset|char(?:acter)?\\s++set)\\s++['\"`]?"
                    + "(?:[a-z]++\\d|(?:ascii|binary|default|gbk|[su]jis|greek|hebrew|macce|macroman)\\b|euc)");
    private static final String MYSQL_VIEWS =
            "SELECT table_name, view_definition FROM information_schema.views WHERE table_schema = DATABASE()";
    /** An insert may draw from a sequence by a default. */
    static final Pattern DRAWS =
            Pattern.compile("(?i)\\b(?:nextval|setval|next\\s++value|insert|replace\\s++into|execute|"
                    + StoredCode.UNREADABLE + ")\\b");

    /** It may change a setting without spelling its name. */
    private static final Pattern ANY_SETTING = Pattern.compile(
            "(?i)(?<=[\\s;])execute\\s|\\bexecute\\s++immediate|\\bprepare\\s++\\w++\\s++from|\\bset_config\\s*+\\((?!\\s*+'[\\w.]++'\\s*+,)"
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
                String name = key(row.get(0));
                bodies.merge(name, row.get(1), (one, other) -> one + ";\n" + other);
                if (row.get(1).isEmpty()) {
                    unreadable.add(name);
                }
            }
            if (dialect == Dialect.MYSQL && readsResultCharset(allText())) {
                for (List<String> view : Sql.rows(connection, MYSQL_VIEWS)) {
                    bodies.merge(key(view.get(0)), view.get(1), (one, other) -> one + ";\n" + other);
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
            Sql.rows(connection, POSTGRESQL_READERS).forEach(row -> READS.matcher(row.get(0))
                    .results()
                    .forEach(call -> custom.addAll(Settings.customIn("'" + text(call.group(1))))));
        }
    }

    interface SideConnection {
        boolean ask(Catalog.Work<Boolean> question) throws SQLException;
    }

    /** Whether MySQL may have code that would tell the rows which an UPDATE finds from those which it changes. */
    static boolean countsRows(SideConnection side) {
        try {
            return side.ask(connection -> !Sql.rows(connection, MYSQL_COUNTING).isEmpty());
        } catch (SQLException e) {
            // A connection that counts as its client does is right for any code.
            LOG.debug("The routines cannot be read", e);
            return true;
        }
    }

    private static String text(String bytes) {
        return Stream.of(bytes.trim().split(" "))
                .map(code -> Character.toString(Integer.parseInt(code)))
                .collect(Collectors.joining());
    }

    public static boolean notifies(String code) {
        return NOTIFY.matcher(code).find();
    }

    /** Whether it may read or set MySQL's character set of results. */
    public static boolean readsResultCharset(String code) {
        return RESULT_CHARSET.matcher(code).find();
    }

    public static boolean mayDraw(String code) {
        return DRAWS.matcher(code).find();
    }

    boolean hasAny() {
        return !bodies.isEmpty();
    }

    String allText() {
        return String.join(";\n", bodies.values());
    }

    Set<String> settings() {
        return settings;
    }

    /** The custom settings that PostgreSQL's functions, policies, views and defaults read. */
    Set<String> customSettings() {
        return custom;
    }

    /** One word by which a text names a routine, whose name may be quoted and have several. */
    static String key(String name) {
        return Words.of(name).stream()
                .max(Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()))
                .orElse("");
    }

    public Reach reach(String sql) {
        StringBuilder all = new StringBuilder(sql);
        Set<String> words = Words.of(sql);
        Set<String> reached = new HashSet<>();
        for (Deque<String> open = new ArrayDeque<>(words); !open.isEmpty(); ) {
            String name = open.pop();
            String body = bodies.get(name);
            if (body != null) {
                reached.add(name);
                all.append(";\n").append(body);
                Words.of(body).stream().filter(words::add).forEach(open::add);
            }
        }
        String text = all.toString();
        boolean hidden = dialect == Dialect.H2
                || !Collections.disjoint(reached, unreadable)
                || (dialect == Dialect.MYSQL
                        && CALL.matcher(text)
                                .results()
                                .anyMatch(call -> call.group(2) != null || !bodies.containsKey(key(call.group(1)))));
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
