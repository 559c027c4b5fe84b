package io.kerf.engine.merge.rows;

import java.sql.ResultSet;
import java.sql.SQLException;

/** Reads values from rows and compares them as the database does. */
public interface KeyReader {
    /** The magnitude of a comparison that was decided past the prefix by which MySQL sorts. */
    int FAR = Integer.MAX_VALUE;

    void read(ResultSet row, KeyValue into) throws SQLException;

    /** Neither value is NULL. */
    default int compare(KeyValue one, KeyValue other) {
        return one.high != other.high ? Long.compare(one.high, other.high) : Long.compare(one.low, other.low);
    }
}
