package io.kerf.proxy.mysql;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.session.Session;
import io.kerf.engine.source.Failures;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.config.User;
import io.kerf.proxy.mysql.packet.Capability;
import io.kerf.proxy.mysql.packet.Status;
import io.kerf.proxy.mysql.text.Limited;
import io.kerf.proxy.net.Wire;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client that has logged in. It always has a session: until it chooses a database, one in any that it may use, for
 * the statements that need none.
 */
final class Client {
    private static final Logger LOG = LoggerFactory.getLogger(Client.class);

    final MySqlProtocol protocol;
    final Wire wire;
    final Charsets charsets = new Charsets();
    final Diagnostics diagnostics = new Diagnostics(this);
    final Tally tally = new Tally(charsets);
    final NamedStatements named = new NamedStatements(this);
    boolean multiStatements;

    /** Its sql_select_limit, which on the sources would cut each shard's rows. */
    long selectLimit = Limited.NO_LIMIT;

    /** What its status flags go by, while a statement runs under another sql_mode than its own. */
    @Nullable
    Syntax reported;

    private final User user;
    private final Login.Request request;
    private volatile Session session;
    private volatile Call call;
    private volatile boolean aborted;
    private boolean chosen;
    private boolean handshakeApplied;

    /** Until it names a database, its transaction has touched none, and can as well begin anew in another. */
    private boolean adrift = true;

    private @Nullable String opening;

    private Client(MySqlProtocol protocol, Wire wire, User user, Login.Request request) throws SQLException {
        this.protocol = protocol;
        this.wire = wire;
        this.user = user;
        this.request = request;
        chosen = !request.database().isEmpty();
        multiStatements = can(Capability.MULTI_STATEMENTS);
        session = connect(
                chosen
                        ? request.database()
                        : protocol.databases.names(user).stream().findFirst().orElse(""));
        call = newCall(session);
    }

    static Client open(MySqlProtocol protocol, Wire wire, User user, Login.Request request) throws SQLException {
        Client client = new Client(protocol, wire, user, request);
        try {
            client.applyHandshake();
            return client;
        } catch (SQLException | RuntimeException e) {
            client.close();
            throw e;
        }
    }

    private Session connect(String database) throws SQLException {
        Session fresh = protocol.databases.connect(request.id(), user, wire.peer(), database, wire::kill);
        if (can(Capability.FOUND_ROWS)) {
            fresh.executor().countFoundRows();
        }
        return fresh;
    }

    private Call newCall(Session of) {
        Call fresh = of.newCall();
        fresh.streaming(true);
        fresh.tap(tally);
        return fresh;
    }

    /**
     * Call this before each command. It sends no source anything: the settings reach a connection with the first statement
     * that needs it. Until some source has answered, a client can still administer the proxy.
     */
    void applyHandshake() throws SQLException {
        if (handshakeApplied) {
            return;
        }
        ServerDefaults defaults;
        try {
            defaults = defaults();
            charsets.start(request.collation(), this);
        } catch (SQLException e) {
            if (Failures.isConnectionLoss(e)) {
                return;
            }
            throw e;
        }
        handshakeApplied = true;
        if (can(Capability.IGNORE_SPACE) && !defaults.sqlMode().contains("IGNORE_SPACE")) {
            String mode = defaults.sqlMode().isEmpty() ? "" : defaults.sqlMode() + ",";
            session.executor().assume("sql_mode", "'" + mode + "IGNORE_SPACE'");
        }
    }

    boolean can(long capability) {
        return (request.capabilities() & capability) != 0;
    }

    boolean isAdmin() {
        return user.admin();
    }

    boolean takesBareInfo() {
        return request.bareInfo();
    }

    Session session() {
        return session;
    }

    /** With nothing left of the last statement's options. */
    Call call(Parameters parameters) {
        call.parameters(parameters);
        call.keys(null);
        call.lookups(null);
        call.maxRows(0);
        call.timeoutMillis(0);
        return call;
    }

