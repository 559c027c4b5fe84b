package io.kerf.engine.transaction;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.OnlyConnection;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Whether each source can take part in an atomic commit. The tables are made when one first needs them. */
final class Ledgers {
    private static final Logger LOG = LoggerFactory.getLogger(Ledgers.class);
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(3);
    private static final int FIRST_MARIADB_TO_KEEP_BRANCHES = 100502;

    /** Either a ledger, or why there is none and what to do about it. */
    private record State(@Nullable Ledger ledger, String obstacle, long since) {}

    private final Sources sources;
    private final AtomicReferenceArray<@Nullable State> states;

    Ledgers(Sources sources) {
        this.sources = sources;
        this.states = new AtomicReferenceArray<>(sources.all().size());
    }

    /** Null if the source cannot take part. Throws if it does not answer. */
    @Nullable
    Ledger usable(Source source) throws SQLException {
        return state(source).ledger;
    }

    Ledger require(Source source) throws SQLException {
        State state = state(source);
        if (state.ledger == null) {
            throw refusal(source + " " + state.obstacle);
        }
        return state.ledger;
    }

    static KerfException refusal(String reason) {
        return new KerfException(
                ErrorCode.NO_ATOMIC_COMMIT,
                "Kerf refuses a write to several data sources, since it could not commit it atomically: " + reason
                        + ". (transaction.defaultType: LOCAL accepts commits that a crash can leave half done.)");
    }

    /** For {@code kerf check}: empty if the source can take part. */
    String obstacle(Source source) throws SQLException {
        forget(source);
        return state(source).obstacle;
    }

    void forget(Source source) {
        states.set(source.index(), null);
    }

    /** Recovery has looked at the source, whose tables may have been dropped since they were made. */
    void seen(Source source, Optional<Ledger> found) {
        State state = states.get(source.index());
        if (state != null && state.ledger != null && !found.equals(Optional.of(state.ledger))) {
            forget(source);
        }
    }

    private State state(Source source) throws SQLException {
        // Whatever its server would allow. It is not remembered, since a replica may be promoted.
        if (sources.isReplica(source)) {
            return new State(null, "is not the primary of its group", 0);
        }
        State state = states.get(source.index());
        if (state == null || (state.ledger == null && System.nanoTime() - state.since > RETRY_NANOS)) {
            Dialect dialect = sources.dialect();
            try {
                state = sources.withConnection(source, connection -> examine(connection, dialect));
            } catch (KerfException e) {
                if (e.code() == ErrorCode.CONTENDED) {
                    sources.all().forEach(each -> sources.threads().run(() -> examineLater(each, dialect)));
                    throw OnlyConnection.retryable(e);
                }
                throw e;
            }
            states.set(source.index(), state);
        }
        return state;
    }

    /** The transaction that asked holds the last connection. It will let go, and its next try must not fail too. */
    private void examineLater(Source source, Dialect dialect) {
        try {
            if (states.get(source.index()) == null && !sources.isReplica(source)) {
                states.set(source.index(), sources.withConnection(source, connection -> examine(connection, dialect)));
            }
        } catch (SQLException e) {
            LOG.debug("{} could not be examined", source, e);
        }
    }

    private State examine(Connection connection, Dialect dialect) throws SQLException {
        String obstacle = "is read-only";
        try {
            if (!isReadOnly(connection, dialect)) {
                obstacle = cannotPrepare(connection, dialect);
            }
            if (obstacle.isEmpty()) {
                return new State(Ledger.open(connection, dialect), "", 0);
            }
        } catch (SQLException e) {
            Failures.rethrowIfLost(e);
            obstacle = "does not let Kerf create or use its tables kerf_identity and kerf_decision ("
                    + firstLine(e) + "). Run kerf check once as a user who may create tables, and grant this one"
                    + " SELECT, INSERT and DELETE on them";
        }
        return new State(null, obstacle, System.nanoTime());
    }

    /** A replica, whose copy of the decisions may be behind. */
    static boolean isReadOnly(Connection connection, Dialect dialect) throws SQLException {
        String sql =
                switch (dialect) {
                    case MYSQL -> "SELECT @@global.read_only";
                    case POSTGRESQL -> "SELECT pg_is_in_recovery()::int";
                    case H2 -> "SELECT CAST(READONLY() AS INT)";
                };
        return !Set.of("0", "OFF", "false").contains(Sql.text(connection, sql));
    }

    private String cannotPrepare(Connection connection, Dialect dialect) throws SQLException {
        switch (dialect) {
            case POSTGRESQL -> {
                if (Sql.text(connection, "SHOW max_prepared_transactions").equals("0")) {
                    return "has max_prepared_transactions = 0. Set it to the value of max_connections"
                            + " (ALTER SYSTEM SET max_prepared_transactions = 100) and restart PostgreSQL";
                }
            }
            case MYSQL -> {
                Syntax server = sources.syntax().withServerVersion(Sql.text(connection, "SELECT VERSION()"));
                if (server.mariaDb() && server.mysqlVersion() < FIRST_MARIADB_TO_KEEP_BRANCHES) {
                    return "runs a MariaDB before 10.5, which drops a prepared branch with its connection. Upgrade it";
                }
                try {
                    PreparedBranches.list(connection, dialect);
                } catch (SQLException e) {
                    Failures.rethrowIfLost(e);
                    return "does not let Kerf list prepared branches (" + firstLine(e)
                            + "). Grant its user XA_RECOVER_ADMIN";
                }
            }
            case H2 -> {
                String admin =
                        "SELECT CAST(IS_ADMIN AS INT) FROM INFORMATION_SCHEMA.USERS WHERE USER_NAME = CURRENT_USER";
                if (!Sql.text(connection, admin).equals("1")) {
                    return "shows prepared branches only to an administrator. Use ALTER USER ... ADMIN TRUE";
                }
            }
        }
        return "";
    }

    static String firstLine(SQLException e) {
        return String.valueOf(e.getMessage()).lines().findFirst().orElse("");
    }
}
