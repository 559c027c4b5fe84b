package io.kerf.engine.unit;

import java.sql.ResultSetMetaData;

/** The metadata of a result that was made from gathered rows, with each column's origin as one database gives it. */
public interface Origins extends ResultSetMetaData {
    /** The driver's own, of the result. */
    ResultSetMetaData actual();

    /** The driver's own, of the query on tables. It tells nothing that a literal or a parameter decides. */
    ResultSetMetaData described(int column);
}
