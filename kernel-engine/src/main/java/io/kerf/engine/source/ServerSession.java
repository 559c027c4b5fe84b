package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** The server's side of one physical connection, which outlives its leases. */
public final class ServerSession {
    /** PostgreSQL's and MariaDB's variables that end a transaction which gets no statement. */
    public static final List<String> IDLE_LIMITS = List.of(
            "idle_in_transaction_session_timeout",
            "idle_transaction_timeout",
            "idle_write_transaction_timeout",
            "idle_readonly_transaction_timeout");

    private final long id;
    /** Whether it was opened with one of those. */
    final boolean limitsIdling;
    /** Whether it has no time limit for locks. */
    final boolean waitsForever;
    /** The DDL that the statements cached by its driver have seen. */
    int schemaChanges;
    /** Whether one of those may have a quoted literal. */
    boolean hasLiterals;

    /** Whether it has run a read without a guard since its last reset. That may have run stored code. */
    boolean readUnguarded;

    /** The temporary tables that Kerf has seen made since the last reset. */
    int knownTables;

    final LeftWarnings warnings = new LeftWarnings();
    final Reset reset;

    private ServerSession(long id, boolean waitsForever, boolean limitsIdling, int schemaChanges, Reset reset) {
        this.limitsIdling = limitsIdling;
        this.reset = reset;
        this.id = id;
        this.waitsForever = waitsForever;
        this.schemaChanges = schemaChanges;
    }

    /** Asked once for each physical connection. */
    static ServerSession of(Connection connection, LeasePool pool) throws SQLException {
        Connection physical = Objects.requireNonNullElse(connection.unwrap(Connection.class), connection);
        ServerSession session = pool.supplies().sessions().get(physical);
        if (session == null) {
            session = read(connection, pool);
            pool.supplies().sessions().attach(physical, session);
        }
        return session;
    }

    /** Those to which the pool may have given a new connection a value. PostgreSQL cannot list them. */
    private static Set<String> customSettings(Connection connection, LeasePool pool) throws SQLException {
        Set<String> names = new HashSet<>(pool.asked);
        names.addAll(Settings.customIn(pool.supplies().clients().initSql()));
        if (pool.isUnsized()) {
            names.addAll(new StoredCode(connection, Dialect.POSTGRESQL).customSettings());
        }
        return names;
    }

    private static ServerSession read(Connection connection, LeasePool pool) throws SQLException {
        Dialect dialect = pool.sources().dialect();
        String sql =
                switch (dialect) {
                    case MYSQL ->
                        "SELECT CONNECTION_ID(), 1, "
                                + (pool.sources().syntax().mariaDb()
                                        ? "@@idle_transaction_timeout + @@idle_write_transaction_timeout"
                                                + " + @@idle_readonly_transaction_timeout"
                                        : "0");
                    case POSTGRESQL ->
                        "SELECT pg_backend_pid(), current_setting('lock_timeout'),"
                                + " current_setting('idle_in_transaction_session_timeout')";
                    case H2 -> "SELECT SESSION_ID(), 1, 0";
                };
        if (dialect == Dialect.MYSQL) {
            // Rows are taken off the socket only as fast as the application reads them.
            Sql.run(connection, "SET SESSION net_write_timeout = 31536000");
        }
        List<String> row = Sql.rows(connection, sql).get(0);
        Reset reset =
                switch (dialect) {
                    case MYSQL -> new MySqlReset(connection, pool.sources().syntax());
                    case POSTGRESQL ->
                        new PostgresReset(
                                connection,
                                customSettings(connection, pool),
                                pool.source().isRemote());
                    case H2 -> new H2Reset(connection);
                };
        return new ServerSession(
                Long.parseLong(row.get(0)),
                row.get(1).equals("0"),
                !row.get(2).equals("0"),
                pool.sources().schemaChanges(),
                reset);
    }

    /** Kerf has made a temporary table for a query of its own, or its client has in plain sight. */
    public void madeKnownTable() {
        knownTables++;
    }

    /** MySQL lists no temporary table, but counts the statements that make one. */
    public boolean mayHaveTemporaryTables(Connection connection, Syntax syntax) throws SQLException {
        String counter = syntax.mariaDb() ? "Com_create_temporary_table" : "Com_create_table";
        List<List<String>> rows = Sql.rows(connection, "SHOW SESSION STATUS LIKE '" + counter + "'");
        return Long.parseLong(rows.get(0).get(1)) > knownTables;
    }

    /** The number by which the server knows the session. */
    public long id() {
        return id;
    }
}
