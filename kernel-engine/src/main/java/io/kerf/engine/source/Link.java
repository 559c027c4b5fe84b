package io.kerf.engine.source;

import io.kerf.api.bind.Effect;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.source.variables.SessionVariables;
import io.kerf.engine.source.variables.VariableSync;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A borrowed connection and its state, which is changed only where the next user wants it otherwise. */
public final class Link {
    private static final Logger LOG = LoggerFactory.getLogger(Link.class);

    private static final int MOST_ASKED = 64;

    private final @Nullable Lease lease;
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

    /** Whether a cancel is on its way. */
    final AtomicBoolean cancelling = new AtomicBoolean();

    /** Whether its client has sent what may have run stored code. */
    private boolean ranCode;
    /** Null until it has changed hands. */
    private @Nullable Guard guard;
    /** False where the session itself tells what has changed. */
    private final boolean watches;
    /** Whether earlier clients may have defined custom PostgreSQL settings here. */
    private boolean inherited;

    /** Null unless its client may have drawn from a sequence. */
    private @Nullable Stay stay;

    /** Null until a transaction has had a catalog of its own. */
    private @Nullable Censuses own;

    private boolean wrote;
    private boolean autoCommit = true;
    private Characteristics characteristics = Characteristics.DEFAULT;
    private int ownIsolation = Characteristics.SOURCE_DEFAULT;

    Link(@Nullable Lease lease, Connection borrowed, Connection connection, LeasePool pool, Sources sources)
            throws SQLException {
        this.lease = lease;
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
        session = ServerSession.of(connection, pool);
        statements = new StatementCache(
                connection,
                StatementCache.morePlaces(
                        dialect,
                        sources.tablesEach(),
                        pool.capacity() * sources.all().size()));
        variables = new VariableSync(connection, dialect, () -> !needsReset());
        watches = !(session.reset instanceof H2Reset h2 && h2.isFree());
        inherited = session.reset instanceof PostgresReset postgres && postgres.isUsed();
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

    public ServerSession session() {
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
            // Only a reset takes a user variable away again: MySQL remembers its type.
            ranCode |= dialect == Dialect.MYSQL && wanted.names().stream().anyMatch(name -> name.startsWith("@"));
            stale |= variables.apply(wanted);
        }
        if (stale) {
            forgetStatements(pinned);
            session.schemaChanges = changes;
        }
        rereadLiterals();
    }

