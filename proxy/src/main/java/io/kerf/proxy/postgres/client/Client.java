package io.kerf.proxy.postgres.client;

import io.kerf.api.merge.Cell;
import io.kerf.api.run.DateStyle;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.logical.LogicalFailures;
import io.kerf.engine.session.Session;
import io.kerf.engine.unit.Tap;
import io.kerf.engine.unit.Unit;
import io.kerf.proxy.config.User;
import io.kerf.proxy.net.Wire;
import io.kerf.proxy.postgres.dates.StyleScreen;
import io.kerf.proxy.postgres.order.Remains;
import io.kerf.proxy.postgres.order.Transcript;
import io.kerf.proxy.postgres.type.Pgjdbc;
import io.kerf.proxy.postgres.type.TypeCatalog;
import io.kerf.proxy.postgres.wire.Replies;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client that has logged in, and all that it holds. Only {@link #cancel} and {@link #abort} may come from other threads. */
public final class Client {
    private static final Logger LOG = LoggerFactory.getLogger(Client.class);
    private static final int MAX_STATEMENTS = 10_000;
    private static final int MAX_PORTALS = 1_000;

    private final Tap tap = new Copier(false);

    /** Rows that Kerf copies keep the source's text, and its OIDs. */
    private final class Copier implements Tap {
        /** Whether no copy goes back to a source. */
        private final boolean onlyShown;

        Copier(boolean onlyShown) {
            this.onlyShown = onlyShown;
        }

        @Override
        public @Nullable DateStyle dateStyle() {
            return settings.dates();
        }

        @Override
        public @Nullable String timeText(Cell copy, ResultSetMetaData metaData, int column) {
            return copy.text();
        }

        @Override
        public Cell cell(ResultSet row, int column) throws SQLException {
            return Pgjdbc.cell(row, column, onlyShown ? StyleScreen.shown(row, column) : row.getString(column));
        }

        @Override
        public ResultSetMetaData metaData(ResultSet results) throws SQLException {
            return results.getMetaData();
        }

        @Override
        public void failed(Statement statement, Unit unit, SQLException error) {
            Pgjdbc.noteSent(statement, unit, error);
            Transcript.explain(statement, error);
        }

        @Override
        public void failedLater(Statement statement, SQLException error) {
            Transcript.explain(statement, error);
        }

        @Override
        public void failedQuery(SQLException error, boolean relayed) {
            Remains.relayed(error, relayed);
        }

        @Override
        public void batched(Statement statement) throws SQLException {
            SQLWarning notices = statement.getWarnings();
            if (notices != null) {
                batchNotices.add(notices);
            }
        }
    }

    public final Wire wire;
    public final Replies replies;
    public final Session session;
    public final User user;
    public final TypeCatalog types;
    public final ClientSettings settings = new ClientSettings(this);
    public final Blocks blocks = new Blocks(this);
    public final Channels channels = new Channels(this);
    public final Savepoints savepoints = new Savepoints(this);

    /** What the sources have said during a batch, each on its own thread. */
    public final Queue<SQLWarning> batchNotices = new ConcurrentLinkedQueue<>();

    public final Named<Parsed> statements =
            new Named<>("prepared statement", "26000", "42P05", MAX_STATEMENTS, parsed -> {});
    public final Named<Portal> portals = new Named<>("portal", "34000", "42P03", MAX_PORTALS, Portal::close);

    /** The whole text of the simple query that is running, if one is. */
    public @Nullable String query;

    private final Map<Long, Client> cancellable;
    private final Shared shared;
    private long key;
    private long calls;
    private volatile @Nullable Call running;
    private volatile boolean cancelled;
    private volatile boolean gone;

    /** @param cancellable where it is listed from its start to its end */
    public Client(
            Shared shared, Map<Long, Client> cancellable, Wire wire, Replies replies, Session session, User user) {
        this.cancellable = cancellable;
        this.wire = wire;
        this.replies = replies;
        this.session = session;
        this.user = user;
        this.shared = shared;
        this.types = new TypeCatalog(session, shared.snapshots);
        replies.naming(this::withLogicalNames);
    }

    /** What a RAISE says is the user's text. */
    private ServerError withLogicalNames(ServerError notice) {
        boolean raised = "exec_stmt_raise".equals(notice.field(ServerError.ROUTINE));
        try {
            LogicalFailures names = new LogicalFailures(
                    session.engine().names(), session.engine().databaseName(), "");
            for (char field : (raised ? "W" : "MDHWtn").toCharArray()) {
                String text = notice.field(field);
                notice.with(field, text == null ? null : names.rename(text));
            }
        } catch (SQLException e) {
            LOG.debug("A notice keeps the actual names", e);
        }
        return notice;
    }

    public static long key(int id, int secret) {
        return (long) id << 32 | Integer.toUnsignedLong(secret);
    }

    public void start(int id, int secret, String serverVersion, Map<String, String> startUp) throws SQLException {
        settings.start(startUp, serverVersion);
        key = key(id, secret);
        cancellable.put(key, this);
        executor().signNotifications(channels);
        replies.cancelKey(id, secret);
        ready();
    }

    /** What its BackendKeyData has as the id of the process. */
    int id() {
        return (int) (key >>> 32);
    }

    public void ready() {
        query = null;
        settings.report();
        channels.deliver();
        replies.ready(!executor().inTransaction() ? 'I' : executor().hasFailed() ? 'E' : 'T');
    }

    /** A transaction is over, or a statement that had none. */
    public void transactionEnded(boolean commit) {
        portals.removeIf(portal -> !portal.outlives(commit));
        settings.transactionEnded(commit);
        channels.transactionEnded(commit);
        savepoints.clear();
    }

    /** Before a commit or rollback, which need not then keep their rows. */
    public void closePortals() {
        portals.removeIf(portal -> portal.hold == Portal.Hold.NONE);
    }

    public Shared shared() {
        return shared;
    }

    public Executor executor() {
        return session.executor();
    }

    public Syntax syntax() throws SQLException {
        return executor().syntax();
    }

    public Call newCall() throws ServerError {
        calls++;
        Call call = session.newCall();
        call.streaming(true);
        call.tap(tap);
        resume(call);
        checkCancel();
        return call;
    }

    /** Grows with each statement that may reach a source. */
    public long calls() {
        return calls;
    }

    /** For a query whose values go to the client, and nowhere else. */
    public Call newShowingCall() throws ServerError {
        Call call = newCall();
        call.tap(new Copier(true));
        return call;
    }

    /** Makes it the call that a cancel request stops. */
    void resume(Call call) {
        running = call;
    }

    /** Runs a statement of the proxy's own, which gives no rows. */
    void run(String sql) throws SQLException {
        session.execute(sql, session.newCall()).close();
    }

    /** A cancel request that has come while the client was idle counts for nothing. */
    public void forgetCancel() {
        cancelled = false;
    }

    public void checkCancel() throws ServerError {
        if (cancelled || gone) {
            throw ServerError.cancelled();
        }
    }

    public void cancel() {
        cancelled = true;
        Call call = running;
        if (call != null) {
            call.cancel();
        }
        session.cancel();
    }

    public void abort() {
        gone = true;
        cancel();
    }

    public void close() {
        cancellable.remove(key, this);
        channels.close();
        try {
            session.close();
        } catch (SQLException e) {
            LOG.debug("Closing the session of {} failed", user, e);
        } finally {
            portals.clear();
        }
    }
}
