package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells what a statement may leave in its session through a source's stored code. Any thread may use it. */
public final class Setters {
    /** Stands for all user variables, where code cannot be read. */
    public static final String ANY = "@";

    private static final int MOST_REMEMBERED = 1024;
    private static final int LONGEST_REMEMBERED = 4096;

    private static final String POSTGRESQL = """
            SELECT 1 FROM pg_catalog.pg_proc
            WHERE oid >= 16384 AND prosrc ~* 'set|notify|nextval|insert|execute|advisory|temp|^$'
            UNION ALL SELECT 1 FROM (SELECT concat(polqual, polwithcheck) FROM pg_catalog.pg_policy
                UNION ALL SELECT ev_action::text FROM pg_catalog.pg_rewrite WHERE oid >= 16384
                UNION ALL SELECT conbin::text FROM pg_catalog.pg_constraint WHERE oid >= 16384 AND contype = 'c'
                UNION ALL SELECT adbin::text FROM pg_catalog.pg_attrdef) AS t (tree)
            WHERE tree ~ 'funcid (""" + TreeCalls.CHANGING + ") ' LIMIT 1";
    private static final String MYSQL = """
            SELECT 1 FROM information_schema.triggers WHERE event_object_schema = DATABASE()
            UNION ALL SELECT 1 FROM information_schema.routines WHERE routine_schema = DATABASE()
            UNION ALL SELECT 1 FROM information_schema.views WHERE table_schema = DATABASE()
                AND LOWER(view_definition) RLIKE '^$|_lock|last_insert_id|`[.]`[^`]+`[(]' LIMIT 1""";

    private static final Pattern USER = Pattern.compile("(?<![@\\w])@[`'\"]?+([\\p{L}\\w$.]{1,64}+)");
    private static final Pattern SETTING = Pattern.compile(
            "(?i)(?:\\bset_config\\s*+\\(\\s*+'|\\b(?:re)?set\\s++(?:(session|local)\\s++)?+[\"`]?|@@(?:session\\.|local\\.)?)(time zone|[\\w.]++)");
    private static final Pattern LATER_IN_SET =
            Pattern.compile("(?i),\\s*+(?:(?:session|local)\\s++)?+`?(\\w++)`?\\s*+:?=");
    private static final Pattern TARGET =
            Pattern.compile("(?is)(?:\\binto|\\binto\\s++(?:@[^\\s,]++\\s*+,\\s*+)++)\\s*+$");
    private static final Pattern SET_LIST = Pattern.compile("(?is)\\bset\\s++(?:(?:[^;()]|\\([^;()]*+\\))*?,\\s*+)?$");
    private static final Pattern READER =
            Pattern.compile("(?i)(?:current_setting\\s*+\\(\\s*+'|\\bshow\\s++\"?|@@(?:session\\.)?)$");
    /** Or a literal, in which none begins. */
    private static final Pattern COMMENT =
            Pattern.compile("(?sm)('[^'\n]*+')|(?:--|^\\s*+#)[^\n]*+|/\\*(?!M?!).*?\\*/");

    private static final Pattern CREATES = Pattern.compile("(?i)\\bcreate\\s++(?:\\w++\\s++){0,3}temp(?:orary)?\\s");
    private static final Pattern DROPS = Pattern.compile("(?i)\\bdrop\\b");
    /** The name of a setting that is put together. */
    public static final Pattern COMPUTED_NAME = Pattern.compile(
            "(?i)\\bset_config\\s*+\\((?!\\s*+'[\\w.]++'\\s*+,)|'\\s*+set\\s++(?:(?:session|local)\\s++)?+[\\w.\"]*+[%']");
    /** How far before a name its role in a statement is looked for. */
    private static final int CONTEXT = 200;

    /** For how long PostgreSQL keeps a value. */
    public enum Scope {
        SESSION,
        TRANSACTION,
        EITHER
    }

    /** Of what code may leave that cannot follow its client to another connection. */
    public enum Leaves {
        NOTHING,
        /** It also has what takes that away again, or it computes the name of a setting. */
        PERHAPS,
        LOCK_OR_TABLE
    }

    /** What a statement may set, and the text of the stored code that it reaches. */
    public record Sets(
            Map<String, Scope> names,
            String code,
            Leaves leaves,
            boolean namesLocks,
            boolean deferred,
            boolean readsInsertId,
            boolean notifies,
            boolean readsCharset) {
        public static final Sets NOTHING = new Sets(Map.of(), "", Leaves.NOTHING, false, false, false, false, false);

        public boolean concernsSession() {
            return !names.isEmpty() || leaves != Leaves.NOTHING || readsInsertId || notifies || readsCharset;
        }
    }

    private final Dialect dialect;
    /** Null for the many sources that have no such code. */
    private final @Nullable StoredCode code;

    private final boolean draws;

    private final Map<String, Sets> known = new ConcurrentHashMap<>();
    private final Map<String, Sets> byCode = new ConcurrentHashMap<>();

    Setters(Link link) throws SQLException {
        dialect = link.dialect();
        boolean any = false;
        try {
            any = !Sql.rows(link.connection(), dialect == Dialect.MYSQL ? MYSQL : POSTGRESQL)
                    .isEmpty();
        } catch (SQLException e) {
            if (dialect == Dialect.POSTGRESQL || Failures.isConnectionLoss(e)) {
                throw e;
            }
        }
        StoredCode found = any ? link.storedCodeAnew() : null;
        Sets all = found == null ? Sets.NOTHING : find(found.allText(), found.settings());
        draws = found != null && StoredCode.mayDraw(all.code());
        code = all.concernsSession() || all.namesLocks() ? found : null;
    }

