package io.kerf.engine.execute;

import io.kerf.api.merge.Rows;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.unit.Outcome;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The results of a statement that may write, such as INSERT ... RETURNING or CALL. All have arrived. */
final class Results extends Held {
    /** One result of rows. Closing the only one closes the whole. */
    private final class Part implements DriverRows {
        private final ResultSet results;

        Part(ResultSet results) {
            this.results = results;
        }

        @Override
        public ResultSet results() {
            return results;
        }

        @Override
        public boolean next() throws SQLException {
            return counted(results.next());
        }

        @Override
        public void close() throws SQLException {
            if (parts.size() == 1) {
                Results.this.close();
            } else if (!isClosed()) {
                results.close();
            }
        }
    }

    private static final Outcome NO_MORE = new Outcome.Count(-1);

    private final List<Outcome> parts = new ArrayList<>(2);
    private int position;

    Results(Client client, Lease lease, StatementCache.Entry entry) {
        super(client, lease, entry);
    }

    void add(ResultSet results) {
        parts.add(new Part(results));
    }

    void add(Outcome count) {
        parts.add(count);
    }

    private Outcome current() {
        return position < parts.size() ? parts.get(position) : NO_MORE;
    }

    @Override
    public @Nullable Rows rows() throws SQLException {
        return current().rows();
    }

    @Override
    public long count() throws SQLException {
        return current().count();
    }

    @Override
    public long lastCount() throws SQLException {
        return parts.size() == 1 ? count() : Past.UNKNOWN;
    }

    @Override
    public @Nullable Rows keys() throws SQLException {
        return parts.get(0).keys();
    }

    @Override
    public boolean advance() {
        position = Math.min(position + 1, parts.size());
        return position < parts.size();
    }

    @Override
    void closeRows() throws SQLException {
        for (Outcome outcome : parts) {
            if (outcome instanceof Part part) {
                part.results.close();
            }
        }
    }
}