    /** Unlike DEALLOCATE this reaches PL/pgSQL's statements too, and leaves a client its own. */
    private void rereadLiterals() throws SQLException {
        session.hasLiterals |= statements.hasLiterals();
        // A proxy sees to its own sources.
        if (variables.takeLiteralsChanged()
                && !pool.source().isRemote()
                && (session.hasLiterals || storedCode().hasRoutines())) {
            Sql.run(connection, "DISCARD PLANS");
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

    /** The level that it was borrowed with. */
    public int ownIsolation() throws SQLException {
        if (ownIsolation == Characteristics.SOURCE_DEFAULT) {
            ownIsolation = connection.getTransactionIsolation();
        }
        return ownIsolation;
    }

    private void characteristics(Characteristics wanted) throws SQLException {
        if (wanted.isolation() != characteristics.isolation()) {
            int own = ownIsolation();
            connection.setTransactionIsolation(
                    wanted.isolation() == Characteristics.SOURCE_DEFAULT ? own : wanted.isolation());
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

    private Censuses censuses() {
        Borrower owner = lease == null ? null : lease.owner();
        if (dialect != Dialect.POSTGRESQL || owner == null || owner.client == null || !owner.client.hasOwnCatalog()) {
            return pool.censuses;
        }
        if (own == null) {
            own = new Censuses(pool);
        }
        return own;
    }

    public StoredCode storedCode() throws SQLException {
        return censuses().code.get(this, sources.schemaChanges());
    }

    /** What is built on it would otherwise be as old as both together. */
    StoredCode storedCodeAnew() throws SQLException {
        return censuses().code.renew(this, sources.schemaChanges(), System.nanoTime());
    }

    public Setters setters() throws SQLException {
        return censuses().setters.get(this, sources.schemaChanges());
    }

    public SequenceCode sequenceCode() throws SQLException {
        return censuses().sequenceCode().get(this, sources.schemaChanges());
    }

    /** Whether it may still have the values that an earlier client has drawn from sequences. */
    public boolean keepsDraws() {
        return session.reset.keepsDraws();
    }

    /** Null but for H2. */
    public @Nullable H2Changes h2Changes() throws SQLException {
        return session.reset instanceof H2Reset h2 ? h2.changes(connection) : null;
    }

    /** A number that changes with the session's state, where the database has one. */
    public int stateVersion() {
        return dialect == Dialect.H2 && session.reset instanceof H2Reset h2 ? h2.version() : 0;
    }

    /** Whether its client has changed nothing that could colour an answer. */
    boolean isAsBorrowed() {
        return variables.has(SessionVariables.NONE) && characteristics.isolation() == Characteristics.SOURCE_DEFAULT;
    }

    boolean needsReset() {
        return ranCode || session.readUnguarded;
    }

    /** Whether its client would lose nothing by a reset that keeps its variables. */
    boolean canResetBetweenStatements() {
        return autoCommit && stay == null && characteristics.equals(Characteristics.DEFAULT);
    }

    Inventory inventory() throws SQLException {
        return pool.censuses.inventory.get(this, sources.schemaChanges());
    }

    boolean viewsRejectHints() throws SQLException {
        return pool.censuses.viewsRejectHints(this);
    }

    Syntax syntax() throws SQLException {
        return sources.syntax();
    }

    boolean isAutoCommit() {
        return autoCommit;
    }

    boolean answersAboutSequences() {
        return pool.keeps;
    }

    @Nullable
    String guard(String sql, boolean streams) throws SQLException {
        return guard == null ? null : guard.of(sql, streams);
    }

    void sending(Effect effect) {
        wrote |= effect == Effect.WRITE;
        if (watches) {
            ranCode |= effect.writes();
            session.readUnguarded = true;
        }
    }

    /** Whether a client's statement would find a custom setting that only an earlier client has defined. */
    boolean showsTraces(Borrower.Client client) throws SQLException {
        String sql = inherited && !ranCode ? client.statement() : null;
        List<String> asked = sql == null ? List.of() : Settings.askedIn(sql);
        if (asked.isEmpty()) {
            return false;
        }
        List<String> names =
                asked.stream().filter(name -> !client.hasEverSet(name)).toList();
        if (pool.asked.size() < MOST_ASKED) {
            pool.asked.addAll(names);
        }
        return !names.isEmpty() && ((PostgresReset) session.reset).hasTraceOf(connection, names);
    }

    /** Whether the statement asks for a custom setting that an application's pool may have made, and a reset has taken. */
    boolean mayHaveLost(Borrower.Client client) throws SQLException {
        String sql = inherited && pool.isUnsized() ? client.statement() : null;
        if (sql == null || !(session.reset instanceof PostgresReset reset)) {
            return false;
        }
        for (String name : Settings.askedIn(sql)) {
            if (!client.hasEverSet(name)
                    && !reset.knows(name)
                    && pool.asked.size() < MOST_ASKED
                    && variables.read(name).isEmpty()) {
                pool.asked.add(name);
                return true;
            }
        }
        return false;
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

    Stay stay(Lease lease, Borrower client) {
        if (stay == null) {
            stay = new Stay(lease, client, keepsDraws());
        }
        return stay;
    }

    void endStay(boolean usable) {
        if (stay != null) {
            stay.end(usable ? this : null);
            stay = null;
        }
    }

    /** Removes what its last client has left without Kerf's seeing it. Returns false if it is fit for no other. */
    boolean scrub() throws SQLException {
        endStay(true);
        wrote = false;
        if (!watches) {
            return session.reset.run(this);
        }
        boolean resets = needsReset();
        if (resets && !reset()) {
            return false;
        }
        ranCode = false;
        session.readUnguarded = false;
        if (session.reset instanceof PostgresReset postgres) {
            if (!postgres.isUsed() && variables.hasCustom()) {
                postgres.markUsed();
            }
            inherited = postgres.isUsed();
        } else if (pool.keeps && dialect == Dialect.MYSQL && !resets) {
            // Here the next client may ask for them itself.
            autoCommit(true);
            session.warnings.clear(this);
        } else if (dialect == Dialect.MYSQL) {
            session.warnings.clientLeft(resets);
        }
        return true;
    }

    /** For a connection that has no lease. */
    void scrubOrAbort() throws SQLException {
        boolean fit = false;
        try {
            fit = scrub();
        } finally {
            statements.clear();
            if (!fit) {
                abort();
            }
        }
    }

    /** Call this after {@link #scrub}, if another client follows. */
    void changeHands() throws SQLException {
        if (guard == null && dialect != Dialect.H2 && !pool.source().isRemote()) {
            guard = new Guard(this);
        }
        if (guard != null) {
            guard.nextClient();
        }
    }

    private boolean reset() throws SQLException {
        if (dialect == Dialect.POSTGRESQL) {
            autoCommit(true);
            characteristics = Characteristics.DEFAULT;
        } else {
            // The drivers remember them.
            characteristics(Characteristics.DEFAULT);
        }
        session.knownTables = 0;
        boolean stale = variables.losesMeaning();
        boolean fit = session.reset.run(this);
        if (fit && stale) {
            forgetStatements(false);
        }
        if (fit) {
            rereadLiterals();
        }
        return fit;
    }

    /** Leaves the connection as it was borrowed. */
    void restore() throws SQLException {
        autoCommit(true);
        characteristics(Characteristics.DEFAULT);
        if (!variables.has(SessionVariables.NONE) && variables.apply(SessionVariables.NONE)) {
            forgetStatements(false);
        }
        rereadLiterals();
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
        } else if (vendor == Vendor.MARIADB) {
            MariaDbAbort.run(connection, sources.threads());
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
