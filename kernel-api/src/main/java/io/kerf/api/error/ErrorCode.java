package io.kerf.api.error;

/** The codes of Kerf's own errors. A number and its SQLSTATE never change. Some MySQL clients read 32768 and above as negative. */
public enum ErrorCode {
    // Start-up
    BAD_CONFIGURATION(30001, "F0000"),
    MISSING_PLUGIN(30002, "F0000"),
    BAD_PLUGIN(30003, "F0000"),
    SHARDS_DIFFER(30004, "F0000"),

    // Planning
    CANNOT_PARSE(30101, "42000"),
    TOO_LARGE(30102, "54001"),
    UNKNOWN_TABLE(30103, "42S02"),
    TABLE_EXISTS(30104, "42S01"),
    /** No merger or planner can prove the answer right. */
    REFUSED(30105, "0A000"),
    UNENFORCEABLE_CONSTRAINT(30106, "0A000"),
    PLUGIN_FAILED(30107, "HY000"),
    /** Several sources have a table of one name, and no rule says which is meant. */
    AMBIGUOUS_TABLE(30120, "42000"),
    /** A hint that is malformed, or names no data source. */
    BAD_HINT(30130, "42000"),

    // Routing
    NO_SHARD(30201, "22003"),
    NULL_KEY(30202, "23502"),
    BAD_KEY(30203, "22023"),
    KEY_GENERATION_FAILED(30204, "HY000"),

    // Sources and transactions
    SOURCE_UNAVAILABLE(30301, "08001"),
    POOL_EXHAUSTED(30302, "08001"),
    CANCELLED(30303, "HY008"),
    /** A source cannot prepare, or cannot hold Kerf's tables. */
    NO_ATOMIC_COMMIT(30304, "0A000"),
    ROLLED_BACK(30305, "40000"),
    OUTCOME_UNKNOWN(30306, "08007"),
    /** Only where best-effort commits were asked for, and for DDL. */
    PARTLY_COMMITTED(30307, "40003"),
    TOO_MANY_KEPT(30308, "40001"),
    /** A group of data sources has no writable member, or several. */
    NO_PRIMARY(30330, "08004"),
    /** A write in several steps lost to other writers, and was undone. */
    CONTENDED(30320, "40001"),

    // Administration
    DATABASE_LOCKED(30501, "25006"),
    LOCK_FAILED(30502, "55006"),
    RELOAD_REFUSED(30503, "F0000"),

    // JDBC
    CLOSED(30401, "08003"),
    MISSING_PARAMETER(30402, "07001"),
    BAD_ARGUMENT(30403, "HY024"),
    /** A closed statement or result set, or a call out of turn. Unlike {@link #CLOSED}, the connection is sound. */
    BAD_STATE(30404, "HY010"),
    NOT_ON_A_ROW(30405, "24000"),
    NO_SUCH_COLUMN(30406, "42S22"),
    CANNOT_CONVERT(30407, "22018"),
    OUT_OF_RANGE(30408, "22003"),
    /** Rows where a count was asked for, or the other way round. */
    UNEXPECTED_RESULT(30409, "07005"),
    /** Raised as a {@link java.sql.SQLFeatureNotSupportedException}. */
    NOT_SUPPORTED(30410, "0A000"),
    UNREADABLE_STREAM(30411, "HY000"),
    SPOOL_FAILED(30412, "58030");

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
