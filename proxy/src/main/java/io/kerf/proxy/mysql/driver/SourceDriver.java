package io.kerf.proxy.mysql.driver;

import io.kerf.api.error.KerfException;
import io.kerf.engine.unit.Tap;
import io.kerf.proxy.mysql.packet.Column;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A source's JDBC driver, and the ways into it that give the server's own bytes. */
public sealed interface SourceDriver permits MariaDbDriver, ConnectorJDriver {
    /**
     * What the server has said of a statement without rows.
     *
     * @param info such as "Rows matched: 1  Changed: 0  Warnings: 0"; may be empty
     */
    record Ok(long insertId, int warnings, String info) {}

    /** The driver that made a connection, statement, result or its metadata; null if Kerf made it. */
    static @Nullable SourceDriver of(Object made) {
        if (MariaDbDriver.hasMade(made) || made.getClass().getName().startsWith("org.mariadb.")) {
            return MariaDbDriver.INSTANCE;
        }
        return made.getClass().getName().startsWith("com.mysql.") ? ConnectorJDriver.INSTANCE : null;
    }

    /** As {@link #of}, for what only a driver can have made. */
    static SourceDriver required(Object made) throws SQLException {
        SourceDriver driver = of(made);
        if (driver == null) {
            throw KerfException.refused(
                    "the source's driver (" + made.getClass().getName() + ")",
                    "the proxy works with MariaDB Connector/J and MySQL Connector/J");
        }
        return driver;
    }

    /** As the server has defined them. */
    static List<Column> columns(@Nullable ResultSetMetaData about) throws SQLException {
        List<Column> columns = new ArrayList<>();
        for (int i = 1; about != null && i <= about.getColumnCount(); i++) {
            columns.add(Column.read(required(about).definition(about, i)));
        }
        return columns;
    }

    /** The packet that defines a column, counted from 1. */
    byte[] definition(ResultSetMetaData about, int column);

    /** Whether the rows have come by the binary protocol. */
    boolean isBinary(ResultSet row);

    /** The current row as it has come; null if the driver has taken it apart, and {@code getBytes} gives the parts. */
    byte @Nullable [] packet(ResultSet row);

    /** Whether the result holds the OUT parameters of a procedure. Call this after its last row. */
    boolean holdsParameters(ResultSet results) throws SQLException;

    /** The packets that define a result without rows. It is not whole if an error has come in place of its first row. */
    record Rowless(List<byte[]> definitions, boolean whole) {}

    /** Runs a statement and reads its streamed results. If it fails, {@code withheld} gets those that the driver has not given. */
    default <T> T streaming(Statement statement, Tap.Sending<T> work, List<Rowless> withheld) throws SQLException {
        return work.run();
    }

    /** Has {@code heard} hear the result of a query that is about to run. Returns what to call when the statement returns. */
    Returned overhear(Statement statement, Overheard heard) throws SQLException;

    /** Also after a failure. */
    interface Returned {
        void run() throws SQLException;
    }

    /** Of the packet that has come last, if {@link #hasEnded} needs it from before a result's first row. */
    default int packetNumber(Statement statement) throws SQLException {
        return 0;
    }

    /** Whether the error that reading a result has thrown came after its last row. */
    default boolean hasEnded(ResultSet results, int packetBefore) throws SQLException {
        return false;
    }

    /** Whether the server counts the rows that are found, not those that are changed. */
    boolean countsFound(Statement statement) throws SQLException;

    /** That of the connection's last statement, which may exceed what the server lists. */
    int warningCount(Statement statement) throws SQLException;

    /** Call this before the connection sends anything else. */
    Ok ok(Statement statement) throws SQLException;

    /** Has the server prepare a statement, so that parameters and rows go by the binary protocol. It gives its keys. */
    PreparedStatement prepareOnServer(Connection connection, String sql) throws SQLException;

    /** Binds a date or time without any conversion between zones. */
    void setTime(PreparedStatement statement, int position, Object value, String text) throws SQLException;
}
