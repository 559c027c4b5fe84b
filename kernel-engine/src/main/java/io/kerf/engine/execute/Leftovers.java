package io.kerf.engine.execute;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.ServerSession;
import io.kerf.engine.source.Setters;
import io.kerf.engine.source.StoredCode;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Why a client keeps one connection, so that it can let go when nothing is left there. */
final class Leftovers {
    private static final String NAME = "((?:`[^`]++`|[\\p{L}\\w$]++)(?:\\.(?:`[^`]++`|[\\p{L}\\w$]++))?)";
    private static final Pattern COMMENTS = Pattern.compile("(?s)^(?:\\s|/\\*[^!M].*?\\*/|--[^\\n]*+)*+");
    private static final Pattern CALL = Pattern.compile("(?i)CALL\\b");
    private static final Pattern LOCK = Pattern.compile("(?i)\\bGET_LOCK\\s*+\\((?:\\s*+'([^'\\\\]*+)'\\s*+,)?");
    private static final Pattern RELEASES = Pattern.compile("(?i)\\bRELEASE_(?:LOCK|ALL_LOCKS)\\b");
    /** Code with none of these leaves nothing but variables. */
    private static final Pattern SIGNS = Pattern.compile(
            "(?i)\\b(?:temp|temporary|pg_temp|get_lock|listen|prepare|execute|hold|setseed)\\b|advisory_lock|dblink_connect");
    /** What MySQL's code may leave that cannot be asked about. */
    private static final Pattern MYSQL_UNLISTED = Pattern.compile(
            "(?i)\\b(?:prepare\\s++\\w++\\s++from|execute\\s++immediate|temporary\\s++sequence|handler\\s++\\S++\\s++open"
                    + "|xa\\s++(?:start|begin)|set\\s++(?:transaction\\b|(?:@@|session\\s++)?autocommit))");

    private static final Pattern BEGINS = Pattern.compile("(?i)\\bstart\\s++transaction\\b");
    private static final Pattern POSTGRES_UNLISTED = Pattern.compile("(?i)\\bsetseed\\b|dblink_connect");
    private static final Pattern LASTING = Pattern.compile("(?i)\\bfalse\\b|'\\s*+set\\s++(?!local)");
    private static final Pattern TEMPORARY = Pattern.compile(
            "(?i)CREATE\\s++(?:OR\\s++REPLACE\\s++)?(?:LOCAL\\s++)?TEMPORARY\\s++TABLE\\s++(?:IF\\s++NOT\\s++EXISTS\\s++)?"
                    + NAME);
    private static final Pattern PREPARE = Pattern.compile(
            "(?i)PREPARE\\s++(\\w++)\\s++FROM\\s++['\"]\\s*+(?:SELECT|INSERT|UPDATE|DELETE|REPLACE)\\b");
    private static final Pattern DEALLOCATE =
            Pattern.compile("(?i)(?:DEALLOCATE(?:\\s++PREPARE\\b)?|DROP\\s++PREPARE)\\s++(\\w++)");
    private static final Pattern MYSQL_HARMLESS = Pattern.compile("(?i)(?:DO|UNLOCK|EXECUTE(?!\\s++IMMEDIATE))\\b");
    private static final Pattern RUNS_CODE = Pattern.compile("(?i);|\\b(?:CALL|DO|EXECUTE)\\b");
    private static final Pattern DO = Pattern.compile("(?is)DO\\b[^;$']*+(?:\\$.*\\$|'(?:[^']|'')*+')[^;$']*+$");
    private static final Pattern CODE =
            Pattern.compile("(?i)(?:CALL|DO|BEGIN|IF|CASE|LOOP|WHILE|REPEAT|FOR|SELECT|WITH|EXECUTE)\\b");
    private static final Pattern DEFINES = Pattern.compile("(?i)(PREPARE|DECLARE)\\s++[`\"]?+([^\\s`\"(]++)");
    private static final Pattern RUNS_DEFINED =
            Pattern.compile("(?is)EXECUTE\\s++[`\"]?+([^\\s`\"(]++)|(?:FETCH|MOVE)\\b.*[\\s\"]([^\\s\"]++)\"?$");
    private static final Pattern RENAME = Pattern.compile("(?i)\\bRENAME\\b");
    /** What these leave, the server can list; but for what their text shows. */
    private static final Pattern POSTGRES_LISTED = Pattern.compile(
            "(?i)(?:DO|PREPARE|EXECUTE|DEALLOCATE|LISTEN|UNLISTEN"
                    + "|DECLARE|FETCH|MOVE|CLOSE|DISCARD|CREATE|DROP|SELECT|WITH|LOCK|VACUUM|REFRESH|REINDEX|CLUSTER|CHECKPOINT)\\b");