    /** Whether any routine or trigger may draw from a sequence, which {@link SequenceCode} then tells more about. */
    public boolean draws() {
        return draws;
    }

    boolean isEmpty() {
        return code == null;
    }

    public Sets of(String sql, boolean writes) {
        if (code == null) {
            return Sets.NOTHING;
        }
        // One text is never both a write and a read.
        Sets sets = known.get(sql);
        if (sets == null) {
            sets = ofCode(code.behind(sql, writes));
            if (known.size() < MOST_REMEMBERED && sql.length() <= LONGEST_REMEMBERED) {
                known.put(sql, sets);
            }
        }
        return sets;
    }

    public Sets ofCode(String text) {
        Sets sets = byCode.get(text);
        if (sets == null) {
            sets = find(text, code == null ? Set.of() : code.settings());
            if (byCode.size() < MOST_REMEMBERED) {
                byCode.put(text, sets);
            }
        }
        return sets;
    }

    private Leaves leaves(String text, List<String> lockCalls) {
        boolean locks = lockCalls.stream().anyMatch(AdvisoryLocks::areKeptBy);
        boolean unlocks = lockCalls.stream().anyMatch(AdvisoryLocks::areFreedBy);
        int created =
                CREATES.matcher(text).results().mapToInt(MatchResult::end).max().orElse(-1);
        boolean creates = created >= 0;
        if (locks != unlocks || (creates && !DROPS.matcher(text).find(created))) {
            return Leaves.LOCK_OR_TABLE;
        }
        return unlocks
                        || creates
                        || (dialect == Dialect.POSTGRESQL
                                && COMPUTED_NAME.matcher(text).find())
                ? Leaves.PERHAPS
                : Leaves.NOTHING;
    }

    private Sets find(String text, Set<String> settings) {
        Map<String, Scope> names = new LinkedHashMap<>();
        if (dialect == Dialect.MYSQL) {
            if (text.contains(StoredCode.UNREADABLE)) {
                names.put(ANY, Scope.SESSION);
            }
            for (MatchResult use : USER.matcher(text).results().toList()) {
                String after = after(text, use.end());
                // It may also be an OUT argument.
                if (after.startsWith("=")
                        || assigns(text, use)
                        || before(text, use).matches("(?is).*\\bcall\\b[^;]*")) {
                    names.put("@" + lower(use.group(1)), Scope.SESSION);
                }
            }
        }
        for (MatchResult later : LATER_IN_SET
                .matcher(dialect == Dialect.MYSQL ? text : "")
                .results()
                .toList()) {
            if (settings.contains(lower(later.group(1)))) {
                names.put(lower(later.group(1)), Scope.SESSION);
            }
        }
        for (MatchResult set : SETTING.matcher(text).results().toList()) {
            String name = lower(set.group(2)).replace(" ", "");
            if (settings.contains(name) || (dialect == Dialect.POSTGRESQL && name.contains("."))) {
                names.merge(name, scope(text, set), (one, other) -> one == other ? one : Scope.EITHER);
            }
        }
        String bare = COMMENT.matcher(text).replaceAll("$1 ");
        List<String> lockCalls = AdvisoryLocks.calledIn(bare);
        return new Sets(
                names,
                text,
                leaves(bare, lockCalls),
                !lockCalls.stream().allMatch(AdvisoryLocks::areFreedBy),
                !names.isEmpty() && text.contains(CodeCatalog.DEFERRED),
                dialect == Dialect.MYSQL && lower(text).contains("last_insert_id"),
                dialect == Dialect.POSTGRESQL && StoredCode.notifies(text),
                dialect == Dialect.MYSQL && StoredCode.readsResultCharset(text));
    }

    private Scope scope(String text, MatchResult set) {
        if (!set.group().contains("(")) {
            return dialect == Dialect.POSTGRESQL && "local".equalsIgnoreCase(set.group(1))
                    ? Scope.TRANSACTION
                    : Scope.SESSION;
        }
        int end = set.end();
        for (int depth = 1; depth > 0 && end < text.length(); end++) {
            depth += text.charAt(end) == '(' ? 1 : text.charAt(end) == ')' ? -1 : 0;
        }
        String last =
                lower(text.substring(text.lastIndexOf(',', end - 1) + 1, end)).replaceAll("\\W", "");
        return last.equals("true") ? Scope.TRANSACTION : last.equals("false") ? Scope.SESSION : Scope.EITHER;
    }

    /** Whether a text may ask for a variable's value, rather than only give it one. */
    public static boolean reads(String text, String name) {
        if (name.startsWith("@")) {
            return USER.matcher(text)
                    .results()
                    .anyMatch(use -> use.group(1).equalsIgnoreCase(name.substring(1)) && !assigns(text, use));
        }
        return Pattern.compile(name, Pattern.LITERAL | Pattern.CASE_INSENSITIVE)
                .matcher(text)
                .results()
                .anyMatch(use -> READER.matcher(before(text, use)).find());
    }

    private static boolean assigns(String text, MatchResult use) {
        String before = before(text, use);
        String after = after(text, use.end());
        return after.startsWith(":=")
                || TARGET.matcher(before).find()
                || (after.startsWith("=") && SET_LIST.matcher(before).find());
    }

    private static String before(String text, MatchResult use) {
        return text.substring(Math.max(0, use.start() - CONTEXT), use.start());
    }

    private static String after(String text, int end) {
        return text.substring(end, Math.min(text.length(), end + CONTEXT)).replaceFirst("^[`'\"]?\\s*", "");
    }

    private static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }
}
