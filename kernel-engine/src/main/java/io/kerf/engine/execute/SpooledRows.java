package io.kerf.engine.execute;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.result.Spool;
import io.kerf.engine.result.Unreadable;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.Lease;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Tap;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The copy of a statement's results, which holds no connection, and whose rows take constant memory. */
public final class SpooledRows implements Outcome, Rows {

    private static final long FETCH_BYTES = 1 << 20;

    /** So many rows; or, without metadata, a count. */
    private record Part(@Nullable ResultSetMetaData metaData, long size) {}

    private static final Part NO_MORE = new Part(null, -1);

    private final Spool spool = new Spool();
    private final List<Part> parts = new ArrayList<>(2);
    private @Nullable SQLWarning warnings;
    /** The rows of the result that is being copied. */
    private long added;

    /** The error that has come within the last result. */
    private @Nullable SQLException cut;

    private int position;
    private long read;
    private Cell @Nullable [] row;

    private SpooledRows() {}

    /** Reads a result that is to reach the call's client, and leaves it open. */
    static SpooledRows copyOf(DriverRows original, Call call) throws SQLException {
        SpooledRows copy = new SpooledRows();
        try {
            Tap tap = Objects.requireNonNullElse(call.tap(), Unreadable::orValue);
            copy.add(tap.metaData(original.results()), original.resultSet(), call, false);
            copy.warnings = original.warnings();
            return copy;
        } catch (SQLException | RuntimeException e) {
            copy.close();
            throw e;
        }
    }

    /** Reads all results of a statement that stands on the first, which has rows. */
    static SpooledRows drain(Statement statement, Client client, Lease lease) throws SQLException {
        // PostgreSQL misses a cancel between two fetches. MySQL's server ends the rows itself.
        boolean stoppable = lease.vendor() == Vendor.POSTGRESQL;
        SpooledRows copy = new SpooledRows();
        Tap tap = Objects.requireNonNullElse(client.tap, Unreadable::orValue);
        Cell.Reader reader = (results, column) -> {
            if (stoppable) {
                client.borrower.checkStop();
            }
            return tap.cell(results, column);
        };
        try {
            do {
                ResultSet results = statement.getResultSet();
                ResultSetMetaData about = tap.metaData(results);
                try {
                    copy.add(about, results, reader, stoppable && results.getFetchSize() > 0);
                } catch (SQLException e) {
                    copy.endPart(about);
                    copy.cut = tap.hasEnded(results) ? null : e;
                    throw e;
                }
                tap.copied(results, about);
            } while (statement.getMoreResults());
            long count = statement.getLargeUpdateCount();
            if (count >= 0) {
                copy.parts.add(new Part(null, count));
            }
            copy.warnings = tap.warnings(statement);
            return copy;
        } catch (SQLException | RuntimeException e) {
            boolean kept = false;
            try {
                if (!stoppable && (e instanceof KerfException || e instanceof RuntimeException)) {
                    // The rest is still on the wire.
                    lease.abort();
                } else {
                    kept = tap.failedAfter(copy);
                }
            } finally {
                if (!kept) {
                    copy.close();
                }
            }
            throw e;
        }
    }

    /** @param adapts whether the width of the rows is to decide how many are fetched at once */
    private void add(ResultSetMetaData about, ResultSet rows, Cell.Reader reader, boolean adapts) throws SQLException {
        long widest = 1;
        for (; rows.next(); added++) {
            Cell[] cells = new Cell[about.getColumnCount()];
            for (int i = 0; i < cells.length; i++) {
                cells[i] = reader.cell(rows, i + 1);
            }
            long size = spool.add(cells);
            if (adapts && size > widest) {
                widest = size;
                rows.setFetchSize((int) Math.max(1, FETCH_BYTES / widest));
            }
        }
        endPart(about);
    }

    private void endPart(ResultSetMetaData about) {
        parts.add(new Part(about, added));
        added = 0;
    }

    private Part part() {
        return position < parts.size() ? parts.get(position) : NO_MORE;
    }

    /** How many rows the current result has. */
    public long size() {
        return part().size();
    }

    @Override
    public @Nullable Rows rows() {
        return part().metaData() == null ? null : this;
    }

    @Override
    public long count() {
        return part().metaData() == null ? size() : -1;
    }

    @Override
    public long lastCount() {
        Part last = parts.get(parts.size() - 1);
        return last.metaData() == null ? last.size() : -1;
    }

    @Override
    public boolean advance() throws SQLException {
        while (next()) {
            row = null;
        }
        read = 0;
        position = Math.min(position + 1, parts.size());
        return position < parts.size();
    }

    @Override
    public @Nullable SQLWarning warnings() {
        return warnings;
    }

    @Override
    public ResultSetMetaData metaData() {
        return Objects.requireNonNull(part().metaData());
    }

    @Override
    public int width() throws SQLException {
        return metaData().getColumnCount();
    }

    @Override
    public boolean next() throws SQLException {
        row = part().metaData() != null && read++ < size() ? spool.next() : null;
        if (row == null && cut != null && position == parts.size() - 1) {
            throw cut;
        }
        return row != null;
    }

    @Override
    public @Nullable ResultSet current() {
        return null;
    }

    @Override
    public Cell cell(int column) {
        return Objects.requireNonNull(row)[column - 1];
    }

    @Override
    public void close() {
        spool.close();
    }
}