    Syntax syntax() throws SQLException {
        return handshakeApplied ? session.executor().syntax() : Syntax.of(Dialect.MYSQL);
    }

    ServerDefaults defaults() throws SQLException {
        return protocol.defaults(session.engine());
    }

    int status() throws SQLException {
        Executor executor = session.executor();
        Syntax syntax = reported != null ? reported : syntax();
        return (executor.hasBegun() ? Status.IN_TRANSACTION : 0)
                | (executor.hasBegunReadOnly() ? Status.READ_ONLY : 0)
                | (executor.autoCommit() ? Status.AUTOCOMMIT : 0)
                | (syntax.backslashEscapes() ? 0 : Status.NO_BACKSLASH_ESCAPES)
                | (syntax.ansiQuotes() && syntax.mariaDb() ? Status.ANSI_QUOTES : 0);
    }

    boolean hasDatabase() {
        return chosen;
    }

    /** That of its session, chosen or not. */
    String database() {
        return session.engine().databaseName();
    }

    List<String> databases() {
        return protocol.databases.names(user);
    }

    static SQLException noDatabase() {
        return new SQLException("No database selected", "3D000", 1046);
    }

    void use(String database) throws SQLException {
        if (database.isEmpty()) {
            throw noDatabase();
        }
        moveTo(database);
        chosen = true;
    }

    /** Its variables go with it. */
    void moveTo(String database) throws SQLException {
        if (!database.equalsIgnoreCase(database())) {
            move(database);
        }
        adrift = false;
    }

    /** Call this before a statement runs that was prepared there. */
    void returnTo(String database) throws SQLException {
        if (!chosen) {
            moveTo(database);
        } else if (!database.equals(database())) {
            throw KerfException.refused(
                    "a statement that was prepared in " + database,
                    "the connection is in " + database() + " now. Prepare it again");
        }
    }

    /** Of a client that has no database. */
    void aboutToControl(String transactionStatement) {
        opening = transactionStatement;
    }

    private void move(String database) throws SQLException {
        boolean begun = session.executor().hasBegun();
        Session next = connect(database);
        try {
            if ((begun && (chosen || !adrift))
                    || session.executor().wouldLoseState()
                    || session.executor().holdsTableLocks()) {
                throw KerfException.refused(
                        "a change of database here",
                        "the transaction, temporary tables and locks of " + database() + " would be lost");
            }
            next.executor().inherit(session.executor());
            if (begun && opening != null) {
                next.execute(opening, newCall(next)).close();
            }
        } catch (SQLException | RuntimeException e) {
            next.close();
            throw e;
        }
        replace(next);
    }

    /** Runs a step in a session of another database, with the client's variables, and comes back. */
    <T> T visit(String database, Step<T> step) throws SQLException {
        Session home = session;
        try (Session away = connect(database)) {
            away.executor().inherit(home.executor());
            call = newCall(away);
            session = away;
            try {
                return step.run();
            } finally {
                session = home;
                call = newCall(home);
                home.executor().ranIn(away.executor());
            }
        }
    }

    /** As if it had just logged in, to the database that it is in. */
    void reset() throws SQLException {
        replace(connect(database()));
        diagnostics.clear();
        named.clear();
        selectLimit = Limited.NO_LIMIT;
        handshakeApplied = false;
        applyHandshake();
    }

    private void replace(Session next) throws SQLException {
        Session earlier = session;
        call = newCall(next);
        session = next;
        earlier.close();
    }

    /** So that a client that goes idle does not keep its last statement in memory. */
    void forgetStatement() {
        call = newCall(session);
    }

    /** Any thread. */
    void abort() {
        aborted = true;
        session.cancel();
    }

    boolean isAborted() {
        return aborted;
    }

    void close() {
        try {
            session.close();
        } catch (SQLException e) {
            LOG.debug("A session has failed to close", e);
        }
    }
}
