package io.kerf.engine.source;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.SessionVariables;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The connection of a {@link Lease} as its owner uses it: its transaction, its pin and the results that occupy it. */
public abstract sealed class LeasedLink extends Cancellable permits Lease {
    private static final Logger LOG = LoggerFactory.getLogger(Lease.class);

    // A pinned lease follows its client to the pool of a new configuration.
    LeasePool pool;
    Sources sources;

    volatile boolean inTransaction;
    volatile boolean pinned;
    volatile boolean parked;
    volatile @Nullable LoosePin loose;
    volatile Footprint footprint = new Footprint();

    private volatile boolean locking;
    private boolean mayHaveNotified;
    private Signer.@Nullable Claim claim;
    private List<Occupant> occupants = List.of();
    /** Whether PostgreSQL has a transaction only for the sake of cursors. */
    private boolean cursorTransaction;

    LeasedLink(LeasePool pool, Sources sources, Source source) {
        super(source);
        this.pool = pool;
        this.sources = sources;
    }

    /** The connection, with what Kerf knows of its state. */
    public Link link() throws SQLException {
        // MySQL takes no statement until the last one's rows have been read.
        if (!occupants.isEmpty() && sources.knownDialect() == Dialect.MYSQL) {
            vacate();
        }
        Link current = link;
        if (current == null || broken) {
            pool.checkOpen();
            throw new KerfException(ErrorCode.SOURCE_UNAVAILABLE, "Lost the connection to data source " + source);
        }
        return current;
    }

    /** For a question of Kerf's own, which must begin no transaction. */
    Link linkAside() throws SQLException {
        Link current = link();
        if (!inTransaction && !cursorTransaction) {
            current.autoCommit(true);
        }
        return current;
    }

    /** Unlike {@link #link}, it leaves open results alone. */
    public Vendor vendor() throws SQLException {
        Link current = link;
        return (current != null ? current : link()).vendor();
    }

    public Connection connection() throws SQLException {
        return link().connection();
    }

    /** Any thread may ask. */
    public @Nullable ServerSession session() {
        Link current = link;
        return current == null ? null : current.session();
    }

    /** Whether its database would let it wait for a lock without end. Any thread may ask. */
    public boolean waitsForever() {
        Link current = link;
        return current != null
                && current.session().waitsForever
                && !current.variables().setsLockTimeout();
    }

    /** Readies the connection, which is in no transaction: for one statement, or if manual for a transaction. */
    public void prepare(SessionVariables variables, Characteristics mode, boolean manual) throws SQLException {
        vacate();
        try {
            link().prepare(variables, mode, manual, pinned);
        } catch (SQLException e) {
            SQLException reported = failed(e);
            // What it has of the last client's settings must not stop the next one too.
            if (!pinned) {
                broken = true;
            }
            throw reported;
        }
    }

    /** Judges the connection after an error, and returns the error to report. */
    public SQLException failed(SQLException e) {
        Link current = link;
        if (current == null || !(broken || Failures.isConnectionLoss(e) || current.isClosed())) {
            return e;
        }
        if (!broken) {
            broken = true;
            pool.noteLoss();
        }
        Borrower borrower = owner;
        if (borrower != null) {
            borrower.lost = source;
        }
        return Failures.lost(source, e);
    }

    /** It has state that cannot be moved or undone, so it is ended rather than given to another client. */
    public void pin() {
        pinned = true;
    }

    /** Its client has nothing left there. */
    public void unpin() {
        pinned = false;
        parked = false;
    }

    /** It may have such state, and stays its client's while the pool can spare it. Null ends that. */
    public void pinLoosely(@Nullable LoosePin pin) {
        loose = pin;
        if (pin != null) {
            pool.overflow.hasLoose = true;
        } else if (!pinned) {
            parked = false;
        }
    }

    /** It stays pinned while its client does other things, or nothing. */
    public void park() {
        if (!parked) {
            parked = true;
            pool.serveWaiters();
        }
    }

