package io.kerf.engine.session;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.observe.Monitor;
import io.kerf.api.observe.PoolStatus;
import io.kerf.api.observe.QueryStatistics;
import io.kerf.api.observe.SourceHealth;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.admin.QueryStats;
import io.kerf.engine.plugin.Lasting;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What lasts of a logical database while RELOAD replaces its {@link Engine}. Safe for many threads. */
public final class Host implements Monitor, AutoCloseable {
    final Processes processes;
    final QueryStats stats = new QueryStats();
    final DatabaseLock lock = new DatabaseLock(this);
    final Lasting lasting;
    final Reloader reloader;

    /** {@link System#nanoTime}, a little late: the process list needs no better, and a statement can afford no better. */
    volatile long now;

    private volatile @Nullable Engine engine;
    private volatile boolean closed;

    /** Starts without connecting, unless the configuration asks for a check. */
    public Host(Origin origin, Processes processes) throws SQLException {
        this.processes = processes;
        this.lasting = new Lasting(this, processes.commons);
        this.reloader = new Reloader(this, origin);
        tick();
        engine = Engine.open(origin, this, null);
        processes.hosts.add(this);
    }

    void tick() {
        now = System.nanoTime();
    }

    /** The rules in force. Do not keep them. */
    public Engine engine() {
        return Objects.requireNonNull(engine);
    }

    void engine(Engine next) {
        engine = next;
    }

    String name() {
        return engine().databaseName();
    }

    /** Touches no database. */
    public Session open(Caller caller) throws SQLException {
        checkOpen();
        if (!caller.isEmbedded() && engine().sources().knownDialect() != Dialect.MYSQL) {
            // The proxy may send a query twice.
            engine().sources().watchViews();
        }
        Session session = new Session(this, engine(), caller);
        session.enlist();
        return session;
    }

    /** Reads the configuration and the plugins again. If it throws, nothing has changed. */
    public void reload(boolean force) throws SQLException {
        reloader.reload(force);
    }

    List<ListedSession> ownSessions() {
        return processes.all().stream().filter(session -> session.host == this).toList();
    }

    void checkOpen() throws KerfException {
        if (closed) {
            throw new KerfException(ErrorCode.CLOSED, "The Kerf data source is closed");
        }
    }

    public boolean isClosed() {
        return closed;
    }

    @Override
    public List<QueryStatistics> statements() {
        return stats.read();
    }

    @Override
    public List<PoolStatus> pools() {
        Engine current = engine;
        return current == null ? List.of() : current.pools();
    }

    @Override
    public List<SourceHealth> health() {
        Engine current = engine;
        return current == null ? List.of() : current.health().ofAll();
    }

    @Override
    public int sessions() {
        return ownSessions().size();
    }

    @Override
    public boolean isLocked() {
        return lock.isLocked();
    }

    @Override
    public void close() {
        closed = true;
        processes.hosts.remove(this);
        reloader.close();
    }
}
