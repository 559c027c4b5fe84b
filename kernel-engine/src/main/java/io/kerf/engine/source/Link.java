package io.kerf.engine.source;

import io.kerf.api.bind.Effect;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.result.Vendor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A borrowed connection and its state, which is changed only where the next user wants it otherwise. */
public final class Link {
    private static final Logger LOG = LoggerFactory.getLogger(Link.class);

    private final Connection borrowed;
    private final Connection connection;
    private Sources sources;
    private LeasePool pool;
    private final Dialect dialect;
    private final Vendor vendor;
    private final ServerSession session;
    private final StatementCache statements;
    private final VariableSync variables;
    private final boolean borrowedInAutoCommit;

    private boolean ranCode;
    private boolean spoilt;
    private boolean wrote;
    private boolean autoCommit = true;
    private Characteristics characteristics = Characteristics.DEFAULT;
    private int ownIsolation = Characteristics.SOURCE_DEFAULT;

    Link(Connection borrowed, Connection connection, LeasePool pool, Sources sources) throws SQLException {
        this.borrowed = borrowed;
        this.connection = connection;
        this.sources = sources;
        this.pool = pool;
        borrowedInAutoCommit = connection.getAutoCommit();
        if (!borrowedInAutoCommit) {
            connection.setAutoCommit(true);
        }
        pool.admit(connection);
        dialect = sources.dialect();
        vendor = Vendor.of(dialect, connection.getMetaData().getDriverName());
        session = pool.session(connection, dialect);
        statements = new StatementCache(
                connection,
                StatementCache.morePlaces(
                        dialect,
                        sources.tablesEach(),
                        pool.capacity() * sources.all().size()));
        variables = new VariableSync(connection, dialect);
        StoredCode code = storedCode();
        if (!code.equals(session.code)) {
            session.baseline = variables.baseline(code.variables());
            session.code = code;
        }
    }

    void moveTo(LeasePool next) {
        pool = next;
        sources = next.sources();
    }

    public Connection connection() {
        return connection;
    }

    Connection borrowed() {
        return borrowed;
    }

    public Dialect dialect() {
        return dialect;
    }

    public Vendor vendor() {
        return vendor;
    }

    ServerSession session() {
        return session;
    }

    public StatementCache statements() {
        return statements;
    }

    public VariableSync variables() {
        return variables;
    }

    /** Readies a connection that is in no transaction: for one statement, or if manual for a transaction. */
    @SuppressWarnings("ReferenceEquality") // a fast test before the full one
    void prepare(SessionVariables wanted, Characteristics mode, boolean manual, boolean pinned) throws SQLException {
        if (mode != characteristics || !isCurrent(wanted)) {
            boolean same = mode.equals(characteristics) && isCurrent(wanted);
            if (!same) {
                // PostgreSQL would undo these with the transaction.
                autoCommit(true);
                characteristics(mode);
                refresh(wanted, pinned);
            }
            characteristics = mode;
        }
        autoCommit(!manual);
    }

    private boolean isCurrent(SessionVariables wanted) {
        return variables.has(wanted) && session.schemaChanges == sources.schemaChanges();
    }

    /** Catches up with the client's variables and with DDL, also within a transaction. */
    public void refresh(SessionVariables wanted, boolean pinned) throws SQLException {
        int changes = sources.schemaChanges();
        boolean stale = session.schemaChanges != changes;
        if (!variables.has(wanted)) {
            stale |= variables.apply(wanted);
        }
        if (stale) {
            forgetStatements(pinned);
            session.schemaChanges = changes;
        }
    }

    /** @param pinned whether the client may have statements of its own, made by PREPARE */
    private void forgetStatements(boolean pinned) throws SQLException {
        statements.clear();
        if (dialect == Dialect.POSTGRESQL && !pinned) {
            // The driver sees this, and prepares afresh instead of meeting "cached plan must not change result type".
            Sql.run(connection, "DEALLOCATE ALL");
        }
    }

    public void autoCommit(boolean value) throws SQLException {
        if (autoCommit != value) {
            connection.setAutoCommit(value);
            autoCommit = value;
        }
    }

    private void characteristics(Characteristics wanted) throws SQLException {
        if (wanted.isolation() != characteristics.isolation()) {
            if (ownIsolation == Characteristics.SOURCE_DEFAULT) {
                ownIsolation = connection.getTransactionIsolation();
            }
            connection.setTransactionIsolation(
                    wanted.isolation() == Characteristics.SOURCE_DEFAULT ? ownIsolation : wanted.isolation());
            characteristics = new Characteristics(wanted.isolation(), characteristics.readOnly());
        }
        // As SQL, since to some drivers setReadOnly is only a hint.
        if (wanted.readOnly() != characteristics.readOnly() && dialect != Dialect.H2) {
            Sql.run(
                    connection,
                    (dialect == Dialect.MYSQL ? "SET SESSION" : "SET SESSION CHARACTERISTICS AS")
                            + (wanted.readOnly() ? " TRANSACTION READ ONLY" : " TRANSACTION READ WRITE"));
        }
        characteristics = wanted;
    }