    /** The text to send in place of a read, so that it leaves nothing behind; null to send the read itself. */
    public @Nullable String guard(String sql, boolean streams) throws SQLException {
        Link current = link;
        return current == null || pinned || loose != null ? null : current.guard(sql, streams);
    }

    /** A read may leave state, though it was guarded or is Kerf's own. */
    public void needReset() {
        Link current = link;
        if (current != null) {
            current.sending(Effect.READ);
        }
    }

    /** Call this before each of a client's statements is sent. */
    public void sending(String sql, Effect effect, boolean guarded) throws SQLException {
        Link current = link;
        if (current != null) {
            if (!guarded) {
                current.sending(effect);
            }
            if (current.dialect() == Dialect.MYSQL) {
                current.session().warnings.sending(current, sql, guarded);
                footprint.sending(sql, effect, inTransaction);
            }
        }
    }

    public Footprint footprint() {
        return footprint;
    }

    public boolean isPinned() {
        return pinned;
    }

    public void inTransaction(boolean value) {
        inTransaction = value;
        locking = false;
        mayHaveNotified = false;
        footprint.transactionEnded();
    }

    public boolean inTransaction() {
        return inTransaction;
    }

    /** Its transaction writes or locks rows. */
    public void markLocking() {
        if (!locking) {
            locking = true;
        }
    }

    public boolean isLocking() {
        return locking;
    }

    /** Its transaction runs stored code that has a NOTIFY. */
    public void mayNotify() throws SQLException {
        mayHaveNotified = true;
        sign();
    }

    /** What it notifies from now on is its owner's: see {@link Signer}. */
    public void sign() throws SQLException {
        Borrower borrower = owner;
        Signer signer = borrower == null ? null : borrower.signer;
        if (claim == null && signer != null) {
            claim = signer.claim(source, connection());
        }
    }

    /** Call this before its owner lets it go. */
    void endClaim() {
        Signer.Claim ending = claim;
        if (ending == null) {
            return;
        }
        claim = null;
        try {
            ending.end(connection());
        } catch (SQLException e) {
            LOG.debug("The notifications of a connection to {} could not be signed", source, e);
            ending.abandon();
            broken = true;
        }
    }

    public boolean mayHaveNotified() {
        return mayHaveNotified;
    }

    /** Whether no other connection would do for its owner. */
    public boolean isBound() {
        return inTransaction || pinned || loose != null;
    }

    /** Call this before a query whose rows are to be streamed, and {@link #afterCursor} when they no longer are. */
    public void beforeCursor() throws SQLException {
        if (!inTransaction && sources.knownDialect() == Dialect.POSTGRESQL) {
            link().autoCommit(false);
            cursorTransaction = true;
        }
    }

    /** The occupant makes way when the connection is needed. */
    public void occupy(Occupant occupant, Statement statement, Object caller) {
        occupants = new ArrayList<>(occupants);
        occupants.add(occupant);
        beginStream(statement, caller);
    }

    /** The occupant is null if it never came to occupy the connection. */
    public void afterCursor(@Nullable Occupant occupant) {
        if (occupant != null && occupants.contains(occupant)) {
            occupants.remove(occupant);
        }
        if (!occupants.isEmpty()) {
            return;
        }
        end();
        if (cursorTransaction) {
            cursorTransaction = false;
            try {
                // If a cursor has failed, the database takes this for a rollback.
                // The driver's own commit would report that.
                Sql.run(connection(), "COMMIT");
                link().autoCommit(true);
            } catch (SQLException e) {
                failed(e);
                abort();
            }
        }
    }

    /** Has the results that are still arriving take their rest off the connection. */
    public void vacate() throws SQLException {
        while (!occupants.isEmpty()) {
            occupants.get(0).vacate();
        }
    }

    /** Before a rollback, to which a result's failure does not matter. Its reader is told. */
    public void vacateQuietly() {
        while (!occupants.isEmpty()) {
            try {
                vacate();
            } catch (SQLException e) {
                LOG.debug("An open result on {} has failed", source, e);
            }
        }
    }

    boolean streamsUnasked() {
        return !occupants.isEmpty() && !occupants.get(0).isAskedFor();
    }
}
