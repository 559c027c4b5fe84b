package io.kerf.api.schema;

/** The kinds of column type, by how their values compare. */
public enum TypeFamily {
    INTEGER,
    DECIMAL,
    FLOAT,
    BOOLEAN,
    TEXT,
    ENUM,
    BINARY,
    /** MariaDB does not sort these in the order of their text. */
    UUID,
    DATE,
    TIME,
    /** A date and time with no zone. */
    DATETIME,
    /** A point in time, shown in the session's zone: MySQL's TIMESTAMP and PostgreSQL's timestamptz. */
    INSTANT,
    OTHER;

    /** INTEGER or DECIMAL. */
    public boolean isExactNumber() {
        return this == INTEGER || this == DECIMAL;
    }

    /** An exact number, or FLOAT. */
    public boolean isNumber() {
        return isExactNumber() || this == FLOAT;
    }
}
