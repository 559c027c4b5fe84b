package io.kerf.api.error;

/** The codes of Kerf's own errors. A number and its SQLSTATE never change. */
public enum ErrorCode {
    // Start-up
    BAD_CONFIGURATION(50001, "F0000"),
    MISSING_PLUGIN(50002, "F0000"),
    BAD_PLUGIN(50003, "F0000"),
    SHARDS_DIFFER(50004, "F0000"),

    // Planning
    CANNOT_PARSE(50101, "42000"),
    TOO_LARGE(50102, "54001"),
    UNKNOWN_TABLE(50103, "42S02"),
    TABLE_EXISTS(50104, "42S01"),
    /** No merger or planner can prove the answer right. */
    REFUSED(50105, "0A000"),
    UNENFORCEABLE_CONSTRAINT(50106, "0A000"),
    PLUGIN_FAILED(50107, "HY000"),
    /** Several sources have a table of one name, and no rule says which is meant. */
    AMBIGUOUS_TABLE(50120, "42000"),
    /** A hint that is malformed, or names no data source. */
    BAD_HINT(50130, "42000"),

    // Routing
    NO_SHARD(50201, "22003"),
    NULL_KEY(50202, "23502"),
    BAD_KEY(50203, "22023"),
    KEY_GENERATION_FAILED(50204, "HY000"),

    // Sources and transactions
    SOURCE_UNAVAILABLE(50301, "08001"),
    POOL_EXHAUSTED(50302, "08001"),
    CANCELLED(50303, "HY008"),
    /** A source cannot prepare, or cannot hold Kerf's tables. */
    NO_ATOMIC_COMMIT(50304, "0A000"),
    ROLLED_BACK(50305, "40000"),
    OUTCOME_UNKNOWN(50306, "08007"),
    /** Only where best-effort commits were asked for, and for DDL. */
    PARTLY_COMMITTED(50307, "40003"),
    TOO_MANY_KEPT(50308, "40001"),
    /** A group of data sources has no writable member, or several. */
    NO_PRIMARY(50330, "08004"),
    /** A write in several steps lost to other writers, and was undone. */
    CONTENDED(50320, "40001"),

    // Administration
    DATABASE_LOCKED(50501, "25006"),
    LOCK_FAILED(50502, "55006"),
    RELOAD_REFUSED(50503, "F0000"),

    // JDBC
    CLOSED(50401, "08003"),
    MISSING_PARAMETER(50402, "07001"),
    BAD_ARGUMENT(50403, "HY024"),
    /** A closed statement or result set, or a call out of turn. Unlike {@link #CLOSED}, the connection is sound. */
    BAD_STATE(50404, "HY010"),
    NOT_ON_A_ROW(50405, "24000"),
    NO_SUCH_COLUMN(50406, "42S22"),
    CANNOT_CONVERT(50407, "22018"),
    OUT_OF_RANGE(50408, "22003"),
    /** Rows where a count was asked for, or the other way round. */
    UNEXPECTED_RESULT(50409, "07005"),
    /** Raised as a {@link java.sql.SQLFeatureNotSupportedException}. */
    NOT_SUPPORTED(50410, "0A000"),
    UNREADABLE_STREAM(50411, "HY000"),
    SPOOL_FAILED(50412, "58030");

    private final int number;
    private final String sqlState;

    ErrorCode(int number, String sqlState) {
        this.number = number;
        this.sqlState = sqlState;
    }

    /** What {@link java.sql.SQLException#getErrorCode()} returns. */
    public int number() {
        return number;
    }

    /** Whether a source could not be reached, so that another might do. */
    public boolean isOutage() {
        return this == SOURCE_UNAVAILABLE || this == NO_PRIMARY;
    }

    /** What {@link java.sql.SQLException#getSQLState()} returns. */
    public String sqlState() {
        return sqlState;
    }
}
