package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Draws;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.SequenceCode;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a client may ask about its earlier statements. Kerf knows the counts itself. The rest stays on a connection. But
 * for {@link SequenceUse sequences}, it can be asked only with one source and no rules, where a client keeps its
 * connection for as long as others can spare it.
 */
final class Past {
    static final long UNKNOWN = Long.MIN_VALUE;

    private static final Pattern DRAWS = Pattern.compile("(?i)\\bNEXT(?:VAL|\\s++VALUE)\\b");

    private final Client client;
    private long rowCount;
    private boolean foundRowsIntact;
    private boolean queried;
    /** Whether a query of Kerf's has cleared warnings that the connection would still show. */
    private boolean lostWarnings;

    private int movesAtWrite = -1;
    /** Whether it may have drawn from a sequence on an earlier connection, and has not named a draw on this one. */
    private boolean drewElsewhere;

    private boolean forwarding;
    private boolean ranElsewhere;
    private boolean wroteElsewhere;

    /** Null until it may have drawn from a sequence. */
    @Nullable
    SequenceUse sequences;

    Past(Client client) {
        this.client = client;
    }

    synchronized SequenceUse sequences() {
        if (sequences == null) {
            sequences = new SequenceUse(client);
        }
        return sequences;
    }

    /** Code that Kerf does not follow is about to run. The units of a statement may call this side by side. */
    void mayDrawAny(Lease lease) throws SQLException {
        if (!client.executors.sources.isDirect()) {
            sequences().draws().mayDraw(lease, Set.of(Draws.ANY));
        }
    }

    /** Whether what stored code draws or asks on this lease could be at odds with an earlier draw. */
    boolean mayHaveDrawn(Lease lease) throws SQLException {
        return (sequences != null && sequences.draws().any()) || lease.link().keepsDraws();
    }

    /** Call this before a statement is sent that {@link Triggered} does not watch. */
    void sending(Lease lease, String sql, Effect effect) throws SQLException {
        if (lostWarnings && StatementKinds.mayReadTables(sql)) {
            lostWarnings = false;
        }
        if (effect == Effect.DDL ? StatementKinds.runsCode(sql) : mayHaveDrawn(lease) && !client.triggered.followed) {
            if (client.dialect() != Dialect.POSTGRESQL || !StatementKinds.precedesSnapshot(sql)) {
                reaches(lease, code -> code.of(sql, effect.writes()));
            }
        }
    }

    /** Follows the draws of the code that a statement is about to run, and refuses a question that would get a wrong answer. */
    void reaches(Lease lease, Function<SequenceCode, SequenceCode.Use> statement) throws SQLException {
        if (!client.executors.sources.isDirect() && !lease.source().isRemote()) {
            SequenceCode.Use use = statement.apply(lease.link().sequenceCode());
            if (!use.isEmpty()) {
                sequences().reaches(lease, use);
            }
        }
    }

    /** Refuses to give a LAST_INSERT_ID() that is not known. */
    void checkLastInsertId() throws KerfException {
        if (client.lastInsertId == null) {
            throw KerfException.refused(
                    "LAST_INSERT_ID() here",
                    "after a batch, or an insert that may have skipped rows, it is not known. Use the generated keys");
        }
    }

    /** One of the application's statements is over. */
    void ended(long count) {
        client.borrower.statementEnded();
        client.triggered.settle();
        if (sequences != null) {
            sequences.statementEnded();
        }
        rowCount = count;
        foundRowsIntact = count == -1 && !queried;
        queried = false;
        ranElsewhere = forwarding;
        forwarding = false;
    }

    /** The running statement goes to a remote, so the client's own connection will know nothing of it. */
    void forwarding(boolean writes) {
        forwarding = true;
        wroteElsewhere |= writes;
        if (writes) {
            sequences().draws().assume(Set.of(Draws.ANY), Draws.UNKNOWN);
        }
    }

    void takeOver(Past other) {
        ended(other.rowCount);
        foundRowsIntact = false;
    }

    /** Kerf has sent queries of its own along with the statement. */
    void queried() {
        queried = true;
    }

