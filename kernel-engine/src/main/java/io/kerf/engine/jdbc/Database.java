package io.kerf.engine.jdbc;

import io.kerf.api.observe.Monitor;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.session.Caller;
import io.kerf.engine.session.Engine;
import io.kerf.engine.session.Host;
import io.kerf.engine.session.Origin;
import io.kerf.engine.session.Processes;
import io.kerf.engine.session.Session;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;

/** One logical database: what its JDBC connections share. Safe for any number of threads. */
public final class Database implements AutoCloseable {
    private final Host host;
    private final String url;

    /** What the default source has said about itself, so that frameworks may ask again for each statement. */
    private final ConcurrentMap<Object, Optional<Object>> answers = new ConcurrentHashMap<>();

    /** The {@link Engine#serial} that the answers are from. */
    private volatile long answered;

    private volatile @Nullable Dialect dialect;
    private volatile @Nullable Vendor vendor;

    /** The URL is for {@link DatabaseMetaData#getURL()}. */
    public Database(Origin origin, String url, Processes processes) throws SQLException {
        this.host = new Host(origin, processes);
        this.url = url;
    }

    /** The rules in force. RELOAD replaces them, so do not keep the result. */
    public Engine engine() {
        return host.engine();
    }

    /** Touches no database. */
    public Connection connect() throws SQLException {
        return new KerfConnection(this, open(Caller.EMBEDDED));
    }

    /** Touches no database. */
    public Session open(Caller caller) throws SQLException {
        return host.open(caller);
    }

    /** As the statement RELOAD. If it throws, nothing has changed. */
    public void reload(boolean force) throws SQLException {
        host.reload(force);
    }

    public Monitor monitor() {
        return host;
    }

    public boolean inTransaction(Connection connection) throws SQLException {
        return connection.unwrap(KerfConnection.class).executor().inTransaction();
    }

    public Dialect dialect() throws SQLException {
        Dialect known = dialect;
        if (known == null) {
            known = engine().sources().expectedDialect();
            known = known != null ? known : engine().syntax().dialect();
            dialect = known;
        }
        return known;
    }

    Vendor vendor() throws SQLException {
        Engine current = engine();
        Vendor known = current.sources().expectedVendor(current.defaultSource());
        known = known != null ? known : vendor;
        if (known == null) {
            known = Vendor.of(
                    dialect(),
                    dialect() == Dialect.MYSQL
                            ? onDefaultSource(
                                    connection -> connection.getMetaData().getDriverName())
                            : "");
            vendor = known;
        }
        return known;
    }

    String url() {
        return url;
    }

    boolean isClosed() {
        return host.isClosed();
    }

    int defaultHoldability() throws SQLException {
        return dialect() == Dialect.POSTGRESQL ? ResultSet.CLOSE_CURSORS_AT_COMMIT : ResultSet.HOLD_CURSORS_OVER_COMMIT;
    }

    /** The table that an actual one is part of, in the letter case that the database would store; else the same name. */
    String logicalTable(String actual) throws SQLException {
        return engine().names().table(actual);
    }

    /** With Connector/J's databaseTerm=SCHEMA every catalog is "def". */
    @Nullable
    String logicalCatalog(@Nullable String actual) {
        return actual == null || actual.isEmpty() || actual.equals("def") ? actual : engine().databaseName();
    }

    /** A schema of MySQL is a database. */
    @Nullable
    String logicalSchema(@Nullable String actual) throws SQLException {
        return actual == null || actual.isEmpty() || dialect() != Dialect.MYSQL ? actual : engine().databaseName();
    }

    <T> T onDefaultSource(Catalog.Work<T> work) throws SQLException {
        Engine current = engine();
        return current.sources().withAnyCopy(current.defaultSource(), work);
    }

    /** Asks the default source the first time. */
    Optional<Object> remembered(Object question, Catalog.Work<Optional<Object>> ask) throws SQLException {
        long serial = engine().serial();
        if (serial != answered) {
            answers.clear();
            answered = serial;
        }
        Optional<Object> answer = answers.get(question);
        if (answer == null) {
            answer = onDefaultSource(ask);
            answers.put(question, answer);
        }
        return answer;
    }

    /** A copy of a result of the default source. */
    ResultSet detached(Catalog.Work<ResultSet> query) throws SQLException {
        return resultSet(onDefaultSource(connection -> {
            try (ResultSet rows = query.apply(connection)) {
                return MemoryRows.copyOf(rows);
            }
        }));
    }

    ResultSet resultSet(MemoryRows rows) throws SQLException {
        return new ScrollableResultSet(this, null, rows, 0);
    }

    @Override
    public void close() {
        host.close();
    }

    /** How the sources read the SQL of one of Kerf's connections, after the settings that it has made. */
    public static Syntax syntaxOf(Connection connection) throws SQLException {
        return connection.unwrap(KerfConnection.class).session.executor().syntax();
    }
}
