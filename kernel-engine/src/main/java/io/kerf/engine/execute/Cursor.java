package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.fetch.Buffers;
import io.kerf.engine.result.RowsResultSet;
import io.kerf.engine.result.Spool;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Occupant;
import io.kerf.engine.source.Threads;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.unit.Tap;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.DateTimeException;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Rows that are still arriving. If their connection is needed before the last, the rest goes to a {@link Spool}. */
final class Cursor extends Held implements DriverRows, Occupant {
    /** Reading the unwanted rest for this long is cheaper than stopping it. */
    private static final long DRAIN_MILLIS = 20;

    private final ResultSet results;
    private final ResultSetMetaData metaData;
    private final int width;
    /** A protocol copies values in its own way, and a merger needs them in JDBC's as well. */
    private final int copies;

    private final Vendor vendor;
    private final Dialect dialect;
    private final Streamed run;

    /** Whether the driver stands on a row that the reader has yet to move to. */
    private boolean ahead;

    private boolean arriving;
    private long rows;

    /** The rows of the driver's last fetch, negative if it takes them one by one; and how many of them are yet to come. */
    private int batch;

    private int left;

    private @Nullable Spool spool;
    private Cell @Nullable [] row;
    private boolean failed;
    private @Nullable SQLWarning warned;

    /** Waits for the first row, so that a source that fails before it fails the statement, which can then run elsewhere. */
    Cursor(Client client, Lease lease, StatementCache.Entry entry, ResultSet results, Streamed run, int fetchSize)
            throws SQLException {
        super(client, lease, entry);
        this.results = results;
        this.metaData = results.getMetaData();
        this.width = metaData.getColumnCount();
        this.copies = run.call.wantsServerText() ? 2 : 1;
        this.vendor = lease.link().vendor();
        this.dialect = lease.link().dialect();
        this.run = run;
        arriving = results.next();
        ahead = arriving;
        batch = fetchSize;
        left = fetchSize - 1;
    }

    private boolean step(boolean toEnd) throws SQLException {
        if (batch < 0 || left-- > 0) {
            return results.next();
        }
        batch = run.nextFetch(results, batch, dialect);
        int size = toEnd ? batch : run.call.demanded(batch);
        left = size - 1;
        results.setFetchSize(size);
        return Buffers.within(run.mostBytes(), lease, results::next);
    }

    void occupy() {
        if (arriving) {
            lease.occupy(this, statement(), run.call);
        } else {
            run.onEnd.accept(0);
            lease.afterCursor(null);
        }
    }

    @Override
    boolean isArriving() {
        return arriving;
    }

    @Override
    public boolean isAskedFor() {
        return run.asked;
    }

    @Override
    public ResultSet results() {
        return results;
    }

    @Override
    public ResultSet resultSet() {
        return new RowsResultSet(this, column -> cell((copies - 1) * width + column), vendor);
    }

    @Override
    public ResultSetMetaData metaData() {
        return metaData;
    }

    @Override
    public @Nullable ResultSet current() {
        return spool == null ? results : null;
    }

    @Override
    public Cell cell(int column) {
        return Objects.requireNonNull(row)[column - 1];
    }

    /** Asking MySQL sooner would pull the rest into memory. */
    @Override
    public @Nullable SQLWarning warnings() throws SQLException {
        return vendor == Vendor.POSTGRESQL
                ? notices()
                : arriving || spool != null || failed ? warned : super.warnings();
    }

    /** PostgreSQL's driver keeps those that came with the first rows on the statement, and the later ones on the result. */
    private @Nullable SQLWarning notices() {
        if (isClosed()) {
            return null;
        }
        warned = warned != null ? warned : Sender.notices(lease, statement());
        try {
            SQLWarning later = results.getWarnings();
            results.clearWarnings();
            if (warned == null) {
                warned = later;
            } else if (later != null) {
                warned.setNextWarning(later);
            }
            return warned;
        } catch (SQLException closed) {
            return warned;
        }
    }

    @Override
    public boolean next() throws SQLException {
        client.lock.lock();
        try {
            if (isClosed()) {
                throw new KerfException(ErrorCode.CLOSED, "The result is closed");
            }
            if (spool == null) {
                return counted(fetch());
            }
            run.check(dialect);
            row = spool.next();
            return counted(row != null);
        } finally {
            client.lock.unlock();
        }
    }

