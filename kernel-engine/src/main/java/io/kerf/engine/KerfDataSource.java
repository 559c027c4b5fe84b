package io.kerf.engine;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.observe.DataFindings;
import io.kerf.api.observe.DataProgress;
import io.kerf.api.observe.Monitor;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.jdbc.Database;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import java.util.function.Consumer;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A running Kerf: one logical database, with its pools and plans. Its connections cost next to nothing, so it needs no
 * pool in front. Safe for any number of threads.
 */
public final class KerfDataSource implements DataSource, AutoCloseable {
    private final Database database;
    private volatile @Nullable PrintWriter logWriter;
    private volatile int loginTimeout;

    KerfDataSource(Database database) {
        this.database = database;
    }

    @Override
    public Connection getConnection() throws SQLException {
        return database.connect();
    }

    /** Ignores both: each source has its own account in the configuration. */
    @Override
    public Connection getConnection(@Nullable String user, @Nullable String password) throws SQLException {
        return getConnection();
    }

    /** Whether one of this Kerf's connections has a transaction open, also one that the SQL BEGIN started. */
    public boolean inTransaction(Connection connection) throws SQLException {
        return database.inTransaction(connection);
    }

    /** The name of the logical database. */
    public String databaseName() {
        return database.engine().databaseName();
    }

    /** The kind of database behind the sources. The first call connects to find out. */
    public Dialect dialect() throws SQLException {
        return database.engine().syntax().dialect();
    }

    public List<InstalledPlugin> plugins() {
        return Kerf.describe(database.engine().plugins());
    }

    /** Checks the configuration against the live databases. Gives each problem in a sentence, with its remedy. */
    public List<String> check() throws SQLException {
        return database.engine().check();
    }

    /**
     * Reads every table that is spread or copied, as {@code kerf check --data} does, and gives the rows on the wrong shard, the
     * copies that differ and the duplicates of keys. It changes nothing. A write that runs meanwhile may show as a finding.
     *
     * @param progress is called on this thread, for each node and every 10,000 rows
     * @throws SQLException if a source is down, or this thread is interrupted
     */
    public List<DataFindings> checkData(Consumer<DataProgress> progress) throws SQLException {
        return database.engine().checkData(progress);
    }

    /**
     * Reads the configuration and the plugin directory again, and switches to them, as the statement RELOAD does. Running
     * transactions finish on the old rules.
     *
     * @throws SQLException if either is faulty, or existing keys would go to other shards; then nothing has changed
     */
    public void reload() throws SQLException {
        database.reload(false);
    }

    /** As {@link #reload()}; with {@code force}, also if existing keys would go to other shards. */
    public void reload(boolean force) throws SQLException {
        database.reload(force);
    }

    /** The statistics of statements, the pools and the health of the sources. */
    public Monitor monitor() {
        return database.monitor();
    }

    /** Closes the connections, pools, threads and plugins; not the data sources that the application supplied. */
    @Override
    public void close() {
        database.close();
    }

    @Override
    public @Nullable PrintWriter getLogWriter() {
        return logWriter;
    }

    /** Has no effect: Kerf logs through SLF4J. */
    @Override
    public void setLogWriter(@Nullable PrintWriter writer) {
        logWriter = writer;
    }

    @Override
    public int getLoginTimeout() {
        return loginTimeout;
    }

    /** Has no effect: {@link #getConnection()} never waits. */
    @Override
    public void setLoginTimeout(int seconds) {
        loginTimeout = seconds;
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        throw new SQLFeatureNotSupportedException("Kerf logs through SLF4J");
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        if (!isWrapperFor(type)) {
            throw new KerfException(ErrorCode.BAD_ARGUMENT, "A Kerf data source is not a " + type.getName());
        }
        return type.cast(this);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) {
        return type.isInstance(this);
    }
}
