package io.kerf.engine.session;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.lex.Command;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.source.Stop;
import io.kerf.engine.unit.MemoryMetaData.Column;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out one session's statements of administration, as far as its caller may. */
final class Console {
    private static final Logger LOG = LoggerFactory.getLogger(Console.class);
    private static final long KILL_SECONDS = 3;
    private static final Outcome DONE = new Outcome.Count(0);

    private final ListedSession session;
    private final Caller caller;

    Console(ListedSession session) {
        this.session = session;
        this.caller = session.caller;
    }

    /** Null as long as no source has answered and no URL tells. */
    private @Nullable Dialect dialect() {
        return session.engine.sources().expectedDialect();
    }

    List<Column> columns(Command command) {
        if (command instanceof Command.OwnId own) {
            return List.of(
                    dialect() == Dialect.MYSQL
                            ? Column.bigint(own.label())
                            : new Column(
                                    own.label(),
                                    Types.INTEGER,
                                    typeName("int4", "INTEGER"),
                                    Integer.class.getName(),
                                    10,
                                    0));
        }
        if (command instanceof Command.Kill kill && kill.label() != null) {
            return List.of(new Column(
                    kill.label(), Types.BOOLEAN, typeName("bool", "BOOLEAN"), Boolean.class.getName(), 1, 0));
        }
        return command instanceof Command.Show show ? Reports.columns(show.topic()) : List.of();
    }

    private String typeName(String postgres, String other) {
        return dialect() == Dialect.POSTGRESQL ? postgres : other;
    }

    Outcome run(Command command, Call call) throws SQLException {
        if (command instanceof Command.OwnId) {
            long id = session.id();
            Object value = dialect() == Dialect.MYSQL ? (Object) id : (Object) (int) id;
            return answer(command, List.of(List.of(new Cell(value, value.toString()))));
        }
        if (command instanceof Command.Kill kill) {
            return kill(kill, call);
        }
        if (command instanceof Command.Show show) {
            return answer(command, show(show));
        }
        if (command instanceof Command.Lock lock) {
            administered("LOCK DATABASE", lock.database()).lock.lock(session, lock.seconds());
        } else if (command instanceof Command.Unlock unlock) {
            administered("UNLOCK DATABASE", unlock.database()).lock.unlock();
        } else if (command instanceof Command.Reload reload) {
            administered("RELOAD", reload.database()).reload(reload.force());
        } else {
            administered("RESET QUERY STATS", null).stats.reset();
        }
        return DONE;
    }

    private Outcome answer(Command command, List<List<Cell>> rows) {
        return new CombinedOutcome(new MemoryRows(columns(command), rows), -1, null, List.of());
    }

    private List<List<Cell>> show(Command.Show show) throws SQLException {
        String name = "SHOW " + show.topic().name().replace('_', ' ');
        requireAdmin(name);
        return switch (show.topic()) {
            case PROCESSLIST, FULL_PROCESSLIST ->
                Reports.processes(
                        session.host.processes.all().stream()
                                .filter(other -> mayControl(other) && !other.isClosed())
                                .toList(),
                        show.topic() == Command.Topic.FULL_PROCESSLIST);
            case PLUGINS -> Reports.plugins(administered(name, show.database()).engine());
            case RULES -> Reports.rules(administered(name, show.database()).engine());
            case STORAGE_UNITS ->
                Reports.storageUnits(administered(name, show.database()).engine());
            case QUERY_STATS ->
                Reports.queryStats(administered(name, show.database()).statements());
        };
    }

    private void requireAdmin(String statement) throws SQLException {
        if (!caller.rights().admin()) {
            throw denied(statement + " needs a user with admin: true", 1227);
        }
    }

    /** The database of that name, or else the session's own. */
    private Host administered(String statement, @Nullable String name) throws SQLException {
        requireAdmin(statement);
        if (name == null) {
            return session.host;
        }
        for (Host host : session.host.processes.hosts) {
            if (host.name().equalsIgnoreCase(name) && mayUse(host)) {
                return host;
            }
        }
        throw dialect() == Dialect.MYSQL
                ? new SQLException("Unknown database '" + name + "'", "42000", 1049)
                : new SQLException("database \"" + name + "\" does not exist", "3D000");
    }

    private boolean mayUse(Host host) {
        List<String> permitted = caller.rights().databases();
        return host == session.host || permitted.stream().anyMatch(host.name()::equalsIgnoreCase);
    }

    private boolean mayControl(ListedSession other) {
        return other.caller.user().equals(caller.user()) || (caller.rights().admin() && mayUse(other.host));
    }

    private SQLException denied(String reason, int mysqlCode) {
        return dialect() == Dialect.MYSQL
                ? new SQLException("Access denied: " + reason, mysqlCode == 1227 ? "42000" : "HY000", mysqlCode)
                : new SQLException("permission denied: " + reason, "42501");
    }

    private Outcome kill(Command.Kill kill, Call call) throws SQLException {
        // Drivers cancel a statement by KILL QUERY, from a second connection of the same user.
        if (!kill.queryOnly()) {
            requireAdmin("KILL of a connection");
        }
        long id = target(kill, call);
        // A client that changes its database has two sessions for a moment.
        List<ListedSession> found = session.host.processes.all().stream()
                .filter(other -> other.hasId(id) && !other.isClosed())
                .toList();
        if (!found.stream().allMatch(this::mayControl)) {
            throw denied("you are not owner of thread " + id, 1095);
        }
        if (found.isEmpty() && kill.label() == null) {
            throw new SQLException("Unknown thread id: " + id, dialect() == Dialect.MYSQL ? "HY000" : "42704", 1094);
        }
        for (ListedSession other : found) {
            if (other == session) {
                throw killOwn(kill);
            }
            if (kill.queryOnly()) {
                other.cancel();
            } else {
                await(other.kill());
            }
        }
        boolean signalled = !found.isEmpty();
        String text = dialect() == Dialect.POSTGRESQL ? signalled ? "t" : "f" : String.valueOf(signalled);
        return kill.label() == null ? DONE : answer(kill, List.of(List.of(new Cell(signalled, text))));
    }

    private long target(Command.Kill kill, Call call) throws SQLException {
        if (kill.id() != Command.Kill.PARAMETER) {
            return kill.id() == Command.Kill.OWN ? session.id() : kill.id();
        }
        Object given = call.parameter(0);
        try {
            return given == null ? 0 : Long.parseLong(given.toString().strip());
        } catch (NumberFormatException notWhole) {
            throw new KerfException(ErrorCode.BAD_ARGUMENT, "The id of a session is a whole number");
        }
    }

    private SQLException killOwn(Command.Kill kill) {
        if (kill.queryOnly()) {
            return Stop.CANCEL.error(dialect(), null);
        }
        var unused = session.kill();
        return dialect() == Dialect.MYSQL
                ? new SQLException("Connection was killed", "70100", 1927)
                : new SQLException("terminating connection due to administrator command", "57P01");
    }

    /** So that the victim's locks are usually free when KILL returns. It goes on ending in any case. */
    private static void await(Future<?> ending) {
        try {
            ending.get(KILL_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            LOG.debug("A killed session has not ended yet", e);
        }
    }
}
