package io.kerf.proxy.postgres.run;

import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.Step;
import io.kerf.proxy.postgres.client.Answer;
import io.kerf.proxy.postgres.client.Client;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an error in a cursor's first row for the FETCH. The query must start at DECLARE, which fixes its snapshot, and the
 * sources' driver cannot start one without fetching a row.
 */
final class FirstRow {
    /** Spares a query that only reads and compares the round trips of a savepoint. */
    private static final Pattern COMPUTES = Pattern.compile("(?i)[-+/%^(]|::|(?<!select)(?<![\\s,.])\\s*+\\*");

    /** The classes of SQLSTATE that a row's values or a routine raise. */
    private static final Pattern OF_ROW = Pattern.compile("(2[123F]|3[89]|P0)...");

    private record Failing(Rows none, SQLException error) implements Rows {
        @Override
        public boolean next() throws SQLException {
            throw error;
        }

        @Override
        public ResultSetMetaData metaData() throws SQLException {
            return none.metaData();
        }

        @Override
        public int width() throws SQLException {
            return none.width();
        }

        @Override
        public @Nullable ResultSet current() {
            return null;
        }
    }

    private FirstRow() {}

    static Answer start(Client client, String sql, Step<Answer> query, TypeProbes.Use<Answer> send)
            throws SQLException {
        // The way back to a savepoint reads other cursors to their end, and fails those.
        if (!COMPUTES.matcher(sql).find()
                || client.portals.entries().stream()
                        .anyMatch(open -> open.value().isReading())) {
            return query.run();
        }
        List<Answer> started = new ArrayList<>();
        SQLException error;
        try {
            error = client.executor()
                    .attempt(() -> started.add(query.run()), e -> OF_ROW.matcher(String.valueOf(e.getSQLState()))
                            .matches());
        } catch (SQLException e) {
            started.forEach(Answer::close);
            throw e;
        }
        if (error == null) {
            return started.get(0);
        }
        String hints = CursorKeys.hints(client, sql);
        try {
            // What a server meets as it plans the query comes again, and is an error of the DECLARE.
            Answer none = send.of(hints + "SELECT * FROM (" + sql.substring(hints.length()) + "\n) AS kerf_c LIMIT 0");
            return none.through(new Failing(none.rows(), error));
        } catch (SQLException again) {
            throw error;
        }
    }
}