    private StoredCode storedCode() throws SQLException {
        int changes = sources.schemaChanges();
        // A remote keeps its own connections clean.
        if (dialect != Dialect.H2 && !pool.source().isRemote() && pool.code.isDue(changes, ranCode)) {
            autoCommit(true);
            pool.code.read(connection, sources.syntax(), changes);
            ranCode = false;
        }
        return pool.code.code();
    }

    /** A read without parentheses calls no function, and so costs the next client nothing. */
    void sending(String sql, Effect effect) {
        wrote |= effect == Effect.WRITE;
        if (dialect == Dialect.H2) {
            return;
        }
        ranCode = ranCode || effect != Effect.READ || sql.indexOf('(') >= 0;
        spoilt = spoilt || session.code.isSpoiltBy(sql, effect, dialect);
    }

    /** What its client, who has gone quiet, could still ask about its past. */
    Borrower.Rest rest() throws SQLException {
        if (dialect != Dialect.MYSQL) {
            return new Borrower.Rest(!wrote, 0);
        }
        List<String> row =
                Sql.rows(connection, "SELECT @@warning_count, FOUND_ROWS()").get(0);
        String sequences =
                "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type = 'SEQUENCE'";
        autoCommit(true);
        boolean empty = row.get(0).equals("0")
                && (!wrote || Sql.rows(connection, sequences).isEmpty());
        return new Borrower.Rest(empty, Long.parseLong(row.get(1)));
    }

    /** Whether these procedures leave nothing that the server cannot be asked about. */
    public boolean leaveNothing(Set<String> procedures) throws SQLException {
        storedCode();
        return pool.code.harmless().containsAll(procedures);
    }

    /**
     * Removes what its last client has left without Kerf's seeing it.
     *
     * @return false after code that may leave anything, and if there is new code, whose work cannot be told from the
     *     connection's own settings
     */
    boolean scrub() throws SQLException {
        if (spoilt || !storedCode().equals(session.code)) {
            return false;
        }
        ranCode = false;
        wrote = false;
        if (!session.code.variables().isEmpty() || !session.code.cleaning().isEmpty()) {
            autoCommit(true);
            if (dialect == Dialect.POSTGRESQL) {
                variables.resetRoles();
            }
            if (!session.baseline.isEmpty()) {
                variables.restore(session.baseline);
            }
            for (String sql : session.code.cleaning()) {
                Sql.run(connection, sql);
            }
        }
        if (pool.keeps && dialect != Dialect.H2) {
            autoCommit(true);
            // In MySQL only a statement with a table clears the warnings.
            Sql.run(
                    connection,
                    dialect == Dialect.MYSQL ? "SELECT 1 FROM (SELECT 1) AS t LIMIT 0" : "DISCARD SEQUENCES");
        }
        return true;
    }

    /** Leaves the connection as it was borrowed. */
    void restore() throws SQLException {
        autoCommit(true);
        characteristics(Characteristics.DEFAULT);
        if (!variables.has(SessionVariables.NONE) && variables.apply(SessionVariables.NONE)) {
            forgetStatements(false);
        }
        statements.clear();
        autoCommit(borrowedInAutoCommit);
    }

    /** In MySQL a KILL QUERY that comes too late may strike the next statement, so this is that one. */
    void absorbCancel() {
        if (dialect == Dialect.MYSQL) {
            try {
                Sql.run(connection, "DO 0");
            } catch (SQLException e) {
                LOG.trace("A late cancel was absorbed", e);
            }
        }
    }

    /** Once a statement has returned its first rows, a driver's own cancel does nothing. */
    void cancelFromOutside() throws SQLException {
        String sql = dialect == Dialect.MYSQL ? "KILL QUERY %d" : "SELECT pg_catalog.pg_cancel_backend(%d)";
        pool.withSideConnection(side -> {
            Sql.run(side, String.format(Locale.ROOT, sql, session.id()));
            return true;
        });
    }

    void abort() throws SQLException {
        if (dialect == Dialect.H2) {
            // Its abort does nothing.
            connection.unwrap(Connection.class).close();
        } else {
            connection.abort(Runnable::run);
        }
    }

    boolean isClosed() {
        try {
            return connection.isClosed();
        } catch (SQLException e) {
            return true;
        }
    }
}
