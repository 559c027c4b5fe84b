package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.driver.Drivers;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.SessionVariables;
import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** H2 has no reset, but it lists a session's state. Its driver knows for free whether that has changed. */
final class H2Reset implements Reset {
    private static final Logger LOG = LoggerFactory.getLogger(H2Reset.class);
    private static final String STATE = "SELECT STATE_KEY, STATE_COMMAND FROM INFORMATION_SCHEMA.SESSION_STATE"
            + " UNION ALL SELECT 'LOCK_TIMEOUT', 'SET LOCK_TIMEOUT ' || LOCK_TIMEOUT()";
    private static final String DRAWN = "SELECT SUM(CAST(BASE_VALUE AS NUMERIC)) FROM INFORMATION_SCHEMA.SEQUENCES";

    private final @Nullable Local local;
    /** The commands that give the session its own state. */
    private final Map<String, String> own;

    /** Null if the session is embedded, or its driver is not as expected. */
    private final @Nullable Remote remote;

    private int version;
    private String drawn = "";
    private boolean keepsDraws;

    /** The fields of an embedded session. */
    private static final class Local {
        final Object session;
        final Field changes;
        final Field lockTimeout;
        final Field sequences;
        final Field identity;
        final Object noIdentity;
        int changesSeen;
        final int ownLockTimeout;

        Local(Object session) throws ReflectiveOperationException {
            this.session = session;
            changes = field(session.getClass(), "modificationId");
            lockTimeout = field(session.getClass(), "lockTimeout");
            sequences = field(session.getClass(), "currentValueFor");
            identity = field(session.getClass(), "lastIdentity");
            noIdentity = identity.get(session);
            changesSeen = changes.getInt(session);
            ownLockTimeout = lockTimeout.getInt(session);
        }
    }

    /** A server tells of each change, and the driver then makes a new list of the session's state. */
    private static final class Remote {
        final Object session;
        final Field list;

        @Nullable
        Object seen;

        Remote(Object session) throws ReflectiveOperationException {
            this.session = session;
            list = field(session.getClass().getSuperclass(), "sessionState");
        }
    }

    private static Field field(Class<?> type, String name) throws NoSuchFieldException {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    H2Reset(Connection connection) throws SQLException {
        Local embedded = null;
        Remote served = null;
        try {
            Class<?> type = Drivers.type(connection, "org.h2.jdbc.JdbcConnection");
            Object session = type.getMethod("getSession").invoke(connection.unwrap(type));
            if (session.getClass().getName().endsWith("Remote")) {
                served = new Remote(session);
            } else {
                embedded = new Local(session);
            }
        } catch (ReflectiveOperationException | RuntimeException e) {
            LOG.debug("H2's session cannot be read, so it is asked after each statement", e);
        }
        local = embedded;
        remote = served;
        own = local != null && local.changesSeen == 0
                ? Map.of("LOCK_TIMEOUT", "SET LOCK_TIMEOUT " + local.ownLockTimeout)
                : state(connection);
        if (local == null) {
            drawn = Sql.text(connection, DRAWN);
        }
    }

    private static Map<String, String> state(Connection connection) throws SQLException {
        Map<String, String> state = new HashMap<>();
        Sql.rows(connection, STATE).forEach(row -> state.put(row.get(0), row.get(1)));
        // H2 lists the schema also where that has never been set.
        state.remove("SCHEMA", "SET SCHEMA \"PUBLIC\"");
        return state;
    }

    /** Whether {@link #run} costs next to nothing where there is nothing to do. */
    boolean isFree() {
        return local != null;
    }

    @Override
    public boolean keepsDraws() {
        return keepsDraws;
    }

    /** It changes with the session's variables, schema, time zone and temporary tables. */
    @SuppressWarnings("ReferenceEquality") // an equal list is news too
    int version() {
        try {
            if (local != null) {
                return local.changes.getInt(local.session);
            }
            if (remote == null) {
                return ++version;
            }
            Object now = remote.list.get(remote.session);
            if (now != remote.seen) {
                remote.seen = now;
                version++;
            }
            return version;
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    H2Changes changes(Connection connection) throws SQLException {
        return H2Changes.between(own, state(connection));
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // H2 has one null
    public boolean run(Link link) throws SQLException {
        if (local == null) {
            // No SQL makes a session forget the values that it has drawn, so it is closed if unseen questions may come.
            boolean clean = undo(link);
            keepsDraws = !link.answersAboutSequences() && !link.sequenceCode().asks();
            return clean && (keepsDraws || drawn.equals(Sql.text(link.connection(), DRAWN)));
        }
        try {
            if (local.sequences.get(local.session) != null) {
                local.sequences.set(local.session, null);
            }
            if (local.identity.get(local.session) != local.noIdentity) {
                local.identity.set(local.session, local.noIdentity);
            }
            if (local.changes.getInt(local.session) == local.changesSeen
                    && local.lockTimeout.getInt(local.session) == local.ownLockTimeout) {
                return true;
            }
            boolean clean = undo(link);
            local.changesSeen = local.changes.getInt(local.session);
            return clean;
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    private boolean undo(Link link) throws SQLException {
        Connection connection = link.connection();
        link.autoCommit(true);
        if (link.variables().apply(SessionVariables.NONE)) {
            link.statements().clear();
        }
        link.variables().forget();
        Map<String, String> now = state(connection);
        if (now.equals(own)) {
            return true;
        }
        link.statements().clear();
        for (String key : now.keySet()) {
            if (own.containsKey(key)) {
                continue;
            }
            if (key.startsWith("@")) {
                Sql.run(connection, "SET @" + Dialect.H2.quote(key.substring(1)) + " NULL");
            } else if (key.startsWith("TABLE ")) {
                Sql.run(
                        connection,
                        "DROP TABLE IF EXISTS " + Dialect.H2.quote(key.substring("TABLE ".length())) + " CASCADE");
            } else if (key.equals("SCHEMA") || key.equals("TIME ZONE")) {
                Sql.run(connection, key.equals("SCHEMA") ? "SET SCHEMA PUBLIC" : "SET TIME ZONE LOCAL");
            }
        }
        for (var state : own.entrySet()) {
            if (!state.getValue().equals(now.get(state.getKey()))) {
                Sql.run(connection, state.getValue());
            }
        }
        return state(connection).equals(own);
    }
}
