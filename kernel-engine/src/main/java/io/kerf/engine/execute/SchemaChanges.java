package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.transaction.Transaction;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs DDL: atomically where PostgreSQL can, and otherwise so that a failure says how far it got. */
final class SchemaChanges {
    private static final String IN_TRANSACTION_BLOCK = "25001";
    /** MySQL's only DDL that does not commit. */
    private static final Pattern TEMPORARY = Pattern.compile(
            "(?is)(?:\\s|/\\*.*?\\*/|(?:--|#)[^\\n]*+)*+(?:CREATE(?:\\s+OR\\s+REPLACE)?|DROP)\\s+TEMPORARY\\b");
    /** And H2's. */
    private static final Pattern TRANSACTIONAL = Pattern.compile(
            "(?is)(?:\\s|/\\*.*?\\*/|--[^\\n]*+)*+CREATE\\s+(?:(?:CACHED|MEMORY)\\s+)?LOCAL\\s+TEMP(?:ORARY)?\\s+TABLE\\b"
                    + ".*[\\s)]TRANSACTIONAL(?:\\s+NOT\\s+PERSISTENT)?(?:\\s+AS\\b|[\\s;]*+$)");
    /** It may take Kerf's tables along, so that there is nowhere to record a decision. */
    private static final Pattern WHOLE_SCHEMA = Pattern.compile("(?i)\\b(?:(?:DROP|ALTER)\\s+SCHEMA|DROP\\s+OWNED)\\b");

    /** In a transaction it would keep its locks on the catalogs that the databases of one server share. */
    private static final Pattern LOCKS_SERVER =
            Pattern.compile("(?is)(?:\\s|/\\*.*?\\*/|--[^\\n]*+)*+(?:ANALY[SZ]E|(?:DROP|REASSIGN)\\s+OWNED)\\b");

    private static final Pattern FOR_DRIVER = Pattern.compile("[?{]|;\\s*+\\S");
    private static final int MYSQL_SYNTAX_ERROR = 1064;

    private static final Pattern WORDS = Pattern.compile("[\\s(),;.]+");

    private SchemaChanges() {}

    static List<Outcome> run(Client client, List<Unit> units, Call call) throws SQLException {
        boolean postgres = client.dialect() == Dialect.POSTGRESQL;
        Pattern harmless = client.dialect() == Dialect.MYSQL ? TEMPORARY : TRANSACTIONAL;
        if (units.size() == 1
                && !postgres
                && harmless.matcher(units.get(0).sql()).lookingAt()) {
            return Units.all(client, units, Effect.WRITE, call, 0, 0);
        }
        try {
            if (!postgres) {
                return afterCommit(client, units, call);
            }
            if (client.inTransaction() || units.size() < 2) {
                return Units.all(client, units, Effect.DDL, call, 0, 0);
            }
            return LOCKS_SERVER.matcher(units.get(0).sql()).lookingAt()
                    ? oneByOne(client, units, call)
                    : inOwnTransaction(client, units, call);
        } finally {
            client.sentDdl();
        }
    }

    private static List<Outcome> afterCommit(Client client, List<Unit> units, Call call) throws SQLException {
        if (client.isAtomic()) {
            throw KerfException.refused("DDL as a part of a larger statement", "it would commit the parts before it");
        }
        Transaction begun = client.begun();
        if (begun != null && begun.characteristics().readOnly()) {
            throw new SQLException("Cannot execute statement in a READ ONLY transaction", "25006", 1792);
        }
        if (begun != null && !begun.isUntouched() && !begun.hasFailed() && !units.isEmpty()) {
            requireSyntax(client, units.get(0));
        }
        client.commit();
        // The implicit commit uses up a SET TRANSACTION.
        client.characteristics(client.characteristics());
        boolean autoCommit = client.autoCommit();
        client.autoCommit(true);
        try {
            return oneByOne(client, units, call);
        } finally {
            client.autoCommit(autoCommit);
        }
    }