    private static final String POSTGRES_LEFT = """
            SELECT 1 WHERE EXISTS (SELECT FROM pg_catalog.pg_depend WHERE refobjid = pg_catalog.pg_my_temp_schema()
                    AND refclassid = 'pg_catalog.pg_namespace'::regclass)
                OR EXISTS (SELECT FROM pg_catalog.pg_locks WHERE locktype = 'advisory' AND pid = pg_catalog.pg_backend_pid())
                OR EXISTS (SELECT FROM pg_catalog.pg_prepared_statements WHERE from_sql)
                OR EXISTS (SELECT FROM pg_catalog.pg_cursors WHERE is_holdable)
                OR EXISTS (SELECT FROM pg_catalog.pg_listening_channels())""";

    private final Lease lease;
    private final Syntax syntax;
    /** The values that code has given settings in the running transaction, perhaps only for that. */
    final Map<String, Set<String>> undecided = new LinkedHashMap<>();
    /** Whether code may have made custom settings whose names Kerf does not know. */
    boolean computesSettings;

    // MySQL lists none of these.
    private final Set<String> tables = new HashSet<>();
    private final Set<String> locks = new HashSet<>();
    private final Set<String> prepared = new HashSet<>();
    // What an EXECUTE or a FETCH runs, by its name.
    private final Map<String, String> statements = new HashMap<>();
    private final Map<String, String> cursors = new HashMap<>();
    /** Whether only calls of functions have made the client keep it. */
    boolean brief = true;
    /** Whether there may be more than settings. */
    private boolean any;
    /** The latest PREPARE of something that may change the session. */
    private String oddPrepare = "";

    private boolean unnamedLocks;
    private boolean lockedTables;

    /** Whether there may be something that Kerf cannot ask about. */
    private boolean unknown;

    private boolean unknownBefore;
    private boolean changed = true;
    private boolean tablesChanged;
    private boolean mayBeInTransaction;

    Leftovers(Lease lease, Syntax syntax) {
        this.lease = lease;
        this.syntax = syntax;
    }

    void addUnknown() {
        unknown = true;
    }

    /** @param names none if they are computed */
    void addLocks(List<String> names) {
        any = true;
        changed = true;
        locks.addAll(names);
        unnamedLocks |= names.isEmpty();
    }

    /** A statement that may leave something. */
    void add(String text) {
        unknownBefore = unknown;
        any = true;
        changed = true;
        String sql = bare(text);
        if (sql.regionMatches(true, 0, "PREPARE", 0, 7)
                && (syntax.dialect() == Dialect.MYSQL
                        ? !PREPARE.matcher(sql).lookingAt()
                        : sql.toLowerCase(Locale.ROOT).contains("set_config"))) {
            oddPrepare = sql;
        }
        Matcher defines = DEFINES.matcher(sql);
        if (defines.lookingAt()) {
            (defines.group(1).equalsIgnoreCase("PREPARE") ? statements : cursors)
                    .put(defines.group(2).toLowerCase(Locale.ROOT), sql.substring(defines.end()));
        }

        boolean single = !sql.contains(";");
        if (single && CALL.matcher(sql).lookingAt()) {
            mayBeInTransaction = syntax.mariaDb();
        } else if (syntax.dialect() == Dialect.POSTGRESQL) {
            boolean block = DO.matcher(sql).lookingAt() && sql.split("\\$\\w*\\$", -1).length <= 3;
            unknown |= !block
                    && (!single
                            || !POSTGRES_LISTED.matcher(sql).lookingAt()
                            || sql.toLowerCase(Locale.ROOT).contains("set_config"));
        } else {
            unknown |= !single || !addByName(sql);
        }
    }