    private boolean fetch() throws SQLException {
        if (!arriving) {
            if (failed) {
                run.check(dialect);
            }
            return false;
        }
        try {
            run.check(dialect);
            if (ahead || step(false)) {
                ahead = false;
                rows++;
                return true;
            }
        } catch (SQLException e) {
            SQLException reported = fail(lease.failed(e));
            throw lease.inTransaction() ? client.failed(reported) : reported;
        }
        ended();
        return false;
    }

    private SQLException fail(SQLException e) {
        failed = true;
        run.failed(e);
        Tap tap = run.call.tap();
        if (tap != null) {
            tap.failedLater(statement(), e);
        }
        SQLWarning notices = vendor == Vendor.POSTGRESQL ? notices() : null;
        if (notices != null) {
            e.addSuppressed(notices);
        }
        lease.beginStream(statement(), run.call);
        try {
            stop();
            if (client.tap != null && !lease.isBroken()) {
                client.tap.failedAmongRows(statement(), e);
            }
        } catch (SQLException also) {
            lease.failed(also);
        }
        return e;
    }

    private void ended() {
        arriving = false;
        run.onEnd.accept(rows);
        lease.afterCursor(this);
    }

    @Override
    public void vacate() throws SQLException {
        try {
            run.check(dialect);
        } catch (SQLException unwanted) {
            fail(unwanted);
        }
        try {
            boolean waited = arriving;
            spoolRest(true);
            if (waited && dialect == Dialect.MYSQL) {
                keepWarnings();
            }
        } catch (SQLException e) {
            // It may have taken the transaction with it. Otherwise it concerns only the reader.
            if (lease.inTransaction()) {
                throw e;
            }
        }
    }

    /** For a statement that is still running. Its warnings can be asked for only now. */
    void spoolAll(Effect effect) throws SQLException {
        spoolRest(effect != Effect.WRITE || lease.inTransaction());
        keepWarnings();
    }

    /** MySQL's are gone with the connection's next statement. */
    private void keepWarnings() throws SQLException {
        try {
            warned = vendor == Vendor.POSTGRESQL ? notices() : super.warnings();
        } catch (SQLException e) {
            throw lease.failed(e);
        }
    }

    /** @param stoppable false for a write that may be committed by now, which only its server can stop */
    private void spoolRest(boolean stoppable) throws SQLException {
        if (!arriving) {
            return;
        }
        Spool rest = new Spool();
        spool = rest;
        // It is now a part of the statement that needs the connection, and is stopped with that.
        lease.resume(statement());
        try {
            if (!ahead) {
                row = copy();
            }
            for (boolean more = ahead || step(true); more; more = step(true)) {
                if (stoppable) {
                    client.borrower.checkStop();
                }
                rest.add(copy());
                rows++;
            }
        } catch (SQLException | RuntimeException e) {
            throw fail(client.borrower.explain(lease.failed(Sender.checked(lease, e))));
        } finally {
            lease.end();
        }
        ended();
    }

    private Cell[] copy() throws SQLException {
        Cell[] cells = new Cell[copies * width];
        for (int i = 0; i < cells.length; i++) {
            cells[i] = i < width ? run.call.cell(results, i + 1) : forMerger(i - width + 1, cells[i - width]);
        }
        return cells;
    }

    /** A driver may reject a date that is none, such as MySQL's zero. That must not fail a client that can take it. */
    private Cell forMerger(int column, Cell sent) throws SQLException {
        try {
            return Cell.read(results, column);
        } catch (SQLException | DateTimeException | IllegalArgumentException e) {
            Tap tap = run.call.tap();
            String text = tap == null ? null : tap.timeText(sent, metaData, column);
            if (text == null) {
                throw e;
            }
            return new Cell(sent.value() instanceof Number ? sent.value() : text, text);
        }
    }

    /** MySQL sends every row unless it is told to stop. */
    private void stop() throws SQLException {
        AtomicBoolean killed = new AtomicBoolean();
        Threads threads = client.executors.sources.threads();
        Future<?> kill = vendor == Vendor.POSTGRESQL
                ? null
                : threads.after(
                        DRAIN_MILLIS,
                        () -> threads.run(() -> {
                            killed.set(true);
                            lease.cancelStream(statement());
                        }));
        try {
            results.close();
        } catch (SQLException e) {
            if (!(killed.get() || run.isCancelled()) || Failures.isConnectionLoss(e)) {
                throw e;
            }
        } finally {
            if (kill != null) {
                kill.cancel(false);
            }
            arriving = false;
            lease.afterCursor(this);
        }
    }

    @Override
    void closeRows() throws SQLException {
        if (spool != null) {
            spool.close();
        }
        if (arriving) {
            stop();
        } else {
            results.close();
        }
    }
}
