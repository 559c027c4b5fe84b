package io.kerf.engine.execute;

import io.kerf.api.merge.Rows;
import io.kerf.engine.unit.Outcome;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** An outcome that is one result of a database's driver. */
interface DriverRows extends Outcome, Rows {
    ResultSet results();

    @Override
    default Rows rows() {
        return this;
    }

    @Override
    default long count() {
        return -1;
    }

    @Override
    default ResultSetMetaData metaData() throws SQLException {
        return results().getMetaData();
    }

    @Override
    default int width() throws SQLException {
        return metaData().getColumnCount();
    }

    @Override
    default @Nullable ResultSet current() {
        return results();
    }

    @Override
    void close() throws SQLException;
}