    /** What the database cannot parse, or H2 cannot prepare, commits nothing. */
    private static void requireSyntax(Client client, Unit unit) throws SQLException {
        // The driver would change these, or send them as several statements.
        if (FOR_DRIVER.matcher(unit.sql()).find()) {
            return;
        }
        Lease lease = Leases.aside(client, unit.source());
        try {
            if (client.dialect() == Dialect.H2) {
                lease.connection().prepareStatement(unit.sql()).close();
            } else {
                Sql.run(
                        lease.connection(),
                        "PREPARE kerf_ddl FROM " + client.syntax().literal(unit.sql()));
                Sql.run(lease.connection(), "DEALLOCATE PREPARE kerf_ddl");
            }
        } catch (SQLException e) {
            if (Failures.isConnectionLoss(e)
                    || client.dialect() == Dialect.H2
                    || e.getErrorCode() == MYSQL_SYNTAX_ERROR) {
                throw client.failedLater(lease, e);
            }
        } finally {
            client.borrower.drop(lease);
        }
    }

    private static List<Outcome> inOwnTransaction(Client client, List<Unit> units, Call call) throws SQLException {
        Set<Source> sources = units.stream().map(Unit::source).collect(Collectors.toSet());
        boolean prepares = sources.size() > 1
                && !WHOLE_SCHEMA.matcher(units.get(0).sql()).find()
                && client.executors.coordinator.canCommitAtomically(sources);
        try {
            return client.atomically(() -> {
                if (!prepares) {
                    // Still, nothing commits unless every unit has succeeded.
                    client.transaction().writers().acceptBestEffort();
                }
                return Units.all(client, units, Effect.DDL, call, 0, 0);
            });
        } catch (SQLException e) {
            if (!Failures.state(e).equals(IN_TRANSACTION_BLOCK)) {
                throw e;
            }
            return oneByOne(client, units, call);
        }
    }

    /** The first unit goes alone: most errors show there, while nothing has changed. */
    private static List<Outcome> oneByOne(Client client, List<Unit> units, Call call) throws SQLException {
        if (units.size() < 2) {
            return Units.all(client, units, Effect.DDL, call, 0, 0);
        }
        Sender sender = client.executors.sender;
        Parameters parameters = call.parameters();
        @Nullable Outcome[] outcomes = new Outcome[units.size()];
        try (Lanes lanes = Lanes.open(client, units, Effect.DDL, 1)) {
            outcomes[0] = Units.one(client, units.get(0), Effect.DDL, call, 0, 0);
            SQLException failure = lanes.run(Lanes.Policy.INDEPENDENT, (lease, positions) -> {
                for (int position : positions) {
                    if (position > 0) {
                        Unit unit = units.get(position);
                        StatementCache.Entry entry = sender.ready(lease, unit, parameters, null, 0, 0);
                        outcomes[position] = sender.send(client, lease, entry, unit, Effect.DDL, null);
                    }
                }
            });
            Outcome first = outcomes[0];
            List<Outcome> done = new ArrayList<>(List.of(first));
            done.addAll(Units.adopt(client, Arrays.copyOfRange(outcomes, 1, outcomes.length)));
            if (failure != null) {
                Units.close(done);
                throw partly(units, outcomes, failure);
            }
            return done;
        }
    }

    private static SQLException partly(List<Unit> units, @Nullable Outcome[] outcomes, SQLException cause) {
        List<String> done = new ArrayList<>();
        List<String> notDone = new ArrayList<>();
        for (int i = 0; i < units.size(); i++) {
            (outcomes[i] != null ? done : notDone).add(shardName(units, units.get(i)));
        }
        return new SQLException(
                "The statement cannot be undone, and is done on " + done + " but not on " + notDone + ": "
                        + cause.getMessage(),
                cause.getSQLState(),
                cause.getErrorCode(),
                cause);
    }

    /** The source, and the words in which the unit differs from another: the names of its shard. */
    private static String shardName(List<Unit> units, Unit unit) {
        String[] own = WORDS.split(unit.sql(), -1);
        for (Unit other : units) {
            String[] theirs = WORDS.split(other.sql(), -1);
            int at = Arrays.mismatch(own, theirs);
            if (at >= 0 && at < own.length) {
                return unit.source() + "." + own[at];
            }
        }
        return unit.source().name();
    }
}
