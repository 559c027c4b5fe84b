package io.kerf.engine.execute;

import java.util.regex.Pattern;

/** What the text of a statement tells about the stored code that it may run. */
final class StatementKinds {
    private static final Pattern ADDS_SERIAL = Pattern.compile("(?is)\\bADD\\b.*(?:SERIAL\\d?|IDENTITY)\\b");
    private static final Pattern RUNS_CODE =
            Pattern.compile("(?is)\\s*+(?:TRUNCATE|CREATE\\s++(?:\\w++\\s++){0,3}TABLE\\b.*\\bSELECT)\\b");
    private static final Pattern NO_QUERY =
            Pattern.compile("(?is)(?:\\s++|/\\*.*?\\*/|--[^\\n]*+)*+(?:SET|RESET|SHOW|LOCK)\\b");
    private static final Pattern QUERY = Pattern.compile(
            "(?is)(?:[\\s(]++|/\\*.*?\\*/|--[^\\n]*+)*+(?:SELECT|WITH|TABLE|VALUES|DECLARE|FETCH|MOVE)\\b");
    private static final Pattern READS_TABLES = Pattern.compile("(?i)\\b(?:FROM|TABLE)\\b");

    private static final Pattern HOLDS = Pattern.compile("(?i)\\bCURSOR\\s++WITH\\s++HOLD\\b");

    private static final Pattern DEFAULT_MODES =
            Pattern.compile("(?i)default_transaction_|pg_settings|\\bSHOW\\s++ALL\\b|current_setting\\s*+\\(\\s*+[^']");

    private StatementKinds() {}

    static boolean mayAskDefaultModes(String sql) {
        // Every statement of a read-only transaction comes here, and these tests are quick.
        return (sql.contains("etting") || sql.contains("ETTING") || precedesSnapshot(sql))
                && DEFAULT_MODES.matcher(sql).find();
    }

    static boolean holdsCursor(String sql) {
        return HOLDS.matcher(sql).find();
    }

    static boolean isQuery(String sql) {
        return QUERY.matcher(sql).lookingAt();
    }

    static boolean mayReadTables(String sql) {
        return READS_TABLES.matcher(sql).find();
    }

    /** Whether PostgreSQL's DDL fills a column from a new sequence. */
    static boolean addsSerial(String ddl) {
        return ADDS_SERIAL.matcher(ddl).find();
    }

    /** Whether DDL runs triggers, or a query. */
    static boolean runsCode(String ddl) {
        return RUNS_CODE.matcher(ddl).lookingAt();
    }

    /** Whether a query before it would take a PostgreSQL transaction's snapshot too early. */
    static boolean precedesSnapshot(String sql) {
        return NO_QUERY.matcher(sql).lookingAt();
    }
}
