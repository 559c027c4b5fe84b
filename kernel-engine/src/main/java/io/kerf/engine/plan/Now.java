package io.kerf.engine.plan;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.transaction.Transaction;
import io.kerf.engine.transaction.TransactionClock;
import io.kerf.engine.write.Stock;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The time of one of the application's statements, which all its steps share. It is read when it is first needed. */
public final class Now {
    /**
     * MySQL's time of a statement.
     *
     * @param local as {@code 2024-01-31 23:59:59.999999}, like {@code utc}
     * @param epoch in seconds, with six places
     * @param settable whether the server lets every session set its time
     */
    public record MySql(String local, String utc, String epoch, boolean settable) {
        private static final int DATE = "2024-01-31".length();
        private static final int SECONDS = "2024-01-31 23:59:59".length();

        /** It is cut off here, since a cast may round. */
        String text(String function, int places) {
            if (function.equals("UNIX_TIMESTAMP")) {
                return epoch.substring(0, epoch.indexOf('.'));
            }
            String time = function.startsWith("UTC_") ? utc : local;
            int end = places == 0 ? SECONDS : SECONDS + 1 + places;
            return switch (function) {
                case "CURDATE", "CURRENT_DATE", "UTC_DATE" -> time.substring(0, DATE);
                case "CURTIME", "CURRENT_TIME", "UTC_TIME" -> time.substring(DATE + 1, end);
                default -> time.substring(0, end);
            };
        }
    }

    /** {@code within} is null outside a transaction. */
    private record Reading(
            OffsetDateTime start,
            OffsetDateTime statement,
            @Nullable TransactionClock within) {}

    private static final String MYSQL = "SELECT CAST(NOW(6) AS CHAR), CAST(UTC_TIMESTAMP(6) AS CHAR),"
            + " CAST(CAST(@@timestamp AS DECIMAL(20, 6)) AS CHAR), ";

    /** JSON has the ISO form in any DateStyle. */
    private static final String POSTGRESQL = "SELECT to_json(now()) #>> '{}', to_json(statement_timestamp()) #>> '{}'";

    private static final String H2 = "SELECT CURRENT_TIMESTAMP(9), CURRENT_TIMESTAMP(9)";

    private @Nullable MySql mySql;
    private @Nullable Reading reading;
    /** Set where no source's own transaction has this start. */
    private @Nullable OffsetDateTime start;

    /** That of the statement's batch, if it has one. Its steps do not know it. */
    private final Stock stock;

    Now(Stock stock) {
        this.stock = stock;
    }

    /** Whether a database's own clock gives a run that goes only there the right time. */
    static boolean isOwn(Run run, Source database) throws SQLException {
        Now now = run.now();
        if (dialect(run) == Dialect.MYSQL) {
            return now.mySql == null && !run.isDerived();
        }
        Map<Object, Object> batch = batch(run);
        if (now.start != null || (batch != null && batch.containsKey(Now.class))) {
            return false;
        }
        TransactionClock clock = clock(run, database);
        return clock == null ? batch == null : clock.source() == database;
    }

    /** The notes of a batch on PostgreSQL. Auto-committed it is one transaction, which begins after it is rendered. */
    private static @Nullable Map<Object, Object> batch(Run run) {
        return dialect(run) == Dialect.POSTGRESQL ? run.now().stock.notes() : null;
    }

    /** On PostgreSQL and H2, the start of the transaction. {@code fallback} is asked if the run has no shards. */
    static OffsetDateTime ofTransaction(Run run, Source fallback) throws SQLException {
        Now now = run.now();
        Map<Object, Object> batch = batch(run);
        if (batch != null && batch.get(Now.class) instanceof OffsetDateTime ofBatch) {
            now.start = ofBatch;
        }
        if (now.start != null) {
            return now.start;
        }
        TransactionClock clock = clock(run, asked(run, fallback));
        OffsetDateTime known = clock == null ? null : clock.start();
        if (known != null) {
            return known;
        }
        Reading read = read(run, fallback);
        if (clock == null) {
            now.start = read.start();
            if (batch != null) {
                batch.put(Now.class, read.start());
            }
        } else if (dialect(run) == Dialect.POSTGRESQL) {
            // H2 is asked for each statement: most of its modes move on, and its value has the session's offset.
            clock.start(read.start());
        }
        return read.start();
    }

    static OffsetDateTime ofStatement(Run run, Source fallback) throws SQLException {
        return read(run, fallback).statement();
    }

    private static Reading read(Run run, Source fallback) throws SQLException {
        Now now = run.now();
        Source asked = asked(run, fallback);
        TransactionClock clock = clock(run, asked);
        if (now.reading == null || (clock != null && clock != now.reading.within())) {
            String query = dialect(run) == Dialect.H2 ? H2 : POSTGRESQL;
            now.reading = run.executor()
                    .within(
                            clock == null ? asked : clock.source(),
                            connection ->
                                    Sql.row(connection, query, row -> new Reading(time(row, 1), time(row, 2), clock)));
        }
        return now.reading;
    }

    private static OffsetDateTime time(ResultSet row, int column) throws SQLException {
        return row.getObject(column) instanceof String text
                ? OffsetDateTime.parse(text)
                : row.getObject(column, OffsetDateTime.class);
    }

    public static MySql ofMySql(Run run, Source fallback) throws SQLException {
        Now now = run.now();
        if (now.mySql == null) {
            String query = MYSQL + (run.call().text().syntax().mariaDb() ? "@@secure_timestamp = 'NO'" : "1");
            now.mySql = run.executor()
                    .withConnection(
                            asked(run, fallback),
                            connection -> Sql.row(
                                    connection,
                                    query,
                                    row -> new MySql(
                                            row.getString(1), row.getString(2), row.getString(3), row.getBoolean(4))));
        }
        return now.mySql;
    }

    private static @Nullable TransactionClock clock(Run run, Source offered) throws SQLException {
        Transaction transaction = run.executor().transaction();
        return transaction == null ? null : transaction.appearance().clock(offered);
    }

    private static Source asked(Run run, Source fallback) throws SQLException {
        return run.call()
                .route(run.shards().isEmpty() ? fallback : run.shards().get(0).source());
    }

    private static Dialect dialect(Run run) {
        return run.call().text().syntax().dialect();
    }
}
