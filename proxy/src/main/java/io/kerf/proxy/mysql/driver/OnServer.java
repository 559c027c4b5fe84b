package io.kerf.proxy.mysql.driver;

import io.kerf.engine.source.driver.StatementCache;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;

/** Has the source prepare a statement, so that its parameters and rows go by the binary protocol. */
public enum OnServer implements StatementCache.Way {
    FORWARD;

    @Override
    public PreparedStatement prepare(Connection connection, String sql) throws SQLException {
        return SourceDriver.required(connection).prepareOnServer(connection, sql);
    }
}