    /** Whether a statement that may leave something may also run stored code. */
    static boolean runsCode(String text) {
        String sql = bare(text);
        return sql.contains(";") || CODE.matcher(sql).lookingAt();
    }

    String code(String sql) {
        Matcher runs = RUNS_DEFINED.matcher(bare(sql));
        if (!runs.lookingAt()) {
            return sql;
        }
        return runs.group(1) != null
                ? sql + "\n;" + oddPrepare + "\n;"
                        + statements.getOrDefault(runs.group(1).toLowerCase(Locale.ROOT), "")
                : sql + "\n;" + cursors.getOrDefault(runs.group(2).toLowerCase(Locale.ROOT), "");
    }

    /** Whether a call of functions may leave more than variables. */
    static boolean mayLeave(StoredCode.Reach code, Dialect dialect) {
        return SIGNS.matcher(code.text()).find()
                || Setters.COMPUTED_NAME.matcher(code.text()).find()
                || (code.hidden() && dialect != Dialect.MYSQL);
    }

    /** @param procedure false for functions, whose callers are too many to keep a connection on mere suspicion */
    void addCode(StoredCode.Reach code, boolean procedure) {
        any = true;
        changed = true;
        String text = code.text();
        if (syntax.dialect() == Dialect.POSTGRESQL) {
            computesSettings |= Setters.COMPUTED_NAME.matcher(text).find();
            unknown |= POSTGRES_UNLISTED.matcher(text).find()
                    || (computesSettings && LASTING.matcher(text).find());
        } else if (syntax.dialect() == Dialect.MYSQL) {
            unknown |= (procedure && code.hidden())
                    || MYSQL_UNLISTED.matcher(text).find()
                    || (!syntax.mariaDb() && BEGINS.matcher(text).find());
            TEMPORARY.matcher(text).results().forEach(table -> tables.add(table.group(1)));
            for (MatchResult lock : LOCK.matcher(text).results().toList()) {
                if (lock.group(1) != null) {
                    locks.add(lock.group(1));
                } else {
                    unnamedLocks |= procedure || !RELEASES.matcher(text).find();
                }
            }
            // It may have dropped one too.
            tablesChanged = !tables.isEmpty();
        }
    }

    /** The statement that was added last has failed. A typo has left nothing, unless it lay in code that had begun to run. */
    void failed(String text, SQLException e) {
        boolean typo = syntax.dialect() == Dialect.MYSQL
                ? e.getErrorCode() == 1064
                : Failures.state(e).equals("42601");
        if (typo && !RUNS_CODE.matcher(bare(text)).find()) {
            unknown = unknownBefore;
        }
    }

    private boolean addByName(String sql) {
        Matcher table = TEMPORARY.matcher(sql);
        Matcher prepare = PREPARE.matcher(sql);
        if (table.lookingAt()) {
            tables.add(table.group(1));
            // Until it has succeeded.
            tablesChanged = true;
            return true;
        }
        if (syntax.dialect() == Dialect.H2) {
            return false;
        }
        if (prepare.lookingAt()) {
            prepared.add(prepare.group(1).toLowerCase(Locale.ROOT));
        } else if (sql.regionMatches(true, 0, "LOCK ", 0, 5)) {
            lockedTables = true;
        } else if (!MYSQL_HARMLESS.matcher(sql).lookingAt()
                && !DEALLOCATE.matcher(sql).lookingAt()
                && !sql.regionMatches(true, 0, "DROP ", 0, 5)) {
            return false;
        }
        return !prepare.lookingAt()
                || !SIGNS.matcher(sql.substring(prepare.end())).find();
    }

