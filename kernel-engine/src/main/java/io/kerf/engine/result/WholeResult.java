package io.kerf.engine.result;

import java.sql.ResultSet;

/** Rows that are all the columns of one driver's result, and never leave it. */
public interface WholeResult {
    ResultSet results();
}
