package io.kerf.engine.source;

import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.CodeCatalog.Entry;
import io.kerf.engine.source.CodeCatalog.Kind;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.VariableSync;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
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
 * The text of a source's routines, triggers, views and the like, which tells what to look for after a call, so that it can stay with the
 * caller. That it reaches no other client does not rest on this: see {@link Reset}.
 */
public final class StoredCode {
    private static final Logger LOG = LoggerFactory.getLogger(StoredCode.class);

    /** Those that every role may read. */
    private static final String POSTGRESQL_SETTINGS =
            "SELECT lower(name) FROM pg_catalog.pg_settings WHERE name !~ '^transaction_'"
                    + " AND (context = 'user' OR name = 'session_replication_role')";

    /** The text of code that the user may not read. */
    static final String UNREADABLE = "kerf_unreadable";

    /** A CALL reports the count of its statements. A text that the user may not read is null or empty. */
    private static final String MYSQL_COUNTING = """
            SELECT 1 FROM information_schema.routines WHERE routine_schema = DATABASE()
                AND UPPER(COALESCE(routine_definition, '')) RLIKE IF(routine_type = 'PROCEDURE', '^$|UPDATE|EXECUTE', '^$|ROW_COUNT')
            UNION ALL SELECT 1 FROM information_schema.triggers
                WHERE event_object_schema = DATABASE() AND UPPER(COALESCE(action_statement, '')) RLIKE '^$|ROW_COUNT'""";

    private static final Pattern CALL = Pattern.compile("(?i)\\bcall\\s++[`\"]?+([\\p{L}\\w$]++)[`\"]?+(\\.)?");
    /** A MySQL routine with its database's name. The first group is a keyword, if it is a table with a list of columns instead. */
    private static final Pattern FOREIGN_CALL = Pattern.compile(
            "(?i)(\\b(?:into|insert|ignore|replace|table|exists)\\s++)?+(?:`[^`]++`|(?<![\\w$.])[\\w$]++)\\.(?:`[^`]++`|[\\w$]++)\\s*+\\("
                    + "|\\bcall\\s++(?:`[^`]++`|[\\w$]++)\\.");

    private static final Pattern NOTIFY = Pattern.compile("(?i)\\b(?:pg_)?notify\\b");
    private static final Pattern RESULT_CHARSET = Pattern.compile(
            "(?i)(?<!`@@|`@@session\\.|`@@local\\.)\\bcharacter_set_results\\b|\\bset\\s++(?:names|charset|char(?:acter)?\\s++set)\\s++['\"`]?"
                    + "(?:[a-z]++\\d|(?:ascii|binary|default|gbk|[su]jis|greek|hebrew|macce|macroman)\\b|euc)");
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
    public record Reach(String text, Set<String> settings, boolean hidden) {
        /** As {@link #hidden}, which speaks of routines, but also of views and triggers. */
        public boolean isPartlyUnreadable() {
            return hidden || text.contains(UNREADABLE);
        }

        /** Whether a trigger in it may wait for the commit. */
        public boolean defers() {
            return text.contains(CodeCatalog.DEFERRED);
        }
    }

    private final Dialect dialect;
    private final Map<String, List<Entry>> entries = new HashMap<>();
    private final Set<String> routines = new HashSet<>();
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
            add(CodeCatalog.ofCode(connection, dialect));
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
            texts().forEach(text -> custom.addAll(Settings.askedIn(text)));
        }
    }

    private void add(List<Entry> found) {
        for (Entry entry : found) {
            if (entry.kind() == Kind.SEQUENCE) {
                continue;
            }
            String name = key(entry.name());
            boolean routine = entry.kind() == Kind.ROUTINE;
            // A view that the user may not read may call routines that it may not even list.
            String text = dialect == Dialect.MYSQL && entry.text().isEmpty() ? UNREADABLE : marked(entry.text());
            entries.computeIfAbsent(name, first -> new ArrayList<>())
                    .add(new Entry(name, entry.kind(), entry.detail(), text));
            if (routine) {
                routines.add(name);
            }
            if (routine && (!entry.detail().isEmpty() || text.equals(UNREADABLE))) {
                unreadable.add(name);
            }
        }
    }

    /** Another database's code is not read. */
    private String marked(String text) {
        boolean foreign = dialect == Dialect.MYSQL
                && FOREIGN_CALL.matcher(text).results().anyMatch(call -> call.group(1) == null);
        return foreign ? text + ";\n" + UNREADABLE : text;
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

    boolean hasRoutines() {
        return !routines.isEmpty();
    }

    String allText() {
        return texts().collect(Collectors.joining(";\n"));
    }

    private Stream<String> texts() {
        return entries.values().stream().flatMap(List::stream).map(Entry::text);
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

    /** The text of the code that a statement may run. A query fires no trigger, unless by a routine. */
    String behind(String sql, boolean writes) {
        return walk(new Visit(sql, writes ? Events.of(Words.of(sql), dialect) : 0, false), true);
    }

    /** @param exact false for all code that a text names, whether or not it seems to run it */
    private String walk(Visit first, boolean exact) {
        Set<Visit> seen = new HashSet<>();
        Set<String> texts = new LinkedHashSet<>();
        Deque<Visit> open = new ArrayDeque<>(List.of(new Visit(CodeCatalog.UNNAMED, 0, true), first));
        while (!open.isEmpty()) {
            Visit visit = open.pop();
            for (String word : Words.of(visit.text)) {
                for (Entry entry : entries.getOrDefault(word, List.of())) {
                    if (!exact || visit.runs(entry, word, dialect)) {
                        Visit next = visit.to(entry, dialect);
                        if (seen.add(next)) {
                            texts.add(";\n" + entry.text());
                            open.add(next);
                        }
                    }
                }
            }
        }
        return String.join("", texts);
    }

    /**
     * @param events the kinds of write that its tables may undergo
     * @param bare whether it lists routines without calling them
     */
    private record Visit(String text, int events, boolean bare) {
        boolean runs(Entry entry, String word, Dialect dialect) {
            if (entry.kind() == Kind.ROUTINE) {
                // A column may have a routine's name.
                return bare
                        || Pattern.compile("(?i)\\b(?:call|execute)\\b|" + word + "[^\\s(),]*+\\s*+\\(")
                                .matcher(text)
                                .find();
            }
            return entry.detail().isEmpty()
                    || (events
                                    & (entry.kind() == Kind.DEFAULT
                                            ? Events.INSERT
                                            : Events.of(Words.of(entry.detail()), dialect)))
                            != 0;
        }

        Visit to(Entry entry, Dialect dialect) {
            boolean postgres = dialect == Dialect.POSTGRESQL;
            // An UPDATE may move a row to another partition.
            int passed = postgres && (events & Events.UPDATE) != 0 ? Events.ALL : events;
            return new Visit(
                    entry.text(),
                    entry.kind() == Kind.LINK ? passed : Events.of(Words.of(entry.text()), dialect),
                    postgres && entry.kind() != Kind.ROUTINE);
        }
    }

    public Reach reach(String sql) {
        String text = marked(sql) + walk(new Visit(sql, Events.ALL, true), false);
        Set<String> words = Words.of(text);
        boolean hidden = dialect == Dialect.H2
                || !Collections.disjoint(words, unreadable)
                || (dialect == Dialect.MYSQL
                        && CALL.matcher(text)
                                .results()
                                .anyMatch(call -> call.group(2) != null || !routines.contains(key(call.group(1)))));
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