    /** A statement that may have taken something away has succeeded. */
    void ran(String text, boolean ddl) {
        String sql = bare(text);
        Matcher deallocate = DEALLOCATE.matcher(sql);
        if (deallocate.lookingAt()) {
            prepared.remove(deallocate.group(1).toLowerCase(Locale.ROOT));
            statements.remove(deallocate.group(1).toLowerCase(Locale.ROOT));
        }
        lockedTables &= !sql.regionMatches(true, 0, "UNLOCK ", 0, 7);
        unnamedLocks &= !sql.matches("(?i)(?:SELECT|DO)\\s+RELEASE_ALL_LOCKS\\s*\\(\\s*\\)");
        unknown |= ddl
                && syntax.dialect() == Dialect.MYSQL
                && !tables.isEmpty()
                && RENAME.matcher(sql).find();
        if (ddl) {
            tablesChanged = tables.size() > 1 || !TEMPORARY.matcher(sql).lookingAt();
        }
        ServerSession session = lease.session();
        if (session != null && TEMPORARY.matcher(sql).lookingAt()) {
            session.madeKnownTable();
        }
        changed = true;
    }

    private static String bare(String text) {
        String sql = COMMENTS.matcher(text).replaceFirst("").stripTrailing();
        // JDBC's escape for a call.
        sql = sql.startsWith("{") ? sql.replaceFirst("^\\{[\\s?=]*+", "") : sql;
        return sql.endsWith(";") ? sql.substring(0, sql.length() - 1).stripTrailing() : sql;
    }

    /** Call this between transactions. It asks the server only after a statement that could change the answer. */
    boolean areGone() throws SQLException {
        // Those that outlive a transaction have computed all their rows.
        cursors.clear();
        if (!any && !unknown) {
            return true;
        }
        if (unknown || !(changed || mayBeInTransaction) || lease.isStreaming()) {
            return false;
        }
        changed = false;
        Connection connection = lease.connection();
        if (mayBeInTransaction
                && Sql.text(connection, "SELECT @@in_transaction").equals("1")) {
            return false;
        }
        mayBeInTransaction = false;
        lease.link().autoCommit(true);
        return switch (syntax.dialect()) {
            case POSTGRESQL -> Sql.rows(connection, POSTGRES_LEFT).isEmpty();
            case H2 ->
                Sql.rows(connection, "SELECT 1 FROM INFORMATION_SCHEMA.SESSION_STATE WHERE STATE_KEY LIKE 'TABLE %'")
                        .isEmpty();
            case MYSQL -> areGoneFromMysql(connection);
        };
    }

    private boolean areGoneFromMysql(Connection connection) throws SQLException {
        if (lockedTables || unnamedLocks || !prepared.isEmpty()) {
            return false;
        }
        for (Iterator<String> names = locks.iterator(); names.hasNext(); names.remove()) {
            if (Sql.text(connection, "SELECT IS_USED_LOCK(?) = CONNECTION_ID()", names.next())
                    .equals("1")) {
                return false;
            }
        }
        if (tablesChanged) {
            tablesChanged = false;
            for (String table : List.copyOf(tables)) {
                if (!isTemporary(connection, table)) {
                    tables.remove(table);
                }
            }
        }
        return tables.isEmpty();
    }

    private static boolean isTemporary(Connection connection, String table) throws SQLException {
        try {
            return Sql.rows(connection, "SHOW CREATE TABLE " + table)
                    .get(0)
                    .get(1)
                    .startsWith("CREATE TEMPORARY");
        } catch (SQLException e) {
            if (!Failures.state(e).equals("42S02")) {
                throw e;
            }
            // The client must not be shown this error as its own.
            Sql.run(connection, "SELECT 1 FROM (SELECT 1) AS t LIMIT 0");
            return false;
        }
    }
}