    /**
     * Call this before Kerf asks for the variables that a statement has set.
     *
     * @param listing whether it will read a table for that
     */
    void beforeLook(Lease lease, boolean listing) throws SQLException {
        if (!client.executors.sources.isDirect() || client.dialect() != Dialect.MYSQL) {
            return;
        }
        List<String> left = Sql.rows(lease.connection(), "SELECT FOUND_ROWS(), @@warning_count")
                .get(0);
        if (!queried) {
            client.foundRows = Long.valueOf(left.get(0));
        }
        queried = true;
        lostWarnings |= !left.get(1).equals("0") && (listing || !client.syntax().mariaDb());
    }

    void wrote(Lease lease, Effect effect) throws SQLException {
        lostWarnings = false;
        if (sequences != null) {
            sequences.writes(lease);
        }
        if (effect == Effect.DDL && draws(String.valueOf(client.statement()))) {
            mayDrawAny(lease);
        }
        int moves = client.borrower.moves();
        drewElsewhere |= movesAtWrite >= 0 && movesAtWrite != moves;
        movesAtWrite = moves;
        if (drewElsewhere
                && client.executors.sources.isDirect()
                && client.executors.sources.knownDialect() == Dialect.MYSQL) {
            drewElsewhere = !DRAWS.matcher(String.valueOf(client.statement())).find();
        }
    }

    private boolean draws(String ddl) throws SQLException {
        return DRAWS.matcher(ddl).find() || (client.dialect() == Dialect.POSTGRESQL && StatementKinds.addsSerial(ddl));
    }

    long rowCount() throws KerfException {
        if (rowCount == UNKNOWN) {
            throw KerfException.refused(
                    "ROW_COUNT() here",
                    "it is not known after a batch, a call or a commit through JDBC. Use the update count");
        }
        return rowCount;
    }

    /** @param running whether the statement that asks has begun */
    long foundRows(boolean running) throws SQLException {
        Long known = running ? client.foundRowsBefore : client.foundRows;
        if (known == null) {
            // It is kept, since asking changes the answer.
            known = askFoundRows();
            if (running) {
                client.foundRowsBefore = known;
            } else {
                client.foundRows = known;
            }
        }
        return known;
    }

    private long askFoundRows() throws SQLException {
        if (!foundRowsIntact || !client.executors.sources.isDirect()) {
            throw KerfException.refused(
                    "FOUND_ROWS() here",
                    "it speaks of a connection, which clients share, and is known only right after a query with SQL_CALC_FOUND_ROWS");
        }
        Borrower.Rest rest = client.borrower.rest();
        if (rest != null) {
            return rest.foundRows();
        }
        Lease lease = recall(false);
        try {
            return Long.parseLong(Sql.text(lease.connection(), "SELECT FOUND_ROWS()"));
        } catch (SQLException e) {
            throw client.failedLater(lease, e);
        } finally {
            client.borrower.drop(lease);
        }
    }

    /** The lease on which the client's last statement ran, which the caller drops. */
    Lease recall(boolean ofSequences) throws SQLException {
        if (client.remote() != null || (ofSequences ? wroteElsewhere : ranElsewhere)) {
            throw KerfException.refused("a question about earlier statements", "they were forwarded");
        }
        if (lostWarnings && !ofSequences) {
            throw KerfException.refused(
                    "a question about earlier statements",
                    "asking what their stored code has set has cleared their warnings. Use Statement.getWarnings()");
        }
        client.executors.sources.pool(client.executors.defaultSource).keepFirmly();
        int before = client.borrower.moves();
        Lease lease = Leases.aside(client, client.executors.defaultSource);
        int moves = client.borrower.moves();
        Borrower.Rest rest = client.borrower.rest();
        if (moves != before && before != 0 && (rest == null || !rest.isEmpty())) {
            client.borrower.drop(lease);
            throw KerfException.refused(
                    "a question about earlier statements",
                    "their connection has been lost, or has gone to another client for want of a free one."
                            + " Give each open connection a place in maximumPoolSize");
        }

        // MariaDB would answer null, where the others raise an error.
        if (ofSequences
                && client.dialect() == Dialect.MYSQL
                && (drewElsewhere || (movesAtWrite >= 0 && movesAtWrite != moves))) {
            client.borrower.drop(lease);
            throw KerfException.refused("the last value of a sequence", "none has been drawn on this connection");
        }
        return lease;
    }
}
